//! The policy state that the session shares with the browser's interception callbacks.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, OnceLock},
};

use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};
use url::Url;

use super::{
    interaction::Interaction,
    page_report::PendingOrigins,
    permissions::{ActionPermissions, ConfirmCallback},
    remote::RemoteClientPolicy,
};
use crate::{
    guard::{Guard, Initiator, Redactor, SUPPRESS_RULE, format_allow_line, is_sign_out_url},
    scenario::Scenario,
    trace::Denial,
};

const SECRET_RULE: &str = "Secrets go only to the app's origin and to `trusted_origins`";

pub struct DenialRecord {
    pub denial: Denial,
    /// The denial blocks the action itself, not only a subresource of the page.
    pub blocks_action: bool,
}

/// The allowed and blocked requests since the log was last drained.
#[derive(Default)]
pub struct RequestLog {
    /// The method and URL of each allowed write.
    pub writes: Vec<(String, Url)>,
    /// The writes that a spec must suppress too. A fragment names a shared endpoint's operation.
    pub suppressed_writes: Vec<(String, Url)>,
    /// A write was suppressed whose response the page may await, unlike a beacon's.
    pub has_suppressed_awaited_write: bool,
    pub denials: Vec<DenialRecord>,
    /// The blocked URLs, each with the rule that blocked it.
    pub blocked_urls: Vec<(Url, String)>,
}

pub struct PolicyEnforcer {
    pub(super) guard: Guard,
    pub(super) redactor: Mutex<Redactor>,
    pub(super) permissions: Mutex<ActionPermissions>,
    pub(super) request_log: Mutex<RequestLog>,
    pub(super) state: Mutex<EnforcerState>,
    /// Set when steps come from a remote client's model.
    pub(super) remote_policy: OnceLock<RemoteClientPolicy>,
    pub(super) scenario: Arc<Scenario>,
    pub(super) is_manual: bool,
}

#[derive(Default)]
pub(super) struct EnforcerState {
    pub secret_typed: bool,
    /// The WebSockets that could carry a write.
    pub sockets: HashSet<String>,
    /// The last action pressed this control because `allow` names it.
    pub allowed_opener: Option<String>,
    /// A dialog was open already at the last press.
    pub pressed_in_dialog: bool,
    /// The first denial of a resource that the page may have needed.
    pub first_resource_denial: Option<Denial>,
    /// Typed non-secret values. An app may store them in a cookie, where they are not tokens.
    pub typed_values: HashSet<String>,
    /// The variables of the secrets that may go to any origin inside the fence.
    pub unconfined_secrets: Vec<String>,
    /// Maps a control's label to the `reads` pattern of its first suppressed POST.
    pub suppressed_posts: HashMap<String, String>,
    pub pending_origins: PendingOrigins,
    /// A step requested the current page, which authorises the page's own requests.
    pub is_page_requested: bool,
    /// Every write suppressed so far. Apps retry a failed write on their next load.
    pub suppression_history: HashSet<(String, Url)>,
}

impl PolicyEnforcer {
    pub fn new(guard: Guard, scenario: Arc<Scenario>, is_manual: bool) -> Self {
        let mut redactor = Redactor::new(&scenario.secrets);
        redactor.record_public_url(&scenario.url);
        let initiator = if is_manual { Initiator::Step } else { Initiator::Autonomous };
        PolicyEnforcer {
            guard,
            redactor: Mutex::new(redactor),
            permissions: Mutex::new(ActionPermissions {
                initiator,
                step: None,
                dialog_response: None,
                interaction: Interaction::default(),
            }),
            request_log: Mutex::default(),
            state: Mutex::new(EnforcerState {
                unconfined_secrets: scenario.unconfined_secrets.clone(),
                ..EnforcerState::default()
            }),
            remote_policy: OnceLock::new(),
            scenario,
            is_manual,
        }
    }

    pub fn guard(&self) -> &Guard {
        &self.guard
    }

