//! When words go to the model, and how what it worked out is kept and replayed without it.

use std::sync::Arc;

use super::{
    action_loop::{Finish, Pursuit, pursue},
    llm_action::{reference, secrets_for},
    planning::{PlanningState, SETUP, as_task, concealed, plan_key, revealed},
    question::tell,
    step_format::{Worded, as_step, parse_statement},
};
use crate::{
    agent::{
        clauses::is_no_op,
        executor::StepExecutor,
        plan_cache::{PlanCache, StepPlan},
        variables::substitute_variables,
        verification::verify_condition,
    },
    interaction::{ActionContext, rejection::fail_on_app_error},
    page::Page,
    scenario::language::{Clause, Condition, Instruction, Sentence, Statement, TaskComplement},
    semantics::{
        conditions::{GoalHistory, evaluate_condition},
        words,
    },
    session::{Authorization, Result, Session, StepError, fail},
};

/// Words that ask for a judgement. One that cannot be read fails, and is never a model's to make.
const CHECKING: [&str; 10] = [
    "verify",
    "assert",
    "ensure",
    "make sure",
    "validate",
    "expect",
    "should",
    "check that",
    "check if",
    "confirm that",
];
const TELLING: [&str; 8] =
    ["list", "tell", "find out", "summarise", "summarize", "count", "read", "show me"];

fn is_action(clause: &Clause) -> bool {
    match clause.statement {
        Statement::Do(_) => true,
        Statement::NotUnderstood(_) => !words::contains_any_phrase(&clause.text, &CHECKING),
        _ => false,
    }
}

fn is_unread(clause: &Clause) -> bool {
    matches!(clause.statement, Statement::NotUnderstood(_))
}

/// It says what is wanted and leaves the way open. If `Click "Save"` fails, there is no other way.
fn is_loose(clause: &Clause) -> bool {
    match &clause.statement {
        Statement::Do(Instruction::GoTo(target) | Instruction::Locate(target)) => !target.quoted,
        Statement::Do(Instruction::Select { options, from: None }) => {
            options.iter().all(|it| !it.quoted)
        }
        Statement::Do(Instruction::FillForm { fields, .. }) => fields.is_empty(),
        Statement::Do(
            Instruction::Task(_) | Instruction::Search { .. } | Instruction::SignIn { .. },
        ) => true,
        _ => is_unread(clause),
    }
}

/// `List the newest messages` asks for an answer, and `List my bike for sale` does not.
fn asks_to_tell(clause: &Clause) -> bool {
    let says_where =
        |it: &TaskComplement| ["in", "on", "from", "of", "by", "under"].contains(&&*it.preposition);
    TELLING.iter().any(|verb| clause.text.to_lowercase().starts_with(&format!("{verb} ")))
        && match &clause.statement {
            Statement::Do(Instruction::Task(task)) => task.details.iter().all(says_where),
            _ => is_unread(clause),
        }
}

/// The clauses at the start of `rest` that go to the model together, as the user wrote them.
fn stretch<'a>(sentence: &Sentence, rest: &'a [Clause]) -> (String, &'a [Clause]) {
    let count = rest.iter().take_while(|it| is_action(it) || is_no_op(it)).count();
    let (taken, later) = rest.split_at(count);
    let start = sentence.text.find(&taken[0].text).map(|at| &sentence.text[at..]);
    let written = start.and_then(|text| match later.first() {
        Some(next) => Some(
            text[..text.rfind(&next.text)?]
                .trim_end()
                .trim_end_matches(" then")
                .trim_end_matches(" and")
                .trim_end_matches(','),
        ),
        None => Some(text),
    });
    let mut texts: Vec<_> = taken.iter().map(|it| &*it.text).collect();
    texts.dedup();
    (written.filter(|it| !it.is_empty()).map_or(texts.join(", "), String::from), later)
}

/// Whether a clause that the step language cannot read still has a chance.
pub fn may_work_out(plan_cache: &PlanCache, planning: &PlanningState, clause: &Clause) -> bool {
    let has_plans = [SETUP, &planning.goal].iter().any(|it| plan_cache.has_plans(it));
    is_action(clause) && (plan_cache.chat().is_some() || has_plans)
}

