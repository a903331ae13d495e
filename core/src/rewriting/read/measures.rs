//! Reads aggregates and observables.

use anyhow::Result;
use itertools::Itertools;

use super::context::Context;
use super::{known_name, optional_items, paths, rewrite};
use crate::expression::Type;
use crate::rewriting::{
    Aggregate, Census, Connectivity, Gathered, Measure, Model, PatternNode, Query, SELF, Subgraph,
    TIME, find,
};
use crate::suggest;
use crate::yaml::Node;

fn subgraph(model: &Model, fields: [Option<Node>; 2]) -> Result<Subgraph> {
    let [nodes, via] = fields.each_ref().map(optional_items);
    let (types, kinds) = (model.nodes.iter().map(|n| &n.name), model.edges.iter().map(|e| &e.kind));
    Ok(Subgraph {
        nodes: nodes.iter().map(|n| known_name(n, "node type", types.clone())).try_collect()?,
        via: via.iter().map(|n| known_name(n, "edge kind", kinds.clone())).try_collect()?,
    })
}

pub fn aggregate(model: &Model, key: &str, node: &Node) -> Result<Aggregate> {
    let Some((owner, name)) = key.split_once('.').filter(|(_, name)| paths::is_name(name)) else {
        return Err(node.key_error("expected `Type.attribute`"));
    };
    let Some(node_type) = model.node_type(owner) else {
        let known = model.nodes.iter().map(|node| &node.name);
        return Err(node.key_error(suggest::unknown("node type", owner, known)));
    };
    if find(&node_type.attributes, name).is_some() {
        return Err(node.key_error(format!("`{name}` is already an attribute under `nodes`")));
    }
    let mut context = Context::new(model);
    context.nodes.push(PatternNode::new(SELF, owner));
    let around = |key: &str| match subgraph(model, node.fields([key, "via"])?)? {
        of if of.nodes.iter().contains(&node_type.name) => Ok(of),
        _ => Err(node.key_error(format!("`{key}` takes node types, and `{owner}` among them"))),
    };
    let has = |key: &str| node.value().get(key).is_some();
    let (query, gathers) = if has("component") {
        (Query::default(), Gathered::Component(around("component")?))
    } else if has("component_size") {
        (Query::default(), Gathered::ComponentSize(around("component_size")?))
    } else if has("sum") {
        let [query @ .., sum] = node.fields(["when", "unless", "requires", "sum"])?;
        let (query, sum) = (rewrite::query(&mut context, query)?, sum.expect("it was just seen"));
        let value_type = if context.infer(&sum)?.1 == Type::Int { Type::Int } else { Type::Float };
        (query, Gathered::Sum(context.expression(&sum, value_type)?, value_type))
    } else {
        (rewrite::pattern_or_query(&mut context, node)?, Gathered::Count)
    };
    Ok(Aggregate { owner: owner.to_owned(), name: name.to_owned(), query, gathers })
}

/// `others` are the names of the other observables, read or not, which win over `time` and `pi`.
pub fn observable(model: &Model, node: &Node, others: &[&str]) -> Result<Measure> {
    let formula = |node: &Node| {
        let mut context = Context::of_observables(model);
        let is_read = |name: &str| find(&model.observe, name).is_some();
        context.values.retain(|(name, _)| !others.contains(&name.as_str()) || is_read(name));
        context.expression(node, Type::Float)
    };
    let has = |key: &str| node.value().get(key).is_some();
    if has("components") && ["containing", "where", "sum"].into_iter().any(has) {
        return Ok(Measure::Census(census(model, node)?.into()));
    }
    let questions = [Connectivity::Components, Connectivity::Largest, Connectivity::Disconnected];
    if let Some(question) = questions.into_iter().find(|question| has(question.key())) {
        let Subgraph { nodes, via } = subgraph(model, node.fields([question.key(), "via"])?)?;
        return Ok(Measure::Paths { question, nodes, via });
    }
    let over_time = [Measure::Average, Measure::Peak, Measure::PeakTime];
    for (key, measure) in ["average", "peak", "peak_time"].into_iter().zip(over_time) {
        if has(key)
            && let [Some(inner)] = node.fields([key])?
        {
            return Ok(measure(formula(&inner)?));
        }
    }
    let mut context = Context::new(model);
    if node.value().is_object() {
        // The keys after `sum` are dealt with above, and are here to be suggested.
        let [when, unless, requires, sum, ..] = node.fields([
            "when",
            "unless",
            "requires",
            "sum",
            "average",
            "peak",
            "peak_time",
            "components",
            "largest",
            "disconnected",
        ])?;
        let query = rewrite::query(&mut context, [when, unless, requires])?;
        return Ok(Measure::Matches(query, context.seeing([TIME]).optional(sum, Type::Float)?));
    }
    if paths::is_pattern(&node.text()?) {
        return Ok(Measure::Matches(context.pattern(node)?.into(), None));
    }
    Ok(Measure::Formula(formula(node)?))
}

fn census(model: &Model, node: &Node) -> Result<Census> {
    let [of @ .., containing, filter, sum] =
        node.fields(["components", "via", "containing", "where", "sum"])?;
    let (of, mut context) = (subgraph(model, of)?, Context::new(model));
    let inside = |node: Node| match rewrite::pattern_or_query(&mut Context::new(model), &node)? {
        query if query.when.nodes.first().is_some_and(|n| of.nodes.contains(&n.node_type)) => {
            Ok(query)
        }
        _ => Err(node.error("its first node must have one of the types under `components`")),
    };
    let containing = containing.map(inside).transpose()?;
    context.values.extend(Census::NAMES.map(|name| (name.to_owned(), Type::Int)));
    let filter = context.optional(filter, Type::Bool)?;
    Ok(Census { of, containing, filter, sum: context.optional(sum, Type::Float)? })
}
