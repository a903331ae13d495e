//! Reads counts in a table, with the genes in its rows or in its columns.

use std::cmp::Ordering;

use anyhow::{Result, bail};
use cosym_core::{Source, progress};
use cosym_tables::{Dialect, Naming, Table, plain_title};
use itertools::Itertools;

use super::{Entry, NO_COUNT, Rows, as_count};

/// How the names of some genes start in almost any data set.
const GENE_PREFIXES: [&str; 12] = [
    "gene", "ens", "fbgn", "wbgene", "mt-", "rpl", "rps", "actb", "gapdh", "malat1", "hla-", "sox",
];

/// Titles of a first column that names the rows, even if it does so by numbers.
const ID_TITLES: [&str; 7] = ["id", "gene", "geneid", "entrez", "entrezid", "cell", "cellid"];

/// What spreadsheets and HTSeq add below the counts.
const SUMMARY_ROWS: [&str; 7] =
    ["total", "sum", "nofeature", "ambiguous", "toolowaqual", "notaligned", "alignmentnotunique"];

/// Names are in no more than this many columns at the left.
const MOST_NAME_COLUMNS: usize = 4;

/// A barcode has at least this many bases in a row.
const SHORTEST_BARCODE: usize = 8;

/// The number of genes, and the counts.
pub(super) fn read(source: &Source, rows: Option<Rows>) -> Result<(usize, Vec<Entry>)> {
    let text = source.text();
    let table = Table::open(source, &text, &Dialect::default(), |_| Naming::None)?;
    let (width, first) = (table.width(), name_columns(&table)?);
    let (mut row_names, mut entries, mut height) = (Vec::new(), Vec::new(), 0);
    table.for_each_row(|row| {
        let name = row.cell(0).text();
        if SUMMARY_ROWS.contains(&&*plain_title(&name)) {
            table.note(format!("the row `{name}` is left out"));
            return Ok(());
        }
        if row.cells().len() != width {
            let message = format!("this row has {} values, not {width}", row.cells().len());
            return Err(table.error(row.whole(), message));
        }
        row_names.extend(row.cells()[..first].iter().map(|cell| cell.text().into_owned()));
        for (column, &cell) in (0..).zip(&row.cells()[first..]) {
            let count = cell.text().parse().ok().or_else(|| as_count(cell.rough_number()?));
            match count.ok_or_else(|| table.error(cell, NO_COUNT))? {
                0 => {}
                count => entries.push([height, column, count]),
            }
        }
        height += 1;
        Ok(())
    })?;
    let titles =
        |columns: std::ops::Range<usize>| columns.filter_map(|it| table.title(it)).collect_vec();
    row_names.extend(titles(0..first));
    let column_names = titles(first..width);
    let rows = match (rows, gene_likeness(&row_names).cmp(&gene_likeness(&column_names))) {
        (Some(rows), _) => rows,
        (None, Ordering::Greater) => Rows::Genes,
        (None, Ordering::Less) => Rows::Cells,
        (None, Ordering::Equal) if first == 0 && !column_names.is_empty() => Rows::Cells,
        (None, Ordering::Equal) if entries.is_empty() => bail!("{} has no counts", source.name()),
        (None, Ordering::Equal) => bail!(
            "the rows of {} can be genes or cells: give `--like-rows genes` or `--like-rows cells`",
            source.name()
        ),
    };
    table.into_notes().iter().for_each(progress::note);
    let genes = rows.entry(height, (width - first) as u32, 0).gene as usize;
    Ok((
        genes,
        entries.into_iter().map(|[row, column, count]| rows.entry(row, column, count)).collect(),
    ))
}

/// How many columns at the left name the rows. Most of a column decides, so a stray word among counts
/// stays an error.
fn name_columns(table: &Table<'_>) -> Result<usize> {
    let (mut words, mut rows) = ([0; MOST_NAME_COLUMNS], 0);
    table.for_each_row(|row| {
        for (count, cell) in words.iter_mut().zip(row.cells()) {
            *count += usize::from(cell.rough_number().is_none() && !cell.is_missing());
        }
        rows += 1;
        Ok(())
    })?;
    let has_ids = table.title(0).is_some_and(|title| ID_TITLES.contains(&&*plain_title(&title)));
    let worded = words.iter().rposition(|&count| 2 * count > rows).map_or(0, |last| last + 1);
    Ok(worded.max(has_ids.into()).max(table.index_columns()).min(table.width()))
}

/// 1 if the names are those of genes, -1 if they are those of cells, and 0 if they do not tell.
fn gene_likeness(names: &[String]) -> i32 {
    let is_cell = |name: &&String| {
        let mut runs = name.split(|letter| !"ACGT".contains(letter));
        name.to_lowercase().contains("cell") || runs.any(|run| run.len() >= SHORTEST_BARCODE)
    };
    let is_gene = |name: &String| {
        let name = name.to_lowercase();
        GENE_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
    };
    if 2 * names.iter().filter(is_cell).count() > names.len() {
        -1
    } else {
        names.iter().any(is_gene).into()
    }
}
