//! Performs one action on a resolved element. Retries after a re-render, and dismisses overlays.

use std::time::Instant;

use super::{context::ActionContext, element_ref::ElementRef, rejection::supersede_last_action};
use crate::{
    page::{ElementId, LocatorHints},
    semantics::{
        buttons::find_button,
        confirmation::get_overlay_root,
        lexicon::{ControlIntent, messages::CONSENT_TOPICS},
        options::matches_value,
        values::get_displayed_value,
        words,
    },
    session::{ActionEffect, Authorization, Result, SettleMode, StepError, fail},
    trace::{Action, ClickKind, Locator},
};

const MAX_DISMISSED_OVERLAYS: usize = 3;

pub async fn perform_action(
    context: &mut ActionContext<'_>,
    action: Action,
) -> Result<ActionEffect> {
    supersede_last_action(context);
    let effect = context.session.perform_action(action, &context.authorization).await?;
    (context.last_action.saw_native_dialog, context.last_action.echo_assertion) =
        (!effect.dialogs.is_empty(), None);
    context.write_count += usize::from(effect.wrote);
    context.last_action.transient_text = effect.settle_result.transient_text.clone();
    context.last_action.notifications = effect.settle_result.notifications.clone();
    Ok(effect)
}

/// Performs `action` on `element_ref`. Retries if it is re-rendered, and dismisses overlays.
pub async fn perform_on_element(
    context: &mut ActionContext<'_>,
    element_ref: &ElementRef,
    action: impl Fn(Locator) -> Action,
) -> Result<ActionEffect> {
    let (started, mut overlays) = (Instant::now(), Vec::new());
    let mut page = context.session.get_page().await?;
    loop {
        let outcome = match element_ref.resolve_in(&page).map(ElementRef::without_counter) {
            Some(current) => {
                let hints = LocatorHints {
                    step: context.authorization.step.clone(),
                    ..current.hints.clone()
                };
                match context.session.generate_locator(current.element().element_id(), &hints).await
                {
                    Ok(on) => perform_action(context, action(on)).await,
                    Err(error) => Err(error),
                }
            }
            None => Err(StepError::Stale),
        };
        let is_timed_out = started.elapsed() > context.session.scenario().timeout
            || context.authorization.step.is_none() && started.elapsed().as_secs() >= 1;
        match outcome {
            Err(StepError::Covered(overlay))
                if !overlays.contains(&overlay) && overlays.len() < MAX_DISMISSED_OVERLAYS =>
            {
                overlays.push(overlay);
                tracing::debug!(
                    label = element_ref.element().label(),
                    "dismissing an overlay that covers the element"
                );
                Box::pin(dismiss_overlay(context, overlay)).await?;
            }
            Err(StepError::Covered(overlay)) if is_timed_out => {
                let page = context.session.take_snapshot().await?;
                let layer = page
                    .find(overlay)
                    .map(get_overlay_root)
                    .map_or("something".into(), |layer| layer.to_string());
                fail!(
                    "{} is covered by {layer}\nAdd a step that closes it.",
                    element_ref.element()
                );
            }
            Err(StepError::Stale) if is_timed_out => {
                fail!("{} was detached before qa could use it", element_ref.element())
            }
            Err(StepError::Stale | StepError::Covered(_)) => {}
            Ok(effect) => {
                context.resolution.last_element = effect.acted_on;
                context.resolution.is_user_selected = false;
                return Ok(effect);
            }
            Err(error) => return Err(error),
        }
        page = context.session.take_settled_snapshot(SettleMode::Default).await?;
    }
}

/// Converts a denied or failed attempt to `None`. Only a fatal error in `outcome` propagates.
pub fn ignore_recoverable_error<T>(
    context: &mut ActionContext<'_>,
    outcome: Result<T>,
) -> Result<Option<T>> {
    match outcome {
        Ok(value) => Ok(Some(value)),
        Err(StepError::Internal(error)) => Err(StepError::Internal(error)),
        Err(StepError::Blocked(denial)) => {
            context.denials.first_denial.get_or_insert(denial);
            Ok(None)
        }
        Err(_) => Ok(None),
    }
}

