//! Words in the labels and values of controls. See also `ControlIntent`.

use super::data::define_word_lists;

define_word_lists! {
    "controls":
    /// First words of a label such as "Show 20 more".
    LOAD_MORE_VERBS,
    /// Words of a button that asks for a second click.
    CONFIRMATION_REQUESTS,
    /// Words of the option that stands for no selection.
    PLACEHOLDER_OPTION_WORDS,
    /// Verbs of a label such as "Go to checkout".
    NAVIGATION_VERBS,
    /// Phrases in a longer label of a control that leads to the next step.
    ADVANCING_PHRASES,
    /// Labels of controls that behave differently on each page type.
    PAGE_SPECIFIC_LABELS,
    /// Words that apply an action to every record.
    UNIVERSAL_QUANTIFIERS,
    /// Words that make an action irreversible.
    IRREVERSIBLE_ADVERBS,
    /// Words that exclude a side effect, as in "Save without closing".
    EXCLUSION_WORDS,
    /// Labels of the button that moves a selection to the adjacent list.
    TRANSFER_SYMBOLS,
    /// Values that check a checkbox.
    TRUE_VALUES,
    /// Values that uncheck a checkbox.
    FALSE_VALUES,
    /// The options that match the generated postcode and phone number.
    PREFERRED_COUNTRIES,
    /// Words of a button that closes a dialog without answering it.
    CLOSE_WORDS,
    /// Words in the label of a search field.
    SEARCH_LABEL_WORDS,
    /// Words of a calendar button that moves by a year, and not by a month.
    YEAR_WORDS,
}
