//! Plants of discrete parts with typed ports: how they are wired, and their Bayesian network.
//!
//! The edge attribute `port` holds the number of the output that each edge carries. The edges into
//! a node feed its inputs in their order.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use itertools::Itertools;
use rand::seq::IteratorRandom;

use super::{Instance, Plant, Site};
use crate::bayes::Variable;
use crate::library::{Catalogue, HEALTHY_MODE, Part, Place};
use crate::memory::Footprint;
use crate::order::{describe_cycle, parents_first};
use crate::topology::Column;
use crate::{BayesNet, CompressedRows, Library, Names, Seed, Topology};

const PORT: &str = "port";

/// The edges into each node, and the nodes in an order in which each follows its sources.
fn arrange(topology: &Topology) -> Result<(CompressedRows, Vec<u32>)> {
    let numbered = (0..).zip(&topology.edges).map(|(edge, &[_, to])| [to, edge]);
    let sources =
        CompressedRows::group(topology.nodes, topology.edges.iter().map(|&[from, to]| [to, from]));
    let order = parents_first(topology.nodes, |node| &sources[node]).map_err(|cycle| {
        anyhow!("the wires form a loop: {}", describe_cycle(&cycle, |node| topology.name(node)))
    })?;
    Ok((CompressedRows::group(topology.nodes, numbered), order))
}

/// Whether `part` sits on an edge and takes the signal `from` to the signal `to`.
fn carries(part: &Part, from: u16, to: u16) -> bool {
    part.place == Place::Edge
        && part.weight > 0.0
        && matches!((&part.inputs[..], &part.outputs[..]), ([a], [b]) if (a.1, b.signal) == (from, to))
}

/// The outputs of `source` that can feed an input of the type `wanted`.
fn feeds(catalogue: &Catalogue, has_links: bool, source: &Part, wanted: u16) -> Vec<usize> {
    let reaches = |signal: u16| match has_links {
        true => catalogue.parts.iter().any(|link| carries(link, signal, wanted)),
        false => signal == wanted,
    };
    source.outputs.iter().positions(|output| reaches(output.signal)).collect()
}

impl Plant {
    /// Gives each node a part whose inputs its sources can feed. If the library has parts for
    /// edges, each edge gets one too.
    pub(super) fn wire(topology: &Topology, library: &Arc<Library>, seed: Seed) -> Result<Plant> {
        const FOOTPRINT: Footprint = Footprint { node: 120.0, edge: 80.0 };
        let _memory = FOOTPRINT.claim("a system", topology.nodes, topology.edges.len())?;
        let (catalogue, rng) = (&library.catalogue, &mut seed.rng());
        let has_links = catalogue.parts.iter().any(|part| part.place == Place::Edge);
        let (incoming, order) = arrange(topology)?;
        let (mut parts, mut links) = (vec![0; topology.nodes], vec![0; topology.edges.len()]);
        let mut ports = vec![0.0; topology.edges.len()];
        for node in order {
            let source = |&edge: &u32| parts[topology.edges[edge as usize][0] as usize];
            let sources = incoming[node].iter().map(|e| catalogue.part(source(e))).collect_vec();
            let fits = |part: &Part| {
                let mut pairs = sources.iter().zip(&part.inputs);
                (part.place == Place::Node && part.inputs.len() == sources.len())
                    && pairs.all(|(s, input)| !feeds(catalogue, has_links, s, input.1).is_empty())
            };
            let chosen = catalogue.pick(fits, rng).with_context(|| {
                let (name, count) = (topology.name(node), sources.len());
                let from = sources.iter().map(|part| &part.name).join(", ");
                format!("no component takes the {count} inputs of node {name}, from [{from}]")
            })?;
            let inputs = &catalogue.part(chosen).inputs;
            for ((&edge, source), &(_, wanted)) in incoming[node].iter().zip(sources).zip(inputs) {
                let port = feeds(catalogue, has_links, source, wanted).into_iter().choose(rng);
                let port = port.unwrap_or_default();
                let fits = |link: &Part| carries(link, source.outputs[port].signal, wanted);
                ports[edge as usize] = port as f64;
                links[edge as usize] = catalogue.pick(fits, rng).unwrap_or_default();
            }
            parts[node as usize] = chosen;
        }
        links.retain(|_| has_links);
        let mut draw = |parts: Vec<u16>| -> Result<Vec<Instance>> {
            parts.into_iter().map(|part| Instance::draw(catalogue, part, &[], rng)).collect()
        };
        let mut topology = topology.clone();
        topology.edge_attributes.insert(PORT.to_owned(), Column::Numbers(ports));
        Ok(Plant {
            library: library.clone(),
            topology: topology.into(),
            edge_names: None,
            nodes: draw(parts)?,
            edges: draw(links)?,
            extras: Default::default(),
        })
    }

    /// The Bayesian network of its discrete behaviour. A component's only output has its name, one
    /// of several is `NAME_PORT`, and all of them depend on the one variable `NAME_mode`.
    pub fn network(&self) -> Result<BayesNet> {
        let Some(Column::Numbers(ports)) = self.topology.edge_attributes.get(PORT) else {
            let name = &self.library.name;
            anyhow::bail!("a `{name}` system has numeric laws, and no Bayesian network of its own");
        };
        let (incoming, order) = arrange(&self.topology)?;
        let (mut names, mut variables) = (Names::default(), Vec::new());
        let mut outputs: Vec<Vec<u32>> = vec![Vec::new(); self.nodes.len()];
        for node in order {
            let mut inputs = Vec::new();
            for &edge in &incoming[node] {
                let source = &outputs[self.topology.edges[edge as usize][0] as usize];
                let wire = *source.get(ports[edge as usize] as usize).context("a missing port")?;
                match self.edges.is_empty() {
                    true => inputs.push(wire),
                    false => inputs.extend(self.add(
                        Site::Edge(edge),
                        &[wire],
                        &mut names,
                        &mut variables,
                    )),
                }
            }
            ensure!(
                inputs.iter().all_unique(),
                "one wire feeds {} twice",
                self.topology.name(node)
            );
            outputs[node as usize] =
                self.add(Site::Node(node), &inputs, &mut names, &mut variables);
        }
        BayesNet::new(&self.library.name, names, variables)
    }

    /// Adds the variables of one component, and gives those of its outputs.
    fn add(
        &self,
        site: Site,
        inputs: &[u32],
        names: &mut Names,
        all: &mut Vec<Variable>,
    ) -> Vec<u32> {
        let (catalogue, part, name) = (self.catalogue(), self.part(site), self.name(site));
        let mut add = |name: &str, states: Names, parents: Vec<u32>, table: Vec<f64>| {
            all.push(Variable { states: states.into(), parents, table: table.into() });
            names.add_unique(name)
        };
        let mode = (!part.defects.is_empty()).then(|| {
            let faults = part.defects.iter().map(|&d| &*catalogue.defects[usize::from(d)].name);
            let mut prior = vec![(1.0 - self.library.healthy) / faults.len() as f64; faults.len()];
            prior.insert(0, self.library.healthy);
            let states = [HEALTHY_MODE].into_iter().chain(faults).collect();
            add(&format!("{name}_mode"), states, Vec::new(), prior)
        });
        let outputs = part.outputs.iter().map(|output| {
            let is_only = part.outputs.len() == 1;
            let name = if is_only { name.to_string() } else { format!("{name}_{}", output.name) };
            let states = catalogue.signals[usize::from(output.signal)].values.iter().collect();
            add(&name, states, mode.iter().chain(inputs).copied().collect(), output.tables.concat())
        });
        outputs.collect()
    }
}
