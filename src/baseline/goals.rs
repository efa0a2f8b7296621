//! Compares a goal's trace with the one that the earlier run stored.

use super::{
    BaselineComparer, build_not_tested_error,
    findings::{CHANGED, REGRESSION, build_warning},
    replay::{ReplayScript, find_guard_difference},
    step_view::{get_action_groups, get_actions, get_typed_values},
};
use crate::{
    roam::replay::get_target_mut,
    session::{Result, Session},
    trace::{Finding, Flow, Severity, Status, Step, StepGroup, StepPhase, Trace},
};

/// Returns a bug if a goal that passed now fails at an expectation. `session` is in its final
/// state.
pub async fn find_failed_expectation(
    old: &Trace,
    new: &Trace,
    session: &mut Session,
) -> Option<Finding> {
    let sentence = &new
        .timeline
        .last()
        .filter(|_| old.status == Status::Passed && new.status == Status::Failed)?
        .sentence;
    let group = old
        .flow
        .step_groups
        .iter()
        .find(|group| group.phase == StepPhase::Expect && group.title == *sentence)?;
    if !is_same_goal(old, new) || group.has_action() {
        return None;
    }
    let mut holds = true;
    for step in &group.steps {
        if let Step::Assertion(assertion) = step {
            holds &= session.evaluate_assertion(assertion).await.ok()?;
        }
    }
    let mut trace = new.clone();
    trace.flow.step_groups.pop_if(|group| group.title == *sentence);
    trace.flow.step_groups.push(group.clone());
    let title = format!("\"{}\" passed in the baseline, and fails now", new.name);
    let texts = [title, sentence.clone(), new.reason.clone(), String::new()];
    let finding = build_warning(
        REGRESSION,
        "expectation-failed",
        &format!("{} {sentence}", new.name),
        texts,
        &trace,
    );
    let accepted = session.scenario().accept.contains(&finding.id);
    (!holds).then_some(Finding { severity: Severity::Bug, accepted, trace, ..finding })
}

/// Returns whether `old` and `new` ran the same sentences with the same values.
fn is_same_goal(old: &Trace, new: &Trace) -> bool {
    let get_inputs = |trace| {
        get_action_groups(trace)
            .map(|group| (&group.title, get_typed_values(group).collect()))
            .collect::<Vec<(_, Vec<_>)>>()
    };
    get_inputs(old) == get_inputs(new)
}

fn get_targets(group: &StepGroup) -> Vec<crate::trace::Locator> {
    get_actions(group).filter_map(|act| get_target_mut(&mut act.action.clone()).cloned()).collect()
}

impl BaselineComparer<'_> {
    pub(super) async fn compare_goal(&mut self, old: &Trace, new: &Trace) -> Result<()> {
        if old.status != Status::Passed || new.status != Status::Passed {
            return Ok(());
        }
        if !is_same_goal(old, new) {
            return Err(build_not_tested_error(
                "The goal's steps or values are not those of the baseline",
            ));
        }
        if let Some(rule) = find_guard_difference(old, new) {
            return Err(build_not_tested_error(&rule));
        }
        self.comparison.compared += 1;
        let find_new_group = |group: &StepGroup| {
            new.flow
                .step_groups
                .iter()
                .find(|new_group| new_group.title == group.title && new_group.phase == group.phase)
        };
        let is_moved = |group: &&StepGroup| {
            old.flow.step_groups.iter().filter(|other| other.title == group.title).count() == 1
                && find_new_group(group)
                    .is_some_and(|new_group| get_targets(new_group) != get_targets(group))
        };
        for group in old.flow.step_groups.iter().filter(is_moved) {
            let actions = |source: &StepGroup| {
                let steps = get_actions(source).cloned().map(Step::Action).collect();
                Flow { step_groups: vec![StepGroup { steps, ..source.clone() }] }
            };
            self.findings.record_healed(
                &group.title,
                &(self.render)(&actions(group)),
                &(self.render)(&find_new_group(group).map(actions).unwrap_or_default()),
                new,
            );
        }
        if self
            .classifier
            .evaluate_changes(
                &mut self.findings,
                old,
                new,
                ReplayScript { trace: new, is_goal: true, last_checkpoint: None },
            )
            .await?
        {
            return Ok(());
        }
        for answer in &new.answers {
            let Some(old_answer) = old.answers.iter().find(|stored| {
                stored.question == answer.question && stored.answer != answer.answer
            }) else {
                continue;
            };
            let texts = [
                format!("\"{}\" has another answer", answer.question),
                old_answer.answer.clone(),
                answer.answer.clone(),
                String::new(),
            ];
            self.findings.store_finding(build_warning(
                CHANGED,
                "answer-changed",
                &format!("{} {}", new.name, answer.question),
                texts,
                new,
            ));
        }
        Ok(())
    }
}
