//! Rewrites the concrete model, without changing what it does, so that it can be projected.

use anyhow::{Result, ensure};
use cosym_core::expression::Expr;
use cosym_core::rewriting::{
    Aggregate, Gathered, Measure, Model, NodeType, Pattern, PatternNode, Query, Rewrite, Rule, Step,
};
use cosym_rules::Renamed;
use itertools::Itertools;

use super::counts::{Count, Hook, is_population, terms_about};
use super::hiding::{Hiding, Sight, full_name};

/// The type of the one node that counts hidden nodes which hang on nothing.
const TOTALS: &str = "Totals";

/// `wanted`, with as many underscores as keep it from being any of the `taken` names.
pub fn unused(wanted: &str, taken: impl Fn(&str) -> bool) -> String {
    std::iter::successors(Some(wanted.to_owned()), |name| Some(format!("{name}_")))
        .find(|name| !taken(name))
        .expect("they never end")
}

/// Names the nodes and edges that have no name, and later takes away the names that nothing uses.
#[derive(Clone, Debug)]
pub struct Naming {
    prefix: String,
}

impl Naming {
    pub fn new(model: &Model) -> Naming {
        let text = model.to_value().to_string();
        let starts = |prefix: &str| {
            text.match_indices(prefix).any(|(at, _)| text[..at].ends_with(['(', '[']))
        };
        Naming { prefix: unused("node", starts) }
    }

    fn name(&self, name: &str) -> String {
        name.replacen('#', &self.prefix, 1)
    }

    /// What renames the parts of `written` that got a name here, and are mentioned only where
    /// they are bound.
    pub fn undo(&self, written: String) -> impl Fn(&str) -> String {
        move |name| {
            let words =
                written.split(|character: char| !character.is_alphanumeric() && character != '_');
            let bindings = ['(', '['].map(|it| written.matches(&format!("{it}{name}:")).count());
            let is_idle = name.starts_with(&self.prefix)
                && words.filter(|word| *word == name).count() == bindings.iter().sum::<usize>();
            if is_idle { format!("#{name}") } else { name.to_owned() }
        }
    }
}

fn rewrites_of(steps: &mut [Step]) -> Vec<&mut Rewrite> {
    let of_step = steps.iter_mut().map(|step| match step {
        Step::Rewrite { rewrite, .. } => vec![&mut **rewrite],
        Step::Import(import) => rewrites_of(&mut import.otherwise),
    });
    of_step.concat()
}

/// The rewrites of all steps and rules.
pub fn rewrites(model: &mut Model) -> impl Iterator<Item = &mut Rewrite> {
    let steps = model.interventions.iter_mut().map(|i| &mut i.steps).chain([&mut model.start]);
    let of_steps = steps.flat_map(|steps| rewrites_of(steps));
    of_steps.chain(model.rules.iter_mut().map(|rule: &mut Rule| &mut rule.rewrite))
}

/// The model with every node and edge named, and with the kept nodes that counts are read at.
pub fn prepare(hiding: &Hiding, naming: &Naming) -> Result<Model> {
    let (model, mut prepared) = (hiding.model, hiding.model.clone());
    for count in hiding.counts.iter().filter(|count| count.hook.is_none()) {
        let (owner, name) = (&count.owner, &count.name);
        ensure!(
            is_unique(model, owner),
            "`{owner}.{name}` can be stored only if the first step of `start` makes the only `{owner}`"
        );
    }
    for rewrite in rewrites(&mut prepared) {
        let patterns = rewrite
            .parts()
            .flat_map(|part| part.query.patterns().chain([&part.create]))
            .collect_vec();
        rewrite.query.when = completed(hiding, &rewrite.query.when, &patterns);
        *rewrite = rewrite.renamed(&|name| naming.name(name));
    }
    let observed =
        prepared.observe.iter_mut().filter_map(|observable| match &mut observable.value {
            Measure::Matches(query, _) => Some(query),
            _ => None,
        });
    for query in
        observed.chain(prepared.invariants.iter_mut().map(|invariant| &mut invariant.value))
    {
        let when = completed(hiding, &query.when, &query.patterns().collect_vec());
        *query = Query { when, ..query.clone() }.renamed(&|name| naming.name(name));
    }
    Ok(prepared)
}

/// Whether there is always exactly one node of a type.
fn is_unique(model: &Model, node_type: &str) -> bool {
    let made = |rewrite: &Rewrite| {
        rewrite
            .parts()
            .flat_map(|part| &part.create.nodes)
            .filter(|n| n.node_type == node_type)
            .count()
    };
    let is_first = matches!(model.start.first(), Some(Step::Rewrite { rewrite, times: None, pick: None }) if rewrite.query.when.is_empty() && made(rewrite) == 1);
    let deletes = |rewrite: &&Rewrite| {
        let mut nodes = rewrite.parts().flat_map(|part| &part.query.when.nodes);
        nodes.any(|node| {
            node.node_type == node_type && rewrite.parts().any(|part| part.deletes(&node.name))
        })
    };
    is_first
        && model.rewrites().into_iter().map(made).sum::<usize>() == 1
        && !model.rewrites().iter().any(deletes)
}

