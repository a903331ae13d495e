//! Keeps the forests in step with the graph, and with them what is read of components.

use cosym_core::rewriting::Connectivity;

use super::Engine;
use crate::plan::Apart;
use crate::store::forest::{Component, Forest};
use crate::store::graph::{Edge, Node};
use crate::store::layout::{Relation, TypeId, Variable};

#[derive(Clone, Debug, Default)]
pub struct KeptForest {
    pub forest: Forest,
    /// The components that have changed since the censuses were read; nothing if all may have.
    pub changed: Option<Vec<u32>>,
    /// The component whose nodes are flagged, once draws leave one out.
    pub giant: Option<u32>,
}

/// The answer to a question about `nodes` nodes, from figures about their components.
#[inline]
pub fn answer(
    question: Connectivity,
    nodes: u64,
    [components, largest, joined_pairs]: [u64; 3],
) -> f64 {
    match question {
        Connectivity::Components => components as f64,
        Connectivity::Largest => largest as f64,
        Connectivity::Disconnected if nodes < 2 => 0.0,
        Connectivity::Disconnected => 1.0 - joined_pairs as f64 / (nodes * (nodes - 1)) as f64,
    }
}

impl Engine<'_> {
    pub(super) fn lay_out_forests(&mut self) {
        for (kept, plan) in self.forests.iter_mut().zip(&self.plan.forests) {
            kept.forest.lay_out(&self.world.graph, &plan.extent);
        }
    }

    /// A new node gets its edges before it comes alive, so either may make it a member.
    #[inline(always)]
    fn member(&mut self, number: usize, node_type: TypeId, node: Node) -> u32 {
        let known = self.plan.forests[number].extent.member(&self.world.graph, node, node_type);
        known.unwrap_or_else(|| self.new_member(number, node_type, node))
    }

    #[inline(never)]
    fn new_member(&mut self, number: usize, node_type: TypeId, node: Node) -> u32 {
        let (plan, forest) = (&self.plan.forests[number], &mut self.forests[number].forest);
        let member = forest.enlist(&mut self.world.graph, &plan.extent, node, node_type);
        let label = forest.label(member);
        self.note_change(number, member);
        self.tell_label(number, &[member], label);
        self.tell(number, &[member], &plan.sizes, 1);
        member
    }

    /// A node has come alive, or has died. It stays a member until it has lost its edges too.
    #[inline(never)]
    pub(super) fn enlist(&mut self, number: usize, node_type: TypeId, node: Node) {
        let member = self.member(number, node_type, node);
        self.release_if_gone(number, member);
    }

    #[inline(always)]
    fn release_if_gone(&mut self, number: usize, member: u32) {
        let forest = &self.forests[number].forest;
        if forest.component(member).edges == 0
            && !self.world.graph.is_alive(forest.members[member as usize].node)
        {
            self.note_change(number, member);
            self.forests[number].forest.release(
                &mut self.world.graph,
                &self.plan.forests[number].extent,
                member,
            );
        }
    }

    pub(super) fn connect(&mut self, number: usize, relation: &Relation, edge: Edge) {
        let nodes = self.world.graph.ends(edge).nodes;
        let ends = [0, 1].map(|side| self.member(number, relation.types[side], nodes[side]));
        ends.into_iter().for_each(|end| self.note_change(number, end));
        self.forests[number].forest.connect(
            &self.world.graph,
            &self.plan.forests[number].extent,
            edge,
            ends,
        );
        self.announce(number, &ends[..1]);
    }

    #[inline(never)]
    pub(super) fn disconnect(
        &mut self,
        number: usize,
        relation: &Relation,
        edge: Edge,
        nodes: [Node; 2],
    ) {
        let ends = [0, 1].map(|side| self.member(number, relation.types[side], nodes[side]));
        self.forests[number].forest.disconnect(
            &self.world.graph,
            &self.plan.forests[number].extent,
            edge,
            ends,
        );
        ends.into_iter().for_each(|end| self.note_change(number, end));
        self.announce(number, &ends);
        ends[..relation.sides()].iter().for_each(|&end| self.release_if_gone(number, end));
    }

    #[inline(always)]
    fn note_change(&mut self, number: usize, member: u32) {
        let KeptForest { forest, changed, .. } = &mut self.forests[number];
        changed.take_if(|labels| {
            labels.push(forest.label(member));
            labels.len() > forest.components.len()
        });
    }

    /// After a merge or a split: gives the nodes that moved their label, and all in the components
    /// of `resized` their size.
    fn announce(&mut self, number: usize, resized: &[u32]) {
        let plan = &self.plan.forests[number];
        if self.forests[number].forest.moved.is_empty() {
            return;
        }
        if plan.labels.iter().any(Option::is_some) {
            let moved = std::mem::take(&mut self.forests[number].forest.moved);
            self.tell_label(number, &moved, self.forests[number].forest.label(moved[0]));
            self.forests[number].forest.moved = moved;
        }
        for &member in resized.iter().filter(|_| plan.sizes.iter().any(Option::is_some)) {
            let fellows =
                self.forests[number].forest.fellows(&self.world.graph, &plan.extent, member);
            self.tell(number, &fellows, &plan.sizes, fellows.len() as u32);
        }
    }

    #[inline]
    fn tell_label(&mut self, number: usize, members: &[u32], label: u32) {
        let plan = &self.plan.forests[number];
        self.tell(number, members, &plan.labels, label);
        if let Some(giant) = self.forests[number].giant {
            self.tell(number, members, &plan.giant_flags, (label == giant).into());
        }
    }

    /// If a draw has fallen within one component, this has all such rules leave that one out from now on.
    /// It says whether it has.
    pub(super) fn leave_out_giant(&mut self, rule: usize, frame: &[u32]) -> bool {
        let Some(Apart { forest, nodes }) = self.plan.rules[rule].apart else { return false };
        let [label, other] =
            nodes.map(|(var, it)| self.world.graph.get(frame[usize::from(var)], it.field));
        if label == other {
            self.flag_giant(forest, label as u32);
        }
        label == other
    }

    pub(super) fn flag_giant(&mut self, number: usize, giant: u32) {
        let (plan, own) = (self.plan, &self.plan.forests[number]);
        for &node_type in &own.types {
            let Some((label, flag)) = own.labels[node_type].zip(own.giant_flags[node_type]) else {
                continue;
            };
            for node in self.world.graph.nodes_of(node_type).collect::<Vec<_>>() {
                self.write(
                    node,
                    flag,
                    (self.world.graph.get(node, label.field) == u64::from(giant)).into(),
                );
            }
        }
        if self.forests[number].giant.replace(giant).is_none() {
            self.switch_on(own.giant_group.expect("a rule keeps its nodes apart"));
            for (rule, own) in plan.rules.iter().enumerate() {
                own.apart.filter(|it| it.forest == number).inspect(|_| self.rescale(rule));
            }
        }
    }

    #[inline]
    fn tell(&mut self, number: usize, members: &[u32], variables: &[Option<Variable>], value: u32) {
        for &member in members {
            let member = self.forests[number].forest.members[member as usize];
            if let Some(variable) = variables[member.node_type as usize] {
                self.write(member.node, variable, value.into());
            }
        }
    }

    #[inline]
    pub(super) fn ask_forest(&self, question: Connectivity, number: usize) -> f64 {
        let forest = &self.forests[number].forest;
        answer(
            question,
            forest.size() as u64,
            [forest.count() as u64, forest.largest as u64, forest.joined_pairs],
        )
    }

    #[inline(never)]
    pub(super) fn take_census(&mut self, number: usize) -> f64 {
        let (plan, census) = (self.plan, &self.plan.censuses[number]);
        let (kept, spanned) = (&mut self.forests[census.forest], &plan.forests[census.forest]);
        let labels = kept.forest.components.len();
        if let Some((finder, first)) = &census.containing {
            let (mut matches, world) = (vec![0; labels], &self.world);
            world.find(finder, &mut self.scratch, &mut |frame| {
                let member =
                    spanned.extent.member(&world.graph, frame[0], *first).expect("it is alive");
                matches[kept.forest.label(member) as usize] += 1;
                true
            });
            return (0..labels)
                .map(|label| self.weigh_component(number, label, matches[label]))
                .fold(0.0, |a, b| a + b);
        }
        let mut changed = kept.changed.take().unwrap_or_else(|| (0..labels as u32).collect());
        for &other in spanned.censuses.iter().filter(|&&it| plan.censuses[it].containing.is_none())
        {
            for &label in &changed {
                let weight = self.weigh_component(other, label as usize, 0);
                self.observer.censuses[other].set(label as usize, weight);
            }
        }
        changed.clear();
        self.forests[census.forest].changed = Some(changed);
        self.observer.censuses[number].total()
    }

    fn weigh_component(&mut self, number: usize, label: usize, matches: u32) -> f64 {
        let census = &self.plan.censuses[number];
        let Component { size, edges } = self.forests[census.forest].forest.components[label];
        for (value, count) in census.values.into_iter().zip([size, edges, matches]) {
            self.world.values[value] = i64::from(count).into();
        }
        if size == 0 { 0.0 } else { self.world.eval(&census.weight, &[]).as_float() }
    }
}
