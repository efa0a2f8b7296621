//! A part of a page: an element, or the section below a heading.

use super::resolution::ElementMatch;
use crate::page::{Element, LocatorHints};
use std::ops::Range;

#[derive(Clone)]
pub struct Region<'a> {
    pub root: Element<'a>,
    /// The node indices: a subrange of `root` if only headings delimit the region.
    range: Range<usize>,
    pub hints: LocatorHints,
}

impl<'a> Region<'a> {
    pub fn from_root(root: Element<'a>) -> Self {
        Region { root, range: root.index..root.end(), hints: LocatorHints::default() }
    }

    pub(super) fn from_match(candidate: ElementMatch<'a>) -> Self {
        let whole = Region { hints: candidate.hints, ..Region::from_root(candidate.element) };
        if candidate.element.is_heading() { find_heading_section(candidate.element) } else { whole }
    }

    pub fn contains(&self, element: Element<'_>) -> bool {
        self.range.contains(&element.index)
    }

    pub fn elements(&self) -> impl Iterator<Item = Element<'a>> + Clone + use<'a> {
        let page = self.root.page;
        self.range
            .clone()
            .map(|index| page.get_element(index))
            .filter(|element| !element.tag.is_empty())
    }
}

/// Returns the section of `heading`, which ends at the next heading of its level or at the end of
/// its container.
pub fn find_heading_section(heading: Element<'_>) -> Region<'_> {
    let is_section_root = |ancestor: &Element| {
        let is_container = matches!(
            &*ancestor.tag,
            "section" | "fieldset" | "form" | "article" | "table" | "details" | "li" | "main"
        ) || ancestor.is_dialog();
        is_container
            || ancestor.text().len() > heading.text().len() + 40
            || ancestor.controls().any(|control| control.is_field() && control.role != "searchbox")
    };
    let root = heading.ancestors().find(is_section_root).unwrap_or(heading.page.root());
    let peers = || {
        root.subtree()
            .filter(|element| !element.hidden && element.tag == heading.tag && *element != heading)
    };
    let start =
        if peers().any(|peer| peer.index < heading.index) { heading.index } else { root.index };
    let end = peers().find(|peer| peer.index > heading.index).map_or(root.end(), |peer| peer.index);
    let is_whole = (start..end) == (root.index..root.end());
    let hints = LocatorHints {
        scope: is_whole.then(|| root.element_id()),
        key: Some(heading.to_single_line()),
        ..LocatorHints::default()
    };
    Region { root, range: start..end, hints }
}
