use std::time::Duration;

use super::{
    browser::{BrowserArgs, has_display},
    explore::install_interrupt_handler,
    flags::{DownloadArgs, SeedArgs, TemplateArgs},
    history,
    model::ModelArgs,
};
use crate::{
    codegen::Templates,
    console::{ConsoleOptions, serve_console},
    failure::{ExitStatus, Failure},
    history::RunRequest,
    runner::RunSettings,
};

/// Serves a web console on this machine: live runs, a queue, schedules and the history.
#[derive(clap::Args)]
pub struct ConsoleArgs {
    /// Scenario files, directories of them, or URLs to offer. Default: those in . and ./scenarios.
    #[arg(value_name = "SCENARIO")]
    scenarios: Vec<String>,
    /// The port on 127.0.0.1. 0 picks a free one.
    #[arg(long, value_name = "N", default_value_t = 7420)]
    port: u16,
    /// Keeps the console's URL the same across restarts. Default: a new random one.
    #[arg(long, env = "QA_CONSOLE_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// The maximum duration of one task, goal or roam, such as 60s.
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    budget: Option<Duration>,
    /// The maximum number of browser actions for one task or goal.
    #[arg(long, value_name = "N")]
    max_steps: Option<u64>,
    #[command(flatten)]
    roam: SeedArgs,
    #[command(flatten)]
    download: DownloadArgs,
    #[command(flatten)]
    rendering: TemplateArgs,
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    browser: BrowserArgs,
}

pub async fn run_command(args: ConsoleArgs) -> Result<ExitStatus, Failure> {
    let ConsoleArgs { scenarios, port, token, budget, max_steps, .. } = args;
    let (seed, offline, templates) =
        (args.roam.seed, args.download.offline, args.rendering.templates);
    let (browser, overrides) = args.browser.into_options(None, false);
    Templates::load(templates.as_deref()).map_err(Failure::usage)?;
    let limits =
        RunSettings { budget, max_steps, seed, browser: browser.clone(), ..RunSettings::default() };
    let options = ConsoleOptions {
        base_request: RunRequest::new(&scenarios, &overrides, &limits),
        port,
        token,
        browser,
        has_display: has_display(),
        offline,
        templates,
        model: args.model.resolve_endpoint()?,
    };
    let print_url = |url: &str| println!("The console is at {url}");
    serve_console(options, history::open_history()?, print_url, install_interrupt_handler())
        .await?;
    Ok(ExitStatus::Passed)
}
