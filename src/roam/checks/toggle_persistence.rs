//! A control that switches a record's state, such as "Star" or "Close issue", does so for good.

use crate::{
    interaction::{ElementRef, error_detection::find_app_error},
    page::{Element, Page, PageChanges},
    roam::{
        normalization::strip_digits,
        probe_context::ProbeContext,
        violation::{Violation, build_text_locator},
    },
    semantics::{items, words},
    session::{ActionEffect, Result},
    trace::{Assertion, RecordedRequest},
};

/// Once pressed, each gives way to its opposite. "Un" may stand before it.
const TWO_WAY: [&str; 11] = [
    "star",
    "follow",
    "watch",
    "pin",
    "lock",
    "like",
    "close",
    "reopen",
    "favorite",
    "favourite",
    "bookmark",
];
/// These may rightly change nothing on the page.
const ONE_WAY: [&str; 10] = [
    "mark",
    "subscribe",
    "archive",
    "enable",
    "disable",
    "activate",
    "deactivate",
    "publish",
    "block",
    "resolve",
];
/// Closing one of these is no change of a record.
const OF_THE_PAGE: [&str; 8] =
    ["banner", "dialog", "menu", "message", "notice", "notification", "panel", "sidebar"];

fn verb_of(control: Element<'_>) -> String {
    let first = words::tokenize_text(control.label()).into_iter().next().unwrap_or_default();
    first.strip_prefix("un").unwrap_or(&first).into()
}

/// Looking at a message again marks it as read.
fn is_fleeting(control: Element<'_>) -> bool {
    words::contains_any_phrase(control.label(), &["unread", "unseen", "new"])
}

pub fn is_switch(control: Element<'_>) -> bool {
    let (verb, label) = (verb_of(control), control.label());
    let closes_view = verb == "close"
        && (words::tokenize_text(label).len() == 1
            || words::contains_any_phrase(label, &OF_THE_PAGE));
    (TWO_WAY.contains(&&*verb)
        || ONE_WAY.contains(&&*verb)
        || words::contains_any_phrase(label, &["set as default", "make default"]))
        && !closes_view
        && !is_fleeting(control)
        && !control.is_field()
}

/// What a write did to a page, less the message about it.
fn has_changed(before: &Page, after: &Page) -> bool {
    let is_content = |it: &Element| {
        !it.self_and_ancestors().any(Element::is_message)
            && !words::contains_any_phrase(it.text(), &["ago", "now"])
    };
    let changes = PageChanges::from_snapshots(before, after);
    changes.reordered || changes.appeared.iter().chain(&changes.removed).any(is_content)
}

/// A count beside such a switch, as in "Inbox 3", shows that it had something to do.
fn unread_count(control: Element<'_>) -> Option<Element<'_>> {
    let is_count = |it: &Element| {
        it.has_count_suffix()
            && words::contains_any_phrase(it.label(), &["inbox", "unread", "notifications"])
            && it.label().contains(|it: char| ('1'..='9').contains(&it))
    };
    let marks_all = words::contains_any_phrase(control.label(), &["all read", "all as read"]);
    control.page.root().controls().find(is_count).filter(|_| marks_all)
}

/// `effect` runs from before the press to after any question about it.
pub async fn check(
    roamer: &mut ProbeContext<'_>,
    spot: &ElementRef,
    effect: &ActionEffect,
) -> Result<()> {
    let (control, before) = (spot.element(), &effect.before);
    let is_taken =
        effect.wrote && !effect.has_suppressed_write && find_app_error(effect, None).is_none();
    // A POST may only fetch something to show.
    let updates =
        |(_, it): &(String, RecordedRequest)| ["PUT", "PATCH", "DELETE"].contains(&&*it.method);
    let is_update =
        roamer.session.observed_events().requests.iter().any(updates) && !is_fleeting(control);
    if !is_taken
        || !is_switch(control) && !is_update
        || effect.after.find_dialog().is_some()
        || before.find_dialog().is_some()
        || before.url != effect.after.url
        || roamer.is_post_response()
    {
        return Ok(());
    }
    let page = if effect.has_loaded_page() {
        effect.after.clone()
    } else {
        roamer.reload_page().await?.after
    };
    let label = strip_digits(control.label().trim_matches(|it: char| !it.is_alphanumeric()));
    roamer.record_check(&format!("See that \"{label}\" lasts"));
    let Ok(same) = roamer.find_element(spot).await else { return Ok(()) };
    let looks =
        |it: Element| (it.marked, it.subtree().map(|it| it.classes.clone()).collect::<Vec<_>>());
    if has_changed(before, &page) || looks(same.element()) != looks(control) {
        return Ok(());
    }
    let changes = effect.get_changes();
    let is_gone = |it: &Element| !effect.after.text().contains(it.text());
    let undone = changes
        .removed
        .iter()
        .copied()
        .filter(|it| !it.self_and_ancestors().any(Element::is_message))
        .find(is_gone);
    let is_two_way = TWO_WAY.contains(&&*verb_of(control));
    let has_flipped = changes.removed.iter().any(|it| it.label() == control.label());
    let is_idle = !has_changed(before, &effect.after);
    let on = match undone.or(unread_count(control)) {
        // What closes a panel may also note that it did, and a reload opens it again.
        _ if !is_switch(control) && (is_idle || items::find_enclosing_item(control).is_none()) => {
            return Ok(());
        }
        _ if has_flipped || is_two_way && is_idle => {
            roamer
                .session
                .generate_locator(same.element().element_id(), &Default::default())
                .await?
        }
        Some(sign) if sign.text().contains('\n') || sign.text_elements().nth(1).is_some() => {
            let sign = roamer.find_element(&ElementRef::from_element(before, sign)).await?;
            roamer
                .session
                .generate_locator(sign.element().element_id(), &Default::default())
                .await?
        }
        Some(sign) => build_text_locator(sign.text(), true),
        None => return Ok(()),
    };
    let (code, wrong) = if is_idle {
        ("toggle-ineffective", "changes nothing")
    } else {
        ("toggle-lost-on-reload", "is undone by a reload")
    };
    let found = Violation::warning(
        code,
        format!("{label} lasts"),
        format!("\"{label}\" {wrong}"),
        format!("What \"{label}\" does is there after a reload"),
        "The app took the request, and the page is as it was before.",
    );
    roamer.report_violation(found.into_bug(Assertion::Hidden { on })).await
}
