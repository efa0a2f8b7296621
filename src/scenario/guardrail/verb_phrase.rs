//! Parses the forbidden verb phrase: `click or press "Pay"`, `send POST or PUT requests to /a`.

use super::{
    actions::{self, ActionForm},
    error::GuardrailError,
    objects::{build_rules, is_exact},
    requests::{build_request_rules, parse_methods},
    vocabulary::{ARTICLES, IDIOMS, NEGATIONS, VERBS, Verb},
    words::get_text,
};
use crate::{
    scenario::rule::{ActionKind, Rule},
    text::{token::Token, token_slice::TokenSlice},
};

const EMPHASIS: &str = "ever|actually|really|accidentally|permanently|try to|attempt to";

/// Parses `tokens`, the text after a negation. With an `implied_verb` they start with its object,
/// as `Billing` does in `Stay out of Billing`.
pub(super) fn parse_verb_phrase(
    tokens: TokenSlice,
    implied_verb: Option<Verb>,
) -> Result<Vec<Rule>, GuardrailError> {
    let mut parser = RuleParser::default();
    if tokens.last().is_some_and(is_separator) {
        return Err(GuardrailError::UnsupportedForm);
    }
    // `Do not click A, click B` asks for B; only `or` carries the prohibition to another verb.
    let last_or = tokens.iter().rposition(|token| token.matches("or|nor"));
    let mut start = 0;
    for words in tokens.split(is_separator).map(TokenSlice::new) {
        if let (0, Some(verb)) = (start, implied_verb) {
            parser.parse_first_object(verb, words)?;
        } else if !words.is_empty() {
            let after_and = start > 0 && tokens[start - 1].matches("and");
            parser.is_last_segment = start + words.len() == tokens.len();
            parser.parse_segment(
                words,
                after_and,
                start == 0 || last_or.is_some_and(|or| or + 1 >= start),
            )?;
        }
        start += words.len() + 1;
    }
    parser.into_rules()
}

fn is_separator(token: &Token) -> bool {
    token.matches(",|or|nor|and")
}

/// Parses the segments between commas and conjunctions, which share verbs, methods and objects.
#[derive(Default)]
struct RuleParser {
    rules: Vec<Rule>,
    verbs: Vec<Verb>,
    methods: Vec<String>,
    /// The verbs or methods have had no object yet: `click or press "Pay"`.
    is_awaiting_object: bool,
    is_last_segment: bool,
    /// Set if the previous segment was an action, whose verb may take further objects.
    previous_action: Option<ActionForm>,
}

impl RuleParser {
    /// Parses `words` as the object of `verb`, which the sentence only implies.
    fn parse_first_object(&mut self, verb: Verb, words: TokenSlice) -> Result<(), GuardrailError> {
        if actions::is_external_site(words) {
            self.rules.push(Rule::Leave);
            self.previous_action = Some(ActionForm::Noun);
            return Ok(());
        }
        self.push_verb(verb);
        self.parse_object(words)
    }

    fn parse_segment(
        &mut self,
        mut words: TokenSlice,
        after_and: bool,
        is_in_negation_scope: bool,
    ) -> Result<(), GuardrailError> {
        let negated = words.consume_prefix(NEGATIONS);
        while words.consume_prefix(EMPHASIS) {}
        // In `click Save or Send`, the capitalised verb is parsed as a control's name.
        let is_name =
            !negated && !self.verbs.is_empty() && !self.is_awaiting_object && is_title_case(words);
        if !is_name
            && (negated || is_in_negation_scope)
            && (self.parse_idiom_segment(words) || self.parse_action_segment(words, negated))
        {
            return Ok(());
        }
        self.previous_action = None;
        let starts_with_method = words.len() > 1
            && get_text(&words[0]).chars().all(char::is_uppercase)
            && parse_methods(&words[0]).is_some();
        let verb = VERBS.iter().find(|(_, phrases)| !is_name && words.consume_prefix(phrases));
        match verb.map(|(verb, _)| *verb).or(starts_with_method.then_some(Verb::Send)) {
            Some(_) if !(negated || is_in_negation_scope || starts_with_method) => {
                return Err(GuardrailError::UnsupportedForm);
            }
            Some(verb) => self.push_verb(verb),
            None if self.verbs.is_empty() => return Err(GuardrailError::UnsupportedForm),
            // `Save and continue` may be one control or two.
            None if after_and && self.verbs != [Verb::Send] && !words.iter().any(is_exact) => {
                return Err(GuardrailError::InexactControlName);
            }
            None => {}
        }
        if self.verbs.contains(&Verb::Send) {
            self.consume_methods(&mut words);
        }
        self.parse_object(words)
    }

