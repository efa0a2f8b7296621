//! Resolves a scope, such as "in the cart" or "in the row of invoice 1042", to regions of a page.

use super::{
    item_query,
    lexicon::names::COLLECTION_NOUNS,
    matcher::{NameKind, NameMatch, NameQuery},
    region::Region,
    resolution::{ElementMatch, MatchPrecision, ResolutionContext, select_best_matches},
    words::{self, CONTAINS_SCORE, EQUIVALENT_SCORE, MIN_LABEL_SCORE, TextQuery},
};
use crate::{
    page::{Element, LocatorHints, Page},
    scenario::language::{ElementKind, Target},
};

/// Applies to an item that is only one control, such as an entry of a menu.
const SINGLE_CONTROL_PENALTY: f32 = 0.2;
const HEADING_PENALTY: f32 = 0.01;
/// The score of a section that only its class or id names.
const MARKUP_SCORE: f32 = 0.7;
/// Regions within this margin of the best are all searched.
const REGION_MARGIN: f32 = 0.02;

const LANDMARKS: [(&str, &[&str]); 5] = [
    ("banner", &["header", "top bar"]),
    ("contentinfo", &["footer"]),
    ("complementary", &["sidebar", "side bar"]),
    (
        "navigation",
        &["navigation", "nav", "navbar", "menu", "sidebar", "navigation bar", "main menu"],
    ),
    ("main", &["main", "content", "main content"]),
];

/// Returns the regions in which to search for `target`: the whole page, unless it has `within`.
pub fn resolve_search_scope<'a>(
    page: &'a Page,
    target: &Target,
    resolution: &ResolutionContext,
) -> Vec<Region<'a>> {
    target.within.as_ref().map_or_else(
        || vec![Region::from_root(page.root())],
        |within| resolve_regions(page, within, resolution),
    )
}

pub fn resolve_regions<'a>(
    page: &'a Page,
    target: &Target,
    resolution: &ResolutionContext,
) -> Vec<Region<'a>> {
    let outer = resolve_search_scope(page, target, resolution);
    let elements = || outer.iter().flat_map(Region::elements).filter(|element| !element.hidden);
    let is_of_kind = |element: &Element| match target.kind {
        Some(ElementKind::Dialog) => element.is_dialog(),
        Some(ElementKind::Form) => element.tag == "form" || element.role == "form",
        Some(ElementKind::List) => matches!(&*element.role, "table" | "grid" | "list" | "listbox"),
        Some(ElementKind::Menu) => matches!(&*element.role, "menu" | "menubar" | "navigation"),
        Some(ElementKind::Message) => element.is_message(),
        _ => false,
    };
    if target.kind == Some(ElementKind::Page) {
        return outer;
    }
    if target.kind == Some(ElementKind::Column) {
        let query = TextQuery::new(&target.name);
        let is_in_column = |cell: &Element| {
            cell.is_cell()
                && cell
                    .find_column_header()
                    .is_some_and(|header| query.score(header.text()) >= EQUIVALENT_SCORE)
        };
        let cells: Vec<_> = elements().filter(is_in_column).map(Region::from_root).collect();
        // A board's columns have headings and no cells, so they are matched as sections.
        if !cells.is_empty() {
            return cells;
        }
    }
    let landmarks = LANDMARKS.iter().filter(|(_, names)| words::is_one_of(&target.phrase, names));
    let landmarks: Vec<_> = landmarks
        .flat_map(|(role, _)| elements().filter(move |element| element.role == *role))
        .map(Region::from_root)
        .collect();
    if !landmarks.is_empty() {
        return landmarks;
    }
    let of_kind = || {
        elements()
            .filter(is_of_kind)
            .map(|element| ElementMatch::new(element, 1.0))
            .collect::<Vec<_>>()
    };
    let matches = if target.name.is_empty() && !of_kind().is_empty() {
        item_query::apply_pick(of_kind(), target.selector.as_ref(), resolution)
    } else if target.selector.is_some() || !target.limits.is_empty() {
        item_query::resolve_items(&outer, target, resolution)
    } else {
        let matches = find_regions_by_name(&outer, target, resolution.precision);
        // Steps name a dialog by its purpose, which its text seldom states.
        if matches.is_empty() && target.kind == Some(ElementKind::Dialog) && !target.quoted {
            of_kind()
        } else {
            matches
        }
    };
    matches.into_iter().map(Region::from_match).collect()
}

