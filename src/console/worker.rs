//! Executes queued runs, one at a time.

use std::{fs, panic::AssertUnwindSafe, sync::Arc, time::Duration};

use anyhow::Result;
use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::{Console, confirmation::request_confirmation, log_history_error};
use crate::{
    failure::Failure,
    history::{ActiveRun, LAST_SCREENSHOT, RunEntry, RunOrigin, RunState, format_failure},
    runner::{RunEvent, RunEventListener, RunSettings, chat::Conversation, run_scenarios},
    scenario::Secret,
    session::ConfirmCallback,
};

/// The interval for polling a browser that was kept open.
const BROWSER_POLL_INTERVAL: Duration = Duration::from_millis(200);
const RETRY_DELAY: Duration = Duration::from_secs(10);
const BROWSER_CLOSED_MESSAGE: &str =
    "The browser that this task was to go on in has been closed, so nothing was done.";
const OWN_BROWSER_REQUIRED_MESSAGE: &str =
    "This is for your own browser, so nothing was done. Start the console with --own-browser.";

#[derive(Clone)]
struct RunWorker {
    console: Arc<Console>,
    /// The active run. Shared, because a listener outlives its run when the browser is kept open.
    active_run: Arc<Mutex<Option<ActiveRun>>>,
}

/// A browser that a task left open.
struct OpenBrowser {
    conversation: Conversation,
    first_run_id: i64,
    /// The tasks that the next task depends on.
    previous_tasks: Vec<String>,
    close_token: CancellationToken,
}

impl OpenBrowser {
    fn should_close(&self) -> bool {
        let OpenBrowser { conversation, close_token: close, .. } = self;
        close.is_cancelled() || conversation.has_started() && !conversation.has_open_tab()
    }
}

pub async fn process_queue(console: Arc<Console>) {
    let worker = RunWorker { console: console.clone(), active_run: Arc::default() };
    let mut open_browser: Option<OpenBrowser> = None;
    while !console.shutdown.is_cancelled() {
        worker.close_browser(open_browser.take_if(|browser| browser.should_close())).await;
        match console
            .history
            .begin_next_run(open_browser.as_ref().map(|browser| browser.first_run_id))
        {
            Ok(Some(run)) => worker.execute_run(run, &mut open_browser).await,
            Ok(None) => {
                let browser_closed = async {
                    let Some(browser) = &open_browser else { return std::future::pending().await };
                    while !browser.should_close() {
                        sleep(BROWSER_POLL_INTERVAL).await;
                    }
                };
                tokio::select! {
                    () = console.queue_changed.notified() => {}
                    () = console.shutdown.cancelled() => {}
                    () = browser_closed => {}
                }
            }
            Err(error) => {
                log_history_error(&error);
                console.shutdown.run_until_cancelled(sleep(RETRY_DELAY)).await;
            }
        }
    }
    worker.close_browser(open_browser).await;
}

impl RunWorker {
    async fn close_browser(&self, open_browser: Option<OpenBrowser>) {
        if let Some(OpenBrowser { conversation, first_run_id: first, .. }) = open_browser {
            self.console.intake.lock().end_task_chain(first);
            self.console.live.close_browser();
            conversation.shut_down().await;
        }
    }

