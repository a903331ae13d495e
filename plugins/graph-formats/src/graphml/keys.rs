//! The attributes that a file declares, and the values that it gives them.

use std::collections::BTreeMap;

use anyhow::Result;
use cosym_core::topology::Column;
use cosym_core::{Names, limits};

/// What a value belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Domain {
    Node,
    Edge,
}

impl Domain {
    /// As a key's `for` has it.
    pub fn scope(self) -> &'static str {
        if self == Domain::Node { "node" } else { "edge" }
    }
}

/// Whether `text` is a whole number that a float may not hold exactly.
pub(super) fn is_inexact(text: &str) -> bool {
    text.parse::<i64>().is_ok_and(|number| number.unsigned_abs() > 1 << f64::MANTISSA_DIGITS)
}

/// A `<key>`.
#[derive(Default)]
pub(super) struct Key {
    /// Without one the key holds some program's own markup, such as yEd's graphics.
    pub name: Option<String>,
    /// Its `for`.
    pub scope: String,
    pub is_number: bool,
    pub is_boolean: bool,
    pub default: Option<String>,
}

#[derive(Default)]
struct Values {
    texts: Names,
    /// Each as `[row, text]`.
    cells: Vec<[u32; 2]>,
    has_text_key: bool,
}

/// Values by attribute name. Several keys may share one: NetworkX declares a key for each type.
#[derive(Default)]
pub(super) struct Attributes(BTreeMap<String, Values>);

impl Attributes {
    pub fn set(&mut self, key: &Key, row: usize, text: &str) {
        let Some(name) = &key.name else { return };
        if !self.0.contains_key(name) {
            self.0.insert(name.clone(), Values::default());
        }
        if let Some(values) = self.0.get_mut(name) {
            values.has_text_key |= !key.is_number;
            values.cells.push([row as u32, values.texts.intern(text)]);
        }
    }

    /// Numbers with gaps, or that are too long or not finite, are kept as texts.
    pub fn columns(
        mut self,
        keys: &[Key],
        domain: Domain,
        count: usize,
    ) -> Result<BTreeMap<String, Column>> {
        let scope = domain.scope();
        let mut defaults = BTreeMap::new();
        for key in keys.iter().filter(|key| [scope, "all"].contains(&key.scope.as_str())) {
            if let (Some(name), Some(default)) = (&key.name, &key.default) {
                self.0.entry(name.clone()).or_default().has_text_key |= !key.is_number;
                defaults.insert(name, default.as_str());
            }
        }
        limits::TABLE_ENTRIES.check(self.0.len().saturating_mul(count), "attribute values")?;
        let column = |(name, Values { mut texts, cells, has_text_key }): (String, Values)| {
            let mut rows = vec![texts.intern(defaults.get(&name).unwrap_or(&"")); count];
            cells.into_iter().for_each(|[row, text]| rows[row as usize] = text);
            let number = |&row: &u32| texts[row].parse().ok().filter(|x: &f64| x.is_finite());
            let is_numeric = !has_text_key && !texts.iter().any(is_inexact);
            let numbers = is_numeric.then(|| rows.iter().map(number).collect()).flatten();
            let labels = || Column::labels(rows.iter().map(|&row| &texts[row]));
            (name, numbers.map_or_else(labels, Column::Numbers))
        };
        Ok(self.0.into_iter().map(column).collect())
    }
}
