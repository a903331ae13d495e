//! Graph algorithms on flat arrays, which plugins and studies share.

pub mod directed;
pub mod elimination;
pub mod layout;
pub mod markov;
mod motifs;
pub mod paths;
mod shuffle;
mod simple;

use cosym_core::Document;

pub use paths::Distances;
pub use shuffle::shuffled;
pub use simple::SimpleGraph;

/// The simple undirected graph of a document.
pub fn simple_graph(document: &Document) -> SimpleGraph {
    if let Document::System(system) = document {
        return SimpleGraph::new(system.nodes.len(), system.fan_in.pairs());
    }
    let topology = document.topology();
    SimpleGraph::new(topology.nodes, topology.edges.iter().copied())
}
