//! The graph of page types.

use std::collections::{BTreeSet, HashMap};

use super::normalization::{get_url_pattern, strip_digits};
use crate::{
    page::{Element, Page, compute_hash},
    semantics::items,
    trace::PageType,
};

/// Beyond this limit, a new page type counts as the one that led to it.
const MAX_PAGE_TYPES: usize = 1000;
/// An app's main pages are near its start page. Greater depths are clamped to this value.
const MAX_DEPTH: u8 = 5;

#[derive(Default)]
pub struct SiteMap {
    pub page_types: Vec<PageType>,
    /// For each page type, the number of page types on the path to it.
    pub depths: Vec<u8>,
    /// For each page type, the tasks run on it. Links do not count, so index pages are not
    /// penalised.
    pub run_counts: Vec<u8>,
    index_by_fingerprint: HashMap<u64, usize>,
}

/// Returns a hash of the route, buttons and fields of `page`, independent of its records.
pub fn compute_fingerprint(page: &Page) -> u64 {
    let is_structural = |control: &Element| control.href.is_empty() && !control.role.is_empty();
    let label = |control: Element| {
        if items::find_enclosing_item(control).is_some() && control.role != "button" {
            control.role.clone()
        } else {
            strip_digits(control.label())
        }
    };
    let controls: BTreeSet<_> = page
        .find_dialog()
        .unwrap_or(page.root())
        .controls()
        .filter(is_structural)
        .map(label)
        .collect();
    let pattern = get_url_pattern(&page.url);
    let segments: Vec<_> = pattern.split('/').collect();
    let route = if segments.len() > 3 {
        format!("{}{}", segments[1], segments.len())
    } else {
        pattern.clone()
    };
    compute_hash((route, controls))
}

fn get_page_title(page: &Page) -> String {
    let area = page
        .find_dialog()
        .or(page.visible_elements().find(|element| element.role == "main"))
        .unwrap_or(page.root());
    let heading = area.subtree().find(|element| !element.hidden && element.role == "heading");
    heading.map_or(page.title.clone(), Element::to_single_line)
}

impl SiteMap {
    /// Records `page` and returns the index of its page type. `from` is the page type and the
    /// control label that led to it.
    pub fn record_page(
        &mut self,
        page: &Page,
        fingerprint: u64,
        from: Option<(usize, String)>,
    ) -> usize {
        let count = self.page_types.len();
        if let Some(index) = self.index_by_fingerprint.get(&fingerprint) {
            return *index;
        }
        let origin = from.as_ref().map(|(index, _)| *index);
        if count == MAX_PAGE_TYPES {
            return origin.unwrap_or(0);
        }
        self.index_by_fingerprint.insert(fingerprint, count);
        self.depths.push(origin.map_or(0, |index| self.depths[index] + 1).min(MAX_DEPTH));
        self.run_counts.push(0);
        let (title, url_pattern) = (get_page_title(page), get_url_pattern(&page.url));
        self.page_types.push(PageType { title, url_pattern, reached_from: from, tried_count: 0 });
        count
    }

    pub fn record_task_run(&mut self, page_type_index: usize, is_link: bool) {
        self.page_types[page_type_index].tried_count += 1;
        self.run_counts[page_type_index] =
            self.run_counts[page_type_index].saturating_add(u8::from(!is_link));
    }
}
