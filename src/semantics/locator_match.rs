//! Evaluates a locator on a snapshot of a page that the browser no longer shows.

use crate::{
    page::{Element, Page, normalize_whitespace},
    trace::{Locator, LocatorPart, Text},
};

/// Returns a superset of the elements of `page` that `locator` matches. A snapshot holds no
/// attributes, so a CSS selector or a test id matches any element in its scope.
pub fn find_possible_matches<'a>(page: &'a Page, locator: &Locator) -> Vec<Element<'a>> {
    find_matches_in_subtree(page.root(), locator)
}

fn find_matches_in_subtree<'a>(root: Element<'a>, locator: &Locator) -> Vec<Element<'a>> {
    let mut matches = vec![root];
    for part in &locator.0 {
        match part {
            LocatorPart::Visible => matches.retain(|element| !element.hidden),
            LocatorPart::HasText { text } => {
                let expected = ExpectedText::new(text, false);
                matches.retain(|element| expected.matches(element.text()));
            }
            LocatorPart::Has { inner } => {
                matches.retain(|element| !find_matches_in_subtree(*element, inner).is_empty())
            }
            LocatorPart::HasNot { .. } | LocatorPart::Nth { .. } | LocatorPart::Frame => {}
            _ => {
                // The subtrees of nested scopes are searched once.
                matches.dedup_by(|inner, outer| outer.contains(*inner));
                let is_match = create_matcher(part);
                matches =
                    matches.iter().flat_map(|scope| scope.subtree()).filter(is_match).collect();
            }
        }
    }
    matches
}

/// Returns the predicate of a `part` that searches for descendants.
fn create_matcher(part: &LocatorPart) -> impl Fn(&Element<'_>) -> bool + '_ {
    let expected = match part {
        LocatorPart::Role { name: Some(text), exact, .. }
        | LocatorPart::Label { text, exact }
        | LocatorPart::Placeholder { text, exact }
        | LocatorPart::Title { text, exact }
        | LocatorPart::AltText { text, exact }
        | LocatorPart::Text { text, exact } => Some(ExpectedText::new(text, *exact)),
        LocatorPart::OwnText { text } => Some(ExpectedText::new(text, false)),
        _ => None,
    };
    move |element| {
        let has_name = |expected: &ExpectedText| {
            [&element.name, &element.placeholder, &element.tooltip]
                .into_iter()
                .any(|name| expected.matches(name))
        };
        match (part, &expected) {
            (LocatorPart::Role { role, .. }, _) if element.role != *role => false,
            (_, None) => true,
            (LocatorPart::Role { .. }, Some(expected)) => {
                has_name(expected) || expected.matches(element.text())
            }
            // Playwright matches the innermost element that has the text.
            (LocatorPart::Text { .. } | LocatorPart::OwnText { .. }, Some(expected)) => {
                expected.matches(element.text())
                    && !element.children().any(|child| expected.matches(child.text()))
            }
            (_, Some(expected)) => has_name(expected),
        }
    }
}

/// Text that is compared as Playwright does.
struct ExpectedText {
    text: String,
    is_exact: bool,
}

impl ExpectedText {
    fn new(text: &Text, is_exact: bool) -> Self {
        let text = normalize_whitespace(&text.to_string());
        ExpectedText { text: if is_exact { text } else { text.to_lowercase() }, is_exact }
    }

    fn matches(&self, actual: &str) -> bool {
        actual.len() >= self.text.len()
            && match self.is_exact {
                true => normalize_whitespace(actual) == self.text,
                false => normalize_whitespace(actual).to_lowercase().contains(&self.text),
            }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::page::Snapshot;

    #[test]
    fn matches_text_only_within_its_scope() {
        let snapshot = json!({
            "traits": [{ "tag": "table" }, { "tag": "tr", "role": "row" }, { "tag": "td", "block": true }],
            "nodes": [
                [-1, 1, 0, ""],
                [0, 2, 1, ""], [1, 3, 2, "Ann"], [1, 4, 2, "Paid"],
                [0, 5, 1, ""], [4, 6, 2, "Bob"], [4, 7, 2, "Unpaid"],
            ],
        });
        let page = Snapshot::into_page(serde_json::from_value(snapshot).unwrap(), 0).into_indexed();
        let count_matches = |name: &str, exact| {
            let locator = Locator(vec![
                LocatorPart::Role { role: "row".into(), name: None, exact: false },
                LocatorPart::HasText { text: name.into() },
                LocatorPart::Text { text: "Paid".into(), exact },
            ]);
            find_possible_matches(&page, &locator).len()
        };
        assert_eq!(count_matches("Ann", true), 1);
        assert_eq!(count_matches("Bob", true), 0);
        assert_eq!(count_matches("Bob", false), 1);
    }
}
