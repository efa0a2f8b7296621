//! A page has no more rows than were chosen for it.

use super::{
    choose, controls_around,
    listing::{Collection, main_rows},
    paging, wording_of,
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
    semantics::words,
    session::Result,
    trace::ComparisonOperator,
};

pub const PROBE: Probe = Probe {
    kind: "page-size",
    title: "A page has no more rows than were chosen",
    topics: "paging pagination page size list",
    find_candidates,
    run: |roamer, control| Box::pin(run(roamer, control)),
};

fn size_of(option: &str) -> Option<usize> {
    words::tokenize_text(option).first()?.parse().ok()
}

/// The option for fewer rows, if the one that is chosen is the number of rows.
fn smaller(control: Element<'_>, rows: usize) -> Option<(&str, usize)> {
    let control = control.node();
    let is_for_rows = control.selected_options.first().and_then(|it| size_of(it)) == Some(rows);
    let mut sizes = control.options.iter().filter_map(|it| Some((&**it, size_of(it)?)));
    sizes.find(|(_, size)| is_for_rows && (2..rows).contains(size))
}

fn find_candidates<'p>(page: &'p Page, _: &Scenario) -> Vec<Candidate<'p>> {
    let Some(rows) = main_rows(page).filter(|it| it.len() >= 10 && paging::is_first_page(it))
    else {
        return Vec::new();
    };
    let is_for_size = |it: &Element| {
        smaller(*it, rows.len()).is_some()
            && !words::contains_any_phrase(&wording_of(*it), &["days", "quantity"])
    };
    let control = controls_around(&rows).find(is_for_size);
    Vec::from_iter(control.map(|control| Candidate {
        control,
        key: ProbeContext::format_page_url(page),
        priority: 0.85,
    }))
}

async fn run(roamer: &mut ProbeContext<'_>, control: ElementRef) -> Result<()> {
    let start = Collection::read(roamer).await?;
    let Some((option, size)) = smaller(control.element(), start.len()) else { return Ok(()) };
    let now = choose(roamer, &start, &control, Some(option)).await?;
    let title = start.title();
    roamer.record_check(&format!("Show {size} rows of {title}"));
    let awaits_button = !now.is_at(&start)
        || now.page.url == start.page.url
            && control.element().ancestors().any(|it| it.tag == "form");
    if now.len() == start.len() && !awaits_button {
        let found = Violation::warning(
            "page-size-ignored",
            &title,
            format!("{title} ignores the chosen number of rows"),
            format!("{title} shows at most {size} rows once that is chosen"),
            format!("It shows {}.", now.len()),
        );
        roamer
            .report_violation(found.into_bug(now.counts(ComparisonOperator::AtMost, size)))
            .await?;
    }
    // The app may remember the choice, and other checks have seen the longer page.
    let chosen = control.element().selected_options[0].clone();
    choose(roamer, &now, &control, Some(&chosen)).await.map(drop)
}
