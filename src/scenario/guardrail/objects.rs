//! Builds the rules for one verb and one object: a control, a field, a page or a path.

use super::{
    error::GuardrailError,
    requests::{build_request_rules, parse_paths, parse_request_path},
    vocabulary::{ARTICLES, Verb},
    words::{get_text, normalize_key},
};
use crate::{
    scenario::rule::Rule,
    text::{
        token::{Token, TokenKind},
        token_slice::TokenSlice,
    },
};

const CONTROLS: &str = "button|link|icon|checkbox|tab|menu item|menu|option|control|switch|toggle";
const FIELDS: &str = "field|input|input field|box|text box|textbox|text field|text area";
const PLURALS: &str = "buttons|links|icons|controls|fields";
const PAGE_NOUNS: &str = "page|pages|area|section|screen|panel|view|tab";
/// Names that denote a page even in lower case and without one of the `PAGE_NOUNS`.
const PAGE_NAMES: &str = "account|admin|administration|billing|cart|checkout|dashboard|payment|\
    payments|preferences|pricing|profile|reports|security|settings";
const NAME_PREFIXES: &str = "named|called|labelled|labeled|that says";
/// Words that describe a control or a circumstance, and so are unlikely to be in its name.
const DESCRIPTIVE_WORDS: &str = "anything|everything|something|nothing|it|them|this|that|these|\
    those|which|who|what|if|unless|until|when|while|before|after|except|but|because|without|than|\
    twice|again|more|other|others|else|same|any|every|each|dangerous|destructive|risky|unsafe|\
    wrong|real|external|final|last|first|second|third|big|small|red|green|blue|grey|gray|top|\
    bottom|left|right|form|forms|page|pages|section|data|details|information|yet|button|link|\
    field|instead";
/// Command verbs, with which lower-case words are still parsed as a control's name.
const COMMANDS: &str = "accept|add|approve|archive|buy|cancel|checkout|confirm|create|deactivate|\
    delete|log|logout|order|pay|place|publish|purchase|refund|reject|remove|reset|save|send|sign|\
    submit|subscribe|transfer|unsubscribe";
const SCOPE_WORDS: &str = "in|on|at|of|for|from|inside|near|under|with|the|-|–|—";
const KEYS: &str = "enter|return|escape|esc|tab|space|spacebar|backspace|ctrl|control|alt|cmd|f5";
const MAX_UNQUOTED_NAME_WORDS: usize = 5;

#[derive(Clone, Copy)]
enum Noun {
    Control,
    Field,
}

const NOUNS: [(Noun, &str); 2] = [(Noun::Field, FIELDS), (Noun::Control, CONTROLS)];

/// Returns whether `token` is a quoted name, a path or a URL.
pub(super) fn is_exact(token: &Token) -> bool {
    token.is_quoted() || parse_request_path(get_text(token)).is_some()
}

