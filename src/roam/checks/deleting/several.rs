//! A delete of several ticked rows takes each of them.

use super::{
    answer, in_row, is_deferred, is_refused,
    ways::{ask, tick_of},
};
use crate::{
    interaction::{ElementRef, Interaction},
    roam::{checks::lists::listing::Collection, probe_context::ProbeContext, violation::Violation},
    session::Result,
    trace::Assertion,
};

/// Starts on the list. The last rows are the least likely to be needed again.
pub async fn check(roamer: &mut ProbeContext<'_>, url: String) -> Result<()> {
    roamer.visit_url(&url).await?;
    roamer.navigator.probe_start_index = roamer.path().len();
    let list = Collection::read(roamer).await?;
    let is_spare =
        |row: &_| !crate::roam::checks::is_own_account(*row, roamer.environment.scenario);
    let ticks = list.rows().take(12).filter(is_spare).filter_map(|row| Some((row, tick_of(row)?)));
    let ticks: Vec<_> = ticks.collect();
    let [_, .., (first, one), (second, other)] = ticks[..] else { return Ok(()) };
    roamer
        .perform_interaction(&ElementRef::from_element(&list.page, one), Interaction::Click)
        .await?;
    let Some(mut effect) =
        ask(roamer, &ElementRef::from_element(&list.page, other), Interaction::Click).await?
    else {
        return Ok(());
    };
    if let Some(confirm) = answer(&effect, &super::CONFIRMING) {
        effect = roamer.perform_interaction(&confirm, Interaction::Click).await?;
    }
    if is_refused(&effect) || !effect.wrote || is_deferred(roamer, &effect, "") {
        return Ok(());
    }
    roamer.open_url(&url).await?;
    roamer.record_check("Delete two ticked rows");
    let (names, now) = ([first, second].map(|it| list.name(it)), list.now(roamer).await?.names());
    let (kept, gone): (Vec<_>, Vec<_>) = names.iter().partition(|it| now.contains(it));
    let ([kept], [gone]) = (&kept[..], &gone[..]) else { return Ok(()) };
    let found = Violation::warning(
        "bulk-delete-incomplete",
        format!("{} several", list.title()),
        "Deleting several ticked records leaves one".into(),
        format!("\"{kept}\" is gone once it is ticked and deleted"),
        format!("\"{gone}\" is gone, and \"{kept}\" is still listed."),
    );
    let is_gone = |name| Assertion::Hidden { on: in_row(first, name) };
    roamer.report_violation(found.with_preconditions([is_gone(gone)]).into_bug(is_gone(kept))).await
}
