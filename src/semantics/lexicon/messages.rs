//! Words of messages, banners and prompts.

use super::data::define_word_lists;

define_word_lists! {
    "messages":
    /// Phrases that make any message an error.
    EXPLICIT_ERROR_PHRASES,
    /// Phrases that make a message an error unless it reports a success.
    IMPLICIT_ERROR_PHRASES,
    /// Phrases of a success message.
    SUCCESS_PHRASES,
    /// Phrases that state the absence of an error.
    ERROR_DENIALS,
    /// Words of a cookie banner.
    CONSENT_TOPICS,
    /// Phrases of a question that asks to confirm an action.
    CONFIRMATION_PROMPTS,
    /// Words of a time that is relative to the present.
    RELATIVE_TIME_WORDS,
    /// Phrases of a text that depends on the date. Replays within one minute agree on such a text.
    DATE_DEPENDENT_PHRASES,
    /// Next to a number, a word with one of these prefixes marks a date or a duration.
    TIME_UNIT_PREFIXES,
    /// Abbreviations that mark a number as a time or a duration.
    SHORT_TIME_UNITS,
}
