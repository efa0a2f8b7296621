//! Rejects paraphrases that an embedding or chat model scores highly although their meaning
//! differs.

use crate::semantics::{
    lexicon::{
        names::{self, is_action_verb, is_contrast, is_same_action},
        negation::SCOPE_NEGATIONS,
    },
    words::{self, TextQuery},
};

/// Returns whether `name` and `label` differ only in a distinguishing word, as "Export CSV" and
/// "Export PDF" do, or are opposites.
pub fn is_contradiction(name: &str, label: &str) -> bool {
    let (query, other) = (TextQuery::new(name), TextQuery::new(label));
    let shared_count = query.count_shared_terms(label);
    let has_opposite_prefix = |plain: &[String], prefixed: &[String]| {
        plain.iter().any(|word| {
            ["un", "de", "dis"].iter().any(|prefix| prefixed.contains(&format!("{prefix}{word}")))
        })
    };
    let (name_tokens, label_tokens) = (get_unshared(&query, &other), get_unshared(&other, &query));
    let has_contrast =
        name_tokens.iter().any(|left| label_tokens.iter().any(|right| is_contrast(left, right)));
    let has_other_verb =
        query.tokens.first().zip(other.tokens.first()).is_some_and(|(left, right)| {
            is_action_verb(left) && is_action_verb(right) && !is_same_action(left, right)
        });
    let differs = shared_count < query.terms.len() && shared_count < other.terms.len();
    differs
        && (shared_count > 0 && query.terms[0] == other.terms[0]
            || query.tokens.first() == other.tokens.first())
        || has_contrast
        || has_other_verb
        || has_opposite_prefix(&query.tokens, &other.tokens)
        || has_opposite_prefix(&other.tokens, &query.tokens)
}

/// Returns whether only one of `name` and `label` is negated or widened.
pub fn differs_in_scope(name: &str, label: &str) -> bool {
    let is_negated = |text: &str| words::contains_any_phrase(text, SCOPE_NEGATIONS);
    let is_widened =
        |text: &str| words::tokenize_text(text).iter().any(|token| names::WIDENING.contains(token));
    is_negated(name) != is_negated(label) || is_widened(name) != is_widened(label)
}

/// Returns whether `label`, which the name matcher did not accept, may be a paraphrase of `name`.
pub fn is_plausible_paraphrase(name: &str, label: &str) -> bool {
    let (query, other) = (TextQuery::new(name), TextQuery::new(label));
    // A label with every word of the name is a near miss, or the matcher would have accepted it.
    if query.is_subset_of(&other.terms)
        || is_contradiction(name, label)
        || differs_in_scope(name, label)
    {
        return false;
    }
    if query.count_shared_terms(label) == 0 {
        return true;
    }
    let missing = get_unshared(&query, &other);
    let drops_verb = missing.iter().any(|verb| {
        query.tokens.first() == Some(*verb)
            && is_action_verb(verb)
            && !other.tokens.iter().any(|token| is_same_action(verb, token))
    });
    let is_qualifier = |token: &&String| {
        let is_acronym = words::find_substring(name, token).is_some_and(|matched_text| {
            matched_text.len() > 1 && matched_text == matched_text.to_uppercase()
        });
        is_acronym
            || names::DISTINGUISHING.contains(token)
            || names::FIELD_QUALIFIERS.contains(token)
    };
    !drops_verb && !missing.iter().chain(&get_unshared(&other, &query)).any(is_qualifier)
}

/// Returns the tokens of `text` that `other` has in no form.
fn get_unshared<'a>(text: &'a TextQuery, other: &TextQuery) -> Vec<&'a String> {
    let is_unshared =
        |token: &&String| !other.tokens.contains(token) && other.count_shared_terms(token) == 0;
    text.tokens.iter().filter(is_unshared).collect()
}
