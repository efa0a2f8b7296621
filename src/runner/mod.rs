//! Runs each scenario's goals, each in a clean context of one browser.

pub mod app;
mod baseline;
pub mod chat;
pub mod doctor;
pub mod init;
pub mod launcher;
pub mod load;
pub mod login;
mod roam;
mod scenario;
mod scheduler;
mod standalone_session;
pub mod tasks;
pub mod verify;

use std::{path::PathBuf, sync::Arc, time::Duration};

use self::scheduler::{Scheduler, WorkItem};
use futures_util::StreamExt;
use tokio_util::sync::CancellationToken;

use self::launcher::{BrowserOptions, Launcher, validate_session_settings};
use crate::{
    failure::{ExitStatus, Failure},
    ml::{
        Embedder,
        llm::{LlmClient, LlmEndpoint, LlmEvent},
    },
    output::{OutputCollector, WrittenFiles},
    scenario::Scenario,
    session::{
        ConfirmCallback, PreviewListener, {self},
    },
    trace::{LlmCall, RoamResult, Shard, StepResult, Trace},
};

/// How often a browser that was left open is checked for open tabs.
const TAB_POLL_INTERVAL: Duration = Duration::from_millis(100);

/// A progress event for a front end. All text in it is redacted.
pub enum RunEvent<'a> {
    /// A notice for the user, such as the start of a download.
    Notice(&'a str),
    GoalStarted {
        name: &'a str,
    },
    StepEnded {
        goal: &'a str,
        result: &'a StepResult,
    },
    /// A chat model replied, with its reasoning and token usage.
    LlmReplied(&'a LlmCall),
    /// A step that the model chose was performed, within a sentence that is still running.
    LlmStepPerformed(&'a str),
    GoalEnded(&'a Trace),
    RoamStarted {
        budget: Duration,
    },
    /// The roam's current activity.
    RoamProgress(&'a str),
    RoamEnded(&'a RoamResult),
    /// The outputs are written, and the browser stays open until it is closed or interrupted.
    BrowserLeftOpen,
}

pub type RunEventListener = Arc<dyn Fn(RunEvent) + Send + Sync>;

#[derive(Default)]
pub struct RunSettings {
    pub output_directory: PathBuf,
    pub templates: Option<PathBuf>,
    pub browser: BrowserOptions,
    /// Waits at the end until the user closes the browser.
    pub keep_open: bool,
    pub offline: bool,
    pub jobs: usize,
    /// The maximum duration of one goal, or of a roam.
    pub budget: Option<Duration>,
    /// The output directory of an earlier run to compare with.
    pub baseline: Option<PathBuf>,
    pub seed: u64,
    pub shard: Shard,
    pub max_steps: Option<u64>,
    pub confirm: Option<ConfirmCallback>,
    pub preview_listener: Option<Arc<dyn PreviewListener>>,
    pub model: Option<LlmEndpoint>,
    /// Ends the run early, with a report of what was done.
    pub interrupt: CancellationToken,
}

impl RunSettings {
    pub fn build_llm_client(&self, listener: &RunEventListener) -> Option<LlmClient> {
        let listener = listener.clone();
        Some(LlmClient::new(self.model.clone()?, move |event| {
            listener(match event {
                LlmEvent::Waiting(text) => RunEvent::Notice(text),
                LlmEvent::CallCompleted(call) => RunEvent::LlmReplied(call),
                LlmEvent::StepExecuted(step) => RunEvent::LlmStepPerformed(step),
            })
        }))
    }

    pub(super) async fn create_launcher(
        &self,
        scenarios: &[Scenario],
        listener: &RunEventListener,
    ) -> Result<Launcher, Failure> {
        let listener = listener.clone();
        let notify = move |text: &str| listener(RunEvent::Notice(text));
        Launcher::new(self.browser.clone(), scenarios, notify).await.map_err(Failure::unusable)
    }
}

pub struct RunOutcome {
    pub exit: ExitStatus,
    pub written_files: WrittenFiles,
}

/// State shared by the scenarios of a run.
struct Runner<'a> {
    settings: &'a RunSettings,
    listener: RunEventListener,
    embedder: Embedder,
    llm_client: Option<LlmClient>,
    options: session::SessionOptions,
    launcher: Launcher,
    scheduler: Scheduler,
}

/// Returns the directory for the data that qa persists between runs.
pub fn get_data_directory() -> Option<PathBuf> {
    std::env::var_os("QA_HOME")
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
        .or_else(|| Some(dirs::data_local_dir()?.join("qa")))
}

pub async fn run_scenarios(
    mut scenarios: Vec<Scenario>,
    settings: &RunSettings,
    listener: RunEventListener,
) -> Result<RunOutcome, Failure> {
    scenarios.iter().try_for_each(validate_session_settings)?;
    scenarios.iter_mut().for_each(|scenario| settings.browser.apply_to_scenario(scenario));
    let baselines = settings
        .baseline
        .as_deref()
        .map(|directory| baseline::read_baselines(directory, &scenarios));
    let baselines = baselines.transpose()?.unwrap_or_default();
    let mut outputs =
        OutputCollector::open(&settings.output_directory, settings.templates.as_deref())?;
    outputs.invalidate_previous_results()?;
    let launcher = settings.create_launcher(&scenarios, &listener).await?;
    launcher.interrupt_on_stop(settings.interrupt.clone());
    let work_items = scheduler::assign_work_items(scenarios, baselines, settings.shard);
    let jobs = settings.jobs.max(1);
    let notify = listener.clone();
    let runner = Runner {
        settings,
        embedder: Embedder::new(settings.offline, move |text| notify(RunEvent::Notice(text))),
        llm_client: settings.build_llm_client(&listener),
        listener,
        options: session::SessionOptions {
            downloads: Some(outputs.get_downloads_directory()),
            confirm: settings.confirm.clone(),
            max_actions: settings.max_steps,
            is_manual: false,
            preview_listener: settings.preview_listener.clone(),
        },
        launcher,
        scheduler: Scheduler::new(jobs, &work_items),
    };
    let run_work_item = async |index: usize| {
        let (work_item, stays_open) =
            (&work_items[index], settings.keep_open && index + 1 == work_items.len());
        (
            index,
            runner
                .scheduler
                .run_with_app_lock(work_item, runner.run_scenario(work_item, stays_open))
                .await,
        )
    };
    let running =
        futures_util::stream::iter(0..work_items.len()).map(|index| Box::pin(run_work_item(index)));
    let mut completed: Vec<_> = running.buffer_unordered(jobs).collect().await;
    completed.sort_by_key(|(index, _)| *index);
    let mut exit = ExitStatus::Passed;
    let mut left_open = None;
    outputs.record_shard(settings.shard);
    for (WorkItem { scenario, .. }, (_, results)) in work_items.iter().zip(completed) {
        left_open = results.left_open;
        for (trace, screenshot) in results.goals {
            exit = exit.max(trace.status.into());
            outputs.add_goal(scenario, trace, screenshot);
        }
        if let Some(roam_result) = results.roam_result {
            exit = exit.max(ExitStatus::from(&roam_result));
            outputs.add_roam_result(scenario, roam_result);
        }
    }
    let interrupted = settings.interrupt.is_cancelled();
    let written = outputs.finish(interrupted)?;
    if let Some((_, session)) = &left_open {
        (runner.listener)(RunEvent::BrowserLeftOpen);
        while session.has_open_tab() && !settings.interrupt.is_cancelled() {
            tokio::time::sleep(TAB_POLL_INTERVAL).await;
        }
    }
    Ok(RunOutcome {
        exit: if interrupted { exit.max(ExitStatus::Failed) } else { exit },
        written_files: written,
    })
}

/// Logs the `result` of one sentence of `goal`, and reports it to `listener`. `goal` is not logged:
/// it may quote a value that a later sentence types into a password field.
fn report_step(listener: &RunEventListener, goal: &str, result: &StepResult) {
    tracing::debug!(
        sentence = result.sentence,
        status = ?result.status,
        actions = ?result.actions,
        url = result.url,
        duration_ms = result.duration_ms,
        "sentence ended"
    );
    listener(RunEvent::StepEnded { goal, result });
}
