//! Connected components under insertions and deletions, as a spanning forest with parent pointers.
//!
//! A new edge between two components hangs the smaller on the larger. Deleting an edge outside the
//! forest changes nothing. Deleting one inside cuts off a subtree, and both sides are searched in
//! turn for an edge that joins them again, so the search ends with the smaller side at the latest.
//! In a well-connected graph such an edge is found at once, and as the one that leads nearest to the
//! root is taken, the trees stay shallow. Compare the D-tree of Chen, Lachish, Helmer and Böhlen (2022).

use super::graph::{Edge, Graph, Node};
use super::layout::{Field, Layout, Port, RelationId, TypeId};

const NONE: u32 = u32::MAX;

/// So many of a node's other edges are compared when it has lost the one to its parent.
const CANDIDATES: usize = 8;

/// The trees are laid out afresh when climbing them has cost so many steps for each node and edge.
const CLIMBS_PER_LAYOUT: u64 = 64;

/// The part of the graph that a forest spans.
#[derive(Clone, Debug)]
pub struct Extent {
    /// By type: where a node has its number as a member, plus one.
    numbers: Vec<Field>,
    /// By type: its ports, each with the type at the far end.
    ports: Vec<Vec<(Port, TypeId)>>,
}

impl Extent {
    pub fn new(layout: &mut Layout, types: &[TypeId], relations: &[RelationId]) -> Extent {
        let count = layout.types.len();
        let mut extent =
            Extent { numbers: vec![Field::ALIVE; count], ports: vec![Vec::new(); count] };
        types.iter().for_each(|&node_type| extent.numbers[node_type] = layout.field(node_type, 32));
        for relation in relations.iter().map(|&relation| &layout.relations[relation]) {
            for side in 0..1 + usize::from(relation.ports[0] != relation.ports[1]) {
                extent.ports[relation.types[side]]
                    .push((relation.ports[side], relation.types[1 - side]));
            }
        }
        extent
    }

    /// A node's number as a member, if it is one.
    #[inline]
    pub fn member(&self, graph: &Graph, node: Node, node_type: TypeId) -> Option<u32> {
        (graph.get(node, self.numbers[node_type]) as u32).checked_sub(1)
    }

