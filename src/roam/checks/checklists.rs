//! Rows that can be ticked off: a tick marks one row, and the count, filters and clearing follow it.

use super::{entries::Lines, get_active_region};
use crate::{
    interaction::{ElementRef, Interaction, error_detection::find_app_error},
    page::{Element, LocatorHints, Page},
    roam::{
        probe_context::ProbeContext,
        violation::{Violation, build_text_locator},
    },
    semantics::{items, words},
    session::{ActionEffect, Result},
    trace::{AssertedState, Assertion},
};

const OPEN: [&str; 7] = ["active", "open", "pending", "to do", "todo", "remaining", "incomplete"];
const DONE: [&str; 4] = ["completed", "complete", "done", "finished"];
/// The middle line is the one that gets ticked.
pub const TICKED: [bool; 3] = [false, true, false];
const UNTICKED: [bool; 3] = [true, false, true];

type Test = fn(Element<'_>) -> bool;
/// Controls that narrow the list, with the lines that each leaves.
const VIEWS: [(Test, [bool; 3]); 3] = [
    (|it| !it.is_field() && words::is_one_of(&name_of(it), &OPEN), UNTICKED),
    (|it| !it.is_field() && words::is_one_of(&name_of(it), &DONE), TICKED),
    (
        |it| {
            words::contains_any_phrase(it.label(), &["clear", "delete", "remove"])
                && words::contains_any_phrase(it.label(), &DONE)
        },
        UNTICKED,
    ),
];

/// Its label without a count.
fn name_of(control: Element<'_>) -> String {
    control.label().trim_end_matches(|it: char| it.is_ascii_digit() || "() ".contains(it)).into()
}

fn tick_box(row: Element<'_>) -> Option<Element<'_>> {
    row.controls().find(|it| it.role == "checkbox")
}

/// A control outside the rows.
fn control<'p>(page: &'p Page, fits: impl Fn(Element) -> bool) -> Option<Element<'p>> {
    let is_in_row = |it: Element| {
        it.ancestors().any(|it| it.is_item() && tick_box(it).is_some() && !it.text().is_empty())
    };
    get_active_region(page).controls().find(|it| !it.disabled && fits(*it) && !is_in_row(*it))
}

/// A box that only selects its row leaves the words as they are.
pub fn is_done(lines: &Lines, page: &Page) -> bool {
    lines.row(page, 1).is_some_and(|row| row.subtree().any(|it| it.struck))
}

pub async fn check(roamer: &mut ProbeContext<'_>) -> Result<()> {
    let Some(lines) = tick(roamer).await? else { return Ok(()) };
    roamer.record_feature("A row can be ticked off".into());
    let page = roamer.get_page().await?;
    if !is_done(&lines, &page) {
        return Ok(());
    }
    if lines.are_kept {
        roamer.reload_page().await?;
        expect_ticks(roamer, &lines, "Reloading the page", TICKED).await?;
    }
    untick(roamer, &lines).await?;
    for (is_view, listed) in VIEWS {
        if control(&page, is_view).is_none() {
            continue;
        }
        let Some(lines) = tick(roamer).await? else { return Ok(()) };
        // Its label may have a count.
        let page = roamer.get_page().await?;
        let Some(view) = control(&page, is_view) else { continue };
        let effect = roamer
            .perform_interaction(&ElementRef::from_element(&page, view), Interaction::Click)
            .await?;
        let is_undone = effect.has_suppressed_write
            || effect.after.find_dialog().is_some()
            || effect.dialogs.iter().any(|it| !it.accepted);
        let deed = format!("\"{}\"", name_of(view));
        if !is_undone && lines.expect(roamer, &deed, listed).await? {
            roamer.record_feature(format!("{deed} leaves the right rows"));
            check_count_stays(roamer, &lines, &deed, &effect).await?;
            if words::is_one_of(&name_of(view), &OPEN) {
                tick_in_view(roamer, &lines, &deed).await?;
                let page = roamer.get_page().await?;
                if let Some(all) =
                    control(&page, |it| !it.is_field() && words::is_one_of(&name_of(it), &["all"]))
                {
                    roamer
                        .perform_interaction(
                            &ElementRef::from_element(&page, all),
                            Interaction::Click,
                        )
                        .await?;
                    lines.expect(roamer, &format!("\"All\" after {deed}"), [true; 3]).await?;
                }
            }
            if words::contains_any_phrase(&deed, &["clear", "delete", "remove"]) {
                lines.expect_after_reload(roamer, &deed, listed).await?;
            }
        }
    }
    let is_for_all = |it: Element| {
        let wording = format!("{} {}", it.label(), words::split_camel_case(&it.hints));
        it.role == "checkbox" && words::contains_any_phrase(&wording, &["all"])
    };
    if let Some(all) = control(&page, is_for_all).filter(|it| it.checked == Some(false))
        && let Some(lines) = tick(roamer).await?
    {
        let effect = roamer
            .perform_interaction(&ElementRef::from_element(&page, all), Interaction::Click)
            .await?;
        let name = Some(all.label()).filter(|it| (1..30).contains(&it.len())).unwrap_or("Tick all");
        let deed = format!("\"{name}\"");
        // A box that ticks nothing may be a switch such as "Show all".
        let ticks = [0, 2].map(|at| lines.row(&effect.after, at).and_then(tick_box)?.checked);
        let says_so = words::contains_any_phrase(
            &format!("{} {}", all.label(), all.hints),
            &["mark all", "toggle all"],
        );
        if (ticks.contains(&Some(true)) || says_so)
            && expect_ticks(roamer, &lines, &deed, [true; 3]).await?
        {
            if lines.are_kept {
                roamer.reload_page().await?;
                expect_ticks(roamer, &lines, &format!("Reloading after {deed}"), [true; 3]).await?;
            }
            let page = roamer.get_page().await?;
            if let Some(all) = control(&page, is_for_all).filter(|it| it.checked == Some(true)) {
                roamer
                    .perform_interaction(&ElementRef::from_element(&page, all), Interaction::Click)
                    .await?;
                expect_ticks(roamer, &lines, &format!("Undoing {deed}"), [false; 3]).await?;
            }
        }
    }
    Ok(())
}

