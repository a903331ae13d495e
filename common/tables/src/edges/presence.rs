//! Takes out the rows that name two nodes without joining them.

use anyhow::Result;
use foldhash::HashSet;
use itertools::Itertools;

use super::listing::{Field, Listing};
use super::{Values, titles};
use crate::{Cell, Table};

/// The 1, -1 or 0 of a gold standard's cell.
fn mark(cell: Cell) -> Option<f64> {
    match cell.0 {
        "0" => Some(0.0),
        "1" => Some(1.0),
        _ if cell.text().eq_ignore_ascii_case("false") => Some(0.0),
        _ if cell.text().eq_ignore_ascii_case("true") => Some(1.0),
        _ => cell.rough_number().filter(|x| *x == 0.0 || x.abs() == 1.0),
    }
}

fn has_only_marks(field: &Field) -> bool {
    field.cells.iter().all(|&cell| mark(cell).is_some() || cell.is_missing())
        && field.given().next().is_some()
}

pub(super) fn drop_absent<'a>(
    table: &Table<'a>,
    listing: &mut Listing<'a>,
    values: Option<Values>,
) -> Result<()> {
    let column = match values {
        _ if listing.is_own_form => Some(listing.fields.len() - 1),
        Some(Values::Weights) => return Ok(()),
        Some(Values::Signs | Values::Confidence) => None,
        Some(Values::Presence) => in_gold_standard(listing),
        None => told_by_the_file(table, listing)?,
    };
    let Some(column) = column else {
        drop_lone_nodes(listing);
        return Ok(());
    };
    let is_edge = listing.fields[column].cells.iter().map(|&cell| mark(cell) != Some(0.0));
    let is_edge = is_edge.collect_vec();
    let is_gap = |cell: &&Cell| cell.0 != "0" && cell.is_missing();
    let gap = listing.fields[column].cells.iter().find(is_gap).filter(|_| is_edge.contains(&false));
    if let Some(&cell) = gap {
        return Err(table.error(cell, "other rows have a 0 for no edge, but this one has no value"));
    }
    let is_as_in_dream = table.header.is_none() && table.separator == b'\t';
    if !listing.is_own_form && !is_as_in_dream && is_edge.contains(&false) {
        let name = &listing.fields[column].name;
        table.note(format!("a 0 in `{name}` means no edge; with `--values weights` it is an edge"));
    }
    listing.retain(&is_edge);
    if listing.fields[column].cells.iter().all(|&cell| mark(cell) == Some(1.0)) {
        listing.fields.remove(column);
    }
    Ok(())
}

/// The column that says which rows are edges, in a table that is known to be a gold standard.
fn in_gold_standard(listing: &Listing) -> Option<usize> {
    let is_only_one = |field: &Field| {
        let is_other = titles::is_sign(&field.plain) || ["key", "time"].contains(&&*field.plain);
        listing.fields.len() == 1 && !is_other && has_only_marks(field)
    };
    let is_label = |field: &Field| titles::is_presence(&field.plain) || field.plain == "label";
    (listing.find(|field| field.is_value))
        .or_else(|| listing.find(|field| is_label(field) && has_only_marks(field)))
        .or_else(|| listing.find(|field| titles::is_weight(&field.plain) || is_only_one(field)))
}

/// A gold standard has a title that says so, or three bare columns with 1 and 0 in the last.
fn told_by_the_file<'a>(table: &Table<'a>, listing: &Listing<'a>) -> Result<Option<usize>> {
    let is_titled = |field: &Field| titles::is_presence(&field.plain) && has_only_marks(field);
    let field = match &listing.fields[..] {
        [field, ..] if field.is_value && field.plain.is_empty() && has_only_marks(field) => field,
        _ => return Ok(listing.find(is_titled)),
    };
    let rows = || listing.edges.iter().zip(field.cells.iter().copied());
    let is_absent = |&(_, cell): &(&[u32; 2], Cell)| mark(cell) == Some(0.0);
    let present: HashSet<_> = rows().filter(|row| !is_absent(row)).map(|row| row.0).collect();
    if present.is_empty() {
        return Ok(None);
    }
    let is_doubtful = |(edge, cell): &(&[u32; 2], Cell)| {
        (cell.0 != "0" && cell.text().contains(['.', ',']))
            || present.contains(edge)
            || listing.fields.len() > 1
    };
    match rows().filter(is_absent).find(is_doubtful) {
        Some((_, cell)) => Err(table.error(
            cell,
            "this 0 can be a weight, or mean no edge as in a gold standard: give `--values weights` or `--values presence`",
        )),
        None => Ok(Some(0)),
    }
}

/// Below signs or weights, cosym writes a node that has no edges as a loop with the value `0`.
fn drop_lone_nodes(listing: &mut Listing) {
    let [field] = &listing.fields[..] else { return };
    let is_marker = |(&[from, to], cell): (&[u32; 2], &Cell)| from == to && cell.text() == "0";
    let rows = || listing.edges.iter().zip(&field.cells);
    if !["", "sign", "weight"].contains(&&*field.plain) || !rows().any(is_marker) {
        return;
    }
    let mut is_linked = vec![false; listing.names.len()];
    for &node in rows().filter(|&row| !is_marker(row)).flat_map(|(ends, _)| ends) {
        is_linked[node as usize] = true;
    }
    let is_edge = listing.edges.iter().map(|&[from, _]| is_linked[from as usize]).collect_vec();
    listing.retain(&is_edge);
}
