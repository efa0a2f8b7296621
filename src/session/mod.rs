//! Executes actions: each is checked by the policy, sent to the browser and recorded in the trace.
//!
//! [`Session`] is a facade over these components; `browsing` and `recording` hold the rest of its
//! interface.
//!
//! | Module | Component | Responsibility |
//! | --- | --- | --- |
//! | `policy` | `ActionAuthorizer`, `PolicyEnforcer` | every permission check |
//! | `recorder` | [`Recorder`] | the trace, variables, tab indices and a spec's waits |
//! | `driver` | `PageDriver` | the browser context, snapshots and screenshots |
//! | `events` | `EventCollector` | requests, page errors, dialogs and downloads |
//! | `executor` | `ActionExecutor` | performs an action and observes its effect |
//! | `assertions` | `AssertionEvaluator` | evaluates an assertion as a spec would |
//!
//! Callers get unredacted page text. Everything that is stored or displayed is redacted here.

mod assertions;
mod browsing;
mod devices;
mod driver;
mod effect;
mod error;
mod events;
mod executor;
mod policy;
mod recorder;
mod recording;
mod text_match;
mod url_match;

use std::{path::PathBuf, sync::Arc, time::Instant};

use url::Url;

pub(crate) use self::error::fail;
use self::{
    assertions::AssertionEvaluator,
    driver::PageDriver,
    events::EventCollector,
    executor::{ActionExecutor, ExecutorState},
    policy::{ActionAuthorizer, PolicyEnforcer},
};
pub use self::{
    devices::{list_devices, resolve_screen},
    driver::{
        DriverTab, FetchedPage, LayoutMeasurements, PreviewFrame, PreviewListener, TabSummary,
    },
    effect::ActionEffect,
    error::{Result, StepError},
    events::{EventLog, ObservedEvents, PageEvents},
    executor::SignIn,
    policy::{
        Authorization, ConfirmCallback, GENERATED_PASSWORD_PREFIX, MODIFIERS, OpenDialog,
        RemoteClientPolicy,
    },
    recorder::{Recorder, TracePosition},
};
pub use crate::browser::{ScreenshotArea, SettleMode, StorageState};
use crate::{
    browser::Browser,
    guard::Guard,
    scenario::{Guardrail, Scenario, Secret},
    trace::{Denial, Status, UNIQUE, Verdict},
};

#[derive(Clone, Default)]
pub struct SessionOptions {
    pub downloads: Option<PathBuf>,
    /// Asks the user to confirm a high-risk control. `None` denies it.
    pub confirm: Option<ConfirmCallback>,
    pub max_actions: Option<u64>,
    /// The user operates the browser manually.
    pub is_manual: bool,
    pub preview_listener: Option<Arc<dyn PreviewListener>>,
}

/// An isolated browser context and the trace of its actions.
pub struct Session {
    driver: PageDriver,
    enforcer: Arc<PolicyEnforcer>,
    authorizer: ActionAuthorizer,
    recorder: Recorder,
    events: EventCollector,
    executor_state: ExecutorState,
    scenario: Arc<Scenario>,
    /// The screenshot taken when the app rejected the step that failed the goal.
    rejection_screenshot: Option<Vec<u8>>,
}

impl Session {
    pub async fn open(
        browser: &Browser,
        mut scenario: Arc<Scenario>,
        name: &str,
        rules: &[Guardrail],
        options: SessionOptions,
    ) -> anyhow::Result<Self> {
        let opened_at = Instant::now();
        // The user's own session is protected even if the caller did not set `own_browser`.
        if scenario.access.own_browser != browser.is_user_browser() {
            Arc::make_mut(&mut scenario).access.own_browser = browser.is_user_browser();
        }
        let guard = Guard::new(&scenario, rules);
        let enforcer = Arc::new(PolicyEnforcer::new(guard, scenario.clone(), options.is_manual));
        let driver = PageDriver::open(browser, &scenario, &options, enforcer.clone()).await?;
        Ok(Session {
            driver,
            authorizer: ActionAuthorizer::new(
                enforcer.clone(),
                options.confirm,
                options.max_actions,
            ),
            recorder: Recorder::new(name, scenario.secrets.clone(), opened_at),
            events: EventCollector::new(enforcer.clone(), scenario.access.own_browser),
            executor_state: ExecutorState::default(),
            enforcer,
            scenario,
            rejection_screenshot: None,
        })
    }

