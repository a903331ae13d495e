//! A circuit without its names, and with a place for each node.

use std::sync::Arc;

use anyhow::{Result, ensure};
use cosym_core::system::{FaultModel, Netlist, Node};
use cosym_core::{CompressedRows, Library, Names, System};
use cosym_logic::blocks;
use serde::{Deserialize, Serialize};

use crate::wiring::Wiring;

/// The hierarchy is followed down to blocks of about this many nodes.
const SMALLEST_BLOCK: usize = 3;

/// A system whose nodes are named by their kind and number: `i0`, `g7`, `q9`.
pub(crate) fn unnamed(
    library: &Arc<Library>,
    nodes: Vec<Node>,
    fan_in: CompressedRows,
    outputs: Vec<u32>,
) -> Result<System> {
    let (mut names, mut digits) = (Names::with_capacity(nodes.len()), itoa::Buffer::new());
    let mut name = String::new();
    for (number, node) in nodes.iter().enumerate() {
        let letter = match node {
            Node::Input => "i",
            Node::Component(_) => "g",
            Node::FlipFlop => "q",
        };
        name.clear();
        name.extend([letter, digits.format(number)]);
        names.intern(&name);
    }
    let (name, library, faults) = ("twin".to_owned(), library.clone(), FaultModel::All);
    Netlist { name, library, names, nodes, fan_in, outputs, faults, starts: Default::default() }
        .try_into()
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
        Ok(())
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
