//! One difference between two runs, and the locators for its assertion.

use std::collections::HashSet;

use crate::{
    roam::page_digest::parse_stored_text,
    trace::{Assertion, Locator, LocatorPart, PageDigest},
};

#[derive(Debug, Clone, PartialEq)]
pub struct BaselineChange {
    /// The code of its finding.
    pub code: &'static str,

    /// The kind of change, as the end of a sentence. The same fault always has the same
    /// description.
    pub description: String,
    pub expected: String,
    /// If replays disagree on this value, the change is noise.
    pub actual: String,
    /// An assertion that holds on the baseline version of the app.
    pub assertion: Assertion,
    /// A difference in the app's data cannot explain it.
    pub is_data_independent: bool,
}

/// The keys of the changes on which replays disagreed.
pub type UnstableChangeKeys = HashSet<String>;

/// Returns the key that identifies a change, which is the same in every flow that has it.
pub fn build_change_key(digest: &PageDigest, description: &str) -> String {
    format!("{} {description}", digest.url_pattern)
}

/// Returns a locator for every visible element with `text`.
pub fn locate_all_by_text(text: &str, exact: bool) -> Locator {
    Locator(vec![LocatorPart::Text { text: parse_stored_text(text), exact }, LocatorPart::Visible])
}

pub fn locate_first_by_text(text: &str, exact: bool) -> Locator {
    locate_all_by_text(text, exact).then(LocatorPart::Nth { index: 0 })
}
