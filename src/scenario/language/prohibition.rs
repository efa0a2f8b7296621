//! Finds the prohibitions among steps, and passes what they forbid to the guardrail parser.

use super::{
    MAX_WORDS,
    syntax::{Prohibition, ProhibitionKind, Sentence, Statement},
    vocabulary::{SUBJECTS, get_base_verb, is_declarative, starts_with_known_verb},
};
use crate::{
    scenario::{
        guardrail::{self, GuardrailError, ProhibitionStart, Verb, parse_guardrail},
        rule::Guardrail,
    },
    text::{
        token::{Token, TokenKind, tokenize_source},
        token_slice::TokenSlice,
    },
};

const DIRECT_PREFIXES: &str = "do not|don't|dont|never|do not ever|never ever|you must not|you mustn't|\
    must not|you may not|you must never|you should never|you are not allowed to|\
    be careful not to|make sure not to|be sure not to|make sure you do not|make sure you don't|\
    make sure to not|take care not to|remember not to|under no circumstances|\
    under no circumstances should you|on no account|it is forbidden to|at no point|at no time|\
    in no case|make sure you never|ensure you do not|try not to|not to";

const BEFORE_GERUND: &str = "avoid|refrain from|without|stop before|stop just before|\
    stop right before|stop short of|stopping before|stop without|stop there without|no";

const NEGATIONS: &str = "should not|shouldn't|must not|mustn't|do not|don't|does not|doesn't|never";

/// Openings that always state a restriction, whether or not the rest can be enforced.
const RESTRICTIONS: &str = "stay on this|stay within|stay inside|stay out of|stay away from|\
    stay off|keep out of|keep away from|remain within|make no";

/// A clause with none of these words is no restriction.
const RESTRICTION_CUES: &str = "only|read-only|readonly|view-only|just|stay|staying|remain|keep|\
    no|nothing|limits|off-limits|forbidden|prohibited|unchanged|untouched";

const SEPARATORS: &str = ",|;|:|.|-|–|—|and|but|so|then|please";

pub fn starts_with_prohibition(words: TokenSlice) -> bool {
    starts_with_negation(words)
        || is_restriction(words.split_once(",|;|and|then").map_or(words, |(first, _)| first))
}

pub fn starts_with_negation(words: TokenSlice) -> bool {
    strip_negation(words).is_some()
}

/// Checks for a prohibition that starts with no negation: `Read only`, `Stay on this site`.
pub fn is_restriction(words: TokenSlice) -> bool {
    // `No emails should be sent`, `No saving indicator is shown` and `It is read only` are expectations.
    let is_expectation = || {
        words.slice_from(1).contains("should|be")
            || words.starts_with("it|everything")
            || words.starts_with("no") && is_declarative(words)
    };
    words.starts_plain()
        && (words.starts_with(RESTRICTIONS)
            || words.contains(RESTRICTION_CUES)
                && !is_expectation()
                && parse_guardrail(&words.to_text()).is_ok())
}

/// Appends the prohibitions that the comments in `sentences` contain, as in
/// `Context: this is production, so do not delete anything`.
pub fn extract_from_comments(sentences: &mut [Sentence]) {
    for sentence in sentences {
        let mut prohibitions = Vec::new();
        for clause in
            sentence.clauses.iter().filter(|clause| clause.statement == Statement::Comment)
        {
            prohibitions.extend(find_prohibitions(&clause.text).into_iter().map(
                |(text, prohibition)| super::Clause {
                    text,
                    statement: Statement::Forbid(prohibition),
                    optional: false,
                },
            ));
        }
        sentence.clauses.extend(prohibitions);
    }
}

/// Returns each prohibition inside `comment`, with its source text.
fn find_prohibitions(comment: &str) -> Vec<(String, Prohibition)> {
    let mut tokens = tokenize_source(comment, 0..comment.len());
    tokens.iter_mut().for_each(|token| token.starts_sentence = true);
    let words = TokenSlice::new(&tokens);
    // In a title, `without paying` describes the test case.
    let is_title = words.starts_with("feature|scenario|test");
    let mut prohibitions = Vec::new();
    let mut index = 0;
    while index < words.len() {
        let rest = words.slice_from(index);
        let rest = rest.slice_to(MAX_WORDS);
        let rest = rest.split_once(".|;").map_or(rest, |(first, _)| first).trim_punctuation();
        let previous = words.slice_to(index);
        let is_at_boundary =
            previous.ends_with(SEPARATORS) || !previous.iter().any(|word| word.is_alphabetic());
        let is_enforceable = |rule: &Prohibition| rule.to_guardrails().is_ok();
        let is_command = strip_negation(rest).is_some_and(starts_with_known_verb);
        let rule = match () {
            () if words[index].kind == TokenKind::Punctuation || !words[index].is_alphabetic() => {
                None
            }
            () if rest.starts_with("without") => {
                parse_prohibition(rest).filter(is_enforceable).filter(|_| !is_title)
            }
            () if is_at_boundary && is_restriction(rest) => Some(Prohibition::from_sentence(rest)),
            () if is_at_boundary || rest.starts_with("you") => parse_prohibition(rest)
                .filter(|rule| is_command && !is_title || is_enforceable(rule)),
            () => None,
        };
        index += if rule.is_some() { rest.len() } else { 1 };
        prohibitions.extend(rule.map(|rule| (rest.to_text(), rule)));
    }
    prohibitions
}

