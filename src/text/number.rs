//! The number parser: signs, currencies, separators and magnitude suffixes.

#[cfg(test)]
mod tests;

use std::ops::Range;

use super::{
    amount::Amount,
    currency::{is_currency, is_currency_sign, is_same_currency},
    number_format::{NumberFormat, SeparatorRole},
    phrase::is_format_character,
};

/// A regular expression with one group that captures a number. JavaScript and Rust read it alike.
pub const NUMBER: &str = r"([-−]?[0-9]+(?:[ ][0-9]{3}(?:[.,][0-9]+)|[.,][0-9]+)*)";

const MINUS_SIGNS: [char; 3] = ['-', '−', '–'];
const GROUP_SPACES: [char; 4] = [' ', '\u{a0}', '\u{202f}', '\u{2009}'];
const APOSTROPHES: [char; 2] = ['\'', '’'];

/// Finds the amounts in `text` with the default format. For page text, use
/// `Element::find_amounts`.
pub fn find_amounts(text: &str) -> Vec<Amount> {
    NumberFormat::default().find_amounts(text)
}

/// Parses a `text` that is exactly one amount, such as `$1,299.50` or `4 stars`. Returns its value
/// and its unit as written.
pub fn parse_amount(text: &str) -> Option<(f64, String)> {
    let text = text.trim();
    let [amount] = <[Amount; 1]>::try_from(find_amounts(text)).ok()?;
    let suffix = text[amount.span.end..].trim().trim_end_matches('.');
    let is_suffix_unit =
        suffix.chars().all(|character| character.is_alphabetic() || character == '°');
    let is_whole = amount.span.start == 0
        && is_suffix_unit
        && (suffix.is_empty() || !amount.is_money())
        && (amount.exponent == 0 || amount.is_money() || suffix.is_empty())
        && (!text.ends_with('.') || !amount.unit.is_empty());
    if !is_whole {
        return None;
    }
    let written = text.char_indices().find_map(|(start, _)| {
        text.get(start..start + amount.unit.len()).filter(|part| part.to_lowercase() == amount.unit)
    });
    let unit = if suffix.is_empty() { written.unwrap_or(&amount.unit) } else { suffix };
    Some((amount.value, unit.to_owned()))
}

/// Returns the sum of the durations in `text`, in minutes: `2h 15m`, `45 min`, `3 days`.
pub fn parse_duration_minutes(text: &str) -> Option<f64> {
    let to_minutes = |amount: Amount| {
        let factor = match amount.unit.trim_end_matches('s') {
            "second" | "sec" => 1.0 / 60.0,
            "m" | "min" | "minute" => 1.0,
            "h" | "hr" | "hour" => 60.0,
            "d" | "day" => 1440.0,
            "week" => 10_080.0,
            "month" => 43_800.0,
            "year" => 525_600.0,
            _ => return None,
        };
        Some(amount.value * factor)
    };
    find_amounts(text).into_iter().filter_map(to_minutes).reduce(|sum, part| sum + part)
}

impl NumberFormat {
    /// Adds the evidence of the monetary amounts in `text`. Other numbers in running text, such as
    /// versions, are ignored.
    pub fn with_document(mut self, text: &str) -> Self {
        let amounts = self.find_amounts(text);
        amounts
            .iter()
            .filter(|amount| amount.is_money())
            .for_each(|amount| self.add_sample(amount));
        self
    }

    /// Adds the evidence of the `values` of one column, which overrides that of the document.
    pub fn with_column<'a>(self, values: impl IntoIterator<Item = &'a str>) -> Self {
        let amounts: Vec<_> = values.into_iter().flat_map(|text| self.find_amounts(text)).collect();
        self.with_column_amounts(&amounts)
    }

    /// Finds the amounts in `text`, in order. Digits inside a word and malformed numbers such as
    /// `1.2.3` are skipped.
    pub fn find_amounts(&self, text: &str) -> Vec<Amount> {
        let (mut amounts, mut offset) = (Vec::<Amount>::new(), 0);
        while let Some(digits) = find_digits(text, offset) {
            offset = digits.end;
            let min_offset = amounts.last().map_or(0, |previous| previous.span.end);
            amounts.extend(self.parse_at(text, digits, min_offset));
        }
        amounts
    }

    /// Parses the amount around `digits`. Text before `min_offset` belongs to the previous amount.
    fn parse_at(&self, text: &str, digits: Range<usize>, min_offset: usize) -> Option<Amount> {
        let affixes = Affixes::parse(text, digits.clone(), min_offset.min(digits.start))?;
        let written = &text[digits.clone()];
        let unit = affixes.unit.to_lowercase();
        let is_money = is_currency(&unit);
        let parse_with = |decimal| parse_digits(written, decimal, affixes.exponent);
        let (value, alternative, decimal, implied_separator) =
            match (parse_with('.'), parse_with(',')) {
                (None, None) => return None,
                (Some(value), None) => (value, None, '.', Some('.')),
                (None, Some(value)) => (value, None, ',', Some(',')),
                (Some(value), Some(_)) if !written.contains(['.', ',']) => {
                    (value, None, if self.has_decimal_comma(&unit) { ',' } else { '.' }, None)
                }
                (Some(_), Some(_)) => {
                    let (separator, other) =
                        if written.contains('.') { ('.', ',') } else { (',', '.') };
                    let is_price = is_money && affixes.exponent == 0;
                    let role = self.classify_separator(separator, &unit, is_price);
                    let is_group = role == SeparatorRole::Group
                        || role == SeparatorRole::Ambiguous && is_price;
                    let (decimal, rejected) =
                        if is_group { (other, separator) } else { (separator, other) };
                    let alternative =
                        parse_with(rejected).filter(|_| role == SeparatorRole::Ambiguous);
                    (parse_with(decimal)?, alternative, decimal, None)
                }
            };
        let mut amount = Amount {
            value,
            alternative,
            unit,
            span: affixes.span,
            digits,
            exponent: affixes.exponent,
            decimal_comma: decimal == ',',
            implied_separator,
            has_separator: written.contains(['.', ',']),
        };
        apply_sign(&mut amount, text, min_offset);
        Some(amount)
    }
}

