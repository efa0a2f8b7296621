//! Decides whether the separator in a number such as `1.299` or `1,299` is decimal or groups
//! digits.

use super::{amount::Amount, currency::is_same_currency};

/// Languages that write a decimal comma.
const COMMA_LANGUAGES: &str = "af az be bg bs ca cs da de el es et eu fi fr gl hr hu hy id is it \
    ka kk lt lv mk nb nl nn no pl pt ro ru sk sl sq sr sv tr uk uz vi";
/// Regions that write a decimal point although their language is in `COMMA_LANGUAGES`.
const POINT_LOCALES: &str =
    "de-ch de-li it-ch es-419 es-do es-gt es-hn es-mx es-ni es-pa es-pe es-pr es-sv es-us";

/// The evidence for a document's number format. The default has none.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct NumberFormat {
    /// The decimal separator of the declared locale.
    locale_separator: Option<char>,
    /// Each unit with a decimal separator that an unambiguous value in that unit implies.
    samples: Vec<(String, char)>,
    /// Currencies in which the column has a value with no separator, such as `950 €`.
    integer_currencies: Vec<String>,
}

/// The role of a single separator that precedes exactly three digits.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum SeparatorRole {
    Decimal,
    Group,
    Ambiguous,
}

impl NumberFormat {
    /// Returns the format of a BCP 47 `locale`, which may be empty.
    pub fn from_locale(locale: &str) -> Self {
        let locale = locale.trim().to_lowercase().replace('_', "-");
        let language = locale.split('-').next().unwrap_or_default();
        let has_comma = COMMA_LANGUAGES.split(' ').any(|known| known == language)
            && !POINT_LOCALES.split(' ').any(|known| known == locale);
        let locale_separator = (!language.is_empty()).then_some(if has_comma { ',' } else { '.' });
        NumberFormat { locale_separator, ..Self::default() }
    }

    /// Adds the evidence of the `amounts` of one column, which overrides that of the document.
    pub(super) fn with_column_amounts(mut self, amounts: &[Amount]) -> Self {
        if amounts.iter().any(|amount| amount.implied_separator.is_some()) {
            self.samples.clear();
        }
        for amount in amounts {
            self.add_sample(amount);
            if amount.is_money()
                && !amount.has_separator
                && !self.integer_currencies.contains(&amount.unit)
            {
                self.integer_currencies.push(amount.unit.clone());
            }
        }
        self
    }

    pub(super) fn add_sample(&mut self, amount: &Amount) {
        let sample = amount.implied_separator.map(|separator| (amount.unit.clone(), separator));
        self.samples.extend(sample.filter(|sample| !self.samples.contains(sample)));
    }

    pub(super) fn has_decimal_comma(&self, unit: &str) -> bool {
        self.get_sampled_separators(unit).next().or(self.locale_separator) == Some(',')
    }

    fn get_sampled_separators(&self, unit: &str) -> impl Iterator<Item = char> {
        let samples = self.samples.iter();
        samples
            .filter(move |(sampled, _)| sampled == unit || is_same_currency(sampled, unit))
            .map(|(_, separator)| *separator)
    }

    /// Classifies `separator` in a number that has `unit`.
    pub(super) fn classify_separator(
        &self,
        separator: char,
        unit: &str,
        is_money: bool,
    ) -> SeparatorRole {
        let sampled: Vec<_> = self.get_sampled_separators(unit).collect();
        match (sampled.contains(&separator), sampled.iter().any(|other| *other != separator)) {
            (true, true) => return SeparatorRole::Ambiguous,
            (true, false) => return SeparatorRole::Decimal,
            (false, true) => return SeparatorRole::Group,
            (false, false) => {}
        }
        if self.integer_currencies.iter().any(|currency| is_same_currency(currency, unit)) {
            return SeparatorRole::Group;
        }
        match self.locale_separator {
            Some(decimal) if decimal != separator => SeparatorRole::Group,
            // Prices rarely have three decimals, and `lang` is often a template's default.
            Some(_) if is_money => SeparatorRole::Ambiguous,
            Some(_) => SeparatorRole::Decimal,
            None if is_money || separator == ',' => SeparatorRole::Group,
            None => SeparatorRole::Ambiguous,
        }
    }
}
