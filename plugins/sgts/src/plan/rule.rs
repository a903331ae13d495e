//! Plans for rules, and for the probes that follow a rule's matches without firing it.

use std::ops::Range;

use anyhow::{Context, Result};
use cosym_core::expression::{Expr, Operator, Type};
use cosym_core::rewriting::{Family, Rule};
use cosym_rules::Factors;
use itertools::Itertools;

use super::aggregate::provided;
use super::formula::{Bound, find_node};
use super::product::Use;
use super::shape::Shape;
use super::values::Changes;
use super::{
    Apart, Class, Effect, Finder, Formula, Increment, MatchFilter, Operand, Plan, Product, Purpose,
    RULES, Reaction, Spread, Timer, Var, WATCHED,
};
use crate::store::layout::{Field, Port, TypeId};

/// What a listing may cost for each event, in tries of a search, before draws get another chance.
/// One over a grid has more, as draws seldom hit two nodes that are near each other.
const INCOME: i64 = 256;
const INCOME_OVER_GRID: i64 = 4096;

#[derive(Clone, Debug)]
pub struct RulePlan {
    pub owner: u32,
    /// How its matches are drawn without being listed, if they can be.
    pub product: Option<Product>,
    /// Products with the same matches and rates that waste fewer draws, if there are any: the terms of
    /// a rate that is thinned, or the parts of a rule whose nodes must be `apart`.
    pub addends: Vec<Product>,
    pub apart: Option<Apart>,
    /// Whether a draw is kept only with the probability of the product's scale over a bound on that.
    pub is_thinned: bool,
    /// The ranges of the attributes that the bound is worked out from, in [`Plan::ranges`].
    pub ranges: Range<usize>,
    /// Whether its rate reads the time.
    pub is_timed: bool,
    /// Whether it is listed from the start, although it has a product.
    pub prefers_listing: bool,
    /// Whether the nodes of its product have already waited for its fixed delay.
    pub is_ripened: bool,
    /// The nodes of a draw that must differ.
    pub clashes: Vec<[Var; 2]>,
    pub filter: MatchFilter,
    /// How its matches get clocks without being listed, if they can.
    pub timer: Option<Timer>,
    /// Gives each match a clock. If there is a product too, this is off until the product fails: it
    /// is mostly rejected, or a factor of its rate is no valid rate.
    pub listing: Option<usize>,
    /// Finds any match, to tell a deadlock from a lull.
    pub finder: Finder,
    pub family: Family,
    pub arguments: Vec<Formula>,
    pub effect: Effect,
    /// Its whole effect, if that is such that it may leap.
    pub increments: Vec<Increment>,
    pub vars: Vec<Bound>,
    /// Those of the nodes of its pattern.
    pub classes: Vec<Class>,
    pub spreads: Vec<Spread>,
    /// The probe that stands for this rule.
    pub probe: Option<usize>,
}

/// How a rule's matches are drawn, if they can be.
#[derive(Default)]
struct Drawing {
    product: Option<Product>,
    addends: Vec<Product>,
    apart: Option<Apart>,
    /// The shape of the matches that have waited for a fixed delay.
    ripened: Option<Shape>,
    /// Whether a run may find the product of no use for this delay.
    may_fail: bool,
}

impl RulePlan {
    pub fn node_types(&self) -> impl Iterator<Item = TypeId> {
        self.classes.iter().map(|class| class.node_type)
    }

    pub fn has_rate(&self) -> bool {
        self.family == Family::Exponential
    }
}

/// An attribute whose least and greatest values bound a rule's rate.
#[derive(Clone, Debug)]
pub struct AttributeRange {
    pub rule: usize,
    pub operand: Operand,
    pub is_float: bool,
    pub over: Holders,
}

#[derive(Clone, Debug)]
pub enum Holders {
    Nodes(Class, Field),
    /// The edges at a port of a type, and the attribute's place.
    Edges(TypeId, Port, usize),
}

#[derive(Clone, Debug)]
pub struct Probe {
    pub listing: usize,
    /// Where each part of its key is in the frame of the rule that it stands for.
    pub key: Vec<Option<Var>>,
    /// Its `let`: what surveys record of a match.
    pub recorded: Vec<Formula>,
}

impl Plan {
    pub(super) fn add_rules(&mut self, rules: &[Rule]) -> Result<()> {
        self.block_size = rules.len().div_ceil(u64::BITS as usize).max(6);
        rules.iter().try_for_each(|rule| self.add_rule(rule))
    }

