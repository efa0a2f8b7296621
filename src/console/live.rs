//! The state of the live page: the events of the most recent runs, and the browser preview.

use std::{
    collections::VecDeque,
    sync::{Arc, mpsc},
    time::{Duration, Instant},
};

use axum::body::Bytes;
use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::viewers::ViewerTracker;
use crate::{
    history::{RunEntry, RunState},
    runner::RunEvent,
    session::{PreviewFrame, PreviewListener, TabSummary},
    trace::{Answer, LlmCall, ResourceUsage, Severity, Status, StepResult},
};

const MAX_LIVE_RUNS: usize = 8;
/// The maximum number of roam attempts, or of LLM calls and actions within one step, to display.
const MAX_PROGRESS_EVENTS: usize = 6;
/// The minimum interval between preview frames in a roam, whose time budget they consume.
const ROAM_PREVIEW_INTERVAL: Duration = Duration::from_millis(500);
const UNWATCHED_PREVIEW_INTERVAL: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct LiveView {
    pub state: Mutex<LiveState>,
    pub viewers: Arc<Mutex<ViewerTracker>>,
    pub revision: watch::Sender<Revision>,
}

/// Change counters. A page with an older count renders again.
#[derive(Clone, Copy)]
pub struct Revision {
    runs: i64,
    steps: i64,
}

impl Default for Revision {
    /// Starts from the current time, to differ from every count of an earlier console process.
    fn default() -> Self {
        Revision { runs: jiff::Timestamp::now().as_millisecond(), steps: 0 }
    }
}

impl Revision {
    pub fn get_count(self, follows_steps: bool) -> i64 {
        self.runs + if follows_steps { self.steps } else { 0 }
    }
}

#[derive(Serialize)]
pub struct PendingQuestion {
    /// Identifies the question, so that a late answer cannot apply to the next one.
    pub id: u64,
    pub text: String,
    #[serde(skip)]
    pub answer_sender: mpsc::Sender<bool>,
}

#[derive(Default, Serialize)]
pub struct LiveState {
    /// Oldest first. Only the last can be running.
    runs: VecDeque<LiveRun>,
    pub question: Option<PendingQuestion>,
    tabs: Vec<TabSummary>,
    /// Identifies the current preview frame.
    frame_id: Option<i64>,
    is_browser_open: bool,
    #[serde(skip)]
    pub screenshot: Bytes,
    #[serde(skip)]
    last_capture_time: Option<Instant>,
    /// An action has been performed since `screenshot` was captured.
    #[serde(skip)]
    is_screenshot_stale: bool,
    /// Stops the last run, or closes the browser that it left open.
    #[serde(skip)]
    stop: CancellationToken,
}

#[derive(Serialize)]
struct LiveRun {
    run: RunEntry,
    notices: Vec<String>,
    sections: Vec<RunSection>,
    usage: ResourceUsage,
}

/// A goal, a task or a roam.
#[derive(Default, Serialize)]
struct RunSection {
    name: String,
    is_roam: bool,
    steps: Vec<StepResult>,
    /// The events since the last step ended.
    progress_events: Vec<ProgressEvent>,
    attempt_count: u64,
    status: Option<Status>,
    reason: String,
    answers: Vec<Answer>,
    findings: Vec<(Severity, String)>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum ProgressEvent {
    LlmCall(LlmCall),
    Action(String),
}

impl LiveRun {
    /// Returns the unfinished section, adding one if needed: a goal that could not be run has an end
    /// event but no begin event.
    fn get_current_section(&mut self) -> &mut RunSection {
        if self.sections.last().is_none_or(|section| section.status.is_some()) {
            self.sections.push(RunSection::default());
        }
        self.sections.last_mut().expect("there is one")
    }

    fn push_progress_event(&mut self, event: ProgressEvent) {
        let events = &mut self.get_current_section().progress_events;
        events.push(event);
        events.drain(..events.len().saturating_sub(MAX_PROGRESS_EVENTS));
    }

    fn record_event(&mut self, event: &RunEvent) {
        match event {
            RunEvent::Notice(text) if self.notices.iter().all(|notice| notice != text) => {
                self.notices.push(text.to_string());
            }
            RunEvent::GoalStarted { name } => self.get_current_section().name = name.to_string(),
            RunEvent::StepEnded { result: step_result, .. } => {
                let section = self.get_current_section();
                section.progress_events.clear();
                section
                    .steps
                    .push(StepResult { requests: Vec::new(), ..StepResult::clone(step_result) });
            }
            RunEvent::LlmReplied(call) => {
                self.usage += (*call).into();
                self.push_progress_event(ProgressEvent::LlmCall(LlmCall::clone(call)));
            }
            RunEvent::LlmStepPerformed(step) => {
                self.push_progress_event(ProgressEvent::Action(step.to_string()))
            }
            RunEvent::GoalEnded(trace) => {
                let section = self.get_current_section();
                (section.name, section.status) = (trace.name.clone(), Some(trace.status));
                (section.reason, section.answers) = (trace.reason.clone(), trace.answers.clone());
            }
            RunEvent::RoamStarted { budget } => {
                self.get_current_section().name =
                    format!("Roaming for at most {}", humantime::format_duration(*budget));
                self.get_current_section().is_roam = true;
            }
            RunEvent::RoamProgress(description) => {
                self.get_current_section().attempt_count += 1;
                self.push_progress_event(ProgressEvent::Action(description.to_string()));
            }
            RunEvent::RoamEnded(roam_result) => {
                let section = self.get_current_section();
                section.progress_events.clear();
                section.reason = roam_result.coverage.describe_gaps().join("\n");
                section.status = Some(match roam_result.coverage.error {
                    Some(_) => Status::Error,
                    None if roam_result.has_bug() => Status::Failed,
                    None if !section.reason.is_empty() => Status::Blocked,
                    None => Status::Passed,
                });
                let open_findings = roam_result.findings.iter().filter(|finding| !finding.accepted);
                section.findings = open_findings
                    .map(|finding| (finding.severity, finding.title.clone()))
                    .collect();
            }
            _ => {}
        }
    }
}

impl LiveState {
    pub fn get_running_entry(&self) -> Option<&RunEntry> {
        self.runs
            .back()
            .map(|live_run| &live_run.run)
            .filter(|entry| entry.state == RunState::Running)
    }

