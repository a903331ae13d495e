//! Puts a library's components on the nodes of a topology.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use cosym_core::memory::Footprint;
use cosym_core::system::{FaultModel, Netlist, Node, Start, System};
use cosym_core::topology::Column;
use cosym_core::{CompressedRows, Library, Seed, Topology};
use itertools::Itertools;
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;

/// Of the topology and the system, until that has been written.
const FOOTPRINT: Footprint = Footprint { node: 100.0, edge: 16.0 };

/// Makes a system of a topology whose edges are wires from source to target.
///
/// A node without incoming edges is an input, and one that feeds nothing is an output. Every other
/// node gets a component that accepts its number of inputs, drawn by weight. Nodes without names are
/// called `n0`, `n1` and so on. What the attributes of [`System::topology`] say comes first, where
/// the library has a component of that name that fits.
///
/// # Errors
/// If no component takes some node's number of inputs, or the edges form a loop.
pub fn assign(
    name: &str,
    topology: &Topology,
    library: Arc<Library>,
    seed: Seed,
) -> Result<System> {
    let count = topology.nodes;
    let _memory = FOOTPRINT.claim("a system", count, topology.edges.len())?;
    let names = (topology.names.clone())
        .unwrap_or_else(|| (0..count).map(|node| format!("n{node}")).collect());
    let fan_in = CompressedRows::group(
        count,
        topology.edges.iter().map(|&[source, target]| [target, source]),
    );

    let library = match topology.node_attributes.get("component") {
        Some(Column::Labels { labels, .. }) => cosym_cells::with_luts(library, labels)?,
        _ => library,
    };
    let mut rng = seed.rng();
    let mut odds_by_inputs = BTreeMap::new();
    let mut nodes = Vec::with_capacity(count);
    let attribute = |name: &str, node: usize| Some(topology.node_attributes.get(name)?.text(node));
    for (name, inputs) in names.iter().zip(fan_in.iter().map(<[u32]>::len)) {
        let named = attribute("component", nodes.len());
        if let Some(node) = named.and_then(|kind| named_node(&library, &kind, inputs)) {
            nodes.push(node);
            continue;
        }
        let odds = match odds_by_inputs.entry(inputs) {
            _ if inputs == 0 => None,
            Entry::Occupied(known) => Some(known.into_mut()),
            Entry::Vacant(new) => Some(new.insert(odds(&library, name, inputs)?)),
        };
        nodes.push(odds.map_or(Node::Input, |odds| Node::Component(odds.sample(&mut rng) as u16)));
    }

    let outputs = match topology.node_attributes.get("output") {
        Some(column) if topology.node_attributes.contains_key("component") => listed(column, count),
        _ => {
            let mut feeds_another = vec![false; count];
            fan_in.items().iter().for_each(|&source| feeds_another[source as usize] = true);
            (0..count as u32).filter(|&node| !feeds_another[node as usize]).collect()
        }
    };
    let start =
        |node: usize| match &*attribute("start", node).filter(|_| nodes[node] == Node::FlipFlop)? {
            "1" => Some((node as u32, Start::One)),
            "?" => Some((node as u32, Start::Unknown)),
            _ => None,
        };
    let starts = (0..count).filter_map(start).collect();
    let (name, faults) = (name.to_owned(), FaultModel::All);
    Netlist { name, library, names, nodes, fan_in, outputs, faults, starts, mapping: None }
        .try_into()
}

fn named_node(library: &Library, kind: &str, inputs: usize) -> Option<Node> {
    let fits = |&kind: &u16| library.components[usize::from(kind)].accepts(inputs);
    let flip_flop = (inputs == 1 && kind.eq_ignore_ascii_case("DFF")).then_some(Node::FlipFlop);
    flip_flop.or_else(|| library.find(kind).filter(fits).map(Node::Component))
}

/// The nodes in the order of their positions among the outputs. `true` is a position at the end.
fn listed(positions: &Column, count: usize) -> Vec<u32> {
    let mut outputs = Vec::new();
    for node in 0..count {
        let position = |word: &str| {
            word.parse().ok().or(word.eq_ignore_ascii_case("true").then_some(u32::MAX))
        };
        outputs.extend(
            positions.text(node).split(' ').filter_map(position).map(|at| (at, node as u32)),
        );
    }
    outputs.into_iter().sorted().map(|(_, node)| node).collect()
}

fn odds(library: &Library, node: &str, inputs: usize) -> Result<WeightedIndex<f64>> {
    let components = library.components.iter();
    let weights = components.clone().map(|c| if c.accepts(inputs) { c.weight } else { 0.0 });
    WeightedIndex::new(weights).map_err(|_| {
        let accepted =
            components.filter(|c| c.weight > 0.0).map(|c| c.accepted()).unique().join("; ");
        anyhow!(
            "no component of library `{}` takes the {inputs} input(s) of node `{node}`: they take \
             {accepted}. Add one that does, such as a `fold` with `inputs: 1..`",
            library.name
        )
    })
}
