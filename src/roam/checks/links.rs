//! Follows links, which is how the map grows. The watchers judge where they lead.

use std::{
    borrow::Cow,
    collections::{HashMap, HashSet},
};

use url::Url;

use super::{Candidate, Probe, active_item, details, error_pages, get_active_region, rows};
use crate::{
    guard::{classify_risk, is_sign_out_label},
    interaction::{ElementRef, Interaction},
    page::{Element, Page},
    roam::{
        normalization::{get_url_pattern, strip_digits},
        probe_context::ProbeContext,
        violation::Violation,
    },
    scenario::Scenario,
    semantics::{items, words},
    session::{ActionEffect, Result},
    trace::Assertion,
};

pub const PROBE: Probe = Probe {
    kind: "link",
    title: "Links lead where they say",
    topics: "link navigation menu",
    find_candidates,
    run: |roamer, link| Box::pin(run(roamer, link)),
};

/// Of a long list's links, only the first few are followed.
const MOST_ALIKE: usize = 12;
/// Such a link leads to a form, or on through a flow.
const TO_WORK: [&str; 8] =
    ["new", "add", "create", "edit", "checkout", "proceed", "continue", "cart"];
/// Such a link leads to something that is no part of the app's work.
const TO_READ: [&str; 8] =
    ["api", "docs", "documentation", "download", "raw", "permalink", "rss", "feed"];
const FILES: [&str; 12] =
    ["rss", "atom", "xml", "json", "txt", "csv", "pdf", "zip", "gz", "bundle", "patch", "diff"];

/// Where a link leads, unless a script does its work.
pub fn destination(link: Element<'_>) -> Option<Url> {
    let url = Url::parse(&link.href).ok().filter(|url| url.scheme() != "javascript")?;
    let is_here = link.page.url.split('#').next() == link.href.split('#').next();
    (!is_here || url.fragment().is_none_or(|part| !part.is_empty()))
        .then_some(url)
        .filter(|_| link.expanded.is_none() && link.role != "tab")
}

pub fn path_of(url: &str) -> Option<String> {
    Some(Url::parse(url).ok()?.path().trim_end_matches('/').to_owned())
}

fn is_collection(link: Element<'_>) -> bool {
    let tokens = words::tokenize_text(&strip_digits(link.label()));
    matches!(&tokens[..], [word] | [_, word] if word.ends_with('s'))
}

pub fn is_to_read(url: &Url, label: &str) -> bool {
    url.path().rsplit_once('.').is_some_and(|(_, end)| FILES.contains(&end))
        || words::contains_any_phrase(label, &TO_READ)
}

/// What a link's words and address add to its promise.
fn appeal(link: Element<'_>, url: &Url) -> f32 {
    let is_here = path_of(url.as_str()) == path_of(&link.page.url)
        && url.query().is_none()
        && url.fragment().is_some_and(|part| !part.contains('/'));
    match () {
        () if is_here || is_to_read(url, link.label()) => -0.3,
        () if words::contains_any_phrase(link.label(), &TO_WORK) => 0.18,
        () if is_collection(link) => 0.08,
        () => 0.0,
    }
}

/// A row's value in the column that sorts the rows into a few kinds, such as a status.
fn category_of(link: Element<'_>) -> Option<String> {
    let row = link.ancestors().find(|it| it.role == "row")?;
    let rows: Vec<_> = row.parent()?.children().take(30).collect();
    let kinds = |column: usize| {
        rows.iter()
            .filter_map(|row| Some(row.children().nth(column)?.text()))
            .collect::<HashSet<_>>()
            .len()
    };
    let cells = row.children().enumerate().filter(|(_, cell)| {
        cell.text().len() < 24 && !cell.text().contains(|it: char| it.is_ascii_digit())
    });
    let counted = cells
        .map(|(column, cell)| (kinds(column), cell))
        .filter(|(kinds, _)| (2..=6).contains(kinds) && *kinds < rows.len());
    counted.min_by_key(|(kinds, _)| *kinds).map(|(_, cell)| cell.to_single_line())
}

