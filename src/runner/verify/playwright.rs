//! Starts `playwright test` and reads its report.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use serde::Deserialize;

use super::{
    VerifyEvent, VerifyOptions, install,
    plan::{Spec, SpecBatch},
    target::VerifyTarget,
};
use crate::failure::Failure;

/// The rest of a failure is Playwright's log of its retries.
const MAX_FAILURE_LINES: usize = 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Browser {
    Chromium,
    Firefox,
    Webkit,
    Edge,
}

impl Browser {
    /// Returns the suffix of the browser's Playwright project name.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Returns the variable that the config reads and its value, or `None` if Playwright is to
    /// find the browser.
    fn find_executable(self) -> anyhow::Result<Option<(&'static str, PathBuf)>> {
        let (variable, path) = match (self, std::env::var_os("QA_FIREFOX")) {
            (Browser::Chromium, _) => ("QA_BROWSER", Some(crate::browser::find_executable()?)),
            (Browser::Firefox, Some(configured)) => {
                ("QA_FIREFOX", (!configured.is_empty()).then(|| configured.into()))
            }
            (Browser::Firefox, None) => (
                "QA_FIREFOX",
                which::which("firefox-esr").or_else(|_| which::which("firefox")).ok(),
            ),
            (Browser::Webkit | Browser::Edge, _) => return Ok(None),
        };
        Ok(path.map(std::path::absolute).transpose()?.map(|path| (variable, path)))
    }
}

/// One run of one spec file.
#[derive(Clone, Default)]
pub struct SpecAttempt {
    /// Redacted.
    pub failure: Option<String>,
    /// It did not fail before the last step of its flow.
    pub reached_end: bool,
    pub duration_ms: u64,
}

pub struct Playwright {
    directory: PathBuf,
    cli: PathBuf,
    browser: Browser,
    executable: Option<(&'static str, PathBuf)>,
}

impl Playwright {
    pub async fn find_or_install(
        directory: &Path,
        options: &VerifyOptions,
        listener: &mut impl FnMut(VerifyEvent),
    ) -> Result<Self, Failure> {
        let VerifyOptions { browser, offline, .. } = *options;
        let executable = browser.find_executable().map_err(Failure::unusable)?;
        // Later releases send commands that Firefox ESR does not know.
        let pinned = browser == Browser::Firefox && executable.is_some();
        let cli = install::find_or_install_cli(directory, pinned, offline, listener)
            .await
            .map_err(Failure::unusable)?;
        Ok(Playwright { directory: directory.into(), cli, browser, executable })
    }

    /// Runs `batch` against `target`, and returns the attempts of each spec.
    pub async fn run_batch(
        &self,
        target: &VerifyTarget,
        batch: &SpecBatch<'_>,
    ) -> Result<Vec<Vec<SpecAttempt>>, Failure> {
        let report = self.run_cli(target, batch).await?;
        if let Some(error) = report.errors.first() {
            let message = target.redact_text(&error.message);
            return Err(Failure::usage(format!("Playwright could not run the specs:\n{message}")));
        }
        let attempts = batch.specs.iter().map(|spec| {
            let matches_spec =
                |file: &&ReportSuite| report.config.root_dir.join(&file.file).ends_with(spec.path);
            collect_attempts(
                report.suites.iter().filter(matches_spec).flat_map(ReportSuite::cases),
                spec,
                target,
            )
        });
        attempts.collect()
    }

