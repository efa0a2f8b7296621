//! A delete removes that record and nothing else, and a cancelled one removes nothing.

mod record;
mod several;
mod ways;

pub use self::ways::{deletes_row, names_only_row};

use self::record::Record;

use super::Probe;
use crate::{
    interaction::{ElementRef, Interaction, error_detection::find_app_error, find_confirmation},
    page::{Element, Page},
    roam::{
        probe_context::ProbeContext,
        violation::{Violation, build_text_locator},
    },
    semantics::{
        controls, items,
        lexicon::form_feedback::{DEFERRALS, DELAY_UNITS},
        resolution::find_best_element,
        words::{self, TextQuery},
    },
    session::{ActionEffect, Result},
    trace::{Assertion, Locator, LocatorPart, RecordedRequest},
};

pub const PROBE: Probe = Probe {
    kind: "delete",
    title: "A delete removes that record and no other",
    topics: "delete record data",
    find_candidates: ways::find_candidates,
    run: |roamer, control| Box::pin(run(roamer, control)),
};

pub const DECLINING: [&str; 3] = ["cancel", "no", "keep"];
const MAX_FEEDBACK_ELEMENT_COUNT: usize = 8;
const CONFIRMING: [&str; 4] = ["delete", "yes", "confirm", "ok"];

/// Two buttons that took the place of the one that was pressed, of which one backs out.
fn question_in_place(effect: &ActionEffect) -> Option<Element<'_>> {
    let changes = effect.get_changes();
    let buttons: Vec<_> = changes.appeared.into_iter().filter(|it| it.role == "button").collect();
    let [one, other] = buttons[..] else { return None };
    let declines = |it: &Element| words::contains_any_phrase(it.label(), &DECLINING);
    (!effect.wrote && buttons.iter().any(declines)).then(|| one.find_common_ancestor(other))
}

/// The control with the first of these answers, if the action led to a question.
pub fn answer(effect: &ActionEffect, answers: &[&str]) -> Option<ElementRef> {
    let area = find_confirmation(effect).or_else(|| question_in_place(effect))?;
    let found = answers.iter().find_map(|answer| {
        find_best_element(area.controls().filter(|it| !it.is_field()), 0.6, |it| {
            controls::score_element(it, &TextQuery::new(answer))
        })
    });
    Some(ElementRef::from_element(&effect.after, found?))
}

/// It was not done, or is still waiting for an answer.
pub fn is_refused(effect: &ActionEffect) -> bool {
    effect.has_suppressed_write
        || find_app_error(effect, None).is_some()
        || effect.after.find_dialog().is_some()
        || effect.dialogs.iter().any(|it| !it.accepted)
}

/// Returns whether the app announced that it deletes later, or offered to undo. `question` is the
/// text of the confirmation that it asked for.
pub fn is_deferred(roamer: &ProbeContext<'_>, effect: &ActionEffect, question: &str) -> bool {
    let appeared = effect.get_changes().appeared;
    // Another page has text of its own, which says nothing about the delete.
    let is_feedback = |element: &&Element| {
        effect.before.url == effect.after.url && appeared.len() <= MAX_FEEDBACK_ELEMENT_COUNT
            || element.self_and_ancestors().any(Element::is_message)
    };
    let alerts = effect.dialogs.iter().filter(|dialog| dialog.kind == "alert");
    let mut feedback =
        (appeared.iter().filter(is_feedback).map(|element| element.to_single_line()))
            .chain(alerts.map(|alert| alert.message.to_string()))
            .chain(effect.settle_result.transient_text.iter().cloned());
    let mut questions =
        effect.dialogs.iter().map(|dialog| dialog.message.to_string()).chain([question.into()]);
    let is_queued = |(_, request): &(String, RecordedRequest)| request.status == Some(202);
    feedback.any(|text| words::contains_any_phrase(&text, DEFERRALS))
        || questions.any(|text| {
            words::contains_any_phrase(&text, DELAY_UNITS)
                && !words::contains_any_phrase(&text, &["ago"])
        })
        || roamer.session.observed_events().requests.iter().any(is_queued)
}

