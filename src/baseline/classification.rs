//! Distinguishes a regression from noise and from data differences, by replaying.

use super::{
    build_not_tested_error,
    change::{BaselineChange, UnstableChangeKeys, build_change_key},
    detection::find_changes,
    findings::{CHANGED, FindingSet, REGRESSION, build_warning},
    replay::{ReplayResult, ReplayScript},
    step_view::StepView,
};
use crate::{
    roam::RoamEnvironment,
    session::Result,
    trace::{Finding, ResourceUsage, Severity, Status, StepPhase, Trace},
};

/// The number of further replays that must agree, since a random value from a small set often
/// repeats.
const CONFIRMATION_COUNT: usize = 4;
const REGRESSION_SUGGESTION: &str =
    "If the change is meant, make a run without --baseline the new baseline.";
const POSSIBLE_FIX_SUGGESTION: &str =
    "The baseline had a bug on this page, and this may be its fix.";
const DATA_DIFFERENCE_SUGGESTION: &str = "The app's data may differ from the baseline's. qa can tell if both runs have `reset`, and the same user and screen.";

fn get_change_key(view: StepView, change: &BaselineChange) -> String {
    build_change_key(view.digest, &change.description)
}

fn build_change_finding(
    kind: &str,
    view: StepView,
    change: &BaselineChange,
    suggestion: &str,
    trace: &Trace,
) -> Finding {
    let title = match view.get_step_group() {
        Some(group) => {
            format!(
                "After '{}', {}",
                group.title.lines().next().unwrap_or_default(),
                change.description
            )
        }
        None => format!("On {}, {}", view.digest.url_pattern, change.description),
    };
    let texts = [title, change.expected.clone(), change.actual.clone(), suggestion.into()];
    build_warning(kind, change.code, &get_change_key(view, change), texts, trace)
}

pub struct ChangeClassifier<'a> {
    environment: &'a RoamEnvironment<'a>,
    noise: UnstableChangeKeys,
    /// The URL patterns of the baseline's possibly fixed bugs, where a change may be the fix.
    pub possibly_fixed_urls: Vec<String>,
    /// The total usage of its replays.
    pub usage: ResourceUsage,
}

impl<'a> ChangeClassifier<'a> {
    pub fn new(environment: &'a RoamEnvironment<'a>) -> Self {
        ChangeClassifier {
            environment,
            noise: UnstableChangeKeys::new(),
            possibly_fixed_urls: Vec::new(),
            usage: ResourceUsage::default(),
        }
    }

    pub async fn replay_script(
        &mut self,
        script: ReplayScript<'_>,
    ) -> Result<(ReplayResult, Trace)> {
        let replay = script.replay(self.environment, &script.trace.name).await?;
        let trace = replay.build_trace(script.trace)?;
        self.usage += trace.usage;
        Ok((replay, trace))
    }

    fn find_changes_at(
        &self,
        old: StepView,
        new: &Trace,
        checkpoint_index: usize,
    ) -> Vec<BaselineChange> {
        let Some(new) = StepView::from_trace(new, checkpoint_index) else { return Vec::new() };
        find_changes(old, new, self.environment.scenario.disposable, &self.noise)
    }

