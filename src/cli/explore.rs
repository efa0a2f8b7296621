use std::{path::PathBuf, sync::Arc, time::Duration};

use tokio_util::sync::CancellationToken;
use url::Url;

use super::{
    browser::BrowserArgs,
    flags::{DownloadArgs, SeedArgs, TemplateArgs},
    history::HistoryRecorder,
    progress::ProgressReporter,
};
use crate::{
    failure::{ExitStatus, Failure},
    history::RunRequest,
    runner::{RunEvent, RunSettings, load::load_scenarios, run_scenarios},
    scenario::parse_url,
    trace::Shard,
};

/// Runs the goals of scenarios in Chromium, and writes Playwright specs and reports.
#[derive(clap::Args)]
pub struct ExploreArgs {
    /// Scenario files, directories of them, or a URL to roam read-only.
    #[arg(required = true, value_name = "SCENARIO")]
    scenarios: Vec<String>,
    /// The directory for specs and reports.
    #[arg(long, value_name = "DIR", default_value = "qa-out")]
    out: PathBuf,
    /// Use the app at this URL. Skips `serve` and `reset`, and on another host drops `disposable`.
    #[arg(long, value_parser = parse_url)]
    url: Option<Url>,
    /// Treat the app's data as disposable, which allows qa to modify it.
    #[arg(long)]
    disposable: bool,
    /// The maximum duration of one goal or roam, such as 60s.
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    budget: Option<Duration>,
    /// An earlier run to compare with. A changed outcome is a bug, and a renamed control a warning.
    #[arg(long, value_name = "DIR")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    roam: SeedArgs,
    /// The maximum number of browser actions for one goal.
    #[arg(long, value_name = "N")]
    max_steps: Option<u64>,
    /// The number of concurrent goals. Always 1 with `reset`, or for a non-loopback app that is
    /// not disposable.
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    jobs: u16,
    /// Run one shard, such as 1/4. `qa report` merges the shards.
    #[arg(long, value_name = "I/N", default_value = "1/1", hide_default_value = true)]
    shard: Shard,
    #[command(flatten)]
    download: DownloadArgs,
    /// Show the browser, and leave it open at the end.
    #[arg(long)]
    keep_open: bool,
    #[command(flatten)]
    rendering: TemplateArgs,
    #[command(flatten)]
    model: super::model::ModelArgs,
    #[command(flatten)]
    browser: BrowserArgs,
}

pub async fn run_command(args: ExploreArgs) -> Result<ExitStatus, Failure> {
    let (mut browser, overrides) = args.browser.into_options(args.url, args.disposable);
    browser.headed |= args.keep_open;
    let scenarios = load_scenarios(&args.scenarios, &overrides)?;
    let progress = Arc::new(ProgressReporter::new(args.jobs > 1));
    let settings = RunSettings {
        output_directory: args.out,
        templates: args.rendering.templates,
        browser,
        keep_open: args.keep_open,
        offline: args.download.offline,
        jobs: args.jobs.into(),
        budget: args.budget,
        baseline: args.baseline,
        seed: args.roam.seed,
        shard: args.shard,
        max_steps: args.max_steps,
        confirm: progress.build_confirm_callback(),
        preview_listener: None,
        model: args.model.resolve_endpoint()?,
        interrupt: install_interrupt_handler(),
    };
    let request = RunRequest::new(&args.scenarios, &overrides, &settings);
    let recorder = Arc::new(HistoryRecorder::default());
    recorder.begin_run(&request, &scenarios);
    let (listener_progress, listener_recorder, output_directory) =
        (progress.clone(), recorder.clone(), settings.output_directory.clone());
    let listener = Arc::new(move |event: RunEvent| {
        match &event {
            RunEvent::BrowserLeftOpen => listener_recorder.finish_run(Ok(&output_directory)),
            event => listener_recorder.record_event(event),
        }
        listener_progress.print_event(event);
    });
    let outcome = run_scenarios(scenarios, &settings, listener).await;
    recorder.finish_run(outcome.as_ref().map(|outcome| &*outcome.written_files.directory));
    let outcome = outcome?;
    progress.print_summary(&outcome.written_files);
    Ok(outcome.exit)
}

/// Returns a token that the first Ctrl-C cancels, so that the run ends with a report. A second
/// Ctrl-C exits the process immediately.
pub(super) fn install_interrupt_handler() -> CancellationToken {
    let token = CancellationToken::new();
    let interrupt = token.clone();
    tokio::spawn(async move {
        wait_for_stop_signal().await;
        interrupt.cancel();
        wait_for_stop_signal().await;
        std::process::exit(ExitStatus::Unusable as i32);
    });
    token
}

/// Waits for Ctrl-C or SIGTERM, which CI systems send to cancel a job.
pub(super) async fn wait_for_stop_signal() {
    #[cfg(unix)]
    if let Ok(mut terminate) =
        tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())
    {
        return tokio::select! { _ = terminate.recv() => {}, _ = tokio::signal::ctrl_c() => {} };
    }
    tokio::signal::ctrl_c().await.ok();
}
