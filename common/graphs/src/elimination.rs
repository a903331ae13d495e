//! Elimination of nodes, which triangulates a graph. A [`FillGraph`] chooses an order greedily, and
//! [`SymbolicElimination`] finds the cliques of a given one.

mod clique;
mod fill;
mod symbolic;

pub use fill::FillGraph;
pub use symbolic::{Clique, SymbolicElimination};

/// [`min_fill_width`] gives up at a node with more neighbours than this.
pub const WIDEST: usize = 2000;

impl FillGraph {
    /// Eliminates the `nodes`: always the one of least `cost`, and then of least number. `visit`
    /// sees each just before it goes, and can stop the work with an error.
    pub fn eliminate_cheapest<E>(
        &mut self,
        nodes: impl Iterator<Item = u32>,
        cost: impl Fn(&FillGraph, u32) -> u64,
        mut visit: impl FnMut(&FillGraph, u32) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut queue = Queue::new(self.nodes.len(), nodes.map(|node| (node, cost(self, node))));
        while let Some(node) = queue.pop() {
            visit(self, node)?;
            self.eliminate(node);
            self.changed().iter().for_each(|&other| queue.set(other, cost(self, other)));
        }
        Ok(())
    }
}

/// The most neighbours that a node has when its turn comes, in the order of least fill, then least
/// degree, then least number. `None` if that is over [`WIDEST`].
///
/// The graph is what `add_edges` makes of so many `nodes`.
pub fn min_fill_width(nodes: usize, add_edges: impl FnOnce(&mut FillGraph)) -> Option<usize> {
    min_fill_order(nodes, add_edges, |_| {})
}

/// As [`min_fill_width`], and tells `visit` of each node in its turn.
pub fn min_fill_order(
    nodes: usize,
    add_edges: impl FnOnce(&mut FillGraph),
    mut visit: impl FnMut(u32),
) -> Option<usize> {
    let mut graph = FillGraph::new(std::iter::repeat_n([1, 1], nodes));
    add_edges(&mut graph);
    let cost = |graph: &FillGraph, node| {
        graph.fill(node).min(u64::from(u32::MAX - 1)) << 32 | graph.clique_size(node)
    };
    let mut width = 0;
    let outcome = graph.eliminate_cheapest(0..nodes as u32, cost, |graph, node| {
        visit(node);
        width = width.max(graph.clique_size(node) as usize - 1);
        if width > WIDEST { Err(()) } else { Ok(()) }
    });
    outcome.ok().map(|()| width)
}

/// A tournament tree: leaves hold the nodes' costs, and each parent the lesser of its children.
struct Queue(Vec<u64>);

impl Queue {
    const GONE: u64 = u64::MAX;

    fn new(nodes: usize, costs: impl Iterator<Item = (u32, u64)>) -> Queue {
        let leaves = nodes.next_power_of_two();
        let mut tree = vec![Queue::GONE; 2 * leaves];
        costs.for_each(|(node, cost)| tree[leaves + node as usize] = cost);
        for parent in (1..leaves).rev() {
            tree[parent] = tree[2 * parent].min(tree[2 * parent + 1]);
        }
        Queue(tree)
    }

    #[inline]
    fn set(&mut self, node: u32, mut cost: u64) {
        let mut at = self.0.len() / 2 + node as usize;
        while at > 0 && self.0[at] != cost {
            self.0[at] = cost;
            cost = cost.min(self.0[at ^ 1]);
            at /= 2;
        }
    }

    /// Takes out the first of the cheapest.
    #[inline]
    fn pop(&mut self) -> Option<u32> {
        let least = Some(self.0[1]).filter(|&least| least != Queue::GONE)?;
        let (mut at, leaves) = (1, self.0.len() / 2);
        while at < leaves {
            at = 2 * at + usize::from(self.0[2 * at] != least);
        }
        let node = (at - leaves) as u32;
        self.set(node, Queue::GONE);
        Some(node)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use itertools::Itertools;
    use rand::RngExt;

    use super::*;
    use cosym_core::Seed;

    /// Eliminates by least fill, and counts the fills anew at every step.
    fn check_against_recounts(weights: &[u32], edges: &[[u32; 2]]) {
        let mut graph = FillGraph::new(weights.iter().map(|&weight| [weight, 1]));
        let mut around = vec![BTreeSet::new(); weights.len()];
        let mut joined = vec![vec![false; weights.len()]; weights.len()];
        for &[a, b] in edges.iter().filter(|[a, b]| a != b) {
            graph.add_clique(&[a, b]);
            for (a, b) in [(a, b), (b, a)] {
                around[a as usize].insert(b as usize);
                joined[a as usize][b as usize] = true;
            }
        }
        let mut left: BTreeSet<usize> = (0..weights.len()).collect();
        let check = |graph: &FillGraph, chosen: u32| {
            let fills = left.iter().map(|&node| {
                let pairs = around[node].iter().tuple_combinations();
                let apart = pairs.filter(|&(&a, &b)| !joined[a][b]);
                let fill: u64 = apart.map(|(&a, &b)| u64::from(weights[a] * weights[b])).sum();
                assert_eq!(graph.fill(node as u32), fill);
                assert_eq!(graph.clique_size(node as u32), 1 + around[node].len() as u64);
                (fill, node)
            });
            let (_, node) = fills.min().unwrap();
            assert_eq!(chosen as usize, node);
            let clique = std::mem::take(&mut around[node]);
            for &a in &clique {
                around[a].remove(&node);
                around[a].extend(clique.iter().filter(|&&b| b != a));
                clique.iter().for_each(|&b| joined[a][b] = true);
            }
            left.remove(&node);
            Ok::<(), ()>(())
        };
        graph.eliminate_cheapest(0..weights.len() as u32, FillGraph::fill, check).unwrap();
        assert!(left.is_empty());
    }

    #[test]
    fn updated_fills_equal_recounted_ones() {
        let small = (0..200).map(|seed| (seed, 1 + seed as u32 % 40, seed % 5));
        for (seed, nodes, density) in small.chain([(0, 160, 10), (1, 110, 25), (3, 190, 25)]) {
            let mut rng = Seed(seed).rng();
            let heaviest = 1 + seed as u32 % 3;
            let weights = (0..nodes).map(|_| rng.random_range(1..=heaviest)).collect_vec();
            let mut end = || rng.random_range(0..nodes);
            let edges = (0..u64::from(nodes) * density).map(|_| [end(), end()]).collect_vec();
            check_against_recounts(&weights, &edges);
        }
    }

    #[test]
    fn so_they_do_beside_hubs() {
        let ring = (2..700).map(|node| [node, 2 + (node - 1) % 698]);
        let spokes = (2..700).flat_map(|node| [[node % 3 / 2, node], [node % 5 / 4 * 2 + 1, node]]);
        let weights = (0..700).map(|node| 1 + node % 7 / 6).collect_vec();
        check_against_recounts(&weights, &ring.chain(spokes).collect_vec());
    }
}
