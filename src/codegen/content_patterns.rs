//! Fills the patterns of `support/content.ts` from the lexicon, so that a spec classifies text as `qa` does.

use super::js::quote_string;
use crate::semantics::{
    content,
    lexicon::{failure, messages},
    page_state,
};

/// Replaces each `'%NAME%'` in `source` with a regular expression's source.
pub fn fill_patterns(source: &str) -> String {
    let build_alternation = |phrases: &[&str]| format!("(?:^| )(?:{})(?: |$)", phrases.join("|"));
    let patterns = [
        ("PLACEHOLDER", content::PLACEHOLDER.as_str().to_owned()),
        ("SUMMARY", content::SUMMARY.as_str().to_owned()),
        ("ERROR_TITLE", page_state::ERROR_TITLE.as_str().to_owned()),
        ("FAILURE", failure::FAILURE_PHRASE.as_str().to_owned()),
        ("HYPOTHETICAL", failure::HYPOTHETICAL.as_str().to_owned()),
        ("ERROR_WORDS", build_alternation(messages::EXPLICIT_ERROR_PHRASES)),
        ("REFUSAL_WORDS", build_alternation(messages::IMPLICIT_ERROR_PHRASES)),
        ("SUCCESS_WORDS", build_alternation(messages::SUCCESS_PHRASES)),
    ];
    patterns.iter().fold(source.to_owned(), |source, (name, pattern)| {
        source.replace(&format!("'%{name}%'"), &quote_string(pattern.trim_start_matches("(?i)")))
    })
}
