//! Replays violations and features in fresh contexts, to confirm them.

use std::{
    cell::{Cell, RefCell},
    time::Instant,
};

use super::{
    PROBE_TIMEOUT, RoamEnvironment,
    checks::DELETES,
    explorer::Explorer,
    finding_store::{PendingFeature, PendingFinding},
    identity::Identity,
    page_digest::build_baseline_data,
    probe_context::Continuation,
    replay::{
        ReplayStep, enters_all_tokens, find_creation_steps, list_setup_options, open_fresh_session,
        replay_as_sentence, wait_until_holds,
    },
    restart::strip_restart,
    shrink::shrink_parts,
};
use crate::{
    semantics::availability::is_content_blank,
    session::{Result, Session},
    trace::{
        Action, Assertion, Finding, Flow, Severity, Status, Step, StepGroup, StepPhase, Trace,
    },
};

/// A lazy image is requested only after the page has rendered.
const LAZY_REQUEST_DELAY: std::time::Duration = std::time::Duration::from_millis(300);

pub struct Reproducer<'a> {
    environment: &'a RoamEnvironment<'a>,
    deadline: Instant,
    /// A replay has written since the last reset.
    is_dirty: Cell<bool>,
    action_count: Cell<u64>,
    /// A reusable context: it is still fresh, because the target of its first step was absent.
    spare_session: RefCell<Option<(Identity, Session)>>,
}

/// Builds a warning from `pending`, with the steps that led to it.
pub fn build_unconfirmed_finding(id: &str, pending: &PendingFinding, session: &Session) -> Finding {
    let violation = &pending.violation;
    let mut trace = Trace::new(&violation.expected, Status::Failed, &violation.actual);
    let to_step_group = |replay_step: &ReplayStep| StepGroup {
        title: replay_step.title.clone(),
        phase: StepPhase::Do,
        steps: replay_step
            .steps
            .iter()
            .filter(|step| matches!(step, Step::Action(_)))
            .cloned()
            .collect(),
    };
    trace.flow = Flow { step_groups: pending.path.iter().map(to_step_group).collect() };
    let redact = |text: &str| {
        session.redact_text(&text.replace(&session.variables()[crate::trace::UNIQUE], "{{unique}}"))
    };
    Finding {
        id: id.into(),
        kind: pending.kind.into(),
        code: violation.code.into(),
        severity: Severity::Warning,
        title: redact(&violation.title),
        expected: redact(&violation.expected),
        actual: redact(&violation.actual),
        suggestion: redact(&violation.suggestion),
        seen_once: false,
        accepted: false,
        trace: session.redact_trace(trace),
        screenshot_jpeg: None,
    }
}

/// Returns whether `assertion` is about the events since `Action::Watch`.
fn needs_watch(assertion: &Assertion) -> bool {
    matches!(
        assertion,
        Assertion::NoException { .. }
            | Assertion::NoFailure { .. }
            | Assertion::SentAtMost { .. }
            | Assertion::Reacted
    )
}

/// Returns the first rejection assertion of `pending` that holds in `session`, just before the last
/// action.
async fn select_rejection_assertion<'c>(
    session: &mut Session,
    pending: &'c PendingFinding,
) -> Result<Option<&'c Assertion>> {
    for assertion in &pending.violation.rejection_assertions {
        if needs_watch(assertion) || session.evaluate_assertion(assertion).await? {
            return Ok(Some(assertion));
        }
    }
    Ok(None)
}

/// Returns whether the reaction or deletion that `pending` reports as missing arrives within the
/// scenario's `timeout`. Its spec would wait that long, and pass.
async fn is_only_delayed(session: &mut Session, pending: &PendingFinding) -> Result<bool> {
    match &pending.violation.assertion {
        Some(assertion @ Assertion::Reacted) => wait_until_holds(session, assertion).await,
        Some(assertion @ Assertion::Hidden { .. }) if pending.kind == DELETES => {
            wait_until_holds(session, assertion).await
        }
        _ => Ok(false),
    }
}

