//! A circuit without its names, and with a place for each node.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use anyhow::{Result, ensure};
use cosym_cells::{Design, Mapped};
use cosym_core::system::{FaultModel, Netlist, Node, Start};
use cosym_core::{CompressedRows, Library, Names, System};
use cosym_logic::blocks;
use serde::{Deserialize, Serialize};

use crate::fixtures::Fixtures;
use crate::wiring::Wiring;

/// The hierarchy is followed down to blocks of about this many nodes.
const SMALLEST_BLOCK: usize = 3;

/// What a synthesised design has beyond its nodes and wires. A plain circuit has the default.
#[derive(Default)]
pub(crate) struct Instances {
    pub design: Design,
    /// Those of the flip-flops that are instances. The others start at 0.
    pub starts: BTreeMap<u32, Start>,
}

impl Instances {
    pub fn of(system: &System) -> Result<Instances> {
        let design = Design::of(system)?;
        let start = |node: u32| Some((node, *system.starts.get(&node)?));
        Ok(Instances { starts: design.inner_nodes().filter_map(start).collect(), design })
    }

    pub fn renumbered(mut self, number: impl Fn(u32) -> u32) -> Instances {
        self.design.renumber(&number);
        let starts = self.starts.into_iter().map(|(node, start)| (number(node), start)).collect();
        Instances { starts, ..self }
    }

    pub fn append(&mut self, mut other: Instances) {
        self.design.dialect = other.design.dialect;
        self.design.inouts.append(&mut other.design.inouts);
        self.design.terminals.append(&mut other.design.terminals);
        self.design.instances.append(&mut other.design.instances);
        self.starts.append(&mut other.starts);
    }
}

/// A system whose nodes are named by their kind and number: `i0`, `g7`, `q9`. Clocks and resets are
/// named as such: `clock_0`.
pub(crate) fn unnamed(
    library: &Arc<Library>,
    nodes: Vec<Node>,
    fan_in: CompressedRows,
    outputs: Vec<u32>,
    Instances { design, starts }: Instances,
) -> Result<System> {
    let (name, library, faults) = ("twin".to_owned(), library.clone(), FaultModel::All);
    let (has_instances, names) = (!design.instances.is_empty(), numbered(&nodes, &HashMap::new()));
    let mapping = design.anonymous().into_mapping(None)?;
    let system: System =
        Netlist { name, library, names, nodes, fan_in, outputs, faults, starts, mapping }
            .try_into()?;
    if !has_instances {
        return Ok(system);
    }
    let controls = Fixtures::of(&Mapped::of(&system)?).control_names().collect();
    Netlist { names: numbered(&system.nodes, &controls), ..system.into() }.try_into()
}

fn numbered(nodes: &[Node], exceptions: &HashMap<u32, String>) -> Names {
    let (mut names, mut digits) = (Names::with_capacity(nodes.len()), itoa::Buffer::new());
    let mut name = String::new();
    for (number, node) in (0..).zip(nodes) {
        let letter = match node {
            Node::Input => "i",
            Node::Component(_) => "g",
            Node::FlipFlop => "q",
        };
        name.clear();
        name.extend([letter, digits.format(number)]);
        names.intern(exceptions.get(&number).unwrap_or(&name));
    }
    names
}

/// The nodes of `system` in this `order`, unnamed. The other arguments go by the old numbers.
pub(crate) fn renumbered(
    system: &System,
    order: &[u32],
    mut inputs_of: impl FnMut(u32) -> Vec<u32>,
    outputs: &[u32],
) -> Result<System> {
    let mut numbers = vec![0; order.len()];
    (0..).zip(order).for_each(|(number, &node)| numbers[node as usize] = number);
    let renumber = |node: u32| numbers[node as usize];
    unnamed(
        &system.library,
        order.iter().map(|&node| system.nodes[node as usize]).collect(),
        order.iter().map(|&node| inputs_of(node).into_iter().map(renumber)).collect(),
        outputs.iter().copied().map(renumber).collect(),
        Instances::of(system)?.renumbered(renumber),
    )
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PlacedSystem {
    pub system: System,
    /// See [`crate::wiring`].
    pub places: Vec<u32>,
}

impl PlacedSystem {
    /// Places the nodes by halving the logic again and again. The inputs are moved to the front,
    /// where files list them, because the order of the nodes decides the ties of min-fill.
    pub fn of(original: &System) -> Result<PlacedSystem> {
        // A plugin's system may have a damaged design, on which wirings rely.
        Mapped::of(original)?;
        let mut order: Vec<u32> = (0..original.nodes.len() as u32).collect();
        order.sort_by_key(|&node| original.nodes[node as usize] != Node::Input);
        let inputs_of = |node: u32| original.fan_in[node].to_vec();
        let system = renumbered(original, &order, inputs_of, &original.outputs)?;

        let halvings = (order.len() / SMALLEST_BLOCK).max(1).ilog2();
        let blocks = blocks(&system, halvings);
        let members = CompressedRows::group(
            1 << halvings,
            blocks.iter().zip(0..).map(|(&b, node)| [b, node]),
        );
        let (mut places, width) = (vec![0; order.len()], 1_u64 << (u32::BITS - halvings));
        for (block, members) in (0..).zip(members.iter()) {
            for (rank, &node) in (0..).zip(members) {
                places[node as usize] =
                    (block * width + rank * width / members.len() as u64) as u32;
            }
        }
        Ok(PlacedSystem { system, places })
    }

    /// Checks what a file could have got wrong.
    pub fn validate(&self) -> Result<()> {
        ensure!(self.system.components().next().is_some(), "it has no gates");
        ensure!(self.places.len() == self.system.nodes.len(), "each node needs one place");
        Mapped::of(&self.system).map(drop)
    }

    pub fn wiring(&self) -> Wiring<'_> {
        Wiring::new(&self.system, self.places.clone())
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use cosym_core::library::{Behaviour, Component};
    use cosym_core::{Seed, Topology};
    use rand::RngExt;

    use super::*;

    /// Twelve inputs, and NAND gates that each take two earlier nodes.
    pub fn random_circuit() -> PlacedSystem {
        let behaviour = Behaviour::Fold { step: vec![0, 0, 0, 1], then: vec![1, 0] };
        let (name, signal) = ("NAND".to_owned(), vec!["0".to_owned(), "1".to_owned()]);
        let gate = Component {
            name,
            min_inputs: 2,
            max_inputs: None,
            behaviour,
            weight: 1.0,
            faults: vec![],
        };
        let library =
            Library { signal, healthy: 0.99, components: vec![gate], ..Library::default() };
        let mut rng = Seed(1).rng();
        let wires = (12..120).flat_map(|gate| {
            [gate - 12..gate - 6, gate - 6..gate].map(|from| [rng.random_range(from), gate])
        });
        let topology = Topology::new(120, wires.collect());
        PlacedSystem::of(
            &cosym_logic::assign("random", &topology, library.into(), Seed(1)).unwrap(),
        )
        .unwrap()
    }
}
