//! A tab such as "Closed (2)" lists as many rows as it says.

use super::{
    choose, controls_around, counts,
    listing::{Collection, main_rows},
    paging,
};
use crate::{
    interaction::ElementRef,
    page::{Element, Page},
    roam::{
        checks::{Candidate, Probe},
        normalization::strip_digits,
        probe_context::ProbeContext,
        violation::Violation,
    },
    scenario::Scenario,
    semantics::words,
    session::Result,
    trace::{Assertion, ComparisonOperator},
};

pub const PROBE: Probe = Probe {
    kind: "tab",
    title: "A tab lists as many rows as it says",
    topics: "tab filter count list",
    find_candidates,
    run: |roamer, tab| Box::pin(run(roamer, tab)),
};

fn count_of(tab: Element<'_>) -> Option<usize> {
    let tokens = words::tokenize_text(tab.text());
    let numbers: Vec<usize> = tokens.iter().filter_map(|it| it.parse().ok()).collect();
    let is_tab = matches!(&*tab.role, "link" | "tab") && (2..=4).contains(&tokens.len());
    numbers.first().copied().filter(|_| is_tab && numbers.len() == 1)
}

/// Each row has one of these, so such a tab's count is that of its rows.
fn is_status(tab: Element<'_>) -> bool {
    words::is_one_of(
        &strip_digits(tab.text()),
        &["open", "closed", "active", "completed", "archived"],
    )
}

/// Other tabs are about this list only if the current one has its count.
fn find_candidates<'p>(page: &'p Page, _: &Scenario) -> Vec<Candidate<'p>> {
    let Some(rows) = main_rows(page) else { return Vec::new() };
    let path = |url: &'p str| url.split(['?', '#']).next();
    let stays = |it: &Element<'p>| it.role == "tab" || path(&it.node().href) == path(&page.url);
    let counted = controls_around(&rows).filter(|it| count_of(*it).is_some()).filter(stays);
    let tabs: Vec<_> = counted.filter(|it| it.index < rows[0].index).collect();
    let is_beside_current = |tab: &&Element| {
        tabs.iter().any(|it| {
            it.is_current()
                && (count_of(*it) == Some(rows.len()) || is_status(*it) && is_status(**tab))
                && tab.ancestors().take(2).any(|around| around.contains(*it))
        })
    };
    let offer = |tab: &Element<'p>| Candidate {
        control: *tab,
        // An empty tab shows less than one that has since got a row.
        key: format!(
            "{} {} {}",
            ProbeContext::format_page_url(page),
            strip_digits(tab.text()),
            count_of(*tab) == Some(0)
        ),
        priority: 0.9,
    };
    tabs.iter().filter(|it| !it.is_current()).filter(is_beside_current).map(offer).collect()
}

async fn run(roamer: &mut ProbeContext<'_>, tab: ElementRef) -> Result<()> {
    let start = Collection::read(roamer).await?;
    let mut group = tab.element().ancestors().take(2).flat_map(Element::controls);
    if let Some(current) = group.find(|it| it.is_current() && is_status(*it))
        && is_miscounted(roamer, &start, current).await?
    {
        return Ok(());
    }
    let now = choose(roamer, &start, &tab, None).await?;
    let (title, name) = (start.title(), tab.element().to_single_line());
    let is_it = |it: &Element| it.to_single_line() == name && it.is_current();
    let Some(chosen) = now.page.root().controls().find(is_it) else { return Ok(()) };
    roamer.record_check(&format!("Open the tab \"{name}\" of {title}"));
    if is_status(chosen) && is_miscounted(roamer, &now, chosen).await? {
        return Ok(());
    }
    let Some(count) = count_of(chosen).filter(|count| now.len() > *count) else { return Ok(()) };
    // A count of what is unread may be less than the rows, which are then not those of another tab.
    if !now.names().iter().any(|name| start.shows(name))
        || words::contains_any_phrase(&name, &["all"])
    {
        return Ok(());
    }
    let found = Violation::warning(
        "tab-lists-other-rows",
        format!("{title} {name}"),
        format!("The tab \"{name}\" of {title} lists the rows of another"),
        format!("The tab \"{name}\" of {title} lists at most {count} rows"),
        format!("It lists {}.", now.len()),
    );
    let on = roamer.session.generate_locator(chosen.element_id(), &Default::default()).await?;
    let found = found.with_preconditions([Assertion::Visible { on }]);
    roamer.report_violation(found.into_bug(now.counts(ComparisonOperator::AtMost, count))).await
}

/// Reports a status whose count is near the number of its rows, and not that number.
async fn is_miscounted(
    roamer: &mut ProbeContext<'_>,
    list: &Collection,
    tab: Element<'_>,
) -> Result<bool> {
    let is_off = |count: &usize| *count > 0 && (1..=2).contains(&count.abs_diff(list.len()));
    if count_of(tab).filter(is_off).is_none() || !list.is_of_records() || !paging::is_whole(list) {
        return Ok(false);
    }
    let (title, name) = (
        list.title(),
        strip_digits(&tab.to_single_line()).trim_matches([' ', '(', ')']).to_owned(),
    );
    let found = Violation::warning(
        "tab-count-wrong",
        format!("{title} {name}"),
        format!("The tab \"{name}\" of {title} miscounts its rows"),
        format!("The tab \"{name}\" of {title} has the count of its rows"),
        format!("It says \"{}\", and lists {}.", tab.to_single_line(), list.len()),
    );
    let check = counts::tally(roamer, list, tab).await?;
    let found =
        found.with_preconditions([list.counts(ComparisonOperator::AtLeast, 1)]).into_bug(check);
    roamer.report_violation(found).await.map(|()| true)
}
