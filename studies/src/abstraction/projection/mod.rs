//! Hides node types: the first step of abstraction.
//!
//! Whatever a concrete rule can do, its abstract rule can do to the projected graph, with the same
//! result. The reverse holds only where counts tell all that a rule asks of hidden nodes.

mod counts;
mod effects;
mod hiding;
mod patterns;
mod premise;
mod preparation;
mod refinement;
mod rules;
#[cfg(test)]
mod tests;
mod unsupported;

use anyhow::{Context, Result, bail, ensure};
use cosym_core::expression::Expr;
use cosym_core::rewriting::{
    Intervention, Literal, Measure, Model, Named, NodeType, Query, Step, Trigger,
};
use cosym_core::{Topology, suggest};
use cosym_rules::{Factors, Renamed, Walks, formula_of};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use hiding::{Hiding, Sight};
use premise::Premise;
use preparation::{Naming, prepare};

/// How a model is projected.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Choices {
    /// The node types to hide.
    pub hide: Vec<String>,
    /// Leaves the number of hidden matches out of the rates, as the paper does.
    pub plain: bool,
    /// Makes one rule of exponential rules that project alike.
    pub merge: bool,
    /// The runs will start from a given graph.
    pub given_start: bool,
}

/// Where an abstract rule comes from.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Origin {
    /// The numbers of the concrete rules that it stands for. It has the name of the first.
    pub members: Vec<usize>,
    /// Whether its delay is, as it stands, exactly that of the concrete matches.
    pub is_exact: bool,
    /// Whether its rate has the number of hidden matches as a factor.
    pub has_factor: bool,
}

/// A concrete model and its abstraction, before training.
#[derive(Clone, Debug)]
pub struct Projection {
    /// How it was made.
    pub choices: Choices,
    /// The model as it was given, with the aggregates that refinement has added.
    pub original: Model,
    /// The same with every node and edge named, and with any node that holds a count that a rule needs.
    pub concrete: Model,
    /// The abstract model.
    pub model: Model,
    /// The abstract model before any merging, with the names of [`Projection::concrete`].
    pub probes: Model,
    /// One for each abstract rule.
    pub origins: Vec<Origin>,
    /// The rules that change nothing that is kept.
    pub idle: Vec<String>,
    /// The observables and invariants that no count determines.
    pub lost: Vec<String>,
    /// The counts of hidden nodes, as `Type.attribute`.
    pub counts: Vec<String>,
    /// What must hold of a given start graph.
    premises: Vec<Premise>,
}

impl Projection {
    /// Projects a model. Counts are added where a stop condition or an intervention needs them, or
    /// where an observable asks for the total of a type that is counted anyway.
    pub fn new(model: &Model, choices: &Choices) -> Result<Projection> {
        ensure!(!choices.hide.is_empty(), "name at least one node type to hide");
        let types = || model.nodes.iter().map(|node_type| &node_type.name);
        if let Some(unknown) = choices.hide.iter().find(|name| !types().contains(name)) {
            bail!(suggest::unknown("node type", unknown, types()));
        }
        unsupported::refuse(model, &choices.hide)?;
        let projection =
            refinement::with_observed_counts(Projection::as_it_stands(model, choices)?);
        for (name, condition) in model.conditions() {
            if let Some(lost) =
                condition.names().find(|read| projection.lost.iter().any(|lost| lost == read))
            {
                bail!(
                    "the condition of `{name}` cannot be projected: no count of hidden nodes determines `{lost}`"
                );
            }
        }
        Ok(projection)
    }

    fn as_it_stands(original: &Model, choices: &Choices) -> Result<Projection> {
        let (naming, before) = (Naming::new(original), Hiding::new(original, &choices.hide)?);
        let concrete = prepare(&before, &naming)?;
        let hiding = Hiding::new(&concrete, &choices.hide)?;
        let mut probes = hiding.declarations();
        probes.start = hiding.steps(&concrete.start, "`start`")?;
        probes.start.iter_mut().for_each(|step| hiding.restrict_import(step, choices.given_start));
        let (mut origins, mut idle) = (Vec::new(), Vec::new());
        for (number, rule) in concrete.rules.iter().enumerate() {
            let projected = hiding.rule(rule, number, choices.plain);
            match projected.with_context(|| format!("rule `{}` cannot be projected", rule.name))? {
                Some((rule, origin)) => {
                    probes.rules.push(rule);
                    origins.push(origin);
                }
                None => idle.push(rule.name.clone()),
            }
        }
        let lost = hiding.add_measures(&mut probes)?;
        let mut model = probes.clone();
        if choices.merge {
            (model.rules, origins) = rules::merged(model.rules, origins);
        }
        ensure!(
            model.nodes.len() + model.rules.len() > 0,
            "hiding {} leaves nothing of the model; keep at least one node type",
            choices.hide.iter().map(|name| format!("`{name}`")).join(" and ")
        );
        tidy(&mut model, &naming);
        crate::simulation::drop_unused_parameters(&mut model);
        let premises = [before.premises.take(), hiding.premises.take()].concat();
        let counts =
            hiding.counts.iter().map(|count| format!("{}.{}", count.owner, count.name)).collect();
        let (original, choices, model) = (original.clone(), choices.clone(), model.checked()?);
        Ok(Projection {
            choices,
            original,
            model,
            probes,
            origins,
            idle,
            lost,
            counts,
            concrete,
            premises,
        })
    }

    /// Fails unless the hidden nodes of a snapshot hang as the rules keep them, where that is relied on.
    pub(super) fn check_start(&self, graph: &Topology) -> Result<()> {
        self.premises.iter().try_for_each(|premise| premise.check(graph))
    }

