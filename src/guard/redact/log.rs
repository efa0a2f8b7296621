//! The redactor for diagnostic logs, which holds the values of every other `Redactor`.
//!
//! A log line can be written on any thread, while a session's redactor is locked, or after its
//! session has ended. So values are copied here as they are registered, and never removed.

use std::sync::OnceLock;

use parking_lot::Mutex;

use super::{Redactor, SensitiveValue};

/// Unset while logging is off, so that no secret outlives its session.
static LOG_REDACTOR: OnceLock<Mutex<Redactor>> = OnceLock::new();

/// Starts collecting the values that any `Redactor` registers, and returns the redactor that has
/// them. No code may log while it holds the lock.
pub fn enable_log_redactor() -> &'static Mutex<Redactor> {
    LOG_REDACTOR.get_or_init(Mutex::default)
}

pub(super) fn register_value(sensitive: &SensitiveValue) {
    if let Some(redactor) = LOG_REDACTOR.get() {
        redactor.lock().insert_value(sensitive.clone());
    }
}
