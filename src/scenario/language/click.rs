//! Parses clicks and key presses, with their repeat counts.

use super::{
    amount,
    instruction_builder::map_targets,
    keys,
    syntax::{Instruction, Statement, Target},
    target, task,
    vocabulary::{DETERMINERS, starts_with_known_verb},
};
use crate::{text::token_slice::TokenSlice, trace::ClickKind};

/// Verbs whose object is an existing record.
const RECORD_VERBS: &str = "delete|remove|edit|archive|approve|reject|cancel|buy|pay|refund|\
    rename|block|ban|suspend|disable|enable|deactivate|revoke|publish|restore|duplicate|download";
/// Endings of a click that only order it among the other steps.
const ORDERING_SUFFIXES: &str = "when done|when finished|when ready|when you are done|when you're done|\
    when you are finished|once done|as well|afterwards";

/// Removes a trailing `twice` or `3 times`. Returns the rest and the repeat count.
fn split_repeat_count(words: TokenSlice) -> (TokenSlice, usize) {
    if let Some(rest) = words.strip_suffix("twice") {
        return (rest, 2);
    }
    let counted = words.strip_suffix("times").and_then(|rest| {
        let last = rest.len().checked_sub(1)?;
        let (count, _) = amount::parse_count(rest.slice_from(last))
            .filter(|(count, _)| (1..=50).contains(count))?;
        Some((rest.slice_to(last), count as usize))
    });
    counted.unwrap_or((
        words
            .strip_suffix("once|again|once more")
            .and_then(TokenSlice::into_non_empty)
            .unwrap_or(words),
        1,
    ))
}

fn repeat_statements(statements: Vec<Statement>, repeat_count: usize) -> Vec<Statement> {
    std::iter::repeat_n(statements, repeat_count).flatten().collect()
}

pub fn parse_click(words: TokenSlice, kind: ClickKind) -> Option<Vec<Statement>> {
    let words = words
        .strip_plain_prefix("on|at")
        .and_then(TokenSlice::into_non_empty)
        .unwrap_or(words)
        .trim_prefix(":");
    if let Some(path) = target::parse_menu_path(words) {
        return map_targets(path, |target| Instruction::Click(target, kind));
    }
    let words =
        words.strip_suffix(ORDERING_SUFFIXES).and_then(TokenSlice::into_non_empty).unwrap_or(words);
    let (words, repeat_count) = split_repeat_count(words);
    // After a quotation or a kind, `to open the menu` is a purpose clause, not part of the name.
    let reason = words.splits("to|in order to").find(|(object, purpose)| {
        let named = object[object.len() - 1].is_quoted()
            || object.ends_with("button|link|icon|tab|checkbox");
        let is_verb = starts_with_known_verb(*purpose)
            || object.has_quotation() && !purpose.starts_with(DETERMINERS);
        named && is_verb && purpose.starts_plain()
    });
    let words = reason.map_or(words, |(object, _)| object).into_non_empty()?;
    // `Terms and Conditions` is one name.
    let is_list = words
        .split_items()
        .iter()
        .all(|item| item.has_quotation() || item.strip_plain_prefix("the").is_some())
        || (words.contains(",") && words.contains("and"))
        || words.ends_with("buttons|links|checkboxes");
    let mut targets = if is_list {
        target::parse_target_list(words)
    } else {
        vec![target::parse_noun_phrase(words)]
    };
    // `OK to confirm` may be a name or a reason, and `phrase` preserves both interpretations.
    if let (Some(name), [only]) = (
        words
            .strip_suffix("to confirm|to submit|to continue|to finish|to proceed")
            .and_then(TokenSlice::into_non_empty),
        targets.as_mut_slice(),
    ) {
        *only = Target { phrase: only.phrase.clone(), ..target::parse_noun_phrase(name) };
    }
    // In `Click "Remove" to remove Bob`, the purpose clause names the control's record.
    let record = reason
        .filter(|(_, purpose)| purpose.starts_with(RECORD_VERBS))
        .and_then(|(_, purpose)| task::parse_named_object(purpose));
    if let Some(record) = record.filter(|record| {
        record.quoted
            || record
                .name
                .contains(|character: char| character.is_uppercase() || character.is_ascii_digit())
    }) {
        targets
            .iter_mut()
            .filter(|target| target.within.is_none() && target.name != record.name)
            .for_each(|target| target.add_scope(record.clone()));
    }
    map_targets(targets, |target| Instruction::Click(target, kind))
        .map(|clicks| repeat_statements(clicks, repeat_count))
}

pub fn parse_press(words: TokenSlice) -> Option<Vec<Statement>> {
    let (rest, repeat_count) = split_repeat_count(words.trim_prefix(":"));
    let rest = rest
        .split_once("to")
        .filter(|(_, purpose)| starts_with_known_verb(*purpose))
        .map_or(rest, |(key, _)| key);
    let (names, on) =
        match rest.split_once("in|on|inside|within").filter(|_| !rest.ends_with("keyboard")) {
            Some((names, on)) => (names, Some(target::parse_noun_phrase(on))),
            None => (rest, None),
        };
    match names
        .split_items()
        .into_iter()
        .map(keys::parse_key_chord)
        .collect::<Option<Vec<_>>>()
        .filter(|keys| !keys.is_empty())
    {
        Some(keys) => Some(repeat_statements(
            keys.into_iter()
                .map(|key| Statement::Do(Instruction::Press { key, on: on.clone() }))
                .collect(),
            repeat_count,
        )),
        None => parse_click(words, ClickKind::Single),
    }
}
