//! Takes rules apart into channels and their reactants.

use anyhow::{Context, Result, ensure};
use cosym_core::expression::{Expr, ExprKind, Operator, Type};
use cosym_core::rewriting::{Pattern, PatternNode, Query, Rewrite, Rule};
use cosym_rules::{Factors, Renamed};
use itertools::Itertools;

use super::{Builder, Channel, CountedRule, Reactant, Slot, SpeciesPlan};
use crate::plan::formula::{find_edge, find_node};
use crate::plan::observe::partitions;

/// A rule without its counters, and what it reads of them.
struct Split {
    number: usize,
    rewrite: Rewrite,
    counter_nodes: Vec<PatternNode>,
    /// The terms of the guard that read nothing else of the match.
    gates: Vec<Expr>,
    rate: Expr,
}

/// The nodes at some places of a pattern, with their edges.
fn restricted(pattern: &Pattern, places: &[usize]) -> Pattern {
    let nodes = places.iter().map(|&place| pattern.nodes[place].clone()).collect_vec();
    let edges = pattern.edges.iter().filter(|edge| nodes.iter().any(|it| edge.touches(&it.name)));
    Pattern { edges: edges.cloned().collect(), nodes, guard: None }
}

/// The names of a pattern's nodes, and then of its edges.
fn names(pattern: &Pattern) -> impl Iterator<Item = &str> {
    let nodes = pattern.nodes.iter().map(|node| node.name.as_str());
    nodes.chain(pattern.edges.iter().map(|edge| edge.name.as_str()))
}

/// The one of `reactants` that binds all of `read`, if there is one.
fn holder<'a>(reactants: &[Query], read: impl Iterator<Item = &'a str>) -> Option<usize> {
    let holder = |name| reactants.iter().position(|it| names(&it.when).contains(&name));
    read.map(holder).all_equal_value().ok()?
}

fn nodes_read(expr: &Expr) -> impl Iterator<Item = &str> {
    expr.attributes().map(|(node, _)| node)
}

