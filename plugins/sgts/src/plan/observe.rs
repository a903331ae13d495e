//! Plans for observables.

use anyhow::Result;
use cosym_core::expression::Expr;
use cosym_core::rewriting::{Connectivity, Measure, Model, Pattern, Query, Trigger};
use itertools::Itertools;

use super::product::Use;
use super::{Finder, Formula, Group, Plan, Product, Purpose, Reaction, SAMPLED, WATCHED};
use crate::store::layout::{Field, Port, RelationId, TypeId};

/// With more pairs of nodes that might coincide, correcting a product takes too many terms.
const MOST_CLASHES: usize = 6;

#[derive(Clone, Debug)]
pub enum Reading {
    Count(Count),
    Formula(Formula),
    Average(Formula),
    Paths(Paths),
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
    /// For each type of the model, the ports to follow and the type that each leads to.
    pub exits: Vec<Vec<(Port, TypeId)>>,
    /// For each type of the model, the bit that says that a search has been at a node.
    pub seen: Vec<Field>,
}

/// The observables that conditions and averages need after every event, and [`Plan::watches_time`].
fn watched(model: &Model) -> (Vec<usize>, bool) {
    let conditions = model.interventions.iter().filter_map(|i| match &i.trigger {
        Trigger::Whenever(condition) => Some(condition),
        Trigger::At(_) => None,
    });
    let mut needed = model
        .stop
        .iter()
        .map(|stop| &stop.value)
        .chain(conditions)
        .flat_map(Expr::names)
        .collect_vec();
    let (mut watched, mut watches_time) = (Vec::new(), false);
    for (index, observable) in model.observe.iter().enumerate().rev() {
        let is_needed = needed.contains(&observable.name.as_str());
        let is_average = matches!(observable.value, Measure::Average(_));
        watches_time |= is_needed && is_average;
        if is_needed || is_average {
            watched.insert(0, index);
            if let Measure::Formula(formula) | Measure::Average(formula) = &observable.value {
                needed.extend(formula.names());
            }
        }
    }
    (watched, watches_time)
}

/// Every way to sort `0..count` into blocks whose members all `agree`, as each item's first
/// fellow. The first way leaves every item alone.
fn partitions(count: usize, agree: impl Fn(usize, usize) -> bool) -> Vec<Vec<usize>> {
    (0..count).fold(vec![Vec::new()], |ways, item| {
        let extend = |way: Vec<usize>| {
            let fits = |&first: &usize| {
                way[first] == first
                    && way.iter().positions(|&f| f == first).all(|other| agree(other, item))
            };
            std::iter::once(item)
                .chain((0..item).filter(fits))
                .map(|first| [&way[..], &[first]].concat())
                .collect_vec()
        };
        ways.into_iter().flat_map(extend).collect()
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
        (self.watched, self.watches_time) = watched(model);
        for (index, observable) in model.observe.iter().enumerate() {
            self.owners.push(format!("observable `{}`", observable.name));
            let group = if self.watched.contains(&index) { WATCHED } else { SAMPLED };
            let reading = match &observable.value {
                Measure::Matches(query, sum) => {
                    Reading::Count(self.count(query, sum.as_ref(), group)?)
                }
                Measure::Formula(formula) => Reading::Formula(self.number_of_observables(formula)?),
                Measure::Average(formula) => {
                    self.averages.push(index);
                    Reading::Average(self.number_of_observables(formula)?)
                }
                Measure::Paths { question, nodes, via } => {
                    let paths = self.paths(*question, nodes, via);
                    self.notice(&paths.types, &paths.relations, group);
                    Reading::Paths(paths)
                }
            };
            self.observables.push(reading);
        }
        Ok(())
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
        if is_bare && sum.is_none() && shape.is_one_element() && !shape.has_residue() {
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
            && !shape.has_residue()
            && let Some(product) = self.product(&shape, sum, Use { group, is_drawn: false })?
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
                Term::Search(self.finder(&shape, None), value)
            }
            _ => Term::Listing(self.add_listing(&shape, Purpose::Count, value, group)),
        };
        Ok(vec![(1.0, term)])
    }

    /// If they are watched, a node or an edge of these that comes or goes must be noticed.
    fn notice(&mut self, types: &[TypeId], relations: &[RelationId], group: Group) {
        let nodes = types.iter().map(|&node_type| self.layout.types[node_type].alive.trigger);
        let edges =
            relations.iter().map(|&relation| self.layout.relations[relation].ports[0].trigger);
        for trigger in nodes.chain(edges).filter(|_| group == WATCHED).collect_vec() {
            self.on_change(trigger, WATCHED, Reaction::Notice);
        }
    }

    fn paths(&mut self, question: Connectivity, nodes: &[String], via: &[String]) -> Paths {
        let layout = &mut self.layout;
        let types = nodes.iter().map(|name| layout.type_id(name)).unique().collect_vec();
        let relations = layout.relations.iter().positions(|relation| {
            (via.is_empty() || via.contains(&relation.kind))
                && relation.types.iter().all(|end| types.contains(end))
                && !relation.is_loop
        });
        let (relations, mut exits) =
            (relations.collect_vec(), vec![Vec::new(); layout.types.len()]);
        for relation in relations.iter().map(|&relation| &layout.relations[relation]) {
            for side in 0..2 - usize::from(relation.ports[0] == relation.ports[1]) {
                exits[relation.types[side]].push((relation.ports[side], relation.types[1 - side]));
            }
        }
        let seen = (0..layout.types.len()).map(|node_type| layout.field(node_type, 1)).collect();
        Paths { question, types, relations, exits, seen }
    }
}