    fn add_rule(&mut self, rule: &Rule) -> Result<()> {
        self.owners.push(format!("rule `{}`", rule.name));
        let (number, shape) =
            (self.rules.len(), self.shape(&rule.rewrite.query, &[], Some(RULES))?);
        let rate = rule.delay.rate().map(|rate| self.with_observables(rate)).transpose()?;
        let rate = rate.map(|rate| self.with_totals(&rate, &shape.vars));
        let written = rate.as_ref().map_or(&rule.delay.arguments[..], std::slice::from_ref);
        let arguments: Vec<_> =
            written.iter().map(|a| self.number(a, &shape.vars)).try_collect()?;
        let Drawing { product, addends, apart, ripened, may_fail } = match &rate {
            Some(rate) => self.drawing_by_rate(rule, &shape, rate, &arguments[0])?,
            None => self.drawing_when_due(rule, &shape, &arguments[0])?,
        };
        for &(_, view) in product.iter().chain(&addends).flat_map(|product| &product.roots) {
            self.views[view].blocks |= 1 << (number / self.block_size);
        }
        let group = if product.is_some() { self.new_group() } else { RULES };
        // A rule whose draws are never rejected, and whose delay reads nothing, needs no fallback.
        let is_safe = !shape.needs_filter() && shape.clashes().is_empty() && !may_fail;
        let timer = if rate.is_none() { self.timer(&shape) } else { None };
        let value = rate.as_ref().map(|_| arguments[0].clone());
        let listing = (timer.is_none() && (product.is_none() || !is_safe)).then(|| {
            self.add_listing(
                ripened.as_ref().unwrap_or(&shape),
                Purpose::Rule(number),
                value,
                group,
            )
        });
        let has_grid = shape.joins.iter().any(|join| join.grid.is_some());
        let planned = RulePlan {
            owner: self.owner(),
            is_thinned: product.as_ref().is_some_and(Product::is_thinned),
            ranges: product
                .as_ref()
                .map_or(0..0, |product| self.follow_scale(&product.scale, &shape)),
            is_timed: rate.is_some() && arguments[0].inputs.time,
            prefers_listing: has_grid && product.as_ref().is_some_and(|it| it.vicinity.is_none()),
            is_ripened: ripened.is_some(),
            product,
            addends,
            apart,
            clashes: shape.clashes(),
            filter: self.filter(&shape, Some(RULES)),
            timer,
            listing,
            finder: self.finder(&shape, None),
            family: rule.delay.family,
            arguments,
            effect: self.effect(&rule.rewrite, &shape.vars, Some(RULES))?,
            increments: self.increments(rule, &shape.vars)?.unwrap_or_default(),
            classes: shape.nodes.iter().map(|(_, class)| class.clone()).collect(),
            spreads: Vec::new(),
            vars: shape.vars.clone(),
            probe: None,
        };
        if let Some(listing) = listing.filter(|_| planned.is_thinned || has_grid || rate.is_none())
        {
            self.listings[listing].income = if has_grid { INCOME_OVER_GRID } else { INCOME };
        }
        if planned.product.is_some() && rate.is_none() {
            self.instant_rules.push(number);
        } else if planned.product.is_some() && planned.is_timed {
            self.timed_rules.push(number);
        }
        self.note_cliffs_of_rule(rule, &planned, &shape);
        self.rules.push(planned);
        Ok(())
    }

    fn drawing_by_rate(
        &mut self,
        rule: &Rule,
        shape: &Shape,
        rate: &Expr,
        compiled: &Formula,
    ) -> Result<Drawing> {
        let purpose = Use { group: RULES, is_drawn: true, may_thin: self.may_thin(shape, rate) };
        let rate = self.gated(rule, rate, shape);
        let product = self.product(shape, Some(&rate), purpose)?;
        let may_split = product.as_ref().is_some_and(|it| it.is_thinned() && it.vicinity.is_none());
        let is_plain = product.as_ref().is_some_and(|it| !it.is_thinned() && it.vicinity.is_none());
        let apart = self.apart(rule, shape).filter(|_| is_plain);
        let addends = match apart {
            Some(apart) => self.products_without_giant(apart, shape, &rate)?,
            None if may_split => self.addends(shape, &rate)?,
            None => Vec::new(),
        };
        Ok(Drawing { product, addends, apart, ripened: None, may_fail: !compiled.is_constant() })
    }

    /// Separate nodes make too many matches for each to have a clock. With one fixed delay, those
    /// that are due can be drawn. Whether a parameter makes that delay 0 is seen in the run.
    fn drawing_when_due(&mut self, rule: &Rule, shape: &Shape, delay: &Formula) -> Result<Drawing> {
        if rule.delay.family != Family::Fixed || !delay.is_constant() || shape.parts().len() < 2 {
            return Ok(Drawing::default());
        }
        let is_zero = delay.program.constant().map(|delay| delay.as_float() == 0.0);
        let mut ripened = None;
        if is_zero != Some(true) {
            let effect = self.effect(&rule.rewrite, &shape.vars, Some(RULES))?;
            ripened = self.ripened(shape, &rule.rewrite, &effect);
        }
        if is_zero == Some(false) && ripened.is_none() {
            return Ok(Drawing::default());
        }
        let purpose = Use { group: RULES, is_drawn: true, may_thin: false };
        let product = self.product(ripened.as_ref().unwrap_or(shape), None, purpose)?;
        Ok(Drawing {
            product,
            addends: Vec::new(),
            apart: None,
            may_fail: is_zero.is_none() && ripened.is_none(),
            ripened,
        })
    }

