//! Distinguishes a loading indicator from data with similar text.

use super::{
    lexicon::progress::{PROGRESS_VERBS, STATUS_LABELS},
    words,
};
use crate::page::{Element, Page};

/// On a page with more text, a heading is a name and not a loading indicator.
const MAX_SPLASH_PAGE_LENGTH: usize = 200;

fn has_ellipsis(text: &str) -> bool {
    text.ends_with('…') || text.ends_with("...")
}

/// Returns whether `text` is worded as progress. A bare "Processing" is the status of an order.
fn is_progress_text(text: &str) -> bool {
    let tokens = words::tokenize_text(text);
    (has_ellipsis(text) || tokens == ["loading"])
        && tokens.len() <= 4
        && tokens.first().is_some_and(|first| PROGRESS_VERBS.contains(first))
}

/// Returns whether the text of `element` is data, such as a record's name or status.
pub(super) fn is_data(element: Element<'_>) -> bool {
    let is_status_label = |label: Element| {
        let tokens = words::tokenize_text(label.text());
        tokens.len() <= 3
            && !label.is_heading()
            && tokens.last().is_some_and(|noun| STATUS_LABELS.contains(noun))
    };
    let follows_status_label = element.self_and_ancestors().take(2).any(|value| {
        let Some(parent) = value.parent() else { return false };
        let previous = parent.nodes().skip(1).take_while(|node| *node != value);
        let previous = previous.filter(|node| node.parent() == Some(parent));
        previous.filter(|node| !node.text().is_empty()).last().is_some_and(is_status_label)
    });
    if follows_status_label || element.find_column_header().is_some_and(is_status_label) {
        return true;
    }
    if has_ellipsis(element.text()) {
        return false;
    }
    let is_in_record = element.self_and_ancestors().take(5).any(|row| {
        row.is_item() && row.text_elements().any(|other| !is_progress_text(other.text()))
    });
    let is_name = element.self_and_ancestors().take(2).any(|owner| {
        owner.control && !owner.disabled
            || matches!(&*owner.tag, "label" | "th" | "dt" | "dd" | "option")
            || owner.is_heading() && owner.page.text().len() > MAX_SPLASH_PAGE_LENGTH
    });
    is_in_record || is_name
}

/// Returns the first visible element of `page` that shows that something is loading.
pub fn find_loading_indicator(page: &Page) -> Option<Element<'_>> {
    find_loading_indicator_in(page.root())
}

/// As `find_loading_indicator`, among `scope` and its descendants.
pub fn find_loading_indicator_in(scope: Element<'_>) -> Option<Element<'_>> {
    let has_spinner_class = |element: Element| {
        let mut classes = element.classes.split(' ');
        classes.any(|class| matches!(class, "spinner" | "spinner-border" | "loader"))
            && !element.is_field()
    };
    scope.subtree().filter(|element| !element.hidden).find(|element| {
        let has_progress_text = is_progress_text(element.own_text.trim())
            || element.role == "status" && is_progress_text(&element.name);
        element.busy
            || element.spinner
            || has_spinner_class(*element)
            || has_progress_text && !is_data(*element)
    })
}
