//! Dates with a time of day.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result};
use chrono::format::{self, Parsed, StrftimeItems};
use chrono::{DateTime, Datelike, NaiveDate, NaiveTime, SubsecRound, Weekday};

use crate::hydraulics::DAY;

/// Seconds since 1970 began, on the clock of the town.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timestamp(pub i64);

const SECONDS_A_DAY: i64 = DAY as i64;
/// A year has four digits, which tells it from a day.
const FIRST_YEAR: i32 = 1000;
const DAYS_A_YEAR: f64 = 365.2425;

/// With slashes and the year last, the day cannot be told from the month.
const DATES: [&str; 4] = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y"];
/// Each comes before any that would take only a part of it.
const CLOCKS: [&str; 4] = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];

impl Timestamp {
    /// Also gives the seconds by which the text says that its clock is ahead of UTC.
    pub(crate) fn parse(text: &str) -> Option<(Timestamp, i64)> {
        let mut dates = DATES.iter().flat_map(|form| NaiveDate::parse_and_remainder(text, form));
        let (date, rest) = dates.find(|(date, _)| date.year() >= FIRST_YEAR)?;
        let rest = if rest.is_empty() { "0:00" } else { rest.strip_prefix([' ', 'T'])? };
        // Loggers write the midnight at the end of a day so.
        let (date, rest) = match rest.strip_prefix("24:") {
            Some(minutes) => (date.succ_opt()?, &*format!("0:{minutes}")),
            None => (date, rest),
        };
        let (clock, zone) =
            CLOCKS.iter().find_map(|form| NaiveTime::parse_and_remainder(rest, form).ok())?;
        let mut parsed = Parsed::new();
        if !zone.is_empty() {
            format::parse(&mut parsed, zone, StrftimeItems::new(" %#z")).ok()?;
        }
        let seconds = date.and_time(clock).round_subsecs(0).and_utc().timestamp();
        Some((Timestamp(seconds), parsed.offset().unwrap_or(0).into()))
    }

    pub(crate) const EXPECTED: &str =
        "expected a date with the year first, and a time, such as `2024-01-31 18:30`";

    pub(crate) fn after(self, seconds: u64) -> Timestamp {
        Timestamp(self.0 + seconds as i64)
    }

    /// The last moment until this one at which it was this second of the day.
    pub(crate) fn back_to(self, clock: u64) -> Timestamp {
        Timestamp(self.0 - (self.0 - clock as i64).rem_euclid(SECONDS_A_DAY))
    }

    pub(crate) fn is_weekend(self) -> bool {
        let day = DateTime::from_timestamp(self.0, 0).map(|moment| moment.weekday());
        matches!(day, Some(Weekday::Sat | Weekday::Sun))
    }

    /// How much of its year has passed.
    pub(crate) fn share_of_year(self) -> f64 {
        (self.0 as f64 / DAY as f64 / DAYS_A_YEAR).rem_euclid(1.0)
    }
}

impl FromStr for Timestamp {
    type Err = Error;

    fn from_str(text: &str) -> Result<Timestamp> {
        let parsed = Timestamp::parse(text.trim());
        Ok(parsed.with_context(|| format!("{}, not `{text}`", Timestamp::EXPECTED))?.0)
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        DateTime::from_timestamp(self.0, 0).unwrap_or_default().naive_utc().fmt(out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_read_as_unix_counts_them_and_written_back() {
        let leap_day = Timestamp(1_709_231_400);
        for text in ["2024-02-29 18:30", "2024-02-29T18:30:00Z", "29.2.2024 6:30:00 PM"] {
            assert_eq!(text.parse::<Timestamp>().unwrap(), leap_day, "{text}");
        }
        assert_eq!(Timestamp::parse("2024/02/29 18:30-03:30"), Some((leap_day, -12_600)));
        assert_eq!(Timestamp::parse("2024-02-28 24:00"), Timestamp::parse("2024-02-29"));
        for text in ["2023-02-29", "02/03/2024", "2024-01-01 25:00", "noon"] {
            assert!(text.parse::<Timestamp>().is_err(), "{text}");
        }
        for day in (-800..40_000).map(|day| Timestamp(day * SECONDS_A_DAY + 61)) {
            assert_eq!(day.to_string().parse::<Timestamp>().unwrap(), day);
        }
        assert!(!leap_day.is_weekend() && leap_day.after(2 * DAY).is_weekend());
    }
}
