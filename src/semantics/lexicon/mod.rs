//! The user-interface words that qa recognises. The words are in `en.yaml`; the modules name and
//! document its lists. `semantics::intent` matches the typed classes against labels and fields.
//!
//! The guard has its own vocabulary, so that a change here cannot weaken a guardrail.

pub mod access;
pub mod checkout;
mod classes;
pub mod controls;
mod data;
pub mod documentation;
pub mod failure;
pub mod form_feedback;
pub mod hints;
pub mod messages;
pub mod names;
pub mod negation;
pub mod progress;
pub mod records;
pub mod steps;
pub mod subject;
pub mod synonyms;

pub use classes::{ControlIntent, FieldKind};
pub use data::WordList;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn declares_exactly_the_lists_of_the_data_file() {
        let sections = [
            ControlIntent::KEYS,
            FieldKind::KEYS,
            access::KEYS,
            checkout::KEYS,
            controls::KEYS,
            documentation::KEYS,
            form_feedback::KEYS,
            hints::KEYS,
            messages::KEYS,
            names::KEYS,
            negation::KEYS,
            progress::KEYS,
            records::KEYS,
            steps::KEYS,
            subject::KEYS,
        ];
        let mut declared: Vec<_> = sections.concat().into_iter().map(data::normalize_key).collect();
        declared.sort();
        let stored = data::LEXICON.lists.keys().filter(|key| !key.starts_with("shared."));
        assert_eq!(declared, Vec::from_iter(stored.cloned()));
    }
}
