//! Matches and extracts text as a generated spec does.

use regex::Regex;

use crate::{
    page::normalize_whitespace,
    trace::{Text, TextMatch},
};

pub fn matches_text(actual: &str, expected: &Text, mode: TextMatch) -> bool {
    let (actual, expected) =
        (normalize_whitespace(actual), normalize_whitespace(&expected.to_string()));
    match mode {
        TextMatch::Exact => actual == expected,
        TextMatch::Contains => actual.contains(&expected),
        TextMatch::Number => {
            let is_digit = |character: char| character.is_ascii_digit();
            let continues_number = |rest: &mut dyn Iterator<Item = char>| match rest.next() {
                Some('.' | ',') => rest.next().is_some_and(is_digit),
                next => next.is_some_and(is_digit),
            };
            let Ok(pattern) = Regex::new(&regex::escape(&expected).replace(' ', r"\s*")) else {
                return false;
            };
            pattern.find_iter(&actual).any(|found| {
                let has_leading_digits = expected.starts_with(is_digit)
                    && continues_number(&mut actual[..found.start()].chars().rev());
                !(has_leading_digits
                    || expected.ends_with(is_digit)
                        && continues_number(&mut actual[found.end()..].chars()))
            })
        }
    }
}

/// Returns the first capture group of `pattern` in `text`, or all of `text` without a pattern.
pub fn extract_capture(pattern: Option<&str>, text: &str) -> Option<String> {
    let text = normalize_whitespace(text);
    let found = Regex::new(pattern.unwrap_or(".+")).ok()?.captures(&text)?;
    Some(found.get(1).or(found.get(0))?.as_str().to_owned())
}

pub fn parse_number(text: &str, decimal_comma: bool) -> Option<f64> {
    let point = if decimal_comma { ',' } else { '.' };
    let numeric_text = text.replace('−', "-").replace(
        |character: char| !(character.is_ascii_digit() || character == point || character == '-'),
        "",
    );
    numeric_text.replace(',', ".").trim_end_matches('.').parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amount_does_not_match_inside_longer_number() {
        for (actual, expected) in
            [("Total: 299 EUR", true), ("299EUR.", true), ("1,299 EUR", false), ("1299 EUR", false)]
        {
            assert_eq!(
                matches_text(actual, &"299 EUR".into(), TextMatch::Number),
                expected,
                "{actual}"
            );
        }
        assert!(!matches_text("$299.50", &"$299".into(), TextMatch::Number));
    }
}
