//! Applies a verb to records with a control in their row or on their detail page.

use super::{
    deletion::{DeletionState, begin_deletion, delete_record},
    records::{
        ListRecord, find_action_control, open_record, resolve_record, wait_for_action_control,
    },
};
use crate::{
    agent::{
        navigation::{
            action::{SearchGoal, SearchScope},
            search::find_by_navigation,
        },
        plan_cache::PlanCache,
    },
    interaction::{
        ActionContext, ElementRef,
        action::perform_action,
        click::{click_element, set_checked},
        dialog::confirm_if_prompted,
        effect::find_confirmation,
        element_ref::as_matcher,
        fill::set_field,
        rejection::fail_on_app_error,
        reveal::find_on_page,
        wait::{WaitLimit, wait_for_page},
    },
    page::{Element, Page},
    scenario::language::{Selector, Statement, Target, TaskVerb},
    semantics::{
        controls::{self, RequiredCapability},
        items,
        matcher::has_high_risk_verb,
        resolution::{ElementMatch, find_best_element},
        words::{self, MIN_LABEL_SCORE, TextQuery},
    },
    session::{ActionEffect, Result, StepError, fail},
    trace::{Action, ClickKind},
};

const MAX_RECORDS: usize = 500;

/// Applies `verb` to `record` with a control in its row or on its detail page. Returns false if
/// no control matches `labels`.
pub async fn apply_verb(
    context: &mut ActionContext<'_>,
    deletions: &mut DeletionState,
    verb: &TaskVerb,
    record: &ListRecord,
    labels: &[String],
    quantity: u32,
) -> Result<bool> {
    let deletion = match verb.is_delete() && quantity == 1 {
        true => Some(begin_deletion(context, record).await?),
        false => None,
    };
    let mut control = find_action_control(context, Some(record), labels).await?;
    let is_opened = control.is_none() && open_record(context, record).await?;
    if is_opened {
        control = find_action_control(context, None, labels).await?;
    }
    if control.is_none() {
        // If no control matches, these verbs fall back to editing the record.
        let has_fallback = verb.can_place() || verb.can_edit();
        let limit = if has_fallback { WaitLimit::WhileBusy } else { WaitLimit::Timeout };
        control =
            wait_for_action_control(context, (!is_opened).then_some(record), labels, limit).await?;
    }
    let is_in_row = !is_opened && !record.is_page;
    let Some(mut control) = control else { return Ok(false) };
    if let Some(deletion) = deletion {
        return delete_record(context, deletions, deletion, &control, verb).await.map(|()| true);
    }
    let area = if is_in_row {
        record.element_ref.element()
    } else {
        crate::semantics::regions::find_form(control.element())
    };
    let quantity_field = find_best_element(
        area.controls().filter(|field| field.is_field() && quantity > 1),
        MIN_LABEL_SCORE,
        |field| controls::score_element(field, &TextQuery::new("quantity")),
    );
    if let Some(quantity_field) = quantity_field {
        let field_ref = if is_in_row {
            record.element_ref.with_element(quantity_field)
        } else {
            control.with_element(quantity_field)
        };
        set_field(context, &field_ref, &quantity.to_string()).await?;
    }
    for remaining in (0..if quantity_field.is_some() { 1 } else { quantity }).rev() {
        let effect = click_element(context, &control, ClickKind::Single).await?;
        let effect = confirm_if_prompted(context, effect, verb).await?;
        if context.rejection.app_error.is_some() {
            return Ok(true);
        }
        ensure_finished(context, &effect, verb)?;
        if remaining > 0 {
            let Some(current) = control.resolve_in(&effect.after) else {
                fail!(
                    "{remaining} of the {quantity} could not be done, as {} is gone",
                    control.element()
                )
            };
            control = current;
        }
    }
    Ok(true)
}

/// Fails if `effect` only opened a form or a confirmation and no later step continues the task.
pub fn ensure_finished(
    context: &ActionContext<'_>,
    effect: &ActionEffect,
    verb: &str,
) -> Result<()> {
    let opened_form = !effect.wrote
        && effect.get_changes().appeared.iter().any(|element| {
            element.textual && element.role != "searchbox" && element.input != "number"
        });
    let is_continued = match context.clause.next_statement {
        Some(Statement::Do(_)) => true,
        // An expectation cannot confirm a high-risk action.
        Some(Statement::Verify(_)) => !has_high_risk_verb(verb),
        _ => false,
    };
    if (opened_form || find_confirmation(effect).is_some()) && !is_continued {
        fail!(
            "that opened a form, and nothing says what to enter\nAdd steps that fill it in and submit it."
        );
    }
    Ok(())
}

