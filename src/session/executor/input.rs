//! Sends authorised input to an element, with Playwright's actionability checks.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use crate::{
    browser::{Actionability, ElementState, InputKind, Point},
    page::ElementId,
    scenario::Scenario,
    session::{
        driver::PageDriver,
        error::{Result, StepError, fail},
        policy::{ActionAuthorizer, PolicyEnforcer, PressTarget},
        recorder::Recorder,
    },
    trace::{ClickKind, Locator, PixelOffset, Text},
};

/// An overlay that still covers the target after this timeout is not fading out.
const FADE_OUT_TIMEOUT: Duration = Duration::from_millis(600);
const MIN_ACTIONABILITY_TIMEOUT: Duration = FADE_OUT_TIMEOUT.saturating_mul(2);
const RETRY_INTERVAL: Duration = Duration::from_millis(10);

/// An element that passed the actionability checks.
struct ActionableTarget {
    element: ElementId,
    point: Point,
    position: Option<PixelOffset>,
    state: ElementState,
    labels: Vec<String>,
    href: Option<String>,
}

/// Each operation waits for its element, has it authorised, sends the input and returns the
/// element.
pub struct InputDispatcher<'a> {
    pub driver: &'a mut PageDriver,
    pub recorder: &'a mut Recorder,
    pub authorizer: &'a mut ActionAuthorizer,
    pub enforcer: &'a PolicyEnforcer,
    pub scenario: &'a Scenario,
    /// Receives the position of a click within its element.
    pub click_position: &'a mut Option<PixelOffset>,
}