impl<'a> Reproducer<'a> {
    /// `has_written` is true if the exploration changed the app's data or browser storage.
    pub fn new(environment: &'a RoamEnvironment<'a>, deadline: Instant, has_written: bool) -> Self {
        Reproducer {
            environment,
            deadline,
            is_dirty: Cell::new(environment.scenario.disposable || has_written),
            action_count: Cell::new(0),
            spare_session: RefCell::default(),
        }
    }

    /// Resets the app's data if it has changed. Returns the number of actions that were replayed.
    pub async fn finish(&self) -> u64 {
        if self.is_dirty.get() {
            (self.environment.reset)().await.ok();
        }
        self.action_count.get()
    }

    /// Reproduces `pending` from its own steps, after earlier writes, or by rerunning its task on
    /// fresh data. Returns the resulting finding.
    pub async fn reproduce_finding(
        &self,
        explorer: &mut Explorer<'_>,
        id: &str,
        pending: &PendingFinding,
        continuation: Option<Continuation>,
        shrink_deadline: Instant,
    ) -> Finding {
        let mut finding = build_unconfirmed_finding(id, pending, &explorer.context.session);
        let earlier = &explorer.context.navigator.write_history[..pending.prior_write_count];
        let mut setup_options = list_setup_options(earlier, &pending.path, &pending.tokens);
        let is_independent = find_creation_steps(earlier, &pending.path).is_empty();
        setup_options.splice(0..0, is_independent.then(Vec::new));
        // Prefer fresh data for a read-only path. Earlier writes would couple its spec to other
        // bugs.
        let only_reads = is_independent && !pending.path.iter().any(ReplayStep::is_persistent);
        let fallback_options =
            setup_options.split_off(if only_reads { 1 } else { setup_options.len() });
        if self.reproduce_and_shrink(&mut finding, pending, setup_options, shrink_deadline).await {
            return finding;
        }
        if let Some(fresh) = self.rerun_on_fresh_data(explorer, id, pending, continuation).await {
            let mut other = build_unconfirmed_finding(id, &fresh, &explorer.context.session);
            if self
                .reproduce_and_shrink(&mut other, &fresh, vec![Vec::new()], shrink_deadline)
                .await
            {
                return other;
            }
        }
        if !self
            .reproduce_and_shrink(&mut finding, pending, fallback_options, shrink_deadline)
            .await
        {
            tracing::debug!(id, "violation not reproduced: reporting it as a warning");
            finding.actual += " It did not happen again in a fresh context.";
        }
        finding
    }