    /// A member's edges, each with the member at its far end.
    fn links<'a>(
        &'a self,
        graph: &'a Graph,
        member: Member,
    ) -> impl Iterator<Item = (Edge, u32)> + 'a {
        self.ports[member.node_type as usize].iter().flat_map(move |&(port, far)| {
            let links = graph.links(member.node, port).iter();
            links.map(move |link| (link.edge(), graph.get(link.node, self.numbers[far]) as u32 - 1))
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub node: Node,
    pub node_type: u32,
    /// The number of its component.
    pub label: u32,
    parent_edge: Edge,
}

/// A component; one whose number is not in use has no nodes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Component {
    pub size: u32,
    pub edges: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Forest {
    pub members: Vec<Member>,
    /// Apart from the members, so that a climb stays in the cache.
    parents: Vec<u32>,
    free_members: Vec<u32>,
    pub components: Vec<Component>,
    free_labels: Vec<u32>,
    /// How many components have each size.
    by_size: Vec<u32>,
    pub largest: usize,
    /// The ordered pairs of nodes that are in one component.
    pub joined_pairs: u64,
    /// The members that the last change gave another label.
    pub moved: Vec<u32>,
    /// The two sides of a search: members, each with the edge that it was reached by.
    sides: [Vec<(u32, Edge)>; 2],
    climbed: u64,
    /// How many members changes have visited.
    pub work: u64,
}

impl Forest {
    pub fn count(&self) -> usize {
        self.components.len() - self.free_labels.len()
    }

    /// How many nodes it has.
    pub fn size(&self) -> usize {
        self.members.len() - self.free_members.len()
    }

    #[inline]
    pub fn label(&self, member: u32) -> u32 {
        self.members[member as usize].label
    }

    #[inline]
    pub fn component(&self, member: u32) -> Component {
        self.components[self.label(member) as usize]
    }

    /// Makes a node that has no edges yet a component of its own.
    pub fn enlist(
        &mut self,
        graph: &mut Graph,
        extent: &Extent,
        node: Node,
        node_type: TypeId,
    ) -> u32 {
        let member = Member {
            node,
            node_type: node_type as u32,
            label: self.new_label(),
            parent_edge: NONE,
        };
        let number = self.free_members.pop().unwrap_or_else(|| {
            self.members.push(member);
            self.parents.push(NONE);
            self.members.len() as u32 - 1
        });
        self.members[number as usize] = member;
        self.resize(member.label, Component { size: 1, edges: 0 });
        graph.set(node, extent.numbers[node_type], u64::from(number) + 1);
        number
    }

    /// Lets go of a member that has no edges any more.
    pub fn release(&mut self, graph: &mut Graph, extent: &Extent, number: u32) {
        let Member { node, node_type, label, .. } = self.members[number as usize];
        graph.set(node, extent.numbers[node_type as usize], 0);
        self.resize(label, Component::default());
        self.members[number as usize].label = NONE;
        self.free_members.push(number);
    }

    fn new_label(&mut self) -> u32 {
        self.free_labels.pop().unwrap_or_else(|| {
            self.components.push(Component::default());
            self.components.len() as u32 - 1
        })
    }

    #[inline]
    fn resize(&mut self, label: u32, component: Component) {
        let old = std::mem::replace(&mut self.components[label as usize], component).size as usize;
        let new = component.size as usize;
        if self.by_size.len() <= new {
            self.by_size.resize(new + 1, 0);
        }
        self.by_size[old] -= u32::from(old > 0);
        self.by_size[new] += u32::from(new > 0);
        self.largest = self.largest.max(new);
        while self.largest > 0 && self.by_size[self.largest] == 0 {
            self.largest -= 1;
        }
        self.joined_pairs += (new * new - new) as u64;
        self.joined_pairs -= (old * old - old) as u64;
        self.free_labels.extend((new == 0).then_some(label));
    }

    fn hang(&mut self, member: u32, parent: u32, edge: Edge) {
        (self.parents[member as usize], self.members[member as usize].parent_edge) = (parent, edge);
    }

    /// Takes in an edge that the graph has just got.
    pub fn connect(&mut self, graph: &Graph, extent: &Extent, edge: Edge, mut ends: [u32; 2]) {
        self.moved.clear();
        if self.component(ends[0]).size > self.component(ends[1]).size {
            ends.reverse();
        }
        let ([small, large], [lost, kept]) =
            (ends.map(|end| self.component(end)), ends.map(|end| self.label(end)));
        if lost == kept {
            self.components[kept as usize].edges += 1;
            return;
        }
        self.hang(ends[0], ends[1], edge);
        self.spread(graph, extent, ends[0], kept);
        self.resize(
            kept,
            Component { size: large.size + small.size, edges: large.edges + small.edges + 1 },
        );
        self.resize(lost, Component::default());
    }

    /// Gives `label` to all who have that of `start`, and hangs them from it by the shortest paths.
    fn spread(&mut self, graph: &Graph, extent: &Extent, start: u32, label: u32) {
        let old = std::mem::replace(&mut self.members[start as usize].label, label);
        self.moved.clear();
        self.moved.push(start);
        for next in 0.. {
            let Some(&near) = self.moved.get(next) else { break };
            for (edge, far) in extent.links(graph, self.members[near as usize]) {
                if self.label(far) == old {
                    self.members[far as usize].label = label;
                    self.hang(far, near, edge);
                    self.moved.push(far);
                }
            }
        }
        self.work += self.moved.len() as u64;
    }

    /// Makes every tree as shallow as it can be from its root.
    pub fn lay_out(&mut self, graph: &Graph, extent: &Extent) {
        let work = self.work;
        for root in 0..self.members.len() as u32 {
            let label = self.label(root);
            if self.parents[root as usize] == NONE && label != NONE {
                self.spread(graph, extent, root, NONE);
                self.moved.drain(..).for_each(|member| self.members[member as usize].label = label);
            }
        }
        (self.climbed, self.work) = (0, work);
    }

    /// A member's root and depth, unless that is over `most`.
    #[inline]
    fn climb(&mut self, mut member: u32, most: usize) -> Option<(u32, usize)> {
        for depth in 0..=most {
            match self.parents[member as usize] {
                NONE => return Some((member, depth)),
                parent => (member, self.climbed) = (parent, self.climbed + 1),
            }
        }
        None
    }

    /// Takes out an edge that the graph has just lost.
    pub fn disconnect(&mut self, graph: &Graph, extent: &Extent, edge: Edge, ends: [u32; 2]) {
        self.moved.clear();
        let label = self.label(ends[0]);
        self.components[label as usize].edges -= 1;
        let Some(side) =
            ends.iter().position(|&end| self.members[end as usize].parent_edge == edge)
        else {
            return;
        };
        let (child, parent) = (ends[side], ends[1 - side]);
        self.hang(child, NONE, NONE);
        if !self.hang_nearby(graph, extent, child)
            && let Some(apart) = self.search(graph, extent, [child, parent])
        {
            self.split(graph, extent, apart, label);
        } else if self.climbed > CLIMBS_PER_LAYOUT * graph.size() {
            self.lay_out(graph, extent);
        }
    }

    /// Hangs a root on that of its neighbours in another tree which is the least deep, if it has one.
    fn hang_nearby(&mut self, graph: &Graph, extent: &Extent, root: u32) -> bool {
        // All climb in step, so that their cache misses overlap, and the first at the top is the one.
        let (mut ways, mut count) = ([(NONE, NONE); CANDIDATES], 0);
        for link in extent.links(graph, self.members[root as usize]).take(CANDIDATES) {
            (ways[count], count) = (link, count + 1);
        }
        let mut climbers = ways.map(|(_, far)| far);
        while climbers[..count].iter().any(|&climber| climber != root) {
            self.climbed += count as u64;
            for (climber, &(edge, far)) in climbers[..count].iter_mut().zip(&ways) {
                match self.parents[*climber as usize] {
                    NONE if *climber == root => {}
                    NONE => {
                        self.hang(root, far, edge);
                        return true;
                    }
                    parent => *climber = parent,
                }
            }
        }
        false
    }

    /// Searches the trees of two members, of which the first is a root, and joins them by an edge.
    /// If there is none, it gives the side that it has gone through.
    fn search(&mut self, graph: &Graph, extent: &Extent, starts: [u32; 2]) -> Option<usize> {
        for (side, start) in self.sides.iter_mut().zip(starts) {
            side.clear();
            side.push((start, NONE));
        }
        let mut cursors =
            starts.map(|start| (0, extent.links(graph, self.members[start as usize])));
        for side in (0..2).cycle() {
            let (place, links) = &mut cursors[side];
            let (near, entry) = self.sides[side][*place];
            self.work += 1;
            let Some((edge, far)) = links.next() else {
                let Some(&(next, _)) = self.sides[side].get(*place + 1) else { return Some(side) };
                cursors[side] = (*place + 1, extent.links(graph, self.members[next as usize]));
                continue;
            };
            if [near, far].iter().any(|&end| self.members[end as usize].parent_edge == edge) {
                self.sides[side].extend((edge != entry).then_some((far, edge)));
            } else if let Some((top, depth)) = self.climb(far, usize::MAX - 1)
                && (top == starts[0]) == (side == 1)
            {
                let is_shallower = self.climb(near, depth).is_some();
                let (turned, kept) = if is_shallower { (near, far) } else { (far, near) };
                self.turn_over(turned, kept, edge);
                break;
            }
        }
        None
    }

    /// Makes `member` the top of its tree, and hangs it on `parent`.
    fn turn_over(&mut self, mut member: u32, mut parent: u32, mut edge: Edge) {
        while member != NONE {
            let above = (self.parents[member as usize], self.members[member as usize].parent_edge);
            self.hang(member, parent, edge);
            (parent, (member, edge)) = (member, above);
        }
    }

    /// Makes a component of one side of a search.
    fn split(&mut self, graph: &Graph, extent: &Extent, side: usize, old: u32) {
        let (label, mut edge_ends) = (self.new_label(), 0);
        self.moved.extend(self.sides[side].iter().map(|&(member, _)| member));
        for &member in &self.moved {
            self.members[member as usize].label = label;
            let links = extent.links(graph, self.members[member as usize]);
            edge_ends += links.map(|(_, far)| 1 + u32::from(far == member)).sum::<u32>();
        }
        let (part, whole) = (
            Component { size: self.moved.len() as u32, edges: edge_ends / 2 },
            self.components[old as usize],
        );
        self.resize(label, part);
        self.resize(
            old,
            Component { size: whole.size - part.size, edges: whole.edges - part.edges },
        );
    }

    /// All the members of the component of `start`.
    pub fn fellows(&mut self, graph: &Graph, extent: &Extent, start: u32) -> Vec<u32> {
        let mut found = vec![(start, NONE)];
        for next in 0.. {
            let Some(&(near, entry)) = found.get(next) else { break };
            let is_onward = |&(edge, far): &(Edge, u32)| {
                edge != entry
                    && [near, far].iter().any(|&end| self.members[end as usize].parent_edge == edge)
            };
            found.extend(
                extent
                    .links(graph, self.members[near as usize])
                    .filter(is_onward)
                    .map(|(edge, far)| (far, edge)),
            );
        }
        self.work += found.len() as u64;
        found.into_iter().map(|(member, _)| member).collect()
    }
}
