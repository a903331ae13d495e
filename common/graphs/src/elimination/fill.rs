//! A graph from which nodes are eliminated, and which always knows the fill of each.

use foldhash::HashSet;

use super::clique::{self, GONE, NOWHERE, Neighbourhood};

/// How many neighbours a node has room for at first.
const ROOM: usize = 8;

#[derive(Clone, Copy, Default)]
pub(super) struct Node {
    /// Its stretch of the pool. It may still list eliminated nodes, which are dropped when read.
    pub start: usize,
    pub listed: u32,
    room: u32,
    pub weight: u32,
    size: u32,
    /// The sums of its neighbours' weights and sizes.
    pub weight_around: u64,
    size_around: u64,
    pub fill: u64,
    is_in_table: bool,
}

/// An undirected graph in the course of elimination.
///
/// A node's *fill* is the sum, over the pairs of its neighbours that are not joined, of the product
/// of their *weights*. Each node also has a *size*, which is only summed.
pub struct FillGraph {
    pub(super) nodes: Vec<Node>,
    pub(super) pool: Vec<u32>,
    /// Each node's index in the neighbourhood, or else [`GONE`] or [`NOWHERE`].
    pub(super) places: Vec<u32>,
    /// The edges from the nodes that have too many to search.
    table: HashSet<[u32; 2]>,
    /// It is taken out while in use.
    neighbourhood: Option<Box<Neighbourhood>>,
    changed: Vec<u32>,
}

impl FillGraph {
    /// Nodes of these `[weight, size]`, without edges.
    pub fn new(nodes: impl Iterator<Item = [u32; 2]>) -> FillGraph {
        let nodes = nodes.enumerate().map(|(number, [weight, size])| Node {
            start: number * ROOM,
            room: ROOM as u32,
            weight,
            size,
            ..Node::default()
        });
        let nodes: Vec<Node> = nodes.collect();
        FillGraph {
            pool: vec![0; nodes.len() * ROOM],
            places: vec![NOWHERE; nodes.len()],
            nodes,
            table: HashSet::default(),
            neighbourhood: None,
            changed: Vec::with_capacity(2 * ROOM),
        }
    }

    /// What eliminating `node` would add.
    #[inline]
    pub fn fill(&self, node: u32) -> u64 {
        self.nodes[node as usize].fill
    }

    /// The sum of the sizes of `node` and its neighbours.
    #[inline]
    pub fn clique_size(&self, node: u32) -> u64 {
        let Node { size, size_around, .. } = self.nodes[node as usize];
        size_around + u64::from(size)
    }

    /// Whether `node` has been eliminated.
    #[inline]
    pub fn is_gone(&self, node: u32) -> bool {
        self.places[node as usize] == GONE
    }

    #[inline]
    fn list(&self, node: u32) -> &[u32] {
        let Node { start, listed, .. } = self.nodes[node as usize];
        &self.pool[start..][..listed as usize]
    }

    /// The neighbours that `node` has now, in no order.
    pub fn neighbours(&self, node: u32) -> impl Iterator<Item = u32> {
        self.list(node).iter().copied().filter(|&other| !self.is_gone(other))
    }

    /// Whether there is an edge between two nodes that are left.
    pub fn are_joined(&self, a: u32, b: u32) -> bool {
        match self.nodes[a as usize].is_in_table {
            true => self.table.contains(&[a, b]),
            false => self.list(a).contains(&b),
        }
    }

    /// Joins the `members`, which must be distinct, to one another.
    pub fn add_clique(&mut self, members: &[u32]) {
        let mut changed = std::mem::take(&mut self.changed);
        members.clone_into(&mut changed);
        self.complete(&mut changed);
        self.changed = changed;
    }

    /// Removes `node`, and joins its neighbours to one another. [`FillGraph::changed`] tells where.
    pub fn eliminate(&mut self, node: u32) {
        let mut changed = std::mem::take(&mut self.changed);
        changed.clear();
        changed.extend(self.neighbours(node));
        let (count, gone) = (changed.len(), self.nodes[node as usize]);
        self.places[node as usize] = GONE;
        for &neighbour in &changed {
            let other = &mut self.nodes[neighbour as usize];
            other.weight_around -= u64::from(gone.weight);
            other.size_around -= u64::from(gone.size);
        }
        if gone.fill > 0 {
            self.complete(&mut changed);
        }
        for &neighbour in &changed[..count] {
            let other = &mut self.nodes[neighbour as usize];
            let outside = other.weight_around + u64::from(other.weight) - gone.weight_around;
            other.fill -= u64::from(gone.weight) * outside;
        }
        self.changed = changed;
    }

    /// The nodes whose fill or clique the latest elimination has changed.
    pub fn changed(&self) -> &[u32] {
        &self.changed
    }

    fn complete(&mut self, changed: &mut Vec<u32>) {
        if changed.len() > 1 {
            let mut neighbourhood = self.neighbourhood.take().unwrap_or_default();
            clique::complete(self, &mut neighbourhood, changed);
            self.neighbourhood = Some(neighbourhood);
        }
    }

    /// Adds one direction of an edge, and leaves the fills alone.
    #[inline(always)]
    pub(super) fn push(&mut self, node: u32, other: u32) {
        let Node { weight, size, .. } = self.nodes[other as usize];
        let this = &mut self.nodes[node as usize];
        if this.listed == this.room {
            let start = std::mem::replace(&mut this.start, self.pool.len());
            self.pool.extend_from_within(start..start + this.listed as usize);
            this.room *= 3;
            self.pool.resize(this.start + this.room as usize, 0);
        }
        self.pool[this.start + this.listed as usize] = other;
        this.listed += 1;
        this.weight_around += u64::from(weight);
        this.size_around += u64::from(size);
        if this.is_in_table {
            self.table.insert([node, other]);
        }
    }

    /// Makes [`FillGraph::are_joined`] quick for `node`, however many neighbours it has.
    pub(super) fn tabulate(&mut self, node: u32) {
        if !std::mem::replace(&mut self.nodes[node as usize].is_in_table, true) {
            let edges: Vec<_> = self.neighbours(node).map(|other| [node, other]).collect();
            self.table.extend(edges);
        }
    }
}
