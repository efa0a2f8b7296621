//! Finds the records that a predicate or a question counts or quantifies over.

pub use super::record_lists::{find_main_list, get_record_name, is_empty_state, is_generic};
use super::{
    containers, controls, record_lists,
    region::Region,
    resolution::ResolutionContext,
    words::{CONTAINS_SCORE, TextQuery},
};
use crate::{
    page::{Element, Page},
    scenario::language::Target,
};

/// Returns the controls or records that `target` denotes, ignoring its pick. Returns `None` if its
/// container is missing.
pub fn find_members<'a>(
    page: &'a Page,
    target: &Target,
    resolution: &ResolutionContext,
) -> Option<Vec<Element<'a>>> {
    let Some(kind) = target.kind.filter(|_| is_widget(page, target)) else {
        return find_rows(page, target, resolution);
    };
    let (regions, query) =
        (containers::resolve_scope(page, target, resolution), TextQuery::new(&target.name));
    let is_member = |element: &Element| {
        !element.hidden
            && controls::is_kind(*element, kind) == Some(true)
            && (target.name.is_empty()
                || controls::score_element(*element, &query) >= CONTAINS_SCORE)
    };
    let members = regions.iter().flat_map(Region::elements).filter(is_member).collect();
    (!regions.is_empty()).then(|| record_lists::sort_distinct(members))
}

/// Returns whether the kind of `target` is determined by an element's role.
pub fn is_widget(page: &Page, target: &Target) -> bool {
    target.kind.is_some_and(|kind| controls::is_kind(page.root(), kind).is_some())
}

/// Returns the rows or cards that `target` describes, ignoring its pick.
pub fn find_rows<'a>(
    page: &'a Page,
    target: &Target,
    resolution: &ResolutionContext,
) -> Option<Vec<Element<'a>>> {
    record_lists::find_rows(
        page,
        &containers::resolve_scope(page, target, resolution),
        target,
        resolution,
    )
}
