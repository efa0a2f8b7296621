//! What to search a list for.

use crate::{
    page::Element,
    roam::checks::lists::listing::{Collection, caption, entries},
    semantics::{items, words},
};

const MOST_COLUMNS: usize = 2;

/// A word to search for, and the row that it is from.
pub struct Clue {
    pub word: String,
    pub row: String,
    /// The field's label names the word's column, as in "Search by city".
    pub is_promised: bool,
}

/// For each likely column, the word that the fewest rows have. Only a first word is sure to
/// be found by a search that matches beginnings.
pub fn clues(list: &Collection, field: Element<'_>) -> Vec<Clue> {
    let lines: Vec<_> = list.rows().map(|row| row.text().to_lowercase()).collect();
    let label = words::extract_terms(&format!("{} {}", field.label(), field.placeholder));
    let mut found = Vec::new();
    for row in list.rows().take(12) {
        let (title, name) = (items::get_item_title(row), list.name(row));
        for entry in entries(row) {
            let text = entry.element.text();
            let word = text.split_whitespace().next().unwrap_or("");
            let is_plain = word.len() >= 3
                && word.starts_with(|it: char| it.is_ascii_alphabetic())
                && word.chars().all(|it| it.is_ascii_alphanumeric())
                && !words::extract_terms(&format!("{word} x")).eq(&["x"]);
            let holders = lines.iter().filter(|line| line.contains(&word.to_lowercase())).count();
            if !is_plain || holders == lines.len() {
                continue;
            }
            let header = words::extract_terms(&caption(entry.element));
            let is_promised = entry.element.find_column_header().is_some()
                && !header.is_empty()
                && header.iter().all(|term| label.contains(term));
            let rank = (!is_promised, text != name, text != title, holders, word.len() < 4);
            found.push((
                rank,
                entry.column,
                Clue { word: word.into(), row: name.clone(), is_promised },
            ));
        }
    }
    found.sort_by_key(|(rank, ..)| *rank);
    let mut clues: Vec<(String, Clue)> = Vec::new();
    for (_, column, clue) in found {
        if !clues.iter().any(|(other, it)| column.ends_with(other) || it.word == clue.word) {
            clues.push((column, clue));
        }
    }
    clues.into_iter().take(MOST_COLUMNS).map(|(_, clue)| clue).collect()
}
