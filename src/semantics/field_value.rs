//! Compares the text that a field shows with the value that was entered.

use crate::text::number::find_amounts;

/// The minimum digit count of a phone number, to which a field may add a country code.
const MIN_PHONE_DIGITS: usize = 7;

/// Returns whether `actual` is `value` in another format. A field may add symbols, change case and
/// regroup digits, but not lose or gain a sign, move a decimal point or drop any other character.
pub fn is_reformatted(actual: &str, value: &str) -> bool {
    let (actual, value) = (actual.trim(), value.trim());
    let (actual_core, value_core) = (get_alphanumerics(actual), get_alphanumerics(value));
    if value_core.is_empty() || is_negative(actual) != is_negative(value) {
        return false;
    }
    if let Some(expected) = parse_number(value) {
        let is_same_amount =
            matches!(&find_amounts(actual)[..], [amount] if amount.value.abs() == expected.abs());
        let is_digit_string = value.bytes().all(|byte| byte.is_ascii_digit());
        // An input mask groups digits, as in "12/25", but "12.50" is not the amount 1250.
        let is_grouped = is_digit_string && !has_decimal_part(actual) && actual_core == value_core;
        let has_country_code = is_digit_string
            && value.len() >= MIN_PHONE_DIGITS
            && actual.contains(['+', '(', ' '])
            && actual_core.ends_with(value);
        return is_same_amount || is_grouped || has_country_code;
    }
    let has_letters = value.contains(char::is_alphabetic);
    let is_grouping = |symbol: &char| {
        symbol.is_whitespace()
            || "-()".contains(*symbol) && !has_word(value)
            || !has_letters && "/.+".contains(*symbol)
    };
    let mut actual_characters = actual.chars().flat_map(char::to_lowercase);
    let mut significant =
        value.chars().flat_map(char::to_lowercase).filter(|symbol| !is_grouping(symbol));
    actual_core == value_core
        && significant.all(|expected| actual_characters.any(|actual| actual == expected))
}

fn get_alphanumerics(text: &str) -> String {
    text.chars()
        .filter(|character| character.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

/// Whether `text` has letters and no digit, unlike a code such as "AB-12".
fn has_word(text: &str) -> bool {
    text.contains(char::is_alphabetic) && !text.contains(char::is_numeric)
}

/// Whether a minus sign precedes the first letter or digit of `text`.
fn is_negative(text: &str) -> bool {
    let Some(start) = text.find(char::is_numeric) else { return false };
    let prefix = text[..start].trim_end_matches(|symbol: char| !symbol.is_alphanumeric());
    let is_hyphen = !prefix.is_empty() && text[prefix.len()..].starts_with('-');
    !is_hyphen && text[..start].contains(['-', '−']) && !prefix.contains(' ')
        || text.starts_with(['-', '−'])
}

fn has_decimal_part(text: &str) -> bool {
    let runs: Vec<_> = text.split(['.', ',']).collect();
    matches!(&runs[..], [_, fraction] if (1..=2).contains(&fraction.matches(char::is_numeric).count()))
}

/// Parses a `value` that is one number, with at most a sign and a currency symbol.
fn parse_number(value: &str) -> Option<f64> {
    let is_numeric = |symbol: char| symbol.is_ascii_digit() || ".,$€£¥%".contains(symbol);
    let digits = value.strip_prefix(['-', '−', '+']).unwrap_or(value);
    if !digits.chars().all(is_numeric) {
        return None;
    }
    value.parse().ok().or_else(|| match &find_amounts(value)[..] {
        [amount] => Some(amount.value),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accepts_another_format_of_the_value() {
        for (actual, value) in [
            ("(555) 123-4567", "5551234567"),
            ("+1 555 123 4567", "5551234567"),
            ("5551234567", "555-123-4567"),
            ("$1,250.00", "1250"),
            ("-5.00", "-5"),
            ("-$5", "-5"),
            ("12/25", "1225"),
            ("AB-12", "ab12"),
            ("ANN@EXAMPLE.TEST", "ann@example.test"),
        ] {
            assert!(is_reformatted(actual, value), "{actual} for {value}");
        }
    }

    #[test]
    fn rejects_a_value_that_lost_a_sign_or_a_symbol() {
        for (actual, value) in [
            ("5", "-5"),
            ("-5", "5"),
            ("5 kg", "-5 kg"),
            ("15", "1,5"),
            ("150", "1.50"),
            ("12.50", "1250"),
            ("C", "C++"),
            ("OBrien", "O'Brien"),
            ("AnnMarie", "Ann-Marie"),
            ("991234567", "1234567"),
        ] {
            assert!(!is_reformatted(actual, value), "{actual} for {value}");
        }
    }
}
