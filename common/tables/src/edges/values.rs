//! Turns the other cells of a listing's rows into the attributes of its edges.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use cosym_core::topology::Column;
use itertools::Itertools;

use super::listing::{Field, LARGEST_EXACT, Listing};
use super::{Values, presence, signs, titles};
use crate::{Cell, Sign, Table};

/// A note lists no more columns than this.
const MOST_LISTED: usize = 6;

type Attributes = BTreeMap<String, Column>;

pub(super) fn interpret<'a>(
    table: &Table<'a>,
    listing: &mut Listing<'a>,
    values: Option<Values>,
) -> Result<Attributes> {
    presence::drop_absent(table, listing, values)?;
    if values == Some(Values::Confidence) {
        return confidence(table, listing);
    }
    if listing.is_own_form {
        return Ok(listing
            .fields
            .iter()
            .map(|field| (field.name.clone(), verbatim(field)))
            .collect());
    }
    listing.fields.retain(|field| field.cells.iter().any(|cell| !cell.is_empty()));
    let (mut attributes, mut uses) = (Attributes::new(), String::new());
    if let Some(signs) = signs::take(table, listing, values)? {
        let symbols = signs.of_edges.into_iter().map(Sign::symbol);
        attributes.insert("sign".to_owned(), Column::labels(symbols));
        uses += &format!(", with signs from `{}`", signs.name);
    }
    if let Some(field) = take_weights(listing, values) {
        let numbers = weights(table, &field)?;
        // Bare ones only say that the rows are edges.
        if !field.plain.is_empty()
            || values == Some(Values::Weights)
            || numbers.iter().any(|&x| x != Some(1.0))
        {
            attributes.insert("weight".to_owned(), column_of(numbers));
            uses += &format!(", with weights from `{}`", field.name);
        }
    }
    for field in &listing.fields {
        let mut name = field.name.clone();
        while attributes.contains_key(&name) || name == "sign" {
            name.push('_');
        }
        attributes.insert(name, attribute(table, field));
    }
    // Gephi says of each edge whether it is directed.
    let says_undirected = |cell: &Cell| cell.text().eq_ignore_ascii_case("undirected");
    listing.is_undirected |= (listing.fields.iter())
        .any(|field| field.plain == "type" && field.cells.iter().all(says_undirected));
    note_columns(table, listing, &uses, "kept as attributes only");
    Ok(attributes)
}

fn take_weights<'a>(listing: &mut Listing<'a>, values: Option<Values>) -> Option<Field<'a>> {
    let is_only_one = values == Some(Values::Weights) && listing.fields.len() == 1;
    let column = (listing.find(|field| field.is_value && field.given().any(Cell::is_number)))
        .or_else(|| listing.find(|field| titles::is_weight(&field.plain) || is_only_one))?;
    Some(listing.fields.remove(column))
}

fn weights<'a>(table: &Table<'a>, field: &Field<'a>) -> Result<Vec<Option<f64>>> {
    table.numbers(&field.cells).map_err(|error| {
        match field.given().find(|cell| !cell.is_number()) {
            Some(word) if word.is_value() => {
                table.error(word, "this row has a sign, but others have weights")
            }
            Some(word) => signs::neither_sign_nor_number(table, word),
            None => error,
        }
    })
}

/// Numbers with gaps can only be held as texts.
fn column_of(numbers: Vec<Option<f64>>) -> Column {
    match numbers.iter().copied().collect() {
        Some(numbers) => Column::Numbers(numbers),
        None => Column::labels(numbers.iter().map(|x| x.map_or(String::new(), |x| x.to_string()))),
    }
}

fn texts(field: &Field) -> Column {
    Column::labels(field.cells.iter().map(|cell| cell.text()))
}

