//! Rent's rule: how the wires that leave a block of a system grow with the block's size.

use cosym_core::system::Node;
use cosym_core::{CompressedRows, Rng, Seed, System};
use rand::seq::SliceRandom;
use rayon::prelude::*;

use crate::bisection::Hypergraph;

/// Of the blocks of one size, a sample is cut further: as many as hold this many nodes, and at
/// least [`FEWEST_BLOCKS`]. So a large system costs only a few cuts of the whole.
const SAMPLED_NODES: usize = 1024;
const FEWEST_BLOCKS: usize = 4;
const SMALLEST_BLOCK: usize = 3;

/// The means over the blocks that halving a system a number of times leaves.
struct BlockMeans {
    nodes: f64,
    /// The nets that join a block to the rest or to the outside.
    terminals: f64,
}

struct Block {
    nodes: Vec<u32>,
    /// By the nodes' positions in `nodes`.
    nets: CompressedRows,
    /// Whether each net also goes outside.
    leaves: Vec<bool>,
}

impl Block {
    fn whole(system: &System, wires: impl Iterator<Item = [u32; 2]> + Clone) -> Block {
        let count = system.nodes.len();
        let drivers = (0..count as u32).map(|node| [node, node]);
        let nets =
            CompressedRows::group(count, drivers.chain(wires.map(|[node, source]| [source, node])));
        let mut leaves: Vec<bool> = system.nodes.iter().map(|&node| node == Node::Input).collect();
        system.outputs.iter().for_each(|&output| leaves[output as usize] = true);
        Block { nodes: (0..count as u32).collect(), nets, leaves }
    }

    fn half(&self, sides: &[bool], side: bool) -> Block {
        let mut half =
            Block { nodes: Vec::new(), nets: CompressedRows::default(), leaves: Vec::new() };
        let mut numbers = vec![None; sides.len()];
        for member in (0..sides.len()).filter(|&member| sides[member] == side) {
            numbers[member] = Some(half.nodes.len() as u32);
            half.nodes.push(self.nodes[member]);
        }
        for (net, &leaves) in self.nets.iter().zip(&self.leaves) {
            let inside = net.iter().filter_map(|&node| numbers[node as usize]);
            let count = inside.clone().count();
            if count > 0 {
                half.nets.push(inside);
                half.leaves.push(leaves || count < net.len());
            }
        }
        half
    }

    fn bisect(&self, rng: &mut Rng) -> [Block; 2] {
        let (sides, _) = Hypergraph::new(self.nets.clone(), vec![1; self.nodes.len()]).bisect(rng);
        [false, true].map(|side| self.half(&sides, side))
    }
}

fn halve(blocks: &[Block], seed: Seed) -> Vec<Block> {
    let halves = |(at, block): (usize, &Block)| block.bisect(&mut seed.child(at as u64).rng());
    blocks.par_iter().enumerate().flat_map_iter(halves).collect()
}

/// Halves a system again and again, cutting as few nets as can be found. The first point is the whole.
fn curve(system: &System) -> Vec<BlockMeans> {
    let mut rng = Seed(0).rng();
    let (mut blocks, mut curve) = (vec![Block::whole(system, system.fan_in.pairs())], Vec::new());
    loop {
        let mean = |of: fn(&Block) -> usize| {
            blocks.iter().map(of).sum::<usize>() as f64 / blocks.len() as f64
        };
        let nodes = mean(|block| block.nodes.len());
        let terminals = mean(|block| block.leaves.iter().filter(|&&leaves| leaves).count());
        if nodes < SMALLEST_BLOCK as f64 {
            return curve;
        }
        blocks.shuffle(&mut rng);
        blocks.truncate(FEWEST_BLOCKS.max(SAMPLED_NODES / nodes as usize));
        curve.push(BlockMeans { nodes, terminals });
        blocks = halve(&blocks, Seed(curve.len() as u64));
    }
}

/// Halves a system's logic `times` times, heedless of the wires into flip-flops. Gives each node's
/// block, whose bits say which half it was in each time, the first time in the highest.
pub fn blocks(system: &System, times: u32) -> Vec<u32> {
    let wires = system.fan_in.pairs().filter(|&[node, _]| !system.parents(node).is_empty());
    let mut blocks = vec![Block::whole(system, wires)];
    for time in 0..times {
        blocks = halve(&blocks, Seed(time.into()));
    }
    let mut numbers = vec![0; system.nodes.len()];
    for (number, block) in (0..).zip(&blocks) {
        block.nodes.iter().for_each(|&node| numbers[node as usize] = number);
    }
    numbers
}

/// The slope of log terminals against log nodes, as a system is halved again and again. The whole and
/// its halves are left out, as the package sets their terminals more than the logic does. NaN if
/// fewer than two sizes remain.
pub fn rent_exponent(system: &System) -> f64 {
    let curve = curve(system);
    let usable = curve.iter().skip(2).filter(|point| point.terminals > 0.0);
    let points = usable.map(|point| (point.nodes.ln(), point.terminals.ln()));
    let centre = points.clone().map(|(x, _)| x).sum::<f64>() / points.clone().count() as f64;
    let spread = points.clone().map(|(x, _)| (x - centre).powi(2)).sum::<f64>();
    points.map(|(x, y)| (x - centre) * y).sum::<f64>() / spread
}
