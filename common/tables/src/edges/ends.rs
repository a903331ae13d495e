//! Finds the columns that hold the ends of the edges.

use anyhow::{Result, bail, ensure};
use foldhash::HashSet;
use itertools::Itertools;

use super::titles;
use crate::{Cell, Table, header, plain_title};

/// A row that goes on with more numbers than this is one of measurements.
const MOST_NUMBERS: usize = 5;

/// Where a row has its source and its target.
#[derive(Clone, Copy)]
pub(super) enum Ends {
    Columns([usize; 2]),
    /// In one cell, as Cytoscape names an edge: `a (pp) b`.
    Joined(usize),
}

impl Ends {
    pub fn columns(self) -> [usize; 2] {
        match self {
            Ends::Columns(columns) => columns,
            Ends::Joined(column) => [column; 2],
        }
    }
}

/// The source and the target in `a (pp) b`. A name may have brackets of its own only where that
/// leaves one way to read it, or where the row says what its `interaction` is.
pub(super) fn split_joined<'t>(name: &'t str, interaction: &str) -> Option<[&'t str; 2]> {
    if let Some((from, to)) = name.split_once(&format!(" ({interaction}) ")) {
        return Some([from, to]);
    }
    let (from, rest) = name.split(" (").collect_tuple()?;
    Some([from, rest.split_once(") ")?.1])
}

fn plain_titles(table: &Table) -> Vec<String> {
    (0..table.width()).map(|column| plain_title(&table.title(column).unwrap_or_default())).collect()
}

/// The ends that the header names.
pub(super) fn named(table: &Table) -> Option<Ends> {
    let plain = plain_titles(table);
    if super::list::is_own_form(table) {
        return Some(Ends::Columns([0, 1]));
    }
    let is_joined = |&column: &usize| {
        let has_both = |cell: Cell| cell.0.contains(" (") && cell.0.contains(") ");
        ["name", "sharedname"].contains(&&*plain[column]) && table.column(column).all(has_both)
    };
    let joined = || (0..plain.len()).find(is_joined).map(Ends::Joined);
    titles::ends(&plain).map(Ends::Columns).or_else(joined)
}

/// Without their names, the ends are the first two columns that can be, unless the cells speak against it.
pub(super) fn by_position(table: &Table) -> Result<Ends> {
    let (plain, index) = (plain_titles(table), table.index_columns());
    let mut columns = (index..plain.len().max(2)).collect_vec();
    if table.header.is_some() {
        let is_serial =
            |column: usize| titles::is_serial(&plain[column]) && counts_rows(table, column);
        let possible =
            (index..plain.len()).filter(|&c| !titles::is_value(&plain[c]) && !is_serial(c));
        columns = Some(possible.collect_vec()).filter(|it| it.len() >= 2).unwrap_or(columns);
    } else if columns.len() > 2 && counts_rows(table, 0) && is_text(table, 1) && is_text(table, 2) {
        columns.remove(0);
    }
    let ends = [columns[0], columns[1]];
    ensure!(
        !has_measurements(table, ends),
        "{} is a table of measurements, such as expression data, and no edge list. If it is one, name its source and target with `--columns`; for an adjacency matrix, give `--layout matrix`",
        table.name()
    );
    ensure!(
        !may_be_adjacency_list(table),
        "the rows of {} differ in length: give `--layout adjacency-list` if each has a node and its targets, or else `--columns 1,2`",
        table.name()
    );
    if let Some(other) = rival(table, &columns) {
        let flag = |[from, to]: [usize; 2]| format!("`--columns {},{}`", from + 1, to + 1);
        bail!(
            "{} does not say which columns are the source and the target: name them by title or by number, as in {} or {}",
            table.name(),
            flag(ends),
            flag(other)
        );
    }
    let title = |column: usize| plain.get(column).map_or("", String::as_str);
    let is_reversed = titles::are_reversed(title(ends[0]), title(ends[1]));
    Ok(Ends::Columns(if is_reversed { [ends[1], ends[0]] } else { ends }))
}

