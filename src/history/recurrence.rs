//! Computes when a schedule is due, in the local time of its time zone.

use jiff::{
    SignedDuration, Timestamp, ToSpan,
    civil::{Date, DateTime, Weekday},
    tz::{TimeZone, TimeZoneDatabase},
};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RepeatInterval {
    #[default]
    Once,
    Hourly,
    Daily,
    Weekdays,
    Weekly,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Recurrence {
    pub start: DateTime,
    /// Such as `Europe/Berlin`.
    pub zone: String,
    pub repeat: RepeatInterval,
}

/// Looks up the time zone `name`. Prefers the system database, which is newer, and falls back to
/// the bundled one for legacy names that browsers still report.
fn find_time_zone(name: &str) -> Option<TimeZone> {
    let zone = TimeZone::get(name).or_else(|_| TimeZoneDatabase::bundled().get(name));
    zone.ok().filter(|zone| !zone.is_unknown())
}

#[derive(Debug, thiserror::Error)]
#[error("That time zone is not known. Write a name such as Europe/Berlin.")]
pub struct UnknownTimeZoneError;

impl Recurrence {
    pub fn new(
        start: DateTime,
        zone: &str,
        repeat: RepeatInterval,
    ) -> Result<Self, UnknownTimeZoneError> {
        let iana_name =
            find_time_zone(zone).and_then(|time_zone| time_zone.iana_name().map(str::to_owned));
        Ok(Recurrence { start, zone: iana_name.ok_or(UnknownTimeZoneError)?, repeat })
    }

    /// Returns the first due time after `after`. A local time in a daylight saving gap is shifted
    /// forward by the gap; an ambiguous one resolves to its first occurrence.
    pub fn get_next_due_time(&self, after: Timestamp) -> Option<Timestamp> {
        let zone = find_time_zone(&self.zone)?;
        let get_due_time = |day: Date| zone.to_timestamp(day.to_datetime(self.start.time())).ok();
        let first = get_due_time(self.start.date())?;
        match self.repeat {
            RepeatInterval::Once => Some(first).filter(|time| *time > after),
            RepeatInterval::Hourly if first > after => Some(first),
            RepeatInterval::Hourly => {
                let hours = after.duration_since(first).as_hours() + 1;
                first.checked_add(SignedDuration::from_hours(hours)).ok()
            }
            RepeatInterval::Daily | RepeatInterval::Weekdays | RepeatInterval::Weekly => {
                // A gap may have shifted yesterday's due time past midnight.
                let from = zone.to_datetime(after).date().yesterday().ok()?.max(self.start.date());
                let days = from.series(1.day()).filter(|day| self.includes_weekday(day.weekday()));
                days.map_while(get_due_time).find(|time| *time > after)
            }
        }
    }

    fn includes_weekday(&self, day: Weekday) -> bool {
        match self.repeat {
            RepeatInterval::Weekdays => !matches!(day, Weekday::Saturday | Weekday::Sunday),
            RepeatInterval::Weekly => day == self.start.weekday(),
            _ => true,
        }
    }

    /// Returns a description such as "Every day at 02:30, Europe/Berlin".
    pub fn format_description(&self) -> String {
        let pattern = match self.repeat {
            RepeatInterval::Once => "Once, on %-d %b %Y at %H:%M",
            RepeatInterval::Hourly => "Every hour from %-d %b %Y at %H:%M",
            RepeatInterval::Daily => "Every day at %H:%M",
            RepeatInterval::Weekdays => "Monday to Friday at %H:%M",
            RepeatInterval::Weekly => "Every %A at %H:%M",
        };
        format!("{}, {}", self.start.strftime(pattern), self.zone)
    }
}
