//! Sentences in which an app reports that an operation failed.

use std::sync::LazyLock;

use regex::Regex;

use super::data::LEXICON;

const MAX_MESSAGE_LENGTH: usize = 200;

pub static FAILURE_PHRASE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&LEXICON.failure_patterns.join("|"))
        .expect("the failure phrases are a valid pattern")
});

/// Advice, a question, or a statement that nothing failed.
pub static HYPOTHETICAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(if|when|in case|should)\b|\bif (you|it|this|that)\b.*\btry again|\?|\b(no|without( an?| any)?) (\w+ )?(errors?|failed)\b|^(nothing|none) failed")
        .expect("the hypothetical phrases are a valid pattern")
});

/// Whether `text` reports a failure by its wording alone, with no markup that marks it as an error.
pub fn is_failure_message(text: &str) -> bool {
    if text.len() > MAX_MESSAGE_LENGTH {
        return false;
    }
    let text = text.trim_start_matches(|first: char| !first.is_alphanumeric());
    let text = text.trim_end().to_lowercase().replace('’', "'");
    FAILURE_PHRASE.is_match(&text) && !HYPOTHETICAL.is_match(&text)
}

/// Returns the regular expressions for the reason in the title of an error page.
pub fn get_error_title_patterns() -> &'static [&'static str] {
    &LEXICON.error_title_patterns
}

static CORRECTION_PHRASE: LazyLock<Regex> = LazyLock::new(|| {
    let imperative =
        r"^\W*(pick|choose|enter|use|select|check|try|provide|fill|contact|sign in|log in)\b";
    let constraint = r"\b(exists|in use|conflicts?|only|limit|exceed\w*|needs?|requires?|should|unknown|maximum|minimum)\b";
    Regex::new(&format!("(?i){imperative}|{constraint}"))
        .expect("the correction phrases are a valid pattern")
});

/// Whether `text` gives an instruction or states a constraint, as the explanation of a 4xx status
/// does.
pub fn is_correction_request(text: &str) -> bool {
    text.len() <= MAX_MESSAGE_LENGTH && CORRECTION_PHRASE.is_match(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recognises_failure_sentences() {
        for text in [
            "We could not apply your changes. Try again later.",
            "We couldn’t reach the server",
            "⚠ Upload failed",
            "Error: quota exceeded",
            "Something went wrong",
            "Your changes were not saved.",
            "Name is required",
            "That name is already taken",
            "Speichern fehlgeschlagen",
        ] {
            assert!(is_failure_message(text), "{text}");
        }
    }

    #[test]
    fn distinguishes_a_correction_request_from_a_result() {
        assert!(is_correction_request("Pick another name"));
        assert!(is_correction_request("Only 3 seats are left"));
        assert!(!is_correction_request("On the list"));
    }

    #[test]
    fn ignores_advice_counts_and_success() {
        for text in [
            "If the payment failed, try again.",
            "Unable to sign in?",
            "12 passed, 3 failed",
            "Imported with no errors",
            "This cannot be undone.",
            "Error reporting is on",
            "No results",
            "Invitation declined",
        ] {
            assert!(!is_failure_message(text), "{text}");
        }
    }
}
