//! What a twin of a synthesised design leaves in place, so that it is still a design of the same kind.
//!
//! That is the inside of each cell, the control pins of flip-flops, constants, carry chains and pads,
//! and the nets that distribute clocks and resets. In a plain circuit it is nothing.

use cosym_cells::{Cell, Direction, Instance, Link, Mapped, STATE};
use cosym_core::System;
use cosym_core::system::Node;

/// How a pin is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Hold {
    Free,
    /// It keeps its source.
    Fixed,
    /// It does too, and is no wire of the design: it lies within a cell, or is tied to a constant.
    Inner,
}

/// What an input is for, if all the parts of a larger twin share it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Control {
    Clock,
    Reset,
    /// An enable, or a reset that waits for the clock.
    Synchronous,
}

#[derive(Clone, Debug)]
pub(crate) struct Fixtures {
    /// For each pin, in the order of the nodes.
    pub pins: Vec<Hold>,
    first_pins: Vec<u32>,
    /// For each node, whether it keeps its kind.
    pub has_fixed_kind: Vec<bool>,
    /// Whether a node may be given further pins to drive, or fewer. Such a node can also stop being
    /// a port, or become one.
    pub is_ordinary: Vec<bool>,
    /// The control inputs: of each sort, those with the most pins come first.
    pub controls: Vec<(Control, u32)>,
}

impl Fixtures {
    pub fn of(mapped: &Mapped<'_>) -> Fixtures {
        let (system, count) = (mapped.system, mapped.system.nodes.len());
        let first_pins = system
            .fan_in
            .iter()
            .scan(0, |end, pins| Some(std::mem::replace(end, *end + pins.len() as u32)));
        let mut fixtures = Fixtures {
            pins: vec![Hold::Free; system.fan_in.items().len()],
            first_pins: first_pins.collect(),
            has_fixed_kind: (0..count as u32).map(|node| system.is_auxiliary(node)).collect(),
            is_ordinary: vec![true; count],
            controls: Vec::new(),
        };
        if system.library.cells.is_none() {
            return fixtures;
        }
        let mut uses = Vec::new();
        for instance in &mapped.design.instances {
            fixtures.hold_instance(mapped, instance, &mut uses);
        }
        for instance in &mapped.design.instances {
            fixtures.hold_dedicated(mapped, mapped.cell(instance), &instance.links);
        }
        for node in 0..count as u32 {
            if let Some(cell) = mapped.gate_cell(node) {
                let links = mapped.gate_links(node, cell);
                fixtures.hold_dedicated(mapped, cell, &links);
            }
            let is_constant = |node: u32| mapped.is_wire(node) && system.fan_in[node].is_empty();
            fixtures.is_ordinary[node as usize] &= !mapped.is_wire(node);
            for (place, _) in (0..).zip(&system.fan_in[node]).filter(|it| is_constant(*it.1)) {
                fixtures.hold(node, place, Hold::Inner);
            }
        }
        fixtures.hold_networks(mapped, &uses);
        let ends = mapped.design.terminals.iter().chain(&mapped.design.inouts);
        ends.for_each(|&node| fixtures.is_ordinary[node as usize] = false);
        fixtures
    }

    /// How each pin of `node` is held, if it has so many.
    pub fn of_node(&self, node: u32, pins: usize) -> &[Hold] {
        &self.pins[self.first_pins[node as usize] as usize..][..pins]
    }

    /// A name for each of the `controls`, which says no more than what it is for.
    pub fn control_names(&self) -> impl Iterator<Item = (u32, String)> {
        self.controls.chunk_by(|a, b| a.0 == b.0).flat_map(|sort| {
            let word = ["clock", "reset", "control"][sort[0].0 as usize];
            sort.iter().enumerate().map(move |(number, it)| (it.1, format!("{word}_{number}")))
        })
    }

    fn hold(&mut self, node: u32, place: u32, hold: Hold) {
        self.pins[(self.first_pins[node as usize] + place) as usize] = hold;
    }

    /// Has the pin at this `place` of `node` keep its source.
    pub fn keep_source(&mut self, node: u32, place: u32) {
        if self.of_node(node, place as usize + 1)[place as usize] == Hold::Free {
            self.hold(node, place, Hold::Fixed);
        }
    }

    fn fix(&mut self, node: u32) {
        (self.has_fixed_kind[node as usize], self.is_ordinary[node as usize]) = (true, false);
    }

