//! Static timing by a library's delay tables, with ideal clocks and without wires.

use cosym_core::system::Node;
use serde::{Deserialize, Serialize};

use crate::{Cell, Direction, Instance, Link, Mapped};

/// How an output follows one input.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct TimingArc {
    pub from: u32,
    pub sense: Sense,
    /// For a rising output and a falling one: its delay, and its time of transition.
    pub tables: [Option<[TableText; 2]>; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Sense {
    Same,
    Opposite,
    Either,
    /// The input is the clock.
    Clocked,
}

/// A table as its file lists it. Few are ever needed, so their numbers are not read until then.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct TableText {
    pub indices: [String; 2],
    pub values: String,
    /// Whether the first index is the load. The other is the input's time of transition.
    pub is_load_first: bool,
}

struct Table {
    indices: [Vec<f32>; 2],
    values: Vec<f32>,
    is_load_first: bool,
}

impl Table {
    fn read(text: &TableText) -> Option<Table> {
        let numbers = |text: &str| -> Option<Vec<f32>> {
            let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"+-.".contains(c));
            words.filter(|word| !word.is_empty()).map(|word| word.parse().ok()).collect()
        };
        let indices = [numbers(&text.indices[0])?, numbers(&text.indices[1])?];
        let values = numbers(&text.values)?;
        (values.len() == indices[0].len().max(1) * indices[1].len().max(1)).then_some(Table {
            indices,
            values,
            is_load_first: text.is_load_first,
        })
    }

    /// Interpolates, and beyond the indices extrapolates.
    fn at(&self, load: f32, transition: f32) -> f32 {
        let between = |index: &[f32], x: f32| {
            if index.len() < 2 {
                return (0, 0, 0.0);
            }
            let low = index.partition_point(|&it| it < x).clamp(1, index.len() - 1) - 1;
            (low, low + 1, (x - index[low]) / (index[low + 1] - index[low]).max(f32::MIN_POSITIVE))
        };
        let [x, y] = if self.is_load_first { [load, transition] } else { [transition, load] };
        let (above, below, down) = between(&self.indices[0], x);
        let (left, right, across) = between(&self.indices[1], y);
        let row = |row: usize| {
            let values = &self.values[row * self.indices[1].len().max(1)..];
            values[left] + across * (values[right] - values[left])
        };
        row(above) + down * (row(below) - row(above))
    }
}

struct Arc {
    /// Its place among the node's inputs; none for the clock.
    input: Option<usize>,
    sense: Sense,
    tables: [Option<[Table; 2]>; 2],
}

/// The timing of one node. Without arcs it takes no time.
#[derive(Default)]
struct Stage {
    capacitances: Vec<[f32; 2]>,
    arcs: Vec<Arc>,
}

impl Stage {
    /// Of the pin `output`, at a node whose inputs are these `pins` of the cell.
    fn of_output(cell: &Cell, output: u32, pins: &[u32]) -> Stage {
        let arc = |arc: &TimingArc| {
            let input = pins.iter().position(|&pin| pin == arc.from);
            let read = |texts: &Option<[TableText; 2]>| {
                let [delay, transition] = texts.as_ref()?.each_ref().map(Table::read);
                Some([delay?, transition?])
            };
            let is_clocked = arc.sense == Sense::Clocked;
            (is_clocked || input.is_some()).then(|| Arc {
                input: input.filter(|_| !is_clocked),
                sense: arc.sense,
                tables: arc.tables.each_ref().map(read),
            })
        };
        Stage {
            capacitances: Vec::new(),
            arcs: cell.pin(output).arcs.iter().filter_map(arc).collect(),
        }
    }
}

/// When each node of a circuit settles.
pub struct Timing {
    /// For each node: its latest rise and its latest fall.
    arrivals: Vec<[f32; 2]>,
    transitions: Vec<[f32; 2]>,
}

