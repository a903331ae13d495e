//! A system as plain gates and flip-flops of one clock, for the formats that know no others.

use std::sync::Arc;

use anyhow::{Result, bail};
use cosym_cells::{Instance, Mapped, STATE, Storage, TruthTable};
use cosym_core::library::{Behaviour, Component, DEFAULT_LIBRARY};
use cosym_core::system::{FaultModel, Netlist, Node, Start};
use cosym_core::{CompressedRows, Library, Names, System};
use foldhash::HashMap;

use crate::cover::{Cover, literals};
use crate::gate::{Gate, Operator};
use crate::listing::{Classifier, Logic};
use crate::scaffolding::{TERM, distinct_ports};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Input,
    FlipFlop(Start),
    Gate(Gate),
}

/// The system's nets under the numbers of their nodes, and then those that its cells need.
pub(crate) struct Plain {
    pub names: Names,
    pub kinds: Vec<Kind>,
    pub fan_in: CompressedRows,
    outputs: Vec<u32>,
}

/// A [`Plain`] in the making.
struct Lowering<'m> {
    mapped: &'m Mapped<'m>,
    plain: Plain,
    /// The nets after the system's own.
    added: Vec<(Kind, Vec<u32>)>,
    covers: HashMap<TruthTable, Cover<Vec<u8>>>,
}

impl Plain {
    /// Characters that a name cannot have in the format become underscores.
    pub fn of(mapped: &Mapped<'_>, is_forbidden: fn(char) -> bool) -> Result<Plain> {
        let system = mapped.system;
        let (mut classifier, names) =
            (Classifier::new(system)?, system.nets().without(is_forbidden).into_owned());
        let (kinds, fan_in, added, covers) = Default::default();
        let plain = Plain { names, kinds, fan_in, outputs: mapped.logic_outputs() };
        let mut lowering = Lowering { mapped, plain, added, covers };
        for (node, inputs) in (0..).zip(system.fan_in.iter()) {
            let (kind, inputs) = match system.nodes[node as usize] {
                Node::Input => (Kind::Input, Vec::new()),
                Node::FlipFlop => lowering.flip_flop(node),
                Node::Component(_) => match classifier.logic(node)? {
                    Logic::Gate(gate) => {
                        lowering.plain.push(Kind::Gate(gate), inputs.iter().copied());
                        continue;
                    }
                    Logic::Table(table) => {
                        lowering.sum_of_products(node, inputs, |row| table.get(row))
                    }
                },
            };
            lowering.plain.push(kind, inputs);
        }
        let Lowering { mut plain, added, .. } = lowering;
        added.into_iter().for_each(|(kind, inputs)| plain.push(kind, inputs));
        Ok(plain)
    }

    /// A net for each output. One that is repeated gets a buffer.
    pub fn distinct_outputs(&mut self) -> Vec<u32> {
        distinct_ports(&mut self.names, &self.outputs, &[], |source| {
            self.kinds.push(Kind::Gate(Gate::BUFFER));
            self.fan_in.push([source]);
        })
    }

    fn push(&mut self, kind: Kind, inputs: impl IntoIterator<Item = u32>) {
        self.kinds.push(kind);
        self.fan_in.push(inputs);
    }

    fn nodes(&self) -> impl Iterator<Item = (u32, Kind)> + Clone {
        (0..).zip(self.kinds.iter().copied())
    }

    pub fn inputs(&self) -> impl Iterator<Item = u32> + Clone {
        self.nodes().filter(|&(_, kind)| kind == Kind::Input).map(|(node, _)| node)
    }

    pub fn flip_flops(&self) -> impl Iterator<Item = (u32, Start)> + Clone {
        self.nodes().filter_map(|(node, kind)| {
            if let Kind::FlipFlop(start) = kind { Some((node, start)) } else { None }
        })
    }

