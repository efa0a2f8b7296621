//! Browsers that MCP clients control, one call at a time, under the options that the user set.

mod export;
mod roam;
mod secrets;

use std::{
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

pub use self::{export::SavedRecording, secrets::read_secrets};
use tokio::sync::{OnceCell, OwnedSemaphorePermit, Semaphore};
use url::Url;

use crate::{
    agent::{Agent, ConversationState, PlanCache},
    failure::Failure,
    guard::{FENCE_RULE, Guard},
    ml::Embedder,
    runner::{
        app::App,
        get_data_directory,
        launcher::{BrowserOptions, Launcher},
    },
    scenario::{Origins, Overrides, Scenario, from_url},
    session::{RemoteClientPolicy, Result, Session, SessionOptions, SignIn, StepError, fail},
    trace::{Denial, Status, Trace, Verdict},
};

const MAX_BROWSERS: usize = 16;

/// The user's options, which apply to all clients.
pub struct McpOptions {
    /// Its goals are not run.
    pub scenario: Scenario,
    /// If false, `scenario.url` is a placeholder that each client's first URL replaces.
    pub has_base_url: bool,
    pub browser: BrowserOptions,
    pub output_directory: PathBuf,
    pub templates: Option<PathBuf>,
    pub offline: bool,
    /// Files that hold secrets, and so are never uploaded.
    pub private_files: Vec<PathBuf>,
    pub notify: fn(&str),
}

/// State shared by all clients.
pub struct SharedState {
    pub options: McpOptions,
    embedder: Embedder,
    app: OnceCell<App>,
    browser_permits: Arc<Semaphore>,
    /// The app rejected the sign-in in `setup`. A retry could lock the account.
    is_locked_out: AtomicBool,
}

impl SharedState {
    pub fn new(options: McpOptions) -> Arc<Self> {
        Arc::new(SharedState {
            embedder: Embedder::new(options.offline, options.notify),
            options,
            app: OnceCell::new(),
            browser_permits: Arc::new(Semaphore::new(MAX_BROWSERS)),
            is_locked_out: AtomicBool::new(false),
        })
    }

    async fn get_or_start_app(&self) -> Result<&App> {
        Ok(self.app.get_or_try_init(|| App::start(&self.options.scenario)).await?)
    }

    /// Builds the scenario for a client whose first navigation is to `first_url`.
    fn build_scenario(&self, first_url: &Url) -> Result<Scenario> {
        let mut scenario = self.options.scenario.clone();
        let is_listed = match &scenario.origins {
            Origins::Listed(listed) => {
                listed.is_empty()
                    || listed.iter().any(|origin| origin.origin() == first_url.origin())
            }
            Origins::Any => true,
        };
        if !is_listed || !matches!(first_url.scheme(), "http" | "https") {
            let operation = match first_url.origin().is_tuple() {
                true => format!("reach {}", first_url.origin().ascii_serialization()),
                false => format!("open a {}: address", first_url.scheme()),
            };
            return Err(StepError::Blocked(Denial { rule: FENCE_RULE.into(), operation }));
        }
        let url_scenario = from_url(first_url.clone(), &Overrides::default());
        (scenario.url, scenario.name) = (url_scenario.url, url_scenario.name);
        scenario.access.basic_auth = url_scenario.access.basic_auth;
        scenario.secrets.extend(url_scenario.secrets);
        Ok(scenario)
    }
}

impl From<Failure> for StepError {
    fn from(failure: Failure) -> Self {
        StepError::Failed(failure.report.to_string())
    }
}

/// One client's browser.
pub struct ClientBrowser {
    shared: Arc<SharedState>,
    remote_policy: RemoteClientPolicy,
    pub plan_cache: PlanCache,
    /// Set permanently once a page has loaded, so that closing the browser does not move the fence.
    fenced_scenario: Option<Arc<Scenario>>,
    pub recording: Option<SessionRecording>,
    /// The last finished recording, which can still be saved.
    last_recording: Option<(Arc<Scenario>, Trace, StepLog)>,
}

/// The state of one browser session, from opening the browser until closing it.
pub struct SessionRecording {
    pub session: Session,
    pub conversation_state: ConversationState,
    pub log: StepLog,
    sign_in: Option<SignIn>,
    launcher: Launcher,
    _permit: OwnedSemaphorePermit,
}

/// The data, besides the trace, that is needed to save a recording.
#[derive(Default, Clone)]
pub struct StepLog {
    /// The passed steps, in English, and whether `qa explore` would repeat each exactly.
    pub steps: Vec<(String, bool)>,
    /// Conditions that failed and have not passed since, each with the reason.
    pub failed_conditions: Vec<(String, String)>,
}

impl StepLog {
    fn to_redacted(&self, session: &Session) -> StepLog {
        StepLog {
            steps: self
                .steps
                .iter()
                .map(|(step, is_exact)| (session.redact_text(step), *is_exact))
                .collect(),
            failed_conditions: self
                .failed_conditions
                .iter()
                .map(|(condition, reason)| {
                    (session.redact_text(condition), session.redact_text(reason))
                })
                .collect(),
        }
    }
}

impl SessionRecording {
    /// Finalizes the current step and stores any new sign-in. Call it after each client call.
    pub fn finish_call(&mut self) {
        finalize_sentence(&mut self.session);
        self.sign_in = self.session.take_sign_in().or(self.sign_in.take());
    }
}

impl ClientBrowser {
    pub fn new(shared: Arc<SharedState>, remote_policy: RemoteClientPolicy) -> Self {
        let McpOptions { scenario, has_base_url: has_home, .. } = &shared.options;
        ClientBrowser {
            plan_cache: PlanCache::open(get_data_directory(), scenario, shared.embedder.clone()),
            fenced_scenario: has_home.then(|| Arc::new(scenario.clone())),
            shared,
            remote_policy,
            recording: None,
            last_recording: None,
        }
    }

    pub fn options(&self) -> &McpOptions {
        &self.shared.options
    }

    /// Returns the URL that relative paths are resolved against.
    pub fn base_url(&self) -> Option<&Url> {
        self.fenced_scenario.as_ref().map(|scenario| &scenario.url)
    }

    /// Opens the browser if it is not open, and runs the scenario's `setup`. `target_url` is the
    /// URL that the client opens next; if it is `None`, the scenario's URL is opened.
    pub async fn start(&mut self, target_url: Option<&Url>) -> Result<()> {
        if self.recording.is_some() {
            return Ok(());
        }
        let scenario = match (&self.fenced_scenario, target_url) {
            (Some(scenario), Some(url)) => {
                Guard::new(scenario, &[]).check_navigation(url).map_err(StepError::Blocked)?;
                scenario.clone()
            }
            (Some(scenario), None) if self.options().has_base_url => scenario.clone(),
            (None, Some(first_url)) => Arc::new(self.shared.build_scenario(first_url)?),
            _ => fail!("no page is open. Call browser_navigate first"),
        };
        if self.shared.is_locked_out.load(Ordering::Relaxed) && !scenario.disposable {
            fail!(
                "the app refused the sign-in in `setup`, and trying again could lock the account"
            );
        }
        let Ok(permit) = self.shared.browser_permits.clone().try_acquire_owned() else {
            fail!("{MAX_BROWSERS} other clients have a browser open. Try again once one has closed")
        };
        let McpOptions { browser, output_directory: out, notify: announce, .. } = self.options();
        let launcher =
            Launcher::new(browser.clone(), std::slice::from_ref(&scenario), *announce).await?;
        let options = SessionOptions {
            downloads: std::path::absolute(out.join("downloads")).ok(),
            ..SessionOptions::default()
        };
        let (app, session) = tokio::join!(
            self.shared.get_or_start_app(),
            launcher.open_session(&scenario, "", &[], options)
        );
        let mut session = app.and(session.map_err(StepError::Internal))?;
        if target_url.is_none() || !scenario.setup.is_empty() {
            let mut agent = Agent::new(&mut session, &self.plan_cache, &drop);
            let Verdict { status, reason } = agent.prepare_app(true).await;
            self.shared.is_locked_out.fetch_or(agent.is_sign_in_rejected, Ordering::Relaxed);
            if status != Status::Passed {
                fail!("the app could not be opened and set up: {}", session.redact_text(&reason));
            }
        }
        session.set_remote_policy(self.remote_policy.clone());
        session.enable_event_log();
        session.enable_sign_in_capture();
        let (conversation_state, log) = Default::default();
        self.recording = Some(SessionRecording {
            session,
            conversation_state,
            log,
            sign_in: None,
            launcher,
            _permit: permit,
        });
        Ok(())
    }

    /// Fixes the fence at the first URL that loads. Closes the browser if that URL failed to load.
    pub fn commit_fence(&mut self, has_opened: bool) {
        match &self.recording {
            Some(recording) if self.fenced_scenario.is_none() && has_opened => {
                self.fenced_scenario = Some(recording.session.scenario().clone())
            }
            _ if self.fenced_scenario.is_none() => self.recording = None,
            _ => {}
        }
    }

    pub fn close(&mut self) {
        if let Some(SessionRecording { session, log, .. }) = &self.recording.take() {
            self.last_recording = Some((
                session.scenario().clone(),
                session.get_partial_trace(),
                log.to_redacted(session),
            ));
        }
        if let Err(error) = self.plan_cache.save() {
            (self.options().notify)(&format!("Cannot save the plan cache: {error:#}"));
        }
    }
}

/// Finalises the record of a tool call. Removes a failed sentence that recorded no steps. One that
/// failed partway keeps its steps, since the page's state depends on them.
fn finalize_sentence(session: &mut Session) {
    session.collect_events();
    let recorder = session.recorder_mut();
    recorder.clear_snapshots();
    let trace = recorder.trace();
    let Some((group, result)) = trace.flow.step_groups.last().zip(trace.timeline.last()) else {
        return;
    };
    match result.status {
        Status::Passed => {}
        _ if group.steps.is_empty() => drop(recorder.remove_last_sentence()),
        _ => {
            let sentence = format!("The part that worked of: {}", result.sentence);
            recorder.amend_last_sentence(sentence, Status::Passed);
        }
    }
}
