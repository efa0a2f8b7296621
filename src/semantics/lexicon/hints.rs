//! Words in the hint of a field that constrain its value.

use super::data::define_word_lists;

define_word_lists! {
    "hints":
    /// Phrases before a lower bound.
    MINIMUM_PHRASES,
    /// Phrases before an upper bound.
    MAXIMUM_PHRASES,
    /// Names of a set of characters without punctuation.
    CHARACTER_CLASSES,
    /// Words that restrict a value to a set of characters.
    RESTRICTION_WORDS,
    /// Words of a hint that allows spaces or negates its restriction.
    RESTRICTION_EXCEPTIONS,
}
