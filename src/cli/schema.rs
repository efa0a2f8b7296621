use std::io::Write;

use crate::failure::{ExitStatus, Failure};

/// Prints the JSON Schema of scenario files, for editors.
#[derive(clap::Args)]
pub struct SchemaArgs {}

pub async fn run_command(_args: SchemaArgs) -> Result<ExitStatus, Failure> {
    // A closed pipe, as with `head`, is not an error.
    std::io::stdout().write_all(crate::scenario::build_schema().as_bytes()).ok();
    Ok(ExitStatus::Passed)
}
