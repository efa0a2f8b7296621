//! Word classes that decide whether the extra words of a label change its meaning.

use super::data::{LEXICON, define_word_lists};

define_word_lists! {
    "names":
    /// Negating words. Contractions are tokenized: "don't" is `don` and `t`.
    NEGATIONS,
    /// Words that extend an action to more records, or make it irreversible.
    WIDENING,
    /// Words that distinguish a different element with the same name.
    DISTINGUISHING,
    /// Qualifiers that denote a different field, as in "Confirm email" and "Last name".
    FIELD_QUALIFIERS,
    /// Qualifiers of a confirmation field. A heading never allows them as extra words.
    REPETITIONS,
    /// Extra words that keep the meaning of a button, link, tab or menu item.
    COMMAND_FILLERS,
    /// Extra words that keep the meaning of a field.
    FIELD_FILLERS,
    /// Extra words that keep the meaning of a checkbox or switch.
    TOGGLE_FILLERS,
    /// Extra words that keep the meaning of an option or a section's heading.
    OPTION_FILLERS,
    /// Nouns for a collection of the records that the word before them names.
    COLLECTION_NOUNS,
    /// Nouns after a count, as in "Cart, 2 items".
    COUNTED_NOUNS,
    /// Links whose label ends in a count although their name is singular.
    CONTAINERS,
    /// Verbs after which "to ..." names where the control leads, not another action.
    DIRECTIONAL_VERBS,
    /// Answers that a confirmation's button may spell out, as in "Yes, delete it".
    AFFIRMATIVES,
    /// Verbs whose action is costly to undo. They require the full name of their control and
    /// record.
    HIGH_RISK_VERBS,
    /// Verbs of actions that also name a kind of record, as in "the first post".
    NOUN_VERBS,
    /// Suffixes of a product's name that follow its head noun, as in "Monitor Pro".
    MODEL_SUFFIXES,
    /// Nouns that make a product an accessory of the noun before them, as in "Monitor stand".
    ACCESSORIES,
    /// Words that describe how a control looks. A snapshot cannot confirm them.
    APPEARANCES,
    /// Column headers and class names of free text, which may mention any record.
    FREE_TEXT,
    /// Column headers of references to another record.
    RELATIONS,
    /// Column headers of a record's name.
    NAME_HEADERS,
    /// Column headers of a record's number or code.
    ID_HEADERS,
}

/// Returns whether a label may add `extra` to `token`.
pub fn is_collocation(token: &str, extra: &str) -> bool {
    LEXICON.collocations.iter().any(|collocation| {
        collocation.heads.contains(token) && collocation.extras.contains_noun(extra)
    })
}

/// Returns whether `token` is the verb of a control that performs an action.
pub fn is_action_verb(token: &str) -> bool {
    is_same_action(token, token)
}

/// Returns whether the verbs `left` and `right` can name one action.
pub fn is_same_action(left: &str, right: &str) -> bool {
    LEXICON.action_families.iter().any(|family| family.contains(left) && family.contains(right))
}

/// Returns whether `left` and `right` are different members of one set of exclusive words.
pub fn is_contrast(left: &str, right: &str) -> bool {
    left != right && LEXICON.contrasts.iter().any(|set| set.contains(left) && set.contains(right))
}