    pub fn lock_redactor(&self) -> MutexGuard<'_, Redactor> {
        self.redactor.lock()
    }

    /// Returns whether steps come from a remote client.
    pub fn is_remote(&self) -> bool {
        self.remote_policy.get().is_some()
    }

    /// Returns whether the action in progress executes a user's step.
    pub fn has_step(&self) -> bool {
        self.permissions.lock().step.is_some()
    }

    pub fn is_signing_in(&self) -> bool {
        self.permissions.lock().initiator == Initiator::SignIn
    }

    /// Returns whether the page has opened a WebSocket that could carry a write.
    pub fn has_writable_socket(&self) -> bool {
        !self.state.lock().sockets.is_empty()
    }

    /// Returns whether `url` may be fetched without a step.
    pub fn may_fetch(&self, url: &Url) -> bool {
        let guard = &self.guard;
        guard.is_app_origin(url) && guard.check_navigation(url).is_ok() && !is_sign_out_url(url)
    }

    /// Returns the permission of the action in progress, as `browser/page/writes.js` takes it.
    pub fn get_page_permission(&self) -> Value {
        let ActionPermissions { initiator, interaction, .. } = &*self.permissions.lock();
        let signs_in = *initiator == Initiator::SignIn
            || *initiator == Initiator::Step && interaction.signs_in;
        let may_write = match self.guard.get_read_only_rule() {
            Some(_) => signs_in,
            None => signs_in || *initiator == Initiator::Step || self.scenario.disposable,
        };
        // Signing in enters nothing that an autosave should store.
        json!({
            "mayWrite": may_write,
            "isEntry": interaction.is_entry && !signs_in,
            "maySubmit": interaction.may_submit && !signs_in,
        })
    }

    /// Registers the `value` of each cookie or storage entry in `entries` for redaction.
    pub fn register_tokens<'a>(&self, entries: impl IntoIterator<Item = &'a Value>) {
        let values = entries.into_iter().filter_map(|entry| entry["value"].as_str());
        values.for_each(|value| self.register_token(value));
    }

    /// Registers `value` for redaction, unless it was typed as a non-secret value.
    pub(super) fn register_token(&self, value: &str) {
        if !self.state.lock().typed_values.contains(value.trim_matches('"')) {
            self.redactor.lock().register_token(value);
        }
    }

    pub fn record_denial(&self, denial: Denial, blocks_action: bool) {
        tracing::debug!(rule = denial.rule, blocks_action, "denied an operation");
        let records = &mut self.request_log.lock().denials;
        if blocks_action || !records.iter().any(|record| record.denial == denial) {
            records.push(DenialRecord { denial, blocks_action });
        }
    }

    /// Returns whether a logged denial blocks the action in progress.
    pub fn is_action_blocked(&self) -> bool {
        self.request_log.lock().denials.iter().any(|record| record.blocks_action)
    }

    pub fn take_request_log(&self) -> RequestLog {
        std::mem::take(&mut *self.request_log.lock())
    }

    /// Stores the `denial` of a resource that the page may have needed, if it is the first.
    pub fn record_resource_denial(&self, denial: Denial) {
        self.state.lock().first_resource_denial.get_or_insert(denial);
    }

    pub fn get_first_resource_denial(&self) -> Option<Denial> {
        self.state.lock().first_resource_denial.clone()
    }

    /// Returns the denial for a search that needed the suppressed write of the control `label`.
    pub fn explain_suppressed_write(&self, label: &str) -> Denial {
        let operation = format!("let \"{label}\" write");
        if let Some(rule) = self.guard.get_read_only_rule() {
            return Denial { rule: rule.into(), operation };
        }
        let allow = format_allow_line(label);
        let suggestion = match self.state.lock().suppressed_posts.get(label) {
            Some(pattern) => format!(
                "If {pattern} only reads, add `reads: [{}]`. To permit a write, add {allow}",
                serde_json::Value::from(pattern.as_str())
            ),
            None => format!("To permit this one, add {allow}"),
        };
        Denial { rule: format!("{SUPPRESS_RULE}. {suggestion}"), operation }
    }

    /// Prompts the user through `confirm`, and returns whether they override `denial`.
    pub(super) async fn request_override(
        &self,
        denial: &Denial,
        confirm: Option<ConfirmCallback>,
    ) -> bool {
        let question = self.redactor.lock().redact_text(&format!("May qa {}?", denial.operation));
        let prompt = move || confirm.is_some_and(|confirm| confirm(&question));
        tokio::task::spawn_blocking(prompt).await.unwrap_or(false)
    }
}

pub(super) fn build_secret_denial(origin: &str) -> Denial {
    Denial { rule: SECRET_RULE.into(), operation: format!("send a secret to {origin}") }
}
