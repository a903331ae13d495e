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
}

/// How a view indexes its members.
#[derive(Clone, Copy, Debug)]
pub struct JoinIndex {
    pub key: Field,
    /// The key that a node is indexed under. During an event it may lag behind.
    pub indexed_key: Field,
    /// A member's index among those of its key, plus one.
    pub place: Field,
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
        // All that hangs on the nodes outside is one part.
        let part = |var: Var| {
            let first = shape.hang(var).into_iter().map(|(node, _)| node).min();
            first.filter(|first| !outer_vars(shape).contains(first))
        };
        let (a, b) = (key(&pair[0])?, key(&pair[1])?);
        (part(a.0) != part(b.0)).then_some([Join { from: a, to: b }, Join { from: b, to: a }])
    }
}