impl Builder<'_> {
    pub(super) fn add_channels(&mut self) -> Result<()> {
        // These are seldom open, so they are kept out of the blocks of rates that change often.
        let mut within_components = Vec::new();
        for (number, rule) in self.whole.model.rules.iter().enumerate() {
            let blame = || format!("rule `{}`", rule.name);
            self.plan.specimens.owners.push(blame());
            let split = self.split(number, rule).with_context(blame)?;
            let mut channels = self.channels(&split).with_context(blame)?.into_iter();
            self.plan.channels.extend(channels.next());
            within_components.extend(channels);
        }
        self.plan.channels.extend(within_components);
        Ok(())
    }

    fn split(&mut self, number: usize, rule: &Rule) -> Result<Split> {
        let mut rewrite = rule.rewrite.clone();
        let when = &mut rewrite.query.when;
        let counter_nodes =
            when.nodes.extract_if(.., |node| self.is_counter_type(&node.node_type)).collect_vec();
        let counter_names = counter_nodes.iter().map(|node| node.name.as_str()).collect_vec();
        let (gates, terms): (Vec<_>, Vec<_>) = (when.terms().into_iter().cloned())
            .partition(|term| nodes_read(term).all(|node| counter_names.contains(&node)));
        when.guard = Expr::chain(Operator::And, terms);
        let sets = rewrite.set.extract_if(.., |set| counter_names.contains(&set.node.as_str()));
        let mut increments = Vec::new();
        for set in sets.collect_vec() {
            let step = self.whole.increment(&rule.rewrite, &set).expect("it keeps counts");
            let own = self.over_slots(&Expr::attribute(&set.node, &set.attribute), &counter_nodes);
            let own = self.plan.specimens.number(&own.expect("it is a counter"), &[])?;
            let step = self.over_slots(&step, &[]).context("it adds a value of a table")?;
            increments
                .push((self.plan.slots_read_by(&own)[0], self.plan.specimens.number(&step, &[])?));
        }
        ensure!(
            counter_nodes.iter().map(|node| &node.node_type).all_unique()
                && self.is_local(&rewrite, &counter_names),
            "it draws at random, or looks at more than the components of its match"
        );
        let step = self.plan.specimens.bare_step(&rewrite, None)?;
        self.plan.rules.push(CountedRule { step, increments });
        let rate = self.whole.with_observables(rule.delay.rate().expect("it is exponential"))?;
        Ok(Split { number, rewrite, counter_nodes, gates, rate })
    }

    /// The first has each part of the pattern in a component of its own.
    fn channels(&mut self, split: &Split) -> Result<Vec<Channel>> {
        let when = &split.rewrite.query.when;
        let parts = self.locality.parts(when);
        let most = SpeciesPlan::MOST_REACTANTS;
        ensure!(parts.len() <= most, "it has over {most} separate reactants");
        let may_meet = |a: usize, b: usize| self.locality.may_meet(when, [&parts[a], &parts[b]]);
        let ways = partitions(parts.len(), may_meet);
        let share_out = |firsts: Vec<usize>| {
            let members = |first: &usize| {
                let own = parts.iter().zip(&firsts).filter(|(_, own)| *own == first);
                own.flat_map(|(part, _)| part).copied().sorted().collect_vec()
            };
            self.channel(split, &firsts.iter().unique().map(members).collect_vec())
        };
        ways.into_iter().map(share_out).collect()
    }

    /// `expr`, where nodes of different `reactants` are known to be in different components.
    fn with_components_apart(&self, expr: &Expr, reactants: &[Query]) -> Expr {
        let mut known = expr.clone();
        match self.locality.comparison(expr) {
            Some(it) if holder(reactants, it.nodes.into_iter()).is_none() => {
                known.kind = ExprKind::Bool(!it.is_equal)
            }
            _ => (known.children_mut().iter_mut())
                .for_each(|child| *child = self.with_components_apart(child, reactants)),
        }
        known
    }

    /// The channel in which each of `places` has a component to itself. What reads several reactants is
    /// left to the rule's own filter, which rejects the draw.
    fn channel(&mut self, split: &Split, places: &[Vec<usize>]) -> Result<Channel> {
        let Query { when, conditions } = &split.rewrite.query;
        let mut reactants = places.iter().map(|it| Query::from(restricted(when, it))).collect_vec();
        for term in when.terms() {
            if let Some(own) = holder(&reactants, nodes_read(term)) {
                let guard = &mut reactants[own].when.guard;
                *guard = Expr::chain(Operator::And, guard.take().into_iter().chain([term.clone()]));
            }
        }
        for condition in conditions {
            let pattern = &condition.pattern;
            let ends = pattern.edges.iter().flat_map(|edge| &edge.ends).map(String::as_str);
            let read = ends.chain(pattern.guard.iter().flat_map(nodes_read));
            if let Some(own) =
                holder(&reactants, read.filter(|name| !names(pattern).contains(name)))
            {
                reactants[own].conditions.push(condition.clone());
            }
        }
        let rate = self.with_components_apart(&split.rate, &reactants);
        let factors = rate.factors().into_iter();
        let factors = factors.map(|it| (holder(&reactants, nodes_read(it.0)), it)).collect_vec();
        let share = |own| Expr::product(factors.iter().filter(|it| it.0 == own).map(|it| it.1));
        let mut tallies = Vec::new();
        for (own, query) in reactants.iter().enumerate() {
            tallies.push(self.reactant(query, share(Some(own)))?);
        }
        let mut over_slots = |expr: &Expr, wanted| {
            let lowered = self.over_slots(expr, &split.counter_nodes);
            let lowered =
                lowered.context("its rate is no product of one factor for each reactant")?;
            self.plan.specimens.formula(&lowered, &[], wanted)
        };
        let scale = over_slots(&share(None).unwrap_or(Expr::int(1)), Type::Float)?;
        let gates: Vec<_> =
            split.gates.iter().map(|it| over_slots(it, Type::Bool)).try_collect()?;
        let is_plain =
            tallies.len() <= 2 && gates.iter().chain([&scale]).all(|it| it.is_constant());
        let frame = &self.plan.rules[split.number].step.shape.vars;
        let var = |name| find_node(frame, name).or(find_edge(frame, name)).expect("it is bound").0;
        let vars = reactants.iter().map(|it| names(&it.when).map(var).collect()).collect();
        let overlap = match (places, &tallies[..]) {
            ([a, b], &[first, second]) if self.locality.are_related(when, [a, b]) => {
                self.overlap([first, second])
            }
            _ => None,
        };
        let law = (!is_plain).then(|| self.plan.new_slot(false, false));
        Ok(Channel { rule: split.number, tallies, vars, overlap, gates, scale, law })
    }

    /// The tally of a query's matches, each with a weight. Rules that ask the same share one.
    fn reactant(&mut self, query: &Query, weight: Option<Expr>) -> Result<Slot> {
        ensure!(
            self.are_settled(&weight, &[]),
            "a factor of its rate reads a node and a changing value"
        );
        let rename = |name: &str| match names(&query.when).position(|own| own == name) {
            Some(place) => format!("'{place}"),
            None => name.to_owned(),
        };
        let (query, weight) = (query.renamed(&rename), weight.map(|it| it.renamed(&rename)));
        let conditions = query.conditions.iter().map(|it| format!("{} {}", it.wanted, it.pattern));
        let text =
            format!("{}; {}; {}", query.when, weight.iter().format(""), conditions.format("; "));
        if let Some(&known) = self.known_reactants.get(&text) {
            return Ok(known);
        }
        let specimens = &mut self.plan.specimens;
        let shape = specimens.shape(&query, &[], None)?;
        let is_whole = match &weight {
            Some(it) => {
                specimens.typed_formula(it, &shape.vars, None)?.program.result_type() == Type::Int
            }
            None => true,
        };
        let weight = weight.map(|it| specimens.number(&it, &shape.vars)).transpose()?;
        let (finder, nodes) = (specimens.finder(&shape, None), shape.nodes.len());
        let tally = self.plan.new_slot(true, is_whole);
        self.plan.reactants.push(Reactant { finder, nodes, weight, tally });
        self.known_reactants.insert(text, tally);
        Ok(tally)
    }

    /// Taking an overlap off a product is exact only for whole numbers.
    fn overlap(&mut self, tallies: [Slot; 2]) -> Option<Slot> {
        tallies.iter().all(|&it| self.plan.slots[it as usize].is_whole).then(|| {
            let known = self.plan.overlaps.iter().find(|known| known.1 == tallies);
            known.map(|known| known.0).unwrap_or_else(|| {
                let slot = self.plan.new_slot(true, true);
                self.plan.overlaps.push((slot, tallies));
                slot
            })
        })
    }
}
