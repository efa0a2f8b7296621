//! Performs one interaction on a control that the caller has already resolved.

use super::{
    action::perform_on_element, assertion_inference::assert_effect, context::ActionContext,
    element_ref::ElementRef, fill::set_field, reveal::reveal_element,
};
use crate::{
    session::{ActionEffect, Authorization, Result, Session, fail},
    trace::{Action, ClickKind},
};

#[derive(Debug, Clone, PartialEq)]
pub enum Interaction {
    Click,
    /// Clicks, and dismisses any native confirmation dialog.
    ClickAndDecline,
    DoubleClick,
    /// Sets a field of any kind to this value.
    Set(String),
    /// Types into a field without selecting a suggestion.
    Type(String),
    Key(&'static str),
}

/// Performs `interaction` on `element_ref`, revealing it if hidden, and asserts its effect.
pub async fn perform_interaction(
    session: &mut Session,
    element_ref: &ElementRef,
    interaction: &Interaction,
    authorization: Authorization,
) -> Result<ActionEffect> {
    let context = &mut ActionContext::new(session, &drop);
    let Some(element_ref) = reveal_element(context, element_ref.clone()).await? else {
        fail!("{} stays hidden", element_ref.element())
    };
    let answer = (*interaction == Interaction::ClickAndDecline).then_some((false, None));
    context.authorization = Authorization { dialog_response: answer, ..authorization };
    let before = context.session.get_page().await?;
    let effect = match interaction {
        Interaction::Click | Interaction::ClickAndDecline => {
            perform_on_element(context, &element_ref, |on| Action::Click {
                on,
                kind: ClickKind::Single,
            })
            .await?
        }
        Interaction::DoubleClick => {
            perform_on_element(context, &element_ref, |on| Action::Click {
                on,
                kind: ClickKind::Double,
            })
            .await?
        }
        Interaction::Key(key) => {
            perform_on_element(context, &element_ref, |on| Action::Press {
                on: Some(on),
                key: (*key).into(),
            })
            .await?
        }
        Interaction::Type(text) => {
            perform_on_element(context, &element_ref, |on| Action::Fill { on, value: text.into() })
                .await?
        }
        Interaction::Set(value) => {
            set_field(context, &element_ref, value).await?;
            let wrote = context
                .session
                .observed_events()
                .requests
                .iter()
                .any(|(_, request)| request.method != "GET");
            let acted_on = Some(element_ref.element().element_id());
            return Ok(ActionEffect {
                after: context.session.get_page().await?,
                acted_on,
                wrote,
                ..ActionEffect::empty(before)
            });
        }
    };
    assert_effect(context, &effect).await?;
    Ok(effect)
}
