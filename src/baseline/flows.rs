//! Replays what the earlier run's roam recorded: its features and its bugs.

use super::{
    BaselineComparer, build_not_tested_error,
    findings::{CHANGED, build_warning},
    replay::{ReplayResult, ReplayScript},
    step_view::get_texts,
};
use crate::{
    session::{Result, fail},
    trace::{Assertion, Finding, Flow, Status, Step, StepGroup, StepPhase, Trace},
};

impl BaselineComparer<'_> {
    async fn replay_stored_flow(&mut self, old: &Trace) -> Result<(ReplayResult, Trace)> {
        let script = ReplayScript { trace: old, is_goal: false, last_checkpoint: None };
        if let Some(rule) = script.find_skip_reason(self.environment.scenario) {
            return Err(build_not_tested_error(rule));
        }
        (self.environment.progress)(&format!("baseline: {}", old.name));
        let (mut replay, trace) = self.classifier.replay_script(script).await?;
        replay.healed =
            replay.session.redact_trace(Trace { flow: replay.healed, ..old.clone() }).flow;
        Ok((replay, trace))
    }

    pub(super) async fn compare_feature(&mut self, old: &Trace) -> Result<()> {
        let (ReplayResult { session, healed, healed_titles, failed_assertions, failed_step }, new) =
            self.replay_stored_flow(old).await?;
        drop(session);
        for title in &healed_titles {
            self.findings.record_healed(
                title,
                &(self.render)(&old.flow),
                &(self.render)(&healed),
                &new,
            );
        }
        let healed_trace = Trace { flow: healed, ..old.clone() };
        let is_bug = self
            .classifier
            .evaluate_changes(
                &mut self.findings,
                old,
                &new,
                ReplayScript { trace: &healed_trace, is_goal: false, last_checkpoint: None },
            )
            .await?;
        if let Some((title, reason)) = failed_step.filter(|_| !is_bug) {
            let texts = [
                format!("'{title}' can no longer be done"),
                format!("The flow \"{}\" can be replayed", old.name),
                format!("{title}: {reason}."),
                String::new(),
            ];
            self.findings.store_finding(build_warning(
                CHANGED,
                "step-not-replayable",
                &title,
                texts,
                &new,
            ));
            fail!("{title}: {reason}");
        }
        self.comparison.compared += 1;
        match failed_assertions.into_iter().next() {
            _ if is_bug => {}
            Some((title, assertion)) => {
                let group = StepGroup {
                    title: title.clone(),
                    phase: StepPhase::Do,
                    steps: vec![Step::Assertion(assertion)],
                };
                let code = (self.render)(&Flow { step_groups: vec![group] });
                let texts = [
                    format!("After '{title}', an assertion that qa chose no longer holds"),
                    code.trim().into(),
                    "It fails, but wording, markup or data may be all that changed.".into(),
                    "qa does not heal assertions. If the page is right, use today's specs.".into(),
                ];
                self.findings.store_finding(build_warning(
                    CHANGED,
                    "assertion-failed",
                    &code,
                    texts,
                    &new,
                ));
            }
            None => self.result.features.push(Trace { status: Status::Passed, ..new }),
        }
        Ok(())
    }

    pub(super) async fn recheck_bug(&mut self, old: &Finding) -> Result<()> {
        let last = old.trace.flow.step_groups.last().and_then(|group| group.steps.last());
        let Some(Step::Assertion(assertion)) = last.filter(|_| !old.seen_once) else {
            return Err(build_not_tested_error("A bug that was seen once is not replayed"));
        };
        let (mut replay, new) = self.replay_stored_flow(&old.trace).await?;
        if let Some((title, reason)) = &replay.failed_step {
            fail!("{title}: {reason}");
        }
        self.comparison.compared += 1;
        if replay.failed_assertions.last().is_none_or(|(_, failed)| failed != assertion) {
            self.comparison.fixed.push((old.id.clone(), old.title.clone()));
            return Ok(());
        }
        // An assertion on the page may fail for a new reason, unless the page is unchanged.
        let is_crash =
            matches!(assertion, Assertion::NoException { .. } | Assertion::NoFailure { .. });
        if !is_crash && !self.has_same_final_page(&old.trace, &new).await? {
            let actual =
                "Its spec still fails, but the page has changed, so the cause may be another.";
            let texts =
                [old.title.clone(), old.expected.clone(), actual.into(), old.suggestion.clone()];
            self.findings.store_finding(Finding {
                id: old.id.clone(),
                ..build_warning(&old.kind, &old.code, "", texts, &new)
            });
            return Ok(());
        }
        replay.session.assert_after_action(assertion.clone());
        replay.session.end_sentence(Status::Failed);
        let (trace, screenshot_jpeg) =
            replay.session.finish(Status::Failed, old.actual.clone()).await;
        self.findings.store_finding(Finding {
            trace: Trace { baseline_data: new.baseline_data, ..trace },
            screenshot_jpeg,
            ..old.clone()
        });
        Ok(())
    }

    /// Returns whether the last page is unchanged, ignoring texts that differ on a second replay
    /// too.
    async fn has_same_final_page(&mut self, old: &Trace, new: &Trace) -> Result<bool> {
        let get_final_digest = |trace: &Trace| {
            trace
                .baseline_data
                .get_digest(trace.baseline_data.checkpoints.len().checked_sub(1)?)
                .cloned()
        };
        let (Some(old_digest), Some(new_digest)) = (get_final_digest(old), get_final_digest(new))
        else {
            return Ok(false);
        };
        let [old_texts, new_texts] =
            [&old_digest, &new_digest].map(|digest| get_texts(digest).collect::<Vec<_>>());
        if old_digest.url_pattern != new_digest.url_pattern
            || old_texts.len() != new_texts.len()
            || old_texts == new_texts
        {
            return Ok(old_digest.url_pattern == new_digest.url_pattern && old_texts == new_texts);
        }
        let Some(second_digest) = get_final_digest(&self.replay_stored_flow(old).await?.1) else {
            return Ok(false);
        };
        let second_texts: Vec<_> = get_texts(&second_digest).collect();
        Ok(second_texts.len() == new_texts.len()
            && (0..new_texts.len()).all(|index| {
                old_texts[index] == new_texts[index] || new_texts[index] != second_texts[index]
            }))
    }
}
