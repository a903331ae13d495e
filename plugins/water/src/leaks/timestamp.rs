//! Dates with a time of day.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result};
use itertools::Itertools;

use crate::hydraulics::DAY;

/// Seconds since 1970 began, on the clock of the town.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timestamp(pub i64);

const SECONDS_A_DAY: i64 = DAY as i64;
/// A year has four digits, which tells it from a day.
const FIRST_YEAR: u16 = 1000;
const DAYS_A_YEAR: f64 = 365.2425;

/// The days from 1970 to the first of a month, from 1 to 13.
fn first_of(year: i64, month: i64) -> i64 {
    // In a year that starts in March, the leap day is the last, and five months have 153 days.
    let (year, month) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    const DAYS_TO_1970: i64 = 719_468;
    365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 - DAYS_TO_1970
}

/// A time of day such as `6:30`, `18:30:00.000` or `6:30 PM`, in seconds.
fn clock(text: &str) -> Option<i64> {
    let half = ["AM", "PM"].iter().position(|half| text.ends_with(half));
    let parts = text.trim_end_matches(['A', 'P', 'M', ' ']).split(':');
    let parts: Vec<f64> = parts.map(str::parse).try_collect().ok()?;
    let (hour, minute, second) = match parts[..] {
        [hour, minute] => (hour, minute, 0.0),
        [hour, minute, second] => (hour, minute, second),
        _ => return None,
    };
    let hour = half.map_or(hour, |half| hour % 12.0 + 12.0 * half as f64);
    let is_sound = [(hour, 24.0), (minute, 59.0), (second, 60.0)]
        .iter()
        .all(|&(part, most)| (0.0..=most).contains(&part));
    is_sound.then(|| (3600.0 * hour + 60.0 * minute + second).round() as i64)
}

impl Timestamp {
    /// Also gives the seconds by which the text says that its clock is ahead of UTC.
    pub(crate) fn parse(text: &str) -> Option<(Timestamp, i64)> {
        let (date, time) = text.split_once([' ', 'T']).unwrap_or((text, "0:00"));
        let parts: Vec<u16> = date.split(['-', '/', '.']).map(str::parse).try_collect().ok()?;
        let [year, month, day] = match parts[..] {
            [year, month, day] if year >= FIRST_YEAR => [year, month, day],
            [day, month, year] if year >= FIRST_YEAR && date.contains('.') => [year, month, day],
            _ => return None,
        }
        .map(i64::from);
        let length = first_of(year, month + 1) - first_of(year, month);
        if !(1..=12).contains(&month) || !(1..=length).contains(&day) {
            return None;
        }
        let time = time.trim().trim_end_matches('Z');
        let (time, zone) = time.split_at(time.find(['+', '-']).unwrap_or(time.len()));
        let offset = match zone.replace(':', "") {
            zone if zone.is_empty() => 0,
            zone => format!("{zone:0<5}").parse::<i16>().map(i64::from).ok()?,
        };
        let seconds = (first_of(year, month) + day - 1) * SECONDS_A_DAY + clock(time)?;
        Some((Timestamp(seconds), offset / 100 * 3600 + offset % 100 * 60))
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

    fn day(self) -> i64 {
        self.0.div_euclid(SECONDS_A_DAY)
    }

    pub(crate) fn is_weekend(self) -> bool {
        // 1970 began on a Thursday.
        matches!(self.day().rem_euclid(7), 2 | 3)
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
        let (day, second) = (self.day(), self.0.rem_euclid(SECONDS_A_DAY));
        let mut year = 1971 + (day as f64 / DAYS_A_YEAR) as i64;
        while first_of(year, 1) > day {
            year -= 1;
        }
        let month = (1..=12).rfind(|&month| first_of(year, month) <= day).unwrap_or(1);
        let day = day - first_of(year, month) + 1;
        let (hour, minute, second) = (second / 3600, second / 60 % 60, second % 60);
        write!(out, "{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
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
        for text in ["2023-02-29", "02/03/2024", "2024-01-01 25:00", "noon"] {
            assert!(text.parse::<Timestamp>().is_err(), "{text}");
        }
        for day in (-800..40_000).map(|day| Timestamp(day * SECONDS_A_DAY + 61)) {
            assert_eq!(day.to_string().parse::<Timestamp>().unwrap(), day);
        }
        assert!(!leap_day.is_weekend() && leap_day.after(2 * DAY).is_weekend());
    }
}
