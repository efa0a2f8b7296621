//! Interprets the text with which an app answers a submitted form.

use super::{
    lexicon::{
        form_feedback::{
            CONFIRMATIONS, EXCEPTION_MARKERS, FIELD_NOUNS, INPUT_REQUEST_PHRASES,
            NON_REQUIREMENT_WORDS,
        },
        negation::CONFIRMATION_NEGATIONS,
    },
    words,
};

/// A shorter phrase would also match unrelated text.
const MIN_PHRASE_LENGTH: usize = 4;

/// Returns whether `text` asks for missing or corrected input.
pub fn is_input_request(text: &str) -> bool {
    words::contains_any_phrase(text, INPUT_REQUEST_PHRASES)
}

/// Returns whether `text` reports a completed submission.
pub fn is_confirmation(text: &str) -> bool {
    let confirms = |sentence| {
        words::contains_any_phrase(sentence, CONFIRMATIONS)
            && !words::contains_any_phrase(sentence, CONFIRMATION_NEGATIONS)
    };
    !is_input_request(text) && text.split(['.', '!', '(', '\n']).any(confirms)
}

/// Returns whether `text` says that every field is required, as "Complete all delivery fields"
/// does.
pub fn requires_every_field(text: &str) -> bool {
    let tokens = words::tokenize_text(text);
    let is_quantifier = |token: &String| matches!(&**token, "all" | "every" | "each");
    let quantifies_fields = |start: usize| {
        let mut following = tokens[start + 1..].iter().take(4);
        let noun = following.find(|token| {
            FIELD_NOUNS.contains(token) || matches!(&***token, "required" | "mandatory")
        });
        noun.is_some_and(|noun| FIELD_NOUNS.contains(noun))
    };
    !words::contains_any_phrase(text, EXCEPTION_MARKERS)
        && !text.contains('*')
        && (0..tokens.len()).any(|index| is_quantifier(&tokens[index]) && quantifies_fields(index))
}

/// Returns whether `text` says that the field with `label` requires a value.
pub fn requires_field(text: &str, label: &str) -> bool {
    let (terms, label_terms) = (words::extract_terms(text), words::extract_terms(label));
    is_input_request(text)
        && !words::contains_any_phrase(text, NON_REQUIREMENT_WORDS)
        && !label_terms.is_empty()
        && terms.windows(label_terms.len()).any(|window| window == label_terms)
}

/// Returns the longest run of words in `text` that `other` has too. Words with digits are left
/// out, since ids, amounts and generated values differ between runs.
pub fn find_common_phrase(text: &str, other: &str) -> Option<String> {
    let words: Vec<_> = text.split_whitespace().take(60).collect();
    let runs = words.split(|word| word.contains(char::is_numeric));
    let phrases = runs.flat_map(|run| {
        (0..run.len())
            .flat_map(move |start| (start..run.len()).map(move |end| run[start..=end].join(" ")))
    });
    let phrases = phrases.filter(|phrase| other.contains(phrase.as_str()));
    let phrase = phrases.rev().max_by_key(String::len)?;
    let phrase = phrase.trim_matches(|character: char| !character.is_alphanumeric());
    (phrase.len() >= MIN_PHRASE_LENGTH).then(|| phrase.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distinguishes_confirmations_from_rejections() {
        for text in ["The room is booked.", "Order placed! No payment was taken.", "Thanks, Ann"] {
            assert!(is_confirmation(text), "{text}");
        }
        for text in
            ["All fields must be completed", "The order was not placed", "Thanks! Fill in City"]
        {
            assert!(!is_confirmation(text), "{text}");
        }
    }

    #[test]
    fn detects_that_every_field_is_required() {
        for text in [
            "Please fill in every field.",
            "Complete all the delivery details",
            "All fields are required",
        ] {
            assert!(requires_every_field(text), "{text}");
        }
        for text in
            ["Fill in all required fields", "All fields marked * are required", "Name is required"]
        {
            assert!(!requires_every_field(text), "{text}");
        }
    }

    #[test]
    fn detects_that_named_field_is_required() {
        assert!(requires_field("Name, city and address are required", "City"));
        assert!(!requires_field("Email address is required", "Address"));
        assert!(!requires_field("Email or phone is required", "Phone"));
    }

    #[test]
    fn common_phrase_omits_variable_parts() {
        let phrase = find_common_phrase(
            "Order 17 is confirmed, q1a2b3c.",
            "Order 16 is confirmed, q1a2b3d.",
        );
        assert_eq!(phrase.as_deref(), Some("is confirmed"));
    }
}
