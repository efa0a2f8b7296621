//! Replays a stored flow on the current app, under the current guard.

use super::{
    healing::heal_locator,
    step_view::{get_action_groups, get_actions, get_typed_values},
};
use crate::{
    guard::{FENCE_RULE, SUPPRESS_RULE, is_sign_out_label},
    roam::{
        RoamEnvironment,
        page_digest::build_baseline_data,
        replay::{ReplayStep, get_target_mut, open_fresh_session},
        restart::{RESTART_TITLE, perform_restart},
    },
    scenario::Scenario,
    session::{GENERATED_PASSWORD_PREFIX, Result, Session, SettleMode, StepError},
    trace::{
        Action, Assertion, Denial, Flow, RecordedAction, Status, Step, StepGroup, StepPhase,
        TextSegment, Trace,
    },
};

/// A stored flow, and how to replay it.
#[derive(Clone, Copy)]
pub struct ReplayScript<'a> {
    pub trace: &'a Trace,
    /// Its sentences are the user's own, from the current scenario.
    pub is_goal: bool,
    /// Stops at this checkpoint once the page has settled and skips assertions, as a bug's spec
    /// does.
    pub last_checkpoint: Option<usize>,
}

pub struct ReplayResult {
    pub session: Session,
    /// The stored flow, with the current locator for each healed control.
    pub healed: Flow,
    /// The titles of the healed step groups.
    pub healed_titles: Vec<String>,
    /// The stored assertions that fail, each with its step group's title.
    pub failed_assertions: Vec<(String, Assertion)>,
    /// The title of the step group that could not be performed, and the reason.
    pub failed_step: Option<(String, String)>,
}

fn is_authentication(group: &StepGroup) -> bool {
    let label = group.title.split('"').nth(1).unwrap_or_default();
    is_sign_out_label(label)
        || get_typed_values(group).any(|value| value.starts_with(GENERATED_PASSWORD_PREFIX))
}

fn get_secret_names(group: &StepGroup) -> Vec<String> {
    let mut steps = group.steps.clone();
    let pieces = steps.iter_mut().flat_map(Step::texts_mut).flat_map(|(_, text)| &text.0);
    pieces
        .filter_map(|piece| {
            if let TextSegment::Secret { secret } = piece { Some(secret.clone()) } else { None }
        })
        .collect()
}

