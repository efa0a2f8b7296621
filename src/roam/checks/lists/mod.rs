//! Holds a list's search, filters, order and pages against its rows and against each other.
//!
//! Real lists search fields that they do not show and sort by keys of their own, so a probe first
//! learns what a control does to this list, and calls a bug only what contradicts that.

pub mod counts;
pub mod facets;
pub mod filtering;
pub mod labels;
pub mod listing;
pub mod opposites;
mod order;
pub mod page_size;
pub mod paging;
pub mod searching;
pub mod sorting;
pub mod tabs;

use self::listing::Collection;

use super::get_active_region;
use crate::{
    interaction::{ElementRef, Interaction},
    page::Element,
    roam::{probe_context::ProbeContext, replay::ReplayStep, violation::Violation},
    semantics::{regions, words},
    session::{Result, fail},
    trace::{Action, Assertion, Locator, LocatorPart},
};

/// The controls that stand outside the rows.
fn controls_around<'p>(rows: &[Element<'p>]) -> impl Iterator<Item = Element<'p>> + use<'p> {
    let span = rows[0].index..rows[rows.len() - 1].end();
    get_active_region(rows[0].page)
        .controls()
        .filter(move |it| !span.contains(&it.index) && !it.disabled)
}

/// A control's name with the words of its markup.
fn wording_of(control: Element<'_>) -> String {
    let markup = words::split_camel_case(&format!("{} {}", control.hints, control.classes));
    format!("{} {} {} {markup}", control.label(), control.placeholder, control.tooltip)
}

/// Works a control of the list, and reads the list again.
async fn work(
    roamer: &mut ProbeContext<'_>,
    list: &Collection,
    spot: &ElementRef,
    deed: Interaction,
) -> Result<Collection> {
    let mut effect = roamer.perform_interaction(spot, deed).await?;
    let mut now = list.now(roamer).await?;
    if now.names() == list.names() && !effect.has_loaded_page() {
        roamer.wait_for_delayed_effect(&mut effect).await?;
        now = list.now(roamer).await?;
    }
    let may_be_held =
        effect.has_suppressed_write || effect.wrote && !roamer.environment.scenario.disposable;
    if may_be_held || effect.rejection.is_some() || roamer.session.has_blocked_resources() {
        fail!("the list did not get its answer");
    }
    Ok(now)
}

/// The button that puts a field's value to work.
fn apply_button(field: Element<'_>) -> Option<Element<'_>> {
    const APPLY: [&str; 9] =
        ["apply", "filter", "search", "go", "show", "sort", "find", "ok", "refresh"];
    regions::find_form(field).controls().find(|it| {
        it.role == "button"
            && it.expanded.is_none()
            && it.find_column_header().is_none()
            && words::tokenize_text(it.label())
                .first()
                .is_some_and(|first| APPLY.contains(&&**first))
    })
}

/// Picks an option of a `<select>`, or with none presses the control, and applies it if that takes a button.
async fn choose(
    roamer: &mut ProbeContext<'_>,
    list: &Collection,
    control: &ElementRef,
    option: Option<&str>,
) -> Result<Collection> {
    let deed = option.map_or(Interaction::Click, |option| Interaction::Set(option.into()));
    let now = work(roamer, list, control, deed).await?;
    if now.names() != list.names() || !control.element().is_field() {
        return Ok(now);
    }
    let control = roamer.find_element(control).await?;
    match apply_button(control.element()) {
        Some(button) => {
            work(roamer, &now, &ElementRef::from_element(&control.page, button), Interaction::Click)
                .await
        }
        None => Ok(now),
    }
}

/// Reports that a row which `earlier` showed is wrongly missing or back. The spec looks the row up
/// there first, so that it cannot fail merely because fresh data lacks the row.
async fn suspect_about(
    roamer: &mut ProbeContext<'_>,
    earlier: &Collection,
    name: &str,
    suspicion: Violation,
) -> Result<()> {
    suspect_about_row(roamer, earlier, (name, earlier.row(name)), suspicion).await
}

async fn suspect_about_row(
    roamer: &mut ProbeContext<'_>,
    earlier: &Collection,
    (name, row): (&str, Locator),
    suspicion: Violation,
) -> Result<()> {
    let on = row.then(LocatorPart::Nth { index: 0 });
    let beat =
        ReplayStep::from_action(format!("Scroll to \"{name}\""), Action::ScrollIntoView { on });
    roamer.navigator.path.insert(earlier.seen_at, beat);
    roamer.navigator.probe_start_index = roamer.navigator.probe_start_index.min(earlier.seen_at);
    let outcome = roamer.report_violation(suspicion).await;
    roamer.navigator.path.remove(earlier.seen_at);
    outcome
}

/// Offers the steps so far as a passing spec, which these checks end.
async fn offer_feature(
    roamer: &mut ProbeContext<'_>,
    name: String,
    checks: impl IntoIterator<Item = Assertion>,
) -> Result<()> {
    for check in checks {
        roamer.record_assertion(check).await?;
    }
    roamer.record_feature(name);
    Ok(())
}
