//! A box such as "In stock (3)" leaves that many rows.

use super::{
    choose, controls_around,
    listing::{Collection, main_rows},
    paging,
};
use crate::{
    interaction::ElementRef,
    page::{Element, Page},
    roam::{
        checks::{Candidate, Probe},
        probe_context::ProbeContext,
        violation::Violation,
    },
    scenario::Scenario,
    semantics::items,
    session::Result,
    trace::ComparisonOperator,
};

pub const PROBE: Probe = Probe {
    kind: "facet",
    title: "A filter leaves as many rows as it says",
    topics: "filter filtering facet count list",
    find_candidates,
    run: |roamer, tick| Box::pin(run(roamer, tick)),
};

/// Its words and count, from its name or from the words beside it.
fn facet(tick: Element<'_>) -> Option<(&str, usize)> {
    let beside = tick.parent().filter(|it| it.controls().filter(|it| it.is_field()).count() == 1);
    [tick.label(), beside.map_or("", Element::text)].into_iter().find_map(|wording| {
        let (words, count) = wording.strip_suffix(')')?.rsplit_once('(')?;
        Some((words.trim(), count.parse().ok()?))
    })
}

/// While no other box is ticked, its count is that of the rows which it leaves.
fn find_candidates<'p>(page: &'p Page, _: &Scenario) -> Vec<Candidate<'p>> {
    let is_counted = |it: &Element| it.checked.is_some() && facet(*it).is_some();
    let rows = page.root().controls().find(is_counted).and_then(|_| main_rows(page));
    let Some(rows) = rows.filter(|it| paging::is_first_page(it)) else { return Vec::new() };
    let ticks: Vec<_> = controls_around(&rows).filter(is_counted).collect();
    let is_clear = ticks.iter().all(|it| it.checked == Some(false) || it.role == "radio");
    let offer = |control: Element<'p>| {
        let (words, _) = facet(control).filter(|(_, count)| (1..rows.len()).contains(count))?;
        let key = format!("{} {words}", ProbeContext::format_page_url(page));
        (is_clear && control.checked == Some(false)).then_some(Candidate {
            control,
            key,
            priority: 0.85,
        })
    };
    ticks.iter().copied().filter_map(offer).take(2).collect()
}

async fn run(roamer: &mut ProbeContext<'_>, tick: ElementRef) -> Result<()> {
    let start = Collection::read(roamer).await?;
    let Some((words, count)) = facet(tick.element()) else { return Ok(()) };
    let now = choose(roamer, &start, &tick, None).await?;
    let is_applied = now.page.url != start.page.url || now.names() != start.names();
    // A box that adds a group of rows, or hides one, has another meaning for its count.
    let may_hide = now.len() + count == start.len() || now.len() > start.len();
    let is_of_rows = start.rows().all(|row| !items::get_item_title(row).is_empty());
    if !is_applied || may_hide || !is_of_rows || !now.is_at(&start) || !paging::is_whole(&now) {
        return Ok(());
    }
    let title = start.title();
    roamer.record_check(&format!("Filter {title} by \"{words}\""));
    let found = Violation::warning(
        "facet-count-wrong",
        words,
        format!("Filtering {title} by \"{words}\" leaves another number of rows than it says"),
        format!("Filtering {title} by \"{words}\" leaves {count} rows"),
        format!("It leaves {}.", now.len()),
    );
    // Variants of a product may be counted one by one, and listed together.
    match now.len() {
        0 => {
            roamer
                .report_violation(found.into_bug(now.counts(ComparisonOperator::AtLeast, 1)))
                .await
        }
        rows if rows > count => {
            roamer
                .report_violation(found.into_bug(now.counts(ComparisonOperator::AtMost, count)))
                .await
        }
        _ => Ok(()),
    }
}
