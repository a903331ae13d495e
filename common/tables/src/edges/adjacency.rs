//! Reads adjacency matrices and adjacency lists.

use anyhow::{Result, ensure};
use foldhash::HashMap;
use itertools::Itertools;

use super::listing::{Field, Listing};
use super::{Layout, Settings, Values, layout};
use crate::{Cell, Table, header};

pub(super) fn read_list<'a>(table: &Table<'a>) -> Result<Listing<'a>> {
    let mut listing = Listing::default();
    table.for_each_row(|row| {
        let nodes: Vec<u32> = row.filled().map(|cell| listing.node(table, cell)).try_collect()?;
        listing.edges.extend(nodes[1..].iter().map(|&target| [nodes[0], target]));
        Ok(())
    })?;
    Ok(listing)
}

/// Rows are sources and columns are targets. A cell that is 0 or missing is no edge.
pub(super) fn read_matrix<'a>(table: &Table<'a>, settings: &Settings) -> Result<Listing<'a>> {
    let has_labels = layout::has_row_labels(table)
        || table.header.as_ref().is_some_and(|header| header.cell(0).is_empty())
        || table.column(0).any(|cell| !cell.is_value() && !cell.is_missing());
    let (first, width) = (usize::from(has_labels), table.width());
    let is_prediction = settings.values == Some(Values::Confidence);
    let mut listing = Listing::default();
    let targets = name_columns(table, first, &mut listing)?;
    let (mut sources, mut cells) = (Vec::new(), Vec::new());
    let mut is_header = layout::has_numbered_columns(table)?;
    table.for_each_row(|row| {
        if std::mem::take(&mut is_header) {
            return Ok(());
        }
        let source = match targets.get(sources.len()) {
            _ if has_labels && table.header.is_some() => listing.node(table, row.cell(0))?,
            Some(&same_as_column) => same_as_column,
            None => return Err(table.error(row.whole(), "the matrix has more rows than columns")),
        };
        if row.cells.len() > width {
            return Err(table.error(row.cell(width), "this row is longer than those above it"));
        }
        sources.push(source);
        for (column, &target) in (first..).zip(&targets) {
            let cell = row.cell(column);
            let is_edge = match is_prediction {
                true => source != target,
                false => cell.0 != "0" && !cell.is_missing() && cell.rough_number() != Some(0.0),
            };
            if is_edge {
                listing.edges.push([source, target]);
                cells.push(cell);
            }
        }
        Ok(())
    })?;
    ensure!(
        (has_labels && table.header.is_some()) || sources.len() == targets.len(),
        "{} has {} rows and {} columns; a matrix whose rows have no names must be square",
        table.name(),
        sources.len(),
        targets.len()
    );
    listing.fields.push(Field { is_value: true, cells, ..Field::new(None, first) });
    if !is_prediction && settings.layout != Some(Layout::DirectedMatrix) {
        fold_if_symmetric(table, &mut listing);
    }
    Ok(listing)
}

/// The node of each column from `first`. The rows' labels give the spelling, as R alters titles.
fn name_columns<'a>(
    table: &Table<'a>,
    first: usize,
    listing: &mut Listing<'a>,
) -> Result<Vec<u32>> {
    let mut labels = Vec::new();
    if first > 0 {
        table.for_each_row(|row| {
            labels.push(row.cell(0));
            Ok(())
        })?;
    }
    let titles = match &table.header {
        Some(header) => header.cells[first..].to_vec(),
        None if first > 0 => labels.clone(),
        None => {
            return Ok((0..table.width()).map(|n| listing.names.intern(&n.to_string())).collect());
        }
    };
    for cells in [&titles, &labels] {
        let twice = cells.iter().duplicates_by(|cell| cell.text()).next();
        if let Some(&cell) = twice.or(cells.iter().find(|cell| cell.is_empty())) {
            return Err(
                table.error(cell, "each row and column of a matrix needs a name of its own")
            );
        }
    }
    let spellings = labels.iter().map(|&cell| (header::label(cell), cell)).into_group_map();
    let spelling = |title: Cell<'a>| match spellings.get(&header::label(title)).map(Vec::as_slice) {
        Some(&[only]) => only,
        _ => title,
    };
    titles.into_iter().map(|title| listing.node(table, spelling(title))).collect()
}

fn fold_if_symmetric(table: &Table, listing: &mut Listing) {
    let values: HashMap<[u32; 2], &str> = listing
        .edges
        .iter()
        .copied()
        .zip(listing.fields[0].cells.iter().map(|cell| cell.0))
        .collect();
    let is_mirrored =
        |(&[from, to], value): (&[u32; 2], &&str)| values.get(&[to, from]) == Some(value);
    if values.iter().all(is_mirrored) && values.keys().any(|[from, to]| from != to) {
        listing.retain(&listing.edges.iter().map(|[from, to]| from <= to).collect_vec());
        listing.is_undirected = true;
        table.note("the matrix is symmetric, so each pair has one undirected edge; `--layout directed-matrix` gives it two directed ones");
    }
}