    /// Replays `pending` after each of `setup_options` in turn, shrinks it and updates `finding`.
    /// Returns false if it was not reproduced.
    async fn reproduce_and_shrink(
        &self,
        finding: &mut Finding,
        pending: &PendingFinding,
        setup_options: Vec<Vec<ReplayStep>>,
        shrink_deadline: Instant,
    ) -> bool {
        let scenario = self.environment.scenario;
        if !scenario.disposable
            && pending.path.iter().any(|step| step.has_writes() || step.is_authentication)
        {
            finding.seen_once = true;
            finding.severity =
                if pending.violation.is_crash { Severity::Bug } else { Severity::Warning };
            return true;
        }
        let name = finding.expected.clone();
        let (sign_up, path) = pending.path.split_at(pending.sign_up_step_count);
        let attempt = async |parts: &[Vec<ReplayStep>]| {
            self.try_reproduce(&name, pending, &[sign_up, &parts.concat()].concat())
                .await
                .ok()
                .flatten()
        };
        let (prefix, essential) =
            path.split_at(path.len().saturating_sub(pending.essential_step_count));
        let mut parts: Vec<Vec<ReplayStep>> =
            prefix.iter().map(|step| vec![step.clone()]).chain([essential.to_vec()]).collect();
        let mut reproduction = None;
        for (attempt_index, setup_steps) in setup_options.into_iter().enumerate() {
            let is_late = Instant::now() > shrink_deadline && attempt_index > 1;
            if reproduction.is_some()
                || is_late
                || !scenario.disposable && setup_steps.iter().any(ReplayStep::has_writes)
            {
                break;
            }
            let extended_parts: Vec<_> = setup_steps
                .into_iter()
                .map(|step| vec![step])
                .chain(parts.iter().cloned())
                .collect();
            reproduction = attempt(&extended_parts).await;
            if let Some(session) = &mut reproduction
                && is_only_delayed(session, pending).await.unwrap_or(true)
            {
                return false;
            }
            if reproduction.is_some() {
                parts = extended_parts;
            }
        }
        let Some(reproduction) = reproduction else { return false };
        let mut reproduction =
            shrink_parts(parts, reproduction, shrink_deadline.min(self.deadline), attempt).await;
        (finding.trace, finding.screenshot_jpeg) =
            reproduction.finish(Status::Failed, finding.actual.clone()).await;
        finding.trace.baseline_data = build_baseline_data(&reproduction);
        finding.severity = Severity::Bug;
        true
    }

    /// Reruns the task of `pending` on fresh data. A fault seen among records that the roam had
    /// changed may occur in other rows there.
    async fn rerun_on_fresh_data(
        &self,
        explorer: &mut Explorer<'_>,
        id: &str,
        pending: &PendingFinding,
        continuation: Option<Continuation>,
    ) -> Option<PendingFinding> {
        let may_differ = self.environment.scenario.disposable && pending.prior_write_count > 0;
        let task = pending
            .task
            .as_ref()
            .filter(|_| may_differ)
            .map(|task| task.with_path(task.path.clone()))?;
        (self.environment.reset)().await.ok()?;
        self.is_dirty.set(true);
        explorer.context.reset_session(task.identity).await.ok()?;
        explorer.context.seen = Default::default();
        tokio::time::timeout(PROBE_TIMEOUT / 2, explorer.run_task(task, continuation)).await.ok();
        explorer.context.reset_path();
        let fresh = explorer
            .context
            .findings
            .pending_findings
            .shift_remove(id)
            .filter(|finding| finding.violation.severity == Severity::Bug)?;
        Some(PendingFinding { prior_write_count: 0, ..fresh })
    }

    /// Returns a fresh session for `steps`, or `None` if the first step's control is not on its
    /// page.
    async fn acquire_session(
        &self,
        name: &str,
        identity: Identity,
        steps: &[ReplayStep],
    ) -> Result<Option<Session>> {
        let spare = self
            .spare_session
            .take()
            .filter(|(spare_identity, _)| *spare_identity == identity && !self.is_dirty.get());
        if self.is_dirty.take() {
            (self.environment.reset)().await?;
        }
        let mut session = match spare {
            Some((_, spare)) => spare,
            None => {
                open_fresh_session(self.environment, name, identity == Identity::ScenarioUser)
                    .await?
            }
        };
        session.set_trace_name(name);
        if let Some(first) = steps.first()
            && !first.can_begin(&mut session).await?
        {
            self.spare_session.replace(Some((identity, session)));
            return Ok(None);
        }
        self.is_dirty.set(steps.iter().any(ReplayStep::has_writes));
        self.action_count.update(|count| count + steps.len() as u64);
        Ok(Some(session))
    }

