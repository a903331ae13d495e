//! Turns a plant with discrete ports into a system of one signal, which any backend can diagnose.
//!
//! A half adder `h` with the faults `dead` and `swapped` becomes three nodes:
//!
//! ```text
//! h       = MODE()            0 while it works; its faults output 1 and 2
//! h_sum   = SUM(a, b, h)      cannot fail
//! h_carry = CARRY(a, b, h)    cannot fail
//! ```
//!
//! The first nodes are numbered as the variables of [`Plant::network`]. The signal has as many values
//! as the largest signal or mode needs. No wire takes a value beyond its own.

use std::collections::HashMap;
use std::hash::Hash;

use anyhow::{Context, Result};
use cosym_core::library::{Behaviour, Component, Fault, Output, Part, Signal};
use cosym_core::solver::wiring::Connection;
use cosym_core::system::{FaultModel, Netlist, Node};
use cosym_core::{CompressedRows, Library, Names, Plant, System, limits};
use itertools::Itertools;

use super::fault_model::place_of;

/// A table with more rows than this is split into a chain, where that is possible.
const MOST_UNSPLIT_ROWS: usize = 64;

/// What becomes of an output that is random.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Treatment {
    /// It keeps its probabilities.
    Exact,
    /// It can take any value that has a probability, as a further input of the system chooses. It is
    /// then a function, which more backends take.
    Free,
    /// It is free if all that can happen is equally probable, which changes no diagnosis.
    FreeIfEven,
    /// It takes this value wherever it can.
    Pinned(Signal),
}

/// A plant as a system.
pub struct Lowered {
    pub system: System,
    /// For each free output, the input that chooses its value.
    pub choosers: HashMap<u32, u32>,
}

/// What does not depend on the treatment.
pub struct Layout {
    pub name: String,
    pub connections: Vec<Connection>,
    /// How many wires and modes there are.
    pub variables: usize,
    /// The wires that can be seen from outside.
    pub visible: Vec<u32>,
}

/// The nodes of one output. Each takes that before it, if there is one, and so many more operands.
#[derive(Clone)]
struct Chain {
    links: Vec<(u16, usize)>,
    is_free: bool,
}

/// A function of some operands, the last running fastest.
struct Table {
    /// How many values each operand has.
    sizes: Vec<usize>,
    /// For each combination, an index into `outcomes`.
    cells: Vec<usize>,
    /// The distinct distributions of the result.
    outcomes: Vec<Vec<f64>>,
}

impl Layout {
    /// `treat` gets each component and each of its output wires.
    pub fn lower(
        &self,
        plant: &Plant,
        healthy: f64,
        treat: impl Fn(&Connection, u32) -> Treatment,
    ) -> Result<Lowered> {
        let mut library = Library { healthy, ..empty_library(plant) };
        let mut nodes = vec![(Node::Input, Vec::new()); self.variables];
        let (mut modes, mut chains, mut choosers) =
            (HashMap::new(), HashMap::new(), HashMap::new());
        for connection in &self.connections {
            let (kind, part) = (plant.instance(connection.site).part, plant.part(connection.site));
            if let Some(mode) = connection.mode {
                let component =
                    modes.entry(kind).or_insert_with(|| add_mode(plant, part, &mut library));
                nodes[mode as usize].0 = Node::Component(*component);
            }
            for (port, &wire) in connection.outputs.iter().enumerate() {
                let key = (kind, port, treat(connection, wire));
                let chain = match chains.get(&key) {
                    Some(known) => known,
                    None => {
                        let chain =
                            add_chain(plant, part, &part.outputs[port], key.2, &mut library)
                                .with_context(|| format!("component `{}`", part.name))?;
                        &*chains.entry(key).or_insert(chain)
                    }
                };
                let mut operands =
                    connection.inputs.iter().copied().chain(connection.mode).collect_vec();
                if chain.is_free {
                    choosers.insert(wire, nodes.len() as u32);
                    operands.push(nodes.len() as u32);
                    nodes.push((Node::Input, Vec::new()));
                }
                chain.connect(&operands, wire, &mut nodes);
            }
        }
        let mut fan_in = CompressedRows::default();
        nodes.iter().for_each(|(_, inputs)| fan_in.push(inputs.iter().copied()));
        let netlist = Netlist {
            mapping: None,
            name: self.name.clone(),
            library: library.into(),
            names: self.names(plant, nodes.len()),
            nodes: nodes.into_iter().map(|(node, _)| node).collect(),
            fan_in,
            outputs: self.visible.clone(),
            faults: FaultModel::All,
            starts: Default::default(),
        };
        Ok(Lowered { system: netlist.try_into()?, choosers })
    }

