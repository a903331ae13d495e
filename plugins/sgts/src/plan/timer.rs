//! Plans for the clocks of a rule whose pattern is one node, or one edge between two.
//!
//! Its matches need no table. Each node keeps the stamp of the event since which it has been in a
//! class, and each clock that of the event that set it. A clock is live if its nodes have been in
//! their classes, and its edge has been there, ever since. So a match ends at no cost.

use super::shape::Shape;
use super::{Class, Plan, RULES, Reaction};
use crate::store::layout::{Field, Port};

#[derive(Clone, Debug)]
pub struct Timer {
    /// Where the two nodes keep their stamps. A pattern of one node has it twice.
    pub since: [Field; 2],
    /// By which each of the two nodes has the edge.
    pub ports: Option<[Port; 2]>,
    /// Whether the first node is the edge's target.
    pub is_reversed: bool,
}

/// A class whose members keep a stamp, which is zero for all other nodes.
#[derive(Clone, Debug)]
pub struct Cohort {
    pub class: Class,
    pub since: Field,
    /// The rules that it is part of, each with the node that it is there.
    pub roles: Vec<(usize, usize)>,
}

impl Plan {
    /// The timer of the rule that is being compiled, if its shape allows one.
    pub(super) fn timer(&mut self, shape: &Shape) -> Option<Timer> {
        if !shape.is_one_element() || shape.nodes.is_empty() || shape.needs_filter() {
            return None;
        }
        let (rule, edge) = (self.rules.len(), shape.edges.first());
        let mut since = Vec::new();
        for (var, class) in &shape.nodes {
            let cohort = self.cohort(class);
            self.cohorts[cohort].roles.push((rule, usize::from(*var)));
            since.push(self.cohorts[cohort].since);
        }
        edge.inspect(|edge| self.edge_reactions[edge.relation].timers.push(rule));
        let is_reversed = edge.is_some_and(|edge| edge.ends[0] == 1);
        Some(Timer {
            since: [since[0], since[since.len() - 1]],
            ports: edge.map(|edge| [0, 1].map(|node| edge.ports[node ^ usize::from(is_reversed)])),
            is_reversed,
        })
    }

    fn cohort(&mut self, class: &Class) -> usize {
        if let Some(known) = self.cohorts.iter().position(|cohort| cohort.class == *class) {
            return known;
        }
        for &trigger in &class.reads {
            self.on_change(trigger, RULES, Reaction::Restamp(self.cohorts.len() as u32));
        }
        let since = self.layout.field(class.node_type, 64);
        self.cohorts.push(Cohort { class: class.clone(), since, roles: Vec::new() });
        self.cohorts.len() - 1
    }
}
