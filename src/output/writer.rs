//! Writes or regenerates a run's files.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::Serialize;

use super::{
    directory::{IfEdited, OutputDirectory},
    entries::to_absolute_path,
    reader,
};
use crate::{
    codegen::{
        SpecBug, SpecPlan, SpecSuite, Templates, {self},
    },
    failure::Failure,
    report::{
        RecordingEvidence, Run, RunResults, {self},
    },
};

#[derive(Debug)]
pub struct WrittenFiles {
    pub directory: PathBuf,
    pub specs: Vec<PathBuf>,
    /// Edited files that were not overwritten. A new version, if any, is beside each as `NAME.new`.
    pub preserved_files: Vec<PathBuf>,
    /// Messages for the user about edited files, one for each.
    pub notices: Vec<String>,
    /// For each scenario with requests that the fence blocked, a message and the `origins:` line.
    pub fence_suggestions: Vec<String>,
}

/// A run and its locked output directory.
pub struct RunDirectory {
    pub results: RunResults,
    pub(super) output_directory: OutputDirectory,
    pub(super) templates: Templates,
}

fn serialize_json(value: &impl Serialize) -> anyhow::Result<Vec<u8>> {
    Ok((serde_json::to_string_pretty(value)? + "\n").into_bytes())
}

fn is_io_error(error: &anyhow::Error) -> bool {
    error.is::<std::io::Error>()
}

impl RunDirectory {
    /// Opens an earlier run, with the templates that it was written with if they are still there.
    pub fn open(directory: &Path) -> Result<Self, Failure> {
        let mut opened = Self::open_with_built_in_templates(directory).map_err(Failure::usage)?;
        let templates_directory = opened.results.run.get_templates_directory();
        opened.templates = Templates::load(templates_directory).map_err(Failure::usage)?;
        Ok(opened)
    }

    fn open_with_built_in_templates(directory: &Path) -> anyhow::Result<Self> {
        // Locking first would leave a lock file in a directory that holds no run.
        reader::find_index(directory)?;
        let output_directory = OutputDirectory::lock(directory)?;
        Ok(RunDirectory {
            results: reader::read_results(directory)?,
            output_directory,
            templates: Templates::load(None)?,
        })
    }

    pub fn path(&self) -> &Path {
        &self.output_directory.path
    }

    /// Regenerates the specs and reports in `directory` from its traces.
    pub fn regenerate_outputs(
        directory: &Path,
        templates: Option<&Path>,
    ) -> Result<WrittenFiles, Failure> {
        let mut run_directory =
            Self::open_with_built_in_templates(directory).map_err(Failure::usage)?;
        run_directory.templates = Templates::load(templates).map_err(Failure::usage)?;
        run_directory.results.run.templates = to_absolute_path(templates);
        let files = run_directory.render_project().map_err(Failure::usage)?;
        run_directory.write_and_finish(|run_directory| {
            run_directory.write_project_files(&files)?;
            for recording in run_directory.results.run.recordings_mut() {
                if recording
                    .spec
                    .as_ref()
                    .is_some_and(|spec| run_directory.output_directory.changed.contains(spec))
                {
                    recording.verified.clear();
                }
            }
            run_directory.output_directory.remove_stale_files(|name| {
                name.starts_with("tests/") && !name.starts_with("tests/files/")
            })?;
            run_directory.write_report_files()
        })
    }

    /// Writes `run.json` and the reports after a change to `results`.
    pub fn write_reports(self) -> Result<WrittenFiles, Failure> {
        self.write_and_finish(Self::write_report_files)
    }

    /// Writes `placeholder` as `run.json` and the reports, and leaves `results` unchanged.
    pub(super) fn write_placeholder(&mut self, placeholder: Run) -> Result<(), Failure> {
        let run = std::mem::replace(&mut self.results.run, placeholder);
        let outcome = self.write_report_files();
        self.results.run = run;
        // A faulty report template is reported at the end, after the traces have been written.
        let outcome =
            outcome.or_else(|error| if is_io_error(&error) { Err(error) } else { Ok(()) });
        outcome.and(self.output_directory.save_manifest()).map_err(Failure::unusable)
    }