/// `when` with the nodes that are sure to be there, and hold counts that it needs. Each is added only
/// if none of the `patterns` has its type: matches are one-to-one, so it would exclude some.
fn completed(hiding: &Hiding, when: &Pattern, patterns: &[&Pattern]) -> Pattern {
    let mut completed = when.clone();
    let mentions =
        |node_type: &str| patterns.iter().flat_map(|p| &p.nodes).any(|n| n.node_type == node_type);
    let bare =
        when.nodes.iter().filter(|node| !when.edges.iter().any(|edge| edge.touches(&node.name)));
    let homes =
        bare.filter(|node| hiding.counts_of(&node.node_type).any(|count| count.hook.is_some()));
    let homes = homes.filter_map(|node| Some((node, hiding.home(&node.node_type)?))).collect_vec();
    for (number, (node, home)) in homes.iter().enumerate() {
        if !mentions(&home.far)
            && homes.iter().filter(|(_, other)| other.far == home.far).count() == 1
        {
            let far = format!("#_{number}");
            completed.edges.push(home.edge(&format!("{far}e"), &node.name, &far));
            completed.nodes.push(PatternNode::new(&far, &home.far));
        }
    }
    let totals =
        hiding.counts.iter().filter(|count| count.hook.is_none() && mentions(&count.hidden));
    for owner in totals.map(|count| &count.owner).unique().filter(|owner| !mentions(owner)) {
        completed.nodes.push(PatternNode::new(&format!("#_{}", owner.to_lowercase()), owner));
    }
    completed
}

/// A count that could be added, before it has a name.
#[derive(Clone, Debug, PartialEq)]
pub struct Addition {
    pub hidden: String,
    pub hook: Option<Hook>,
    pub terms: Vec<Expr>,
}

impl Addition {
    /// Adds the aggregate to a model that lacks it, and gives it as `Type.name`.
    pub fn add_to(&self, model: &mut Model) -> String {
        let is_it = |aggregate: &&Aggregate| {
            Count::of(aggregate).is_ok_and(|count| {
                count.hidden == self.hidden
                    && count.hook == self.hook
                    && count.has_terms(&self.terms)
                    && (count.hook.is_some() || is_unique(model, &count.owner))
            })
        };
        if let Some(known) = model.aggregates.iter().find(is_it) {
            return full_name(known);
        }
        let owner = self.hook.as_ref().map_or_else(|| totals_type(model), |hook| hook.far.clone());
        let wanted = name_with_terms(&plural(&self.hidden), &self.terms.iter().collect_vec());
        let name = new_attribute(model, &owner, &wanted);
        let Addition { hidden, hook, terms } = self.clone();
        let aggregate = Count { owner, name, hidden, hook, terms }.aggregate();
        model.aggregates.push(aggregate.clone());
        full_name(&aggregate)
    }

    /// For a total: counts the kept nodes on which those that it counts can hang.
    pub fn add_places_to(&self, model: &mut Model, hidden: &[String]) {
        let hooks = Hook::all(model, &self.hidden).into_iter();
        for Hook { far, .. } in hooks.filter(|it| self.hook.is_none() && !hidden.contains(&it.far))
        {
            let owner = totals_type(model);
            if !model.aggregates.iter().any(|it| it.owner == owner && is_population(it, &far)) {
                let name = new_attribute(model, &owner, &plural(&far));
                let when =
                    Pattern { nodes: vec![PatternNode::new("#", &far)], ..Pattern::default() };
                let (query, gathers) = (when.into(), Gathered::Count);
                model.aggregates.push(Aggregate { owner, name, query, gathers });
            }
        }
    }
}

/// Such as `bearings_not_worn`.
pub fn name_with_terms(things: &str, terms: &[&Expr]) -> String {
    let bare = |term: &&Expr| term.substituted(&|_, attribute| attribute.map(Expr::name));
    let text = terms.iter().map(|term| bare(term).to_string().replace('!', " not ")).join(" ");
    let words = text.split(|character: char| !character.is_alphanumeric());
    [things].into_iter().chain(words.filter(|word| !word.is_empty())).join("_")
}

pub fn plural(node_type: &str) -> String {
    let ending = if node_type.ends_with(['s', 'x']) { "es" } else { "s" };
    node_type.to_lowercase() + ending
}

/// A name like `wanted` that no attribute or aggregate of a type has.
pub fn new_attribute(model: &Model, node_type: &str, wanted: &str) -> String {
    let attributes = &model.node_type(node_type).expect("it is a type of the model").attributes;
    unused(wanted, |name| {
        attributes.iter().any(|it| it.name == name) || model.aggregate(node_type, name).is_some()
    })
}

/// The type that holds totals, which is added to the model if it has none.
pub fn totals_type(model: &mut Model) -> String {
    let is_other = |name: &str| model.node_type(name).is_some() && !is_unique(model, name);
    let name = unused(TOTALS, is_other);
    if model.node_type(&name).is_none() {
        model.nodes.push(NodeType { name: name.clone(), attributes: Vec::new() });
        let create = Pattern { nodes: vec![PatternNode::new("#", &name)], ..Pattern::default() };
        let rewrite = Rewrite { create, ..Rewrite::default() }.into();
        model.start.insert(0, Step::Rewrite { rewrite, times: None, pick: None });
    }
    name
}

/// The counts that would tell how many matches the hidden nodes of these patterns have, each node by
/// itself. `outer` is what the patterns see.
pub fn wanted_counts<'a>(
    hiding: &Hiding,
    outer: &Sight<'a>,
    pattern: &'a Pattern,
) -> Vec<Addition> {
    let sight = outer.with(pattern);
    let of_node = |node: &PatternNode| {
        let hooks = sight
            .edges_at(&node.name)
            .into_iter()
            .map(|edge| sight.hook(edge, &node.name))
            .collect_vec();
        let hook = hooks.iter().find(|hook| !hiding.hides(&hook.far)).cloned();
        let hook = hook.or_else(|| {
            hiding.home(&node.node_type).filter(|home| hooks.is_empty() && !hiding.hides(&home.far))
        });
        Addition {
            hidden: node.node_type.clone(),
            hook,
            terms: terms_about(&sight.terms, &node.name),
        }
    };
    pattern.nodes.iter().filter(|node| hiding.hides(&node.node_type)).map(of_node).collect()
}
