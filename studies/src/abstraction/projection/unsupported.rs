//! The parts of the rule language that a projection cannot carry over.

use anyhow::{Result, bail};
use cosym_core::expression::Expr;
use cosym_core::rewriting::{Gathered, Model, Rewrite, Step, TIME, find};

/// Fails at the first such part, and names it.
pub fn refuse(model: &Model, hidden: &[String]) -> Result<()> {
    match first_use(model, hidden) {
        Some((owner, feature)) => {
            bail!("{owner} cannot be projected: abstraction does not take {feature}")
        }
        None => Ok(()),
    }
}

fn first_use(model: &Model, hidden: &[String]) -> Option<(String, String)> {
    let kinds = model.edge_attributes.iter().filter(|kind| !kind.value.is_empty());
    let edges = kinds.map(|kind| {
        (format!("the edge kind `{}`", kind.name), Some("attributes on edges".to_owned()))
    });
    let aggregates = model.aggregates.iter().map(|aggregate| {
        let nodes = aggregate.query.patterns().flat_map(|pattern| &pattern.nodes);
        let feature = match &aggregate.gathers {
            Gathered::Sum(..) if nodes.into_iter().any(|node| hidden.contains(&node.node_type)) => {
                Some("a `sum` over hidden nodes")
            }
            Gathered::Component(of) | Gathered::ComponentSize(of)
                if of.nodes.iter().any(|it| hidden.contains(it)) =>
            {
                Some("components with hidden nodes")
            }
            _ => None,
        };
        let is_kept = !hidden.contains(&aggregate.owner);
        (
            format!("aggregate `{}.{}`", aggregate.owner, aggregate.name),
            feature.filter(|_| is_kept).map(str::to_owned),
        )
    });
    let rules = model.rules.iter().map(|rule| {
        let mut names = rule.delay.arguments.iter().flat_map(Expr::names);
        let changing = names.find(|name| {
            is_observable(model, name) || *name == TIME && find(&model.parameters, TIME).is_none()
        });
        let feature = changing.map(|name| format!("a delay that reads `{name}`"));
        (format!("rule `{}`", rule.name), feature.or_else(|| in_rewrite(model, &rule.rewrite)))
    });
    let settings = model.interventions.iter().map(|intervention| {
        let feature =
            intervention.set.first().map(|set| format!("a change of the parameter `{}`", set.name));
        (format!("intervention `{}`", intervention.name), feature)
    });
    let steps = model.steps().map(|step| match step {
        Step::Rewrite { rewrite, times, pick } => {
            let feature = in_rewrite(model, rewrite)
                .or_else(|| observable_in(model, times.iter().chain(pick)));
            (format!("the step {}", rewrite.to_value()), feature)
        }
        Step::Import(_) => (String::new(), None),
    });
    edges
        .chain(aggregates)
        .chain(rules)
        .chain(settings)
        .chain(steps)
        .find_map(|(owner, feature)| Some((owner, feature?)))
}

fn is_observable(model: &Model, name: &str) -> bool {
    find(&model.observe, name).is_some() && find(&model.parameters, name).is_none()
}

fn observable_in<'a>(model: &Model, values: impl Iterator<Item = &'a Expr>) -> Option<String> {
    let name = values.flat_map(Expr::names).find(|name| is_observable(model, name))?;
    Some(format!("a value that reads the observable `{name}`"))
}

fn in_rewrite(model: &Model, rewrite: &Rewrite) -> Option<String> {
    let uses_new_node = |part: &Rewrite| {
        let ends = part.create.edges.iter().flat_map(|edge| &edge.ends);
        let mut named = ends.chain(part.set.iter().map(|set| &set.node)).chain(&part.delete);
        named.any(|name| {
            rewrite.create.node(name).is_some()
                && part.query.when.node(name).or(part.create.node(name)).is_none()
        })
    };
    let feature = if rewrite.parts().any(|part| !part.locals.is_empty()) {
        "`let`"
    } else if rewrite.each.iter().any(|part| part.probability.is_some() || part.times.is_some()) {
        "an `each` with a `probability` or `times`"
    } else if rewrite.each.iter().any(uses_new_node) {
        "an `each` that uses a new node"
    } else {
        return observable_in(
            model,
            rewrite.parts().flat_map(|part| &part.set).map(|set| &set.value),
        );
    };
    Some(feature.to_owned())
}
