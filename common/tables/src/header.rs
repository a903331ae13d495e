//! Tells title rows and a header from the rows of data below them.

use foldhash::HashSet;
use itertools::Itertools;

use crate::{Cell, Row};

/// A header comes within this many rows, not counting comments and blank ones.
const MOST_TITLE_ROWS: usize = 20;

/// How far a row's words are those that a reader expects in a header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Naming {
    /// They are not.
    None,
    /// They are, but could be data too, as `node1` and `node2` could.
    Likely,
    /// They are hardly anything else.
    Certain,
}

/// A title as it is compared: `sourcenode` for `Source node`, and `function` for `6)function`.
pub fn plain_title(title: &str) -> String {
    let numbered = title.split_once(')').filter(|(number, _)| number.parse::<u8>().is_ok());
    let title = numbered.map_or(title, |(_, rest)| rest);
    title.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "")
}

/// Where a table starts among its first rows.
pub(crate) struct Start {
    pub title_rows: usize,
    pub has_header: bool,
}

pub(crate) fn find(
    rows: &[Row],
    stated: Option<bool>,
    naming: &dyn Fn(&[String]) -> Naming,
) -> Start {
    let is_named = |&at: &usize| {
        let (row, below) = (&rows[at], &rows[at + 1..]);
        match naming(&row.texts()) {
            Naming::None => false,
            Naming::Certain if at == 0 => true,
            Naming::Certain if !recurs(row, &rows[..at]) => true,
            _ if is_sentence(row, usual_width(below) + 1) => false,
            _ if titled_columns(row, below) > 0 => true,
            _ => !has_value(row) && !resembles(row, &rows[..at]) && !resembles(row, below),
        }
    };
    let named =
        (0..rows.len().min(MOST_TITLE_ROWS)).filter(|_| stated != Some(false)).find(is_named);
    if let Some(title_rows) = named {
        return Start { title_rows, has_header: true };
    }
    let title_rows = count_title_rows(rows);
    let has_header = match rows[title_rows..].split_first() {
        Some((first, below)) => stated.unwrap_or_else(|| is_header(first, below)),
        None => false,
    };
    Start { title_rows, has_header }
}

/// The commonest number of cells in a row.
pub(crate) fn usual_width(rows: &[Row]) -> usize {
    let counts = rows.iter().map(|row| row.cells.len()).counts();
    counts.into_iter().max_by_key(|&(width, count)| (count, width)).map_or(0, |(width, _)| width)
}

/// A title is a lone text, a sentence above rows of fewer words, or a row of another width
/// that stands above a blank line.
fn count_title_rows(rows: &[Row]) -> usize {
    let width = usual_width(&rows[rows.len() / 2..]).max(2);
    let is_odd = |at: usize| {
        let row = &rows[at];
        let is_lone = row.filled().count() == 1;
        (is_lone || row.cells.len() != width)
            && !row.filled().next().is_some_and(Cell::is_number)
            && !recurs(row, &rows[at + 1..])
    };
    let odd = (0..rows.len().min(MOST_TITLE_ROWS)).take_while(|&at| is_odd(at)).count();
    let ends_titles = |&at: &usize| {
        let is_set_apart = rows.get(at + 1).is_some_and(|next| next.follows_blank)
            && !rows.get(at + 2).is_some_and(|next| next.follows_blank);
        is_set_apart || is_sentence(&rows[at], width) || rows[at].filled().count() == 1
    };
    (0..odd).rfind(ends_titles).map_or(0, |last| last + 1)
}

/// Whether a row has more than `width` words, with only spaces between them.
fn is_sentence(row: &Row, width: usize) -> bool {
    row.cells.len() > width && !row.cell(2).is_value() && !row.line.contains([',', ';', '\t', '|'])
}

fn is_header(row: &Row, below: &[Row]) -> bool {
    let Some(next) = below.first() else { return false };
    let has_blank_corner = row.cell(0).is_empty()
        && row.filled().count() >= 2
        && below.iter().all(|row| !row.cell(0).is_empty());
    // pandas numbers the columns that have no names.
    let numbers_columns = counts_from(0, row.cells.iter().copied())
        && row.cells.len() == next.cells.len()
        && below.iter().all(|row| !row.cell(0).is_number());
    let is_worded = !has_value(row)
        && match titled_columns(row, below) {
            0 => false,
            1 => !recurs(row, below),
            _ => true,
        };
    has_blank_corner
        || numbers_columns
        || is_worded
        || lacks_corner(row, below)
        || (!row.cell(0).is_number() && labels_rows(&row.cells[1..], below))
}