    async fn execute_run(&self, run: ActiveRun, open_browser: &mut Option<OpenBrowser>) {
        let Console { live, intake, history, shutdown, .. } = &*self.console;
        let (entry, stop) = (run.entry.clone(), shutdown.child_token());
        // The open browser's app may be using the port that this run's app needs.
        self.close_browser(
            open_browser
                .take_if(|browser| Some(browser.first_run_id) != entry.request.parent_run_id),
        )
        .await;
        live.begin_run(entry.clone(), stop.clone());
        *self.active_run.lock() = Some(run);
        let inherited_secrets = intake.lock().get_inline_secrets(entry.id);
        let run_future = async {
            match &entry.request.task {
                _ if entry.request.own_browser && !self.console.options.browser.own_browser => {
                    self.abort_run(RunState::Error, OWN_BROWSER_REQUIRED_MESSAGE)
                }
                Some(task) => {
                    self.run_task(&entry, task, inherited_secrets, &stop, open_browser).await
                }
                None => self.run_scenarios(&entry, &inherited_secrets, &stop).await,
            }
        };
        // A panic in one run must not stop later scheduled runs.
        let outcome = AssertUnwindSafe(run_future).catch_unwind().await;
        let result =
            outcome.unwrap_or_else(|_| Err(anyhow::anyhow!("internal error: the run panicked")));
        if let Err(error) = result {
            log_history_error(&error);
            let run = self.active_run.lock().take();
            run.map(|run| run.abort_run(RunState::Error, &format!("{error:#}")));
            history.recover_interrupted_runs().ok();
            let stored = history
                .get_run(entry.id)
                .ok()
                .flatten()
                .filter(|stored_entry| stored_entry.state != RunState::Running);
            live.end_run(
                stored.unwrap_or(RunEntry { state: RunState::Error, ..entry.clone() }),
                None,
                None,
            );
            self.close_browser(open_browser.take()).await;
        }
        if open_browser.is_none() {
            intake.lock().end_task_chain(entry.request.parent_run_id.unwrap_or(entry.id));
        }
    }

    fn build_settings(&self, entry: &RunEntry, stop: &CancellationToken) -> RunSettings {
        let (Console { options, history, live, .. }, request) = (&*self.console, &entry.request);
        let mut browser = options.browser.clone();
        browser.headed |= request.keep_open && options.has_display;
        // A schedule created for a clean browser must never use the user's signed-in browser.
        browser.own_browser &= request.own_browser;
        let confirm_view = live.clone();
        let confirm: ConfirmCallback =
            Arc::new(move |question| request_confirmation(&confirm_view, question));
        RunSettings {
            output_directory: history.get_run_directory(entry.id),
            templates: options.templates.clone(),
            browser,
            keep_open: request.keep_open,
            offline: options.offline,
            budget: request.budget,
            seed: request.seed,
            shard: request.shard,
            max_steps: request.max_steps,
            confirm: (entry.origin == RunOrigin::Console).then_some(confirm),
            preview_listener: Some(live.clone()),
            model: options.model.clone(),
            interrupt: stop.clone(),
            ..RunSettings::default()
        }
    }

    fn build_listener(&self, stop: &CancellationToken) -> RunEventListener {
        let (worker, stop) = (self.clone(), stop.clone());
        Arc::new(move |event| {
            if let RunEvent::BrowserLeftOpen = event {
                worker.finish_run(None, Some(stop.clone())).inspect_err(log_history_error).ok();
            }
            worker.active_run.lock().iter().for_each(|run| run.record_event(&event));
            worker.console.live.record_event(&event);
        })
    }

    fn take_run(&self) -> ActiveRun {
        self.active_run.lock().take().expect("a run ends once")
    }

    fn abort_run(&self, state: RunState, reason: &str) -> Result<()> {
        self.publish_run_end(self.take_run().abort_run(state, reason)?, None);
        Ok(())
    }

    fn publish_run_end(&self, run: RunEntry, close: Option<CancellationToken>) {
        let file = run.summary.screenshot.as_ref();
        let screenshot = file.and_then(|file| {
            fs::read(self.console.history.get_run_directory(run.id).join(file)).ok()
        });
        self.console.live.end_run(run, screenshot, close);
    }

