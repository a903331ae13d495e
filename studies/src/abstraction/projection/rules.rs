//! The delays of abstract rules, and the merging of rules that project alike.

use anyhow::Result;
use cosym_core::expression::{Expr, Operator};
use cosym_core::rewriting::{Delay, Rule};
use cosym_rules::{Factors, Renamed};
use itertools::Itertools;

use super::Origin;
use super::hiding::{Hiding, Sight};

impl Hiding<'_> {
    /// The abstract rule, unless it is idle.
    pub fn rule(
        &self,
        rule: &Rule,
        number: usize,
        is_plain: bool,
    ) -> Result<Option<(Rule, Origin)>> {
        let (rewrite, remainder) = self.rewrite(&rule.rewrite)?;
        if rewrite.is_idle() {
            return Ok(None);
        }
        let sight = Sight::default().with(&rule.rewrite.query.when);
        let is_readable = |expr: &Expr| !self.reads_hidden(&sight, expr);
        let is_whole = sight.nodes.iter().all(|node| !self.hides(&node.node_type));
        let declared = rule
            .hidden_matches
            .as_ref()
            .filter(|declared| !remainder.is_exact && !is_whole && is_readable(declared));
        let factors = declared.map_or(remainder.factors, |declared| vec![declared.clone()]);
        let factors = if is_plain { &[][..] } else { &factors };
        let is_timed_alike = rule.delay.arguments.iter().all(is_readable);
        let delay = match rule.delay.rate() {
            None if is_timed_alike && factors.is_empty() => rule.delay.clone(),
            // The first of many clocks that were set at different times is close to exponential.
            rate => {
                let own = rate
                    .into_iter()
                    .flat_map(Expr::factors)
                    .filter(|(factor, _)| is_readable(factor));
                let rate = Expr::product(own.chain(factors.iter().map(|factor| (factor, false))));
                Delay::exponential(rate.unwrap_or(Expr::int(1)))
            }
        };
        let is_exact = remainder.is_exact
            && is_timed_alike
            && (is_whole || !is_plain && rule.delay.rate().is_some());
        let origin = Origin {
            members: vec![number],
            is_exact,
            has_factor: !factors.is_empty(),
            first_scale: None,
        };
        Ok(Some((Rule { name: rule.name.clone(), rewrite, delay, hidden_matches: None }, origin)))
    }
}

/// The factors of a rate that read no node, and the others.
fn split(rate: &Expr) -> [Vec<(&Expr, bool)>; 2] {
    rate.factors()
        .into_iter()
        .partition::<Vec<_>, _>(|(factor, _)| factor.attributes().next().is_none())
        .into()
}

/// What is the same for rules that differ only in names and in a constant of their rates.
fn outline(rule: &Rule) -> Option<String> {
    let patterns = rule
        .rewrite
        .parts()
        .flat_map(|part| part.query.patterns().chain([&part.create]))
        .collect_vec();
    let nodes = patterns.iter().flat_map(|pattern| &pattern.nodes).map(|node| &node.name);
    let names = nodes
        .chain(patterns.iter().flat_map(|pattern| &pattern.edges).map(|edge| &edge.name))
        .collect_vec();
    let rename =
        |name: &str| format!("x{}", names.iter().take_while(|known| **known != name).count());
    let [_, varying] = split(rule.delay.rate()?);
    let varying = Expr::product(varying).map(|product| product.renamed(&rename));
    Some(format!("{} {}", rule.rewrite.renamed(&rename).to_value(), varying.iter().join("")))
}

/// Joins rules with one outline into the first of them, with the sum of their rates.
pub fn merged(rules: Vec<Rule>, origins: Vec<Origin>) -> (Vec<Rule>, Vec<Origin>) {
    let mut merged: Vec<(Rule, Origin)> = Vec::new();
    for (rule, origin) in rules.into_iter().zip(origins) {
        let own = outline(&rule);
        let Some((first, joint)) =
            merged.iter_mut().find(|(first, _)| own.is_some() && outline(first) == own)
        else {
            merged.push((rule, origin));
            continue;
        };
        let ([constant, varying], [more, _]) =
            (split(&first.delay.arguments[0]), split(&rule.delay.arguments[0]));
        let [constant, more] =
            [constant, more].map(|factors| Expr::product(factors).unwrap_or(Expr::int(1)));
        let sum = Expr::binary(Operator::Add, constant, more);
        first.delay = Delay::exponential(
            Expr::product([(&sum, false)].into_iter().chain(varying)).unwrap_or(sum.clone()),
        );
        joint.members.extend(origin.members);
        joint.is_exact &= origin.is_exact;
    }
    merged.into_iter().unzip()
}
