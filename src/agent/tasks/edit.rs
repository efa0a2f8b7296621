//! Edits a record: opens its form, fills each detail into the matching field, and saves.

use super::records::{ListRecord, find_action_control, open_record, resolve_record};
use crate::{
    agent::{
        navigation::{
            action::{SearchGoal, SearchScope},
            search::find_by_navigation,
        },
        steps::forms::fill_field,
        target_resolver::TargetResolver,
    },
    interaction::{
        ActionContext, ElementRef,
        click::click_element,
        dialog::confirm_if_prompted,
        element_ref::as_matcher,
        fill::{set_field, set_field_and_confirmation},
        keyboard::press_key,
        submit::{ensure_saved, submit_field_form},
        wait::{WaitLimit, wait_for_page},
    },
    page::Page,
    scenario::language::{Target, TaskComplement},
    semantics::{
        buttons::{find_submit_button, has_submit_label},
        controls,
        detail_field::find_detail_field,
        fields::find_editable_fields,
        lexicon::steps::{NAME_MARKERS, RENAMING_VERBS},
        regions,
        resolution::{ElementMatch, find_best_element},
        values::get_displayed_value,
        words::{self, EQUIVALENT_SCORE, TextQuery},
    },
    session::{Result, fail},
    trace::{Assertion, ClickKind, Locator, LocatorPart},
};

/// Fills `detail` into its field on the current page. Returns `None` if there is no such field.
async fn fill_detail(
    context: &mut ActionContext<'_>,
    verb: &str,
    detail: &TaskComplement,
) -> Result<Option<ElementRef>> {
    let page = context.session.get_page().await?;
    let Some((field, value)) = find_detail_field(&page, verb, detail) else { return Ok(None) };
    set_field_and_confirmation(context, &ElementRef::from_element(&page, field), &value)
        .await
        .map(Some)
}

pub async fn edit_record(
    context: &mut ActionContext<'_>,
    resolver: &mut TargetResolver<'_>,
    verb: &str,
    object: &Target,
    details: &[TaskComplement],
) -> Result<()> {
    if let Some(count @ 2..) = object.quantity {
        fail!("cannot {verb} {count} records in one step\nWrite a step for each.");
    }
    let (object, details) = resolve_possessive(object, details);
    let page = context.session.get_page().await?;
    if let [detail] = &details[..]
        && is_renaming(verb, detail)
        && find_best_element(
            find_editable_fields(&page).filter(|field| field.checked.is_none()),
            EQUIVALENT_SCORE,
            |field| controls::score_element(field, &TextQuery::new(&object.name)),
        )
        .is_some()
    {
        return fill_field(
            context,
            resolver,
            object,
            if detail.target.quoted { &detail.target.name } else { &detail.target.phrase },
        )
        .await;
    }
    let record = resolve_record(context, resolver.plan_cache, object).await?;
    let find_old_name_field = |page: &'_ Page| {
        find_editable_fields(page)
            .find(|field| field.textual && get_displayed_value(*field) == record.title)
            .map(|field| field.index)
    };
    let is_ready = |page: &Page| {
        details.iter().any(|detail| {
            if is_renaming(verb, detail) {
                find_old_name_field(page).is_some()
            } else {
                find_detail_field(page, verb, detail).is_some()
            }
        })
    };

    open_edit_form(context, &record, verb, is_ready).await?;

    let mut last_entry = None;
    for detail in &details {
        let page = context.session.get_page().await?;
        if let Some(index) = find_old_name_field(&page).filter(|_| is_renaming(verb, detail)) {
            let field_ref = ElementRef {
                hints: crate::page::LocatorHints {
                    excluded_text: Some(record.title.clone()),
                    ..Default::default()
                },
                ..ElementRef::from_element(&page, page.get_element(index))
            };
            let name =
                if detail.target.quoted { &detail.target.name } else { &detail.target.phrase };
            set_field(context, &field_ref, name).await?;
            context.focus.iter_mut().for_each(|focus| focus.title = name.clone());
            last_entry = Some((field_ref, name.clone()));
            continue;
        }
        let field_ref =
            find_and_fill_detail(context, resolver, &record, verb, detail, &page).await?;
        last_entry = Some((field_ref, detail.target.name.clone()));
    }
    let Some((field, value)) = last_entry else { return Ok(()) };
    save_field(context, &field, &value).await
}

