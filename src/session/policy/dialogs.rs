//! Decides whether a JavaScript dialog is accepted.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use tokio::sync::oneshot;

use super::{
    enforcer::PolicyEnforcer,
    remote::{OpenDialog, to_remote_denial},
};
use crate::trace::Denial;

/// Returns whether to accept the dialog, and the prompt text.
pub(super) fn decide_dialog(
    enforcer: &PolicyEnforcer,
    kind: &str,
    message: &str,
) -> (bool, Option<String>) {
    let permissions = enforcer.permissions.lock().clone();
    match (kind, &permissions.dialog_response, &permissions.step) {
        ("alert", ..) => (true, None),
        ("confirm" | "prompt", answer, step)
            if answer
                .as_ref()
                .map_or(step.is_some() && kind == "confirm", |(accepts, _)| *accepts)
                && let Err(denial) = enforcer.guard.controls().check_dialog(message) =>
        {
            enforcer.record_denial(denial, true);
            (false, None)
        }
        (_, Some(answer), _) => answer.clone(),
        ("beforeunload", ..) => (true, None),
        ("confirm", None, Some(step)) => {
            match enforcer.guard.controls().check_control_risk(&[message.into()], None, Some(step))
            {
                Ok(()) => (true, None),
                Err(denial) => {
                    enforcer.record_denial(denial, true);
                    (false, None)
                }
            }
        }
        _ => {
            // Without a step, a dismissed `confirm` counts as a suppressed write.
            enforcer.request_log.lock().has_suppressed_awaited_write |= kind == "confirm";
            (false, None)
        }
    }
}

/// Forwards a dialog to the remote client. The guard evaluates an accepting response.
pub(super) fn forward_dialog(
    enforcer: Arc<PolicyEnforcer>,
    kind: &str,
    message: &str,
) -> Option<BoxFuture<'static, (bool, Option<String>)>> {
    let permissions = enforcer.permissions.lock().clone();
    let is_question = matches!(kind, "confirm" | "prompt") && permissions.step.is_some();
    let policy = enforcer.remote_policy.get().filter(|_| is_question)?.clone();
    let (kind, message) = (kind.to_owned(), message.to_owned());
    Some(Box::pin(async move {
        let redacted_message = enforcer.redactor.lock().redact_text(&message);
        let response = match permissions.dialog_response {
            Some(planned) => planned,
            None => {
                let (sender, receiver) = oneshot::channel();
                policy
                    .dialogs
                    .send(OpenDialog { kind, message: redacted_message, response_sender: sender })
                    .ok();
                receiver.await.unwrap_or_default()
            }
        };
        if response.0
            && let Err(denial) = enforcer.guard.controls().check_dialog(&message)
        {
            enforcer.record_denial(denial, true);
            return (false, None);
        }
        let operation = format!("accept the dialog {}", serde_json::Value::from(&*message));
        let opener = enforcer.state.lock().allowed_opener.clone();
        let decision =
            enforcer.guard.controls().check_control_risk(&[message], None, opener.as_deref());
        match decision.map_err(|denial| Denial { operation, ..to_remote_denial(denial) }) {
            Err(denial)
                if response.0
                    && !enforcer.request_override(&denial, Some(policy.confirm)).await =>
            {
                enforcer.record_denial(denial, true);
                (false, None)
            }
            _ => response,
        }
    }))
}