pub async fn apply_to_all(
    context: &mut ActionContext<'_>,
    plan_cache: &PlanCache,
    deletions: &mut DeletionState,
    verb: &TaskVerb,
    object: &Target,
    labels: &[String],
) -> Result<()> {
    let first = Target { selector: Some(Selector::Position(0)), ..object.clone() };
    resolve_record(context, plan_cache, &first).await?;
    let list_url = context.session.get_page().await?.url.clone();
    let mut processed_rows: Vec<String> = Vec::new();
    for _ in 0..MAX_RECORDS {
        let resolution = crate::semantics::resolution::ResolutionContext {
            precision: context.resolution.precision,
            ..Default::default()
        };
        let is_removed = verb.is_delete();
        let matcher = as_matcher(|page, hidden| {
            let matches_name = |candidate: &ElementMatch| {
                object.name.is_empty()
                    || TextQuery::new(&object.name).score(candidate.element.text()) > 0.0
            };
            let remaining = items::resolve_items(page, object, &resolution)
                .into_iter()
                .filter(matches_name)
                .filter(|candidate| {
                    is_removed || !processed_rows.contains(&candidate.element.to_single_line())
                });
            remaining
                .filter(|_| !hidden && page.url.split('?').next() == list_url.split('?').next())
                .take(1)
                .collect()
        });
        if context.session.get_page().await?.url != list_url
            && let Ok(url) = url::Url::parse(&list_url)
        {
            perform_action(
                context,
                Action::Goto { url: context.session.format_flow_url(&url).into() },
            )
            .await?;
        }
        let mut found = find_on_page(context, &matcher).await?;
        if found.is_empty() {
            found = find_by_navigation(
                context,
                plan_cache,
                &matcher,
                SearchGoal {
                    keywords: object.name.clone(),
                    record: Some(object.name.clone()),
                    scope: SearchScope::Page,
                },
            )
            .await?;
        }
        let Some(element_ref) = found.pop() else {
            return if processed_rows.is_empty() {
                fail!("no row contains the text \"{}\"", object.name)
            } else {
                Ok(())
            };
        };
        let record = ListRecord {
            title: items::get_item_title(element_ref.element()),
            element_ref,
            is_page: false,
        };
        if !apply_verb(context, deletions, verb, &record, labels, 1).await? {
            fail!("found nothing that would {verb} \"{}\"", record.title);
        }
        fail_on_app_error(context)?;
        processed_rows.push(record.element_ref.element().to_single_line());
    }
    Err(StepError::Failed(format!("there are more than {MAX_RECORDS} matching records")))
}

/// Marks a record as done, by its button or by a checkbox that does not merely select it.
pub async fn complete_record(
    context: &mut ActionContext<'_>,
    plan_cache: &PlanCache,
    deletions: &mut DeletionState,
    object: &Target,
    verb: &TaskVerb,
) -> Result<()> {
    let record = resolve_record(context, plan_cache, object).await?;
    let row = ElementMatch {
        element: record.element_ref.element(),
        score: 1.0,
        hints: record.element_ref.hints.clone(),
    };
    let Some(checkbox) = controls::find_row_control(row, RequiredCapability::Toggle, false)
        .filter(|_| !record.is_page)
    else {
        return match apply_verb(
            context,
            deletions,
            verb,
            &record,
            &["mark done".into(), "done".into(), verb.to_string()],
            1,
        )
        .await?
        {
            true => Ok(()),
            false => fail!("found nothing that marks \"{}\" as done", record.title),
        };
    };
    let checked = *verb != TaskVerb::Toggle || checkbox.element.checked != Some(true);
    set_checked(
        context,
        &ElementRef::from_match(&record.element_ref.page, checkbox.clone()),
        checked,
    )
    .await?;
    let mentions_done =
        |text: &str| words::extract_terms(&words::split_camel_case(text)).contains(&"done".into());
    let is_marked_done = |page: &Page| {
        let original = record.element_ref.element();
        let is_rerendered = |row: &Element| {
            row.tag == original.tag
                && row.is_item()
                && items::get_item_title(*row) == items::get_item_title(original)
        };
        let row = page
            .find(original.element_id())
            .or_else(|| page.visible_elements().find(is_rerendered));
        row.is_none_or(|row| {
            row.hidden
                || row.subtree().any(|element| {
                    element.struck
                        || mentions_done(&element.classes)
                        || mentions_done(element.label())
                })
        })
    };
    if *verb != TaskVerb::Toggle
        && !wait_for_page(context.session, WaitLimit::Timeout, is_marked_done).await?
    {
        fail!(
            "the checkbox of \"{}\" is checked, but nothing shows that this means done",
            record.title
        );
    }
    Ok(())
}
