//! Parses the parts of a noun phrase that select among matches: ordinals, superlatives and limits.

use super::{
    amount,
    syntax::{NumericLimit, Selector},
};
use crate::text::{token::TokenKind, token_slice::TokenSlice};

const SUPERLATIVES: [(&str, &str, &str); 7] = [
    (
        "price",
        "cheapest|least expensive|lowest priced|lowest-priced|least costly|\
         most affordable|lowest price",
        "most expensive|priciest|dearest|costliest|highest priced|highest-priced",
    ),
    ("date", "oldest|earliest|least recent", "newest|latest|most recent"),
    ("duration", "shortest|fastest|quickest", "longest|slowest"),
    ("size", "smallest", "largest|biggest"),
    (
        "rating",
        "lowest rated|lowest-rated|worst rated|worst-rated",
        "highest rated|highest-rated|best rated|best-rated|top rated|top-rated",
    ),
    ("weight", "lightest", "heaviest"),
    ("", "lowest", "highest|greatest"),
];

pub fn parse_selector(words: TokenSlice) -> Option<(Selector, TokenSlice)> {
    const ORDINALS: &str =
        "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth";
    let first = words.first().filter(|first| {
        first.kind == TokenKind::Word
            && (first.starts_sentence || !first.as_raw_text().starts_with(char::is_uppercase))
    })?;
    let superlative = |words| {
        SUPERLATIVES.iter().find_map(|(measure, minimum, maximum)| {
            let minimum = TokenSlice::strip_prefix(words, minimum)
                .map(|rest| (Selector::Min((*measure).into()), rest));
            minimum.or_else(|| {
                TokenSlice::strip_prefix(words, maximum)
                    .map(|rest| (Selector::Max((*measure).into()), rest))
            })
        })
    };
    let fixed = [
        (
            "second last|second to last|second-to-last|next to last|penultimate",
            Selector::Position(-2),
        ),
        ("last|bottommost", Selector::Position(-1)),
        ("topmost", Selector::Position(0)),
        ("all|every|each|both", Selector::All),
        ("any|random|one of", Selector::Any),
    ];
    let fixed = fixed
        .into_iter()
        .find_map(|(pattern, selector)| Some((selector, words.strip_prefix(pattern)?)));
    let numbered = ["st", "nd", "rd", "th"]
        .iter()
        .find_map(|ending| first.key.strip_suffix(ending)?.parse::<u16>().ok()?.checked_sub(1));
    let position = ORDINALS
        .split(' ')
        .zip(0..)
        .find(|(name, _)| *name == first.key)
        .map(|(_, index)| index)
        .or(numbered);
    let (selector, rest) = superlative(words)
        .or(fixed)
        .or(position.map(|index| (Selector::Position(index.into()), words.slice_from(1))))?;
    // `the second cheapest` and `the first three` need several selectors; `last name` has none.
    let several = matches!(selector, Selector::Position(_))
        && amount::parse_count(rest).is_some_and(|(count, _)| count > 1);
    (!rest.starts_with("name|other") && superlative(rest).is_none() && !several)
        .then_some((selector, rest))
}

/// Parses `under 350 EUR`, `that costs less than $5` or `with stock below 5`.
pub fn parse_limits(words: TokenSlice) -> Option<(Vec<NumericLimit>, TokenSlice)> {
    let words = words.trim_prefix("that|which");
    let priced = words.strip_prefix("cost|costs|costing|priced|priced at|for|is priced|are priced");
    let rated = words.strip_prefix("rated|is rated|are rated");
    let owned =
        words.strip_prefix("with|having|has|have|whose|where").map(TokenSlice::strip_article);
    let rest = priced.or(rated).or(owned).unwrap_or(words.trim_prefix("is|are"));
    let max_measure_words = if owned.is_some() {
        2
    } else {
        usize::from(rest.starts_with("price|stock|rating|quantity|age|total"))
    };
    let (measure, (mut limits, tail)) = (0..=max_measure_words).find_map(|length| {
        let compared = rest.slice_from(length).trim_prefix("is|of");
        let needs_lead = amount::parse_comparison(compared).is_none()
            && rest.len() == words.len()
            && !compared.starts_with("between");
        Some((
            rest.slice_to(length).to_lowercase(),
            amount::parse_limits(compared).filter(|_| !needs_lead)?,
        ))
    })?;
    let stocked = tail.strip_prefix("in stock").filter(|_| limits[0].measure.is_empty());
    let implied = [(priced, "price"), (rated, "rating"), (stocked, "stock")]
        .into_iter()
        .find(|(words, _)| words.is_some());
    let measure = implied.map_or(measure, |(_, measure)| measure.to_owned());
    if !measure.is_empty() {
        limits.iter_mut().for_each(|limit| limit.measure.clone_from(&measure));
    }
    Some((limits, stocked.unwrap_or(tail)))
}
