use std::path::PathBuf;

use super::flags::TemplateArgs;
use crate::{
    failure::{ExitStatus, Failure},
    output::RunDirectory,
};

/// Regenerates a run's specs and reports from its traces.
#[derive(clap::Args)]
pub struct GenerateArgs {
    /// The run's directory.
    dir: PathBuf,
    #[command(flatten)]
    rendering: TemplateArgs,
}

pub async fn run_command(args: GenerateArgs) -> Result<ExitStatus, Failure> {
    let written = RunDirectory::regenerate_outputs(&args.dir, args.rendering.templates.as_deref())?;
    written.specs.iter().for_each(|spec| println!("{}", spec.display()));
    if written.specs.is_empty() {
        eprintln!("This run has no spec.");
    }
    written.notices.iter().for_each(|notice| eprintln!("{notice}"));
    Ok(ExitStatus::Passed)
}
