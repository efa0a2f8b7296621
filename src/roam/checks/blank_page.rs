//! Detects an action that leaves the page blank.

use super::{Invariant, InvariantResult};
use crate::{
    page::Element,
    roam::{probe_context::ProbeContext, replay::wait_until_rendered, violation::Violation},
    semantics::availability::{is_blank, is_content_blank},
    session::{ActionEffect, Result, SettleMode},
    trace::{Assertion, Locator, LocatorPart, PageErrorKind, TextMatch},
};

pub const WATCHER: Invariant = Invariant {
    kind: "blank-page",
    title: "No action leaves the page blank",
    evaluate: |roamer, effect| Box::pin(evaluate_effect(roamer, effect)),
};

/// Matches the innermost elements that have content, and controls and images.
const CONTENT_SELECTOR: &str = "body :not(:has(*), :empty), input, button, a, img";

fn build_locator(selector: &str) -> Locator {
    Locator(vec![LocatorPart::Css { selector: selector.into() }])
}

/// Returns a check that the page shows anything, which fails on the current page.
async fn build_content_check(roamer: &mut ProbeContext<'_>) -> Result<Assertion> {
    let on = build_locator(CONTENT_SELECTOR)
        .then(LocatorPart::Visible)
        .then(LocatorPart::Nth { index: 0 });
    let has_element = Assertion::Visible { on };
    // An element that holds only white space may still have a size.
    let has_text = Assertion::Text {
        on: build_locator("body"),
        text: "".into(),
        text_match: TextMatch::Exact,
        negated: true,
    };
    Ok(if roamer.session.evaluate_assertion(&has_element).await? { has_text } else { has_element })
}

async fn evaluate_effect(
    roamer: &mut ProbeContext<'_>,
    effect: &ActionEffect,
) -> Result<InvariantResult> {
    let Some(control) = effect.acted_on.and_then(|key| effect.before.find(key)) else {
        return Ok(None);
    };
    if !is_content_blank(&effect.after) || is_content_blank(&effect.before) {
        return Ok(Some(Vec::new()));
    }
    // A failed request and an exception are reported as such.
    let has_thrown = roamer.session.observed_events().page_errors.iter().any(|problem| {
        problem.kind == PageErrorKind::Exception && problem.message.contains("Error")
    });
    let closes_overlay = control.self_and_ancestors().any(|owner: Element| {
        (owner.is_message() || owner.is_dialog()) && owner.text() == effect.before.root().text()
    });
    if has_thrown
        || closes_overlay
        || effect.rejection.is_some()
        || effect.has_suppressed_write
        || effect.downloaded
        || effect.opened_tab
        || roamer.session.has_blocked_resources()
    {
        return Ok(None);
    }
    wait_until_rendered(&mut roamer.session).await?;
    let page = roamer.session.take_settled_snapshot(SettleMode::Extended).await?;
    if !is_content_blank(&page) {
        return Ok(Some(Vec::new()));
    }
    let label = control.label();
    let build_suspicion = |actual: &str| {
        let title = format!("\"{label}\" leaves the page blank");
        Violation::warning(
            "page-left-blank",
            label,
            title,
            format!("The page has content after \"{label}\""),
            actual,
        )
    };
    let main_check = Assertion::Text {
        on: build_locator("main, [role=main]"),
        text: "".into(),
        text_match: TextMatch::Exact,
        negated: true,
    };
    let has_main = page.elements().filter(|element| element.role == "main").count() == 1;
    let is_main_empty = has_main && !roamer.session.evaluate_assertion(&main_check).await?;
    let suspicion = if is_blank(&page) {
        build_suspicion("The page shows nothing.").into_bug(build_content_check(roamer).await?)
    } else if is_main_empty {
        build_suspicion("The main area of the page is empty.").into_bug(main_check)
    } else {
        build_suspicion("The page shows only its header, navigation or footer.")
    };
    Ok(Some(vec![suspicion]))
}
