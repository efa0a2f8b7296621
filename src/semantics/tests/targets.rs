use insta::assert_snapshot;

use super::{describe_elements, load_page, tabulate_results};
use crate::{
    scenario::language::parse_target,
    semantics::{
        controls::{RequiredCapability, resolve_controls},
        resolution::{MatchPrecision, ResolutionContext},
    },
};

fn resolve_targets(page_name: &str, capability: RequiredCapability, targets: &[&str]) -> String {
    let page = load_page(page_name);
    let context = ResolutionContext { precision: MatchPrecision::Action, ..Default::default() };
    tabulate_results(targets, |target| {
        let matches = resolve_controls(&page, &parse_target(target), capability, &context, false);
        describe_elements(matches.iter().map(|candidate| candidate.element))
    })
}

#[test]
fn resolves_synonyms_and_skips_hidden_controls() {
    let targets = ["the Login button", "the Sign in button", "Sign out", "Checkout"];
    assert_snapshot!(resolve_targets("sign_in", RequiredCapability::Click, &targets));
}

#[test]
fn resolves_buttons_by_label_and_icons_by_markup() {
    let targets = [
        "Save draft",
        "refresh",
        "Delete draft",
        "the star icon",
        "the star icon in the row of Bob",
    ];
    assert_snapshot!(resolve_targets("inbox", RequiredCapability::Click, &targets));
}

#[test]
fn resolves_fields_by_adjacent_text_and_column_header() {
    let targets =
        ["Customer", "the Reference field", "Quantity", "Quantity in the row of Nuts", "Price"];
    assert_snapshot!(resolve_targets("order_form", RequiredCapability::Field, &targets));
}

#[test]
fn resolves_native_and_custom_dropdowns() {
    let targets = ["Size", "the Speed dropdown", "Weight"];
    assert_snapshot!(resolve_targets("shipping", RequiredCapability::Field, &targets));
}
