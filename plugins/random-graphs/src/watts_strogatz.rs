//! The extended Watts-Strogatz generator.

use anyhow::Result;
use cosym_core::memory::Footprint;
use cosym_core::{
    Document, Options, Parameter, Plugin, PluginInfo, Rng, Seed, Topology, TopologyGenerator,
};
use rand::RngExt;
use rand::distr::Bernoulli;

use crate::size::{Shares, Size};

/// `ws`: a ring of near neighbours, of whose edges a share `p` is rewired.
///
/// Each node joins the `floor(degree / 2)` nodes after it on the ring, and a random set of nodes,
/// just large enough for the mean degree, also joins the next one. Then each edge's far end moves
/// with probability `p` to a node drawn uniformly from those that make no loop or repeat. Time and
/// memory are linear in the edges.
///
/// Sources: Watts and Strogatz, Nature 393 (1998), extended to any real mean degree by Provan and
/// Wang. Their formula, as printed, misses the mean degree; this one hits it to within one edge.
///
/// ```
/// use cosym_core::{Options, Seed, TopologyGenerator};
///
/// let options = Options::default().with("nodes", 100).with("degree", 3.4).with("p", 0.1);
/// let topology = cosym_random_graphs::WattsStrogatz.generate(&options, Seed(1))?;
/// assert_eq!(topology.edges.len(), 170);
/// # Ok::<(), anyhow::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct WattsStrogatz;

impl Plugin for WattsStrogatz {
    fn info(&self) -> PluginInfo {
        let about = "extended Watts-Strogatz: a ring of near neighbours, partly rewired";
        let p = Parameter::number("p", "probability that an edge is rewired").default(0.1);
        Size::declare(PluginInfo::new("ws", about), 2.0).with(p.min(0).max(1).fit(0.0, 1.0))
    }
}

impl TopologyGenerator for WattsStrogatz {
    fn suitability(&self, _: &Document) -> u32 {
        1
    }

    fn generate(&self, options: &Options, seed: Seed) -> Result<Topology> {
        let p: f64 = options.get("p")?;
        let footprint = Footprint { node: 12.0, edge: 10.0 + 20.0 * p };
        let ((size, _memory), mut rng) = (Size::read(options, footprint)?, seed.rng());
        let mut ring = Ring::new(size, &mut rng);
        ring.rewire(Bernoulli::new(p)?, &mut rng);
        ring.edges.iter_mut().for_each(|[a, b]| [*a, *b] = [*a.max(b), *a.min(b)]);
        Ok(Topology::new(size.nodes, ring.edges))
    }
}

const NONE: u32 = u32::MAX;

struct Ring {
    nodes: u32,
    /// The furthest along the ring that an edge starts out.
    reach: u32,
    /// `[owner, far end]`, by owner and then by distance along the ring.
    edges: Vec<[u32; 2]>,
    /// Where each node's own edges start.
    starts: Vec<u32>,
    /// The edges that were moved to each node, as linked lists: the last one, and each one's previous.
    last_moved_to: Vec<u32>,
    moved: Vec<Moved>,
}

struct Moved {
    owner: u32,
    previous: u32,
}

impl Ring {
    fn new(size: Size, rng: &mut Rng) -> Ring {
        let (nodes, total) = (size.nodes, size.edges(rng));
        let side = (size.degree / 2.0) as usize;
        // An edge straight across the ring could be made from either end, so only half may make one.
        let takers = if 2 * (side + 1) == nodes { nodes / 2 } else { nodes };
        let mut extras = Shares { total: total.saturating_sub(nodes * side), takers };
        let mut edges = Vec::with_capacity(total);
        let mut starts = Vec::with_capacity(nodes + 1);
        for node in 0..nodes {
            starts.push(edges.len() as u32);
            let own = side + if extras.total > 0 { extras.next(1, rng) } else { 0 };
            let wrapped = |far: usize| if far < nodes { far } else { far - nodes };
            edges.extend((node + 1..node + 1 + own).map(|far| [node as u32, wrapped(far) as u32]));
        }
        starts.push(edges.len() as u32);
        let (reach, last_moved_to) = (side as u32 + 1, vec![NONE; nodes]);
        Ring { nodes: nodes as u32, reach, edges, starts, last_moved_to, moved: Vec::new() }
    }

    fn own(&self, node: u32) -> std::ops::Range<usize> {
        self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize
    }

    fn for_each_neighbour(&self, node: u32, mut visit: impl FnMut(u32)) {
        self.edges[self.own(node)].iter().for_each(|&[_, far]| visit(far));
        for distance in 1..=self.reach {
            let earlier = node.checked_sub(distance).unwrap_or(node + self.nodes - distance);
            if self.edges[self.own(earlier)].get(distance as usize - 1) == Some(&[earlier, node]) {
                visit(earlier);
            }
        }
        let mut link = self.last_moved_to[node as usize];
        while let Some(&Moved { owner, previous }) = self.moved.get(link as usize) {
            visit(owner);
            link = previous;
        }
    }

    fn rewire(&mut self, is_moved: Bernoulli, rng: &mut Rng) {
        let mut non_neighbours = NonNeighbours::new(self.nodes);
        for edge in 0..self.edges.len() {
            if !rng.sample(is_moved) {
                continue;
            }
            let [owner, old] = self.edges[edge];
            non_neighbours.turn_to(owner, self);
            if let Some(new) = non_neighbours.exchange(old, rng) {
                self.edges[edge][1] = new;
                let last = &mut self.last_moved_to[new as usize];
                self.moved.push(Moved { owner, previous: *last });
                *last = self.moved.len() as u32 - 1;
            }
        }
    }
}

/// The nodes that one node is not joined to.
struct NonNeighbours {
    of: u32,
    /// A node is a neighbour if its entry is `of`.
    known_to: Vec<u32>,
    /// The nodes themselves, if they are so few that guessing one would be slow.
    listed: Option<Vec<u32>>,
}

impl NonNeighbours {
    fn new(nodes: u32) -> NonNeighbours {
        NonNeighbours { of: NONE, known_to: vec![NONE; nodes as usize], listed: None }
    }

    fn turn_to(&mut self, node: u32, ring: &Ring) {
        if self.of == node {
            return;
        }
        self.of = node;
        self.known_to[node as usize] = node;
        let mut known = 1;
        ring.for_each_neighbour(node, |neighbour| {
            self.known_to[neighbour as usize] = node;
            known += 1;
        });
        let non_neighbours = (0..ring.nodes).filter(|&other| self.known_to[other as usize] != node);
        self.listed = (known > ring.nodes / 2).then(|| non_neighbours.collect());
    }

    /// Draws a stranger, if there is any, to become a neighbour in place of `old`.
    fn exchange(&mut self, old: u32, rng: &mut Rng) -> Option<u32> {
        if let Some(listed) = &mut self.listed {
            let place = (!listed.is_empty()).then(|| rng.random_range(0..listed.len()))?;
            return Some(std::mem::replace(&mut listed[place], old));
        }
        let nodes = self.known_to.len() as u32;
        let new = std::iter::repeat_with(|| rng.random_range(0..nodes))
            .find(|&guess| self.known_to[guess as usize] != self.of)?;
        self.known_to[old as usize] = NONE;
        self.known_to[new as usize] = self.of;
        Some(new)
    }
}
