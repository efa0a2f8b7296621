use console::style;

use crate::{
    failure::{ExitStatus, Failure},
    guard::escape_for_terminal,
    ml::{
        Embedder,
        llm::{LlmClient, LlmEvent},
    },
    runner::doctor::{Diagnosis, HealthStatus, check_model, check_prerequisites, get_exit_status},
};

/// Checks the browser, embedder, Node.js, Playwright and any chat model, and suggests fixes.
#[derive(clap::Args)]
pub struct DoctorArgs {
    /// Download the embedder now, if it is missing.
    #[arg(long, conflicts_with = "offline")]
    fetch: bool,
    /// Check the prerequisites of an offline run.
    #[arg(long)]
    offline: bool,
    #[command(flatten)]
    model: super::model::ModelArgs,
}

pub async fn run_command(args: DoctorArgs) -> Result<ExitStatus, Failure> {
    let embedder = Embedder::new(args.offline, |text| eprintln!("{text}"));
    let model = args.model.resolve_endpoint()?;
    let mut diagnoses = check_prerequisites(&embedder, args.fetch).await;
    if let Some(endpoint) = model {
        let chat = LlmClient::new(endpoint, |event| {
            if let LlmEvent::Waiting(text) = event {
                eprintln!("{}", escape_for_terminal(text));
            }
        });
        diagnoses.push(check_model(&chat).await);
    }
    for Diagnosis { subject, health, detail } in &diagnoses {
        let icon = match health {
            HealthStatus::Good => style("✓").green(),
            HealthStatus::Degraded => style("!").yellow(),
            HealthStatus::Broken => style("✗").red(),
        };
        let detail = escape_for_terminal(detail).replace('\n', &format!("\n{:18}", ""));
        println!("{icon} {subject:15} {detail}");
    }
    Ok(get_exit_status(&diagnoses))
}
