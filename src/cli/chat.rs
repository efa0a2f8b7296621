use std::{
    io::IsTerminal,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use tokio_util::sync::CancellationToken;
use url::Url;

use super::{
    browser::BrowserArgs, explore::wait_for_stop_signal, flags::DownloadArgs,
    history::HistoryRecorder, model::ModelArgs, progress::ProgressReporter,
};
use crate::{
    failure::{ExitStatus, Failure},
    history::RunRequest,
    runner::{RunEvent, RunSettings, chat::Conversation, load::load_scenarios},
    scenario::{Scenario, parse_url},
};

/// Runs one natural-language task, or several in sequence in a browser that stays open.
#[derive(clap::Args)]
pub struct ChatArgs {
    /// The app's URL, or a scenario, whose data, setup and guardrails then apply.
    #[arg(value_name = "APP")]
    app: String,
    /// The task to run. Default: each line of standard input is a task.
    task: Option<String>,
    /// On exit, save the passed steps as a scenario in this new file.
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// The directory for the spec and reports.
    #[arg(long, value_name = "DIR", default_value = "qa-chat")]
    out: PathBuf,
    /// Use the scenario's app at this URL.
    #[arg(long, value_parser = parse_url)]
    url: Option<Url>,
    /// Treat the app's data as disposable, which allows qa to modify it.
    #[arg(long)]
    disposable: bool,
    /// The maximum duration of one task, such as 60s.
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    budget: Option<Duration>,
    /// The maximum number of browser actions for one task.
    #[arg(long, value_name = "N")]
    max_steps: Option<u64>,
    #[command(flatten)]
    download: DownloadArgs,
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    browser: BrowserArgs,
}

const HELP: &str = "Type a task or a question. Ctrl-C stops a task.
  /save [FILE]  save the steps that worked as a scenario and a spec
  /new          start again in a clean browser
  /quit         end";

pub async fn run_command(args: ChatArgs) -> Result<ExitStatus, Failure> {
    let (browser, overrides) = args.browser.into_options(args.url, args.disposable);
    let app = [args.app];
    let Ok([scenario]) = <[_; 1]>::try_from(load_scenarios(&app, &overrides)?) else {
        return Err(Failure::usage("Name one scenario, or a URL."));
    };
    if let Some(file) = args.save.as_ref().filter(|file| file.exists()) {
        return Err(Failure::usage(format!(
            "{} exists already. Name another file.",
            file.display()
        )));
    }
    let progress = Arc::new(ProgressReporter::new(false));
    let settings = RunSettings {
        output_directory: args.out,
        browser,
        offline: args.download.offline,
        budget: args.budget,
        max_steps: args.max_steps,
        confirm: progress.build_confirm_callback(),
        model: args.model.resolve_endpoint()?,
        ..RunSettings::default()
    };
    let request = RunRequest::new(&app, &overrides, &settings);
    let recorder = Arc::new(HistoryRecorder::default());
    let (listener_progress, listener_recorder) = (progress.clone(), recorder.clone());
    let listener = Arc::new(move |event: RunEvent| {
        listener_recorder.record_event(&event);
        listener_progress.print_event(event);
    });
    let conversation = Conversation::start(scenario.clone(), settings, listener).await?;
    let mut terminal = ChatTerminal { conversation, progress, recorder, scenario, request };
    let outcome = terminal.run_tasks(args.task.as_deref(), args.save.as_deref()).await;
    terminal.conversation.shut_down().await;
    outcome
}

struct ChatTerminal {
    conversation: Conversation,
    progress: Arc<ProgressReporter>,
    recorder: Arc<HistoryRecorder>,
    scenario: Scenario,
    /// The template for the next task's history record, without the task text.
    request: RunRequest,
}

impl ChatTerminal {
    async fn run_tasks(
        &mut self,
        task: Option<&str>,
        file: Option<&Path>,
    ) -> Result<ExitStatus, Failure> {
        let exit = match task {
            Some(task) => self.run_task(task).await?,
            None => self.run_repl().await?,
        };
        match (task, file) {
            (_, Some(_)) if task.is_none() || exit == ExitStatus::Passed => {
                self.save_scenario(file).await?
            }
            (Some(_), _) => self.progress.print_summary(&self.conversation.write_report().await?),
            _ => {}
        }
        Ok(exit)
    }

    /// Runs each input line as a task. Interactively, failures are only printed; otherwise the most
    /// severe result is returned as the exit status.
    async fn run_repl(&mut self) -> Result<ExitStatus, Failure> {
        let (is_interactive, mut worst_exit) = (std::io::stdin().is_terminal(), ExitStatus::Passed);
        if is_interactive {
            eprintln!("{HELP}");
        }
        while let Some(line) = read_line(is_interactive).await {
            let line = line.trim();
            let (command, rest) = line.split_once(' ').unwrap_or((line, ""));
            let outcome = match command {
                "" => continue,
                "/quit" | "/exit" => break,
                "/new" => {
                    self.conversation.reset();
                    self.request.previous_tasks.clear();
                    continue;
                }
                "/save" => {
                    let file = (!rest.is_empty()).then(|| Path::new(rest.trim()));
                    self.save_scenario(file).await.map(|()| ExitStatus::Passed)
                }
                _ if command.starts_with('/') => Err(Failure::usage(HELP)),
                _ => self.run_task(line).await,
            };
            worst_exit = worst_exit.max(match outcome {
                Ok(exit) => exit,
                Err(failure) if failure.exit == ExitStatus::Usage && is_interactive => {
                    eprintln!("{:?}", failure.report);
                    continue;
                }
                // In a script, later lines would run without the rejected guardrail or step.
                Err(failure) => return Err(failure),
            });
        }
        Ok(if is_interactive { ExitStatus::Passed } else { worst_exit })
    }

    async fn run_task(&mut self, task: &str) -> Result<ExitStatus, Failure> {
        let cancellation = CancellationToken::new();
        let signal_cancellation = cancellation.clone();
        let signal_task = tokio::spawn(async move {
            wait_for_stop_signal().await;
            signal_cancellation.cancel();
        });
        let request = RunRequest { task: Some(task.to_owned()), ..self.request.clone() };
        self.recorder.begin_run(&request, std::slice::from_ref(&self.scenario));
        let outcome = self.conversation.run_task(task, &cancellation).await;
        signal_task.abort();
        let recording = self.recorder.finish_task(
            &mut self.conversation,
            &outcome,
            cancellation.is_cancelled(),
        );
        if let Some(earlier) = recording.await {
            self.request.previous_tasks = earlier;
        }
        self.progress.clear_spinner();
        if cancellation.is_cancelled() && !std::io::stdin().is_terminal() {
            return Err(Failure {
                exit: ExitStatus::Failed,
                report: miette::miette!("Interrupted."),
            });
        }
        Ok(outcome?.status.into())
    }

    async fn save_scenario(&mut self, file: Option<&Path>) -> Result<(), Failure> {
        let saved = self.conversation.save(file).await?;
        self.progress.print_summary(&saved.written_files);
        println!("Scenario: {}", saved.scenario.display());
        Ok(())
    }
}

/// Reads a line from standard input. Returns `None` at end of input or on Ctrl-C.
async fn read_line(is_interactive: bool) -> Option<String> {
    if is_interactive {
        eprint!("\n> ");
    }
    let read_task = tokio::task::spawn_blocking(|| std::io::stdin().lines().next()?.ok());
    tokio::select! { line = read_task => line.ok()?, () = wait_for_stop_signal() => None }
}
