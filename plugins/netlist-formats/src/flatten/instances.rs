//! Turns an instance of a cell into nodes. The crate `cosym-cells` says which.

use std::borrow::Cow;
use std::ops::Range;

use anyhow::Result;
use cosym_cells::{Cell, Dialect, Direction, Link, Origin, Role, STATE, TruthTable, is_supply};
use cosym_core::suggest;
use cosym_core::system::{Node, Start};

use super::kinds::KnownCell;
use super::terminals::Tie;
use super::{Flattener, Scope};
use crate::builder::Wire;
use crate::module::{Connection, Instance, Item, Literal};

/// One instance of a cell.
pub(super) struct Placement {
    /// Its name, or else that of its first output. No other has it.
    pub name: String,
    pub is_named: bool,
    /// The wire at each pin.
    pub wires: Vec<Option<Wire>>,
    pub start: Start,
    pub offset: usize,
}

/// The pins of the port that a connection is for.
fn pins_of(cell: &Cell, port: Option<&str>, position: usize) -> Option<Range<usize>> {
    let pins = &cell.pins;
    let starts_port = |&at: &usize| at == 0 || pins[at].name != pins[at - 1].name;
    let mut firsts = (0..pins.len()).filter(starts_port);
    let first = match port {
        Some(name) => firsts.find(|&at| pins[at].name == name),
        None => firsts.filter(|&at| pins[at].direction != Direction::Supply).nth(position),
    };
    let Some(first) = first else {
        // BLIF names each bit.
        return pins
            .iter()
            .position(|pin| port.is_some_and(|it| pin.is_called(it)))
            .map(|at| at..at + 1);
    };
    Some(first..first + pins[first..].iter().take_while(|pin| pin.name == pins[first].name).count())
}

