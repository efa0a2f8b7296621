//! Pages neither repeat nor skip rows, and add up to the stated total.

use super::{
    controls_around, counts,
    listing::{Collection, main_rows},
    offer_feature, suspect_about, wording_of, work,
};
use crate::{
    interaction::{ElementRef, Interaction},
    page::{Element, Page},
    roam::{
        checks::{Candidate, Probe},
        probe_context::ProbeContext,
        violation::{Violation, build_text_locator},
    },
    scenario::Scenario,
    semantics::words,
    session::Result,
    trace::{AssertedState, Assertion, ComparisonOperator, Locator, LocatorPart},
};

pub const PROBE: Probe = Probe {
    kind: "paging",
    title: "Pages neither repeat nor skip rows",
    topics: "paging pagination page list",
    find_candidates,
    run: |roamer, _| Box::pin(run(roamer)),
};

const MOST_PAGES: usize = 6;

fn is_live(control: &Element) -> bool {
    !control.is_field()
        && !control
            .self_and_ancestors()
            .take(2)
            .any(|it| words::contains_any_phrase(&it.classes, &["disabled"]))
}

/// A wizard, a calendar and a carousel have a "Next" too.
fn is_in_pager(control: Element<'_>) -> bool {
    const PAGER: [&str; 7] =
        ["page", "pages", "pager", "paging", "pagination", "paginator", "offset"];
    let says_so = |it: Element| {
        let markup = words::split_camel_case(&format!("{} {} {}", it.classes, it.anchor, it.name));
        it.text().len() < 150
            && (words::contains_any_phrase(&format!("{markup} {}", it.text()), &PAGER)
                || it.text().contains(" of "))
    };
    let query = control.href.split_once('?').map_or("", |(_, query)| query);
    words::contains_any_phrase(query, &PAGER) || control.self_and_ancestors().take(4).any(says_so)
}

fn turner<'p>(rows: &[Element<'p>], names: &[&str], signs: &[&str]) -> Option<Element<'p>> {
    let candidates = || controls_around(rows).filter(is_live);
    let is_named = |it: &Element| {
        words::contains_any_phrase(&format!("{} {}", it.label(), it.tooltip), names)
            || !it.label().contains(char::is_alphanumeric)
                && words::contains_any_phrase(&wording_of(*it), names)
    };
    let by_sign = || candidates().find(|it| signs.contains(&it.label()) && is_in_pager(*it));
    candidates().find(|it| is_named(it) && is_in_pager(*it)).or_else(by_sign)
}

/// In a pager of numbers alone, the current page is the one that is marked or is no control.
fn next_number<'p>(rows: &[Element<'p>]) -> Option<Element<'p>> {
    controls_around(rows).filter(is_live).find(|control| {
        let Ok(number @ 2..) = control.text().parse::<usize>() else { return false };
        let is_current = |it: Element| {
            it.text() == (number - 1).to_string()
                && (it.self_and_ancestors().take(2).any(|it| it.marked || it.disabled)
                    || !it.self_and_ancestors().take(2).any(|it| it.control))
        };
        let pager = control.ancestors().find(|it| it.text() != control.text());
        is_in_pager(*control) && pager.is_some_and(|pager| pager.text_elements().any(is_current))
    })
}

fn next_control<'p>(rows: &[Element<'p>]) -> Option<Element<'p>> {
    turner(rows, &["next", "older"], &["›", ">", "→"]).or_else(|| next_number(rows))
}

fn previous_control<'p>(rows: &[Element<'p>]) -> Option<Element<'p>> {
    turner(rows, &["previous", "prev", "newer"], &["‹", "<", "←"])
}

pub fn is_first_page(rows: &[Element<'_>]) -> bool {
    previous_control(rows).is_none() && next_number(rows).is_none_or(|it| it.text() == "2")
}

pub fn next(list: &Collection) -> Option<ElementRef> {
    let rows: Vec<_> = list.rows().collect();
    rows.first()?;
    next_control(&rows).map(|it| ElementRef::from_element(&list.page, it))
}

/// Nothing suggests that it has more rows than it shows.
pub fn is_whole(list: &Collection) -> bool {
    let rows: Vec<_> = list.rows().collect();
    let leads_on = |it: Element| {
        words::contains_any_phrase(it.label(), &["next", "more", "older"])
            || ["›", "»", ">", "→"].contains(&it.label())
            || it.text() == "2" && is_in_pager(it)
    };
    rows.is_empty()
        || next_control(&rows).is_none() && !controls_around(&rows).filter(is_live).any(leads_on)
}

/// The next page, if there is one and it takes this one's place.
pub async fn turn(roamer: &mut ProbeContext<'_>, list: &Collection) -> Result<Option<Collection>> {
    let Some(next) = next(list) else { return Ok(None) };
    let now = work(roamer, list, &next, Interaction::Click).await?;
    Ok((now.len() > 0 && !now.names().starts_with(&list.names())).then_some(now))
}

/// Rows with one name may still be two records.
pub fn identity(row: Element<'_>) -> String {
    let paths = row.controls().filter_map(|it| it.node().href.split('?').next());
    paths.chain([row.text()]).collect()
}

fn find_candidates<'p>(page: &'p Page, _: &Scenario) -> Vec<Candidate<'p>> {
    let next = main_rows(page).filter(|rows| is_first_page(rows)).and_then(|it| next_control(&it));
    Vec::from_iter(next.map(|control| Candidate {
        control,
        key: ProbeContext::format_page_url(page),
        priority: 0.9,
    }))
}

