use std::io::Write;

use clap::CommandFactory;

use crate::failure::{ExitStatus, Failure};

/// Prints a script that completes qa's commands and flags in a shell.
#[derive(clap::Args)]
#[command(after_help = "For bash, add this to ~/.bashrc:\n  source <(qa completions bash)")]
pub struct CompletionsArgs {
    shell: clap_complete::Shell,
}

pub async fn run_command(
    CompletionsArgs { shell }: CompletionsArgs,
) -> Result<ExitStatus, Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut super::CliCommand::command(), "qa", &mut script);
    // A closed pipe, as with `head`, is not an error.
    std::io::stdout().write_all(&script).ok();
    Ok(ExitStatus::Passed)
}
