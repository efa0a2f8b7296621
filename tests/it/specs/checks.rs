//! Passing and failing cases of every `Assertion`, on `fixtures/spec-checks.html`.

use qa::test_api::trace::{AssertedState::*, ComparisonOperator::*, TextMatch::*, *};

use super::builders::*;

const PAGE: &str = "/spec-checks.html?q=caf%C3%A9+au+lait&id=12#top";

/// Returns each assertion, and whether it is expected to pass.
fn build_cases() -> Vec<(Assertion, bool)> {
    let count =
        |compare, count| Assertion::Count { on: build_role_locator("listitem"), compare, count };
    let number = |id, decimal_comma, compare, number| {
        let pattern = r"(−?\d[\d.,]*)".into();
        Assertion::Number { on: build_css_locator(id), pattern, decimal_comma, compare, number }
    };
    let size = |label: &str| Assertion::Selected {
        on: build_css_locator("select"),
        options: vec![label.into()],
    };
    let shown = |text: &str| Assertion::DialogShown { text: text.into() };
    let mut cases = vec![
        (Assertion::Visible { on: build_text_locator("Tea") }, true),
        (Assertion::Visible { on: build_text_locator("Empty") }, false),
        (Assertion::Hidden { on: build_text_locator("Empty") }, true),
        (Assertion::Hidden { on: build_text_locator("Absent") }, true),
        (Assertion::Hidden { on: build_text_locator("Tea") }, false),
        (number("#german", true, Equal, -1299.5), true),
        (number("#german", true, Equal, 1299.5), false),
        (number("h1", false, AtLeast, 0.0), false),
        (size("Large"), true),
        (size("Small"), false),
        (shown("Saved (2)"), true),
        (shown("Saved (3)"), false),
    ];
    for (compare, holds, fails) in
        [(Less, 1, 0), (AtMost, 0, -1), (Equal, 0, 1), (AtLeast, 0, 1), (More, -1, 0)]
    {
        for (offset, outcome) in [(holds, true), (fails, false)] {
            cases.push((count(compare, (2 + offset) as usize), outcome));
            cases.push((number("#total", false, compare, 1299.5 + f64::from(offset)), outcome));
        }
    }
    for negated in [false, true] {
        cases.extend(
            build_negatable_cases(negated)
                .into_iter()
                .map(|(check, holds)| (check, holds != negated)),
        );
    }
    cases
}

fn build_negatable_cases(negated: bool) -> Vec<(Assertion, bool)> {
    let has = |id, text_match, text: &str| Assertion::Text {
        on: build_css_locator(id),
        text: text.into(),
        text_match,
        negated,
    };
    let city = |value: &str| Assertion::Value {
        on: build_label_locator("City"),
        value: value.into(),
        negated,
    };
    let is = |on, state| Assertion::State { on, state, negated };
    let url = |pattern: &str| Assertion::Url { pattern: pattern.into(), negated };
    let in_url = |text: &str| Assertion::UrlContains { text: text.into(), negated };
    let title =
        |text_match, text: &str| Assertion::Title { text: text.into(), text_match, negated };
    vec![
        (has("h1", Exact, "Your cart"), true),
        (has("h1", Exact, "cart"), false),
        (has("h1", Contains, "r cart"), true),
        (has("h1", Contains, "Cart"), false),
        (has("#total", Number, "Total: 1,299.50 EUR"), true),
        (has("#total", Number, "299.50"), false),
        (has("#total", Number, "1,299"), false),
        (city("Testville"), true),
        (city("Test"), false),
        (is(build_label_locator("Gift"), Checked), true),
        (is(build_label_locator("Express"), Checked), false),
        (is(build_button_locator("Save"), Enabled), true),
        (is(build_button_locator("Pay"), Enabled), false),
        (is(build_button_locator("Save"), Focused), true),
        (is(build_label_locator("City"), Focused), false),
        (is(build_label_locator("City"), Editable), true),
        (is(build_label_locator("Country"), Editable), false),
        (url("/spec-checks.html"), true),
        (url("/spec-*.html#top"), true),
        (url("/*?q=café au lait&id=*"), true),
        (url("/spec-checks"), false),
        (url("/checks.html"), false),
        (url("/spec-checks.html?q=*"), false),
        (url("/spec-checks.html#end"), false),
        (in_url("checks.html"), true),
        (in_url("café au lait"), true),
        (in_url("spec.checks"), false),
        (title(Exact, "Cart (12 items)"), true),
        (title(Exact, "Cart"), false),
        (title(Contains, "(12 item"), true),
        (title(Contains, "cart"), false),
        (title(Number, "12 items"), true),
        (title(Number, "2 items"), false),
    ]
}

/// Builds a trace that opens the page, then has a step for each assertion with this `outcome`.
pub fn build_assertion_trace(outcome: bool) -> Trace {
    let alert = Dialog { kind: "alert".into(), message: "".into(), accepted: true, reply: None };
    let save = Step::Action(RecordedAction {
        dialogs: vec![alert],
        ..build_click_action(build_button_locator("Save"))
    });
    let checks = build_cases().into_iter().filter(|(_, holds)| *holds == outcome);
    let checks = checks.map(|(check, _)| (format!("{check:?}"), vec![Step::Assertion(check)]));
    build_passed_trace(
        "Checks",
        [("Open".to_owned(), vec![build_goto_step(PAGE), save])].into_iter().chain(checks),
    )
}
