//! High-level operations: a verb, its objects, and details that each start with a preposition.

use super::{
    amount,
    syntax::{Target, Task, TaskComplement},
    target,
    task_verb::TaskVerb,
    vocabulary::{DATA_NOUNS, DETERMINERS, split_trailing_kind},
};
use crate::text::token_slice::TokenSlice;

const PHRASAL_VERBS: &str = "sign up|sign in|log in|check out|check in|check off|set up|turn on|\
    turn off|switch on|switch off|fill in|fill out|look up|opt in|opt out|zoom in|zoom out|\
    top up|back up|pick up|clean up|tick off|cross off|clear out|filter out|take out";

const DETAIL_PREPOSITIONS: &str = "to|into|onto|in|on|at|from|for|with|as|by|via|using|about|called|named|\
    titled|entitled|labelled|labeled|saying|reading|containing|that says|that reads|to read|\
    to say|to be|so that it reads|so it reads|shipped to|delivered to|sent to|billed to|\
    addressed to|assigned to|shipping to|paying by|paying with|paid by|paid with|tagged|due|\
    priced at|dated";

/// Prepositions after which the words are a name or a text, not a description.
const LITERAL_PREPOSITIONS: &str = "called|named|titled|entitled|labelled|labeled|saying|reading|\
    that says|that reads|to read|to say|so that it reads|so it reads|shipped to|delivered to|\
    billed to|addressed to|shipping to";

/// Parses `words` as a task. `verb` is the base form of the first word.
pub fn parse_task(verb: &str, words: TokenSlice) -> Task {
    let particle = words.get(1).filter(|next| {
        PHRASAL_VERBS.split('|').any(|known| known == format!("{verb} {}", next.key))
    });
    let (verb, rest) = match particle {
        Some(particle) => (format!("{verb} {}", particle.key), words.slice_from(2)),
        None => (verb.to_owned(), words.slice_from(1)),
    };
    // These take their object through a preposition.
    let rest = match &*verb {
        "reply" | "respond" | "subscribe" => rest.trim_prefix("to"),
        "comment" => rest.trim_prefix("on"),
        _ => rest.trim_prefix(":"),
    };
    let mut prepositions = Vec::new();
    let mut index = 0;
    while index < rest.len() {
        let length = get_preposition_length(rest, index);
        if length > 0 {
            prepositions.push((index, length));
        }
        index += length.max(1);
    }
    let ends = prepositions.iter().map(|(index, _)| *index).chain([rest.len()]).collect::<Vec<_>>();
    let (objects, complement) = split_complement(&verb, rest.slice_to(ends[0]).trim_punctuation());
    let mut details = Vec::from_iter(complement.map(|target| TaskComplement {
        preposition: String::new(),
        target: target::parse_noun_phrase(target),
    }));
    for (&(index, length), &end) in prepositions.iter().zip(&ends[1..]) {
        details.extend(parse_details(
            rest.slice_from(index).slice_to(length),
            rest.slice_to(end).slice_from(index + length),
        ));
    }
    Task {
        verb: TaskVerb::parse(&verb),
        objects: target::parse_target_list(objects).into_iter().map(extract_quantity).collect(),
        details,
    }
}

/// Returns the record that the command `words` names, as `alice` in `delete alice`.
pub fn parse_named_object(words: TokenSlice) -> Option<Target> {
    let rest = words.slice_from(1);
    let is_named = |object: &Target| {
        object.quoted
            || (!object.name.is_empty() && !rest.strip_article().starts_plain())
            || (object.kind.is_none()
                && !object.is_back_reference
                && !rest.starts_with(DETERMINERS))
    };
    parse_task(&words[0].key, words).objects.into_iter().next().filter(is_named)
}

/// Moves the count in an object such as `2 mugs` to its `quantity`.
fn extract_quantity(mut object: Target) -> Target {
    if let Some((count, name)) = object.name.split_once(' ').filter(|(_, name)| {
        !object.quoted && name.starts_with(char::is_lowercase) && name.ends_with('s')
    }) && let Ok(count) = count.parse()
    {
        (object.quantity, object.name) = (Some(count), name.to_owned());
    }
    object
}

