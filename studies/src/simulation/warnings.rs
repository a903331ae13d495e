//! What is allowed in a model but is seldom meant.

use std::collections::HashSet;

use cosym_core::rewriting::{
    Literal, Model, Named, Pattern, PatternEdge, Rewrite, Rule, TIME, find,
};
use cosym_rules::Walks;

use crate::summary::rounded;

/// How many digits of a parameter are shown.
const VALUE_DIGITS: usize = 9;

/// What a model's author should look at again.
pub fn warnings(model: &Model) -> Vec<String> {
    let parts = model.rewrites().into_iter().flat_map(Rewrite::parts);
    let created = parts.flat_map(|part| &part.create.nodes).map(|node| &node.node_type);
    let created: HashSet<_> = created.collect();
    let may_be_given = model.start.is_empty() || model.imports();
    let of_rule = |rule: &Rule| {
        let mut types = rule.rewrite.query.when.nodes.iter().map(|node| &node.node_type);
        let missing = types.find(|needed| !may_be_given && !created.contains(needed));
        let missing =
            missing.map(|name| format!("it can never fire, as nothing creates a `{name}`"));
        let warnings = unguarded_edges(rule).into_iter().chain(missing);
        warnings.map(|warning| format!("rule `{}`: {warning}", rule.name)).collect::<Vec<_>>()
    };
    let unused = unused_parameters(model).into_iter();
    let unused = unused
        .map(|name| format!("nothing reads the parameter `{name}`, so its value has no effect"));
    model.rules.iter().flat_map(of_rule).chain(unused).collect()
}

/// The parameters that nothing reads.
fn unused_parameters(model: &Model) -> Vec<String> {
    let read: HashSet<_> =
        model.expressions().into_iter().flat_map(cosym_core::expression::Expr::names).collect();
    let names = model.parameters.iter().map(|parameter| &parameter.name);
    let is_unused =
        |name: &&String| !read.contains(name.as_str()) && find(&model.validated, name).is_none();
    names.filter(is_unused).cloned().collect()
}

/// Where a run until `time` would leave the ranges in which the model was validated.
pub fn outside_validation(model: &Model, time: f64) -> Vec<String> {
    let warning = |Named { name, value: [low, high] }: &Named<[f64; 2]>| {
        let value = find(&model.parameters, name).map_or(Some(time), Literal::number)?;
        let [from, to, at] = [*low, *high, value].map(|number| rounded(number, VALUE_DIGITS));
        let range = if from == to { format!("at {from}") } else { format!("from {from} to {to}") };
        let is_known = name == TIME || find(&model.parameters, name).is_some();
        (is_known && !(*low..=*high).contains(&value)).then(|| {
            format!("`{name}` is {at}, but this model was validated only {range}; its results may be wrong")
        })
    };
    model.validated.iter().filter_map(warning).collect()
}

/// Takes those away.
pub(crate) fn drop_unused_parameters(model: &mut Model) {
    let unused = unused_parameters(model);
    model.parameters.retain(|parameter| !unused.contains(&parameter.name));
    for intervention in &mut model.interventions {
        intervention.set.retain(|setting| !unused.contains(&setting.name));
    }
    let derived = model.derived.len();
    model.derived.retain(|formula| !unused.contains(&formula.name));
    if model.derived.len() < derived {
        drop_unused_parameters(model);
    }
}

/// The edges that a rule creates although an `unless` looks as if it forbade having them already.
fn unguarded_edges(rule: &Rule) -> Vec<String> {
    let query = &rule.rewrite.query;
    let forbidden = || query.conditions.iter().filter(|c| !c.wanted).map(|c| &c.pattern);
    let is_ruled_out = |edge: &PatternEdge| {
        let is_it = |p: &Pattern| matches!(&p.edges[..], [only] if only.is_parallel_to(edge));
        forbidden().any(|pattern| pattern.nodes.is_empty() && is_it(pattern))
    };
    let warning = |edge: &PatternEdge| {
        let resembles = |pattern: &&Pattern| {
            let ([own], [link]) = (&pattern.nodes[..], &pattern.edges[..]) else { return false };
            let mut alike = query.when.nodes.iter().filter(|node| node.node_type == own.node_type);
            alike.any(|node| {
                let rename = |end: &String| if *end == own.name { &node.name } else { end }.clone();
                PatternEdge { ends: link.ends.each_ref().map(rename), ..link.clone() }
                    .is_parallel_to(edge)
            })
        };
        let similar = forbidden().find(resembles).filter(|_| !is_ruled_out(edge))?;
        let exact = Pattern { edges: vec![edge.clone()], ..Pattern::default() };
        Some(format!(
            "`unless: {similar}` is about other nodes than those of the match, so the rule can \
             create `{exact}` a second time; to forbid that, add `{exact}` to `unless`"
        ))
    };
    rule.rewrite.create.edges.iter().filter_map(warning).collect()
}