/// Among the open rows, the last line has another place than in the whole list.
async fn tick_in_view(roamer: &mut ProbeContext<'_>, lines: &Lines, view: &str) -> Result<()> {
    let page = roamer.get_page().await?;
    let Some(tick) = lines.row(&page, 2).and_then(tick_box) else { return Ok(()) };
    let effect = roamer
        .perform_interaction(&ElementRef::from_element(&page, tick), Interaction::Click)
        .await?;
    // A row that was just ticked may stay in sight.
    let is_ticked =
        lines.row(&effect.after, 2).and_then(tick_box).is_some_and(|it| it.checked == Some(true));
    if !is_ticked && find_app_error(&effect, None).is_none() {
        lines.expect(roamer, &format!("Ticking a row under {view}"), [true, false, false]).await?;
    }
    Ok(())
}

async fn untick(roamer: &mut ProbeContext<'_>, lines: &Lines) -> Result<()> {
    let page = roamer.get_page().await?;
    let tick = lines.row(&page, 1).and_then(tick_box);
    let Some(tick) = tick.filter(|it| it.checked == Some(true) && !it.disabled) else {
        return Ok(());
    };
    let effect = roamer
        .perform_interaction(&ElementRef::from_element(&page, tick), Interaction::Click)
        .await?;
    if find_app_error(&effect, None).is_none()
        && expect_ticks(roamer, lines, "Unticking a row", [false; 3]).await?
        && lines.are_kept
    {
        roamer.reload_page().await?;
        expect_ticks(roamer, lines, "Reloading after unticking a row", [false; 3]).await?;
    }
    Ok(())
}

/// Hiding or clearing rows finishes nothing, so as much is left as before.
async fn check_count_stays(
    roamer: &mut ProbeContext<'_>,
    lines: &Lines,
    deed: &str,
    effect: &ActionEffect,
) -> Result<()> {
    let Some(((then, before), (line, now))) =
        count_left(&effect.before).zip(count_left(&effect.after))
    else {
        return Ok(());
    };
    let actual = format!("It said \"{then}\", and now says \"{line}\".");
    let found = lines.suspicion(
        "remaining-count-changed",
        deed,
        "keeps the count of what is left",
        "changes the count of what is left",
        actual,
    );
    if before == now {
        Ok(())
    } else {
        roamer
            .report_violation(
                found.into_bug(Assertion::Hidden { on: build_text_locator(&line, true) }),
            )
            .await
    }
}

