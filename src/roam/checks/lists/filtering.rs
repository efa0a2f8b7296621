//! A filter leaves no row of another value and loses none of its own, on any page.

use super::{
    apply_button, choose, controls_around, counts,
    listing::{Collection, Entry, caption, entries, entry_in, main_rows, none, with_text},
    offer_feature, paging, suspect_about_row, wording_of,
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
};

pub const PROBE: Probe = Probe {
    kind: "filter",
    title: "A filter keeps just the rows of its value",
    topics: "filter filtering list",
    find_candidates,
    run: |roamer, control| Box::pin(run(roamer, control)),
};

const MOST_VALUES: usize = 5;
/// Such a filter rightly keeps the values above or below its own.
const THRESHOLDS: [&str; 12] = [
    "min", "minimum", "max", "maximum", "least", "level", "severity", "from", "since", "until",
    "exclude", "hide",
];

/// A `<select>`, or a row of links, tabs or radio buttons, whose choices are the values of a column.
pub struct Filter<'p> {
    /// The `<select>`, or the choice that shows everything.
    pub control: Element<'p>,
    choices: Vec<(String, Element<'p>)>,
    column: String,
    name: String,
}

fn means_all(choice: &str) -> bool {
    words::tokenize_text(choice).iter().take(2).any(|word| word == "all" || word == "any")
}

/// A choice without its count, as in "Open (3)".
fn value_of(choice: &str) -> String {
    choice.trim_end_matches(|it: char| it.is_ascii_digit() || "() ".contains(it)).to_lowercase()
}

/// The label of a `<select>`, or the words before a row of choices.
fn heading_of(control: Element<'_>) -> &str {
    let earlier = (0..control.index).rev().map(|index| control.page.get_element(index));
    let mut before = earlier.filter(|it| !it.hidden && !it.contains(control)).map(Element::text);
    match control.is_choice_list() {
        true => control.label(),
        false => before.find(|text| !text.is_empty()).unwrap_or_default(),
    }
}

/// An entry's words, or what its icon stands for.
fn value_in(entry: Element<'_>) -> String {
    let icon = entry.subtree().find(|it| it.role == "img" && entry.text().is_empty());
    let shown = icon.map_or_else(|| entry.to_single_line(), |it| it.name.clone());
    match &*shown.to_lowercase() {
        "true" if icon.is_some() => "Yes".into(),
        "false" if icon.is_some() => "No".into(),
        _ => shown,
    }
}

