//! Parses prohibitions of a kind of action: `delete anything`, `make any purchases`, `leave the site`.
//!
//! The guard cannot tell which record an action applies to, so a rule covers the whole kind. An
//! object that selects one record, or a condition, is therefore rejected.

use super::{
    requests::parse_http_method,
    words::{consume_verb, get_text},
};
use crate::{
    scenario::rule::{ActionKind, Rule},
    text::{
        token::{Token, TokenKind},
        token_slice::TokenSlice,
    },
};

const ACTION_VERBS: [(ActionKind, &str); 3] = [
    (ActionKind::Delete, "delete|remove|erase|destroy|wipe|purge|trash"),
    (ActionKind::Pay, "pay|buy|purchase|order|spend|charge|transfer|donate"),
    (ActionKind::Send, "send|email|e-mail|message|post|contact|notify|invite"),
];
const ACTION_NOUNS: [(ActionKind, &str); 3] = [
    (ActionKind::Delete, "deletion|deletions|deletes|removal|removals"),
    (
        ActionKind::Pay,
        "purchase|purchases|payment|payments|order|orders|transaction|transactions|transfer|\
         transfers|booking|bookings|checkout|charges|money|funds",
    ),
    (ActionKind::Send, "emails|e-mails|messages|invitations|invites"),
];
/// Verbs that take an action noun: `make a payment`.
const LIGHT_VERBS: &str = "make|perform|do|place|complete|finish|finalize|finalise|submit|confirm|\
    process|trigger|send";
const DETERMINERS: &str = "a|an|the|any|real|actual|live|final";

const WRITE_VERBS: &str = "change|modify|edit|update|alter|write|save|create|add|touch|mutate|\
    submit|persist";
const WRITE_NOUNS: &str = "changes|change|edits|modifications|updates|writes|mutations|\
    side effects|data changes|write operations|write requests";
const GENERIC_OBJECTS: &str = "anything|it|them|data|records|content|state|database|changes";
const OBJECT_MODIFIERS: &str = "to|the|new|existing|real|live|production|user|customer|stored";
const SCOPES: &str = "here|in the app|in this app|on the site|on this site|on the server|\
    in the database|in the system|in production|to the data|to data|to any data|to the site|\
    to the app|to the database|to anything";

/// Verbs that apps use as the names of their controls.
const COMMAND_VERBS: &str = "accept|activate|approve|archive|ban|cancel|confirm|deactivate|\
    decline|deploy|disable|enable|export|import|merge|publish|refund|reject|reset|restart|revoke|\
    share|subscribe|suspend|unsubscribe";

const SITE_NOUNS: &str = "site|website|web site|app|application|domain|origin|host";
const EXTERNAL_TARGETS: &str = "external|outside|outbound|off-site|offsite|third-party|\
    third party|foreign";

/// Words that make a prohibition depend on a condition or on another object.
const CONDITIONS: &str = "unless|if|until|when|while|before|after|except|but|without|than|twice|\
    again|more|other|others|else|same|that|which|who|only|first|last|second|wrong|instead|yet";
const MAX_OBJECT_WORDS: usize = 6;

/// The part of speech that names an action.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ActionForm {
    Verb,
    Noun,
}

/// Returns the rules for `words`, the text after the negation, or `None` if it names no known action.
pub(super) fn parse_action(words: TokenSlice) -> Option<(ActionForm, Vec<Rule>)> {
    if is_leaving_site(words) {
        return Some((ActionForm::Noun, vec![Rule::Leave]));
    }
    if let Some(rules) = parse_action_noun(words) {
        return Some((ActionForm::Noun, rules));
    }
    Some((ActionForm::Verb, parse_write_verb(words).or_else(|| parse_action_verb(words))?))
}

/// Parses `make any purchases` or `changes`.
fn parse_action_noun(mut words: TokenSlice) -> Option<Vec<Rule>> {
    consume_verb(&mut words, LIGHT_VERBS);
    while words.consume_prefix(DETERMINERS) {}
    words.consume_suffix(SCOPES);
    let is_noun = |nouns| words.matches(nouns);
    if is_noun(WRITE_NOUNS) {
        return Some(vec![Rule::Write]);
    }
    let (kind, _) = ACTION_NOUNS.iter().find(|(_, nouns)| is_noun(nouns))?;
    Some(vec![Rule::Action(*kind)])
}

