//! Evaluates the assertions on crashes and unresponsive controls.

use crate::{
    page::{Element, Page, PageChanges},
    session::events::ObservedEvents,
    trace::{Assertion, PageErrorKind},
};

/// Evaluates `assertion` on the `observed` events and the current `page`.
pub(super) fn evaluate_event_assertion(
    assertion: &Assertion,
    observed: &ObservedEvents,
    page: &Page,
) -> bool {
    match assertion {
        Assertion::NoException { text } => !observed.page_errors.iter().any(|error| {
            error.kind == PageErrorKind::Exception && error.message.contains(&text.to_string())
        }),
        Assertion::NoFailure { to } => observed.get_statuses(to).all(|status| status < 400),
        Assertion::SentAtMost { to, times } => {
            observed.get_statuses(to).filter(|status| *status < 400).count() <= *times
        }
        _ => has_reacted(observed, page),
    }
}

/// Returns whether the app has reacted in any way since watching started.
fn has_reacted(observed: &ObservedEvents, page: &Page) -> bool {
    let ObservedEvents { requests, side_effect_count, snapshot, .. } = observed;
    let changes = PageChanges::from_snapshots(snapshot, page);
    let is_altered = |element: &Element| {
        snapshot.find(element.element_id()).is_some_and(|old| {
            (&old.value, old.checked, old.expanded)
                != (&element.value, element.checked, element.expanded)
        })
    };
    // A form submission may return an identical page.
    let has_navigated =
        requests.iter().any(|(kind, request)| kind == "Document" && request.method == "GET");
    let is_reloaded =
        snapshot.root().document != page.root().document && changes.is_empty_ignoring_numbers();
    let has_text_changes = !changes.appeared.is_empty() || !changes.removed.is_empty();
    has_navigated
        || *side_effect_count > 0
        || snapshot.url != page.url
        || changes.reordered
        || has_text_changes && !is_reloaded
        || changes.modified.iter().any(is_altered)
}
