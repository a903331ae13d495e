//! Plans for the clocks of a rule whose pattern is one node, or one edge between two.
//!
//! Its matches need no table. Each node keeps the stamp of the event since which it has been in a
//! class, and each clock that of the event that set it. A clock is live if its nodes have been in
//! their classes, and its edge has been there, ever since. So a match ends at no cost.

use cosym_core::rewriting::Rewrite;

use super::formula::find_node;
use super::shape::{Shape, sole_node};
use super::{Class, Effect, Plan, RULES, Reaction};
use crate::store::layout::{Field, Port, Variable};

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
    /// A flag of the members that have stayed for the fixed delay of this rule.
    pub ripe: Option<(Variable, usize)>,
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
        if let Some(known) =
            self.cohorts.iter().position(|cohort| cohort.class == *class && cohort.ripe.is_none())
        {
            return known;
        }
        self.add_cohort(class, None)
    }

    fn add_cohort(&mut self, class: &Class, ripe: Option<(Variable, usize)>) -> usize {
        for &trigger in &class.reads {
            self.on_change(trigger, RULES, Reaction::Restamp(self.cohorts.len() as u32));
        }
        let since = self.layout.field(class.node_type, 64);
        self.cohorts.push(Cohort { class: class.clone(), since, roles: Vec::new(), ripe });
        self.cohorts.len() - 1
    }

    /// With one fixed delay, a match of separate nodes is due just when each of them has been in its
    /// class for that long. This gives the shape of those matches, unless one may survive its firing.
    pub(super) fn ripened(
        &mut self,
        shape: &Shape,
        rewrite: &Rewrite,
        effect: &Effect,
    ) -> Option<Shape> {
        if !shape.edges.is_empty()
            || shape.needs_filter()
            || !self.ends_its_match(shape, rewrite, effect)
        {
            return None;
        }
        let mut ripened = shape.clone();
        for (_, class) in &mut ripened.nodes {
            let flag = self.layout.variable(class.node_type, 1);
            self.add_cohort(class, Some((flag, self.rules.len())));
            class.require(flag, 1, 1);
        }
        Some(ripened)
    }

    fn ends_its_match(&mut self, shape: &Shape, rewrite: &Rewrite, effect: &Effect) -> bool {
        let is_matched = |var| usize::from(var) < shape.nodes.len();
        let mut ends =
            effect.new_edges.iter().flat_map(|edge| edge.ends.into_iter().zip(edge.ports));
        let gains_edge = ends.any(|(var, port)| {
            is_matched(var)
                && shape.class_of(var).all_tests().any(|test| test.needs_zero(port.degree().field))
        });
        let is_undone = rewrite.query.when.terms().into_iter().any(|term| {
            let Some((var, node_type)) =
                sole_node(term).and_then(|node| find_node(&shape.vars, node))
            else {
                return false;
            };
            let Some((variable, low, high)) = self.as_range(node_type, term) else { return false };
            let last = effect.assignments.iter().rfind(|set| (set.0, set.1) == (var, variable));
            let value = last.and_then(|(.., value)| value.program.constant());
            value.is_some_and(|value| {
                value.as_int().wrapping_sub(low) as u64 > high.wrapping_sub(low) as u64
            })
        });
        let is_simple = effect.each.is_empty()
            && effect.deleted_edges.is_empty()
            && effect.deleted_nodes.is_empty();
        effect.deleted_nodes.iter().any(|&(var, _)| is_matched(var))
            || is_simple && (gains_edge || is_undone)
    }
}
