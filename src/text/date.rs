//! The date parser.

#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use jiff::{
    SignedDuration,
    civil::{Date, DateTime, Time},
};
use regex::{Captures, Regex};

use super::number::parse_duration_minutes;

/// The names of each month in English, German, French and Spanish.
const MONTHS: [&str; 12] = [
    "january januar janvier enero",
    "february februar février febrero",
    "march märz mars marzo",
    "april avril abril",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet julio",
    "august août agosto",
    "september septembre septiembre",
    "october oktober octobre octubre",
    "november novembre noviembre",
    "december dezember décembre diciembre",
];

static DATE: LazyLock<Regex> = LazyLock::new(|| {
    let alternatives = [
        r"([0-9]{4})[-/.年]([0-9]{1,2})[-/.月]([0-9]{1,2})",
        r"([0-9]{1,2})[-/.]([0-9]{1,2})[-/.]([0-9]{4})",
        r"([0-9]{1,2})/([0-9]{1,2})/([0-9]{2})",
        r"([0-9]{1,2})(?:[a-z]{2}|\.)?[ -](?:of |de )?([A-Za-zäéû]{3,10})\.?,?[ -](?:de )?([0-9]{4})",
        r"([A-Za-z]{3,9})\.? ([0-9]{1,2})(?:[a-z]{2})?,? ([0-9]{4})",
    ];
    Regex::new(&alternatives.join("|")).expect("the date pattern is valid")
});

static TIME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?i)([0-9]{1,2})(?::([0-9]{2})(?::([0-9]{2}))?(?:\s?([ap])\.?m\b)?|\s?([ap])\.?m\b)",
    )
    .expect("the time pattern is valid")
});

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum FieldOrder {
    MonthFirst,
    DayFirst,
}

/// The evidence for the order of day and month in numeric dates. The default has none.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct DateFormat {
    order: Option<FieldOrder>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DateError {
    #[error("the text has no date")]
    Missing,
    #[error("the date is ambiguous: it can be {month_first} or {day_first}")]
    Ambiguous { month_first: Date, day_first: Date },
}

impl DateFormat {
    /// Returns the format of a BCP 47 `locale`. English without a region implies no order.
    pub fn from_locale(locale: &str) -> Self {
        let order = match &*locale.trim().to_lowercase().replace('_', "-") {
            "" | "en" | "en-ca" => None,
            "en-us" | "en-ph" | "es-us" => Some(FieldOrder::MonthFirst),
            _ => Some(FieldOrder::DayFirst),
        };
        DateFormat { order }
    }

    /// Adds the evidence of the `values` of one column, which overrides the locale.
    pub fn with_column<'a>(self, values: impl IntoIterator<Item = &'a str>) -> Self {
        let orders: Vec<_> = values
            .into_iter()
            .filter_map(|text| find_candidates(text)?.get_implied_order())
            .collect();
        match orders.first() {
            Some(first) => {
                DateFormat { order: orders.iter().all(|order| order == first).then_some(*first) }
            }
            None => self,
        }
    }

    /// Parses the first date in `text`.
    pub fn parse_date(self, text: &str) -> Result<Date, DateError> {
        match (&find_date_candidates(text)[..], self.order) {
            ([date], _)
            | ([date, _], Some(FieldOrder::MonthFirst))
            | ([_, date], Some(FieldOrder::DayFirst)) => Ok(*date),
            (&[month_first, day_first], None) => {
                Err(DateError::Ambiguous { month_first, day_first })
            }
            _ => Err(DateError::Missing),
        }
    }

    /// Parses the first date in `text` with its time of day, or a time relative to `now` such as
    /// `3 hours ago` or `yesterday`.
    pub fn parse_timestamp(self, text: &str, now: DateTime) -> Result<DateTime, DateError> {
        match self.parse_date(text) {
            Ok(date) => Ok(date.to_datetime(find_time(text).unwrap_or(Time::MIN))),
            Err(DateError::Missing) => parse_relative_time(text, now).ok_or(DateError::Missing),
            Err(error) => Err(error),
        }
    }
}

/// Returns the number of the month whose name starts with the lower-case `word`.
pub fn parse_month(word: &str) -> Option<i8> {
    let is_match =
        |names: &str| word.len() >= 3 && names.split(' ').any(|name| name.starts_with(word));
    MONTHS.into_iter().zip(1..).find(|(names, _)| is_match(names)).map(|(_, month)| month)
}

