//! Splits a sentence into restrictions, and finds the verb phrase that each one forbids.

use super::{
    error::GuardrailError,
    indirect::{self, SentenceRestriction},
    verb_phrase::parse_verb_phrase,
    vocabulary::{NEGATIONS, Verb},
};
use crate::{scenario::rule::Rule, text::token_slice::TokenSlice};

const FILLER_PREFIXES: &str = "important|note|warning|remember|please|but|and|also|you|make sure|\
    make sure to|be sure|be careful|be sure to|remember to|so|whatever you do";
const FILLER_SUFFIXES: &str = "under any circumstances|at any time|at any point|at all|ever|\
    please|anywhere|either|whatsoever|for any reason|no matter what";
const MAX_RESTRICTION_WORDS: usize = 60;

/// The part of a prohibition at which its tokens start.
#[derive(Clone, Copy, PartialEq)]
pub enum ProhibitionStart {
    /// `Do not click Pay`, `Read only`
    Sentence,
    /// `click Pay`: the caller has consumed the negation.
    VerbPhrase,
    /// `the Pay button`: the consumed words imply this verb.
    Object(Verb),
}

/// Parses one sentence, which may join several restrictions: `Read only, and stay on this site`.
pub fn parse_sentence(
    tokens: TokenSlice,
    start: ProhibitionStart,
) -> Result<Vec<Rule>, GuardrailError> {
    // A reason does not limit the rule.
    let end = tokens.iter().position(|token| token.matches("because")).unwrap_or(tokens.len());
    parse_restrictions(tokens.slice_to(end).trim_suffix(","), start)
        .map_err(|error| refine_error(tokens, start, error))
}

/// Replaces `error` with a specific one for common prohibitions that need a name or a path.
fn refine_error(
    mut tokens: TokenSlice,
    start: ProhibitionStart,
    error: GuardrailError,
) -> GuardrailError {
    let is_generic =
        matches!(error, GuardrailError::UnsupportedForm | GuardrailError::InexactControlName);
    match is_generic && (start == ProhibitionStart::VerbPhrase || tokens.consume_prefix(NEGATIONS))
    {
        true if tokens.starts_with("submit") => GuardrailError::AmbiguousForm,
        true if tokens.starts_with("delete|remove|edit|modify|create") => {
            GuardrailError::ScopedAction
        }
        _ => error,
    }
}

fn parse_restrictions(
    mut tokens: TokenSlice,
    mut start: ProhibitionStart,
) -> Result<Vec<Rule>, GuardrailError> {
    let mut rules = Vec::new();
    loop {
        let error = match parse_restriction(tokens, start) {
            Ok(last_rules) => {
                rules.extend(last_rules);
                rules.dedup();
                return Ok(rules);
            }
            Err(error) => error,
        };
        let is_boundary = |index: &usize| {
            tokens.slice_from(*index).starts_with(",|and|but|-|–|—|do not|dont|never")
        };
        let mut boundaries = (1..tokens.len().min(MAX_RESTRICTION_WORDS)).rev().filter(is_boundary);
        let (end, first_rules) = boundaries
            .find_map(|end| Some((end, parse_restriction(tokens.slice_to(end), start).ok()?)))
            .ok_or(error)?;
        rules.extend(first_rules);
        (tokens, start) =
            (tokens.slice_from(end).trim_prefix(",|-|–|—"), ProhibitionStart::Sentence);
    }
}

fn parse_restriction(
    mut tokens: TokenSlice,
    start: ProhibitionStart,
) -> Result<Vec<Rule>, GuardrailError> {
    match start {
        ProhibitionStart::Sentence => {}
        ProhibitionStart::VerbPhrase => {
            return parse_verb_phrase(trim_filler_suffixes(tokens), None);
        }
        ProhibitionStart::Object(verb) => {
            return parse_verb_phrase(trim_filler_suffixes(tokens), Some(verb));
        }
    }
    while tokens.consume_prefix(FILLER_PREFIXES) {
        tokens = tokens.trim_prefix(",");
    }
    let tokens = trim_filler_suffixes(tokens);
    if let Some(phrase) = tokens.strip_prefix(NEGATIONS) {
        return parse_verb_phrase(phrase, None).or_else(|error| {
            match tokens.starts_with("avoid") {
                // `Avoid the Delete button` has no verb.
                true => parse_verb_phrase(phrase, Some(Verb::Use)).or(Err(error)),
                false => Err(error),
            }
        });
    }
    match indirect::parse_indirect(tokens).ok_or(GuardrailError::UnsupportedForm)? {
        SentenceRestriction::Rule(rule) => Ok(vec![rule]),
        SentenceRestriction::Destination(object) => {
            parse_restriction(object, ProhibitionStart::Object(Verb::Visit))
        }
        SentenceRestriction::VerbPhrase(phrase) => {
            parse_restriction(TokenSlice::new(&phrase), ProhibitionStart::VerbPhrase)
        }
    }
}

fn trim_filler_suffixes(mut tokens: TokenSlice) -> TokenSlice {
    while tokens.consume_suffix(FILLER_SUFFIXES) {
        tokens = tokens.trim_suffix(",");
    }
    tokens
}
