//! Simulated annealing on the order in which factors are multiplied.
//!
//! The factors are the leaves of a binary tree. Each inner node has a table over the variables that
//! its two subtrees share with each other or with the rest. Turning `((a, b), c)` into `((a, c), b)`
//! changes two tables, so a move takes a few operations on sets of bits. The moves and their cost
//! follow Kalachev, Panteleev and Yung's method for contracting tensor networks.

use cosym_core::{CompressedRows, Seed};
use itertools::Itertools;
use multiversion::multiversion;
use rand::Rng as _;

use super::{Elimination, Graph, greedy};

/// With more variables than this left to order, the sets of bits would take too much memory.
pub const MOST_VARIABLES: usize = 8192;

/// The inverse temperature rises between these, per bit of growth in the two tables of a move.
const FIRST_BETA: f32 = 1.5;
const LAST_BETA: f32 = 14.0;

/// In the units of the search's budget: rough nanoseconds.
const WORK_PER_MOVE: f64 = 12.0;
const WORK_PER_SEGMENT: f64 = 1.2;

const NONE: u32 = u32::MAX;

/// Bits of one word whose variables have equally many states.
struct Segment {
    word: usize,
    mask: u64,
    bits_each: f32,
}

/// The part of a graph that is left after the safe eliminations.
pub struct Annealer {
    start: Vec<u32>,
    /// The variable of each bit.
    variables: Vec<u32>,
    /// The bit of each variable, or `NONE`.
    bits: Vec<u32>,
    /// The bits of each factor.
    leaves: CompressedRows,
    words: usize,
    segments: Vec<Segment>,
    /// log2(1 + 2^-x), at steps of 1/16.
    softplus: [f32; 256],
    /// Quantiles of the exponential distribution.
    exponentials: [f32; 256],
}

/// A binary tree whose first nodes are the leaves, and whose last is the root.
struct Tree {
    words: usize,
    parents: Vec<u32>,
    children: Vec<[u32; 2]>,
    /// For each node, the variables that occur both under it and elsewhere.
    shared: Vec<u64>,
    /// For each inner node, log2 of its table.
    sizes: Vec<f32>,
}

impl Annealer {
    /// `None` if there is nothing to improve, or too much.
    pub fn new(graph: &Graph, best: &Elimination) -> Option<Annealer> {
        let start = greedy::safe_start(graph, best.size.largest.log2() / 2.0 - 2.0);
        let mut bits = vec![0; graph.sizes.len()];
        start.iter().for_each(|&variable| bits[variable as usize] = NONE);
        let mut variables =
            best.order.iter().copied().filter(|&v| bits[v as usize] != NONE).collect_vec();
        if !(1..=MOST_VARIABLES).contains(&variables.len()) {
            return None;
        }
        let leaves = remaining_scopes(graph, &start, &variables);
        variables.sort_by_key(|&variable| graph.sizes[variable as usize]);
        (0..).zip(&variables).for_each(|(bit, &variable)| bits[variable as usize] = bit);
        let leaves = leaves.iter().map(|scope| scope.iter().map(|&v| bits[v as usize])).collect();
        let alike =
            (0..variables.len()).chunk_by(|&bit| (bit / 64, graph.sizes[variables[bit] as usize]));
        let segment = |((word, size), bits): ((usize, u32), _)| Segment {
            word,
            mask: Iterator::fold(bits, 0, |mask, bit: usize| mask | 1 << (bit % 64)),
            bits_each: (size as f32).log2(),
        };
        let segments = alike.into_iter().map(segment).collect();
        let softplus = std::array::from_fn(|x| (1.0 + (x as f32 / -16.0).exp2()).log2());
        let exponentials = std::array::from_fn(|x| -((x as f32 + 0.5) / 256.0).ln());
        let words = variables.len().div_ceil(64);
        Some(Annealer { start, variables, bits, leaves, words, segments, softplus, exponentials })
    }

    pub fn leaves(&self) -> usize {
        self.leaves.len()
    }

    pub fn work_per_sweep(&self) -> f64 {
        self.leaves() as f64 * (WORK_PER_MOVE + WORK_PER_SEGMENT * self.segments.len() as f64)
    }