fn find_regions_by_name<'a>(
    outer: &[Region<'a>],
    target: &Target,
    precision: MatchPrecision,
) -> Vec<ElementMatch<'a>> {
    let name = if target.name.is_empty() { &target.phrase } else { &target.name };
    let section = NameQuery::for_value(name, target.quoted, precision == MatchPrecision::HighRisk);
    let (query, record) = (&section.words, item_query::to_record_query(target, precision));
    let may_be_record = matches!(
        target.kind,
        None | Some(ElementKind::Row | ElementKind::Text | ElementKind::Link)
    );
    let score_section = |text: &str| {
        let score = query.score(text);
        let get_context = || words::extract_terms(&target.phrase);
        let is_miss = score > 0.0
            && section.compare(text, NameKind::Section, get_context) == NameMatch::NearMiss;
        if is_miss { 0.0 } else { score }
    };
    // Markup names a collection by its contents: `contacts` for "the contact book".
    let contents = name
        .rsplit_once(' ')
        .filter(|(_, noun)| section.is_common_noun() && COLLECTION_NOUNS.contains(noun))
        .map(|(contents, _)| TextQuery::new(contents));
    let mut matches = Vec::new();
    if may_be_record {
        matches = item_query::find_items_by_name(outer, target, precision);
        // "The cart" is a part of the page, even if a menu has an entry of that name.
        matches
            .iter_mut()
            .filter(|candidate| {
                candidate.element.controls().count() == 1
                    && candidate.element.text_elements().count() == 1
            })
            .for_each(|candidate| candidate.score -= SINGLE_CONTROL_PENALTY);
    }
    let may_be_section = target.kind != Some(ElementKind::Row) || matches.is_empty();
    for element in
        outer.iter().flat_map(Region::elements).filter(|element| !element.hidden && may_be_section)
    {
        let score = if element.is_heading() {
            let score = score_section(element.text());
            // A card's heading is the name of a record.
            let is_title = || may_be_record && (target.kind.is_some() || !section.is_common_noun());
            if score > 0.0 && is_title() && !record.matches_heading(element) {
                0.0
            } else {
                score - HEADING_PENALTY
            }
        } else if element.control || element.role == "img" {
            0.0
        } else {
            let anchor = words::split_camel_case(&element.anchor);
            let markup = || element.classes.split(' ').chain([&*anchor]);
            let by_markup = query
                .get_max_score(markup())
                .max(contents.as_ref().map_or(0.0, |contents| contents.get_max_score(markup())));
            score_section(&element.name).max(if by_markup >= EQUIVALENT_SCORE && element.block {
                MARKUP_SCORE
            } else {
                0.0
            })
        };
        if score >= CONTAINS_SCORE
            && !matches.iter().any(|item| item.element.contains(element) && item.score >= score)
        {
            let hints =
                LocatorHints { scope: Some(element.element_id()), ..LocatorHints::default() };
            matches.push(ElementMatch { element, score, hints });
        }
    }
    if matches.is_empty() {
        // "Next to Alice", where no markup delimits a row.
        let text_elements = outer.iter().flat_map(|region| region.root.text_elements());
        for (text_element, score) in text_elements
            .map(|element| (element, query.score(element.text())))
            .filter(|(_, score)| *score >= MIN_LABEL_SCORE)
        {
            let has_other_content = |container: &Element| {
                container.controls().any(|control| !control.contains(text_element))
                    || container.text() != text_element.text()
            };
            let has_other_record = |container: &Element| {
                let own = container.children().find(|child| child.contains(text_element));
                container.children().filter(|child| Some(*child) != own).any(|child| {
                    let has_name = child
                        .text_elements()
                        .any(|text| !text.self_and_ancestors().take(3).any(|owner| owner.control));
                    child.is_item()
                        || child.block
                            && own.is_some_and(|own| own.is_similar_to(child))
                            && has_name
                            && child.controls().next().is_some()
                })
            };
            // The name and a button may share an element, as in `<div>Ann <button>`.
            let is_own_row = text_element.controls().any(|control| control != text_element);
            let container = if is_own_row {
                Some(text_element)
            } else {
                text_element.self_and_ancestors().find(has_other_content)
            };
            let container = container.filter(|container| {
                let row = text_element
                    .ancestors()
                    .find(|owner| owner.role == "row")
                    .unwrap_or(*container);
                !has_other_record(container)
                    && record.match_field(text_element, row, &Vec::new).is_some()
            });
            matches.extend(container.map(|container| ElementMatch::new(container, score)));
        }
    }
    let matches = select_best_matches(matches, REGION_MARGIN);
    let is_inner = |candidate: &&ElementMatch| {
        matches.iter().any(|outer| {
            outer.element != candidate.element && outer.element.contains(candidate.element)
        })
    };
    matches.iter().filter(|candidate| !is_inner(candidate)).cloned().collect()
}

/// Returns the form or dialog of `field`, or else its nearest ancestor that has a button.
pub fn find_form(field: Element<'_>) -> Element<'_> {
    let form = field
        .self_and_ancestors()
        .find(|ancestor| ancestor.tag == "form" || ancestor.role == "form" || ancestor.is_dialog());
    let has_button = |ancestor: &Element| {
        ancestor.controls().any(|control| control.role == "button" && control != field)
    };
    form.or_else(|| field.ancestors().find(has_button)).unwrap_or(field.page.root())
}