impl<'p> Filter<'p> {
    fn of(control: Element<'p>, rows: &[Element<'p>]) -> Option<Self> {
        let mut choices: Vec<_> = if control.is_choice_list() {
            let chosen = control.selected_options.first().filter(|_| !control.multiple)?;
            let is_unset = means_all(chosen)
                || control.options.first() == Some(chosen)
                    && words::contains_any_phrase(&wording_of(control), &["filter"]);
            let others = control.options.iter().filter(|it| is_unset && *it != chosen);
            others.map(|option| (option.clone(), control)).collect()
        } else if means_all(control.label()) && control.role != "checkbox" {
            let group = control.ancestors().find(|it| it.controls().count() > 2)?;
            let peers = group.controls().filter(|it| it.role == control.role && *it != control);
            peers.filter(|_| !group.contains(rows[0])).map(|it| (it.label().into(), it)).collect()
        } else {
            return None;
        };
        choices.retain(|(choice, _)| value_of(choice).contains(char::is_alphabetic));
        let is_choice = |it: Element| choices.iter().any(|(own, _)| is_value(own, it));
        let is_its_column =
            |column: &str| rows.iter().all(|row| entry_in(*row, column).is_some_and(is_choice));
        let mut fitting = entries(rows[0]);
        fitting.retain(|it| is_choice(it.element) && is_its_column(&it.column));
        // With "From" and "To" columns of the same cities, only the name can tell.
        let is_named = |it: Element| {
            words::TextQuery::new(&caption(it)).count_shared_terms(control.label()) > 0
        };
        let is_alone = |it: Element| fitting.iter().all(|other| it.contains(other.element));
        // "Yes" and "No" are the values of any flag, so there the whole name has to fit.
        let is_flag = choices.iter().any(|(choice, _)| value_of(choice) == "yes");
        let heading = words::extract_terms(heading_of(control));
        let is_its_flag = |it: Element| {
            let header = words::extract_terms(&caption(it));
            !header.is_empty() && header.iter().all(|term| heading.contains(term))
        };
        let entry = fitting.iter().find(|Entry { element, .. }| match is_flag {
            true => is_its_flag(*element),
            false => is_named(*element) || is_alone(*element),
        })?;
        let name =
            if control.is_choice_list() { control.label().into() } else { caption(entry.element) };
        let column = entry.column.clone();
        (!words::contains_any_phrase(&name, &THRESHOLDS)).then_some(Filter {
            control,
            choices,
            column,
            name,
        })
    }

    pub fn all(rows: &[Element<'p>]) -> Vec<Self> {
        controls_around(rows).filter_map(|control| Filter::of(control, rows)).collect()
    }

    pub fn has_choice(&self, control: Element<'_>) -> bool {
        self.choices.iter().any(|(_, own)| *own == control)
    }

    /// The choice that a row belongs under.
    pub fn choice_for(&self, row: Element<'_>) -> Option<&str> {
        let entry = entry_in(row, &self.column)?;
        self.choices.iter().map(|(choice, _)| choice.as_str()).find(|it| is_value(it, entry))
    }

    /// A choice that a row does not belong under.
    pub fn choice_against(&self, row: Element<'_>) -> Option<&str> {
        let own = self.choice_for(row)?;
        self.choices.iter().map(|(choice, _)| choice.as_str()).find(|it| *it != own)
    }

    /// For a row of links. Other filters may have links with the same words.
    pub fn is_shown_as_chosen(&self, now: &Collection, choice: &str) -> bool {
        let Some((_, link)) = self.choices.iter().find(|(own, _)| own == choice) else {
            return false;
        };
        let is_twin = |it: &Element| it.role == link.role && it.label() == choice;
        let rank = link.page.root().controls().filter(is_twin).position(|it| it == *link);
        let twin = rank.and_then(|rank| now.page.root().controls().filter(is_twin).nth(rank));
        twin.is_some_and(Element::is_current)
    }

    /// Makes a choice, or with none shows everything. `start` is the list that the filter was read from.
    pub async fn set(
        &self,
        roamer: &mut ProbeContext<'_>,
        start: &Collection,
        choice: Option<&str>,
    ) -> Result<Collection> {
        let own = self.choices.iter().find(|(own, _)| Some(own.as_str()) == choice);
        let control = own.map_or(self.control, |(_, control)| *control);
        let option = control.selected_options.first().map(|all| choice.unwrap_or(all));
        let before = start.now(roamer).await?;
        // A link's address changes with the other choices.
        let twin = before.page.root().controls().find(|it| {
            !control.href.is_empty() && it.is_similar_to(control) && it.label() == control.label()
        });
        let spot = match twin {
            Some(twin) if twin.href != control.href => ElementRef::from_element(&before.page, twin),
            _ => ElementRef::from_element(&start.page, control),
        };
        choose(roamer, &before, &spot, option).await
    }

    /// Reports a row of another value, if there is one.
    pub async fn finds_stranger(
        &self,
        roamer: &mut ProbeContext<'_>,
        now: &Collection,
        choice: &str,
        (code, when): (&'static str, &str),
    ) -> Result<bool> {
        let is_stranger = |row: &Element| {
            self.choice_for(*row).is_some_and(|own| own != choice)
                && words::find_substring(&row.to_single_line(), &value_of(choice)).is_none()
        };
        let Some(row) = now.rows().find(is_stranger) else { return Ok(false) };
        let Some(entry) = entry_in(row, &self.column) else { return Ok(false) };
        let value = value_in(entry);
        let (title, name) = (now.title(), now.name(row));
        let found = Violation::warning(
            code,
            format!("{title} {} {when}", self.name),
            format!("Filtering {title} by \"{choice}\" shows other rows{when}"),
            format!("Filtering {title} by \"{choice}\" leaves no \"{value}\" row{when}"),
            format!("\"{name}\" is listed, and is \"{value}\"."),
        );
        let check = match &*entry.to_single_line() {
            "" => now.lacks(&name),
            shown => none(with_text(now.row(&name), shown)),
        };
        roamer.report_violation(found.into_bug(check)).await?;
        Ok(true)
    }
}

fn is_value(choice: &str, entry: Element<'_>) -> bool {
    let shown = value_in(entry).to_lowercase();
    shown == choice.to_lowercase() || shown == value_of(choice)
}

fn find_candidates<'p>(page: &'p Page, _: &Scenario) -> Vec<Candidate<'p>> {
    let filters = main_rows(page).map(|rows| Filter::all(&rows)).unwrap_or_default();
    let offer = |filter: Filter<'p>| Candidate {
        control: filter.control,
        key: format!("{} {}", ProbeContext::format_page_url(page), filter.name),
        priority: 0.9,
    };
    filters.into_iter().map(offer).collect()
}

