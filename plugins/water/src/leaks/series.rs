//! Reads a table that has a row for each time.

use anyhow::{Context, Result, ensure};
use cosym_core::Source;
use cosym_plants::HOUR;
use cosym_tables::{Cell, Dialect, Naming, Table, plain_title};
use itertools::Itertools;

use super::Timestamp;
use crate::hydraulics::LONGEST_RUN;

const HOUR_TITLES: [&str; 3] = ["hour", "hours", "timeh"];
const TIMESTAMP_TITLES: [&str; 4] = ["timestamp", "datetime", "time", "date"];

/// Numbers over time.
#[derive(Clone, Debug)]
pub struct TimeSeries<T> {
    /// The moment of time 0, if the table has timestamps.
    pub origin: Option<Timestamp>,
    /// In seconds, rising.
    pub times: Vec<u64>,
    /// What each column stands for, and its values. A gap is NaN.
    pub columns: Vec<(T, Vec<f64>)>,
    /// What the user should be told about how the table was read.
    pub notes: Vec<String>,
}

/// The first of the columns with one of these plain titles.
pub(super) fn column_titled(table: &Table<'_>, titles: &[&str]) -> Option<usize> {
    let own = (0..table.width()).map(|column| table.title(column).map(|it| plain_title(&it)));
    let own = own.collect_vec();
    titles.iter().find_map(|&wanted| own.iter().position(|title| title.as_deref() == Some(wanted)))
}

/// The cells of a table, column by column.
pub(super) fn cells_of<'a>(table: &Table<'a>) -> Result<Vec<Vec<Cell<'a>>>> {
    let mut columns = vec![Vec::new(); table.width()];
    table.for_each_row(|row| {
        columns.iter_mut().enumerate().for_each(|(column, cells)| cells.push(row.cell(column)));
        Ok(())
    })?;
    Ok(columns)
}

/// Where the zone changes, as in summer, all are given on the clock of the first.
fn timestamps<'a>(table: &Table<'a>, cells: &[Cell<'a>]) -> Result<Vec<Timestamp>> {
    let mut first_zone = None;
    let parse = |&cell: &Cell<'a>| {
        let parsed = Timestamp::parse(&cell.text());
        let (time, zone) = parsed.ok_or_else(|| table.error(cell, Timestamp::EXPECTED))?;
        Ok(Timestamp(time.0 - zone + *first_zone.get_or_insert(zone)))
    };
    cells.iter().map(parse).collect()
}

impl<T> TimeSeries<T> {
    /// Reads the columns whose titles mean something to `meaning`. If there are only timestamps,
    /// `origin` gives the moment of time 0 from the first of them.
    pub(crate) fn read(
        source: &Source,
        dialect: &Dialect,
        origin: impl FnOnce(Timestamp) -> Timestamp,
        mut meaning: impl FnMut(&str) -> Result<Option<T>>,
    ) -> Result<TimeSeries<T>> {
        let text = source.text();
        let naming = |titles: &[String]| {
            let mut known = HOUR_TITLES.iter().chain(&TIMESTAMP_TITLES).cartesian_product(titles);
            let has_time = titles.len() > 1 && known.any(|(it, title)| *it == plain_title(title));
            if has_time { Naming::Certain } else { Naming::None }
        };
        let table = Table::open(source, &text, dialect, naming)?;
        let cells = cells_of(&table)?;
        ensure!(cells.first().is_some_and(|it| !it.is_empty()), "{} has no rows", source.name());
        let is_dated = |&column: &usize| Timestamp::parse(&cells[column][0].text()).is_some();
        let hours = column_titled(&table, &HOUR_TITLES);
        let dates = column_titled(&table, &TIMESTAMP_TITLES).or(Some(0).filter(is_dated));
        let clock = hours
            .or(dates)
            .with_context(|| format!("{} needs a column `hour` or `timestamp`", source.name()))?;
        let (seconds, origin): (Vec<f64>, _) = if is_dated(&clock) || hours.is_none() {
            let dates = timestamps(&table, &cells[clock])?;
            let origin = origin(dates.iter().copied().min().unwrap_or(dates[0]));
            (dates.iter().map(|date| (date.0 - origin.0) as f64).collect(), Some(origin))
        } else {
            let hours = table.numbers(&cells[clock])?;
            let seconds =
                hours.iter().map(|it| (it.unwrap_or(f64::NAN) * HOUR).round()).collect_vec();
            // All are read, as only its timestamp tells a row of totals from a late reading.
            let dates = dates.filter(is_dated).map(|column| timestamps(&table, &cells[column]));
            let first = dates.transpose()?.map(|dates| dates[0]);
            let origin = first.map(|date| Timestamp(date.0.saturating_sub(seconds[0] as i64)));
            (seconds, origin)
        };
        let order = in_order(&table, &cells[clock], &seconds)?;
        let (mut columns, mut unused) = (Vec::new(), Vec::new());
        for column in (0..cells.len()).filter(|&it| ![hours, dates].contains(&Some(it))) {
            let title = table.title(column).unwrap_or_default();
            let meant = meaning(&title).with_context(|| {
                format!("the column `{title}` in the header of {}", source.name())
            })?;
            let Some(meant) = meant else {
                unused.push(table.describe(column));
                continue;
            };
            let values = table.numbers(&cells[column])?;
            columns
                .push((meant, order.iter().map(|&row| values[row].unwrap_or(f64::NAN)).collect()));
        }
        if !unused.is_empty() {
            table.note(format!("these columns are not used: {}", unused.join(", ")));
        }
        let times = order.iter().map(|&row| seconds[row] as u64).collect();
        Ok(TimeSeries { origin, times, columns, notes: table.into_notes() })
    }
}

/// The rows, from the earliest to the latest.
fn in_order<'a>(table: &Table<'a>, cells: &[Cell<'a>], seconds: &[f64]) -> Result<Vec<usize>> {
    if let Some(row) = seconds.iter().position(|time| !(0.0..=LONGEST_RUN).contains(time)) {
        return Err(
            table.error(cells[row], "each row needs a time, from time 0 to ten years after")
        );
    }
    let order = (0..cells.len()).sorted_by_key(|&row| seconds[row] as u64).collect_vec();
    if let Some(pair) = order.windows(2).find(|pair| seconds[pair[0]] == seconds[pair[1]]) {
        let line = table.line_of(cells[pair[0]]);
        let message = format!(
            "line {line} has this time too; give one series, and where the clocks go back give each timestamp its zone, as in `02:30+01:00`"
        );
        return Err(table.error(cells[pair[1]], message));
    }
    Ok(order)
}
