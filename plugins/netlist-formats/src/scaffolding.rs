//! Gates that a writer adds because a format needs them, and that a reader takes away again.
//!
//! They are known by their names, which other tools keep: `y__part1` is a link in the chain that
//! stands for a wide gate `y`, and `y__port1` is a buffer that gives `y` a further output port.
//! In `.bench`, `y__term1` is a part of the sum of products that stands for a LUT `y`.

use std::borrow::Cow;
use std::sync::Arc;

use anyhow::Result;
use cosym_cells::{Design, Instance};
use cosym_core::system::{FaultModel, Netlist, Node};
use cosym_core::{CompressedRows, Names, System};
use foldhash::HashSet;

use crate::gate::{Gate, Operator};

const PART: &str = "__part";
const PORT: &str = "__port";
pub(crate) const TERM: &str = "__term";

/// A net for each of `outputs`. One that is repeated, or `taken` for another port, gets a new name, and
/// `copy` is told what that is a copy of.
pub(crate) fn distinct_ports(
    names: &mut Names,
    outputs: &[u32],
    taken: &[u32],
    mut copy: impl FnMut(u32),
) -> Vec<u32> {
    let mut uses = vec![0; names.len()];
    taken.iter().for_each(|&node| uses[node as usize] = 1);
    let port = |&node: &u32| {
        uses[node as usize] += 1;
        let number = uses[node as usize] - 1;
        if number == 0 {
            return node;
        }
        copy(node);
        names.add_unique(&format!("{}{PORT}{number}", &names[node]))
    };
    outputs.iter().map(port).collect()
}

fn gate(system: &System, node: u32) -> Option<Gate> {
    let component = system.component(node).filter(|_| system.library.signal.len() == 2)?;
    Gate::of(&component.behaviour, system.fan_in[node].len())
}

/// The gate of which a chain that leads up to `node` would be made.
fn link(system: &System, node: u32) -> Option<Gate> {
    gate(system, node)
        .filter(|_| system.fan_in[node].len() > 1)
        .map(|gate| gate.operator.gate(false))
}

/// The same circuit, with chains of two-input gates in place of those that are wider than `widest`.
pub(crate) fn split_wide(
    system: &System,
    widest: fn(Operator) -> usize,
) -> Result<Cow<'_, System>> {
    let link_kind = |node: u32| {
        let inputs = system.fan_in[node].len();
        system.component(node).filter(|component| inputs > 2 && component.accepts(2))?;
        link(system, node).filter(|link| inputs > widest(link.operator))?.find(&system.library, 2)
    };
    if system.components().all(|node| link_kind(node).is_none()) {
        return Ok(Cow::Borrowed(system));
    }
    let mut split = Netlist { faults: FaultModel::All, ..Netlist::clone(system) };
    let (mut fan_in, mut parts) = (CompressedRows::default(), Vec::new());
    for (node, inputs) in (0..).zip(system.fan_in.iter()) {
        let Some(kind) = link_kind(node) else {
            fan_in.push(inputs.iter().copied());
            continue;
        };
        let mut chain = inputs[0];
        for (number, &input) in inputs[..inputs.len() - 1].iter().enumerate().skip(1) {
            parts.push([chain, input]);
            let name = format!("{}{PART}{number}", &system.nets()[node]);
            chain = split.names.add_unique(&name);
            if let Some(nets) =
                split.mapping.as_mut().and_then(|it| Arc::make_mut(it).nets.as_mut())
            {
                nets.add_unique(&name);
            }
            split.nodes.push(Node::Component(kind));
        }
        fan_in.push([chain, inputs[inputs.len() - 1]]);
    }
    parts.into_iter().for_each(|part| fan_in.push(part));
    Ok(Cow::Owned(Netlist { fan_in, ..split }.try_into()?))
}

pub(crate) fn is_marked(name: &str, mark: &str) -> bool {
    name.trim_end_matches(|character: char| character.is_ascii_digit()).ends_with(mark)
}

/// Takes away the scaffolding, and those of the inputs `idle` that feed nothing.
pub(crate) fn remove(system: System, idle: &HashSet<u32>) -> Result<System> {
    if idle.is_empty()
        && !system.names.iter().any(|name| is_marked(name, PART) || is_marked(name, PORT))
    {
        return Ok(system);
    }
    let sinks = system.fan_in.reversed();
    let mut is_output = vec![false; system.nodes.len()];
    system.outputs.iter().for_each(|&output| is_output[output as usize] = true);
    let mut design = Design::of(&system)?;
    let linked = design.instances.iter().flat_map(Instance::mentioned);
    let linked: HashSet<u32> = linked.chain(design.inouts.iter().copied()).collect();
    let is_gone = |node: u32| {
        let (name, is_output) = (&system.names[node], is_output[node as usize]);
        match sinks[node] {
            _ if linked.contains(&node) => false,
            [] if is_output => {
                is_marked(name, PORT)
                    && system.fan_in[node].len() == 1
                    && gate(&system, node) == Some(Gate::BUFFER)
                    && !design.terminals.contains(&system.fan_in[node][0])
            }
            [] => system.nodes[node as usize] == Node::Input && idle.contains(&node),
            [next] => {
                !is_output
                    && is_marked(name, PART)
                    && gate(&system, node).is_some_and(|own| link(&system, next) == Some(own))
                    && system.fan_in[node].len() > 1
                    && !system.is_auxiliary(node)
                    && system
                        .component(next)
                        .is_some_and(|component| component.max_inputs.is_none())
                    && system.fan_in[next][0] == node
            }
            _ => false,
        }
    };
    let kept: Vec<u32> = (0..system.nodes.len() as u32).filter(|&node| !is_gone(node)).collect();
    let mut numbers = vec![None; system.nodes.len()];
    (0..).zip(&kept).for_each(|(number, &node)| numbers[node as usize] = Some(number));

    let mut fan_in = CompressedRows::default();
    for &node in &kept {
        let mut backwards: Vec<u32> = system.fan_in[node].iter().rev().copied().collect();
        while let Some(part) = backwards.pop_if(|first| numbers[*first as usize].is_none()) {
            backwards.extend(system.fan_in[part].iter().rev());
        }
        fan_in.push(backwards.iter().rev().filter_map(|&input| numbers[input as usize]));
    }
    let output =
        |&node: &u32| numbers[node as usize].or_else(|| numbers[system.fan_in[node][0] as usize]);
    design.renumber(|node| numbers[node as usize].unwrap_or_default());
    let all_kept = |names: &Names| kept.iter().map(|&node| &names[node]).collect::<Names>();
    let nets = system.mapping.as_ref().and_then(|mapping| mapping.nets.as_ref());
    Netlist {
        mapping: design.into_mapping(nets.map(all_kept))?,
        name: system.name.clone(),
        library: system.library.clone(),
        names: all_kept(&system.names),
        nodes: kept.iter().map(|&node| system.nodes[node as usize]).collect(),
        fan_in,
        outputs: system.outputs.iter().filter_map(output).collect(),
        faults: FaultModel::All,
        starts: system
            .starts
            .iter()
            .filter_map(|(&n, &start)| Some((numbers[n as usize]?, start)))
            .collect(),
    }
    .try_into()
}
