//! Saying no to a question, such as whether to delete all, leaves the records as they are.

use super::{deleting::DECLINING, lists::listing::main_rows};
use crate::{
    guard::classify_risk,
    page::Element,
    roam::{
        probe_context::ProbeContext,
        violation::{Violation, build_text_locator},
    },
    semantics::{items, words},
    session::{ActionEffect, Result},
    trace::Assertion,
};

/// The way out of a dialog that asks about a delete.
pub fn declines(control: Element<'_>) -> bool {
    let deletes = |it: Element| classify_risk(it.label()) == Some("delete");
    words::is_one_of(control.label(), &DECLINING)
        && control
            .ancestors()
            .find(|it| it.is_dialog())
            .is_some_and(|it| it.controls().any(deletes))
}

/// `effect` is that of pressing `control`, which may have been a no, or have asked and got one.
pub async fn check(
    roamer: &mut ProbeContext<'_>,
    control: Element<'_>,
    effect: &ActionEffect,
) -> Result<()> {
    if !declines(control) && effect.dialogs.iter().all(|it| it.accepted) {
        return Ok(());
    }
    roamer.record_check("Say no to a question");
    // The rows lie behind the dialog, on the page that it was opened from.
    let titles =
        control.page.visible_elements().filter(|it| it.is_item() && !items::is_site_chrome(*it));
    let mut titles = titles
        .filter(|it| !it.self_and_ancestors().any(Element::is_dialog))
        .map(items::get_item_title);
    let is_lost = |title: &String| {
        title.contains(char::is_alphabetic) && !effect.after.text().contains(title)
    };
    let has_emptied =
        effect.wrote && !effect.has_suppressed_write && main_rows(&effect.after).is_none();
    let Some(title) = titles.find(is_lost).filter(|_| has_emptied) else { return Ok(()) };
    let found = Violation::warning(
        "declined-delete-applied",
        format!("{} declined", ProbeContext::format_page_url(control.page)),
        "Saying no to a delete deletes all the same".into(),
        format!("\"{title}\" stays when the answer is no"),
        "It is gone.",
    );
    roamer
        .report_violation(
            found.expect_unchanged(Assertion::Visible { on: build_text_locator(&title, false) }),
        )
        .await
}
