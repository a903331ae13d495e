//! Finds the parts of a model whose cost for an event grows with the graph, and says how to avoid that.

use cosym_core::expression::{Expr, ExprKind, Operator, Type};
use cosym_core::rewriting::Rule;
use itertools::Itertools;

use super::formula::find_node;
use super::grid::difference;
use super::shape::Shape;
use super::values::Changes;
use super::{Formula, Plan, RulePlan, Var};
use crate::store::layout::{TypeId, Variable};

/// A key with no more values than this leaves most pairs to be tried.
const FEW_VALUES: i64 = 20;

const CLOCK_FOR_EACH_PAIR: &str = "each combination of its unconnected nodes has a clock of its own; \
    let a rule with `fixed(0)` or an exponential delay join them by an edge, and give the delay to that edge";
const CYCLE: &str = "its pattern has a cycle, so each combination of its unconnected parts is held; \
    count the cycle in an aggregate of one of its nodes, and put that in the rate";
const GUARD_BY_PAIRS: &str = "its guard is tried on unconnected nodes pair by pair; \
    keep each side in an integer attribute and write `a.key == b.key`, or join the nodes by an edge";
const SCAN: &str = "a condition is tried on every node of a type; tie it to the match by an edge, \
    by `a.key == b.key` or by a bound on a distance, or ask only for the least of one attribute, as in `k.no < j.no`";
const DISTANCE: &str = "its guard is tried on unconnected nodes pair by pair; \
    add a bound of the form `(a.x - b.x) ** 2 + (a.y - b.y) ** 2 < reach ** 2`, with a constant reach";
const KERNEL: &str = "its rate falls with a distance, but every pair is a match; \
    bound the distance in `where`, as in `(a.x - b.x) ** 2 + (a.y - b.y) ** 2 < reach ** 2`";
const REVISITED: &str = "all its matches are looked at whenever an observable or a total changes; \
    read that in the rate of an exponential rule whose pattern has no cycle";
const COUNT_BY_PAIRS: &str = "it holds each combination of unconnected nodes; count each kind of node by itself, \
    or attach the nodes to one for their group and count there";
const RECOUNTED: &str = "it is counted afresh after every event, as a rate, a condition, an average or a peak reads it; \
    let those read a count or a sum without `containing` and `time`";

/// A part of the model that is slow if all these types have many nodes.
#[derive(Clone, Debug)]
pub struct Cliff {
    pub owner: u32,
    pub types: Vec<TypeId>,
    /// There is none if this delay is 0.
    pub delay: Option<Formula>,
    pub advice: &'static str,
}

fn type_of(shape: &Shape, var: Var) -> TypeId {
    shape.class_of(var).node_type
}

/// The types of two nodes that `expr` reads, if no edge and no join connects them.
fn loose_readers(shape: &Shape, expr: &Expr) -> Option<Vec<TypeId>> {
    let nodes =
        expr.attributes().filter_map(|(name, _)| find_node(&shape.vars, name)).collect_vec();
    let is_joined = |node: Var| shape.joins.iter().any(|join| join.to.0 == node);
    let mut pairs = nodes.into_iter().tuple_combinations();
    let (a, b) = pairs.find(|(a, b)| shape.are_apart(a.0, b.0) && !is_joined(b.0))?;
    Some(vec![a.1, b.1])
}

impl Plan {
    /// For each two parts that no edge and no selective join connects, the types of their first nodes.
    fn loose_pairs(&self, shape: &Shape) -> Vec<Vec<TypeId>> {
        let joins = shape.joins.iter().filter(|join| !self.has_few_values(join.to.1)).collect_vec();
        let are_joined = |a: &[Var], b: &[Var]| {
            joins.iter().any(|join| a.contains(&join.from.0) && b.contains(&join.to.0))
        };
        let parts = shape.parts();
        let pairs = parts.iter().tuple_combinations().filter(|(a, b)| !are_joined(a, b));
        pairs.map(|(a, b)| vec![type_of(shape, a[0]), type_of(shape, b[0])]).collect()
    }

