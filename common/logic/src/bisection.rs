//! Cuts a hypergraph into two halves that few nets join.
//!
//! Nodes are merged in pairs until few are left. These are split, and the split is improved at each
//! size on the way back by the passes of Fiduccia and Mattheyses.

use std::collections::BinaryHeap;

use cosym_core::{CompressedRows, Rng};
use rand::RngExt;
use rand::seq::SliceRandom;

/// A side may be heavier than half by this share of the whole.
const IMBALANCE: f64 = 0.05;
const COARSEST: usize = 40;
const FIRST_SPLITS: usize = 6;

/// Larger nets say too little about which nodes belong together to be worth their cost.
const LARGEST_GUIDING_NET: usize = 64;

/// A pass ends after this many moves that lead to nothing better.
const PATIENCE: usize = 100;

const UNMATCHED: u32 = u32::MAX;

/// Nets of two or more distinct nodes.
pub(super) struct Hypergraph {
    nets: CompressedRows,
    nets_of: CompressedRows,
    weights: Vec<u32>,
}

impl Hypergraph {
    pub fn new(mut nets: CompressedRows, weights: Vec<u32>) -> Hypergraph {
        nets.sort_and_dedup();
        let nets: CompressedRows =
            nets.iter().filter(|net| net.len() > 1).map(|n| n.iter().copied()).collect();
        let nets_of =
            CompressedRows::group(weights.len(), nets.pairs().map(|[net, node]| [node, net]));
        Hypergraph { nets, nets_of, weights }
    }

    /// Each node's side, and how many nets have nodes on both.
    pub fn bisect(&self, rng: &mut Rng) -> (Vec<bool>, usize) {
        if let Some((coarse, groups)) = self.coarsen(rng) {
            let (sides, _) = coarse.bisect(rng);
            return Split::new(self, groups.iter().map(|&g| sides[g as usize]).collect()).improve();
        }
        let mut attempt = || Split::new(self, self.weights.iter().map(|_| rng.random()).collect());
        let splits = (0..FIRST_SPLITS).map(|_| attempt().improve());
        splits.min_by_key(|&(_, cut)| cut).unwrap_or_default()
    }

    /// Pairs each node with the light neighbour that shares most small nets with it.
    fn coarsen(&self, rng: &mut Rng) -> Option<(Hypergraph, Vec<u32>)> {
        let count = self.weights.len();
        if count <= COARSEST {
            return None;
        }
        let heaviest = (f64::from(self.weights.iter().sum::<u32>()) * IMBALANCE) as u32;
        let mut order: Vec<u32> = (0..count as u32).collect();
        order.chunks_mut(1024).for_each(|nearby| nearby.shuffle(rng));
        let (mut groups, mut weights) = (vec![UNMATCHED; count], Vec::new());
        let mut ties = vec![0.0_f32; count];
        for node in order {
            if groups[node as usize] != UNMATCHED {
                continue;
            }
            let own = self.weights[node as usize];
            let nets = self.nets_of[node].iter().map(|&net| &self.nets[net]);
            let nets = nets.filter(|net| net.len() <= LARGEST_GUIDING_NET);
            let (mut partner, mut strongest) = (None, 0.0);
            for net in nets.clone() {
                for other in net.iter().filter(|&&other| other != node).map(|&n| n as usize) {
                    let weight = groups[other].try_into().ok().and_then(|g: usize| weights.get(g));
                    let weight: u32 = *weight.unwrap_or(&self.weights[other]);
                    ties[other] += 1.0 / ((net.len() - 1) as f32 * weight as f32);
                    if own + weight <= heaviest && ties[other] > strongest {
                        (partner, strongest) = (Some(other), ties[other]);
                    }
                }
            }
            nets.flatten().for_each(|&other| ties[other as usize] = 0.0);
            let host = partner.unwrap_or(node as usize);
            if groups[host] == UNMATCHED {
                groups[host] = weights.len() as u32;
                weights.push(self.weights[host]);
            }
            groups[node as usize] = groups[host];
            weights[groups[host] as usize] += partner.map_or(0, |_| own);
        }
        let merged = self.nets.iter().map(|net| net.iter().map(|&node| groups[node as usize]));
        (weights.len() * 10 < count * 9)
            .then(|| Hypergraph::new(merged.collect(), weights))
            .map(|coarse| (coarse, groups))
    }
}

/// What a net with `count` nodes on each side adds to the gain of one that is on `side`.
fn gain_on_net(count: [u32; 2], side: bool) -> i32 {
    i32::from(count[usize::from(side)] == 1) - i32::from(count[usize::from(!side)] == 0)
}

