//! Scores one element against the name in a step.

use super::{
    control_name::{self, ControlScope, get_subject_terms},
    items,
    lexicon::{names, synonyms::get_control_symbols},
    matcher::{NameKind, NameMatch, NameQuery},
    region::Region,
    resolution::{ElementMatch, MatchPrecision, select_best_matches},
    words::{self, CONTAINS_SCORE, EQUIVALENT_SCORE, MIN_LABEL_SCORE, TextQuery},
};
use crate::{page::Element, scenario::language::Target};

const ADJACENT_TEXT_FACTOR: f32 = 0.99;
/// Applies to a label without its count, a line of a card, a placeholder and a tooltip.
const SECONDARY_LABEL_FACTOR: f32 = 0.97;
/// No secondary label can score higher than this.
const CONCLUSIVE_NAME_SCORE: f32 = 0.98;
/// The score of a control that only its class or id names.
const MARKUP_SCORE: f32 = 0.8;
const PARTIAL_MARKUP_SCORE: f32 = 0.7;
/// The score of a control that only its input type or symbol names.
const TYPE_SCORE: f32 = 0.84;
/// The score of a control whose row matches the rest of the query.
const NAMED_ROW_SCORE: f32 = 0.84;
const PARTLY_NAMED_ROW_SCORE: f32 = 0.8;
const NAMED_SECTION_SCORE: f32 = 0.78;
const MAX_CARD_LINES: usize = 12;

/// The parts of a step other than the name of its control.
#[derive(Default)]
pub struct StepContext {
    /// The terms of its other words, which a label may repeat.
    pub terms: Vec<String>,
    /// The step specifies which record the control belongs to.
    pub names_record: bool,
}

impl StepContext {
    pub fn from_target(target: &Target) -> Self {
        let scope = target.within.as_ref().map_or("", |scope| &scope.phrase);
        StepContext {
            terms: words::extract_terms(&format!("{} {} {scope}", target.noun, target.phrase)),
            names_record: target.within.is_some() || target.selector.is_some(),
        }
    }

    fn is_near_miss(&self, element: Element<'_>, query: &NameQuery) -> bool {
        // A card about the account does not make "Delete account" a plain "Delete".
        let row = items::find_enclosing_item(element)
            .filter(|row| !query.is_high_risk || self.names_record || row.role == "row");
        control_name::is_near_miss(element, query, ControlScope { row, step_terms: &self.terms })
    }
}

/// Returns how well `query` matches the name of `element`, from 0 to 1.
pub fn score_element(element: Element<'_>, query: &TextQuery) -> f32 {
    if !element.control {
        return query.get_max_score([element.text(), &element.name]);
    }
    let text = if element.is_text_value() { "" } else { element.text() };
    let name_score = query
        .get_max_score([&*element.name, text])
        .max(ADJACENT_TEXT_FACTOR * query.score(&element.adjacent_text));
    // "Inbox (3)" is still "Inbox".
    let label_without_count = element.label().trim_end_matches(|character: char| {
        character.is_ascii_digit() || "() ".contains(character)
    });

    let name_score =
        name_score.max(if element.has_count_suffix() && label_without_count != element.label() {
            SECONDARY_LABEL_FACTOR * query.score(label_without_count)
        } else {
            0.0
        });
    if name_score >= CONCLUSIVE_NAME_SCORE {
        return name_score;
    }
    // A card that is one link matches by any of its lines.
    let parts = element
        .text_elements()
        .take(MAX_CARD_LINES)
        .filter(|_| !element.is_text_value() && !element.is_wrapper())
        .map(Element::text);
    let column = element.find_column_header().filter(|_| element.is_field()).map(Element::text);
    let secondary_score = SECONDARY_LABEL_FACTOR
        * query
            .get_max_score(parts.chain([&*element.placeholder, &*element.tooltip]).chain(column));
    let is_query_for = |word: &str| query.terms == words::extract_terms(word);
    let by_type = match (&*element.input, &*element.role) {
        ("password", _) => is_query_for("password"),
        ("email", _) => is_query_for("email"),
        ("tel", _) => is_query_for("phone"),
        (kind @ ("date" | "time" | "month" | "week" | "url" | "color"), _) => is_query_for(kind),
        (_, "searchbox") => is_query_for("search"),
        _ => get_control_symbols().iter().any(|(action, symbols)| {
            // A control that is named "Close" is often rendered as a cross.
            let is_close_symbol = *action == "close"
                && symbols.contains(&query.text)
                && words::contains_any_phrase(element.label(), &["close"]);
            is_close_symbol || symbols.contains(element.label()) && is_query_for(action)
        }),
    };
    let has_no_text = !text.contains(char::is_alphabetic)
        && (element.is_field() || !element.name.contains(char::is_alphabetic));
    let by_markup = || {
        let scores =
            element.hints.split(' ').map(|hint| query.score(&words::split_camel_case(hint)));
        scores
            .map(|score| {
                if score >= EQUIVALENT_SCORE {
                    MARKUP_SCORE
                } else if score > MIN_LABEL_SCORE && !element.is_field() {
                    PARTIAL_MARKUP_SCORE
                } else {
                    MARKUP_SCORE * score
                }
            })
            .fold(0.0, f32::max)
    };
    name_score
        .max(secondary_score)
        .max(if by_type { TYPE_SCORE } else { 0.0 })
        .max(if has_no_text { by_markup() } else { 0.0 })
}

