//! Divides a guardrail's tokens into sentences, and normalises its words for matching.

use super::error::GuardrailError;
use crate::text::{
    token::{Token, TokenKind, tokenize_plain},
    token_slice::TokenSlice,
};

const BULLETS: [&str; 5] = ["-", "*", "•", "–", "—"];
const EMPHASIS_MARKERS: [char; 2] = ['*', '_'];
const IRREGULAR_PARTICIPLES: [(&str, &str); 5] = [
    ("bought", "buy"),
    ("paid", "pay"),
    ("sent", "send"),
    ("made", "make"),
    ("modified", "modify"),
];

/// One sentence of a guardrail.
pub struct GuardrailSentence<'a> {
    /// The source text, without bullet, number or final full stop.
    pub text: &'a str,
    /// Words, quotations and commas. Keys have no apostrophes, so `dont` matches `don't`.
    pub tokens: Vec<Token<'a>>,
}

/// Splits `text` into sentences, at line breaks and at `.`, `!` and `;`.
pub fn split_sentences(text: &str) -> Result<Vec<GuardrailSentence<'_>>, GuardrailError> {
    let is_terminator = |token: &Token| {
        token.kind == TokenKind::Punctuation && token.as_raw_text().contains(['.', '!', ';'])
    };
    let mut sentences = Vec::new();
    for line in text.lines().map(|line| strip_bullet(line.trim())) {
        let tokens = tokenize_plain(line);
        if tokens.iter().any(Token::has_unclosed_quote) {
            return Err(GuardrailError::UnclosedQuote);
        }
        sentences.extend(tokens.split_inclusive(is_terminator).map(|tokens| GuardrailSentence {
            text: line[TokenSlice::new(tokens).span()].trim_end_matches(['.', ';']),
            tokens: tokens.iter().cloned().filter_map(normalize_token).collect(),
        }));
    }
    sentences.retain(|sentence| !sentence.tokens.is_empty());
    Ok(sentences)
}

fn strip_bullet(line: &str) -> &str {
    let Some((first, rest)) = line.split_once(char::is_whitespace) else { return line };
    let number = first.strip_suffix(['.', ')']).map(|digits| digits.trim_start_matches('('));
    let is_number = number.is_some_and(|number| number.parse::<u32>().is_ok());
    if is_number || BULLETS.contains(&first) { rest.trim_start() } else { line }
}

/// Removes emphasis from a word and reduces punctuation to a comma. Returns `None` if nothing is left.
fn normalize_token(mut token: Token<'_>) -> Option<Token<'_>> {
    let text = token.as_raw_text();
    match token.kind {
        TokenKind::Punctuation => token.key = text.contains(',').then_some(",")?.to_owned(),
        TokenKind::Word => {
            // A path's `*` is a wildcard.
            if !text.contains('/') {
                let start = token.inner.end - text.trim_start_matches(EMPHASIS_MARKERS).len();
                token.inner = start..start + text.trim_matches(EMPHASIS_MARKERS).len();
            }
            if token.inner.is_empty() {
                return None;
            }
            token.key = normalize_key(token.as_raw_text());
        }
        TokenKind::Quoted | TokenKind::Parenthetical => {}
    }
    Some(token)
}

pub(super) fn normalize_key(word: &str) -> String {
    word.to_lowercase().replace(['\'', '’'], "")
}

/// Returns `token` as written, without quotes, or its key if that was replaced by a base form.
pub(super) fn get_text<'t>(token: &'t Token<'_>) -> &'t str {
    let text = token.source[token.inner.clone()].trim();
    if token.is_quoted() || token.key == normalize_key(text) { text } else { &token.key }
}

/// Removes the first of `words` if it is one of `verbs`, in its base form, as a gerund or as a past
/// participle. Returns the base form.
pub(super) fn consume_verb(words: &mut TokenSlice, verbs: &'static str) -> Option<&'static str> {
    let word = words.first()?.key.as_str();
    let stem = word.strip_suffix("ing").or(word.strip_suffix("ed"));
    let is_form_of = |verb: &&str| {
        word == *verb
            || IRREGULAR_PARTICIPLES.contains(&(word, *verb))
            || stem.is_some_and(|stem| {
                let doubled = format!("{verb}{}", &verb[verb.len() - 1..]);
                [*verb, verb.trim_end_matches('e'), &doubled].contains(&stem)
            })
    };
    let verb = verbs.split('|').find(is_form_of)?;
    *words = words.slice_from(1);
    Some(verb)
}
