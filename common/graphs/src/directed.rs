//! Measures that heed the direction and the sign of edges, as in a gene network.

use cosym_core::{CompressedRows, Topology};
use petgraph::Directed;
use petgraph::algo::kosaraju_scc;

/// A topology's distinct source-target pairs, loops included.
pub struct DirectedGraph {
    /// For each node, the distinct ends of its edges.
    pub targets: CompressedRows,
}

impl DirectedGraph {
    /// The distinct edges of a topology.
    pub fn new(topology: &Topology) -> DirectedGraph {
        let mut targets = CompressedRows::group(topology.nodes, topology.edges.iter().copied());
        targets.sort_and_dedup();
        DirectedGraph { targets }
    }

    /// Triples of distinct nodes with a -> b, b -> c and a -> c.
    pub fn feed_forward_loops(&self) -> usize {
        let mut loops = 0;
        for [a, b] in self.targets.pairs().filter(|[a, b]| a != b) {
            let (of_a, of_b) = (&self.targets[a], &self.targets[b]);
            let (few, many) = if of_a.len() < of_b.len() { (of_a, of_b) } else { (of_b, of_a) };
            loops +=
                few.iter().filter(|&&c| c != a && c != b && many.binary_search(&c).is_ok()).count();
        }
        loops
    }
}

/// The sizes of the strongly connected components.
pub fn strong_components(topology: &Topology) -> Vec<usize> {
    kosaraju_scc(&topology.to_petgraph::<Directed>()).iter().map(Vec::len).collect()
}

/// How many distinct source-target pairs have the attribute `sign` equal to `wanted`.
pub fn signed_edges(topology: &Topology, wanted: &str) -> usize {
    let Some(signs) = topology.edge_attributes.get("sign") else { return 0 };
    let signed = topology.edges.iter().enumerate().filter(|&(row, _)| signs.text(row) == wanted);
    let mut pairs: Vec<_> = signed.map(|(_, edge)| edge).collect();
    pairs.sort_unstable();
    pairs.dedup();
    pairs.len()
}