/// Performs `action` without step authorization, so that the guard suppresses any write.
pub async fn try_without_authorization(
    context: &mut ActionContext<'_>,
    element_ref: &ElementRef,
    action: impl Fn(Locator) -> Action,
) -> Result<Option<ActionEffect>> {
    let (authorization, resolution) =
        (std::mem::take(&mut context.authorization), context.resolution.clone());
    let outcome = perform_on_element(context, element_ref, action).await;
    (context.authorization, context.resolution) = (authorization, resolution);
    ignore_recoverable_error(context, outcome)
}

/// Dismisses a consent banner, a promotion or an open menu.
async fn dismiss_overlay(context: &mut ActionContext<'_>, overlay: ElementId) -> Result<()> {
    let page = context.session.take_snapshot().await?;
    let Some(layer) = page.find(overlay).map(get_overlay_root) else { return Ok(()) };
    let is_consent_banner = words::contains_any_phrase(layer.text(), CONSENT_TOPICS);
    let intent =
        if is_consent_banner { ControlIntent::AnswerConsent } else { ControlIntent::Close };
    let has_user_input = layer
        .controls()
        .any(|field| field.textual && field.value.as_ref().is_some_and(|value| !value.is_empty()));
    let close_button = find_button(layer, intent.phrases()).filter(|_| {
        !has_user_input && (is_consent_banner || context.input.dialog_opener.is_empty())
    });
    if let Some(button) = close_button {
        try_without_authorization(context, &ElementRef::from_element(&page, button), |on| {
            Action::Click { on, kind: ClickKind::Single }
        })
        .await?;
    } else if page.find_dialog().is_none() {
        dismiss_popup(context, &ElementRef::from_element(&page, layer)).await?;
    }
    Ok(())
}

/// Closes the pop-up `layer`, and fails if that discards the value of a field.
async fn dismiss_popup(context: &mut ActionContext<'_>, layer: &ElementRef) -> Result<()> {
    let entered = context.resolution.last_field.and_then(|key| layer.page.find(key));
    // The text in a drop-down's filter is not a field value.
    let is_drop_down = layer.element().subtree().any(|option| option.role == "option");
    let Some(field) = entered.filter(|field| field.textual && field.focused && !is_drop_down)
    else {
        return press_escape(context).await;
    };
    // A picker keeps its draft when the focus leaves, and discards it on Escape.
    let tab = |on| Action::Press { on: Some(on), key: "Tab".into() };
    let effect = Box::pin(try_without_authorization(
        context,
        &ElementRef::from_element(&layer.page, field),
        tab,
    ))
    .await?;
    let is_open = |effect: ActionEffect| {
        effect.after.find(layer.element().element_id()).is_some_and(|current| !current.hidden)
    };
    if effect.is_none_or(is_open) {
        press_escape(context).await?;
    }
    let (page, value) = (context.session.get_page().await?, get_displayed_value(field));
    if let Some(current) =
        page.find(field.element_id()).filter(|now| !now.hidden && !value.is_empty())
        && !matches_value(&get_displayed_value(current), &value)
    {
        fail!(
            "closing {} discarded the value of {field}\nAdd a step that confirms the value, such as: Press Enter",
            layer.element()
        );
    }
    Ok(())
}

/// Presses Escape without step authorization, and records the key only if it has an effect.
pub async fn press_escape(context: &mut ActionContext<'_>) -> Result<()> {
    let position = context.session.get_trace_position();
    let escape = Action::Press { on: None, key: "Escape".into() };
    let outcome = context.session.perform_action(escape, &Authorization::default()).await;
    if ignore_recoverable_error(context, outcome)?.is_none_or(|effect| !effect.is_observable()) {
        context.session.rewind_to(position);
    }
    Ok(())
}
