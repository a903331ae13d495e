//! Totals: aggregates that count over the whole graph, and so are the same at every node.

use cosym_core::expression::Expr;
use cosym_core::rewriting::{Aggregate, Gathered, Measure, Model, Named, SELF, find};

use crate::Walks;

fn is_total(Aggregate { owner, query, gathers, .. }: &Aggregate) -> bool {
    let mut read = query.patterns().flat_map(|it| &it.guard).flat_map(Expr::attributes);
    *gathers == Gathered::Count
        && !read.any(|(node, _)| node == SELF)
        && query.patterns().all(|pattern| {
            !pattern.edges.iter().any(|edge| edge.touches(SELF))
                && pattern.nodes.iter().all(|node| node.node_type != *owner)
        })
}

/// The same process, with further observables in place of its totals. It is `None` unless the model
/// has totals, and only the delays of rules read them.
pub fn with_totals_observed(model: &Model) -> Option<Model> {
    model.aggregates.iter().any(is_total).then_some(())?;
    let mut equal = model.clone();
    let totals: Vec<_> = equal.aggregates.extract_if(.., |it| is_total(it)).collect();
    let observable = |total: &Aggregate| format!("{}__{}", total.owner, total.name);
    for rule in &mut equal.rules {
        let in_place = |node: &str, attribute: Option<&str>| {
            let owner = &rule.rewrite.query.when.node(node)?.node_type;
            let total =
                totals.iter().find(|it| it.owner == *owner && attribute == Some(&it.name))?;
            Some(Expr::name(&observable(total)))
        };
        let arguments = rule.delay.arguments.iter().map(|it| it.substituted(&in_place));
        rule.delay.arguments = arguments.collect();
    }
    for total in &totals {
        let name = observable(total);
        let is_read = |expr: &Expr| expr.attributes().any(|(_, read)| read == total.name);
        let is_taken =
            find(&model.observe, &name).is_some() || find(&model.parameters, &name).is_some();
        (!is_taken && !equal.expressions().into_iter().any(is_read)).then_some(())?;
        equal.observe.push(Named::new(name, Measure::Matches(total.query.clone(), None)));
    }
    Some(equal)
}