    /// Replays `steps`. Returns the session, with the spec's steps recorded, if the fault recurs.
    async fn try_reproduce(
        &self,
        name: &str,
        pending: &PendingFinding,
        steps: &[ReplayStep],
    ) -> Result<Option<Session>> {
        let Some(mut assertion) = pending.violation.assertion.as_ref() else { return Ok(None) };
        // A restart among the essential steps is the reload that the assertion is about.
        let steps =
            if steps.len() > pending.essential_step_count { strip_restart(steps) } else { steps };
        if !enters_all_tokens(assertion, steps) {
            return Ok(None);
        }
        let Some(mut session) = self.acquire_session(name, pending.identity, steps).await? else {
            return Ok(None);
        };
        let to_step = |action: Action| Step::Action(action.into());
        for (index, replay_step) in steps.iter().enumerate() {
            let (mut replay_step, is_last) = (replay_step.clone(), index + 1 == steps.len());
            if pending.violation.was_true_before
                && index + pending.essential_step_count == steps.len()
                && !session.record_if_passing(assertion.clone()).await?
            {
                return Ok(None);
            }
            if is_last && !pending.violation.rejection_assertions.is_empty() {
                match select_rejection_assertion(&mut session, pending).await? {
                    Some(selected) if enters_all_tokens(selected, steps) => assertion = selected,
                    _ => return Ok(None),
                }
            }
            // Once the app is fixed, a write may never be sent, so the spec waits to settle
            // instead.
            if is_last || replay_step.has_writes() {
                replay_step.steps.push(to_step(Action::Settle));
            }
            if is_last && needs_watch(assertion) {
                let last = replay_step
                    .steps
                    .iter()
                    .rposition(
                        |step| matches!(step, Step::Action(act) if act.action != Action::Settle),
                    )
                    .unwrap_or(0);
                replay_step
                    .steps
                    .splice(last..last, [to_step(Action::Settle), to_step(Action::Watch)]);
            }
            replay_as_sentence(&mut session, &replay_step).await?;
        }
        session.begin_sentence(name, StepPhase::Expect);
        if matches!(assertion, Assertion::NoFailure { .. })
            && session.evaluate_assertion(assertion).await?
        {
            session.collect_events_after(LAZY_REQUEST_DELAY).await;
        }
        for precondition in &pending.violation.preconditions {
            if !session.evaluate_assertion(precondition).await? {
                return Ok(None);
            }
        }
        if session.evaluate_assertion(assertion).await? {
            return Ok(None);
        }
        session.assert_after_action(assertion.clone());
        session.end_sentence(Status::Failed);
        Ok(Some(session))
    }

    /// Replays `feature` on fresh data. Returns its trace if an assertion confirms its last step.
    pub async fn confirm_feature(
        &self,
        name: &str,
        feature: &PendingFeature,
        setup_steps: &[ReplayStep],
    ) -> Result<Option<Trace>> {
        let path = [setup_steps, &feature.path].concat();
        let path = strip_restart(&path);
        if !self.environment.scenario.disposable
            && path.iter().any(|step| step.has_writes() || step.is_authentication)
        {
            return Ok(None);
        }
        // A later run compares outcomes, and even reading may have changed the data.
        self.is_dirty.set(true);
        let Some(mut session) = self.acquire_session(name, feature.identity, path).await? else {
            return Ok(None);
        };
        let mut is_confirmed = false;
        let open_title = url::Url::parse(&session.get_page().await?.url)
            .map(|url| format!("Open {}", session.format_flow_url(&url)));
        let is_already_open =
            path.first().is_some_and(|first| open_title.is_ok_and(|title| title == first.title));
        for step in &path[usize::from(is_already_open)..] {
            session.begin_sentence(&step.title, StepPhase::Do);
            step.replay(&mut session).await?;
            is_confirmed = false;
            for assertion in step.assertions() {
                is_confirmed |= session.record_if_passing(assertion.clone()).await?;
            }
            session.end_sentence(Status::Passed);
        }
        is_confirmed &= !is_content_blank(&*session.get_page().await?);
        let outcome = build_baseline_data(&session);
        Ok(is_confirmed.then(|| Trace {
            baseline_data: outcome,
            ..session.finish_without_screenshot(Status::Passed, String::new())
        }))
    }
}
