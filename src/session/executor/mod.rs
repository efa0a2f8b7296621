//! Executes one action with Playwright's semantics, so that the spec behaves the same.
//!
//! An action is authorised by `policy`, sent by [`InputDispatcher`], recorded, and then observed by
//! [`EffectObserver`].

mod description;
mod failures;
mod input;
mod navigation_error;
mod observer;
mod sign_in;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use serde_json::{Value, json};

use self::{
    description::describe_action, input::InputDispatcher,
    navigation_error::explain_navigation_error, sign_in::SignInCapture,
};
pub use self::{observer::EffectObserver, sign_in::SignIn};
use super::{
    driver::PageDriver,
    effect::ActionEffect,
    error::{Result, StepError, fail},
    events::EventCollector,
    policy::{ActionAuthorizer, Authorization, PolicyEnforcer},
    recorder::Recorder,
    text_match::extract_capture,
};
use crate::{
    browser::SettleMode,
    page::{ElementId, Page},
    scenario::Scenario,
    trace::{Action, ClickKind, Locator, PixelOffset, RecordedAction, Step},
};

const MAX_SCROLL_COUNT: usize = 500;

/// The executor state that is kept between actions.
#[derive(Default)]
pub struct ExecutorState {
    /// The last action rendered a new view, whose initialisation no assertion can observe.
    is_view_new: bool,
    /// The position of the click in progress, until its step is recorded.
    click_position: Option<PixelOffset>,
    sign_in_capture: Option<SignInCapture>,
}

impl ExecutorState {
    pub fn enable_sign_in_capture(&mut self) {
        self.sign_in_capture.get_or_insert_default();
    }

    pub fn take_sign_in(&mut self, page: &Page) -> Option<SignIn> {
        self.sign_in_capture.as_mut()?.take_sign_in(page)
    }
}

/// Borrows the session's components for one action.
pub struct ActionExecutor<'a> {
    pub state: &'a mut ExecutorState,
    pub driver: &'a mut PageDriver,
    pub recorder: &'a mut Recorder,
    pub events: &'a mut EventCollector,
    pub authorizer: &'a mut ActionAuthorizer,
    pub enforcer: &'a PolicyEnforcer,
    pub scenario: &'a Scenario,
}

