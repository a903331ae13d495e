//! Reads rules and steps.

use anyhow::Result;

use super::context::Context;
use super::{known_name, named_entries, optional_entries, optional_items, paths};
use crate::expression::{ExprKind, Scope, Type};
use crate::rewriting::{
    Assignment, Condition, Delay, Family, INDEX, Import, Literal, Model, Named, Pattern,
    PatternNode, Query, Rewrite, Rule, Step, TIME, find,
};
use crate::suggest;
use crate::yaml::Node;

type Field<'a> = Option<Node<'a>>;

/// Reads `when`, `unless` and `requires`. The context sees the names of `when` from then on.
pub fn query(context: &mut Context, [when, unless, requires]: [Field; 3]) -> Result<Query> {
    let when = when.filter(|when| !when.value().is_null());
    let mut query =
        Query::from(when.map_or(Ok(Pattern::default()), |when| context.pattern(&when))?);
    for (field, wanted) in [(unless, false), (requires, true)] {
        for item in optional_items(&field) {
            query.conditions.push(Condition { pattern: context.clone().pattern(&item)?, wanted });
        }
    }
    Ok(query)
}

/// Reads a pattern, or a map of `when`, `unless` and `requires`.
pub fn pattern_or_query(context: &mut Context, node: &Node) -> Result<Query> {
    if node.value().is_object() {
        return query(context, node.fields(["when", "unless", "requires"])?);
    }
    Ok(context.pattern(node)?.into())
}

/// In a part of `each`, `made` has the nodes that the whole rewrite creates.
fn rewrite(context: &mut Context, fields: [Field; 8], made: &[PatternNode]) -> Result<Rewrite> {
    let [when, unless, requires, locals, create, set, delete, each] = fields;
    let mut rewrite =
        Rewrite { query: query(context, [when, unless, requires])?, ..Rewrite::default() };
    let mut after = context.clone();
    // A part that gives a node's name a type has a node of its own by that name.
    let texts: Vec<_> = optional_items(&create).iter().flat_map(Node::text).collect();
    let mentions = texts.iter().flat_map(|text| paths::parse(text)).flat_map(|paths| paths.nodes);
    let typed: Vec<_> = mentions.filter(|node| !node.label.is_empty()).map(|n| n.name).collect();
    let is_free = |name: &str| !typed.contains(&name) && context.type_of(name).is_err();
    let named = made.iter().filter(|node| !node.written_name().is_empty());
    after.nodes.extend(named.filter(|node| is_free(&node.name)).cloned());
    for (name, node) in named_entries(&locals)? {
        if context.running(false).variable(name, None).is_ok() {
            return Err(node.key_error(format!("the name `{name}` is already taken")));
        }
        let (value, value_type) = context.running(true).infer(&node)?;
        context.values.push((name.to_owned(), value_type));
        rewrite.locals.push(Named::new(name, value));
    }
    for item in optional_items(&create) {
        let Pattern { nodes, edges, guard } = after.pattern(&item)?;
        if guard.is_some() {
            return Err(item.error("`create` takes no `where`; give new nodes values with `set`"));
        }
        rewrite.create.nodes.extend(nodes);
        rewrite.create.edges.extend(edges);
    }
    for (target, value) in optional_entries(&set)? {
        rewrite.set.push(assignment(&mut context.running(true), &after, target, &value)?);
    }
    for item in optional_items(&delete) {
        let nodes = after.nodes.iter().map(|node| node.written_name());
        let known = nodes.chain(after.edges.iter().map(|edge| edge.written_name()));
        let known = known.filter(|name| !name.is_empty());
        for name in item.text()?.split(',').map(str::trim) {
            if !known.clone().any(|known| known == name) {
                return Err(item.error(suggest::unknown("node or edge", name, known)));
            }
            rewrite.delete.push(name.to_owned());
        }
    }
    for item in optional_items(&each) {
        let [when, unless, requires, locals, create, set, delete, probability, times] = item
            .fields([
                "when",
                "unless",
                "requires",
                "let",
                "create",
                "set",
                "delete",
                "probability",
                "times",
            ])?;
        let fields = [when, unless, requires, locals, create, set, delete, None];
        let mut inner = context.clone();
        let mut part = self::rewrite(&mut inner, fields, &rewrite.create.nodes)?;
        // These two decide whether the part's own values are worked out at all.
        inner.values.clone_from(&context.values);
        part.probability = inner.running(true).optional(probability, Type::Float)?;
        part.times = inner.running(true).optional(times, Type::Float)?;
        rewrite.each.push(part);
    }
    Ok(rewrite)
}

