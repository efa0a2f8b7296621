//! Words of lists and their records.

use super::data::define_word_lists;

define_word_lists! {
    "records":
    /// Nouns that denote the records of any list.
    RECORD_NOUNS,
    /// Stemmed nouns that denote any row.
    GENERIC_ITEM_TERMS,
    /// Words of the placeholder of an empty list.
    EMPTY_LIST_WORDS,
    /// Texts in the row of a deleted record.
    TOMBSTONE_LABELS,
    /// Words of a heading above search results.
    SEARCH_HEADING_WORDS,
    /// Stemmed nouns by which a label refers to any record, as in "Delete item".
    ACTION_OBJECT_TERMS,
    /// Last words of a link to a list, as in "Order history".
    LIST_NOUNS,
    /// `LIST_NOUNS` and their stems.
    LIST_TERMS,
    /// Names of a monetary value.
    AMOUNT_NOUNS,
}
