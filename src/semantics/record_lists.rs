//! Finds the records of a list inside containers that are already resolved.

use super::{
    content::{is_placeholder_text, retain_records},
    items,
    lexicon::records::{EMPTY_LIST_WORDS, RECORD_NOUNS},
    region::Region,
    resolution::ResolutionContext,
    words::{self, TextQuery},
};
use crate::{
    page::{Element, Page},
    scenario::language::{ElementKind, Target},
};

/// Returns whether `target` is any record, as in "rows" or "search results".
pub fn is_generic(target: &Target) -> bool {
    !target.quoted
        && words::tokenize_text(&target.name).iter().all(|token| RECORD_NOUNS.contains(token))
}

/// Returns the rows or cards that `target` describes, ignoring its pick.
pub fn find_rows<'a>(
    page: &'a Page,
    regions: &[Region<'a>],
    target: &Target,
    resolution: &ResolutionContext,
) -> Option<Vec<Element<'a>>> {
    regions.first()?;
    if is_generic(target) && target.limits.is_empty() {
        let has_empty_state =
            || page.root().text_elements().any(|element| is_empty_state(element.text(), ""));
        let rows = find_main_list(regions, target);
        // Beside "No results", a list of filters or suggestions is not the result.
        let is_other_list = target.within.is_none()
            && rows.first().is_some_and(|row| row.role != "row")
            && words::contains_any_phrase(&target.phrase, &["result", "results"])
            && has_empty_state();
        return Some(if is_other_list { Vec::new() } else { rows });
    }
    let mut rows = sort_distinct(items::find_matching_items(
        page,
        &Target { selector: None, ..target.clone() },
        resolution,
    ));
    rows.retain(|row| {
        regions.iter().any(|region| region.contains(*row))
            && get_records(items::get_sibling_rows(*row)).contains(row)
    });
    Some(rows)
}

/// Returns the records of the most prominent list in `regions`.
pub fn find_main_list<'a>(regions: &[Region<'a>], target: &Target) -> Vec<Element<'a>> {
    let is_inside = |row: &Element| regions.iter().all(|region| region.root != *row);
    let elements = || regions.iter().flat_map(Region::elements).filter(|element| !element.hidden);
    let tables: Vec<_> =
        elements().filter(|element| matches!(&*element.role, "table" | "grid")).collect();
    let asks_for_table = target.kind == Some(ElementKind::Row)
        && words::contains_any_phrase(&target.phrase, &["row", "rows"])
        || regions.iter().all(|region| tables.contains(&region.root));
    let lists = if asks_for_table && !tables.is_empty() {
        let get_rows = |table: &Element<'a>| {
            let is_own = |row: &Element| {
                row.role == "row"
                    && find_table(*row) == Some(*table)
                    && !row.parent().is_some_and(|group| matches!(&*group.tag, "thead" | "tfoot"))
            };
            table.subtree().filter(is_own).collect()
        };
        tables.iter().map(get_rows).collect()
    } else {
        items::find_lists(regions)
    };
    let is_in_site_chrome = regions.iter().any(|region| items::is_site_chrome(region.root));
    let lists = lists
        .into_iter()
        .map(|list| get_records(sort_distinct(list).into_iter().filter(is_inside).collect()));
    let lists = lists.filter(|list| {
        list.first().is_some_and(|row| is_in_site_chrome || !items::is_site_chrome(*row))
    });
    let best = lists.rev().max_by_key(|list| items::score_list(list));
    best.unwrap_or_else(|| match regions {
        [region] if region.root.index > 0 && tables.is_empty() => find_priced_lines(region),
        _ => Vec::new(),
    })
}

fn find_table(row: Element<'_>) -> Option<Element<'_>> {
    row.ancestors().find(|ancestor| matches!(&*ancestor.role, "table" | "grid"))
}

fn get_records(mut rows: Vec<Element<'_>>) -> Vec<Element<'_>> {
    let column_count = rows.first().and_then(|row| find_table(*row)).and_then(|table| {
        Some(
            table
                .subtree()
                .find(|element| element.role == "columnheader")?
                .parent()?
                .children()
                .count(),
        )
    });
    rows.retain(|row| {
        row.role != "row" || row.children().count() > 1 || column_count.unwrap_or(1) == 1
    });
    retain_records(&mut rows);
    rows
}

/// Returns the blocks in `region` that pair a name with a price, for lists with no markup.
fn find_priced_lines<'a>(region: &Region<'a>) -> Vec<Element<'a>> {
    let has_price =
        |element: &Element| element.find_amounts().iter().any(|amount| amount.is_money());
    let has_name = |block: &Element| {
        block.block && get_name_without_prices(*block).contains(char::is_alphabetic)
    };
    let text_elements = region
        .root
        .text_elements()
        .filter(|element| region.contains(*element) && has_price(element));
    let lines = text_elements
        .filter_map(|element| {
            element
                .self_and_ancestors()
                .take_while(|ancestor| *ancestor != region.root)
                .find(has_name)
        })
        .filter(|line| {
            !line
                .self_and_ancestors()
                .any(|ancestor| ancestor.role == "button" || ancestor.is_heading())
        });
    get_records(sort_distinct(lines.collect()))
}

/// Returns the text of `element` up to its first price, or after it if the price comes first.
/// Struck-through text is skipped.
fn get_name_without_prices(element: Element<'_>) -> String {
    let text = element.get_amount_text();
    let price = element.find_amounts().into_iter().find(|amount| amount.is_money());
    let name = match price.map(|price| price.span) {
        Some(span) if text[..span.start].contains(char::is_alphabetic) => &text[..span.start],
        Some(span) => &text[span.end..],
        None => &text,
    };
    let is_separator =
        |character: char| character.is_whitespace() || "-–—:·|,(".contains(character);
    name.trim_matches(is_separator).replace('\t', " ")
}

/// Returns the name of a record, without a price on the same line.
pub fn get_record_name(row: Element<'_>) -> String {
    let title = items::get_item_title(row);
    let name = get_name_without_prices(row);
    let is_prefix = !name.is_empty() && !name.contains('\n') && title.starts_with(&name);
    if is_prefix { name } else { title }
}

/// Returns whether `text` says that the list called `list_name` has no records. "No discount
/// applied" does not.
pub fn is_empty_state(text: &str, list_name: &str) -> bool {
    is_placeholder_text(text)
        && !words::contains_any_phrase(text, &["loading"])
        && (words::contains_any_phrase(text, EMPTY_LIST_WORDS)
            || words::contains_any_phrase(text, RECORD_NOUNS)
            || TextQuery::new(list_name).count_shared_terms(text) > 0)
}

pub fn sort_distinct(mut elements: Vec<Element<'_>>) -> Vec<Element<'_>> {
    elements.sort_by_key(|element| element.index);
    elements.dedup();
    elements
}
