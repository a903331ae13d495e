//! One connected component, written so that components that are alike read the same.
//!
//! Nodes are ordered by colour refinement (Weisfeiler and Leman, 1968) and a breadth-first search.
//! That is canonical for trees and for nearly all other graphs. Where it is not, one species is counted
//! under two names, which costs time and changes no rate: a specimen always spells out its whole graph.

use super::graph::{Edge, Graph, Node};
use super::layout::{Layout, RelationId, TypeId};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Specimen {
    pub nodes: usize,
    pub edges: usize,
    /// For each node its type and attributes; then for each edge its relation, ends and attributes.
    words: Vec<u64>,
}

/// A part of a specimen, with the values of its declared attributes.
pub enum Element<'a> {
    Node(TypeId, &'a [u64]),
    /// Its ends are places among the nodes.
    Edge(RelationId, [usize; 2], &'a [u64]),
}

impl Specimen {
    pub fn size(&self) -> usize {
        self.nodes + self.edges
    }

    /// The nodes, and then the edges.
    pub fn elements<'a>(&'a self, layout: &'a Layout) -> impl Iterator<Item = Element<'a>> {
        let mut rest = &self.words[..];
        (0..self.size()).map(move |place| {
            let mut take = |count: usize| rest.split_off(..count).expect("it is whole");
            let kind = take(1)[0] as usize;
            if place < self.nodes {
                return Element::Node(kind, take(layout.types[kind].declared));
            }
            let ends = take(2);
            let ends = [ends[0] as usize, ends[1] as usize];
            Element::Edge(kind, ends, take(layout.relations[kind].declared))
        })
    }
}

/// An edge as seen from one end.
#[derive(Clone, Copy)]
struct Arc {
    /// A hash of its relation, its direction and its attributes.
    label: u64,
    to: usize,
    relation: RelationId,
    edge: Edge,
    /// Whether it is written down from this end.
    side: Side,
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Source,
    Target,
    Either,
}

/// The finaliser of SplitMix64. The order of nodes depends on it, so it must not vary between runs.
fn mix(hash: u64, value: u64) -> u64 {
    let mut bits = hash.rotate_left(23) ^ value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

fn node_values<'a>(
    graph: &'a Graph,
    layout: &'a Layout,
    (node_type, node): (TypeId, Node),
) -> impl Iterator<Item = u64> + 'a {
    let row = &layout.types[node_type];
    row.attributes[..row.declared].iter().map(move |it| graph.get(node, it.variable.field))
}

fn edge_values<'a>(
    graph: &'a Graph,
    layout: &Layout,
    relation: RelationId,
    edge: Edge,
) -> impl Iterator<Item = u64> + 'a {
    (0..layout.relations[relation].declared).map(move |place| graph.edge_word(edge, place))
}

/// Reads the components of one graph, each once.
#[derive(Clone, Default)]
pub struct ComponentReader {
    /// The last that was read.
    pub specimen: Specimen,
    /// By node: its place among the members of its component, plus one.
    places: Vec<u32>,
    members: Vec<(TypeId, Node)>,
    arcs: Vec<Arc>,
    /// Where the arcs of each member start, and then where the last end.
    starts: Vec<usize>,
    colours: Vec<u64>,
    spare: Vec<u64>,
    /// The members in their canonical order, and the place of each in that.
    order: Vec<usize>,
    ranks: Vec<usize>,
    lines: Vec<([u64; 3], u64, Edge)>,
}

impl ComponentReader {
    /// Forgets which nodes it has seen.
    pub fn begin(&mut self, graph: &Graph) {
        self.places = vec![0; graph.node_bound()];
    }

    pub fn has_read(&self, node: Node) -> bool {
        self.places[node as usize] != 0
    }

    /// The nodes of the last component, in the order of its specimen.
    pub fn nodes(&self) -> impl Iterator<Item = Node> {
        self.order.iter().map(|&member| self.members[member].1)
    }

    /// Reads the component of `start`, unless that has over `most` nodes and ends of edges.
    pub fn read(
        &mut self,
        graph: &Graph,
        layout: &Layout,
        start: (TypeId, Node),
        most: usize,
    ) -> Option<&Specimen> {
        self.gather(graph, layout, start, most)?;
        self.order.clear();
        self.ranks.clear();
        if self.members.len() == 1 {
            self.order.push(0);
            self.ranks.push(0);
        } else {
            self.colour(graph, layout);
            self.rank();
        }
        self.write(graph, layout);
        Some(&self.specimen)
    }

