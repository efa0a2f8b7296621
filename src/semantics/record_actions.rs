//! Finds the controls that create a record or act on one, and the pages that show one.

use super::{
    controls, items,
    lexicon::{
        controls::UNIVERSAL_QUANTIFIERS,
        records::{ACTION_OBJECT_TERMS, SEARCH_HEADING_WORDS, TOMBSTONE_LABELS},
    },
    matcher::NameQuery,
    resolution::{
        ElementMatch, MatchPrecision, TIE_MARGIN, build_named_target, select_best_matches,
    },
    words::{self, MIN_LABEL_SCORE, TextQuery},
};
use crate::{
    page::{Element, Page},
    scenario::language::Target,
};

/// Subtracted once for each label that is preferred to the matching one.
const LABEL_RANK_PENALTY: f32 = 0.01;
/// The minimum score of an action whose label is empty or one symbol.
const MIN_SYMBOL_SCORE: f32 = 0.69;
/// The minimum score of an action whose label is one term.
const MIN_SINGLE_TERM_SCORE: f32 = 0.79;
/// The score of a "New" control whose noun is in its URL, or is not required.
const IMPLIED_NOUN_SCORE: f32 = 0.9;
/// The score of a "New" control with any noun, if none is required.
const OTHER_NOUN_SCORE: f32 = 0.7;

/// Finds the controls in `area` that match one of `labels` and have no term beyond `step_query`.
pub fn match_action_controls<'a>(
    area: Element<'a>,
    labels: &[String],
    step_query: &TextQuery,
    hidden: bool,
) -> Vec<ElementMatch<'a>> {
    let label_queries: Vec<_> =
        labels.iter().map(|label| NameQuery::for_control(label, false)).collect();
    let row = TextQuery::new(&items::get_item_title(area));
    let terms =
        [step_query.terms.clone(), row.terms.clone(), words::extract_terms("message")].concat();
    let step = controls::StepContext { terms, names_record: true };
    let score_control = |control: Element| {
        let score = label_queries
            .iter()
            .enumerate()
            .map(|(rank, query)| {
                controls::score_name(control, query, &step) - LABEL_RANK_PENALTY * rank as f32
            })
            .fold(0.0, f32::max);
        // "Delete Ann Lee" may name its row by any field.
        let is_field_term = |term: &String| {
            let is_repeated = |field: &Element| {
                !control.contains(*field)
                    && !field.control
                    && words::find_substring(control.label(), field.text()).is_some()
            };
            area.index > 0
                && area
                    .text_elements()
                    .filter(is_repeated)
                    .any(|field| words::extract_terms(field.text()).contains(term))
        };
        let is_known_term = |term: &String| {
            step_query.terms.contains(term)
                || row.terms.contains(term)
                || is_field_term(term)
                || term.parse::<u64>().is_ok()
                || label_queries.iter().any(|query| query.words.terms.contains(term))
                || ACTION_OBJECT_TERMS.contains(term)
        };
        if score >= MIN_SYMBOL_SCORE && control.label().chars().count() < 2
            || score >= MIN_SINGLE_TERM_SCORE
                && !words::contains_any_phrase(control.label(), UNIVERSAL_QUANTIFIERS)
                && words::extract_terms(control.label()).len() <= 1
            || score >= MIN_LABEL_SCORE
                && words::extract_terms(control.label()).iter().all(is_known_term)
        {
            score
        } else {
            0.0
        }
    };
    let candidates = area.subtree().filter(|element| {
        element.control
            && element.hidden == hidden
            && !element.is_field()
            && !element.disabled
            && !element.is_wrapper()
    });
    let is_own = |control: &Element| {
        area.index > 0
            || items::find_enclosing_item(*control).is_none_or(|item| {
                item.text_elements().all(|text_element| {
                    text_element.self_and_ancestors().any(|ancestor| ancestor.control)
                }) || item.role.is_empty()
            })
    };
    select_best_matches(
        candidates
            .filter(is_own)
            .map(|control| ElementMatch::new(control, score_control(control)))
            .collect(),
        TIE_MARGIN,
    )
}

/// Scores how well `control` names "new" and one of `nouns`, and nothing else. The noun may be
/// in its URL.
pub fn score_form_opener(control: Element<'_>, verb: &str, nouns: &[String]) -> f32 {
    let match_terms = |text: &str| {
        let terms = words::extract_terms(text);
        let is_new = |term: &String| {
            term == "add" || words::extract_terms(verb).contains(term) && verb != "open"
        };
        (
            terms.iter().any(is_new),
            terms.iter().any(|term| nouns.contains(term)),
            terms.iter().all(|term| is_new(term) || nouns.contains(term)),
        )
    };
    let path = url::Url::parse(&control.href)
        .map(|url| url.path().rsplit('/').take(3).collect::<Vec<_>>().join(" "))
        .unwrap_or_default();
    let (by_label, by_tooltip) = (match_terms(control.label()), match_terms(&control.tooltip));
    match if by_label.0 { by_label } else { by_tooltip } {
        (true, true, true) => 1.0,
        (true, false, true) if nouns.is_empty() || match_terms(&path).1 => IMPLIED_NOUN_SCORE,
        (true, _, false) if nouns.is_empty() => OTHER_NOUN_SCORE,
        _ => 0.0,
    }
}

/// Returns whether a heading of `page`, outside any row, names the record `title`.
pub fn is_detail_page(page: &Page, title: &str) -> bool {
    let query = items::to_record_query(&build_named_target(title), MatchPrecision::HighRisk);
    let is_in_list = |heading: Element| {
        heading.ancestors().any(|ancestor| {
            matches!(&*ancestor.role, "row" | "listitem" | "navigation")
                || ancestor.is_item()
                    && ancestor.parent().is_some_and(|list| {
                        list.children()
                            .filter(|other| {
                                other.is_similar_to(ancestor)
                                    && other.subtree().any(Element::is_heading)
                            })
                            .count()
                            > usize::from(heading.tag == "h1") + 1
                    })
        })
    };
    page.visible_elements().any(|element| {
        element.role == "heading"
            && words::find_substring(element.text(), title).is_some()
            && query.matches_heading(element)
            && !is_in_list(element)
            && !words::contains_any_phrase(element.text(), SEARCH_HEADING_WORDS)
    })
}

/// Returns whether the URL, a heading or a breadcrumb of `page` names `location`.
pub fn is_page_about(page: &Page, location: &Target) -> bool {
    let query = TextQuery::new(&location.name);
    let is_location = |element: &Element| {
        element.is_heading()
            || format!("{} {}", element.classes, element.name).to_lowercase().contains("breadcrumb")
    };
    query.is_subset_of(&words::extract_terms(&page.url))
        || page
            .visible_elements()
            .filter(is_location)
            .any(|element| query.score(element.text()) > 0.0)
}

/// Returns whether `row` shows the record called `title` as deleted, as an undo notice does.
pub fn is_tombstone(row: Element<'_>, title: &str) -> bool {
    row.text_elements().any(|text| {
        text.struck && words::find_substring(text.text(), title).is_some()
            || words::is_one_of(text.text(), TOMBSTONE_LABELS)
    })
}
