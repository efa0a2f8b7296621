//! Types text and presses keys.

use super::{
    action::{perform_action, perform_on_element},
    context::ActionContext,
    effect::record_effect,
    element_ref::ElementRef,
};
use crate::{
    page::{LocatorHints, normalize_whitespace},
    semantics::{
        buttons::is_sign_in, fields::find_search_box, options::matches_value,
        values::get_displayed_value, words,
    },
    session::{ActionEffect, Result, fail},
    trace::{Action, Assertion, TextMatch},
};

/// The longest value that is typed again key by key for a field with a key listener.
const MAX_RETYPED_LENGTH: usize = 40;

/// Fills in `value` at once, or key by key if the field does not accept that.
pub async fn type_into(
    context: &mut ActionContext<'_>,
    field_ref: &ElementRef,
    value: &str,
) -> Result<ActionEffect> {
    let field = field_ref.element();
    let read_value = |effect: &ActionEffect| {
        field_ref.resolve_in(&effect.after).map(|current| get_displayed_value(current.element()))
    };
    // Editors and tag inputs move the text out of the field that receives it.
    let is_accepted = |effect: &ActionEffect| match read_value(effect) {
        Some(displayed) if !displayed.is_empty() || value.is_empty() => {
            matches_value(&displayed, value)
        }
        displayed => {
            displayed.is_none()
                || words::find_substring(effect.after.text(), value).is_some()
                    && !effect.get_changes().appeared.is_empty()
        }
    };
    // A code editor receives keys through a hidden textarea, which does not contain the old text.
    if field.tag == "textarea" && field.floating {
        let key = "ControlOrMeta+a";
        perform_on_element(context, field_ref, |on| Action::Press {
            on: Some(on),
            key: key.into(),
        })
        .await?;
    }
    let position = context.session.get_trace_position();
    let mut effect =
        perform_on_element(context, field_ref, |on| Action::Fill { on, value: value.into() })
            .await?;
    let accepts_keys = !matches!(
        &*field.input,
        "date" | "time" | "datetime-local" | "month" | "week" | "color" | "range" | "password"
    );
    let may_need_keys = field.has_key_listener
        && !value.is_empty()
        && value.len() <= MAX_RETYPED_LENGTH
        && !field.input.is_empty()
        && field.tag == "input"
        && !effect.wrote
        && effect.get_changes().appeared.is_empty();
    if accepts_keys && (!is_accepted(&effect) || may_need_keys) && read_value(&effect).is_some() {
        tracing::debug!(label = field.label(), may_need_keys, "typing the value key by key");
        let filled = context.session.get_trace_position();
        let typed =
            perform_on_element(context, field_ref, |on| Action::Type { on, value: value.into() })
                .await?;
        if read_value(&typed) != read_value(&effect) || !typed.get_changes().appeared.is_empty() {
            context.session.remove_steps_between(position, filled);
            effect = ActionEffect { before: effect.before, ..typed };
        } else {
            context.session.rewind_to(filled);
        }
    }
    let displayed = read_value(&effect).unwrap_or_default();
    if !is_accepted(&effect) {
        let displayed = if field.input == "password" {
            "something else".into()
        } else {
            format!("\"{displayed}\"")
        };
        fail!("{field} did not take the value: it shows {displayed}");
    }
    record_value_assertion(context, field_ref, &effect, value, displayed).await?;
    Ok(effect)
}

/// Records an assertion on `displayed` if the field reformatted `value` or is not a native input.
async fn record_value_assertion(
    context: &mut ActionContext<'_>,
    field_ref: &ElementRef,
    effect: &ActionEffect,
    value: &str,
    displayed: String,
) -> Result<()> {
    let field = field_ref.element();
    if let Some(current) = field_ref.resolve_in(&effect.after).filter(|_| {
        field.input != "password"
            && !displayed.is_empty()
            && (displayed != value || field.input.is_empty())
    }) {
        let on = context
            .session
            .generate_locator(
                current.element().element_id(),
                &LocatorHints { excluded_text: Some(displayed.clone()), ..current.hints.clone() },
            )
            .await?;
        let assertion = match field.input.is_empty() {
            true => Assertion::Text {
                on,
                text: normalize_whitespace(displayed.lines().next().unwrap_or_default()).into(),
                text_match: TextMatch::Contains,
                negated: false,
            },
            false => Assertion::Value { on, value: displayed.into(), negated: false },
        };
        context.session.record_if_passing(assertion).await?;
    }
    Ok(())
}

pub async fn press_key(
    context: &mut ActionContext<'_>,
    key: &str,
    on: Option<&ElementRef>,
) -> Result<ActionEffect> {
    let page = context.session.get_page().await?;
    let focused = page
        .visible_elements()
        .rfind(|element| element.focused && element.is_field())
        .map(|field| ElementRef::from_element(&page, field));
    let on = on.or(focused.as_ref());
    if let Some(field) = on.filter(|_| key == "Enter") {
        context.input.entered_values.verify_values(&page, field.element().element_id())?;
    }
    context.authorization.signs_in |= on.is_some_and(|field| is_sign_in(field.element()));
    let mut effect = match on {
        Some(element_ref) => {
            perform_on_element(context, element_ref, |on| Action::Press {
                on: Some(on),
                key: key.into(),
            })
            .await?
        }
        None => perform_action(context, Action::Press { on: None, key: key.into() }).await?,
    };
    // Most keys only move the caret or the focus. A live search has its results before Enter.
    let allows_no_effect = key != "Enter"
        || on.is_some_and(|field| find_search_box(&field.page) == Some(field.element()));
    if !record_effect(context, &mut effect, allows_no_effect).await? {
        fail!("pressing {key} had no effect");
    }
    Ok(effect)
}
