//! Choosing a tag or label lists the rows that bear it, and no others.

use super::{
    choose,
    listing::{Collection, main_rows},
    offer_feature, paging, suspect_about,
};
use crate::{
    interaction::ElementRef,
    page::{Element, Page},
    roam::{
        checks::{Candidate, Probe, get_active_region},
        probe_context::ProbeContext,
        violation::Violation,
    },
    scenario::Scenario,
    semantics::words,
    session::Result,
};

pub const PROBE: Probe = Probe {
    kind: "label",
    title: "Choosing a tag lists the rows that bear it",
    topics: "tag label filter filtering list",
    find_candidates,
    run: |roamer, link| Box::pin(run(roamer, link)),
};

/// The words of the tags that a row bears.
fn tags_of(row: Element<'_>) -> impl Iterator<Item = &str> {
    let is_tag = move |it: &Element| {
        let says_so = |it: Element| {
            words::contains_any_phrase(
                &it.classes,
                &["tag", "tags", "label", "labels", "badge", "chip"],
            )
        };
        it.text().len() < 30
            && it.self_and_ancestors().take_while(|it| *it != row).take(3).any(says_so)
    };
    row.text_elements().filter(is_tag).map(Element::text)
}

fn bears(row: Element<'_>, tag: &str) -> bool {
    tags_of(row).any(|it| it == tag)
}

/// A link that asks for the rows with a tag which some of them bear.
fn find_candidates<'p>(page: &'p Page, _: &Scenario) -> Vec<Candidate<'p>> {
    let asks_for_tag = |it: &Element| {
        let query = it.href.split_once('?').map_or("", |(_, query)| query);
        it.control
            && words::contains_any_phrase(query, &["tag", "tags", "label", "labels"])
            && !it.is_current()
    };
    let mut links = get_active_region(page).subtree().filter(asks_for_tag).peekable();
    let rows = links.peek().and_then(|_| main_rows(page)).filter(|it| paging::is_first_page(it));
    let narrows = |link: &Element| {
        let bearers = rows.iter().flatten().filter(|row| bears(**row, link.label())).count();
        rows.as_ref().is_some_and(|rows| (1..rows.len()).contains(&bearers))
    };
    let offer =
        |control| Candidate { control, key: ProbeContext::format_page_url(page), priority: 0.9 };
    Vec::from_iter(links.filter(narrows).min_by_key(|it| it.hidden).map(offer))
}

async fn run(roamer: &mut ProbeContext<'_>, link: ElementRef) -> Result<()> {
    let start = Collection::read(roamer).await?;
    let (title, tag) = (start.title(), link.element().label());
    let now = choose(roamer, &start, &link, None).await?;
    // Another page with no such rows may be about the tag, unless it searches for it.
    let is_a_list = now.len() > 0
        || now.is_at(&start)
        || words::contains_any_phrase(&now.page.url, &["search"]);
    if now.page.url == start.page.url || !is_a_list {
        return Ok(());
    }
    roamer.record_check(&format!("Filter {title} by \"{tag}\""));
    let suspicion = |code, wrong: &str, right: &str, actual| {
        Violation::warning(
            code,
            &title,
            format!("Filtering {title} by the tag \"{tag}\" {wrong}"),
            format!("Filtering {title} by the tag \"{tag}\" {right}"),
            actual,
        )
    };
    // A row may have more tags than it shows.
    let lacks_it = |row: &Element| !row.text().contains(tag) && !row.text().contains(['+', '…']);
    let stranger = start
        .rows()
        .filter(lacks_it)
        .map(|row| start.name(row))
        .find(|it| now.names().contains(it));
    if let Some(name) = stranger {
        let actual = format!("\"{name}\" is listed, and has no such tag.");
        let found = suspicion(
            "tag-filter-shows-other-rows",
            "shows other rows",
            "leaves just its rows",
            actual,
        );
        return suspect_about(roamer, &start, &name, found.into_bug(now.lacks(&name))).await;
    }
    let mut own = start.rows().filter(|row| bears(*row, tag)).map(|row| start.name(row));
    if let Some(name) = own.find(|it| paging::is_whole(&now) && !now.page.text().contains(it)) {
        let actual = format!("\"{name}\" has the tag, and is not listed.");
        let found =
            suspicion("tag-filter-omits-row", "loses a row", "keeps each of its rows", actual);
        return suspect_about(roamer, &start, &name, found.into_bug(now.has(&name))).await;
    }
    offer_feature(roamer, format!("Filtering {title} by a tag keeps just its rows"), now.signs())
        .await
}
