//! Shortest paths, by breadth-first search from many sources at once.
//!
//! Each source owns one bit of a node's words, so one pass over an edge serves all the sources that
//! reach it at the same distance.

use std::collections::VecDeque;

use cosym_core::progress::Progress;
use cosym_core::{CompressedRows, Seed};
use foldhash::HashMap;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use crate::SimpleGraph;

const WORDS: usize = 4;
const SOURCES_PER_PASS: usize = 64 * WORDS;

/// Components with more nodes are searched from a sample of sources, as all pairs take too long.
pub const LARGEST_EXACT: usize = 100_000;

/// How many sources that sample has.
pub const SAMPLED_SOURCES: usize = 2 * SOURCES_PER_PASS;

/// With fewer nodes than this at each distance, sources share too few steps to be worth joining.
const NARROW: usize = 12;

type Sources = [u64; WORDS];

/// Distances between the distinct nodes of the largest component.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Distances {
    /// The mean; NaN if there is no pair.
    pub mean: f64,
    /// The greatest.
    pub longest: u64,
    /// Whether every node was a source. If not, `mean` is an estimate and `longest` a lower bound.
    pub is_exact: bool,
}

impl SimpleGraph {
    /// Measures the largest component: the first, if several are as large.
    pub fn distances(&self) -> Distances {
        self.distances_from(LARGEST_EXACT)
    }

    /// As [`SimpleGraph::distances`], but from a sample if the component has over `exact` nodes.
    pub fn distances_from(&self, exact: usize) -> Distances {
        let components = self.components();
        let largest = components.iter().min_by_key(|nodes| (usize::MAX - nodes.len(), nodes[0]));
        let mut sources = largest.unwrap_or_default().to_vec();
        let (size, is_exact) = (sources.len(), sources.len() <= exact.max(SAMPLED_SOURCES));
        let mut sources = match is_exact {
            true => in_patches(self.neighbours(), &sources),
            false => sources.partial_shuffle(&mut Seed(0).rng(), SAMPLED_SOURCES).0.to_vec(),
        };
        let pairs = sources.len() as f64 * (size as f64 - 1.0);
        let depth = search_singly(self.neighbours(), &sources[..size.min(1)]).1 as usize;
        let search = if size < NARROW * depth { search_singly } else { search };
        let alike =
            take_alike(self.neighbours(), &mut sources).into_par_iter().map(|(one, count)| {
                let (total, longest) = search_singly(self.neighbours(), &[one]);
                (total * count, longest)
            });
        let progress = Progress::start("shortest paths", sources.len());
        let (total, longest) = (sources.par_chunks(SOURCES_PER_PASS))
            .map(|sources| search(self.neighbours(), sources))
            .inspect(|_| progress.advance(SOURCES_PER_PASS))
            .chain(alike)
            .reduce(|| (0, 0), |a, b| (a.0 + b.0, a.1.max(b.1)));
        Distances { mean: total as f64 / pairs, longest, is_exact }
    }
}

/// Takes out of `sources` the large groups that have the same neighbours, as the tips of a star do.
/// Gives one node of each group, and its size: the others have the same distances.
fn take_alike(neighbours: &CompressedRows, sources: &mut Vec<u32>) -> Vec<(u32, u64)> {
    let is_hub = |&node: &u32| neighbours[node].len() >= SOURCES_PER_PASS;
    let mut groups = HashMap::<&[u32], Vec<u32>>::default();
    for &source in sources.iter().filter(|&&source| neighbours[source].iter().all(is_hub)) {
        groups.entry(&neighbours[source]).or_default().push(source);
    }
    groups.retain(|_, group| group.len() >= SOURCES_PER_PASS);
    if !groups.is_empty() {
        sources.retain(|&source| !groups.contains_key(&neighbours[source]));
    }
    groups.into_values().map(|group| (group[0], group.len() as u64)).collect()
}

/// The nodes of a component, in runs that lie close together. Sources that are close reach a node at
/// few different distances, so their pass is short even where paths are long, as in a street map.
fn in_patches(neighbours: &CompressedRows, component: &[u32]) -> Vec<u32> {
    let mut is_taken = vec![false; neighbours.len()];
    let mut order = Vec::with_capacity(component.len());
    // Each patch starts at the edge of an earlier one, so that few gaps are left between them.
    let mut starts: Vec<u32> = component.iter().copied().take(1).collect();
    while let Some(start) = starts.pop() {
        let mut queue = VecDeque::from([start]);
        while let Some(node) = queue.pop_front() {
            if !std::mem::replace(&mut is_taken[node as usize], true) {
                order.push(node);
                queue.extend(neighbours[node].iter().filter(|&&next| !is_taken[next as usize]));
                if order.len() % SOURCES_PER_PASS == 0 {
                    starts.extend(queue.drain(..).rev());
                }
            }
        }
    }
    order
}

