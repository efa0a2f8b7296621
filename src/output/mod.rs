//! The output directory of a run: traces, specs and reports.

mod directory;
mod entries;
mod merge;
mod reader;
mod retention;
#[cfg(test)]
mod tests;
mod uploads;
mod writer;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use self::{
    directory::OutputDirectory,
    entries::to_absolute_path,
    merge::{UnmergedFinding, extend_unique, merge_coverage},
    uploads::{UploadSource, Uploads},
};
pub use self::{
    entries::collect_secrets,
    reader::join_within,
    writer::{RunDirectory, WrittenFiles},
};
use crate::{
    codegen::{FileNames, Templates},
    failure::Failure,
    report::{
        FeatureEntry, FindingEntry, GoalEntry, RUN_FORMAT, RecordingEvidence, RecordingFiles, Run,
        RunResults, ScenarioEntry,
    },
    scenario::Scenario,
    trace::{Coverage, RoamResult, Severity, Shard, Status, Step, Trace},
};

/// Collects a run's goal and roam results, and writes nothing until `finish`.
pub struct OutputCollector {
    run_directory: RunDirectory,
    scenario_names: FileNames,
    /// Keyed by the scenario's spec directory.
    file_names: BTreeMap<String, FileNames>,
    unmerged_findings: Vec<UnmergedFinding>,
    uploads: Uploads,
}

/// Reads the run in `directory` without locking it.
pub fn read_results(directory: &Path) -> Result<RunResults, Failure> {
    reader::read_results(directory).map_err(Failure::usage)
}

/// Reads only the `run.json` of the run in `directory`.
pub fn read_without_traces(directory: &Path) -> Result<RunResults, Failure> {
    reader::read_without_traces(directory).map_err(Failure::usage)
}

impl OutputCollector {
    /// Locks `directory` and validates `templates`, so that neither can fail a run at its end.
    pub fn open(directory: &Path, templates: Option<&Path>) -> Result<OutputCollector, Failure> {
        let run = Run {
            format: RUN_FORMAT,
            version: env!("CARGO_PKG_VERSION").into(),
            started: jiff::Timestamp::now(),
            templates: to_absolute_path(templates),
            ..Run::default()
        };
        let templates = Templates::load(templates).map_err(Failure::usage)?;
        let output_directory = OutputDirectory::lock(directory).map_err(Failure::usage)?;
        Ok(OutputCollector {
            run_directory: RunDirectory {
                results: RunResults { run, evidence: BTreeMap::new() },
                output_directory,
                templates,
            },
            scenario_names: FileNames::default(),
            file_names: BTreeMap::new(),
            unmerged_findings: Vec::new(),
            uploads: Uploads::default(),
        })
    }

    /// Replaces the previous run's results with an interrupted run, so that they are not
    /// attributed to this run if the process is killed. The previous specs and traces are
    /// retained.
    pub fn invalidate_previous_results(&mut self) -> Result<(), Failure> {
        if reader::find_index(self.run_directory.path()).is_err() {
            return Ok(());
        }
        let previous = reader::read_index(self.run_directory.path()).unwrap_or_default();
        let placeholder = retention::build_placeholder(&self.run_directory.results.run, previous);
        self.run_directory.write_placeholder(placeholder)
    }

    /// Returns the absolute path for downloads. The browser creates it on the first download.
    pub fn get_downloads_directory(&self) -> PathBuf {
        let directory = self.run_directory.path().join("downloads");
        std::path::absolute(&directory).unwrap_or(directory)
    }

    pub fn record_shard(&mut self, shard: Shard) {
        self.run_directory.results.run.shards.extend((!shard.is_whole()).then_some(shard));
    }

    /// Adds a goal's result. `trace` is already redacted.
    pub fn add_goal(
        &mut self,
        scenario: &Scenario,
        trace: Trace,
        screenshot_jpeg: Option<Vec<u8>>,
    ) {
        let recording = RecordingFiles {
            scenario: self.register_scenario(entries::build_scenario_entry(scenario)),
            forbidden: entries::get_forbidden_requests(scenario, &trace),
            ..RecordingFiles::default()
        };
        let origin = UploadSource::Scenario(scenario.get_directory().into());
        self.push_goal(recording, RecordingEvidence { trace, screenshot_jpeg }, &origin);
    }

