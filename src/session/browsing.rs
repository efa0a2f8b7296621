//! The part of [`Session`]'s interface that reads from and acts on the page.

use std::{sync::Arc, time::Duration};

use url::Url;

use super::{
    ActionEffect, AssertionEvaluator, Authorization, DriverTab, EventLog, FetchedPage,
    LayoutMeasurements, ObservedEvents, PageEvents, Result, Session, SignIn,
};
use crate::{
    browser::{PendingWork, ScreenshotArea, SettleMode, StorageState},
    page::{ElementId, LocatorHints, Page},
    trace::{Action, Assertion, Locator},
};

/// Actions and assertions.
impl Session {
    /// Executes `action` under `authorization`, waits for its effect and records it.
    pub async fn perform_action(
        &mut self,
        action: Action,
        authorization: &Authorization,
    ) -> Result<ActionEffect> {
        self.as_executor().perform_action(action, authorization).await
    }

    /// Selects `files` in the chooser that the last click opened, and records both as one upload.
    pub async fn submit_file_chooser(
        &mut self,
        files: Vec<String>,
        authorization: &Authorization,
    ) -> Result<ActionEffect> {
        self.as_executor().submit_file_chooser(files, authorization).await
    }

    pub fn has_file_chooser(&self) -> bool {
        self.driver.context.has_open_file_chooser()
    }

    pub fn cancel_file_chooser(&self) {
        self.driver.context.begin_action();
    }

    /// Adds to `effect` what the last action has caused since it was last observed.
    pub async fn update_effect(
        &mut self,
        effect: &mut ActionEffect,
        settle_mode: SettleMode,
    ) -> Result<()> {
        self.as_executor().as_observer().update_effect(effect, settle_mode).await
    }

    /// Updates `effect` until `is_done` accepts it, and returns false if `timeout` elapses first.
    pub async fn wait_for_effect(
        &mut self,
        effect: &mut ActionEffect,
        is_done: impl Fn(&ActionEffect) -> bool,
    ) -> Result<bool> {
        self.as_executor().as_observer().wait_for_effect(effect, is_done).await
    }

    /// Waits for delayed effects of the last action: its timers of a few seconds and, while it has
    /// no observable effect, its other pending work.
    pub async fn wait_for_delayed_effect(&mut self, effect: &mut ActionEffect) -> Result<()> {
        self.as_executor().as_observer().wait_for_delayed_effect(effect).await
    }

    /// Returns the unfinished work of the last action.
    pub async fn get_pending_work(&self) -> Result<PendingWork> {
        self.driver.get_pending_work().await
    }

    /// Scrolls `area`, or the page, by `viewport_count` viewports without recording a step.
    /// Returns false if the scroll position did not change.
    pub async fn scroll_unrecorded(
        &mut self,
        area: Option<ElementId>,
        viewport_count: f64,
    ) -> Result<bool> {
        self.driver.scroll_unrecorded(area, viewport_count).await
    }

    /// Returns what is left of `timeout`, counted from the current sentence's start or its last
    /// action.
    pub fn get_remaining_timeout(&self) -> Duration {
        let sentence_started_at = self.recorder.sentence_started_at();
        let started = self
            .authorizer
            .last_action_at()
            .map_or(sentence_started_at, |at| at.max(sentence_started_at));
        self.scenario.timeout.saturating_sub(started.elapsed())
    }

    pub async fn evaluate_assertion(&mut self, assertion: &Assertion) -> Result<bool> {
        let page = self.get_page().await?;
        let evaluator = AssertionEvaluator {
            context: &self.driver.context,
            page: &page,
            recorder: &self.recorder,
            events: &self.events,
        };
        evaluator.evaluate_assertion(assertion).await
    }

    /// Returns whether `url` matches `pattern`, as [`Assertion::Url`] compares them.
    pub fn matches_url_pattern(url: &str, pattern: &str) -> bool {
        super::url_match::matches_url_pattern(url, pattern)
    }

    /// Makes later actions capture a submitted sign-in form, for `take_sign_in`.
    pub fn enable_sign_in_capture(&mut self) {
        self.executor_state.enable_sign_in_capture();
    }

    /// Takes the last submitted sign-in form, once the page has no password field.
    pub fn take_sign_in(&mut self) -> Option<SignIn> {
        self.executor_state.take_sign_in(self.driver.get_cached_page()?)
    }

    /// Makes short timers and animations end immediately. Later steps get no re-render waits, so
    /// they cannot be used in a spec.
    pub fn enable_timer_skipping(&mut self) {
        self.driver.context.skips_timers = true;
    }
}

/// Snapshots, locators, tabs and screenshots.
impl Session {
    /// Returns the cached snapshot, or takes one if there is none.
    pub async fn get_page(&mut self) -> Result<Arc<Page>> {
        self.driver.get_page(&mut self.recorder).await
    }

    /// Takes a new snapshot and caches it.
    pub async fn take_snapshot(&mut self) -> Result<Arc<Page>> {
        self.driver.take_snapshot(&mut self.recorder).await
    }

    /// Waits for the page to settle according to `settle_mode`, then takes a snapshot.
    pub async fn take_settled_snapshot(&mut self, settle_mode: SettleMode) -> Result<Arc<Page>> {
        self.driver.take_settled_snapshot(&mut self.recorder, settle_mode).await
    }

    /// Returns the cached snapshot if the DOM revision is unchanged, otherwise takes a new one.
    pub async fn refresh_snapshot(&mut self) -> Result<Arc<Page>> {
        self.driver.refresh_snapshot(&mut self.recorder).await
    }

