//! Authorises an action before it starts.

use std::{path::Path, sync::Arc, time::Instant};

use url::Url;

use super::{
    enforcer::PolicyEnforcer,
    entry::{EntryPolicy, TypedSecret},
    permissions::{Authorization, ConfirmCallback},
    press::{PressTarget, authorize_press},
    remote::{RemoteClientPolicy, check_key, check_text, check_upload, to_remote_denial},
    sign_out::check_sign_out,
};
use crate::{
    browser::{BrowserContext, ElementState},
    guard::is_sign_out_url,
    page::{ElementId, Page},
    scenario::find_url_tokens,
    session::error::{Result, fail},
    trace::Denial,
};

/// The checks that precede an action. Each returns `StepError::Blocked` for a denial.
pub struct ActionAuthorizer {
    enforcer: Arc<PolicyEnforcer>,
    entry_policy: EntryPolicy,
    confirm: Option<ConfirmCallback>,
    max_actions: Option<u64>,
    last_action_at: Option<Instant>,
}

impl ActionAuthorizer {
    pub fn new(
        enforcer: Arc<PolicyEnforcer>,
        confirm: Option<ConfirmCallback>,
        max_actions: Option<u64>,
    ) -> Self {
        let entry_policy = EntryPolicy::new(enforcer.clone());
        ActionAuthorizer { enforcer, entry_policy, confirm, max_actions, last_action_at: None }
    }

    /// Applies `policy` to all later steps, which come from a remote client.
    pub fn set_remote_policy(&mut self, policy: RemoteClientPolicy) {
        self.confirm = Some(policy.confirm.clone());
        self.enforcer.remote_policy.get_or_init(|| policy);
    }

    pub fn set_max_actions(&mut self, max_actions: Option<u64>) {
        self.max_actions = max_actions;
    }

    pub fn has_reached_action_limit(&self, action_count: u64) -> bool {
        self.max_actions.is_some_and(|limit| action_count >= limit)
    }

    pub fn last_action_at(&self) -> Option<Instant> {
        self.last_action_at
    }

    /// Applies the action limit and the rate limit, then grants the permissions of `authorization`.
    /// `action_count` is the number of earlier actions.
    pub async fn begin_action(
        &mut self,
        authorization: &Authorization,
        action_count: u64,
    ) -> Result<()> {
        if self.has_reached_action_limit(action_count) {
            fail!("the limit of {action_count} actions (--max-steps) was reached");
        }
        if let (Some(interval), Some(last)) =
            (self.enforcer.guard.get_action_interval(), self.last_action_at)
        {
            tokio::time::sleep(interval.saturating_sub(last.elapsed())).await;
        }
        self.last_action_at = Some(Instant::now());
        *self.enforcer.permissions.lock() = authorization.into();
        self.enforcer.state.lock().pending_origins.clear();
        Ok(())
    }

    /// Authorises opening `url`. Follow it with `authorize_remote_navigation`.
    pub fn authorize_url(&mut self, url: &Url) -> Result<()> {
        self.enforcer.guard.check_navigation(url)?;
        self.enforcer.state.lock().allowed_opener = None;
        if is_sign_out_url(url) {
            check_sign_out(&self.enforcer, format!("visit {}", url.path()))?;
        }
        // The URL tokens of a scenario are already registered when it is loaded.
        if self.enforcer.is_remote() {
            for span in find_url_tokens(url.as_str()) {
                self.entry_policy.register_unconfined_secret(&url.as_str()[span]);
            }
        }
        if !self.enforcer.state.lock().secret_typed {
            self.enforcer.redactor.lock().record_public_url(url);
        }
        Ok(())
    }

    /// Authorises a remote client's navigation to `url` by the rules for a link.
    pub async fn authorize_remote_navigation(&self, url: &Url) -> Result<()> {
        let decision =
            self.enforcer.guard.controls().check_control_risk(&[], Some(url.as_str()), None);
        let Some(denial) = decision.err().filter(|_| self.enforcer.is_remote()) else {
            return Ok(());
        };
        let denial =
            Denial { operation: format!("visit {}", url.path()), ..to_remote_denial(denial) };
        match self.enforcer.request_override(&denial, self.confirm.clone()).await {
            true => Ok(()),
            false => Err(denial.into()),
        }
    }

    pub async fn authorize_press(
        &self,
        context: &BrowserContext,
        target: &PressTarget<'_>,
        opener: Option<String>,
    ) -> Result<()> {
        authorize_press(&self.enforcer, self.confirm.clone(), context, target, opener).await
    }

    /// Removes and returns the label of the allowed control that the last action pressed.
    pub fn take_allowed_opener(&self) -> Option<String> {
        self.enforcer.state.lock().allowed_opener.take()
    }

    /// Authorises entering `value` into `element`, which has `state`.
    pub fn authorize_entry(
        &mut self,
        page: Option<&Page>,
        element: ElementId,
        state: &ElementState,
        value: &str,
        unique_token: &str,
    ) -> Result<()> {
        self.entry_policy.authorize_entry(page, state, value, unique_token)?;
        page.filter(|_| self.enforcer.is_remote())
            .map_or(Ok(()), |page| check_text(page, element, value))
    }

    pub fn authorize_key(&self, chord: &str) -> Result<()> {
        if self.enforcer.is_remote() { check_key(chord) } else { Ok(()) }
    }

    /// Returns whether an activating key may be sent although its target did not take the focus. It
    /// would go to a control that the guard has not evaluated.
    pub fn allows_unfocused_activation(&self) -> bool {
        !self.enforcer.is_remote()
    }

    pub fn authorize_upload(&self, file: &Path) -> Result<()> {
        let Some(policy) = self.enforcer.remote_policy.get() else { return Ok(()) };
        check_upload(policy, self.enforcer.scenario.get_directory(), file)
    }

    /// Returns the secrets that `authorize_url` and `authorize_entry` registered since the last
    /// call.
    pub fn take_new_secrets(&mut self) -> Vec<TypedSecret> {
        self.entry_policy.take_new_secrets()
    }
}
