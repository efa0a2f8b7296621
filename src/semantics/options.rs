//! Matches a value against the options of a drop-down, list or autocomplete field.

use super::{
    controls, field_value,
    lexicon::{
        ControlIntent,
        controls::{TRANSFER_SYMBOLS, TRUE_VALUES, UNIVERSAL_QUANTIFIERS},
    },
    matcher::matches_option,
    resolution::find_best_element,
    words::{self, CONTAINS_SCORE, EQUIVALENT_SCORE, MIN_LABEL_SCORE, TextQuery},
};
use crate::{
    page::{Element, normalize_whitespace},
    text::date::find_date_candidates,
};

/// A longer entry is a container of options.
const MAX_OPTION_LENGTH: usize = 200;
/// Prefers a match of a whole option to a match of one of its parts.
const PART_SCORE_FACTOR: f32 = 0.97;

/// Returns whether `value` asks for a checkbox to be checked.
pub fn is_truthy(value: &str) -> bool {
    words::is_one_of(value, TRUE_VALUES)
}

/// Returns whether the `displayed` text equals `value`, ignoring formatting.
pub fn matches_value(displayed: &str, value: &str) -> bool {
    let is_date =
        find_date_candidates(value).iter().any(|day| find_date_candidates(displayed).contains(day));
    normalize_whitespace(displayed) == normalize_whitespace(value)
        || is_date
        || field_value::is_reformatted(displayed, value)
}

/// Finds the option that matches `value`, if the best match is unambiguous.
pub fn find_option<'a>(options: &'a [String], value: &str) -> Option<&'a String> {
    let query = TextQuery::new(value);
    let score = |option: &String| match query.score(option) {
        name_score
            if name_score > 0.0
                && matches_option(value, option, options.iter().map(String::as_str)) =>
        {
            name_score
        }
        _ => 0.0,
    };
    let scores: Vec<_> = options.iter().map(score).collect();
    let best = scores.iter().copied().fold(0.0, f32::max);
    let mut best_options = options
        .iter()
        .zip(&scores)
        .filter(|(_, option_score)| **option_score == best && best >= MIN_LABEL_SCORE)
        .map(|(option, _)| option);
    best_options.next().filter(|_| best >= EQUIVALENT_SCORE || best_options.next().is_none())
}

/// Finds the option in `appeared` that matches `value`. Several partial matches give `None`.
pub fn find_option_element<'a>(appeared: &[Element<'a>], value: &str) -> Option<Element<'a>> {
    let query = TextQuery::new(value);
    let get_entry = |element: Element<'a>| {
        element
            .self_and_ancestors()
            .take(4)
            .find(|ancestor| {
                matches!(&*ancestor.role, "option" | "listitem" | "menuitem") || ancestor.control
            })
            .filter(|entry| entry.text().len() < MAX_OPTION_LENGTH)
            .unwrap_or(element)
    };
    let mut entries: Vec<_> = appeared
        .iter()
        .map(|element| get_entry(*element))
        .filter(|element| {
            !element.textual && !element.disabled && !matches!(&*element.role, "listbox" | "menu")
        })
        .collect();
    entries.dedup();
    let score_entry = |element: Element| {
        let score = controls::score_element(element, &query).max(
            query.get_max_score(element.text_elements().map(Element::text)) * PART_SCORE_FACTOR,
        );
        let label = if element.text().is_empty() { element.label() } else { element.text() };
        let peers =
            entries.iter().filter(|peer| peer.is_similar_to(element)).map(|peer| peer.text());
        // A description may follow the name on the same line, in an element of its own.
        let has_own_element = || {
            let is_name =
                |part: Element| part != element && query.score(part.text()) >= EQUIVALENT_SCORE;
            element.text_elements().count() > 1
                && element.text_elements().next().is_some_and(is_name)
                && element.text_elements().all(|part| part != element)
        };
        if score > 0.0 && (matches_option(value, label, peers) || has_own_element()) {
            score
        } else {
            0.0
        }
    };
    let best = find_best_element(entries.iter().copied(), CONTAINS_SCORE, score_entry)?;
    (score_entry(best) >= EQUIVALENT_SCORE
        || entries
            .iter()
            .filter(|other| {
                score_entry(**other) >= CONTAINS_SCORE
                    && !best.contains(**other)
                    && !other.contains(best)
            })
            .count()
            == 0)
        .then_some(best)
}

/// Finds the autocomplete suggestion in `appeared` that matches the typed `value`.
pub fn find_suggestion<'a>(appeared: &[Element<'a>], value: &str) -> Option<Element<'a>> {
    let option = find_option_element(appeared, value)?;
    let is_list = option.self_and_ancestors().take(5).any(|ancestor| {
        ancestor.floating || matches!(&*ancestor.role, "option" | "listbox" | "menuitem")
    });
    (is_list
        && !option
            .self_and_ancestors()
            .take(3)
            .any(|ancestor| ancestor.role == "link" && !ancestor.href.contains('#')))
    .then_some(option)
}

/// Finds the custom drop-down that a library renders over the native `list`. It may load more
/// options.
pub fn find_custom_select(list: Element<'_>) -> Option<Element<'_>> {
    let widget = list.following_siblings().next().filter(|_| list.floating)?;
    widget.controls().find(|control| control.role == "combobox" && control.tag != "select")
}

/// Finds the button that transfers the selection of `list` to the adjacent list.
pub fn find_transfer_button(list: Element<'_>) -> Option<Element<'_>> {
    let has_second_list = |ancestor: &Element<'_>| {
        ancestor.controls().any(|control| control.multiple && control.index > list.index)
    };
    let picker = list.ancestors().take(3).find(has_second_list).filter(|_| list.multiple)?;
    let other = picker.controls().find(|control| control.multiple && control.index > list.index)?;
    let is_transfer = |control: &Element| {
        ControlIntent::Transfer.occurs_in(control.label())
            || TRANSFER_SYMBOLS.contains(control.label())
    };
    picker.controls().find(|control| {
        (list.index..other.index).contains(&control.index)
            && !control.is_field()
            && is_transfer(control)
            && !words::contains_any_phrase(control.label(), UNIVERSAL_QUANTIFIERS)
    })
}
