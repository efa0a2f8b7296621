//! Resolves a target to rows, cards or entries, and selects among them by position or comparison.

use super::{
    item_query,
    regions::resolve_search_scope,
    resolution::{ElementMatch, ResolutionContext},
};
pub use super::{
    item_query::{apply_pick, find_items_by_name, to_record_query},
    item_structure::{
        find_enclosing_item, find_enclosing_row, find_lists, get_item_title, get_list_context,
        get_sibling_rows, is_peer, is_site_chrome, score_list,
    },
};
use crate::{
    page::{Element, Page},
    scenario::language::Target,
};

/// Returns the items of one list that match `target` and its limits, before its pick is applied.
pub fn find_matching_items<'a>(
    page: &'a Page,
    target: &Target,
    resolution: &ResolutionContext,
) -> Vec<Element<'a>> {
    item_query::find_matching_items(
        &resolve_search_scope(page, target, resolution),
        target,
        resolution,
    )
}

/// Resolves `target` to items: one if it has a pick, otherwise possibly several.
pub fn resolve_items<'a>(
    page: &'a Page,
    target: &Target,
    resolution: &ResolutionContext,
) -> Vec<ElementMatch<'a>> {
    item_query::resolve_items(&resolve_search_scope(page, target, resolution), target, resolution)
}