    /// Writes all files of the run, and removes those of the previous run. With `keeps_project`, its
    /// Playwright project stays.
    pub(super) fn write_all(
        self,
        uploads: &BTreeMap<String, Vec<u8>>,
        keeps_project: bool,
    ) -> Result<WrittenFiles, Failure> {
        // Traces are written even if a template fails, so that `qa generate` can render them
        // later.
        let files = self.render_project();
        self.write_and_finish(|run_directory| {
            for (path, RecordingEvidence { trace, screenshot_jpeg }) in
                &run_directory.results.evidence
            {
                run_directory.output_directory.write_file(
                    path,
                    &serialize_json(trace)?,
                    IfEdited::Rename,
                )?;
                if let Some((name, jpeg)) = trace.screenshot.as_ref().zip(screenshot_jpeg.as_ref())
                {
                    run_directory.output_directory.write_file(name, jpeg, IfEdited::Rename)?;
                }
            }
            for (name, bytes) in uploads {
                run_directory.output_directory.write_file(
                    &format!("tests/files/{name}"),
                    bytes,
                    IfEdited::Keep,
                )?;
            }
            let project = files.and_then(|files| run_directory.write_project_files(&files));
            let reports = run_directory.write_report_files();
            run_directory
                .output_directory
                .remove_stale_files(|name| !keeps_project || name.starts_with("screenshots/"))?;
            project.and(reports)
        })
    }

    fn write_and_finish(
        mut self,
        write_files: impl FnOnce(&mut Self) -> anyhow::Result<()>,
    ) -> Result<WrittenFiles, Failure> {
        let outcome = write_files(&mut self);
        outcome.and(self.output_directory.save_manifest()).map_err(|error| {
            match is_io_error(&error) {
                true => Failure::unusable(error),
                false => Failure::usage(error),
            }
        })?;
        let OutputDirectory { path: dir, preserved_files: kept, mut notices, .. } =
            self.output_directory;
        let retained_count = self.results.run.retained.subjects().count();
        if retained_count > 0 {
            notices.push(format!(
                "Specs kept from an earlier run, for what this run did not test: {retained_count}."
            ));
        }
        let fence_suggestions = report::format_fence_suggestions(&self.results);
        let specs =
            self.results.run.subjects().filter_map(|subject| subject.recording().spec.as_ref());
        Ok(WrittenFiles {
            specs: specs.map(|spec| dir.join(spec)).collect(),
            directory: dir,
            preserved_files: kept,
            notices,
            fence_suggestions,
        })
    }

    fn render_project(&self) -> anyhow::Result<Vec<(String, String)>> {
        let suites = self.results.run.scenarios.iter().map(|scenario| {
            let specs = self.results.run.subjects_with_retained().filter_map(|subject| {
                let recording = Some(subject.recording());
                let recording =
                    recording.filter(|recording| recording.scenario == scenario.spec_directory)?;
                Some(SpecPlan {
                    path: recording.spec.as_deref()?,
                    trace: &self.results.get_evidence(recording).trace,
                    forbidden: &recording.forbidden,
                    bug: subject.finding().map(|finding| SpecBug {
                        id: &finding.id,
                        title: &finding.title,
                        expected: &finding.expected,
                        actual: &finding.actual,
                        accepted: finding.accepted,
                    }),
                })
            });
            let (name, spec_directory) = (&scenario.name, &scenario.spec_directory);
            SpecSuite { name, spec_directory, settings: &scenario.settings, specs: specs.collect() }
        });
        codegen::render_project(&self.templates, &suites.collect::<Vec<_>>())
    }

    fn write_project_files(&mut self, files: &[(String, String)]) -> anyhow::Result<()> {
        files.iter().try_for_each(|(name, text)| {
            self.output_directory.write_file(name, text.as_bytes(), IfEdited::Keep)
        })
    }

    fn write_report_files(&mut self) -> anyhow::Result<()> {
        let RunDirectory { results, output_directory, templates } = self;
        output_directory.write_file(
            "run.json",
            &serialize_json(&results.run.with_summary())?,
            IfEdited::Rename,
        )?;
        let relative_path = std::env::current_dir().ok().and_then(|working_directory| {
            output_directory.path.strip_prefix(working_directory).ok()
        });
        let junit = report::render_junit(results, relative_path.unwrap_or(&output_directory.path))?;
        output_directory.write_file("junit.xml", junit.as_bytes(), IfEdited::Rename)?;
        output_directory.write_file(
            "report.html",
            report::render_html(templates, results)?.as_bytes(),
            IfEdited::Keep,
        )?;
        output_directory.write_file(
            "report.md",
            report::render_markdown(templates, results)?.as_bytes(),
            IfEdited::Keep,
        )
    }
}