async fn run(roamer: &mut ProbeContext<'_>) -> Result<()> {
    let mut pages = vec![Collection::read(roamer).await?];
    let title = pages[0].title();
    while pages.len() < MOST_PAGES {
        let last = &pages[pages.len() - 1];
        let Some(now) = turn(roamer, last).await? else {
            if next(last).is_some() && last.now(roamer).await?.len() == 0 {
                return judge_empty_page(roamer, &pages).await;
            }
            if next(last).is_some() {
                return judge_same_page(roamer, last).await;
            }
            break;
        };
        roamer.record_check(&format!("Turn the page of {title}"));
        // A pinned row keeps its place on every page.
        let repeated = now.rows().enumerate().find(|(position, row)| {
            let id = identity(*row);
            last.rows().position(|it| identity(it) == id).is_some_and(|it| it != *position)
        });
        if let Some((_, row)) = repeated {
            let name = now.name(row);
            let found = Violation::warning(
                "row-repeated-across-pages",
                format!("{title} repeats"),
                format!("The pages of {title} repeat a row"),
                format!("The next page of {title} has other rows"),
                format!("\"{name}\" is on pages {} and {}.", pages.len(), pages.len() + 1),
            );
            return suspect_about(roamer, last, &name, found.into_bug(now.lacks(&name))).await;
        }
        if let Some(found) = short_of_range(&pages[0], &now) {
            return roamer.report_violation(found).await;
        }
        if pages.len() == 1 {
            let gone = last.names().into_iter().find(|name| !now.shows(name));
            let checks = gone.map(|name| now.lacks(&name)).into_iter().chain(now.signs());
            offer_feature(roamer, format!("The next page of {title} has other rows"), checks)
                .await?;
        }
        pages.push(now);
    }
    add_up(roamer, &pages).await?;
    turn_back(roamer, &pages).await
}

/// A line such as "Showing 11 to 20 of 45" had the right number of rows on the first page, and has not now.
fn short_of_range(first: &Collection, now: &Collection) -> Option<Violation> {
    let range = |list: &Collection| {
        let line = counts::stated(list)?.line;
        let numbers: Vec<usize> =
            words::tokenize_text(&line).iter().filter_map(|it| it.parse().ok()).collect();
        let [from, to, total] = numbers[..] else { return None };
        Some((to.min(total).checked_sub(from)? + 1, line))
    };
    range(first).filter(|(count, _)| *count == first.len())?;
    let (count, line) =
        range(now).filter(|(count, _)| *count != now.len() && *count <= first.len())?;
    let title = first.title();
    let found = Violation::warning(
        "page-range-wrong",
        format!("{title} total"),
        format!("A page of {title} has another number of rows than it says"),
        format!("Each page of {title} has as many rows as it says"),
        format!("It says \"{line}\", and has {}.", now.len()),
    );
    let is_said = Assertion::Visible { on: build_text_locator(&line, false) };
    Some(found.with_preconditions([is_said]).into_bug(now.counts(ComparisonOperator::Equal, count)))
}

/// The page was turned and shows the rows that it showed, though the list says that it has more.
async fn judge_same_page(roamer: &mut ProbeContext<'_>, last: &Collection) -> Result<()> {
    let now = last.now(roamer).await?;
    let is_first = is_first_page(&last.rows().collect::<Vec<_>>())
        && roamer.path().len() == roamer.navigator.probe_start_index + 1;
    let has_more = counts::stated(last).is_some_and(|it| it.count > last.len())
        || next(last).is_some_and(|it| it.element().text() == "2");
    let names = last.names();
    if now.names() != names || !is_first || !has_more {
        return Ok(());
    }
    let title = last.title();
    let found = Violation::warning(
        "next-page-unchanged",
        format!("{title} repeats"),
        format!("The next page of {title} is the same page"),
        format!("The next page of {title} has other rows"),
        "It has the rows of the first.",
    );
    let name = &names[names.len() - 1];
    suspect_about(roamer, last, name, found.into_bug(now.lacks(name))).await
}