impl<'m, 'a> Flattener<'m, 'a> {
    /// The nets of a connection to a port of this `width`, if it has any. Only a number is made to fit.
    pub(super) fn fitted<'c>(
        &self,
        connection: &'c Connection<'a>,
        port: &str,
        width: usize,
    ) -> Result<Cow<'c, [Literal<'a>]>> {
        let (mut nets, given) = (Cow::from(&connection.nets), connection.nets.len());
        if given != 0 && given != width {
            if nets.iter().any(|net| net.value().is_none()) {
                return Err(self.error(
                    connection.offset,
                    format!("port `{port}` has {width} bit(s), not {given}"),
                ));
            }
            nets.to_mut().resize(width, Literal::constant(false, connection.offset));
        }
        Ok(nets)
    }

    pub(super) fn instantiate(
        &mut self,
        scope: &Scope<'m, 'a>,
        instance: &Instance<'a>,
    ) -> Result<()> {
        let (source, name, offset) = (self.source, instance.module, instance.offset);
        let error = |message: String| source.error(offset..offset + name.len(), message);
        // These are ABC's names for the constants that a library lacks.
        if let ("_const0_" | "_const1_", [Connection { nets, .. }]) =
            (name, &instance.connections[..])
            && let [net] = &nets[..]
        {
            let literals = [net.clone(), Literal::constant(name == "_const1_", offset)];
            return self.item(scope, Item::Assignment, &literals, &mut Vec::new());
        }
        let known =
            self.kinds.cell(name, &instance.parameters, self.hierarchy.declaration_of(name));
        let Some(known) = known.map_err(|cause| error(format!("`{name}`: {cause:#}")))? else {
            // Taps and fillers have no pins but for power, and are often in no Liberty file.
            let is_idle = instance.connections.iter().all(|it| it.port.is_some_and(is_supply));
            return match is_idle && self.kinds.has_liberty() {
                true => {
                    self.kinds.leave_out(name);
                    Ok(())
                }
                false => Err(error(self.kinds.unknown(name))),
            };
        };
        let cell = &known.cell;
        if cell.origin == Origin::Yosys && self.conventions.is_verilog {
            self.design.dialect = Dialect::YosysCells;
        }
        let (wires, start) = self.connect(scope, instance, cell)?;
        let output = || cell.pins_of(Direction::Output).find_map(|pin| wires[pin as usize]);
        let name = match (!instance.is_named).then(output).flatten() {
            Some(output) => self.builder.name(output).to_owned(),
            None => [&scope.prefix, &*instance.name].concat(),
        };
        self.place(&known, Placement { name, is_named: instance.is_named, wires, start, offset })
    }

    /// The wire at each pin, and what the file says that the net of an output holds at first.
    fn connect(
        &mut self,
        scope: &Scope<'m, 'a>,
        instance: &Instance<'a>,
        cell: &Cell,
    ) -> Result<(Vec<Option<Wire>>, Start)> {
        let (mut wires, mut start) = (vec![None; cell.pins.len()], Start::Unknown);
        for (position, connection) in instance.connections.iter().enumerate() {
            let Connection { port, offset, .. } = *connection;
            if port.is_none() && matches!(cell.origin, Origin::Yosys | Origin::Vendor) {
                return Err(
                    self.error(offset, format!("the pins of `{}` must be named", cell.name))
                );
            }
            let Some(pins) = pins_of(cell, port, position) else {
                if port.is_some_and(is_supply) {
                    continue;
                }
                let (what, known) =
                    (format!("`{}` pin", cell.name), cell.pins.iter().map(|it| &it.name));
                let fewer = || format!("`{}` has fewer pins", cell.name);
                return Err(self.error(
                    offset,
                    port.map_or_else(fewer, |it| suggest::unknown(&what, it, known)),
                ));
            };
            let first = &cell.pins[pins.start];
            let nets = self.fitted(connection, &first.name, pins.len())?;
            for (pin, net) in pins.zip(nets.iter()).filter(|_| first.direction != Direction::Supply)
            {
                if first.direction == Direction::Output {
                    if net.name().is_empty() || net.is_inverted {
                        return Err(self.error(
                            offset,
                            format!("the output `{}` must drive a net", first.name),
                        ));
                    }
                    start = scope.module.starts.get(net.name()).copied().unwrap_or(start);
                }
                if wires[pin].replace(self.literal(scope, net)?).is_some() {
                    return Err(
                        self.error(offset, format!("port `{}` is connected twice", first.name))
                    );
                }
            }
        }
        Ok((wires, start))
    }

    pub(super) fn place(&mut self, known: &KnownCell, placement: Placement) -> Result<()> {
        let (cell, mut links) = (&known.cell, Vec::new());
        if known.role != Role::Gate {
            links.resize(cell.pins.len(), Link::Open);
        }
        let nodes = match known.role {
            Role::Gate => return self.place_gate(cell, placement),
            Role::Block => self.place_block(cell, &placement, &mut links)?,
            Role::Storage => self.place_storage(cell, &placement, &mut links)?,
            Role::BlackBox => Vec::new(),
        };
        let instance = self.design.instances.len();
        for (pin, wire) in placement.wires.iter().enumerate().filter(|it| links[it.0] == Link::Open)
        {
            let direction = cell.pins[pin].direction;
            self.ties.extend(wire.map(|wire| Tie { instance, pin, direction, wire }));
        }
        let black_box = (known.role == Role::BlackBox).then_some(placement.name);
        self.design.instances.push(cosym_cells::Instance {
            cell: known.number,
            black_box,
            nodes,
            links,
        });
        Ok(())
    }

    /// The wire at an input that the cell needs. In an FPGA's logic an open one is 0.
    fn input(&mut self, cell: &Cell, placement: &Placement, pin: u32) -> Result<Wire> {
        match placement.wires[pin as usize] {
            Some(wire) => Ok(wire),
            None if cell.origin == Origin::Vendor && cell.storage.is_none() => {
                self.constant(false, placement.offset)
            }
            None => {
                let (pin, cell) = (cell.pin(pin).full_name(), &cell.name);
                Err(self.error(
                    placement.offset,
                    format!("the input `{pin}` of this `{cell}` is not connected"),
                ))
            }
        }
    }

    /// A wire within an instance.
    fn inner(&mut self, placement: &Placement, part: &str) -> Wire {
        self.builder.helper(&format!("{}__{part}", placement.name), placement.offset)
    }

    /// The wire of an output, even if that is open.
    fn output(&mut self, cell: &Cell, placement: &Placement, pin: u32) -> Wire {
        placement.wires[pin as usize]
            .unwrap_or_else(|| self.inner(placement, &cell.pin(pin).full_name()))
    }

    fn place_gate(&mut self, cell: &Cell, placement: Placement) -> Result<()> {
        let inputs = cell.pins_of(Direction::Input).map(|pin| self.input(cell, &placement, pin));
        let inputs: Vec<Wire> = inputs.collect::<Result<_>>()?;
        let (pin, kind) =
            cell.pins_of(Direction::Output).zip(cell.component).next().expect("it is a gate");
        let output = self.output(cell, &placement, pin);
        self.builder.define(output, Node::Component(kind), &inputs)?;
        if placement.is_named {
            self.builder.label(placement.name);
        }
        Ok(())
    }

    fn place_block(
        &mut self,
        cell: &Cell,
        placement: &Placement,
        links: &mut [Link],
    ) -> Result<Vec<u32>> {
        let all_outputs = cell.pins_of(Direction::Output);
        let mut outputs: Vec<u32> =
            all_outputs.clone().filter(|&pin| placement.wires[pin as usize].is_some()).collect();
        if outputs.is_empty() {
            outputs.extend(all_outputs.take(1));
        }
        let mut nodes = Vec::new();
        for pin in outputs {
            let (name, function) = (cell.pin(pin).full_name(), cell.pin(pin).function.as_ref());
            let function = function.expect("the outputs of a block have functions");
            let buffers =
                function.pins.iter().map(|&it| self.inner(placement, &cell.pin(it).full_name()));
            let (buffers, wire) = (buffers.collect::<Vec<_>>(), self.output(cell, placement, pin));
            let kind = self.kinds.library.output(&format!("{}.{name}", cell.name), &function.table);
            let node = self.define(wire, kind, &buffers)?;
            if placement.is_named {
                let own = &placement.name;
                self.builder.label(if nodes.is_empty() {
                    own.clone()
                } else {
                    format!("{own}.{name}")
                });
            }
            nodes.push(node);
            links[pin as usize] = Link::Net(node);
        }
        for pin in cell.pins_of(Direction::Input) {
            let source = self.input(cell, placement, pin)?;
            let buffer = self.inner(placement, &cell.pin(pin).full_name());
            let node = self.define_wire(buffer, source)?;
            nodes.push(node);
            links[pin as usize] = Link::Input(node, 0);
        }
        Ok(nodes)
    }

    fn place_storage(
        &mut self,
        cell: &Cell,
        placement: &Placement,
        links: &mut [Link],
    ) -> Result<Vec<u32>> {
        let storage = cell.storage.as_ref().expect("it is a flip-flop or a latch");
        let controls = [&storage.clock, &storage.clear, &storage.preset].map(|it| &it.pins);
        for &pin in controls.into_iter().flatten().filter(|&&pin| pin != STATE) {
            self.input(cell, placement, pin)?;
        }
        let output = |pin: u32| {
            let (_, is_inverse) = cell.pin(pin).function.as_ref()?.as_literal()?;
            Some((pin, placement.wires[pin as usize]?, is_inverse))
        };
        let outputs: Vec<_> = cell.pins_of(Direction::Output).filter_map(output).collect();
        let direct = outputs.iter().find(|it| !it.2).copied();
        let state = direct.map_or_else(|| self.inner(placement, "state"), |it| it.1);
        let source =
            |&pin: &u32| if pin == STATE { Ok(state) } else { self.input(cell, placement, pin) };
        let sources: Vec<Wire> = storage.next.pins.iter().map(source).collect::<Result<_>>()?;
        let is_plain = storage.next.as_literal().is_some_and(|(_, is_inverted)| !is_inverted);
        let next = if is_plain { sources[0] } else { self.inner(placement, "next") };

        let mut nodes = vec![self.builder.define(state, Node::FlipFlop, &[next])?];
        let own_start = storage.start.map(|start| if start { Start::One } else { Start::Zero });
        self.builder.start(state, own_start.unwrap_or(placement.start));
        if placement.is_named {
            self.builder.label(placement.name.clone());
        }
        if !is_plain {
            let name = format!("{}.next", cell.name);
            nodes.push(self.define_auxiliary(next, &name, &storage.next.table, &sources)?);
        }
        for (place, &pin) in (0..).zip(&storage.next.pins).filter(|it| *it.1 != STATE) {
            links[pin as usize] = Link::Input(nodes[nodes.len() - 1], place);
        }
        for (pin, wire, is_inverse) in outputs {
            if direct.is_some_and(|it| it.0 == pin) {
                links[pin as usize] = Link::Net(nodes[0]);
                continue;
            }
            let name = format!("{}.{}", cell.name, cell.pin(pin).name);
            let table = TruthTable::variable(1, 0).inverted_if(is_inverse);
            let node = self.define_auxiliary(wire, &name, &table, &[state])?;
            nodes.push(node);
            links[pin as usize] = Link::Net(node);
        }
        Ok(nodes)
    }
}
