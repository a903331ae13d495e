//! A guard such as `a.key == b.key` between parts of a pattern that no edge connects.
//!
//! The nodes are indexed by their keys, so that a search looks up the partners of one instead of
//! trying all. The guard is still checked like any other.

use cosym_core::expression::{Expr, ExprKind, Operator, Type};

use super::formula::find_node;
use super::search::outer_vars;
use super::shape::Shape;
use super::{Plan, Var};
use crate::store::layout::{Field, Variable};

/// One direction of such a guard: two nodes, each with its key.
#[derive(Clone, Copy, Debug)]
pub struct Join {
    pub from: (Var, Variable),
    pub to: (Var, Variable),
    /// If the keys are places in this grid, all that are near one are looked up.
    pub grid: Option<usize>,
}

/// How a view indexes its members.
#[derive(Clone, Copy, Debug)]
pub struct JoinIndex {
    pub key: Field,
    /// The key that a node is indexed under. During an event it may lag behind.
    pub indexed_key: Field,
    /// A member's index among those of its key, plus one.
    pub place: Field,
    /// The members are kept together whose keys agree in these bits.
    pub bucket_mask: u64,
}

impl Plan {
    /// Both directions of `term`, if it is such a guard.
    pub(super) fn joins(&self, shape: &Shape, term: &Expr) -> Option<[Join; 2]> {
        let ExprKind::Binary(Operator::Equal, pair) = &term.kind else { return None };
        let key = |side: &Expr| {
            let ExprKind::Variable(node, Some(name)) = &side.kind else { return None };
            let (var, node_type) = find_node(&shape.vars, node)?;
            let attribute = self.layout.types[node_type].attribute(name)?;
            (attribute.value_type != Type::Float).then_some((var, attribute.variable))
        };
        let (a, b) = (key(&pair[0])?, key(&pair[1])?);
        shape.are_apart(a.0, b.0).then_some(Join::both_ways(a, b, None))
    }
}

impl Join {
    pub fn both_ways(a: (Var, Variable), b: (Var, Variable), grid: Option<usize>) -> [Join; 2] {
        [Join { from: a, to: b, grid }, Join { from: b, to: a, grid }]
    }
}

impl Shape {
    /// Whether no edges lead from one node to the other. All that hangs on the nodes outside is one part.
    pub fn are_apart(&self, a: Var, b: Var) -> bool {
        let part = |var: Var| {
            let first = self.hang(var).into_iter().map(|(node, _)| node).min();
            first.filter(|first| !outer_vars(self).contains(first))
        };
        part(a) != part(b)
    }
}
