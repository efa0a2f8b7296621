//! Resolves the container that a predicate or a question names: "the cart", "the first row".

use super::{
    content::is_placeholder_text,
    items,
    page_identity::identify_page,
    record_lists,
    region::Region,
    regions,
    resolution::ResolutionContext,
    words::{self, EQUIVALENT_SCORE, TextQuery},
};
use crate::{
    page::{Element, LocatorHints, Page},
    scenario::language::{ElementKind, Selector, Target},
};

/// Returns the containers of `target`: the whole page, unless it has `within`.
pub fn resolve_scope<'a>(
    page: &'a Page,
    target: &Target,
    resolution: &ResolutionContext,
) -> Vec<Region<'a>> {
    match &target.within {
        Some(within) => resolve_container(page, within, resolution),
        None => vec![Region::from_root(page.root())],
    }
}

/// Returns the regions that `target` names. A control's label or a message is not a region name.
pub fn resolve_container<'a>(
    page: &'a Page,
    target: &Target,
    resolution: &ResolutionContext,
) -> Vec<Region<'a>> {
    let outer = resolve_scope(page, target, resolution);
    let is_current_page = || identify_page(page, &target.name).is_some();
    if target.kind == Some(ElementKind::Page) {
        let is_unnamed =
            target.name.is_empty() || words::is_one_of(&target.name, &["current", "this", "same"]);
        return if is_unnamed || is_current_page() { outer } else { Vec::new() };
    }
    if is_positional_row(target) {
        let row = find_positional_row(page, target, resolution);
        let with_hints = |row: Element<'a>| {
            let mut region = Region::from_root(row);
            region.hints = LocatorHints {
                scope: Some(row.element_id()),
                key: Some(items::get_item_title(row)),
                ..LocatorHints::default()
            };
            region
        };
        return row.into_iter().map(with_hints).collect();
    }
    let mut matches = regions::resolve_regions(page, target, resolution);
    matches.retain(|region| {
        outer.iter().any(|scope| scope.root.contains(region.root))
            && is_named_by_content(region, target)
    });
    if matches.is_empty() && target.selector.is_none() && target.kind != Some(ElementKind::Row) {
        matches.extend(outer.iter().filter_map(|scope| find_titled_block(scope, &target.name)));
    }
    if target.kind == Some(ElementKind::List) {
        matches = matches.into_iter().map(narrow_to_list).collect();
        // A table with the name takes precedence over a section with the same heading.
        let is_list = |region: &Region| matches!(&*region.root.role, "table" | "grid" | "list");
        if matches.iter().any(is_list) {
            matches.retain(is_list);
        }
    }
    matches.sort_by_key(|region| region.root.index);
    matches.dedup_by(|later, earlier| {
        earlier.root == later.root && later.elements().all(|element| earlier.contains(element))
    });
    if matches.is_empty()
        && target.within.is_none()
        && matches!(target.kind, None | Some(ElementKind::List))
    {
        let main =
            page.visible_elements().find(|element| element.role == "main").unwrap_or(page.root());
        let is_generic = target.name.is_empty() && target.kind == Some(ElementKind::List);
        matches.extend((is_generic || is_current_page()).then(|| Region::from_root(main)));
    }
    matches
}

/// Returns whether `target` picks a row by its position, as in "the first row" or "the last order".
pub fn is_positional_row(target: &Target) -> bool {
    matches!(target.selector, Some(Selector::Position(_)))
        && matches!(target.kind, None | Some(ElementKind::Row))
}

pub fn find_positional_row<'a>(
    page: &'a Page,
    target: &Target,
    resolution: &ResolutionContext,
) -> Option<Element<'a>> {
    let Some(Selector::Position(position)) = target.selector else { return None };
    let rows = record_lists::find_rows(
        page,
        &resolve_scope(page, target, resolution),
        target,
        resolution,
    )?;
    let index = usize::try_from(position)
        .ok()
        .or(rows.len().checked_sub(position.unsigned_abs() as usize))?;
    rows.get(index).copied()
}

