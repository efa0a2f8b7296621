//! Has the model answer a question, and believes only what it can quote.

use super::{
    action_loop::{Finish, Pursuit, pursue},
    planning::{PlanningState, as_task},
    shortened,
};
use crate::{
    agent::{plan_cache::PlanCache, step_log::StepLog},
    interaction::ActionContext,
    page::normalize_whitespace,
    semantics::{values::get_displayed_value, words},
    session::{Result, Session, StepError, fail},
    trace::StepPhase,
};

/// An answer with its quotations, or why there is none. `None` if no model can be asked.
pub async fn tell(
    context: &mut ActionContext<'_>,
    plan_cache: &PlanCache,
    planning: &PlanningState,
    log: &mut StepLog,
    question: &str,
) -> Result<Option<std::result::Result<String, String>>> {
    if plan_cache.chat().is_none() && !plan_cache.has_replies() {
        return Ok(None);
    }
    // Looking around would move the page from under a later step, or lose what was entered.
    let may_move = planning.phase == Some(StepPhase::Do)
        && context.clause.next_statement.is_none()
        && !context.input.has_unsaved_input
        && context.rejection.app_error.is_none();
    let task = as_task(context.session, question);
    let mut pursuit =
        Pursuit::new(task, Finish::Answer { may_move }, context.session.get_page().await?);
    // A question authorises no write.
    let (authority, complaint) =
        (std::mem::take(&mut context.authorization), context.rejection.app_error.take());
    let outcome = pursue(context, plan_cache, planning, log, &mut pursuit).await;
    (context.authorization, context.rejection.app_error) = (authority, complaint);
    let why = match outcome {
        Ok(()) if pursuit.answer.is_some() => return Ok(pursuit.answer.map(Ok)),
        Ok(()) => "the app refused a step on the way".into(),
        Err(StepError::Failed(_)) if plan_cache.chat().is_none() => return Ok(None),
        Err(StepError::Failed(reason)) => {
            reason.lines().next().unwrap_or_default().trim_end_matches('.').to_owned()
        }
        Err(stop) => return Err(stop),
    };
    Ok(Some(Err(why)))
}

pub fn accept_answer(
    session: &Session,
    pursuit: &mut Pursuit,
    answer: &str,
    quotes: &[String],
) -> Result<()> {
    let seen = pursuit.pages.iter().flat_map(|page| {
        let controls = page.root().controls().filter(|it| it.input != "password");
        let values = controls.flat_map(|it| [it.label().to_owned(), get_displayed_value(it)]);
        [page.title.clone(), page.text().to_owned()].into_iter().chain(values)
    });
    // Signs are left out, since a view has its own between cells.
    let spaced = |text: &str| format!(" {} ", words::tokenize_text(text).join(" "));
    let seen: String = seen.map(|text| spaced(&session.redact_text(&text)) + "\n").collect();
    if let Some(quote) =
        quotes.iter().find(|it| words::tokenize_text(it).is_empty() || !seen.contains(&spaced(it)))
    {
        fail!("\"{}\" is not on the page. Quote its words exactly", shortened(quote, 80));
    }
    // A small number may be a count, or the place in a list.
    let given = format!("{seen}{}", spaced(&pursuit.task));
    let is_made_up = |it: &String| {
        it.len() > 2
            && it.contains(|it: char| it.is_ascii_digit())
            && !given.contains(&format!(" {it} "))
    };
    if let Some(number) = words::tokenize_text(answer).into_iter().find(is_made_up) {
        fail!("{number} is not on the page. Give figures as it shows them");
    }
    if answer.trim().is_empty() {
        fail!("the answer is empty");
    }
    let quotes: Vec<_> =
        quotes.iter().map(|it| format!("\"{}\"", normalize_whitespace(it))).collect();
    pursuit.answer = Some(format!(
        "{} (A model's answer. The page says {}.)",
        shortened(answer, 1000),
        quotes.join(", ")
    ));
    Ok(())
}