    async fn run_cli(
        &self,
        target: &VerifyTarget,
        batch: &SpecBatch<'_>,
    ) -> Result<PlaywrightReport, Failure> {
        // Playwright empties its output directory, and writes unredacted page snapshots there.
        let temporary_directory = tempfile::tempdir().map_err(Failure::unusable)?;
        let mut node =
            install::build_node_command("node", &self.directory).map_err(Failure::unusable)?;
        node.arg(&self.cli).arg("test");
        node.args(batch.specs.iter().map(|spec| format!("/{}$", regex::escape(spec.path))));
        node.args(["--reporter=json", "--retries=0", "--forbid-only"]);
        node.arg(format!("--project=*{}", self.browser.name()));
        node.arg(format!("--repeat-each={}", batch.repeat));
        node.arg("--output").arg(temporary_directory.path());
        node.envs(target.build_environment(batch.specs)).envs(self.executable.clone());
        node.env_remove("PLAYWRIGHT_JSON_OUTPUT_FILE").env_remove("PLAYWRIGHT_JSON_OUTPUT_NAME");
        let output = node.output().await.map_err(Failure::unusable)?;

        let stdout = String::from_utf8_lossy(&output.stdout);
        // An edited config may print before the report does.
        let json = stdout.rfind("\n{\n").map_or(&*stdout, |start| &stdout[start..]);
        serde_json::from_str(json).map_err(|_| {
            let stderr = target.redact_text(&String::from_utf8_lossy(&output.stderr));
            Failure::usage(format!(
                "Playwright ended with no report ({}):\n{stderr}",
                output.status
            ))
        })
    }
}

/// Groups the results of `cases` into attempts. An edited file may have several tests, and an
/// attempt has one run of each.
fn collect_attempts<'a>(
    cases: impl Iterator<Item = &'a TestCase>,
    spec: &Spec,
    target: &VerifyTarget,
) -> Result<Vec<SpecAttempt>, Failure> {
    let (mut attempts, mut runs) = (Vec::<SpecAttempt>::new(), HashMap::new());
    for (case, test) in cases.flat_map(|case| case.tests.iter().map(move |test| (case, test))) {
        let Some(outcome) = test.results.last().filter(|_| test.status != "skipped") else {
            continue;
        };
        let count = runs.entry((&case.title, case.line)).or_insert(0);
        *count += 1;
        attempts.resize(attempts.len().max(*count), SpecAttempt::default());
        let attempt = &mut attempts[*count - 1];
        attempt.duration_ms += outcome.duration as u64;
        // `test.fail()` inverts Playwright's verdict, but a bug's verdict is about the app.
        let failed =
            if spec.is_bug { outcome.status != "passed" } else { test.status != "expected" };
        if failed && attempt.failure.is_none() {
            let step_groups =
                spec.trace.flow.step_groups.iter().filter(|group| !group.steps.is_empty());
            attempt.reached_end = outcome.steps.len() >= step_groups.count();
            attempt.failure = Some(outcome.describe_failure(target)?);
        }
    }
    Ok(attempts)
}

#[derive(Deserialize)]
struct PlaywrightReport {
    config: ReportConfig,
    suites: Vec<ReportSuite>,
    errors: Vec<ReportError>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ReportConfig {
    root_dir: PathBuf,
}

#[derive(Deserialize)]
struct ReportSuite {
    file: String,
    specs: Vec<TestCase>,
    #[serde(default)]
    suites: Vec<ReportSuite>,
}

impl ReportSuite {
    fn cases(&self) -> Vec<&TestCase> {
        self.specs.iter().chain(self.suites.iter().flat_map(ReportSuite::cases)).collect()
    }
}

#[derive(Deserialize)]
struct TestCase {
    title: String,
    line: u32,
    tests: Vec<ReportTest>,
}

#[derive(Deserialize)]
struct ReportTest {
    status: String,
    results: Vec<TestResult>,
}

#[derive(Deserialize)]
struct TestResult {
    status: String,
    duration: f64,
    error: Option<ReportError>,
    #[serde(default)]
    steps: Vec<ReportStep>,
}

impl TestResult {
    /// Returns why the test failed, or a `Failure` if the cause is neither the spec nor the app.
    fn describe_failure(&self, target: &VerifyTarget) -> Result<String, Failure> {
        let message = target
            .redact_text(self.error.as_ref().map_or("The test failed.", |error| &error.message));
        let lines = message.lines().filter(|line| !line.trim().is_empty()).take(MAX_FAILURE_LINES);
        let message = lines.collect::<Vec<_>>().join("\n");
        let first_line = message.lines().next().unwrap_or_default().trim_start_matches("Error: ");
        if first_line.starts_with("Set the environment variable ") {
            return Err(Failure::usage(first_line));
        }
        let step = self.steps.iter().position(|step| step.error.is_some());
        let is_down =
            first_line.starts_with("page.goto: ") && first_line.contains("_CONNECTION_REFUSED");
        if first_line.starts_with("browserType.launch: ") || (is_down && step == Some(0)) {
            return Err(Failure::unusable(format!(
                "The browser or the app could not be used:\n{message}"
            )));
        }
        Ok(match step {
            Some(step) => {
                format!("At the step: {}\n{message}", target.redact_text(&self.steps[step].title))
            }
            None => message,
        })
    }
}

#[derive(Deserialize)]
struct ReportStep {
    title: String,
    error: Option<ReportError>,
}

#[derive(Deserialize)]
struct ReportError {
    #[serde(default)]
    message: String,
}
