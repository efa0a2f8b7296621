//! The steps that a roam records, and their replay.

use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

use super::RoamEnvironment;
use crate::{
    agent::Agent,
    semantics::availability::is_blank,
    session::{Authorization, Result, Session, SettleMode, StepError},
    trace::{
        Action, Assertion, ComparisonOperator, InconclusiveCause, Locator, Status, Step, StepPhase,
        Verdict,
    },
};

/// How long to wait for a control on a settled page before treating it as absent.
const CONTROL_TIMEOUT: Duration = Duration::from_millis(700);

const MAX_EARLIER_PATHS: usize = 6;

/// A generated token is the run's unique value followed by this many letters.
pub const TOKEN_SUFFIX_LENGTH: usize = 2;

/// One replayable user-level step.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ReplayStep {
    pub title: String,
    /// Its actions, and assertions on their visible effects.
    pub steps: Vec<Step>,
    /// It signs in or out, which the guard allows only for a named step.
    pub is_authentication: bool,
    /// It changed browser storage, such as a cart.
    pub changed_storage: bool,
    /// The URL that it navigated to.
    pub destination_url: Option<String>,
    /// The server rendered that page, so its URL can replace all earlier steps.
    pub loaded_document: bool,
    /// It loads the app and repeats `setup`. Its assertions are awaited.
    pub is_restart: bool,
    /// The kind of control with which it selected an item for a later step, such as a checkout.
    pub selection: Option<String>,
}

/// The error from opening a context and running `setup`.
pub struct StartFailure {
    pub cause: InconclusiveCause,
    pub reason: String,
}

impl From<StepError> for StartFailure {
    fn from(step_error: StepError) -> Self {
        let reason = match step_error {
            StepError::Internal(error) => format!("{error:#}"),
            StepError::Failed(reason) => reason,
            other => format!("{other:?}"),
        };
        StartFailure { cause: InconclusiveCause::StartFailed, reason }
    }
}

impl ReplayStep {
    pub fn from_action(title: String, action: Action) -> Self {
        ReplayStep { title, steps: vec![Step::Action(action.into())], ..ReplayStep::default() }
    }

    pub fn get_authorization(&self) -> Authorization {
        Authorization {
            step: self.is_authentication.then(|| self.title.clone()),
            signs_in: self.is_authentication,
            dialog_response: None,
        }
    }

    pub fn has_writes(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Action(act) if !act.writes.is_empty()))
    }

    /// Returns whether its effect outlives the page.
    pub fn is_persistent(&self) -> bool {
        self.changed_storage || self.has_writes()
    }

    pub fn assertions(&self) -> impl Iterator<Item = &Assertion> {
        self.steps.iter().filter_map(|step| {
            if let Step::Assertion(assertion) = step { Some(assertion) } else { None }
        })
    }

    /// Returns the generated tokens that it enters.
    pub fn get_entered_tokens(&self) -> Vec<String> {
        let is_entry = |step: &&Step| matches!(step, Step::Action(act) if matches!(act.action, Action::Fill { .. } | Action::Type { .. }));
        self.steps.iter().filter(is_entry).cloned().flat_map(extract_step_tokens).collect()
    }

    /// Returns whether the target of its first action, if any, is on the page.
    pub async fn can_begin(&self, session: &mut Session) -> Result<bool> {
        let Some(Step::Action(mut act)) = self.steps.first().cloned() else { return Ok(true) };
        let Some(on) = get_target_mut(&mut act.action).cloned() else { return Ok(true) };
        let presence_assertion =
            Assertion::Count { on, compare: ComparisonOperator::AtLeast, count: 1 };
        if !session.evaluate_assertion(&presence_assertion).await? {
            session.take_settled_snapshot(SettleMode::Default).await?;
        }
        session.evaluate_assertion(&presence_assertion).await
    }

    /// Performs its actions again, in the sentence that is open in `session`.
    pub async fn replay(&self, session: &mut Session) -> Result<()> {
        for step in &self.steps {
            let act = match step {
                Step::Action(act) => act,
                Step::Assertion(assertion) => {
                    if self.is_restart && wait_until_holds(session, assertion).await? {
                        session.assert_after_action(assertion.clone());
                    }
                    continue;
                }
            };
            let declined =
                act.dialogs.iter().find(|dialog| !dialog.accepted && session.scenario().disposable);
            let authorization = match self.is_restart {
                true => get_setup_authorization(session),
                false => Authorization {
                    dialog_response: declined.map(|_| (false, None)),
                    ..self.get_authorization()
                },
            };
            let started = Instant::now();
            loop {
                match session.perform_action(act.action.clone(), &authorization).await {
                    Err(StepError::Stale | StepError::Covered(_))
                        if started.elapsed() < CONTROL_TIMEOUT =>
                    {
                        drop(session.take_settled_snapshot(SettleMode::Default).await?)
                    }
                    outcome => break drop(outcome?),
                }
            }
            if matches!(act.action, Action::Goto { .. } | Action::Reload) {
                wait_until_rendered(session).await?;
            }
        }
        Ok(())
    }
}