impl InputDispatcher<'_> {
    pub async fn click_element(&mut self, on: &Locator, kind: ClickKind) -> Result<ElementId> {
        self.click_with_modifiers(on, kind, &[]).await
    }

    pub async fn click_with_modifiers(
        &mut self,
        on: &Locator,
        kind: ClickKind,
        keys: &[String],
    ) -> Result<ElementId> {
        let started = Instant::now();
        loop {
            let target = self.wait_until_actionable(on, InputKind::Press).await?;
            self.authorize_press(target.element, target.labels, target.href.as_deref()).await?;
            self.begin_input(Some(target.element), true).await?;
            self.driver.context.click(target.point, kind, keys).await?;
            if self.end_input(target.element).await? {
                *self.click_position = target.position;
                return Ok(target.element);
            }
            if started.elapsed() > self.scenario.timeout {
                fail!(
                    "{} moved before each click until the timeout",
                    self.driver.describe_element(target.element)
                );
            }
            tokio::time::sleep(RETRY_INTERVAL).await;
        }
    }

    pub async fn hover_element(&mut self, on: &Locator) -> Result<ElementId> {
        let target = self.wait_until_actionable(on, InputKind::Hover).await?;
        self.begin_input(Some(target.element), false).await?;
        self.driver.context.move_mouse(target.point).await?;
        Ok(target.element)
    }

    pub async fn select_options(&mut self, on: &Locator, options: &[Text]) -> Result<ElementId> {
        let target = self.wait_until_actionable(on, InputKind::Enter).await?;
        let labels: Vec<_> = options.iter().map(ToString::to_string).collect();
        self.authorize_press(target.element, labels.clone(), None).await?;
        self.begin_input(Some(target.element), false).await?;
        if !self
            .driver
            .context
            .call_on_element::<bool>(target.element, "selectOptions", json!(labels))
            .await?
        {
            return Err(StepError::Stale);
        }
        Ok(target.element)
    }

    pub async fn enter_text(
        &mut self,
        on: &Locator,
        value: &str,
        use_keystrokes: bool,
    ) -> Result<ElementId> {
        let target = self.wait_until_actionable(on, InputKind::Enter).await?;
        self.authorize_entry(&target, value)?;
        self.begin_input(Some(target.element), false).await?;
        match &*self
            .driver
            .context
            .call_on_element::<String>(target.element, "beginTextEntry", json!(value))
            .await?
        {
            "done" => {}
            "malformed" => {
                fail!(
                    "{} does not take the value \"{value}\"",
                    self.driver.describe_element(target.element)
                )
            }
            "unfocused" => {
                fail!("{} does not take the focus", self.driver.describe_element(target.element))
            }
            _ if use_keystrokes => {
                self.driver.context.insert_text("").await?;
                self.driver.context.type_keys(value).await?;
            }
            _ => self.driver.context.insert_text(value).await?,
        }
        Ok(target.element)
    }

    pub async fn press_key(
        &mut self,
        on: Option<&Locator>,
        key: &str,
    ) -> Result<Option<ElementId>> {
        self.authorizer.authorize_key(key)?;
        let activates =
            key.ends_with("Enter") || key.ends_with("Space") || key.ends_with([' ', '\n', '\r']);
        let focused = self
            .driver
            .get_page(self.recorder)
            .await?
            .visible_elements()
            .rfind(|element| element.focused)
            .map(|element| element.element_id());
        let (element, labels, href) = match (on, focused) {
            (Some(on), _) => {
                let target = self.wait_until_actionable(on, InputKind::Key).await?;
                let has_focus = self
                    .driver
                    .context
                    .call_on_element::<bool>(target.element, "focus", Value::Null)
                    .await?;
                if activates && !has_focus && !self.authorizer.allows_unfocused_activation() {
                    fail!(
                        "{} does not take the focus",
                        self.driver.describe_element(target.element)
                    );
                }
                (Some(target.element), target.labels, target.href)
            }
            (None, Some(focused)) => {
                match self.driver.context.check_actionability(focused, InputKind::Key).await?.0 {
                    Actionability::Ready { labels, href, .. } => (Some(focused), labels, href),
                    _ => (None, Vec::new(), None),
                }
            }
            (None, None) => (None, Vec::new(), None),
        };
        if let Some(element) = element.filter(|_| activates) {
            self.authorize_press(element, labels, href.as_deref()).await?;
        }
        self.begin_input(element, false).await?;
        if !self.driver.context.press_key(key).await? {
            fail!("there is no key \"{key}\"");
        }
        Ok(element)
    }

    pub async fn upload_files(
        &mut self,
        on: &Locator,
        paths: &[PathBuf],
        chooser: bool,
    ) -> Result<ElementId> {
        if chooser {
            let button = self.click_element(on, ClickKind::Single).await?;
            if !self.driver.context.choose_files(paths).await? {
                fail!("{} opened no file chooser", self.driver.describe_element(button));
            }
            return Ok(button);
        }
        let target = self.wait_until_actionable(on, InputKind::Enter).await?;
        self.begin_input(Some(target.element), false).await?;
        self.driver.context.set_files(target.element, paths).await?;
        Ok(target.element)
    }

    pub async fn drag_element(&mut self, on: &Locator, to: &Locator) -> Result<ElementId> {
        let drop_target = self.wait_until_actionable(to, InputKind::Press).await?;
        self.authorize_press(drop_target.element, drop_target.labels, None).await?;
        let source = self.wait_until_actionable(on, InputKind::Press).await?;
        self.begin_input(Some(source.element), false).await?;
        self.driver
            .context
            .call_on_element::<bool>(source.element, "recordDragStart", Value::Null)
            .await?;
        self.driver.context.start_drag(source.point).await?;
        // Like Playwright, computes the drop point only after the mouse button is down.
        let drop_point = match self
            .driver
            .context
            .check_actionability(drop_target.element, InputKind::Hover)
            .await?
            .0
        {
            Actionability::Ready { point, .. } => point,
            _ => drop_target.point,
        };
        self.driver.context.drop_at(source.point, drop_point).await?;
        Ok(source.element)
    }

    /// Authorises a press on `element`. `labels` are those of every control that the press reaches.
    async fn authorize_press(
        &mut self,
        element: ElementId,
        labels: Vec<String>,
        href: Option<&str>,
    ) -> Result<()> {
        // Taken first, so that it also expires if a snapshot fails.
        let opener = self.authorizer.take_allowed_opener();
        let page = self.driver.get_page(self.recorder).await?;
        let latest_page = match page.find(element) {
            Some(_) => page.clone(),
            // The element is newer than the snapshot.
            None => self.driver.take_snapshot(self.recorder).await?,
        };
        let target =
            PressTarget { element, labels: &labels, href, page: &page, latest_page: &latest_page };
        self.authorizer.authorize_press(&self.driver.context, &target, opener).await
    }

    fn authorize_entry(&mut self, target: &ActionableTarget, value: &str) -> Result<()> {
        let (page, unique_token) =
            (self.driver.get_cached_page(), self.recorder.variables.get_unique_token());
        let decision = self.authorizer.authorize_entry(
            page,
            target.element,
            &target.state,
            value,
            unique_token,
        );
        self.recorder.record_typed_secrets(self.authorizer.take_new_secrets());
        decision
    }

    /// Waits until the element at `on` is attached, visible, stable, enabled and not covered.
    async fn wait_until_actionable(
        &mut self,
        on: &Locator,
        purpose: InputKind,
    ) -> Result<ActionableTarget> {
        let started = Instant::now();
        loop {
            let (state, actionability) =
                self.driver.context.inspect_and_check_actionability(on, purpose).await?;
            let element = state.element_id.ok_or(StepError::Stale)?;
            let reason = match actionability {
                (Actionability::Ready { point, position, labels, href }, _) => {
                    return Ok(ActionableTarget { element, point, position, state, labels, href });
                }
                (Actionability::Forbidden { denial }, _) => return Err(denial.into()),
                (Actionability::Detached, _) => return Err(StepError::Stale),
                (Actionability::Covered { cover }, document)
                    if started.elapsed() > FADE_OUT_TIMEOUT =>
                {
                    let cover = ElementId { document, id: cover };
                    self.driver
                        .context
                        .call_on_element::<bool>(cover, "recordCoveringElement", Value::Null)
                        .await?;
                    return Err(StepError::Covered(cover));
                }
                (Actionability::Covered { .. }, _) => "is covered",
                (Actionability::Hidden, _) => "cannot be seen",
                (Actionability::Disabled, _) => "is disabled",
                (Actionability::Readonly, _) => "is read-only",
                (Actionability::Moving, _) => "keeps moving",
            };
            let timeout = if self.enforcer.has_step() {
                self.scenario.timeout.max(MIN_ACTIONABILITY_TIMEOUT)
            } else {
                MIN_ACTIONABILITY_TIMEOUT
            };
            if started.elapsed() > timeout {
                fail!("{} {reason}", self.driver.describe_element(element));
            }
            tokio::time::sleep(RETRY_INTERVAL).await;
        }
    }

    /// Starts tracking the input's effects. With `must_hit`, cancels a click that misses `element`.
    pub async fn begin_input(&mut self, element: Option<ElementId>, must_hit: bool) -> Result<()> {
        self.driver.context.begin_action();
        let top = self.driver.context.get_top_document().await?;
        let document = element.map_or(top, |element| element.document);
        let permission = self.enforcer.get_page_permission();
        if document != top {
            // A click that misses the frame must not reach the parent document.
            self.driver
                .context
                .call_script::<bool>(top, "beginAction", json!([null, must_hit, permission]))
                .await?;
        }
        let arguments = json!([element.map(|element| element.id), must_hit, permission]);
        // What changed before the input is not its effect.
        if self.driver.context.call_script(document, "beginAction", arguments).await? {
            self.driver.take_snapshot(self.recorder).await?;
        }
        Ok(())
    }

    /// Returns whether the click reached `element`. A destroyed document counts as a hit.
    async fn end_input(&mut self, element: ElementId) -> Result<bool> {
        if let Ok(top) = self.driver.context.get_top_document().await
            && top != element.document
        {
            self.driver.context.call_script::<bool>(top, "endHitTest", json!([])).await.ok();
        }
        match self
            .driver
            .context
            .call_script(element.document, "endHitTest", json!([]))
            .await
            .map_err(StepError::from)
        {
            Err(StepError::Stale) => Ok(true),
            result => result,
        }
    }
}
