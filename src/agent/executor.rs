//! Executes one clause at a time, and owns the state that clauses share.

use super::{
    answers::answer_question,
    instructions::execute_instruction,
    llm::planning::PlanningState,
    plan_cache::PlanCache,
    step_log::{StepLog, check_notifications, is_same_focus},
    target_resolver::TargetResolver,
    tasks::deletion::DeletionState,
    variables::substitute_variables,
    verification::verify_condition,
};
use crate::{
    interaction::{
        ActionContext,
        context::PronounReferent,
        rejection::{detect_late_rejection, fail_on_app_error},
    },
    scenario::language::{Clause, Instruction, Statement},
    session::{Authorization, Result, fail},
};

/// Executes clauses. It passes each handler only the groups of state that the handler needs.
pub struct StepExecutor<'a> {
    pub context: ActionContext<'a>,
    pub plan_cache: &'a PlanCache,
    pub planning: PlanningState,
    pub log: StepLog,
    pub deletions: DeletionState,
}

impl<'a> StepExecutor<'a> {
    pub fn new(context: ActionContext<'a>, plan_cache: &'a PlanCache) -> Self {
        StepExecutor {
            context,
            plan_cache,
            planning: PlanningState::default(),
            log: StepLog::default(),
            deletions: DeletionState::default(),
        }
    }

    pub async fn execute_clause(&mut self, clause: &Clause) -> Result<()> {
        match substitute_variables(self.context.session, &clause.statement)? {
            Statement::Do(instruction) => {
                if !matches!(
                    instruction,
                    Instruction::Wait(_)
                        | Instruction::Locate(_)
                        | Instruction::AnswerDialog { .. }
                ) {
                    detect_late_rejection(&mut self.context).await?;
                    fail_on_app_error(&self.context)?;
                }
                let answer = match &self.context.clause.next_statement {
                    Some(Statement::Do(Instruction::AnswerDialog { accept, reply })) => {
                        Some((*accept, reply.clone()))
                    }
                    _ => None,
                };
                if self.context.rejection.app_error.is_none() {
                    self.context.authorization = Authorization {
                        step: Some(clause.text.clone()),
                        signs_in: false,
                        dialog_response: answer,
                    };
                }
                self.execute_and_log(&instruction, &clause.text).await
            }
            Statement::Verify(condition) => {
                check_notifications(
                    &mut self.context.last_action.notifications,
                    &condition,
                    &clause.text,
                )?;
                verify_condition(&mut self.context, &mut self.log, &condition).await
            }
            Statement::WaitUntil(condition) => {
                self.context.last_action.notifications.clear();
                verify_condition(&mut self.context, &mut self.log, &condition).await
            }
            Statement::Ask(question) => {
                answer_question(
                    &mut self.context,
                    self.plan_cache,
                    &self.planning,
                    &mut self.log,
                    &question,
                )
                .await
            }
            Statement::NotUnderstood(suggestion) => {
                fail!("qa does not understand \"{}\"\n{suggestion}", clause.text)
            }
            Statement::Forbid(_) | Statement::Comment => Ok(()),
        }
    }

    async fn execute_and_log(&mut self, instruction: &Instruction, text: &str) -> Result<()> {
        self.log.record_page(&self.context.session.get_page().await?);
        let earlier_focus = self.context.focus.clone();
        self.run_instruction(instruction, text).await?;
        let page = self.context.session.get_page().await?;
        let is_new = |focus: &&PronounReferent| {
            earlier_focus.as_ref().is_none_or(|earlier| !is_same_focus(focus, earlier))
        };
        self.log.transient.extend(self.context.last_action.transient_text.iter().cloned());
        if self.context.rejection.app_error.is_none() {
            self.log.record_instruction(
                instruction,
                self.context.focus.as_ref().filter(is_new),
                &page,
            );
        }
        Ok(())
    }

    /// Executes `instruction`, whose source is `text`, under the current authorization.
    pub async fn run_instruction(&mut self, instruction: &Instruction, text: &str) -> Result<()> {
        let mut resolver =
            TargetResolver { plan_cache: self.plan_cache, planning: &mut self.planning };
        execute_instruction(
            &mut self.context,
            &mut resolver,
            &mut self.deletions,
            instruction,
            text,
        )
        .await
    }
}
