//! Distinguishes documented values, such as `NaN` in a reference table, from leaked values.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    lexicon::documentation::{DOCUMENTATION_TOPICS, EXPLANATIONS},
    words,
};
use crate::page::Element;

/// A call, a division of numbers or an operator that prose and data do not use.
static EXPRESSION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"^[A-Za-z_][\w.]*\(.*\);?$|^-?\d+ ?[/%] ?0$|^(typeof|void|new) \S+$|===|\[\]|\{\}"#,
    )
    .expect("the pattern is valid")
});

fn is_code(element: Element<'_>) -> bool {
    matches!(&*element.tag, "code" | "samp" | "kbd") || EXPRESSION.is_match(element.text())
}

/// Returns whether `value`, in the text of `text_element`, is the subject of documentation.
pub fn is_documented(text_element: Element<'_>, value: &str) -> bool {
    let page = text_element.page;
    let explains =
        |text: &str| text.contains(value) && words::contains_any_phrase(text, EXPLANATIONS);
    let defines = |text: &str| text.starts_with(&format!("{value} = "));
    if page.text().lines().any(|line| explains(line) || defines(line)) {
        return true;
    }
    // A template puts a leaked value beside a label, a unit or a currency sign.
    let is_bare = text_element.text().trim_matches(['"', '\'', '“', '”', '`']) == value;
    let is_entry = |entry: &Element| entry.is_item() || entry.tag == "dl";
    let entry = text_element.self_and_ancestors().take(5).find(is_entry);
    let has_price =
        entry.is_some_and(|row| row.find_amounts().iter().any(|amount| amount.is_money()));
    let is_in_sentence =
        words::tokenize_text(text_element.text()).len() > 2 && !text_element.text().contains(':');
    if has_price || !is_bare && !is_in_sentence {
        return false;
    }
    let is_explained_entry = entry.is_some_and(|row| {
        is_bare && words::contains_any_phrase(row.text(), EXPLANATIONS)
            || row
                .children()
                .any(|cell| !cell.contains(text_element) && EXPRESSION.is_match(cell.text()))
    });
    let table = text_element.ancestors().find(|ancestor| ancestor.tag == "table");
    let headers = table.into_iter().flat_map(Element::subtree);
    let headers = headers.filter(|header| header.role == "columnheader").take(12);
    let main_heading = page.visible_elements().find(|heading| heading.tag == "h1");
    let headings = text_element.find_preceding_heading().into_iter().chain(main_heading);
    let mut topics = headers.chain(headings).map(Element::text).chain([&*page.title]);
    let is_reference = |topic: &str| {
        words::contains_any_phrase(topic, DOCUMENTATION_TOPICS)
            || topic == page.title && words::is_one_of(topic, &["reference"])
    };
    let is_beside_code = entry.is_some_and(|row| row.subtree().any(is_code));
    is_explained_entry
        || topics.any(is_reference)
        || is_beside_code
            && words::contains_any_phrase(&page.title, &["reference", "api", "manual", "guide"])
}
