//! Histograms of the final graphs of runs.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use cosym_core::rewriting::{Measure, Model, Subgraph, find};
use cosym_core::{Topology, suggest};
use cosym_graphs::SimpleGraph;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::summary::rounded;

/// There are at most about so many bins of numbers.
const MOST_BINS: f64 = 50.0;

/// The column of a snapshot that has the nodes' types and the edges' kinds.
const TYPE: &str = "type";

/// What is counted in a graph.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Histogram {
    /// The nodes of a type, or else the edges of a kind, by an attribute.
    Attribute {
        /// The type or the kind.
        owner: String,
        /// The attribute's column in a snapshot.
        column: String,
        /// Whether it is a kind of edge.
        of_edges: bool,
    },
    /// The components, by their sizes.
    Components {
        /// The types of their nodes.
        nodes: Vec<String>,
        /// The kinds of their edges; all, if empty.
        via: Vec<String>,
    },
}

/// How often each value was met, by its text.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tally(BTreeMap<String, u64>);

/// One bar of a histogram.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Bin {
    /// What it holds, for people.
    pub label: String,
    /// For numbers: the least that it holds.
    pub from: Option<f64>,
    /// For numbers: the least that the next bin holds.
    pub below: Option<f64>,
    /// How many values it has, in all runs together.
    pub count: u64,
}

impl Histogram {
    /// Reads `Type.attribute`, `kind.attribute`, `components`, or the name of an observable about components.
    pub fn named(model: &Model, name: &str) -> Result<Histogram> {
        let of_nodes = model
            .nodes
            .iter()
            .flat_map(|it| it.attributes.iter().map(|a| (&it.name, &a.name, false)));
        let aggregates = model.aggregates.iter().map(|it| (&it.owner, &it.name, false));
        let of_edges = model
            .edge_attributes
            .iter()
            .flat_map(|it| it.value.iter().map(|a| (&it.name, &a.name, true)));
        let attributes = of_nodes.chain(aggregates).chain(of_edges).collect_vec();
        let written = attributes
            .iter()
            .map(|(owner, attribute, _)| format!("{owner}.{attribute}"))
            .collect_vec();
        if let Some(place) = written.iter().position(|known| known == name) {
            let (owner, attribute, of_edges) = attributes[place];
            let column = if attribute == TYPE { format!("{TYPE}_") } else { attribute.clone() };
            return Ok(Histogram::Attribute { owner: owner.clone(), column, of_edges });
        }
        let Subgraph { nodes, via } = match find(&model.observe, name) {
            Some(Measure::Paths { nodes, via, .. }) => {
                Subgraph { nodes: nodes.clone(), via: via.clone() }
            }
            _ if name == "components" => Subgraph {
                nodes: model.nodes.iter().map(|it| it.name.clone()).collect(),
                via: Vec::new(),
            },
            Some(_) => bail!(
                "a histogram is of `Type.attribute`, of `components`, or of an observable that has only `components` or \
                 `largest`, and `via`; the values of `{name}` are in runs.csv"
            ),
            None => bail!(suggest::unknown(
                "histogram",
                name,
                written.iter().map(String::as_str).chain(["components"])
            )),
        };
        Ok(Histogram::Components { nodes, via })
    }

