//! A column's header or a "sort by" choice puts the rows in order, across pages too.

use super::{
    choose, controls_around,
    listing::{Collection, caption, entries, entry_in, main_rows, none},
    offer_feature,
    order::{Direction, Kind, Ranking, rankings},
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
    semantics::{items, words},
    session::Result,
    text::{amount::Amount, date::find_date_candidates},
    trace::{Assertion, ComparisonOperator, Locator, LocatorPart},
};

pub const PROBE: Probe = Probe {
    kind: "sort",
    title: "Sorting puts the rows in order",
    topics: "sort sorting order list",
    find_candidates,
    run: |roamer, control| Box::pin(run(roamer, control)),
};

const MOST_OPTIONS: usize = 4;
const BOTH: [Direction; 2] = [Direction::Up, Direction::Down];
const UP: [&str; 9] = [
    "low to high",
    "lowest",
    "cheapest",
    "a to z",
    "a z",
    "ascending",
    "asc",
    "oldest",
    "earliest",
];
const DOWN: [&str; 9] = [
    "high to low",
    "highest",
    "expensive",
    "z to a",
    "z a",
    "descending",
    "desc",
    "newest",
    "latest",
];
/// Other numbers, such as postcodes, may be text.
const MEASURES: [&str; 12] = [
    "price", "total", "amount", "quantity", "qty", "count", "stock", "age", "score", "size",
    "salary", "balance",
];

/// One way to sort the list.
struct Sort {
    name: String,
    /// Of a `<select>`.
    option: Option<String>,
    column: String,
    /// As the choice says. A header says it only once it is pressed.
    direction: Option<Direction>,
    /// The column is named, and not just the only one that fits.
    is_named: bool,
}

fn header_of(control: Element<'_>) -> Option<Element<'_>> {
    control.self_and_ancestors().find(|it| it.role == "columnheader")
}

impl Sort {
    fn by_header(control: Element<'_>, rows: &[Element<'_>]) -> Option<Self> {
        let header =
            header_of(control).filter(|_| !control.is_field() && control.expanded.is_none())?;
        let is_main = header.controls().rfind(|it| it.text().contains(char::is_alphabetic));
        let is_aligned = header.parent()?.children().count() == rows[0].children().count();
        let cell = entries(rows[0])
            .into_iter()
            .find(|it| it.element.find_column_header() == Some(header))?;
        (is_main == Some(control) && is_aligned).then(|| Sort {
            name: control.to_single_line(),
            option: None,
            column: cell.column,
            direction: None,
            is_named: true,
        })
    }

    fn by_choice(choice: &str, rows: &[Element<'_>]) -> Option<Self> {
        let says = |phrases: &[&str]| words::contains_any_phrase(choice, phrases);
        let direction = match (says(&UP), says(&DOWN)) {
            _ if says(&["highest to lowest", "newest to oldest"]) => Some(Direction::Down),
            (true, _) => Some(Direction::Up),
            (_, true) => Some(Direction::Down),
            _ => None,
        };
        let (all, terms, title) =
            (entries(rows[0]), words::extract_terms(choice), items::get_item_title(rows[0]));
        let is_named = |it: Element| {
            let own = words::extract_terms(&caption(it));
            !own.is_empty() && own.iter().all(|term| terms.contains(term))
        };
        let fits = |it: Element| match () {
            () if says(&["price", "cheapest", "expensive"]) => {
                it.find_amounts().iter().any(Amount::is_money)
            }
            () if says(&["date", "newest", "oldest"]) => {
                !find_date_candidates(it.text()).is_empty()
            }
            () => says(&["name", "title"]) && it.text() == title,
        };
        let named = all.iter().find(|it| is_named(it.element));
        let fitting: Vec<_> = all.iter().filter(|it| fits(it.element)).collect();
        let only = fitting
            .first()
            .filter(|it| fitting.iter().all(|other| it.element.contains(other.element)));
        let column = named.or(only.copied())?.column.clone();
        // "Newest" may go by a date that is not the one shown.
        let is_named = named.is_some() || !says(&["date", "newest", "oldest"]);
        Some(Sort { name: choice.into(), option: None, column, direction, is_named })
    }

    fn all(control: Element<'_>, rows: &[Element<'_>]) -> Vec<Self> {
        if control.is_choice_list() {
            let is_sort =
                words::contains_any_phrase(&wording_of(control), &["sort", "order by", "ordering"]);
            let by_option = |option: &String| {
                Some(Sort { option: Some(option.clone()), ..Sort::by_choice(option, rows)? })
            };
            let options = control
                .options
                .iter()
                .filter(|it| is_sort && !control.selected_options.contains(it));
            return options.filter_map(by_option).take(MOST_OPTIONS).collect();
        }
        let label = control.label();
        let is_choice = label.len() < 40
            && !control.textual
            && control.expanded.is_none()
            && words::contains_any_phrase(label, &["sort by", "low to high", "high to low"]);
        // A toggle's label may name the order that it has or the one that it gives.
        let by_label = || {
            let sort = Sort::by_choice(label, rows).filter(|_| is_choice)?;
            Some(Sort { direction: sort.direction.filter(|_| control.role != "button"), ..sort })
        };
        Vec::from_iter(Sort::by_header(control, rows).or_else(by_label))
    }

    /// Each row's value, unless one has none.
    fn values<'p>(&self, rows: impl Iterator<Item = Element<'p>>) -> Option<Vec<String>> {
        let value = |row| {
            entry_in(row, &self.column).map(Element::to_single_line).filter(|it| !it.is_empty())
        };
        rows.map(value).collect()
    }

    fn suspicion(
        &self,
        code: &'static str,
        list: &Collection,
        fault: &str,
        values: &[String],
    ) -> Violation {
        let (title, name) = (list.title(), &self.name);
        Violation::warning(
            code,
            format!("{title} {} {fault}", self.column),
            format!("Sorting {title} by \"{name}\" {fault}"),
            format!("Sorting {title} by \"{name}\" puts all of its rows in order"),
            format!("The order is {}.", values[..values.len().min(12)].join("; ")),
        )
    }
}

