//! Reads a record's price, date, duration or labelled number, and ranks records by it.

use std::ops::Range;

use super::words::{self, CONTAINS_SCORE, TextQuery};
use crate::{
    page::{Element, Page},
    scenario::language::{NumericLimit, Selector},
    text::{
        amount::Amount,
        currency::{is_currency, is_same_currency},
        date::{DateError, DateFormat},
        number::parse_duration_minutes,
    },
};

/// The value of one record for one measure.
#[derive(Debug, Clone)]
pub struct Measurement {
    /// The value as the page writes it.
    pub text: String,
    /// Set unless the measure is a date or a duration.
    pub amount: Option<Amount>,
}

/// Finds the value of `measure` in `item`. An empty `measure` is whatever has `unit`, or the price.
pub fn find_measurement(item: Element<'_>, measure: &str, unit: &str) -> Option<Measurement> {
    let query = TextQuery::new(measure);
    let is_price = words::is_one_of(measure, &["price", "cost"])
        || measure.is_empty() && (unit.is_empty() || is_currency(unit));
    let read = |element: Element, range: Range<usize>, is_labelled: bool| {
        let text = &element.text()[range.clone()];
        let is_present = match measure {
            "date" => parse_timestamp(DateFormat::default(), text) != Err(DateError::Missing),
            "duration" => parse_duration_minutes(text).is_some(),
            _ => {
                let has_unit = |amount: &Amount| match () {
                    () if is_labelled => amount.is_in(unit),
                    () if is_price => amount.is_money() && amount.is_in(unit),
                    () if amount.unit.is_empty() => false,
                    () => !unit.is_empty() && amount.is_in(unit) || query.score(&amount.unit) > 0.0,
                };
                let mut amounts = element.find_amounts().into_iter();
                let amount = amounts
                    .find(|amount| range.contains(&amount.span.start) && has_unit(amount))?;
                let text = element.text()[amount.span.clone()].to_owned();
                return Some(Measurement { text, amount: Some(amount) });
            }
        };
        is_present.then(|| Measurement { text: text.into(), amount: None })
    };
    let read_whole = |element: Element| read(element, 0..element.text().len(), true);
    let lines = get_line_ranges(item.text());
    let is_column = |cell: &Element| {
        cell.find_column_header().is_some_and(|header| query.score(header.text()) >= CONTAINS_SCORE)
    };
    let by_class = || {
        let is_marked =
            |part: &Element| query.count_shared_terms(&words::split_camel_case(&part.classes)) > 0;
        item.subtree().filter(|part| !part.hidden && is_marked(part)).find_map(read_whole)
    };
    let by_label = || {
        let is_label = |line: &Range<usize>| {
            words::find_substring(&item.text()[line.clone()], measure).is_some()
        };
        lines
            .iter()
            .skip_while(|line| !is_label(line))
            .take(2)
            .find_map(|line| read(item, line.clone(), true))
    };
    let by_unit = || lines.iter().rev().find_map(|line| read(item, line.clone(), false));
    let as_number = || item.text().parse::<f64>().ok().and_then(|_| read_whole(item));
    item.children()
        .find(is_column)
        .and_then(read_whole)
        .or_else(by_class)
        .or_else(by_label)
        .or_else(by_unit)
        .or_else(as_number)
}

/// Returns whether `item` is within `limit`. If its number is ambiguous and the two values
/// disagree, returns `if_ambiguous`.
pub fn is_within_limit(item: Element<'_>, limit: &NumericLimit, if_ambiguous: bool) -> bool {
    let Some(measurement) = find_measurement(item, &limit.measure, &limit.unit) else {
        return false;
    };
    let Some(amount) = measurement.amount else {
        let minutes = parse_duration_minutes(&measurement.text);
        return minutes.is_some_and(|minutes| limit.compare.evaluate(minutes, limit.amount));
    };
    let [first, second] = [amount.value, amount.alternative.unwrap_or(amount.value)]
        .map(|value| limit.compare.evaluate(value, limit.amount));
    if first == second { first } else { if_ambiguous }
}

