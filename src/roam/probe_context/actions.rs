//! Performs a probe's actions and records each as a replayable step.

use url::Url;

use super::ProbeContext;
use crate::{
    guard::SUPPRESS_RULE,
    interaction::{ElementRef, Interaction, perform_interaction},
    page::{Element, LocatorHints, Page},
    roam::{navigator::build_open_step, replay::ReplayStep, view::get_view_id},
    semantics::{checkout::get_selection_kind, conditions::AssertionTemplate, items, words},
    session::{ActionEffect, Result, StepError, fail},
    trace::{Action, Assertion, Locator, StepPhase, Text, TextSegment, UNIQUE},
};

impl ProbeContext<'_> {
    /// Starts a new path at `url`.
    pub async fn visit_url(&mut self, url: &str) -> Result<ActionEffect> {
        self.reset_path();
        self.open_url(url).await
    }

    /// Opens `url` as part of the current path.
    pub async fn open_url(&mut self, url: &str) -> Result<ActionEffect> {
        if self.navigator.is_setup_volatile() {
            let start = self.task.as_ref().map(|task| &task.element_ref.page);
            let view_id = start.filter(|page| page.url == url).map(|page| get_view_id(page));
            let is_target =
                |page: &Page| page.url == url && view_id.is_none_or(|id| id == get_view_id(page));
            return self.restart_until(is_target).await;
        }
        let step = build_open_step(&self.session, url)?;
        self.perform_step(step).await
    }

    /// As `visit_url`, but returns `None` without evaluating invariants if `url` loads no page. It
    /// may be an endpoint for a script.
    pub async fn try_visit_url(&mut self, url: &str) -> Result<Option<ActionEffect>> {
        self.reset_path();
        let effect =
            match self.perform_without_invariants(build_open_step(&self.session, url)?).await {
                Err(StepError::Blocked(denial)) => return Err(StepError::Blocked(denial)),
                outcome => outcome.ok(),
            };
        let requests = &self.session.observed_events().requests;
        let is_rejected = requests
            .iter()
            .any(|(kind, request)| kind == "Document" && request.status >= Some(400));
        let Some(effect) = effect.filter(|effect| !is_rejected && effect.has_loaded_page()) else {
            self.reset_path();
            return Ok(None);
        };
        self.evaluate_invariants(&effect).await?;
        Ok(Some(effect))
    }

    /// Loads the app, repeats `setup`, and replays the task's path until `is_target` accepts the
    /// page.
    async fn restart_until(&mut self, is_target: impl Fn(&Page) -> bool) -> Result<ActionEffect> {
        let before = self.get_page().await?;
        let path =
            self.task.iter().flat_map(|task| task.path.rsplit(|step| step.is_restart).next());
        let navigation = path.flatten().filter(|step| !step.is_persistent());
        let steps: Vec<_> = self.navigator.restart.iter().chain(navigation).cloned().collect();
        self.session.start_watching().await?;
        for step in steps {
            self.replay_path(&[step]).await?;
            let after = self.get_page().await?;
            if is_target(&after) {
                let effect = ActionEffect { after, ..ActionEffect::empty(before) };
                self.evaluate_invariants(&effect).await?;
                return Ok(effect);
            }
        }
        fail!("no known path leads back to the page once `setup` has been repeated")
    }

    /// Returns whether the current page is the response to a write, which a reload would resend.
    pub fn is_post_response(&self) -> bool {
        let last_page =
            self.session.observed_events().requests.iter().rfind(|(kind, _)| kind == "Document");
        last_page.is_some_and(|(_, request)| request.method != "GET")
    }

    pub async fn reload_page(&mut self) -> Result<ActionEffect> {
        if self.navigator.is_setup_volatile() {
            let view_id = get_view_id(&*self.get_page().await?);
            return self.restart_until(|page| get_view_id(page) == view_id).await;
        }
        self.perform_step(ReplayStep::from_action("Reload the page".into(), Action::Reload)).await
    }

    /// Presses `key` on the focused element.
    pub async fn press_key(&mut self, key: &str) -> Result<ActionEffect> {
        self.perform_step(ReplayStep::from_action(
            format!("Press {key}"),
            Action::Press { on: None, key: key.into() },
        ))
        .await
    }

    async fn perform_step(&mut self, step: ReplayStep) -> Result<ActionEffect> {
        let effect = self.perform_without_invariants(step).await?;
        self.evaluate_invariants(&effect).await?;
        Ok(effect)
    }

    async fn perform_without_invariants(&mut self, step: ReplayStep) -> Result<ActionEffect> {
        let before = self.get_page().await?;
        self.session.start_watching().await?;
        self.replay_path(&[step]).await?;
        Ok(ActionEffect { after: self.get_page().await?, ..ActionEffect::empty(before) })
    }

    /// Returns the assertions that were recorded for the last step's visible effect.
    pub fn get_last_assertions(&self) -> Vec<Assertion> {
        self.navigator
            .path
            .last()
            .map(|step| step.assertions().cloned().collect())
            .unwrap_or_default()
    }

    /// Adds `assertion` to the last step, for a feature's spec, if it holds. Returns whether it
    /// does.
    pub async fn record_assertion(&mut self, assertion: Assertion) -> Result<bool> {
        self.session.begin_sentence("", StepPhase::Do);
        let holds = self.session.record_if_passing(assertion).await;
        let recorded = self.session.take_sentence_steps();
        self.navigator
            .path
            .last_mut()
            .into_iter()
            .for_each(|step| step.steps.extend(recorded.iter().cloned()));
        holds
    }

    pub async fn build_assertions(
        &mut self,
        template: &AssertionTemplate,
    ) -> Result<Vec<Assertion>> {
        Ok(crate::interaction::build_assertions(&mut self.session, template)
            .await?
            .unwrap_or_default())
    }

    /// Performs `interaction` on `control`, evaluates the invariants, and returns the effect.
    pub async fn perform_interaction(
        &mut self,
        control: &ElementRef,
        interaction: Interaction,
    ) -> Result<ActionEffect> {
        self.interact_as(control, interaction, false).await
    }

    /// As `interact`. `is_authentication` marks a step that signs in or out.
    pub async fn interact_as(
        &mut self,
        control: &ElementRef,
        interaction: Interaction,
        is_authentication: bool,
    ) -> Result<ActionEffect> {
        let control = &self.find_element(control).await?;
        let row = items::find_enclosing_item(control.element()).filter(|row| {
            row.text() != control.element().text()
                && !row.children().any(|cell| cell.role == "columnheader")
                && !control.element().is_field()
        });
        let title = row.map(items::get_item_title);
        let token = title.as_deref().and_then(|title| self.find_token(title));
        let hints = LocatorHints {
            scope: row.map(Element::element_id),
            is_key_unique: token.is_some(),
            key: token.map(String::from).or(title),
            ..Default::default()
        };
        let control = ElementRef { hints, ..control.clone() };
        let title = format_step_title(&control, &interaction)
            .replace(&self.session.variables()[UNIQUE], "{{unique}}");
        let selection = get_selection_kind(control.element());
        let mut step = ReplayStep { title, is_authentication, selection, ..ReplayStep::default() };
        self.session.start_watching().await?;
        self.session.begin_sentence(&step.title, StepPhase::Do);
        let outcome = perform_interaction(
            &mut self.session,
            &control,
            &interaction,
            step.get_authorization(),
        )
        .await;
        step.steps = self.session.take_sentence_steps();
        let effect = outcome?;
        if interaction == Interaction::ClickAndDecline
            && effect.dialogs.iter().any(|dialog| !dialog.accepted)
        {
            step.title += " and dismiss the dialog";
        }
        step.changed_storage = effect.before.storage_hash != effect.after.storage_hash
            && !is_authentication
            && control.element().href.is_empty();
        if !self.is_post_response() && !effect.opened_tab {
            let has_navigated = effect.has_loaded_page() || effect.before.url != effect.after.url;
            step.destination_url = has_navigated.then(|| effect.after.url.clone());
            step.loaded_document = effect.has_loaded_page();
        }
        self.navigator.path.push(step);
        self.navigator.step_count += 1;
        if effect.has_suppressed_write {
            self.record_not_tested(&format!("what {} writes", control.element()), SUPPRESS_RULE);
        }
        if effect.opened_tab {
            self.evaluate_invariants(&effect).await?;
            self.close_tab().await?;
            fail!("{} opened a tab", control.element());
        }
        self.evaluate_invariants(&effect).await?;
        Ok(effect)
    }

    async fn close_tab(&mut self) -> Result<()> {
        let url = self.get_page().await?.url.clone();
        self.replay_path(&[ReplayStep::from_action(
            "Close the tab".into(),
            Action::CloseTab { then: 0 },
        )])
        .await?;
        if Url::parse(&url).is_ok_and(|url| self.session.is_app_origin(&url)) {
            self.visit_url(&url).await?;
            self.discover_page().await?;
        }
        Ok(())
    }

    /// Adds a step that reads the text of `on`, or the group of `pattern` in it, into the variable
    /// `name`. Returns a reference to that variable for use in an assertion.
    pub async fn capture_text(
        &mut self,
        on: Locator,
        name: &str,
        pattern: Option<&str>,
    ) -> Result<Text> {
        let (variable, pattern) = (name.to_owned(), pattern.map(String::from));
        let action = Action::Remember { on, variable: variable.clone(), value: false, pattern };
        let title = format!("Note the {}", words::split_camel_case(name).to_lowercase());
        self.replay_path(&[ReplayStep::from_action(title, action)]).await?;
        Ok(Text(vec![TextSegment::Variable { variable }]))
    }

    /// Returns a locator for the price or count `amount` that does not depend on its value.
    pub async fn locate_amount(
        &mut self,
        amount: Element<'_>,
        row: Option<Element<'_>>,
    ) -> Result<Locator> {
        let hints = LocatorHints {
            scope: row.map(Element::element_id),
            key: row.map(items::get_item_title),
            without_numbers: true,
            ..LocatorHints::default()
        };
        self.session.generate_locator(amount.element_id(), &hints).await
    }

    /// Returns the assertion that `field` has `value`.
    pub async fn build_value_assertion(
        &mut self,
        field: Element<'_>,
        value: &str,
    ) -> Result<Assertion> {
        let on =
            self.session.generate_locator(field.element_id(), &LocatorHints::default()).await?;
        Ok(Assertion::Value { on, value: value.into(), negated: false })
    }

    /// Returns the assertion that `field` does not have `value`.
    pub async fn build_negated_value_assertion(
        &mut self,
        field: Element<'_>,
        value: &str,
    ) -> Result<Assertion> {
        let on =
            self.session.generate_locator(field.element_id(), &LocatorHints::default()).await?;
        Ok(Assertion::Value { on, value: value.into(), negated: true })
    }

    /// Waits for a delayed reaction to the last action, and updates `effect`.
    pub async fn wait_for_delayed_effect(&mut self, effect: &mut ActionEffect) -> Result<()> {
        self.session.begin_sentence("", StepPhase::Do);
        let outcome = self.session.wait_for_delayed_effect(effect).await;
        self.session.take_sentence_steps();
        outcome
    }
}

