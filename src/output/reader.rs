//! Reads the files of an earlier run.

use std::{
    fs,
    path::{Component, Path, PathBuf},
};

use anyhow::{Context, bail, ensure};
use serde::{Deserialize, de::DeserializeOwned};

use crate::{
    report::{RUN_FORMAT, RecordedEntry, RecordingEvidence, Run, RunResults},
    trace::{Status, StepGroup, StepPhase, TRACE_FORMAT, Trace},
};

/// Joins the stored path `name` to `directory`. Fails if it would escape `directory`.
pub fn join_within(directory: &Path, name: &str) -> anyhow::Result<PathBuf> {
    let is_contained =
        Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
    ensure!(
        is_contained && !name.is_empty(),
        "{name:?} is not a file inside {}",
        directory.display()
    );
    Ok(directory.join(name))
}

pub fn read_versioned<T: DeserializeOwned>(path: &Path, max_format: u32) -> anyhow::Result<T> {
    #[derive(Deserialize)]
    struct FormatHeader {
        format: u32,
    }

    let display_path = path.display();
    let text = fs::read_to_string(path).with_context(|| format!("cannot read {display_path}"))?;
    let text = text.trim_start_matches('\u{feff}');
    let describe_error = || format!("{display_path} is damaged, or was not written by qa");
    let FormatHeader { format } = serde_json::from_str(text).with_context(describe_error)?;
    if format > max_format {
        bail!(
            "{display_path} has format {format}, and this qa reads up to {max_format}. Update qa"
        );
    }
    serde_json::from_str(text).with_context(describe_error)
}

pub fn find_index(directory: &Path) -> anyhow::Result<PathBuf> {
    let path = directory.join("run.json");
    ensure!(
        path.is_file(),
        "{} has no run.json. Name a directory that `qa explore` wrote",
        directory.display()
    );
    Ok(path)
}

/// Reads the `run.json` in `directory`.
pub fn read_index(directory: &Path) -> anyhow::Result<Run> {
    read_versioned(&find_index(directory)?, RUN_FORMAT)
}

pub fn read_results(directory: &Path) -> anyhow::Result<RunResults> {
    let run = read_index(directory)?;
    let evidence = run.subjects_with_retained().map(RecordedEntry::recording).map(|recording| {
        let is_listed =
            run.scenarios.iter().any(|scenario| scenario.spec_directory == recording.scenario);
        ensure!(is_listed, "run.json does not list the scenario {:?}", recording.scenario);
        let trace: Trace =
            read_versioned(&join_within(directory, &recording.trace)?, TRACE_FORMAT)?;
        let screenshot_path =
            trace.screenshot.as_ref().map(|name| join_within(directory, name)).transpose()?;
        // Users may delete screenshots before they share a run.
        let screenshot_jpeg = screenshot_path.and_then(|path| fs::read(path).ok());
        Ok((recording.trace.clone(), RecordingEvidence { trace, screenshot_jpeg }))
    });
    Ok(RunResults { evidence: evidence.collect::<anyhow::Result<_>>()?, run })
}

pub fn read_without_traces(directory: &Path) -> anyhow::Result<RunResults> {
    let run = read_index(directory)?;
    let evidence = run.subjects().map(|subject| {
        let mut trace = Trace::new(subject.name(), Status::Passed, "");
        let steps = subject.finding().into_iter().flat_map(|finding| finding.steps.clone());
        let step_groups =
            steps.map(|title| StepGroup { title, phase: StepPhase::Do, steps: Vec::new() });
        trace.flow.step_groups.extend(step_groups);
        (subject.recording().trace.clone(), RecordingEvidence { trace, screenshot_jpeg: None })
    });
    Ok(RunResults { evidence: evidence.collect(), run })
}