impl ActionExecutor<'_> {
    /// Executes `action` under `authorization`, waits for its effect and records it.
    pub async fn perform_action(
        &mut self,
        action: Action,
        authorization: &Authorization,
    ) -> Result<ActionEffect> {
        let before = self.driver.get_page(self.recorder).await?;
        self.events.drain_events(self.driver, self.recorder);
        self.begin_action(authorization).await?;
        let Step::Action(recorded) =
            self.recorder.variables.resolve_references(Step::Action(action.clone().into()))
        else {
            unreachable!()
        };
        let acted_on = self.execute_action(&recorded.action).await;
        let acted_on = acted_on.inspect_err(|error| {
            self.driver.invalidate_snapshot();
            self.record_if_denial(error);
        })?;
        let before = self.driver.clone_cached_page().unwrap_or(before);
        // Playwright would type as soon as the field exists, and the view might discard the input.
        if self.state.is_view_new && matches!(action, Action::Fill { .. } | Action::Type { .. }) {
            self.recorder.record_settle_step();
        }
        let effect = self.complete_action(action, before, acted_on).await?;
        self.state.is_view_new = effect.settle_result.waited_for_timers
            && !effect.has_loaded_page()
            && effect.before.url != effect.after.url;
        Ok(effect)
    }

    /// Selects `files` in the chooser that the last click opened, and records both as one upload.
    pub async fn submit_file_chooser(
        &mut self,
        files: Vec<String>,
        authorization: &Authorization,
    ) -> Result<ActionEffect> {
        let paths =
            self.resolve_upload_paths(&files).inspect_err(|error| self.record_if_denial(error))?;
        let before = self.driver.get_page(self.recorder).await?;
        let click = self
            .driver
            .context
            .has_open_file_chooser()
            .then(|| self.recorder.take_last_click())
            .flatten();
        let Some(on) = click else {
            fail!("no file chooser is open. Click the control that opens one first")
        };
        self.begin_action(authorization).await?;
        let button = self.driver.context.inspect_locator(&on).await?.element_id;
        self.driver
            .context
            .call_script::<bool>(
                self.driver.context.get_top_document().await?,
                "beginAction",
                json!([null, false]),
            )
            .await?;
        self.driver.context.choose_files(&paths).await?;
        self.complete_action(Action::Upload { on, files, chooser: true }, before, button).await
    }

    /// Obtains the permissions of `authorization` for the next action.
    async fn begin_action(&mut self, authorization: &Authorization) -> Result<()> {
        self.authorizer.begin_action(authorization, self.recorder.trace().usage.actions).await?;
        if authorization.signs_in
            && let Some(capture) = &mut self.state.sign_in_capture
            && let Some(page) = self.driver.get_cached_page()
        {
            capture.record_form(page, &self.enforcer.lock_redactor());
        }
        Ok(())
    }

    fn record_if_denial(&mut self, error: &StepError) {
        if let StepError::Blocked(denial) = error {
            tracing::debug!(rule = denial.rule, "denied an action");
            self.recorder.record_denial(denial.clone());
        }
    }

    /// Records `action`, which was performed on the snapshot `before`, and waits for its effect.
    async fn complete_action(
        &mut self,
        action: Action,
        before: Arc<Page>,
        acted_on: Option<ElementId>,
    ) -> Result<ActionEffect> {
        let target =
            acted_on.map_or("the page".into(), |element| self.driver.describe_element(element));
        let description = describe_action(&action, &target, self.recorder.variables.values());
        self.recorder.record_action_description(description);
        let recorded =
            RecordedAction { position: self.state.click_position.take(), ..action.into() };
        let step_index = self.recorder.record_action(recorded, self.driver.get_cached_page());
        let mut effect = ActionEffect { acted_on, ..ActionEffect::empty(before) };
        self.as_observer().observe_effect(&mut effect, step_index, SettleMode::Default).await?;
        Ok(effect)
    }

    /// Sends `action` to the browser, and returns the element that received input, if any.
    async fn execute_action(&mut self, action: &Action) -> Result<Option<ElementId>> {
        match action {
            Action::Click { on, kind } => {
                return self.as_dispatcher().click_element(on, *kind).await.map(Some);
            }
            Action::ClickHolding { on, kind, keys } => {
                return self.as_dispatcher().click_with_modifiers(on, *kind, keys).await.map(Some);
            }
            Action::Fill { on, value } => {
                return self
                    .as_dispatcher()
                    .enter_text(on, &value.to_string(), false)
                    .await
                    .map(Some);
            }
            Action::Type { on, value } => {
                return self
                    .as_dispatcher()
                    .enter_text(on, &value.to_string(), true)
                    .await
                    .map(Some);
            }
            Action::Press { on, key } => {
                return self.as_dispatcher().press_key(on.as_ref(), key).await;
            }
            Action::Upload { on, files, chooser } => {
                let paths = self.resolve_upload_paths(files)?;
                return self.as_dispatcher().upload_files(on, &paths, *chooser).await.map(Some);
            }
            Action::Drag { on, to } => {
                return self.as_dispatcher().drag_element(on, to).await.map(Some);
            }
            Action::Hover { on } => return self.as_dispatcher().hover_element(on).await.map(Some),
            Action::SetChecked { on, checked } => {
                if self.driver.context.inspect_locator(on).await?.checked != Some(*checked) {
                    return self
                        .as_dispatcher()
                        .click_element(on, ClickKind::Single)
                        .await
                        .map(Some);
                }
            }
            Action::Select { on, options } => {
                return self.as_dispatcher().select_options(on, options).await.map(Some);
            }
            Action::Goto { url } => self.navigate_to(&url.to_string()).await?,
            Action::Back | Action::Forward => {
                self.driver.context.begin_action();
                if !self
                    .driver
                    .context
                    .navigate_history(if *action == Action::Back { -1 } else { 1 })
                    .await?
                {
                    fail!("the tab's history has no page in that direction");
                }
            }
            Action::Reload => self.driver.context.reload_page().await?,
            Action::Watch => self.events.start_watching(self.driver, self.recorder),
            Action::Settle => {
                drop(self.driver.context.wait_until_settled(None, SettleMode::Extended).await?)
            }
            Action::ScrollIntoView { on } => {
                let element = self
                    .driver
                    .context
                    .inspect_locator(on)
                    .await?
                    .element_id
                    .ok_or(StepError::Stale)?;
                self.driver
                    .context
                    .call_on_element::<bool>(element, "scrollIntoView", Value::Null)
                    .await?;
                self.driver.scroll_unrecorded(None, 0.0).await?;
            }
            Action::EndUnless { on } if self.driver.context.inspect_locator(on).await?.visible => {}
            Action::EndUnless { .. } => return Err(StepError::Stale),
            Action::ScrollUntil { on, until } => self.scroll_until(on.as_ref(), until).await?,
            Action::Resize { width, height } => {
                self.as_dispatcher().begin_input(None, false).await?;
                self.driver.context.resize_viewport(*width, *height).await?;
                self.driver.scroll_unrecorded(None, 0.0).await?;
            }
            Action::NewTab { .. } => self.driver.context.open_tab().await?,
            Action::SwitchTab { index } => self.switch_tab(*index).await?,
            Action::CloseTab { then } => {
                self.driver.context.close_tab().await?;
                self.switch_tab(*then).await?;
            }
            Action::Remember { on, variable, value, pattern } => {
                let text = self.read_text(on, *value, pattern.as_deref()).await?;
                self.recorder.variables.set_value(variable, text);
            }
        }
        Ok(None)
    }

    /// Returns the part of the text at `on` that `pattern` captures; with `reads_value`, of its
    /// value.
    async fn read_text(
        &self,
        on: &Locator,
        reads_value: bool,
        pattern: Option<&str>,
    ) -> Result<String> {
        let state = self.driver.context.inspect_locator(on).await?;
        let text = if reads_value { state.value.unwrap_or_default() } else { state.text };
        if reads_value && pattern.is_none() && !text.is_empty() {
            return Ok(text);
        }
        extract_capture(pattern, &text).ok_or(StepError::Stale)
    }

    fn resolve_upload_paths(&self, files: &[String]) -> Result<Vec<PathBuf>> {
        let directory =
            self.scenario.path.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
        let mut paths: Vec<PathBuf> = Vec::new();
        for file in files {
            match std::path::absolute(directory.join(file)) {
                Ok(path) if path.is_file() => paths.push(path),
                _ => fail!("there is no file \"{file}\" beside the scenario"),
            }
        }
        paths.iter().try_for_each(|path| self.authorizer.authorize_upload(path))?;
        Ok(paths)
    }

    async fn navigate_to(&mut self, raw_url: &str) -> Result<()> {
        let Ok(url) = self.scenario.url.join(raw_url) else {
            fail!("\"{raw_url}\" is not a valid URL")
        };
        self.authorizer.authorize_url(&url)?;
        self.recorder.record_typed_secrets(self.authorizer.take_new_secrets());
        self.authorizer.authorize_remote_navigation(&url).await?;
        self.driver.context.begin_action();
        let Some(error) = self.driver.context.navigate_to_url(url.as_str()).await? else {
            return Ok(());
        };
        if let Some(denial) = self.events.drain_events(self.driver, self.recorder).blocking_denial {
            return Err(StepError::Blocked(denial));
        }
        if let Some(failure) = self.driver.proxy.take_proxy_failure() {
            return Err(StepError::Internal(anyhow::anyhow!("cannot open {url}: {failure}")));
        }
        Err(explain_navigation_error(&url, &error))
    }

    async fn scroll_until(&mut self, on: Option<&Locator>, until: &Locator) -> Result<()> {
        for _ in 0..MAX_SCROLL_COUNT {
            if self.driver.context.inspect_locator(until).await?.count > 0 {
                return Ok(());
            }
            let area = match on {
                Some(on) => self.driver.context.inspect_locator(on).await?.element_id,
                None => None,
            };
            if !self.driver.scroll_unrecorded(area, 1.0).await? {
                break;
            }
        }
        fail!("scrolling did not reveal the target element")
    }

    async fn switch_tab(&mut self, index: usize) -> Result<()> {
        match self.recorder.tabs.get_tab_id(index) {
            Some(tab) if self.driver.context.switch_tab(tab).await? => Ok(()),
            _ => fail!("there is no open tab with index {index}"),
        }
    }

    fn as_dispatcher(&mut self) -> InputDispatcher<'_> {
        InputDispatcher {
            driver: self.driver,
            recorder: self.recorder,
            authorizer: self.authorizer,
            enforcer: self.enforcer,
            scenario: self.scenario,
            click_position: &mut self.state.click_position,
        }
    }

    pub fn as_observer(&mut self) -> EffectObserver<'_> {
        EffectObserver {
            driver: self.driver,
            recorder: self.recorder,
            events: self.events,
            enforcer: self.enforcer,
            scenario: self.scenario,
        }
    }
}
