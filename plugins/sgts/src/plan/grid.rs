//! A guard that bounds the distance between two nodes, such as `(a.x - b.x) ** 2 + (a.y - b.y) ** 2 < r`.
//!
//! Each node keeps a key that says where it is in a grid. That makes a join: the partners of a node
//! are looked up in the cells around it. A rule with a rate and only those two nodes needs no
//! listing either: the first node counts its partners, as it would count neighbours along edges.

use anyhow::Result;
use cosym_core::expression::{Expr, ExprKind, Operator};
use itertools::Itertools;

use super::formula::{Bound, find_node};
use super::join::Join;
use super::shape::Shape;
use super::{AGGREGATES, Formula, Plan, RULES, Reaction};
use crate::store::grid::{MOST_AXES, Nearness};
use crate::store::layout::{TypeId, Variable};

/// One for each axis.
pub type GridPlan = Vec<Nearness<Formula>>;

/// How the nodes of a type are put into the cells of a grid.
#[derive(Clone, Debug)]
pub struct Placing {
    pub grid: usize,
    node_type: TypeId,
    /// They read the node as variable 0.
    pub coordinates: Vec<Formula>,
    pub key: Variable,
}

/// For each member of one view, the number of other nodes in a second view that may be near it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Vicinity {
    pub grid: usize,
    pub views: [usize; 2],
    /// Where the members of the first have their keys, and that number.
    pub key: Variable,
    pub count: Variable,
}

/// The difference of two nodes' attributes, which is at most `reach` in size.
struct Gap<'a> {
    /// In the order of the nodes' names.
    ends: [(&'a str, &'a str); 2],
    period: Option<&'a Expr>,
    reach: Expr,
    /// Whether it shares the bound with the others that are round.
    is_round: bool,
}

impl Gap<'_> {
    fn boxed(self) -> Self {
        Gap { is_round: false, ..self }
    }
}

fn is_same(a: &Expr, b: &Expr) -> bool {
    a.to_string() == b.to_string()
}

fn is_number(expr: &Expr, number: f64) -> bool {
    expr.kind == ExprKind::Float(number)
        || matches!(expr.kind, ExprKind::Int(n) if n as f64 == number)
}

/// The two attributes of `a.x - b.x`.
pub fn difference(expr: &Expr) -> Option<[(&str, &str); 2]> {
    let ExprKind::Binary(Operator::Subtract, pair) = &expr.kind else { return None };
    let [a, b] = pair.each_ref().map(|side| match &side.kind {
        ExprKind::Variable(node, Some(attribute)) => Some((node.as_str(), attribute.as_str())),
        _ => None,
    });
    let (a, b) = (a?, b?);
    (a.0 != b.0).then_some([a.min(b), a.max(b)])
}

/// Reads `a.x - b.x`, its `abs`, or `min(abs(a.x - b.x), L - abs(a.x - b.x))`.
fn gap(expr: &Expr, reach: Expr) -> Option<Gap<'_>> {
    match &expr.kind {
        ExprKind::Call(name, inner) if name == "abs" => gap(&inner[0], reach),
        ExprKind::Call(name, pair) if name == "min" && pair.len() == 2 => {
            (0..2).find_map(|first| {
                let ExprKind::Binary(Operator::Subtract, around) = &pair[1 - first].kind else {
                    return None;
                };
                let direct =
                    gap(&pair[first], reach.clone()).filter(|direct| direct.period.is_none())?;
                is_same(&around[1], &pair[first])
                    .then_some(Gap { period: Some(&around[0]), ..direct })
            })
        }
        _ => Some(Gap { ends: difference(expr)?, period: None, reach, is_round: true }),
    }
}

/// The gaps that are bounded if `distance` is at most `bound`. It has none if it might be negative.
fn gaps<'a>(distance: &'a Expr, bound: &Expr) -> Option<Vec<Gap<'a>>> {
    let of_all =
        |parts: &'a [Expr]| parts.iter().map(|part| gaps(part, bound)).collect::<Option<Vec<_>>>();
    let root = || Expr::from(ExprKind::Call("sqrt".to_owned(), vec![bound.clone()]));
    let square = || Expr::binary(Operator::Multiply, bound.clone(), bound.clone());
    match &distance.kind {
        ExprKind::Call(name, inner) if name == "sqrt" => gaps(&inner[0], &square()),
        ExprKind::Call(name, inner) if name == "abs" => Some(vec![gap(&inner[0], bound.clone())?]),
        ExprKind::Call(name, parts) if name == "max" => {
            Some(of_all(parts)?.into_iter().flatten().map(Gap::boxed).collect())
        }
        ExprKind::Binary(Operator::Add, parts) => {
            Some(of_all(&parts[..])?.into_iter().flatten().collect())
        }
        ExprKind::Binary(Operator::Power, pair) if is_number(&pair[1], 0.5) => {
            gaps(&pair[0], &square())
        }
        ExprKind::Binary(Operator::Power, pair) if is_number(&pair[1], 2.0) => {
            Some(vec![gap(&pair[0], root())?])
        }
        ExprKind::Binary(Operator::Multiply, pair) if is_same(&pair[0], &pair[1]) => {
            Some(vec![gap(&pair[0], root())?])
        }
        _ => None,
    }
}