impl ReplayScript<'_> {
    fn needs_setup(self) -> bool {
        self.is_goal
            || self
                .trace
                .flow
                .step_groups
                .iter()
                .filter(|group| group.phase == StepPhase::Setup)
                .count()
                > 1
    }

    /// Returns why the flow may not or cannot be replayed under `scenario`, if so.
    pub fn find_skip_reason(self, scenario: &Scenario) -> Option<&'static str> {
        let groups = || get_action_groups(self.trace);
        let is_unknown =
            |name: String| !scenario.secrets.iter().any(|secret| secret.variable == name);
        if !scenario.disposable && (self.trace.flow.has_writes() || groups().any(is_authentication))
        {
            Some(SUPPRESS_RULE)
        } else if groups()
            .filter(|group| group.title != RESTART_TITLE)
            .flat_map(get_secret_names)
            .any(is_unknown)
        {
            Some("The flow types a secret that the scenario does not name")
        } else if groups()
            .flat_map(get_actions)
            .any(|act| matches!(act.action, Action::Upload { .. }))
        {
            Some("A flow that uploads a file is not replayed")
        } else {
            None
        }
    }

    /// Returns whether `group` may sign in. A stored title grants no permission: only a disposable
    /// app, or the user's own sign-in that the app accepted, allows more than a roam may do.
    fn may_sign_in(self, group: &StepGroup, scenario: &Scenario) -> bool {
        let types_secret = !get_secret_names(group).is_empty();
        let was_accepted =
            || self.trace.baseline_data.digests.iter().all(|digest| digest.errors.is_empty());
        let is_sign_in_flow = !self.needs_setup()
            && get_action_groups(self.trace).any(is_authentication)
            && !self.trace.flow.has_writes();
        scenario.disposable && (is_authentication(group) || is_sign_in_flow)
            || self.is_goal && types_secret && was_accepted() && !self.trace.flow.has_writes()
    }

    pub async fn replay(
        self,
        environment: &RoamEnvironment<'_>,
        name: &str,
    ) -> Result<ReplayResult> {
        (environment.reset)().await?;
        let session = open_fresh_session(environment, name, self.needs_setup()).await?;
        let healed = self.trace.flow.clone();
        let mut replay = ReplayResult {
            session,
            healed,
            healed_titles: Vec::new(),
            failed_assertions: Vec::new(),
            failed_step: None,
        };
        let mut checkpoint_index = 0;
        for (index, group) in self.trace.flow.step_groups.iter().enumerate() {
            if Some(checkpoint_index) == self.last_checkpoint {
                break;
            }
            if group.phase == StepPhase::Setup {
                continue;
            }
            checkpoint_index += usize::from(group.has_action());
            replay.session.begin_sentence(&group.title, group.phase);
            match self.replay_group(environment, &mut replay, index, checkpoint_index).await {
                Ok(()) => drop(replay.session.end_sentence(Status::Passed)),
                Err(error @ (StepError::Blocked(_) | StepError::Internal(_))) => return Err(error),
                Err(error) => {
                    let reason = match error {
                        StepError::Stale => {
                            "its control is not on the page, and no other clearly takes its place"
                                .into()
                        }
                        error => replay.session.classify_error(&error).reason,
                    };
                    replay.failed_step =
                        Some((group.title.clone(), replay.session.redact_text(&reason)));
                    break;
                }
            }
        }
        Ok(replay)
    }

    async fn replay_group(
        self,
        environment: &RoamEnvironment<'_>,
        replay: &mut ReplayResult,
        index: usize,
        checkpoint_index: usize,
    ) -> Result<()> {
        let (group, session) = (&self.trace.flow.step_groups[index], &mut replay.session);
        // The current `setup` is repeated, so the stored steps get no permissions from their title.
        if !self.is_goal && group.title == RESTART_TITLE {
            perform_restart(session).await?;
            return Ok(());
        }
        let is_authentication = self.may_sign_in(group, environment.scenario);
        let build_step = |action| ReplayStep {
            is_authentication,
            ..ReplayStep::from_action(group.title.clone(), action)
        };
        let build_step_from = |act: &RecordedAction, action| ReplayStep {
            steps: vec![Step::Action(RecordedAction { action, ..act.clone() })],
            ..build_step(Action::Settle)
        };
        let is_last = self.last_checkpoint == Some(checkpoint_index);
        let last_action_index =
            group.steps.iter().rposition(|step| matches!(step, Step::Action(_)));
        for (step_index, step) in group.steps.iter().enumerate() {
            let (old, mut action) = match step {
                Step::Action(act) => (act, act.action.clone()),
                Step::Assertion(_) if self.last_checkpoint.is_some() => continue,
                Step::Assertion(assertion) => {
                    if !session.record_if_passing(assertion.clone()).await? {
                        session.take_settled_snapshot(SettleMode::Extended).await?;
                        if !session.record_if_passing(assertion.clone()).await? {
                            replay.failed_assertions.push((group.title.clone(), assertion.clone()));
                        }
                    }
                    continue;
                }
            };
            let is_final_action = is_last && Some(step_index) == last_action_index;
            if is_final_action {
                build_step(Action::Settle).replay(session).await?;
                build_step(Action::Watch).replay(session).await?;
            }
            match build_step_from(old, action.clone()).replay(session).await {
                Err(StepError::Stale) => {
                    let old_digest = checkpoint_index.checked_sub(1).and_then(|previous_index| {
                        self.trace.baseline_data.get_digest(previous_index)
                    });
                    let locator =
                        heal_locator(session, environment.plan_cache, action.clone(), old_digest)
                            .await?
                            .ok_or(StepError::Stale)?;
                    *get_target_mut(&mut action).ok_or(StepError::Stale)? = locator;
                    build_step_from(old, action).replay(session).await?;
                    if let (Step::Action(act), Some(performed)) = (
                        &mut replay.healed.step_groups[index].steps[step_index],
                        session.recorder().get_last_action(),
                    ) {
                        act.action = performed;
                    }
                    replay.healed_titles.push(group.title.clone());
                }
                outcome => outcome?,
            }
            // Once the app is fixed, a write may never be sent, so the spec waits to settle
            // instead.
            if is_final_action || self.last_checkpoint.is_some() && !old.writes.is_empty() {
                build_step(Action::Settle).replay(session).await?;
            }
        }
        Ok(())
    }
}

impl ReplayResult {
    /// Returns the redacted trace so far. Fails if the guard treated it differently from `earlier`.
    pub fn build_trace(&self, earlier: &Trace) -> Result<Trace> {
        let mut trace = self.session.get_partial_trace();
        trace.baseline_data = build_baseline_data(&self.session);
        match find_guard_difference(earlier, &trace) {
            Some(rule) => Err(StepError::Blocked(Denial { rule, operation: String::new() })),
            None => Ok(trace),
        }
    }
}

/// Returns a guard rule that applied in only one of the runs, which would explain any difference.
pub fn find_guard_difference(old: &Trace, new: &Trace) -> Option<String> {
    let has_suppressed_writes = |trace: &Trace| !trace.suppressed_writes.is_empty();
    if new.suppressed_writes.iter().any(|endpoint| !old.suppressed_writes.contains(endpoint))
        || has_suppressed_writes(old) && !has_suppressed_writes(new)
    {
        return Some(SUPPRESS_RULE.into());
    }
    if new.blocked_origins.len() != old.blocked_origins.len() {
        return Some(FENCE_RULE.into());
    }
    let only_in = |one: &Trace, other: &Trace| {
        let mut rules = one.denials.iter().map(|denial| &denial.rule);
        rules.find(|rule| !other.denials.iter().any(|denial| denial.rule == **rule)).cloned()
    };
    only_in(new, old).or_else(|| only_in(old, new))
}
