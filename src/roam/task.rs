//! One run of one probe on one control.

use std::sync::Arc;

use super::{
    identity::Identity,
    replay::{ReplayStep, extract_tokens, find_selection},
};
use crate::{
    interaction::ElementRef,
    page::Page,
    semantics::{checkout::advances_checkout, items},
};

const MAX_ROWS: usize = 6;

#[derive(Clone)]
pub struct ProbeTask {
    /// The kind of its probe.
    pub kind: &'static str,
    pub element_ref: ElementRef,
    /// The steps from a URL to the page that has the control.
    pub path: Arc<[ReplayStep]>,
    /// The number of paths with persistent effects when the task was queued.
    pub prior_write_count: usize,
    pub identity: Identity,
    pub page_type_index: usize,
    pub key: String,
    /// The indices of the scenario's areas that it belongs to.
    pub areas: Vec<usize>,
    pub is_own_shard: bool,
    /// Its probe starts from any link or button.
    pub is_generic_probe: bool,
}

impl ProbeTask {
    /// Returns a copy of the task with `path`, which depends on no earlier writes.
    pub fn with_path(&self, path: Arc<[ReplayStep]>) -> Self {
        ProbeTask { path, prior_write_count: 0, ..self.clone() }
    }

    /// Returns false if the task is a link to be followed after a selection.
    pub fn is_link_independent_of_path(&self) -> bool {
        find_selection(&self.path).is_none() || !advances_checkout(self.element_ref.element())
    }

    /// Returns whether to replay earlier writes if the control is missing. False for a link or a
    /// button.
    pub fn may_replay_writes(&self) -> bool {
        self.element_ref.element().is_field() || !self.is_generic_probe
    }

    /// Returns the generated tokens and row titles on the task's page, which identify the
    /// earlier paths that it depends on. `unique` is the prefix of each token.
    pub fn collect_tokens(&self, unique: &str) -> Vec<String> {
        let get_page_tokens = |page: &Page| {
            let values =
                page.visible_elements().filter_map(|element| element.node().value.as_deref());
            values.chain([page.text()]).flat_map(|text| extract_tokens(text, unique)).collect()
        };
        let element_ref = &self.element_ref;
        let rows = items::find_enclosing_row(element_ref.element())
            .map(items::get_sibling_rows)
            .unwrap_or_default();
        let titles = rows.into_iter().take(MAX_ROWS).map(items::get_item_title);
        [get_page_tokens(&element_ref.page), Vec::from_iter(titles)].concat()
    }
}
