//! Words of steps and tasks that are interpreted against a page.

use super::data::define_word_lists;

define_word_lists! {
    "steps":
    /// Prepositions before the container of a record.
    LOCATION_PREPOSITIONS,
    /// Words before the name of a record.
    NAME_MARKERS,
    /// Words before the body text of a record.
    CONTENT_MARKERS,
    /// Verbs and prepositions of a task that never name a field.
    NON_LABEL_WORDS,
    /// Words that refer to an earlier selection, as in "the chosen product".
    SELECTION_PARTICIPLES,
    /// Names of a rich-text or code editor.
    EDITOR_NAMES,
    /// Names of a list of options.
    OPTION_LIST_NAMES,
    /// Names of the list below an autocomplete field.
    SUGGESTION_LIST_NAMES,
    /// Nouns after an ordinal, as in "the 3rd position".
    POSITION_NOUNS,
    /// Words in the name of a test area that do not identify it.
    GENERIC_AREA_WORDS,
    /// Verbs of a task that may give a record a new name.
    RENAMING_VERBS,
    /// Words before the state of a record, as in "mark it as done".
    STATE_MARKERS,
    /// Prepositions before the container that a record is removed from.
    SOURCE_PREPOSITIONS,
    /// Verbs of a task that do not indicate which page lists its record.
    GENERIC_TASK_VERBS,
    /// Verbs of a step that asks for a search.
    SEARCH_VERBS,
    /// Verbs of a step that also commits the value that it enters.
    ASSIGNMENT_VERBS,
}