/// Returns the measure that `pick` compares, if it is a superlative.
pub fn get_measure(pick: &Selector) -> Option<&str> {
    match pick {
        Selector::Min(measure) | Selector::Max(measure) => Some(measure),
        _ => None,
    }
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum RankingError {
    #[error("no record has a value")]
    NoValues,
    #[error("\"{0}\" can be read in two ways, which rank the records differently")]
    Ambiguous(String),
    #[error("\"{0}\" and \"{1}\" are in different currencies")]
    MixedCurrencies(String, String),
}

/// Returns the index of the least or greatest of `measurements`. Their format is inferred from all
/// of them and from `page`.
pub fn find_extreme(
    page: &Page,
    measurements: &[Measurement],
    pick: &Selector,
) -> Result<usize, RankingError> {
    let texts = || measurements.iter().map(|measurement| measurement.text.as_str());
    // Each value under the two possible formats.
    let values: Vec<Option<[f64; 2]>> = match get_measure(pick) {
        Some("date") => {
            let format = page.date_format().with_column(texts());
            texts().map(|text| get_date_values(format, text)).collect()
        }
        Some("duration") => texts().map(|text| Some([parse_duration_minutes(text)?; 2])).collect(),
        _ => {
            check_currencies(measurements)?;
            let format = page.number_format().clone().with_column(texts());
            let get_values =
                |amount: &Amount| [amount.value, amount.alternative.unwrap_or(amount.value)];
            texts().map(|text| format.find_amounts(text).first().map(get_values)).collect()
        }
    };
    let sign = if matches!(pick, Selector::Min(_)) { 1.0 } else { -1.0 };
    let [first, second] = [0, 1].map(|format_index| {
        let ranked = values
            .iter()
            .enumerate()
            .filter_map(|(index, pair)| Some((index, sign * (*pair)?[format_index])));
        ranked.min_by(|left, right| left.1.total_cmp(&right.1)).map(|(index, _)| index)
    });
    if first != second {
        let index = values.iter().flatten().position(|[left, right]| left != right).unwrap_or(0);
        return Err(RankingError::Ambiguous(measurements[index].text.clone()));
    }
    first.ok_or(RankingError::NoValues)
}

fn check_currencies(measurements: &[Measurement]) -> Result<(), RankingError> {
    let mut prices = measurements.iter().filter_map(|measurement| {
        let amount = measurement.amount.as_ref().filter(|amount| amount.is_money())?;
        Some((&measurement.text, &amount.unit))
    });
    let Some((first_text, first_unit)) = prices.next() else { return Ok(()) };
    match prices.find(|(_, unit)| !is_same_currency(unit, first_unit)) {
        Some((text, _)) => Err(RankingError::MixedCurrencies(first_text.clone(), text.clone())),
        None => Ok(()),
    }
}

/// Returns the time in `text` in minutes, under the month-first and the day-first format.
fn get_date_values(format: DateFormat, text: &str) -> Option<[f64; 2]> {
    let formats = match parse_timestamp(format, text) {
        Err(DateError::Ambiguous { .. }) => ["en-US", "en-GB"].map(DateFormat::from_locale),
        _ => [format; 2],
    };
    let [first, second] = formats.map(|format| parse_timestamp(format, text).ok());
    let to_seconds = |time: jiff::civil::DateTime| {
        time.duration_since(jiff::civil::DateTime::ZERO).as_secs_f64()
    };
    Some([first?, second?].map(to_seconds))
}

/// Relative times count from the start of the current minute, so that equal texts are equal times.
fn parse_timestamp(format: DateFormat, text: &str) -> Result<jiff::civil::DateTime, DateError> {
    let now = jiff::tz::TimeZone::system().to_datetime(jiff::Timestamp::now());
    format.parse_timestamp(text, now.date().at(now.hour(), now.minute(), 0, 0))
}

fn get_line_ranges(text: &str) -> Vec<Range<usize>> {
    let lines = text.split_inclusive('\n').scan(0, |end, line| {
        let start = std::mem::replace(end, *end + line.len());
        Some(start..start + line.trim_end().len())
    });
    lines.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::number::find_amounts;

    fn rank_texts(pick: Selector, texts: &[&str]) -> Result<usize, RankingError> {
        let measure =
            |text: &&str| Measurement { text: text.to_string(), amount: find_amounts(text).pop() };
        find_extreme(
            &Page::default().into_indexed(),
            &texts.iter().map(measure).collect::<Vec<_>>(),
            &pick,
        )
    }

    #[test]
    fn infers_the_format_from_the_whole_column() {
        let newest = || Selector::Max("date".into());
        assert_eq!(rank_texts(newest(), &["02/03/2026", "01/12/2026", "25/01/2026"]), Ok(1));
        assert_eq!(rank_texts(newest(), &["02/03/2026", "01/12/2026", "01/25/2026"]), Ok(0));
        assert_eq!(rank_texts(newest(), &["2026-03-02 09:00", "2026-03-02 17:30"]), Ok(1));
        assert_eq!(rank_texts(Selector::Min("price".into()), &["1.299 €", "349,50 €"]), Ok(1));
    }

    #[test]
    fn fails_only_if_the_ambiguity_changes_the_result() {
        let newest = || Selector::Max("date".into());
        assert_eq!(rank_texts(newest(), &["01/02/2026", "01/03/2026"]), Ok(1));
        let ambiguous = Err(RankingError::Ambiguous("02/03/2026".into()));
        assert_eq!(rank_texts(newest(), &["02/03/2026", "01/12/2026"]), ambiguous);
        let mixed = Err(RankingError::MixedCurrencies("$5".into(), "4 €".into()));
        assert_eq!(rank_texts(Selector::Min("price".into()), &["$5", "4 €"]), mixed);
    }
}