/// Formats `interaction` on `control` in the step language.
fn format_step_title(control: &ElementRef, interaction: &Interaction) -> String {
    let element = control.element();
    let label: String = element
        .label()
        .chars()
        .filter(|character| !('\u{e000}'..='\u{f8ff}').contains(character))
        .take(60)
        .collect();
    let name = if label.trim().is_empty() {
        format!("the {element}")
    } else {
        format!("\"{}\"", label.trim())
    };
    let row = control
        .hints
        .key
        .as_ref()
        .filter(|title| !label.contains(*title))
        .map_or(String::new(), |title| format!(" for \"{title}\""));
    match interaction {
        Interaction::Click | Interaction::ClickAndDecline => format!("Click {name}{row}"),
        Interaction::DoubleClick => format!("Double-click {name}{row}"),
        Interaction::Key(key) => format!("Press {key} in {name}"),
        Interaction::Set(value) if element.checked.is_some() => {
            format!("{} {name}", if value == "no" { "Uncheck" } else { "Check" })
        }
        Interaction::Set(value) if !element.textual => format!("Select \"{value}\" from {name}"),
        Interaction::Set(value) | Interaction::Type(value) if value.is_empty() => {
            format!("Clear {name}")
        }
        Interaction::Set(value) | Interaction::Type(value) => {
            format!("Enter \"{value}\" into {name}")
        }
    }
}
