//! Runs the phases and sentences of a goal, and returns its verdict.

use super::{
    clauses::{is_no_op, merge_clauses},
    executor::StepExecutor,
    expected_state::search_for_expected_state,
    llm::fallback::{conditions_leading, follow_or_hand_over, may_work_out, settle_plans},
    persistence::assert_persisted,
    plan_cache::{PlanCache, compute_digest},
    step_log::StepLog,
    step_results::{fail_rejected_step, finish_sentence},
    steps::pages::open_url,
};
use crate::{
    interaction::{
        ActionContext,
        context::SavedContext,
        rejection::{fail_on_app_error, wait_for_last_action},
    },
    scenario::{
        Goal,
        language::{Clause, Sentence, Statement},
    },
    session::{Result, Session, StepError},
    trace::{Status, StepPhase, StepResult, Verdict},
};

/// The agent state that is kept between the tasks of a conversation.
#[derive(Default)]
pub struct ConversationState {
    pub context: SavedContext,
    log: StepLog,
    completed_steps: Vec<String>,
}

/// Runs a goal, or a scenario's `setup`, on a step executor.
pub struct Agent<'a> {
    executor: StepExecutor<'a>,
    /// An earlier task has already opened the app and run `setup`.
    is_resumed: bool,
    /// The app rejected the sign-in in `setup`.
    pub is_sign_in_rejected: bool,
}

impl<'a> Agent<'a> {
    /// Creates an agent that calls `on_step` with the result of each sentence.
    pub fn new(
        session: &'a mut Session,
        plan_cache: &'a PlanCache,
        on_step: &'a dyn Fn(StepResult),
    ) -> Self {
        let executor = StepExecutor::new(ActionContext::new(session, on_step), plan_cache);
        Agent { executor, is_resumed: false, is_sign_in_rejected: false }
    }

    fn swap_state(&mut self, other: &mut ConversationState) {
        self.executor.context.swap_saved(&mut other.context);
        std::mem::swap(&mut self.executor.log, &mut other.log);
        std::mem::swap(&mut self.executor.planning.said, &mut other.completed_steps);
    }

    /// Runs `goal`. Returns its status, and the reason unless it passed.
    pub async fn run_goal(&mut self, goal: &Goal) -> Verdict {
        let scenario = self.executor.context.session.scenario().clone();
        self.executor.planning.goal =
            compute_digest(&[&self.executor.context.session.redact_text(&goal.name)]);
        self.executor.planning.rules = goal.guardrails.clone();
        let setup = if self.is_resumed { &[][..] } else { &scenario.setup };
        let verdict = self.run_phases(setup, &goal.steps, &goal.expect, &goal.ask).await;
        settle_plans(
            self.executor.plan_cache,
            &mut self.executor.planning,
            verdict.status == Status::Passed,
        );
        let is_assertion = |clause: &Clause| {
            matches!(clause.statement, Statement::Verify(_) | Statement::WaitUntil(_))
        };
        if verdict.status == Status::Passed
            && !self.executor.planning.has_checked
            && !self.is_resumed
            && !goal
                .steps
                .iter()
                .chain(&goal.expect)
                .flat_map(|sentence| &sentence.clauses)
                .any(is_assertion)
        {
            if let Err(error) =
                assert_persisted(&mut self.executor.context, &self.executor.log).await
            {
                return self.executor.context.session.classify_error(&error);
            }
            self.executor.context.session.add_note(
                "Nothing was expected, so a pass means only that each step took effect.".into(),
            );
        }
        verdict
    }

    /// Runs `goal` from the current page, with the `state` that the previous task left.
    pub async fn resume_with_goal(
        &mut self,
        goal: &Goal,
        state: &mut ConversationState,
    ) -> Verdict {
        (self.is_resumed, self.executor.deletions.is_conversation) = (true, true);
        self.swap_state(state);
        let verdict = self.run_goal(goal).await;
        self.swap_state(state);
        verdict
    }

    /// Opens the app, and with `runs_setup` also runs the scenario's `setup`.
    pub async fn prepare_app(&mut self, runs_setup: bool) -> Verdict {
        let scenario = self.executor.context.session.scenario().clone();
        let verdict =
            self.run_phases(if runs_setup { &scenario.setup } else { &[] }, &[], &[], &[]).await;
        settle_plans(
            self.executor.plan_cache,
            &mut self.executor.planning,
            verdict.status == Status::Passed,
        );
        verdict
    }