fn get_preposition_length(words: TokenSlice, index: usize) -> usize {
    let (before, suffix) = (words.slice_to(index), words.slice_from(index));
    let Some(rest) =
        suffix.strip_plain_prefix(DETAIL_PREPOSITIONS).and_then(TokenSlice::into_non_empty)
    else {
        return 0;
    };
    let narrows = index > 0 && {
        let parsed = target::parse_noun_phrase(words.slice_from(index - 1));
        let extreme = suffix.starts_with("with")
            && parsed.selector.is_some()
            && !before.ends_with("all|first|last|cheapest");
        let compares =
            (0..4).any(|skipped| amount::parse_comparison(suffix.slice_from(skipped)).is_some());
        extreme
            || (!parsed.limits.is_empty()
                && compares
                && suffix.starts_with("with|for|at|priced at"))
    };
    let in_idiom = before.ends_with("next|up|equal") && suffix.starts_with("to")
        || suffix.starts_with("in stock|in the row|on the row");
    let after_link =
        before.ends_with("with the|with a|with|to|as") && !suffix.starts_with("to|with|as");
    if narrows || in_idiom || after_link { 0 } else { suffix.len() - rest.len() }
}

/// Splits `alice a staff member` or `it personal` into the object and its complement.
fn split_complement<'a>(
    verb: &str,
    words: TokenSlice<'a>,
) -> (TokenSlice<'a>, Option<TokenSlice<'a>>) {
    if let Some((object, value)) = words.split_once(":") {
        return (object, Some(value));
    }
    let takes_one = matches!(
        verb,
        "make"
            | "mark"
            | "tag"
            | "label"
            | "flag"
            | "name"
            | "call"
            | "rate"
            | "give"
            | "grant"
            | "assign"
            | "turn"
            | "switch"
            | "send"
    );
    if !takes_one || words.len() < 2 || words.strip_plain_prefix("a|an").is_some() {
        return (words, None);
    }
    let last = words.len() - 1;
    let after_pronoun = words.starts_with("it|them|him|me").then_some(1);
    let at_article = (1..last).find(|&index| {
        words.slice_from(index).strip_plain_prefix("a|an|the").is_some()
            && !words[index - 1].matches("all|of|and|,")
    });
    let at_last_word = (matches!(verb, "make" | "mark" | "turn" | "switch")
        || (words[0].is_quoted() && last == 1))
        && words.strip_article().trim_prefix("all|every|each|all the").len() > 1
        && split_trailing_kind(words).is_none()
        && !words[last - 1].matches("and|,");
    match after_pronoun.or(at_article).or(at_last_word.then_some(last)) {
        Some(index) => (words.slice_to(index), Some(words.slice_from(index))),
        None => (words, None),
    }
}

fn parse_details(preposition: TokenSlice, words: TokenSlice) -> Vec<TaskComplement> {
    let words = words.trim_prefix(":").trim_suffix(", and|and|,");
    let detail = |target| TaskComplement { preposition: preposition.to_lowercase(), target };
    if preposition.matches(LITERAL_PREPOSITIONS) {
        return vec![detail(target::from_literal(words))];
    }
    // Commas alone do not make a list: `Akron, OH` is one place.
    let is_list = words.contains("and")
        || (preposition.matches("with|using")
            && words.split_items().iter().all(|item| item.len() > 1));
    let items = if is_list { words.split_items() } else { vec![words] };
    let parse_item = |item: TokenSlice| {
        let bare = item.strip_article();
        let is_value = bare.strip_prefix(DATA_NOUNS).is_some_and(|value| !value.is_empty())
            && !item.has_quotation();
        if is_value && preposition.matches("with|using") {
            target::from_literal(bare)
        } else {
            target::parse_noun_phrase(item)
        }
    };
    items.into_iter().map(|item| detail(parse_item(item))).collect()
}
