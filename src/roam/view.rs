//! Identifies a view independent of the records that it lists, even if views share a URL.

use std::collections::BTreeSet;

use super::normalization::strip_digits;
use crate::page::{Element, Page, compute_hash};

/// Returns a hash of the URL of `page`, and of its headings, fields and buttons outside of records.
pub fn get_view_id(page: &Page) -> u64 {
    let is_landmark = |element: &Element| {
        (element.is_heading() || element.is_field() || element.role == "button")
            && !element.self_and_ancestors().any(|part| part.is_message() || is_record(part))
    };
    let labels: BTreeSet<_> = page
        .visible_elements()
        .filter(is_landmark)
        .map(|element| strip_digits(element.label()))
        .collect();
    compute_hash((&page.url, labels))
}

fn is_record(element: Element<'_>) -> bool {
    const MAX_RECORD_TEXT_LENGTH: usize = 300;
    element.is_item() && element.text().len() < MAX_RECORD_TEXT_LENGTH
}
