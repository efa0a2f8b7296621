//! Detects that the app rejected an action, and clears the error if an assertion expects it.

use std::time::{Duration, Instant};

use super::{context::ActionContext, error_detection::find_app_error};
use crate::{
    page::Element,
    scenario::language::{Condition, MessageSeverity, Predicate},
    semantics::{
        busy::find_busy_indicator, lexicon::failure::is_correction_request,
        tone::classify_text_tone, words::TextQuery,
    },
    session::{ActionEffect, Result, Session, SettleMode, fail},
};

const POLL_INTERVAL: Duration = Duration::from_millis(50);

pub fn get_first_line(sentence: &str) -> &str {
    sentence.lines().next().unwrap_or("").trim_end_matches(['.', ':'])
}

/// Returns the instructions and constraints that `effect` added. Any other new text may be an
/// optimistic update.
fn list_explanations(effect: &ActionEffect) -> Vec<String> {
    let is_entered = |text: &str| {
        effect.before.visible_elements().any(|field| field.value.as_deref() == Some(text))
    };
    let is_explanation =
        |element: &Element| is_correction_request(element.text()) && !is_entered(element.text());
    effect
        .get_changes()
        .appeared
        .into_iter()
        .filter(is_explanation)
        .map(Element::to_single_line)
        .collect()
}

/// Returns whether `app_error` describes a request or an exception, not a message on the page.
fn is_technical_failure(app_error: &str) -> bool {
    app_error.contains(" was answered with status ")
        || app_error.contains(" failed with net::")
        || app_error.ends_with(" failed with a network error")
        || app_error.starts_with("its handler threw ")
}

/// Stores the app's rejection of the action with this `effect`, or that one may still arrive.
pub fn record_rejection(context: &mut ActionContext<'_>, effect: &ActionEffect) {
    context.rejection.app_error =
        find_app_error(effect, context.rejection.last_app_error.as_deref())
            .or_else(|| effect.failure.clone());
    context.rejection.last_app_error =
        context.rejection.app_error.clone().or(context.rejection.last_app_error.take());
    let is_page_status = context
        .rejection
        .app_error
        .as_ref()
        .is_none_or(|text| effect.has_loaded_page() && text.starts_with("GET "));
    context.rejection.explanations = (!is_page_status).then(|| list_explanations(effect));
    let is_unfinished =
        context.rejection.app_error.is_none() && is_unfinished(context.session, effect);
    tracing::debug!(
        is_rejected = context.rejection.app_error.is_some(),
        is_unfinished,
        "checked the action for an app error"
    );
    context.rejection.unfinished =
        is_unfinished.then(|| (effect.clone(), context.authorization.step.clone()));
}

fn is_unfinished(session: &Session, effect: &ActionEffect) -> bool {
    let pending = effect.settle_result.activity.pending;
    // The requests of a page load are not a response to the action.
    !effect.has_loaded_page()
        && pending.is_due_within(session.scenario().timeout)
        && (find_busy_indicator(&effect.after).is_some()
            || pending.is_awaiting_reply && effect.before.url == effect.after.url
            || pending.next_timer_ms.is_some() && !effect.is_visible())
}

/// Detects a rejection that has arrived since the last action returned.
pub async fn detect_late_rejection(context: &mut ActionContext<'_>) -> Result<()> {
    if let Some((mut effect, step)) = context.rejection.unfinished.take() {
        context.session.update_effect(&mut effect, SettleMode::Default).await?;
        record_rejection(context, &effect);
        match &mut context.rejection.unfinished {
            Some(unfinished) => unfinished.1 = step,
            None if context.rejection.app_error.is_some() => context.authorization.step = step,
            None => {}
        }
    }
    Ok(())
}

/// Waits, at the end of a goal, until the app has finished or rejected the last action.
pub async fn wait_for_last_action(context: &mut ActionContext<'_>) -> Result<()> {
    let deadline = Instant::now() + context.session.scenario().timeout;
    while context.rejection.unfinished.is_some() && Instant::now() < deadline {
        tokio::time::sleep(POLL_INTERVAL).await;
        detect_late_rejection(context).await?;
    }
    Ok(())
}

/// Finalises the earlier sentences as another action begins, unless a rejection is unresolved.
pub fn supersede_last_action(context: &mut ActionContext<'_>) {
    context.rejection.unfinished = None;
    if context.rejection.app_error.is_none() {
        context.rejection.explanations = None;
        context.reporter.flush_steps();
    }
}

pub fn fail_on_app_error(context: &ActionContext<'_>) -> Result<()> {
    match (&context.rejection.app_error, &context.authorization.step) {
        (Some(app_error), Some(step)) => fail!(
            "{}: the app refused: {app_error}\nIf that is the right behaviour, expect it, as in `An error is shown`.",
            get_first_line(step)
        ),
        _ => Ok(()),
    }
}

/// Clears the app error if `condition`, which holds with the value `actual`, expects it.
pub fn accept_expected_error(context: &mut ActionContext<'_>, condition: &Condition, actual: &str) {
    // The assertion states the expected outcome of the action, and that outcome has occurred.
    context.rejection.unfinished = None;
    let Some(app_error) = &context.rejection.app_error else { return };
    let describes_error = |text: &str| {
        if !is_technical_failure(app_error) {
            return TextQuery::new(text).score(app_error) > 0.0
                || TextQuery::new(app_error).score(actual) > 0.0;
        }
        let is_explanation = context.rejection.explanations.as_ref().is_none_or(|explanations| {
            explanations.iter().any(|explanation| TextQuery::new(text).score(explanation) > 0.0)
        });
        let has_status =
            app_error.rsplit_once("status ").is_some_and(|(_, status)| text.contains(status));
        has_status
            || classify_text_tone(text) == Some(MessageSeverity::Error)
            || app_error.contains("status 4") && is_explanation
    };
    let is_expected = match (&condition.predicate, condition.negated) {
        (Predicate::SignedIn, true)
        | (Predicate::Message { severity: Some(MessageSeverity::Error) | None, .. }, false) => true,
        (Predicate::Visible(target), false) => describes_error(&target.name),
        (Predicate::HasText { value, .. }, false) => describes_error(value),
        _ => false,
    };
    if is_expected {
        context.rejection.app_error = None;
    }
}
