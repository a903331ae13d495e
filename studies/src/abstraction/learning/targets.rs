//! What is learned: the rates of inexact rules, and the means of observables that no count determines.

use cosym_core::expression::Expr;
use cosym_core::rewriting::{
    Delay, Measure, Model, Named, PatternNode, Query, Rewrite, Rule, TIME, find,
};
use cosym_rules::{Factors, scaled};

use super::features::Feature;
use super::formula::formula;
use super::sample::Sample;
use crate::abstraction::projection::{Hiding, Sight, unused};
use crate::simulation::Statistics;

/// An echo fires for about this share of the concrete events, but at most so many times as often as
/// its rule.
const ECHO_SHARE: f64 = 0.02;
const MOST_BOOST: f64 = 20.0;

/// A rule or an observable, and what concrete runs have shown of it.
#[derive(Clone, Debug)]
pub struct Target {
    pub name: String,
    pub is_observable: bool,
    /// What remains of its query.
    pub query: Query,
    /// The part of its rate that the abstract model can work out.
    pub known: Option<Expr>,
    /// How many times as often the followed rule fires.
    pub boost: f64,
    pub features: Vec<Feature>,
    pub sample: Sample,
}

fn events_per_run(pilot: &Statistics) -> f64 {
    pilot.events as f64 / pilot.runs() as f64
}

fn without_effect(name: &str, query: &Query, delay: Delay) -> Rule {
    let rewrite = Rewrite { query: query.clone(), ..Rewrite::default() };
    Rule { name: name.to_owned(), rewrite, delay, hidden_matches: None }
}

/// A rule without an effect that fires at the rate of an observable's value. To learn its rate is to
/// learn the observable's mean at each match of the kept nodes.
pub fn rule_of_observable(hiding: &Hiding, observable: &Named<Measure>) -> Option<Rule> {
    let Measure::Matches(query, sum) = &observable.value else { return None };
    if sum.iter().flat_map(Expr::names).any(|name| name == TIME) {
        return None;
    }
    let mut query = query.clone();
    if let ([node], [], []) = (&query.when.nodes[..], &query.when.edges[..], &query.conditions[..])
        && hiding.hides(&node.node_type)
        && let Some(home) = hiding.home(&node.node_type).filter(|home| !hiding.hides(&home.far))
    {
        let [far, edge] = ["home", "link"].map(|wanted| unused(wanted, |name| name == node.name));
        query.when.edges.push(home.edge(&edge, &node.name, &far));
        query.when.nodes.push(PatternNode::new(&far, &home.far));
    }
    let rate = sum.as_ref().map_or(Expr::int(1), |sum| formula(&format!("max({sum}, 0)")));
    Some(without_effect(&observable.name, &query, Delay::exponential(rate)))
}

impl Target {
    /// The target of an abstract rule. Its echo, if it has one, is added to `concrete`.
    ///
    /// A rule that fires seldom, at a rate that the hidden state sets, says little in a run. Its
    /// *echo* has the same matches and a multiple of the rate, but no effect, and says far more.
    pub fn of_rule(
        hiding: &Hiding,
        rule: &Rule,
        features: Vec<Feature>,
        pilot: &Statistics,
        concrete: &mut Model,
    ) -> (Target, String) {
        let own = concrete.rule(&rule.name).expect("it was projected").clone();
        let (query, sight) = (&own.rewrite.query, Sight::default().with(&own.rewrite.query.when));
        let mut read = sight.terms.iter().flat_map(|term| term.attributes());
        // A rule that waits for a threshold fires once when that is met, and an echo only adds noise.
        let has_echo = own.delay.rate().is_some()
            && query.conditions.is_empty()
            && !read.any(|(node, attribute)| hiding.is_uncounted(&sight, node, attribute));
        let firings = find(&pilot.firings, &rule.name).map_or(0.0, |firings| firings.mean());
        let boost = (ECHO_SHARE * events_per_run(pilot) / firings).floor().min(MOST_BOOST);
        let boost = if has_echo && boost > 1.0 { boost } else { 1.0 };
        let followed = if boost > 1.0 { add_echo(concrete, &own, boost) } else { own.name };
        let (name, query, known) =
            (rule.name.clone(), rule.rewrite.query.clone(), rule.delay.rate());
        let (known, sample) =
            (known.filter(|it| **it != Expr::int(1)), Sample::new(features.len()));
        let known = known.cloned();
        (Target { name, is_observable: false, query, known, boost, features, sample }, followed)
    }

    /// The target of a rule from [`rule_of_observable`], whose echo is added to `concrete`.
    pub fn of_observable(
        hiding: &Hiding,
        rule: &Rule,
        features: Vec<Feature>,
        pilot: &Statistics,
        concrete: &mut Model,
    ) -> (Target, String) {
        let place = pilot.observables.iter().position(|known| known.name == rule.name);
        let values = pilot.series.iter().filter_map(|row| Some(row[place?].centre()));
        let mean = values.sum::<f64>() / pilot.series.len() as f64;
        let boost = ECHO_SHARE * events_per_run(pilot) / (mean * pilot.time.mean());
        let boost = if boost.is_normal() { super::formula::four_digits(boost.abs()) } else { 1.0 };
        let remainder = hiding.query(&rule.rewrite.query, &Sight::default());
        let target = Target {
            name: rule.name.clone(),
            is_observable: true,
            query: remainder.query,
            known: Expr::product(remainder.factors.iter().map(|factor| (factor, false))),
            boost,
            sample: Sample::new(features.len()),
            features,
        };
        (target, add_echo(concrete, rule, boost))
    }

    pub fn is_rule(&self, name: &str) -> bool {
        !self.is_observable && self.name == name
    }

    /// What a firing of the followed rule counts for, and a unit of exposure.
    ///
    /// The echoes of one firing share its hidden state, so they count as one. For an observable no
    /// rule fires, and each echo counts.
    pub fn weights(&self) -> [f64; 2] {
        if self.is_observable { [1.0, self.boost] } else { [self.boost.recip(), 1.0] }
    }

    /// The probe that records the known rate and `values` for the rule `followed`.
    pub fn probe(&self, followed: &str, values: impl Iterator<Item = Expr>) -> Rule {
        let mut probe = without_effect(followed, &self.query, Delay::exponential(Expr::int(1)));
        let values = [self.known.clone().unwrap_or(Expr::int(1))].into_iter().chain(values);
        let named =
            values.enumerate().map(|(number, it)| Named::new(format!("recorded_{number}"), it));
        probe.rewrite.locals = named.collect();
        probe
    }
}

/// Adds a copy of a rule that has no effect and `boost` times the rate, and gives its name.
fn add_echo(concrete: &mut Model, rule: &Rule, boost: f64) -> String {
    let name = unused(&format!("echo of {}", rule.name), |name| concrete.rule(name).is_some());
    let delay = scaled(&rule.delay, &formula(&format!("{boost:?}")));
    concrete.rules.push(without_effect(&name, &rule.rewrite.query, delay));
    name
}