    async fn run_phases(
        &mut self,
        setup: &[Sentence],
        steps: &[Sentence],
        expect: &[Sentence],
        ask: &[Sentence],
    ) -> Verdict {
        let phases = [
            (StepPhase::Setup, setup),
            (StepPhase::Do, steps),
            (StepPhase::Expect, expect),
            (StepPhase::Expect, ask),
        ];
        let sentences: Vec<_> = phases
            .iter()
            .flat_map(|(phase, list)| list.iter().map(move |sentence| (*phase, sentence)))
            .collect();
        // Fail before any action if the goal has a clause that cannot be executed.
        if let Some(verdict) = reject_unparsed_clause(&self.executor, &sentences) {
            return verdict;
        }

        if !self.is_resumed {
            self.executor.context.session.begin_sentence("Open the app", StepPhase::Setup);
            let opened = open_url(&mut self.executor.context, None).await;
            if let Some(verdict) =
                finish_sentence(&mut self.executor.context, "Open the app", opened).await
            {
                return verdict;
            }
        }
        let mut is_search =
            !expect.is_empty() && steps.iter().flat_map(|sentence| &sentence.clauses).all(is_no_op);
        for (index, (phase, sentence)) in sentences.iter().enumerate() {
            if *phase == StepPhase::Expect && std::mem::take(&mut is_search) {
                self.executor.context.session.begin_sentence("Find a way there", StepPhase::Do);
                let found = search_for_expected_state(
                    &mut self.executor.context,
                    self.executor.plan_cache,
                    &self.executor.log,
                    expect,
                )
                .await;
                if let Some(verdict) =
                    finish_sentence(&mut self.executor.context, "Find a way there", found).await
                {
                    return verdict;
                }
            }
            if sentence.clauses.iter().all(is_no_op) {
                continue;
            }
            self.executor.context.session.begin_sentence(&sentence.text, *phase);
            let later = sentences[index + 1..].iter().flat_map(|(_, sentence)| &sentence.clauses);
            self.executor.planning.phase = Some(*phase);
            self.executor.planning.awaited = conditions_leading(later.clone());
            let outcome = execute_sentence(
                &mut self.executor,
                sentence,
                later.clone().find(|clause| !is_no_op(clause)),
            )
            .await;
            self.executor.planning.said.extend(outcome.is_ok().then(|| sentence.text.clone()));
            self.is_sign_in_rejected = *phase == StepPhase::Setup
                && self.executor.context.rejection.app_error.is_some()
                || self.is_sign_in_rejected && self.executor.context.rejection.app_error.is_some();
            if let Some(verdict) =
                finish_sentence(&mut self.executor.context, &sentence.text, outcome).await
            {
                return verdict;
            }
        }
        self.finish_goal().await
    }

    /// Waits for the last action, and returns a failing verdict if the app rejected it.
    async fn finish_goal(&mut self) -> Verdict {
        let finished = wait_for_last_action(&mut self.executor.context).await;
        match finished.and_then(|()| fail_on_app_error(&self.executor.context)) {
            Ok(()) => {
                self.executor.context.reporter.flush_steps();
                Verdict::passed()
            }
            Err(error) => {
                let verdict = self.executor.context.session.classify_error(&error);
                fail_rejected_step(&mut self.executor.context, verdict.status);
                verdict
            }
        }
    }
}

async fn execute_sentence(
    executor: &mut StepExecutor<'_>,
    sentence: &Sentence,
    after: Option<&Clause>,
) -> Result<()> {
    let mut rest = &sentence.clauses[..];
    // The sentence as steps that need no LLM, and whether they differ from its original text.
    let (mut plain_steps, mut is_reworded) = (Vec::new(), false);
    while let Some((clause, later)) = rest.split_first() {
        let remaining_clauses = rest;
        let joined = merge_clauses(executor.context.session, clause, later.first()).await?;
        rest = if joined.is_some() { &later[1..] } else { later };
        let clause = joined.as_ref().unwrap_or(clause);
        executor.context.clause.next_statement = rest
            .iter()
            .find(|clause| !is_no_op(clause))
            .or(after)
            .map(|clause| clause.statement.clone());
        executor.context.clause.is_optional = clause.optional;
        let position = executor.context.session.get_trace_position();
        match follow_or_hand_over(executor, sentence, clause, remaining_clauses).await {
            Ok(Some((remaining, steps))) => {
                (rest, is_reworded) = (remaining, true);
                plain_steps.extend(steps);
                continue;
            }
            Err(StepError::Failed(_))
                if clause.optional
                    && executor.context.session.get_trace_position() == position
                    && executor.context.rejection.app_error.is_none() =>
            {
                executor.context.session.add_note(format!("\"{}\" was not needed.", clause.text));
            }
            outcome => drop(outcome?),
        }
        let mut text = clause.text.clone();
        for (original, phrase) in executor.planning.rewordings.drain(..) {
            (text, is_reworded) = (text.replacen(&original, &phrase, 1), true);
        }
        // One span of text may parse as several clauses.
        if rest.first().is_none_or(|next| next.text != clause.text) {
            plain_steps.push(text);
        }
    }
    if is_reworded {
        executor.context.session.record_plain_steps(plain_steps);
    }
    Ok(())
}

/// Returns a failed verdict if a clause of `sentences` did not parse and no LLM can execute it.
fn reject_unparsed_clause(
    executor: &StepExecutor<'_>,
    sentences: &[(StepPhase, &Sentence)],
) -> Option<Verdict> {
    let mut clauses = sentences
        .iter()
        .flat_map(|(phase, sentence)| sentence.clauses.iter().map(move |clause| (*phase, clause)));
    clauses.find_map(|(phase, clause)| match &clause.statement {
        Statement::NotUnderstood(suggestion)
            if phase == StepPhase::Expect
                || !may_work_out(executor.plan_cache, &executor.planning, clause) =>
        {
            let reason = format!("qa does not understand \"{}\"\n{suggestion}", clause.text);
            Some(Verdict::new(Status::Failed, reason))
        }
        _ => None,
    })
}
