//! Gherkin's `Then` states an outcome, even where it is worded as a step.

use super::{
    syntax::{Clause, Condition, ElementKind, Instruction, Predicate, Sentence, Statement},
    vocabulary::SUBJECTS,
};
use crate::text::{token::tokenize_source, token_slice::TokenSlice};

/// Turns a final `Then I go to the X page` into an assertion. `Then go to the X page` is a step,
/// unless an earlier sentence starts with `Given` or `When`.
pub fn assert_final_navigation(sentences: &mut [Sentence]) {
    let is_step = |clause: &Clause| matches!(clause.statement, Statement::Do(_));
    let Some(index) = sentences.iter().rposition(|sentence| sentence.clauses.iter().any(is_step))
    else {
        return;
    };
    let get_keyword = |sentence: &Sentence| {
        sentence.text.split([' ', ',']).next().unwrap_or_default().to_lowercase()
    };
    let keywords: Vec<_> = sentences[..=index].iter().map(get_keyword).collect();
    let is_gherkin = keywords.iter().any(|keyword| keyword == "given" || keyword == "when");
    let is_under_then = keywords
        .iter()
        .rfind(|keyword| !["and", "but"].contains(&keyword.as_str()))
        .is_some_and(|keyword| keyword == "then");
    let has_earlier_step = sentences
        .iter()
        .flat_map(|sentence| &sentence.clauses)
        .filter(|clause| is_step(clause))
        .count()
        > 1;
    let sentence = &mut sentences[index];
    let Some(clause) = sentence.clauses.iter_mut().rfind(|clause| is_step(clause)) else { return };
    let prefix = sentence.text.rfind(&clause.text).map_or("", |start| &sentence.text[..start]);
    let follows_then = match prefix.trim() {
        "" => is_under_then,
        prefix => keywords[index] == "when" && prefix.to_lowercase().ends_with("then"),
    };
    let tokens = tokenize_source(&clause.text, 0..clause.text.len());
    let body = TokenSlice::new(&tokens).trim_prefix("then|and|but").trim_prefix(",");
    let verb_phrase = body.trim_prefix(SUBJECTS).trim_prefixes("should|will|must|now");
    let has_subject = verb_phrase.len() < body.len();
    if !follows_then
        || !has_earlier_step
        || !(has_subject || is_gherkin)
        || !verb_phrase.starts_with("go|goes|navigate|navigates|return|returns|land|lands|get|gets|proceed|proceeds|move|moves")
    {
        return;
    }
    let predicate = match &clause.statement {
        Statement::Do(Instruction::GoTo(page))
            if page.kind == Some(ElementKind::Page) || is_gherkin && has_subject =>
        {
            Predicate::OnPage(page.clone())
        }
        Statement::Do(Instruction::Open(Some(url))) if is_gherkin => {
            Predicate::Url { text: url.clone(), exact: false }
        }
        _ => return,
    };
    clause.statement = Statement::Verify(Condition { predicate, negated: false });
}
