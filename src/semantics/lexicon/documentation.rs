//! Words of pages that document programming.

use super::data::define_word_lists;

define_word_lists! {
    "documentation":
    /// Words in the title, heading, caption or column headers of technical documentation.
    DOCUMENTATION_TOPICS,
    /// Words of a sentence that explains a value or an escape sequence.
    EXPLANATIONS,
}
