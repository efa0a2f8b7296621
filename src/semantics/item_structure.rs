//! Recognises rows, cards and the lists that they form.

use super::{region::Region, words};
use crate::{page::Element, text::date::find_date_candidates};

const MAX_CARD_LENGTH: usize = 600;
const MAX_TIMESTAMP_LENGTH: usize = 32;
/// Siblings with more text are layout, and not a list.
const MAX_ITEM_LENGTH: usize = 1000;
const MAX_SCORED_ITEM_LENGTH: usize = 120;
/// Relative to a menu or layout, which has weight 1.
const NATIVE_LIST_WEIGHT: usize = 40;
const CUSTOM_LIST_WEIGHT: usize = 15;

/// Returns the row or card that contains `element`.
pub fn find_enclosing_item(element: Element<'_>) -> Option<Element<'_>> {
    let has_item_role = |ancestor: &Element| {
        matches!(&*ancestor.role, "row" | "listitem" | "article" | "option" | "treeitem")
    };
    let has_other_content = |ancestor: &Element| {
        ancestor.text() != element.text()
            || ancestor
                .subtree()
                .any(|part| part.control && !element.contains(part) && !part.contains(element))
    };
    let mut ancestors = element.self_and_ancestors().take_while(|ancestor| !ancestor.is_dialog());
    let nearest = ancestors.clone().find(|ancestor| {
        has_item_role(ancestor) || ancestor.is_item() && has_other_content(ancestor)
    })?;
    // A card's own parts may repeat too, but there are few of them.
    let is_part = !has_item_role(&nearest)
        && nearest.parent().is_some_and(|parent| parent.children().count() <= 4);
    let whole = ancestors
        .find(has_item_role)
        .filter(|whole| is_part && whole.text().len() < MAX_CARD_LENGTH);
    let may_be_card_part = !matches!(&*nearest.role, "row" | "option" | "treeitem");
    let outer = || may_be_card_part.then(|| find_enclosing_card(nearest)).flatten();
    whole.or_else(outer).or(Some(nearest))
}

/// Returns the card that `item` is a part of, as its footer or its list of actions. A part
/// resembles its siblings only by class: their controls differ, while those of the cards repeat.
fn find_enclosing_card(item: Element<'_>) -> Option<Element<'_>> {
    const MAX_CARD_DEPTH: usize = 3;
    const MAX_SAMPLE_COUNT: usize = 8;
    const MAX_CARD_TEXT_LENGTH: usize = 600;
    let get_signature = |control: Element| {
        (control.tag.clone(), words::tokenize_text(control.label()).into_iter().next())
    };
    let is_named_part = item.tag == "footer"
        || words::contains_any_phrase(
            &words::split_camel_case(&item.classes),
            &["footer", "actions"],
        );
    let has_own_title = item.subtree().any(|part| part.role == "heading");
    let has_similar_sibling = || {
        item.parent().is_some_and(|parent| {
            parent
                .children()
                .any(|other| other != item && !other.hidden && other.is_similar_to(item))
        })
    };
    if !is_named_part && (has_own_title || !has_similar_sibling()) {
        return None;
    }
    let controls = item.controls().filter(|control| !control.is_wrapper());
    let signatures: Vec<_> = controls.take(MAX_SAMPLE_COUNT).map(get_signature).collect();
    let is_repeated = |candidate: Element| {
        let siblings =
            candidate.parent().into_iter().flat_map(Element::children).take(MAX_SAMPLE_COUNT);
        siblings
            .filter(|sibling| {
                *sibling != candidate && !sibling.hidden && sibling.tag == candidate.tag
            })
            .flat_map(|sibling| sibling.controls().take(MAX_SAMPLE_COUNT))
            .any(|control| signatures.contains(&get_signature(control)))
    };
    if signatures.is_empty() || is_repeated(item) {
        return None;
    }
    let containers = item.ancestors().take(MAX_CARD_DEPTH).take_while(|card| !card.is_dialog());
    let mut cards = containers.filter(|card| card.text().len() < MAX_CARD_TEXT_LENGTH);
    cards.find(|card| is_repeated(*card) || is_named_part && card.is_item())
}

/// As `find_enclosing_item`, but `control` may itself be the row.
pub fn find_enclosing_row(control: Element<'_>) -> Option<Element<'_>> {
    let is_whole = control.is_item() && control.text_elements().nth(1).is_some();
    if is_whole { Some(control) } else { find_enclosing_item(control) }
}

/// Returns the visible rows of the list that contains `row`, including `row`.
pub fn get_sibling_rows(row: Element<'_>) -> Vec<Element<'_>> {
    let children = row.parent().into_iter().flat_map(Element::children);
    children.filter(|child| !child.hidden && is_peer(*child, row)).collect()
}

/// Returns whether `left` and `right` are rows of one kind. List items may differ in class, which
/// can encode a state such as done or unread.
pub fn is_peer(left: Element<'_>, right: Element<'_>) -> bool {
    left.is_similar_to(right) && is_header(left) == is_header(right)
        || left.role == "listitem" && right.role == "listitem"
}

/// Returns whether `row` has only column headers. Such a row may be a sibling of the records.
fn is_header(row: Element<'_>) -> bool {
    row.role == "row" && row.children().all(|cell| cell.role == "columnheader")
}

/// Returns the text that distinguishes `item` from its siblings.
pub fn get_item_title(item: Element<'_>) -> String {
    let has_letters = |element: &Element| element.text().contains(char::is_alphabetic);
    let mut visible = item.subtree().filter(|element| !element.hidden).filter(has_letters);
    let is_content_text = |element: &Element| {
        has_letters(element)
            && !element.self_and_ancestors().any(|ancestor| ancestor.role == "button")
    };
    let title =
        visible.clone().find(|element| element.role == "heading" || element.role == "rowheader");
    let title = title.or_else(|| {
        visible.find(|element| {
            element
                .classes
                .split([' ', '-', '_'])
                .any(|class| matches!(class, "title" | "name" | "subject"))
        })
    });
    // A creation timestamp differs on each run, whereas the number before it may be stable.
    let find_first_text = || match item.text_elements().find(is_content_text)? {
        first if is_timestamp(first.text()) => item.text_elements().next(),
        first => Some(first),
    };
    let title = title.or_else(find_first_text).unwrap_or(item);
    title.text().lines().next().unwrap_or("").trim().to_owned()
}

fn is_timestamp(text: &str) -> bool {
    text.len() < MAX_TIMESTAMP_LENGTH
        && (text.ends_with(" ago") || text.contains(':') && !find_date_candidates(text).is_empty())
}

fn is_record(element: Element<'_>) -> bool {
    let is_footer =
        element.parent().is_some_and(|parent| matches!(&*parent.tag, "thead" | "tfoot"));
    !element.hidden
        && !element.text().is_empty()
        && !is_header(element)
        && !is_footer
        && element.is_item()
}

pub fn is_site_chrome(element: Element<'_>) -> bool {
    element.self_and_ancestors().any(|ancestor| {
        matches!(
            &*ancestor.role,
            "navigation" | "banner" | "contentinfo" | "tablist" | "menu" | "menubar"
        )
    })
}

/// Returns each group of sibling items in `regions`.
pub fn find_lists<'a>(regions: &[Region<'a>]) -> Vec<Vec<Element<'a>>> {
    let mut lists: indexmap::IndexMap<_, Vec<_>> = indexmap::IndexMap::new();
    for item in regions.iter().flat_map(Region::elements).filter(|element| is_record(*element)) {
        // Grids wrap their cards into rows.
        let shape: Vec<_> = item
            .self_and_ancestors()
            .take(2)
            .map(|ancestor| (&ancestor.node().tag, ancestor.node().classes.split(' ').next()))
            .collect();
        let is_native = matches!(&*item.role, "row" | "listitem");
        let container_index =
            item.ancestors().nth(usize::from(!is_native)).map(|ancestor| ancestor.index);
        lists
            .entry((container_index, if is_native { Vec::new() } else { shape }))
            .or_default()
            .push(item);
    }
    lists.into_values().collect()
}

/// Returns the text that describes the list of `item`: name, markup, column headers and heading.
pub fn get_list_context(item: Element<'_>) -> String {
    let markup = item
        .self_and_ancestors()
        .take(4)
        .chain(item.controls().take(4).filter(|control| control.role == "button"))
        .map(|element| {
            let name = if element.control { "" } else { &element.name };
            format!(
                "{name} {} {}",
                words::split_camel_case(&element.classes),
                words::split_camel_case(&element.anchor)
            )
        });
    let list = item.parent().unwrap_or(item);
    let heading = list.find_preceding_heading().map(Element::to_single_line);
    let columns =
        item.children().filter_map(Element::find_column_header).map(Element::to_single_line);
    markup
        .chain(heading)
        .chain(columns)
        .chain([item.page.title.clone()])
        .collect::<Vec<_>>()
        .join(" ")
}

/// Scores how likely `list` is to be the page's content, as opposed to layout or a menu.
pub fn score_list(list: &[Element<'_>]) -> usize {
    let is_native = matches!(&*list[0].role, "row" | "listitem" | "article");
    let is_layout = list.iter().any(|item| {
        item.text().len() > MAX_ITEM_LENGTH
            || item.subtree().skip(1).any(|part| part.role == "row" || part.role == "main")
    });
    let text_length: usize =
        list.iter().map(|item| item.text().len().min(MAX_SCORED_ITEM_LENGTH)).sum();
    (text_length + 1)
        * if is_layout || is_site_chrome(list[0]) {
            1
        } else if is_native {
            NATIVE_LIST_WEIGHT
        } else {
            CUSTOM_LIST_WEIGHT
        }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn get_row_title(cells: [&str; 2]) -> String {
        let attributes =
            json!([{ "tag": "tr", "role": "row" }, { "tag": "td", "role": "cell", "block": true }]);
        let nodes = json!([[-1, 1, 0, ""], [0, 2, 1, cells[0]], [0, 3, 1, cells[1]]]);
        let snapshot =
            serde_json::from_value(json!({ "traits": attributes, "nodes": nodes })).unwrap();
        get_item_title(crate::page::Snapshot::into_page(snapshot, 0).into_indexed().root())
    }

    #[test]
    fn prefers_row_number_to_timestamp_as_title() {
        for timestamp in ["Jan. 8, 2027, 3:35 p.m.", "8 Jan 2027 15:35", "2 minutes ago"] {
            assert_eq!(get_row_title(["100001", timestamp]), "100001", "{timestamp}");
        }
        assert_eq!(get_row_title(["7", "Stand-up at 9:30"]), "Stand-up at 9:30");
    }
}