fn gaps_of_term(term: &Expr) -> Option<Vec<Gap<'_>>> {
    match &term.kind {
        ExprKind::Binary(Operator::Less | Operator::LessOrEqual, pair) => gaps(&pair[0], &pair[1]),
        ExprKind::Binary(Operator::Greater | Operator::GreaterOrEqual, pair) => {
            gaps(&pair[1], &pair[0])
        }
        _ => None,
    }
}

impl Plan {
    /// The joins between the nodes whose distance these terms of a guard bound.
    pub(super) fn grid_joins(&mut self, shape: &Shape, terms: &[&Expr]) -> Result<Vec<Join>> {
        let is_constant = |expr: &Expr| expr.attributes().next().is_none() && self.is_steady(expr);
        let mut bounds = terms.iter().filter_map(|term| gaps_of_term(term));
        let mut all = bounds.next().unwrap_or_default();
        all.extend(bounds.flatten().map(Gap::boxed));
        all.retain(|gap| is_constant(&gap.reach) && gap.period.is_none_or(is_constant));
        let mut joins = Vec::new();
        for names in all.iter().map(|gap| gap.ends.map(|(node, _)| node)).unique() {
            let [Some(a), Some(b)] = names.map(|name| find_node(&shape.vars, name)) else {
                continue;
            };
            if !shape.are_apart(a.0, b.0) {
                continue;
            }
            let own = all.iter().filter(|gap| gap.ends.map(|(node, _)| node) == names);
            let own = own.take(MOST_AXES).collect_vec();
            let grid = self.grid(&own)?;
            let mut key = |side: usize, node_type| {
                let attributes = own.iter().map(|gap| gap.ends[side].1);
                self.grid_key(grid, node_type, attributes)
            };
            joins.extend(Join::both_ways((a.0, key(0, a.1)?), (b.0, key(1, b.1)?), Some(grid)));
        }
        Ok(joins)
    }

    /// The vicinity of a shape that is two nodes near each other, and nothing else.
    pub(super) fn vicinity(&mut self, shape: &Shape) -> Option<Vicinity> {
        let ([(_, first), (_, second)], []) = (&shape.nodes[..], &shape.edges[..]) else {
            return None;
        };
        let join = shape.joins.iter().find(|join| join.from.0 == 0)?;
        let (grid, key) = (join.grid?, join.from.1);
        let views = [(first, key), (second, join.to.1)]
            .map(|(class, key)| self.indexed_view(class, Some(key), RULES));
        if let Some(known) =
            self.views[views[0]].vicinities.iter().find(|known| known.views == views)
        {
            return Some(*known);
        }
        let vicinity =
            Vicinity { grid, views, key, count: self.layout.variable(first.node_type, 32) };
        views.into_iter().dedup().for_each(|view| self.views[view].vicinities.push(vicinity));
        Some(vicinity)
    }

    fn grid(&mut self, gaps: &[&Gap]) -> Result<usize> {
        let mut grid = GridPlan::new();
        for Gap { reach, period, is_round, .. } in gaps {
            let period = period.map(|period| self.number(period, &[])).transpose()?;
            grid.push(Nearness { reach: self.number(reach, &[])?, period, is_round: *is_round });
        }
        if !self.grids.contains(&grid) {
            self.grids.push(grid.clone());
        }
        Ok(self.grids.iter().take_while(|known| **known != grid).count())
    }

    fn grid_key<'a>(
        &mut self,
        grid: usize,
        node_type: TypeId,
        attributes: impl Iterator<Item = &'a str>,
    ) -> Result<Variable> {
        let vars = [Bound::Node(String::new(), node_type)];
        let coordinates: Vec<_> =
            attributes.map(|name| self.number(&Expr::attribute("", name), &vars)).try_collect()?;
        let is_it = |it: &&Placing| {
            (it.grid, it.node_type) == (grid, node_type) && it.coordinates == coordinates
        };
        if let Some(known) = self.placings.iter().find(is_it) {
            return Ok(known.key);
        }
        let reads = coordinates.iter().flat_map(|formula| &formula.reads).map(|(_, read)| *read);
        for trigger in reads.chain([self.layout.types[node_type].alive.trigger]) {
            self.on_change(trigger, AGGREGATES, Reaction::Place(self.placings.len() as u32));
        }
        let key = self.layout.variable(node_type, 64);
        self.placings.push(Placing { grid, node_type, coordinates, key });
        Ok(key)
    }
}
