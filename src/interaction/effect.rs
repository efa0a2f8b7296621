//! Waits for the effect of an action, and records its app error or its assertion.

use super::{
    assertion_inference::assert_effect, context::ActionContext, rejection::record_rejection,
};
use crate::{
    page::Element,
    semantics::confirmation,
    session::{ActionEffect, Result},
};

/// Whether a spec's watcher, which reads the top document's accessibility tree, would see `effect`.
fn is_reaction_replayable(effect: &ActionEffect) -> bool {
    let top = effect.after.root().document;
    let is_other_value = |element: &Element| {
        let value =
            effect.before.find(element.element_id()).and_then(|old| old.node().value.as_ref());
        element.textual && element.input != "password" && value != element.value.as_ref()
    };
    let has_text = |element: &Element| element.document == top && !element.text().is_empty();
    let changes = effect.get_changes();
    effect.acted_on.is_some_and(|element| element.document == top)
        && !effect.wrote
        && !effect.has_loaded_page()
        && (effect.has_external_effect() && !effect.is_visible()
            || changes.reordered
            || changes.modified.iter().any(is_other_value)
            || changes.appeared.iter().chain(&changes.removed).any(has_text))
}

/// Finds the confirmation dialog or page that `effect` opened.
pub fn find_confirmation(effect: &ActionEffect) -> Option<Element<'_>> {
    let appeared = effect.get_changes().appeared;
    confirmation::find_confirmation(
        &effect.before,
        &effect.after,
        &appeared,
        effect.has_loaded_page(),
    )
    .filter(|_| !effect.wrote || effect.has_loaded_page())
}

/// Records the app error or the assertion for `effect`. Returns false if the app did not react,
/// unless `allows_no_effect` is set.
pub async fn record_effect(
    context: &mut ActionContext<'_>,
    effect: &mut ActionEffect,
    allows_no_effect: bool,
) -> Result<bool> {
    if !allows_no_effect {
        wait_for_reaction(context, effect).await?;
    }
    record_rejection(context, effect);
    if !allows_no_effect && !effect.is_observable() {
        context.last_action.was_ignored = true;
        return Ok(context.rejection.app_error.is_some());
    }
    context.input.has_unsaved_input &= !effect.wrote
        && !effect.has_loaded_page()
        && context
            .resolution
            .last_field
            .and_then(|key| effect.after.find(key))
            .is_some_and(|field| field.value.as_deref() != Some(""));
    context.input.dialog_opener = match (find_confirmation(effect), effect.after.find_dialog()) {
        (Some(_), _) => context.authorization.step.clone().unwrap_or_default(),
        (None, Some(_)) if effect.before.find_dialog().is_none() => {
            context.authorization.step.clone().unwrap_or_default()
        }
        (None, Some(_)) => std::mem::take(&mut context.input.dialog_opener),
        (None, None) => String::new(),
    };
    assert_effect(context, effect).await?;
    if !allows_no_effect && is_reaction_replayable(effect) {
        context.session.assert_reaction();
    }
    Ok(true)
}

/// Waits until `effect` is visible, if it is not noticeable yet or a worker or server has to reply.
async fn wait_for_reaction(
    context: &mut ActionContext<'_>,
    effect: &mut ActionEffect,
) -> Result<()> {
    if context.authorization.step.is_some() {
        let is_done = |effect: &ActionEffect| {
            effect.failure.is_some()
                || effect.is_visible()
                || effect.is_observable()
                    && !effect.settle_result.activity.pending.is_awaiting_reply
        };
        context.session.wait_for_effect(effect, is_done).await?;
    } else if !effect.is_observable() {
        context.session.wait_for_delayed_effect(effect).await?;
    }
    context.last_action.saw_native_dialog = !effect.dialogs.is_empty();
    context.last_action.transient_text = effect.settle_result.transient_text.clone();
    context.last_action.notifications = effect.settle_result.notifications.clone();
    Ok(())
}