    fn is_roaming(&self) -> bool {
        self.runs
            .back()
            .and_then(|live_run| live_run.sections.last())
            .is_some_and(|section| section.is_roam)
    }

    fn set_preview(&mut self, jpeg: Vec<u8>, tabs: Vec<TabSummary>) {
        (self.screenshot, self.tabs, self.is_screenshot_stale) = (jpeg.into(), tabs, false);
        self.frame_id = Some(jiff::Timestamp::now().as_microsecond());
    }

    fn clear_preview(&mut self) {
        (self.screenshot, self.frame_id, self.is_screenshot_stale) = (Bytes::new(), None, true);
        self.tabs.clear();
    }
}

impl LiveView {
    pub fn invalidate_all(&self) {
        self.revision.send_modify(|revision| revision.runs += 1);
    }

    pub fn invalidate_steps(&self) {
        self.revision.send_modify(|revision| revision.steps += 1);
    }

    pub fn begin_run(&self, run: RunEntry, stop: CancellationToken) {
        let mut state = self.state.lock();
        if run.request.parent_run_id.is_none() {
            state.clear_preview();
        }
        if state.runs.len() == MAX_LIVE_RUNS {
            state.runs.pop_front();
        }
        let usage = ResourceUsage::default();
        state.runs.push_back(LiveRun { run, notices: Vec::new(), sections: Vec::new(), usage });
        (state.stop, state.is_browser_open, state.last_capture_time) = (stop, false, None);
        self.invalidate_all();
    }

    pub fn record_event(&self, event: &RunEvent) {
        let mut state = self.state.lock();
        state.runs.back_mut().into_iter().for_each(|live_run| live_run.record_event(event));
        // A goal can time out while it waits for an answer.
        state.question.take_if(|_| matches!(event, RunEvent::GoalEnded(_)));
        self.invalidate_steps();
    }

    /// Marks `run` as ended. `screenshot` is that of its report. If `close` is given, the browser
    /// stays open until that token is cancelled.
    pub fn end_run(
        &self,
        run: RunEntry,
        screenshot: Option<Vec<u8>>,
        close: Option<CancellationToken>,
    ) {
        let mut state = self.state.lock();
        if let Some(jpeg) = screenshot.filter(|_| !state.is_roaming()) {
            let tabs = if state.is_screenshot_stale { Vec::new() } else { state.tabs.clone() };
            state.set_preview(jpeg, tabs);
        }
        state.runs.back_mut().into_iter().for_each(|live_run| live_run.run = run.clone());
        (state.question, state.is_browser_open) = (None, close.is_some());
        state.stop = close.unwrap_or_default();
        self.invalidate_all();
    }

    /// Stops run `run_id`. Returns `false` if it is not running.
    pub fn stop_run(&self, run_id: i64) -> bool {
        let mut state = self.state.lock();
        let is_running = state.get_running_entry().is_some_and(|entry| entry.id == run_id);
        if is_running {
            state.stop.cancel();
            state.question = None;
        }
        is_running
    }

    /// Closes the browser that was kept open. Returns `false` if there is none.
    pub fn close_browser(&self) -> bool {
        let mut state = self.state.lock();
        let was_open = std::mem::take(&mut state.is_browser_open);
        if was_open {
            state.stop.cancel();
            self.invalidate_all();
        }
        was_open
    }

    pub fn remove_run(&self, run_id: i64) {
        let mut state = self.state.lock();
        if state.runs.back().is_some_and(|live_run| live_run.run.id == run_id) {
            state.clear_preview();
        }
        state.runs.retain(|live_run| live_run.run.id != run_id);
    }
}

impl PreviewListener for LiveView {
    fn needs_frame(&self) -> bool {
        let is_watched = self.viewers.lock().preview_count > 0;
        let mut state = self.state.lock();
        state.is_screenshot_stale = true;
        let interval = match is_watched {
            true if state.is_roaming() => ROAM_PREVIEW_INTERVAL,
            true => Duration::ZERO,
            false => UNWATCHED_PREVIEW_INTERVAL,
        };
        let is_due = state.last_capture_time.is_none_or(|time| time.elapsed() >= interval);
        // Set before the capture, so that a tab that cannot render does not delay every action.
        state.last_capture_time = is_due.then(Instant::now).or(state.last_capture_time);
        is_due
    }

    fn receive_frame(&self, PreviewFrame { jpeg, tabs }: PreviewFrame) {
        let mut state = self.state.lock();
        state.set_preview(jpeg, tabs);
        state.last_capture_time = Some(Instant::now());
        self.invalidate_steps();
    }
}
