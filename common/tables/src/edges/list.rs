//! Reads a table that has a row for each edge.

use anyhow::{Result, ensure};
use cosym_core::{Names, limits};
use itertools::Itertools;

use super::ends::{self, Ends};
use super::listing::{Field, Listing};
use super::{Settings, dictionary, titles};
use crate::{Cell, Row, Table, header, plain_title};

/// Whether the header is `source`, `target`, any attributes, and `edge`, above 1 or 0.
pub(super) fn is_own_form(table: &Table) -> bool {
    let titles = table.header.as_ref().map(Row::texts).unwrap_or_default();
    matches!(&titles[..], [from, to, .., last] if [from, to, last] == ["source", "target", "edge"])
        && table.column(titles.len() - 1).all(|cell| matches!(&*cell.text(), "0" | "1"))
}

pub(super) fn read<'a>(table: &Table<'a>, settings: &Settings) -> Result<Listing<'a>> {
    let stated: Vec<usize> =
        settings.columns.iter().map(|it| table.find_column(it)).try_collect()?;
    ensure!(stated.iter().all_unique(), "`--columns` names a column twice");
    let ends = match stated[..] {
        [from, to, ..] => Ends::Columns([from, to]),
        _ => ends::named(table).map_or_else(|| ends::by_position(table), Ok)?,
    };
    let [from, to] = ends.columns();
    let is_own_form = is_own_form(table);
    let index = match table.header {
        Some(_) => table.index_columns().min(from.min(to)),
        None if stated.is_empty() => from.min(to),
        None => 0,
    };
    let mut columns =
        (index..table.width()).filter(|column| ![from, to].contains(column)).collect_vec();
    columns.extend(stated.get(2).filter(|&&value| value < index));
    let is_dictionary = |&mut column: &mut usize| {
        table.title(column).is_none()
            && table.column(column).all(|it| dictionary::entries(it).is_some())
    };
    let dictionaries = columns.pop_if(is_dictionary);

    let after_ends = from.max(to) + 1;
    let value = stated.get(2).copied().or(table.title(after_ends).is_none().then_some(after_ends));
    let field = |&column: &usize| {
        let own_title =
            table.header.as_ref().filter(|_| is_own_form).map(|it| it.cell(column).text());
        let title = own_title.map(String::from).or_else(|| table.title(column));
        Field {
            is_value: !is_own_form && Some(column) == value,
            ..Field::new(title.as_deref(), column)
        }
    };
    let mut listing = Listing {
        fields: columns.iter().map(field).collect(),
        ends: [from, to].iter().dedup().map(|&column| table.describe(column)).join(" to "),
        has_index: index > 0,
        is_own_form,
        is_undirected: table.comments.iter().any(|line| line.starts_with("% sym")),
        ..Listing::default()
    };
    let (mut width, mut dictionary_cells) = (table.width().max(2), Vec::new());
    let interaction = table.find_column("interaction").ok();
    table.for_each_row(|row| {
        let edge = match ends {
            Ends::Columns(columns) => read_ends(table, row, columns, &mut listing)?,
            Ends::Joined(column) => read_joined(table, row, column, interaction, &mut listing)?,
        };
        // Without a header, a column may start below the rows that were looked at.
        while width < row.cells.len() {
            limits::TABLE_ENTRIES
                .check(row.cells.len() * listing.edges.len(), "attribute values")?;
            let cells = vec![row.cell(row.cells.len()); listing.edges.len()];
            listing.fields.push(Field { cells, ..field(&width) });
            columns.push(width);
            width += 1;
        }
        listing.edges.push(edge);
        for (field, &column) in listing.fields.iter_mut().zip(&columns) {
            field.cells.push(row.cell(column));
        }
        dictionary_cells.extend(dictionaries.map(|column| row.cell(column)));
        Ok(())
    })?;
    if table.header.is_none() && table.dialect.header.is_none() {
        refuse_possible_header(table, &listing)?;
    }
    listing.fields.extend(unpack(table, &dictionary_cells)?);
    Ok(listing)
}

