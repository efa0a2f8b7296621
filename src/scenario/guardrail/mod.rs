//! Parses prohibitions into rules. Every word must be consumed: otherwise the guard would enforce
//! less than the sentence says.
//!
//! Tokens go through `words` (sentences), `sentence` (restrictions), `indirect` (those without a
//! leading negation) and `verb_phrase`, which builds rules with `actions`, `objects` and `requests`.

mod actions;
mod error;
mod indirect;
mod objects;
mod requests;
mod sentence;
#[cfg(test)]
mod tests;
mod verb_phrase;
mod vocabulary;
mod words;

pub use error::GuardrailError;
pub(super) use requests::{parse_http_method, parse_request_path};
pub(super) use sentence::ProhibitionStart;
pub(super) use vocabulary::Verb;
use words::GuardrailSentence;
pub(super) use words::split_sentences;

use super::rule::Guardrail;
use crate::text::token_slice::TokenSlice;

/// Returns one guardrail per prohibition in `text`.
pub fn parse_guardrail(text: &str) -> Result<Vec<Guardrail>, GuardrailError> {
    parse_sentences(&split_sentences(text)?, ProhibitionStart::Sentence)
}

/// Returns one guardrail per prohibition in `sentences`. `start` applies to the first sentence.
pub(super) fn parse_sentences(
    sentences: &[GuardrailSentence],
    mut start: ProhibitionStart,
) -> Result<Vec<Guardrail>, GuardrailError> {
    let mut guardrails = Vec::new();
    for GuardrailSentence { text, tokens } in sentences {
        let rules = sentence::parse_sentence(TokenSlice::new(tokens), start)?;
        guardrails
            .extend(rules.into_iter().map(|rule| Guardrail { text: (*text).to_owned(), rule }));
        start = ProhibitionStart::Sentence;
    }
    if guardrails.is_empty() { Err(GuardrailError::UnsupportedForm) } else { Ok(guardrails) }
}
