//! Builds the statements that the parser for a verb returns.

use super::syntax::{Instruction, Statement, Target};

pub fn wrap_instruction(instruction: Instruction) -> Option<Vec<Statement>> {
    Some(vec![Statement::Do(instruction)])
}

pub fn map_targets(
    targets: Vec<Target>,
    instruction: impl Fn(Target) -> Instruction,
) -> Option<Vec<Statement>> {
    (!targets.is_empty())
        .then(|| targets.into_iter().map(|target| Statement::Do(instruction(target))).collect())
}
