//! Tells an edge list from an adjacency matrix and from an adjacency list.

use anyhow::{Result, bail, ensure};
use foldhash::HashSet;

use super::{Layout, Settings, Values, ends};
use crate::{Cell, Row, Table, header};

/// An edge list has a source, a target and a value, so a square table this narrow can be one.
const EDGE_WIDTH: usize = 3;

pub(super) fn of(table: &Table, settings: &Settings) -> Result<Layout> {
    if let Some(layout) = settings.layout {
        return Ok(layout);
    }
    if !settings.columns.is_empty() || ends::named(table).is_some() {
        return Ok(Layout::Edges);
    }
    // NetworkX puts the time above its adjacency lists, and nothing above its edge lists.
    if table.comments.iter().any(|line| line.starts_with("# GMT ")) {
        if table.sample.iter().any(|row| row.cell(1).0.starts_with('{')) {
            bail!("{} is a multiline adjacency list; save it with `write_edgelist`", table.name());
        }
        return Ok(Layout::AdjacencyList);
    }
    if is_matrix(table)?
        || (settings.values == Some(Values::Confidence) && has_only_weights(table)?)
    {
        return Ok(Layout::Matrix);
    }
    ensure!(
        !repeats_titles(table),
        "{} names its rows as its columns, but is no plain square of numbers: give `--layout matrix` if it is an adjacency matrix, or else `--layout edges`",
        table.name()
    );
    Ok(Layout::Edges)
}

/// Whether a prediction is a matrix of weights, which need not be square, nor have zeros on its diagonal.
fn has_only_weights(table: &Table) -> Result<bool> {
    let are_numbers = |first| {
        table.sample.iter().all(|row| row.cells.iter().skip(first).all(|cell| cell.is_number()))
    };
    let titles: HashSet<String> = table
        .header
        .iter()
        .flat_map(|it| it.cells.iter().skip(1).copied())
        .map(header::label)
        .collect();
    let is_title = |cell: Cell| !cell.is_number() && titles.contains(&header::label(cell));
    let has_titled_rows = table.width() > EDGE_WIDTH && table.column(0).any(is_title);
    let is_square = table.width() > EDGE_WIDTH + 1 && count_rows(table)? == table.width();
    Ok((are_numbers(1) && has_titled_rows) || (are_numbers(0) && is_square))
}

/// Whether most cells of some column are titles, as in a matrix that has a stray cell or column.
fn repeats_titles(table: &Table) -> bool {
    let Some(header) = &table.header else { return false };
    // A few numbered columns share their titles with the nodes of any edge list.
    let is_telling =
        |title: &String| title.parse::<u64>().is_err() || table.width() > EDGE_WIDTH + 1;
    let titles: HashSet<String> = header.filled().map(header::label).filter(is_telling).collect();
    (0..table.width()).any(|column| {
        let labels: HashSet<String> = table.column(column).map(header::label).collect();
        let shared = labels.intersection(&titles).count();
        shared >= 2 && 2 * shared > table.sample.len().max(titles.len())
    })
}

fn is_matrix(table: &Table) -> Result<bool> {
    let is_labelled = has_row_labels(table);
    let (first, size) = (usize::from(is_labelled), table.width() - usize::from(is_labelled));
    let rows = &table.sample[usize::from(has_numbered_columns(table)?)..];
    let cells = || rows.iter().flat_map(|row| row.cells.iter().skip(first).copied());
    let is_bare_square = size >= EDGE_WIDTH && cells().all(Cell::is_number);
    if !(is_labelled || is_bare_square) {
        return Ok(false);
    }
    if count_rows(table)? != size + table.sample.len() - rows.len() {
        return Ok(false);
    }
    let is_binary =
        cells().all(|cell| cell.rough_number().is_some_and(|x| x == 0.0 || x.abs() == 1.0));
    let has_no_loops =
        rows.iter().enumerate().all(|(at, row)| row.cell(first + at).rough_number() == Some(0.0));
    let has_named_rows = is_labelled && !ends::counts_rows(table, 0);
    if has_named_rows || (is_binary && size >= EDGE_WIDTH) {
        return Ok(true);
    }
    if size > EDGE_WIDTH {
        return Ok(is_labelled || has_no_loops);
    }
    if is_binary || has_no_loops {
        bail!(
            "{} can be an adjacency matrix or a list of edges: give `--layout matrix` or `--layout edges`",
            table.name()
        );
    }
    Ok(false)
}

/// Whether the first column has the names that the header has.
pub(super) fn has_row_labels(table: &Table) -> bool {
    table.header.as_ref().is_some_and(|top| header::labels_rows(&top.cells[1..], &table.sample))
}

/// Whether a first row 0, 1, 2 and so on stands above a square, as pandas writes it without an index.
pub(super) fn has_numbered_columns(table: &Table) -> Result<bool> {
    let counts = |row: &Row| header::counts_from(0, row.cells.iter().copied());
    Ok(table.header.is_none()
        && table.width() >= EDGE_WIDTH
        && table.sample.first().is_some_and(counts)
        && count_rows(table)? == table.width() + 1)
}

/// The number of rows, or one that is too large for a square.
fn count_rows(table: &Table) -> Result<usize> {
    let mut count = table.sample.len();
    if count <= table.width() + 1 {
        count = 0;
        table.for_each_row(|_| {
            count += 1;
            Ok(())
        })?;
    }
    Ok(count)
}
