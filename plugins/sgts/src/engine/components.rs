//! Connected components, as disjoint sets. A new edge joins two; after a removal all are found afresh.
//!
//! Where they are read only at sample times, or nothing is ever deleted, that is cheaper than a forest.

use super::connectivity::answer;
use crate::plan::Paths;
use crate::store::graph::{Graph, Node};
use crate::store::layout::{Field, Relation};

#[derive(Clone, Debug, Default)]
pub struct Components {
    /// [`Graph::removals`] when the sets were made, if they have been.
    removals: Option<u64>,
    /// By the numbers that nodes get with their first edge: the parent, or for a root, minus its size.
    parents: Vec<i32>,
    merges: u64,
    /// The size of the largest set that a merge has made.
    largest: u64,
    /// The ordered pairs of nodes that are in one set.
    joined_pairs: u64,
}

impl Components {
    fn is_current(&self, graph: &Graph, paths: &Paths) -> bool {
        self.removals == Some(graph.removals(&paths.types, &paths.relations))
    }

    pub fn edge_added(
        &mut self,
        graph: &mut Graph,
        paths: &Paths,
        relation: &Relation,
        ends: [Node; 2],
    ) {
        if self.is_current(graph, paths) {
            let [a, b] = [0, 1]
                .map(|side| self.root(graph, ends[side], paths.numbers[relation.types[side]]));
            self.merge(a, b);
        }
    }

    #[inline(always)]
    fn root(&mut self, graph: &mut Graph, node: Node, number: Field) -> usize {
        let Some(mut at) = (graph.get(node, number) as usize).checked_sub(1) else {
            self.parents.push(-1);
            graph.set(node, number, self.parents.len() as u64);
            return self.parents.len() - 1;
        };
        // The smaller set goes below the larger, so this takes few steps.
        while let Ok(parent) = usize::try_from(self.parents[at]) {
            at = parent;
        }
        at
    }

    /// Makes one set of those with these roots, and gives its root.
    #[inline(always)]
    fn merge(&mut self, a: usize, b: usize) -> usize {
        if a == b {
            return a;
        }
        let (large, small) = if self.parents[a] <= self.parents[b] { (a, b) } else { (b, a) };
        let [first, second] = [a, b].map(|root| u64::from(self.parents[root].unsigned_abs()));
        self.parents[large] += std::mem::replace(&mut self.parents[small], large as i32);
        self.merges += 1;
        self.largest = self.largest.max(first + second);
        self.joined_pairs += 2 * first * second;
        large
    }

    fn find_afresh(&mut self, graph: &mut Graph, paths: &Paths, relations: &[Relation]) {
        self.parents.clear();
        (self.merges, self.largest, self.joined_pairs) = (0, 0, 0);
        self.removals = Some(graph.removals(&paths.types, &paths.relations));
        paths.types.iter().for_each(|&node_type| graph.clear(node_type, paths.numbers[node_type]));
        for Relation { types, ports, .. } in
            paths.relations.iter().map(|&number| &relations[number])
        {
            for row in 0..graph.rows(types[0]).len() {
                let node = graph.rows(types[0])[row];
                let mut own = self.root(graph, node, paths.numbers[types[0]]);
                for link in graph.link_numbers(node, ports[0]) {
                    let far = self.root(graph, graph.link(link).node, paths.numbers[types[1]]);
                    own = self.merge(own, far);
                }
            }
        }
    }

    pub fn answer(&mut self, graph: &mut Graph, paths: &Paths, relations: &[Relation]) -> f64 {
        if !self.is_current(graph, paths) {
            self.find_afresh(graph, paths, relations);
        }
        let nodes: u64 = paths.types.iter().map(|&node_type| graph.count(node_type)).sum();
        answer(
            paths.question,
            nodes,
            [nodes - self.merges, self.largest.max(nodes.min(1)), self.joined_pairs],
        )
    }
}
