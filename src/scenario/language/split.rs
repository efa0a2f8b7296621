//! Splits a sentence into clauses.

use super::{
    ParseMode, clause, comment, context, prohibition, question,
    vocabulary::{
        DETERMINERS, FILLERS, STEP_VERBS, SUBJECTS, get_base_verb, is_declarative, starts_command,
        starts_with_known_verb,
    },
};
use crate::text::{token::Token, token_slice::TokenSlice};

const STRONG_SEPARATORS: &str = "then|and then|, then|, and then|;|; then|; and|->|→|=>|after that|\
    , after that|and after that|and finally|, finally";
const WEAK_SEPARATORS: &str = ", and|and|,|but|, but|&|-|–|—";

pub fn split_clauses(sentence: TokenSlice, mode: ParseMode) -> Vec<TokenSlice> {
    let mut clauses = Vec::new();
    let mut rest = sentence;
    loop {
        let filler_count = rest.len() - clause::strip_fillers(rest).len();
        let boundary = (filler_count + 1..rest.len()).find_map(|index| {
            Some((
                index,
                find_next_clause(
                    rest.slice_to(index).slice_from(filler_count),
                    rest.slice_from(index),
                    mode,
                )?,
            ))
        });
        let Some((index, next)) = boundary else {
            clauses.push(rest);
            return clauses;
        };
        clauses.push(rest.slice_to(index));
        rest = next;
    }
}

/// Returns the clause after the separator at the start of `rest`, if there is one.
fn find_next_clause<'a>(
    current: TokenSlice,
    rest: TokenSlice<'a>,
    mode: ParseMode,
) -> Option<TokenSlice<'a>> {
    // Any word after `/` is a password, and `anything but` negates what follows.
    if current.ends_with("/")
        || (current.ends_with("anything|everything") && rest.starts_with("but"))
    {
        return None;
    }
    // After an assertion, "and nothing else" is part of it.
    let is_assertion = mode == ParseMode::Expectations
        || clause::strip_assertion_verb(current).is_some()
        || is_declarative(current) && !starts_command(current);
    if is_assertion
        && comment::is_exclusion_phrase(get_first_segment(rest.trim_prefixes(WEAK_SEPARATORS)))
    {
        return None;
    }
    let opens_with_context = context::starts_with_context(current);
    if let Some(next) = rest.strip_prefix(STRONG_SEPARATORS).and_then(TokenSlice::into_non_empty) {
        if prohibition::starts_with_negation(current) && rest.starts_with("then|and then") {
            return None;
        }
        let is_step = starts_with_step(next)
            || is_declarative(next)
            || rest.slice_before(next).contains("then");
        return (is_step && (!opens_with_context || has_command(current))).then_some(next);
    }
    if rest.starts_with("without|leaving|keeping")
        && (prohibition::starts_with_prohibition(rest)
            || comment::is_exclusion_phrase(get_first_segment(rest)))
    {
        return (!current.matches("stop|stop there")
            && !prohibition::starts_with_prohibition(current))
        .then_some(rest);
    }
    let next = rest.strip_prefix(WEAK_SEPARATORS)?.trim_prefix(",").into_non_empty()?;
    if opens_with_context && !has_command(current) {
        return None;
    }
    let body = next.trim_prefixes(FILLERS);
    if prohibition::starts_with_prohibition(body)
        || comment::is_exclusion_phrase(get_first_segment(body))
    {
        return Some(next);
    }
    if prohibition::starts_with_negation(current) {
        return (rest.starts_with("but|, but") || next.starts_with("just|instead|simply"))
            .then_some(next);
    }
    if body.starts_with("keep|leave") && rest.starts_with("but|, but")
        || (current.starts_with("drag") && body.starts_with("drop"))
    {
        return None;
    }
    let is_observation = clause::strip_assertion_verb(current).is_some()
        || current.starts_with("wait")
        || question::strip_report_verb(current).is_some();
    // In `Delete and "Edit" are hidden`, the first word is a name, not a verb.
    let outcome = get_first_segment(body);
    let shares_verb = is_declarative(outcome)
        && !starts_with_step(body)
        && (current.len() == 1
            || (outcome.contains("are|were")
                && !current.starts_with(STEP_VERBS)
                && !current.contains(DETERMINERS)));
    let has_verb = starts_with_step(current)
        || starts_command(current)
        || (starts_with_known_verb(current) && !is_declarative(current));
    let is_action = (has_verb && !shares_verb) || opens_with_context;
    let is_condition = is_observation || mode == ParseMode::Expectations || !is_action;
    if is_condition {
        // `Check that Save and delete are shown` has no second step.
        let is_step = body.starts_with(STEP_VERBS) || !is_declarative(outcome);
        return (is_step && starts_with_step(body) && body.starts_plain()).then_some(next);
    }
    let is_outcome = body.starts_with("the|a|an|it|there|no")
        || body.first().is_some_and(Token::is_quoted)
        || body.starts_with(SUBJECTS);
    let in_context =
        context::starts_with_context(body) && rest.starts_with("and|, and") && has_command(body);
    (starts_with_step(body) || in_context || (is_outcome && is_declarative(outcome)))
        .then_some(next)
}

/// Returns `words` up to the next separator.
fn get_first_segment(words: TokenSlice) -> TokenSlice {
    words.split_once(",|;|and|then").map_or(words, |(first, _)| first).trim_punctuation()
}

/// Returns whether `words` include the command after a context, as `In the cart, click Pay` does.
fn has_command(words: TokenSlice) -> bool {
    context::split_context(words).is_some()
}

fn starts_with_step(words: TokenSlice) -> bool {
    let words = words.trim_prefixes(FILLERS);
    if let Some(rest) = words.strip_prefix(SUBJECTS).filter(|_| !words.starts_with("user|tester"))
        && rest.first().is_some_and(|verb| {
            verb.is_plain() && (starts_command(rest) || get_base_verb(&verb.key).is_some())
        })
    {
        return true;
    }
    let Some(first) = words.first() else { return false };
    let takes_object = words.slice_from(1).first().is_some_and(|next| {
        next.is_quoted()
            || next.matches("the|a|an|on|it|in|to")
            || !next.is_plain() && next.is_alphabetic()
    });
    let inflected = first.key.ends_with('s')
        && takes_object
        && get_base_verb(&first.key)
            .is_some_and(|verb| STEP_VERBS.split('|').any(|known| known == verb));
    // A capital marks a name, as in `Select Read and Write`, unless an object follows.
    let is_grammar = first.is_plain()
        || (words.starts_with("click|press|tap|type|enter|select|verify|go to|wait")
            && get_first_segment(words).len() > 1);
    is_grammar
        && (starts_command(words) || inflected)
        && !words.starts_with(
            "confirm password|confirm email|start date|end date|input field|\
     search field|search box",
        )
}
