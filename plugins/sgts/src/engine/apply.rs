//! Applies an effect at a match.

use super::Engine;
use super::world::Frame;
use crate::plan::{Effect, Part};
use crate::store::fraction;
use crate::store::graph::Node;
use crate::store::layout::TypeId;

/// The matches of one part of `each`, one frame's worth after another.
struct Found<'a> {
    part: &'a Part,
    width: usize,
    keys: Vec<u32>,
}

impl<'a> Engine<'a> {
    /// Evaluates in the old state, creates, assigns, and then deletes.
    #[inline(always)]
    pub(super) fn apply(&mut self, effect: &'a Effect, frame: &mut Frame, owner: u32) {
        self.assigned.clear();
        if effect.is_simple {
            self.evaluate(effect, frame);
            self.build(effect, frame, 0);
        } else {
            self.apply_with_all(effect, frame, owner);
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
    fn apply_with_all(&mut self, effect: &'a Effect, frame: &mut Frame, owner: u32) {
        self.evaluate_all(effect, frame);
        let parts: Option<Vec<_>> =
            effect.each.iter().map(|part| self.find_part(part, frame, owner)).collect();
        let Some(mut parts) = parts else { return self.too_many_matches(owner) };
        let mut done = self.build_all(effect, frame, 0);
        for Found { part, width, keys } in &mut parts {
            for key in keys.chunks_exact_mut(*width) {
                for (place, &var) in key[part.finder.width..].iter_mut().zip(&part.inherited) {
                    *place = frame[usize::from(var)];
                }
                done = self.build_all(&part.effect, key, done);
            }
        }
        for Found { part, width, keys } in &parts {
            keys.chunks_exact(*width).for_each(|key| self.delete(&part.effect, key));
        }
    }

    /// Finds where a part of `each` is applied, and evaluates it there, unless that is too often.
    fn find_part(&mut self, part: &'a Part, frame: &mut Frame, owner: u32) -> Option<Found<'a>> {
        let Part { finder, inherited, effect, .. } = part;
        let width =
            finder.width + inherited.len() + effect.new_nodes.len() + effect.new_edges.len();
        let (mut keys, most) = (Vec::new(), self.request.limits.matches as usize * width);
        let is_complete = self.world.find(finder, frame, &mut |frame| {
            keys.extend_from_slice(&frame[..width]);
            keys.len() <= most
        });
        is_complete.then_some(())?;
        if part.probability.is_some() || part.times.is_some() {
            for key in std::mem::take(&mut keys).chunks_exact(width) {
                let uses = self.uses(part, key, owner) as usize;
                (keys.len() + uses * width <= most).then_some(())?;
                (0..uses).for_each(|_| keys.extend_from_slice(key));
            }
        }
        keys.chunks_exact(width).for_each(|key| self.evaluate_all(effect, key));
        Some(Found { part, width, keys })
    }

    /// How often a part of `each` is applied at a match.
    fn uses(&mut self, part: &Part, key: &[u32], owner: u32) -> u64 {
        if let Some(formula) = &part.probability {
            let probability = self.world.eval(formula, key).as_float();
            if !(0.0..=1.0).contains(&probability) {
                self.world.fail(owner, format!("a probability is from 0 to 1, not {probability}"));
            }
            if fraction(&mut self.rng) >= probability {
                return 0;
            }
        }
        part.times.as_ref().map_or(1, |times| self.times(times, key))
    }

    fn evaluate_all(&mut self, effect: &Effect, frame: &[u32]) {
        for (place, value) in &effect.locals {
            self.world.values[*place] = self.world.eval(value, frame);
        }
        self.evaluate(effect, frame);
        for (.., value) in &effect.edge_assignments {
            self.assigned.push(self.world.eval(value, frame));
        }
    }

    fn build_all(&mut self, effect: &Effect, frame: &mut [u32], done: usize) -> usize {
        let done = self.build(effect, frame, done);
        for (index, &(var, relation, place, _)) in (done..).zip(&effect.edge_assignments) {
            self.write_edge(
                relation,
                frame[usize::from(var)],
                place,
                self.assigned[index].as_int() as u64,
            );
        }
        done + effect.edge_assignments.len()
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

    pub(super) fn remove_node(&mut self, node_type: TypeId, node: Node) {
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
