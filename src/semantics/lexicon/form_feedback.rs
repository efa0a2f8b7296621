//! Words with which an app answers a submitted form or a delete.

use super::data::define_word_lists;

define_word_lists! {
    "form_feedback":
    /// Phrases that ask for missing or corrected input.
    INPUT_REQUEST_PHRASES,
    /// Words that report a completed submission.
    CONFIRMATIONS,
    /// Nouns for the fields of a form as a whole.
    FIELD_NOUNS,
    /// Phrases that announce a deletion for later, or offer to revert it.
    DEFERRALS,
    /// Units of time in a confirmation question that announces a deletion for later.
    DELAY_UNITS,
    /// Words that limit a statement about all fields to some of them.
    EXCEPTION_MARKERS,
    /// Words of a message that names a field without requiring a value in it.
    NON_REQUIREMENT_WORDS,
}
