//! Negating words. Each list extends a shorter one with the words of its context.

use super::data::define_word_lists;

define_word_lists! {
    "negation":
    /// Words near the start of a name that invert its meaning.
    NAME_NEGATIONS,
    /// Words that exclude an action or its object.
    SCOPE_NEGATIONS,
    /// Words that negate the attribute after them, as in "not paid".
    ATTRIBUTE_NEGATIONS,
    /// Words that make a message with a success word an error.
    SUCCESS_NEGATIONS,
    /// Words that make a sentence with a confirming word a rejection.
    CONFIRMATION_NEGATIONS,
    /// First words of a label that negates its verb, as in "Do not send".
    IMPERATIVE_NEGATIONS,
}
