//! Sets a field of any kind, with the driver for its widget.

use super::{
    action::perform_on_element,
    click::set_checked,
    context::ActionContext,
    date::{commit_date, has_open_calendar, pick_date, to_native_value},
    effect::record_effect,
    element_ref::ElementRef,
    keyboard::type_into,
    rejection::record_rejection,
    select::{commit_option, pick_option, select_native_options},
    slider::set_slider,
};
use crate::{
    page::{Element, LocatorHints},
    scenario::language::{Instruction, Statement},
    semantics::{
        controls,
        lexicon::{
            FieldKind,
            controls::{FALSE_VALUES, SEARCH_LABEL_WORDS},
            steps::SUGGESTION_LIST_NAMES,
        },
        matcher::NameQuery,
        options::{find_custom_select, find_option, find_suggestion, is_truthy},
        regions,
        resolution::find_best_element,
        values::get_displayed_value,
        words::{self, MIN_LABEL_SCORE, TextQuery},
    },
    session::{Result, fail},
    text::date::find_date_candidates,
    trace::{Action, Assertion},
};

/// Sets `field_ref` and any confirmation field for it to `value`.
pub async fn set_field_and_confirmation(
    context: &mut ActionContext<'_>,
    field_ref: &ElementRef,
    value: &str,
) -> Result<ElementRef> {
    let field = field_ref.element();
    set_field(context, field_ref, value).await?;
    let is_repeat = |other: &Element| {
        *other != field
            && other.input == field.input
            && get_displayed_value(*other).is_empty()
            && (field.input == "password"
                || FieldKind::Confirmation.occurs_in(other.label())
                    && TextQuery::new(field.label()).count_shared_terms(other.label()) > 0)
    };
    for repeat in
        regions::find_form(field).controls().filter(|control| control.textual).filter(is_repeat)
    {
        set_field(context, &field_ref.with_element(repeat), value).await?;
    }
    Ok(field_ref.clone())
}

/// Sets `field_ref`, a field of any kind, to `value`.
pub async fn set_field(
    context: &mut ActionContext<'_>,
    field_ref: &ElementRef,
    value: &str,
) -> Result<()> {
    let field = field_ref.element();
    let is_true = is_truthy(value);
    if field.role == "radiogroup" || field.role == "radio" && !is_true {
        let group = field
            .self_and_ancestors()
            .find(|ancestor| {
                ancestor.controls().filter(|control| control.role == "radio").count() > 1
            })
            .unwrap_or(field);
        let radio = find_best_element(
            group.controls().filter(|control| control.role == "radio"),
            MIN_LABEL_SCORE,
            |radio| {
                controls::score_name(
                    radio,
                    &NameQuery::for_value(value, false, false),
                    &Default::default(),
                )
            },
        );
        let Some(radio) = radio else { fail!("{field} has no choice \"{value}\"") };
        return set_checked(context, &field_ref.with_element(radio), true).await;
    }
    if field.checked.is_some() {
        if !is_true && !words::is_one_of(value, FALSE_VALUES) {
            fail!("{field} takes yes or no, not \"{value}\"");
        }
        return set_checked(context, field_ref, is_true).await;
    }
    match &*field.input {
        _ if field.tag == "select" => match find_custom_select(field) {
            Some(custom_select) if find_option(&field.options, value).is_none() => {
                pick_option(context, &field_ref.with_element(custom_select), value).await?
            }
            _ => select_native_options(context, field_ref, &[value]).await?,
        },
        "file" => upload_files(context, field_ref, &[value.into()]).await?,
        "date" | "time" => enter_text(context, field_ref, &to_native_value(field, value)?).await?,
        _ if field.role == "slider" && !field.textual => {
            set_slider(context, field_ref, value).await?
        }
        _ if field.readonly && !find_date_candidates(value).is_empty() => {
            pick_date(context, field_ref, value).await?
        }
        _ if !field.textual
            || field.readonly && (field.role == "combobox" || field.expanded.is_some()) =>
        {
            pick_option(context, field_ref, value).await?
        }
        _ => enter_text(context, field_ref, value).await?,
    }
    context.resolution.last_field = Some(field.element_id());
    context.input.has_unsaved_input |= field.role != "searchbox";
    context.input.entered_values.record(&context.session.get_page().await?, field.element_id());
    Ok(())
}

async fn enter_text(
    context: &mut ActionContext<'_>,
    field_ref: &ElementRef,
    value: &str,
) -> Result<()> {
    let effect = type_into(context, field_ref, value).await?;
    // Live validation answers an incomplete form with a 4xx status.
    if effect.rejection.as_ref().is_some_and(|rejection| !rejection.contains("status 4")) {
        record_rejection(context, &effect);
    }
    if has_open_calendar(&effect) && !find_date_candidates(value).is_empty() {
        return commit_date(context, field_ref, value).await;
    }
    let is_handled_next = |option: Element| match &context.clause.next_statement {
        Some(Statement::Do(Instruction::Click(target, _))) => {
            controls::score_element(option, &TextQuery::new(&target.name)) > 0.0
                || target.selector.is_some()
        }
        Some(Statement::Do(Instruction::Select { from, .. })) => from.as_ref().is_none_or(|from| {
            from.name.is_empty() || words::contains_any_phrase(&from.phrase, SUGGESTION_LIST_NAMES)
        }),
        Some(Statement::Do(Instruction::Press { .. })) => true,
        _ => false,
    };
    let is_search = field_ref.element().role == "searchbox"
        || words::contains_any_phrase(field_ref.element().label(), SEARCH_LABEL_WORDS);
    match find_suggestion(&effect.get_changes().appeared, value)
        .filter(|option| !is_search && !is_handled_next(*option))
    {
        Some(option) => {
            commit_option(context, field_ref, &ElementRef::from_element(&effect.after, option))
                .await
        }
        None => Ok(()),
    }
}

pub async fn upload_files(
    context: &mut ActionContext<'_>,
    control: &ElementRef,
    files: &[String],
) -> Result<()> {
    let chooser = control.element().input != "file";
    // Playwright can also set the files of an input that a user cannot reach.
    if let Some(label) = controls::find_file_label(control.element()) {
        let on =
            context.session.generate_locator(label.element_id(), &LocatorHints::default()).await?;
        context.session.record_if_passing(Assertion::Visible { on }).await?;
    }
    let mut effect = perform_on_element(context, control, |on| Action::Upload {
        on,
        files: files.into(),
        chooser,
    })
    .await?;
    context.input.has_unsaved_input = true;
    record_effect(context, &mut effect, true).await.map(drop)
}