fn find_candidates<'p>(page: &'p Page, _: &Scenario) -> Vec<Candidate<'p>> {
    let Some(rows) = main_rows(page).filter(|it| it.len() >= 3 && paging::is_first_page(it)) else {
        return Vec::new();
    };
    let sorter = |control: Element<'p>| {
        let values = Sort::all(control, &rows).first()?.values(rows.iter().copied());
        Some((control, values.map_or(Kind::Text, |values| rankings(&values).0)))
    };
    let mut sorters: Vec<_> = controls_around(&rows).filter_map(sorter).collect();
    // Numbers and dates are sorted wrongly more often than words.
    sorters.sort_by_key(|(_, kind)| *kind == Kind::Text);
    let offer = |(rank, (control, _)): (usize, (Element<'p>, Kind))| Candidate {
        control,
        key: format!(
            "{} {}",
            ProbeContext::format_page_url(page),
            words::tokenize_text(control.label()).join(" ")
        ),
        priority: 0.9 - 0.07 * rank as f32,
    };
    sorters.into_iter().take(6).enumerate().map(offer).collect()
}

async fn run(roamer: &mut ProbeContext<'_>, control: ElementRef) -> Result<()> {
    let start = Collection::read(roamer).await?;
    let sorts = Sort::all(control.element(), &start.rows().collect::<Vec<_>>());
    let is_header = header_of(control.element()).is_some();
    // A header is pressed twice, for both directions.
    let turns: Vec<_> = sorts.iter().chain(sorts.iter().filter(|_| is_header)).collect();
    let (mut list, mut spot) = (start.clone(), control.clone());
    for (index, sort) in turns.iter().enumerate() {
        if !is_header {
            roamer.navigator.probe_start_index = roamer.path().len();
        }
        let now = choose(roamer, &list, &spot, sort.option.as_deref()).await?;
        let Some(values) = sort.values(now.rows()).filter(|it| it.len() >= 3 && now.is_at(&start))
        else {
            return Ok(());
        };
        let direction =
            if is_header { declared(roamer, &sort.name).await? } else { sort.direction };
        let has_moved = now.names() != list.names();
        // A third state of a header is "not sorted", and a control in one may not be for sorting.
        let is_unsorted = is_header && direction.is_none() && now.names() == start.names();
        let awaits_button = !has_moved && control.element().ancestors().any(|it| it.tag == "form");
        if !is_unsorted && (is_header || !awaits_button) {
            roamer.record_check(&format!("Sort {} by \"{}\"", start.title(), sort.name));
            if let Some(found) = judge(sort, &now, &values, direction) {
                return roamer.report_violation(found).await;
            }
            if has_moved && index == 0 {
                let name = format!("Sorting {} by \"{}\" orders it", start.title(), sort.name);
                offer_feature(roamer, name, now.signs()).await?;
            }
            if index + 1 == turns.len() {
                return judge_next_page(roamer, sort, &now, &values).await;
            }
        }
        if is_header {
            // Its address and its arrow have changed.
            let rows: Vec<_> = now.rows().collect();
            let is_same = |it: &Element| {
                Sort::by_header(*it, &rows).is_some_and(|it| it.column == sort.column)
            };
            let Some(again) = controls_around(&rows).find(is_same) else { return Ok(()) };
            spot = ElementRef::from_element(&now.page, again);
        }
        list = now;
    }
    Ok(())
}

/// The direction that a header's markup claims.
async fn declared(roamer: &mut ProbeContext<'_>, header: &str) -> Result<Option<Direction>> {
    let name = header.trim_matches(|it: char| !it.is_alphanumeric());
    for (word, direction) in ["ascending", "descending"].into_iter().zip(BOTH) {
        let selector = format!("[aria-sort={word}], th.sorted.{word}").into();
        let on = Locator(vec![
            LocatorPart::Css { selector },
            LocatorPart::HasText { text: name.into() },
        ]);
        if roamer
            .session
            .evaluate_assertion(&Assertion::Count {
                on,
                compare: ComparisonOperator::Equal,
                count: 1,
            })
            .await?
        {
            return Ok(Some(direction));
        }
    }
    Ok(None)
}