    /// A mode has its component's name. Users never see those of the other nodes.
    fn names(&self, plant: &Plant, count: usize) -> Names {
        let components = super::component_names(plant);
        let numbers: HashMap<_, u32> = plant.sites().zip(0..).collect();
        let mut owners = vec![None; count];
        for connection in &self.connections {
            if let Some(mode) = connection.mode {
                owners[mode as usize] = Some(&components[numbers[&connection.site]]);
            }
        }
        let mut names = Names::with_capacity(count);
        for (node, owner) in owners.into_iter().enumerate() {
            match owner {
                Some(component) => names.add_unique(component),
                None => names.add_unique(&format!("(wire {node})")),
            };
        }
        names
    }
}

impl Chain {
    fn connect(&self, operands: &[u32], wire: u32, nodes: &mut Vec<(Node, Vec<u32>)>) {
        let (mut operands, mut before) = (operands.iter().copied(), None);
        for (place, &(component, count)) in (1..).zip(&self.links) {
            let inputs = before.into_iter().chain(operands.by_ref().take(count)).collect();
            let node = (Node::Component(component), inputs);
            if place == self.links.len() {
                nodes[wire as usize] = node;
            } else {
                before = Some(nodes.len() as u32);
                nodes.push(node);
            }
        }
    }
}

fn empty_library(plant: &Plant) -> Library {
    let signals = plant.catalogue().signals.iter().map(|signal| signal.values.len());
    let modes = plant.sites().map(|site| 1 + plant.part(site).defects.len());
    let signal = (0..signals.chain(modes).fold(2, usize::max)).map(|value| value.to_string());
    Library { name: plant.library.name.clone(), signal: signal.collect(), ..Library::default() }
}

fn add(
    name: &str,
    inputs: usize,
    behaviour: Behaviour,
    faults: Vec<u16>,
    library: &mut Library,
) -> u16 {
    let (name, min_inputs, max_inputs) = (name.to_owned(), inputs, Some(inputs));
    library.components.push(Component {
        name,
        min_inputs,
        max_inputs,
        behaviour,
        weight: 0.0,
        faults,
    });
    (library.components.len() - 1) as u16
}

fn add_mode(plant: &Plant, part: &Part, library: &mut Library) -> u16 {
    let fault = |(mode, &defect): (usize, &u16)| {
        let name = plant.catalogue().defects[usize::from(defect)].name.clone();
        let output = vec![mode as Signal; library.signal.len()];
        place_of(Fault { name, output }, &mut library.faults)
    };
    let faults = (1..).zip(&part.defects).map(fault).collect();
    add(&part.name, 0, Behaviour::Function(vec![0]), faults, library)
}

/// A table grows by the system's number of values with each operand. So wherever the operands so far
/// matter in no more ways than a wire has values, a link sums them up, as in a decision diagram.
fn add_chain(
    plant: &Plant,
    part: &Part,
    output: &Output,
    treatment: Treatment,
    library: &mut Library,
) -> Result<Chain> {
    let (values, table) = (library.signal.len(), Table::of(plant, part, output, treatment));
    let is_free = match treatment {
        Treatment::Free => table.is_random(),
        Treatment::FreeIfEven => table.is_random() && table.is_even(),
        Treatment::Exact | Treatment::Pinned(_) => false,
    };
    let table = if is_free { table.freed() } else { table };
    let is_random = table.is_random();
    let Table { sizes, mut cells, outcomes } = table;
    let is_wide = values.saturating_pow(sizes.len() as u32) > MOST_UNSPLIT_ROWS;
    let (mut links, mut waiting, mut taken) = (Vec::new(), Vec::new(), 0);
    for (count, &size) in (1..).zip(&sizes) {
        waiting.push(size);
        if !is_wide || waiting.len() < 2 || count == sizes.len() {
            continue;
        }
        let (classes, remainders) = number(cells.chunks(sizes[count..].iter().product()));
        if remainders.len() <= values {
            let link = widen(&waiting, values)?.map(|row| classes[row] as Signal).collect();
            let link =
                add(&part.name, waiting.len(), Behaviour::Function(link), Vec::new(), library);
            links.push((link, count - taken));
            (waiting, taken, cells) = (vec![remainders.len()], count, remainders.concat());
        }
    }
    let rows = widen(&waiting, values)?.map(|row| &outcomes[cells[row]]);
    let behaviour = if is_random {
        let padded = rows.flat_map(|row| row.iter().copied().pad_using(values, |_| 0.0));
        Behaviour::Stochastic(padded.collect())
    } else {
        Behaviour::Function(rows.map(|row| first_possible(row) as Signal).collect())
    };
    links.push((
        add(&part.name, waiting.len(), behaviour, Vec::new(), library),
        sizes.len() - taken,
    ));
    Ok(Chain { links, is_free })
}