    /// Reports the differences between `old` and `new`, and returns whether one is a bug. `script`
    /// replays `new`.
    pub async fn evaluate_changes(
        &mut self,
        findings: &mut FindingSet<'_>,
        old: &Trace,
        new: &Trace,
        script: ReplayScript<'_>,
    ) -> Result<bool> {
        for checkpoint_index in 0..new.baseline_data.checkpoints.len() {
            let Some(view) = StepView::from_trace(old, checkpoint_index) else { continue };
            let may_be_fix = self.possibly_fixed_urls.contains(&view.digest.url_pattern);
            let (candidates, inconclusive): (Vec<_>, Vec<_>) = self
                .find_changes_at(view, new, checkpoint_index)
                .into_iter()
                .partition(|change| change.is_data_independent && !may_be_fix);
            if candidates
                .iter()
                .any(|change| findings.has_finding(REGRESSION, &get_change_key(view, change)))
            {
                return Ok(true);
            }
            if let Some(first) = candidates.first().cloned() {
                let script = ReplayScript { last_checkpoint: Some(checkpoint_index), ..script };
                let confirmation = match script.find_skip_reason(self.environment.scenario) {
                    Some(rule) => Err(build_not_tested_error(rule)),
                    None => {
                        self.confirm_regression(
                            findings,
                            view,
                            checkpoint_index,
                            candidates,
                            script,
                        )
                        .await
                    }
                };
                match confirmation {
                    Ok(true) => return Ok(true),
                    Ok(false) => {}
                    Err(_) => {
                        let suggestion =
                            "qa could not replay the flow, and so cannot tell this from noise.";
                        findings.store_finding(build_change_finding(
                            CHANGED, view, &first, suggestion, new,
                        ));
                        return Ok(false);
                    }
                }
            } else if let Some(change) = self
                .filter_noise(findings, view, checkpoint_index, inconclusive, script)
                .await
                .first()
            {
                let suggestion =
                    if may_be_fix { POSSIBLE_FIX_SUGGESTION } else { DATA_DIFFERENCE_SUGGESTION };
                findings
                    .store_finding(build_change_finding(CHANGED, view, change, suggestion, new));
            }
        }
        Ok(false)
    }

    /// Returns the `changes` that one more replay confirms, or all of them if it cannot be
    /// replayed.
    async fn filter_noise(
        &mut self,
        findings: &FindingSet<'_>,
        old: StepView<'_>,
        checkpoint_index: usize,
        mut changes: Vec<BaselineChange>,
        script: ReplayScript<'_>,
    ) -> Vec<BaselineChange> {
        let is_known =
            |change: &BaselineChange| findings.has_finding(CHANGED, &get_change_key(old, change));
        if changes.first().is_some_and(|change| !is_known(change))
            && script.find_skip_reason(self.environment.scenario).is_none()
            && let Ok((_, trace)) = self
                .replay_script(ReplayScript { last_checkpoint: Some(checkpoint_index), ..script })
                .await
        {
            let repeated = self.find_changes_at(old, &trace, checkpoint_index);
            self.noise.extend(
                changes
                    .extract_if(.., |change| !repeated.contains(change))
                    .map(|change| get_change_key(old, &change)),
            );
        }
        changes
    }

    /// Records a bug if one of `candidates` recurs on every replay and its assertion fails.
    async fn confirm_regression(
        &mut self,
        findings: &mut FindingSet<'_>,
        old: StepView<'_>,
        checkpoint_index: usize,
        mut candidates: Vec<BaselineChange>,
        script: ReplayScript<'_>,
    ) -> Result<bool> {
        let mut last = None;
        for _ in 0..CONFIRMATION_COUNT {
            drop(last.take());
            let (mut replay, trace) = self.replay_script(script).await?;
            if replay.failed_step.is_some() {
                return Err(build_not_tested_error("The flow could not be repeated"));
            }
            let repeated = self.find_changes_at(old, &trace, checkpoint_index);
            let noisy = candidates.iter().filter(|change| !repeated.contains(change));
            self.noise.extend(noisy.map(|change| get_change_key(old, change)));
            let mut failing = Vec::new();
            for change in candidates {
                if !self.noise.contains(&get_change_key(old, &change))
                    && !replay.session.evaluate_assertion(&change.assertion).await?
                {
                    failing.push(change);
                }
            }
            candidates = failing;
            if candidates.is_empty() {
                return Ok(false);
            }
            last = Some((replay.session, trace.baseline_data));
        }
        let (Some((mut session, outcome)), Some(change)) = (last, candidates.first()) else {
            return Ok(false);
        };
        session.begin_sentence(&change.expected, StepPhase::Expect);
        session.assert_after_action(change.assertion.clone());
        session.end_sentence(Status::Failed);
        let (trace, screenshot_jpeg) = session.finish(Status::Failed, change.actual.clone()).await;
        let finding = build_change_finding(REGRESSION, old, change, REGRESSION_SUGGESTION, &trace);
        let trace = Trace { baseline_data: outcome, ..trace };
        findings.store_finding(Finding {
            severity: Severity::Bug,
            trace,
            screenshot_jpeg,
            ..finding
        });
        Ok(true)
    }
}