    /// Adds the result of a roam. `roam_result` is already redacted.
    pub fn add_roam_result(&mut self, scenario: &Scenario, roam_result: RoamResult) {
        let spec_directory = self.register_scenario(entries::build_scenario_entry(scenario));
        let recording =
            RecordingFiles { scenario: spec_directory.clone(), ..RecordingFiles::default() };
        let origin = UploadSource::Scenario(scenario.get_directory().into());
        self.push_coverage(&spec_directory, roam_result.coverage);
        for trace in roam_result.features {
            self.push_feature(
                recording.clone(),
                RecordingEvidence { trace, screenshot_jpeg: None },
                &origin,
            );
        }
        for finding in roam_result.findings {
            let entry = FindingEntry::new(&finding, recording.clone());
            let evidence = RecordingEvidence {
                trace: finding.trace,
                screenshot_jpeg: finding.screenshot_jpeg,
            };
            self.push_finding(UnmergedFinding { entry, evidence, upload_source: origin.clone() });
        }
    }

    /// Adds all of `results`, which were read from `directory`.
    pub fn merge_run(&mut self, directory: &Path, results: &RunResults) {
        let origin = UploadSource::Run(directory.into());
        let mut spec_directories = BTreeMap::new();
        for scenario in &results.run.scenarios {
            let spec_directory = self.register_scenario(scenario.clone());
            let relocate = |recording: &RecordingFiles| RecordingFiles {
                scenario: spec_directory.clone(),
                ..recording.clone()
            };
            for (goal, evidence) in results.get_goals(scenario) {
                self.push_goal(relocate(&goal.recording), evidence.clone(), &origin);
            }
            let known = self.run_directory.results.run.features.iter();
            let known = known.filter(|feature| feature.recording.scenario == spec_directory);
            let known: Vec<String> = known.map(|feature| feature.name.clone()).collect();
            for (feature, evidence) in results.get_features(scenario) {
                if !known.contains(&feature.name) {
                    self.push_feature(relocate(&feature.recording), evidence.clone(), &origin);
                }
            }
            scenario
                .coverage
                .iter()
                .for_each(|coverage| self.push_coverage(&spec_directory, coverage.clone()));
            spec_directories.insert(&scenario.spec_directory, spec_directory);
        }
        for finding in &results.run.findings {
            let mut entry = finding.clone();
            entry.recording.scenario = spec_directories[&finding.recording.scenario].clone();
            entry.also_in = finding
                .also_in
                .iter()
                .filter_map(|name| spec_directories.get(name).cloned())
                .collect();
            let evidence = results.get_evidence(&finding.recording).clone();
            self.push_finding(UnmergedFinding { entry, evidence, upload_source: origin.clone() });
        }
        let run = &mut self.run_directory.results.run;
        run.started = run.started.min(results.run.started);
        run.interrupted |= results.run.interrupted;
        extend_unique(&mut run.shards, results.run.shards.iter().copied());
    }

    /// Writes all files, and removes the stale files of the previous run.
    pub fn finish(mut self, interrupted: bool) -> Result<WrittenFiles, Failure> {
        self.unmerged_findings
            .sort_by_key(|finding| (finding.entry.accepted, finding.entry.severity));
        for UnmergedFinding { mut entry, evidence, upload_source: origin } in
            std::mem::take(&mut self.unmerged_findings)
        {
            let is_bug = entry.severity == Severity::Bug;
            let name = format!("{} {}", if is_bug { "bug" } else { "warning" }, entry.title);
            // Without a final assertion, the spec would pass while the bug exists.
            let last_step =
                evidence.trace.flow.step_groups.iter().flat_map(|group| &group.steps).last();
            let has_spec = is_bug && matches!(last_step, Some(Step::Assertion(_)));
            entry.recording =
                self.store_recording(entry.recording, &name, has_spec, evidence, &origin);
            self.run_directory.results.run.findings.push(entry);
        }
        self.run_directory.results.run.interrupted |= interrupted;
        let directory = self.run_directory.path().to_owned();
        let mut keeps_project = false;
        if retention::has_untested_parts(&self.run_directory.results.run) {
            let previous = reader::read_results(&directory).unwrap_or_default();
            keeps_project = retention::has_unlisted_spec(
                self.run_directory.output_directory.list_files(),
                &previous.run,
            );
            retention::retain_untested_specs(
                &mut self.run_directory.results,
                &previous,
                &directory,
                &mut self.scenario_names,
                &mut self.uploads,
            );
        }
        self.run_directory.write_all(&self.uploads.0, keeps_project)
    }

