//! The extended spatial Barabási-Albert generator.

mod grid;
mod sampler;
#[cfg(test)]
mod tests;

use anyhow::Result;
use cosym_core::memory::Footprint;
use cosym_core::progress::Progress;
use cosym_core::topology::Column;
use cosym_core::{Options, Parameter, Plugin, PluginInfo, Rng, Seed, Topology, TopologyGenerator};
use rand::RngExt;

use crate::size::{Shares, Size};
use sampler::Sampler;

type Position = [f64; 2];

/// `sba`: a growing graph in which near and well-linked nodes attract more links.
///
/// Nodes lie uniformly in the unit square, with their position as the attributes `x` and `y`. The
/// graph starts as a clique of `floor(degree / 2) + 1` nodes. The later nodes share the remaining
/// edges as evenly as whole numbers allow, and each joins distinct older nodes, drawn with odds
/// `degree * distance^-alpha`. The draws are exact. Expected time is O(edges * log nodes).
///
/// Sources: Barabási and Albert, Science 286 (1999), extended to space and to any real mean degree
/// by Provan and Wang. Their formula, as printed, misses the mean degree; this one hits it to
/// within one edge.
#[derive(Clone, Copy, Debug)]
pub struct SpatialBarabasiAlbert;

impl Plugin for SpatialBarabasiAlbert {
    fn info(&self) -> PluginInfo {
        let about = "extended spatial Barabási-Albert: near and well-linked nodes attract links";
        let alpha =
            Parameter::number("alpha", "how fast attraction falls with distance").default(3);
        Size::declare(PluginInfo::new("sba", about), 2.0).with(alpha.min(0).max(200).fit(0.0, 10.0))
    }
}

impl TopologyGenerator for SpatialBarabasiAlbert {
    fn generate(&self, options: &Options, seed: Seed) -> Result<Topology> {
        let alpha: f64 = options.get("alpha")?;
        let footprint = Footprint { node: if alpha == 0.0 { 40.0 } else { 72.0 }, edge: 8.0 };
        let ((size, _memory), mut rng) = (Size::read(options, footprint)?, seed.rng());
        let positions: Vec<Position> = (0..size.nodes).map(|_| rng.random()).collect();
        let edges = match alpha {
            0.0 => grow(size, ByDegree::new(size.nodes), &mut rng),
            alpha => grow(size, Sampler::new(&positions, alpha), &mut rng),
        };
        let mut topology = Topology::new(size.nodes, edges);
        for (axis, name) in ["x", "y"].into_iter().enumerate() {
            let coordinates = positions.iter().map(|position| position[axis]).collect();
            topology.node_attributes.insert(name.to_owned(), Column::Numbers(coordinates));
        }
        Ok(topology)
    }
}

/// A way to pick the older nodes that a new one joins.
trait Attachment {
    /// Adds `links` edges from `node` to distinct older nodes. It is called for each node in turn.
    fn attach(&mut self, node: u32, links: usize, edges: &mut Vec<[u32; 2]>, rng: &mut Rng);
}

fn grow(size: Size, mut attachment: impl Attachment, rng: &mut Rng) -> Vec<[u32; 2]> {
    const NODES_PER_REPORT: usize = 1 << 16;
    let progress = (size.nodes > NODES_PER_REPORT).then(|| Progress::start("growing", size.nodes));
    let (founders, total) = ((size.degree / 2.0) as usize + 1, size.edges(rng));
    let mut edges = Vec::with_capacity(total);
    edges.extend((0..founders as u32).flat_map(|node| (0..node).map(move |older| [node, older])));
    let mut shares = Shares { total: total - edges.len(), takers: size.nodes - founders };
    for node in founders..size.nodes {
        attachment.attach(node as u32, shares.next(node, rng), &mut edges, rng);
        if node % NODES_PER_REPORT == 0 {
            progress.iter().for_each(|progress| progress.advance(NODES_PER_REPORT));
        }
    }
    edges
}

/// Attachment without space: an end of a random edge is a node drawn in proportion to its degree.
struct ByDegree {
    /// The last node to have joined each node. Only nodes with many links need it.
    joined_by: Vec<u32>,
}

impl ByDegree {
    fn new(nodes: usize) -> ByDegree {
        ByDegree { joined_by: vec![0; nodes] }
    }
}

impl Attachment for ByDegree {
    #[inline]
    fn attach(&mut self, node: u32, links: usize, edges: &mut Vec<[u32; 2]>, rng: &mut Rng) {
        // Searching a few fresh edges is cheaper than the cache miss of looking a node up.
        const FEW_LINKS: usize = 16;
        let earlier = edges.len();
        while edges.len() < earlier + links {
            let older = edges.as_flattened()[rng.random_range(0..2 * earlier as u32) as usize];
            let is_repeat = if links <= FEW_LINKS {
                edges[earlier..].contains(&[node, older])
            } else {
                std::mem::replace(&mut self.joined_by[older as usize], node) == node
            };
            if !is_repeat {
                edges.push([node, older]);
            }
        }
    }
}
