//! Any table: what stands above it, its columns, and its rows.

use std::cell::RefCell;

use anyhow::{Error, Result, anyhow};
use cosym_core::source::{line_number, span_of};
use cosym_core::{Source, suggest};
use itertools::Itertools;

use crate::scan::{COMMENT_MARKS, OpenQuote, Scanner, find_separator};
use crate::{Cell, Dialect, Naming, Row, header, plain_title};

/// How many rows the layout is judged by.
pub(crate) const SAMPLE_ROWS: usize = 1000;

/// Of a wide table fewer rows are looked at: these, or as many as have `SAMPLE_CELLS`.
const FEWEST_SAMPLE_ROWS: usize = 30;
const SAMPLE_CELLS: usize = 100_000;

/// What R, readr and pandas call an index when they have read it back and write it again.
const INDEX_TITLES: [&str; 5] = ["", "X", "...1", "index", "level_0"];

/// A table in a text file. Its columns are numbered from 0, at the first that is not empty.
pub struct Table<'a> {
    source: &'a Source,
    pub(crate) text: &'a str,
    pub(crate) dialect: Dialect,
    pub(crate) separator: u8,
    /// The comments above the first row.
    pub(crate) comments: Vec<&'a str>,
    /// The header, with a cell above any index.
    pub(crate) header: Option<Row<'a>>,
    /// The first rows of data.
    pub(crate) sample: Vec<Row<'a>>,
    /// The byte at which the data start.
    body: usize,
    /// How many empty columns are to the left of the table.
    margin: usize,
    usual_width: usize,
    /// Whether names such as `#tag` are in the second column, where they cannot be comments.
    has_marked_names: bool,
    notes: RefCell<Vec<String>>,
}

/// What a line is.
#[derive(PartialEq)]
enum Line {
    Data,
    Comment,
    /// It starts with a comment mark, and has the shape of a row of data.
    Either,
}