/// Finds the next run of digits and separators in `text` at or after `offset`.
fn find_digits(text: &str, offset: usize) -> Option<Range<usize>> {
    let count_digits = |start: usize| text[start..].bytes().take_while(u8::is_ascii_digit).count();
    let first = offset + text[offset..].find(|character: char| character.is_ascii_digit())?;
    let has_leading_point = text[offset..first].ends_with('.')
        && text[..first - 1]
            .chars()
            .next_back()
            .is_none_or(|previous| previous.is_whitespace() || "$£-−".contains(previous));
    let mut end = first + count_digits(first);
    let mut accepts_space = end - first <= 3 && !text[first..].starts_with('0');
    while let Some(separator) = text[end..].chars().next() {
        let length = count_digits(end + separator.len_utf8());
        let is_space = GROUP_SPACES.contains(&separator);
        let is_group =
            length == 3 && (is_space && accepts_space || APOSTROPHES.contains(&separator));
        if !(is_group || length > 0 && matches!(separator, '.' | ',')) {
            break;
        }
        accepts_space &= is_space;
        end += separator.len_utf8() + length;
    }
    Some(first - usize::from(has_leading_point)..end)
}

/// Returns the value of `written` times 10^`exponent`, if it is well formed with `decimal` as its
/// decimal separator.
fn parse_digits(written: &str, decimal: char, exponent: i32) -> Option<f64> {
    let (integer, fraction) = written.split_once(decimal).unwrap_or((written, "0"));
    let groups: Vec<_> = integer.split(|character: char| !character.is_ascii_digit()).collect();
    let is_well_grouped = match groups[..] {
        // Indian numbers have groups of two before the last.
        [first, ref middle @ .., last] => {
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && last.len() == 3
                && [2, 3].iter().any(|size| middle.iter().all(|group| group.len() == *size))
        }
        _ => true,
    };
    let mut separators = integer.chars().filter(|character| !character.is_ascii_digit());
    let is_uniform = separators.next().is_none_or(|first| separators.all(|next| next == first));
    let value: f64 = format!("0{}.{fraction}e{exponent}", groups.concat()).parse().ok()?;
    (is_well_grouped && is_uniform && value.is_finite()).then_some(value)
}

/// The currency, unit and magnitude around a run of digits.
struct Affixes<'a> {
    unit: &'a str,
    exponent: i32,
    span: Range<usize>,
}

impl<'a> Affixes<'a> {
    /// Returns `None` if the digits continue a word, as in `user117`.
    fn parse(text: &'a str, digits: Range<usize>, min_offset: usize) -> Option<Self> {
        let prefix = find_currency_prefix(text, min_offset..digits.start);
        let mut end = digits.end;
        // "299,- €"
        if text[end..].starts_with(",-") || text[end..].starts_with(".-") {
            end += 2;
        }
        let mut suffix = find_suffix(text, end);
        let following = find_suffix(
            text,
            suffix.end
                + usize::from(
                    text[suffix.clone()] == *"Mio" && text[suffix.end..].starts_with('.'),
                ),
        );
        let is_money = prefix.is_some() || is_currency(&text[following.clone()]);
        let has_fraction = text[digits.clone()].contains(['.', ',']);
        let exponent = match (&text[suffix.clone()], suffix.start == end) {
            ("thousand", _) | ("k" | "K", true) => 3,
            ("million" | "millions" | "Mio", _) | ("M", true) => 6,
            ("billion" | "billions" | "bn" | "Mrd", _) => 9,
            ("B", true) if is_money || has_fraction => 9,
            ("k" | "K", false) if is_money => 3,
            ("m" | "mn" | "MM", true) | ("M", false) if is_money => 6,
            ("T" | "tn", true) | ("trillion", _) if is_money => 12,
            _ => 0,
        };
        if exponent > 0 {
            (end, suffix) = (suffix.end, following);
        }
        let word = &text[suffix.clone()];
        let (unit, span) = match prefix {
            // "$100 CAD"
            Some(prefix)
                if word.is_ascii()
                    && word.len() == 3
                    && is_same_currency(&text[prefix.clone()], word)
                    && text[prefix.clone()].ends_with(is_currency_sign) =>
            {
                (word, prefix.start..suffix.end)
            }
            Some(prefix) => (&text[prefix.clone()], prefix.start..end),
            // In "2 $5.00", the sign belongs to the next number.
            None if is_currency(word)
                && suffix.start > end
                && text[suffix.end..].starts_with(|next: char| next.is_ascii_digit()) =>
            {
                ("", digits.start..end)
            }
            None if is_currency(word) || word == "%" => (word, digits.start..suffix.end),
            None if text[..digits.start].ends_with(is_word_letter) => return None,
            None => (word, digits.start..end),
        };
        Some(Affixes { unit, exponent, span })
    }
}