/// Numbers if nothing is lost or guessed by that: `007` and `1,500` stay texts.
fn attribute<'a>(table: &Table<'a>, field: &Field<'a>) -> Column {
    let is_quantity = |cell: Cell| {
        let text = cell.text();
        let is_padded = matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]);
        let is_long = text.parse::<i128>().is_ok_and(|x| x.unsigned_abs() > LARGEST_EXACT as u128);
        !is_padded && !is_long && cell.is_number()
    };
    let is_numeric = field.given().next().is_some() && field.given().all(is_quantity);
    let numbers = is_numeric.then(|| table.numbers(&field.cells).ok()).flatten();
    numbers.map_or_else(|| texts(field), column_of)
}

/// The column that cosym wrote as these cells.
fn verbatim(field: &Field) -> Column {
    let number = |cell: &Cell| {
        cell.0.parse().ok().filter(|x: &f64| x.is_finite() && x.to_string() == cell.0)
    };
    field
        .cells
        .iter()
        .map(number)
        .collect::<Option<_>>()
        .map_or_else(|| texts(field), Column::Numbers)
}

/// The one column that ranks a prediction's rows, as `weight` unless its title says how it ranks:
/// the least p-value is the surest, and BEELINE's `EdgeWeight` goes by its magnitude.
fn confidence<'a>(table: &Table<'a>, listing: &mut Listing<'a>) -> Result<Attributes> {
    let Some(column) = confidence_column(table, listing)? else {
        table.note("no column has confidences, so all edges rank alike");
        return Ok(Attributes::new());
    };
    let field = listing.fields.remove(column);
    let numbers = weights(table, &field)?;
    if let Some(row) = numbers.iter().position(Option::is_none) {
        return Err(table.error(field.cells[row], "this row has no confidence to rank it by"));
    }
    note_columns(table, listing, &format!(", ranked by `{}`", field.name), "left aside");
    let is_telling = titles::is_ascending(&field.name) || field.plain == "edgeweight";
    let name = if is_telling { field.name } else { "weight".to_owned() };
    Ok([(name, column_of(numbers))].into())
}

fn confidence_column(table: &Table, listing: &Listing) -> Result<Option<usize>> {
    let is_signs = |field: &Field| {
        titles::is_sign(&field.plain)
            || (field.given().all(|cell| Sign::parse(&cell.text()).is_some())
                && field.given().any(|cell| cell.rough_number() != Some(1.0)))
    };
    let can_rank = |field: &Field| {
        let is_id = titles::is_serial(&field.plain) || ["key", "suid"].contains(&&*field.plain);
        let is_blank = field.given().next().is_none();
        let is_named = titles::is_ascending(&field.name) || titles::is_confidence(&field.plain);
        (field.given().any(Cell::is_number) && !is_signs(field) && !is_id) || (is_blank && is_named)
    };
    if let Some(stated) = listing.find(|it| it.is_value && (!it.plain.is_empty() || can_rank(it))) {
        return Ok(Some(stated));
    }
    let columns = listing.fields.iter().positions(can_rank).collect_vec();
    let names = columns.iter().map(|&column| listing.fields[column].name.as_str()).collect_vec();
    match titles::confidence_among(&names) {
        None if !names.is_empty() => bail!(
            "{} can be ranked by `{}`: name the source, the target and the confidence with `--columns`",
            table.name(),
            names.join("` or `")
        ),
        found => Ok(found.map(|at| columns[at])),
    }
}

/// Says which columns were used, if there are others. `fate` is what became of those.
fn note_columns(table: &Table, listing: &Listing, uses: &str, fate: &str) {
    let mut names = listing.fields.iter().map(|field| format!("`{}`", field.name)).collect_vec();
    if names.len() > MOST_LISTED {
        let more = format!("{} more", names.len() - MOST_LISTED);
        names.splice(MOST_LISTED.., [more]);
    }
    let index = listing.has_index.then(|| "the index is left aside".to_owned());
    let others = (!names.is_empty()).then(|| format!("{fate}: {}", names.join(", ")));
    let aside = index.into_iter().chain(others).join("; ");
    if !aside.is_empty() {
        table.note(format!(
            "edges are from {}{uses}; {aside} (`--columns` picks others)",
            listing.ends
        ));
    }
}