    /// Whether the abstract model has, with no training, exactly the behaviour of what is kept.
    pub fn is_exact(&self) -> bool {
        self.origins.iter().all(|origin| origin.is_exact)
    }
}

fn tidy(model: &mut Model, naming: &Naming) {
    let rules = model.rules.iter().map(|rule| rule.delay.to_string()).collect_vec();
    let steps = preparation::rewrites(model).count() - rules.len();
    let times = model.steps().filter_map(|step| match step {
        Step::Rewrite { times, .. } => times.as_ref(),
        Step::Import(_) => None,
    });
    let beside = std::iter::repeat_n(times.into_iter().join(" "), steps).chain(rules);
    for (rewrite, beside) in preparation::rewrites(model).zip(beside) {
        *rewrite = rewrite.renamed(&naming.undo(format!("{} {beside}", rewrite.to_value())));
    }
    for observable in &mut model.observe {
        if let Measure::Matches(query, sum) = &mut observable.value {
            *query = query.renamed(&naming.undo(format!(
                "{} {}",
                query.patterns().join(" "),
                sum.iter().join("")
            )));
        }
    }
}

impl Hiding<'_> {
    /// The parameters, and the types, edges and aggregates that are kept.
    fn declarations(&self) -> Model {
        let model = self.model;
        let with_counts = |node_type: &NodeType| {
            let counts = self.counts.iter().filter(|count| count.owner == node_type.name);
            let counts = counts.map(|count| Named::new(&count.name, Literal::Int(0)));
            NodeType {
                attributes: node_type.attributes.iter().cloned().chain(counts).collect(),
                ..node_type.clone()
            }
        };
        let is_stored = |owner: &str, name: &str| {
            self.counts.iter().any(|count| count.owner == owner && count.name == name)
        };
        Model {
            time: model.time,
            parameters: model.parameters.clone(),
            derived: model.derived.clone(),
            tables: model.tables.clone(),
            nodes: model
                .nodes
                .iter()
                .filter(|node_type| !self.hides(&node_type.name))
                .map(with_counts)
                .collect(),
            edges: model
                .edges
                .iter()
                .filter(|edge| !edge.ends.iter().any(|end| self.hides(end)))
                .cloned()
                .collect(),
            aggregates: model
                .aggregates
                .iter()
                .filter(|a| !self.hides(&a.owner) && !is_stored(&a.owner, &a.name))
                .cloned()
                .collect(),
            ..Model::default()
        }
    }

    /// The abstract model gets a graph that is already projected, with all its types and attributes.
    fn restrict_import(&self, step: &mut Step, is_given: bool) {
        let Step::Import(import) = step else { return };
        let is_kept = |kind: &String| {
            self.model
                .edges
                .iter()
                .any(|s| s.kind == *kind && !s.ends.iter().any(|end| self.hides(end)))
        };
        import
            .numbered
            .take_if(|_| is_given || import.nodes.as_ref().is_none_or(|name| self.hides(name)));
        import.nodes.take_if(|name| self.hides(name));
        import.edges.take_if(|kind| !is_kept(kind));
    }

    /// Adds the observables, invariants, stops and interventions, and gives the names of those lost.
    fn add_measures(&self, projected: &mut Model) -> Result<Vec<String>> {
        let mut lost = Vec::new();
        for Named { name, value } in &self.model.observe {
            match self.measure(value, &lost, projected) {
                Some(measure) => projected.observe.push(Named::new(name, measure)),
                None => lost.push(name.clone()),
            }
        }
        let is_readable =
            |condition: &Expr| !condition.names().any(|name| lost.iter().any(|lost| lost == name));
        projected
            .stop
            .extend(self.model.stop.iter().filter(|stop| is_readable(&stop.value)).cloned());
        for intervention in &self.model.interventions {
            let steps =
                self.steps(&intervention.steps, &format!("intervention `{}`", intervention.name))?;
            if !matches!(&intervention.trigger, Trigger::Whenever(condition) if !is_readable(condition))
            {
                projected.interventions.push(Intervention { steps, ..intervention.clone() });
            }
        }
        for Named { name, value } in &self.model.invariants {
            match self.query(value, &Sight::default()) {
                remainder if remainder.is_exact => {
                    projected.invariants.push(Named::new(name, remainder.query))
                }
                _ => lost.push(name.clone()),
            }
        }
        Ok(lost)
    }

    fn measure(&self, measure: &Measure, lost: &[String], projected: &Model) -> Option<Measure> {
        let is_kept = |nodes: &[String], via: &[String]| {
            via.iter().all(|kind| projected.edges.iter().any(|signature| signature.kind == *kind))
                && !nodes.iter().any(|name| self.hides(name))
        };
        match measure {
            Measure::Matches(query, sum) => {
                let (remainder, sight) =
                    (self.query(query, &Sight::default()), Sight::default().with(&query.when));
                let is_told = remainder.is_exact
                    && !sum.as_ref().is_some_and(|sum| self.reads_hidden(&sight, sum));
                let sum = Expr::product(
                    sum.iter().chain(&remainder.factors).map(|factor| (factor, false)),
                );
                is_told.then_some(Measure::Matches(remainder.query, sum))
            }
            Measure::Paths { nodes, via, .. } => is_kept(nodes, via).then(|| measure.clone()),
            Measure::Census(census) => {
                let patterns = census.containing.iter().flat_map(Query::patterns);
                let mut inside = patterns.flat_map(|pattern| &pattern.nodes);
                let is_seen = !inside.any(|node| self.hides(&node.node_type));
                (is_seen && is_kept(&census.of.nodes, &census.of.via)).then(|| measure.clone())
            }
            _ => (formula_of(measure)?.names())
                .all(|name| lost.iter().all(|lost| lost != name))
                .then(|| measure.clone()),
        }
    }
}
