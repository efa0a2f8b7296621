//! The observed effects of an action.

use std::sync::Arc;

use crate::{
    browser::SettleResult,
    page::{Element, ElementId, Page, PageChanges},
    trace::Dialog,
};

/// The observed effects of one action.
#[derive(Default, Clone)]
pub struct ActionEffect {
    pub before: Arc<Page>,
    pub after: Arc<Page>,
    pub acted_on: Option<ElementId>,
    pub settle_result: SettleResult,
    pub dialogs: Vec<Dialog>,
    pub opened_tab: bool,
    pub downloaded: bool,
    /// It sent a write, or a message over a socket.
    pub wrote: bool,
    /// The guard suppressed a write of the action.
    pub has_suppressed_write: bool,
    /// Describes the error response to the page request or to a write.
    pub rejection: Option<String>,
    /// Describes another failed request of the action, or an exception in its handler.
    pub failure: Option<String>,
    pub opened_file_chooser: bool,
    /// The URLs of the requests that the guard blocked.
    pub blocked_urls: Vec<String>,
}

impl ActionEffect {
    pub fn empty(page: Arc<Page>) -> Self {
        ActionEffect { before: page.clone(), after: page, ..ActionEffect::default() }
    }

    /// Returns what the action changed. If it sent nothing, background updates are left out;
    /// otherwise a poll or a feed may have delivered its result.
    pub fn get_changes(&self) -> PageChanges<'_> {
        let mut changes = PageChanges::from_snapshots(&self.before, &self.after);
        if self.wrote || self.after.background.is_empty() {
            return changes;
        }
        changes.appeared.retain(|element| !self.is_background(*element));
        changes.removed.retain(|element| !self.is_background(*element));
        changes.modified.retain(|element| !self.is_background(*element));
        changes.reordered &= self.settle_result.changes > 0;
        changes
    }

    /// Whether background work added, changed or removed `element` during the action.
    pub fn is_background(&self, element: Element<'_>) -> bool {
        let background = &self.after.background;
        // The value of the field that was acted on changes with no mutation.
        !background.is_empty()
            && Some(element.element_id()) != self.acted_on
            && element
                .self_and_ancestors()
                .any(|ancestor| background.contains(&ancestor.element_id()))
    }

    pub fn has_loaded_page(&self) -> bool {
        self.before.root().document != self.after.root().document
    }

    /// Returns whether the action had any observable effect.
    pub fn is_observable(&self) -> bool {
        self.wrote || self.has_external_effect() || self.is_visible()
    }

    /// Whether it had an effect outside the DOM, such as a clipboard write or a worker message.
    pub fn has_external_effect(&self) -> bool {
        self.opened_file_chooser || !self.settle_result.activity.external_effects.is_empty()
    }

    /// Whether it changed the page or its URL, or opened a dialog, a tab or a download.
    pub fn is_visible(&self) -> bool {
        self.opened_tab
            || self.downloaded
            || self.has_loaded_page()
            || self.settle_result.changes > 0
            || !self.dialogs.is_empty()
            || !self.settle_result.validation_errors.is_empty()
            // A link to "#" whose handler is missing only adds an empty fragment.
            || self.before.url.trim_end_matches('#') != self.after.url.trim_end_matches('#')
            || !self.get_changes().is_empty()
    }
}