fn strip_negation(words: TokenSlice) -> Option<TokenSlice> {
    if words.starts_with("do not forget|don't forget|do not see|don't see") {
        return None;
    }
    let negated = words.strip_prefix(SUBJECTS).and_then(|rest| rest.strip_prefix(NEGATIONS));
    if negated.is_some_and(|rest| rest.starts_with("see|be|get|land|have")) {
        return None;
    }
    let advised = negated.filter(|rest| starts_with_known_verb(*rest));
    let indirect = words.strip_prefix(BEFORE_GERUND).filter(|rest| {
        let is_gerund =
            rest.trim_prefix("actually|ever").first().is_some_and(|verb| verb.key.ends_with("ing"));
        let is_action = rest.first().is_some_and(|verb| get_base_verb(&verb.key).is_some())
            && !is_declarative(words);
        if words.starts_with("no") {
            is_gerund && is_action
        } else {
            is_gerund || !words.starts_with("without")
        }
    });
    words.strip_prefix(DIRECT_PREFIXES).or(advised).or(indirect)
}

pub fn parse_prohibition(words: TokenSlice) -> Option<Prohibition> {
    let rest = strip_negation(words)?.trim_prefixes("you|actually|ever|:|,");
    let has_gerund =
        rest.first().is_some_and(|first| first.key.ends_with("ing") && first.is_plain());
    if words.starts_with("avoid") && !has_gerund && parse_guardrail(&words.to_text()).is_ok() {
        return Some(Prohibition::from_sentence(words));
    }
    // `Stop before the final "Pay" button`
    if rest.first().is_some_and(|first| first.is_quoted() || first.matches("the")) {
        let quotations = rest
            .iter()
            .filter(|word| word.is_quoted())
            .map(|word| word.as_raw_text())
            .collect::<Vec<_>>();
        let names = if quotations.is_empty() { rest.to_text() } else { quotations.join(" or ") };
        let is_control = !quotations.is_empty() || rest.ends_with("button|link");
        let (verb, kind) = match is_control {
            true => ("click", ProhibitionKind::Control),
            false => ("visit", ProhibitionKind::Page),
        };
        return Some(Prohibition { label: format!("Do not {verb} {names}"), words: names, kind });
    }
    Some(Prohibition::from_verb_phrase(rest))
}

impl Prohibition {
    pub(super) fn from_sentence(words: TokenSlice) -> Self {
        Prohibition {
            label: words.to_text(),
            words: words.to_text(),
            kind: ProhibitionKind::Sentence,
        }
    }

    pub(super) fn from_verb_phrase(words: TokenSlice) -> Self {
        let words =
            words.trim_suffix("yet|at any point|at all|under any circumstances").trim_punctuation();
        Prohibition {
            label: format_label(words),
            words: words.to_text(),
            kind: ProhibitionKind::VerbPhrase,
        }
    }

    /// Returns the guardrails that enforce this prohibition.
    pub fn to_guardrails(&self) -> Result<Vec<Guardrail>, GuardrailError> {
        let start = match self.kind {
            ProhibitionKind::Sentence => return parse_guardrail(&self.words),
            ProhibitionKind::VerbPhrase => ProhibitionStart::VerbPhrase,
            ProhibitionKind::Control => ProhibitionStart::Object(Verb::Click),
            ProhibitionKind::Page => ProhibitionStart::Object(Verb::Visit),
        };
        let mut sentences = guardrail::split_sentences(&self.words)?;
        let labels = guardrail::split_sentences(&self.label)?;
        for (index, (sentence, label)) in sentences.iter_mut().zip(&labels).enumerate() {
            sentence.text = label.text;
            if start == ProhibitionStart::VerbPhrase {
                lemmatize_gerunds(&mut sentence.tokens, index == 0);
            }
        }
        guardrail::parse_sentences(&sentences, start)
    }
}

/// Sets the key of each gerund in a verb's position to its base form: `deleting or editing users`.
fn lemmatize_gerunds(tokens: &mut [Token], starts_with_verb: bool) {
    for index in 0..tokens.len() {
        let is_verb = match index {
            0 => starts_with_verb,
            _ => tokens[index - 1].matches("or|and") && tokens[index].is_plain(),
        };
        let word = tokens[index].key.trim_end_matches('?');
        let verb = get_gerund_base(word).or((index == 0).then(|| word.to_owned()));
        if is_verb && let Some(verb) = verb {
            tokens[index].key = verb;
        }
    }
}

fn get_gerund_base(word: &str) -> Option<String> {
    get_base_verb(word).filter(|_| word.ends_with("ing"))
}

/// Returns `Do not` followed by `words`, with their verbs in the base form.
fn format_label(words: TokenSlice) -> String {
    let mut text = String::from("Do not");
    let mut copied = 0;
    for index in (0..words.len()).filter(|&index| {
        index == 0 || (words[index - 1].matches("or|and") && words[index].is_plain())
    }) {
        let key = &words[index].key;
        let verb =
            get_gerund_base(key).or((index == 0 && words[0].is_alphabetic()).then(|| key.clone()));
        if let Some(verb) = verb {
            text = [&text, &words.slice_to(index).slice_from(copied).to_text(), &verb]
                .map(|part| part.as_str())
                .join(" ")
                .replace("  ", " ");
            copied = index + 1;
        }
    }
    format!("{text} {}", words.slice_from(copied).to_text()).trim_end_matches([' ', '!']).to_owned()
}
