//! Saves a conversation as a scenario, and as a run with its spec and reports.

use std::{
    fs::File,
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};

use super::{Conversation, ConversationThread};
use crate::{
    failure::Failure,
    output::{OutputCollector, WrittenFiles},
    runner::tasks::format_scenario,
    scenario::Scenario,
    trace::{Status, Trace, Verdict},
};

pub struct SavedConversation {
    pub scenario: PathBuf,
    pub written_files: WrittenFiles,
}

impl Conversation {
    /// Returns the YAML of a scenario with the passed sentences.
    pub fn to_scenario_yaml(&self) -> Result<String, Failure> {
        let Some(thread) = self.thread.as_ref().filter(|thread| !thread.steps.is_empty()) else {
            return Err(Failure::usage("No step has worked yet, so there is nothing to save."));
        };
        let typed_variables: Vec<_> = thread
            .session
            .get_partial_trace()
            .secrets
            .into_iter()
            .map(|secret| secret.variable)
            .collect();
        format_scenario(thread.session.scenario(), &thread.name, &thread.steps, &typed_variables)
            .map_err(Failure::unusable)
    }

    /// Writes the passed sentences as a scenario and a spec. No file is overwritten: if `file` is
    /// `None`, the scenario gets the first unused name of chat.yaml, chat-2.yaml and so on.
    pub async fn save(&mut self, file: Option<&Path>) -> Result<SavedConversation, Failure> {
        let text = self.to_scenario_yaml()?;
        let numbered =
            (1..).map(
                |number| {
                    if number == 1 { "chat.yaml".into() } else { format!("chat-{number}.yaml") }
                },
            );
        let unused_path = numbered
            .map(|name| self.scenario.get_directory().join(name))
            .find(|path| !path.exists());
        let path =
            file.map(PathBuf::from).or(unused_path).expect("the sequence of names is infinite");
        File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes())).map_err(
            |error| {
                Failure::usage(match error.kind() {
                    ErrorKind::AlreadyExists => {
                        format!("{} exists already. Name another file.", path.display())
                    }
                    _ => format!("{} cannot be written: {error}", path.display()),
                })
            },
        )?;
        let output_directory = self.settings.output_directory.clone();
        let written = self.write_outputs(&output_directory, Some(&path), Verdict::passed()).await?;
        Ok(SavedConversation { scenario: path, written_files: written })
    }

    /// Writes the run with the result of the last task, and a spec if that task passed.
    pub async fn write_report(&mut self) -> Result<WrittenFiles, Failure> {
        self.write_report_to(&self.settings.output_directory.clone()).await
    }

    pub async fn write_report_to(
        &mut self,
        output_directory: &Path,
    ) -> Result<WrittenFiles, Failure> {
        let last_result = self.thread.as_ref().map(|thread| thread.last_result.clone());
        self.write_outputs(
            output_directory,
            None,
            last_result.ok_or_else(|| Failure::usage("Nothing has been done yet."))?,
        )
        .await
    }

    async fn write_outputs(
        &mut self,
        output_directory: &Path,
        file: Option<&Path>,
        Verdict { status, reason }: Verdict,
    ) -> Result<WrittenFiles, Failure> {
        let mut outputs =
            OutputCollector::open(output_directory, self.settings.templates.as_deref())?;
        let ConversationThread { session, name, partial_steps: half_done, .. } =
            self.thread.as_mut().expect("callers check that a thread is open");
        let screenshot = session.take_screenshot().await;
        let name = if name.is_empty() { "Chat".into() } else { name.clone() };
        let trace = Trace { name, status, reason, ..session.get_partial_trace() };
        let path = file.map(PathBuf::from).or(self.scenario.path.clone());
        outputs.add_goal(
            &Scenario { path, ..Scenario::clone(session.scenario()) },
            trace,
            screenshot,
        );
        let mut written = outputs.finish(false)?;
        written.notices.extend(half_done.iter().filter(|_| status == Status::Passed).map(|sentence| {
            format!("\"{}\" failed after it had acted, and is left out. Later steps may depend on what it did.", crate::report::sanitize_text(sentence))
        }));
        Ok(written)
    }
}
