//! What a page says about how many rows its list has.

use super::listing::{Collection, main_rows};
use crate::{
    page::{Element, ElementId, Page},
    roam::{
        normalization::strip_digits,
        probe_context::ProbeContext,
        violation::{Violation, build_text_locator},
    },
    semantics::{
        items::{
            is_site_chrome, {self},
        },
        words,
    },
    session::Result,
    trace::{Assertion, ComparisonOperator},
};

const OF_RESULTS: [&str; 6] = ["result", "results", "match", "matches", "found", "hits"];

pub struct Stated {
    pub element: ElementId,
    pub line: String,
    pub count: usize,
    /// It is about what the list shows now. "8 products" in a heading may be about them all.
    pub follows_rows: bool,
}

fn read(element: Element<'_>) -> Option<Stated> {
    let line =
        element.text().lines().find(|it| it.contains(|it: char| it.is_ascii_digit()))?.trim();
    if line.len() > 60
        || words::contains_any_phrase(line, &["page", "selected", "about", "over", "top"])
    {
        return None;
    }
    let amounts = element.page.number_format().find_amounts(line);
    let terms = words::extract_terms(line);
    let is_about_list = |noun: &String| {
        let heading =
            element.find_preceding_heading().map(Element::to_single_line).unwrap_or_default();
        words::extract_terms(&format!(
            "{heading} {} {}",
            element.page.title,
            ProbeContext::format_page_url(element.page)
        ))
        .contains(noun)
    };
    let is_live = element.self_and_ancestors().take(2).any(|it| it.role == "status" || it.message);
    let (total, follows_rows) = match (&amounts[..], &terms[..]) {
        ([_, _, total], _) if line[..total.span.start].ends_with(" of ") => (total, true),
        ([total], _) if words::contains_any_phrase(&total.unit, &OF_RESULTS) => (total, true),
        ([total], [_, _, last]) if last == "found" => (total, true),
        ([total], [first, _, noun]) if first == "show" && is_about_list(noun) => (total, true),
        ([total], [_, noun]) if total.span.start == 0 && is_about_list(noun) => (total, is_live),
        _ => return None,
    };
    let is_count = total.value >= 0.0 && total.value.fract() == 0.0 && !line.contains('+');
    is_count.then(|| Stated {
        element: element.element_id(),
        line: line.into(),
        count: total.value as usize,
        follows_rows,
    })
}

/// The short blocks of text that are no part of a row.
fn remarks<'p>(page: &'p Page, rows: Vec<Element<'p>>) -> impl Iterator<Item = Element<'p>> {
    let blocks =
        page.root().text_elements().filter_map(|it| it.self_and_ancestors().find(|it| it.block));
    blocks.filter(move |it| it.text().len() < 100 && !rows.iter().any(|row| row.contains(*it)))
}

pub fn stated(list: &Collection) -> Option<Stated> {
    stated_for(&list.page, list.rows().collect())
}

/// The count that the page states, unless it states several that differ.
fn stated_for<'p>(page: &'p Page, rows: Vec<Element<'p>>) -> Option<Stated> {
    let is_in_menu = |it: &Element| {
        it.self_and_ancestors().any(|it| matches!(&*it.role, "link" | "button" | "tab"))
            || is_site_chrome(*it) && !it.text().contains(" of ")
    };
    let mut all: Vec<_> =
        remarks(page, rows).filter(|it| !is_in_menu(it)).filter_map(read).collect();
    all.sort_by_key(|it| it.follows_rows);
    all.pop().filter(|best| all.iter().all(|other| other.count == best.count))
}

/// The count was that of the rows before `row` was deleted, and `page` still states it.
pub fn unlowered(row: Element<'_>, page: &Page) -> Option<Violation> {
    let then = items::get_sibling_rows(row);
    let count = then.len();
    let earlier = stated_for(row.page, then).filter(|it| it.count == count)?;
    let now = main_rows(page).filter(|now| now.len() + 1 == count && now[0].tag == row.tag)?;
    let said = stated_for(page, now).filter(|it| it.line == earlier.line)?;
    let place = ProbeContext::format_page_url(page);
    let found = Violation::warning(
        "count-not-updated-on-delete",
        format!("{place} count"),
        format!("The count on {place} does not follow a delete"),
        format!("The count on {place} goes down when a record is deleted"),
        format!("It still says \"{}\".", said.line),
    );
    Some(found.into_bug(Assertion::Hidden { on: build_text_locator(&said.line, true) }))
}

