//! Finds `@playwright/test`, or installs it into the run's output directory.

use std::{
    path::{Path, PathBuf},
    process::Stdio,
};

use anyhow::{Context, ensure};
use serde::Deserialize;
use tokio::process::Command;

use super::VerifyEvent;
use crate::{codegen::PLAYWRIGHT_VERSION, report::sanitize_text};

/// The last release that can drive Firefox ESR.
const FIREFOX_ESR_PLAYWRIGHT_VERSION: &str = "1.64.1";

#[derive(Deserialize)]
pub struct NpmPackage {
    cli: PathBuf,
    pub version: String,
}

/// Builds a command that runs the Node.js `program`, found on the `PATH`, in `directory`.
pub fn build_node_command(program: &str, directory: &Path) -> anyhow::Result<Command> {
    let executable = which::which(program).with_context(|| {
        format!("`qa verify` needs `{program}`, which comes with Node.js. Install that")
    })?;
    let mut command = Command::new(executable);
    command.current_dir(directory).stdin(Stdio::null()).kill_on_drop(true);
    Ok(command)
}

/// Returns the path of Playwright's CLI script, installing it if needed. An installed Firefox
/// needs one specific release; otherwise any release is accepted.
pub async fn find_or_install_cli(
    directory: &Path,
    for_installed_firefox: bool,
    offline: bool,
    listener: &mut impl FnMut(VerifyEvent),
) -> anyhow::Result<PathBuf> {
    let version =
        if for_installed_firefox { FIREFOX_ESR_PLAYWRIGHT_VERSION } else { PLAYWRIGHT_VERSION };
    let found = resolve_package(directory).await?;
    if let Some(found) =
        found.filter(|package| !for_installed_firefox || package.version == version)
    {
        return Ok(found.cli);
    }
    let (package, modules) =
        (format!("@playwright/test@{version}"), directory.join("node_modules"));
    let suggestion = format!("Run `npm install --save-dev {package}` in {}", directory.display());
    ensure!(!offline, "{package} is needed, and --offline forbids the download. {suggestion}");
    ensure!(
        !modules.exists(),
        "{package} is needed, and qa does not modify your node_modules. {suggestion}"
    );

    listener(VerifyEvent::Notice(format!(
        "Installing {package} from npm into {}",
        modules.display()
    )));
    // A temporary directory, so that npm ignores the user's package.json and a failure leaves nothing.
    let staging_directory = tempfile::TempDir::with_prefix_in(".qa-install-", directory)?;
    let mut npm = build_node_command("npm", staging_directory.path())?;
    npm.args(["install", "--no-save", "--no-audit", "--no-fund", "--ignore-scripts", "--prefix"]);
    let output = npm.arg(staging_directory.path()).arg(&package).output().await?;
    let stderr = sanitize_text(&String::from_utf8_lossy(&output.stderr));
    ensure!(output.status.success(), "npm could not install {package}:\n{stderr}");
    std::fs::rename(staging_directory.path().join("node_modules"), modules)?;
    Ok(resolve_package(directory)
        .await?
        .context("Node does not find the package that npm installed")?
        .cli)
}

pub async fn resolve_package(directory: &Path) -> anyhow::Result<Option<NpmPackage>> {
    const SCRIPT: &str = "JSON.stringify({ cli: require.resolve('@playwright/test/cli'), \
                          version: require('@playwright/test/package.json').version })";
    let output = build_node_command("node", directory)?.args(["--print", SCRIPT]).output().await?;
    Ok(serde_json::from_slice(&output.stdout).ok())
}
