//! Submits forms and searches.

use super::{
    click::click_element,
    context::ActionContext,
    effect::record_effect,
    element_ref::ElementRef,
    keyboard::{press_key, type_into},
};
use crate::{
    page::Element,
    scenario::language::{Instruction, Statement},
    semantics::{
        buttons::{find_submit_button, has_submit_label, is_other_submission},
        controls, items,
        persistence::find_reverted_field,
        regions,
        resolution::find_best_element,
        words::{MIN_LABEL_SCORE, TextQuery},
    },
    session::{ActionEffect, Result, fail},
    trace::ClickKind,
};

/// How many elements, from a search result upwards, are checked for being a floating list.
const POPUP_SEARCH_DEPTH: usize = 6;

/// Fails if the submission with this `effect` only loaded its form again, without the entered values.
pub fn ensure_saved(context: &ActionContext<'_>, effect: &ActionEffect) -> Result<()> {
    let is_unexplained = context.rejection.app_error.is_none()
        && effect.has_loaded_page()
        && effect.dialogs.is_empty();
    match is_unexplained.then(|| find_reverted_field(&effect.before, &effect.after)).flatten() {
        Some(field) => fail!(
            "the form came back without the value of {field}, and nothing shows that it was saved"
        ),
        None => Ok(()),
    }
}

/// Submits the form that contains `field`, with its button or else with Enter.
pub async fn submit_field_form(
    context: &mut ActionContext<'_>,
    field: &ElementRef,
    verb: &str,
) -> Result<ActionEffect> {
    let page = context.session.get_page().await?;
    let field = field.resolve_in(&page).unwrap_or(field.clone());
    let form = regions::find_form(field.element());
    context.input.entered_values.verify_values(&page, field.element().element_id())?;
    let is_implicit_form = form.tag != "form" && !form.is_dialog();
    let button = find_submit_button(form, verb);
    // Enter would activate the form's default button too.
    let rejected =
        || form.controls().find(|control| control.submits && is_other_submission(*control, verb));
    if button.is_none()
        && let Some(control) = rejected()
    {
        fail!(
            "found no button that would {verb}; {control} does something else\nName it, as in: Click \"{}\"",
            control.label()
        );
    }
    match button.filter(|button| !is_implicit_form || has_submit_label(*button, verb)) {
        Some(button) => {
            click_element(
                context,
                &ElementRef::from_element(&field.page, button),
                ClickKind::Single,
            )
            .await
        }
        None if field.element().textual => press_key(context, "Enter", Some(&field)).await,
        None => fail!("found no button that submits the form\nName it, as in: Click \"Save\""),
    }
}

/// Types `query` into the search `field`, and submits it unless the results update live.
pub async fn submit_search(
    context: &mut ActionContext<'_>,
    field: &ElementRef,
    query: &str,
) -> Result<()> {
    let mut effect = type_into(context, field, query).await?;
    let changes = effect.get_changes();
    let is_in_list = |element: &Element| {
        items::find_enclosing_item(*element).is_some()
            && !element
                .self_and_ancestors()
                .take(POPUP_SEARCH_DEPTH)
                .any(|ancestor| ancestor.floating)
    };
    let is_live = changes.removed.iter().chain(&changes.appeared).any(is_in_list);
    let user_submits = matches!(&context.clause.next_statement, Some(Statement::Do(Instruction::Press { key, .. })) if key == "Enter")
        && context.authorization.step.is_some();
    let mut has_searched = is_live;
    if is_live {
        record_effect(context, &mut effect, true).await?;
    } else if !user_submits {
        let position = context.session.get_trace_position();
        has_searched = press_key(context, "Enter", Some(field)).await?.is_observable();
        let button = find_best_element(
            regions::find_form(field.element())
                .controls()
                .filter(|control| control.role == "button"),
            MIN_LABEL_SCORE,
            |button| controls::score_element(button, &TextQuery::new("search")),
        );
        if !has_searched {
            context.session.rewind_to(position);
        }
        if let Some(button) = button.filter(|_| !has_searched) {
            has_searched = click_element(context, &field.with_element(button), ClickKind::Single)
                .await?
                .is_observable();
        }
    }
    context.resolution.last_search = has_searched.then(|| query.into());
    context.input.has_unsaved_input = false;
    Ok(())
}
