//! Reads and checks a model, with errors that point at their cause.

mod constants;
mod context;
mod measures;
mod paths;
mod rewrite;

use anyhow::Result;
use context::Context;
use itertools::Itertools;
use serde_json::Value;

use super::{Intervention, Literal, Model, Named, NodeType, Signature, Trigger, find};
use crate::expression::{Type, is_in_name};
use crate::yaml::{Node, Yaml};
use crate::{Source, suggest};

#[rustfmt::skip]
const SECTIONS: [&str; 13] = ["parameters", "tables", "nodes", "edges", "aggregates", "start",
    "rules", "observe", "invariants", "stop", "interventions", "validated", "time",];

impl Model {
    /// Reads a YAML file.
    pub fn parse(source: Source) -> Result<Model> {
        Model::read(&Yaml::parse(source)?)
    }

    /// Reads the same structure from elsewhere, such as a script's map.
    pub fn from_value(value: Value) -> Result<Model> {
        Model::read(&Yaml::from_value("the model", value))
    }

    /// A model that was built or changed in code, once it has passed the checks that a file must.
    pub fn checked(&self) -> Result<Model> {
        Model::from_value(self.to_value())
    }

    /// Reads a parsed file.
    pub fn read(yaml: &Yaml) -> Result<Model> {
        // A text such as `a / b` is a formula only if the model makes no sense with it as a string.
        Model::read_with(yaml, false).or_else(|_| Model::read_with(yaml, true))
    }

    fn read_with(yaml: &Yaml, has_formulas: bool) -> Result<Model> {
        let [parameters, tables, nodes, edges, rest @ ..] = yaml.root().fields(SECTIONS)?;
        let [aggregates, start, rules, observe, invariants, stop, acts, validated, time] = rest;
        if nodes.is_none() && rules.is_none() {
            return Err(yaml.root().error("a rule model needs `nodes` or `rules`"));
        }
        let mut model = Model { parameters: literals(&parameters)?, ..Model::default() };
        model.time = time.map(|time| time.number()).transpose()?;
        for (name, node) in named_entries(&tables)? {
            model.tables.push(Named::new(name, constants::table(&node)?));
        }
        if has_formulas {
            constants::derive(&mut model, &parameters)?;
        }
        for (name, node) in named_entries(&nodes)? {
            model.nodes.push(NodeType { name: name.into(), attributes: literals(&Some(node))? });
        }
        for (kind, mut node) in named_entries(&edges)? {
            if node.value().is_object() {
                let [joins, attributes] = node.fields(["joins", "attributes"])?;
                model.edge_attributes.push(Named::new(kind, literals(&attributes)?));
                node = joins.ok_or_else(|| node.key_error("expected `joins: Source -> Target`"))?;
            }
            for item in node.items() {
                model.edges.push(signature(&model, kind, &item)?);
            }
        }
        in_any_order(optional_entries(&aggregates)?, |key, node| {
            measures::aggregate(&model, key, node).map(|read| model.aggregates.push(read))
        })?;
        model.start = rewrite::steps(&model, &start, true)?;
        let observables = optional_entries(&observe)?;
        in_any_order(observables.clone(), |name, node| {
            let others = observables.iter().map(|(other, _)| *other).filter(|other| *other != name);
            let measure = measures::observable(&model, node, &others.collect_vec());
            measure.map(|read| model.observe.push(Named::new(name, read)))
        })?;
        for (name, node) in optional_entries(&rules)? {
            model.rules.push(rewrite::rule(&model, name, &node)?);
        }
        for (name, node) in optional_entries(&invariants)? {
            let query = rewrite::pattern_or_query(&mut Context::new(&model), &node)?;
            model.invariants.push(Named::new(name, query));
        }
        for (name, node) in optional_entries(&stop)? {
            let condition = Context::of_observables(&model).expression(&node, Type::Bool)?;
            model.stop.push(Named::new(name, condition));
        }
        for (name, node) in optional_entries(&acts)? {
            model.interventions.push(intervention(&model, name, &node)?);
        }
        for (name, node) in named_entries(&validated)? {
            let range = serde_json::from_value(node.value().clone());
            let range = range.map_err(|_| node.key_error("expected two numbers: [low, high]"))?;
            model.validated.push(Named::new(name, range));
        }
        Ok(model)
    }
}

fn optional_entries<'a>(field: &Option<Node<'a>>) -> Result<Vec<(&'a str, Node<'a>)>> {
    field.as_ref().map_or(Ok(Vec::new()), Node::entries)
}

fn optional_items<'a>(field: &Option<Node<'a>>) -> Vec<Node<'a>> {
    field.as_ref().map(Node::items).unwrap_or_default()
}

