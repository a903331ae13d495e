//! A rule that joins two different components, `a.complex != b.complex`, once a giant one has formed.
//!
//! Nearly all its draws then fall within the giant, and are rejected. So nodes can be flagged as members
//! of one component, and the rule drawn from three products that leave out the pairs of flagged nodes.
//! Their views are in a group of their own, which stays off in a run that never needs it.

use anyhow::Result;
use cosym_core::expression::{Expr, ExprKind, Operator};
use cosym_core::rewriting::Rule;

use super::formula::find_node;
use super::product::Use;
use super::shape::Shape;
use super::{Plan, Product, Var};
use crate::store::layout::Variable;

/// Two nodes of a rule that must be in different components of a forest.
#[derive(Clone, Copy, Debug)]
pub struct Apart {
    pub forest: usize,
    /// Each with where it has the number of its component.
    pub nodes: [(Var, Variable); 2],
}

impl Plan {
    pub(super) fn apart(&self, rule: &Rule, shape: &Shape) -> Option<Apart> {
        let label = |side: &Expr| {
            let ExprKind::Variable(node, Some(name)) = &side.kind else { return None };
            let (var, node_type) = find_node(&shape.vars, node)?;
            let variable = self.layout.types[node_type].attribute(name)?.variable;
            let forest =
                self.forests.iter().position(|it| it.labels[node_type] == Some(variable))?;
            Some((forest, (var, variable)))
        };
        rule.rewrite.query.when.terms().into_iter().find_map(|term| {
            let ExprKind::Binary(Operator::NotEqual, pair) = &term.kind else { return None };
            let ((forest, a), (other, b)) = (label(&pair[0])?, label(&pair[1])?);
            (forest == other && shape.are_apart(a.0, b.0))
                .then_some(Apart { forest, nodes: [a, b] })
        })
    }

    /// The products that add up to a rule's, but for the pairs that are both in the giant.
    pub(super) fn products_without_giant(
        &mut self,
        apart: Apart,
        shape: &Shape,
        rate: &Expr,
    ) -> Result<Vec<Product>> {
        let group = self.forests[apart.forest].giant_group.unwrap_or_else(|| self.new_group());
        self.forests[apart.forest].giant_group = Some(group);
        let without = |are_flagged: [i64; 2]| {
            let mut shape = shape.clone();
            for ((var, _), is_flagged) in apart.nodes.into_iter().zip(are_flagged) {
                let class = &mut shape.nodes[usize::from(var)].1;
                let flag = &mut self.forests[apart.forest].giant_flags[class.node_type];
                let flag = *flag.get_or_insert_with(|| self.layout.variable(class.node_type, 1));
                class.require(flag, is_flagged, is_flagged);
            }
            let product =
                self.product(&shape, Some(rate), Use { group, is_drawn: true, may_thin: false })?;
            Ok(product.expect("the whole rule has one"))
        };
        [[0, 0], [0, 1], [1, 0]].into_iter().map(without).collect()
    }
}
