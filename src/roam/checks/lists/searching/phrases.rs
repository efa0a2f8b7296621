//! Searches for more than a row's one telling word.

use super::{Clue, Search, misses};
use crate::{
    roam::{
        checks::lists::{listing::Collection, suspect_about},
        probe_context::ProbeContext,
        violation::build_text_locator,
    },
    semantics::words,
    session::Result,
    trace::Assertion,
};

/// A row that the first word of its name finds is also found by its first two.
pub async fn search_whole_name(
    roamer: &mut ProbeContext<'_>,
    search: &mut Search<'_>,
    clue: &Clue,
) -> Result<()> {
    let Some(phrase) = first_two_words(&clue.row).filter(|it| it.starts_with(&clue.word)) else {
        return Ok(());
    };
    let now = search.ask(roamer, phrase).await?;
    roamer.record_check(&format!("Search {} for \"{phrase}\"", search.start.title()));
    if now.len() > 0 || !misses(&now, &clue.row) {
        return Ok(());
    }
    let Clue { word, row, .. } = clue;
    let actual = format!("\"{word}\" finds \"{row}\", and \"{phrase}\" finds nothing.");
    let found = search.suspicion(
        "search-misses-phrase",
        "finds nothing for two words",
        "finds a row by two words",
        actual,
    );
    // The row may be drawn in another way among the results.
    let is_found = Assertion::Visible { on: build_text_locator(row, false) };
    suspect_about(roamer, search.start, row, found.into_bug(is_found)).await
}

/// An index may leave out small words, and read "and" or "not" as an operator.
fn first_two_words(name: &str) -> Option<&str> {
    let mut pieces = name.split(' ');
    let (first, second) = (pieces.next()?, pieces.next()?);
    let is_plain = |word: &str| word.chars().all(|it| it.is_ascii_alphanumeric());
    let is_telling =
        second.len() > 1 && !words::is_one_of(second, &["and", "or", "not", "the", "of"]);
    (is_plain(first) && is_plain(second) && is_telling)
        .then(|| &name[..=first.len() + second.len()])
}

/// A page of results has sorters, filters and pages of its own, which take several rows to judge.
pub async fn open_results(roamer: &mut ProbeContext<'_>) -> Result<()> {
    let field = roamer.restore_task_state().await?;
    let start = Collection::read(roamer).await?;
    let names: Vec<_> = start.names().iter().map(|name| words::tokenize_text(name)).collect();
    let sharing = |word: &&String| names.iter().filter(|name| name.contains(word)).count();
    let commonest = names.iter().flatten().filter(|it| it.len() > 3).max_by_key(sharing);
    let mut search = Search { field, start: &start, is_live: false };
    for word in
        commonest.filter(|it| sharing(it) > 2).map(String::as_str).into_iter().chain(["a", ""])
    {
        search.ask(roamer, word).await?;
        if Collection::read(roamer).await.is_ok_and(|it| it.len() > 2) {
            return roamer.discover_page().await;
        }
    }
    Ok(())
}