async fn run(roamer: &mut ProbeContext<'_>, spot: ElementRef) -> Result<()> {
    let start = Collection::read(roamer).await?;
    let (control, rows) = (spot.element(), start.rows().collect::<Vec<_>>());
    let Some(filter) = Filter::of(control, &rows) else { return Ok(()) };
    let has_other_button = control.ancestors().find(|it| it.tag == "form").is_some_and(|form| {
        apply_button(control).is_none() && form.controls().any(|it| it.submits)
    });
    let mut choices: Vec<_> = filter.choices.iter().map(|(choice, _)| choice.as_str()).collect();
    choices.sort_by_key(|choice| !rows.iter().any(|row| filter.choice_for(*row) == Some(choice)));
    let (title, mut has_turned) = (start.title(), false);
    for (index, choice) in choices.into_iter().take(MOST_VALUES).enumerate() {
        // Buttons may be toggles that add up, so each starts from "All".
        if index > 0 && !control.is_choice_list() {
            filter.set(roamer, &start, None).await?;
        }
        roamer.navigator.probe_start_index = roamer.path().len();
        let now = filter.set(roamer, &start, Some(choice)).await?;
        let is_unmoved = now.names() == start.names();
        if !now.is_at(&start) || is_unmoved && (has_other_button || control.role == "button") {
            return Ok(());
        }
        roamer.record_check(&format!("Filter {title} by \"{choice}\""));
        if filter.finds_stranger(roamer, &now, choice, ("filter-shows-other-rows", "")).await? {
            return Ok(());
        }
        let mut own = rows.iter().filter(|row| filter.choice_for(**row) == Some(choice));
        let lost = own.find(|row| !now.shows(&start.name(**row)));
        if let Some(row) = lost.filter(|_| paging::is_whole(&now) && now.len() < start.len()) {
            let name = start.name(*row);
            // A status may move on by itself, so a replay has to see the row with this one.
            let value = entry_in(*row, &filter.column)
                .map(Element::to_single_line)
                .filter(|it| !it.is_empty());
            let on = value.iter().fold(start.row(&name), |on, value| with_text(on, value));
            let found = Violation::warning(
                "filter-omits-matching-row",
                format!("{title} {} loses", filter.name),
                format!("Filtering {title} by \"{choice}\" loses a row"),
                format!("Filtering {title} by \"{choice}\" keeps each such row"),
                format!("\"{name}\" is \"{choice}\", and is not listed."),
            );
            let is_elsewhere = now.page.text().contains(&name);
            let found = if is_elsewhere { found } else { found.into_bug(now.has(&name)) };
            return suspect_about_row(roamer, &start, (&name, on), found).await;
        }
        counts::judge(roamer, &start, &now).await?;
        if index == 0 && !is_unmoved {
            let name = format!("Filtering {title} by \"{choice}\" keeps just those rows");
            offer_feature(roamer, name, now.signs()).await?;
        }
        if !has_turned && let Some(next) = paging::turn(roamer, &now).await? {
            has_turned = true;
            if filter
                .finds_stranger(
                    roamer,
                    &next,
                    choice,
                    ("filter-lost-on-next-page", " on the next page"),
                )
                .await?
            {
                return Ok(());
            }
            // A list may keep its page number, and so seem to have lost rows.
            roamer.restore_task_state().await?;
        }
    }
    Ok(())
}