    async fn run_scenarios(
        &self,
        entry: &RunEntry,
        inherited_secrets: &[Secret],
        stop: &CancellationToken,
    ) -> Result<()> {
        let history = &self.console.history;
        let baseline =
            history.get_baseline_id(&entry.request)?.map(|id| history.get_run_directory(id));
        let settings = RunSettings { baseline, ..self.build_settings(entry, stop) };
        let run_future = async {
            run_scenarios(
                entry.request.load_scenarios(inherited_secrets)?,
                &settings,
                self.build_listener(stop),
            )
            .await
        };
        let cancel_when_queued = async {
            while self.active_run.lock().is_some()
                || history.count_queued_runs().is_ok_and(|length| length == 0)
            {
                sleep(BROWSER_POLL_INTERVAL).await;
            }
            stop.cancel();
            std::future::pending().await
        };
        let outcome =
            tokio::select! { outcome = run_future => outcome, never = cancel_when_queued => never };
        self.console.live.close_browser();
        self.finish_run(outcome.err().as_ref(), None)
    }

    /// Ends a run of scenarios, unless it already ended when its browser was left open.
    fn finish_run(
        &self,
        failure: Option<&Failure>,
        close: Option<CancellationToken>,
    ) -> Result<()> {
        let Some(run) = self.active_run.lock().take() else { return Ok(()) };
        let (directory, screenshot) =
            (run.directory.clone(), self.console.live.state.lock().screenshot.clone());
        if !screenshot.is_empty() {
            fs::create_dir_all(directory.join("screenshots"))
                .and_then(|()| fs::write(directory.join(LAST_SCREENSHOT), screenshot))
                .ok();
        }
        self.publish_run_end(run.finish_run(failure.map_or(Ok(&*directory), Err))?, close);
        Ok(())
    }

    async fn run_task(
        &self,
        entry: &RunEntry,
        task: &str,
        inherited_secrets: Vec<Secret>,
        stop: &CancellationToken,
        open_browser: &mut Option<OpenBrowser>,
    ) -> Result<()> {
        let request = &entry.request;
        let mut conversation = match open_browser.take() {
            Some(OpenBrowser { conversation, previous_tasks, .. }) => {
                self.active_run
                    .lock()
                    .as_mut()
                    .map(|run| run.set_previous_tasks(previous_tasks))
                    .transpose()?;
                conversation
            }
            // In a new browser the task could act differently, and would lack the earlier guardrails.
            None if request.parent_run_id.is_some() => {
                return self.abort_run(RunState::Error, BROWSER_CLOSED_MESSAGE);
            }
            None => match stop
                .run_until_cancelled(self.start_conversation(entry, &inherited_secrets, stop))
                .await
            {
                Some(Ok(conversation)) => conversation,
                Some(Err(failure)) => {
                    return self.abort_run(RunState::Error, &format_failure(&failure));
                }
                None => return self.abort_run(RunState::Stopped, ""),
            },
        };
        conversation.add_secrets(inherited_secrets);
        let outcome = conversation.run_task(task, stop).await;
        let run = self.take_run().finish_task(&mut conversation, &outcome, stop.is_cancelled());
        let run = run.await?;
        if request.keep_open && (outcome.is_ok() || conversation.has_started()) {
            let (first_run_id, close_token) =
                (request.parent_run_id.unwrap_or(entry.id), CancellationToken::new());
            let previous_tasks = run.request.collect_effective_tasks(run.state);
            self.publish_run_end(run, Some(close_token.clone()));
            *open_browser =
                Some(OpenBrowser { conversation, first_run_id, previous_tasks, close_token });
        } else {
            self.console.intake.lock().end_task_chain(request.parent_run_id.unwrap_or(entry.id));
            self.publish_run_end(run, None);
            conversation.shut_down().await;
        }
        Ok(())
    }

    async fn start_conversation(
        &self,
        entry: &RunEntry,
        inherited_secrets: &[Secret],
        stop: &CancellationToken,
    ) -> Result<Conversation, Failure> {
        let Ok([scenario]) = <[_; 1]>::try_from(entry.request.load_scenarios(inherited_secrets)?)
        else {
            return Err(Failure::usage("A task runs on one app."));
        };
        Conversation::start(scenario, self.build_settings(entry, stop), self.build_listener(stop))
            .await
    }
}
