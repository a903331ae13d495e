//! A graph with no behaviour attached.

use std::borrow::Cow;
use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use petgraph::EdgeType;
use petgraph::graph::Graph;
use serde::{Deserialize, Serialize};

use crate::{Names, limits};

/// Nodes `0..nodes` and the edges between them, in flat arrays. [`Topology::to_petgraph`] and
/// `From` convert to and from a [`petgraph::Graph`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Topology {
    /// How many nodes there are.
    pub nodes: usize,
    /// Each edge as `[source, target]`. Loops and parallel edges are allowed.
    #[serde(default)]
    pub edges: Vec<[u32; 2]>,
    /// The nodes' names. Without them a node is called by its number.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub names: Option<Names>,
    /// Values for each node, by name. `x` and `y` are a position.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub node_attributes: BTreeMap<String, Column>,
    /// Values for each edge, by name. `sign` is `+`, `-`, `+-` or `?`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub edge_attributes: BTreeMap<String, Column>,
    /// Whether its file says that the edges have no direction. Each is listed once.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_undirected: bool,
}

/// One value for each node, or for each edge.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Column {
    /// Finite numbers.
    Numbers(Vec<f64>),
    /// Texts, each stored once.
    Labels {
        /// The distinct texts.
        labels: Names,
        /// The number of each row's text.
        rows: Vec<u32>,
    },
}

impl Column {
    /// A column of texts.
    pub fn labels(texts: impl IntoIterator<Item: AsRef<str>>) -> Column {
        let mut labels = Names::default();
        let rows = texts.into_iter().map(|text| labels.intern(text.as_ref())).collect();
        Column::Labels { labels, rows }
    }

    /// The value in `row`, as text.
    pub fn text(&self, row: usize) -> Cow<'_, str> {
        match self {
            Column::Numbers(numbers) => numbers[row].to_string().into(),
            Column::Labels { labels, rows } => labels[rows[row]].into(),
        }
    }

    fn validate(&self, name: &str, expected: usize) -> Result<()> {
        let (len, is_sound) = match self {
            Column::Numbers(numbers) => (numbers.len(), numbers.iter().all(|x| x.is_finite())),
            Column::Labels { labels, rows } => {
                (rows.len(), rows.iter().all(|&row| (row as usize) < labels.len()))
            }
        };
        ensure!(len == expected, "attribute `{name}` has {len} values, not {expected}");
        ensure!(is_sound, "attribute `{name}` has a value that is NaN, infinite or missing");
        Ok(())
    }
}

impl Topology {
    /// A topology with neither names nor attributes.
    pub fn new(nodes: usize, edges: Vec<[u32; 2]>) -> Topology {
        Topology { nodes, edges, ..Topology::default() }
    }

    /// What a node is called.
    pub fn name(&self, node: u32) -> Cow<'_, str> {
        self.names.as_ref().map_or_else(|| node.to_string().into(), |names| names[node].into())
    }

    /// Checks that every edge, name and attribute belongs to something that exists.
    pub fn validate(&self) -> Result<()> {
        let nodes = self.nodes;
        limits::GRAPH_SIZE.check(nodes.max(self.edges.len()), "nodes or edges")?;
        if let Some([source, target]) = self.edges.iter().find(|[a, b]| *a.max(b) as usize >= nodes)
        {
            bail!(
                "the edge {source} -> {target} ends at a missing node: there are {nodes}, from 0"
            );
        }
        if let Some(names) = &self.names {
            ensure!(names.len() == nodes, "{} distinct names for {nodes} nodes", names.len());
        }
        self.node_attributes.iter().try_for_each(|(name, column)| column.validate(name, nodes))?;
        let edges = self.edges.len();
        self.edge_attributes.iter().try_for_each(|(name, column)| column.validate(name, edges))
    }

    /// The same nodes and edges, under the same numbers, as a directed or an undirected graph.
    pub fn to_petgraph<Direction: EdgeType>(&self) -> Graph<(), (), Direction> {
        let mut graph = Graph::with_capacity(self.nodes, self.edges.len());
        for _ in 0..self.nodes {
            graph.add_node(());
        }
        graph.extend_with_edges(self.edges.iter().map(|&[source, target]| (source, target)));
        graph
    }
}

impl<N, E, Direction: EdgeType> From<&Graph<N, E, Direction>> for Topology {
    fn from(graph: &Graph<N, E, Direction>) -> Topology {
        let ends = graph.raw_edges().iter().map(|edge| [edge.source(), edge.target()]);
        Topology::new(graph.node_count(), ends.map(|ends| ends.map(|n| n.index() as u32)).collect())
    }
}