/// Words such as "2 tasks left", and their number.
fn count_left(page: &Page) -> Option<(String, f64)> {
    let count_in = |it: Element<'_>| {
        let [amount] = &it.find_amounts()[..] else { return None };
        let is_count = amount.span.start == 0
            && words::contains_any_phrase(
                it.text(),
                &["item", "items", "task", "tasks", "todo", "todos"],
            )
            && words::contains_any_phrase(it.text(), &["left", "remaining"]);
        is_count.then(|| (it.to_single_line(), amount.value))
    };
    let remarks = page.root().text_elements().flat_map(|it| it.self_and_ancestors().take(2));
    remarks.filter(|it| it.text().len() < 30).find_map(count_in)
}

/// Enters three lines and ticks the middle one. `None` if that cannot be done, or showed a fault.
pub async fn tick(roamer: &mut ProbeContext<'_>) -> Result<Option<Lines>> {
    let Some(lines) = Lines::enter(roamer).await? else { return Ok(None) };
    let page = roamer.get_page().await?;
    let Some(tick) = lines.row(&page, 1).and_then(tick_box).filter(|it| it.checked == Some(false))
    else {
        return Ok(None);
    };
    let effect = roamer
        .perform_interaction(&ElementRef::from_element(&page, tick), Interaction::Click)
        .await?;
    let is_refused = effect.has_suppressed_write || find_app_error(&effect, None).is_some();
    if is_refused || effect.after.find_dialog().is_some() || lines.row(&effect.after, 1).is_none() {
        return Ok(None);
    }
    Ok(expect_ticks(roamer, &lines, "Ticking a row", TICKED).await?.then_some(lines))
}

/// Whether just these lines are ticked. A wrong count is reported too, but stops nothing.
pub async fn expect_ticks(
    roamer: &mut ProbeContext<'_>,
    lines: &Lines,
    deed: &str,
    ticked: [bool; 3],
) -> Result<bool> {
    let page = roamer.get_page().await?;
    roamer.record_check(deed);
    for (index, (word, is_ticked)) in lines.words.iter().zip(ticked).enumerate() {
        let Some((row, tick)) = lines.row(&page, index).and_then(|it| Some((it, tick_box(it)?)))
        else {
            return Ok(false);
        };
        let wish = LocatorHints {
            scope: Some(row.element_id()),
            key: Some(word.clone()),
            ..LocatorHints::default()
        };
        let on = roamer.session.generate_locator(tick.element_id(), &wish).await?;
        let mut check = Assertion::State { on, state: AssertedState::Checked, negated: !is_ticked };
        roamer.session.parameterize_assertion(&mut check);
        if !roamer.record_assertion(check.clone()).await? {
            let actual = format!("\"{word}\" is {}ticked.", if is_ticked { "not " } else { "" });
            let found = lines.suspicion(
                "checked-state-wrong",
                deed,
                "leaves the right rows ticked",
                "leaves the wrong rows ticked",
                actual,
            );
            return roamer.report_violation(found.into_bug(check)).await.map(|()| false);
        }
    }
    if let Some(row) = lines.row(&page, 0) {
        check_remaining(roamer, row).await?;
    }
    Ok(true)
}

/// A count such as "2 tasks left" is that of the unticked rows in this row's list.
/// Returns the words and the right number if it is not.
pub fn miscount(row: Element<'_>) -> Option<(String, usize)> {
    let (page, rows) = (row.page, items::get_sibling_rows(row));
    let ticks: Vec<_> = rows.iter().filter_map(|row| tick_box(*row)?.checked).collect();
    let boxes = page.root().controls().filter(|it| it.role == "checkbox").count();
    // One more may tick them all. Beyond that, the count may cover other lists too.
    if ticks.len() != rows.len() || boxes > ticks.len() + 1 || super::forms::has_pages(page) {
        return None;
    }
    let open = ticks.iter().filter(|is_ticked| !**is_ticked).count();
    let (line, said) = count_left(page)?;
    (said != open as f64).then_some((line, open))
}

pub async fn check_remaining(roamer: &mut ProbeContext<'_>, row: Element<'_>) -> Result<()> {
    let Some((line, open)) = miscount(row) else { return Ok(()) };
    let found = Violation::warning(
        "remaining-count-wrong",
        format!("{} remaining", ProbeContext::format_page_url(row.page)),
        "The count of what is left is wrong".into(),
        "The count of what is left is that of the unticked rows",
        format!("It says \"{line}\", and {open} rows are not ticked."),
    );
    roamer
        .report_violation(found.into_bug(Assertion::Hidden { on: build_text_locator(&line, true) }))
        .await
}