/// For each combination of operands that all have so many `values`, its row in a table whose
/// operands have these `sizes`. A value beyond an operand's own counts as its last.
fn widen(sizes: &[usize], values: usize) -> Result<impl Iterator<Item = usize>> {
    let entries = values.saturating_pow(sizes.len() as u32 + 1);
    limits::TABLE_ENTRIES.check(entries, "table entries")?;
    let mut rows = vec![0];
    for &size in sizes {
        let extend = |row| (0..values).map(move |value| row * size + value.min(size - 1));
        rows = rows.into_iter().flat_map(extend).collect();
    }
    Ok(rows.into_iter())
}

/// The number of each item among the distinct ones, and those.
fn number<T: Clone + Eq + Hash>(items: impl Iterator<Item = T>) -> (Vec<usize>, Vec<T>) {
    let (mut known, mut distinct) = (HashMap::new(), Vec::new());
    let numbers = items.map(|item| {
        *known.entry(item).or_insert_with_key(|item| {
            distinct.push(item.clone());
            distinct.len() - 1
        })
    });
    (numbers.collect(), distinct)
}

fn first_possible(row: &[f64]) -> usize {
    row.iter().position(|&p| p > 0.0).unwrap_or(0)
}

fn certain(value: usize, values: usize) -> Vec<f64> {
    (0..values).map(|other| f64::from(other == value)).collect()
}

impl Table {
    /// Its operands are the part's inputs, and then its mode if it has one.
    fn of(plant: &Plant, part: &Part, output: &Output, treatment: Treatment) -> Table {
        let size = |signal: u16| plant.catalogue().signals[usize::from(signal)].values.len();
        let mut sizes = part.inputs.iter().map(|input| size(input.1)).collect_vec();
        if !part.defects.is_empty() {
            sizes.push(output.tables.len());
        }
        let values = size(output.signal);
        let starts = (0..output.tables[0].len()).step_by(values);
        let rows =
            starts.cartesian_product(&output.tables).map(|(at, table)| &table[at..][..values]);
        let (cells, distinct) =
            number(rows.map(|row| row.iter().map(|p| p.to_bits()).collect_vec()));
        let outcome = |bits: Vec<u64>| {
            let row = bits.into_iter().map(f64::from_bits).collect_vec();
            match treatment {
                Treatment::Pinned(value) if row[usize::from(value)] > 0.0 => {
                    certain(value.into(), values)
                }
                _ => row,
            }
        };
        Table { sizes, cells, outcomes: distinct.into_iter().map(outcome).collect() }
    }

    fn is_random(&self) -> bool {
        self.outcomes.iter().any(|row| row.iter().filter(|&&p| p > 0.0).count() > 1)
    }

    fn is_even(&self) -> bool {
        self.outcomes.iter().flatten().filter(|&&p| p > 0.0).all_equal()
    }

    /// With a further operand, which is the result wherever that is possible.
    fn freed(mut self) -> Table {
        let values = self.outcomes[0].len();
        let choose = |(&cell, wanted): (&usize, usize)| {
            let row = &self.outcomes[cell];
            if row[wanted] > 0.0 { wanted } else { first_possible(row) }
        };
        let cells = self.cells.iter().cartesian_product(0..values).map(choose).collect();
        self.sizes.push(values);
        let outcomes = (0..values).map(|value| certain(value, values)).collect();
        Table { sizes: self.sizes, cells, outcomes }
    }
}
