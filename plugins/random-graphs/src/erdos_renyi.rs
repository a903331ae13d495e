//! The Erdős-Rényi generator.

use anyhow::Result;
use cosym_core::memory::Footprint;
use cosym_core::{Options, Plugin, PluginInfo, Rng, Seed, Topology, TopologyGenerator};
use rand::RngExt;
use rand::distr::Uniform;
use rand::seq::index;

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
        let chosen = sorted_sample(pairs, count, &mut rng)?;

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

/// `count` different numbers below `pairs`, in order.
fn sorted_sample(pairs: usize, count: usize, rng: &mut Rng) -> Result<Vec<usize>> {
    if u32::try_from(pairs).is_ok() {
        let mut chosen = index::sample(rng, pairs, count).into_vec();
        chosen.sort_unstable();
        return Ok(chosen);
    }
    // Repeats are rare here, and sorting finds them without a set that outgrows the cache.
    let (uniform, mut chosen) = (Uniform::new(0, pairs as u64)?, Vec::with_capacity(count));
    chosen.resize_with(count, || rng.sample(uniform) as usize);
    chosen.sort_unstable();
    loop {
        chosen.dedup();
        if chosen.len() == count {
            return Ok(chosen);
        }
        chosen.resize_with(count, || rng.sample(uniform) as usize);
        // The stable sort only merges what is in order already.
        chosen.sort();
    }
}

#[test]
fn a_sample_of_very_many_pairs_is_the_one_that_rand_draws() {
    // About ten of these draws repeat an earlier one.
    let (pairs, count) = (4_500_000_000, 300_000);
    let mut expected = index::sample(&mut Seed(1).rng(), pairs, count).into_vec();
    expected.sort_unstable();
    assert_eq!(sorted_sample(pairs, count, &mut Seed(1).rng()).unwrap(), expected);
}