    fn gather(
        &mut self,
        graph: &Graph,
        layout: &Layout,
        start: (TypeId, Node),
        most: usize,
    ) -> Option<()> {
        self.members.clear();
        self.arcs.clear();
        self.starts.clear();
        self.members.push(start);
        self.places[start.1 as usize] = 1;
        while let Some(&(node_type, node)) = self.members.get(self.starts.len()) {
            self.starts.push(self.arcs.len());
            for &port in &layout.types[node_type].ports {
                let (links, number) = (graph.links(node, port), port.relation as usize);
                (self.members.len() + self.arcs.len() + links.len() <= most).then_some(())?;
                for link in links {
                    let relation = &layout.relations[number];
                    let place = &mut self.places[link.node as usize];
                    if *place == 0 {
                        self.members.push((relation.types[1 - link.side()], link.node));
                        *place = self.members.len() as u32;
                    }
                    let side = match link.side() {
                        _ if relation.ports[0] == relation.ports[1] => Side::Either,
                        0 => Side::Source,
                        _ => Side::Target,
                    };
                    let (to, edge) = (*place as usize - 1, link.edge());
                    let label = edge_values(graph, layout, number, edge)
                        .fold(mix(number as u64, side as u64), mix);
                    self.arcs.push(Arc { label, to, relation: number, edge, side });
                }
            }
        }
        self.starts.push(self.arcs.len());
        Some(())
    }

    /// Refines the members' colours by those of their neighbours, until that tells no more apart.
    fn colour(&mut self, graph: &Graph, layout: &Layout) {
        let own = |&member: &(TypeId, Node)| {
            node_values(graph, layout, member).fold(mix(0, member.0 as u64), mix)
        };
        self.colours.clear();
        self.colours.extend(self.members.iter().map(own));
        let mut known = 0;
        loop {
            self.spare.clone_from(&self.colours);
            self.spare.sort_unstable();
            self.spare.dedup();
            if self.spare.len() == self.members.len() || self.spare.len() <= known {
                return;
            }
            known = self.spare.len();
            self.spare.clear();
            for (colour, ends) in self.colours.iter().zip(self.starts.windows(2)) {
                let around = self.arcs[ends[0]..ends[1]].iter();
                let around = around.map(|arc| mix(arc.label, self.colours[arc.to]));
                self.spare.push(mix(*colour, around.fold(0, u64::wrapping_add)));
            }
            std::mem::swap(&mut self.colours, &mut self.spare);
        }
    }

    fn rank(&mut self) {
        const UNRANKED: usize = usize::MAX;
        let members = 0..self.members.len();
        let root = members.min_by_key(|&member| self.colours[member]).expect("it has a start");
        self.ranks.resize(self.members.len(), UNRANKED);
        self.ranks[root] = 0;
        self.order.push(root);
        for next in 0..self.members.len() {
            let member = self.order[next];
            let arcs = &mut self.arcs[self.starts[member]..self.starts[member + 1]];
            arcs.sort_by_key(|arc| (arc.label, self.colours[arc.to]));
            for arc in arcs {
                if self.ranks[arc.to] == UNRANKED {
                    self.ranks[arc.to] = self.order.len();
                    self.order.push(arc.to);
                }
            }
        }
    }

    fn write(&mut self, graph: &Graph, layout: &Layout) {
        let words = &mut self.specimen.words;
        words.clear();
        self.lines.clear();
        for (from, &member) in self.order.iter().enumerate() {
            words.push(self.members[member].0 as u64);
            words.extend(node_values(graph, layout, self.members[member]));
            for arc in &self.arcs[self.starts[member]..self.starts[member + 1]] {
                let to = self.ranks[arc.to];
                if arc.side == Side::Source || arc.side == Side::Either && from <= to {
                    let head = [arc.relation, from, to].map(|number| number as u64);
                    self.lines.push((head, arc.label, arc.edge));
                }
            }
        }
        self.lines.sort_unstable();
        for &(head, _, edge) in &self.lines {
            words.extend(head);
            words.extend(edge_values(graph, layout, head[0] as usize, edge));
        }
        (self.specimen.nodes, self.specimen.edges) = (self.order.len(), self.lines.len());
    }
}
