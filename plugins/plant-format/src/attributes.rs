//! Gathers the attributes of single nodes or edges into columns.

use std::collections::BTreeMap;

use anyhow::Result;
use cosym_core::topology::Column;
use cosym_core::yaml::Node;

/// For each attribute, the rows that have it and their values.
#[derive(Default)]
pub struct Attributes<'a>(BTreeMap<&'a str, Vec<(usize, Node<'a>)>>);

impl<'a> Attributes<'a> {
    /// Rows must come in order.
    pub fn add(&mut self, row: usize, name: &'a str, value: Node<'a>) -> Result<()> {
        let cells = self.0.entry(name).or_default();
        if cells.last().is_some_and(|(last, _)| *last == row) {
            return Err(value.key_error(format!("`{name}` is given twice")));
        }
        cells.push((row, value));
        Ok(())
    }

    /// Adds the entries of a row's `attributes`.
    pub fn add_all(&mut self, row: usize, map: Option<Node<'a>>) -> Result<()> {
        let entries = map.map_or(Ok(Vec::new()), |map| map.entries())?;
        entries.into_iter().try_for_each(|(name, value)| self.add(row, name, value))
    }

    /// A text that is left out is empty. No number can stand for one that is left out.
    pub fn into_columns(self, rows: &[Node<'_>]) -> Result<BTreeMap<String, Column>> {
        let column = |(name, cells): (&str, Vec<(usize, Node<'_>)>)| {
            if !cells.iter().all(|(_, value)| value.value().is_number()) {
                let mut texts = vec![String::new(); rows.len()];
                for (row, value) in cells {
                    texts[row] = value.text()?;
                }
                return Ok((name.to_owned(), Column::labels(texts)));
            }
            let lacks_it = |&row: &usize| cells.get(row).is_none_or(|cell| cell.0 != row);
            if let Some(row) = (0..rows.len()).find(lacks_it) {
                return Err(crate::read::error_in(
                    &rows[row],
                    format!("this has no `{name}`, though others have; give it to all or to none"),
                ));
            }
            let numbers = cells.iter().map(|(_, value)| value.number()).collect::<Result<_>>()?;
            Ok((name.to_owned(), Column::Numbers(numbers)))
        };
        self.0.into_iter().map(column).collect()
    }
}
