//! Recognises pages that show that a write was not stored.

use super::words;
use crate::page::{Element, Page, PageChanges};

/// Returns a field of `submitted` whose value `reloaded` lacks, if `reloaded` is the same form
/// with no sign of a result: no new message, heading or row.
pub fn find_reverted_field<'a>(submitted: &'a Page, reloaded: &Page) -> Option<Element<'a>> {
    let is_result = |element: &Element| {
        element.is_heading()
            || element.self_and_ancestors().take(4).any(|ancestor| {
                ancestor.is_message()
                    || ancestor.is_item() && !ancestor.controls().any(Element::is_field)
            })
    };
    if submitted.url != reloaded.url
        || PageChanges::from_snapshots(submitted, reloaded).appeared.iter().any(is_result)
    {
        return None;
    }
    let is_reverted = |field: &Element| {
        let value = field.value.as_deref().filter(|_| field.textual).unwrap_or_default();
        let mut equivalents = reloaded
            .root()
            .controls()
            .filter(|other| other.is_similar_to(*field) && other.label() == field.label())
            .peekable();
        equivalents.peek().is_some()
            && (value.is_empty() || words::find_substring(reloaded.text(), value).is_none())
            && equivalents.all(|other| {
                other.checked != field.checked
                    || other.selected_options != field.selected_options
                    || other.options != field.options
                    || !value.is_empty() && other.value.as_deref().is_none_or(str::is_empty)
            })
    };
    submitted
        .root()
        .controls()
        .filter(|field| field.is_field() && field.input != "password")
        .find(is_reverted)
}

/// Returns whether `reloaded` is the same view as `original`, and not a sign-in form, for example.
pub fn is_same_view(original: &Page, reloaded: &Page) -> bool {
    let is_landmark = |element: &Element| element.is_heading() || element.is_field();
    let changes = PageChanges::from_snapshots(original, reloaded);
    original.url == reloaded.url
        && !changes.removed.iter().chain(&changes.appeared).any(is_landmark)
}
