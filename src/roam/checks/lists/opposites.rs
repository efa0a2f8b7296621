//! Choices that rule each other out, such as "Yes" and "No" or "Newest" and "Oldest", do not begin with the same row.

use std::collections::HashSet;

use super::{
    choose,
    filtering::Filter,
    listing::{Collection, main_rows, none},
    paging, wording_of,
};
use crate::{
    interaction::ElementRef,
    page::{Element, Page},
    roam::{
        checks::{Candidate, Probe, get_active_region},
        normalization::strip_digits,
        probe_context::ProbeContext,
        violation::Violation,
    },
    scenario::Scenario,
    semantics::words,
    session::Result,
    text::date::find_date_candidates,
    trace::LocatorPart,
};

pub const PROBE: Probe = Probe {
    kind: "opposite",
    title: "Opposite choices give opposite lists",
    topics: "filter filtering sort sorting list",
    find_candidates,
    run: |roamer, control| Box::pin(run(roamer, control)),
};

/// No row belongs under both.
const FILTERS: [[&str; 2]; 8] = [
    ["yes", "no"],
    ["open", "closed"],
    ["read", "unread"],
    ["active", "inactive"],
    ["enabled", "disabled"],
    ["paid", "unpaid"],
    ["in stock", "out of stock"],
    ["published", "unpublished"],
];
const BY_NAME: [[&str; 2]; 2] = [["alphabetically", "reverse alphabetically"], ["a z", "z a"]];
const BY_AGE: [[&str; 2]; 3] =
    [["newest", "oldest"], ["newest first", "oldest first"], ["latest", "oldest"]];

/// A link, tab or menu entry, or one option of a `<select>`.
#[derive(Clone, Copy)]
struct Choice<'p> {
    control: Element<'p>,
    words: &'p str,
}

fn choices(control: Element<'_>) -> Vec<Choice<'_>> {
    let is_list_select = control.is_choice_list()
        && !control.multiple
        && words::contains_any_phrase(&wording_of(control), &["filter", "sort"]);
    let words: Vec<_> = match &*control.role {
        _ if is_list_select => control.node().options.iter().map(String::as_str).collect(),
        "link" | "tab" if !control.hidden => vec![control.label()],
        "menuitem" => vec![control.label()],
        _ => Vec::new(),
    };
    words.into_iter().map(|words| Choice { control, words }).collect()
}

fn says(choice: &Choice<'_>, words: &str) -> bool {
    // With no rows under it, there is nothing to compare.
    words::is_one_of(&strip_digits(choice.words), &[words])
        && !words::contains_any_phrase(choice.words, &["0"])
}

/// The pair that begins with this control, and its words as the tables above have them.
fn pair_at(control: Element<'_>) -> Option<([Choice<'_>; 2], [&'static str; 2])> {
    let mut pairs = FILTERS.into_iter().chain(BY_NAME).chain(BY_AGE);
    let own = choices(control);
    pairs.find_map(|pair| {
        let first = *own.iter().find(|it| says(it, pair[0]))?;
        let mut near =
            control.self_and_ancestors().take(3).flat_map(Element::subtree).flat_map(choices);
        Some(([first, near.find(|it| says(it, pair[1]))?], pair))
    })
}

fn find_candidates<'p>(page: &'p Page, _: &Scenario) -> Vec<Candidate<'p>> {
    let Some(rows) = main_rows(page).filter(|rows| paging::is_first_page(rows)) else {
        return Vec::new();
    };
    // A filter on a column that is shown is held to that column instead.
    let shown = Filter::all(&rows);
    let is_shown = |it: Element| shown.iter().any(|filter| filter.has_choice(it));
    let is_outside = |it: &Element| it.control && !rows.iter().any(|row| row.contains(*it));
    let firsts = get_active_region(page).subtree().filter(is_outside).filter(|it| !is_shown(*it));
    let offer = |(rank, control): (usize, Element<'p>)| Candidate {
        control,
        key: format!("{} {rank}", ProbeContext::format_page_url(page)),
        priority: 0.85,
    };
    firsts.filter(|it| pair_at(*it).is_some()).take(4).enumerate().map(offer).collect()
}

/// Rows that were made in the same moment may be in any order.
fn differ_in_age(list: &Collection) -> bool {
    let ages = |row: Element<'_>| {
        let number = row.text().split_whitespace().find(|it| it.starts_with('#'));
        (find_date_candidates(row.text()), number.map(String::from))
    };
    list.rows().map(ages).collect::<HashSet<_>>().len() == list.len()
}

async fn make(
    roamer: &mut ProbeContext<'_>,
    start: &Collection,
    choice: Choice<'_>,
) -> Result<Collection> {
    // A choice that is made already may be undone by a press.
    if !choice.control.is_choice_list() && choice.control.is_current() {
        return start.now(roamer).await;
    }
    let option = (choice.control.is_choice_list()).then_some(choice.words);
    choose(roamer, start, &ElementRef::from_element(&start.page, choice.control), option).await
}

/// Either list may be the wrong one, so the spec reads a row in one and looks for it in the other.
async fn run(roamer: &mut ProbeContext<'_>, control: ElementRef) -> Result<()> {
    let start = Collection::read(roamer).await?;
    let Some(([one, other], pair)) = pair_at(control.element()) else { return Ok(()) };
    let is_filter = FILTERS.contains(&pair);
    for [first, second] in [[one, other], [other, one]] {
        roamer.restore_task_state().await?;
        let list = make(roamer, &start, first).await?;
        let Some(row) = list.rows().next().filter(|_| list.is_at(&start)) else { continue };
        let top = list.locator.clone().then(LocatorPart::Nth { index: 0 });
        let remembered = roamer.capture_text(top.clone(), "row", None).await?;
        roamer.revisit_task().await?;
        let now = make(roamer, &start, second).await?;
        let (title, name) = (start.title(), list.name(row));
        let both = format!("\"{}\" and \"{}\"", first.words, second.words);
        roamer.record_check(&format!("Compare {both} on {title}"));
        let is_same = |it: Element| paging::identity(it) == paging::identity(row);
        let is_wrong = match is_filter {
            true => now.rows().any(is_same),
            false => {
                list.len() > 1
                    && list.names() == now.names()
                    && (BY_NAME.contains(&pair) || differ_in_age(&list))
            }
        };
        if is_wrong && list.is_of_records() && now.is_at(&start) {
            let (code, wrong, right, place) = match is_filter {
                true => (
                    "opposite-filters-overlap",
                    "list the same row",
                    "list other rows",
                    list.locator.clone(),
                ),
                false => {
                    ("opposite-sorts-identical", "give the same order", "give opposite orders", top)
                }
            };
            let found = Violation::warning(
                code,
                format!("{title} {}", pair[0]),
                format!("{both} {wrong} on {title}"),
                format!("{both} {right} on {title}"),
                format!(
                    "\"{name}\" is listed {}under both.",
                    if is_filter { "" } else { "first " }
                ),
            );
            return roamer
                .report_violation(
                    found.into_bug(none(place.then(LocatorPart::HasText { text: remembered }))),
                )
                .await;
        }
        if !is_filter {
            break;
        }
    }
    Ok(())
}
