//! Plans for rules, and for the probes that follow a rule's matches without firing it.

use anyhow::{Context, Result};
use cosym_core::rewriting::{Family, Rule};
use itertools::Itertools;

use super::formula::Bound;
use super::product::Use;
use super::{
    Effect, Finder, Formula, MatchFilter, Plan, Product, Purpose, RULES, Timer, Var, WATCHED,
};
use crate::store::layout::TypeId;

#[derive(Clone, Debug)]
pub struct RulePlan {
    pub owner: u32,
    /// How its matches are drawn without being listed, if they can be.
    pub product: Option<Product>,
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
    pub vars: Vec<Bound>,
    pub node_types: Vec<TypeId>,
    /// The probe that stands for this rule.
    pub probe: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Probe {
    pub listing: usize,
    /// Where each part of its key is in the frame of the rule that it stands for.
    pub key: Vec<Option<Var>>,
}

impl Plan {
    pub(super) fn add_rules(&mut self, rules: &[Rule]) -> Result<()> {
        self.block_size = rules.len().div_ceil(u64::BITS as usize).max(6);
        rules.iter().try_for_each(|rule| self.add_rule(rule))
    }

    fn add_rule(&mut self, rule: &Rule) -> Result<()> {
        self.owners.push(format!("rule `{}`", rule.name));
        let shape = self.shape(&rule.rewrite.query, &[], Some(RULES))?;
        let arguments: Vec<_> =
            rule.delay.arguments.iter().map(|a| self.number(a, &shape.vars)).try_collect()?;
        let product = match rule.delay.rate() {
            Some(rate) => self.product(&shape, Some(rate), Use { group: RULES, is_drawn: true })?,
            None => None,
        };
        for &(_, view) in product.iter().flat_map(|product| &product.roots) {
            self.views[view].blocks |= 1 << (self.rules.len() / self.block_size);
        }
        let group = if product.is_some() { self.new_group() } else { RULES };
        let rate = rule.delay.rate().map(|_| arguments[0].clone());
        // A rule whose draws are never rejected, and whose rate reads no node, needs no fallback.
        let is_safe =
            !shape.needs_filter() && shape.clashes().is_empty() && arguments[0].reads.is_empty();
        let timer = if rate.is_none() { self.timer(&shape) } else { None };
        let listing = (timer.is_none() && (product.is_none() || !is_safe))
            .then(|| self.add_listing(&shape, Purpose::Rule(self.rules.len()), rate, group));
        let planned = RulePlan {
            owner: self.owner(),
            product,
            clashes: shape.clashes(),
            filter: self.filter(&shape, Some(RULES)),
            timer,
            listing,
            finder: self.finder(&shape, None),
            family: rule.delay.family,
            arguments,
            effect: self.effect(&rule.rewrite, &shape.vars, Some(RULES))?,
            node_types: shape.nodes.iter().map(|(_, class)| class.node_type).collect(),
            vars: shape.vars,
            probe: None,
        };
        self.rules.push(planned);
        Ok(())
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
        let rate = rule.delay.rate().map(|rate| self.number(rate, &shape.vars)).transpose()?;
        let listing = self.add_listing(&shape, Purpose::Probe(self.probes.len()), rate, WATCHED);
        self.rules[original].probe = Some(self.probes.len());
        self.probes.push(Probe { listing, key });
        Ok(())
    }
}
