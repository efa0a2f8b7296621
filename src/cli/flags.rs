//! Flags that several commands share.

use std::path::PathBuf;

/// Whether qa may download the embedder or packages.
#[derive(clap::Args)]
pub struct DownloadArgs {
    /// Download nothing.
    #[arg(long)]
    pub offline: bool,
}

/// The templates from which specs and reports are rendered.
#[derive(clap::Args)]
pub struct TemplateArgs {
    /// A directory of templates that replace the built-in ones of the same name.
    #[arg(long, value_name = "DIR")]
    pub templates: Option<PathBuf>,
}

/// The source of randomness in a roam.
#[derive(clap::Args)]
pub struct SeedArgs {
    /// The random seed for roaming. The same seed gives the same order of actions.
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,
}
