//! Selects the previous run's specs that the current run retains in the output directory.

use std::{collections::HashSet, path::Path};

use super::uploads::{UploadSource, Uploads};
use crate::{
    codegen::FileNames,
    report::{
        RecordedEntry, RecordingEvidence, RecordingFiles, RetainedEntries, Run, RunResults,
        ScenarioEntry,
    },
    trace::{Coverage, Status},
};

/// Returns the placeholder for `current` until it ends: an interrupted run with no results, and
/// with all specs of `previous` retained.
pub fn build_placeholder(current: &Run, previous: Run) -> Run {
    let mut retained = RetainedEntries::default();
    for subject in previous.subjects_with_retained() {
        if subject.recording().spec.is_some() {
            retained.push(subject, subject.recording().clone());
        }
    }
    let scenarios = previous.scenarios.into_iter();
    let scenarios = scenarios.map(|entry| ScenarioEntry { coverage: None, ..entry }).collect();
    Run { interrupted: true, retained, scenarios, ..current.clone() }
}

/// Returns whether `run` has a goal or a roam that ended without a verdict.
pub fn has_untested_parts(run: &Run) -> bool {
    run.interrupted || run.has_error() || run.is_inconclusive()
}

/// Returns whether one of `file_names` is a spec that `previous` does not list, as when its
/// `run.json` or a trace is unreadable. Such a spec cannot be generated again.
pub fn has_unlisted_spec<'a>(
    mut file_names: impl Iterator<Item = &'a str>,
    previous: &Run,
) -> bool {
    let listed: HashSet<_> = previous
        .subjects_with_retained()
        .filter_map(|subject| subject.recording().spec.as_deref())
        .collect();
    file_names.any(|name| name.ends_with(".spec.ts") && !listed.contains(name))
}

fn lacks_verdict(coverage: &Coverage) -> bool {
    coverage.error.is_some() || coverage.inconclusive.is_some()
}

/// Returns whether `run` left `subject` without a verdict. `scenario` is the subject's scenario in
/// `run`, if it has one.
fn is_untested(run: &Run, scenario: Option<&ScenarioEntry>, subject: RecordedEntry) -> bool {
    let Some(scenario) = scenario else { return run.interrupted };
    let successor = run.get_scenario_subjects(scenario).find(|current| match (*current, subject) {
        (RecordedEntry::Goal(current), RecordedEntry::Goal(previous)) => {
            current.name == previous.name
        }
        (RecordedEntry::Feature(current), RecordedEntry::Feature(previous)) => {
            current.name == previous.name
        }
        (RecordedEntry::Finding(current), RecordedEntry::Finding(previous)) => {
            current.id == previous.id
        }
        _ => false,
    });
    match (successor, subject) {
        (Some(RecordedEntry::Goal(goal)), _) => goal.status == Status::Error,
        (Some(_), _) => false,
        (None, RecordedEntry::Goal(_)) => run.interrupted,
        (None, _) => run.interrupted || scenario.coverage.as_ref().is_some_and(lacks_verdict),
    }
}

/// Copies each spec of `previous` that `current` left without a verdict into `current.run.retained`.
/// `directory` holds `previous`, and `scenario_names` has the spec directories that are in use.
pub fn retain_untested_specs(
    current: &mut RunResults,
    previous: &RunResults,
    directory: &Path,
    scenario_names: &mut FileNames,
    uploads: &mut Uploads,
) {
    let RunResults { run, evidence } = current;
    for scenario in &previous.run.scenarios {
        let subjects = previous.run.subjects_with_retained();
        for subject in
            subjects.filter(|subject| subject.recording().scenario == scenario.spec_directory)
        {
            let recording = subject.recording();
            let is_same = |entry: &&ScenarioEntry| {
                (&entry.name, &entry.path) == (&scenario.name, &scenario.path)
            };
            let successor = run.scenarios.iter().find(is_same);
            let file_name = recording.spec.as_ref().and_then(|spec| spec.rsplit('/').next());
            let Some(file_name) = file_name.filter(|_| is_untested(run, successor, subject)) else {
                continue;
            };
            let spec_directory =
                successor.map(|entry| entry.spec_directory.clone()).unwrap_or_else(|| {
                    let directory_name = scenario_names.allocate_name(&scenario.name);
                    let entry = ScenarioEntry {
                        spec_directory: directory_name,
                        coverage: None,
                        ..scenario.clone()
                    };
                    run.scenarios.push_mut(entry).spec_directory.clone()
                });
            let spec = Some(format!("tests/{spec_directory}/{file_name}"));
            let mut trace = previous.get_evidence(recording).trace.clone();
            trace.screenshot = None;
            if run.subjects_with_retained().any(|other| other.recording().spec == spec)
                || uploads.add_files(&mut trace, &UploadSource::Run(directory.into())).is_err()
            {
                continue;
            }
            let stem = file_name.trim_end_matches(".spec.ts");
            let path = format!("traces/retained/{spec_directory}.{stem}.json");
            evidence.insert(path.clone(), RecordingEvidence { trace, screenshot_jpeg: None });
            let relocated =
                RecordingFiles { spec, scenario: spec_directory, trace: path, ..recording.clone() };
            run.retained.push(subject, relocated);
        }
    }
}
