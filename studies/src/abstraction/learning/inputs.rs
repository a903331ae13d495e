//! What drives the hidden state, as far as the rules tell: the kept things that hidden rules read.

use cosym_core::expression::{Expr, ExprKind, Operator};
use cosym_core::rewriting::{
    Literal, Model, Pattern, PatternNode, Rewrite, Rule, SELF, Step, TIME, find,
};
use cosym_rules::{Factors, Renamed, values_of};
use itertools::Itertools;

use crate::abstraction::projection::{Hiding, Sight, add_terms};

/// A pattern is split by an attribute that has at most so many values.
const MOST_SPLIT_VALUES: usize = 6;

#[derive(Debug, Default)]
pub struct Inputs {
    /// The attributes of kept nodes, each with its type first.
    pub attributes: Vec<(String, String)>,
    pub parameters: Vec<String>,
    /// The factors of hidden rates that read no node, but the time or an observable.
    pub drivers: Vec<Expr>,
    /// Kept patterns around `self`, each with its type, by whose matches hidden nodes come or go.
    pub neighbourhoods: Vec<(String, Pattern)>,
    /// Kept patterns whose matches all draw on the same hidden nodes, or feed them.
    pub totals: Vec<Pattern>,
}

/// Everything that a rewrite mentions.
pub fn whole_sight(rewrite: &Rewrite) -> Sight<'_> {
    let patterns = rewrite.parts().flat_map(|part| part.query.patterns().chain([&part.create]));
    patterns.fold(Sight::default(), |sight, pattern| sight.with(pattern))
}

/// The guards' terms and the values of a rewrite.
fn expressions(rewrite: &Rewrite) -> Vec<&Expr> {
    whole_sight(rewrite).terms.into_iter().chain(rewrite.parts().flat_map(values_of)).collect()
}

/// The parameters that some expressions read, directly or through derived ones.
pub fn parameters_in<'a>(model: &'a Model, all: impl Iterator<Item = &'a Expr>) -> Vec<String> {
    let mut names = all.flat_map(Expr::names).collect_vec();
    for derived in model.derived.iter().rev() {
        if names.contains(&derived.name.as_str()) {
            names.extend(derived.value.names());
        }
    }
    let known = names.into_iter().unique().filter(|name| find(&model.parameters, name).is_some());
    known.map(str::to_owned).collect()
}

/// The kept nodes in `sight` that a hidden node hangs on, or whose hidden aggregates `reading` reads.
pub fn carriers<'a>(hiding: &Hiding, sight: &Sight<'a>, reading: &[&Expr]) -> Vec<&'a PatternNode> {
    let carries = |node: &&PatternNode| {
        let (name, mut read) = (&*node.name, reading.iter().flat_map(|it| it.attributes()));
        sight.edges_at(name).iter().any(|edge| hiding.hides(sight.type_of(edge.other_end(name))))
            || read.any(|(own, it)| own == name && hiding.is_uncounted(sight, own, it))
    };
    let kept = sight.nodes.iter().copied().filter(|node| !hiding.hides(&node.node_type));
    kept.filter(carries).collect()
}

/// The values that a bool or a string attribute is given anywhere in the model.
pub fn choices_of(model: &Model, node_type: &str, attribute: &str) -> Vec<Literal> {
    let default = model.node_type(node_type).and_then(|it| find(&it.attributes, attribute));
    let sets = model.rewrites().into_iter().flat_map(Rewrite::parts).flat_map(|part| &part.set);
    let values = sets.filter(|set| set.attribute == attribute).flat_map(|set| set.value.parts());
    let texts = values.filter_map(|value| match &value.kind {
        ExprKind::Text(text) => Some(text),
        _ => None,
    });
    match default {
        Some(Literal::Bool(_)) => vec![Literal::Bool(false), Literal::Bool(true)],
        Some(Literal::Text(default)) => {
            [default].into_iter().chain(texts).unique().cloned().map(Literal::Text).collect()
        }
        _ => Vec::new(),
    }
}

