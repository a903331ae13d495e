//! A rate such as `p.frailty + crowding` is no product of the nodes' weights, but a sum of two.
//!
//! Thinning would serve it too, at a cost of its greatest value over its mean. Drawing from each
//! addend's own product costs the same whatever the spread. That needs all addends to be valid rates
//! by themselves, so whenever one is not, the rule is thinned after all.

use anyhow::Result;
use cosym_core::expression::{Expr, Operator};
use cosym_rules::Factors;

use super::formula::find_edge;
use super::product::Use;
use super::shape::{Shape, sole_node};
use super::values::Changes;
use super::{Plan, Product, RULES};

impl Product {
    /// Each has views to keep up.
    pub const MOST_ADDENDS: usize = 8;
}

impl Plan {
    /// The products that add up to the rate of a rule, or none if it is no such sum.
    pub(super) fn addends(&mut self, shape: &Shape, rate: &Expr) -> Result<Vec<Product>> {
        let reads_edge = rate.attributes().any(|(name, _)| find_edge(&shape.vars, name).is_some());
        let terms =
            self.multiplied_out(rate).filter(|_| !reads_edge && !self.reads(rate, Changes::Always));
        let purpose = Use { group: RULES, is_drawn: true, may_thin: false };
        let products = terms.iter().flatten().map(|term| self.product(shape, Some(term), purpose));
        Ok(products.collect::<Result<Option<_>>>()?.unwrap_or_default())
    }

    /// Terms that add up to `rate`, in which each factor is a node's weight or reads no node.
    fn multiplied_out(&self, rate: &Expr) -> Option<Vec<Expr>> {
        let is_simple = |factor: &Expr| {
            factor.attributes().next().is_none()
                || sole_node(factor).is_some() && self.is_steady(factor)
        };
        let factors = rate.factors();
        let Some(mixed) = factors.iter().position(|(factor, _)| !is_simple(factor)) else {
            return Some(vec![rate.clone()]);
        };
        let (sum, divides) = factors[mixed];
        let parts =
            Some(sum.operands(Operator::Add)).filter(|parts| parts.len() > 1 && !divides)?;
        let mut terms = Vec::new();
        for part in parts {
            let mut own = factors.clone();
            own[mixed].0 = part;
            terms.extend(self.multiplied_out(&Expr::product(own)?)?);
            if terms.len() > Product::MOST_ADDENDS {
                return None;
            }
        }
        Some(terms)
    }
}