    /// Adds to `uses` the nets at its control pins.
    fn hold_instance(
        &mut self,
        mapped: &Mapped<'_>,
        instance: &Instance,
        uses: &mut Vec<(Control, u32)>,
    ) {
        let cell = mapped.cell(instance);
        for &node in &instance.nodes {
            self.fix(node);
            (0..mapped.system.fan_in[node].len() as u32)
                .for_each(|place| self.hold(node, place, Hold::Inner));
        }
        let storage = cell.storage.as_ref().filter(|_| instance.black_box.is_none());
        let is_data = |pin: u32| pin != STATE && cell.pin(pin).name == "D";
        // Without a pin called D, all that decide the next state count as data.
        let has_controls = storage.is_some_and(|it| it.next.pins.iter().any(|&pin| is_data(pin)));
        for (pin, &link) in (0..).zip(&instance.links) {
            let control = storage.and_then(|storage| match pin {
                _ if storage.clock.pins.contains(&pin) => Some(Control::Clock),
                _ if storage.clear.pins.contains(&pin) || storage.preset.pins.contains(&pin) => {
                    Some(Control::Reset)
                }
                _ => (has_controls && !is_data(pin) && storage.next.pins.contains(&pin))
                    .then_some(Control::Synchronous),
            });
            uses.extend(control.zip(mapped.net(link)));
            match (link, cell.pin(pin).direction) {
                (Link::Input(node, place), _) => {
                    self.hold(node, place, if control.is_some() { Hold::Fixed } else { Hold::Free })
                }
                (Link::Net(node), Direction::Output) if instance.black_box.is_none() => {
                    self.is_ordinary[node as usize] = true
                }
                _ => {}
            }
        }
    }

    fn hold_dedicated(&mut self, mapped: &Mapped<'_>, cell: &Cell, links: &[Link]) {
        for (_, &link) in cell.pins.iter().zip(links).filter(|(pin, _)| pin.is_dedicated) {
            if let Link::Input(node, place) = link {
                self.hold(node, place, Hold::Fixed);
                self.has_fixed_kind[node as usize] = true;
            }
            mapped.net(link).into_iter().for_each(|net| self.fix(net));
        }
    }

    /// Holds the buffers and gates through which inputs reach the control pins in `uses`.
    fn hold_networks(&mut self, mapped: &Mapped<'_>, uses: &[(Control, u32)]) {
        let system = mapped.system;
        let carries = carriers(mapped, uses);
        let is_input = |node: u32| system.nodes[node as usize] == Node::Input;
        let (mut pin_counts, mut sorts) = (vec![0_u32; carries.len()], vec![None; carries.len()]);
        uses.iter().for_each(|it| pin_counts[behind_buffers(system, it.1) as usize] += 1);
        // Logic that makes an enable is rewired like any other.
        let is_held = |&(sort, net): &(Control, u32)| {
            sort != Control::Synchronous || is_input(behind_buffers(system, net))
        };
        let mut pending: Vec<(Control, u32)> = uses.iter().copied().filter(is_held).collect();
        pending.sort_unstable_by(|a, b| b.cmp(a));
        while let Some((sort, node)) = pending.pop() {
            if sorts[node as usize].is_some() {
                continue;
            }
            sorts[node as usize] = Some(sort);
            if is_input(node) && mapped.owner(node).is_none() {
                self.controls.push((sort, node));
            }
            if system.nodes[node as usize] != Node::FlipFlop {
                self.fix(node);
            }
            let parents = system.parents(node);
            for (place, &parent) in (0..).zip(parents) {
                self.keep_source(node, place);
                pending.extend(
                    (parents.len() == 1 || carries[parent as usize]).then_some((sort, parent)),
                );
            }
        }
        self.controls.sort_by_key(|&(sort, node)| (sort, !pin_counts[node as usize]));
    }
}

fn behind_buffers(system: &System, mut node: u32) -> u32 {
    while let &[source] = system.parents(node) {
        node = source;
    }
    node
}

/// Whether each node depends on an input that is a clock or an asynchronous reset: one that reaches
/// such a pin through buffers alone, or that reaches no data.
fn carriers(mapped: &Mapped<'_>, uses: &[(Control, u32)]) -> Vec<bool> {
    let system = mapped.system;
    let mut is_data = vec![false; system.nodes.len()];
    let stored = system.nodes_of(Node::FlipFlop).map(|node| system.fan_in[node][0]);
    stored.chain(mapped.output_ports()).for_each(|node| is_data[node as usize] = true);
    for &node in system.order().iter().rev() {
        let own = is_data[node as usize];
        system.parents(node).iter().for_each(|&parent| is_data[parent as usize] |= own);
    }
    let mut carries: Vec<bool> = is_data.iter().map(|is_data| !is_data).collect();
    for &(_, net) in uses.iter().filter(|it| it.0 != Control::Synchronous) {
        carries[behind_buffers(system, net) as usize] = true;
    }
    for &node in system.order() {
        carries[node as usize] = match system.nodes[node as usize] {
            Node::Input => carries[node as usize],
            _ => system.parents(node).iter().any(|&parent| carries[parent as usize]),
        };
    }
    carries
}
