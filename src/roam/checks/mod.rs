//! One check per file. An *invariant* evaluates every action's effect; a *probe* performs actions.

mod access;
mod accounts;
mod active_item;
mod always;
mod blank_page;
mod broken_values;
mod carts;
mod checklists;
mod consistency;
mod controls;
mod crawling;
mod declining;
mod deleting;
mod details;
mod drop_downs;
mod entries;
mod error_pages;
mod exceptions;
mod failures;
mod forms;
mod inline_editing;
mod line_totals;
mod links;
mod lists;
pub mod llm_suggestions;
mod raw_text;
mod rows;
mod selecting;
mod spinners;
mod standalone_input;
mod table_totals;
mod tagging;
mod toggle_persistence;
mod totals;
mod usability;

pub use self::{access::check_lasting, forms::is_order_form};

use super::{
    identity::{Identity, has_sign_in_form, has_sign_out_control},
    probe_context::{CheckFuture, Invariant, InvariantResult, ProbeContext},
};
use crate::{
    interaction::ElementRef,
    page::{Element, Page},
    scenario::Scenario,
    semantics::{lexicon::access::GREETINGS, words},
};

pub const PROBES: &[Probe] = &[
    links::PROBE,
    crawling::PROBE,
    controls::PROBE,
    forms::PROBE,
    drop_downs::PROBE,
    accounts::PROBE,
    entries::PROBE,
    tagging::PROBE,
    carts::PROBE,
    lists::searching::PROBE,
    lists::filtering::PROBE,
    lists::labels::PROBE,
    lists::facets::PROBE,
    lists::sorting::PROBE,
    lists::paging::PROBE,
    lists::page_size::PROBE,
    lists::tabs::PROBE,
    lists::opposites::PROBE,
    usability::PHONE,
    selecting::PROBE,
    deleting::PROBE,
    access::SIGN_IN,
    access::SIGN_OUT,
];
pub const INVARIANTS: &[Invariant] = &[
    exceptions::WATCHER,
    failures::WATCHER,
    broken_values::WATCHER,
    raw_text::WATCHER,
    error_pages::WATCHER,
    blank_page::WATCHER,
    spinners::WATCHER,
    totals::WATCHER,
    line_totals::WATCHER,
    table_totals::WATCHER,
    usability::WATCHER,
    always::WATCHER,
];

pub const CONTROLS: &str = controls::PROBE.kind;
pub const DELETES: &str = deleting::PROBE.kind;
pub const FORMS: &str = forms::PROBE.kind;
pub const SIGN_IN: &str = access::SIGN_IN.kind;
pub const LINKS: &str = links::PROBE.kind;

pub struct Probe {
    pub kind: &'static str,
    pub title: &'static str,
    /// Terms by which a scenario's `areas` may refer to it.
    pub topics: &'static str,
    pub find_candidates: for<'p> fn(&'p Page, &Scenario) -> Vec<Candidate<'p>>,
    /// Runs the probe on the candidate's control, starting on its page.
    pub run: for<'a> fn(&'a mut ProbeContext<'_>, ElementRef) -> CheckFuture<'a, ()>,
}

/// A control that a probe could start from.
pub struct Candidate<'p> {
    pub control: Element<'p>,
    /// Candidates with the same key are run once.
    pub key: String,
    /// From 0 (lowest) to 1.
    pub priority: f32,
}

/// Returns the probe of `kind`, which must be that of one of [`PROBES`].
pub fn get_probe(kind: &str) -> &'static Probe {
    PROBES.iter().find(|probe| probe.kind == kind).expect("a task's kind is in `PROBES`")
}

/// Returns the part of `page` that accepts input: its dialog, or else its root.
fn get_active_region(page: &Page) -> Element<'_> {
    page.find_dialog().unwrap_or(page.root())
}

pub fn is_applicable(identity: Identity, probe: &Probe, control: Element<'_>) -> bool {
    match identity {
        Identity::ScenarioUser => probe.kind != accounts::PROBE.kind,
        Identity::Anonymous => accounts::is_for_visitors(probe, control),
        Identity::GeneratedUser => accounts::is_for_newcomers(probe, control),
    }
}

/// Returns the account names that qa signs in with.
pub fn get_account_names(scenario: &Scenario) -> Vec<&str> {
    let is_login = |label: &str| {
        words::contains_any_phrase(label, &["user", "username", "email", "login", "account"])
    };
    let named =
        scenario.data.iter().filter(|(label, _)| is_login(label)).map(|(_, value)| value.as_str());
    let typed = scenario.collect_input_values().into_iter().skip(scenario.data.len());
    named
        .chain(typed.take(2))
        .chain(
            scenario
                .secrets
                .iter()
                .filter(|secret| is_login(&secret.label))
                .map(|secret| secret.value.as_str()),
        )
        .collect()
}

/// Whether changing or deleting what is in `area` could change the account that qa is signed in with.
fn is_own_account(area: Element<'_>, scenario: &Scenario) -> bool {
    let names = get_account_names(scenario);
    let mentions_account = |text: &str| {
        names.iter().any(|name| {
            text.split_whitespace().any(|word| {
                word.trim_matches(['"', '“', '”', ',', '.', ':']).eq_ignore_ascii_case(name)
            })
        })
    };
    if area.is_item() {
        return mentions_account(area.text());
    }
    let is_in_content = |element: &Element| {
        !element.ancestors().any(|ancestor| matches!(&*ancestor.role, "banner" | "navigation"))
    };
    let heading = (0..area.end())
        .rev()
        .map(|index| area.page.get_element(index))
        .filter(|element| !element.hidden && element.is_heading())
        .filter(is_in_content)
        // The heading of a comment names its author.
        .filter(|heading| {
            !words::contains_any_phrase(heading.text(), &["ago", "commented", "wrote", "posted"])
        })
        // A greeting names the user on any page.
        .filter(|heading| !words::contains_any_phrase(heading.text(), GREETINGS))
        .take(4);
    let is_about_account = |text: &str| {
        words::contains_any_phrase(
            text,
            &[
                "my account",
                "your account",
                "account settings",
                "my profile",
                "your profile",
                "update profile",
                "save profile",
                "change password",
                "current password",
                "old password",
                "delete account",
            ],
        )
    };
    // As a field's label, "Security code" and "LinkedIn profile" are about other things.
    let is_account_heading = |text: &str| {
        is_about_account(text) || words::contains_any_phrase(text, &["profile", "security"])
    };
    let is_settings = words::contains_any_phrase(
        &area.page.url,
        &["user settings", "settings account", "account settings", "profile"],
    );
    is_settings
        || area.controls().any(|control| {
            control.textual && control.value.as_deref().is_some_and(mentions_account)
                || is_about_account(control.label())
        })
        || heading.map(Element::text).any(|text| is_account_heading(text) || mentions_account(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn probe_kinds_are_unique() {
        let kinds: std::collections::HashSet<_> = PROBES.iter().map(|probe| probe.kind).collect();
        assert_eq!(kinds.len(), PROBES.len());
    }
}