impl<'a> Table<'a> {
    /// Works out the layout of `text`, which is that of `source`. `naming` says whether a row has
    /// the titles that the caller knows; any other header is told by how it differs from the data.
    pub fn open(
        source: &'a Source,
        text: &'a str,
        dialect: &Dialect,
        naming: impl Fn(&[String]) -> Naming,
    ) -> Result<Table<'a>> {
        let mut table = Table {
            source,
            text,
            dialect: dialect.clone(),
            separator: dialect.separator.unwrap_or_else(|| find_separator(text)),
            comments: Vec::new(),
            header: None,
            sample: Vec::new(),
            body: 0,
            margin: 0,
            usual_width: 0,
            has_marked_names: false,
            notes: RefCell::default(),
        };
        table.take_sample()?;
        table.find_header(&naming);
        Ok(table)
    }

    fn take_sample(&mut self) -> Result<()> {
        let (mut scanner, mut row) = (self.scanner(self.text, 0), Row::default());
        let (mut rows, mut cells) = (Vec::new(), 0);
        while rows.len() < SAMPLE_ROWS
            && (rows.len() < FEWEST_SAMPLE_ROWS || cells < SAMPLE_CELLS)
            && self.advance(&mut scanner, &mut row)?
        {
            if !self.is_plain_comment(&row) {
                cells += row.cells.len();
                rows.push(row.clone());
            } else if rows.iter().all(|row| row.line.starts_with(COMMENT_MARKS)) {
                self.comments.push(row.line);
            }
        }
        let is_marked_name = |cell: Cell| {
            !cell.is_quoted() && cell.0.len() > 1 && starts_marked(cell) && !cell.0.contains(' ')
        };
        self.has_marked_names = rows.iter().any(|row| is_marked_name(row.cell(1)));
        self.usual_width = header::usual_width(&rows);
        let (data, marked): (Vec<_>, Vec<_>) =
            rows.into_iter().partition(|row| self.kind_of(row) == Line::Data);
        let is_above =
            |line: &&str| data.first().is_none_or(|row| line.as_ptr() < row.line.as_ptr());
        self.comments.extend(marked.iter().map(|row| row.line).filter(is_above));

        let wide = data.iter().filter(|row| row.filled().count() > 1);
        self.margin = wide.map(indent).min().unwrap_or(0);
        self.sample = data;
        for row in &mut self.sample {
            row.cells.drain(..self.margin.min(indent(row)));
        }
        Ok(())
    }

    fn find_header(&mut self, naming: &dyn Fn(&[String]) -> Naming) {
        let start = header::find(&self.sample, self.dialect.header, naming);
        let titles = self.sample.drain(..start.title_rows).collect_vec();
        if let Some(last) = titles.last() {
            self.body = span_of(self.text, last.line).end;
            if titles.iter().any(|row| row.filled().count() > 1) {
                let line = self.line_of(last.whole());
                self.note(format!("all down to line {line} is taken for a title"));
            }
        }
        self.header = match self.dialect.header {
            _ if start.has_header => Some(self.sample.remove(0)),
            Some(_) => None,
            None => self.header_in_comments(naming),
        };
        let Some(header) = &mut self.header else { return };
        self.body = self.body.max(span_of(self.text, header.line).end);
        self.sample.retain(|row| row.line != header.line);
        if header::lacks_corner(header, &self.sample) {
            header.cells.insert(0, Cell(&header.line[..0]));
        }
    }

    /// SNAP, STRING and `numpy.savetxt` write the header as a comment.
    fn header_in_comments(&self, naming: &dyn Fn(&[String]) -> Naming) -> Option<Row<'a>> {
        let lines = self.comments.iter().map(|line| line.trim_start_matches(['#', '%', ' ', '\t']));
        lines.rev().cartesian_product([self.separator, b' ']).find_map(|(line, separator)| {
            let mut row = Row::default();
            Scanner { text: line, at: 0, separator }.next_row(&mut row).ok()?;
            let fits = row.cells.len() == self.width() && !header::has_value(&row);
            (fits && naming(&row.texts()) != Naming::None).then_some(row)
        })
    }

    fn scanner(&self, text: &'a str, at: usize) -> Scanner<'a> {
        Scanner { text, at, separator: self.separator }
    }

    #[inline]
    fn advance(&self, scanner: &mut Scanner<'a>, row: &mut Row<'a>) -> Result<bool> {
        scanner.next_row(row).map_err(|OpenQuote(at)| {
            self.source.error(at..usize::MAX, "a quote opens in this row and does not close")
        })
    }

    fn is_plain_comment(&self, row: &Row) -> bool {
        let first = row.cell(0);
        // A spreadsheet puts quotes around a comment that has a comma.
        if !starts_marked(first) || (first.is_quoted() && row.cells.len() > 1) {
            return false;
        }
        self.dialect.comments.unwrap_or_else(|| {
            let name = &first.text()[1..];
            name.is_empty() || name.starts_with(COMMENT_MARKS) || name.contains([' ', '\t'])
        })
    }

    #[inline]
    fn kind_of(&self, row: &Row) -> Line {
        let first = row.cell(0);
        if !matches!(first.0.as_bytes(), [b'#' | b'%', ..] | [b'"', b'#' | b'%', ..]) {
            Line::Data
        } else if self.is_plain_comment(row) {
            Line::Comment
        } else if first.is_quoted() || !starts_marked(first) || self.dialect.comments.is_some() {
            Line::Data
        } else if row.cells.len() != self.usual_width.max(2) {
            Line::Comment
        } else if self.has_marked_names {
            Line::Data
        } else {
            Line::Either
        }
    }

    /// Visits each row of data. A header that comes again, as in files that were joined, is none.
    pub fn for_each_row(&self, mut visit: impl FnMut(&Row<'a>) -> Result<()>) -> Result<()> {
        let (mut scanner, mut row) = (self.scanner(self.text, self.body), Row::default());
        let width = self.header.as_ref().map_or(usize::MAX, |_| self.width());
        let header = self.header.as_ref().map_or("", |header| header.line);
        while self.advance(&mut scanner, &mut row)? {
            match self.kind_of(&row) {
                Line::Data if row.line != header => {}
                Line::Either if row.line[1..] != *header => {
                    let message = "this line can be a comment or a row: give `--comments` if such lines are comments, or `--comments=false` if they are rows";
                    return Err(self.error(row.whole(), message));
                }
                _ => continue,
            }
            if self.margin > 0 {
                if indent(&row) < self.margin {
                    return Err(self.error(row.whole(), "this row starts to the left of the table"));
                }
                row.cells.drain(..self.margin);
            }
            if row.cells.len() > width {
                return Err(self.error(row.cell(width), "this row has more cells than the header"));
            }
            visit(&row)?;
        }
        Ok(())
    }

    /// The same file with all its rows as data, for a layout whose rows differ in width.
    pub(crate) fn without_header(self) -> Table<'a> {
        let dialect = Dialect { comments: self.dialect.comments.or(Some(true)), ..self.dialect };
        Table { dialect, header: None, body: 0, notes: RefCell::default(), ..self }
    }

    /// How many columns the header and the first rows have.
    pub fn width(&self) -> usize {
        let titled = self.header.as_ref().map_or(0, |header| header.cells.len());
        // Only a column that most rows have counts without a title: a stray cell is a fault.
        let rows = match self.header {
            Some(_) => self.sample.iter().map(|row| row.cells.len()).min(),
            None => self.sample.iter().map(|row| row.cells.len()).max(),
        };
        titled.max(rows.unwrap_or(0))
    }

    /// A column's title, unless it has none or only a number such as pandas's `0` or R's `V1`.
    pub fn title(&self, column: usize) -> Option<String> {
        let title = self.header.as_ref()?.cell(column).text();
        let number = title.strip_prefix(['V', 'X']).unwrap_or(&title).parse::<usize>();
        let is_own_number = number.is_ok_and(|number| number <= column + 1);
        (!title.is_empty() && !is_own_number).then(|| title.into_owned())
    }

    /// A column as messages call it.
    pub fn describe(&self, column: usize) -> String {
        self.title(column).map_or(format!("column {}", column + 1), |title| format!("`{title}`"))
    }

    /// The column with this title, or else with this number from 1.
    pub fn find_column(&self, wanted: &str) -> Result<usize> {
        let titles = (0..self.width()).map(|column| self.title(column)).collect_vec();
        let find = |is_it: &dyn Fn(&str) -> bool| {
            titles.iter().position(|title| title.as_deref().is_some_and(is_it))
        };
        find(&|title| title == wanted)
            .or_else(|| find(&|title| plain_title(title) == plain_title(wanted)))
            .or_else(|| wanted.parse::<usize>().ok()?.checked_sub(1).filter(|&n| n < titles.len()))
            .ok_or_else(|| {
                let unknown = suggest::unknown("column", wanted, titles.iter().flatten());
                anyhow!("{}, which has {} columns: {unknown}", self.name(), titles.len())
            })
    }

    /// How many columns at the left only number or name the rows, as pandas and R write them.
    pub fn index_columns(&self) -> usize {
        let Some(header) = &self.header else { return 0 };
        let is_index = |&column: &usize| {
            let title = header.cell(column).text();
            let is_whole = self.column(column).all(|cell| cell.text().parse::<u64>().is_ok());
            (title.is_empty() || title.starts_with("Unnamed: "))
                || (INDEX_TITLES.contains(&&*title)
                    && is_whole
                    && self.column(column).map(Cell::text).all_unique())
        };
        (0..self.width().saturating_sub(2)).take_while(is_index).count()
    }

    /// The first cells of a column.
    pub(crate) fn column(&self, column: usize) -> impl Iterator<Item = Cell<'a>> + Clone {
        self.sample.iter().map(move |row| row.cell(column))
    }

    /// The file's name, for messages.
    pub fn name(&self) -> &str {
        self.source.name()
    }

    /// An error that shows the line of `cell`, with a mark under it.
    pub fn error(&self, cell: Cell<'a>, message: impl AsRef<str>) -> Error {
        self.source.error(span_of(self.text, cell.0), message)
    }

    /// The line that `cell` is on, from 1.
    pub fn line_of(&self, cell: Cell<'a>) -> usize {
        line_number(self.text, span_of(self.text, cell.0).start)
    }

    /// Keeps something to tell the user about this file.
    pub fn note(&self, note: impl AsRef<str>) {
        self.notes.borrow_mut().push(format!("{}: {}", self.name(), note.as_ref()));
    }

    /// What the user should be told about how the file was read.
    pub fn into_notes(self) -> Vec<String> {
        self.notes.into_inner()
    }
}

fn starts_marked(cell: Cell) -> bool {
    cell.text().starts_with(COMMENT_MARKS) && !cell.is_spreadsheet_error()
}

fn indent(row: &Row) -> usize {
    row.cells.iter().take_while(|cell| cell.is_empty()).count()
}