impl Timing {
    /// When `node` has settled.
    pub fn arrival(&self, node: u32) -> f32 {
        let [rise, fall] = self.arrivals[node as usize];
        rise.max(fall)
    }

    /// How long the slower of its transitions takes.
    pub fn transition(&self, node: u32) -> f32 {
        let [rise, fall] = self.transitions[node as usize];
        rise.max(fall)
    }
}

/// Times a design, or the same nodes with other wires and other gates.
pub struct Timer {
    stages: Vec<Stage>,
    /// The stage of each node that is part of an instance. Any other goes by its kind.
    own_stages: Vec<Option<u32>>,
    /// Whether a node is a wire, whose load is that of its source too.
    is_wire: Vec<bool>,
    /// The load of the pins that are no part of the logic.
    tied_loads: Vec<[f32; 2]>,
}

fn add(sum: &mut [f32; 2], more: [f32; 2]) {
    *sum = [sum[0] + more[0], sum[1] + more[1]];
}

impl Timer {
    /// `None` unless the design's cells have delays.
    pub fn new(mapped: &Mapped<'_>) -> Option<Timer> {
        let (system, count) = (mapped.system, mapped.system.nodes.len());
        mapped.cells.iter().flat_map(|cell| &cell.pins).find(|pin| !pin.arcs.is_empty())?;
        let of_kind = |kind: usize| {
            let cell = mapped.cell_of_kind(Node::Component(kind as u16))?;
            let inputs: Vec<u32> = cell.pins_of(Direction::Input).collect();
            let stage = Stage::of_output(cell, cell.pins_of(Direction::Output).next()?, &inputs);
            let capacitances = inputs.iter().map(|&pin| cell.pin(pin).capacitance).collect();
            Some(Stage { capacitances, ..stage })
        };
        let kinds = 0..system.library.components.len();
        let mut timer = Timer {
            stages: kinds.map(|kind| of_kind(kind).unwrap_or_default()).collect(),
            own_stages: vec![None; count],
            is_wire: (0..count as u32).map(|node| mapped.is_wire(node)).collect(),
            tied_loads: vec![[0.0; 2]; count],
        };
        // Instances of a cell that use the same pins have the same nodes, in the same order.
        let mut first_stages = foldhash::HashMap::default();
        for instance in &mapped.design.instances {
            let cell = mapped.cell(instance);
            let used: Vec<bool> = instance.links.iter().map(|&link| link != Link::Open).collect();
            let key = (instance.cell, instance.nodes.len(), used);
            let first = *first_stages.entry(key).or_insert_with(|| {
                let first = timer.stages.len() as u32;
                timer
                    .stages
                    .extend(instance.nodes.iter().map(|&it| stage_in(mapped, instance, it)));
                first
            });
            (first..)
                .zip(&instance.nodes)
                .for_each(|(at, &it)| timer.own_stages[it as usize] = Some(at));
            for (link, pin) in instance.links.iter().zip(&cell.pins) {
                if let (Link::Net(node), Direction::Input) = (*link, pin.direction) {
                    add(&mut timer.tied_loads[node as usize], pin.capacitance);
                }
            }
        }
        Some(timer)
    }

    fn stage(&self, node: u32, kind: Node) -> Option<&Stage> {
        match (self.own_stages[node as usize], kind) {
            (Some(own), _) => Some(&self.stages[own as usize]),
            (None, Node::Component(kind)) => Some(&self.stages[usize::from(kind)]),
            (None, _) => None,
        }
    }