    /// A system with the name and the faults of the `original`. Constants that only tied the pins of
    /// its cells are left out.
    pub fn into_system(self, original: &System) -> Result<System> {
        let mut is_used = vec![false; self.kinds.len()];
        self.fan_in
            .items()
            .iter()
            .chain(&self.outputs)
            .for_each(|&net| is_used[net as usize] = true);
        let is_spare = |net: u32| {
            (net as usize) < original.nodes.len()
                && original.is_auxiliary(net)
                && !is_used[net as usize]
        };
        let kept: Vec<(u32, Kind)> = self.nodes().filter(|it| !is_spare(it.0)).collect();
        let number = |&net: &u32| kept.partition_point(|it| it.0 < net) as u32;

        let Library { signal, healthy, faults, .. } = &*original.library;
        let (signal, faults, name) = (signal.clone(), faults.clone(), DEFAULT_LIBRARY.to_owned());
        let mut library = Library { name, signal, healthy: *healthy, faults, ..Library::default() };
        let shapes = Gate::all().flat_map(|gate| [0, 1, 2].map(|inputs| (gate, inputs)));
        let mut kinds = HashMap::default();
        for (gate, inputs) in shapes {
            kinds.entry(gate.keyword(inputs)).or_insert_with(|| {
                library.components.push(component(gate, inputs, library.faults.len()));
                Node::Component(library.components.len() as u16 - 1)
            });
        }
        let node = |&(net, kind): &(u32, Kind)| match kind {
            Kind::Input => Node::Input,
            Kind::FlipFlop(_) => Node::FlipFlop,
            Kind::Gate(gate) => kinds[gate.keyword(self.fan_in[net].len())],
        };
        let starts = self.flip_flops().filter(|it| it.1 != Start::Zero);
        Netlist {
            name: original.name.clone(),
            library: Arc::new(library),
            names: kept.iter().map(|it| &self.names[it.0]).collect(),
            nodes: kept.iter().map(node).collect(),
            fan_in: kept.iter().map(|it| self.fan_in[it.0].iter().map(number)).collect(),
            outputs: self.outputs.iter().map(number).collect(),
            faults: FaultModel::All,
            starts: starts.map(|(net, start)| (number(&net), start)).collect(),
            mapping: None,
        }
        .try_into()
    }
}

/// A gate of so many `inputs`, or from 2 on of any number, with all of a library's `faults`.
fn component(gate: Gate, inputs: usize, faults: usize) -> Component {
    let of_row = |gate: Gate, row: usize| gate.output(row.count_ones() as usize, inputs);
    let behaviour = match inputs {
        0 | 1 => TruthTable::from_fn(inputs, |row| of_row(gate, row)).behaviour(),
        _ => Behaviour::Fold {
            step: (0..4).map(|row| of_row(gate.operator.gate(false), row).into()).collect(),
            then: vec![gate.inverts.into(), (!gate.inverts).into()],
        },
    };
    Component {
        name: gate.keyword(inputs).to_uppercase(),
        min_inputs: inputs,
        max_inputs: (inputs < 2).then_some(inputs),
        behaviour,
        weight: 1.0,
        faults: (0..faults as u16).collect(),
    }
}