/// Returns the score of `element` for `query`, which is 0 for a near miss.
pub fn score_name(element: Element<'_>, query: &NameQuery, step: &StepContext) -> f32 {
    let score = score_element(element, &query.words);
    let is_identical = element.control && element.label() == query.words.text;
    // The text near an unlabelled field may be an instruction, but its type is exact.
    let is_only_of_type = || {
        element.name.is_empty()
            && element.input == query.words.text
            && element.page.root().controls().filter(|other| other.input == element.input).count()
                == 1
    };
    if score == 0.0 || is_identical || is_only_of_type() {
        score
    } else if step.is_near_miss(element, query) {
        0.0
    } else if control_name::has_described_name(element, query) {
        score.max(EQUIVALENT_SCORE)
    } else {
        score
    }
}

/// Returns whether `element` has the words of `target`'s name in a label that means something else.
pub fn is_near_miss(element: Element<'_>, target: &Target) -> bool {
    let query = NameQuery::for_control(&target.name, target.quoted);
    StepContext::from_target(target).is_near_miss(element, &query)
}

/// Matches a `query` that combines the label of `element` with the name of its row or section,
/// as in "Delete Bob" and "billing city".
pub(super) fn match_in_context<'a>(
    element: Element<'a>,
    query: &NameQuery,
    precision: MatchPrecision,
) -> Option<ElementMatch<'a>> {
    let label = TextQuery::new(element.label());
    let rest = query
        .words
        .find_extra_terms(&label.text)
        .filter(|rest| element.control && !rest.is_empty())?;
    let rest_words: Vec<_> = (query.words.text.split_whitespace())
        .filter(|word| words::extract_terms(word).iter().any(|term| rest.contains(term)))
        .collect();
    let rest_tokens = words::tokenize_text(&rest_words.join(" "));
    // "Flows" under the heading "Add" is not "Add flow".
    let drops_verb =
        query.is_action() && !element.is_field() && rest.first() == query.words.terms.first();
    let is_qualifier = |token: &String| {
        [names::NEGATIONS, names::WIDENING, names::REPETITIONS]
            .iter()
            .any(|list| list.contains(token))
    };
    if drops_verb || rest_tokens.iter().any(is_qualifier) {
        return None;
    }
    if let Some(row) = items::find_enclosing_item(element) {
        let precision = if query.is_high_risk { MatchPrecision::HighRisk } else { precision };
        let rows = items::find_items_by_name(
            &[Region::from_root(row)],
            &super::resolution::build_named_target(&rest_words.join(" ")),
            precision,
        );
        if let Some(candidate) =
            select_best_matches(rows, 0.0).into_iter().find(|candidate| candidate.element == row)
        {
            return Some(ElementMatch {
                element,
                score: if candidate.score >= EQUIVALENT_SCORE {
                    NAMED_ROW_SCORE
                } else {
                    PARTLY_NAMED_ROW_SCORE
                },
                ..candidate
            });
        }
    }
    let has_rest = |terms: &[String]| rest.iter().all(|term| terms.contains(term));
    let names_section = |text: &str| {
        let section = NameQuery::for_value(&rest_words.join(" "), false, query.is_high_risk);
        section.compare(text, NameKind::Section, Vec::new) == NameMatch::Compatible
    };
    // The heading above a row is that of its list, or of an earlier row.
    let is_in_section = items::find_enclosing_item(element)
        .is_none_or(|row| row.role.is_empty() || element.is_field())
        && element.find_preceding_heading().is_some_and(|heading| names_section(heading.text()))
        || element.ancestors().any(|owner| !owner.control && names_section(&owner.name));
    let is_loose_field = || {
        element.is_field()
            && (rest_tokens.iter().all(|token| names::FIELD_FILLERS.contains_noun(token))
                || has_rest(&get_subject_terms(element))
                || has_rest(&words::extract_terms(&words::split_camel_case(&element.hints))))
    };
    (is_in_section || is_loose_field()).then(|| {
        ElementMatch::new(element, if is_in_section { NAMED_SECTION_SCORE } else { CONTAINS_SCORE })
    })
}

/// Returns whether the words beside a quoted name, as in `the Billing "Edit" button`, describe
/// `element`.
pub(super) fn has_noun(element: Element<'_>, target: &Target, query: &NameQuery) -> bool {
    // Any common noun may say what a record is, as in `the "Invoice" email`.
    if !query.is_action() && NameQuery::for_control(&target.noun, false).is_common_noun()
        || !target.quoted
    {
        return true;
    }
    let tokens = words::tokenize_text(&target.noun);
    let is_content =
        |token: &&String| !names::APPEARANCES.contains(token) && !words::is_stop_word(token);
    let mut expected =
        tokens.iter().filter(is_content).flat_map(|token| words::extract_terms(token)).peekable();
    if expected.peek().is_none()
        || element.role != "button"
            && !query.is_high_risk
            && items::find_enclosing_item(element)
                .is_some_and(|row| items::get_item_title(row) == target.name)
    {
        return true;
    }
    let container = items::find_enclosing_item(element)
        .or_else(|| element.ancestors().find(|owner| owner.is_dialog()));
    let mut actual = get_subject_terms(element);
    actual.extend(words::extract_terms(container.map_or("", Element::text)));
    actual.extend(words::extract_terms(&format!(
        "{} {}",
        element.label(),
        words::split_camel_case(&element.hints)
    )));
    expected.all(|term| actual.contains(&term))
}
