use std::path::PathBuf;

use url::Url;

use super::connection::ConnectionArgs;
use crate::{
    failure::{ExitStatus, Failure},
    guard::escape_for_terminal,
    runner::init::init_scenario,
    scenario::{Origins, parse_origin},
};

/// Drafts a scenario from an app's first page.
#[derive(clap::Args)]
pub struct InitArgs {
    #[command(flatten)]
    connection: ConnectionArgs,
    /// The file to write. It must not exist yet.
    #[arg(long, value_name = "FILE", default_value = "scenario.yaml")]
    out: PathBuf,
    /// Another origin that the page may load from. Can be repeated.
    #[arg(long = "origin", value_name = "URL", value_parser = parse_origin)]
    origins: Vec<Url>,
    /// Load cookies and local storage from this Playwright storage state file.
    #[arg(long, value_name = "FILE")]
    storage_state: Option<PathBuf>,
}

pub async fn run_command(args: InitArgs) -> Result<ExitStatus, Failure> {
    let mut scenario = args.connection.into_scenario();
    scenario.origins = Origins::Listed(args.origins);
    scenario.access.storage_state = args.storage_state;
    let has_basic_auth = scenario.access.basic_auth.is_some();
    let page_summary = init_scenario(scenario, &args.out).await?;
    let file = escape_for_terminal(&shell_words::quote(&args.out.to_string_lossy()));
    println!("Wrote {file}.");
    if !page_summary.high_risk_labels.is_empty() {
        let quoted_names: Vec<_> =
            page_summary.high_risk_labels.iter().map(|name| format!("\"{name}\"")).collect();
        println!("Its guardrails forbid {}.", quoted_names.join(", "));
    }
    if !page_summary.blocked_origins.is_empty() {
        println!(
            "The page asked for {}, which qa did not load and lists under `origins`.\n\
             If the draft misses controls for that reason, draft again with --origin.",
            escape_for_terminal(&page_summary.blocked_origins.join(", "))
        );
    }
    let credentials =
        if page_summary.sign_in.is_some() { "APP_USER=... APP_PASSWORD=... " } else { "" };
    let basic_auth = if has_basic_auth { "BASIC_AUTH_PASSWORD=... " } else { "" };
    println!("Next: {basic_auth}{credentials}qa explore {file}");
    Ok(ExitStatus::Passed)
}
