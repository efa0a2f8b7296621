//! Finds the list to which a write may have added rows, as "Place order" does to "Order history".

use indexmap::IndexMap;

use super::normalization::strip_digits;
use crate::{
    page::Page,
    semantics::{
        lexicon::records::{LIST_NOUNS, LIST_TERMS},
        words,
    },
};

const MAX_LISTS: usize = 200;

/// Maps the URL of each list page to the noun in the label of its link.
#[derive(Default)]
pub struct ListPages(IndexMap<String, String>);

impl ListPages {
    pub fn record_page(&mut self, page: &Page, label: &str) {
        let label = strip_digits(label);
        let tokens = words::tokenize_text(&label);
        let is_list = match &tokens[..] {
            [word] => word.ends_with('s'),
            [_, word] => word.ends_with('s') || LIST_NOUNS.contains(word),
            _ => false,
        };
        let mut terms = words::extract_terms(&label).into_iter();
        let noun = terms.rfind(|term| !LIST_TERMS.contains(term));
        if let Some(noun) = noun.filter(|_| is_list && self.0.len() < MAX_LISTS) {
            self.0.entry(page.url.clone()).or_insert(noun);
        }
    }

    /// Returns the URL of the list that `step` names, preferring the one closest to `current_url`.
    pub fn find_list_url(&self, step: &str, current_url: &str) -> Option<&str> {
        let terms = words::extract_terms(step);
        let common_prefix_length =
            |url: &str| url.bytes().zip(current_url.bytes()).take_while(|(a, b)| a == b).count();
        let named = self.0.iter().filter(|(_, noun)| terms.contains(noun));
        named.map(|(url, _)| &**url).rev().max_by_key(|url| common_prefix_length(url))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_closest_list_named_by_step() {
        let mut lists = ListPages::default();
        for (url, label) in [
            ("/issues", "Issues"),
            ("/web/issues", "Issues 2"),
            ("/account/orders", "Order History"),
            ("/web/issues/new", "New Issue"),
        ] {
            let mut page = Page::default();
            page.url = url.into();
            lists.record_page(&page, label);
        }
        assert_eq!(
            lists.find_list_url("Click \"Close Issue\"", "/web/issues/1"),
            Some("/web/issues")
        );
        assert_eq!(
            lists.find_list_url("Click \"Place order\"", "/thanks"),
            Some("/account/orders")
        );
        assert_eq!(lists.find_list_url("Click \"Clear history\"", "/"), None);
    }
}