/// Carries out the first of `rest`, and hands it to memory or the model with the clauses after it
/// where the built-in layers cannot. Returns the clauses that are left, and any plain steps.
pub async fn follow_or_hand_over<'c>(
    executor: &mut StepExecutor<'_>,
    sentence: &Sentence,
    clause: &Clause,
    rest: &'c [Clause],
) -> Result<Option<(&'c [Clause], Vec<String>)>> {
    executor.planning.may_choose = !matches!(
        clause.statement,
        Statement::Do(
            Instruction::Task(_)
                | Instruction::SignIn { .. }
                | Instruction::Search { .. }
                | Instruction::SignOut
        )
    );
    if asks_to_tell(clause)
        && let Some(answer) = tell(
            &mut executor.context,
            executor.plan_cache,
            &executor.planning,
            &mut executor.log,
            &clause.text,
        )
        .await?
    {
        match answer {
            Ok(answer) => executor.context.session.record_answer(&clause.text, answer),
            Err(reason) => fail!("{reason}"),
        }
        return Ok(None);
    }
    if !is_loose(clause)
        || clause.optional && !is_unread(clause)
        || !may_work_out(executor.plan_cache, &executor.planning, clause)
    {
        return executor.execute_clause(clause).await.map(|()| None);
    }
    let (text, later) = stretch(sentence, rest);
    let key = plan_key(executor.context.session, &executor.planning, &text);
    let plan = executor.plan_cache.get_plan(&key);
    // A task that runs on into words that were not read may not be all that it seems.
    let runs_on = matches!(clause.statement, Statement::Do(Instruction::Task(_)))
        && rest.get(1).is_some_and(is_unread);
    let (start, mark, writes) = (
        executor.context.session.get_page().await?,
        executor.context.session.get_trace_position(),
        executor.context.write_count,
    );
    fail_on_app_error(&executor.context)?;
    if !is_unread(clause) && !runs_on && plan.as_ref().is_none_or(|it| it.follows_attempt) {
        executor.context.last_action.was_ignored = false;
        match executor.execute_clause(clause).await {
            // Once the app has been written to, or has failed a step, another way would hide a bug.
            Err(StepError::Failed(_))
                if (plan.is_some() || executor.plan_cache.chat().is_some())
                    && executor.context.rejection.app_error.is_none()
                    && !executor.context.last_action.was_ignored
                    && executor.context.write_count == writes
                    && !executor.context.session.has_reached_action_limit() => {}
            outcome => return outcome.map(|()| None),
        }
    }
    // Words that read as a statement may be one, which no later check would stand in for.
    let may_state = rest[..rest.len() - later.len()].iter().any(|it| matches!(&it.statement, Statement::NotUnderstood(advice) if advice.starts_with("state")));
    let finish =
        if !may_state && has_own_checks(&executor.context, &executor.planning, later, &start)? {
            Finish::OwnChecks
        } else {
            Finish::Proof
        };
    let mut pursuit = Pursuit::new(as_task(executor.context.session, &text), finish, start);
    pursuit.attempted = executor
        .context
        .session
        .get_actions_since(mark)
        .iter()
        .filter_map(|it| as_step(it))
        .collect();
    executor.context.authorization =
        Authorization { step: Some(text.clone()), ..Authorization::default() };
    (
        executor.context.clause.next_statement,
        executor.context.clause.is_optional,
        executor.planning.may_choose,
    ) = (None, false, false);
    let is_replayed = match &plan {
        Some(plan) => replay(executor, &key, plan, &mut pursuit).await?,
        None => false,
    };
    if !is_replayed {
        pursue(
            &mut executor.context,
            executor.plan_cache,
            &executor.planning,
            &mut executor.log,
            &mut pursuit,
        )
        .await?;
    }
    if let Some(check) = &pursuit.check {
        executor.context.session.add_note(format!(
            "A model proposed the check, which was false at the start: {}",
            check.step
        ));
        executor.planning.has_checked = true;
    }
    let steps: Vec<_> =
        pursuit.done.iter().map(|it| concealed(executor.context.session, &it.step)).collect();
    let check = pursuit.check.as_ref().map(|it| concealed(executor.context.session, &it.step));
    if pursuit.done.iter().any(|it| !it.is_exact) {
        executor.context.session.add_note("The step language has no sure words for a control that the model used, so the way has no plain steps.".into());
        return Ok(Some((later, vec![text])));
    }
    let mut plain: Vec<_> =
        pursuit.attempted.iter().map(|it| concealed(executor.context.session, it)).collect();
    let follows_attempt = !plain.is_empty();
    plain.extend(steps.iter().chain(&check).cloned());
    executor.planning.plans.push((key, StepPlan { steps, check, follows_attempt }));
    Ok(Some((later, plain)))
}

