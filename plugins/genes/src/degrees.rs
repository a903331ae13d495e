//! How many regulators and targets the genes have.

use cosym_core::{CompressedRows, Topology};
use serde::Serialize;

/// The in-degrees and out-degrees of a network. Parallel edges count once.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct DirectedDegrees {
    /// The share of the nodes that have each number of sources, from 0.
    pub source_shares: Vec<f64>,
    /// The same for targets.
    pub target_shares: Vec<f64>,
    /// How many sources each node has.
    pub sources: Vec<usize>,
    /// How many targets each node has.
    pub targets: Vec<usize>,
}

impl DirectedDegrees {
    /// Counts them.
    pub fn of(network: &Topology) -> DirectedDegrees {
        let mut targets = CompressedRows::group(network.nodes, network.edges.iter().copied());
        targets.sort_and_dedup();
        let [sources, targets]: [Vec<usize>; 2] =
            [targets.reversed(), targets].map(|rows| rows.iter().map(<[u32]>::len).collect());
        let (source_shares, target_shares) = (shares(&sources), shares(&targets));
        DirectedDegrees { source_shares, target_shares, sources, targets }
    }
}

fn shares(degrees: &[usize]) -> Vec<f64> {
    let mut counts = vec![0_usize; degrees.iter().max().map_or(1, |most| most + 1)];
    degrees.iter().for_each(|&degree| counts[degree] += 1);
    counts.into_iter().map(|count| count as f64 / degrees.len() as f64).collect()
}