    fn push_goal(
        &mut self,
        recording: RecordingFiles,
        evidence: RecordingEvidence,
        origin: &UploadSource,
    ) {
        let Trace { name, status, reason, answers, denials, usage, .. } = evidence.trace.clone();
        let recording =
            self.store_recording(recording, &name, status == Status::Passed, evidence, origin);
        let run = &mut self.run_directory.results.run;
        extend_unique(&mut run.denials, denials);
        run.usage += usage;
        run.goals.push(GoalEntry { name, status, reason, answers, recording });
    }

    fn push_feature(
        &mut self,
        recording: RecordingFiles,
        evidence: RecordingEvidence,
        origin: &UploadSource,
    ) {
        let name = evidence.trace.name.clone();
        let recording = self.store_recording(recording, &name, true, evidence, origin);
        self.run_directory.results.run.features.push(FeatureEntry { name, recording });
    }

    /// Adds `coverage`, whose usage and denials include those of the roam's findings and features.
    fn push_coverage(&mut self, spec_directory: &str, coverage: Coverage) {
        let run = &mut self.run_directory.results.run;
        extend_unique(&mut run.denials, coverage.denials.iter().cloned());
        run.usage += coverage.usage;
        let scenario =
            run.scenarios.iter_mut().find(|entry| entry.spec_directory == spec_directory);
        match &mut scenario.expect("`register_scenario` listed the scenario").coverage {
            Some(earlier) => merge_coverage(earlier, coverage),
            none => *none = Some(coverage),
        }
    }

    /// Adds `new`, or merges it into the finding with the same id. Ids are unique only within
    /// one app, so findings of different apps are never merged.
    fn push_finding(&mut self, new: UnmergedFinding) {
        let get_app = |finding: &UnmergedFinding| {
            let mut scenarios = self.run_directory.results.run.scenarios.iter();
            let scenario =
                scenarios.find(|entry| entry.spec_directory == finding.entry.recording.scenario);
            scenario.map(|entry| (&entry.name, &entry.settings.base_url)).unzip()
        };
        let (name, url) = get_app(&new);
        let is_same = |old: &UnmergedFinding| {
            old.entry.id == new.entry.id && (get_app(old).0 == name || get_app(old).1 == url)
        };
        match self.unmerged_findings.iter().position(is_same) {
            Some(index) => self.unmerged_findings[index].merge(new),
            None => self.unmerged_findings.push(new),
        }
    }

    /// Names the files of `recording` after `name`, and stores `evidence` to be written to them.
    fn store_recording(
        &mut self,
        recording: RecordingFiles,
        name: &str,
        has_spec: bool,
        mut evidence: RecordingEvidence,
        origin: &UploadSource,
    ) -> RecordingFiles {
        let (trace, spec_directory) = (&mut evidence.trace, &recording.scenario);
        let name = self.file_names.entry(spec_directory.clone()).or_default().allocate_name(name);
        trace.screenshot = evidence
            .screenshot_jpeg
            .as_ref()
            .map(|_| format!("screenshots/{spec_directory}.{name}.jpg"));
        let mut spec = has_spec.then(|| format!("tests/{spec_directory}/{name}.spec.ts"));
        if has_spec && let Err(error) = self.uploads.add_files(trace, origin) {
            trace.notes.push(format!("There is no spec: {error:#}"));
            spec = None;
        }
        let (path, writes) =
            (format!("traces/{spec_directory}.{name}.json"), trace.flow.has_writes());
        self.run_directory.results.evidence.insert(path.clone(), evidence);
        RecordingFiles { spec, trace: path, writes, ..recording }
    }

    /// Lists `scenario` if it is new, and returns its spec directory.
    fn register_scenario(&mut self, scenario: ScenarioEntry) -> String {
        let normalize = |entry: ScenarioEntry| ScenarioEntry {
            spec_directory: String::new(),
            coverage: None,
            ..entry
        };
        let (mut scenario, listed) =
            (normalize(scenario), &mut self.run_directory.results.run.scenarios);
        if let Some(existing) = listed.iter().find(|other| scenario == normalize((*other).clone()))
        {
            return existing.spec_directory.clone();
        }
        scenario.spec_directory = self.scenario_names.allocate_name(&scenario.name);
        listed.push_mut(scenario).spec_directory.clone()
    }
}