    /// Measures the layout at `width`, then restores the viewport. The resize is not recorded in
    /// the flow and may change the page's state.
    pub async fn measure_layout_at(&mut self, width: u32) -> Result<LayoutMeasurements> {
        self.driver.measure_layout_at(&mut self.recorder, width).await
    }

    pub async fn list_tabs(&mut self) -> Result<Vec<DriverTab>> {
        self.driver.list_tabs(&mut self.recorder).await
    }

    /// Discards the cached snapshot, for a page that may have changed without an action.
    pub fn invalidate_snapshot(&mut self) {
        self.driver.invalidate_snapshot();
    }

    /// Adds `options` to `dropdown` in later snapshots.
    pub fn cache_dropdown_options(&mut self, dropdown: String, options: Vec<String>) {
        self.driver.dropdown_options.insert(dropdown, options);
    }

    /// Generates the spec's locator for `element`, subject to `hints`.
    pub async fn generate_locator(
        &self,
        element: ElementId,
        hints: &LocatorHints,
    ) -> Result<Locator> {
        self.driver.generate_locator(element, hints).await
    }

    /// Returns the element to click for `element`: the label, for a styled checkbox.
    pub async fn get_click_target(&self, element: ElementId) -> Result<ElementId> {
        self.driver.get_click_target(element).await
    }

    pub async fn measure_layout(&self) -> Result<LayoutMeasurements> {
        self.driver.measure_layout().await
    }

    /// Takes a screenshot with secrets masked.
    pub async fn take_screenshot(&mut self) -> Option<Vec<u8>> {
        self.driver.take_screenshot().await
    }

    /// Captures `area` as an image in `format`, with secrets masked.
    pub async fn capture_screenshot(
        &mut self,
        format: &str,
        area: ScreenshotArea,
    ) -> Result<Vec<u8>> {
        self.driver.capture_screenshot(format, area).await
    }

    pub async fn generate_group_locator(&self, elements: &[ElementId]) -> Result<Option<Locator>> {
        Ok(self.driver.context.generate_group_locator(elements).await?)
    }

    /// Waits for the page to settle after manual input.
    pub async fn wait_until_settled(&self) -> anyhow::Result<()> {
        self.driver.context.wait_until_settled(None, SettleMode::Default).await.map(drop)
    }

    /// Returns whether a tab is open. The browser process may outlive its last window.
    pub fn has_open_tab(&self) -> bool {
        self.driver.context.is_connected() && !self.driver.context.list_open_tabs().is_empty()
    }

    /// Returns the cookies of the context and the local storage of each tab's page.
    pub async fn get_storage_state(&mut self) -> anyhow::Result<StorageState> {
        self.driver.context.get_storage_state().await
    }

    /// Returns the number of elements that match `on` and, for a single match, its id and text.
    pub async fn resolve_locator(
        &self,
        on: &Locator,
    ) -> Result<(usize, Option<ElementId>, String)> {
        let found = self.driver.context.inspect_locator(on).await?;
        Ok((found.count, found.element_id, found.text))
    }

    /// Returns the flow's indices of the open tabs, and the index of the current tab.
    pub fn get_tab_indices(&self) -> (Vec<usize>, usize) {
        self.recorder.tabs.get_indices(&self.driver.context)
    }

    /// Returns the action that opens an empty tab.
    pub fn build_new_tab_action(&self) -> Action {
        Action::NewTab { index: self.recorder.tabs.get_tab_count() }
    }

    /// Fetches `pages` concurrently, without recording a step.
    pub async fn fetch_pages(&mut self, pages: &[&Url]) -> Result<Vec<FetchedPage>> {
        let fetched = self.driver.fetch_pages(pages).await?;
        self.start_watching().await?;
        Ok(fetched)
    }

    /// Opens the app for manual use. Waits at most three seconds for the page to load.
    pub async fn open_for_manual_use(&self) -> anyhow::Result<()> {
        self.driver.open_for_manual_use(&self.scenario.url).await
    }
}

/// Page events.
impl Session {
    /// Adds the page's latest events, such as script errors, to the trace.
    pub fn collect_events(&mut self) {
        self.events.drain_events(&self.driver, &mut self.recorder);
    }

    /// Waits for `delay`, then collects the page's events.
    pub async fn collect_events_after(&mut self, delay: Duration) {
        tokio::time::sleep(delay).await;
        self.collect_events();
    }

    /// Resets `observed_events`.
    pub async fn start_watching(&mut self) -> Result<()> {
        self.events.start_watching(&self.driver, &mut self.recorder);
        Ok(())
    }

    pub fn observed_events(&self) -> &ObservedEvents {
        self.events.observed()
    }

    pub fn dialog_messages(&self) -> &[String] {
        self.events.dialog_messages()
    }

    pub fn downloads(&self) -> &[String] {
        self.events.downloads()
    }

    /// Returns whether the guard blocked a resource that the page may need, which makes a failure
    /// inconclusive.
    pub fn has_blocked_resources(&self) -> bool {
        self.events.has_blocked_resources()
    }

    /// Logs later events, for `get_event_log` and `take_page_events`.
    pub fn enable_event_log(&mut self) {
        self.events.enable_log();
    }

    pub fn get_event_log(&mut self) -> &EventLog {
        self.collect_events();
        self.events.log()
    }

    pub fn take_page_events(&mut self) -> PageEvents {
        self.collect_events();
        self.events.take_page_events(&self.recorder)
    }
}
