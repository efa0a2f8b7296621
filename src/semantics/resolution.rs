//! The types and helpers that target resolution shares: scored matches, context and precision.

use crate::{
    page::{Element, ElementId, LocatorHints},
    scenario::language::Target,
};

/// Scores that differ by at most this much are a tie.
pub const TIE_MARGIN: f32 = 0.005;

/// An element that matches a target, with its score.
#[derive(Clone)]
pub struct ElementMatch<'a> {
    pub element: Element<'a>,
    pub score: f32,
    /// Constraints that make the generated locator identify the element as the step did.
    pub hints: LocatorHints,
}

impl<'a> ElementMatch<'a> {
    pub fn new(element: Element<'a>, score: f32) -> Self {
        ElementMatch { element, score, hints: LocatorHints::default() }
    }
}

/// Returns the `matches` whose score is within `margin` of the highest, in document order.
pub fn select_best_matches<'a>(
    mut matches: Vec<ElementMatch<'a>>,
    margin: f32,
) -> Vec<ElementMatch<'a>> {
    let max_score = matches.iter().map(|candidate| candidate.score).fold(0.0, f32::max);
    matches.retain(|candidate| candidate.score > 0.0 && candidate.score >= max_score - margin);
    matches.sort_by_key(|candidate| candidate.element.index);
    matches.dedup_by_key(|candidate| candidate.element.index);
    matches
}

/// Returns the first of `elements` with the highest `score`, if that is at least `min_score`.
pub fn find_best_element<'a>(
    elements: impl Iterator<Item = Element<'a>>,
    min_score: f32,
    score: impl Fn(Element<'a>) -> f32,
) -> Option<Element<'a>> {
    let scored =
        elements.map(|element| (score(element), element)).filter(|(score, _)| *score >= min_score);
    scored
        .reduce(|best, next| if next.0 > best.0 { next } else { best })
        .map(|(_, element)| element)
}

/// Returns a target that has only `name`.
pub fn build_named_target(name: &str) -> Target {
    Target { phrase: name.into(), name: name.into(), ..Target::default() }
}

/// State from earlier steps that is used to resolve the next target.
#[derive(Debug, Clone, Default)]
pub struct ResolutionContext {
    /// The element that was last acted on or located.
    pub last_element: Option<ElementId>,
    /// The user selected `last_element` explicitly, so it determines the row.
    pub is_user_selected: bool,
    /// The field that was last filled.
    pub last_field: Option<ElementId>,
    /// The last query submitted to the page's search. The listed results count as matches for it.
    pub last_search: Option<String>,
    pub precision: MatchPrecision,
    /// The row that the step's superlative selects, over all pages of its list.
    pub best_row: Option<ElementId>,
}

/// How closely a record, section or text must match its name.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum MatchPrecision {
    /// Nothing is acted on, so a text may have the name among other words.
    #[default]
    ReadOnly,
    Action,
    /// The action is costly to undo, so it needs the whole name in an identifying field.
    HighRisk,
}
