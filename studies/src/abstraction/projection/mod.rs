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

use anyhow::{Context, Result, bail, ensure};
use cosym_core::expression::{Expr, Operator};
use cosym_core::rewriting::{
    Intervention, Literal, Measure, Model, Named, NodeType, Pattern, Query, Step, Trigger,
};
use cosym_core::{Topology, suggest};
use cosym_rules::{Factors, Renamed, Walks, formula_of};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use counts::Count;
pub(super) use counts::{Facts, terms_about};
pub(super) use hiding::{Hiding, Sight, full_name};
use premise::Premise;
use preparation::{Naming, prepare};
pub(super) use preparation::{
    name_with_terms, new_attribute, plural, rewrites, totals_type, unused,
};
pub(super) use refinement::wanted_by;

/// At most so many sets of aggregates are tried as counts.
const MOST_ATTEMPTS: usize = 256;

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
    /// Keeps as few counts as it can, and not every aggregate of hidden nodes that it can.
    pub averaged: bool,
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
    /// The first estimate of its scale, where following its matches would not give one.
    #[serde(skip)]
    pub first_scale: Option<f64>,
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
    naming: Naming,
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
        let uncounted = Hiding::new(model, &choices.hide, &[])?.uncounted;
        let countable = uncounted
            .into_iter()
            .filter(|it| Count::of(it).is_ok_and(|count| choices.hide.contains(&count.hidden)));
        let all = countable.map(full_name).collect_vec();
        let attempt = |set: Vec<&String>| {
            let stored = all.iter().filter(|name| set.contains(name) == choices.averaged);
            Projection::with_counts(model, choices, &stored.cloned().collect_vec())
        };
        let found = all.iter().powerset().take(MOST_ATTEMPTS).find_map(|set| attempt(set).ok());
        found.map_or_else(|| Projection::with_counts(model, choices, &all), Ok)
    }

    fn with_counts(model: &Model, choices: &Choices, stored: &[String]) -> Result<Projection> {
        let projection = Projection::as_it_stands(model, choices, stored, Naming::new(model))?;
        let projection = refinement::with_observed_counts(projection);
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

    fn as_it_stands(
        original: &Model,
        choices: &Choices,
        stored: &[String],
        naming: Naming,
    ) -> Result<Projection> {
        let before = Hiding::new(original, &choices.hide, stored)?;
        let concrete = prepare(&before, &naming)?;
        let hiding = Hiding::of_prepared(&concrete, choices, stored)?;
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
        ensure!(
            probes.nodes.len() + probes.rules.len() > 0,
            "hiding {} leaves nothing of the model; keep at least one node type",
            choices.hide.iter().map(|name| format!("`{name}`")).join(" and ")
        );
        let (model, origins) = finished(probes.clone(), origins, choices, &naming)?;
        let premises = [before.premises.take(), hiding.premises.take()].concat();
        let counts =
            hiding.counts.iter().map(|count| format!("{}.{}", count.owner, count.name)).collect();
        let (original, choices) = (original.clone(), choices.clone());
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
            naming,
        })
    }

    /// The projection with the same counts and other choices.
    pub(super) fn chosen_anew(&self, choices: &Choices) -> Result<Projection> {
        Projection::as_it_stands(&self.original, choices, &self.counts, self.naming.clone())
    }

    /// What is hidden of [`Projection::concrete`].
    pub(super) fn hidden_side(&self) -> Hiding<'_> {
        let hiding = Hiding::of_prepared(&self.concrete, &self.choices, &self.counts);
        hiding.expect("it has been projected")
    }

    /// The projection, with the same counts, of [`Projection::concrete`] with something added.
    pub(super) fn of_extended(&self, extended: &Model) -> Result<Projection> {
        let choices = Choices { merge: false, ..self.choices.clone() };
        Projection::as_it_stands(extended, &choices, &self.counts, self.naming.clone())
    }

    /// A changed copy of [`Projection::probes`], as it is written for people.
    pub(super) fn tidied(&self, model: Model) -> Result<Model> {
        Ok(finished(model, Vec::new(), &Choices::default(), &self.naming)?.0)
    }

    /// The same with further terms in the guards of some rules, and with first scales for some.
    /// Rules that have been merged stay as they are.
    pub(super) fn corrected(&self, corrections: &[(usize, Vec<Expr>, f64)]) -> Result<Projection> {
        let (mut model, mut origins) = (self.probes.clone(), self.origins.clone());
        if origins.len() < model.rules.len() {
            return Ok(self.clone());
        }
        for (rule, terms, scale) in corrections {
            add_terms(&mut model.rules[*rule].rewrite.query.when, terms.clone());
            origins[*rule].first_scale = Some(*scale);
        }
        Ok(Projection { model: self.tidied(model)?, origins, ..self.clone() })
    }

    /// Whether runs may start from a given graph, to which no node can be added.
    pub(super) fn is_imported(&self) -> bool {
        self.choices.given_start || self.original.imports()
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

/// Adds to what must hold for a match.
pub(super) fn add_terms(pattern: &mut Pattern, terms: impl IntoIterator<Item = Expr>) {
    pattern.guard = Expr::chain(Operator::And, pattern.guard.take().into_iter().chain(terms));
}

/// Merges rules if that is chosen, and takes away the names and parameters that nothing uses.
fn finished(
    mut model: Model,
    mut origins: Vec<Origin>,
    choices: &Choices,
    naming: &Naming,
) -> Result<(Model, Vec<Origin>)> {
    if choices.merge {
        (model.rules, origins) = rules::merged(model.rules, origins);
    }
    tidy(&mut model, naming);
    crate::simulation::drop_unused_parameters(&mut model);
    Ok((model.checked()?, origins))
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

impl<'a> Hiding<'a> {
    fn of_prepared(model: &'a Model, choices: &'a Choices, stored: &[String]) -> Result<Self> {
        let hiding = Hiding::new(model, &choices.hide, stored)?;
        let mut hiding = Hiding { is_mixed: choices.averaged, ..hiding };
        for Named { name, value } in &model.observe {
            if hiding.measure(value).is_none() {
                hiding.lost.push(name.clone());
            }
        }
        Ok(hiding)
    }

    fn keeps_kind(&self, kind: &str) -> bool {
        let mut own = self.model.edges.iter().filter(|signature| signature.kind == kind);
        own.any(|signature| !signature.ends.iter().any(|end| self.hides(end)))
    }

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
            edge_attributes: (model.edge_attributes.iter())
                .filter(|kind| self.keeps_kind(&kind.name))
                .cloned()
                .collect(),
            aggregates: model
                .aggregates
                .iter()
                .filter(|a| !self.hides(&a.owner) && !is_stored(&a.owner, &a.name))
                .filter(|a| !self.uncounted.contains(a))
                .cloned()
                .collect(),
            ..Model::default()
        }
    }

    /// The abstract model gets a graph that is already projected, with all its types and attributes.
    fn restrict_import(&self, step: &mut Step, is_given: bool) {
        let Step::Import(import) = step else { return };
        import
            .numbered
            .take_if(|_| is_given || import.nodes.as_ref().is_none_or(|name| self.hides(name)));
        import.nodes.take_if(|name| self.hides(name));
        import.edges.take_if(|kind| !self.keeps_kind(kind));
    }

    /// Adds the observables, invariants, stops and interventions, and gives the names of those lost.
    fn add_measures(&self, projected: &mut Model) -> Result<Vec<String>> {
        let mut lost = self.lost.clone();
        for Named { name, value } in &self.model.observe {
            projected.observe.extend(self.measure(value).map(|it| Named::new(name, it)));
        }
        let is_readable =
            |condition: &Expr| !condition.names().any(|name| lost.iter().any(|lost| lost == name));
        projected
            .stop
            .extend(self.model.stop.iter().filter(|stop| is_readable(&stop.value)).cloned());
        for intervention in &self.model.interventions {
            let steps =
                self.steps(&intervention.steps, &format!("intervention `{}`", intervention.name))?;
            ensure!(
                intervention.set.iter().all(|setting| is_readable(&setting.value)),
                "intervention `{}` cannot be projected: it sets a parameter from what is hidden",
                intervention.name
            );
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

    fn measure(&self, measure: &Measure) -> Option<Measure> {
        let is_kept = |nodes: &[String], via: &[String]| {
            via.iter().all(|kind| self.keeps_kind(kind))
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
                let sight = patterns.fold(Sight::default(), |sight, it| sight.with(it));
                let is_seen = !sight.nodes.iter().any(|node| self.hides(&node.node_type))
                    && !sight.terms.iter().any(|term| self.reads_hidden(&sight, term));
                (is_seen && is_kept(&census.of.nodes, &census.of.via)).then(|| measure.clone())
            }
            _ => (formula_of(measure)?.names())
                .all(|name| self.lost.iter().all(|lost| lost != name))
                .then(|| measure.clone()),
        }
    }
}
