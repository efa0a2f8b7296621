//! Decides which entered values are secrets, and keeps secrets out of untrusted origins' fields.

use std::sync::Arc;

use url::Url;

use super::{
    enforcer::{PolicyEnforcer, build_secret_denial},
    interaction::is_search_field,
};
use crate::{
    browser::ElementState,
    page::{Element, Page},
    scenario::is_sensitive_entry,
    trace::{Denial, SecretSource},
};

/// The prefix of a password that is generated from the run's unique token. Not a secret.
pub const GENERATED_PASSWORD_PREFIX: &str = "Made-up-7-";

/// A value that became a secret when a step used it.
pub struct TypedSecret {
    pub source: SecretSource,
    /// Tells the user which variable the spec reads.
    pub note: String,
}

/// Authorises text entry, and registers the secrets that it finds.
pub(super) struct EntryPolicy {
    enforcer: Arc<PolicyEnforcer>,
    secret_count: usize,
    new_secrets: Vec<TypedSecret>,
}

impl EntryPolicy {
    pub fn new(enforcer: Arc<PolicyEnforcer>) -> Self {
        EntryPolicy { enforcer, secret_count: 0, new_secrets: Vec::new() }
    }

    /// Authorises entering `value` into `field`. A password field's value becomes a secret, unless
    /// it was generated from `unique_token`.
    pub fn authorize_entry(
        &mut self,
        page: Option<&Page>,
        field: &ElementState,
        value: &str,
        unique_token: &str,
    ) -> Result<(), Denial> {
        if let Some(element) = field.element_id.and_then(|id| page?.find(id)) {
            self.record_entry(element, value);
            let step = self.enforcer.permissions.lock().step.clone().unwrap_or_default();
            self.enforcer.guard.controls().check_entry(&step, element.label())?;
        }
        let is_generated = value
            .strip_prefix(GENERATED_PASSWORD_PREFIX)
            .is_some_and(|rest| rest.starts_with(unique_token));
        if field.password && !is_generated && !value.is_empty() {
            self.register_password(value);
        }
        let is_secret = self.is_confined_secret(value, field.password);
        if is_secret
            && !Url::parse(&field.origin)
                .is_ok_and(|origin| self.enforcer.guard.is_trusted(&origin))
        {
            return Err(build_secret_denial(&field.origin));
        }
        let mut state = self.enforcer.state.lock();
        state.secret_typed |= is_secret;
        state.typed_values.extend((!is_secret).then(|| value.to_owned()));
        Ok(())
    }

    /// Returns whether `value` holds a secret that only a trusted origin may receive.
    fn is_confined_secret(&self, value: &str, is_password_field: bool) -> bool {
        let unconfined = self.enforcer.state.lock().unconfined_secrets.clone();
        let redactor = self.enforcer.redactor.lock();
        match redactor.find_variable(value) {
            Some(variable) => {
                is_password_field || !unconfined.iter().any(|known| known == variable)
            }
            None if redactor.contains_secret(value) => {
                redactor.contains_secret_except(value, &unconfined)
            }
            None => redactor.needs_redaction(value),
        }
    }

    /// Records that `value` is entered into `field`, whose label or markup may mark it as
    /// sensitive.
    fn record_entry(&mut self, field: Element<'_>, value: &str) {
        let mut permissions = self.enforcer.permissions.lock();
        permissions.interaction.is_entry = !is_search_field(field);
        // A value that qa generated is not a secret, and no variable could supply it.
        let is_given = permissions.step.is_some()
            && (self.enforcer.is_remote()
                || self.enforcer.scenario.collect_input_values().contains(&value));
        drop(permissions);
        let mut labels = field.hints.split(' ').chain([field.label()]);
        if is_given
            && field.input != "password"
            && labels.any(|label| is_sensitive_entry(label, value))
        {
            self.register_unconfined_secret(value);
        }
    }

    /// Registers `value` as a secret, unless it is redacted already.
    fn register_password(&mut self, value: &str) {
        let redactor = self.enforcer.redactor.lock();
        let is_known = redactor.find_variable(value).is_some() || redactor.needs_redaction(value);
        drop(redactor);
        if !is_known {
            self.register_secret("QA_TYPED_PASSWORD", value, "A value went into a password field.");
        }
    }

    /// Registers `value` as a secret that may go to any origin inside the fence.
    pub fn register_unconfined_secret(&mut self, value: &str) {
        if self.enforcer.redactor.lock().find_variable(value).is_some() {
            return;
        }
        let variable = self.register_secret(
            "QA_TYPED_SECRET",
            value,
            "A step used a token, a code or card data.",
        );
        self.enforcer.state.lock().unconfined_secrets.push(variable);
    }

    /// Redacts `value` from now on, and returns the variable from which specs read it.
    fn register_secret(&mut self, variable_prefix: &str, value: &str, reason: &str) -> String {
        self.secret_count += 1;
        let variable = format!("{variable_prefix}_{}", self.secret_count);
        self.enforcer.redactor.lock().register_secret(&variable, value);
        tracing::debug!(variable, reason, "registered a typed value as a secret");
        let typed_value =
            self.enforcer.scenario.collect_input_values().iter().position(|typed| *typed == value);
        self.new_secrets.push(TypedSecret {
            source: SecretSource { variable: variable.clone(), typed_value },
            note: format!("{reason} The spec reads it from {variable}."),
        });
        variable
    }

    pub fn take_new_secrets(&mut self) -> Vec<TypedSecret> {
        std::mem::take(&mut self.new_secrets)
    }
}
