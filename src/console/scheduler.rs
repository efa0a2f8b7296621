//! Adds and resumes schedules, and polls the history for due ones and for external changes.

use std::time::Duration;

use jiff::Timestamp;

use super::{
    Console,
    error::{HttpError, Result},
    intake::validate_and_mask,
    log_history_error,
};
use crate::{
    history::{MaskedRequest, Recurrence, RunHistory, RunRequest, ScheduleStart},
    scenario::Secret,
};

/// The interval for polling schedules and changes by other processes. The wall clock is read on
/// each poll, because a long sleep would not count time during which the machine was suspended.
const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// Schedules `request`. `variables` names an environment variable for each inline secret.
pub(super) fn add_schedule(
    history: &RunHistory,
    request: &RunRequest,
    inherited_secrets: &[Secret],
    recurrence: &Recurrence,
    variables: &[&str],
) -> Result<()> {
    let MaskedRequest { mut request, inline_secrets } =
        validate_and_mask(request, 1, inherited_secrets)?;
    let expired_error =
        || HttpError::invalid_field("start", "That time has passed. Choose a later one.");
    let mut start = ScheduleStart::DueAt(
        recurrence.get_next_due_time(Timestamp::now()).ok_or_else(expired_error)?,
    );
    if !inline_secrets.is_empty() && inline_secrets.len() != variables.len() {
        return Err(HttpError::invalid_field("variables", match inline_secrets.len() {
                1 => "This holds a password, and qa stores none. Name an environment variable for it.".into(),
                count => format!("This holds {count} passwords, and qa stores none. Name an environment variable for each, in order."),
            }));
    }
    for (secret, name) in inline_secrets.iter().zip(variables) {
        let is_valid_name = name.starts_with(|character: char| !character.is_ascii_digit())
            && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
        if !is_valid_name || inline_secrets.iter().any(|other| other.value == *name) {
            let message = "Give the variable's name, such as SHOP_PASSWORD, and not its value.";
            return Err(HttpError::invalid_field("variables", message));
        }
        match std::env::var(name) {
            Ok(value) if value == secret.value => {}
            Ok(_) => {
                let message = format!("{name} holds another value than the one that you typed.");
                return Err(HttpError::invalid_field("variables", message));
            }
            Err(_) => {
                let reason = format!("Start the console with {name} set, then resume.");
                start = ScheduleStart::Paused { reason };
            }
        }
        request.rename_variable(&secret.variable, name);
    }
    Ok(history.schedules().add_schedule(&request, recurrence, start)?)
}

pub(super) fn resume_schedule(history: &RunHistory, id: i64) -> Result<()> {
    let schedule =
        history.schedules().get_schedule(id)?.ok_or_else(|| HttpError::not_found("schedule"))?;
    validate_and_mask(&schedule.request, 1, &[])?;
    let expired_error = || HttpError::conflict("Its time has passed. Run it now, or delete it.");
    let next = schedule.recurrence.get_next_due_time(Timestamp::now()).ok_or_else(expired_error)?;
    Ok(history.schedules().set_next_due_time(id, Some(next))?)
}

/// Polls until the console shuts down.
pub(super) fn run_scheduler(console: &Console) {
    console.history.log_pruner().prune_logs(Timestamp::now()).inspect_err(log_history_error).ok();
    let (mut last_version, mut has_warned) = (console.history.get_data_version().ok(), false);
    let mut last_step_log_size = 0;
    while !console.shutdown.is_cancelled() {
        let step_log_size = console.history.get_external_step_log_size().unwrap_or_default();
        if std::mem::replace(&mut last_step_log_size, step_log_size) != step_log_size {
            console.live.invalidate_steps();
        }
        let version = console.history.get_data_version().ok();
        let queued = console.history.schedules().enqueue_due_schedules(Timestamp::now());
        let has_changed =
            queued.and_then(|queued| Ok(queued | console.history.recover_interrupted_runs()?));
        if version != last_version || has_changed.as_ref().is_ok_and(|has_changed| *has_changed) {
            console.notify_changed();
        }
        has_changed
            .as_ref()
            .err()
            .filter(|_| !has_warned)
            .inspect(|error| log_history_error(error));
        (last_version, has_warned) = (version, has_changed.is_err());
        std::thread::sleep(POLL_INTERVAL);
    }
}