fn assignment(
    before: &mut Context,
    after: &Context,
    target: &str,
    value: &Node,
) -> Result<Assignment> {
    let Some((node, attribute)) = target.split_once('.') else {
        return Err(value.key_error("expected `node.attribute`"));
    };
    let wanted = after.attribute(node, attribute).map_err(|message| value.key_error(message))?;
    if after.type_of(node).is_ok_and(|owner| after.model.aggregate(owner, attribute).is_some()) {
        return Err(value.key_error(format!("`{attribute}` is an aggregate, which cannot be set")));
    }
    let is_new = |node: &str| before.type_of(node).is_err() && after.type_of(node).is_ok();
    if let Some((new, _)) = value.expression()?.attributes().find(|(node, _)| is_new(node)) {
        return Err(
            value.error(format!("values are taken from the old state, which has no `{new}`"))
        );
    }
    let value = before.expression(value, wanted)?;
    Ok(Assignment { node: node.to_owned(), attribute: attribute.to_owned(), value })
}

pub fn rule(model: &Model, name: &str, node: &Node) -> Result<Rule> {
    let [fields @ .., delay, hidden_matches] = node.fields([
        "when",
        "unless",
        "requires",
        "let",
        "create",
        "set",
        "delete",
        "each",
        "delay",
        "hidden_matches",
    ])?;
    let mut context = Context::new(model);
    let rewrite = rewrite(&mut context, fields, &[])?;
    context.values = Context::new(model).values;
    let missing = || node.key_error("a rule needs a `delay`, such as `exponential(1.0)`");
    Ok(Rule {
        name: name.to_owned(),
        rewrite,
        delay: self::delay(&context, &delay.ok_or_else(missing)?)?,
        hidden_matches: context.optional(hidden_matches, Type::Float)?,
    })
}

fn delay(context: &Context, node: &Node) -> Result<Delay> {
    let ExprKind::Call(name, arguments) = node.expression()?.kind else {
        return Err(
            node.error("expected a distribution, such as `exponential(rate)` or `fixed(delay)`")
        );
    };
    let mut at_a_match = Context { may_draw: true, ..context.clone() }.seeing([TIME]);
    if name == "empirical" {
        let arguments = vec![at_a_match.expression(node, Type::Float)?];
        return Ok(Delay { family: Family::Fixed, arguments });
    }
    let Some(family) = Family::ALL.into_iter().find(|family| family.name() == name) else {
        let known = Family::ALL.map(Family::name).into_iter().chain(["empirical"]);
        return Err(node.error_at(0..name.len(), suggest::unknown("distribution", &name, known)));
    };
    if arguments.len() != family.parameters().len() {
        return Err(node.error(format!("expected `{name}({})`", family.parameters().join(", "))));
    }
    let mut context =
        if family == Family::Exponential { context.running(false) } else { at_a_match };
    let mut constants = Vec::new();
    for argument in &arguments {
        let program =
            context.compile(argument, Type::Float).map_err(|e| node.expression_error(e))?;
        constants.extend(program.constant().map(|value| value.as_float()));
    }
    if constants.len() == arguments.len() {
        family.check(&constants).map_err(|message| node.error(message))?;
    }
    Ok(Delay { family, arguments })
}

/// Reads a list of steps. One of them may be an import, if `may_import`.
pub fn steps(model: &Model, field: &Field, mut may_import: bool) -> Result<Vec<Step>> {
    let read = |node: Node| match node.value().get("import") {
        None => step(model, &node),
        Some(_) if std::mem::take(&mut may_import) => Ok(Step::Import(import(model, &node)?)),
        Some(_) => Err(node.error("a model has at most one `import`, directly under `start`")),
    };
    optional_items(field).into_iter().map(read).collect()
}

fn step(model: &Model, node: &Node) -> Result<Step> {
    let [fields @ .., times, pick] = node.fields([
        "when", "unless", "requires", "let", "create", "set", "delete", "each", "times", "pick",
    ])?;
    let mut context = Context::new(model);
    let pick = context.running(true).optional(pick, Type::Float)?;
    if find(&model.parameters, INDEX).is_none() {
        context.values.push((INDEX.to_owned(), Type::Int));
    }
    let seen = context.values.clone();
    let rewrite = rewrite(&mut context, fields, &[])?.into();
    let times = Context { values: seen, ..context }.running(true).optional(times, Type::Float)?;
    Ok(Step::Rewrite { rewrite, times, pick })
}

fn import(model: &Model, node: &Node) -> Result<Import> {
    let [import, otherwise] = node.fields(["import", "otherwise"])?;
    let [nodes, edges, numbered] =
        import.expect("the caller saw it").fields(["nodes", "edges", "numbered"])?;
    let (types, kinds) = (model.nodes.iter().map(|n| &n.name), model.edges.iter().map(|e| &e.kind));
    let nodes = nodes.map(|node| known_name(&node, "node type", types)).transpose()?;
    let owners = model.nodes.iter().filter(|owner| nodes.as_ref().is_none_or(|n| *n == owner.name));
    let attributes = owners.flat_map(|owner| &owner.attributes);
    let integers = attributes.filter(|a| matches!(a.value, Literal::Int(_))).map(|a| &a.name);
    Ok(Import {
        edges: edges.map(|node| known_name(&node, "edge kind", kinds)).transpose()?,
        numbered: numbered
            .map(|node| known_name(&node, "integer attribute", integers))
            .transpose()?,
        otherwise: steps(model, &otherwise, false)?,
        nodes,
    })
}
