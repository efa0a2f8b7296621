//! Reads an earlier run, and selects its results for each scenario.

use std::path::Path;

use crate::{
    baseline::Baseline,
    failure::Failure,
    guard::Redactor,
    output,
    report::{FindingEntry, GoalEntry, RetainedEntries, Run, RunResults},
    scenario::Scenario,
    trace::{Finding, Severity},
};

/// Returns each scenario's baseline from the run in `directory`. Scenarios match by name, or
/// unconditionally if both runs have exactly one.
pub fn read_baselines(
    directory: &Path,
    scenarios: &[Scenario],
) -> Result<Vec<Option<Baseline>>, Failure> {
    let mut results = output::read_results(directory)?;
    restore_retained(&mut results.run);
    let entries = &results.run.scenarios;
    let find_baseline = |scenario: &Scenario| {
        let name = Redactor::new(&scenario.secrets).redact_text(&scenario.name);
        let path = scenario.path.as_deref().and_then(|path| std::path::absolute(path).ok());
        let same_name_entries = || entries.iter().filter(|entry| entry.name == name);
        let sole_entry = entries.first().filter(|_| entries.len() == 1 && scenarios.len() == 1);
        let entry = same_name_entries()
            .find(|entry| entry.path == path)
            .or(same_name_entries().next())
            .or(sole_entry)?;
        let bugs = results.get_findings(entry).filter(|finding| finding.severity == Severity::Bug);
        Some(Baseline {
            goals: results.get_goals(entry).map(|(_, evidence)| evidence.trace.clone()).collect(),
            features: results
                .get_features(entry)
                .map(|(_, evidence)| evidence.trace.clone())
                .collect(),
            bugs: bugs.map(|bug| build_finding(&results, bug)).collect(),
        })
    };
    let baselines: Vec<_> = scenarios.iter().map(find_baseline).collect();
    if baselines.iter().all(Option::is_none) {
        let names: Vec<_> = entries.iter().map(|entry| format!("\"{}\"", entry.name)).collect();
        let message = anyhow::anyhow!(
            "the baseline {} has none of these scenarios. It has: {}",
            directory.display(),
            names.join(", ")
        );
        return Err(Failure::usage(message));
    }
    Ok(baselines)
}

/// Moves the retained entries of `run` among its results, in place of goals without a verdict.
fn restore_retained(run: &mut Run) {
    let RetainedEntries { goals, features, findings } = std::mem::take(&mut run.retained);
    let get_key = |goal: &GoalEntry| (goal.recording.scenario.clone(), goal.name.clone());
    run.goals.retain(|goal| goals.iter().all(|retained| get_key(retained) != get_key(goal)));
    run.goals.extend(goals);
    run.features.extend(features);
    run.findings.extend(findings);
}

fn build_finding(results: &RunResults, entry: &FindingEntry) -> Finding {
    let FindingEntry {
        id,
        kind,
        code,
        severity,
        title,
        expected,
        actual,
        suggestion,
        seen_once,
        ..
    } = entry.clone();
    let trace = results.get_evidence(&entry.recording).trace.clone();
    Finding {
        id,
        kind,
        code,
        severity,
        title,
        expected,
        actual,
        suggestion,
        seen_once,
        accepted: false,
        trace,
        screenshot_jpeg: None,
    }
}
