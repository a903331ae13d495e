//! Distances along the edges, from the nearest of some nodes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cosym_core::{CompressedRows, Topology};
use foldhash::HashMap;

/// Dijkstra's forest of shortest paths, to which roots can be added one by one.
#[derive(Clone)]
pub struct ShortestPathForest<'a> {
    edges: &'a [[u32; 2]],
    lengths: Vec<f64>,
    /// For each node, its edges.
    pub incident: CompressedRows,
    /// For each node, how far the nearest root is.
    pub distances: Vec<f64>,
    /// For each node, the last edge on the way from that root.
    pub via: Vec<Option<u32>>,
}

impl<'a> ShortestPathForest<'a> {
    /// A forest without roots. No length may be negative.
    pub fn new(topology: &'a Topology, lengths: Vec<f64>) -> ShortestPathForest<'a> {
        let (edges, nodes) = (&topology.edges[..], topology.nodes);
        let touching = (0..).zip(edges).flat_map(|(edge, ends)| ends.map(|node| [node, edge]));
        let incident = CompressedRows::group(nodes, touching);
        ShortestPathForest {
            edges,
            lengths,
            incident,
            distances: vec![f64::INFINITY; nodes],
            via: vec![None; nodes],
        }
    }

    /// The end of an edge that is not `node`.
    pub fn other(&self, edge: u32, node: u32) -> u32 {
        let [a, b] = self.edges[edge as usize];
        a ^ b ^ node
    }

    /// The length of all edges together.
    pub fn total_length(&self) -> f64 {
        self.lengths.iter().sum()
    }

    /// The root that is nearest to a node.
    pub fn root_of(&self, mut node: u32) -> u32 {
        while let Some(edge) = self.via[node as usize] {
            node = self.other(edge, node);
        }
        node
    }

    /// Makes a root of a node, and updates the distances of those that are nearer to it.
    pub fn add_root(&mut self, root: u32) {
        (self.distances[root as usize], self.via[root as usize]) = (0.0, None);
        let mut queue = BinaryHeap::from([Reverse((0, root))]);
        while let Some(Reverse((bits, node))) = queue.pop() {
            for &edge in &self.incident[node] {
                let (next, distance) =
                    (self.other(edge, node), f64::from_bits(bits) + self.lengths[edge as usize]);
                if distance < self.distances[next as usize] {
                    (self.distances[next as usize], self.via[next as usize]) =
                        (distance, Some(edge));
                    queue.push(Reverse((distance.to_bits(), next)));
                }
            }
        }
    }

    /// The nodes within `radius` of one, with their distances from it. The roots play no part.
    pub fn around(&self, centre: u32, radius: f64) -> HashMap<u32, f64> {
        let (mut found, mut queue) = (HashMap::default(), BinaryHeap::from([Reverse((0, centre))]));
        while let Some(Reverse((bits, node))) = queue.pop() {
            let distance = f64::from_bits(bits);
            if distance <= radius && !found.contains_key(&node) {
                found.insert(node, distance);
                let step = |&edge: &u32| {
                    ((distance + self.lengths[edge as usize]).to_bits(), self.other(edge, node))
                };
                queue.extend(self.incident[node].iter().map(step).map(Reverse));
            }
        }
        found
    }

    /// Makes a root of the one among `choices` that is farthest from all roots, unless all are roots.
    pub fn add_farthest(&mut self, choices: &[u32]) -> Option<u32> {
        let distance = |node: &u32| self.distances[*node as usize];
        let others = choices.iter().copied().filter(|node| distance(node) > 0.0);
        let farthest = others.max_by(|a, b| distance(a).total_cmp(&distance(b)))?;
        self.add_root(farthest);
        Some(farthest)
    }
}
