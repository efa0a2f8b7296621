//! Validates and quantifies the subject of a predicate.

use super::{
    syntax::{Condition, ElementKind, Predicate, Selector, Target},
    vocabulary::{AUXILIARIES, PREPOSITIONS, is_declarative},
};
use crate::text::{
    token::{TokenKind, tokenize_source},
    token_slice::TokenSlice,
};

/// Modifiers that no predicate evaluates. Beside a quoted name, they would be ignored.
const UNCHECKED_MODIFIERS: &str = "not|never|no|always|sometimes|often|seldom|hardly|barely|\
    rarely|briefly|partly|partially|once|twice|again|alone|also|and|red|green|blue|yellow|orange|\
    purple|grey|gray|black|white|bold|italic|underlined|highlighted|large|big|small|centred|\
    centered|left|right|disabled|enabled|checked|unchecked|selected|unselected|active|inactive|\
    expanded|collapsed|focused|hidden|empty|read|unread|completed|struck|crossed";

/// Longer predicates are rejected without a search for their unconsumed words.
const MAX_SEARCHED_LENGTH: usize = 24;

/// Returns whether `target`, parsed from `words`, represents each of them.
pub fn is_fully_consumed(target: &Target, words: TokenSlice) -> bool {
    let has_parenthetical =
        words.iter().any(|word| word.kind == TokenKind::Parenthetical) && target.quoted;
    !has_parenthetical
        && iterate_scopes(target).all(|scope| {
            let tokens = tokenize_source(&scope.noun, 0..scope.noun.len());
            let has_modifier = TokenSlice::new(&tokens).iter().any(|word| {
                word.matches(UNCHECKED_MODIFIERS)
                    || word.matches(AUXILIARIES)
                    || word.matches(PREPOSITIONS)
            });
            !has_modifier && scope.quantity.is_none()
        })
}

fn iterate_scopes(target: &Target) -> impl Iterator<Item = &Target> {
    std::iter::successors(Some(target), |scope| scope.within.as_deref())
}

/// Finds the words without which `words` would parse: the shortest suffix, or else one word.
pub fn find_unconsumed<'a>(
    words: TokenSlice<'a>,
    parses: impl Fn(TokenSlice) -> bool,
) -> Option<TokenSlice<'a>> {
    if words.len() > MAX_SEARCHED_LENGTH {
        return None;
    }
    let prefix_length = (2..words.len())
        .rev()
        .find(|length| is_declarative(words.slice_to(*length)) && parses(words.slice_to(*length)));
    prefix_length.map(|length| words.slice_from(length).trim_punctuation()).or_else(|| {
        let index = (0..words.len()).filter(|index| words[*index].kind != TokenKind::Quoted).find(
            |index| {
                let text = format!(
                    "{} {}",
                    words.slice_to(*index).to_text(),
                    words.slice_from(index + 1).to_text()
                );
                let mut tokens = tokenize_source(&text, 0..text.len());
                tokens.iter_mut().take(1).for_each(|first| first.starts_sentence = true);
                parses(TokenSlice::new(&tokens))
            },
        )?;
        Some(words.slice_from(index).slice_to(1))
    })
}

/// Applies `quantifier` to the subject of `condition`, or returns `None` if it has no subject.
pub fn apply_quantifier(mut condition: Condition, quantifier: Selector) -> Option<Condition> {
    let subject = condition.predicate.subject_mut()?;
    subject.selector.is_none().then(|| subject.selector = Some(quantifier))?;
    Some(condition)
}

/// Rewrites "every row does not" as "no row does". Returns `None` for a quantifier that cannot be
/// evaluated: "all products are shown" does not say which products exist.
pub fn normalize_quantifier(mut condition: Condition) -> Option<Condition> {
    let is_presence =
        matches!(condition.predicate, Predicate::Visible(_) | Predicate::EverVisible(_));
    let is_count = matches!(condition.predicate, Predicate::Count { .. });
    let (negated, mut scope) = (condition.negated, condition.predicate.subject_mut());
    let mut is_subject = true;
    while let Some(target) = scope {
        if target.selector == Some(Selector::All) {
            if negated && !is_count {
                target.selector = Some(Selector::Any);
            } else if is_subject && is_presence || negated {
                return None;
            }
        }
        (scope, is_subject) = (target.within.as_deref_mut(), false);
    }
    Some(condition)
}

/// Marks `the "Cart Badge"` as the name of an element, which need not be its text.
pub fn mark_element_name(target: &mut Target, words: TokenSlice) {
    let follows_article = words.len() > 1 && words.starts_with("the") && words[1].is_quoted();
    if follows_article && target.kind.is_none() && target.noun.is_empty() {
        target.noun = ELEMENT_NOUN.into();
    }
}

const ELEMENT_NOUN: &str = "element";

impl Target {
    /// Returns whether the name may be that of an element's markup, as opposed to its text.
    pub fn names_element(&self) -> bool {
        self.kind != Some(ElementKind::Text) && (!self.quoted || self.noun == ELEMENT_NOUN)
    }
}

impl Predicate {
    /// Returns the target that the predicate applies to.
    pub fn subject(&self) -> Option<&Target> {
        match self {
            Predicate::Visible(subject)
            | Predicate::EverVisible(subject)
            | Predicate::HasState(subject, _)
            | Predicate::HasText { subject, .. }
            | Predicate::Amount { subject, .. }
            | Predicate::Count { subject, .. } => Some(subject),
            _ => None,
        }
    }

    pub fn subject_mut(&mut self) -> Option<&mut Target> {
        match self {
            Predicate::Visible(subject)
            | Predicate::EverVisible(subject)
            | Predicate::HasState(subject, _)
            | Predicate::HasText { subject, .. }
            | Predicate::Amount { subject, .. }
            | Predicate::Count { subject, .. } => Some(subject),
            _ => None,
        }
    }
}
