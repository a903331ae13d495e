//! A graph with no behaviour attached.

use std::borrow::Cow;
use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use petgraph::EdgeType;
use petgraph::graph::Graph;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use crate::{CompressedRows, Names, Seed, limits};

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

    /// The values of the rows in `order`.
    fn reordered(&self, order: &[u32]) -> Column {
        let order = order.iter().map(|&row| row as usize);
        match self {
            Column::Numbers(numbers) => Column::Numbers(order.map(|row| numbers[row]).collect()),
            Column::Labels { labels, rows } => Column::Labels {
                labels: labels.clone(),
                rows: order.map(|row| rows[row]).collect(),
            },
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

    /// The same graph without names, its nodes in a random order and its edges by their sources.
    pub fn shuffled(&self, seed: Seed) -> Topology {
        let mut order: Vec<u32> = (0..self.nodes as u32).collect();
        order.shuffle(&mut seed.rng());
        let mut numbers = vec![0; self.nodes];
        (0..).zip(&order).for_each(|(number, &node)| numbers[node as usize] = number);
        let edge = |row: u32| self.edges[row as usize].map(|node| numbers[node as usize]);
        let rows = (0..self.edges.len() as u32).map(|row| [edge(row)[0], row]);
        let rows = CompressedRows::group(self.nodes, rows);
        let reordered = |columns: &BTreeMap<String, Column>, order: &[u32]| {
            columns.iter().map(|(name, column)| (name.clone(), column.reordered(order))).collect()
        };
        Topology {
            node_attributes: reordered(&self.node_attributes, &order),
            edge_attributes: reordered(&self.edge_attributes, rows.items()),
            ..Topology::new(self.nodes, rows.items().iter().copied().map(edge).collect())
        }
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
