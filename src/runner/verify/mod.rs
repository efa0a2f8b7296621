//! Runs a run's specs in real Playwright, and records the verdicts.

pub(super) mod install;
mod plan;
mod playwright;
mod target;

use std::{collections::HashMap, path::Path};

use url::Url;

pub use self::playwright::Browser;
use self::{
    plan::{Spec, plan_batches},
    playwright::{Playwright, SpecAttempt},
    target::VerifyTarget,
};
use super::app::App;
use crate::{
    failure::{ExitStatus, Failure},
    output::RunDirectory,
    report::{RecordingFiles, RunResults, ScenarioEntry, Verification, VerificationVerdict},
};

pub struct VerifyOptions {
    pub repeat: u32,
    /// Also run the specs that write, though the app is not disposable.
    pub writes: bool,
    /// Only the specs of bugs.
    pub bugs: bool,
    pub browser: Browser,
    /// The app's current URL. Skips `serve` and `reset`.
    pub url: Option<Url>,
    pub offline: bool,
}

pub enum VerifyEvent<'a> {
    Notice(String),
    Verdict(&'a RecordingFiles, &'a Verification),
}

const NEEDS_WRITES_MESSAGE: &str = "It changes the app's data. Run it with --writes.";

/// Runs the specs in `directory`. The verdicts so far are saved after Ctrl-C or a failure too.
pub async fn verify_specs(
    directory: &Path,
    options: &VerifyOptions,
    listener: &mut impl FnMut(VerifyEvent),
) -> Result<ExitStatus, Failure> {
    let mut run_directory = RunDirectory::open(directory)?;
    let directory = std::path::absolute(directory).map_err(Failure::usage)?;
    let mut verifier =
        Verifier { directory: &directory, options, playwright: None, verdicts: HashMap::new() };
    let outcome = tokio::select! {
        biased;
        _ = tokio::signal::ctrl_c() => Ok(false),
        outcome = verifier.verify_all(&run_directory.results, listener) => outcome.map(|()| true),
    };

    let mut verdicts = verifier.verdicts;
    let has_failure = run_directory.results.run.subjects().any(|subject| {
        let verified = subject.recording().spec.as_ref().and_then(|spec| verdicts.get(spec));
        verified.is_some_and(|verification| subject.is_failing_verdict(verification.verdict))
    });
    let none_ran =
        verdicts.values().all(|verification| verification.verdict == VerificationVerdict::Skipped);
    let has_specs = !verdicts.is_empty();
    for recording in run_directory.results.run.recordings_mut() {
        if let Some(verified) = recording.spec.as_ref().and_then(|spec| verdicts.remove(spec)) {
            recording.record_verification(verified);
        }
    }
    run_directory
        .write_reports()?
        .notices
        .into_iter()
        .for_each(|notice| listener(VerifyEvent::Notice(notice)));
    if !outcome? {
        listener(VerifyEvent::Notice("Interrupted.".into()));
        return Ok(ExitStatus::Failed);
    }
    if none_ran {
        let reason = match has_specs {
            true => "each was skipped",
            false if options.bugs => "no bug of this run has one",
            false => "only a goal that passed, a feature or a bug has one",
        };
        return Err(Failure::usage(format!("No spec ran: {reason}.")));
    }
    Ok(if has_failure { ExitStatus::Failed } else { ExitStatus::Passed })
}

struct Verifier<'a> {
    directory: &'a Path,
    options: &'a VerifyOptions,
    /// Located or installed lazily, before the first spec runs.
    playwright: Option<Playwright>,
    /// Keyed by the spec's path.
    verdicts: HashMap<String, Verification>,
}

