//! Reads displayed content in the way that `templates/support/content.ts` does in specs.

use std::sync::LazyLock;

use regex::Regex;

use super::{tone::classify_element_tone, words};
use crate::{
    page::{Element, normalize_whitespace},
    scenario::language::MessageSeverity,
    text::phrase::{contains_lines, find_affirmed_phrase, normalize_text},
    trace::{MatchExtent, MessageKind},
};

pub static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i)^(?:no|nothing|none|there (?:are|is) no|you have no|loading)(?:$|[\s,!…]|\.(?:$|\.))|\b(?:is|are) empty\b|^empty\W*$";
    Regex::new(pattern).expect("the placeholder pattern is valid")
});
pub static SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i)^(?:(?:grand|order|cart|basket|estimated) )?(?:sub-?total|total|shipping|delivery|tax|vat|discount)(?:\P{L}|\b(?:\p{L}{3}|free)\b)*$";
    Regex::new(pattern).expect("the summary pattern is valid")
});

pub fn matches_text(actual: &str, expected: &str, extent: MatchExtent) -> bool {
    match extent {
        MatchExtent::Phrase => find_affirmed_phrase(actual, expected).is_some(),
        MatchExtent::Lines => contains_lines(actual, expected),
        MatchExtent::Whole => normalize_text(actual) == normalize_text(expected),
    }
}

/// Returns the controls and images in `scope` whose names count as displayed text.
pub fn find_labelled_elements(scope: Element<'_>) -> impl Iterator<Item = Element<'_>> {
    scope.subtree().filter(|element| {
        !element.hidden && !element.name.is_empty() && (element.control || element.role == "img")
    })
}

/// Returns the lines of `text` from the heading `from` up to the heading `to`. An empty heading is
/// the start or the end.
pub fn get_section_text(text: &str, from: &str, to: &str) -> Option<String> {
    let lines: Vec<_> = text.lines().map(normalize_whitespace).collect();
    let find_line =
        |heading: &str, start: usize| (start..lines.len()).find(|index| lines[*index] == heading);
    let start = if from.is_empty() { 0 } else { find_line(from, 0)? };
    let end = if to.is_empty() { lines.len() } else { find_line(to, start + 1)? };
    Some(lines[start..end].join("\n"))
}

/// Returns whether `text` reads like "No users found" or "Your cart is empty".
pub fn is_placeholder_text(text: &str) -> bool {
    PLACEHOLDER.is_match(text)
}

/// Returns whether `text` is a labelled amount such as "Subtotal: 5 EUR".
pub fn is_summary_text(text: &str) -> bool {
    SUMMARY.is_match(text) && text.contains(|character: char| character.is_ascii_digit())
}

/// Removes hidden elements and header, placeholder and summary rows from `rows`.
pub fn retain_records(rows: &mut Vec<Element<'_>>) {
    let is_header = |row: &Element| {
        row.role == "row"
            && row.children().all(|cell| cell.tag == "th" || cell.role == "columnheader")
    };
    rows.retain(|row| !row.hidden && !is_header(row));
    let (is_alone, has_columns) =
        (rows.len() == 1, rows.iter().any(|row| row.children().count() > 1));
    rows.retain(|row| {
        let spans_columns = row.role == "row" && has_columns && row.children().count() == 1;
        let is_blank = row.text().is_empty() && matches!(&*row.role, "row" | "listitem");
        let is_placeholder = is_alone && is_placeholder_text(row.text());
        let is_widget =
            row.control && !row.role.is_empty() && !matches!(&*row.role, "row" | "listitem");
        is_widget || !(spans_columns || is_blank || is_placeholder || is_summary_text(row.text()))
    });
}

/// Finds a displayed element in `scope` whose class, id, test id or accessible name ends with the
/// words of `name`: "Cart Badge" names `.shopping_cart_badge`.
pub fn find_named_element<'a>(scope: Element<'a>, name: &str) -> Option<Element<'a>> {
    let expected = words::tokenize_text(&words::split_camel_case(name));
    let is_name = |markup: &str| {
        !markup.is_empty()
            && words::tokenize_text(&words::split_camel_case(markup)).ends_with(&expected)
    };
    scope.subtree().filter(|element| !element.hidden && !expected.is_empty()).find(|element| {
        let label = if element.name == element.to_single_line() { "" } else { &element.name };
        let has_content = element.control || element.spinner || !element.label().is_empty();
        has_content && element.classes.split(' ').chain([&*element.anchor, label]).any(is_name)
    })
}

/// Finds a displayed message of `kind` in `scope`.
pub fn find_message(scope: Element<'_>, kind: MessageKind) -> Option<Element<'_>> {
    scope.text_elements().find(|text_element| {
        let tone = classify_element_tone(*text_element);
        let is_notice =
            |ancestor: Element| ancestor.role == "alert" || ancestor.error || ancestor.message;
        match kind {
            MessageKind::Error => tone == Some(MessageSeverity::Error),
            MessageKind::Success => tone == Some(MessageSeverity::Success),
            MessageKind::Any => {
                tone.is_some() || text_element.self_and_ancestors().take(4).any(is_notice)
            }
        }
    })
}