/// Scripts without spaces, from Thai upwards, do not join a number into a word.
fn is_word_letter(character: char) -> bool {
    character.is_alphabetic() && character < '\u{e00}'
}

fn is_gap(character: char) -> bool {
    character == '\t' || GROUP_SPACES.contains(&character)
}

/// Finds the currency at the end of `range`, which a gap, a minus sign or a parenthesis may follow.
fn find_currency_prefix(text: &str, range: Range<usize>) -> Option<Range<usize>> {
    let before = &text[range.clone()];
    let before = before.strip_suffix(['-', '−', '(']).unwrap_or(before);
    let before = before.trim_end_matches(is_format_character);
    let before =
        before.strip_suffix(is_gap).unwrap_or(before).trim_end_matches(is_format_character);
    let before = before.strip_suffix('.').filter(|rest| rest.ends_with("Rs")).unwrap_or(before);
    let without_sign = before.strip_suffix(is_currency_sign).unwrap_or(before);
    let starts = [without_sign.trim_end_matches(is_word_letter).len(), without_sign.len()];
    let start = starts.into_iter().find(|start| is_currency(&before[*start..]))?;
    Some(range.start + start..range.start + before.len())
}

/// Finds the sign or word at `offset`, after at most one gap. The range is empty if there is none.
fn find_suffix(text: &str, offset: usize) -> Range<usize> {
    let rest = text[offset..].trim_start_matches(is_format_character);
    let rest = rest.strip_prefix(is_gap).unwrap_or(rest).trim_start_matches(is_format_character);
    let start = text.len() - rest.len();
    let is_sign = |character: char| character == '%' || is_currency_sign(character);
    let after_word = rest.strip_prefix(is_sign).unwrap_or_else(|| {
        let after_letters = rest.trim_start_matches(char::is_alphabetic);
        // "100 US$"
        let after_sign = after_letters.strip_prefix('$');
        after_sign
            .filter(|tail| is_currency(&rest[..rest.len() - tail.len()]))
            .unwrap_or(after_letters)
    });
    start..text.len() - after_word.len()
}

/// Negates `amount` and extends its span if `text` gives it a minus sign or accounting parentheses.
fn apply_sign(amount: &mut Amount, text: &str, min_offset: usize) {
    let Range { start, end } = amount.span;
    let (before, after) = (text[..start].trim_end_matches(is_format_character), &text[end..]);
    let inner_prefix = &text[start..amount.digits.start];
    let starts_value = |before: &str| {
        let before = before.trim_end_matches(is_gap);
        before.is_empty() || before.ends_with([':', '\n', '='])
    };
    let written = &text[amount.digits.clone()];
    let has_cents = written.rfind(['.', ',']).is_some_and(|index| written.len() - index == 3);
    let is_monetary = amount.is_money() || has_cents;
    // A hyphen that touches a word or the previous amount joins a code or a range.
    let attached = before.strip_suffix(MINUS_SIGNS).filter(|rest| {
        !rest.ends_with(char::is_alphanumeric) && (min_offset == 0 || rest.len() > min_offset)
    });
    let spaced = before.strip_suffix(is_gap).and_then(|rest| rest.strip_suffix(MINUS_SIGNS));
    let spaced = spaced.filter(|rest| amount.is_money() && starts_value(rest));
    let opening =
        before.strip_suffix('(').filter(|rest| starts_value(rest) && after.starts_with(')'));
    let has_trailing_minus = has_cents
        && after.strip_prefix('-').is_some_and(|rest| rest.is_empty() || rest.starts_with('\n'));
    amount.span = if inner_prefix.ends_with(MINUS_SIGNS) {
        start..end
    } else if inner_prefix.ends_with('(') && after.starts_with(')') || has_trailing_minus {
        start..end + 1
    } else if let Some(rest) = attached.or(spaced) {
        rest.len()..end
    } else if let Some(rest) = opening.filter(|_| is_monetary) {
        rest.len()..end + 1
    } else {
        // "(1,250)" is a negative balance or a count of reviews.
        if opening.is_some() && amount.has_separator && amount.unit.is_empty() {
            amount.alternative = Some(-amount.value);
        }
        return;
    };
    amount.value = -amount.value;
    amount.alternative = amount.alternative.map(|alternative| -alternative);
}
