use insta::assert_snapshot;

use super::{describe_elements, load_page, tabulate_results};
use crate::{
    scenario::language::parse_target,
    semantics::{
        collections, items,
        pagination::{PagingDirection, find_page_control},
    },
};

#[test]
fn selects_rows_by_name_position_and_price() {
    let page = load_page("books");
    let targets = [
        "Hamlet",
        "Walden",
        "the second book",
        "the last book",
        "the cheapest book",
        "the most expensive book",
        "books under $10",
    ];
    assert_snapshot!(tabulate_results(&targets, |target| {
        let matches = items::resolve_items(&page, &parse_target(target), &Default::default());
        describe_elements(matches.iter().map(|candidate| candidate.element))
    }));
}

#[test]
fn lists_records_without_header_or_menu() {
    assert_snapshot!(tabulate_results(&["books", "invoice", "inbox"], |name| {
        let page = load_page(name);
        let rows = collections::find_rows(&page, &parse_target("rows"), &Default::default());
        Vec::from_iter(rows.unwrap().into_iter().map(items::get_item_title)).join(", ")
    }));
}

#[test]
fn finds_only_the_next_page_control_on_the_first_page() {
    let page = load_page("books");
    let row = collections::find_rows(&page, &parse_target("rows"), &Default::default()).unwrap()[0];
    assert_eq!(describe_elements(find_page_control(row, PagingDirection::Next)), "button \"Next\"");
    assert_eq!(describe_elements(find_page_control(row, PagingDirection::Previous)), "none");
}
