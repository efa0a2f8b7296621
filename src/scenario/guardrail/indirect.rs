//! Parses restrictions that do not start with a negation: `Read only`, `Stay out of Billing`,
//! `Nothing may be deleted`.

use super::{
    actions::{ActionForm, is_own_site, parse_action},
    words::{consume_verb, get_text},
};
use crate::{
    scenario::rule::Rule,
    text::{token::Token, token_slice::TokenSlice},
};

const READ_ONLY: &str = "read only|read-only|readonly|view only|view-only|look only|browse only|\
    only read|only look|only browse|only view|only observe|just look|just browse|just read|\
    just observe";
/// Words that may surround a `READ_ONLY` phrase without changing its meaning.
const READ_ONLY_CONTEXT: &str = "this|it|the|a|an|is|are|as|in|be|stay|remain|keep|work|run|use|\
    operate|treat|strictly|everything|all|must|should|mode|access|test|testing|session|site|app|\
    run|exploration|actions|operations|around|please";
const UNCHANGED: &str = "unchanged|untouched|as is|as it is|alone|intact";
const ACTIVE_VERBS: &str = "make|perform|delete|remove|change|modify|edit|create|write|save|\
    submit|send|buy|order|place|touch";
const PASSIVE_VERBS: &str = "delete|remove|change|modify|edit|update|save|create|submit|send|buy|\
    purchase|order|pay|make|place|click|press|visit|open|use|touch|approve|publish";

/// What a sentence forbids.
pub(super) enum SentenceRestriction<'a> {
    /// The wording determines the rule.
    Rule(Rule),
    /// Pages or paths that must not be visited.
    Destination(TokenSlice<'a>),
    /// A verb and its objects.
    VerbPhrase(Vec<Token<'a>>),
}

/// Returns what `tokens` forbid, or `None` if they are no known form of restriction.
pub(super) fn parse_indirect(tokens: TokenSlice<'_>) -> Option<SentenceRestriction<'_>> {
    if is_read_only(tokens) {
        return Some(SentenceRestriction::Rule(Rule::Write));
    }
    // `Look, but do not touch`
    if let Some(phrase) =
        tokens.strip_prefix("look|look ,").and_then(|rest| rest.strip_prefix("but do not|but dont"))
    {
        return Some(SentenceRestriction::VerbPhrase(phrase.to_vec()));
    }
    if let Some(rest) = tokens.strip_prefix("stay|remain|keep|always stay|only|staying") {
        if let Some(destination) = rest.strip_prefix("out of|away from|off") {
            return Some(SentenceRestriction::Destination(destination));
        }
        let site = rest.strip_prefix("on|in|within|inside|to|visit|use|browse")?;
        return is_own_site(site).then_some(SentenceRestriction::Rule(Rule::Leave));
    }
    if let Some(destination) =
        tokens.strip_suffix("is off limits|is off-limits|are off limits|are off-limits")
    {
        return Some(SentenceRestriction::Destination(destination));
    }
    if let Some(subject) = tokens.strip_suffix("not allowed|not permitted|forbidden|prohibited") {
        return Some(SentenceRestriction::VerbPhrase(subject.trim_suffix("is|are").to_vec()));
    }
    parse_passive(tokens)
        .or_else(|| parse_negated_noun(tokens))
        .or_else(|| parse_negated_object(tokens))
        .map(SentenceRestriction::VerbPhrase)
}

fn is_read_only(tokens: TokenSlice) -> bool {
    let is_context = |words: TokenSlice| words.iter().all(|word| word.matches(READ_ONLY_CONTEXT));
    let has_phrase = (0..tokens.len()).any(|index| {
        tokens.slice_from(index).strip_prefix(READ_ONLY).is_some_and(is_context)
            && is_context(tokens.slice_to(index))
    });
    let mut rest = tokens;
    let keeps_data = rest.consume_prefix("leave|keep")
        && rest.consume_prefix("everything|the data|all data")
        && rest.matches(UNCHANGED);
    has_phrase || keeps_data
}

/// Returns the verb of `X must not be deleted` or `No X may be deleted`, followed by its object `X`.
fn parse_passive(tokens: TokenSlice<'_>) -> Option<Vec<Token<'_>>> {
    let mut verb = tokens.last()?.clone();
    let last = tokens.len() - 1;
    verb.key = consume_verb(&mut tokens.slice_from(last), PASSIVE_VERBS)?.to_owned();
    let mut subject = tokens.slice_to(last).strip_suffix("be")?;
    let is_negated = subject.consume_suffix("not|never");
    subject = subject.strip_suffix("must|should|may|can|shall|is to|are to")?;
    (is_negated != subject.consume_prefix("no|nothing"))
        .then(|| [verb].into_iter().chain(subject.to_vec()).collect())
}

/// Returns the action of `No deleting` or `No purchases`. `No delete button` names none.
fn parse_negated_noun(tokens: TokenSlice<'_>) -> Option<Vec<Token<'_>>> {
    let action = tokens.strip_prefix("no")?.trim_suffix("allowed|are allowed|is allowed");
    let starts_with_gerund = get_text(action.first()?).to_lowercase().ends_with("ing");
    let is_plural = get_text(action.last()?).to_lowercase().ends_with('s');
    let is_action_noun = matches!(parse_action(action), Some((ActionForm::Noun, _)));
    (starts_with_gerund || is_plural && is_action_noun || action.ends_with("requests"))
        .then(|| action.to_vec())
}

/// Returns `Delete nothing` or `Make no changes`, with the negation removed from the determiner.
fn parse_negated_object(tokens: TokenSlice<'_>) -> Option<Vec<Token<'_>>> {
    // `Click No Thanks` is a step.
    let determiner = match &*tokens.strip_prefix(ACTIVE_VERBS)? {
        [word] if word.matches("nothing") => "anything",
        [word, _, ..] if word.as_raw_text() == "no" => "any",
        _ => return None,
    };
    let mut phrase = tokens.to_vec();
    phrase[1].key = determiner.to_owned();
    Some(phrase)
}
