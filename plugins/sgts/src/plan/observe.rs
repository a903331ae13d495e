//! Plans for observables.

use anyhow::{Result, bail};
use cosym_core::expression::Expr;
use cosym_core::rewriting::{Connectivity, Measure, Model, Named, Pattern, Query, Trigger, find};
use cosym_rules::{Renamed, Walks, formula_of};
use itertools::Itertools;

use super::product::Use;
use super::values::{Changes, value_expr};
use super::{Finder, Formula, Group, Plan, Product, Purpose, Reaction, SAMPLED, WATCHED};
use crate::store::layout::{Field, RelationId, TypeId};

/// With more pairs of nodes that might coincide, correcting a product takes too many terms.
const MOST_CLASHES: usize = 6;

#[derive(Clone, Debug)]
pub enum Reading {
    Count(Count),
    Formula(Formula),
    Average(Formula),
    /// By its number in [`Plan::paths`].
    Paths(usize),
    /// By its number in [`Plan::forests`].
    Forest(Connectivity, usize),
    /// By its number in [`Plan::censuses`].
    Census(usize),
    Peak(Formula),
    PeakTime(Formula),
}

/// The number of matches of a query, or a sum over them, as terms with coefficients.
pub type Count = Vec<(f64, Term)>;

#[derive(Clone, Debug)]
pub enum Term {
    /// The number of nodes of a type.
    Population(TypeId),
    /// The number of edges of a relation.
    Edges(RelationId),
    Product(Product),
    Listing(usize),
    /// Found afresh each time, with the value of each match.
    Search(Finder, Option<Formula>),
}

#[derive(Clone, Debug)]
pub struct Paths {
    pub question: Connectivity,
    pub types: Vec<TypeId>,
    pub relations: Vec<RelationId>,
    /// By type, for those that count: where a node keeps its number among the sets, plus one.
    pub numbers: Vec<Field>,
}

/// Whether an observable depends on the whole run so far.
fn has_memory(observable: &Named<Measure>) -> bool {
    matches!(observable.value, Measure::Average(_) | Measure::Peak(_) | Measure::PeakTime(_))
}

/// The observables that are read after every event, and those among them that something else reads then.
fn watched(model: &Model) -> (Vec<usize>, Vec<usize>) {
    let remembered =
        model.observe.iter().filter(|one| has_memory(one)).filter_map(|one| formula_of(&one.value));
    let read = model.read_by(model.conditions().map(|(_, condition)| condition).chain(remembered));
    let is_read = |observable: &Named<Measure>| read.contains(observable.name.as_str());
    let observables = model.observe.iter();
    (
        observables.clone().positions(|one| is_read(one) || has_memory(one)).collect(),
        observables.positions(is_read).collect(),
    )
}

/// The observables that rules and interventions read.
fn published(model: &Model) -> Vec<usize> {
    let Model { rules, interventions, .. } = model.clone();
    let mut acting = Model { rules, interventions, ..Model::default() };
    acting.interventions.iter_mut().for_each(|one| one.trigger = Trigger::At(Vec::new()));
    let names = acting.expressions().into_iter().flat_map(Expr::names);
    let names =
        names.filter(|name| find(&model.parameters, name).is_none()).map(Expr::name).collect_vec();
    let read = model.read_by(names.iter());
    model.observe.iter().positions(|one| read.contains(one.name.as_str())).collect()
}

/// Every way to sort `0..count` into blocks whose members all `agree`, as each item's first
/// fellow. The first way leaves every item alone.
pub(super) fn partitions(count: usize, agree: impl Fn(usize, usize) -> bool) -> Vec<Vec<usize>> {
    (0..count).fold(vec![Vec::new()], |hops, item| {
        let extend = |hop: Vec<usize>| {
            let fits = |&first: &usize| {
                hop[first] == first
                    && hop.iter().positions(|&f| f == first).all(|other| agree(other, item))
            };
            std::iter::once(item)
                .chain((0..item).filter(fits))
                .map(|first| [&hop[..], &[first]].concat())
                .collect_vec()
        };
        hops.into_iter().flat_map(extend).collect()
    })
}

