//! Words that report work in progress.

use super::data::define_word_lists;

define_word_lists! {
    "progress":
    /// First words of a loading indicator. A verdict may depend on them.
    PROGRESS_VERBS,
    /// Phrases of a status text that causes a wait.
    PROGRESS_WORDS,
    /// Labels of a value that may read like progress, as in "Status: Loading".
    STATUS_LABELS,
}