    fn as_executor(&mut self) -> ActionExecutor<'_> {
        ActionExecutor {
            state: &mut self.executor_state,
            driver: &mut self.driver,
            recorder: &mut self.recorder,
            events: &mut self.events,
            authorizer: &mut self.authorizer,
            enforcer: &self.enforcer,
            scenario: &self.scenario,
        }
    }

    pub fn scenario(&self) -> &Arc<Scenario> {
        &self.scenario
    }

    /// Copies the unique token and drop-down options of `earlier`, whose records still exist.
    pub fn inherit_state(&mut self, earlier: &Session) {
        let unique_token = earlier.recorder.variables.get_unique_token();
        self.recorder.variables.set_value(UNIQUE, unique_token.into());
        self.driver.dropdown_options.clone_from(&earlier.driver.dropdown_options);
    }

    /// Adds `secrets` to those of the scenario. A variable that is known keeps its value.
    pub fn register_secrets(&mut self, secrets: Vec<Secret>) {
        for secret in secrets {
            if !self.scenario.secrets.iter().any(|known| known.variable == secret.variable) {
                self.enforcer.lock_redactor().register_secret(&secret.variable, &secret.value);
                self.recorder.variables.add_secret(secret.clone());
                Arc::make_mut(&mut self.scenario).secrets.push(secret);
            }
        }
    }

    /// Applies `policy` to all later steps, which come from a remote client.
    pub fn set_remote_policy(&mut self, policy: RemoteClientPolicy) {
        self.authorizer.set_remote_policy(policy);
    }

    /// Allows `action_count` further actions, or any number for `None`.
    pub fn set_action_budget(&mut self, action_count: Option<u64>) {
        let performed_count = self.recorder.trace().usage.actions;
        self.authorizer.set_max_actions(action_count.map(|count| performed_count + count));
    }

    pub fn has_reached_action_limit(&self) -> bool {
        self.authorizer.has_reached_action_limit(self.recorder.trace().usage.actions)
    }

    pub fn may_fetch(&self, url: &Url) -> bool {
        self.enforcer.may_fetch(url)
    }

    /// Returns the denial for a search that needed the suppressed write of the control `label`.
    pub fn explain_suppressed_write(&self, label: &str) -> Denial {
        self.enforcer.explain_suppressed_write(label)
    }

    pub fn is_app_origin(&self, url: &Url) -> bool {
        self.enforcer.guard().is_app_origin(url)
    }

    /// Formats `url` for a flow: as a path on the app's origin, otherwise as an absolute URL.
    pub fn format_flow_url(&self, url: &Url) -> String {
        let is_path = self.is_app_origin(url) && !url.path().starts_with("//");
        if is_path { &url[url::Position::BeforePath..] } else { url.as_str() }.to_owned()
    }

    /// Returns the status and reason for a goal that ended with `step_error`.
    pub fn classify_error(&self, step_error: &StepError) -> Verdict {
        let (status, reason) = match step_error {
            StepError::Blocked(denial) => {
                return Verdict::new(
                    Status::Blocked,
                    format!("qa may not {}: {}", denial.operation, denial.rule),
                );
            }
            StepError::Internal(error) => (Status::Error, format!("{error:#}")),
            StepError::Failed(reason) => (Status::Failed, reason.clone()),
            StepError::Covered(cover) => (
                Status::Failed,
                format!("the control is covered by {}", self.driver.describe_element(*cover)),
            ),
            StepError::Stale => (Status::Failed, "the page kept changing under qa".into()),
        };
        if let Some(failure) = self.driver.proxy.take_proxy_failure() {
            return Verdict::new(Status::Error, format!("{reason}\nThe likely cause: {failure}"));
        }
        if status == Status::Error {
            return Verdict::new(status, reason);
        }
        if let Some(Denial { rule, operation }) = &self.enforcer.get_first_resource_denial() {
            let cause = format!(
                "This may be the guard's doing: it did not let the page {operation} ({rule})."
            );
            return Verdict::new(Status::Blocked, format!("{reason}\n{cause}"));
        }
        if !self.has_blocked_resources() {
            return Verdict::new(status, reason);
        }
        let origins = self.recorder.trace().blocked_origins.join(", ");
        Verdict::new(
            Status::Blocked,
            format!(
                "{reason}\nThis may be the fence's doing: it refused {origins}. If the app needs them, list them under `origins`."
            ),
        )
    }
}