/// Returns the authorization of the user's own `setup` sentences.
fn get_setup_authorization(session: &Session) -> Authorization {
    let sentences: Vec<_> =
        session.scenario().setup.iter().map(|sentence| &*sentence.text).collect();
    Authorization { step: Some(sentences.join("\n")), signs_in: true, dialog_response: None }
}

/// Waits up to the scenario's `timeout` for `assertion` to hold. Returns whether it does.
pub async fn wait_until_holds(session: &mut Session, assertion: &Assertion) -> Result<bool> {
    let deadline = Instant::now() + session.scenario().timeout;
    while !session.evaluate_assertion(assertion).await? {
        if Instant::now() >= deadline {
            return Ok(false);
        }
        session.take_settled_snapshot(SettleMode::Default).await?;
    }
    Ok(true)
}

/// Waits up to the scenario's `timeout` for the page to show anything. Returns whether it does.
pub async fn wait_until_rendered(session: &mut Session) -> Result<bool> {
    let deadline = Instant::now() + session.scenario().timeout;
    while is_blank(&*session.get_page().await?) {
        if Instant::now() >= deadline {
            return Ok(false);
        }
        session.take_settled_snapshot(SettleMode::Default).await?;
    }
    Ok(true)
}

/// Returns the kind of the first selection in `steps`.
pub fn find_selection(steps: &[ReplayStep]) -> Option<&str> {
    steps.iter().find_map(|step| step.selection.as_deref())
}

pub fn get_target_mut(action: &mut Action) -> Option<&mut Locator> {
    match action {
        Action::Click { on, .. }
        | Action::Hover { on }
        | Action::Fill { on, .. }
        | Action::Type { on, .. }
        | Action::Select { on, .. }
        | Action::SetChecked { on, .. }
        | Action::Press { on: Some(on), .. } => Some(on),
        _ => None,
    }
}

/// Opens the app in a fresh context, and with `set_up` also runs the scenario's `setup`.
pub async fn open_fresh_session(
    environment: &RoamEnvironment<'_>,
    name: &str,
    set_up: bool,
) -> Result<Session> {
    let mut session = (environment.open_session)(name.into()).await.map_err(StepError::Internal)?;
    let prepared = prepare_session(environment, &mut session, set_up).await;
    prepared.map_err(|failure| StepError::Failed(failure.reason))?;
    Ok(session)
}

/// Opens the app in `session`, and with `set_up` also runs the scenario's `setup`.
pub async fn prepare_session(
    environment: &RoamEnvironment<'_>,
    session: &mut Session,
    set_up: bool,
) -> std::result::Result<(), StartFailure> {
    let mut agent = Agent::new(session, environment.plan_cache, &drop);
    let Verdict { status, reason } = agent.prepare_app(set_up).await;
    let cause = match agent.is_sign_in_rejected {
        true => InconclusiveCause::SignInRefused,
        false => InconclusiveCause::StartFailed,
    };
    if status != Status::Passed {
        return Err(StartFailure { cause, reason: session.redact_text(&reason) });
    }
    wait_until_rendered(session).await?;
    Ok(())
}

/// Replays `step` as a sentence of its own.
pub async fn replay_as_sentence(session: &mut Session, step: &ReplayStep) -> Result<()> {
    session.begin_sentence(&step.title, StepPhase::Do);
    let outcome = step.replay(session).await;
    session.end_sentence(if outcome.is_ok() { Status::Passed } else { Status::Failed });
    outcome
}

/// Returns the token suffix that follows each occurrence of `unique` in `text`.
pub fn extract_tokens(text: &str, unique: &str) -> Vec<String> {
    text.split(unique).skip(1).map(|end| end.chars().take(TOKEN_SUFFIX_LENGTH).collect()).collect()
}

pub fn extract_step_tokens(mut step: Step) -> Vec<String> {
    let texts = step.texts_mut();
    texts.iter().flat_map(|(_, text)| extract_tokens(&text.to_string(), "{{unique}}")).collect()
}

/// Returns the steps of the `earlier` paths that created the records which `steps` refer to by
/// token, transitively.
pub fn find_creation_steps(earlier: &[Vec<ReplayStep>], steps: &[ReplayStep]) -> Vec<ReplayStep> {
    let find_unresolved = |steps: &[ReplayStep]| {
        let entered: Vec<_> = steps.iter().flat_map(ReplayStep::get_entered_tokens).collect();
        extract_action_tokens(steps).filter(|token| !entered.contains(token)).collect::<Vec<_>>()
    };
    let (mut unresolved_tokens, mut creation_steps) = (find_unresolved(steps), Vec::new());
    for path in earlier.iter().rev() {
        if path
            .iter()
            .flat_map(ReplayStep::get_entered_tokens)
            .any(|token| unresolved_tokens.contains(&token))
        {
            unresolved_tokens.extend(find_unresolved(path));
            creation_steps.splice(0..0, path.iter().cloned());
        }
    }
    creation_steps
}