/// Holds the stated count against a list that was narrowed to less than a page.
pub async fn judge(
    roamer: &mut ProbeContext<'_>,
    before: &Collection,
    now: &Collection,
) -> Result<()> {
    let (Some(earlier), Some(said)) = (stated(before), stated(now)) else { return Ok(()) };
    let rows = now.len();
    let was_right = earlier.count == before.len() || !super::paging::is_whole(before);
    // "1-3 of 58" is no full page, so there can be no more.
    let is_short_page = words::contains_any_phrase(
        &said.line,
        &[&format!("1 {rows} of"), &format!("1 to {rows} of")],
    );
    let is_narrowed =
        (1..before.len()).contains(&rows) && (super::paging::is_whole(now) || is_short_page);
    // A list that draws its rows on demand has round numbers of them, and is far from its total.
    let is_near = before.is_of_records()
        && earlier.count.abs_diff(before.len()) <= 2
        && !before.len().is_multiple_of(10);
    let is_same_count = strip_digits(&earlier.line).trim_end_matches(['s', '.'])
        == strip_digits(&said.line).trim_end_matches(['s', '.'])
        || earlier.follows_rows && said.follows_rows;
    let is_off_alike = said.count > rows && said.count - rows + before.len() == earlier.count;
    if !was_right && is_narrowed && is_near && (said.count == rows && is_same_count || is_off_alike)
    {
        roamer.defer_continuation(1.0, |roamer| Box::pin(report_unnarrowed(roamer)));
        return Ok(());
    }
    let is_said_elsewhere = remarks(&now.page, now.rows().collect())
        .filter(|it| !before.page.text().lines().any(|line| line.trim() == it.text()))
        .any(|it| {
            !it.text().contains(&said.line)
                && words::contains_any_phrase(it.text(), &[&rows.to_string()])
        });
    if said.count == rows
        || !is_narrowed
        || !was_right && said.count == earlier.count
        || is_said_elsewhere
        // The search and a filter would each report it.
        || !roamer.seen.insert(format!("count {}", now.title()))
    {
        return Ok(());
    }
    let found = Violation::warning(
        "count-not-updated",
        format!("{} count", now.title()),
        format!("The count on {} does not follow the rows", now.title()),
        format!("The count on {} is that of the rows shown", now.title()),
        format!("It says \"{}\", and the list has {rows}.", said.line),
    )
    .with_preconditions([now.counts(ComparisonOperator::Equal, rows)]);
    let is_sure = said.follows_rows && was_right;
    let check = Assertion::Hidden { on: build_text_locator(&said.line, true) };
    roamer.report_violation(if is_sure { found.into_bug(check) } else { found }).await
}

/// The count has been seen to be that of the rows, and is not so for the whole list.
async fn report_unnarrowed(roamer: &mut ProbeContext<'_>) -> Result<()> {
    let list = Collection::read(roamer).await?;
    let Some(said) = stated(&list) else { return Ok(()) };
    let found = Violation::warning(
        "count-differs-from-rows",
        format!("{} count", list.title()),
        format!("The count on {} is not that of its rows", list.title()),
        format!("The count on {} is that of its rows", list.title()),
        format!("It says \"{}\", and the list has {}.", said.line, list.len()),
    );
    let Some(element) = list.page.find(said.element) else { return Ok(()) };
    let check = tally(roamer, &list, element).await?;
    roamer
        .report_violation(
            found.with_preconditions([list.counts(ComparisonOperator::AtLeast, 1)]).into_bug(check),
        )
        .await
}

/// Either the count or the rows may be wrong, so the check holds each to the other.
pub async fn tally(
    roamer: &mut ProbeContext<'_>,
    list: &Collection,
    count: Element<'_>,
) -> Result<Assertion> {
    let stated = roamer.locate_amount(count, None).await?;
    Ok(Assertion::CountMatchesText { on: list.locator.clone(), stated })
}
