//! Finds the signs of a listing's edges.

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::listing::{Field, Listing};
use super::{Values, titles};
use crate::{Cell, Sign, Table};

/// OmniPath has a column of truth values for each sign.
const SWITCHES: [&str; 2] = ["isstimulation", "isinhibition"];

pub(super) struct Signs {
    /// The field that they come from.
    pub name: String,
    pub of_edges: Vec<Sign>,
}

/// The signs, if some field has them. It is taken out of the listing, unless it says more.
pub(super) fn take<'a>(
    table: &Table<'a>,
    listing: &mut Listing<'a>,
    values: Option<Values>,
) -> Result<Option<Signs>> {
    let Some(column) = find(listing, values) else { return Ok(from_switches(listing)) };
    let field = &listing.fields[column];
    // A column such as `interaction` also has kinds of edge that act in neither way.
    let may_say_more = titles::may_be_sign(&field.plain);
    let (mut known, mut says_more) = (HashMap::default(), field.name == "type");
    let mut sign_of = |cell: Cell<'a>| match Sign::parse_or_number(&cell.text()) {
        Some(sign) => Ok(sign),
        None if cell.is_missing() => Ok(Sign::Unknown),
        None if may_say_more => {
            says_more = true;
            Ok(Sign::Unknown)
        }
        None => Err(neither_sign_nor_number(table, cell)),
    };
    let mut of_edges = Vec::with_capacity(field.cells.len());
    for &cell in &field.cells {
        let sign = match known.get(cell.0) {
            Some(&sign) => sign,
            None => *known.entry(cell.0).or_insert(sign_of(cell)?),
        };
        of_edges.push(sign);
    }
    let is_odd_number = |cell: &Cell| cell.is_number() && Sign::parse(&cell.text()).is_none();
    if values != Some(Values::Signs) && !may_say_more && !titles::is_sign(&field.plain) {
        let odd = known.keys().map(|text| Cell(text)).filter(is_odd_number);
        if let Some(cell) = odd.min_by_key(|cell| cell.0.as_ptr()) {
            return Err(table.error(cell, "this row has a weight, but others have signs"));
        }
    }
    reconcile(table, listing, field, &mut of_edges)?;
    let name = field.name.clone();
    if !says_more {
        listing.fields.remove(column);
    }
    Ok(Some(Signs { name, of_edges }))
}

pub(super) fn neither_sign_nor_number<'a>(table: &Table<'a>, cell: Cell<'a>) -> anyhow::Error {
    let is_in_first_row = table.header.is_none()
        && table
            .sample
            .first()
            .is_some_and(|row| table.line_of(row.whole()) == table.line_of(cell));
    let advice =
        if is_in_first_row { "; if this row names the columns, give `--header`" } else { "" };
    table.error(
        cell,
        format!("`{}` is neither a sign (+, -, +- or ?) nor a number{advice}", cell.text()),
    )
}

/// What the distinct cells of a field look like.
#[derive(Default)]
struct Look {
    /// It has a symbol or a word that is a sign.
    has_words: bool,
    has_minus_one: bool,
    has_dashes_alone: bool,
    is_all_signs: bool,
}

impl Look {
    /// Signs have few spellings, so this many distinct cells tell enough.
    const CELLS: usize = 100;

    fn of(field: &Field) -> Look {
        let distinct = field.cells.iter().unique_by(|cell| cell.0).take(Look::CELLS);
        let cells = distinct.copied().filter(|cell| !cell.is_missing()).collect_vec();
        let is_sign = |cell: &Cell| Sign::parse(&cell.text()).is_some();
        Look {
            has_words: cells.iter().any(|cell| is_sign(cell) && !cell.is_number()),
            has_minus_one: cells.iter().any(|cell| cell.rough_number() == Some(-1.0)),
            has_dashes_alone: cells.iter().all(|cell| ["-", "?"].contains(&&*cell.text())),
            is_all_signs: !cells.is_empty() && cells.iter().all(is_sign),
        }
    }
}

fn find(listing: &Listing, values: Option<Values>) -> Option<usize> {
    let is_value = |field: &Field| field.is_value || titles::is_weight(&field.plain);
    let looks = listing.fields.iter().map(Look::of).collect_vec();
    let find = |is_it: &dyn Fn(&Field, &Look) -> bool| {
        listing.fields.iter().zip(&looks).position(|(field, look)| is_it(field, look))
    };
    let may_be_numbers = values != Some(Values::Weights);
    let has_signs =
        |look: &Look| look.has_words || (may_be_numbers && look.is_all_signs && look.has_minus_one);
    let is_stated = values == Some(Values::Signs);
    let is_mode = |field: &Field| ["effect", "regulation"].contains(&&*field.plain);
    let has_units = |field: &Field| {
        field.given().all(|cell| cell.rough_number().is_some_and(|x| x == 0.0 || x.abs() == 1.0))
    };
    find(&|field, look| field.is_value && (is_stated || has_signs(look)))
        .or_else(|| find(&|field, _| titles::is_sign(&field.plain)))
        .or_else(|| find(&|field, look| titles::may_be_sign(&field.plain) && has_signs(look)))
        .or_else(|| find(&|field, _| is_mode(field) && has_units(field)))
        .or_else(|| find(&|field, look| is_value(field) && (is_stated || has_signs(look))))
        .or_else(|| find(&|_, _| is_stated && listing.fields.len() == 1))
        .or_else(|| {
            find(&|field, look| {
                let is_told = !look.has_dashes_alone && !field.plain.contains("strand");
                look.is_all_signs && has_signs(look) && is_told
            })
        })
}

fn from_switches(listing: &Listing) -> Option<Signs> {
    let [up, down] = SWITCHES.map(|title| listing.fields.iter().find(|field| field.plain == title));
    let (up, down) = (up?, down?);
    let is_on =
        |cell: &Cell| cell.text().eq_ignore_ascii_case("true") || cell.rough_number() == Some(1.0);
    let sign = |(up, down)| match (is_on(up), is_on(down)) {
        (true, true) => Sign::Dual,
        (true, false) => Sign::Activating,
        (false, true) => Sign::Repressing,
        (false, false) => Sign::Unknown,
    };
    let name = format!("{}` and `{}", up.name, down.name);
    Some(Signs { name, of_edges: up.cells.iter().zip(&down.cells).map(sign).collect() })
}

/// Rows that contradict each other are a slip in a bare list. Where they have further columns, as
/// in TRRUST, each is a finding of its own, and the edge has both signs.
fn reconcile<'a>(
    table: &Table<'a>,
    listing: &Listing<'a>,
    field: &Field<'a>,
    signs: &mut [Sign],
) -> Result<()> {
    let (mut first_rows, mut dual) = (HashMap::default(), HashSet::default());
    for (row, edge) in
        listing.edges.iter().enumerate().filter(|&(row, _)| signs[row] != Sign::Unknown)
    {
        let first = *first_rows.entry(edge).or_insert(row);
        if signs[first].agreed_with(signs[row]).is_some() {
            continue;
        }
        if listing.fields.len() == 1 {
            let message = signs[first].contradiction(table.line_of(field.cells[first]));
            return Err(table.error(field.cells[row], message));
        }
        dual.insert(edge);
    }
    if !dual.is_empty() {
        table
            .note(format!("edges whose rows give opposite signs get +-; there are {}", dual.len()));
        let rows = signs.iter_mut().zip(&listing.edges);
        rows.filter(|(_, edge)| dual.contains(edge)).for_each(|(sign, _)| *sign = Sign::Dual);
    }
    Ok(())
}