    /// What a simulator's snapshot has.
    pub fn tally(&self, graph: &Topology) -> Tally {
        let has_type = |of_edges: bool, row: usize, wanted: &[String]| {
            let columns = if of_edges { &graph.edge_attributes } else { &graph.node_attributes };
            columns.get(TYPE).is_some_and(|types| wanted.iter().any(|it| *it == types.text(row)))
        };
        let values = match self {
            Histogram::Attribute { owner, column, of_edges } => {
                let (columns, rows) = match of_edges {
                    true => (&graph.edge_attributes, graph.edges.len()),
                    false => (&graph.node_attributes, graph.nodes),
                };
                let own =
                    (0..rows).filter(|&row| has_type(*of_edges, row, std::slice::from_ref(owner)));
                own.filter_map(|row| Some(columns.get(column)?.text(row).into_owned())).counts()
            }
            Histogram::Components { nodes, via } => {
                let counts = |node: u32| has_type(false, node as usize, nodes);
                let edges = graph.edges.iter().enumerate();
                let edges = edges.filter(|(row, ends)| {
                    (via.is_empty() || has_type(true, *row, via)) && ends.map(counts) == [true; 2]
                });
                let components =
                    SimpleGraph::new(graph.nodes, edges.map(|(_, ends)| *ends)).components();
                components
                    .iter()
                    .filter(|members| counts(members[0]))
                    .map(|members| members.len().to_string())
                    .counts()
            }
        };
        Tally(values.into_iter().map(|(value, count)| (value, count as u64)).collect())
    }

    /// Whole numbers have a bin each, and other numbers bins of a round width. Where sizes of
    /// components spread widely, each bin is twice as wide as the last.
    pub fn bins(&self, Tally(tally): &Tally) -> Vec<Bin> {
        let number = |(text, &count): (&String, &u64)| {
            Some((text.parse::<f64>().ok().filter(|it| it.is_finite())?, count))
        };
        let Some(numbers) =
            tally.iter().map(number).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
        else {
            return tally
                .iter()
                .map(|(text, &count)| Bin { label: text.clone(), from: None, below: None, count })
                .collect();
        };
        let values = || numbers.iter().map(|(value, _)| *value);
        let (least, most) =
            (values().fold(f64::INFINITY, f64::min), values().fold(f64::NEG_INFINITY, f64::max));
        let is_whole = values().all(|value| value.fract() == 0.0);
        let starts = match self {
            Histogram::Components { .. } if most - least > MOST_BINS => (least.log2() as i32
                ..=most.log2() as i32 + 1)
                .map(|power| 2_f64.powi(power))
                .collect(),
            _ => even_starts(least, most, is_whole),
        };
        let mut counts = vec![0; starts.len() - 1];
        for (value, count) in numbers {
            counts
                [starts.partition_point(|&start| start <= value).clamp(1, starts.len() - 1) - 1] +=
                count;
        }
        let bin = |((&from, &below), count): ((&f64, &f64), u64)| {
            let last = if is_whole { below - 1.0 } else { below };
            let label = if last == from {
                rounded(from, 15)
            } else {
                format!("{} to {}", rounded(from, 15), rounded(last, 15))
            };
            Bin { label, from: Some(from), below: Some(below), count }
        };
        starts.iter().tuple_windows().zip(counts).map(bin).collect()
    }
}

/// Where bins start that are 1, 2 or 5 times a power of ten wide, and where the last one ends.
fn even_starts(least: f64, most: f64, is_whole: bool) -> Vec<f64> {
    const FINEST: f64 = 1e-12;
    let wanted =
        if most > least { most / MOST_BINS - least / MOST_BINS } else { most.abs() / MOST_BINS };
    let wanted =
        wanted.max(FINEST * most.abs()).max(if is_whole { 1.0 } else { f64::MIN_POSITIVE });
    let power = 10_f64.powf(wanted.log10().floor());
    let width =
        power * [1.0, 2.0, 5.0].into_iter().find(|step| step * power >= wanted).unwrap_or(10.0);
    // As decimals, so that 0.3 falls into the bin that is said to start there.
    let start = |step: i64| rounded(step as f64 * width, 15).parse().unwrap_or(step as f64 * width);
    let step_of = |value: f64| {
        let step = (value / width).floor() as i64;
        step + i64::from(start(step + 1) <= value)
    };
    (step_of(least)..=step_of(most) + 1).map(start).collect()
}

impl Tally {
    /// Takes in the values of further runs.
    pub fn merge(&mut self, other: Tally) {
        other.0.into_iter().for_each(|(value, count)| *self.0.entry(value).or_default() += count);
    }
}
