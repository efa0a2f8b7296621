//! The ways to delete a row: by a control in it, on its own page, or by ticking it.

use crate::{
    interaction::{ElementRef, Interaction},
    page::{Element, Page},
    roam::{
        checks::{
            Candidate, get_active_region, is_own_account,
            links::destination,
            lists::listing::{link_of, main_rows},
        },
        normalization::{get_url_pattern, strip_digits},
        probe_context::ProbeContext,
    },
    scenario::Scenario,
    semantics::{
        controls, items, regions,
        words::{self, TextQuery},
    },
    session::{ActionEffect, Result},
};

const DELETING: &str = "delete remove destroy trash this item row entry record from list";

pub fn deletes_row(control: Element<'_>) -> bool {
    let row = items::find_enclosing_item(control).filter(|row| row.text() != control.text());
    row.is_some_and(|row| !row.children().any(|it| it.role == "columnheader"))
        && !control.is_field()
        && !control.is_wrapper()
        // An entry of a plain list, as in a table of contents, may only speak of deleting.
        && (!control.role.is_empty() || words::tokenize_text(control.text()).len() < 2)
        && !control.ancestors().take(3).any(Element::is_message)
        && controls::score_element(control, &TextQuery::new("delete")) >= 0.6
        && !words::contains_any_phrase(control.label(), &["all", "selected", "filter"])
}

/// "Remove from favourites" and "Delete attachment" take something else away, and leave the row.
pub fn names_only_row(control: Element<'_>, row: Element<'_>) -> bool {
    let (page, heading) =
        (row.page, row.find_preceding_heading().map(Element::to_single_line).unwrap_or_default());
    let own = row.text().replace(control.text(), "");
    let subject = format!("{DELETING} {} {} {heading} {own}", page.url, page.title);
    let subject = words::extract_terms(&subject);
    words::extract_terms(control.label()).iter().all(|term| subject.contains(term))
}

/// A row with nothing to operate may be a heading or a total, which goes with its last record.
pub fn records_with(row: Element<'_>) -> Vec<Element<'_>> {
    items::get_sibling_rows(row)
        .into_iter()
        .filter(|it| it.subtree().any(|it| it.control))
        .collect()
}

pub fn find_candidates<'p>(page: &'p Page, scenario: &Scenario) -> Vec<Candidate<'p>> {
    let candidates = get_active_region(page)
        .subtree()
        .filter(|it| it.control && !it.disabled && deletes_row(*it));
    let offer = |control: Element<'p>| {
        let row = items::find_enclosing_item(control)
            .filter(|row| !row.hidden && !is_own_account(*row, scenario))?;
        // A row in the middle shows both a delete of the first row and one of the last. The second
        // is the one that gets edited.
        let rows = records_with(row);
        let is_chosen = rows.get(if rows.len() > 3 { 2 } else { 1 }).or(rows.first()) == Some(&row);
        let key = strip_digits(&format!(
            "{} {} {:?}",
            ProbeContext::format_page_url(page),
            row.classes,
            rows.len() > 1
        ));
        is_chosen.then_some(Candidate { control, key, priority: promise_of(rows.len()) })
    };
    let direct: Vec<_> = candidates.filter_map(offer).collect();
    let rows = main_rows(page).filter(|_| scenario.disposable && direct.is_empty());
    let Some(mut rows) = rows else { return direct };
    let promise = promise_of(rows.len());
    rows.retain(|row| !is_own_account(*row, scenario));
    let by_link = rows.get(1).or(rows.first()).and_then(|row| link_of(*row));
    let by_link = by_link
        .filter(|it| destination(*it).is_some())
        .map(|it| (it, format!("{} own page", get_url_pattern(&it.href))));
    let by_tick = rows.get(2).or(rows.first()).and_then(|row| tick_of(*row));
    let by_tick = by_tick.map(|it| (it, format!("{} ticked", ProbeContext::format_page_url(page))));
    by_link
        .into_iter()
        .chain(by_tick)
        .map(|(control, key)| Candidate { control, key, priority: promise })
        .collect()
}

/// One record of several is not missed, so deleting it need not wait until last.
fn promise_of(rows: usize) -> f32 {
    if rows > 1 { 0.88 } else { 0.7 }
}

/// The box that selects a row. It stands before the row's words.
pub fn tick_of(row: Element<'_>) -> Option<Element<'_>> {
    let first = row.text_elements().next()?;
    row.controls()
        .find(|it| it.role == "checkbox" && it.checked == Some(false) && it.index < first.index)
}

/// What deletes the record that a page is about, and not a part of it.
fn deleter<'p>(page: &'p Page, scenario: &Scenario) -> Option<Element<'p>> {
    let subject = words::extract_terms(&format!("delete this {} {}", page.url, page.title));
    let deletes = |it: &Element| {
        let terms = words::extract_terms(it.label());
        words::contains_any_phrase(it.label(), &["delete"])
            && terms.iter().all(|term| subject.contains(term))
            && !it.is_field()
            && !it.disabled
            && !it.self_and_ancestors().any(|it| matches!(&*it.role, "row" | "article"))
    };
    page.root()
        .controls()
        .find(deletes)
        .filter(|it| !is_own_account(regions::find_form(*it), scenario))
}

/// Asks for the control's row to be deleted. `None` if the page it leads to has no way to.
pub async fn ask(
    roamer: &mut ProbeContext<'_>,
    control: &ElementRef,
    press: Interaction,
) -> Result<Option<ActionEffect>> {
    let effect = roamer.perform_interaction(control, press.clone()).await?;
    let page = &effect.after;
    let deleter = match control.element() {
        it if deletes_row(it) => return Ok(Some(effect)),
        // A box that writes is a state of its row, such as "done".
        it if it.is_field() && effect.wrote => None,
        it if it.is_field() => choose_bulk_delete(roamer, &effect).await?,
        _ => {
            deleter(page, roamer.environment.scenario).map(|it| ElementRef::from_element(page, it))
        }
    };
    let Some(deleter) = deleter else { return Ok(None) };
    roamer.perform_interaction(&deleter, press).await.map(Some)
}

/// What deletes the ticked rows: a button, or the one that goes with a list of actions.
async fn choose_bulk_delete(
    roamer: &mut ProbeContext<'_>,
    ticking: &ActionEffect,
) -> Result<Option<ElementRef>> {
    let page = &ticking.after;
    let says_so =
        |words: &str| words::contains_any_phrase(words, &["delete selected", "remove selected"]);
    let is_ready = |it: &Element| {
        let was_ready =
            ticking.before.find(it.element_id()).is_some_and(|old| !old.hidden && !old.disabled);
        it.role == "button"
            && !it.disabled
            && !deletes_row(*it)
            && (says_so(it.label()) || !was_ready && words::is_one_of(it.label(), &["delete"]))
    };
    if let Some(button) = page.root().controls().find(is_ready) {
        return Ok(Some(ElementRef::from_element(page, button)));
    }
    let with_option = |it| Some((it, Element::node(it).options.iter().find(|it| says_so(it))?));
    let Some((actions, option)) = page.root().controls().find_map(with_option) else {
        return Ok(None);
    };
    roamer
        .perform_interaction(
            &ElementRef::from_element(page, actions),
            Interaction::Set(option.clone()),
        )
        .await?;
    let go = page.root().controls().find(|it| it.index > actions.index && it.role == "button");
    Ok(go.filter(|it| it.submits).map(|it| ElementRef::from_element(page, it)))
}
