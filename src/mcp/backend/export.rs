//! Saves a recording. Each save gets its own directory, so none overwrites another.

use std::{
    fs::{
        File, {self},
    },
    io::{
        ErrorKind, Write, {self},
    },
    path::{Path, PathBuf, absolute},
};

use super::{ClientBrowser, SessionRecording};
use crate::{
    codegen::FileNames,
    output::{OutputCollector, WrittenFiles},
    runner::tasks::format_scenario,
    scenario::Scenario,
    session::{Result, fail},
    trace::{Status, Step, StepPhase, Trace},
};

pub struct SavedRecording {
    pub written_files: WrittenFiles,
    pub scenario: PathBuf,
    /// The environment variables that the spec reads.
    pub variables: Vec<String>,
    /// Caveats about the spec or the scenario.
    pub notes: Vec<String>,
}

impl ClientBrowser {
    /// Saves all actions since the browser opened. Each failed condition becomes a failed test.
    pub async fn save_recording(&mut self, name: &str) -> Result<SavedRecording> {
        let (scenario, trace, log, name, screenshot) =
            match (&mut self.recording, &self.last_recording) {
                (Some(SessionRecording { session, log, .. }), _) => {
                    let screenshot = session.take_screenshot().await;
                    let redacted_name =
                        session.redact_trace(Trace::new(name, Status::Passed, "")).name;
                    (
                        session.scenario().clone(),
                        session.get_partial_trace(),
                        log.to_redacted(session),
                        redacted_name,
                        screenshot,
                    )
                }
                (None, Some((scenario, trace, log))) => {
                    let name = crate::guard::Redactor::new(&scenario.secrets).redact_text(name);
                    (scenario.clone(), trace.clone(), log.clone(), name, None)
                }
                (None, None) => fail!("nothing has been done yet, so there is nothing to save"),
            };
        let mut trace = Trace { name: name.clone(), status: Status::Passed, ..trace };
        let step_groups =
            trace.flow.step_groups.iter().filter(|group| group.phase != StepPhase::Setup);
        if !step_groups
            .flat_map(|group| &group.steps)
            .any(|step| matches!(step, Step::Assertion(_)))
        {
            trace.notes.push(
                "Nothing was checked, so a pass means only that each action could be made.".into(),
            );
        }
        let mut notes = trace.notes.clone();
        let variables: Vec<_> =
            trace.secrets.iter().map(|secret| secret.variable.clone()).collect();

        // `serve` and `reset` are relative to the original scenario's directory.
        let relocated = Scenario { serve: None, reset: None, ..Scenario::clone(&scenario) };
        let steps: Vec<_> = log
            .steps
            .iter()
            .filter(|(_, is_exact)| *is_exact)
            .map(|(step, _)| step.clone())
            .collect();
        let inexact_steps = log.steps.iter().filter(|(_, is_exact)| !is_exact);
        notes.extend(inexact_steps.map(|(step, _)| {
            format!("The spec has this step, but the scenario has no words for it: {step}")
        }));
        let text = format_scenario(&relocated, &name, &steps, &variables)?;

        let directory = self.create_directory(&name)?;
        let mut outputs = OutputCollector::open(&directory, self.options().templates.as_deref())?;
        outputs.add_goal(&scenario, trace, screenshot);
        for (condition, reason) in &log.failed_conditions {
            notes.push(format!(
                "A check did not hold, and is a failed test in the reports: {condition}"
            ));
            outputs.add_goal(
                &scenario,
                Trace::new(format!("{name}: {condition}"), Status::Failed, reason),
                None,
            );
        }
        let file = directory.join("scenario.yaml");
        if let Err(error) = fs::write(&file, text) {
            fail!("cannot write {}: {error}", file.display());
        }
        Ok(SavedRecording {
            written_files: outputs.finish(false)?,
            scenario: file,
            variables,
            notes,
        })
    }

    /// Writes `bytes` under `files/`, named after the file stem of `name`.
    pub fn save_file(&self, name: &str, extension: &str, bytes: &[u8]) -> Result<PathBuf> {
        let stem = Path::new(name).file_stem().unwrap_or_default().to_string_lossy();
        self.create_unique_path("files", &stem, extension, |path| {
            File::create_new(path)?.write_all(bytes)
        })
    }

    pub(super) fn create_directory(&self, name: &str) -> Result<PathBuf> {
        self.create_unique_path("", name, "", |path| fs::create_dir(path))
    }

    /// Calls `create` with the first unused path for `name` in `subdirectory`, and returns it.
    fn create_unique_path(
        &self,
        subdirectory: &str,
        name: &str,
        extension: &str,
        create: impl Fn(&Path) -> io::Result<()>,
    ) -> Result<PathBuf> {
        let (output_directory, mut names) =
            (&self.options().output_directory, FileNames::default());
        let created = absolute(output_directory.join(subdirectory)).and_then(|parent| {
            fs::create_dir_all(&parent)?;
            loop {
                let path = parent.join(names.allocate_name(name)).with_extension(extension);
                match create(&path) {
                    Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                    outcome => return outcome.map(|()| path),
                }
            }
        });
        created.or_else(|error| {
            fail!(
                "cannot write to {}: {error}. The user can name another directory with --output-dir",
                output_directory.display()
            )
        })
    }
}
