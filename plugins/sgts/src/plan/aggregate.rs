//! Plans for aggregates.
//!
//! A count over one edge is a counter. One that has nothing to do with its node is a *total*, which
//! is kept once for the whole graph. Any other is a listing.

use anyhow::Result;
use cosym_core::expression::{Expr, ExprKind, Operator, Type};
use cosym_core::rewriting::{Aggregate, Gathered, PatternNode, Query, SELF, Step};
use cosym_rules::Renamed;

use super::formula::{Bound, find_node};
use super::values::{Changes, value_expr};
use super::{AGGREGATES, Count, Formula, Plan, Purpose};
use crate::store::layout::{Attribute, Field, TypeId, Variable};

/// Where a node keeps a sum of terms that come and go.
#[derive(Clone, Copy, Debug)]
pub struct RunningSum {
    pub sum: Variable,
    /// For a sum of floats.
    pub parts: Option<FloatParts>,
}

/// What keeps a sum of floats from drifting.
#[derive(Clone, Copy, Debug)]
pub struct FloatParts {
    /// The sum of the finite terms, and what rounding has taken from it.
    pub high: Field,
    pub low: Field,
    /// How many of them are not zero, and how many terms are not finite.
    pub terms: Field,
    pub broken: Field,
}

/// An aggregate that is worked out from a total wherever it is read.
#[derive(Clone, Debug)]
pub struct Total {
    pub count: Count,
    /// Where the count is among the values.
    pub value: usize,
    pub owner: TypeId,
    pub name: String,
    /// The aggregate at the node [`SELF`], which the formula has as variable 0.
    at_node: Expr,
    pub formula: Formula,
}

/// `value` if all `terms` hold, and else 0.
pub fn provided(terms: impl IntoIterator<Item = Expr>, value: Expr) -> Expr {
    match Expr::chain(Operator::And, terms) {
        Some(condition) => ExprKind::If([condition, value, Expr::int(0)].into()).into(),
        None => value,
    }
}

impl Plan {
    pub(super) fn add_aggregate(&mut self, aggregate: &Aggregate) -> Result<()> {
        let Aggregate { owner, name, query, gathers } = aggregate;
        self.owners.push(format!("aggregate `{owner}.{name}`"));
        let node_type = self.layout.type_id(owner);
        let (variable, value_type) = match gathers {
            Gathered::Component(of) => (self.component_variable(of, node_type, false), Type::Int),
            Gathered::ComponentSize(of) => {
                (self.component_variable(of, node_type, true), Type::Int)
            }
            _ if self.add_total(aggregate)? => return Ok(()),
            Gathered::Count => (self.counter(query, owner)?, Type::Int),
            Gathered::Sum(sum, own) => (self.running_sum(query, owner, sum, *own)?, *own),
        };
        let attribute = Attribute { name: name.clone(), variable, value_type };
        self.layout.types[node_type].attributes.push(attribute);
        Ok(())
    }

    fn counter(&mut self, query: &Query, owner: &str) -> Result<Variable> {
        let node_type = self.layout.type_id(owner);
        let around = self.shape(query, &[Bound::Node(SELF.to_owned(), node_type)], None)?;
        let spoke = Plan::as_spoke(&around);
        if let Some(counter) =
            spoke.and_then(|(_, side)| self.spoke_counter(&around, side, Some(AGGREGATES)))
        {
            return Ok(counter);
        }
        let shape = self.shape(&with_self(query, owner), &[], Some(AGGREGATES))?;
        let counter = self.layout.variable(node_type, 32);
        self.note_cliffs_of_count(&shape);
        self.add_listing(&shape, Purpose::Aggregate(counter), None, AGGREGATES);
        Ok(counter)
    }

