//! The `qa history` command, and the recording of command-line runs in the history.

use std::{io::Write, path::Path};

use parking_lot::Mutex;

use crate::{
    failure::{ExitStatus, Failure},
    history::{ActiveRun, RunFilter, RunHistory, RunRequest},
    report::sanitize_text,
    runner::{RunEvent, chat::Conversation, get_data_directory},
    scenario::{Scenario, Secret},
    trace::Trace,
};

/// Lists earlier runs, newest first, with the directory of each.
#[derive(clap::Args)]
pub struct HistoryArgs {
    /// Only the runs that have all these words in their name or result.
    words: Vec<String>,
    /// The maximum number of runs to list.
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: u32,
}

pub fn open_history() -> Result<RunHistory, Failure> {
    let home = get_data_directory()
        .ok_or_else(|| Failure::usage("Set QA_HOME to a directory for the history."))?;
    RunHistory::open(&home).map_err(Failure::unusable)
}

pub async fn run_command(args: HistoryArgs) -> Result<ExitStatus, Failure> {
    let (history, filter) =
        (open_history()?, RunFilter { search_text: args.words.join(" "), state: None });
    let (runs, count) = history.list_runs(&filter, 0, args.limit).map_err(Failure::unusable)?;
    let mut text = String::new();
    for run in &runs {
        let start_time = run
            .timestamp
            .to_zoned_datetime(jiff::tz::TimeZone::system())
            .strftime("%Y-%m-%d %H:%M");
        text +=
            &format!("#{:<5} {start_time}  {:9}  {}\n", run.id, run.state.to_label(), run.title);
        let changes = run
            .summary
            .changes
            .iter()
            .filter(|changes| changes.added.len() + changes.resolved.len() > 0);
        let changes = changes
            .map(|changes| format!("{} new, {} gone", changes.added.len(), changes.resolved.len()));
        let directory = Some(history.get_run_directory(run.id)).filter(|path| path.exists());
        let details =
            [run.target.clone(), run.summary.summary_text.clone()].into_iter().chain(changes);
        let details = details.chain(directory.map(|path| path.display().to_string()));
        let details: Vec<_> = details.filter(|detail| !detail.is_empty()).collect();
        text += &format!("       {}\n", details.join(" · "));
    }
    writeln!(std::io::stdout(), "{}{} of {count} runs", sanitize_text(&text), runs.len()).ok();
    Ok(ExitStatus::Passed)
}

/// Records a command's runs in the history. A history error never fails a run.
#[derive(Default)]
pub struct HistoryRecorder {
    run: Mutex<Option<ActiveRun>>,
    /// The conversation's task count, and the secrets that were typed inline in those tasks.
    conversation_state: Mutex<(usize, Vec<Secret>)>,
}

fn ok_or_warn<T>(result: anyhow::Result<T>) -> Option<T> {
    let warn = |error: &anyhow::Error| {
        eprintln!(
            "{}",
            sanitize_text(&format!("This run could not be kept in the history: {error:#}"))
        );
    };
    result.inspect_err(warn).ok()
}

impl HistoryRecorder {
    pub fn begin_run(&self, request: &RunRequest, scenarios: &[Scenario]) {
        let is_disabled = std::env::var_os("QA_HISTORY").is_some_and(|value| value == "off");
        let Some(home) = get_data_directory().filter(|_| !is_disabled) else { return };
        // A task that fails to parse is not executed, and its passwords cannot be located for masking.
        let (task_count, inline_secrets) = &mut *self.conversation_state.lock();
        *task_count += 1;
        let Ok(masked) = request.mask_secrets(scenarios, *task_count, inline_secrets) else {
            return;
        };
        inline_secrets.extend(masked.inline_secrets);
        *self.run.lock() = ok_or_warn(
            RunHistory::open(&home).and_then(|history| history.begin_run(&masked.request)),
        );
    }

    pub fn record_event(&self, event: &RunEvent) {
        self.run.lock().iter().for_each(|run| run.record_event(event));
    }

    /// Ends the current run. `output_directory` is the directory that it wrote, or its failure.
    pub fn finish_run(&self, output_directory: Result<&Path, &Failure>) {
        let run = self.run.lock().take();
        run.and_then(|run| ok_or_warn(run.finish_run(output_directory)));
    }

    /// Ends the current task with `outcome`. Returns the tasks that the next one depends on.
    pub async fn finish_task(
        &self,
        conversation: &mut Conversation,
        outcome: &Result<Trace, Failure>,
        is_stopped: bool,
    ) -> Option<Vec<String>> {
        let run = self.run.lock().take()?;
        let entry = ok_or_warn(run.finish_task(conversation, outcome, is_stopped).await)?;
        Some(entry.request.collect_effective_tasks(entry.state))
    }
}
