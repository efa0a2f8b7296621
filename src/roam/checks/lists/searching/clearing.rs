//! A search can be cleared.

use super::{Search, misses};
use crate::{
    interaction::{ElementRef, Interaction},
    page::Element,
    roam::{
        checks::lists::{listing::Collection, suspect_about, wording_of},
        probe_context::ProbeContext,
    },
    semantics::words,
    session::{ActionEffect, Result},
};

/// The control beside a field that holds a word, for emptying it, does something.
pub async fn press_cross(
    roamer: &mut ProbeContext<'_>,
    search: &mut Search<'_>,
    word: &str,
) -> Result<()> {
    let Ok(field) = roamer.find_element(&search.field).await else { return Ok(()) };
    let clears = |it: &Element| {
        !it.is_field()
            && !it.submits
            && !it.is_wrapper()
            && (it.text() == "×"
                || words::contains_any_phrase(&wording_of(*it), &["clear", "reset", "x", "times"]))
    };
    let mut beside = field.element().ancestors().take(2).flat_map(Element::controls);
    let Some(cross) = beside.find(clears) else { return Ok(()) };
    let mut effect =
        roamer.perform_interaction(&field.with_element(cross), Interaction::Click).await?;
    let is_idle = |effect: &ActionEffect| {
        let is_held = |it: ElementRef| it.element().value.as_deref() == Some(word);
        !effect.has_loaded_page() && field.resolve_in(&effect.after).is_some_and(is_held)
    };
    if is_idle(&effect) {
        roamer.wait_for_delayed_effect(&mut effect).await?;
    }
    roamer.record_check(&format!("Clear the search on {}", search.start.title()));
    if !is_idle(&effect) || effect.has_suppressed_write || !effect.get_changes().appeared.is_empty()
    {
        return search.ask(roamer, word).await.map(drop);
    }
    let actual = format!("The field still holds \"{word}\".");
    let found = search.suspicion(
        "search-clear-button-ineffective",
        "is not cleared by its cross",
        "is cleared by its cross",
        actual,
    );
    let is_empty = roamer.build_value_assertion(field.element(), "").await?;
    roamer.report_violation(found.into_bug(is_empty)).await
}

pub async fn judge_clearing(
    roamer: &mut ProbeContext<'_>,
    search: &mut Search<'_>,
    found: &Collection,
) -> Result<()> {
    let (start, now) = (search.start, search.ask(roamer, "").await?);
    let is_stuck = now.names() == found.names() && !search.field.element().required;
    let Some(name) = start.names().into_iter().find(|name| is_stuck && misses(&now, name)) else {
        return Ok(());
    };
    let Some(witness) = search.holding(roamer, "").await? else { return Ok(()) };
    let found = search.suspicion(
        "search-not-cleared",
        "cannot be cleared",
        "shows every row again once it is cleared",
        format!("With the field empty, \"{name}\" is still left out."),
    );
    // Some searches ignore an empty field, and have a control of their own for this.
    let has_own_way = now.page.root().controls().any(|it| {
        words::contains_any_phrase(&wording_of(it), &["clear", "reset", "cancel", "close"])
    });
    let found = if has_own_way {
        found
    } else {
        found.with_preconditions([witness]).into_bug(start.has(&name))
    };
    suspect_about(roamer, start, &name, found).await
}
