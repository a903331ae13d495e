//! Finishes a design: links the pins that are outside the logic, which are clocks, asynchronous
//! resets and those of black boxes, and records its ports.

use anyhow::Result;
use cosym_cells::{Design, Dialect, Direction, Link};
use cosym_core::System;
use cosym_core::system::{Netlist, Node};
use foldhash::HashSet;

use super::Flattener;
use crate::builder::Wire;
use crate::module::Module;
use crate::scaffolding;

/// A pin of an instance, with its wire.
#[derive(Clone, Copy)]
pub(super) struct Tie {
    pub instance: usize,
    pub pin: usize,
    pub direction: Direction,
    pub wire: Wire,
}

impl Flattener<'_, '_> {
    pub(super) fn finish(mut self, top: &Module<'_>, inouts: &[Wire]) -> Result<System> {
        for &wire in inouts {
            let node = match self.builder.node(wire) {
                Some(driven) => {
                    self.builder.output(wire);
                    driven
                }
                None => self.builder.define(wire, Node::Input, &[])?,
            };
            self.design.inouts.push(node);
        }
        let ties = std::mem::take(&mut self.ties);
        let (driving, driven): (Vec<Tie>, Vec<Tie>) =
            ties.iter().partition(|tie| tie.direction != Direction::Input);
        driving.into_iter().try_for_each(|tie| self.drive(tie))?;
        let mut undeclared = HashSet::default();
        for tie in driven {
            undeclared.extend(self.imply_clock(tie)?);
        }
        ties.into_iter().try_for_each(|tie| self.link(tie))?;

        let Flattener { builder, kinds, mut design, conventions, .. } = self;
        if conventions.is_verilog {
            design.ports = top.ports.iter().map(|port| port.0.to_owned()).collect();
            design.vectors =
                top.vectors.iter().map(|(&name, &bounds)| (name.to_owned(), bounds)).collect();
            design.vectors.sort_unstable();
        }
        design.module =
            Some(top.name.to_owned()).filter(|name| !name.is_empty() && name != ".model");
        let plain_clock =
            plain_clock(&design).filter(|it| conventions.is_verilog || undeclared.contains(it));
        let mut system = builder.finish(kinds.finish()?, design)?;

        let mut idle: HashSet<u32> =
            conventions.supplies.iter().filter_map(|it| system.nets().find(it)).collect();
        if let Some(clock) = plain_clock.filter(|&clock| is_only_a_clock(&system, clock)) {
            let name = conventions.is_verilog.then(|| system.nets()[clock].to_owned());
            let design = Design { clock: name, instances: Vec::new(), ..Design::of(&system)? };
            system = Netlist { mapping: design.into_mapping(None)?, ..system.into() }.try_into()?;
            idle.insert(clock);
        }
        scaffolding::remove(system, &idle)
    }

    /// Makes an input of the net that a black box drives. Several can drive one, as on a bus.
    fn drive(&mut self, Tie { instance, direction, wire, .. }: Tie) -> Result<()> {
        let root = self.builder.root(wire)?;
        match self.builder.node(root) {
            None => {
                let node = self.builder.define(root, Node::Input, &[])?;
                self.design.instances[instance].nodes.push(node);
            }
            Some(node)
                if direction == Direction::Output && self.builder.kind(node).0 != Node::Input =>
            {
                self.builder.check_is_undriven(wire)?
            }
            Some(_) => {}
        }
        Ok(())
    }

    /// Makes an input of a clock that needs no declaration and has none. Those of one name are one
    /// clock, whichever module they are in.
    fn imply_clock(&mut self, Tie { instance, wire, .. }: Tie) -> Result<Option<u32>> {
        let mut root = self.builder.root(wire)?;
        let is_black_box = self.design.instances[instance].black_box.is_some();
        if self.conventions.is_verilog || is_black_box || self.builder.node(root).is_some() {
            return Ok(None);
        }
        if let Some((_instance, own)) =
            self.builder.name(root).rsplit_once('.').filter(|_| !self.builder.is_named(root))
        {
            let own = own.to_owned();
            let global = self.builder.wire(&own, root.offset());
            self.builder.alias(root, global)?;
            root = self.builder.root(global)?;
        }
        match self.builder.node(root) {
            Some(_) => Ok(None),
            None => self.builder.define(root, Node::Input, &[]).map(Some),
        }
    }

    fn link(&mut self, Tie { instance, pin, direction, wire }: Tie) -> Result<()> {
        let node = self.builder.driver(wire)?;
        let instance = &mut self.design.instances[instance];
        instance.links[pin] = Link::Net(node);
        let is_terminal = match self.builder.kind(node) {
            (Node::Input, _) => direction == Direction::Input && instance.black_box.is_some(),
            (_, inputs) => inputs > 0,
        };
        self.design.terminals.extend(is_terminal.then_some(node));
        Ok(())
    }
}

/// The clock of all the flip-flops of a design that was not synthesised, if they have just one.
fn plain_clock(design: &Design) -> Option<u32> {
    // Their pins are Q, D and C.
    let mut clocks = design.instances.iter().map(|instance| instance.links.get(2));
    let first = clocks.next().filter(|_| design.dialect == Dialect::Gates)?;
    match first {
        Some(&Link::Net(clock)) if clocks.all(|other| other == first) => Some(clock),
        _ => None,
    }
}

/// Whether `node` is an input that feeds no logic, and is no bit of a vector.
fn is_only_a_clock(system: &System, node: u32) -> bool {
    system.nodes[node as usize] == Node::Input
        && !system.fan_in.items().iter().chain(&system.outputs).any(|&used| used == node)
        && !system.nets()[node].ends_with(']')
}
