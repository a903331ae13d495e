//! Systems over many clock ticks, with flip-flops that can fail.

use std::sync::Arc;

use anyhow::{Result, ensure};
use cosym_core::diagnosis::{Failure, Observation};
use cosym_core::library::{Behaviour, Component, Signal};
use cosym_core::system::{FaultModel, Netlist, Node, Start};
use cosym_core::{CompressedRows, Seed, System};
use itertools::Itertools;
use rand::seq::IndexedRandom;

use super::raised;
use crate::injection::draw_faults;
use crate::{Scenario, observable, simulate};

/// What the flip-flop `node` holds at the first tick, if that is known.
pub fn start_value(system: &System, node: u32) -> Option<Signal> {
    match system.start(node) {
        Start::Zero => Some(0),
        Start::One => Some(1),
        Start::Unknown => None,
    }
}

/// The same system, in which a flip-flop fails as a buffer on its output would.
///
/// Every node keeps its number and name. That of a flip-flop is now the buffer, and the flip-flops
/// themselves are added at the end. They have the faults of the library's buffer, or else all.
pub fn with_fallible_flip_flops(system: &System) -> Result<System> {
    let mut netlist = Netlist::clone(system);
    let library = Arc::make_mut(&mut netlist.library);
    let behaviour = Behaviour::Function(raised(library.signal.len(), 0));
    let buffer =
        library.components.iter().find(|it| it.behaviour == behaviour && !it.faults.is_empty());
    let faults =
        buffer.map_or_else(|| (0..library.faults.len() as u16).collect(), |it| it.faults.clone());
    let kind = Node::Component(library.components.len().try_into()?);
    let name = "(output of a flip-flop)".to_owned();
    let (min_inputs, max_inputs, weight) = (1, Some(1), 0.0);
    library.components.push(Component {
        name,
        min_inputs,
        max_inputs,
        behaviour,
        weight,
        faults: faults.clone(),
    });

    let (mut fan_in, mut stored) = (CompressedRows::default(), Vec::new());
    netlist.starts.clear();
    for (node, inputs) in (0..).zip(system.fan_in.iter()) {
        if system.nodes[node as usize] != Node::FlipFlop {
            fan_in.push(inputs.iter().copied());
            continue;
        }
        let inner = netlist.names.add_unique(&format!("(state of {})", &system.names[node]));
        netlist.nodes[node as usize] = kind;
        netlist.nodes.push(Node::FlipFlop);
        netlist.starts.extend(system.starts.get(&node).map(|&start| (inner, start)));
        if let FaultModel::One(chosen) = &mut netlist.faults {
            chosen[node as usize] = faults.choose(&mut Seed(node.into()).rng()).copied();
            chosen.push(None);
        }
        fan_in.push([inner]);
        stored.push(inputs[0]);
    }
    stored.into_iter().for_each(|input| fan_in.push([input]));
    Netlist { fan_in, ..netlist }.try_into()
}

/// Draws `count` faults and random inputs for so many `ticks` from reset, until the faults show at an
/// output. They are faults of [`with_fallible_flip_flops`]. Only inputs and outputs are observed.
pub fn inject_sequence(
    system: &System,
    count: usize,
    ticks: usize,
    seed: Seed,
) -> Result<Scenario> {
    ensure!(ticks > 0, "a sequence needs at least one tick");
    ensure!(
        !system.outputs.is_empty(),
        "`{}` has no outputs at which a fault could show",
        system.name
    );
    let inputs =
        observable(system).into_iter().filter(|&it| system.nodes[it as usize] == Node::Input);
    let visible =
        inputs.chain(system.outputs.iter().copied()).sorted_unstable().dedup().collect_vec();
    let system = &with_fallible_flip_flops(system)?;
    let flip_flops = system.nodes_of(Node::FlipFlop).collect_vec();
    let observe = |faults: &[Failure], seed: Seed| {
        let starts = flip_flops.iter().filter_map(|&node| Some((node, start_value(system, node)?)));
        let mut state = Observation(starts.collect());
        let run_tick = |tick| {
            let wires = simulate(system, &state, faults, seed.child(tick));
            let stored = |&node: &u32| (node, wires[system.fan_in[node][0] as usize]);
            state = Observation(flip_flops.iter().map(stored).collect());
            Observation(visible.iter().map(|&node| (node, wires[node as usize])).collect())
        };
        (0..ticks as u64).map(run_tick).collect_vec()
    };
    let shows = |faults: &[Failure], draw| observe(faults, draw) != observe(&[], draw);
    let (injected, draw) = draw_faults(system, count, &visible, seed, shows)?;
    Ok(Scenario { observations: observe(&injected, draw), injected })
}