    /// Starts from `order`, offers every node a move `sweeps` times, and gives the order reached.
    pub fn run(&self, order: &[u32], sweeps: usize, seed: Seed) -> Vec<u32> {
        let mut tree = self.tree(order);
        let mut rng = seed.rng();
        for sweep in 0..sweeps {
            let beta = FIRST_BETA + (LAST_BETA - FIRST_BETA) * sweep as f32 / sweeps as f32;
            offer_moves(self, &mut tree, 1.0 / beta, &mut rng);
        }
        for _ in 0..2 + sweeps / 50 {
            offer_moves(self, &mut tree, 0.0, &mut rng);
        }
        self.order(&tree)
    }

    /// log2 of the table over the variables of two sets.
    #[inline(always)]
    fn size(&self, a: &[u64], b: &[u64]) -> f32 {
        let count = |s: &Segment| ((a[s.word] | b[s.word]) & s.mask).count_ones() as f32;
        self.segments.iter().map(|segment| count(segment) * segment.bits_each).sum()
    }

    /// log2(2^a + 2^b).
    #[inline(always)]
    fn sum(&self, a: f32, b: f32) -> f32 {
        a.max(b) + self.softplus[usize::from(((a - b).abs() * 16.0) as u8)]
    }

    /// The tree that multiplies the factors as `order` would.
    fn tree(&self, order: &[u32]) -> Tree {
        let (leaves, words) = (self.leaves(), self.words);
        let mut tree = Tree {
            words,
            parents: vec![NONE; 2 * leaves - 1],
            children: vec![[NONE; 2]; leaves],
            shared: vec![0; (2 * leaves - 1) * words],
            sizes: vec![0.0; 2 * leaves - 1],
        };
        let holders = CompressedRows::group(
            self.variables.len(),
            self.leaves.pairs().map(|[l, bit]| [bit, l]),
        );
        let all = (0..leaves as u32).collect_vec();
        let bits =
            order.iter().map(|&variable| self.bits[variable as usize]).filter(|&bit| bit != NONE);
        let mut tops = (0..2 * leaves as u32).collect_vec();
        for group in bits.map(|bit| &holders[bit]).chain([&all[..]]) {
            for (&a, &b) in group.iter().tuple_windows() {
                let pair = [top(&mut tops, a), top(&mut tops, b)];
                if pair[0] != pair[1] {
                    let node = tree.children.len() as u32;
                    tree.children.push(pair);
                    pair.iter().for_each(|&child| tops[child as usize] = node);
                    pair.iter().for_each(|&child| tree.parents[child as usize] = node);
                }
            }
        }
        self.label(&mut tree);
        tree
    }

    /// Fills in the sets and sizes of a tree in which every node follows its children.
    fn label(&self, tree: &mut Tree) {
        let (words, inner) = (self.words, self.leaves()..tree.children.len());
        let mut under = vec![0_u64; tree.shared.len()];
        for [leaf, bit] in self.leaves.pairs() {
            under[leaf as usize * words + bit as usize / 64] |= 1 << (bit % 64);
        }
        for (node, word) in inner.clone().cartesian_product(0..words) {
            let [a, b] = tree.children[node].map(|child| under[child as usize * words + word]);
            under[node * words + word] = a | b;
        }
        for node in inner.rev() {
            let [a, b] = tree.children[node];
            for ((this, other), word) in [(a, b), (b, a)].into_iter().cartesian_product(0..words) {
                let elsewhere =
                    tree.shared[node * words + word] | under[other as usize * words + word];
                let at = this as usize * words + word;
                tree.shared[at] = under[at] & elsewhere;
            }
            tree.sizes[node] = self.size(tree.shared(a), tree.shared(b));
        }
    }