/// Returns each value that the first date in `text` can have: two, month first, if day and month
/// are interchangeable.
pub fn find_date_candidates(text: &str) -> Vec<Date> {
    let candidates = find_candidates(text).into_iter();
    let mut dates: Vec<_> = candidates
        .flat_map(|candidates| [candidates.month_first, candidates.day_first])
        .flatten()
        .collect();
    dates.dedup();
    dates
}

/// The value of one written date in each field order.
struct DateCandidates {
    month_first: Option<Date>,
    day_first: Option<Date>,
}

impl DateCandidates {
    fn get_implied_order(&self) -> Option<FieldOrder> {
        match (self.month_first, self.day_first) {
            (Some(_), None) => Some(FieldOrder::MonthFirst),
            (None, Some(_)) => Some(FieldOrder::DayFirst),
            _ => None,
        }
    }
}

fn find_candidates(text: &str) -> Option<DateCandidates> {
    let is_digit = |character: char| character.is_ascii_digit();
    DATE.captures_iter(text).find_map(|captures| {
        let whole = captures.get_match();
        let continues_number =
            text[..whole.start()].ends_with(is_digit) || text[whole.end()..].starts_with(is_digit);
        parse_candidates(&captures).filter(|_| !continues_number)
    })
}

fn parse_candidates(captures: &Captures<'_>) -> Option<DateCandidates> {
    let fields: Vec<_> = captures.iter().skip(1).flatten().map(|field| field.as_str()).collect();
    let [first, second, third] = fields[..] else { return None };
    let build_date = |year: &str, month: &str, day: &str| {
        let month = month.parse().ok().or_else(|| parse_month(&month.to_lowercase()))?;
        // Two-digit years follow POSIX `strptime`.
        let year = match (year.len(), year.parse::<i16>().ok()?) {
            (2, year @ ..69) => 2000 + year,
            (2, year) => 1900 + year,
            (_, year) => year,
        };
        Date::new(year, month, day.parse().ok()?).ok()
    };
    let is_name = |field: &str| field.starts_with(char::is_alphabetic);
    let date = if is_name(first) {
        build_date(third, first, second)
    } else if first.len() == 4 {
        build_date(first, second, third)
    } else if is_name(second) || captures[0].contains('.') {
        build_date(third, second, first)
    } else {
        let (month_first, day_first) =
            (build_date(third, first, second), build_date(third, second, first));
        return month_first.or(day_first).map(|_| DateCandidates { month_first, day_first });
    };
    date.map(|_| DateCandidates { month_first: date, day_first: date })
}

fn find_time(text: &str) -> Option<Time> {
    let Some(captures) = TIME.captures(text) else {
        return text.contains("noon").then(|| Time::constant(12, 0, 0, 0));
    };
    let get_field =
        |index| captures.get(index).map_or(Some(0), |field| field.as_str().parse::<i8>().ok());
    let hour = match captures.get(4).or(captures.get(5)).map(|meridiem| meridiem.as_str()) {
        Some("p" | "P") => get_field(1)? % 12 + 12,
        Some(_) => get_field(1)? % 12,
        None => get_field(1)?,
    };
    Time::new(hour, get_field(2)?, get_field(3)?, 0).ok()
}

fn parse_relative_time(text: &str, now: DateTime) -> Option<DateTime> {
    let text = text.to_lowercase();
    let words: Vec<_> = text.split(|character: char| !character.is_alphanumeric()).collect();
    let at_time = |date: Date| date.to_datetime(find_time(&text).unwrap_or(now.time()));
    if words.contains(&"ago") {
        let numeric = words.iter().map(|word| if matches!(*word, "a" | "an") { "1" } else { word });
        let minutes = parse_duration_minutes(&numeric.collect::<Vec<_>>().join(" "))?;
        now.checked_sub(SignedDuration::try_from_secs_f64(minutes * 60.0).ok()?).ok()
    } else if words.contains(&"yesterday") {
        now.date().yesterday().ok().map(at_time)
    } else if words.contains(&"today") {
        Some(at_time(now.date()))
    } else {
        (text.trim() == "now" || text.contains("just now")).then_some(now)
    }
}