impl Lowering<'_> {
    fn add(&mut self, name: &str, definition: (Kind, Vec<u32>)) -> u32 {
        self.added.push(definition);
        self.plain.names.add_unique(name)
    }

    fn constant(&self, net: u32) -> Option<bool> {
        let system = self.mapped.system;
        let is_constant = (net as usize) < system.nodes.len()
            && self.mapped.is_wire(net)
            && system.fan_in[net].is_empty();
        let component = is_constant.then(|| system.component(net)).flatten()?;
        Some(TruthTable::of(&component.behaviour, 0).get(0))
    }

    /// The gate that drives `net`, with its inputs, once the terms for it are added. Bit `k` of the
    /// row that `output` is asked about is the value of `inputs[k]`.
    fn sum_of_products(
        &mut self,
        net: u32,
        inputs: &[u32],
        output: impl Fn(usize) -> bool,
    ) -> (Kind, Vec<u32>) {
        // By name, so that a circuit that is read back is written with the same terms.
        let mut free: Vec<u32> =
            inputs.iter().copied().filter(|&it| self.constant(it).is_none()).collect();
        free.sort_by_key(|&input| &self.plain.names[input]);
        free.dedup();
        let value = |row: usize, &input: &u32| match free.iter().position(|&it| it == input) {
            Some(place) => row >> place & 1,
            None => usize::from(self.constant(input) == Some(true)),
        };
        let table = TruthTable::from_fn(free.len(), |row| {
            output(inputs.iter().rev().fold(0, |all, input| all << 1 | value(row, input)))
        });
        let cover = self.covers.entry(table).or_insert_with_key(Cover::of);
        let (rows, is_inverted) = (cover.rows.clone(), !cover.value);

        let (stem, first) = (self.plain.names[net].to_owned(), self.added.len());
        let mut term = |gate: Gate, inputs: Vec<u32>| {
            let number = self.added.len() - first + 1;
            self.add(&format!("{stem}{TERM}{number}"), (Kind::Gate(gate), inputs))
        };
        let (mut inverses, mut products) = (HashMap::default(), Vec::new());
        for row in &rows {
            let factor = |(&input, inverts): (&u32, bool)| match inverts {
                true => *inverses
                    .entry(input)
                    .or_insert_with(|| term(Gate::BUFFER.inverted(), vec![input])),
                false => input,
            };
            let factors: Vec<u32> = literals(row, &free).map(factor).collect();
            if rows.len() == 1 {
                return (Kind::Gate(Operator::And.gate(is_inverted)), factors);
            }
            products.push(if let [only] = factors[..] {
                only
            } else {
                term(Operator::And.gate(false), factors)
            });
        }
        (Kind::Gate(Operator::Or.gate(is_inverted)), products)
    }

    /// What drives the net of a flip-flop. An asynchronous reset overrides both what it stores and
    /// what it shows, as in Yosys's `async2sync`.
    fn flip_flop(&mut self, node: u32) -> (Kind, Vec<u32>) {
        let mapped = self.mapped;
        let (kind, input) =
            (Kind::FlipFlop(mapped.system.start(node)), mapped.system.fan_in[node][0]);
        let stored =
            mapped.owner(node).and_then(|it| Some((it, mapped.cell(it).storage.as_ref()?)));
        let Some((instance, Storage { clear, preset, if_both, .. })) = stored else {
            return (kind, vec![input]);
        };
        let net = |&pin: &u32| Some((pin, mapped.net(*instance.links.get(pin as usize)?)?));
        let (pins, nets): (Vec<u32>, Vec<u32>) =
            clear.pins.iter().chain(&preset.pins).filter_map(net).unzip();
        // The value that is overridden comes after the pins.
        let overridden = |row: usize| {
            let value = |pin: u32| {
                row >> pins.iter().position(|&it| it == pin).unwrap_or(pins.len()) & 1 == 1
            };
            match (clear.at(value), preset.at(value)) {
                (false, false) => value(STATE),
                (true, true) => *if_both,
                (_, is_preset) => is_preset,
            }
        };
        let tied = nets
            .iter()
            .rev()
            .try_fold(0, |all, &it| Some(all << 1 | usize::from(self.constant(it)?)));
        if tied.is_some_and(|row| !overridden(row) && overridden(row | 1 << pins.len())) {
            return (kind, vec![input]);
        }
        let name = self.plain.names[node].to_owned();
        let (place, next) =
            (self.added.len(), self.add(&format!("{name}__taken"), (kind, Vec::new())));
        self.added[place] = self.sum_of_products(next, &[&nets[..], &[input]].concat(), overridden);
        let state = self.add(&format!("{name}__held"), (kind, vec![next]));
        self.sum_of_products(node, &[&nets[..], &[state]].concat(), overridden)
    }
}

/// Refuses a design whose flip-flops do not all tick together, which `format` cannot say.
pub(crate) fn check_one_clock(mapped: &Mapped<'_>, format: &str) -> Result<()> {
    let (system, mut first) = (mapped.system, None);
    for instance in &mapped.design.instances {
        let Some(storage) =
            mapped.cell(instance).storage.as_ref().filter(|_| instance.black_box.is_none())
        else {
            continue;
        };
        let name = &system.names[instance.nodes[0]];
        let cause = match clock_of(mapped, instance, storage) {
            _ if storage.is_latch => format!("`{name}` is a latch"),
            Some((net, _)) if system.nodes[net as usize] != Node::Input => {
                format!("`{name}` has the gated or derived clock `{}`", &system.nets()[net])
            }
            Some(clock) => match *first.get_or_insert((clock, name)) {
                (earlier, _) if earlier == clock => continue,
                (_, other) => {
                    format!("`{name}` and `{other}` differ in their clocks or their edges")
                }
            },
            None => format!("`{name}` has a gated clock"),
        };
        bail!("in {format} all flip-flops tick together, but {cause}: use .v or .blif");
    }
    Ok(())
}

/// The net behind any buffers and inverters that clocks an instance, and whether its falling edge does.
fn clock_of(mapped: &Mapped<'_>, instance: &Instance, storage: &Storage) -> Option<(u32, bool)> {
    let (pin, mut is_inverted) = storage.clock.as_literal()?;
    let mut net = mapped.net(*instance.links.get(pin as usize)?)?;
    while let (Some(component), &[source]) =
        (mapped.system.component(net), &mapped.system.fan_in[net])
    {
        let Some(gate) = Gate::of(&component.behaviour, 1) else { break };
        (net, is_inverted) = (source, is_inverted != gate.inverts);
    }
    Some((net, is_inverted))
}