/// Rewrites `Change alice's email to X` as an edit of the owner, with `object` as the field name.
fn resolve_possessive<'a>(
    object: &'a Target,
    details: &[TaskComplement],
) -> (&'a Target, Vec<TaskComplement>) {
    match (&object.within, details) {
        (Some(owner), [detail]) => {
            let field_target = Target {
                name: if detail.target.quoted {
                    detail.target.name.clone()
                } else {
                    detail.target.phrase.clone()
                },
                quoted: true,
                noun: object.name.clone(),
                ..detail.target.clone()
            };
            (&**owner, vec![TaskComplement { preposition: "with".into(), target: field_target }])
        }
        _ => (object, details.to_vec()),
    }
}

/// Returns whether `detail` is a new name, and not the value of a named field.
fn is_renaming(verb: &str, detail: &TaskComplement) -> bool {
    RENAMING_VERBS.contains(verb)
        && detail.target.noun.is_empty()
        && (detail.preposition.starts_with("to") || NAME_MARKERS.contains(&detail.preposition))
}

/// Fills `detail` into its field, and searches the page for the field if it is not visible.
async fn find_and_fill_detail(
    context: &mut ActionContext<'_>,
    resolver: &mut TargetResolver<'_>,
    record: &ListRecord,
    verb: &str,
    detail: &TaskComplement,
    page: &Page,
) -> Result<ElementRef> {
    let matcher = as_matcher(|page, hidden| {
        find_detail_field(page, verb, detail)
            .filter(|_| !hidden)
            .map(|(field, _)| ElementMatch::new(field, 1.0))
            .into_iter()
            .collect()
    });
    if matcher(page, false).is_empty() {
        find_by_navigation(
            context,
            resolver.plan_cache,
            &matcher,
            SearchGoal {
                keywords: detail.target.phrase.clone(),
                record: None,
                scope: SearchScope::Page,
            },
        )
        .await?;
    }
    let Some(field_ref) = fill_detail(context, verb, detail).await? else {
        fail!(
            "found no field of \"{}\" for \"{}\", so that was not done\nName the field, as in: Enter \"...\" into \"...\"",
            record.title,
            detail.target.phrase
        );
    };
    Ok(field_ref)
}

/// Saves with the form's submit button, or with Enter if `field` is standalone.
async fn save_field(
    context: &mut ActionContext<'_>,
    field: &ElementRef,
    value: &str,
) -> Result<()> {
    let page = context.session.get_page().await?;
    let current = field.resolve_in(&page).unwrap_or(field.clone());
    let form = regions::find_form(current.element());
    let has_button = find_submit_button(form, "save").is_some_and(|button| {
        button.submits || form.is_dialog() || has_submit_label(button, "save")
    });
    if has_button || current.element().textual && !get_displayed_value(current.element()).is_empty()
    {
        let effect = if has_button {
            submit_field_form(context, &current, "save").await?
        } else {
            press_key(context, "Enter", Some(&current)).await?
        };
        let effect = confirm_if_prompted(context, effect, "save").await?;
        ensure_saved(context, &effect)?;
    }
    if !has_button && context.rejection.app_error.is_none() && current.element().textual {
        wait_for_page(context.session, WaitLimit::Timeout, |page| {
            words::find_substring(page.text(), value).is_some()
        })
        .await?;
        let displayed = words::find_substring(context.session.get_page().await?.text(), value)
            .map(String::from);
        let Some(displayed) = displayed else {
            fail!("the page does not show \"{value}\" afterwards")
        };
        context
            .session
            .record_if_passing(Assertion::Visible {
                on: Locator(vec![LocatorPart::Text { text: displayed.into(), exact: true }]),
            })
            .await?;
    }
    Ok(())
}

/// Opens the form of `record`, which `is_ready` recognises: by its edit control, by its detail
/// page, or by a double click on its title.
async fn open_edit_form(
    context: &mut ActionContext<'_>,
    record: &ListRecord,
    verb: &str,
    is_ready: impl Fn(&Page) -> bool + Copy,
) -> Result<()> {
    let (edit_labels, mut has_opened) = ([verb.to_owned(), "edit".to_owned()], record.is_page);
    if !record.is_page
        && let Some(control) = find_action_control(context, Some(record), &edit_labels).await?
    {
        has_opened = click_element(context, &control, ClickKind::Single).await.is_ok();
    }
    has_opened = has_opened || open_record(context, record).await?;
    if !has_opened
        && let Some(title_element) = record
            .element_ref
            .element()
            .text_elements()
            .find(|element| words::find_substring(element.text(), &record.title).is_some())
    {
        click_element(context, &record.element_ref.with_element(title_element), ClickKind::Double)
            .await?;
    }
    if !wait_for_page(context.session, WaitLimit::WhileBusy, is_ready).await?
        && let Some(control) = find_action_control(context, None, &edit_labels).await?
    {
        click_element(context, &control, ClickKind::Single).await?;
        wait_for_page(context.session, WaitLimit::WhileBusy, is_ready).await?;
    }
    Ok(())
}
