//! Numbers, money and comparisons.

use super::{syntax::NumericLimit, vocabulary::PREPOSITIONS};
pub use crate::text::number::parse_amount;
use crate::text::token_slice::TokenSlice;
use crate::{text::currency::is_currency, trace::ComparisonOperator};

/// Parses a leading count in digits or words. Returns it and the remaining tokens.
pub fn parse_count(words: TokenSlice) -> Option<(u32, TokenSlice)> {
    const NAMES: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen \
        fifteen sixteen seventeen eighteen nineteen twenty";
    if let Some(rest) = words.strip_prefix("a single") {
        return Some((1, rest));
    }
    let first = words.first()?;
    let named = NAMES.split(' ').zip(0..).find(|(name, _)| *name == first.key && first.is_plain());
    Some((named.map(|(_, count)| count).or_else(|| first.key.parse().ok())?, words.slice_from(1)))
}

const COMPARISONS: [(&str, ComparisonOperator, &str); 7] = [
    ("under|below|less than|fewer than|lower than|smaller than|<", ComparisonOperator::Less, ""),
    ("cheaper than|less expensive than", ComparisonOperator::Less, "price"),
    (
        "at most|up to|no more than|not more than|max|a maximum of|\
         less than or equal to|<=|≤",
        ComparisonOperator::AtMost,
        "",
    ),
    (
        "at least|no less than|no fewer than|not less than|a minimum of|\
         greater than or equal to|>=|≥",
        ComparisonOperator::AtLeast,
        "",
    ),
    (
        "over|above|more than|greater than|higher than|larger than|bigger than|\
         exceeding|>",
        ComparisonOperator::More,
        "",
    ),
    ("more expensive than|dearer than", ComparisonOperator::More, "price"),
    ("exactly", ComparisonOperator::Equal, ""),
];

/// Parses a comparison such as `at least`. Returns its operator, implied measure and the rest.
pub fn parse_comparison(
    words: TokenSlice,
) -> Option<(ComparisonOperator, &'static str, TokenSlice)> {
    let matches = COMPARISONS.iter().filter_map(|(pattern, compare, measure)| {
        Some((*compare, *measure, words.strip_prefix(pattern)?))
    });
    matches.min_by_key(|(.., rest)| rest.len())
}

/// Parses a leading `under 350 EUR`, `4 stars or more` or `between 5 and 10`.
pub fn parse_limits(words: TokenSlice) -> Option<(Vec<NumericLimit>, TokenSlice)> {
    let limit = |compare, measure: &str, (amount, unit): (f64, String)| {
        let measure = if measure.is_empty() && is_currency(&unit) { "price" } else { measure };
        NumericLimit { measure: measure.to_owned(), compare, amount, unit }
    };
    if let Some(rest) = words.strip_prefix("between") {
        let (low, rest) = parse_leading_amount(rest)?;
        let (high, rest) = parse_leading_amount(rest.strip_prefix("and")?)?;
        let low = (low.0, if low.1.is_empty() { high.1.clone() } else { low.1 });
        return Some((
            vec![
                limit(ComparisonOperator::AtLeast, "", low),
                limit(ComparisonOperator::AtMost, "", high),
            ],
            rest,
        ));
    }
    if let Some((compare, measure, rest)) = parse_comparison(words) {
        let (amount, rest) = parse_leading_amount(rest)?;
        return Some((vec![limit(compare, measure, amount)], rest));
    }
    let (amount, rest) = parse_leading_amount(words)?;
    let at_most = rest
        .strip_prefix("or less|or fewer|or under|or below|or lower|or cheaper")
        .map(|rest| (ComparisonOperator::AtMost, rest));
    let (compare, rest) = at_most.or(rest
        .strip_prefix("or more|or over|or above|or higher|and up")
        .map(|rest| (ComparisonOperator::AtLeast, rest)))?;
    Some((vec![limit(compare, "", amount)], rest))
}

fn parse_leading_amount(words: TokenSlice) -> Option<((f64, String), TokenSlice)> {
    let has_unit = words.get(1).is_some_and(|next| {
        !next.matches(PREPOSITIONS) && !next.matches("and|or|is|are|that|which|next")
    });
    let lengths = if has_unit { 1..=2 } else { 1..=1 };
    let numeric = lengths.rev().find_map(|length| {
        Some((parse_amount(&words.slice_to(length).to_text())?, words.slice_from(length)))
    });
    numeric.or_else(|| {
        let (count, rest) = parse_count(words)?;
        let unit = rest.slice_to(usize::from(
            has_unit && rest.first().is_some_and(|unit| unit.is_alphabetic()),
        ));
        Some(((count.into(), unit.to_text()), rest.slice_from(unit.len())))
    })
}
