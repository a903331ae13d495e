//! The attributes of edges.

use super::Engine;
use crate::plan::EdgeReactions;
use crate::store::graph::Edge;
use crate::store::layout::{Relation, RelationId};

impl Engine<'_> {
    /// Gives a new edge its defaults, before anything can see it.
    #[inline(never)]
    pub(super) fn furnish_edge(&mut self, relation: &Relation, edge: Edge) {
        for (place, attribute) in relation.attributes.iter().enumerate() {
            self.world.graph.set_edge_word(edge, place, attribute.default.as_int() as u64);
        }
    }

    /// Gives a new edge its place in ranges, queues and forests.
    #[inline(never)]
    pub(super) fn enrol_edge(
        &mut self,
        relation: &Relation,
        reactions: &EdgeReactions,
        edge: Edge,
    ) {
        reactions.ranges.iter().for_each(|&range| self.widen(range, edge));
        reactions.rankings.iter().for_each(|&ranking| self.rank_edge(ranking, edge, true));
        reactions.forests.iter().for_each(|&forest| self.connect(forest, relation, edge));
    }

    /// Sets an attribute, and has all the listed matches that hold the edge looked at again.
    pub(super) fn write_edge(
        &mut self,
        relation: RelationId,
        edge: Edge,
        place: usize,
        value: u64,
    ) {
        if self.world.graph.edge_word(edge, place) != value {
            let reactions = &self.plan.edge_reactions[relation];
            self.world.graph.set_edge_word(edge, place, value);
            self.collect_at_edge(reactions, edge, self.world.graph.ends(edge).nodes);
            reactions.ranges.iter().for_each(|&range| self.widen(range, edge));
        }
    }
}
