//! Changes the graph one field or edge at a time, and passes each change on to what depends on it.

use itertools::Itertools;

use super::Engine;
use crate::plan::{Arm, EdgeReactions, Group, Reaction, Test, View, WATCHED};
use crate::store::graph::{Edge, Ends, Node};
use crate::store::layout::{Field, Relation, RelationId, Trigger, Variable};
use crate::store::sum_tree::SumTree;

/// With more edges than this in an arm, the neighbours' weights are kept in a tree and not scanned.
pub const HUB: usize = 24;

/// So many nodes show how large the pools of a group will be.
const SAMPLE: usize = 1024;

/// A weight as it is stored: a bit, or a float.
#[inline(always)]
pub fn decode(field: Field, stored: u64) -> f64 {
    if field.bits == 1 { stored as i64 as f64 } else { f64::from_bits(stored) }
}

impl Engine<'_> {
    #[inline(always)]
    pub(super) fn write(&mut self, node: Node, variable: Variable, value: u64) {
        if self.world.graph.get(node, variable.field) != value {
            self.world.graph.set(node, variable.field, value);
            self.react(variable.trigger, node);
        }
    }

    /// Brings up to date what depends on a field of `node`.
    #[inline(always)]
    pub(super) fn react(&mut self, trigger: Trigger, node: Node) {
        let reactions = &self.plan.reactions[trigger as usize][..];
        if reactions.first().is_some_and(|(group, _)| *group <= self.last_active) {
            self.react_all(reactions, node);
        }
    }

    fn react_all(&mut self, reactions: &[(Group, Reaction)], node: Node) {
        for &(group, reaction) in reactions {
            match reaction {
                _ if group > self.last_active => break,
                _ if !self.active[group as usize] => {}
                Reaction::Recount(view, place) => {
                    let count =
                        self.world.count(&self.plan.views[view as usize].weight_factors, node);
                    self.pool(view as usize, place, node, count);
                }
                Reaction::RecountShared(view, place) => {
                    self.recount_shared(view as usize, place, node)
                }
                Reaction::Enlist(forest, node_type) => {
                    self.enlist(forest as usize, node_type as usize, node)
                }
                Reaction::Place(placing) => self.place(placing as usize, node),
                Reaction::Rank(ranking) => self.rank(ranking as usize, node),
                Reaction::Widen(range) => self.widen(range as usize, node),
                Reaction::Notice => self.observer.is_stale = true,
                Reaction::Refresh(view) => self.refresh(view as usize, node),
                Reaction::Revisit(anchor) => self.revisit(anchor as usize, node),
                Reaction::Restamp(cohort) => self.stamps.changed.push((cohort, node)),
            }
        }
    }

    #[inline(always)]
    fn refresh(&mut self, number: usize, node: Node) {
        let view = &self.plan.views[number];
        if !view.is_whole {
            return self.refresh_float(number, node);
        }
        let count = self.world.count(&view.weight_factors, node);
        match view.join_index {
            Some(join_index) => self.reindex(number, join_index, node, count != 0),
            None => self.set_count(number, node, count),
        }
    }

    #[inline(always)]
    pub(super) fn set_count(&mut self, number: usize, node: Node, count: u64) {
        let view = &self.plan.views[number];
        view.place.inspect(|&place| self.pool(number, place, node, count));
        if let Some(Variable { field, .. }) = view.stored {
            let weight = if field.bits == 1 { count } else { (count as f64).to_bits() };
            self.store(number, field, node, weight);
        }
    }

    #[inline(never)]
    fn refresh_float(&mut self, number: usize, node: Node) {
        let view = &self.plan.views[number];
        let weight = self.world.weight(&view.weight_factors, node);
        if let Some(place) = view.place
            && self.world.pools[number].set(&mut self.world.graph, place, node, weight)
        {
            self.rates.note(number, view.blocks, self.world.pools[number].total());
        }
        if let Some(stored) = view.stored {
            self.store(number, stored.field, node, weight.to_bits());
        }
    }

    #[inline(always)]
    fn store(&mut self, view: usize, field: Field, node: Node, weight: u64) {
        if self.world.graph.get(node, field) != weight {
            self.world.graph.set(node, field, weight);
            self.pass_on(view, node, weight);
        }
    }

    #[inline(never)]
    fn pass_on(&mut self, number: usize, node: Node, weight: u64) {
        let (view, step) = (&self.plan.views[number], 2 * (weight & 1) as i64 - 1);
        if !view.is_pooled {
            self.world.pools[number].tally(step);
        }
        for &anchor in &view.anchors {
            self.collect(anchor, node, [0; 2]);
        }
        for &number in &view.arms {
            let arm = &self.plan.arms[number];
            if !self.hubs.is_empty() {
                self.tell_hubs(number, node, decode(arm.weight, weight));
            }
            if let Some(gate) = arm.gate {
                self.pass_through_gate(arm, gate, node, step);
                continue;
            }
            for link in self.world.graph.link_numbers(node, arm.back) {
                let link = self.world.graph.link(link);
                self.adjust_sum(number, arm, link.node, step);
                self.react(arm.sum.trigger, link.node);
            }
        }
    }

    /// Gives a node its new weight in the trees that its neighbours have for an arm.
    fn tell_hubs(&mut self, arm: usize, node: Node, weight: f64) {
        let graph = &self.world.graph;
        for link in graph.links(node, self.plan.arms[arm].back) {
            if let Some(tree) = self.hubs.get_mut(&(arm, link.node)) {
                tree.set(graph.ends(link.edge()).places[1 - link.side()] as usize, weight);
            }
        }
    }

    /// Moves the neighbours' counters first, with no branch on them, so that the cache misses overlap.
    #[inline(always)]
    fn pass_through_gate(&mut self, arm: &Arm, gate: Test, node: Node, step: i64) {
        let mut links = self.world.graph.link_numbers(node, arm.back);
        while !links.is_empty() {
            let (first, mut passed) = (links.start, 0_u64);
            for (bit, link) in (0..u64::BITS).zip(&mut links) {
                let neighbour = self.world.graph.link(link).node;
                self.world.graph.add(neighbour, arm.sum.field, step);
                passed |=
                    u64::from(gate.passes(self.world.graph.word(neighbour, gate.word))) << bit;
            }
            while passed != 0 {
                let neighbour =
                    self.world.graph.link(first + passed.trailing_zeros() as usize).node;
                self.react(arm.sum.trigger, neighbour);
                passed &= passed - 1;
            }
        }
    }

    /// A counter moves by `step`. A float is added up afresh, so that it cannot drift.
    #[inline(always)]
    fn adjust_sum(&mut self, number: usize, arm: &Arm, node: Node, step: i64) {
        if arm.counts() {
            return self.world.graph.add(node, arm.sum.field, step);
        }
        let graph = &self.world.graph;
        let links = graph.links(node, arm.port);
        let sum = match links.len() {
            0..=HUB => links
                .iter()
                .fold(0.0, |sum, link| sum + f64::from_bits(graph.get(link.node, arm.weight))),
            _ => self.hub(number, node).total(),
        };
        self.world.graph.set(node, arm.sum.field, sum.to_bits());
    }

    /// The tree of an arm that has more than [`HUB`] edges. It is built when it is first needed.
    pub(super) fn hub(&mut self, number: usize, node: Node) -> &SumTree {
        let (arm, graph) = (&self.plan.arms[number], &self.world.graph);
        let weights = graph
            .links(node, arm.port)
            .iter()
            .map(|link| decode(arm.weight, graph.get(link.node, arm.weight)));
        self.hubs.entry((number, node)).or_insert_with(|| weights.collect())
    }

    #[inline]
    pub(super) fn add_edge(&mut self, relation: RelationId, nodes: [Node; 2]) -> Edge {
        let (reactions, relation) =
            (&self.plan.edge_reactions[relation], &self.plan.layout.relations[relation]);
        let edge = self.world.graph.add_edge(relation, nodes);
        if reactions.has_extras {
            self.furnish_edge(relation, edge);
        }
        self.collect_at_edge(reactions, edge, nodes);
        if !reactions.timers.is_empty() {
            self.timed_edge_added(reactions, edge);
        }
        for &number in &reactions.paths {
            let paths = &self.plan.paths[number];
            self.observer.components[number].edge_added(
                &mut self.world.graph,
                paths,
                relation,
                nodes,
            );
        }
        self.edge_changed(relation, reactions, self.world.graph.ends(edge), 1);
        if reactions.has_extras {
            self.enrol_edge(relation, reactions, edge);
        }
        edge
    }

    #[inline]
    pub(super) fn remove_edge(&mut self, relation: RelationId, edge: Edge) {
        let (reactions, relation) =
            (&self.plan.edge_reactions[relation], &self.plan.layout.relations[relation]);
        let ends = self.world.graph.ends(edge);
        if reactions.has_extras {
            reactions.rankings.iter().for_each(|&ranking| self.rank_edge(ranking, edge, false));
        }
        self.collect_at_edge(reactions, edge, ends.nodes);
        if !reactions.timers.is_empty() {
            self.timed_edge_removed(edge);
        }
        self.world.graph.remove_edge(relation, edge);
        self.edge_changed(relation, reactions, ends, -1);
        for &forest in &reactions.forests {
            self.disconnect(forest, relation, edge, ends.nodes);
        }
    }

    #[inline(always)]
    pub(super) fn collect_at_edge(
        &mut self,
        reactions: &EdgeReactions,
        edge: Edge,
        nodes: [Node; 2],
    ) {
        for &(group, anchor) in &reactions.anchors {
            if self.active[group as usize] {
                self.observer.is_stale |= group == WATCHED;
                self.collect(anchor, edge, nodes);
            }
        }
    }

    /// All sums are put right before anything reacts, or a weight that changes in reaction would be
    /// counted twice over this edge.
    #[inline(always)]
    fn edge_changed(
        &mut self,
        relation: &Relation,
        reactions: &EdgeReactions,
        ends: Ends,
        sign: i64,
    ) {
        let mut changed = &reactions.arms[..0];
        for (done, &(arm, side)) in reactions.arms.iter().enumerate() {
            if self.arm_changed(arm, ends, side, sign) {
                changed = &reactions.arms[..=done];
            }
        }
        for side in 0..relation.sides() {
            self.react(relation.ports[side].trigger, ends.nodes[side]);
        }
        for &(arm, side) in changed {
            self.react(self.plan.arms[arm].sum.trigger, ends.nodes[side]);
        }
    }

    /// Takes an edge into an arm or out of it, and says whether the sum has changed.
    #[inline]
    fn arm_changed(&mut self, number: usize, ends: Ends, side: usize, sign: i64) -> bool {
        let (arm, node) = (&self.plan.arms[number], ends.nodes[side]);
        if !self.active[arm.group as usize] {
            return false;
        }
        let weight = self.world.graph.get(ends.nodes[1 - side], arm.weight);
        let degree = self.world.graph.degree(node, arm.port);
        if degree == HUB {
            self.hubs.remove(&(number, node));
        } else if degree > HUB
            && let Some(tree) = self.hubs.get_mut(&(number, node))
        {
            match sign {
                1 => tree.set(degree - 1, decode(arm.weight, weight)),
                _ => tree.swap_remove(ends.places[side] as usize, degree),
            }
        }
        if weight != 0 {
            self.adjust_sum(number, arm, node, sign);
        }
        weight != 0
    }

    /// Starts to keep a group's views and listings. All its weights are zero, which is consistent,
    /// so refreshing each node in turn builds the rest.
    pub(super) fn switch_on(&mut self, group: Group) {
        self.active[group as usize] = true;
        self.last_active = self.last_active.max(group);
        for node_type in 0..self.plan.layout.types.len() {
            let is_own = |view: &View| {
                view.group == group && view.weight_factors.class.node_type == node_type
            };
            let own = self.plan.views.iter().positions(is_own).collect_vec();
            let reactions = own
                .iter()
                .map(|&view| (group, self.plan.views[view].refresh(view as u32)))
                .collect_vec();
            let rows = if own.is_empty() { 0 } else { self.world.graph.rows(node_type).len() };
            for row in 0..rows {
                // Pools that double side by side would leave the allocator many old copies.
                if row == SAMPLE {
                    own.iter().for_each(|&view| self.world.pools[view].reserve(rows / SAMPLE));
                }
                let node = self.world.graph.rows(node_type)[row];
                self.react_all(&reactions, node);
            }
        }
        self.collect_empty_patterns(group);
    }

    /// Stops keeping a group's views, and zeroes their weights.
    pub(super) fn switch_off(&mut self, group: Group) {
        self.active[group as usize] = false;
        self.last_active = self.active.iter().rposition(|&is_on| is_on).unwrap_or(0) as Group;
        for (number, view) in
            self.plan.views.iter().enumerate().filter(|(_, view)| view.group == group)
        {
            let fields = [
                view.place,
                view.stored.map(|stored| stored.field),
                view.join_index.map(|join_index| join_index.place),
            ];
            for field in fields.into_iter().flatten() {
                self.world.graph.clear(view.weight_factors.class.node_type, field);
            }
            self.world.pools[number] = Default::default();
        }
        for arm in self.plan.arms.iter().filter(|arm| arm.group == group) {
            self.world.graph.clear(arm.owner, arm.sum.field);
        }
        self.world.members_by_key.retain(|&(view, _), _| self.plan.views[view].group != group);
        self.hubs.retain(|&(arm, _), _| self.plan.arms[arm].group != group);
    }
}
