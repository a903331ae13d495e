//! Makes a cell of several outputs fail as one component.
//!
//! A diagnosis names nodes, and a node has one output. So the cell gets a further node, under its
//! name, which is 0 while it works. When that is 1, each output takes the value of an input of its
//! own, which nobody observes.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use anyhow::Result;
use cosym_core::bayes::WEAK_FAULT_MODE;
use cosym_core::library::Fault;
use cosym_core::system::{FaultModel, Netlist, Node};
use cosym_core::{Library, Names, System};
use foldhash::HashMap;

use crate::library::add_component;
use crate::{Design, TruthTable};

/// The same system, in which each cell of several outputs has one way to fail: `faulty`, which lets
/// them be anything. The system's own nodes keep their numbers, and its nets their names.
pub fn with_shared_modes(system: System) -> Result<System> {
    let mut design = Design::of(&system)?;
    let is_output = |&node: &u32| system.component(node).is_some() && !system.is_auxiliary(node);
    let mut blocks = design
        .instances
        .iter_mut()
        .filter(|it| it.nodes.iter().filter(|node| is_output(node)).count() > 1)
        .peekable();
    if blocks.peek().is_none() || matches!(system.faults, FaultModel::One(_)) {
        return Ok(system);
    }
    let mut library = Library::clone(&system.library);
    library.faults.push(Fault { name: WEAK_FAULT_MODE.to_owned(), output: vec![1, 1] });
    let faults = vec![library.faults.len() as u16 - 1];
    let mode = add_component(&mut library, "MODE".to_owned(), &TruthTable::zeros(0), faults)?;

    let (mut nodes, mut nets) = (system.nodes.clone(), system.nets().clone());
    let mut names: Vec<String> = system.names.iter().map(str::to_owned).collect();
    let mut fan_in: Vec<Vec<u32>> = system.fan_in.iter().map(<[u32]>::to_vec).collect();
    let mut overridden = HashMap::default();
    for block in blocks {
        let outputs: Vec<u32> = block.nodes.iter().copied().filter(is_output).collect();
        let name = &system.names[outputs[0]];
        names[outputs[0] as usize] = format!("{name}__output");
        let mut add = |node: Node, name: &str, net: String| {
            nodes.push(node);
            names.push(name.to_owned());
            fan_in.push(Vec::new());
            nets.add_unique(&net)
        };
        let is_faulty = add(Node::Component(mode), name, format!("{name}__is_faulty"));
        let wrong = outputs.iter().map(|&output| format!("{}__if_faulty", &system.nets()[output]));
        let wrong: Vec<u32> = wrong.map(|net| add(Node::Input, &net, net.clone())).collect();
        for (&output, &wrong) in outputs.iter().zip(&wrong) {
            let kind = nodes[output as usize];
            nodes[output as usize] = match overridden.entry(kind) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => *new.insert(add_overridden(&mut library, &system, output)?),
            };
            fan_in[output as usize].extend([is_faulty, wrong]);
        }
        block.nodes.insert(0, is_faulty);
        block.nodes.extend(wrong);
    }
    let mut unique = Names::with_capacity(names.len());
    names.iter().for_each(|name| _ = unique.add_unique(name));
    Netlist {
        library: Arc::new(library),
        names: unique,
        nodes,
        fan_in: fan_in.into_iter().collect(),
        mapping: design.into_mapping(Some(nets))?,
        ..system.into()
    }
    .try_into()
}

/// Adds the kind of `output` with two more inputs: whether it is overridden, and by what.
fn add_overridden(library: &mut Library, system: &System, output: u32) -> Result<Node> {
    let component = system.component(output).expect("an output is a component");
    let inputs = system.fan_in[output].len();
    let healthy = TruthTable::of(&component.behaviour, inputs);
    let table = TruthTable::from_fn(inputs + 2, |row| match row >> inputs {
        0b01 => false,
        0b11 => true,
        _ => healthy.get(row % healthy.rows()),
    });
    let kind = add_component(library, component.name.clone(), &table, Vec::new())?;
    library.auxiliary.insert(kind);
    Ok(Node::Component(kind))
}