/// As [`search`], from one source at a time.
fn search_singly(neighbours: &CompressedRows, sources: &[u32]) -> (u64, u64) {
    let (mut reached_from, mut queue) =
        (vec![u32::MAX; neighbours.len()], vec![0; neighbours.len()]);
    let (mut total, mut longest) = (0, 0);
    for &source in sources {
        (reached_from[source as usize], queue[0]) = (source, source);
        let (mut start, mut end, mut distance) = (0, 1, 0);
        while start < end {
            let level = std::mem::replace(&mut start, end)..end;
            total += level.len() as u64 * distance;
            for place in level {
                for &next in &neighbours[queue[place]] {
                    if reached_from[next as usize] != source {
                        (reached_from[next as usize], queue[end]) = (source, next);
                        end += 1;
                    }
                }
            }
            distance += 1;
        }
        longest = longest.max(distance - 1);
    }
    (total, longest)
}

/// The sum and the greatest of the distances from `sources` to all the nodes that they reach.
#[multiversion::multiversion(targets("x86_64+avx2+popcnt"))]
fn search(neighbours: &CompressedRows, sources: &[u32]) -> (u64, u64) {
    const NONE: Sources = [0; WORDS];
    let mut seen = vec![NONE; neighbours.len()];
    let mut arriving = vec![NONE; neighbours.len()];
    // One bit for each node at which something is arriving. Reading these in order keeps the
    // passes over memory sequential.
    let mut is_touched = vec![0_u64; neighbours.len().div_ceil(64)];
    for (bit, &source) in sources.iter().enumerate() {
        arriving[source as usize][bit / 64] = 1 << (bit % 64);
        is_touched[source as usize / 64] |= 1 << (source % 64);
    }
    let mut frontier: Vec<(u32, Sources)> = Vec::new();
    // The words of `is_touched` that may have a bit set.
    let mut words: Vec<usize> = (0..is_touched.len()).collect();
    let (mut total, mut distance) = (0, 0);
    loop {
        frontier.clear();
        let mut found = 0;
        for &word in &words {
            let touched = &mut is_touched[word];
            while *touched != 0 {
                let node = word * 64 + touched.trailing_zeros() as usize;
                *touched &= *touched - 1;
                let (arrived, known) = (std::mem::take(&mut arriving[node]), seen[node]);
                let fresh: Sources = std::array::from_fn(|i| arrived[i] & !known[i]);
                if fresh != NONE {
                    seen[node] = std::array::from_fn(|i| known[i] | fresh[i]);
                    found += fresh.iter().map(|bits| u64::from(bits.count_ones())).sum::<u64>();
                    frontier.push((node as u32, fresh));
                }
            }
        }
        if found == 0 {
            return (total, distance - 1);
        }
        total += found * distance;
        distance += 1;
        // Along a chain the frontier is a few nodes, and there are as many steps as nodes.
        words.clear();
        match 4 * frontier.len() < is_touched.len() {
            true => words.extend(
                frontier
                    .iter()
                    .flat_map(|(node, _)| &neighbours[*node])
                    .map(|&next| next as usize / 64),
            ),
            false => words.extend(0..is_touched.len()),
        }
        for (node, fresh) in &frontier {
            for &next in &neighbours[*node] {
                let there = &mut arriving[next as usize];
                *there = std::array::from_fn(|i| there[i] | fresh[i]);
                is_touched[next as usize / 64] |= 1 << (next % 64);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_distances_in_two_joined_stars_have_their_closed_form() {
        let tips = 700;
        let edges = (2..2 + 2 * tips).map(|tip| [tip % 2, tip]).chain([[0, 1]]);
        let found = SimpleGraph::new(2 + 2 * tips as usize, edges).distances();
        let tips = f64::from(tips);
        let (from_hub, from_tip) = (1.0 + 3.0 * tips, 1.0 + 5.0 * tips);
        let mean = (from_hub + tips * from_tip) / ((1.0 + tips) * (1.0 + 2.0 * tips));
        assert!(found.longest == 3 && (found.mean - mean).abs() < 1e-9, "{found:?}");
    }

    /// Narrow strips are searched singly, and wide ones in patches.
    #[test]
    fn the_distances_in_a_grid_have_their_closed_form() {
        for (width, length) in [(1, 700), (3, 300), (40, 90), (20, 900)] {
            let nodes = width * length;
            let along = (width..nodes).map(|node| [node - width, node]);
            let across = (0..nodes).filter(|node| node % width > 0).map(|node| [node - 1, node]);
            let found = SimpleGraph::new(nodes as usize, along.chain(across)).distances();
            assert_eq!(found.longest, u64::from(width + length - 2));
            assert!((found.mean - f64::from(width + length) / 3.0).abs() < 1e-9, "{found:?}");
        }
    }
}
