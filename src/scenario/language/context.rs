//! Scope and time prefixes of a command: `In the cart,`, `If a banner appears,`.

use super::{
    condition, reject_clause,
    syntax::{Condition, ElementKind, Instruction, Predicate, Statement, Target, TaskComplement},
    target,
    vocabulary::{FILLERS, SUBJECTS, is_declarative, starts_command, starts_with_known_verb},
};
use crate::text::token_slice::TokenSlice;

const SCOPE_PREFIXES: &str = "in|on|inside|within|under|from|for|next to|at|among";
const TIME_PREFIXES: &str = "if|once|after|when|as soon as";

pub fn starts_with_context(words: TokenSlice) -> bool {
    (words.starts_with(SCOPE_PREFIXES) || words.starts_with(TIME_PREFIXES))
        && !words.slice_from(1).starts_with("no")
}

/// Splits `In the cart, click Pay` or `If a banner appears, close it` before the command.
pub fn split_context(words: TokenSlice) -> Option<(TokenSlice, TokenSlice)> {
    if !starts_with_context(words) {
        return None;
    }
    let is_command = |rest: TokenSlice| {
        starts_with_known_verb(rest.trim_prefixes(FILLERS).trim_prefix(SUBJECTS))
            || starts_command(rest)
    };
    let at_comma = words
        .splits(",|then|, then|:")
        .find(|(_, rest)| is_command(*rest) || is_declarative(*rest));
    at_comma.or_else(|| {
        let verbs = "click|type|enter|select|choose|press|tap|fill|tick|uncheck|verify";
        let index = (2..words.len()).find(|&index| {
            words.slice_from(index).strip_plain_prefix(verbs).is_some_and(|rest| !rest.is_empty())
                && !words[index - 1].matches("the|i|you")
        })?;
        Some((words.slice_to(index), words.slice_from(index)))
    })
}

/// Applies `context`, the prefix from `split_context`, to the `statements` of its command.
pub fn apply_context(context: TokenSlice, mut statements: Vec<Statement>) -> Vec<Statement> {
    let reject_ambiguous = || {
        vec![reject_clause(
            "write it as plain steps; a step that may not apply ends in \"if present\"",
        )]
    };
    if let Some(scope) = context.strip_prefix(SCOPE_PREFIXES) {
        let preposition = context.slice_before(scope).to_lowercase();
        if target::is_results(scope)
            && statements.iter().all(|statement| matches!(statement, Statement::Do(_)))
        {
            return statements;
        }
        let is_scoped = statements.iter_mut().all(|statement| {
            apply_scope(statement, &preposition, target::parse_noun_phrase(scope))
        });
        return if is_scoped { statements } else { reject_ambiguous() };
    }
    let when = context.trim_prefix(TIME_PREFIXES);
    if !context.starts_with("if") {
        let settled = when.matches(
            "done|finished|prompted|asked|ready|logged in|signed in|logging in|\
         signing in|login|saving|loading",
        ) || when
            .matches("the page loads|the page has loaded|the page is loaded|it loads");
        let waits = if settled {
            vec![Statement::Do(Instruction::Wait(None))]
        } else {
            condition::parse_statements(when, false, Statement::WaitUntil)
        };
        let asks_for_step = when.matches("logging in|signing in|login|saving");
        return if asks_for_step { reject_ambiguous() } else { [waits, statements].concat() };
    }
    let Some([Condition { predicate: Predicate::Visible(visible_target), negated: false }]) =
        condition::parse_conditions(when, false).and_then(|all| <[_; 1]>::try_from(all).ok())
    else {
        return reject_ambiguous();
    };
    if statements.iter_mut().all(|statement| apply_precondition(statement, &visible_target)) {
        statements
    } else {
        reject_ambiguous()
    }
}

pub fn get_main_target(statement: &mut Statement) -> Option<&mut Target> {
    use Instruction::*;
    match statement {
        Statement::Do(
            Click(target, _)
            | Hover(target)
            | Clear(target)
            | Locate(target)
            | GoTo(target)
            | ScrollTo(target),
        )
        | Statement::Do(
            SetChecked { target, .. } | Remember { target, .. } | Drag { source: target, .. },
        )
        | Statement::Do(
            Fill { target: Some(target), .. }
            | Select { from: Some(target), .. }
            | Upload { to: Some(target), .. },
        ) => Some(target),
        Statement::Verify(Condition { predicate, .. })
        | Statement::WaitUntil(Condition { predicate, .. }) => match predicate {
            Predicate::Visible(target)
            | Predicate::HasState(target, _)
            | Predicate::Count { subject: target, .. } => Some(target),
            Predicate::HasText { subject, .. } | Predicate::Amount { subject, .. } => Some(subject),
            _ => None,
        },
        _ => None,
    }
}

/// Applies `scope` to `statement`. Returns false if the statement cannot have a scope.
pub fn apply_scope(statement: &mut Statement, preposition: &str, scope: Target) -> bool {
    use Instruction::*;
    if let Some(target) = get_main_target(statement) {
        target.add_scope(scope);
        return true;
    }
    match statement {
        Statement::Do(Task(task)) => {
            task.details.push(TaskComplement { preposition: preposition.to_owned(), target: scope })
        }
        Statement::Do(
            Fill { target: slot, .. }
            | Select { from: slot, .. }
            | Upload { to: slot, .. }
            | Press { on: slot @ None, .. },
        ) => *slot = Some(scope),
        Statement::Do(
            Search { field: slot @ None, .. }
            | FillForm { form: slot @ None, .. }
            | Submit(slot @ None),
        ) => *slot = Some(scope),
        Statement::Do(AnswerDialog { .. }) => return scope.kind == Some(ElementKind::Dialog),
        Statement::Do(SignIn { .. } | FillForm { .. }) => {
            return matches!(scope.kind, Some(ElementKind::Page | ElementKind::Form));
        }
        // A global prohibition also covers the scope.
        Statement::Forbid(_) | Statement::NotUnderstood(_) => {}
        _ => return false,
    }
    true
}

/// Binds `statement` to `visible_target` of `If ... appears`, so that its target resolves only
/// while that element is visible.
fn apply_precondition(statement: &mut Statement, visible_target: &Target) -> bool {
    if let Statement::Do(Instruction::Task(task)) = statement {
        match task.objects.as_mut_slice() {
            [object] if object.is_pronoun() => *object = visible_target.clone(),
            _ => task
                .details
                .push(TaskComplement { preposition: "in".into(), target: visible_target.clone() }),
        }
        return true;
    }
    if matches!(statement, Statement::Do(Instruction::AnswerDialog { .. })) {
        return matches!(visible_target.kind, Some(ElementKind::Dialog | ElementKind::Message));
    }
    let is_step = matches!(statement, Statement::Do(_));
    let Some(target) = get_main_target(statement).filter(|_| is_step) else { return false };
    if target.is_pronoun() {
        *target = visible_target.clone();
    } else if matches!(
        visible_target.kind,
        Some(ElementKind::Dialog | ElementKind::Message | ElementKind::Section | ElementKind::Form)
    ) {
        target.add_scope(visible_target.clone());
    } else {
        return target.name.eq_ignore_ascii_case(&visible_target.name);
    }
    true
}
