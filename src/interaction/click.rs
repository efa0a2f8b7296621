//! Clicks controls, and sets checkboxes, radio buttons and switches.

use super::{
    action::perform_on_element, context::ActionContext, effect::record_effect,
    element_ref::ElementRef, rejection::record_rejection,
};
use crate::{
    semantics::{buttons::is_sign_in, lexicon::ControlIntent},
    session::{ActionEffect, Result, fail},
    trace::{Action, AssertedState, Assertion, ClickKind},
};

/// Clicks `element_ref`, and fails if the click has no effect.
pub async fn click_element(
    context: &mut ActionContext<'_>,
    element_ref: &ElementRef,
    kind: ClickKind,
) -> Result<ActionEffect> {
    let element = element_ref.element();
    let saved_authorization = context.authorization.clone();
    context.authorization.signs_in |= is_sign_in(element);
    if let Some(step) =
        context.authorization.step.as_mut().filter(|_| !context.input.dialog_opener.is_empty())
    {
        // Confirming a dialog finishes the step that opened it.
        *step = format!("{step}. {}", context.input.dialog_opener);
    }
    let outcome = perform_on_element(context, element_ref, |on| Action::Click { on, kind }).await;
    context.authorization = saved_authorization;
    let mut effect = outcome?;
    // These elements may already be in the expected state.
    let allows_no_effect = element.is_field()
        || element.is_current()
        || element.tag == "canvas"
        || element.href.split('#').next() == effect.before.url.split('#').next()
            && (!element.href.ends_with('#')
                || ControlIntent::ScrollToTop.occurs_in(element.label()));
    if !record_effect(context, &mut effect, allows_no_effect).await? {
        fail!("clicking {element} had no effect");
    }
    Ok(effect)
}

pub async fn set_checked(
    context: &mut ActionContext<'_>,
    element_ref: &ElementRef,
    checked: bool,
) -> Result<()> {
    let element = element_ref.element();
    if element.checked.is_none() {
        let is_on = element.is_current();
        return if is_on == checked {
            Ok(())
        } else {
            click_element(context, element_ref, ClickKind::Single).await.map(drop)
        };
    }
    let pressable = context.session.get_click_target(element.element_id()).await?;
    let handle = element_ref.with_element(element_ref.page.find(pressable).unwrap_or(element));
    let mut effect = if handle.element() == element {
        perform_on_element(context, element_ref, |on| Action::SetChecked { on, checked }).await?
    } else if element.checked != Some(checked) {
        perform_on_element(context, &handle, |on| Action::Click { on, kind: ClickKind::Single })
            .await?
    } else {
        ActionEffect::empty(context.session.get_page().await?)
    };
    let current = element_ref.resolve_in(&effect.after);
    match current.as_ref().and_then(|current| current.element().checked) {
        Some(state) if state != checked => {
            fail!("{element} did not change when it was clicked")
        }
        // Playwright's `check` waits for the new state, which a removed row never reaches.
        None => context.session.replace_last_action(|action| match action {
            Action::SetChecked { on, .. } => Action::Click { on, kind: ClickKind::Single },
            other => other,
        }),
        Some(_) => {}
    }
    context.input.has_unsaved_input |=
        !effect.wrote && element.ancestors().any(|ancestor| ancestor.tag == "form");
    context.resolution.last_field = Some(element.element_id());
    if effect.wrote || effect.failure.is_some() {
        record_rejection(context, &effect);
    }
    if let Some(current) = current {
        let on = context
            .session
            .generate_locator(current.element().element_id(), &current.hints)
            .await?;
        context
            .session
            .record_if_passing(Assertion::State {
                on,
                state: AssertedState::Checked,
                negated: !checked,
            })
            .await?;
    } else {
        record_effect(context, &mut effect, true).await?;
    }
    Ok(())
}
