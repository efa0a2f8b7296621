//! Parses conditions on the page. One with a part that no predicate represents is rejected.

use super::{
    amount,
    condition_subject::{parse_message, parse_noun_phrase},
    predicate::{
        build_single_condition, parse_equality, parse_presence, parse_quantified_predicate,
    },
    predicate_forms, predicate_subject,
    predicate_words::{find_verb_index, is_state, starts_predicate, strip_auxiliaries},
    reject_clause, reject_unconsumed,
    syntax::{Condition, Predicate, Statement},
    url_phrase,
    vocabulary::{SUBJECTS, is_declarative},
};
use crate::text::{token::tokenize_source, token_slice::TokenSlice};

const SUGGESTION: &str =
    "state one thing that the page shows, as in: \"Saved\" is visible, or: The total is 299 EUR";

/// Parses `words` into statements. With `allows_noun_phrase`, a noun phrase asserts visibility.
pub fn parse_statements(
    words: TokenSlice,
    allows_noun_phrase: bool,
    wrap: fn(Condition) -> Statement,
) -> Vec<Statement> {
    match parse_conditions(words, allows_noun_phrase) {
        Some(conditions) => conditions.into_iter().map(wrap).collect(),
        None => match predicate_subject::find_unconsumed(words, |part| {
            parse_conditions(part, false).is_some()
        }) {
            Some(unconsumed) => vec![reject_unconsumed(unconsumed, SUGGESTION)],
            None => vec![reject_clause(SUGGESTION)],
        },
    }
}

pub fn parse_conditions(words: TokenSlice, allows_noun_phrase: bool) -> Option<Vec<Condition>> {
    let words = words.trim_punctuation().trim_prefix("that").trim_prefix(":");
    let conditions = match predicate_forms::strip_exclusivity(words) {
        Some(text) => predicate_forms::make_exclusive(parse_reworded(&text, false)?)?,
        None => parse_conjunction(words, allows_noun_phrase)?,
    };
    conditions.into_iter().map(predicate_subject::normalize_quantifier).collect()
}

/// Parses `text`, which is a condition with some words removed.
fn parse_reworded(text: &str, allows_noun_phrase: bool) -> Option<Vec<Condition>> {
    let mut tokens = tokenize_source(text, 0..text.len());
    tokens.first_mut()?.starts_sentence = true;
    parse_conjunction(TokenSlice::new(&tokens), allows_noun_phrase)
}

fn parse_conjunction(mut rest: TokenSlice, allows_noun_phrase: bool) -> Option<Vec<Condition>> {
    let mut conditions = Vec::new();
    let mut subject = TokenSlice::default();
    loop {
        let split = rest.splits(", and|and|,|;|but|, but|and that").find(|(left, right)| {
            let first = right.split_items().first().copied().unwrap_or_default();
            is_assertion(*left)
                && (is_assertion(*right)
                    || starts_predicate(first)
                    || is_state(first.trim_prefix("not")))
        });
        let (part, tail) = split.unwrap_or((rest, TokenSlice::default()));
        let continues =
            !subject.is_empty() && (starts_predicate(part) || is_state(part.trim_prefix("not")));
        let parsed = if continues {
            parse_quantified_predicate(subject, part, !starts_predicate(part))?
        } else {
            parse_declarative(part, allows_noun_phrase)?
        };
        for condition in parsed {
            let is_permanent = part.contains_plain("never");
            conditions.push(if is_permanent {
                predicate_forms::extend_over_goal(condition)?
            } else {
                condition
            });
        }
        if !continues {
            subject =
                find_verb_index(part).map_or(TokenSlice::default(), |index| part.slice_to(index));
        }
        if tail.is_empty() {
            return (!conditions.is_empty()).then_some(conditions);
        }
        rest = tail;
    }
}

fn is_assertion(words: TokenSlice) -> bool {
    is_declarative(words)
        || words.strip_prefix(SUBJECTS).is_some_and(|rest| rest.starts_with("see|am|can|do|don't"))
        || words.starts_with("there's|i'm")
}

fn parse_declarative(words: TokenSlice, allows_noun_phrase: bool) -> Option<Vec<Condition>> {
    let words = words.trim_suffix("successfully|correctly|as expected|now|again|anymore|any more");
    if let Some(condition) = predicate_forms::parse_script_errors(words) {
        return Some(vec![condition]);
    }
    if let Some(rest) = words.strip_prefix("there's") {
        return parse_presence(rest, None, false);
    }
    if let Some(rest) = words.strip_prefix("i'm|we're|you're") {
        return parse_user_condition(rest.trim_prefix("not"), rest.starts_with("not"));
    }
    if let Some(rest) = words.strip_prefix(SUBJECTS) {
        let (rest, negated, _) = strip_auxiliaries(rest);
        if let Some(conditions) = parse_user_condition(rest, negated) {
            return Some(conditions);
        }
        if words.starts_with("i|we|you") {
            return None;
        }
    }
    if let Some(index) = find_verb_index(words) {
        return parse_quantified_predicate(words.slice_to(index), words.slice_from(index), false);
    }
    if let Some((subject, value)) = words.split_once(":|=") {
        return parse_equality(subject, value, false);
    }
    if let Some(conditions) =
        (1..words.len()).filter(|&index| is_state(words.slice_from(index))).find_map(|index| {
            parse_quantified_predicate(words.slice_to(index), words.slice_from(index), true)
        })
    {
        return Some(conditions);
    }
    let names_element = words.has_quotation()
        || words.starts_with("no")
        || amount::parse_count(words).is_some()
        || parse_message(words).is_some();
    if allows_noun_phrase || names_element { parse_presence(words, None, false) } else { None }
}

fn parse_user_condition(words: TokenSlice, negated: bool) -> Option<Vec<Condition>> {
    if words.matches("logged in|signed in|logged on|authenticated") {
        return build_single_condition(Predicate::SignedIn, negated);
    }
    if words.matches("logged out|signed out|logged off") {
        return build_single_condition(Predicate::SignedIn, !negated);
    }
    if let Some(user) = words.strip_prefix("logged in as|signed in as").filter(|_| !negated) {
        let named = Condition { predicate: Predicate::Visible(parse_noun_phrase(user)?), negated };
        return Some(vec![Condition { predicate: Predicate::SignedIn, negated }, named]);
    }
    if let Some(object) = words.strip_prefix("see|sees|shown|presented with|receive|receives") {
        return parse_presence(object, None, negated);
    }
    let scope = words.strip_prefix(
        "on|at|back on|redirected to|taken to|sent to|returned to|brought to|\
     navigated to|redirected back to|land on|lands on|end up on|ends up on|\
     arrive at|arrived at|reach|reaches|reached|get to|got to|make it to|made it to",
    )?;
    match url_phrase::parse_url(scope) {
        Some(text) => build_single_condition(Predicate::Url { text, exact: false }, negated),
        None => build_single_condition(Predicate::OnPage(parse_noun_phrase(scope)?), negated),
    }
}