/// Returns the step sequences that `path` may need to run first, the likeliest first. Each has the
/// creation steps, followed by nothing or by these `earlier` paths: those that first changed the
/// rows named in `tokens`, those that entered `tokens`, the last that only changed browser storage,
/// the first that passed through its URL, the last that began there, and the most recent few.
pub fn list_setup_options(
    earlier: &[Vec<ReplayStep>],
    path: &[ReplayStep],
    tokens: &[String],
) -> Vec<Vec<ReplayStep>> {
    let enters_token =
        |step: &ReplayStep| step.get_entered_tokens().iter().any(|token| tokens.contains(token));
    let on_page =
        earlier.iter().filter(|steps| steps.iter().any(enters_token)).take(MAX_EARLIER_PATHS);
    let on_page: Vec<_> = on_page.flatten().cloned().collect();
    let storage_only = earlier.iter().rfind(|steps| !steps.iter().any(ReplayStep::has_writes));
    let start = path.first().and_then(|step| step.title.strip_prefix("Open "));
    let reaches_start = |step: &ReplayStep| {
        step.destination_url.as_ref().zip(start).is_some_and(|(url, end)| url.ends_with(end))
    };
    let through_start =
        earlier.iter().find(|steps| start != Some("/") && steps.iter().any(reaches_start));
    let same_start = earlier.iter().rfind(|steps| steps.first() == path.first());
    let recent = earlier[earlier.len().saturating_sub(MAX_EARLIER_PATHS)..].concat();
    let single = [storage_only, through_start, same_start].into_iter().flatten().cloned();
    let find_first_for_row = |name: &String| {
        let changes_row = |step: &ReplayStep| {
            step.is_persistent() && step.title.ends_with(&format!("for \"{name}\""))
        };
        earlier.iter().position(|steps| steps.iter().any(changes_row))
    };
    let for_rows: BTreeSet<_> = tokens.iter().filter_map(find_first_for_row).collect();
    let for_rows = for_rows.into_iter().flat_map(|index| earlier[index].clone()).collect();
    let mut options = Vec::new();
    for extra_steps in [Vec::new(), for_rows, on_page].into_iter().chain(single).chain([recent]) {
        let setup_steps =
            [find_creation_steps(earlier, &[&extra_steps, path].concat()), extra_steps].concat();
        if !setup_steps.is_empty() && !options.contains(&setup_steps) {
            options.push(setup_steps);
        }
    }
    options
}

/// Returns whether `steps` enter every token that they or `assertion` use. An assertion or an
/// action on a token that is never entered would fail in any app.
pub fn enters_all_tokens(assertion: &Assertion, steps: &[ReplayStep]) -> bool {
    let entered: Vec<_> = steps.iter().flat_map(ReplayStep::get_entered_tokens).collect();
    let mut required_tokens = extract_step_tokens(Step::Assertion(assertion.clone()))
        .into_iter()
        .chain(extract_action_tokens(steps));
    required_tokens
        .all(|token| entered.iter().any(|entered_token| entered_token.starts_with(&token)))
}

/// Returns the generated tokens in the actions of `steps`.
fn extract_action_tokens(steps: &[ReplayStep]) -> impl Iterator<Item = String> {
    let actions = steps
        .iter()
        .flat_map(|replay_step| &replay_step.steps)
        .filter(|step| matches!(step, Step::Action(_)));
    actions.cloned().flat_map(extract_step_tokens)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::{LocatorPart, Text, TextSegment, UNIQUE};

    fn build_token(letters: &str) -> Text {
        Text(vec![
            TextSegment::Variable { variable: UNIQUE.into() },
            TextSegment::Literal(letters.into()),
        ])
    }

    fn build_fill_step(letters: &str) -> ReplayStep {
        ReplayStep::from_action(
            letters.into(),
            Action::Fill { on: Locator::default(), value: build_token(letters) },
        )
    }

    #[test]
    fn assertion_on_token_requires_step_that_enters_it() {
        let assertion = Assertion::Visible {
            on: Locator(vec![LocatorPart::HasText { text: build_token("ab") }]),
        };
        assert!(enters_all_tokens(
            &assertion,
            &[build_fill_step("aa"), build_fill_step("ab@example.test")]
        ));
        assert!(!enters_all_tokens(&assertion, &[build_fill_step("aa")]));
    }

    #[test]
    fn nested_record_requires_both_creation_paths() {
        let build_open_step = |letters| {
            ReplayStep::from_action("Open".into(), Action::Goto { url: build_token(letters) })
        };
        let earlier = [
            vec![build_fill_step("aa")],
            vec![build_fill_step("ab")],
            vec![build_open_step("aa"), build_fill_step("ac")],
        ];
        assert_eq!(
            find_creation_steps(&earlier, &[build_open_step("ac")]),
            [&earlier[0][..], &earlier[2]].concat()
        );
    }

    #[test]
    fn creation_path_is_first_setup_option() {
        let earlier = ["aa", "ab", "ac"].map(|letters| vec![build_fill_step(letters)]);
        assert_eq!(list_setup_options(&earlier, &[], &["ab".into()])[0], earlier[1]);
    }
}
