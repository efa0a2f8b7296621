use std::path::PathBuf;

use url::Url;

use crate::{
    failure::{ExitStatus, Failure},
    report::format_verdict,
    runner::verify::{Browser, VerifyEvent, VerifyOptions, verify_specs},
    scenario::parse_url,
};

/// Runs a run's specs in real Playwright, and records the verdicts.
#[derive(clap::Args)]
pub struct VerifyArgs {
    /// The run's directory.
    dir: PathBuf,
    /// Runs each spec this many times. One that both passes and fails is flaky.
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1000))]
    repeat: u32,
    /// Also runs the specs that modify the app's data, even if it is not disposable.
    #[arg(long)]
    writes: bool,
    /// Runs only the specs of bugs, to see which are fixed.
    #[arg(long)]
    bugs: bool,
    /// The browser to run them in.
    #[arg(long, value_name = "NAME", default_value = "chromium", ignore_case = true)]
    browser: Browser,
    /// The app's current URL. Skips `serve` and `reset`.
    #[arg(long, value_parser = parse_url)]
    url: Option<Url>,
    /// Downloads nothing, and so fails unless Node finds `@playwright/test` from the directory.
    #[arg(long)]
    offline: bool,
}

pub async fn run_command(
    VerifyArgs { dir, repeat, writes, bugs, browser, url, offline }: VerifyArgs,
) -> Result<ExitStatus, Failure> {
    let mut print_event = |event: VerifyEvent| match event {
        VerifyEvent::Notice(notice) => eprintln!("{notice}"),
        VerifyEvent::Verdict(recording, verified) => {
            print!("{}", format_verdict(recording, verified))
        }
    };
    let exit = verify_specs(
        &dir,
        &VerifyOptions { repeat, writes, bugs, browser, url, offline },
        &mut print_event,
    )
    .await?;
    println!("Report: {}", dir.join("report.html").display());
    Ok(exit)
}
