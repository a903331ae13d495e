//! Reads a list of leaks: those that a data set has or is to have, or those that a detector claims.

use anyhow::{Context, Result};
use cosym_core::solver::Site;
use cosym_core::{Plant, Source, progress};
use cosym_plants::{HOUR, On, find_site};
use cosym_tables::{Cell, Dialect, Naming, Table, plain_title};

use super::Timestamp;
use super::series::{cells_of, column_titled};

const LINK_TITLES: [&str; 4] = ["pipe", "link", "linkid", "pipeid"];
const NODE_TITLES: [&str; 4] = ["junction", "node", "nodeid", "junctionid"];
const START_TITLES: [&str; 6] = ["starthour", "hour", "start", "starttime", "timestamp", "time"];
const PEAK_TITLES: [&str; 3] = ["peakhour", "peak", "peaktime"];
const END_TITLES: [&str; 3] = ["endhour", "end", "endtime"];

/// The largest hole, in metres.
const WIDEST_HOLE: f64 = 5.0;

/// A hole in a pipe or at a junction. Times are in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Leak {
    /// A pipe has it in its middle.
    pub site: Site,
    /// When it opens.
    pub start: f64,
    /// When it has grown to its full size.
    pub peak: f64,
    /// When it is repaired, if it is.
    pub end: Option<f64>,
    /// Its full diameter in metres, if that is known.
    pub hole: Option<f64>,
}

impl Leak {
    /// Its diameter at some time, as a share of the full one.
    pub(super) fn growth(&self, time: f64) -> f64 {
        if time < self.start || self.end.is_some_and(|end| time >= end) {
            0.0
        } else if time >= self.peak {
            1.0
        } else {
            (time - self.start) / (self.peak - self.start)
        }
    }
}

/// Reads a table with a place and a start in each row. Times are hours, or timestamps if time 0 is
/// known to be at `origin`.
pub fn read_leaks(
    plant: &Plant,
    source: &Source,
    dialect: &Dialect,
    origin: Option<Timestamp>,
) -> Result<Vec<Leak>> {
    let text = source.text();
    let places = [&["at"][..], &LINK_TITLES, &NODE_TITLES].concat();
    let naming = |titles: &[String]| {
        let has = |known: &[&str]| titles.iter().any(|title| known.contains(&&*plain_title(title)));
        if has(&places) && has(&START_TITLES) { Naming::Certain } else { Naming::None }
    };
    let table = Table::open(source, &text, dialect, naming)?;
    let cells = cells_of(&table)?;
    let is_bare = table.title(0).is_none() && table.width() == 2;
    let lines =
        text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#')).count();
    if cells.first().is_none_or(Vec::is_empty) && lines <= 1 {
        return Ok(Vec::new());
    }
    let required = |titles: &[&str], place: usize| {
        column_titled(&table, titles)
            .or(is_bare.then_some(place))
            .with_context(|| format!("{} needs the columns `at` and `start_hour`", source.name()))
    };
    let (at, start) = (required(&places, 0)?, required(&START_TITLES, 1)?);
    let is_titled = |titles: &[&str]| column_titled(&table, titles) == Some(at);
    let kinds = column_titled(&table, &["on"]);
    let times = |column: Option<usize>| match column {
        Some(column) => times(&table, &cells[column], origin),
        None => Ok(vec![None; cells[at].len()]),
    };
    let starts = times(Some(start))?;
    let peaks = times(column_titled(&table, &PEAK_TITLES))?;
    let ends = times(column_titled(&table, &END_TITLES))?;
    let sizes = column_titled(&table, &["hole"]);
    let holes = sizes.map(|column| table.numbers(&cells[column])).transpose()?;
    let leak = |row: usize| {
        let (name, error) =
            (cells[at][row].text(), |column: usize, it| table.error(cells[column][row], it));
        let kind = kinds.map(|column| plain_title(&cells[column][row].text())).unwrap_or_default();
        let site = if is_titled(&LINK_TITLES) || LINK_TITLES.contains(&&*kind) {
            find_site(plant, On::Edges, &name)
        } else if is_titled(&NODE_TITLES) || NODE_TITLES.contains(&&*kind) {
            find_site(plant, On::Nodes, &name)
        } else {
            let node = find_site(plant, On::Nodes, &name);
            node.or_else(|unknown| find_site(plant, On::Edges, &name).map_err(|_| unknown))
        };
        let site = site.map_err(|cause| table.error(cells[at][row], cause.to_string()))?;
        let opens = starts[row].ok_or_else(|| error(start, "a leak needs a start"))?;
        let (peak, end) = (peaks[row].unwrap_or(opens), ends[row]);
        if peak < opens || end.is_some_and(|end| end <= opens) {
            return Err(error(start, "a leak must start before it peaks or ends"));
        }
        let hole = holes.as_ref().and_then(|holes| holes[row]);
        if hole.is_some_and(|hole| hole <= 0.0 || hole > WIDEST_HOLE) {
            return Err(error(sizes.unwrap_or(at), "a hole's diameter is in metres, from 0 to 5"));
        }
        Ok(Leak { site, start: opens, peak, end, hole })
    };
    let leaks = (0..cells[at].len()).map(leak).collect();
    table.into_notes().iter().for_each(progress::note);
    leaks
}

fn times<'a>(
    table: &Table<'a>,
    cells: &[Cell<'a>],
    origin: Option<Timestamp>,
) -> Result<Vec<Option<f64>>> {
    if cells.iter().all(|cell| Timestamp::parse(&cell.text()).is_none()) {
        let seconds = |hour: Option<f64>| Some((hour? * HOUR).round());
        return Ok(table.numbers(cells)?.into_iter().map(seconds).collect());
    }
    let time = |&cell: &Cell<'a>| match (Timestamp::parse(&cell.text()), origin) {
        _ if cell.is_missing() => Ok(None),
        (Some((time, _)), Some(origin)) => Ok(Some((time.0 - origin.0) as f64)),
        (Some(_), None) => Err(table.error(cell, "the data have no timestamps, so give hours")),
        (None, _) => Err(table.error(cell, Timestamp::EXPECTED)),
    };
    cells.iter().map(time).collect()
}
