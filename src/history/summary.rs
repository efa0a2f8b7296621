//! The part of a run's results that is never pruned.

use miette::{GraphicalReportHandler, GraphicalTheme};
use serde::{Deserialize, Serialize};

use super::{
    RunState,
    changes::{FailureSummary, RunChanges, list_failures},
};
use crate::{
    failure::Failure,
    report::RunResults,
    trace::{Answer, ResourceUsage, Status},
};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunSummary {
    /// Such as "2 passed, 1 bug".
    #[serde(rename = "tally")]
    pub summary_text: String,
    /// Why the run did not pass, if no report states it.
    pub reason: String,
    pub answers: Vec<Answer>,
    pub usage: ResourceUsage,
    /// The final screenshot, relative to the run's directory.
    #[serde(rename = "picture")]
    pub screenshot: Option<String>,
    /// `None` if the run did not complete, so that the absence of a failure proves nothing.
    #[serde(rename = "troubles")]
    pub failures: Option<Vec<FailureSummary>>,
    pub changes: Option<RunChanges>,
}

impl RunSummary {
    pub(super) fn from_reason(reason: impl Into<String>) -> Self {
        RunSummary { reason: reason.into(), ..RunSummary::default() }
    }

    /// Returns the failures of this run, and the earlier ones that it did not retest.
    pub(super) fn into_open_failures(self) -> Vec<FailureSummary> {
        let carried = self.changes.into_iter().flat_map(|changes| changes.not_retested);
        self.failures.into_iter().flatten().chain(carried).collect()
    }

    pub(super) fn from_results(results: &RunResults) -> (RunState, Self) {
        let run = &results.run;
        let unmet = || run.goals.iter().filter(|goal| goal.status != Status::Passed);
        let is_blocked_by_guard = unmet().all(|goal| goal.status == Status::Blocked)
            && !run.findings.iter().any(|finding| finding.is_open_bug());
        let state = match () {
            () if run.interrupted => RunState::Stopped,
            () if run.is_inconclusive() && !run.has_failure() => RunState::Inconclusive,
            () if run.has_error() => RunState::Error,
            () if run.has_passed() => RunState::Passed,
            () if is_blocked_by_guard => RunState::Blocked,
            () => RunState::Failed,
        };
        let recordings = run.goals.iter().rev().map(|goal| &goal.recording);
        let mut recordings =
            recordings.chain(run.findings.iter().map(|finding| &finding.recording));
        let causes =
            run.coverages().filter_map(|coverage| Some(&*coverage.inconclusive.as_ref()?.message));
        let summary = RunSummary {
            summary_text: run.format_totals(),
            reason: causes.collect::<Vec<_>>().join("\n"),
            usage: run.usage,
            screenshot: recordings
                .find_map(|recording| results.get_evidence(recording).trace.screenshot.clone()),
            failures: state.is_verdict().then(|| list_failures(results)),
            ..RunSummary::default()
        };
        (state, summary)
    }
}

/// Formats `failure` as plain text, including the scenario line that it refers to.
pub fn format_failure(failure: &Failure) -> String {
    let mut text = String::new();
    let handler = GraphicalReportHandler::new_themed(GraphicalTheme::unicode_nocolor());
    match failure.report.source_code() {
        Some(_) if handler.render_report(&mut text, &*failure.report).is_ok() => text,
        _ => failure.report.to_string(),
    }
}
