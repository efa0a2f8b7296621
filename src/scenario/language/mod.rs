//! The step language: English as testers write it, parsed without a model.
//!
//! Text goes through `layout` (lines and lists), `sentence`, `split` (clauses) and `clause`, which
//! dispatches each clause to the parser for its kind. `docs/steps.md` is the user's reference.

mod amount;
mod clause;
mod click;
mod comment;
mod condition;
mod condition_subject;
mod context;
mod credentials;
mod display;
mod fields;
mod fill;
mod gherkin;
mod instruction;
mod instruction_builder;
mod keys;
mod layout;
mod line;
mod navigation;
mod parenthetical;
mod predicate;
mod predicate_forms;
mod predicate_subject;
mod predicate_words;
mod prohibition;
mod question;
mod selector;
mod sentence;
mod split;
mod syntax;
mod target;
mod task;
mod task_verb;
#[cfg(test)]
mod tests;
mod unconsumed_words;
mod url_phrase;
mod vocabulary;

use crate::text::{token::tokenize_source, token_slice::TokenSlice};
pub use amount::parse_amount;
pub use syntax::*;
pub use task_verb::TaskVerb;

/// Longer sentences are rejected, which keeps parse time linear in the length of the text.
const MAX_WORDS: usize = 120;

/// The default interpretation of a sentence whose wording is ambiguous.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum ParseMode {
    Steps,
    Expectations,
    Questions,
    /// The items under "Do not:".
    Prohibitions,
}

/// Parses `text` as a block of steps.
pub fn parse_steps(text: &str) -> Vec<Sentence> {
    let mut sentences = layout::parse_block(text, ParseMode::Steps);
    gherkin::assert_final_navigation(&mut sentences);
    prohibition::extract_from_comments(&mut sentences);
    sentences
}

/// Parses `expect` text, in which a declarative sentence is a condition.
pub fn parse_expectations(text: &str) -> Vec<Sentence> {
    layout::parse_block(text, ParseMode::Expectations)
}

/// Parses `ask` text, in which everything is a question.
pub fn parse_questions(text: &str) -> Vec<Sentence> {
    layout::parse_block(text, ParseMode::Questions)
}

/// Parses a noun phrase, such as `the Delete button in the row of invoice 1042`.
pub fn parse_target(text: &str) -> Target {
    let mut tokens = tokenize_source(text, 0..text.len());
    if let Some(first) = tokens.first_mut() {
        first.starts_sentence = true;
    }
    let words = TokenSlice::new(&tokens);
    if words.len() > MAX_WORDS {
        target::from_literal(words)
    } else {
        target::parse_noun_phrase(words)
    }
}

fn reject_clause(suggestion: &str) -> Statement {
    Statement::NotUnderstood(suggestion.to_owned())
}

/// Rejects a clause because the tokens in `unconsumed` were not parsed. `qa check` prints this.
fn reject_unconsumed(unconsumed: TokenSlice, suggestion: &str) -> Statement {
    Statement::NotUnderstood(format!("unconsumed words: {}; {suggestion}", unconsumed.to_text()))
}