pub(super) fn counts_rows(table: &Table, column: usize) -> bool {
    [0, 1].into_iter().any(|first| header::counts_from(first, table.column(column)))
}

fn is_text(table: &Table, column: usize) -> bool {
    let mut cells = table.column(column);
    cells.clone().any(|cell| !cell.is_missing())
        && cells.all(|cell| !cell.is_value() && !cell.0.starts_with('{'))
}

/// The share of the cells of column `b` that column `a` has too.
fn overlap(table: &Table, a: usize, b: usize) -> f64 {
    let known: HashSet<_> =
        table.column(a).filter(|cell| !cell.is_empty()).map(Cell::text).collect();
    let shared = table.column(b).filter(|cell| known.contains(&cell.text())).count();
    shared as f64 / table.sample.len().max(1) as f64
}

fn has_measurements(table: &Table, [from, to]: [usize; 2]) -> bool {
    let has_fractions = |column| {
        let is_fraction = |cell: Cell| cell.rough_number().is_some_and(|x| x.fract() != 0.0);
        table.column(column).all(Cell::is_number) && table.column(column).any(is_fraction)
    };
    let is_small = |cell: Cell| cell.rough_number().is_some_and(|x| x != 0.0 && x.abs() < 1.0);
    let is_long =
        |cells: &[Cell]| cells.iter().take_while(|it| it.is_number()).count() > MOST_NUMBERS;
    let names_rows_of_numbers = table.index_columns() == 1
        && is_text(table, 0)
        && (1..table.width()).all(|column| table.column(column).all(Cell::is_number));
    names_rows_of_numbers
        || table.column(to).any(is_small)
        || table.sample.iter().any(|row| is_long(row.cells.get(to..).unwrap_or_default()))
        || ((has_fractions(from) || has_fractions(to)) && overlap(table, from, to) == 0.0)
}

/// Whether rows of several lengths each start with another node, and go on with nodes.
fn may_be_adjacency_list(table: &Table) -> bool {
    let nodes: HashSet<_> = table.column(0).chain(table.column(1)).map(Cell::text).collect();
    let mut further = table.sample.iter().flat_map(|row| row.cells.iter().skip(2)).peekable();
    table.header.is_none()
        && !table.sample.iter().map(|row| row.cells.len()).all_equal()
        && table.column(0).map(Cell::text).all_unique()
        && further.peek().is_some()
        && further.all(|cell| nodes.contains(&cell.text()))
}

/// Another pair of `columns` that has as good a claim to be the ends as the first two.
fn rival(table: &Table, columns: &[usize]) -> Option<[usize; 2]> {
    let &[first, second, third, ..] = columns else { return None };
    let is_untitled = table.title(first).is_none();
    let is_weighted_or_signed =
        table.column(third).all(|cell| cell.rough_number().is_none_or(|x| x.abs() <= 1.0))
            || table.column(third).any(|cell| cell.text().parse::<u64>().is_err());
    // pandas and R can write an index without a header.
    if table.header.is_none()
        && table.separator != b' '
        && counts_rows(table, first)
        && !is_weighted_or_signed
        && overlap(table, second, third) > 0.5
    {
        return Some([second, third]);
    }
    if overlap(table, first, second) > 0.0 {
        return None;
    }
    let is_whole = |column| table.column(column).all(|cell| cell.text().parse::<u64>().is_ok());
    let are_nodes = |a, b| {
        let are_ids = !is_untitled && is_whole(a) && is_whole(b) && overlap(table, a, b) > 0.5;
        are_ids || (is_text(table, a) && is_text(table, b) && overlap(table, a, b) > 0.0)
    };
    let mut pairs = columns.iter().take(MOST_NUMBERS).tuple_combinations().map(|(&a, &b)| [a, b]);
    let is_unexplained = is_text(table, third) && (is_untitled || !is_text(table, first));
    pairs.find(|&[a, b]| are_nodes(a, b)).or(is_unexplained.then_some([second, third]))
}