/// Whether a header is one cell short as R writes it, with no title above the rows' names.
pub(crate) fn lacks_corner(header: &Row, below: &[Row]) -> bool {
    let names = || below.iter().map(|row| row.cell(0));
    let numbers: Option<Vec<u64>> = names().map(|cell| cell.text().parse().ok()).collect();
    let is_numbered = numbers.is_some_and(|numbers| numbers.is_sorted()) && !has_value(header);
    let is_quoted = header.cells.iter().copied().chain(names()).all(Cell::is_quoted);
    header.cells.len() >= 2
        && below.iter().map(|row| row.cells.len()).max() == Some(header.cells.len() + 1)
        && names().map(Cell::text).all_unique()
        && (is_numbered
            || (is_quoted && !recurs(header, below))
            || labels_rows(&header.cells, below))
}

/// Whether each row has the name of a column and then only numbers, as in an adjacency matrix.
pub(crate) fn labels_rows(titles: &[Cell], below: &[Row]) -> bool {
    let titles: HashSet<String> = titles.iter().map(|title| label(*title)).collect();
    let fits = |row: &Row| {
        titles.contains(&label(row.cell(0)))
            && row.cells[1..].iter().all(|cell| cell.is_value() || cell.is_missing())
    };
    below.len() >= 2 && below.iter().all(fits) && below.iter().map(|row| row.cell(0).0).all_unique()
}

/// R writes `X1` and `a.b` above the columns whose rows it calls `1` and `a-b`.
pub(crate) fn label(cell: Cell) -> String {
    let text = cell.text().replace(|c: char| !c.is_alphanumeric() && c != '_', ".");
    let number = text.strip_prefix(['X', 'V']).filter(|rest| rest.starts_with(char::is_numeric));
    number.unwrap_or(&text).to_owned()
}

pub(crate) fn counts_from<'a>(first: u64, cells: impl Iterator<Item = Cell<'a>>) -> bool {
    cells.zip(first..).all(|(cell, number)| cell.text().parse() == Ok(number))
}

pub(crate) fn has_value(row: &Row) -> bool {
    row.filled().any(|cell| cell.is_value() || cell.is_missing())
}

/// In how many columns `row` has a word above nothing but numbers or signs.
fn titled_columns(row: &Row, below: &[Row]) -> usize {
    let is_titled = |&(column, title): &(usize, &Cell)| {
        let cells = below.iter().filter(|other| other.line != row.line).map(|row| row.cell(column));
        let mut given = cells.filter(|cell| !cell.is_missing()).peekable();
        !title.is_value()
            && !title.is_missing()
            && given.peek().is_some()
            && given.all(Cell::is_value)
    };
    row.cells.iter().enumerate().filter(is_titled).count()
}

fn cells_of<'a>(others: &'a [Row], row: &Row) -> impl Iterator<Item = Cell<'a>> {
    others.iter().filter(move |other| other.line != row.line).flat_map(Row::filled)
}

/// Whether one of the row's words is in another row too.
fn recurs(row: &Row, others: &[Row]) -> bool {
    let words: HashSet<_> = row.filled().filter(|cell| !cell.is_number()).map(Cell::text).collect();
    cells_of(others, row).any(|cell| words.contains(&cell.text()))
}

/// Whether one of the row's words is in another row, but for its digits: `G1` resembles `G7`.
pub(crate) fn resembles(row: &Row, others: &[Row]) -> bool {
    let stem = |cell: Cell| {
        let text = cell.text();
        (text.replace(char::is_numeric, ""), text.contains(char::is_numeric))
    };
    let stems: HashSet<_> = row.filled().filter(|cell| !cell.is_number()).map(stem).collect();
    cells_of(others, row).any(|cell| stems.contains(&stem(cell)))
}
