//! How a run's findings and unmet goals differ from those of the last run in its series.

use serde::{Deserialize, Serialize};

use crate::{
    report::{FindingEntry, GoalEntry, Run, RunResults, get_status_label},
    roam::get_url_pattern,
    trace::{Coverage, Status},
};

/// The id of a chat task that did not pass. Its goal's name differs from run to run.
pub const TASK_ID: &str = "task";

/// A finding, or a goal that did not pass.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FailureSummary {
    pub id: String,
    #[serde(rename = "word")]
    pub label: String,
    pub title: String,
    /// The URL pattern of the page on which a finding was seen.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url_pattern: Option<String>,
    /// The finding's steps write, so a run whose writes were suppressed cannot reproduce it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub writes: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunChanges {
    /// The run that this one was compared with.
    pub since: i64,
    #[serde(rename = "new")]
    pub added: Vec<FailureSummary>,
    /// The failures that this run retested and did not reproduce.
    #[serde(rename = "gone")]
    pub resolved: Vec<FailureSummary>,
    /// The failures that this run did not retest. The next run is compared with them too.
    #[serde(default)]
    pub not_retested: Vec<FailureSummary>,
}

fn get_goal_id(goal: &GoalEntry) -> String {
    format!("{}/{}", goal.recording.scenario, goal.name)
}

/// Returns the unmet goals and the findings of `results`.
pub(super) fn list_failures(results: &RunResults) -> Vec<FailureSummary> {
    let unmet = results.run.goals.iter().filter(|goal| goal.status != Status::Passed);
    let goals = unmet.map(|goal| FailureSummary {
        id: get_goal_id(goal),
        label: get_status_label(goal.status).into(),
        title: goal.name.clone(),
        ..FailureSummary::default()
    });
    let describe_finding = |finding: &FindingEntry| {
        let last_step = results.get_evidence(&finding.recording).trace.timeline.last();
        FailureSummary {
            id: finding.id.clone(),
            label: finding.label().into(),
            title: finding.title.clone(),
            url_pattern: last_step
                .map(|step| get_url_pattern(&step.url))
                .filter(|url| !url.is_empty()),
            writes: finding.recording.writes,
        }
    };
    goals.chain(results.run.findings.iter().map(describe_finding)).collect()
}

/// Returns whether the roam described by `coverage` would have reported the finding `failure`: its
/// steps were replayed from the baseline, or its check ran and its page was visited, with no tasks
/// pending.
fn covers_finding(coverage: &Coverage, failure: &FailureSummary) -> bool {
    let mut fixed = coverage.baseline.iter().flat_map(|comparison| &comparison.fixed);
    let kind = failure.id.rsplit_once('-').map(|(kind, _)| kind);
    let is_visited =
        |pattern: &String| coverage.page_types.iter().any(|page| page.url_pattern == *pattern);
    fixed.any(|(id, _)| *id == failure.id)
        || coverage.pending_count == 0
            && coverage.inconclusive.is_none()
            && coverage.baseline.as_ref().is_none_or(|comparison| comparison.skipped == 0)
            && coverage.checks.iter().any(|check| Some(&*check.kind) == kind && check.run_count > 0)
            && failure.url_pattern.as_ref().is_none_or(is_visited)
            && (!failure.writes || coverage.not_tested.is_empty())
}

fn is_retested(run: &Run, failure: &FailureSummary) -> bool {
    failure.id == TASK_ID
        || run.goals.iter().any(|goal| get_goal_id(goal) == failure.id)
        || run.coverages().any(|coverage| covers_finding(coverage, failure))
}

impl RunChanges {
    /// Compares `current`, the failures of `run`, with `previous`, those known after run `since`.
    pub(super) fn compare_runs(
        since: i64,
        previous: &[FailureSummary],
        current: &[FailureSummary],
        run: &Run,
    ) -> Self {
        let subtract = |left: &[FailureSummary], right: &[FailureSummary]| -> Vec<FailureSummary> {
            let is_absent =
                |failure: &&FailureSummary| right.iter().all(|other| other.id != failure.id);
            left.iter().filter(is_absent).cloned().collect()
        };
        let (resolved, not_retested) =
            subtract(previous, current).into_iter().partition(|failure| is_retested(run, failure));
        RunChanges { since, added: subtract(current, previous), resolved, not_retested }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{
        report::RecordingFiles,
        trace::{BaselineComparison, CheckStats, Denial, PageType},
    };

    #[test]
    fn resolves_finding_only_if_roam_covered_it() {
        let failure = FailureSummary {
            id: "sign-in-3fa2c1".into(),
            url_pattern: Some("/orders/*".into()),
            writes: true,
            ..FailureSummary::default()
        };
        let page = PageType {
            title: "".into(),
            url_pattern: "/orders/*".into(),
            reached_from: None,
            tried_count: 1,
        };
        let check = CheckStats { kind: "sign-in".into(), title: "".into(), run_count: 1 };
        let complete =
            Coverage { page_types: vec![page], checks: vec![check], ..Coverage::default() };
        assert!(covers_finding(&complete, &failure));

        let suppressed_writes = vec![Denial { rule: "".into(), operation: "POST /orders".into() }];
        for partial in [
            Coverage { pending_count: 1, ..complete.clone() },
            Coverage { page_types: vec![], ..complete.clone() },
            Coverage { checks: vec![], ..complete.clone() },
            Coverage { not_tested: suppressed_writes, ..complete.clone() },
        ] {
            assert!(!covers_finding(&partial, &failure), "{}", json!(partial));
            let fixed = vec![(failure.id.clone(), String::new())];
            let baseline = Some(BaselineComparison { fixed, ..BaselineComparison::default() });
            assert!(covers_finding(&Coverage { baseline, ..partial }, &failure));
        }
    }

    #[test]
    fn resolves_failed_goal_only_if_it_ran() {
        let previous = ["shop/Pay", "shop/Refund"]
            .map(|id| FailureSummary { id: id.into(), ..FailureSummary::default() });
        let goal = GoalEntry {
            name: "Pay".into(),
            status: Status::Passed,
            reason: String::new(),
            answers: Vec::new(),
            recording: RecordingFiles { scenario: "shop".into(), ..RecordingFiles::default() },
        };
        let changes = RunChanges::compare_runs(
            1,
            &previous,
            &[],
            &Run { goals: vec![goal], ..Run::default() },
        );
        assert_eq!((&changes.resolved[..], &changes.not_retested[..]), previous.split_at(1));
    }
}
