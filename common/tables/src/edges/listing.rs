//! Edges as a table lists them, before their other cells have a meaning.

use anyhow::Result;
use cosym_core::{Names, Topology};
use foldhash::HashMap;

use crate::{Cell, Table, plain_title};

/// Whole numbers up to this one are exact as floats.
pub(super) const LARGEST_EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// A column other than those of the ends, with a cell for each edge.
pub(super) struct Field<'a> {
    /// Its title, or else `column4` or the like.
    pub name: String,
    /// Its title as it is compared. Without one it is empty.
    pub plain: String,
    /// Whether it is the edges' value by its place or by `--columns`, whatever its title says.
    pub is_value: bool,
    pub cells: Vec<Cell<'a>>,
}

impl<'a> Field<'a> {
    pub fn new(title: Option<&str>, column: usize) -> Field<'a> {
        Field {
            name: title.map_or_else(|| format!("column{}", column + 1), str::to_owned),
            plain: title.map(plain_title).unwrap_or_default(),
            is_value: false,
            cells: Vec::new(),
        }
    }

    /// The cells that are not missing.
    pub fn given(&self) -> impl Iterator<Item = Cell<'a>> + Clone {
        self.cells.iter().copied().filter(|cell| !cell.is_missing())
    }
}

#[derive(Default)]
pub(super) struct Listing<'a> {
    pub names: Names,
    pub edges: Vec<[u32; 2]>,
    pub fields: Vec<Field<'a>>,
    /// The columns of the ends, in words.
    pub ends: String,
    /// Whether columns were passed over as an index.
    pub has_index: bool,
    /// Whether it has the form that cosym writes when a plainer one would be misread.
    pub is_own_form: bool,
    pub is_undirected: bool,
}

impl<'a> Listing<'a> {
    /// The number of the node that `cell` names.
    #[inline]
    pub fn node(&mut self, table: &Table<'a>, cell: Cell<'a>) -> Result<u32> {
        let known = self.names.len();
        let node = self.names.intern(&cell.text());
        if self.names.len() > known {
            if cell.0.starts_with(['#', '"']) && cell.is_spreadsheet_error() {
                return Err(table.error(cell, "this cell holds a spreadsheet's error"));
            }
            if cell.is_quoted() && cell.0.contains(['\n', '\r']) {
                return Err(table.error(cell, "a quote opens in this row and does not close"));
            }
        }
        Ok(node)
    }

    /// Keeps the rows for which `is_edge` holds. The nodes of the others stay.
    pub fn retain(&mut self, is_edge: &[bool]) {
        fn retain<T>(items: &mut Vec<T>, is_kept: &[bool]) {
            let mut is_kept = is_kept.iter();
            items.retain(|_| is_kept.next() == Some(&true));
        }
        retain(&mut self.edges, is_edge);
        self.fields.iter_mut().for_each(|field| retain(&mut field.cells, is_edge));
    }

    /// The first field that `is_wanted`.
    pub fn find(&self, is_wanted: impl Fn(&Field<'a>) -> bool) -> Option<usize> {
        self.fields.iter().position(is_wanted)
    }

    pub fn into_topology(mut self, table: &Table) -> Topology {
        if !self.sort_if_numbered() {
            self.note_near_twins(table);
        }
        let graph = Topology::new(self.names.len(), self.edges);
        Topology { names: Some(self.names), is_undirected: self.is_undirected, ..graph }
    }

    /// Nodes that are all called by whole numbers are put in that order, so that a list of 0..n
    /// keeps its numbers. NumPy and pandas may write 3 as `3.0` or `3.000e+00`.
    fn sort_if_numbered(&mut self) -> bool {
        let as_float = |name: &str| {
            let number: f64 = name.parse().ok().filter(|_| name.contains('.'))?;
            let is_whole = number.fract() == 0.0 && (0.0..=LARGEST_EXACT).contains(&number);
            (is_whole && !self.is_own_form).then_some(number as u64)
        };
        let number = |name: &str| name.parse().ok().or_else(|| as_float(name));
        let numbered = self.names.iter().zip(0..).map(|(name, node)| Some((number(name)?, node)));
        let Some(mut order) = numbered.collect::<Option<Vec<(u64, u32)>>>() else { return false };
        order.sort_unstable();
        let (mut sorted, mut places) = (Names::with_capacity(order.len()), vec![0; order.len()]);
        for (number, node) in order {
            places[node as usize] = match &self.names[node] {
                float if float.contains('.') => sorted.intern(&number.to_string()),
                name => sorted.intern(name),
            };
        }
        self.edges.as_flattened_mut().iter_mut().for_each(|node| *node = places[*node as usize]);
        self.names = sorted;
        true
    }

    /// Names that differ only in case are two nodes, as they can be two genes, but may be a slip.
    fn note_near_twins(&self, table: &Table) {
        let mut spellings = HashMap::default();
        let mut worded = self.names.iter().filter(|name| name.contains(char::is_alphabetic));
        if let Some((a, b)) =
            worded.find_map(|name| Some((spellings.insert(name.to_lowercase(), name)?, name)))
        {
            table.note(format!("`{a}` and `{b}` count as two nodes"));
        }
    }
}
