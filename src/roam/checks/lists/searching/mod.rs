//! A row's own word finds it in any case, other rows go, and clearing brings them back.

mod clearing;
mod clues;
mod combining;
mod phrases;

use self::{
    clearing::{judge_clearing, press_cross},
    clues::{Clue, clues},
    combining::{combine, find_namesakes, search_from_next_page, search_under_filter},
};

use super::{
    apply_button, controls_around, counts,
    listing::{Collection, main_rows},
    offer_feature, paging, suspect_about, wording_of, work,
};
use crate::{
    interaction::{ElementRef, Interaction},
    page::{Element, Page},
    roam::{
        checks::{Candidate, Probe},
        probe_context::ProbeContext,
        violation::Violation,
    },
    scenario::Scenario,
    semantics::{items, words},
    session::Result,
    trace::Assertion,
};

pub const PROBE: Probe = Probe {
    kind: "search",
    title: "A search finds the rows that have its word",
    topics: "search searching filtering list",
    find_candidates,
    run: |roamer, field| Box::pin(run(roamer, field)),
};

const NONSENSE: &str = "zqxjkvw";
/// Each of these means something to SQL, a regular expression or an address.
const SIGNS: &str = "zq'x\"j(k[v%w\\";

fn find_candidates<'p>(page: &'p Page, _: &Scenario) -> Vec<Candidate<'p>> {
    let Some(rows) = main_rows(page).filter(|rows| paging::is_first_page(rows)) else {
        return Vec::new();
    };
    let is_search = |it: &Element| {
        it.textual
            && !it.readonly
            && matches!(&*it.input, "text" | "search")
            && it.value.as_deref() == Some("")
            && it.index < rows[0].index
            && (it.role == "searchbox"
                || words::contains_any_phrase(&wording_of(*it), &["search", "filter"]))
    };
    // A box in the menu is the same on every page, and is for rows that are records.
    let offer = |control: Element<'p>| {
        let is_shared = items::is_site_chrome(control);
        let are_records = rows.iter().all(|row| row.controls().any(|it| it.role == "link"));
        let place = if is_shared { String::new() } else { ProbeContext::format_page_url(page) };
        let key = format!("{place} {}", control.label());
        (are_records || !is_shared).then_some(Candidate { control, key, priority: 0.9 })
    };
    Vec::from_iter(controls_around(&rows).filter(is_search).last().and_then(offer))
}

pub struct Search<'a> {
    field: ElementRef,
    start: &'a Collection,
    /// Typing alone has been seen to change the list.
    is_live: bool,
}

impl Search<'_> {
    async fn ask(&mut self, roamer: &mut ProbeContext<'_>, word: &str) -> Result<Collection> {
        let before = self.start.now(roamer).await?;
        let is_sent = !self.is_live && self.field.element().ancestors().any(|it| it.tag == "form");
        let mut now = if is_sent {
            roamer.perform_interaction(&self.field, Interaction::Type(word.into())).await?;
            before.now(roamer).await?
        } else {
            work(roamer, &before, &self.field, Interaction::Type(word.into())).await?
        };
        if now.names() != before.names() {
            self.is_live = true;
        } else if !self.is_live || word.is_empty() {
            now = work(roamer, &now, &self.field, Interaction::Key("Enter")).await?;
            let is_ignored = now.names() == before.names() && now.page.url == before.page.url;
            let field = roamer.find_element(&self.field).await.ok().filter(|_| is_ignored);
            if let Some(button) = field.as_ref().and_then(|it| apply_button(it.element())) {
                now = work(
                    roamer,
                    &now,
                    &ElementRef::from_element(&now.page, button),
                    Interaction::Click,
                )
                .await?;
            }
        }
        Ok(now)
    }

    /// The check that the field holds this word, if it does.
    async fn holding(
        &self,
        roamer: &mut ProbeContext<'_>,
        word: &str,
    ) -> Result<Option<Assertion>> {
        let field = roamer.find_element(&self.field).await?;
        let check = roamer.build_value_assertion(field.element(), word).await?;
        Ok((field.element().value.as_deref() == Some(word)).then_some(check))
    }

    fn suspicion(
        &self,
        code: &'static str,
        fault: &str,
        expected: &str,
        actual: String,
    ) -> Violation {
        let title = self.start.title();
        Violation::warning(
            code,
            format!("{title} {fault}"),
            format!("The search on {title} {fault}"),
            format!("The search on {title} {expected}"),
            actual,
        )
    }
}

fn in_other_case(word: &str) -> String {
    if word.contains(char::is_uppercase) { word.to_lowercase() } else { word.to_uppercase() }
}

/// The row is surely not among the results.
fn misses(now: &Collection, row: &str) -> bool {
    !now.page.text().contains(row) && !now.shows(row) && paging::is_whole(now)
}