    /// Whether an attribute looks like a class: it is a bool, or is set to one of a few given values.
    fn has_few_values(&self, key: Variable) -> bool {
        let mut attributes = self.layout.types.iter().flat_map(|row| &row.attributes);
        let Some(attribute) = attributes.find(|attribute| attribute.variable == key) else {
            return false;
        };
        let is_few = |value: &Expr| match &value.kind {
            ExprKind::Binary(Operator::Remainder, pair) => {
                matches!(pair[1].kind, ExprKind::Int(..=FEW_VALUES))
            }
            ExprKind::Call(name, _) => name == "choice" || name == "empirical",
            ExprKind::Text(_) => true,
            _ => false,
        };
        let parts = self.model.rewrites().into_iter().flat_map(|rewrite| rewrite.parts());
        let mut assignments =
            parts.flat_map(|part| &part.set).filter(|set| set.attribute == attribute.name);
        attribute.value_type == Type::Bool || assignments.any(|set| is_few(&set.value))
    }

    fn note(&mut self, types: Vec<TypeId>, advice: &'static str) {
        self.cliffs.push(Cliff { owner: self.owner(), types, delay: None, advice });
    }

    pub(super) fn note_recount(&mut self, node_type: TypeId) {
        self.note(vec![node_type], RECOUNTED);
    }

    /// For an aggregate or an observable whose matches are listed.
    pub(super) fn note_cliffs_of_count(&mut self, shape: &Shape) {
        self.loose_pairs(shape).into_iter().for_each(|types| self.note(types, COUNT_BY_PAIRS));
        self.note_scans(shape);
    }

    fn note_scans(&mut self, shape: &Shape) {
        for (inner, _) in shape.conditions.iter().filter(|(inner, _)| !inner.guards.is_empty()) {
            let is_loose = |part: &Vec<Var>| {
                let is_own = |var: &Var| usize::from(*var) >= shape.vars.len();
                part.iter().all(is_own) && !inner.joins.iter().any(|join| part.contains(&join.to.0))
            };
            if let Some(part) = inner.parts().into_iter().find(is_loose) {
                self.note(vec![type_of(inner, part[0])], SCAN);
            }
        }
    }

    pub(super) fn note_cliffs_of_rule(&mut self, rule: &Rule, planned: &RulePlan, shape: &Shape) {
        self.note_scans(shape);
        let rate = rule.delay.rate();
        if planned.product.is_none() || rate.is_none() && !planned.is_ripened {
            let advice = if rate.is_some() { CYCLE } else { CLOCK_FOR_EACH_PAIR };
            let delay = planned.product.as_ref().map(|_| planned.arguments[0].clone());
            for types in self.loose_pairs(shape) {
                self.cliffs.push(Cliff {
                    owner: self.owner(),
                    types,
                    delay: delay.clone(),
                    advice,
                });
            }
        }
        let is_equation = |term: &&Expr| matches!(term.kind, ExprKind::Binary(Operator::Equal, _));
        let equations = rule.rewrite.query.when.terms().into_iter().filter(is_equation);
        if let Some(types) = equations.filter_map(|term| loose_readers(shape, term)).next() {
            self.note(types, GUARD_BY_PAIRS);
        }
        let guard = rule.rewrite.query.when.guard.as_ref();
        for (expr, advice) in [(guard, DISTANCE), (rate, KERNEL)] {
            let gaps =
                expr.into_iter().flat_map(Expr::parts).filter(|part| difference(part).is_some());
            // One gap alone is more often a difference of ages or opinions than a distance.
            if let Some(types) = gaps.filter_map(|gap| loose_readers(shape, gap)).nth(1) {
                self.note(types, advice);
            }
        }
        let listed =
            planned.listing.filter(|_| planned.product.is_none()).map(|it| &self.listings[it]);
        let formulas = listed.into_iter().flat_map(|it| it.filter.guards.iter().chain(&it.value));
        let mut read = formulas.flat_map(|formula| &formula.inputs.varying);
        if read.any(|&value| self.values[value].changes == Changes::AtEvents)
            && !shape.nodes.is_empty()
        {
            self.note(vec![type_of(shape, 0)], REVISITED);
        }
    }
}