fn find_candidates<'p>(page: &'p Page, scenario: &Scenario) -> Vec<Candidate<'p>> {
    let mut alike: HashMap<String, usize> = HashMap::new();
    let links = get_active_region(page).subtree().filter(|it| {
        it.control
            && !it.disabled
            && !it.classes.split(' ').any(|class| class == "disabled")
            && !(it.hidden && it.label().is_empty())
            && !is_sign_out_label(it.label())
            && classify_risk(it.label()) != Some("delete")
    });
    let offer = |link: Element<'p>| {
        let url = destination(link)
            .filter(|url| url.origin() == scenario.url.origin() && url.as_str() != page.url)?;
        let is_skip_link = url.fragment().is_some_and(|part| {
            page.elements().any(|it| {
                it.anchor == part && !it.hidden && it.role != "link" && link.label().len() > 12
            })
        });
        // What the page's own address asks for is carried along, and is nothing new.
        let is_new =
            |(name, value): &(Cow<str>, Cow<str>)| !page.url.contains(&format!("{name}={value}"));
        let asked: Vec<_> = url.query_pairs().filter(is_new).map(|(name, _)| name).collect();
        let pattern = get_url_pattern(url.as_str());
        let place: String = link
            .self_and_ancestors()
            .take(4)
            .map(|it| format!("{}.{} ", it.tag, it.classes.split(' ').next().unwrap_or("")))
            .collect();
        let rank = alike.entry(place).and_modify(|count| *count += 1).or_default();
        // One record's page stands for the others, but a second shows whether they all work.
        let sample = if pattern.contains('*') { (*rank).min(2) } else { 0 };
        let sort =
            (pattern.contains('*') && *rank < MOST_ALIKE).then(|| category_of(link)).flatten();
        let is_menu = link.ancestors().any(|it| matches!(&*it.role, "navigation" | "banner"));
        // Further down a list there is more of the same. Further along a bar of links there is not.
        let is_in_row =
            items::find_enclosing_row(link).is_some_and(|row| row.text_elements().nth(1).is_some());
        let step = if is_menu {
            0.0
        } else if is_in_row {
            0.06
        } else {
            0.015
        };
        let promise = 0.8 + appeal(link, &url)
            - step * (*rank).min(6) as f32
            - 0.3 * f32::from(!asked.is_empty())
            - 0.13 * f32::from(link.hidden)
            - 0.2 * sample as f32;
        let key = format!(
            "{pattern} {asked:?} {} {}",
            sort.unwrap_or(sample.to_string()),
            url.fragment().filter(|part| !part.contains('/')).unwrap_or("")
        );
        (!is_skip_link && (is_menu || *rank < MOST_ALIKE)).then_some(Candidate {
            control: link,
            key,
            priority: promise,
        })
    };
    links.filter_map(offer).collect()
}

fn dead(roamer: &ProbeContext<'_>, link: Element<'_>, effect: &ActionEffect) -> Option<Violation> {
    let is_idle = !effect.is_observable()
        && !effect.has_suppressed_write
        && roamer.session.observed_events().requests.is_empty()
        && !roamer.session.has_blocked_resources();
    let is_elsewhere = path_of(&link.href) != path_of(&link.page.url)
        && !link.is_current()
        && !link.self_and_ancestors().take(2).any(|it| it.classes.contains("disabled"));
    let label = link.label();
    let found = Violation::warning(
        "link-unresponsive",
        format!("{label} dead"),
        format!("The link \"{label}\" does nothing"),
        format!("The link \"{label}\" opens a page"),
        "Nothing changed on the page, and no request was sent.",
    );
    // A link that starts another program, or copies itself, leaves no trace in the page.
    (is_idle && is_elsewhere && !words::contains_any_phrase(label, &["copy"]))
        .then(|| found.into_bug(Assertion::Reacted))
}

async fn run(roamer: &mut ProbeContext<'_>, link: ElementRef) -> Result<()> {
    if let Some(near) = roamer.find_visible_link(link.element()).await? {
        return press(roamer, near).await;
    }
    if may_go_straight(roamer, link.element())
        && let Some(effect) = roamer.try_visit_url(&link.element().href).await?
        && !is_amiss(link.element(), &effect)
    {
        roamer.record_check(&format!("Open the page of \"{}\"", link.element().label()));
        // Whether the link itself works can wait until all pages have been seen.
        if !link.element().hidden {
            roamer.defer_continuation(0.0, |roamer| Box::pin(return_and_press(roamer)));
        }
        return roamer.discover_by_url().await;
    }
    return_and_press(roamer).await
}

