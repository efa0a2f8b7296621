//! Describes to the guard what an action does with its element.

use crate::{
    guard::{CommandStrength, split_words},
    page::Element,
};

const MAX_BANNER_LENGTH: usize = 2000;
const CROSS_SIGNS: [&str; 5] = ["×", "✕", "✖", "x", "X"];

/// The classification of the action in progress. The default only reveals content or navigates.
#[derive(Clone, Default)]
pub struct Interaction {
    /// The label of the pressed control.
    pub label: String,
    pub command_strength: CommandStrength,
    /// It presses a control labelled "Sign in".
    pub signs_in: bool,
    /// It enters data that an autosave would store.
    pub is_entry: bool,
    /// It presses a control that may submit data, and not only reveal content.
    pub may_submit: bool,
}

/// Checks whether `control` is a link to another URL, and not one that a script handles.
pub fn is_navigation_link(control: Element<'_>, href: &str) -> bool {
    let page = control.page.url.split('#').next().unwrap_or_default();
    href.starts_with("http") && !matches!(href.strip_prefix(page), Some("" | "#" | "#!"))
}

/// Checks whether pressing `control` could do more than show or hide content.
pub fn may_submit(control: Element<'_>) -> bool {
    let only_shows = control.expanded.is_some() || control.textual || control.role == "tab";
    let closes_dialog = control.ancestors().any(|ancestor| ancestor.is_dialog())
        && matches!(&*control.label().to_lowercase(), "close" | "dismiss" | "×");
    !(is_navigation_link(control, &control.href) || only_shows || closes_dialog)
}

/// Checks whether `control` answers a cookie banner, whose "Reject all" changes no data of the app.
pub fn is_in_consent_banner(control: Element<'_>) -> bool {
    let is_about_cookies = |text: &str| text.to_lowercase().contains("cookie");
    let is_banner = |ancestor: &Element| ancestor.floating || ancestor.is_dialog();
    control
        .ancestors()
        .filter(is_banner)
        .any(|banner| banner.text().len() <= MAX_BANNER_LENGTH && is_about_cookies(banner.text()))
}

/// Checks whether `field` takes a query, which selects what is shown and is not stored.
pub fn is_search_field(field: Element<'_>) -> bool {
    let texts = [field.label(), &field.placeholder, &field.hints];
    field.role == "searchbox"
        || texts.into_iter().flat_map(split_words).any(|word| word == "search" || word == "filter")
}

/// Returns the labels inferred from the markup and position of `control`, if `labels` have no
/// word.
pub fn get_implied_labels(control: Element<'_>, labels: &[String]) -> Vec<String> {
    let is_cross = |label: &String| CROSS_SIGNS.contains(&label.trim());
    let has_word =
        labels.iter().any(|label| label.contains(char::is_alphabetic) && !is_cross(label));
    if has_word || control.is_field() {
        return Vec::new();
    }
    // An "×" icon deletes its row, but closes a dialog or a message.
    let container = control.ancestors().find(|ancestor| {
        matches!(&*ancestor.role, "row" | "listitem")
            || ancestor.is_dialog()
            || ancestor.is_message()
    });
    let is_in_row =
        container.is_some_and(|container| matches!(&*container.role, "row" | "listitem"));
    let sign = match labels.first() {
        Some(label) if is_cross(label) && is_in_row => Some("delete".to_owned()),
        Some(label) if label.trim() == "+" => Some("add".to_owned()),
        _ => None,
    };
    let hints = control.hints.split(' ').map(str::to_owned);
    hints.chain(split_words(&control.hints)).chain(sign).collect()
}
