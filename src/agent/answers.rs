//! Answers a question from the step log and the current page, or reports that it cannot.

use std::sync::Arc;

use super::{
    answer_builder::{AnswerBuilder, AnswerWithAssertions},
    llm::{planning::PlanningState, question::tell},
    plan_cache::PlanCache,
    pronouns::resolve_pronouns,
    step_log::StepLog,
    verification::evaluate_on_page,
};
use crate::{
    interaction::{ActionContext, assertion_builder::record_assertions},
    page::Page,
    scenario::language::{Condition, ControlState, Predicate, Question, QuestionKind, Target},
    semantics::page_state::find_page_problem,
    session::{Result, Session, SettleMode},
    trace::ComparisonOperator,
};

pub async fn answer_question(
    context: &mut ActionContext<'_>,
    plan_cache: &PlanCache,
    planning: &PlanningState,
    log: &mut StepLog,
    question: &Question,
) -> Result<()> {
    let page = wait_until_loaded(context.session).await?;
    let reader = AnswerBuilder { page: &page, resolution_context: &context.resolution, log };
    let reply = match &question.kind {
        QuestionKind::Which(target) => reader.answer_which(&resolve_pronouns(context, target)),
        QuestionKind::ValueOf(target) => {
            reader.answer_value(target, &resolve_pronouns(context, target))
        }
        QuestionKind::HowMany(target) => {
            let subject = resolve_pronouns(context, target);
            let predicate = Predicate::Count {
                subject: subject.clone(),
                compare: ComparisonOperator::AtLeast,
                count: 0,
            };
            let is_known =
                evaluate_on_page(context, log, &page, &Condition { predicate, negated: false })
                    .holds
                    .is_some();
            reader.answer_count(&subject).filter(|_| is_known)
        }
        QuestionKind::Whether(condition) => {
            reader.answer_whether(condition, evaluate_on_page(context, log, &page, condition))
        }
        QuestionKind::Open => None,
    };
    let reply = reply.or_else(|| {
        let QuestionKind::Which(Target { within: Some(container), .. }) = &question.kind else {
            return None;
        };
        let is_empty = Condition {
            predicate: Predicate::HasState((**container).clone(), ControlState::Empty),
            negated: false,
        };
        let result = evaluate_on_page(context, log, &page, &is_empty);
        (result.holds == Some(true)).then(|| format!("None ({})", result.actual).into())
    });
    let text = match reply {
        Some(reply) => record_reply(context.session, log, reply).await?,
        None => {
            let reason = match (
                tell(context, plan_cache, planning, log, &question.text).await?,
                &question.kind,
            ) {
                (Some(llm_answer), _) => llm_answer,
                (None, QuestionKind::Open) => {
                    Err("the step language cannot read this question".into())
                }
                (None, _) => Err("the page does not say".into()),
            };
            reason.unwrap_or_else(|reason| format!("Not answered: {reason}."))
        }
    };
    context.session.record_answer(&question.text, text);
    Ok(())
}

/// Returns the page once it shows no loading indicator, or after `timeout`.
async fn wait_until_loaded(session: &mut Session) -> Result<Arc<Page>> {
    let (started, mut page) = (std::time::Instant::now(), session.get_page().await?);
    while find_page_problem(page.displayed().root(), true).is_some()
        && started.elapsed() < session.scenario().timeout
    {
        page = session.take_settled_snapshot(SettleMode::Default).await?;
    }
    Ok(page)
}

/// Records the assertions of `reply`, and returns its text.
async fn record_reply(
    session: &mut Session,
    log: &mut StepLog,
    reply: AnswerWithAssertions,
) -> Result<String> {
    let has_assertion = reply.assertion_template.is_some() || reply.earlier_assertion.is_some();
    let mut is_asserted = reply
        .earlier_assertion
        .is_some_and(|(name, assertion)| session.insert_assertion_before_click(&name, assertion));
    if !is_asserted && let Some(template) = reply.assertion_template {
        is_asserted = record_assertions(session, &[template]).await?;
    }
    if has_assertion && !is_asserted {
        session.add_note(format!("The spec does not assert the answer \"{}\".", reply.text));
    }
    log.answered = reply.records.or(log.answered.take());
    Ok(reply.text)
}