/// "Previous" leads to the page that "Next" came from.
async fn turn_back(roamer: &mut ProbeContext<'_>, pages: &[Collection]) -> Result<()> {
    let [.., before, last] = pages else { return Ok(()) };
    let rows: Vec<_> = last.rows().collect();
    let Some(back) = previous_control(&rows).filter(|_| last.seen_at == roamer.path().len()) else {
        return Ok(());
    };
    let now =
        work(roamer, last, &ElementRef::from_element(&last.page, back), Interaction::Click).await?;
    let (title, names) = (last.title(), before.names());
    roamer.record_check(&format!("Turn the page of {title} back"));
    // A live list may have moved on by a row or two.
    let middle = &names[names.len() / 2];
    if now.shows(middle) || now.len() == 0 {
        return Ok(());
    }
    let found = Violation::warning(
        "previous-page-differs",
        format!("{title} back"),
        format!("The previous page of {title} is another than before"),
        format!("Turning a page of {title} back shows the rows from before"),
        format!("\"{middle}\" is not listed."),
    );
    suspect_about(roamer, before, middle, found.into_bug(now.has(middle))).await
}

/// A pager may only find out at an empty page that it is through, but not with rows still owed.
async fn judge_empty_page(roamer: &mut ProbeContext<'_>, pages: &[Collection]) -> Result<()> {
    let (first, shown) = (&pages[0], pages.iter().map(Collection::len).sum::<usize>());
    let now = first.now(roamer).await?;
    let is_owed =
        |said: &counts::Stated| said.count > shown && now.page.text().contains(&said.line);
    let Some(said) = counts::stated(first).filter(|it| now.is_at(first) && is_owed(it)) else {
        return Ok(());
    };
    let found = short_of_total(pages, &said)
        .with_preconditions([Assertion::Visible { on: build_text_locator(&said.line, false) }]);
    roamer.report_violation(found.into_bug(first.counts(ComparisonOperator::AtLeast, 1))).await
}

fn short_of_total(pages: &[Collection], said: &counts::Stated) -> Violation {
    let (title, shown) = (pages[0].title(), pages.iter().map(Collection::len).sum::<usize>());
    Violation::warning(
        "page-total-wrong",
        format!("{title} total"),
        format!("The pages of {title} do not add up to its total"),
        format!("The pages of {title} show all of its rows"),
        format!("It says \"{}\", and its {} pages have {shown} rows.", said.line, pages.len()),
    )
}

async fn add_up(roamer: &mut ProbeContext<'_>, pages: &[Collection]) -> Result<()> {
    let [.., before_last, last] = pages else { return Ok(()) };
    let (Some(said), Some(at_end)) = (counts::stated(&pages[0]), counts::stated(last)) else {
        return Ok(());
    };
    let (size, total) = (pages[0].len(), said.count);
    let shown: usize = pages.iter().map(Collection::len).sum();
    if !is_whole(last) || total != at_end.count || total == shown || total <= size {
        return Ok(());
    }
    let found = short_of_total(pages, &said);
    let witnesses = |list: &Collection, line: &str| {
        [
            list.counts(ComparisonOperator::Equal, list.len()),
            Assertion::Visible { on: build_text_locator(line, false) },
        ]
    };
    let missing = total.saturating_sub(shown);
    let is_off_by_one = (1..=pages.len()).contains(&missing);
    let is_even = pages[..pages.len() - 1].iter().all(|page| page.len() == size);
    if is_even && is_off_by_one && (size + 1) % 5 == 0 {
        // Pages of 9 or 24 that each lose a row were meant to be pages of 10 or 25.
        roamer.restore_task_state().await?;
        let found = found.with_preconditions(witnesses(&pages[0], &said.line));
        return roamer
            .report_violation(found.into_bug(last.counts(ComparisonOperator::More, size)))
            .await;
    }
    let next = next(before_last).filter(|it| it.element().text().parse::<usize>().is_err());
    let check = match next {
        _ if !is_even => None,
        _ if is_off_by_one && last.len() + missing <= size => {
            Some(last.counts(ComparisonOperator::Equal, last.len() + missing))
        }
        Some(next) if last.len() == size && (1..size).contains(&missing) => {
            let on = Locator(vec![
                LocatorPart::Role {
                    role: next.element().role.clone(),
                    name: Some(next.element().label().into()),
                    exact: true,
                },
                LocatorPart::Nth { index: 0 },
            ]);
            let is_findable = !next.element().role.is_empty() && !next.element().name.is_empty();
            is_findable.then_some(Assertion::State {
                on,
                state: AssertedState::Enabled,
                negated: false,
            })
        }
        _ => None,
    };
    let found = found.with_preconditions(witnesses(last, &at_end.line));
    roamer.report_violation(check.into_iter().fold(found, Violation::into_bug)).await
}