/// Reads the entries of a map, which may use each other: a script's map has no order of its own. An
/// entry that fails is tried again after the others whose names it mentions.
fn in_any_order(
    mut unread: Vec<(&str, Node)>,
    mut read: impl FnMut(&str, &Node) -> Result<()>,
) -> Result<()> {
    unread.reverse();
    let mut waiting = Vec::new();
    while let Some((key, node)) = waiting.pop().or_else(|| unread.pop()) {
        let Err(error) = read(key, &node) else { continue };
        let text = node.value().to_string();
        let is_mentioned = |(other, _): &(&str, Node)| {
            let name = other.rsplit('.').next().unwrap_or_default();
            text.split(|character| !is_in_name(character)).contains(name)
        };
        match unread.iter().rposition(is_mentioned) {
            Some(needed) => waiting.extend([(key, node), unread.remove(needed)]),
            None if waiting.iter().any(is_mentioned) => {
                let cycle = format!("`{key}` must not depend on itself through others");
                return Err(error.context(cycle));
            }
            None => return Err(error),
        }
    }
    Ok(())
}

/// The entries of a map whose keys appear in patterns or expressions.
fn named_entries<'a>(field: &Option<Node<'a>>) -> Result<Vec<(&'a str, Node<'a>)>> {
    let entries = optional_entries(field)?;
    match entries.iter().find(|(name, _)| !paths::is_name(name)) {
        Some((_, node)) => {
            Err(node.key_error("a name is letters, digits and `_`, and starts with no digit"))
        }
        None => Ok(entries),
    }
}

/// The text of `node`, which must be one of the `known` names of a `what`.
fn known_name<'a>(
    node: &Node,
    what: &str,
    known: impl Iterator<Item = &'a String>,
) -> Result<String> {
    let (name, known) = (node.text()?, known.unique().collect_vec());
    let unknown = || node.error(suggest::unknown(what, &name, known.clone()));
    known.contains(&&name).then(|| name.clone()).ok_or_else(unknown)
}

fn literals(field: &Option<Node>) -> Result<Vec<Named<Literal>>> {
    let literal = |(name, node): (&str, Node)| match serde_json::from_value(node.value().clone()) {
        // Strings in expressions need inner quotes, so authors also write them here.
        Ok(Literal::Text(text)) => {
            let inner = text.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
            Ok(Named::new(name, Literal::Text(inner.unwrap_or(&text).to_owned())))
        }
        Ok(literal) => Ok(Named::new(name, literal)),
        Err(_) => Err(node.key_error("expected a value: a bool, an integer, a float or a string")),
    };
    named_entries(field)?.into_iter().map(literal).collect()
}

fn signature(model: &Model, kind: &str, node: &Node) -> Result<Signature> {
    let text = node.text()?;
    let split = |arrow| text.split_once(arrow).map(|(left, right)| [left.trim(), right.trim()]);
    let Some(ends) = split("->").or(split("--")).or(split("<-").map(|[a, b]| [b, a])) else {
        return Err(node.error("expected `Source -> Target`, or `A -- B` for an undirected edge"));
    };
    if let Some(end) = ends.into_iter().find(|end| model.node_type(end).is_none()) {
        let message = suggest::unknown("node type", end, model.nodes.iter().map(|node| &node.name));
        return Err(node.error_at(crate::source::span_of(&text, end), message));
    }
    let directed = text.contains(['<', '>']);
    if model.edges.iter().any(|earlier| earlier.allows(kind, ends, directed)) {
        return Err(node.error("this signature is given twice"));
    }
    Ok(Signature { kind: kind.to_owned(), ends: ends.map(str::to_owned), directed })
}

fn intervention(model: &Model, name: &str, node: &Node) -> Result<Intervention> {
    let [at, every, until, whenever, set, steps] =
        node.fields(["at", "every", "until", "whenever", "set", "do"])?;
    let time = |time: &Node| Context::new(model).expression(time, Type::Float);
    let trigger = match (at, every, until, whenever) {
        (Some(at), None, None, None) => Trigger::At(at.items().iter().map(time).try_collect()?),
        (at, Some(every), until, None) => Trigger::Every {
            first: time(at.as_ref().unwrap_or(&every))?,
            period: time(&every)?,
            last: until.as_ref().map(time).transpose()?,
        },
        (None, None, None, Some(condition)) => {
            Trigger::Whenever(Context::of_observables(model).expression(&condition, Type::Bool)?)
        }
        (.., Some(until), _) => return Err(until.key_error("`until` goes with `every` and `at`")),
        _ => return Err(node.key_error("an intervention needs either `at`, `every` or `whenever`")),
    };
    let setting = |(name, node): (&str, Node)| {
        let mut context = Context::new(model).running(true);
        let wanted = match find(&model.parameters, name) {
            Some(_) if find(&model.derived, name).is_some() => {
                Err(format!("`{name}` is derived; set a parameter that it follows from"))
            }
            Some(Literal::Int(value)) if context.infer(&node)?.1 == Type::Float => {
                Err(format!("`{name}` is an integer; write it as {value}.0 under `parameters`"))
            }
            Some(value) => Ok(value.value_type()),
            None => {
                Err(suggest::unknown("parameter", name, model.parameters.iter().map(|p| &p.name)))
            }
        };
        let wanted = wanted.map_err(|message| node.key_error(message))?;
        context.expression(&node, wanted).map(|value| Named::new(name, value))
    };
    let set = optional_entries(&set)?.into_iter().map(setting).try_collect()?;
    let steps = rewrite::steps(model, &steps, false)?;
    Ok(Intervention { name: name.to_owned(), trigger, steps, set })
}
