//! Gives a topology a chosen number of inputs and outputs.

use anyhow::{Result, anyhow, ensure};
use cosym_core::memory::Footprint;
use cosym_core::order::parents_first;
use cosym_core::{CompressedRows, Rng, Seed, Topology};
use rand::seq::SliceRandom;
use serde::Deserialize;

/// The share of inputs among the terminals that Rent's rule gives, about that of ISCAS-85.
const INPUT_SHARE: f64 = 0.6;

const FOOTPRINT: Footprint = Footprint { node: 80.0, edge: 24.0 };

/// How many inputs and outputs are wanted. What is left open stays as it is.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Terminals {
    /// The nodes that nothing feeds.
    pub inputs: Option<usize>,
    /// The nodes that feed nothing.
    pub outputs: Option<usize>,
    /// Sets the counts that are not given, by terminals = pins per gate * gates^rent.
    pub rent: Option<f64>,
}

impl Terminals {
    fn counts(&self, topology: &Topology) -> [Option<usize>; 2] {
        let Some(rent) = self.rent else { return [self.inputs, self.outputs] };
        let total = |inputs: usize| {
            let gates = (topology.nodes - inputs) as f64;
            (topology.edges.len() as f64 / gates + 1.0) * gates.powf(rent)
        };
        // Inputs are no gates, so their number stands on both sides of the rule.
        let is_enough = |&inputs: &usize| inputs as f64 + 0.5 >= INPUT_SHARE * total(inputs);
        let inputs = self.inputs.or((1..topology.nodes).find(is_enough)).unwrap_or(topology.nodes);
        let rest =
            || (total(inputs.min(topology.nodes)).round() as usize).saturating_sub(inputs).max(1);
        [Some(inputs), Some(self.outputs.unwrap_or_else(rest))]
    }
}

/// Moves one end of some edges to a node nearby. The numbers of nodes and edges stay the same.
///
/// # Errors
/// If the topology has a cycle, or too few edges that can be moved.
pub fn with_terminals(mut topology: Topology, wanted: &Terminals, seed: Seed) -> Result<Topology> {
    let _memory =
        FOOTPRINT.claim("moving the edges of a graph", topology.nodes, topology.edges.len())?;
    let mut rng = seed.rng();
    for (what, count) in ["inputs", "outputs"].into_iter().zip(wanted.counts(&topology)) {
        if let Some(count) = count {
            let reached =
                Mover::new(topology.nodes, &mut topology.edges)?.set_sources(count, &mut rng);
            ensure!(
                reached == count,
                "this graph cannot have {count} {what}: the nearest is {reached}"
            );
        }
        // The outputs are the inputs of the reversed graph.
        topology.edges.iter_mut().for_each(|edge| edge.reverse());
    }
    Ok(topology)
}

/// Changes only the targets of edges, and only to nodes that come after their sources in `order`.
struct Mover<'a> {
    edges: &'a mut [[u32; 2]],
    incoming: Vec<Vec<u32>>,
    outgoing: CompressedRows,
    order: Vec<u32>,
}

impl Mover<'_> {
    fn new(nodes: usize, edges: &mut [[u32; 2]]) -> Result<Mover<'_>> {
        let by_end = |end: usize| {
            CompressedRows::group(nodes, edges.iter().zip(0..).map(|(e, at)| [e[end], at]))
        };
        let (outgoing, incoming) = (by_end(0), by_end(1).iter().map(<[u32]>::to_vec).collect());
        // As late as can be, so that a source lies just before the first node that it feeds.
        let sources =
            CompressedRows::group(nodes, edges.iter().map(|&[source, target]| [target, source]));
        let order = parents_first(nodes, |node| &sources[node])
            .map_err(|_| anyhow!("a graph with a cycle has no inputs and outputs to set"))?;
        Ok(Mover { edges, incoming, outgoing, order })
    }

    fn set_sources(&mut self, wanted: usize, rng: &mut Rng) -> usize {
        let mut count = self.incoming.iter().filter(|edges| edges.is_empty()).count();
        // The fan-ins are read before the shuffle, which would scatter those reads over the memory.
        let fan_ins = self.order.iter().map(|&node| self.incoming[node as usize].len() as u32);
        let mut positions: Vec<(u32, u32)> = (0..).zip(fan_ins).collect();
        positions.shuffle(rng);
        positions.sort_by_key(|&(_, fan_in)| fan_in);
        for at in positions.into_iter().map(|(at, _)| at as usize) {
            if count == wanted {
                break;
            }
            match self.incoming[self.order[at] as usize].is_empty() {
                true if count > wanted => count -= usize::from(self.feed(at).is_some()),
                false if count < wanted => count += usize::from(self.starve(at).is_some()),
                _ => {}
            }
        }
        count
    }

    fn retarget(&mut self, edge: u32, target: u32) {
        let former = std::mem::replace(&mut self.edges[edge as usize][1], target);
        self.incoming[former as usize].retain(|&other| other != edge);
        self.incoming[target as usize].push(edge);
    }

    /// Gives the node at `at` an edge that an earlier node can spare.
    fn feed(&mut self, at: usize) -> Option<()> {
        let earlier = self.order[..at].iter().rev().flat_map(|&node| &self.outgoing[node]);
        let is_spare = |&edge: &u32| self.incoming[self.edges[edge as usize][1] as usize].len() > 1;
        let edge = earlier.copied().find(is_spare)?;
        self.retarget(edge, self.order[at]);
        Some(())
    }

    /// Passes the edges into the node at `at` on to later nodes that have some.
    fn starve(&mut self, at: usize) -> Option<()> {
        let node = self.order[at];
        self.outgoing[node].first()?;
        while let Some(&edge) = self.incoming[node as usize].last() {
            let source = self.edges[edge as usize][0];
            let takes_it = |&later: &u32| {
                let edges = &self.incoming[later as usize];
                !edges.is_empty()
                    && edges.iter().all(|&other| self.edges[other as usize][0] != source)
            };
            let fed = self.outgoing[node].iter().map(|&edge| self.edges[edge as usize][1]);
            let target = fed.chain(self.order[at + 1..].iter().copied()).find(takes_it)?;
            self.retarget(edge, target);
        }
        Some(())
    }
}