/// The term that says that `read` has `value`, or else that it has not.
pub fn test_of(read: &Expr, value: &Literal, is_wanted: bool) -> Expr {
    let operator = if is_wanted { Operator::Equal } else { Operator::NotEqual };
    match value {
        Literal::Bool(value) if *value == is_wanted => read.clone(),
        Literal::Bool(_) => ExprKind::Not(read.clone().into()).into(),
        _ => Expr::binary(operator, read.clone(), value.into()),
    }
}

/// The connected parts of a pattern, each with the terms of the guard that are about its nodes alone.
fn connected_parts(whole: &Pattern) -> Vec<Pattern> {
    let mut groups = whole.nodes.iter().map(|node| vec![node.clone()]).collect_vec();
    for edge in &whole.edges {
        let (joined, others): (Vec<_>, Vec<_>) =
            groups.into_iter().partition(|group| group.iter().any(|it| edge.touches(&it.name)));
        groups = others.into_iter().chain([joined.concat()]).collect();
    }
    let part = |nodes: Vec<PatternNode>| {
        let has = |name: &str| nodes.iter().any(|node| node.name == name);
        let is_own = |term: &&Expr| {
            term.attributes().next().is_some() && term.attributes().all(|(name, _)| has(name))
        };
        let guard = Expr::chain(Operator::And, whole.terms().into_iter().filter(is_own).cloned());
        let edges = whole.edges.iter().filter(|edge| has(&edge.ends[0])).cloned().collect();
        Pattern { nodes, edges, guard }
    };
    groups.into_iter().map(part).collect()
}

/// A pattern, and what it is with one of its nodes in each state that its guard leaves open.
fn with_splits(model: &Model, pattern: Pattern) -> Vec<Pattern> {
    let mut all = vec![pattern.clone()];
    for node in &pattern.nodes {
        for attribute in &model.node_type(&node.node_type).expect("it was checked").attributes {
            let mut tested = pattern.guard.iter().flat_map(Expr::attributes);
            let values = choices_of(model, &node.node_type, &attribute.name);
            if tested.contains(&(&node.name, &attribute.name)) || values.len() > MOST_SPLIT_VALUES {
                continue;
            }
            for value in &values {
                let (mut split, read) =
                    (pattern.clone(), Expr::attribute(&node.name, &attribute.name));
                add_terms(&mut split, [test_of(&read, value, true)]);
                all.push(split);
            }
        }
    }
    all
}

/// A pattern with its nodes and edges numbered, so that two of one shape read alike.
fn outline(pattern: &Pattern) -> String {
    let names = pattern.nodes.iter().map(|node| &node.name);
    let names = names.chain(pattern.edges.iter().map(|edge| &edge.name)).collect_vec();
    let number = |name: &str| format!("x{:?}", names.iter().position(|known| *known == name));
    pattern.renamed(&number).to_string()
}