/// What would be a fault if the link had been pressed, and its address not just opened.
fn is_amiss(link: Element<'_>, effect: &ActionEffect) -> bool {
    let is_strange = |row| rows::edits(link) && rows::strange_field(row, &effect.after).is_some();
    details::is_amiss(link, effect)
        || error_pages::heading_of(&effect.after).is_some()
        || items::find_enclosing_item(link).is_some_and(is_strange)
        || misleading(link, &effect.after).is_some()
}

/// Its neighbour in a menu leads to the same page, which is named for that neighbour alone.
fn misleading(link: Element<'_>, page: &Page) -> Option<Violation> {
    let name_of = |it: Element| words::extract_terms(&strip_digits(it.label()));
    let path = path_of(&page.url)?;
    let is_named_for = |it: Element| words::extract_terms(&path).ends_with(&name_of(it));
    let depth = link.ancestors().count();
    let bar = link.ancestors().take(2).find(|it| it.controls().nth(2).is_some())?;
    let other = bar.controls().find(|it| {
        it.ancestors().count() == depth
            && is_collection(*it)
            && it.href == page.url
            && is_named_for(*it)
    })?;
    let headings = page.visible_elements().filter(|it| it.role == "heading").map(Element::text);
    let said =
        words::extract_terms(&headings.chain([&*page.title, &path]).collect::<Vec<_>>().join(" "));
    let label = link.label();
    let found = Violation::warning(
        "link-opens-wrong-page",
        format!("{label} misleads"),
        format!("The link \"{label}\" opens the page of \"{}\"", other.label()),
        format!("The link \"{label}\" opens its own page"),
        format!("Both lead to {path}."),
    );
    let is_wrong = is_collection(link) && !name_of(link).iter().any(|it| said.contains(it));
    let is_elsewhere = Assertion::Url { pattern: get_url_pattern(&page.url).into(), negated: true };
    is_wrong.then(|| found.expect_rejection(vec![is_elsewhere]))
}

/// The guard judges a link only when it is pressed, and only then does the page ask whether the user is sure.
pub fn may_skip_presses(scenario: &Scenario) -> bool {
    scenario.disposable
        && !scenario.guardrails.iter().any(|guardrail| guardrail.rule.depends_on_wording())
}

/// Its address saves loading the link's own page first.
fn may_go_straight(roamer: &ProbeContext<'_>, link: Element<'_>) -> bool {
    may_skip_presses(roamer.environment.scenario)
        && !roamer.navigator.is_setup_volatile()
        && roamer.task.as_ref().is_none_or(|task| task.is_link_independent_of_path())
        && (roamer.links_load_pages || link.hidden)
        && [link.text(), link.label(), &link.tooltip].iter().all(|it| classify_risk(it).is_none())
}

async fn return_and_press(roamer: &mut ProbeContext<'_>) -> Result<()> {
    let link = roamer.restore_task_state().await?;
    press(roamer, link).await
}

async fn press(roamer: &mut ProbeContext<'_>, link: ElementRef) -> Result<()> {
    let mut effect = roamer.perform_interaction(&link, Interaction::Click).await?;
    roamer.record_check(&format!("Follow \"{}\"", link.element().label()));
    if !effect.is_observable() && !effect.has_suppressed_write {
        roamer.wait_for_delayed_effect(&mut effect).await?;
    }
    let astray = || {
        misleading(link.element(), &effect.after).filter(|_| effect.before.url != effect.after.url)
    };
    if let Some(found) = dead(roamer, link.element(), &effect)
        .or_else(astray)
        .or_else(|| active_item::misplaced(link.element(), &effect))
    {
        roamer.report_violation(found).await?;
    }
    rows::check(roamer, &link, &effect).await?;
    details::check(roamer, link.element(), &effect).await?;
    let has_moved = effect.before.url != effect.after.url;
    if has_moved && path_of(&effect.before.url) != path_of(&effect.after.url) {
        roamer.links_load_pages = effect.has_loaded_page();
    }
    match has_moved && !effect.wrote && effect.after.find_dialog().is_none() {
        _ if effect.rejection.is_some() => roamer.reset_path(),
        true if effect.has_loaded_page() => roamer.discover_by_url().await?,
        true => roamer.discover_by_route().await?,
        false => roamer.discover_page().await?,
    }
    Ok(())
}
