//! The result of each check and each named area of a roam.

use serde::Serialize;

use super::{FindingEntry, RunResults, ScenarioEntry};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckOutcome {
    Failed,
    /// The check found no bug, but testing was incomplete.
    Inconclusive,
    /// The check has findings, but none that fails the run.
    Warning,
    Passed,
    /// The check applied to no page.
    Skipped,
}

/// The result of one kind of check, or of an area.
pub struct CheckResult<'a> {
    pub title: &'a str,
    pub run_count: u64,
    /// Descriptions of the checks that ran for an area.
    pub tried: &'a [String],
    pub findings: Vec<&'a FindingEntry>,
    /// The reason why testing was incomplete.
    pub inconclusive: Option<String>,
}

impl CheckResult<'_> {
    pub fn outcome(&self) -> CheckOutcome {
        if self.findings.iter().any(|finding| finding.is_open_bug()) {
            CheckOutcome::Failed
        } else if self.inconclusive.is_some() {
            CheckOutcome::Inconclusive
        } else if !self.findings.is_empty() {
            CheckOutcome::Warning
        } else if self.run_count > 0 {
            CheckOutcome::Passed
        } else {
            CheckOutcome::Skipped
        }
    }
}

/// Returns a result per check kind. Each finding is in one, even if its kind has no statistics.
pub fn collect_check_results<'a>(
    results: &'a RunResults,
    scenario: &'a ScenarioEntry,
) -> Vec<CheckResult<'a>> {
    let check_stats = scenario.coverage.iter().flat_map(|coverage| &coverage.checks);
    let mut kinds: Vec<_> =
        check_stats.map(|stats| (&stats.kind, &stats.title, stats.run_count)).collect();
    let findings = results.get_findings(scenario);
    for FindingEntry { kind, .. } in findings.clone() {
        if !kinds.iter().any(|(other, ..)| *other == kind) {
            kinds.push((kind, kind, 0));
        }
    }
    // A check that ran on an error page or a sign-in form is no evidence about the app.
    let is_untested = scenario.coverage.iter().any(|coverage| coverage.inconclusive.is_some());
    let check_results = kinds.into_iter().map(|(kind, title, run_count)| {
        let findings: Vec<_> = findings.clone().filter(|finding| finding.kind == *kind).collect();
        let inconclusive = (is_untested && run_count > 0).then(|| "the app was not tested".into());
        CheckResult {
            title,
            run_count: run_count.max(findings.len() as u64),
            tried: &[],
            findings,
            inconclusive,
        }
    });
    check_results.collect()
}

pub fn collect_area_results<'a>(
    results: &'a RunResults,
    scenario: &'a ScenarioEntry,
) -> Vec<CheckResult<'a>> {
    let areas = scenario.coverage.iter().flat_map(|coverage| &coverage.areas);
    let area_results = areas.map(|area| CheckResult {
        title: &area.name,
        run_count: area.tried.len() as u64,
        tried: &area.tried,
        inconclusive: area.get_inconclusive_reason(),
        findings: results
            .get_findings(scenario)
            .filter(|finding| area.findings.contains(&finding.id))
            .collect(),
    });
    area_results.collect()
}