    /// The rate, times 0 while a term of the guard that reads only changing values is false.
    fn gated(&self, rule: &Rule, rate: &Expr, shape: &Shape) -> Expr {
        let terms = rule
            .rewrite
            .query
            .when
            .terms()
            .into_iter()
            .map(|term| self.with_totals(term, &shape.vars));
        let gates = terms
            .filter(|term| term.attributes().next().is_none() && !self.is_steady(term))
            .collect_vec();
        match gates.is_empty() {
            true => rate.clone(),
            false => Expr::binary(Operator::Multiply, rate.clone(), provided(gates, Expr::int(1))),
        }
    }

    /// Whether listing the matches might cost much more than an event touches: because they are pairs
    /// of separate nodes, or all change their rates with the time, with an observable, or with an attribute of a hub.
    fn may_thin(&self, shape: &Shape, rate: &Expr) -> bool {
        let parts = self.model.rules.iter().flat_map(|rule| rule.rewrite.parts());
        let assigned = parts.flat_map(|part| &part.set).map(|set| set.attribute.as_str());
        let changing =
            assigned.chain(self.model.aggregates.iter().map(|one| one.name.as_str())).collect_vec();
        let is_hub = |name: &str| {
            let Some((node, _)) = find_node(&shape.vars, name) else { return false };
            shape.edges.iter().any(|edge| {
                edge.side_of(node).is_some_and(|side| {
                    self.may_be_crowded(edge, side) && !self.may_be_crowded(edge, 1 - side)
                })
            })
        };
        // A match whose own attributes say when it is likely to fire is best left to its own clock.
        let timed =
            rate.factors().into_iter().filter(|(factor, _)| self.reads(factor, Changes::Always));
        let has_seasons =
            timed.map(|(factor, _)| factor.attributes().next().is_none()).all_equal_value()
                == Ok(true);
        shape.parts().len() > 1
            || has_seasons
            || self.reads(rate, Changes::AtEvents)
            || rate
                .attributes()
                .any(|(node, attribute)| changing.contains(&attribute) && is_hub(node))
    }

    /// Has the rule that is being compiled scaled anew when its scale, or the bound on it, changes.
    /// It gives the ranges that it has added for that.
    fn follow_scale(&mut self, scale: &Formula, shape: &Shape) -> Range<usize> {
        let (rule, first) = (self.rules.len(), self.ranges.len());
        scale.inputs.varying.iter().unique().for_each(|&value| self.values[value].rules.push(rule));
        for &(operand, value_type) in &scale.inputs.attributes {
            if self.ranges[first..].iter().any(|known| known.operand == operand) {
                continue;
            }
            let number = self.ranges.len();
            let over = match operand {
                Operand::Field(var, field) => {
                    let class = shape.class_of(var);
                    let mut attributes = self.layout.types[class.node_type].attributes.iter();
                    let own = attributes
                        .find(|known| known.variable.field == field)
                        .expect("it was resolved");
                    for trigger in [&class.reads[..], &[own.variable.trigger]].concat() {
                        self.on_change(trigger, RULES, Reaction::Widen(number as u32));
                    }
                    Holders::Nodes(class.clone(), field)
                }
                Operand::Edge(var, place) => {
                    let edge =
                        shape.edges.iter().find(|edge| edge.var == var).expect("it was resolved");
                    self.edge_reactions[edge.relation].ranges.push(number);
                    Holders::Edges(
                        self.layout.relations[edge.relation].types[0],
                        edge.ports[0],
                        place,
                    )
                }
                Operand::Value(_) => unreachable!("a value is no attribute"),
            };
            self.ranges.push(AttributeRange {
                rule,
                operand,
                is_float: value_type == Type::Float,
                over,
            });
        }
        first..self.ranges.len()
    }

    pub(super) fn add_probe(&mut self, rule: &Rule) -> Result<()> {
        self.owners.push(format!("abstract rule `{}`", rule.name));
        let misfit = || format!("the probe `{}` is no part of a rule of that name", rule.name);
        let original =
            self.model.rules.iter().position(|r| r.name == rule.name).with_context(misfit)?;
        let types = rule.rewrite.query.patterns().flat_map(|pattern| &pattern.nodes);
        types
            .map(|node| self.layout.find_type(&node.node_type))
            .try_for_each(|t| t.map(drop).with_context(misfit))?;
        let shape = self.shape(&rule.rewrite.query, &[], Some(WATCHED))?;
        let place = |bound: &Bound| match bound {
            Bound::Filler => Some(None),
            _ => self.rules[original]
                .vars
                .iter()
                .position(|other| other == bound)
                .map(|var| Some(var as Var)),
        };
        let key = shape.vars.iter().map(place).collect::<Option<_>>().with_context(misfit)?;
        let mut number = |value: &Expr| self.running(value, &shape.vars, Type::Float);
        let rate = rule.delay.rate().map(&mut number).transpose()?;
        let recorded = rule.rewrite.locals.iter().map(|it| number(&it.value)).try_collect()?;
        let listing = self.add_listing(&shape, Purpose::Probe(self.probes.len()), rate, WATCHED);
        self.rules[original].probe = Some(self.probes.len());
        self.probes.push(Probe { listing, key, recorded });
        Ok(())
    }
}
