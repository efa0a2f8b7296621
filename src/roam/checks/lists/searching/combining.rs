//! A search goes together with a filter, and with the pages of its list.

use super::{Clue, Search, misses};
use crate::{
    page::Element,
    roam::{
        checks::lists::{filtering::Filter, listing::Collection, paging, suspect_about},
        probe_context::ProbeContext,
    },
    session::Result,
};

/// Rows whose names begin with one word are all found by it, if the others are.
pub async fn find_namesakes(roamer: &mut ProbeContext<'_>) -> Result<()> {
    let field = roamer.restore_task_state().await?;
    let start = Collection::read(roamer).await?;
    let names = start.names();
    let first_word = |name: &str| {
        name.split(' ').next().unwrap_or_default().trim_end_matches(char::is_numeric).to_owned()
    };
    let sharing = |word: &str| -> Vec<_> {
        names.iter().filter(|name| first_word(name) == word).cloned().collect()
    };
    let mut words = names.iter().map(|name| first_word(name));
    let is_shared = |word: &String| {
        word.len() > 3 && word.chars().all(char::is_alphabetic) && sharing(word).len() > 3
    };
    let Some(word) = words.find(is_shared) else { return Ok(()) };
    let mut search = Search { field, start: &start, is_live: false };
    let (own, now) = (sharing(&word), search.ask(roamer, &word).await?);
    roamer.record_check(&format!("Search {} for \"{word}\"", start.title()));
    let (found, lost): (Vec<_>, Vec<_>) = own.iter().cloned().partition(|name| now.shows(name));
    // In the same order, it would not be on a later page.
    let is_skipped = |name| {
        paging::is_whole(&now) || now.names().starts_with(&found) && own.last() != Some(name)
    };
    let [name] = &lost[..] else { return judge_next_page(roamer, &search, &now, &word).await };
    if !is_skipped(name) || now.page.text().contains(name) {
        return Ok(());
    }
    let actual = format!("\"{word}\" finds \"{}\" and others, and not \"{name}\".", found[0]);
    let suspicion = search.suspicion(
        "search-omits-matching-row",
        "leaves out a row that matches",
        "finds each row that matches",
        actual,
    );
    suspect_about(
        roamer,
        &start,
        name,
        suspicion.with_preconditions([start.has(&found[0])]).into_bug(start.has(name)),
    )
    .await
}

/// Where each row of the first page has the word, so has each of the next.
async fn judge_next_page(
    roamer: &mut ProbeContext<'_>,
    search: &Search<'_>,
    first: &Collection,
    word: &str,
) -> Result<()> {
    let lacks_word = |row: &Element| !row.text().to_lowercase().contains(&word.to_lowercase());
    if first.rows().any(|row| lacks_word(&row)) || first.names() == search.start.names() {
        return Ok(());
    }
    let Some(next) = paging::turn(roamer, first).await? else { return Ok(()) };
    roamer.record_check(&format!("Turn the page of a search on {}", first.title()));
    // A search that ranks its rows puts the far-fetched ones last, but keeps its word.
    let field = roamer.find_element(&search.field).await?;
    let is_forgotten = field.element().value.as_deref() == Some("");
    let is_repeated =
        |row: &Element| first.rows().any(|it| paging::identity(it) == paging::identity(*row));
    let stranger = next.rows().find(|row| lacks_word(row) && is_forgotten);
    let Some(row) = stranger.or_else(|| next.rows().find(|row| is_repeated(row) && is_forgotten))
    else {
        return Ok(());
    };
    let name = next.name(row);
    let actual = format!("The field is empty again, and \"{name}\" is listed.");
    let found = search.suspicion(
        "search-lost-on-next-page",
        "is lost on the next page",
        "holds on the next page",
        actual,
    );
    roamer.report_violation(found.into_bug(next.lacks(&name))).await
}

/// A search begins at its own first page, whichever page the list was on.
pub async fn search_from_next_page(
    roamer: &mut ProbeContext<'_>,
    search: &mut Search<'_>,
    clue: &Clue,
) -> Result<()> {
    let start = search.start;
    if paging::next(start).is_none() {
        return Ok(());
    }
    roamer.reset_path();
    roamer.restore_task_state().await?;
    let first = start.now(roamer).await?;
    if paging::turn(roamer, &first).await?.is_none() {
        return Ok(());
    }
    let now = search.ask(roamer, &clue.word).await?;
    roamer.record_check(&format!("Search {} from its second page", start.title()));
    if now.len() > 0 || now.page.text().contains(&clue.row) {
        return Ok(());
    }
    let Clue { word, row, .. } = clue;
    let actual =
        format!("\"{word}\" finds \"{row}\" from the first page, and nothing from the next.");
    let found = search.suspicion(
        "search-empty-from-later-page",
        "finds nothing from a later page",
        "finds a row from any page",
        actual,
    );
    suspect_about(roamer, &first, row, found.into_bug(first.has(row))).await
}

/// A filter that is still shown as chosen keeps out the row that a search would find.
pub async fn search_under_filter(
    roamer: &mut ProbeContext<'_>,
    search: &mut Search<'_>,
    clue: &Clue,
) -> Result<()> {
    let start = search.start;
    let rows: Vec<_> = start.rows().collect();
    let row = rows.iter().find(|row| start.name(**row) == clue.row);
    let filters = Filter::all(&rows);
    let by_link = filters.iter().find(|it| it.control.role == "link");
    let Some((filter, choice)) = by_link.and_then(|it| Some((it, it.choice_against(*row?)?)))
    else {
        return Ok(());
    };
    roamer.restore_task_state().await?;
    filter.set(roamer, start, Some(choice)).await?;
    let now = search.ask(roamer, &clue.word).await?;
    roamer.record_check(&format!("Filter {} by \"{choice}\" and search it", start.title()));
    if filter.is_shown_as_chosen(&now, choice) {
        filter
            .finds_stranger(roamer, &now, choice, ("filter-ignored-in-search", " in a search"))
            .await?;
    }
    Ok(())
}

/// Adds a filter to a search, and tells whether that showed a fault.
pub async fn combine(
    roamer: &mut ProbeContext<'_>,
    search: &Search<'_>,
    found: &Collection,
    word: &str,
) -> Result<bool> {
    let start = search.start;
    let rows: Vec<_> = start.rows().collect();
    let filters = Filter::all(&rows);
    let filter = filters.iter().find(|it| it.control.is_choice_list());
    let left_out = rows.iter().find(|row| misses(found, &start.name(**row)));
    let (Some(filter), Some(row)) = (filter, left_out) else { return Ok(false) };
    let Some(choice) = filter.choice_for(*row) else { return Ok(false) };
    let now = filter.set(roamer, start, Some(choice)).await?;
    let Some(witness) = search.holding(roamer, word).await? else { return Ok(true) };
    roamer.record_check(&format!("Search {} and filter it by \"{choice}\"", start.title()));
    let name = start.name(*row);
    if now.names().contains(&name) {
        let found = search.suspicion("search-ignored-with-filter", 
            "is ignored once a filter is set",
            "combines with a filter",
            format!("With \"{choice}\" chosen, \"{word}\" lists \"{name}\", which it did not find before."),
        );
        roamer
            .report_violation(found.with_preconditions([witness]).into_bug(start.lacks(&name)))
            .await?;
        return Ok(true);
    }
    if now.names() != found.names()
        && filter.finds_stranger(roamer, &now, choice, ("filter-shows-other-rows", "")).await?
    {
        return Ok(true);
    }
    filter.set(roamer, start, None).await?;
    Ok(false)
}
