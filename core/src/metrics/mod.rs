//! Measures of topologies and systems, each under the name that `stats` prints.

mod bisection;
mod complexity;
mod directed;
pub mod elimination;
mod graph;
mod likeness;
mod logic;
mod motifs;
mod network;
mod paths;
mod rent;
mod subject;
mod table;

use anyhow::{Context, Result};
use serde_json::{Map, Value};

pub use complexity::complexity;
pub use graph::SimpleGraph;
pub use likeness::{degree_distance, shared_wires};
pub use logic::{dead_gates, reconvergence};
pub use paths::Distances;
pub use rent::{blocks, rent_exponent};
use subject::Subject;

use crate::progress::Progress;
use crate::{Document, suggest};

/// Fits measure smaller models by the thousand, each too quickly for its progress to matter.
const FEWEST_NODES_WITH_PROGRESS: usize = 2000;

/// A named measure.
pub struct Metric {
    /// Its key in the results.
    pub name: &'static str,
    /// What it measures, in one line.
    pub about: &'static str,
    measure: fn(&Subject<'_>) -> Value,
}

/// The metrics that apply to a document, in the order in which they are shown.
pub fn metrics_of(document: &Document) -> impl Iterator<Item = &'static Metric> + Clone + use<> {
    let groups: &[&[Metric]] = match document {
        Document::System(_) => &[table::NETLIST, table::GRAPH, table::LOGIC, table::MOTIFS],
        Document::Plant(plant) if plant.catalogue().undirected => &[table::GRAPH, network::NETWORK],
        _ => &[table::GRAPH, table::DIRECTED, table::MOTIFS],
    };
    groups.iter().copied().flatten()
}

/// The metrics called `names`, or all that apply if there are no names. Work that several share is
/// done once. A metric that is undefined for the document, or out of reach, is null. A plant's
/// metrics start with its [`crate::Plant::census`].
pub fn measure(document: &Document, names: &[impl AsRef<str>]) -> Result<Map<String, Value>> {
    let (all, subject) = (metrics_of(document), Subject::new(document));
    // `Document::plant` would build an error, which costs more than a small metric does.
    let census = if let Document::Plant(plant) = document { plant.census() } else { Vec::new() };
    let known = census.iter().map(|(role, _)| role.as_str()).chain(all.clone().map(|m| m.name));
    let steps = if names.is_empty() { known.clone().count() } else { names.len() };
    let progress = (document.size().0 >= FEWEST_NODES_WITH_PROGRESS)
        .then(|| Progress::start("measuring", steps));
    let measure = |name: &str| {
        let count = census.iter().find(|(role, _)| role == name).map(|&(_, count)| count.into());
        let value =
            count.or_else(|| Some((all.clone().find(|m| m.name == name)?.measure)(&subject)));
        progress.iter().for_each(|progress| progress.advance(1));
        Ok((
            name.to_owned(),
            value.with_context(|| suggest::unknown("metric", name, known.clone()))?,
        ))
    };
    match names {
        [] => known.clone().map(measure).collect(),
        _ => names.iter().map(|name| measure(name.as_ref())).collect(),
    }
}

/// The simple undirected graph of a document.
pub fn simple_graph(document: &Document) -> SimpleGraph {
    if let Document::System(system) = document {
        return SimpleGraph::new(system.nodes.len(), system.fan_in.pairs());
    }
    let topology = document.topology();
    SimpleGraph::new(topology.nodes, topology.edges.iter().copied())
}
