//! The Erdős-Rényi generator.

use anyhow::Result;
use cosym_core::memory::Footprint;
use cosym_core::{Options, Plugin, PluginInfo, Seed, Topology, TopologyGenerator};

use crate::size::Size;

/// `er`: every simple graph with `nodes * degree / 2` edges is equally likely, the model G(n, m).
///
/// It is the baseline that has no structure. The graph may be disconnected. Time is O(m log m).
#[derive(Clone, Copy, Debug)]
pub struct ErdosRenyi;

impl Plugin for ErdosRenyi {
    fn info(&self) -> PluginInfo {
        Size::declare(PluginInfo::new("er", "Erdős-Rényi: edges placed uniformly at random"), 0.0)
    }
}

impl TopologyGenerator for ErdosRenyi {
    fn generate(&self, options: &Options, seed: Seed) -> Result<Topology> {
        let footprint = Footprint { node: 0.0, edge: 32.0 };
        let ((size, _memory), mut rng) = (Size::read(options, footprint)?, seed.rng());
        let count = size.edges(&mut rng);
        let pairs = size.nodes * (size.nodes - 1) / 2;
        let mut chosen = rand::seq::index::sample(&mut rng, pairs, count).into_vec();
        chosen.sort_unstable();

        // Pairs are numbered row by row: (1, 0), (2, 0), (2, 1), (3, 0) and so on.
        let (mut higher, mut row_start) = (1, 0);
        let edges = chosen.into_iter().map(|pair| {
            while pair >= row_start + higher {
                row_start += higher;
                higher += 1;
            }
            [higher as u32, (pair - row_start) as u32]
        });
        Ok(Topology::new(size.nodes, edges.collect()))
    }
}
