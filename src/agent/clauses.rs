//! Classifies and merges the clauses of a sentence.

use crate::{
    scenario::language::{Clause, Instruction, Statement},
    semantics::{resolution::build_named_target, words::TextQuery},
    session::{Result, Session},
    trace::ClickKind,
};

/// The minimum score at which two clauses are merged into the label of one control.
const MIN_MERGED_NAME_SCORE: f32 = 0.92;

pub fn is_no_op(clause: &Clause) -> bool {
    matches!(clause.statement, Statement::Comment | Statement::Forbid(_))
}

/// Merges `clause` and `next` if the sentence was split at an "and" inside a control's name.
pub async fn merge_clauses(
    session: &mut Session,
    clause: &Clause,
    next: Option<&Clause>,
) -> Result<Option<Clause>> {
    let (head, Some(next)) = (&clause.statement, next) else { return Ok(None) };
    let head = match head {
        Statement::Do(Instruction::Click(target, _) | Instruction::GoTo(target))
            if !target.quoted =>
        {
            &target.phrase
        }
        Statement::Do(Instruction::Task(_) | Instruction::Submit(_)) => &clause.text,
        _ => return Ok(None),
    };
    let name = format!("{head} and {}", next.text.trim_end_matches('.'));
    let page = session.get_page().await?;
    let query = TextQuery::new(&name);
    let is_control_name =
        page.root().controls().any(|control| query.score(control.label()) >= MIN_MERGED_NAME_SCORE);
    let statement = Statement::Do(Instruction::Click(build_named_target(&name), ClickKind::Single));
    Ok(is_control_name.then(|| Clause {
        text: format!("{} and {}", clause.text, next.text),
        statement,
        optional: clause.optional,
    }))
}
