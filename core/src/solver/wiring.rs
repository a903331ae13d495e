//! Plants of discrete parts with typed ports: how they are wired, and their Bayesian network.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use itertools::Itertools;
use rand::seq::IteratorRandom;

use super::{Instance, Plant, Site};
use crate::bayes::Variable;
use crate::library::{Catalogue, HEALTHY_MODE, Output, Part, Place};
use crate::memory::Footprint;
use crate::order::{describe_cycle, parents_first};
use crate::topology::Column;
use crate::{BayesNet, CompressedRows, Library, Names, Seed, Topology};

/// The edge attribute with the number of the output that each edge carries.
pub const PORT: &str = "port";

/// A component, with the numbers of its variables in [`Plant::network`].
pub struct Connection {
    /// Where it is.
    pub site: Site,
    /// The wires into it.
    pub inputs: Vec<u32>,
    /// Its mode, if it can fail.
    pub mode: Option<u32>,
    /// The wires out of it.
    pub outputs: Vec<u32>,
}

/// The edges into each node, in the order of its inputs, and the nodes, each after its sources.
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

    /// The names of its discrete variables, and its components, each after those that feed it. An
    /// only output has its component's name, one of several is `NAME_PORT`, and a mode `NAME_mode`.
    pub fn connections(&self) -> Result<(Names, Vec<Connection>)> {
        let (name, is_bare) = (&self.library.name, self.edges.is_empty());
        let Some(Column::Numbers(ports)) = self.topology.edge_attributes.get(PORT) else {
            bail!("a `{name}` system has numeric laws, and no Bayesian network of its own");
        };
        let ((incoming, order), mut names) = (arrange(&self.topology)?, Names::default());
        let (mut all, mut outputs) = (Vec::new(), vec![Vec::new(); self.nodes.len()]);
        let mut connect = |site, inputs: Vec<u32>| {
            let (part, name) = (self.part(site), self.name(site));
            let mode = part.defects.first().map(|_| names.add_unique(&format!("{name}_mode")));
            let is_only = part.outputs.len() == 1;
            let in_full = |port: &Output| format!("{name}_{}", port.name);
            let called = |port| if is_only { name.to_string() } else { in_full(port) };
            let outputs = part.outputs.iter().map(|it| names.add_unique(&called(it))).collect_vec();
            all.push(Connection { site, inputs, mode, outputs: outputs.clone() });
            outputs
        };
        for node in order {
            let mut inputs = Vec::new();
            for &edge in &incoming[node] {
                let ([from, _], port) = (self.topology.edges[edge as usize], ports[edge as usize]);
                let wire = vec![*outputs[from as usize].get(port as usize).context("a bad port")?];
                inputs.extend(if is_bare { wire } else { connect(Site::Edge(edge), wire) });
            }
            outputs[node as usize] = connect(Site::Node(node), inputs);
        }
        Ok((names, all))
    }

    /// The Bayesian network of its discrete behaviour. A component's outputs share its one mode.
    pub fn network(&self) -> Result<BayesNet> {
        let (Library { healthy, catalogue, .. }, mut variables) = (&*self.library, Vec::new());
        let mut add = |states: Names, parents, table: Vec<f64>| {
            variables.push(Variable { states: states.into(), parents, table: table.into() });
        };
        let (names, connections) = self.connections()?;
        for Connection { site, inputs, mode, .. } in connections {
            ensure!(inputs.iter().all_unique(), "one wire feeds {} twice", self.name(site));
            let Part { defects, outputs, .. } = self.part(site);
            if mode.is_some() {
                let faults = defects.iter().map(|&d| &*catalogue.defects[usize::from(d)].name);
                let mut prior = vec![(1.0 - healthy) / faults.len() as f64; faults.len()];
                prior.insert(0, *healthy);
                add([HEALTHY_MODE].into_iter().chain(faults).collect(), Vec::new(), prior);
            }
            for output in outputs {
                let states = catalogue.signals[usize::from(output.signal)].values.iter().collect();
                add(states, mode.iter().chain(&inputs).copied().collect(), output.tables.concat());
            }
        }
        BayesNet::new(&self.library.name, names, variables)
    }
}