impl Inputs {
    /// `idle` are the names of the rules that change only what is hidden.
    pub fn new(hiding: &Hiding, idle: &[String]) -> Inputs {
        let (model, mut inputs, mut read) = (hiding.model, Inputs::default(), Vec::new());
        let shared = shared_types(hiding);
        for rule in &model.rules {
            let (sight, is_idle) = (whole_sight(&rule.rewrite), idle.contains(&rule.name));
            let draws = sight.nodes.iter().any(|node| shared.contains(&&node.node_type));
            let kept = hiding.query(&rule.rewrite.query, &Sight::default()).query.when;
            let parts = connected_parts(&kept);
            if draws || is_idle && parts.len() > 1 {
                let counted = parts.iter().filter(|part| !is_of_totals(hiding, part));
                inputs.totals.extend(counted.flat_map(|part| with_splits(model, part.clone())));
            }
            if is_idle {
                inputs.add_hidden_rule(hiding, rule, &parts);
                read.extend(&rule.delay.arguments);
            }
            if is_idle || sight.nodes.iter().any(|node| hiding.hides(&node.node_type)) {
                read.extend(expressions(&rule.rewrite));
            }
        }
        for step in model.steps() {
            if let Step::Rewrite { rewrite, times, pick } = step
                && whole_sight(rewrite).nodes.iter().any(|node| hiding.hides(&node.node_type))
            {
                read.extend(expressions(rewrite).into_iter().chain(times).chain(pick));
            }
        }
        Inputs {
            parameters: parameters_in(model, read.into_iter()),
            attributes: inputs.attributes.into_iter().unique().collect(),
            drivers: inputs.drivers.into_iter().unique_by(Expr::to_string).collect(),
            neighbourhoods: (inputs.neighbourhoods.into_iter())
                .unique_by(|(owner, pattern)| (owner.clone(), outline(pattern)))
                .collect(),
            totals: inputs.totals.into_iter().unique_by(outline).collect(),
        }
    }

    /// `parts` are the connected parts of what is kept of its pattern.
    fn add_hidden_rule(&mut self, hiding: &Hiding, rule: &Rule, parts: &[Pattern]) {
        let (model, sight) = (hiding.model, whole_sight(&rule.rewrite));
        let reading = expressions(&rule.rewrite).into_iter().chain(&rule.delay.arguments);
        let reading = reading.collect_vec();
        for (name, attribute) in reading.iter().flat_map(|it| it.attributes()) {
            let node = sight.nodes.iter().find(|node| node.name == name);
            if let Some(node) = node.filter(|node| !hiding.hides(&node.node_type))
                && !hiding.is_uncounted(&sight, name, attribute)
            {
                self.attributes.push((node.node_type.clone(), attribute.to_owned()));
            }
        }
        for (factor, _) in rule.delay.rate().into_iter().flat_map(Expr::factors) {
            let changes = |name: &str| {
                find(&model.parameters, name).is_none()
                    && (name == TIME || find(&model.observe, name).is_some())
            };
            let is_free = factor.attributes().next().is_none();
            if is_free && factor.names().any(changes) && !hiding.reads_hidden(&sight, factor) {
                self.drivers.push(factor.clone());
            }
        }
        for carrier in carriers(hiding, &sight, &reading) {
            let own = parts.iter().find(|part| part.node(&carrier.name).is_some());
            let Some(part) = own.filter(|part| part.nodes.len() > 1) else { continue };
            let mut around =
                part.renamed(&|name| if name == carrier.name { SELF } else { name }.to_owned());
            around.nodes.retain(|node| node.name != SELF);
            let of_others = |term: &&Expr| term.attributes().any(|(name, _)| name != SELF);
            let terms = around.terms().into_iter().filter(of_others).cloned().collect_vec();
            around.guard = Expr::chain(Operator::And, terms);
            let splits = with_splits(model, around).into_iter();
            self.neighbourhoods.extend(splits.map(|it| (carrier.node_type.clone(), it)));
        }
    }
}

/// Whether a pattern is just the node that holds totals.
fn is_of_totals(hiding: &Hiding, part: &Pattern) -> bool {
    let mut totals = hiding.counts.iter().filter(|count| count.hook.is_none());
    matches!(&part.nodes[..], [only] if totals.any(|count| count.owner == only.node_type))
}

/// The hidden types whose nodes can be made without an edge, so that they belong to no kept node.
fn shared_types<'a>(hiding: &Hiding<'a>) -> Vec<&'a String> {
    let parts = hiding.model.rewrites().into_iter().flat_map(Rewrite::parts);
    let loose = parts.flat_map(|Rewrite { create, .. }| {
        create.nodes.iter().filter(|node| !create.edges.iter().any(|edge| edge.touches(&node.name)))
    });
    loose.map(|node| &node.node_type).filter(|node_type| hiding.hides(node_type)).collect()
}