struct Split<'a> {
    graph: &'a Hypergraph,
    sides: Vec<bool>,
    /// How many nodes of each net are on each side.
    counts: Vec<[u32; 2]>,
    /// By how much moving each node would lessen the cut. Summing that anew would be slow at a hub.
    gains: Vec<i32>,
    weights: [u32; 2],
    most_weight: u32,
    cut: usize,
}

impl Split<'_> {
    fn new(graph: &Hypergraph, sides: Vec<bool>) -> Split<'_> {
        let mut counts = vec![[0; 2]; graph.nets.len()];
        for [net, node] in graph.nets.pairs() {
            counts[net as usize][usize::from(sides[node as usize])] += 1;
        }
        let mut weights = [0; 2];
        sides.iter().zip(&graph.weights).for_each(|(&side, w)| weights[usize::from(side)] += w);
        let total = weights[0] + weights[1];
        let most_weight = ((f64::from(total) * (0.5 + IMBALANCE)) as u32).max(total.div_ceil(2));
        let cut = counts.iter().filter(|count| !count.contains(&0)).count();
        let mut gains = vec![0; sides.len()];
        for [net, node] in graph.nets.pairs() {
            gains[node as usize] += gain_on_net(counts[net as usize], sides[node as usize]);
        }
        Split { graph, sides, counts, gains, weights, most_weight, cut }
    }

    /// Balance comes before the cut.
    fn badness(&self) -> (u32, usize) {
        (self.weights[0].max(self.weights[1]).saturating_sub(self.most_weight), self.cut)
    }

    fn gain(&self, node: u32) -> i32 {
        self.gains[node as usize]
    }

    fn flip(&mut self, node: u32) {
        self.cut = self.cut.saturating_add_signed(-self.gain(node) as isize);
        let side = usize::from(self.sides[node as usize]);
        self.sides[node as usize] ^= true;
        self.weights[side] -= self.graph.weights[node as usize];
        self.weights[1 - side] += self.graph.weights[node as usize];
        for &net in &self.graph.nets_of[node] {
            let before = self.counts[net as usize];
            self.counts[net as usize][side] -= 1;
            self.counts[net as usize][1 - side] += 1;
            let after = self.counts[net as usize];
            let changes = [false, true].map(|on| gain_on_net(after, on) - gain_on_net(before, on));
            if changes != [0, 0] {
                for &other in self.graph.nets[net].iter().filter(|&&other| other != node) {
                    self.gains[other as usize] += changes[usize::from(self.sides[other as usize])];
                }
            }
        }
        self.gains[node as usize] *= -1;
    }

    fn improve(mut self) -> (Vec<bool>, usize) {
        while self.pass() {}
        (self.sides, self.cut)
    }

    /// Moves each node at most once, the best first, and keeps the best state on the way.
    fn pass(&mut self) -> bool {
        let graph = self.graph;
        let is_cut = |&net: &u32| !self.counts[net as usize].contains(&0);
        let mut best = (self.badness(), 0);
        let mut queues = [BinaryHeap::new(), BinaryHeap::new()];
        for (node, nets) in (0..).zip(graph.nets_of.iter()) {
            if best.0.0 > 0 || nets.iter().any(is_cut) {
                queues[usize::from(self.sides[node as usize])].push((self.gain(node), 0, node));
            }
        }
        let (mut moves, mut is_moved) = (Vec::new(), vec![false; self.sides.len()]);
        while moves.len() < best.1 + PATIENCE {
            let has_room = |&side: &usize| self.weights[1 - side] <= self.most_weight;
            let side = (0..2).filter(has_room).max_by_key(|&side| queues[side].peek().copied());
            let Some((gain, _, node)) = side.and_then(|side| queues[side].pop()) else { break };
            if is_moved[node as usize] || gain != self.gain(node) {
                continue;
            }
            self.flip(node);
            is_moved[node as usize] = true;
            moves.push(node);
            best = best.min((self.badness(), moves.len()));
            let side = usize::from(self.sides[node as usize]);
            for &net in &graph.nets_of[node] {
                let count = self.counts[net as usize];
                if count[side] <= 2 || count[1 - side] <= 1 {
                    for &other in graph.nets[net].iter().filter(|&&n| !is_moved[n as usize]) {
                        let entry = (self.gain(other), moves.len(), other);
                        queues[usize::from(self.sides[other as usize])].push(entry);
                    }
                }
            }
        }
        moves[best.1..].iter().for_each(|&node| self.flip(node));
        best.1 > 0
    }
}
