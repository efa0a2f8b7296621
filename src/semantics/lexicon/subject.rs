//! Words in the subjects of predicates and questions.

use super::data::define_word_lists;

define_word_lists! {
    "subject":
    /// Names of a loading indicator.
    LOADING_INDICATORS,
    /// Qualities and defects that a page does not state in words, so a search for them finds
    /// nothing.
    UNOBSERVABLE_QUALITIES,
    /// Values that are compared as text even if they look like numbers: 1.10 is not 1.1.
    IDENTIFIERS,
    /// Words that may be added to or dropped from a value's label without naming another value.
    NEUTRAL_LABEL_WORDS,
    /// Nouns for the purchase that a total belongs to.
    PURCHASE_NOUNS,
    /// Modifiers that denote a different value: "Previous balance" does not match "balance".
    DISTINGUISHING_MODIFIERS,
    /// Verbs by which a step chooses a record.
    SELECTING_VERBS,
    /// Verbs by which a step reverts a selection.
    DISCARDING_VERBS,
    /// Phrases in a predicate of absence which imply that its subject was displayed earlier.
    DISAPPEARANCE_PHRASES,
    /// Names of the URL of the page.
    URL_NAMES,
    /// Names of the title of the page.
    PAGE_TITLE_NAMES,
    /// Attributes that denote the name of a record.
    NAME_ATTRIBUTES,
    /// Attributes that denote the price of a record.
    PRICE_ATTRIBUTES,
    /// Nouns by which a question counts rows, and not the units in them.
    ROW_NOUNS,
}