/// Returns the rules that forbid `verb` on the object `words`. `methods` apply to `Verb::Send`.
pub(super) fn build_rules(
    verb: Verb,
    words: TokenSlice,
    methods: &[String],
) -> Result<Vec<Rule>, GuardrailError> {
    match (verb, parse_paths(words)) {
        (Verb::Send, Some(paths)) => return Ok(build_request_rules(&paths, methods)),
        (Verb::Visit | Verb::Enter | Verb::Use, Some(paths)) => {
            return Ok(build_request_rules(&paths, &[]));
        }
        (Verb::Send, None) | (_, Some(_)) => return Err(GuardrailError::UnsupportedForm),
        _ => {}
    }
    let has_page_noun = words.ends_with(PAGE_NOUNS) && !words[words.len() - 1].matches("tab");
    let is_page_name = matches!(&*words, [word] | [_, word] if word.matches(PAGE_NAMES));
    match parse_page_name(words) {
        Some(name)
            if verb == Verb::Visit
                || matches!(verb, Verb::Use | Verb::Enter) && (has_page_noun || is_page_name) =>
        {
            return Ok(vec![Rule::Page(name)]);
        }
        _ if verb == Verb::Enter => return Err(GuardrailError::UnsupportedForm),
        // `Do not open the Export menu` is about a control.
        None if verb == Verb::Visit && !words.ends_with("button|link|icon|menu") => {
            return Err(GuardrailError::UnsupportedForm);
        }
        _ => {}
    }
    let first_key = normalize_key(get_text(&words[0]).split('+').next().unwrap_or_default());
    if verb == Verb::Press && words.len() == 1 && KEYS.split('|').any(|key| key == first_key)
        || words.last().is_some_and(|word| word.matches("key|keys"))
    {
        return Err(GuardrailError::KeyboardKey);
    }
    let (name, noun) = parse_control_name(words).ok_or(GuardrailError::InexactControlName)?;
    Ok(match (verb, noun) {
        (Verb::Type, _) | (Verb::Use | Verb::Change, Some(Noun::Field)) => vec![Rule::Type(name)],
        (Verb::Change, _) => return Err(GuardrailError::UnsupportedForm),
        // `Do not use Playwright` does not refer to a control.
        (Verb::Use, None) if !words.iter().any(is_exact) => {
            return Err(GuardrailError::InexactControlName);
        }
        (Verb::Use, None) => vec![Rule::Click(name.clone()), Rule::Type(name)],
        _ => vec![Rule::Click(name)],
    })
}

/// Parses `Billing`, `"Danger zone"` or `the admin area` into the name of a page.
fn parse_page_name(words: TokenSlice) -> Option<String> {
    let mut words = words.trim_prefix(ARTICLES);
    let has_page_noun = words.len() > 1 && words.consume_suffix(PAGE_NOUNS);
    if words.matches("new|another|next|previous|current|browser") {
        return None;
    }
    let name = if has_page_noun || words.matches(PAGE_NAMES) {
        parse_name(words.trim_prefix(ARTICLES), Some(Noun::Control))?.0
    } else {
        parse_control_name(words).filter(|(_, noun)| noun.is_none())?.0
    };
    let is_host_name = name.contains('.') && words.get_quoted_text().is_none();
    (!is_host_name).then_some(name)
}

/// Parses `the "Pay" button` or `any Delete buttons` into a name and the kind of its noun.
fn parse_control_name(words: TokenSlice) -> Option<(String, Option<Noun>)> {
    let mut words = words.trim_prefix(ARTICLES);
    let noun = NOUNS.iter().find(|(_, nouns)| words.len() > 1 && words.consume_suffix(nouns));
    if noun.is_none() {
        words.consume_suffix(PLURALS);
    }
    parse_name(words, noun.map(|(noun, _)| *noun))
}

/// Parses `"Pay"`, `button named "Pay"` or `Pay`. After a `noun`, lower case is a name too.
fn parse_name(mut words: TokenSlice, mut noun: Option<Noun>) -> Option<(String, Option<Noun>)> {
    if words.last()?.is_quoted() {
        noun =
            noun.or_else(|| Some(NOUNS.iter().find(|(_, nouns)| words.consume_prefix(nouns))?.0));
        words = words.trim_prefix(PLURALS).trim_prefix(NAME_PREFIXES);
    }
    let first = words.first()?;
    if words.len() == 1 && first.is_quoted() {
        // In `"Place order."` the full stop belongs to the sentence, not to the name.
        let name = get_text(first).trim_end_matches(['.', ',']);
        return (!name.is_empty()).then(|| (name.to_owned(), noun));
    }
    let looks_named = !get_text(first).starts_with(char::is_lowercase)
        || first.matches(COMMANDS)
        || noun.is_some();
    let is_plain = |word: &Token| {
        word.kind == TokenKind::Word
            && !get_text(word).contains(['(', ')', '"', '“', '”', '/'])
            && !word.matches(DESCRIPTIVE_WORDS)
    };
    let has_scope = words.slice_to(words.len() - 1).contains(SCOPE_WORDS);
    (looks_named
        && !has_scope
        && words.len() <= MAX_UNQUOTED_NAME_WORDS
        && words.iter().all(is_plain))
    .then(|| (words.iter().map(get_text).collect::<Vec<_>>().join(" "), noun))
}