    fn running_sum(
        &mut self,
        query: &Query,
        owner: &str,
        term: &Expr,
        value_type: Type,
    ) -> Result<Variable> {
        let node_type = self.layout.type_id(owner);
        let shape = self.shape(&with_self(query, owner), &[], Some(AGGREGATES))?;
        let sum = self.layout.variable(node_type, 64);
        let parts = (value_type == Type::Float).then(|| {
            let [high, low, terms, broken] =
                [64, 64, 32, 32].map(|bits| self.layout.field(node_type, bits));
            FloatParts { high, low, terms, broken }
        });
        let term = self.formula(term, &shape.vars, value_type)?;
        self.note_cliffs_of_count(&shape);
        self.add_listing(&shape, Purpose::Sum(RunningSum { sum, parts }), Some(term), AGGREGATES);
        Ok(sum)
    }

    /// Makes a total of an aggregate if it can be one, and says whether it has.
    fn add_total(&mut self, Aggregate { owner, name, query, gathers }: &Aggregate) -> Result<bool> {
        let (sum, value_type) = match gathers {
            Gathered::Sum(sum, value_type) => (Some(sum), *value_type),
            _ => (None, Type::Int),
        };
        let reads_self = |expr: &Expr| expr.attributes().any(|(node, _)| node == SELF);
        let (own, others): (Vec<_>, Vec<_>) =
            query.when.terms().into_iter().cloned().partition(reads_self);
        let has_its_type = query.when.nodes.iter().any(|node| node.node_type == *owner);
        let is_apart = query.conditions.is_empty()
            && !query.when.nodes.is_empty()
            && !query.when.edges.iter().any(|edge| edge.touches(SELF))
            && own.iter().flat_map(Expr::attributes).all(|(node, _)| node == SELF)
            && !sum.is_some_and(reads_self)
            && (!has_its_type || query.when.nodes.len() == 1 && query.when.edges.is_empty());
        if !is_apart || self.is_alone(owner) {
            return Ok(false);
        }
        let mut counted = query.clone();
        counted.when.guard = Expr::chain(Operator::And, others.clone());
        let count = self.count(&counted, sum, AGGREGATES)?;
        let (value, node_type) =
            (self.new_value(value_type, Changes::AtEvents), self.layout.type_id(owner));
        let mut at_node = value_expr(value);
        if has_its_type {
            // A match is one-to-one, so the node does not count itself.
            let share = provided(others, sum.cloned().unwrap_or(Expr::int(1)));
            at_node =
                Expr::binary(Operator::Subtract, at_node, share.renamed(&|_| SELF.to_owned()));
        }
        let vars = [Bound::Node(SELF.to_owned(), node_type)];
        let at_node = self.with_totals(&provided(own, at_node), &vars);
        let formula = self.formula(&at_node, &vars, value_type)?;
        self.totals.push(Total {
            count,
            value,
            owner: node_type,
            name: name.clone(),
            at_node,
            formula,
        });
        Ok(true)
    }

    /// Whether only one node of a type is ever made.
    pub(super) fn is_alone(&self, node_type: &str) -> bool {
        let parts = self.model.rewrites().into_iter().flat_map(|rewrite| rewrite.parts());
        let made =
            parts.flat_map(|part| &part.create.nodes).filter(|new| new.node_type == node_type);
        let makes_one = |step: &Step| {
            matches!(step, Step::Rewrite { rewrite, times: None, pick: None }
                if rewrite.query.when.is_empty()
                    && rewrite.create.nodes.iter().any(|new| new.node_type == node_type))
        };
        made.count() == 1 && self.model.start.iter().any(makes_one)
    }

    /// `expr` with each aggregate that is a total spelt out.
    pub(super) fn with_totals(&self, expr: &Expr, vars: &[Bound]) -> Expr {
        expr.substituted(&|node, attribute| {
            let (name, (_, owner)) = (attribute?, find_node(vars, node)?);
            let total =
                self.totals.iter().find(|total| total.owner == owner && total.name == name)?;
            Some(total.at_node.renamed(&|_| node.to_owned()))
        })
    }
}

fn with_self(query: &Query, owner: &str) -> Query {
    let mut whole = query.clone();
    whole.when.nodes.insert(0, PatternNode::new(SELF, owner));
    whole
}
