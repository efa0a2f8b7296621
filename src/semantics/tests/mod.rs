//! Tests on the stored snapshots in `fixtures/snapshots/`. They need no browser.

mod conditions;
mod intents;
mod rows;
mod targets;

use crate::page::{Element, Page, Snapshot};

fn load_page(name: &str) -> Page {
    let path = format!("{}/fixtures/snapshots/{name}.json", env!("CARGO_MANIFEST_DIR"));
    let json = std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path}: {error}"));
    serde_json::from_str::<Snapshot>(&json).unwrap().into_page(0).into_indexed()
}

/// Returns one line for each of `inputs`, with the result of `evaluate`.
fn tabulate_results(inputs: &[&str], evaluate: impl Fn(&str) -> String) -> String {
    inputs.iter().map(|input| format!("{input} => {}\n", evaluate(input))).collect()
}

/// Describes each of `elements` by its role and label, and by the text of its table row.
fn describe_elements<'a>(elements: impl IntoIterator<Item = Element<'a>>) -> String {
    let describe =
        |element: Element| match element.self_and_ancestors().find(|row| row.role == "row") {
            Some(row) if row == element => format!("row [{}]", row.to_single_line()),
            Some(row) => format!("{element} in row [{}]", row.to_single_line()),
            None => element.to_string(),
        };
    let descriptions: Vec<_> = elements.into_iter().map(describe).collect();
    if descriptions.is_empty() { "none".into() } else { descriptions.join("; ") }
}