    /// Adds the rules that forbid each pending verb on the object `words`, if there is one.
    fn parse_object(&mut self, words: TokenSlice) -> Result<(), GuardrailError> {
        if words.is_empty() {
            return Ok(());
        }
        for &verb in &self.verbs {
            self.rules.extend(build_rules(verb, words, &self.methods)?);
        }
        self.is_awaiting_object = false;
        Ok(())
    }

    /// Adds the rules for a segment that is one of the `IDIOMS`, and returns whether `words` is one.
    fn parse_idiom_segment(&mut self, words: TokenSlice) -> bool {
        let idiom = IDIOMS.into_iter().find(|(phrases, _)| words.matches(phrases));
        let Some((_, names)) = idiom.filter(|_| !self.is_awaiting_object) else { return false };
        self.rules.extend(names.iter().map(|name| Rule::Click((*name).to_owned())));
        self.verbs.clear();
        true
    }

    /// Adds the rules for a segment that names a kind of action, and returns whether `words` is one.
    fn parse_action_segment(&mut self, words: TokenSlice, is_negated: bool) -> bool {
        let starts_with_verb = VERBS.iter().any(|(_, phrases)| words.starts_with(phrases));
        // In `click save or delete` the word is a name; in `edit or clear "Name"` its object follows.
        let is_incomplete = words.len() == 1
            && (!self.verbs.is_empty() && !is_negated || starts_with_verb && !self.is_last_segment);
        let is_another_object = matches!(&*words, [word] if get_text(word).ends_with('s'))
            && !starts_with_verb
            && actions::is_common_noun_phrase(words);
        // `orders` is an object in `delete users or orders`, and an action in `make payments or orders`.
        if is_another_object && self.previous_action == Some(ActionForm::Verb) {
            return true;
        }
        let Some((form, rules)) = actions::parse_action(words).filter(|_| !is_incomplete) else {
            return is_another_object && self.previous_action.is_some();
        };
        // In `edit or delete anything`, the object belongs to the earlier verb too.
        let pending_rules =
            self.verbs.iter().filter(|_| self.is_awaiting_object).map(|verb| match verb {
                Verb::Change | Verb::Use => Some(Rule::Write),
                Verb::Send if self.methods.is_empty() => Some(Rule::Action(ActionKind::Send)),
                _ => (rules == [Rule::Leave]).then_some(Rule::Leave),
            });
        let Some(pending_rules) = pending_rules.collect::<Option<Vec<_>>>() else { return false };
        self.rules.extend(pending_rules.into_iter().chain(rules));
        self.verbs.clear();
        (self.is_awaiting_object, self.previous_action) = (false, Some(form));
        true
    }

    fn push_verb(&mut self, verb: Verb) {
        if verb != Verb::Send {
            self.forbid_methods_everywhere();
        }
        if !self.is_awaiting_object {
            self.verbs.clear();
            self.methods.clear();
        }
        self.verbs.push(verb);
        self.verbs.dedup();
        self.is_awaiting_object = true;
    }

    fn consume_methods(&mut self, words: &mut TokenSlice) {
        words.consume_prefix(ARTICLES);
        if let Some(methods) = words.first().and_then(parse_methods) {
            if !self.is_awaiting_object {
                self.methods.clear();
            }
            self.methods.extend(methods);
            self.is_awaiting_object = true;
            *words = words.slice_from(1);
        }
        if words.consume_prefix("request|requests|call|calls") && words.is_empty() {
            self.forbid_methods_everywhere();
        }
        words.consume_prefix("to|on");
    }

    /// Forbids the pending methods on every path, as `Do not send DELETE requests` requires.
    fn forbid_methods_everywhere(&mut self) {
        if self.is_awaiting_object
            && !self.methods.is_empty()
            && self.verbs.iter().all(|verb| *verb == Verb::Send)
        {
            self.rules.extend(build_request_rules(&["/*".to_owned()], &self.methods));
            self.is_awaiting_object = false;
        }
    }

    fn into_rules(mut self) -> Result<Vec<Rule>, GuardrailError> {
        self.forbid_methods_everywhere();
        if self.is_awaiting_object || self.rules.is_empty() {
            return Err(GuardrailError::UnsupportedForm);
        }
        self.rules.dedup();
        Ok(self.rules)
    }
}

fn is_title_case(words: TokenSlice) -> bool {
    let mut letters = words.first().map(get_text).unwrap_or_default().chars();
    letters.next().is_some_and(char::is_uppercase) && letters.any(char::is_lowercase)
}
