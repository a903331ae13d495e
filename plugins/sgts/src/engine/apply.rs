//! Applies an effect at a match.

use super::Engine;
use super::world::Frame;
use crate::plan::Effect;
use crate::store::graph::Node;
use crate::store::layout::TypeId;

/// The matches of one part of `each`, one frame's worth after another.
struct Found<'a> {
    effect: &'a Effect,
    width: usize,
    keys: Vec<u32>,
}

impl<'a> Engine<'a> {
    /// Evaluates in the old state, creates, assigns, and then deletes.
    #[inline(always)]
    pub(super) fn apply(&mut self, effect: &'a Effect, frame: &mut Frame, owner: u32) {
        self.assigned.clear();
        self.evaluate(effect, frame);
        if effect.each.is_empty() {
            self.build(effect, frame, 0);
        } else {
            self.apply_with_each(effect, frame, owner);
        }
        self.delete(effect, frame);
        if self.world.graph.size() > self.request.limits.size || self.world.graph.is_full() {
            self.too_large(owner);
        }
    }

    #[cold]
    pub(super) fn too_large(&self, owner: u32) {
        let most = self.request.limits.size;
        let message = format!(
            "the graph grows past the limit of {most} nodes and edges, which `--max-size` raises"
        );
        self.world.fail(
            owner,
            if self.world.graph.is_full() { "the nodes need over 16 GiB" } else { &message },
        );
    }

    #[inline(never)]
    fn apply_with_each(&mut self, effect: &'a Effect, frame: &mut Frame, owner: u32) {
        let mut parts = Vec::new();
        for (finder, effect) in &effect.each {
            let width = finder.width + effect.new_nodes.len() + effect.new_edges.len();
            let (mut keys, most) = (Vec::new(), self.request.limits.matches as usize * width);
            if !self.world.find(finder, frame, &mut |frame| {
                keys.extend_from_slice(&frame[..width]);
                keys.len() <= most
            }) {
                return self.too_many_matches(owner);
            }
            keys.chunks_exact(width).for_each(|key| self.evaluate(effect, key));
            parts.push(Found { effect, width, keys });
        }
        let mut done = self.build(effect, frame, 0);
        for Found { effect, width, keys } in &mut parts {
            keys.chunks_exact_mut(*width).for_each(|key| done = self.build(effect, key, done));
        }
        for Found { effect, width, keys } in &parts {
            keys.chunks_exact(*width).for_each(|key| self.delete(effect, key));
        }
    }

    #[inline(always)]
    fn evaluate(&mut self, effect: &Effect, frame: &[u32]) {
        for (_, _, value) in &effect.assignments {
            self.assigned.push(self.world.eval(value, frame));
        }
    }

    /// Creates, and assigns the values from `done` on. It gives how many values are then used.
    ///
    /// A new node comes alive last, so that nothing sees it with its defaults.
    #[inline(always)]
    fn build(&mut self, effect: &Effect, frame: &mut [u32], done: usize) -> usize {
        let types = &self.plan.layout.types;
        for &(var, node_type) in &effect.new_nodes {
            frame[usize::from(var)] = self.world.graph.add_node(node_type, &types[node_type].blank);
        }
        for edge in &effect.new_edges {
            frame[usize::from(edge.var)] =
                self.add_edge(edge.relation, edge.ends.map(|end| frame[usize::from(end)]));
        }
        for (index, &(var, variable, _)) in (done..).zip(&effect.assignments) {
            self.write(frame[usize::from(var)], variable, self.assigned[index].as_int() as u64);
        }
        for &(var, node_type) in &effect.new_nodes {
            self.write(frame[usize::from(var)], types[node_type].alive, 1);
        }
        done + effect.assignments.len()
    }

    #[inline(always)]
    fn delete(&mut self, effect: &Effect, frame: &[u32]) {
        for &(var, relation) in &effect.deleted_edges {
            if self.world.graph.has_edge(frame[usize::from(var)]) {
                self.remove_edge(relation, frame[usize::from(var)]);
            }
        }
        for &(var, node_type) in &effect.deleted_nodes {
            if self.world.graph.is_alive(frame[usize::from(var)]) {
                self.remove_node(node_type, frame[usize::from(var)]);
            }
        }
    }

    fn remove_node(&mut self, node_type: TypeId, node: Node) {
        let row = &self.plan.layout.types[node_type];
        self.write(node, row.alive, 0);
        for &port in &row.ports {
            while let Some(link) = self.world.graph.links(node, port).last() {
                self.remove_edge(port.relation as usize, link.edge());
            }
        }
        self.world.graph.remove_node(node_type, node);
    }
}
