//! Finds a phrase in text as whole words and numbers. `phrasePattern` in
//! `templates/support/content.ts` applies the same rules in specs.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

/// Matches the end of a line that negates the phrase after it.
static NEGATION: LazyLock<Regex> = LazyLock::new(|| {
    let negator = r"\b(?:not|never|cannot|no longer|nothing|unable to|failed to|nicht|pas)|n['’]t";
    let auxiliary = "be|been|was|is|has|get|yet|fully|currently|successfully";
    Regex::new(&format!(r"(?i)(?:(?:{negator})(?: (?:{auxiliary})){{0,3}} |\bnon-|\bnot-)$"))
        .expect("the negation pattern is valid")
});
/// Negates a following word, but not a number: "Order No 12".
static DETERMINER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\b(?:no|keine?) $").expect("the determiner pattern is valid")
});
/// Negates a following participle: "No changes were saved".
static EMPTY_SUBJECT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\bno(?: \p{L}+){1,3} $").expect("the empty subject pattern is valid")
});
/// The number of characters before a phrase that are searched for a negation.
const MAX_CONTEXT_LENGTH: usize = 60;

/// Returns whether `character` is a bidirectional control or another zero-width format character.
pub fn is_format_character(character: char) -> bool {
    matches!(
        character,
        '\u{ad}' | '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
    )
}

fn normalize_character(character: char) -> char {
    match character {
        '’' | '‘' => '\'',
        '“' | '”' => '"',
        other => other.to_lowercase().next().unwrap_or(other),
    }
}

/// Returns `text` without format characters, in lower case, with single spaces.
pub fn normalize_text(text: &str) -> String {
    let characters = text.chars().filter(|character| !is_format_character(*character));
    let text: String = characters.map(normalize_character).collect();
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Finds `phrase` in `text`, in any case, where it is not part of a longer word or a different
/// number.
pub fn find_phrase<'a>(text: &'a str, phrase: &str) -> Option<&'a str> {
    find_occurrences(text, &normalize_text(phrase)).next().map(|range| &text[range])
}

/// As `find_phrase`, but skips negated occurrences: "Saved" is not in "Not saved".
pub fn find_affirmed_phrase<'a>(text: &'a str, phrase: &str) -> Option<&'a str> {
    find_affirmed_ranges(text, phrase).into_iter().next().map(|range| &text[range])
}

/// Returns the byte range of each occurrence that `find_affirmed_phrase` accepts.
pub fn find_affirmed_ranges(text: &str, phrase: &str) -> Vec<Range<usize>> {
    let phrase = normalize_text(phrase);
    find_occurrences(text, &phrase)
        .filter(|range| !is_negated(&text[..range.start], &phrase))
        .collect()
}

/// Returns whether `expected` is one or more whole lines of `text`, in any case.
pub fn contains_lines(text: &str, expected: &str) -> bool {
    let is_blank = |line: Option<&str>| normalize_text(line.unwrap_or_default()).is_empty();
    find_occurrences(text, &normalize_text(expected)).any(|range| {
        is_blank(text[..range.start].rsplit('\n').next())
            && is_blank(text[range.end..].split('\n').next())
    })
}

/// `phrase` must be normalized.
fn find_occurrences(text: &str, phrase: &str) -> impl Iterator<Item = Range<usize>> {
    let first = phrase.chars().next();
    let starts = text
        .char_indices()
        .filter(move |(_, character)| Some(normalize_character(*character)) == first);
    starts.filter_map(move |(start, _)| {
        let mut rest = &text[start..];
        for expected in phrase.chars() {
            rest = rest.trim_start_matches(is_format_character);
            rest = match expected {
                ' ' => rest.strip_prefix(char::is_whitespace)?.trim_start_matches(|next: char| {
                    next.is_whitespace() || is_format_character(next)
                }),
                _ => rest.strip_prefix(|next| normalize_character(next) == expected)?,
            };
        }
        let is_whole = !continues_before(&text[..start], phrase) && !continues_after(phrase, rest);
        is_whole.then(|| start..text.len() - rest.len())
    })
}

/// Scripts from Thai upwards have no spaces between words.
fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() && character < '\u{e00}' || character == '_'
}

fn is_digit(character: char) -> bool {
    character.is_ascii_digit()
}

fn count_leading_digits(characters: impl Iterator<Item = char>) -> usize {
    characters.take_while(char::is_ascii_digit).count()
}

fn is_currency_prefix(character: char) -> bool {
    "$€£¥".contains(character)
}

fn continues_before(before: &str, phrase: &str) -> bool {
    let ends_with_minus = |text: &str| {
        text.strip_suffix(['-', '−']).is_some_and(|rest| !rest.ends_with(is_word_character))
    };
    if phrase.starts_with(is_currency_prefix) {
        return ends_with_minus(before)
            || phrase.starts_with('$')
                && before.ends_with(|last: char| last.is_ascii_alphabetic());
    }
    if phrase.starts_with(is_word_character) && before.ends_with(is_word_character) {
        return true;
    }
    let follows_group = count_leading_digits(phrase.chars()) == 3
        && before.strip_suffix(' ').is_some_and(|rest| {
            let head = rest.trim_end_matches(is_digit);
            (1..=3).contains(&(rest.len() - head.len()))
                && !head.ends_with(|last| is_word_character(last) || ".,:/#".contains(last))
        });
    phrase.starts_with(is_digit)
        && (follows_group
            || before
                .strip_suffix(['.', ',', '\'', '’'])
                .is_some_and(|rest| rest.ends_with(is_digit))
            || ends_with_minus(before.strip_suffix(is_currency_prefix).unwrap_or(before)))
}

fn continues_after(phrase: &str, after: &str) -> bool {
    let has_fraction =
        after.strip_prefix(['.', ',', '\'', '’']).is_some_and(|rest| rest.starts_with(is_digit));
    phrase.ends_with(is_word_character) && after.starts_with(is_word_character)
        || phrase.ends_with(is_digit) && has_fraction
}

fn is_negated(before: &str, phrase: &str) -> bool {
    let start = before.char_indices().nth_back(MAX_CONTEXT_LENGTH).map_or(0, |(index, _)| index);
    let context = before[start..].replace(is_format_character, "");
    let is_participle = !phrase.contains(' ')
        && (phrase.ends_with("ed") || ["sent", "paid", "found"].contains(&phrase));
    NEGATION.is_match(&context)
        || phrase.starts_with(char::is_alphabetic) && DETERMINER.is_match(&context)
        || is_participle && EMPTY_SUBJECT.is_match(&context)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_shared_examples() {
        let examples: Vec<(String, String, bool)> =
            serde_json::from_str(include_str!("../../fixtures/phrases.json")).unwrap();
        for (text, phrase, expected) in examples {
            assert_eq!(
                find_affirmed_phrase(&text, &phrase).is_some(),
                expected,
                "{phrase:?} in {text:?}"
            );
        }
    }

    #[test]
    fn matches_only_whole_lines() {
        assert!(contains_lines("Order\nStatus\nPaid\nTotal", "status paid"));
        assert!(!contains_lines("Status: Paid in part", "Status: Paid"));
    }
}