/// Rows that roaming entered on this page were deleted and judged, so a fault has been reported already.
pub fn note_tried(roamer: &mut ProbeContext<'_>, page: &Page) {
    roamer.seen.insert(format!("deleted on {}", ProbeContext::format_page_url(page)));
}

async fn run(roamer: &mut ProbeContext<'_>, control: ElementRef) -> Result<()> {
    let Some(record) = Record::of(&control) else { return Ok(()) };
    let Some(mut effect) = ask_after_declining(roamer, &record).await? else { return Ok(()) };
    // A question that names other records has warned that they go too.
    let question = find_confirmation(&effect).map(|it| it.text().to_owned()).unwrap_or_default();
    if let Some(confirm) = answer(&effect, &CONFIRMING) {
        effect = roamer.perform_interaction(&confirm, Interaction::Click).await?;
    }
    if is_refused(&effect) {
        return Ok(());
    }
    roamer.record_check(&format!("Delete \"{}\"", record.title));
    if is_deferred(roamer, &effect, &question) {
        record.check_others_stay(roamer, &effect.after, &question).await?;
        return roamer.discover_page().await;
    }
    let Some(page) = record.judge(roamer, &mut effect, &question).await? else { return Ok(()) };
    // A count that did not fit before is about rows that a filter hides.
    let is_left = |it: &Element| it.is_similar_to(record.row) && !items::is_site_chrome(*it);
    if let Some(left) = page.visible_elements().find(is_left)
        && super::checklists::miscount(record.row).is_none()
    {
        super::checklists::check_remaining(roamer, left).await?;
    }
    roamer.record_feature(format!("A record on {} can be deleted", record.place));
    if control.element().is_field() {
        let url = page.url.clone();
        roamer.defer_without_control(1.0, move |roamer| {
            Box::pin(several::check(roamer, url.clone()))
        });
    }
    if effect.wrote { roamer.discover_without_path().await } else { roamer.discover_page().await }
}

/// Asks for the delete. If that brings a question, it first says no, and sees that the record stays.
async fn ask_after_declining(
    roamer: &mut ProbeContext<'_>,
    record: &Record<'_>,
) -> Result<Option<ActionEffect>> {
    let Some(asked) = ways::ask(roamer, record.control, Interaction::ClickAndDecline).await? else {
        return Ok(None);
    };
    let declined = match answer(&asked, &DECLINING) {
        Some(cancel) => roamer.perform_interaction(&cancel, Interaction::Click).await?,
        None if asked.dialogs.iter().any(|it| !it.accepted) => asked,
        None => return Ok(Some(asked)),
    };
    let page = match declined.wrote || declined.has_loaded_page() {
        true => Some(roamer.open_url(&record.control.page.url).await?.after),
        false => {
            Some(declined.after).filter(|it| record.has_own_control && it.find_dialog().is_none())
        }
    };
    if page.is_some_and(|page| !record.is_on(&page)) {
        let found = Violation::warning(
            "cancelled-delete-applied",
            format!("{} cancel", record.place),
            "Cancelling a delete deletes the record".into(),
            format!("\"{}\" stays after its delete is cancelled", record.title),
            "It is gone.",
        );
        let on = in_row(record.row, &record.title);
        return roamer
            .report_violation(found.expect_unchanged(Assertion::Visible { on }))
            .await
            .map(|()| None);
    }
    let control = roamer.restore_task_state().await?;
    ways::ask(roamer, &control, Interaction::Click).await
}

/// The title in a row like this one, and not in a message or another list.
fn in_row(row: Element<'_>, title: &str) -> Locator {
    let is_shared = items::get_sibling_rows(row).into_iter().all(|it| it.is_similar_to(row));
    let class = row.classes.split(' ').next().filter(|it| {
        is_shared && !it.is_empty() && it.chars().all(|it| it.is_ascii_alphabetic() || it == '-')
    });
    let rows = LocatorPart::Css {
        selector: format!(
            "{}{}",
            row.tag,
            class.map_or(String::new(), |class| format!(".{class}"))
        )
        .into(),
    };
    Locator([rows].into_iter().chain(build_text_locator(title, false).0).collect())
}
