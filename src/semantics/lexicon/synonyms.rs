//! Words and symbols that name the same control.

use super::data::{LEXICON, WordList};

/// Returns the groups of synonymous phrases. The first entry of each is the canonical form.
pub fn get_synonym_groups() -> &'static [WordList] {
    &LEXICON.synonyms
}

/// Returns each word that a control may show as a symbol, with its symbols.
pub fn get_control_symbols() -> &'static [(&'static str, WordList)] {
    &LEXICON.control_symbols
}
