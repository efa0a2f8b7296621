//! Checks qa's prerequisites on this machine, and suggests how to fix those that are missing.

use std::path::Path;

use anyhow::{Result, ensure};

use super::{standalone_session::StandaloneSession, verify::install};
use crate::{
    browser::{find_executable, find_headed_executable},
    codegen::PLAYWRIGHT_VERSION,
    failure::ExitStatus,
    ml::{
        Embedder, EmbedderStatus,
        llm::{LlmClient, Prompt, schema},
    },
    scenario::Scenario,
};

/// The Node.js version that the generated `package.json` requires.
const MIN_NODE_VERSION: u32 = 26;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HealthStatus {
    Good,
    /// `qa explore` still works.
    Degraded,
    Broken,
}

pub struct Diagnosis {
    pub subject: &'static str,
    pub health: HealthStatus,
    /// The detected state, or the suggested fix.
    pub detail: String,
}

/// Checks each prerequisite. Downloads nothing, except the embedder if `fetch` is set.
pub async fn check_prerequisites(embedder: &Embedder, fetch: bool) -> Vec<Diagnosis> {
    let will_download = !fetch && matches!(embedder.get_status(), EmbedderStatus::NotDownloaded(_));
    let (browser, embedder_result, node, playwright) = tokio::join!(
        check_browser(),
        check_embedder(embedder, will_download),
        check_node(),
        check_playwright()
    );
    let headed_browser = find_headed_executable().map(|path| path.display().to_string());
    let diagnose = |(subject, result, health_on_error): (_, Result<String>, _)| match result {
        Ok(detail) => Diagnosis { subject, health: HealthStatus::Good, detail },
        Err(error) => Diagnosis { subject, health: health_on_error, detail: format!("{error:#}") },
    };
    let results = [
        ("Browser", browser, HealthStatus::Broken),
        ("Headed browser", headed_browser, HealthStatus::Degraded),
        (
            "Embedder",
            embedder_result,
            if will_download { HealthStatus::Degraded } else { HealthStatus::Broken },
        ),
        ("Node.js", node, HealthStatus::Degraded),
        ("Playwright", playwright, HealthStatus::Degraded),
    ];
    results.map(diagnose).into()
}

/// Sends the model one small prompt, as a run would.
pub async fn check_model(chat: &LlmClient) -> Diagnosis {
    let prompt = Prompt {
        purpose: "check the connection",
        rules: "Reply as JSON, as in {\"ready\": \"yes\"}.",
        text: "Are you ready?".into(),
        schema: schema::build_object_schema([("ready", schema::build_enum_schema(["yes", "no"]))]),
        max_reply_tokens: 100,
        screenshot_jpeg: None,
    };
    let (mut duration_ms, endpoint) = (0, chat.endpoint());
    let (health, detail) = match chat
        .request_reply(&prompt, |call| duration_ms += call.duration_ms)
        .await
    {
        Ok(_) => (
            HealthStatus::Good,
            format!("{} at {} kept to a schema, in {duration_ms} ms", endpoint.name, endpoint.url),
        ),
        Err(error) => (HealthStatus::Broken, format!("{error:#}")),
    };
    Diagnosis { subject: "Chat model", health, detail }
}

pub fn get_exit_status(diagnoses: &[Diagnosis]) -> ExitStatus {
    let is_broken = diagnoses.iter().any(|diagnosis| diagnosis.health == HealthStatus::Broken);
    if is_broken { ExitStatus::Unusable } else { ExitStatus::Passed }
}

/// Launches the browser, and opens a blank tab.
async fn check_browser() -> Result<String> {
    let executable = find_executable()?;
    let standalone =
        StandaloneSession::start(Scenario::new("http://127.0.0.1".parse()?), false).await;
    let standalone = standalone.map_err(|failure| {
        anyhow::anyhow!("{}\nInstall it again, or name another in QA_BROWSER.", failure.report)
    })?;
    Ok(format!("{} at {}", standalone.browser.get_version().await?, executable.display()))
}

async fn check_embedder(embedder: &Embedder, will_download: bool) -> Result<String> {
    ensure!(!will_download, "{}. `qa doctor --fetch` does that now.", embedder.get_status());
    embedder.compute_similarities("sign in", &["log in".into()]).await?;
    Ok(embedder.get_status().to_string())
}

async fn check_node() -> Result<String> {
    let output =
        install::build_node_command("node", Path::new("."))?.arg("--version").output().await?;
    let version = String::from_utf8_lossy(&output.stdout).trim().to_owned();
    let major =
        version.trim_start_matches('v').split('.').next().and_then(|major| major.parse().ok());
    ensure!(
        major.is_some_and(|major: u32| major >= MIN_NODE_VERSION),
        "`node` reports {version:?}. Install Node.js {MIN_NODE_VERSION} or later for `qa verify`."
    );
    Ok(version)
}

async fn check_playwright() -> Result<String> {
    match install::resolve_package(Path::new(".")).await {
        Ok(Some(package)) => Ok(format!("@playwright/test {}", package.version)),
        _ => anyhow::bail!(
            "not found from this directory. `qa verify` installs it when needed; for offline use, \
             run `npm install --save-dev @playwright/test@{PLAYWRIGHT_VERSION}`."
        ),
    }
}