async fn run(roamer: &mut ProbeContext<'_>, field: ElementRef) -> Result<()> {
    let start = Collection::read(roamer).await?;
    let clues = clues(&start, field.element());
    let mut search = Search { field, start: &start, is_live: false };
    roamer.defer_continuation(0.75, |roamer| Box::pin(find_namesakes(roamer)));
    for (index, clue) in clues.iter().enumerate() {
        let Clue { word, row, .. } = clue;
        let first = search.ask(roamer, word).await?;
        roamer.record_check(&format!("Search {} for \"{word}\"", start.title()));
        if first.is_at(&start) && first.names() == start.names() {
            return judge_idle(roamer, &mut search).await;
        }
        let works = first.shows(row);
        if works {
            counts::judge(roamer, &start, &first).await?;
            let gone = start.names().into_iter().find(|name| !first.shows(name));
            let checks = gone.map(|name| first.lacks(&name)).into_iter().chain([first.has(row)]);
            let name = format!("The search on {} finds a row by its word", start.title());
            offer_feature(roamer, name, checks).await?;
        }
        let other = in_other_case(word);
        let second = search.ask(roamer, &other).await?;
        if !first.is_at(&start) && !works && !second.shows(row) {
            // It searches the whole site, or something else. Another list may suit it.
            roamer.is_ineffective = true;
            return roamer.discover_page().await;
        }
        if works && misses(&second, row) || second.shows(row) && misses(&first, row) {
            let (good, bad) = if works { (word, &other) } else { (&other, word) };
            let found = search.suspicion(
                "search-case-sensitive",
                "tells capitals from small letters",
                "finds a word in any case",
                format!("\"{good}\" finds \"{row}\", and \"{bad}\" does not."),
            );
            if !works {
                search.ask(roamer, word).await?;
            }
            let finder = if works { &first } else { &second };
            return suspect_about(roamer, finder, row, found.into_bug(finder.has(row))).await;
        }
        if works {
            press_cross(roamer, &mut search, &other).await?;
            if second.is_at(&start) && !combine(roamer, &search, &second, &other).await? {
                judge_clearing(roamer, &mut search, &second).await?;
            }
            phrases::search_whole_name(roamer, &mut search, clue).await?;
            if !first.is_at(&start) {
                roamer.defer_continuation(0.8, |roamer| Box::pin(phrases::open_results(roamer)));
            }
            // The watchers judge how the list takes having no rows.
            search.ask(roamer, NONSENSE).await?;
            search.ask(roamer, SIGNS).await.ok();
            roamer.record_check(&format!("Search {} for nonsense", start.title()));
            search_from_next_page(roamer, &mut search, clue).await?;
            return search_under_filter(roamer, &mut search, clue).await;
        }
        // Whatever it searches, a list's own box finds a row by something that the row shows.
        let names_other = words::contains_any_phrase(
            &wording_of(search.field.element()),
            &["by", "id", "number", "code"],
        );
        let is_last_hope = index + 1 == clues.len()
            && clues[0].row.starts_with(&clues[0].word)
            && start.is_of_records()
            && first.len() == 0
            && !names_other
            && is_for_list(&search);
        if (clue.is_promised || is_last_hope) && misses(&first, row) {
            let Clue { word, row, .. } = if clue.is_promised { clue } else { &clues[0] };
            if !clue.is_promised && index > 0 {
                search.ask(roamer, word).await?;
            }
            let found = search.suspicion(
                "search-misses-own-word",
                "does not find a row by its own word",
                "finds a row by its own word",
                format!("\"{word}\" does not find \"{row}\"."),
            );
            return suspect_about(roamer, &start, row, found.into_bug(start.has(row))).await;
        }
    }
    Ok(())
}

/// The box stands right above the list, and is not one for the whole site.
fn is_for_list(search: &Search<'_>) -> bool {
    let field = search.field.element();
    search.start.rows().next().is_some_and(|row| {
        let is_between =
            |it: Element| it.is_heading() && (field.index..row.index).contains(&it.index);
        !items::is_site_chrome(field)
            && field.role != "combobox"
            && !field
                .self_and_ancestors()
                .any(|it| it.floating && !it.contains(row) || it.tag == "aside")
            && !search.start.page.visible_elements().any(is_between)
    })
}

/// Every row may have matched in a field that is not shown, but none can match nonsense.
async fn judge_idle(roamer: &mut ProbeContext<'_>, search: &mut Search<'_>) -> Result<()> {
    let (start, began) = (search.start, roamer.path().len());
    let now = search.ask(roamer, NONSENSE).await?;
    let wording = |list: &Collection| {
        let lines = list.page.text().lines().filter(|line| !line.contains(char::is_numeric));
        lines.map(str::to_owned).collect::<Vec<_>>()
    };
    let Some(row) = start.rows().next() else { return Ok(()) };
    if now.names() != start.names() || wording(&now) != wording(start) || !is_for_list(search) {
        return Ok(());
    }
    let name = start.name(row);
    let found = search.suspicion(
        "search-keeps-all-rows",
        "leaves every row",
        "leaves out the rows that do not match",
        format!("\"{NONSENSE}\" still lists \"{name}\" and all the others."),
    );
    roamer.navigator.probe_start_index = began;
    roamer.report_violation(found.into_bug(start.lacks(&name))).await
}
