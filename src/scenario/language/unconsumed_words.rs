//! Finds words beside a quoted name that no part of a step consumes.

use super::{
    context, reject_unconsumed,
    syntax::{Instruction, Statement, Target},
};
use crate::text::{token::tokenize_source, token_slice::TokenSlice};

/// Words that change what a step does, and so cannot be part of the noun beside a quoted name.
const MODIFIERS: &str = "not|never|no|don't|doesn't|without|twice|thrice|times|permanently|\
    forever|before|after|while|until|unless|when|whenever|with|holding|using|by|instead|except|\
    but|because|than";

const SUGGESTION: &str = "write them as a step of their own, or remove them";

/// Returns `statement`, or a `NotUnderstood` that lists the words which it would drop.
pub fn reject_unconsumed_modifiers(mut statement: Statement) -> Statement {
    let mut targets: Vec<Target> = match &statement {
        Statement::Do(Instruction::Task(task)) => task.objects.clone(),
        Statement::Do(Instruction::Select { options, .. }) => options.clone(),
        Statement::Do(Instruction::Drag { to, .. }) => vec![to.clone()],
        Statement::Do(Instruction::Search { query, .. }) => vec![query.clone()],
        Statement::Do(_) => Vec::new(),
        _ => return statement,
    };
    targets.extend(context::get_main_target(&mut statement).cloned());
    let mut parts = targets
        .iter()
        .flat_map(|target| std::iter::successors(Some(target), |part| part.within.as_deref()));
    let parse_error = parts.find_map(|part| {
        let tokens = tokenize_source(&part.noun, 0..part.noun.len());
        let start = tokens.iter().position(|word| word.matches(MODIFIERS));
        // `the folder or file named "a"` is one noun, but `"Save" and exit` is not.
        let start = start.or(tokens.first().filter(|word| word.matches("and|or")).map(|_| 0))?;
        let has_count = start > 0 && tokens[start].matches("times");
        Some(reject_unconsumed(
            TokenSlice::new(&tokens).slice_from(start - usize::from(has_count)),
            SUGGESTION,
        ))
    });
    parse_error.unwrap_or(statement)
}