/// The patterns that a product's candidates match when some of their nodes or edges coincide.
fn collapses(pattern: &Pattern, sum: Option<&Expr>) -> Vec<(Pattern, Option<Expr>)> {
    let nodes = &pattern.nodes;
    let may_coincide = |a: usize, b: usize| {
        let are_joined = pattern
            .edges
            .iter()
            .any(|edge| edge.touches(&nodes[a].name) && edge.touches(&nodes[b].name));
        nodes[a].node_type == nodes[b].node_type && !are_joined
    };
    let mut all = Vec::new();
    for firsts in partitions(nodes.len(), may_coincide) {
        let rename = |name: &str| {
            nodes
                .iter()
                .position(|node| node.name == name)
                .map_or(name, |node| &nodes[firsts[node]].name)
                .to_owned()
        };
        let mut merged = pattern.renamed(&rename);
        merged.nodes = merged.nodes.into_iter().unique_by(|node| node.name.clone()).collect();
        for firsts in
            partitions(merged.edges.len(), |a, b| merged.edges[a].is_parallel_to(&merged.edges[b]))
        {
            let edges =
                firsts.into_iter().unique().map(|first| merged.edges[first].clone()).collect();
            all.push((Pattern { edges, ..merged.clone() }, sum.map(|sum| sum.renamed(&rename))));
        }
    }
    all.split_off(1)
}

impl Plan {
    pub(super) fn add_observables(&mut self, model: &Model) -> Result<()> {
        let needed;
        ((self.watched, needed), self.published) = (watched(model), published(model));
        // A formula of the time is spelt out in its readers.
        let first = self.observable_value(0);
        self.published.retain(|&it| self.meanings[it] == value_expr(first + it));
        self.watches_time = needed.iter().any(|&observable| self.drifts[observable]);
        let parts = model.rewrites().into_iter().flat_map(|rewrite| rewrite.parts());
        let deletes = parts.into_iter().any(|part| !part.delete.is_empty());
        for (index, observable) in model.observe.iter().enumerate() {
            self.owners.push(format!("observable `{}`", observable.name));
            self.observable_owners.push(self.owner());
            let is_watched = self.watched.contains(&index) || self.published.contains(&index);
            let group = if is_watched { WATCHED } else { SAMPLED };
            let reading = match &observable.value {
                Measure::Matches(query, Some(sum)) if self.drifts[index] => {
                    let shape = self.shape(query, &[], None)?;
                    shape
                        .nodes
                        .first()
                        .filter(|_| is_watched)
                        .inspect(|(_, class)| self.note_recount(class.node_type));
                    let value = self.number(sum, &shape.vars)?;
                    Reading::Count(vec![(
                        1.0,
                        Term::Search(self.finder(&shape, None), Some(value)),
                    )])
                }
                Measure::Matches(query, sum) => {
                    Reading::Count(self.count(query, sum.as_ref(), group)?)
                }
                Measure::Formula(formula) => {
                    Reading::Formula(self.number(&self.among_observables(formula, index), &[])?)
                }
                Measure::Average(formula) => {
                    self.averages.push(index);
                    Reading::Average(self.remembered(formula, index, true)?)
                }
                Measure::Peak(formula) => Reading::Peak(self.remembered(formula, index, false)?),
                Measure::PeakTime(formula) => {
                    Reading::PeakTime(self.remembered(formula, index, false)?)
                }
                Measure::Census(census) => Reading::Census(self.add_census(census, group)?),
                Measure::Paths { question, nodes, via } if is_watched && deletes => {
                    Reading::Forest(*question, self.forest(nodes, via, group))
                }
                Measure::Paths { question, nodes, via } => {
                    Reading::Paths(self.add_paths(*question, nodes, via, group))
                }
            };
            self.observables.push(reading);
        }
        self.needs_sampled |= self.arms.iter().any(|arm| arm.group == SAMPLED);
        Ok(())
    }

