//! Classifies the controls that reveal content or lead to another page.

use super::{
    items,
    lexicon::names,
    words::{self, TextQuery},
};
use crate::page::Element;

/// A container with more text is a section of the page, and not one widget.
const MAX_CONTAINER_LENGTH: usize = 400;
/// The label of a control that opens an inline panel is shorter than this.
const MAX_TOGGLE_LENGTH: usize = 60;

/// Returns the elements that may reveal `hidden`, each with `true` for a click, `false` for a
/// hover.
pub fn find_openers(hidden: Element<'_>) -> Vec<(Element<'_>, bool)> {
    let Some(outermost) = hidden.self_and_ancestors().take_while(|ancestor| ancestor.hidden).last()
    else {
        return Vec::new();
    };
    let Some(container) =
        outermost.parent().filter(|_| !outermost.is_dialog() && outermost.role != "tabpanel")
    else {
        return Vec::new();
    };
    let is_closed = |control: &Element| control.expanded == Some(false) && control.role != "tab";
    let nearby = container
        .self_and_ancestors()
        .take(2)
        .filter(|ancestor| ancestor.text().len() < MAX_CONTAINER_LENGTH || *ancestor == container);
    let expander = nearby
        .flat_map(|ancestor| {
            ancestor
                .controls()
                .rfind(|control| is_closed(control) && control.index < outermost.index)
        })
        .next();
    let previous_sibling =
        container.children().filter(|child| !child.hidden && child.index < outermost.index).last();
    let only_opens = |element: &Element| {
        element.control
            && !element.submits
            && element.checked.is_none()
            && (element.href.is_empty()
                || element.href.contains('#')
                || element.href.starts_with("javascript"))
    };
    let is_row = items::find_enclosing_item(hidden) == Some(container)
        || container.ancestors().take(2).any(|ancestor| ancestor.role == "row");
    let hovered = previous_sibling
        .filter(|sibling| {
            (sibling.control || !sibling.text().is_empty()) && !sibling.is_field() && !is_row
        })
        .or((container.text().len() < MAX_CONTAINER_LENGTH && container.index > 0)
            .then_some(container));
    let toggle =
        previous_sibling.into_iter().chain([container]).find(only_opens).filter(|element| {
            Some(*element) != expander
                && outermost != hidden
                && (outermost.floating || element.text().len() < MAX_TOGGLE_LENGTH)
        });
    [(expander, true), (hovered, false), (toggle, true)]
        .into_iter()
        .filter_map(|(opener, by_click)| Some((opener?, by_click)))
        .collect()
}

/// Returns whether `control` is a tab, a section header or a menu button.
pub fn is_disclosure_control(control: Element<'_>) -> bool {
    let is_anchor = control.href.split_once('#').is_some_and(|(url, fragment)| {
        control.page.url.split('#').next() == Some(url) && !fragment.contains('/')
    });
    let stays_on_page = control.href.is_empty() || is_anchor;
    is_anchor || stays_on_page && (control.role == "tab" || control.expanded.is_some())
}

/// Returns whether `control` is a link that only runs a script, as `href="#"` does.
pub fn is_script_link(control: Element<'_>) -> bool {
    control.href.ends_with('#') && control.role != "tab" && control.expanded.is_none()
}

/// Returns whether clicking `control`, which has no URL, may select or change a record instead of
/// navigating. The guard cannot suppress a change that sends no request.
pub fn may_change_state(control: Element<'_>) -> bool {
    let is_record =
        control.role == "row" || control.is_item() && control.text_elements().count() > 1;
    let is_action = words::tokenize_text(control.label())
        .first()
        .is_some_and(|verb| names::is_action_verb(verb));
    (is_record || is_action) && !items::is_site_chrome(control)
}

/// Returns whether `label` has all of `query` and marks it as another object, as "Former Terms"
/// does.
pub fn names_other_object(label: &str, query: &TextQuery) -> bool {
    let is_marker = |token: &String| {
        !query.tokens.contains(token)
            && (names::DISTINGUISHING.contains(token) || names::NEGATIONS.contains(token))
    };
    words::tokenize_text(label).iter().any(is_marker)
        && query.is_subset_of(&words::extract_terms(label))
}