    /// Eliminates each variable at the node above which it no longer occurs.
    fn order(&self, tree: &Tree) -> Vec<u32> {
        let mut reversed = Vec::with_capacity(self.variables.len());
        let mut is_placed = vec![false; self.variables.len()];
        let mut place = |bit: usize| {
            if !std::mem::replace(&mut is_placed[bit], true) {
                reversed.push(self.variables[bit]);
            }
        };
        let mut waiting = vec![tree.children.len() as u32 - 1];
        while let Some(node) = waiting.pop() {
            let [a, b] = tree.children[node as usize];
            if a == NONE {
                self.leaves[node].iter().for_each(|&bit| place(bit as usize));
                continue;
            }
            for word in 0..self.words {
                let mut ending = tree.shared(a)[word] & !tree.shared(node)[word];
                while ending != 0 {
                    place(word * 64 + ending.trailing_zeros() as usize);
                    ending &= ending - 1;
                }
            }
            waiting.extend([a, b]);
        }
        self.start.iter().chain(reversed.iter().rev()).copied().collect()
    }
}

impl Tree {
    #[inline(always)]
    fn shared(&self, node: u32) -> &[u64] {
        &self.shared[node as usize * self.words..][..self.words]
    }
}

/// The highest node above `node` so far.
fn top(tops: &mut [u32], mut node: u32) -> u32 {
    while tops[node as usize] != node {
        tops[node as usize] = tops[tops[node as usize] as usize];
        node = tops[node as usize];
    }
    node
}

/// The scopes that are left once `start` is eliminated, without those that others contain.
fn remaining_scopes(graph: &Graph, start: &[u32], rest: &[u32]) -> Vec<Vec<u32>> {
    let whole = Elimination::new(graph, [start, rest].concat());
    let first = start.len() as u32;
    let messages = whole.separators.iter().take(start.len()).filter(|s| s.first() >= Some(&first));
    let messages =
        messages.map(|steps| steps.iter().map(|&s| whole.order[s as usize]).collect_vec());
    let untouched =
        whole.scopes.iter().skip(start.len()).flatten().map(|&s| graph.scopes[s].to_vec());
    let mut kept: Vec<Vec<u32>> = Vec::new();
    let mut holders = vec![Vec::new(); graph.sizes.len()];
    for scope in messages.chain(untouched).sorted_by_key(|scope| std::cmp::Reverse(scope.len())) {
        let rarest =
            scope.iter().map(|&v| &holders[v as usize]).min_by_key(|holders| holders.len());
        let contains = |&other: &usize| scope.iter().all(|variable| kept[other].contains(variable));
        if !rarest.is_some_and(|holders: &Vec<usize>| holders.iter().any(contains)) {
            scope.iter().for_each(|&variable| holders[variable as usize].push(kept.len()));
            kept.push(scope);
        }
    }
    kept
}

/// Offers each inner node to swap one of its children with its sibling.
#[multiversion(targets("x86_64+avx2+popcnt+bmi2"))]
fn offer_moves(annealer: &Annealer, tree: &mut Tree, temperature: f32, rng: &mut cosym_core::Rng) {
    let words = tree.words;
    for node in annealer.leaves()..tree.children.len() - 1 {
        let random = rng.next_u64() as usize;
        let parent = tree.parents[node] as usize;
        let (side, sibling_side) =
            (random & 1, usize::from(tree.children[parent][0] == node as u32));
        let (stays, leaves) = (tree.children[node][1 - side], tree.children[node][side]);
        let enters = tree.children[parent][sibling_side];
        let lower = annealer.size(tree.shared(stays), tree.shared(enters));
        let upper = annealer.size(tree.shared(leaves), tree.shared(parent as u32));
        let growth =
            annealer.sum(lower, upper) - annealer.sum(tree.sizes[node], tree.sizes[parent]);
        if growth > temperature * annealer.exponentials[random >> 8 & 255] {
            continue;
        }
        for word in 0..words {
            let at = |node: u32| tree.shared[node as usize * words + word];
            tree.shared[node * words + word] =
                (at(stays) | at(enters)) & (at(leaves) | at(parent as u32));
        }
        (tree.sizes[node], tree.sizes[parent]) = (lower, upper);
        (tree.children[node][side], tree.children[parent][sibling_side]) = (enters, leaves);
        (tree.parents[enters as usize], tree.parents[leaves as usize]) =
            (node as u32, parent as u32);
    }
}
