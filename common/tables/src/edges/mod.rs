//! Graphs in tables: edge lists, adjacency matrices and adjacency lists.
//!
//! `layout` tells these apart. `list` and `adjacency` turn the rows into a `Listing` of edges with
//! their other cells, and `values` decides what those cells mean.
//!
//! ```
//! use cosym_core::Source;
//! use cosym_tables::edges::{Settings, read};
//!
//! let source = Source::new("net.csv", ",mor,target,tf\n0,-1,lacZ,lacI\n");
//! let graph = read(&source, &Settings::default())?.topology;
//! assert_eq!(graph.edges[0].map(|gene| graph.name(gene)), ["lacI", "lacZ"]);
//! assert_eq!(graph.edge_attributes["sign"].text(0), "-");
//! # Ok::<(), anyhow::Error>(())
//! ```

mod adjacency;
mod dictionary;
mod ends;
mod layout;
mod list;
mod listing;
mod presence;
mod signs;
#[cfg(test)]
mod tests;
pub(crate) mod titles;
mod values;
mod write;

use anyhow::{Result, ensure};
use cosym_core::{Options, Parameter, Source, Topology};

use crate::dialect::{choice, chosen};
use crate::{Dialect, Naming, Table, plain_title};
pub use titles::{confidence_among, is_ascending};
pub use write::{Style, write};

/// How a table holds a graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// A row for each edge.
    Edges,
    /// A row for each source and a column for each target. A symmetric one is undirected.
    Matrix,
    /// The same, with an edge for each cell even if it is symmetric.
    DirectedMatrix,
    /// On each row a node, and then its targets.
    AdjacencyList,
}

const LAYOUTS: [(&str, Layout); 4] = [
    ("edges", Layout::Edges),
    ("matrix", Layout::Matrix),
    ("directed-matrix", Layout::DirectedMatrix),
    ("adjacency-list", Layout::AdjacencyList),
];

/// What the edges' values mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Values {
    /// Any numbers, 0 among them.
    Weights,
    /// Signs. A number stands for its own.
    Signs,
    /// A gold standard: a 0 says that there is no edge.
    Presence,
    /// A prediction: each row needs a number, and only the column that ranks the rows is kept.
    Confidence,
}

const VALUES: [(&str, Values); 4] = [
    ("weights", Values::Weights),
    ("signs", Values::Signs),
    ("presence", Values::Presence),
    ("confidence", Values::Confidence),
];

/// What the user says about a table of edges. The rest is worked out from the file.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// How the table is written.
    pub dialect: Dialect,
    /// The columns of the source, the target and perhaps the value, by title or by number from 1.
    pub columns: Vec<String>,
    /// How the table holds the graph.
    pub layout: Option<Layout>,
    /// What the values mean.
    pub values: Option<Values>,
}

impl Settings {
    /// The parameters that a format declares in order to get settings.
    pub fn parameters() -> Vec<Parameter> {
        let columns = "a table's source, target and perhaps value, by title or by number from 1: `tf,gene,score` or `2,3`";
        let values = "what the values of a table's edges are; with presence, 0 is no edge";
        let own = [
            Parameter::text("columns", columns).optional(),
            choice("layout", "how a table holds its graph", &LAYOUTS),
            choice("values", values, &VALUES),
        ];
        own.into_iter().chain(Dialect::parameters()).collect()
    }

    /// From the values of [`Settings::parameters`].
    pub fn from_options(options: &Options) -> Result<Settings> {
        let listed: Option<String> = options.get("columns")?;
        let columns = listed.iter().flat_map(|listed| listed.split(','));
        Ok(Settings {
            dialect: Dialect::from_options(options)?,
            columns: columns.map(|column| column.trim().to_owned()).collect(),
            layout: chosen(options, "layout", &LAYOUTS)?,
            values: chosen(options, "values", &VALUES)?,
        })
    }

    /// A row that has a title of `columns` is the header.
    fn naming(&self, row: &[String]) -> Naming {
        let plain: Vec<String> = row.iter().map(|title| plain_title(title)).collect();
        let mut wanted = self.columns.iter().filter(|it| it.parse::<usize>().is_err()).peekable();
        if wanted.peek().is_some() && wanted.any(|title| plain.contains(&plain_title(title))) {
            return Naming::Certain;
        }
        titles::naming(&plain)
    }
}

/// A graph, and what the user should be told about how it was read.
#[derive(Debug)]
pub struct Reading {
    /// The graph.
    pub topology: Topology,
    /// Sentences, each of which names the file.
    pub notes: Vec<String>,
}

/// Reads the graph in a table.
pub fn read(source: &Source, settings: &Settings) -> Result<Reading> {
    ensure!(
        matches!(settings.columns.len(), 0 | 2 | 3),
        "`--columns` takes a source, a target and perhaps a value, with commas between them"
    );
    let text = source.text();
    let mut table = Table::open(source, &text, &settings.dialect, |row| settings.naming(row))?;
    let mut listing = match layout::of(&table, settings)? {
        Layout::Edges => list::read(&table, settings)?,
        Layout::Matrix | Layout::DirectedMatrix => adjacency::read_matrix(&table, settings)?,
        Layout::AdjacencyList => {
            table = table.without_header();
            adjacency::read_list(&table)?
        }
    };
    ensure!(
        !listing.names.is_empty(),
        "{} has no edges: each row needs a source and a target",
        source.name()
    );
    source.check_names(&listing.names)?;
    let edge_attributes = values::interpret(&table, &mut listing, settings.values)?;
    let topology = Topology { edge_attributes, ..listing.into_topology(&table) };
    Ok(Reading { topology, notes: table.into_notes() })
}
