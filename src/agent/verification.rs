//! Verifies a condition on the page, and records its assertions.

use std::time::Instant;

use super::{pronouns::resolve_pronouns, step_log::StepLog};
use crate::{
    interaction::{
        ActionContext, assertion_builder::record_assertions, rejection::accept_expected_error,
    },
    page::{Element, LocatorHints, Page},
    scenario::language::{Condition, Predicate},
    semantics::{
        conditions::{
            ConditionResult, GoalHistory, assertion_templates::assert_content, evaluate_condition,
        },
        page_state::find_error_title,
    },
    session::{Authorization, Result, Session, SettleMode, StepError, fail},
    text::phrase::find_affirmed_phrase,
    trace::{Action, ContentAssertion},
};

fn resolve_condition_pronouns(context: &ActionContext<'_>, condition: &Condition) -> Condition {
    let mut resolved = condition.clone();
    match &mut resolved.predicate {
        Predicate::OnPage(page) => *page = resolve_pronouns(context, page),
        predicate => predicate
            .subject_mut()
            .into_iter()
            .for_each(|subject| *subject = resolve_pronouns(context, subject)),
    }
    resolved
}

pub fn evaluate_on_page(
    context: &ActionContext<'_>,
    log: &StepLog,
    page: &Page,
    condition: &Condition,
) -> ConditionResult {
    let script_errors = context.session.get_script_errors();
    let remembered: Vec<_> = context.session.variables().values().cloned().collect();
    let mut history = GoalHistory {
        dialogs: context.session.dialog_messages(),
        last_transient: &context.last_action.transient_text,
        transient: &log.transient,
        downloads: context.session.downloads(),
        pages: &log.pages,
        script_errors: &script_errors,
        destinations: &log.destinations,
        remembered: &remembered,
        allows_error_page: is_expected_error_page(log, page),
    };
    // Transient text satisfies "is shown", but does not violate "is not shown".
    if condition.negated
        && !matches!(condition.predicate, Predicate::Message { .. } | Predicate::EverVisible(_))
    {
        (history.dialogs, history.last_transient) = (&[], &[]);
    }
    evaluate_condition(
        page,
        &resolve_condition_pronouns(context, condition),
        &context.resolution,
        &history,
    )
}

fn is_expected_error_page(log: &StepLog, page: &Page) -> bool {
    log.expected_error_url.as_ref() == Some(&page.url)
}

/// Waits for `condition` to hold, up to the scenario's `timeout`.
pub async fn verify_condition(
    context: &mut ActionContext<'_>,
    log: &mut StepLog,
    condition: &Condition,
) -> Result<()> {
    let (started, timeout) = (Instant::now(), context.session.scenario().timeout);
    let (mut page, mut has_settled) = (context.session.get_page().await?, false);
    let mut may_scroll = true;
    loop {
        if matches!(condition.predicate, Predicate::ScriptError { .. }) {
            context.session.collect_events();
        }
        let ConditionResult { holds, actual, assertions: mut templates, absent_from } =
            evaluate_on_page(context, log, &page, condition);
        let holds = holds == Some(!condition.negated);
        // An absence is inconclusive until the page has settled.
        if holds && (condition.negated || absent_from.is_some()) && !has_settled {
            page = context.session.take_settled_snapshot(SettleMode::Extended).await?;
            has_settled = started.elapsed() > timeout
                || context.session.get_remaining_timeout().is_zero()
                || !context.session.get_pending_work().await?.is_awaiting_reply;
            continue;
        }
        let (position, has_assertion) =
            (context.session.get_trace_position(), !templates.is_empty());
        if let Some(scope) = absent_from.filter(|_| holds) {
            context.session.prepare_absence_check();
            let allows_error_page = is_expected_error_page(log, &page);
            templates
                .insert(0, assert_content(scope, ContentAssertion::Ready { allows_error_page }));
        }
        if holds && record_assertions(context.session, &templates).await? {
            if !has_assertion && !matches!(condition.predicate, Predicate::Downloaded(_)) {
                context.session.add_note(format!(
                    "qa saw that {condition}, but the spec has no assertion for it."
                ));
            }
            if !condition.negated
                && find_error_title(&page).is_some_and(|title| actual.contains(&title))
            {
                log.expected_error_url = Some(page.url.clone());
            }
            accept_expected_error(context, condition, &actual);
            context.session.record_action_description(format!("see that {actual}"));
            return Ok(());
        }
        context.session.rewind_to(position);
        if !holds && std::mem::take(&mut may_scroll) {
            scroll_to_transparent_text(context.session, &page, condition).await?;
        }
        if started.elapsed() > timeout || context.clause.is_optional {
            match holds {
                true => fail!("{actual}, but no assertion could be written that shows it"),
                false => fail!("this does not hold: {actual}"),
            }
        }
        page = context.session.take_settled_snapshot(SettleMode::Default).await?;
    }
}

/// Scrolls to text that `condition` expects and that is transparent, since some pages fade
/// content in as it enters the viewport.
async fn scroll_to_transparent_text(
    session: &mut Session,
    page: &Page,
    condition: &Condition,
) -> Result<()> {
    let (Predicate::Visible(target), false) = (&condition.predicate, condition.negated) else {
        return Ok(());
    };
    let is_transparent_match = |element: &Element| {
        element.erased
            && !element.self_and_ancestors().any(|ancestor| ancestor.floating)
            && find_affirmed_phrase(element.text(), &target.name).is_some()
    };
    let Some(element) = page.root().text_elements().find(is_transparent_match) else {
        return Ok(());
    };
    let on = session.generate_locator(element.element_id(), &LocatorHints::default()).await?;
    match session.perform_action(Action::ScrollIntoView { on }, &Authorization::default()).await {
        Ok(_) | Err(StepError::Stale | StepError::Failed(_)) => Ok(()),
        Err(error) => Err(error),
    }
}