impl Verifier<'_> {
    async fn verify_all(
        &mut self,
        results: &RunResults,
        listener: &mut impl FnMut(VerifyEvent),
    ) -> Result<(), Failure> {
        for entry in &results.run.scenarios {
            self.verify_scenario(results, entry, listener).await?;
            for recording in
                results.run.get_scenario_subjects(entry).map(|subject| subject.recording())
            {
                if let Some(verified) =
                    recording.spec.as_ref().and_then(|spec| self.verdicts.get(spec))
                {
                    listener(VerifyEvent::Verdict(recording, verified));
                }
            }
        }
        Ok(())
    }

    async fn verify_scenario(
        &mut self,
        results: &RunResults,
        entry: &ScenarioEntry,
        listener: &mut impl FnMut(VerifyEvent),
    ) -> Result<(), Failure> {
        let VerifyOptions { browser, repeat, .. } = *self.options;
        let mut specs = Spec::load_all(self.directory, results, entry)?;
        specs.retain(|spec| spec.is_bug || !self.options.bugs);
        if specs.is_empty() {
            return Ok(());
        }
        let target = VerifyTarget::resolve(entry, &specs, self.options.url.as_ref(), listener)?;
        let may_write = self.options.writes || target.is_disposable;
        let (specs, skipped): (Vec<_>, _) =
            specs.into_iter().partition(|spec| may_write || !spec.writes);
        for spec in skipped {
            let message = NEEDS_WRITES_MESSAGE.into();
            let skipped = Verification { message, ..evaluate_attempts(browser, &spec, &[]) };
            self.verdicts.insert(spec.path.into(), skipped);
        }
        if specs.is_empty() {
            return Ok(());
        }
        let playwright = match &mut self.playwright {
            Some(found) => found,
            none => none
                .insert(Playwright::find_or_install(self.directory, self.options, listener).await?),
        };

        let app = App::start(&target.scenario).await?;
        let mut attempts = HashMap::<&str, Vec<SpecAttempt>>::new();
        let has_written = entry.coverage.is_some()
            || results.get_goals(entry).any(|(goal, _)| goal.recording.writes);
        let outcome = async {
            for batch in plan_batches(&specs, repeat, target.scenario.reset.is_some(), has_written)
            {
                if batch.resets {
                    app.reset().await?;
                }
                for (spec, spec_attempts) in
                    batch.specs.iter().zip(playwright.run_batch(&target, &batch).await?)
                {
                    attempts.entry(spec.path).or_default().extend(spec_attempts);
                }
            }
            Ok(())
        };
        let outcome = outcome.await;
        app.stop().await;
        for spec in &specs {
            let spec_attempts = attempts.remove(spec.path).unwrap_or_default();
            if outcome.is_ok() || !spec_attempts.is_empty() {
                self.verdicts
                    .insert(spec.path.into(), evaluate_attempts(browser, spec, &spec_attempts));
            }
        }
        outcome
    }
}

fn evaluate_attempts(browser: Browser, spec: &Spec, attempts: &[SpecAttempt]) -> Verification {
    let failures: Vec<&String> =
        attempts.iter().filter_map(|attempt| attempt.failure.as_ref()).collect();
    let early_failure = attempts
        .iter()
        .filter(|attempt| !attempt.reached_end)
        .find_map(|attempt| attempt.failure.as_ref());
    let (verdict, message) = match early_failure.or(failures.first().copied()) {
        None if attempts.is_empty() => {
            (VerificationVerdict::Skipped, "Playwright ran no test of it.")
        }
        None if spec.is_bug => (VerificationVerdict::Fixed, ""),
        None => (VerificationVerdict::Passed, ""),
        Some(first) if failures.len() < attempts.len() => {
            (VerificationVerdict::Flaky, first.as_str())
        }
        Some(first) if spec.is_bug && early_failure.is_none() => {
            (VerificationVerdict::Reproduces, first.as_str())
        }
        Some(first) => (VerificationVerdict::Failed, first.as_str()),
    };
    Verification {
        browser: browser.name(),
        verdict,
        runs: attempts.len() as u32,
        passes: (attempts.len() - failures.len()) as u32,
        message: message.into(),
        duration_ms: attempts.iter().map(|attempt| attempt.duration_ms).sum(),
    }
}
