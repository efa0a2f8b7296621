//! A parsed number with its unit.

use std::ops::Range;

use super::currency::{is_currency, is_same_currency};

/// A number in a text, with its unit.
#[derive(Debug, Clone, PartialEq)]
pub struct Amount {
    /// The most probable value. A verdict uses `checked_value`.
    pub value: f64,
    /// The other possible value, if the text is ambiguous.
    pub alternative: Option<f64>,
    /// The currency, `%` or following word, in lower case.
    pub unit: String,
    /// The byte range of the number with its sign, magnitude suffix and currency.
    pub span: Range<usize>,
    /// The byte range of the digits and separators.
    pub digits: Range<usize>,
    /// The power of ten of the magnitude suffix: 6 for `$1.2M`.
    pub exponent: i32,
    pub decimal_comma: bool,
    /// The decimal separator that the digits imply in any locale.
    pub(super) implied_separator: Option<char>,
    pub(super) has_separator: bool,
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("the number is ambiguous: it can be {value} or {alternative}")]
pub struct AmbiguousNumber {
    pub value: f64,
    pub alternative: f64,
}

impl Amount {
    /// Returns the value, or an error if the text has two interpretations.
    pub fn checked_value(&self) -> Result<f64, AmbiguousNumber> {
        let value = self.value;
        self.alternative
            .map_or(Ok(value), |alternative| Err(AmbiguousNumber { value, alternative }))
    }

    pub fn is_money(&self) -> bool {
        is_currency(&self.unit)
    }

    /// Returns whether the amount can be in `unit`. An empty unit on either side matches any.
    pub fn is_in(&self, unit: &str) -> bool {
        let normalize = |unit: &str| unit.to_lowercase().trim_end_matches('s').to_owned();
        unit.is_empty()
            || self.unit.is_empty()
            || is_same_currency(&self.unit, unit)
            || normalize(&self.unit) == normalize(unit)
    }
}
