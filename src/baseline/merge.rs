//! Merges the result of a baseline comparison into that of a roam.

use crate::trace::{Finding, InconclusiveCause, RoamResult, Severity, Step};

/// Merges `compared` into the result of the roam that followed it, without duplicate findings.
pub fn merge_results(mut roamed: RoamResult, compared: RoamResult) -> RoamResult {
    let last_step = |finding: &Finding| -> Option<Step> {
        finding.trace.flow.step_groups.last()?.steps.last().cloned()
    };
    for finding in compared.findings {
        let is_bug = finding.severity == Severity::Bug;
        roamed.findings.retain(|existing| {
            !(is_bug && existing.id == finding.id && existing.severity != Severity::Bug)
        });
        let is_same = |existing: &Finding| {
            existing.id == finding.id
                || is_bug
                    && existing.severity == Severity::Bug
                    && last_step(existing) == last_step(&finding)
                    && existing.trace.flow.step_groups.iter().rev().nth(1).map(|group| &group.title)
                        == finding
                            .trace
                            .flow
                            .step_groups
                            .iter()
                            .rev()
                            .nth(1)
                            .map(|group| &group.title)
        };
        if !roamed.findings.iter().any(is_same) {
            roamed.findings.push(finding);
        }
    }
    roamed.findings.sort_by_key(|finding| finding.severity);
    roamed.features.retain(|new| !compared.features.iter().any(|old| old.name == new.name));
    roamed.features.splice(0..0, compared.features);
    let (coverage, other) = (&mut roamed.coverage, compared.coverage);
    // The replays tested the app, even if they left no time to roam.
    let has_compared = other.baseline.as_ref().is_some_and(|comparison| comparison.compared > 0);
    coverage
        .inconclusive
        .take_if(|result| has_compared && result.cause == InconclusiveCause::OutOfTime);
    coverage.checks.extend(other.checks);
    coverage.not_tested.extend(other.not_tested);
    coverage.usage += other.usage;
    coverage.duration_ms += other.duration_ms;
    for denial in other.denials {
        if !coverage.denials.contains(&denial) {
            coverage.denials.push(denial);
        }
    }
    coverage.baseline = other.baseline.map(|mut comparison| {
        comparison.fixed.retain(|(id, _)| {
            !roamed
                .findings
                .iter()
                .any(|finding| finding.id == *id && finding.severity == Severity::Bug)
        });
        comparison
    });
    roamed
}