/// Whether the user's own checks come next, and would notice if nothing were done.
fn has_own_checks(
    context: &ActionContext<'_>,
    planning: &PlanningState,
    later: &[Clause],
    start: &Arc<Page>,
) -> Result<bool> {
    let checks = conditions_leading(later.iter());
    let is_last = !later.iter().any(is_action);
    for condition in checks.iter().chain(planning.awaited.iter().filter(|_| is_last)) {
        if let Statement::Verify(condition) =
            substitute_variables(context.session, &Statement::Verify(condition.clone()))?
            && evaluate_condition(start, &condition, &context.resolution, &GoalHistory::default())
                .holds
                != Some(!condition.negated)
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// False if the page no longer fits the plan, and the model has to go on from there.
async fn replay(
    executor: &mut StepExecutor<'_>,
    key: &str,
    plan: &StepPlan,
    pursuit: &mut Pursuit,
) -> Result<bool> {
    executor.planning.replayed.push(key.into());
    let secrets = secrets_for(executor.context.session, &pursuit.task);
    let read = |session: &Session, step: &str| {
        let mut meaning = parse_statement(&revealed(session, step))?;
        meaning.visit_strings_mut(&mut |text: &mut String| {
            secrets.iter().for_each(|it| *text = text.replace(&reference(it), &it.value));
        });
        Some(meaning)
    };
    for (index, step) in plan.steps.iter().enumerate() {
        let Some(meaning) = read(executor.context.session, step) else { return Ok(false) };
        executor.context.clause.next_statement =
            plan.steps.get(index + 1).and_then(|it| read(executor.context.session, it));
        executor.context.last_action.was_ignored = false;
        let writes = executor.context.write_count;
        // The authority stays the user's words: memory's `Click "Pay"` asks for nothing.
        let outcome = match &meaning {
            Statement::Verify(refusal) => {
                verify_condition(&mut executor.context, &mut executor.log, refusal).await
            }
            _ if executor.context.rejection.app_error.is_some() => return Ok(true),
            Statement::Do(instruction) => executor.run_instruction(instruction, step).await,
            _ => return Ok(false),
        };
        match outcome {
            Err(StepError::Failed(_))
                if executor.plan_cache.chat().is_some()
                    && !executor.context.last_action.was_ignored
                    && !pursuit.has_written =>
            {
                return Ok(false);
            }
            Err(StepError::Failed(reason)) => {
                fail!("the remembered step `{step}` failed: {reason}")
            }
            outcome => outcome?,
        }
        pursuit.has_written |= executor.context.write_count > writes;
        pursuit.pages.push(executor.context.session.get_page().await?);
        pursuit.done.push(Worded::exact(revealed(executor.context.session, step)));
    }
    if executor.context.rejection.app_error.is_some() {
        return Ok(true);
    }
    executor
        .context
        .session
        .add_note("Steps that a model worked out were replayed from memory.".into());
    let Some((step, Statement::Verify(condition))) =
        plan.check.as_ref().and_then(|it| Some((it, read(executor.context.session, it)?)))
    else {
        return Ok(pursuit.finish == Finish::OwnChecks);
    };
    let held_before = !condition.negated
        && evaluate_condition(
            &pursuit.pages[0],
            &condition,
            &executor.context.resolution,
            &GoalHistory::default(),
        )
        .holds
            == Some(true);
    if held_before {
        fail!(
            "the remembered check `{step}` held before anything was done, and so proves nothing\nAdd an `expect`, or a `reset` for the app's data."
        );
    }
    match verify_condition(&mut executor.context, &mut executor.log, &condition).await {
        Err(StepError::Failed(reason)) => {
            fail!("the remembered check `{step}` failed: {reason}")
        }
        outcome => outcome?,
    }
    pursuit.check = Some(Worded::exact(step));
    Ok(true)
}

/// Keeps what was worked out for a goal that passed. After a failure, a model starts afresh next time.
pub fn settle_plans(plan_cache: &PlanCache, planning: &mut PlanningState, has_passed: bool) {
    let PlanningState { plans, replayed, .. } = planning;
    if has_passed {
        plans.drain(..).for_each(|(key, plan)| plan_cache.set_plan(key, Some(plan)));
    } else if plan_cache.chat().is_some() {
        replayed.drain(..).for_each(|key| plan_cache.set_plan(key, None));
    }
}

/// The checks among the clauses that come before any action.
pub fn conditions_leading<'a>(clauses: impl Iterator<Item = &'a Clause>) -> Vec<Condition> {
    let checks = clauses.take_while(|it| !is_action(it)).filter(|it| !it.optional);
    let condition = |clause: &Clause| match &clause.statement {
        Statement::Verify(condition) | Statement::WaitUntil(condition) => Some(condition.clone()),
        _ => None,
    };
    checks.filter_map(condition).collect()
}