#[inline]
fn read_ends<'a>(
    table: &Table<'a>,
    row: &Row<'a>,
    [from, to]: [usize; 2],
    listing: &mut Listing<'a>,
) -> Result<[u32; 2]> {
    let (from, to) = (row.cell(from), row.cell(to));
    if from.is_empty() || to.is_empty() {
        return Err(table.error(row.whole(), "an edge needs a source and a target"));
    }
    Ok([listing.node(table, from)?, listing.node(table, to)?])
}

fn read_joined<'a>(
    table: &Table<'a>,
    row: &Row<'a>,
    column: usize,
    interaction: Option<usize>,
    listing: &mut Listing<'a>,
) -> Result<[u32; 2]> {
    let name = row.cell(column).text();
    let interaction = interaction.map(|column| row.cell(column).text()).unwrap_or_default();
    let ends = ends::split_joined(&name, &interaction)
        .ok_or_else(|| table.error(row.cell(column), "expected `source (interaction) target`"))?;
    Ok(ends.map(|end| listing.names.intern(end)))
}

/// A field for each key of the rows' dictionaries.
fn unpack<'a>(table: &Table<'a>, dictionaries: &[Cell<'a>]) -> Result<Vec<Field<'a>>> {
    let (mut keys, mut fields) = (Names::default(), Vec::new());
    for (row, &cell) in dictionaries.iter().enumerate() {
        let entries = dictionary::entries(cell)
            .ok_or_else(|| table.error(cell, "expected a dictionary, as the other rows have"))?;
        for (key, value) in entries {
            let number = keys.intern(key) as usize;
            if number == fields.len() {
                limits::TABLE_ENTRIES.check(keys.len() * dictionaries.len(), "attribute values")?;
                let cells = dictionaries.iter().map(|cell| Cell(&cell.0[..0])).collect();
                fields.push(Field { cells, ..Field::new(Some(key), number) });
            }
            fields[number].cells[row] = value;
        }
    }
    Ok(fields)
}

/// The first row may be a header whose titles are not known.
fn refuse_possible_header<'a>(table: &Table<'a>, listing: &Listing<'a>) -> Result<()> {
    if listing.edges.len() < 2 || !(may_be_words(table, listing) || may_be_numbers(table, listing))
    {
        return Ok(());
    }
    let message = "this row can be a header or an edge: give `--header` if it names the columns, or else `--header=false`";
    Err(table.error(table.sample[0].whole(), message))
}

fn is_first_edge_apart(listing: &Listing) -> bool {
    !listing.edges[1..].as_flattened().iter().any(|node| listing.edges[0].contains(node))
}

/// Whether the first row has words that no other row has, and that look unlike the nodes' names.
fn may_be_words(table: &Table, listing: &Listing) -> bool {
    let [row, below @ ..] = &table.sample[..] else { return false };
    let [from, to] = listing.edges[0].map(|node| &listing.names[node]);
    let is_shared = |feature: fn(&str) -> bool| {
        feature(from) && feature(to) && listing.names.iter().skip(2).any(feature)
    };
    let has_digit = |name: &str| name.contains(char::is_numeric);
    let looks_like_names = || {
        is_shared(|name| name.chars().count() == 1)
            || is_shared(|name| !name.contains(char::is_lowercase))
            || ((has_digit(from) || has_digit(to))
                && !titles::are_paired(&plain_title(from), &plain_title(to)))
    };
    !header::has_value(row)
        && is_first_edge_apart(listing)
        && !header::resembles(row, below)
        && !looks_like_names()
}

/// Whether the first row is the `0,1` that pandas writes above columns without names. As an edge it
/// would be listed twice, or lie apart from nodes that are not numbered from 0.
fn may_be_numbers(table: &Table, listing: &Listing) -> bool {
    let counts = |row: &Row| header::counts_from(0, row.cells().iter().copied());
    table.separator == b','
        && table.sample.first().is_some_and(counts)
        && (listing.edges[1..].contains(&listing.edges[0])
            || (listing.names.find("2").is_none() && is_first_edge_apart(listing)))
}
