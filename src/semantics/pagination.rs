//! Recognises the controls that show another page of a list.

use super::{
    lexicon::{ControlIntent, controls::LOAD_MORE_VERBS},
    words,
};
use crate::page::Element;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PagingDirection {
    /// The next page, or more rows on this one.
    Next,
    Previous,
}

impl PagingDirection {
    fn has_label(self, label: &str) -> bool {
        let is_load_more = || {
            let tokens = words::tokenize_text(label);
            tokens.len() <= 4
                && tokens.first().is_some_and(|verb| LOAD_MORE_VERBS.contains(verb))
                && tokens.iter().any(|token| token == "more")
        };
        match self {
            PagingDirection::Next => ControlIntent::NextPage.is_label(label) || is_load_more(),
            PagingDirection::Previous => ControlIntent::PreviousPage.is_label(label),
        }
    }
}

/// Returns whether `control` paginates in `direction`.
pub fn is_pagination_control(control: Element<'_>, direction: PagingDirection) -> bool {
    direction.has_label(control.label())
        || direction.has_label(&control.tooltip)
        || is_adjacent_number(control, direction)
}

/// Finds the enabled control that paginates the list containing `row` in `direction`.
pub fn find_page_control(row: Element<'_>, direction: PagingDirection) -> Option<Element<'_>> {
    // Below a list of choices, "Next" is the next step of a form.
    let is_choice = row.controls().any(|control| control.role == "radio");
    let is_in_row = |control: Element| {
        control.self_and_ancestors().any(|owner| {
            owner.is_similar_to(row)
                && owner.parent() == row.parent()
                && owner.text() != control.text()
        })
    };
    let is_candidate = |control: &Element| {
        !control
            .self_and_ancestors()
            .take(2)
            .any(|owner| owner.disabled || owner.classes.contains("disabled"))
            && !control.is_field()
            && control.expanded.is_none()
            && !(is_choice && control.href.is_empty() && control.text().parse::<u32>().is_err())
            && is_pagination_control(*control, direction)
            && !is_in_row(*control)
    };
    let scope = row.ancestors().find(|owner| owner.is_dialog()).unwrap_or(row.page.root());
    // "«" and "»" lead to the first and the last page if the pager also has "‹" and "›".
    let rank = |control: &Element| {
        let is_double_arrow = ["«", "»"].contains(&control.label());
        (
            std::cmp::Reverse(control.find_common_ancestor(row).index),
            is_double_arrow,
            control.index < row.index,
        )
    };
    scope.controls().filter(is_candidate).min_by_key(rank)
}

/// Returns whether `control` is the page number beside the current one, in a pager without arrows.
fn is_adjacent_number(control: Element<'_>, direction: PagingDirection) -> bool {
    let Ok(number @ 1..) = control.text().parse::<u32>() else { return false };
    let Some(pager) = control.ancestors().find(|owner| owner.text() != control.text()) else {
        return false;
    };
    let current =
        if direction == PagingDirection::Next { number - 1 } else { number.saturating_add(1) };
    let is_current = |entry: Element| {
        entry
            .self_and_ancestors()
            .take_while(|owner| *owner != pager)
            .any(|owner| owner.marked || owner.disabled)
            || !entry.self_and_ancestors().take(2).any(|owner| owner.control && owner != pager)
    };
    current > 0
        && pager
            .text_elements()
            .find(|entry| entry.text().parse() == Ok(current))
            .is_some_and(is_current)
        && !pager.controls().any(|other| direction.has_label(other.label()))
}