    /// Times nodes of these `kinds` and `inputs`. In `order` each gate comes after its inputs.
    pub fn time<'w>(
        &self,
        kinds: &[Node],
        inputs: impl Fn(u32) -> &'w [u32],
        order: &[u32],
    ) -> Timing {
        let mut loads = self.tied_loads.clone();
        for (node, &kind) in (0..).zip(kinds) {
            let capacitances = self.stage(node, kind).map_or(&[][..], |stage| &stage.capacitances);
            inputs(node)
                .iter()
                .zip(capacitances)
                .for_each(|(&it, &own)| add(&mut loads[it as usize], own));
        }
        for &wire in order.iter().rev().filter(|&&node| self.is_wire[node as usize]) {
            let load = loads[wire as usize];
            inputs(wire).iter().for_each(|&source| add(&mut loads[source as usize], load));
        }
        let zeros = vec![[0.0; 2]; kinds.len()];
        let mut timing = Timing { arrivals: zeros.clone(), transitions: zeros };
        for &node in order {
            let kind = kinds[node as usize];
            let arcs = self.stage(node, kind).map_or(&[][..], |stage| &stage.arcs);
            let parents = if kind == Node::FlipFlop { &[] } else { inputs(node) };
            timing.settle(node as usize, parents, arcs, loads[node as usize]);
        }
        timing
    }

    /// The latest time at which an output or the input of a flip-flop of the design settles.
    pub fn critical_path(&self, mapped: &Mapped<'_>) -> f32 {
        let system = mapped.system;
        let timing = self.time(&system.nodes, |node| &system.fan_in[node], system.order());
        let stored = system.nodes_of(Node::FlipFlop).map(|node| system.fan_in[node][0]);
        let ends = system.outputs.iter().copied().chain(stored);
        ends.map(|node| timing.arrival(node)).fold(0.0, f32::max)
    }
}

/// The stage of a `node` of an instance.
fn stage_in(mapped: &Mapped<'_>, instance: &Instance, node: u32) -> Stage {
    let (cell, inputs) = (mapped.cell(instance), &mapped.system.fan_in[node]);
    let pin_at = |link: Link| instance.links.iter().position(|&it| it == link).map(|it| it as u32);
    // An output of a cell that has several is fed by the buffers of its pins.
    let pins: Vec<u32> =
        inputs.iter().map(|&it| pin_at(Link::Input(it, 0)).unwrap_or(u32::MAX)).collect();
    let output =
        cell.pins_of(Direction::Output).find(|&it| instance.links[it as usize] == Link::Net(node));
    let capacitance = |place: usize| {
        pin_at(Link::Input(node, place as u32)).map_or([0.0; 2], |pin| cell.pin(pin).capacitance)
    };
    Stage {
        capacitances: (0..inputs.len()).map(capacitance).collect(),
        ..output.map(|output| Stage::of_output(cell, output, &pins)).unwrap_or_default()
    }
}

impl Timing {
    fn settle(&mut self, node: usize, parents: &[u32], arcs: &[Arc], load: [f32; 2]) {
        let (mut arrival, mut transition) = ([0.0_f32; 2], [0.0_f32; 2]);
        for edge in 0..2 {
            for &parent in parents.iter().filter(|_| arcs.is_empty()) {
                arrival[edge] = arrival[edge].max(self.arrivals[parent as usize][edge]);
                transition[edge] = transition[edge].max(self.transitions[parent as usize][edge]);
            }
            for arc in arcs {
                let Some([delay, own]) = &arc.tables[edge] else { continue };
                let source = arc.input.and_then(|place| parents.get(place)).map(|&it| it as usize);
                let causes = match arc.sense {
                    Sense::Same | Sense::Clocked => edge..=edge,
                    Sense::Opposite => 1 - edge..=1 - edge,
                    Sense::Either => 0..=1,
                };
                for cause in causes {
                    let (start, slope) = source.map_or((0.0, 0.0), |source| {
                        (self.arrivals[source][cause], self.transitions[source][cause])
                    });
                    arrival[edge] = arrival[edge].max(start + delay.at(load[edge], slope));
                    transition[edge] = transition[edge].max(own.at(load[edge], slope));
                }
            }
        }
        (self.arrivals[node], self.transitions[node]) = (arrival, transition);
    }
}
