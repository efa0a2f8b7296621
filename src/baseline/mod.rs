//! Compares the current app with an earlier run.
//!
//! A difference is a bug only if different data, noise or wording cannot explain it.

mod change;
mod classification;
mod contents;
mod detection;
mod findings;
mod flows;
mod goals;
mod healing;
mod merge;
mod replay;
mod step_view;

use std::time::{Duration, Instant};

use self::{
    classification::ChangeClassifier,
    findings::{CHANGED, FindingSet, HEALED, REGRESSION},
};
pub use self::{goals::find_failed_expectation, merge::merge_results};
pub use crate::roam::page_digest::build_baseline_data;

use crate::{
    roam::{PROBE_TIMEOUT, RoamEnvironment},
    session::{Result, StepError},
    trace::{
        BaselineComparison, CheckStats, Denial, Finding, Flow, RoamResult, Severity, Status, Trace,
    },
};

const CHECKS: [(&str, &str); 3] = [
    (REGRESSION, "Flows end as they did in the baseline"),
    (HEALED, "Controls are where the baseline found them"),
    (CHANGED, "Wording and data are as in the baseline"),
];
const OUT_OF_TIME: &str = "The time for the baseline was used up";

/// What an earlier run recorded of one scenario.
#[derive(Default)]
pub struct Baseline {
    pub goals: Vec<Trace>,
    pub features: Vec<Trace>,
    pub bugs: Vec<Finding>,
}

/// Renders a flow's steps as its spec has them.
pub type StepRenderer<'a> = &'a dyn Fn(&Flow) -> String;

struct BaselineComparer<'a> {
    environment: &'a RoamEnvironment<'a>,
    render: StepRenderer<'a>,
    findings: FindingSet<'a>,
    classifier: ChangeClassifier<'a>,
    result: RoamResult,
    comparison: BaselineComparison,
}

/// Replays the bugs of `baseline` and compares `goals` with its goals. With a `budget`, also
/// replays its features.
pub async fn compare_with_baseline<'a>(
    environment: &'a RoamEnvironment<'a>,
    baseline: &Baseline,
    goals: &[&Trace],
    budget: Option<Duration>,
    render: StepRenderer<'a>,
) -> RoamResult {
    let started = Instant::now();
    let mut comparer = BaselineComparer {
        environment,
        render,
        findings: FindingSet::new(environment.scenario),
        classifier: ChangeClassifier::new(environment),
        result: RoamResult::default(),
        comparison: BaselineComparison::default(),
    };
    // A started flow may exceed the budget, so that a change is not left half confirmed.
    let get_timeout = || match budget {
        Some(budget) if started.elapsed() >= budget => Duration::ZERO,
        Some(budget) => (budget * 3 / 2).saturating_sub(started.elapsed()),
        None => PROBE_TIMEOUT,
    };
    for bug in &baseline.bugs {
        let has_failed =
            |goal: &Trace| goal.name == bug.trace.name && goal.status != Status::Passed;
        if !baseline.goals.iter().any(has_failed) {
            let outcome = run_with_timeout(
                environment,
                get_timeout().min(PROBE_TIMEOUT),
                comparer.recheck_bug(bug),
            )
            .await;
            comparer.record_outcome(&bug.title, outcome);
        } else if goals
            .iter()
            .any(|goal| goal.name == bug.trace.name && goal.status == Status::Passed)
        {
            comparer.comparison.fixed.push((bug.id.clone(), bug.title.clone()));
        }
        if comparer
            .findings
            .get_finding(&bug.id)
            .is_none_or(|finding| finding.severity != Severity::Bug)
        {
            let outcome = &bug.trace.baseline_data;
            let last_pages = (0..outcome.checkpoints.len())
                .rev()
                .take(2)
                .filter_map(|index| outcome.get_digest(index));
            comparer
                .classifier
                .possibly_fixed_urls
                .extend(last_pages.map(|digest| digest.url_pattern.clone()));
        }
    }
    for new in goals {
        if let Some(old) = baseline.goals.iter().find(|old| old.name == new.name) {
            let outcome =
                run_with_timeout(environment, 4 * PROBE_TIMEOUT, comparer.compare_goal(old, new))
                    .await;
            comparer.record_outcome(&new.name, outcome);
        }
    }
    for feature in baseline.features.iter().filter(|_| budget.is_some()) {
        let outcome =
            run_with_timeout(environment, get_timeout(), comparer.compare_feature(feature)).await;
        comparer.record_outcome(&feature.name, outcome);
    }
    let BaselineComparer { mut result, findings, classifier, comparison, .. } = comparer;
    result.coverage.usage += classifier.usage;
    result.findings = findings.into_findings();
    let checks = CHECKS.map(|(kind, title)| CheckStats {
        kind: kind.into(),
        title: title.into(),
        run_count: comparison.compared,
    });
    result.coverage.checks.extend(checks);
    result.coverage.baseline = Some(comparison);
    result.coverage.duration_ms = started.elapsed().as_millis() as u64;
    result
}

async fn run_with_timeout(
    environment: &RoamEnvironment<'_>,
    timeout: Duration,
    future: impl Future<Output = Result<()>>,
) -> Option<Result<()>> {
    if timeout.is_zero() {
        return None;
    }
    environment
        .interrupt
        .run_until_cancelled(tokio::time::timeout(timeout, Box::pin(future)))
        .await?
        .ok()
}

impl BaselineComparer<'_> {
    fn record_outcome(&mut self, name: &str, outcome: Option<Result<()>>) {
        let rule = match outcome {
            Some(Ok(())) => return,
            Some(Err(StepError::Blocked(denial))) => denial.rule,
            Some(Err(StepError::Failed(reason))) => reason,
            Some(Err(StepError::Internal(error))) => format!("{error:#}"),
            Some(Err(_)) => "The page kept changing".into(),
            None => OUT_OF_TIME.into(),
        };
        let rule =
            crate::guard::Redactor::new(&self.environment.scenario.secrets).redact_text(&rule);
        self.comparison.skipped += 1;
        self.result
            .coverage
            .not_tested
            .push(Denial { rule, operation: format!("the baseline's flow: {name}") });
    }
}

fn build_not_tested_error(rule: &str) -> StepError {
    StepError::Blocked(Denial { rule: rule.into(), operation: String::new() })
}
