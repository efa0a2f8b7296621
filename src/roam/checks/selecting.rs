//! The box in a table's header ticks every row.

use super::{Candidate, Probe, lists::listing::main_rows};
use crate::{
    interaction::{ElementRef, Interaction},
    page::{Element, LocatorHints, Page},
    roam::{probe_context::ProbeContext, violation::Violation},
    scenario::Scenario,
    semantics::items,
    session::Result,
    trace::{AssertedState, Assertion},
};

pub const PROBE: Probe = Probe {
    kind: "selection",
    title: "The box that selects all rows does",
    topics: "select all bulk list",
    find_candidates,
    run: |roamer, all| Box::pin(run(roamer, all)),
};

/// Each row's box in the header's column.
fn boxes_under<'p>(all: Element<'p>, rows: &[Element<'p>]) -> Vec<Element<'p>> {
    let header =
        all.self_and_ancestors().find(|it| it.role == "columnheader" && it.text().is_empty());
    let is_under = |it: &Element| {
        it.role == "checkbox"
            && !it.disabled
            && header.is_some()
            && it.find_column_header() == header
    };
    rows.iter().filter_map(|row| row.controls().find(is_under)).collect()
}

fn find_candidates<'p>(page: &'p Page, _: &Scenario) -> Vec<Candidate<'p>> {
    let Some(rows) = main_rows(page) else { return Vec::new() };
    let is_for_all = |it: &Element<'p>| {
        it.checked == Some(false) && it.index < rows[0].index && boxes_under(*it, &rows).len() > 1
    };
    let all = page.root().controls().find(is_for_all);
    Vec::from_iter(all.map(|control| Candidate {
        control,
        key: ProbeContext::format_page_url(page),
        priority: 0.7,
    }))
}

async fn run(roamer: &mut ProbeContext<'_>, all: ElementRef) -> Result<()> {
    let mut effect = roamer.perform_interaction(&all, Interaction::Click).await?;
    let unticked = |page| {
        let rows = main_rows(page)?;
        let all = all.element().element_id();
        let all = Page::find(page, all).filter(|it| it.checked == Some(true))?;
        boxes_under(all, &rows)
            .into_iter()
            .rfind(|it| it.checked == Some(false))
            .map(Element::element_id)
    };
    let first_look = effect.after.clone();
    if unticked(&first_look).is_some() {
        roamer.wait_for_delayed_effect(&mut effect).await?;
    }
    let address = ProbeContext::format_page_url(&all.page);
    roamer.record_check(&format!("Select all rows of {address}"));
    let left = unticked(&effect.after).and_then(|key| effect.after.find(key));
    let Some((left, row)) = left
        .filter(|_| !effect.has_suppressed_write)
        .and_then(|it| Some((it, items::find_enclosing_item(it)?)))
    else {
        return Ok(());
    };
    let title = items::get_item_title(row);
    let found = Violation::warning(
        "select-all-incomplete",
        &address,
        format!("Selecting all rows of {address} leaves one out"),
        format!("Selecting all rows of {address} ticks each"),
        format!("\"{title}\" is not ticked."),
    );
    let wish =
        LocatorHints { scope: Some(row.element_id()), key: Some(title), ..LocatorHints::default() };
    let on = roamer.session.generate_locator(left.element_id(), &wish).await?;
    roamer
        .report_violation(found.into_bug(Assertion::State {
            on,
            state: AssertedState::Checked,
            negated: false,
        }))
        .await
}
