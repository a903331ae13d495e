//! Cells and rows. Both are slices of the file's text, which is how they know their place.

use std::borrow::Cow;

use crate::{Sign, numbers, spreadsheet};

/// What R, pandas and databases write for a missing value.
const MISSING: [&str; 7] = ["", "na", "n/a", "nan", "<na>", "null", "none"];

const SPREADSHEET_ERRORS: [&str; 7] =
    ["#N/A", "#REF!", "#NAME?", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!"];

/// One cell, with any quotes that it has in the file.
#[derive(Clone, Copy, Debug)]
pub struct Cell<'a>(pub(crate) &'a str);

impl<'a> Cell<'a> {
    /// What it says: without quotes, padding, or the apostrophe that keeps it from being a formula.
    #[inline]
    pub fn text(self) -> Cow<'a, str> {
        if !matches!(self.0.as_bytes(), [b'"' | b'\'', ..]) {
            return self.0.into();
        }
        match self.0.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).map(str::trim) {
            Some(inner) if inner.contains('"') => {
                spreadsheet::restore(inner).replace("\"\"", "\"").into()
            }
            inner => spreadsheet::restore(inner.unwrap_or(self.0)).into(),
        }
    }

    /// Whether it says nothing.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.is_empty() || (self.is_quoted() && self.text().is_empty())
    }

    /// Whether it is empty, or a word such as `NA`.
    pub fn is_missing(self) -> bool {
        let text = self.text();
        MISSING.iter().any(|word| word.eq_ignore_ascii_case(&text))
    }

    /// Its number, by whichever decimal mark fits. This is for telling what a column holds:
    /// [`crate::Table::numbers`] gives the values.
    pub fn rough_number(self) -> Option<f64> {
        numbers::with_either_mark(&self.text())
    }

    pub(crate) fn is_number(self) -> bool {
        self.rough_number().is_some()
    }

    /// Whether it is a number or a sign, which titles seldom are.
    pub(crate) fn is_value(self) -> bool {
        self.is_number() || Sign::parse(&self.text()).is_some()
    }

    #[inline]
    pub(crate) fn is_quoted(self) -> bool {
        matches!(self.0.as_bytes(), [b'"', ..])
    }

    pub(crate) fn is_spreadsheet_error(self) -> bool {
        SPREADSHEET_ERRORS.contains(&&*self.text())
    }
}

/// One row, without the empty cells at its end.
#[derive(Clone, Debug, Default)]
pub struct Row<'a> {
    pub(crate) cells: Vec<Cell<'a>>,
    pub(crate) line: &'a str,
    pub(crate) follows_blank: bool,
}

impl<'a> Row<'a> {
    /// Its cells.
    pub fn cells(&self) -> &[Cell<'a>] {
        &self.cells
    }

    /// The cell in `column`, from 0. Past the row's end it is empty.
    #[inline]
    pub fn cell(&self, column: usize) -> Cell<'a> {
        match self.cells.get(column) {
            Some(&cell) => cell,
            None => Cell(&self.line[self.line.len()..]),
        }
    }

    /// The whole row as one cell, for an error to point at.
    pub fn whole(&self) -> Cell<'a> {
        Cell(self.line)
    }

    pub(crate) fn filled(&self) -> impl Iterator<Item = Cell<'a>> + Clone {
        self.cells.iter().copied().filter(|cell| !cell.is_empty())
    }

    pub(crate) fn texts(&self) -> Vec<String> {
        self.cells.iter().map(|cell| cell.text().into_owned()).collect()
    }
}