    /// The formula of an average or a peak. Between events, only an average follows the time.
    fn remembered(&mut self, formula: &Expr, index: usize, is_average: bool) -> Result<Formula> {
        let (model, owner) = (&self.model, &self.owners[self.owner() as usize]);
        let read = model.read_by(std::iter::once(formula));
        let is_timed_sum = |(one, drifts): &(&Named<Measure>, &bool)| {
            **drifts
                && matches!(one.value, Measure::Matches(..))
                && read.contains(one.name.as_str())
        };
        if let Some((sum, _)) = model.observe.iter().zip(&self.drifts).find(is_timed_sum) {
            bail!(
                "{owner}: the sum `{}` reads `time`; sum without it, and bring it in by a formula",
                sum.name
            );
        }
        let formula = self.among_observables(formula, index);
        if !is_average
            && (self.reads(&formula, Changes::Always) || self.drifting(&formula).is_some())
        {
            bail!("{owner}: a peak is found at events, so it cannot read `time` or an average");
        }
        self.number(&formula, &[])
    }

    /// A product counts too much if nodes can coincide, so the ways in which they can are taken off.
    pub(super) fn count(
        &mut self,
        query: &Query,
        sum: Option<&Expr>,
        group: Group,
    ) -> Result<Count> {
        let shape = self.shape(query, &[], Some(group))?;
        let is_bare = shape.nodes.iter().all(|(_, class)| class.is_trivial());
        if is_bare && sum.is_none() && shape.is_one_element() && !shape.needs_filter() {
            if let [edge] = shape.edges[..] {
                let symmetries = if edge.ports[0] == edge.ports[1] { 2.0 } else { 1.0 };
                self.notice(&[], &[edge.relation], group);
                return Ok(vec![(symmetries, Term::Edges(edge.relation))]);
            } else if let [(_, class)] = &shape.nodes[..] {
                self.notice(&[class.node_type], &[], group);
                return Ok(vec![(1.0, Term::Population(class.node_type))]);
            }
        }
        let loops = shape.edges.iter().filter(|edge| edge.is_loop()).count();
        let overlaps = shape.clashes().len() + loops.saturating_sub(1);
        let is_correctable =
            overlaps == 0 || overlaps <= MOST_CLASHES && query.conditions.is_empty();
        if is_correctable
            && !shape.needs_filter()
            && let Some(product) =
                self.product(&shape, sum, Use { group, is_drawn: false, may_thin: false })?
        {
            let mut terms = vec![(1.0, Term::Product(product))];
            for (pattern, sum) in collapses(&query.when, sum) {
                let excess = self.count(&pattern.into(), sum.as_ref(), group)?;
                terms.extend(excess.into_iter().map(|(sign, term)| (-sign, term)));
            }
            return Ok(terms);
        }
        let value = sum.map(|sum| self.number(sum, &shape.vars)).transpose()?;
        let term = match group {
            SAMPLED => {
                let shape = self.shape(query, &[], None)?;
                let group = shape.all_joins().next().map(|_| SAMPLED);
                self.needs_sampled |= group.is_some();
                Term::Search(self.finder(&shape, group), value)
            }
            _ => {
                self.note_cliffs_of_count(&shape);
                Term::Listing(self.add_listing(&shape, Purpose::Count, value, group))
            }
        };
        Ok(vec![(1.0, term)])
    }

    /// If they are watched, a node or an edge of these that comes or goes must be noticed.
    pub(super) fn notice(&mut self, types: &[TypeId], relations: &[RelationId], group: Group) {
        let nodes = types.iter().map(|&node_type| self.layout.types[node_type].alive.trigger);
        let edges =
            relations.iter().map(|&relation| self.layout.relations[relation].ports[0].trigger);
        for trigger in nodes.chain(edges).filter(|_| group == WATCHED).collect_vec() {
            self.on_change(trigger, WATCHED, Reaction::Notice);
        }
    }

    fn add_paths(
        &mut self,
        question: Connectivity,
        nodes: &[String],
        via: &[String],
        group: Group,
    ) -> usize {
        let ((types, mut relations), layout) = (self.subgraph(nodes, via), &mut self.layout);
        relations.retain(|&relation| !layout.relations[relation].is_loop);
        let mut numbers = vec![Field::ALIVE; layout.types.len()];
        types.iter().for_each(|&node_type| numbers[node_type] = layout.field(node_type, 32));
        relations
            .iter()
            .for_each(|&relation| self.edge_reactions[relation].paths.push(self.paths.len()));
        self.notice(&types, &relations, group);
        self.paths.push(Paths { question, types, relations, numbers });
        self.paths.len() - 1
    }
}
