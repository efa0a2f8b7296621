//! Reaches the expectations of a goal that has no steps.

use std::time::Instant;

use super::{
    navigation::{
        action::{SearchGoal, SearchScope},
        search::search_app,
    },
    plan_cache::PlanCache,
    step_log::StepLog,
    variables::substitute_variables,
    verification::evaluate_on_page,
};
use crate::{
    interaction::{
        ActionContext, element_ref::as_matcher, rejection::fail_on_app_error,
        wait::wait_for_matches,
    },
    page::Page,
    scenario::language::{Condition, Predicate, Sentence, Statement},
    semantics::{
        conditions::{GoalHistory, evaluate_condition},
        resolution::ElementMatch,
    },
    session::{Result, SettleMode, StepError, fail},
};

/// Searches the app for a page that satisfies `expectations`, for a goal with no steps.
pub async fn search_for_expected_state(
    context: &mut ActionContext<'_>,
    plan_cache: &PlanCache,
    log: &StepLog,
    expectations: &[Sentence],
) -> Result<()> {
    fail_on_app_error(context)?;
    let conditions = collect_conditions(context, expectations)?;
    let resolution = context.resolution.clone();
    let holds = |page: &Page, condition: &Condition| {
        evaluate_condition(page, condition, &resolution, &GoalHistory::default()).holds
            == Some(!condition.negated)
    };
    let is_goal_page = |page: &Page| conditions.iter().all(|condition| holds(page, condition));
    if is_goal_page(&*context.session.take_settled_snapshot(SettleMode::Extended).await?) {
        return Ok(());
    }
    let names: Vec<_> = conditions.iter().map(get_search_keywords).collect();
    (context.denials.first_denial, context.denials.suppressed_control) = (None, None);
    let started = Instant::now();
    if search_app(
        context,
        plan_cache,
        SearchGoal {
            keywords: names.join(" "),
            record: names.first().cloned(),
            scope: SearchScope::Anything,
        },
        &is_goal_page,
    )
    .await?
    {
        return Ok(());
    }
    let write_denial = context
        .denials
        .suppressed_control
        .take()
        .map(|label| context.session.explain_suppressed_write(&label));
    // The start page may satisfy the expectations after a delay.
    let matcher = as_matcher(|page, _| {
        is_goal_page(page).then(|| ElementMatch::new(page.root(), 1.0)).into_iter().collect()
    });
    if write_denial.is_none()
        && !wait_for_matches(
            context.session,
            &matcher,
            context.session.scenario().timeout.saturating_sub(started.elapsed()),
        )
        .await?
        .is_empty()
    {
        return Ok(());
    }
    let page = context.session.get_page().await?;
    let unmet = conditions.iter().find(|condition| !holds(&page, condition)).map(|condition| {
        format!(
            " At the start, for \"{condition}\": {}.",
            evaluate_on_page(context, log, &page, condition).actual
        )
    });
    match write_denial.or(context.denials.first_denial.take()) {
        Some(denial) => Err(StepError::Blocked(denial)),
        None => fail!(
            "no page that qa reached meets the expectations.{}\nAdd `do` steps that lead there, or `data` for the forms on the way.",
            unmet.unwrap_or_default()
        ),
    }
}

/// Returns the conditions of `expectations`, with their variables substituted.
fn collect_conditions(
    context: &mut ActionContext<'_>,
    expectations: &[Sentence],
) -> Result<Vec<Condition>> {
    let mut conditions = Vec::new();
    for clause in expectations.iter().flat_map(|sentence| &sentence.clauses) {
        if let Statement::Verify(condition) =
            substitute_variables(context.session, &clause.statement)?
        {
            conditions.push(condition);
        }
    }
    Ok(conditions)
}

/// Returns the text by which to search for a page that satisfies `condition`.
fn get_search_keywords(condition: &Condition) -> String {
    match &condition.predicate {
        Predicate::Visible(target) | Predicate::OnPage(target) | Predicate::HasState(target, _) => {
            target.name.clone()
        }
        Predicate::HasText { subject, value, .. } => format!("{value} {}", subject.name),
        Predicate::Url { text, .. }
        | Predicate::Title { text, .. }
        | Predicate::Message { text: Some(text), .. } => text.clone(),
        _ => condition.to_string(),
    }
}
