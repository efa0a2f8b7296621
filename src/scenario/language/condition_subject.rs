//! Parses the subject noun phrases of a condition, and rejects those that cannot be observed.

use super::{
    predicate_subject,
    syntax::{MessageSeverity, Predicate, Target},
    target,
    vocabulary::is_declarative,
};
use crate::text::token_slice::TokenSlice;

/// Words that modify a predicate in a way that no `Condition` represents.
pub const UNSUPPORTED: &str = "or|either|unless|except|if|when|whenever|because|before|after|while|\
    until|only|sorted|ordered by|same|different|than before|instead|within seconds|seconds|twice|\
    without|but|nor|neither";
/// Properties that a snapshot cannot show: `no broken links` would be true on any page.
const UNOBSERVABLE: &str = "console|broken|javascript|js|unexpected|duplicate|duplicates|other|else|\
    typos|problems|bugs|wrong|correct|nothing|none|anything|something|everything";

/// Parses `words` as a target, or returns `None` if they are more than a noun phrase.
pub fn parse_noun_phrase(words: TokenSlice) -> Option<Target> {
    let mut target = target::parse_noun_phrase(words.into_non_empty()?);
    predicate_subject::mark_element_name(&mut target, words);
    let unsupported = words.contains_plain(UNSUPPORTED) || words.contains_plain(UNOBSERVABLE);
    let quotations = words.iter().filter(|word| word.is_quoted()).count();
    let lost_quotation = quotations > 1 && !target.quoted && target.within.is_none();
    (!(unsupported && target.limits.is_empty()
        || is_declarative(words)
        || lost_quotation
        || words.strip_plain_prefix("not|no|none").is_some()
        || !predicate_subject::is_fully_consumed(&target, words)
        || target.noun.split(' ').count() > 3))
        .then_some(target)
}

pub fn parse_noun_phrases(words: TokenSlice) -> Option<Vec<Target>> {
    words.split_items().into_iter().map(parse_noun_phrase).collect::<Option<Vec<_>>>().or(
        parse_noun_phrase(words)
            .map(|target| vec![target])
            .filter(|targets| !targets[0].limits.is_empty()),
    )?;
    let mut targets = target::parse_target_list(words);
    for (target, item) in targets.iter_mut().zip(words.split_items()) {
        predicate_subject::mark_element_name(target, item);
    }
    Some(targets).filter(|targets| !targets.is_empty())
}

/// Parses `an error` or `a success message "Saved"`.
pub fn parse_message(words: TokenSlice) -> Option<Predicate> {
    let words = words.strip_article().trim_prefix("any").trim_suffix("on the page");
    let quoted = words.iter().position(|word| word.is_quoted());
    let text = quoted.map(|index| words[index].get_content());
    let noun = match quoted {
        Some(0) => words.slice_from(1),
        Some(index) if index + 1 == words.len() => words
            .slice_to(index)
            .trim_suffix(":|saying|reading|that says|with the text|with text|containing"),
        Some(_) => return None,
        None => words,
    };
    let error = noun
        .strip_prefix("error|errors|validation|validation error|validation errors|failure|warning");
    let success = noun.strip_prefix("success|confirmation");
    let kind = error.or(success).unwrap_or(noun);
    let is_message = kind.matches(
        "message|messages|toast|toast message|alert|notification|banner|notice|\
         snackbar",
    );
    let severity =
        error.map(|_| MessageSeverity::Error).or(success.map(|_| MessageSeverity::Success));
    // `the message "Hi"` may be any text on the page.
    let any_text = severity.is_none() && text.is_some() && kind.matches("message");
    ((is_message || (kind.is_empty() && severity.is_some())) && !any_text)
        .then_some(Predicate::Message { severity, text })
}
