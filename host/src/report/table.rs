//! Tables, for the terminal, for reports and as CSV.

use std::collections::BTreeMap;
use std::fmt;
use std::io::Write;
use std::sync::Arc;

use anyhow::{Result, bail};
use comfy_table::{CellAlignment, presets};
use cosym_core::function;
use cosym_tables::spreadsheet;
use itertools::Itertools;
use maud::{Markup, html};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{DIGITS, rounded};

/// People are shown no more rows than this. Files get them all.
const MOST_SHOWN: usize = 500;
/// On a phone, a longer name in a cell would push the other columns off the screen.
const LONG_NAME: usize = 14;

/// Rows of cells. It displays as people should see it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Table {
    columns: Vec<String>,
    rows: Arc<Vec<Vec<Value>>>,
}

/// A cell as people see it.
fn shown(cell: &Value) -> String {
    match cell {
        Value::Null => "-".to_owned(),
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_f64() => {
            rounded(number.as_f64().unwrap_or_default(), DIGITS)
        }
        Value::Array(items) => items.iter().map(shown).join(", "),
        Value::Object(map) => {
            map.iter().map(|(key, value)| format!("{key}: {}", shown(value))).join(", ")
        }
        other => other.to_string(),
    }
}

/// Lets a name such as `feed_forward_loops` break at its underscores, so that its column can be narrow.
fn breakable(name: &str) -> Markup {
    html! { @for part in name.split_inclusive('_') { (part) @if part.ends_with('_') { wbr; } } }
}

impl Table {
    /// From an array of maps or of arrays, or from one map.
    pub fn new(rows: Value, columns: Option<Vec<String>>) -> Result<Table> {
        let rows = match rows {
            Value::Array(rows) => rows,
            map @ Value::Object(_) => {
                let table = Table::flattened(&map);
                return Ok(Table { columns: columns.unwrap_or(table.columns), ..table });
            }
            _ => bail!("a table is made from an array of rows, or from a map"),
        };
        let keys = || {
            rows.iter()
                .filter_map(Value::as_object)
                .flat_map(|row| row.keys())
                .unique()
                .cloned()
                .collect()
        };
        let columns: Vec<String> = columns.unwrap_or_else(keys);
        let cells = |row| match row {
            Value::Object(mut map) => {
                Ok(columns.iter().map(|key| map.remove(key).unwrap_or_default()).collect())
            }
            Value::Array(cells) if cells.len() == columns.len() => Ok(cells),
            _ => bail!(
                "each row must be a map, or an array with a cell for each of the {} `columns`",
                columns.len()
            ),
        };
        Ok(Table { rows: Arc::new(rows.into_iter().map(cells).collect::<Result<_>>()?), columns })
    }

    /// A row for each value in nested maps, under the keys that lead to it.
    pub fn flattened(value: &Value) -> Table {
        fn add(path: &str, value: &Value, rows: &mut Vec<Vec<Value>>) {
            let below =
                |key: &str| if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") };
            match value {
                Value::Object(map) => {
                    map.iter().for_each(|(key, inner)| add(&below(key), inner, rows))
                }
                Value::Array(items) if items.iter().any(Value::is_object) => {
                    items
                        .iter()
                        .enumerate()
                        .for_each(|(index, item)| add(&below(&index.to_string()), item, rows));
                }
                _ => rows.push(vec![path.into(), value.clone()]),
            }
        }
        let mut rows = Vec::new();
        add("", value, &mut rows);
        Table { columns: vec!["name".to_owned(), "value".to_owned()], rows: rows.into() }
    }

    /// The titles of the columns.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// Each has a cell for each column.
    pub fn rows(&self) -> &[Vec<Value>] {
        &self.rows
    }

    pub(crate) fn as_maps(&self) -> Vec<BTreeMap<&str, &Value>> {
        self.rows
            .iter()
            .map(|row| self.columns.iter().map(String::as_str).zip(row).collect())
            .collect()
    }

    fn shown_rows(&self) -> &[Vec<Value>] {
        &self.rows[..self.rows.len().min(MOST_SHOWN)]
    }

    fn rest(&self) -> Option<String> {
        (self.rows.len() > MOST_SHOWN)
            .then(|| format!("and {} more rows", self.rows.len() - MOST_SHOWN))
    }

    fn is_numeric(&self, column: usize) -> bool {
        self.shown_rows()
            .iter()
            .filter_map(|row| row.get(column))
            .all(|cell| cell.is_number() || cell.is_null())
    }

    pub(super) fn html(&self) -> Markup {
        let is_numeric: Vec<bool> =
            (0..self.columns.len()).map(|column| self.is_numeric(column)).collect();
        html! {
            div.table { table {
                tr { @for (title, &is_numeric) in self.columns.iter().zip(&is_numeric) { th.number[is_numeric] { (breakable(title)) } } }
                @for row in self.shown_rows() {
                    tr { @for (cell, &is_numeric) in row.iter().map(shown).zip(&is_numeric) { td.number[is_numeric] { @if cell.len() > LONG_NAME { (breakable(&cell)) } @else { (cell) } } } }
                }
            } }
            @if let Some(rest) = self.rest() { p.more { (rest) } }
        }
    }

    /// Writes every row, with numbers in full.
    pub fn write(&self, separator: u8, out: &mut dyn Write) -> Result<()> {
        let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(out);
        let text = |cell: &Value| match cell {
            Value::Null => String::new(),
            Value::Number(number) => number.to_string(),
            other => spreadsheet::protect(&shown(other)).into_owned(),
        };
        writer.write_record(
            self.columns.iter().map(|title| spreadsheet::protect(title).into_owned()),
        )?;
        self.rows.iter().try_for_each(|row| writer.write_record(row.iter().map(text)))?;
        Ok(writer.flush()?)
    }
}

impl From<function::Table> for Table {
    fn from(function::Table { columns, rows }: function::Table) -> Table {
        Table { columns, rows: rows.into() }
    }
}

impl From<Table> for function::Table {
    fn from(Table { columns, rows }: Table) -> function::Table {
        function::Table { columns, rows: Arc::unwrap_or_clone(rows) }
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = comfy_table::Table::new();
        table.load_style(presets::NOTHING).set_header(&self.columns);
        table.add_rows(self.shown_rows().iter().map(|row| row.iter().map(shown)));
        for (index, column) in table.column_iter_mut().enumerate() {
            column.set_padding((0, 2));
            if self.is_numeric(index) {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        out.write_str(&[table.trim_fmt()].into_iter().chain(self.rest()).join("\n"))
    }
}