fn direction_of(rankings: &[Ranking]) -> Option<Direction> {
    BOTH.into_iter().find(|way| rankings.iter().any(|it| it.breaks(*way) == 0))
}

/// Makes it a bug if some row cannot be where it is, in any of the directions and by any ranking.
/// The list's first row has the rank at `offset`.
fn misplaced(
    found: Violation,
    list: &Collection,
    offset: usize,
    rankings: &[Ranking],
    directions: &[Direction],
) -> Violation {
    let is_wrong = |position: &usize| {
        directions
            .iter()
            .all(|way| rankings.iter().all(|it| it.is_too_early(offset + position, *way)))
    };
    let names = list.names();
    let Some(position) = (0..names.len()).find(is_wrong) else { return found };
    let last = Assertion::Visible { on: list.at(names.len() - 1, &names[names.len() - 1]) };
    found
        .with_preconditions(list.signs().into_iter().chain([last]))
        .into_bug(none(list.at(position, &names[position])))
}

fn judge(
    sort: &Sort,
    list: &Collection,
    values: &[String],
    direction: Option<Direction>,
) -> Option<Violation> {
    let (kind, rankings) = rankings(values);
    let directions = direction.map_or(BOTH.to_vec(), |it| vec![it]);
    let breaks = |ways: &[Direction]| {
        ways.iter().flat_map(|way| rankings.iter().map(|it| it.breaks(*way))).min().unwrap_or(0)
    };
    if breaks(&directions) == 0 {
        return None;
    }
    let is_measure = kind == Kind::Money
        || kind == Kind::Date
        || words::contains_any_phrase(&sort.name, &MEASURES);
    let distinct = rankings[0].distinct();
    let (code, fault, is_sure, directions) = match direction_of(&[Ranking::of_text(values)]) {
        _ if breaks(&BOTH) == 0 => (
            "sort-direction-wrong",
            "goes the wrong way",
            distinct >= if kind == Kind::Text { 5 } else { 3 },
            directions,
        ),
        Some(way) if kind != Kind::Text => (
            "sort-compares-as-text",
            "compares the values as text",
            is_measure && distinct >= 3,
            vec![direction.unwrap_or(way)],
        ),
        // Statuses, priorities and people's names have orders of their own.
        _ if kind == Kind::Text && (distinct < values.len() || breaks(&BOTH) < 2) => return None,
        // One break may be where pinned rows end.
        _ => {
            let is_telling = kind != Kind::Text
                || direction.is_some()
                    && words::contains_any_phrase(
                        &sort.name,
                        &["title", "a to z", "z to a", "email", "username"],
                    );
            (
                "sort-order-wrong",
                "leaves rows out of order",
                is_telling && breaks(&BOTH) >= 2,
                directions,
            )
        }
    };
    let found = sort.suspicion(code, list, fault, values);
    Some(if is_sure && sort.is_named {
        misplaced(found, list, 0, &rankings, &directions)
    } else {
        found
    })
}

async fn judge_next_page(
    roamer: &mut ProbeContext<'_>,
    sort: &Sort,
    first: &Collection,
    values: &[String],
) -> Result<()> {
    let (_, own) = rankings(values);
    let Some(direction) = direction_of(&own).filter(|_| own[0].distinct() >= 4 && sort.is_named)
    else {
        return Ok(());
    };
    let Some(second) = paging::turn(roamer, first).await? else { return Ok(()) };
    let is_repeated =
        |row: &Element| first.rows().any(|it| paging::identity(it) == paging::identity(*row));
    let Some(later) = sort.values(second.rows()) else { return Ok(()) };
    let both = [values, &later].concat();
    let is_each_sorted = direction_of(&rankings(&later).1) == Some(direction);
    let (_, rankings) = rankings(&both);
    if rankings.iter().any(|it| it.breaks(direction) == 0) {
        return Ok(());
    }
    let around = &both[values.len().saturating_sub(3)..];
    let repeated = second.rows().find(is_repeated).map(|row| second.name(row));
    if is_each_sorted && repeated.is_some() {
        // Pages that overlap are the paging probe's to report.
        return Ok(());
    }
    if is_each_sorted {
        // Only the first page can show it: a row is there that belongs on a later one.
        let found =
            sort.suspicion("sort-applied-per-page", first, "sorts each page by itself", around);
        let steps = roamer.path()[..first.seen_at].to_vec();
        let began = roamer.navigator.probe_start_index;
        roamer.reset_path();
        roamer.replay_path(&steps).await?;
        roamer.navigator.probe_start_index = began;
        return roamer.report_violation(misplaced(found, first, 0, &rankings, &[direction])).await;
    }
    let found = sort.suspicion("sort-lost-on-next-page", first, "is lost on the next page", around);
    match repeated {
        Some(name) => {
            super::suspect_about(roamer, first, &name, found.into_bug(second.lacks(&name))).await
        }
        None if rankings.iter().any(|it| it.breaks(direction) < 2) => Ok(()),
        None => {
            roamer
                .report_violation(misplaced(found, &second, first.len(), &rankings, &[direction]))
                .await
        }
    }
}
