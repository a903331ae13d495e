//! The simple undirected graph under a topology, and its local measures.

use cosym_core::CompressedRows;
use petgraph::unionfind::UnionFind;

/// An undirected graph without loops or parallel edges.
#[derive(Clone, Debug)]
pub struct SimpleGraph {
    neighbours: CompressedRows,
}

impl SimpleGraph {
    /// One edge for each pair of distinct nodes that `edges` joins, in either direction.
    pub fn new(nodes: usize, edges: impl Iterator<Item = [u32; 2]> + Clone) -> SimpleGraph {
        let both_ways = edges.filter(|[a, b]| a != b).flat_map(|[a, b]| [[a, b], [b, a]]);
        let mut neighbours = CompressedRows::group(nodes, both_ways);
        neighbours.sort_and_dedup();
        SimpleGraph { neighbours }
    }

    /// Each node's neighbours, in rising order.
    pub fn neighbours(&self) -> &CompressedRows {
        &self.neighbours
    }

    /// How many nodes it has.
    pub fn nodes(&self) -> usize {
        self.neighbours.len()
    }

    /// How many edges it has.
    pub fn edges(&self) -> usize {
        self.neighbours.items().len() / 2
    }

    /// Each node's number of neighbours.
    pub fn degrees(&self) -> impl ExactSizeIterator<Item = usize> + Clone {
        self.neighbours.iter().map(<[u32]>::len)
    }

    /// How many nodes have each degree, from 0 to the largest.
    pub fn degree_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.degrees().max().map_or(0, |largest| largest + 1)];
        self.degrees().for_each(|degree| counts[degree] += 1);
        counts
    }

    /// The nodes of each connected component.
    pub fn components(&self) -> CompressedRows {
        let mut sets = UnionFind::new(self.nodes());
        for [a, b] in self.neighbours.pairs().filter(|[a, b]| a < b) {
            sets.union(a, b);
        }
        let leaders = sets.into_labeling();
        let by_leader = CompressedRows::group(
            self.nodes(),
            leaders.iter().zip(0..).map(|(&l, node)| [l, node]),
        );
        by_leader
            .iter()
            .filter(|nodes| !nodes.is_empty())
            .map(|nodes| nodes.iter().copied())
            .collect()
    }

    /// How many triangles each node is in. Time is O(edges^1.5) at worst, whatever the hubs.
    pub fn triangles(&self) -> Vec<u64> {
        // Each edge is kept at its end of lower degree, so that no list is long.
        let degrees: Vec<u32> = self.degrees().map(|degree| degree as u32).collect();
        let rank = |node: u32| (degrees[node as usize], node);
        let mut upward = CompressedRows::default();
        for (node, neighbours) in (0..).zip(self.neighbours.iter()) {
            upward.push(neighbours.iter().copied().filter(|&other| rank(other) > rank(node)));
        }
        let mut triangles = vec![0; self.nodes()];
        let mut is_marked = vec![false; self.nodes()];
        for (first, higher) in upward.iter().enumerate().filter(|(_, higher)| higher.len() > 1) {
            higher.iter().for_each(|&node| is_marked[node as usize] = true);
            for &second in higher {
                for &third in upward[second].iter().filter(|&&third| is_marked[third as usize]) {
                    for node in [first, second as usize, third as usize] {
                        triangles[node] += 1;
                    }
                }
            }
            higher.iter().for_each(|&node| is_marked[node as usize] = false);
        }
        triangles
    }

    /// The mean local clustering coefficient. A node of degree below 2 counts as 0.
    pub fn clustering(&self) -> f64 {
        let local =
            self.triangles().into_iter().zip(self.degrees()).filter(|&(closed, _)| closed > 0);
        let shares =
            local.map(|(closed, degree)| 2.0 * closed as f64 / (degree * (degree - 1)) as f64);
        shares.fold(0.0, |sum, share| sum + share) / self.nodes() as f64
    }

    /// Pearson's correlation of the degrees at the two ends of an edge; NaN if they never vary.
    pub fn assortativity(&self) -> f64 {
        let degree = |node: u32| self.neighbours[node].len() as f64;
        let ends = self.neighbours.items();
        let mean = ends.iter().map(|&node| degree(node)).sum::<f64>() / ends.len() as f64;
        let deviations = self.neighbours.pairs().map(|pair| pair.map(|node| degree(node) - mean));
        let (covariance, variance) =
            deviations.fold((0.0, 0.0), |(c, v), [a, b]| (c + a * b, v + a * a));
        covariance / variance
    }
}