/// Finds a block in `scope` whose first line is `name`, for markup that has no headings.
fn find_titled_block<'a>(scope: &Region<'a>, name: &str) -> Option<Region<'a>> {
    let query = TextQuery::new(name);
    let is_title = |element: &Element| {
        query.score(element.text()) >= EQUIVALENT_SCORE
            && !element.self_and_ancestors().take(3).any(|owner| owner.control || owner.is_cell())
    };
    scope.root.text_elements().filter(is_title).find_map(|title| {
        let block = title.ancestors().find(|ancestor| ancestor.text() != title.text())?;
        let mut region = Region::from_root(block);
        region.hints = LocatorHints {
            scope: Some(block.element_id()),
            key: Some(title.to_single_line()),
            ..LocatorHints::default()
        };
        let is_first_line = block.text().lines().next().map(str::trim) == Some(title.text());
        (is_first_line && block.index > 0 && scope.contains(block)).then_some(region)
    })
}

/// Returns the one table or list in `region`, so that the text around it does not count.
fn narrow_to_list(region: Region<'_>) -> Region<'_> {
    let find_only = |roles: &[&str]| {
        let mut lists = region.elements().filter(|element| {
            !element.hidden && roles.contains(&&*element.role) && !items::is_site_chrome(*element)
        });
        lists.next().filter(|_| lists.next().is_none())
    };
    let Some(list) = find_only(&["table", "grid"]).filter(|list| *list != region.root) else {
        return region;
    };
    let mut narrowed = Region::from_root(list);
    narrowed.hints = LocatorHints {
        scope: Some(list.element_id()),
        key: region.hints.key,
        ..LocatorHints::default()
    };
    narrowed
}

/// Returns false if only a control's label or a message in `region` has the name of `target`.
fn is_named_by_content(region: &Region<'_>, target: &Target) -> bool {
    let (root, query) = (region.root, TextQuery::new(&target.name));
    let markup = root.classes.split(' ').chain([&*root.anchor]).map(words::split_camel_case);
    let is_structural = target.name.is_empty()
        || matches!(
            target.kind,
            Some(
                ElementKind::Dialog
                    | ElementKind::Column
                    | ElementKind::Menu
                    | ElementKind::Message
            )
        )
        || matches!(
            &*root.role,
            "banner" | "contentinfo" | "complementary" | "navigation" | "main"
        ) && target.kind == Some(ElementKind::Section)
        || target.selector.is_some()
        || !target.limits.is_empty()
        || !root.control
            && (query.score(&root.name) > 0.0
                || markup.into_iter().any(|name| query.score(&name) >= EQUIVALENT_SCORE));
    let names_region = |element: Element| {
        let text = element.text();
        let control = element
            .self_and_ancestors()
            .take_while(|ancestor| *ancestor != root)
            .find(|ancestor| matches!(&*ancestor.role, "button" | "link" | "tab"));
        let is_record = root.is_item() && !items::is_site_chrome(root) && root.text() != text;
        let is_destination = ["to", "from", "into", "to your", "to the", "from your", "from the"]
            .iter()
            .any(|preposition| {
                words::find_substring(text, &format!("{preposition} {}", target.name)).is_some()
            });
        match control {
            _ if element.self_and_ancestors().take(3).any(Element::is_heading) => true,
            Some(control) if control.expanded == Some(true) => true,
            Some(control) => {
                let is_title = control.role == "link" && text == items::get_item_title(root);
                is_record
                    && !is_destination
                    && (is_title
                        || query.score(text) >= EQUIVALENT_SCORE
                        || query.find_extra_terms(text).is_some())
            }
            None if is_placeholder_text(text) => true,
            None => {
                !is_destination && !element.self_and_ancestors().take(3).any(Element::is_message)
            }
        }
    };
    is_structural
        || root
            .text_elements()
            .filter(|element| query.count_shared_terms(element.text()) > 0)
            .any(names_region)
}
