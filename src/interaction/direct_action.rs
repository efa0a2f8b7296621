//! Performs actions on an element that an MCP client chose, with no target resolution or
//! overlay dismissal.

use super::{
    action::perform_action,
    assertion_inference::assert_effect,
    context::{ActionContext, SavedContext},
    element_ref::ElementRef,
};
use crate::{
    semantics::buttons::is_sign_in,
    session::{ActionEffect, Authorization, Result, Session},
    trace::{Action, AssertedState, Assertion, Locator},
};

/// Performs `action` on `element_ref`, or on the page if that is `None`, and asserts its effect.
pub async fn perform_direct_action(
    session: &mut Session,
    step: &str,
    element_ref: Option<&ElementRef>,
    action: impl FnOnce(Locator) -> Action,
    state: &mut SavedContext,
) -> Result<ActionEffect> {
    let context = &mut ActionContext::new(session, &drop);
    let on = match element_ref.cloned().map(ElementRef::without_counter) {
        Some(element_ref) => {
            context
                .session
                .generate_locator(element_ref.element().element_id(), &element_ref.hints)
                .await?
        }
        None => Locator::default(),
    };
    let action = action(on);
    let may_submit = match &action {
        Action::Click { .. } => element_ref.is_some_and(|control| !control.element().is_field()),
        Action::Press { key, .. } => key == "Enter",
        _ => false,
    };
    let signs_in = may_submit && element_ref.is_some_and(|control| is_sign_in(control.element()));
    context.authorization =
        Authorization { step: Some(step.into()), signs_in, dialog_response: None };
    state.resolution.last_element = element_ref.map(|control| control.element().element_id());
    let effect = perform_action(context, action.clone()).await?;
    state.transient_text = effect.settle_result.transient_text.clone();
    match action {
        // Playwright's `check` waits for the new state, which a removed row never reaches.
        Action::SetChecked { on, checked } => {
            let assertion = Assertion::State {
                on: on.clone(),
                state: AssertedState::Checked,
                negated: !checked,
            };
            if !context.session.evaluate_assertion(&assertion).await? {
                context
                    .session
                    .replace_last_action(|_| Action::Click { on, kind: Default::default() });
                assert_effect(context, &effect).await?;
            }
        }
        _ => assert_effect(context, &effect).await?,
    }
    Ok(effect)
}
