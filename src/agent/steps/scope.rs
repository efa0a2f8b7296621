//! Sets up and restores the state that applies to one instruction.

use crate::{
    interaction::ActionContext,
    scenario::language::{Instruction, Statement},
    semantics::{matcher::has_high_risk_verb, resolution::MatchPrecision},
    session::Result,
};

fn is_high_risk_step(instruction: &Instruction) -> bool {
    match instruction {
        Instruction::Click(target, _) => has_high_risk_verb(&target.name),
        Instruction::Select { options, .. } => {
            options.iter().any(|option| has_high_risk_verb(&option.name))
        }
        Instruction::Task(task) => has_high_risk_verb(&task.verb) || task.verb.is_buy(),
        _ => false,
    }
}

/// Returns how closely the names of `instruction` must match. A step that selects a record for a
/// high-risk `next` step is as strict as that step.
fn get_precision(instruction: &Instruction, next: Option<&Statement>) -> MatchPrecision {
    use Instruction::*;
    let selects_record =
        matches!(instruction, Click(..) | GoTo(_) | Hover(_) | Locate(_) | SetChecked { .. });
    let acts_on_selection = |step: &Instruction| match step {
        Click(target, _) => target.within.as_ref().is_none_or(|scope| scope.is_back_reference),
        Task(task) => task.objects.iter().all(|object| object.is_back_reference),
        _ => true,
    };
    let prepares_next = selects_record
        && matches!(next, Some(Statement::Do(step)) if is_high_risk_step(step) && acts_on_selection(step));
    match instruction {
        _ if is_high_risk_step(instruction) || prepares_next => MatchPrecision::HighRisk,
        Locate(_) | ScrollTo(_) | Remember { .. } => MatchPrecision::ReadOnly,
        _ => MatchPrecision::Action,
    }
}

/// Restores `outer_precision`, updates the entered values, and propagates an error in `outcome`.
pub async fn end_instruction(
    context: &mut ActionContext<'_>,
    instruction: &Instruction,
    outer_precision: MatchPrecision,
    outcome: Result<()>,
) -> Result<()> {
    (context.resolution.precision, context.resolution.best_row) = (outer_precision, None);
    context.input.entered_values.invalidate_after(instruction);
    outcome?;
    if let Some(field) = context.resolution.last_field
        && matches!(instruction, Instruction::Select { .. } | Instruction::SetChecked { .. })
    {
        context.input.entered_values.record(&context.session.get_page().await?, field);
    }
    Ok(())
}

/// Raises the match precision to what `instruction` requires. Returns the previous precision.
pub fn begin_instruction(
    context: &mut ActionContext<'_>,
    instruction: &Instruction,
) -> MatchPrecision {
    let outer_precision = context.resolution.precision;
    context.resolution.precision =
        outer_precision.max(get_precision(instruction, context.clause.next_statement.as_ref()));
    outer_precision
}
