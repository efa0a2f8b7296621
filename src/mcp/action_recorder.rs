//! Performs an action for a tool, and records it as a sentence of the step language.

use super::{backend::SessionRecording, client::McpClient, outline::quote_text};
use crate::{
    agent::llm::step_format::{Worded, parse_statement, quoted, target_phrase},
    interaction::{ElementRef, perform_direct_action},
    scenario::language::Statement,
    semantics::controls::RequiredCapability,
    session::{ActionEffect, Result},
    trace::{Action, Locator, Status, StepPhase},
};

pub(super) async fn perform_action(
    client: &mut McpClient,
    formatted_step: Worded,
    element_ref: Option<&ElementRef>,
    action: impl FnOnce(Locator) -> Action,
) -> Result<ActionEffect> {
    client.ensure_recording().await?;
    let Some(SessionRecording { session, conversation_state, .. }) = &mut client.browser.recording
    else {
        unreachable!()
    };
    session.begin_sentence(&formatted_step.step, StepPhase::Do);
    let effect = perform_direct_action(
        session,
        &formatted_step.step,
        element_ref,
        action,
        &mut conversation_state.context,
    )
    .await?;
    client.file_chooser_control = element_ref.filter(|_| session.has_file_chooser()).cloned();
    finish_step(client, formatted_step, &effect).await?;
    Ok(effect)
}

pub(super) async fn finish_step(
    client: &mut McpClient,
    Worded { step, is_exact }: Worded,
    effect: &ActionEffect,
) -> Result<()> {
    let has_chooser = client.file_chooser_control.is_some();
    let SessionRecording { session, log, .. } = client.ensure_recording().await?;
    session.end_sentence(Status::Passed);
    let is_step = is_exact && matches!(parse_statement(&step), Some(Statement::Do(_)));
    // The upload step replaces the click that opened its file chooser.
    log.steps.extend((!has_chooser).then_some((step, is_step)));
    for dialog in
        effect.dialogs.iter().filter(|dialog| matches!(&*dialog.kind, "confirm" | "prompt"))
    {
        let answer = match (dialog.accepted, &dialog.reply) {
            (true, Some(reply)) => {
                format!("Answer the prompt with {}", quoted(&reply.to_string()))
            }
            (true, None) => "Accept the dialog".into(),
            (false, _) => "Dismiss the dialog".into(),
        };
        log.steps.push((answer, true));
    }
    client
        .reply_lines
        .extend(effect.opened_tab.then(|| "A new tab opened, and is the current one.".into()));
    let transient_text = effect
        .settle_result
        .transient_text
        .iter()
        .filter(|text| !effect.before.text().contains(*text));
    client.append_items("Shown briefly", transient_text.map(|text| quote_text(text)));
    client.append_items(
        "The browser refused the form",
        effect.settle_result.validation_errors.iter().cloned(),
    );
    Ok(())
}

/// Performs an `action` that has no target element. `is_exact` is whether `step` is valid in a
/// scenario.
pub(super) async fn perform_page_action(
    client: &mut McpClient,
    step: &str,
    is_exact: bool,
    action: Action,
) -> Result<()> {
    perform_action(client, Worded { step: step.into(), is_exact }, None, |_| action).await.map(drop)
}

pub(super) async fn perform_element_action(
    client: &mut McpClient,
    element_ref: &ElementRef,
    step_prefix: &str,
    value: &str,
    action: impl FnOnce(Locator) -> Action,
) -> Result<()> {
    perform_action(client, Worded::on(element_ref, step_prefix, value), Some(element_ref), action)
        .await
        .map(drop)
}

/// Returns a target phrase for each of `elements`, and whether all the phrases resolve uniquely.
pub(super) fn build_target_phrases<const N: usize>(
    elements: [&ElementRef; N],
) -> ([String; N], bool) {
    let mut is_exact = true;
    let phrases = elements.map(|element_ref| {
        let phrase = target_phrase(element_ref, RequiredCapability::Any);
        is_exact &= phrase.is_some();
        phrase.unwrap_or_else(|| quoted(element_ref.element().label()))
    });
    (phrases, is_exact)
}
