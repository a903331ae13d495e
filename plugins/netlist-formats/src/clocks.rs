//! Checks that all flip-flops tick together, as a system has no clocks of its own.

use anyhow::Result;
use cosym_core::system::Node;
use cosym_core::{Source, System};
use foldhash::{HashMap, HashSet};

use crate::builder::{SystemBuilder, Wire};
use crate::gate::Gate;

/// How a format treats its clock.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Clocking {
    /// The clock must be a port, and is no input of the system unless it also feeds logic.
    Port,
    /// The clock needs no declaration. One that is listed as an input stays one, as it does in ABC.
    Implied,
}

/// The clock pins of a circuit's flip-flops.
pub(crate) struct Clocks {
    clocking: Clocking,
    /// The node at each pin, and where the file mentions it.
    pins: Vec<(u32, usize)>,
    /// Clocks that nothing drives. Those of one name are one clock, whichever module they are in.
    undeclared: HashMap<u32, String>,
}

impl Clocks {
    /// Takes each pin's wire and place, once everything else in `builder` is defined.
    pub fn new(
        builder: &mut SystemBuilder<'_>,
        wires: &[(Wire, usize)],
        clocking: Clocking,
    ) -> Result<Clocks> {
        let mut clocks = Clocks { clocking, pins: Vec::new(), undeclared: HashMap::default() };
        for &(wire, offset) in wires {
            if clocking == Clocking::Implied && builder.node(wire).is_none() {
                builder.define(wire, Node::Input, &[])?;
                let name = match builder.name(wire).rsplit_once('.') {
                    Some((_instance, own)) if !builder.is_named(wire) => own,
                    _ => builder.name(wire),
                };
                clocks.undeclared.extend(builder.node(wire).map(|node| (node, name.to_owned())));
            }
            clocks.pins.extend(builder.node(wire).map(|node| (node, offset)));
        }
        Ok(clocks)
    }

    /// Refuses a gated or a second clock. Gives the inputs that are there only to be the clock.
    pub fn check(&self, source: &Source, system: &System) -> Result<HashSet<u32>> {
        let mut used = HashSet::default();
        if !self.undeclared.is_empty() {
            used.extend(system.fan_in.iter().flatten().chain(&system.outputs).copied());
        }
        let (mut first, mut idle, mut seen) = (None, HashSet::default(), HashSet::default());
        for &(pin, offset) in self.pins.iter().filter(|(pin, _)| seen.insert(*pin)) {
            let error = |message: String| Err(source.error(offset..offset + 1, message));
            let origin = behind_buffers(system, pin);
            let undeclared = self.undeclared.get(&origin);
            let name = undeclared.map_or(&system.names[origin], String::as_str);
            let rule = "all flip-flops must share one clock input";
            if system.nodes[origin as usize] != Node::Input {
                return error(format!(
                    "`{name}` is a gated, inverted or derived clock, but {rule}"
                ));
            }
            let first = *first.get_or_insert(name);
            if first != name {
                return error(format!("`{name}` is a second clock beside `{first}`, but {rule}"));
            }
            if undeclared.is_some() && used.contains(&origin) {
                return error(format!(
                    "the clock `{name}` also feeds logic, so it must be an input"
                ));
            }
            if undeclared.is_some() || self.clocking == Clocking::Port {
                idle.insert(origin);
            }
        }
        Ok(idle)
    }
}

fn behind_buffers(system: &System, mut node: u32) -> u32 {
    let gate = |node: u32| system.component(node).and_then(|part| Gate::of(&part.behaviour, 1));
    while system.fan_in[node].len() == 1 && gate(node) == Some(Gate::BUFFER) {
        node = system.fan_in[node][0];
    }
    node
}