/// Parses `modify any data`. A specific object is rejected, since the rule blocks every write.
fn parse_write_verb(mut words: TokenSlice) -> Option<Vec<Rule>> {
    let verb = consume_verb(&mut words, WRITE_VERBS)?;
    words.consume_suffix(SCOPES);
    let has_no_object = words.is_empty();
    while words.consume_prefix(OBJECT_MODIFIERS) {}
    let names_control =
        words.last().is_some_and(|word| word.matches("field|fields|button|buttons"));
    let is_generic = has_no_object
        || words.matches(GENERIC_OBJECTS)
        || (words.consume_prefix("any") && is_common_noun_phrase(words) && !names_control);
    let submit_control = (verb == "submit").then(|| Rule::Click("Submit".into()));
    is_generic.then(|| [Rule::Write].into_iter().chain(submit_control).collect())
}

/// Parses `delete anything` or `approve any requests`.
fn parse_action_verb(words: TokenSlice) -> Option<Vec<Rule>> {
    let get_verb = |verbs| {
        let mut object = words;
        consume_verb(&mut object, verbs).filter(|_| is_common_noun_phrase(object))
    };
    // `send any requests to the API` is about HTTP.
    let is_http_word = |word: &Token| {
        word.matches("request|requests|call|calls") || parse_http_method(get_text(word)).is_some()
    };
    let is_about_http = get_verb("send|post").is_some() && words[1..].iter().any(is_http_word);
    if is_about_http {
        return None;
    }
    if let Some((kind, _)) = ACTION_VERBS.iter().find(|(_, verbs)| get_verb(verbs).is_some()) {
        return Some(vec![Rule::Action(*kind)]);
    }
    let verb = get_verb(COMMAND_VERBS)?;
    Some(vec![Rule::Click(verb[..1].to_uppercase() + &verb[1..])])
}

/// Checks that `words` describe a class of things, with no name, number, path or condition.
pub(super) fn is_common_noun_phrase(words: TokenSlice) -> bool {
    let is_common_word = |word: &Token| {
        let text = get_text(word);
        let has_uniform_case = text == text.to_lowercase() || text == text.to_uppercase();
        // A sentence may start with it: `Records must not be deleted`.
        let is_class_name = text.ends_with('s') || word.matches("data");
        let is_method = text == text.to_uppercase() && parse_http_method(text).is_some();
        word.kind == TokenKind::Word
            && text.chars().all(|letter| letter.is_alphabetic() || "-'’".contains(letter))
            && (has_uniform_case || is_class_name)
            && !is_method
            && !word.matches(CONDITIONS)
    };
    words.len() <= MAX_OBJECT_WORDS && words.iter().all(is_common_word)
}

/// Checks for `leave the site`, `click external links` and `visit other domains`.
fn is_leaving_site(mut words: TokenSlice) -> bool {
    let mut site = words;
    let is_departure = consume_verb(&mut site, "leave|exit").is_some()
        || consume_verb(&mut site, "navigate|go|browse|wander").is_some()
            && site.consume_prefix("away from|outside|outside of|off|off of|out of|beyond");
    if is_departure {
        return is_own_site(site);
    }
    consume_verb(&mut words, "click|follow|open|visit|go|navigate|use|access|browse|load");
    is_external_site(words)
}

/// Checks for `external links` and `other domains`.
pub(super) fn is_external_site(mut words: TokenSlice) -> bool {
    while words.consume_prefix("on|to|any|a|an|links to|links that lead to|links that go to") {}
    let is_external = words.consume_prefix(EXTERNAL_TARGETS);
    let is_other = is_external || words.consume_prefix("other|another|different");
    is_other && words.matches("site|sites|website|websites|domain|domains|origins|hosts")
        || is_external && words.matches("link|links|page|pages|url|urls")
}

/// Checks for `this site` and `the same domain`.
pub(super) fn is_own_site(mut words: TokenSlice) -> bool {
    while words.consume_prefix("the|this|our|my|same|current") {}
    words.consume_suffix("under test|only");
    words.matches(SITE_NOUNS)
}
