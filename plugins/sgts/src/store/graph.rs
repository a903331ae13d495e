//! The graph that is rewritten. Adding and removing an edge or a bare node take constant time.

use std::ops::Range;

use prefetch_index::prefetch_index;

use super::layout::{Field, Layout, Port, Relation, TypeId};

/// Where a node's row starts. It is used again after the node is removed.
pub type Node = u32;

/// The number of an edge. It is used again after the edge is removed.
pub type Edge = u32;

const REMOVED: u32 = u32::MAX;

/// An edge as seen from one of its ends.
#[derive(Clone, Copy, Debug, Default)]
pub struct Link {
    /// The other end.
    pub node: Node,
    /// Twice the edge, plus the side from which it is seen.
    half: u32,
}

impl Link {
    #[inline(always)]
    pub fn edge(self) -> Edge {
        self.half >> 1
    }

    #[inline(always)]
    pub fn side(self) -> usize {
        (self.half & 1) as usize
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Ends {
    pub nodes: [Node; 2],
    /// Where the edge is in the list of each node.
    pub places: [u32; 2],
}

/// A port's word: a list in a block of `1 << class` links.
#[derive(Clone, Copy)]
struct List {
    start: u32,
    len: u32,
    class: u32,
}

impl List {
    #[inline(always)]
    fn unpack(word: u64) -> List {
        let (low, bits) = (word as u32, Port::DEGREE_BITS);
        List { start: (word >> 32) as u32, len: low & ((1 << bits) - 1), class: low >> bits }
    }

    #[inline(always)]
    fn pack(self) -> u64 {
        u64::from(self.start) << 32 | u64::from(self.class << Port::DEGREE_BITS | self.len)
    }
}

#[derive(Clone, Debug, Default)]
struct Population {
    /// Every row, in use or not.
    rows: Vec<Node>,
    free: Vec<Node>,
    count: u64,
    removals: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Graph {
    words: Vec<u64>,
    populations: Vec<Population>,
    links: Vec<Link>,
    /// The unused blocks of `links`, by class.
    free_blocks: [Vec<u32>; 32],
    edges: Vec<Ends>,
    free_edges: Vec<Edge>,
    /// The attributes of the edges that have any, with so many words for each edge.
    edge_words: Vec<u64>,
    edge_width: usize,
    has_lost_edges: bool,
    /// For each relation, how many edges have been added and how many removed.
    relation_changes: Vec<[u64; 2]>,
    /// While set, the ids of what is removed wait here and are not used again.
    held: Option<Vec<(Option<TypeId>, u32)>>,
    serial: u64,
    size: u64,
}

/// A list that doubles is copied each time, and the allocator keeps the old copies for a while. So a
/// large one takes a long stride at once, which costs no memory until it is written to.
#[inline(always)]
fn make_room<T>(list: &mut Vec<T>, more: usize) {
    const LARGE: usize = 1 << 20;
    const STRIDE: usize = 256 << 20;
    if list.capacity() - list.len() < more && size_of_val(&list[..]) >= LARGE {
        list.reserve(more.max(STRIDE / size_of::<T>()));
    }
}

impl Graph {
    /// The most nodes and edges that the ids and degrees have bits for.
    pub const LARGEST: u64 = 130_000_000;

    pub fn new(layout: &Layout) -> Graph {
        Graph {
            populations: vec![Population::default(); layout.types.len()],
            relation_changes: vec![[0; 2]; layout.relations.len()],
            edge_width: layout.relations.iter().map(|it| it.attributes.len()).max().unwrap_or(0),
            ..Graph::default()
        }
    }

    /// How many nodes and edges there are.
    #[inline]
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Whether the rows are close to using up the ids.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.words.len() > u32::MAX as usize / 2
    }

    pub fn count(&self, node_type: TypeId) -> u64 {
        self.populations[node_type].count
    }

    pub fn edge_count(&self, relation: usize) -> u64 {
        let [added, removed] = self.relation_changes[relation];
        added - removed
    }

    /// The nodes of a type, and among them rows that are not in use.
    #[inline]
    pub fn rows(&self, node_type: TypeId) -> &[Node] {
        &self.populations[node_type].rows
    }

    pub fn nodes_of(&self, node_type: TypeId) -> impl Iterator<Item = Node> {
        self.rows(node_type).iter().copied().filter(|&node| self.is_alive(node))
    }

    /// All nodes, type by type.
    pub fn nodes(&self) -> impl Iterator<Item = (TypeId, Node)> {
        (0..self.populations.len()).flat_map(|own| self.nodes_of(own).map(move |node| (own, node)))
    }

    /// All ids of nodes are less than this.
    pub fn node_bound(&self) -> usize {
        self.words.len()
    }

    /// The [`Field::SERIAL`] of the next node that is added.
    pub fn next_serial(&self) -> u64 {
        self.serial
    }

    pub fn set_next_serial(&mut self, serial: u64) {
        self.serial = serial;
    }

    /// Lets a graph that has become empty give out ids and serial numbers as a new one does.
    pub fn restart(&mut self) {
        debug_assert_eq!(self.size, 0);
        for population in &mut self.populations {
            population.rows.clear();
            population.free.clear();
        }
        self.words.clear();
        self.edges.clear();
        self.free_edges.clear();
        self.serial = 0;
    }

    /// How many members these types and relations have lost.
    #[inline]
    pub fn removals(&self, types: &[TypeId], relations: &[usize]) -> u64 {
        let nodes = types.iter().map(|&node_type| self.populations[node_type].removals);
        nodes.chain(relations.iter().map(|&relation| self.relation_changes[relation][1])).sum()
    }

    #[inline(always)]
    pub fn word(&self, node: Node, word: u16) -> u64 {
        self.words[node as usize + usize::from(word)]
    }

    #[inline(always)]
    fn word_mut(&mut self, node: Node, word: u16) -> &mut u64 {
        &mut self.words[node as usize + usize::from(word)]
    }

    #[inline(always)]
    pub fn get(&self, node: Node, field: Field) -> u64 {
        field.extract(self.word(node, field.word))
    }

    #[inline(always)]
    pub fn set(&mut self, node: Node, field: Field, value: u64) {
        field.insert(self.word_mut(node, field.word), value);
    }

    /// Adds to a counter, which must stay in its range.
    #[inline(always)]
    pub fn add(&mut self, node: Node, field: Field, step: i64) {
        let word = self.word_mut(node, field.word);
        *word = word.wrapping_add_signed(step.wrapping_shl(field.shift.into()));
    }

    /// Zeroes a field in all rows of a type.
    pub fn clear(&mut self, node_type: TypeId, field: Field) {
        for &node in &self.populations[node_type].rows {
            field.insert(&mut self.words[node as usize + usize::from(field.word)], 0);
        }
    }

    #[inline(always)]
    pub fn is_alive(&self, node: Node) -> bool {
        self.get(node, Field::ALIVE) != 0
    }

    #[inline(always)]
    pub fn has_edge(&self, edge: Edge) -> bool {
        // Where edges only ever come, this spares a cache miss.
        !self.has_lost_edges || self.edges[edge as usize].places[0] != REMOVED
    }

    #[inline(always)]
    pub fn ends(&self, edge: Edge) -> Ends {
        self.edges[edge as usize]
    }

    #[inline(always)]
    pub fn edge_word(&self, edge: Edge, place: usize) -> u64 {
        self.edge_words[edge as usize * self.edge_width + place]
    }

    pub fn set_edge_word(&mut self, edge: Edge, place: usize, value: u64) {
        self.edge_words.resize(self.edges.len() * self.edge_width, 0);
        self.edge_words[edge as usize * self.edge_width + place] = value;
    }

    #[inline(always)]
    pub fn degree(&self, node: Node, port: Port) -> usize {
        List::unpack(self.word(node, port.word)).len as usize
    }

    /// The numbers for [`Graph::link`] of a node's edges, to go through them while fields change.
    #[inline(always)]
    pub fn link_numbers(&self, node: Node, port: Port) -> Range<usize> {
        let List { start, len, .. } = List::unpack(self.word(node, port.word));
        start as usize..start as usize + len as usize
    }

    #[inline(always)]
    pub fn link(&self, number: usize) -> Link {
        self.links[number]
    }

    #[inline(always)]
    pub fn links(&self, node: Node, port: Port) -> &[Link] {
        &self.links[self.link_numbers(node, port)]
    }

    /// Has the start of a node's row fetched into the cache meanwhile.
    #[inline(always)]
    pub fn expect_node(&self, node: Node) {
        prefetch_index(&self.words, node as usize);
        prefetch_index(&self.words, node as usize + 7);
    }

    /// As [`Graph::expect_node`], for one field.
    #[inline(always)]
    pub fn expect_field(&self, node: Node, field: Field) {
        prefetch_index(&self.words, node as usize + usize::from(field.word));
    }

    /// As [`Graph::expect_node`], for both ends of a list of edges.
    #[inline(always)]
    pub fn expect_links(&self, node: Node, port: Port) {
        let Range { start, end } = self.link_numbers(node, port);
        prefetch_index(&self.links, start);
        prefetch_index(&self.links, end.saturating_sub(1));
    }

    /// As [`Graph::expect_node`], for an edge.
    #[inline(always)]
    pub fn expect_edge(&self, edge: Edge) {
        prefetch_index(&self.edges, edge as usize);
    }

    /// Adds a node that is not yet [`Field::ALIVE`].
    #[inline]
    pub fn add_node(&mut self, node_type: TypeId, blank: &[u64]) -> Node {
        let population = &mut self.populations[node_type];
        let node = if let Some(node) = population.free.pop() {
            self.words[node as usize..][..blank.len()].copy_from_slice(blank);
            node
        } else {
            population.rows.push(self.words.len() as Node);
            make_room(&mut self.words, blank.len());
            self.words.extend_from_slice(blank);
            (self.words.len() - blank.len()) as Node
        };
        population.count += 1;
        self.set(node, Field::SERIAL, self.serial & Field::SERIAL.largest());
        self.serial += 1;
        self.size += 1;
        node
    }

    /// Removes a node that has no edges and is no longer [`Field::ALIVE`].
    #[inline]
    pub fn remove_node(&mut self, node_type: TypeId, node: Node) {
        let population = &mut self.populations[node_type];
        population.count -= 1;
        population.removals += 1;
        self.size -= 1;
        match &mut self.held {
            None => population.free.push(node),
            Some(held) => held.push((Some(node_type), node)),
        }
    }

    #[inline]
    pub fn add_edge(&mut self, relation: &Relation, nodes: [Node; 2]) -> Edge {
        let edge = self.free_edges.pop().unwrap_or_else(|| {
            make_room(&mut self.edges, 1);
            self.edges.push(Ends::default());
            self.edges.len() as Edge - 1
        });
        let mut places = [0; 2];
        for side in 0..relation.sides() {
            let link = Link { node: nodes[1 - side], half: edge << 1 | side as u32 };
            places[side] = self.attach(nodes[side], relation.ports[side], link);
        }
        self.edges[edge as usize] = Ends { nodes, places };
        self.relation_changes[relation.ports[0].relation as usize][0] += 1;
        self.size += 1;
        edge
    }

    /// Removes an edge. In each of its lists, the last edge takes its place.
    #[inline]
    pub fn remove_edge(&mut self, relation: &Relation, edge: Edge) {
        let Ends { nodes, places } = self.ends(edge);
        for side in 0..relation.sides() {
            self.detach(nodes[side], relation.ports[side], places[side]);
        }
        self.edges[edge as usize].places[0] = REMOVED;
        self.has_lost_edges = true;
        self.relation_changes[relation.ports[0].relation as usize][1] += 1;
        self.size -= 1;
        match &mut self.held {
            None => self.free_edges.push(edge),
            Some(held) => held.push((None, edge)),
        }
    }

    /// Until [`Graph::release_ids`], an id that somebody holds cannot come to mean something else.
    pub fn hold_ids(&mut self) {
        self.held = Some(Vec::new());
    }

    pub fn release_ids(&mut self) {
        for (node_type, id) in self.held.take().unwrap_or_default() {
            node_type.map_or(&mut self.free_edges, |t| &mut self.populations[t].free).push(id);
        }
    }

    #[inline(always)]
    fn attach(&mut self, node: Node, port: Port, link: Link) -> u32 {
        let mut list = List::unpack(self.word(node, port.word));
        if list.len == 0 {
            list = List { start: self.block(0), len: 0, class: 0 };
        } else if list.len == 1 << list.class {
            let start = self.block(list.class + 1);
            let old = list.start as usize;
            self.links.copy_within(old..old + list.len as usize, start as usize);
            self.free_blocks[list.class as usize].push(list.start);
            list = List { start, len: list.len, class: list.class + 1 };
        }
        self.links[(list.start + list.len) as usize] = link;
        *self.word_mut(node, port.word) = list.pack() + 1;
        list.len
    }

    #[inline(always)]
    fn detach(&mut self, node: Node, port: Port, place: u32) {
        let word = self.word_mut(node, port.word);
        let list = List::unpack(*word);
        if list.len == 1 {
            *word = 0;
            return self.free_blocks[list.class as usize].push(list.start);
        }
        *word -= 1;
        let last = self.links[(list.start + list.len - 1) as usize];
        self.links[(list.start + place) as usize] = last;
        self.edges[last.edge() as usize].places[last.side()] = place;
    }

    #[inline(always)]
    fn block(&mut self, class: u32) -> u32 {
        self.free_blocks[class as usize].pop().unwrap_or_else(|| {
            let start = self.links.len();
            make_room(&mut self.links, 1 << class);
            self.links.resize(start + (1 << class), Link::default());
            start as u32
        })
    }
}
