//! Joins tiles into one circuit whose inputs and outputs follow Rent's rule.
//!
//! The tiles are halved again and again. Where two halves meet, wires from the first to the second
//! take the place of as many terminals as the rule leaves no room for. So every group of tiles
//! obeys it, and no loop can form. The tiles share their clocks and resets.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::Result;
use cosym_cells::Mapped;
use cosym_core::system::{Netlist, Node};
use cosym_core::{CompressedRows, Rng, Seed, System};
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::fixtures::{Fixtures, Hold};
use crate::placed::{Instances, PlacedSystem, unnamed};

/// How many nodes are looked at to find one that is early enough to stand in for an input.
const PROBES: usize = 8;

/// What Rent's rule makes of `count` terminals at another size. Some never become none.
pub(crate) fn terminals(count: usize, scale: f64, exponent: f64) -> usize {
    ((count as f64 * scale.powf(exponent)).round() as usize).max(count.min(1))
}

pub(crate) struct Tile {
    kinds: Vec<Node>,
    levels: Vec<u32>,
    places: Vec<u32>,
    fan_in: CompressedRows,
    outputs: Vec<u32>,
    instances: Instances,
    fixtures: Fixtures,
    /// Its size, as a share of the original's.
    share: f64,
}

impl Tile {
    pub fn new(PlacedSystem { system, places }: PlacedSystem, share: f64) -> Result<Tile> {
        let (levels, instances) = (system.levels(), Instances::of(&system)?);
        let fixtures = Fixtures::of(&Mapped::of(&system)?);
        let Netlist { nodes, fan_in, outputs, .. } = system.into();
        Ok(Tile { kinds: nodes, levels, places, fan_in, outputs, instances, fixtures, share })
    }
}

/// Some tiles in a row, already joined.
struct Group {
    nodes: Range<usize>,
    pins: Range<usize>,
    inputs: Vec<u32>,
    outputs: Vec<u32>,
    scale: f64,
}

struct Whole {
    kinds: Vec<Node>,
    /// No node's level is above its time.
    times: Vec<u32>,
    /// For each pin: its node, and what drives it.
    wires: Vec<[u32; 2]>,
    fan_out: Vec<u32>,
    /// See [`Fixtures`].
    holds: Vec<Hold>,
    is_ordinary: Vec<bool>,
    instances: Instances,
    /// The clocks and resets, by name.
    controls: HashMap<String, u32>,
    /// The outputs that must stay outputs.
    fixed_outputs: Vec<u32>,
    /// Each node itself, or the earlier one that has taken its place.
    stand_ins: Vec<u32>,
    /// The original's numbers of inputs and outputs.
    terminals: [usize; 2],
    rent: f64,
    rng: Rng,
}

pub(crate) fn join(
    tiles: Vec<Tile>,
    original: &System,
    rent: f64,
    seed: Seed,
) -> Result<PlacedSystem> {
    // The number of a tile comes before the places within it.
    let bits = tiles.len().next_power_of_two().ilog2();
    let place_in = |tile: u64, place: u32| ((tile << u32::BITS | u64::from(place)) >> bits) as u32;
    let all_places = (0..)
        .zip(&tiles)
        .flat_map(|(number, tile)| tile.places.iter().map(move |&it| place_in(number, it)));
    let all_places: Vec<u32> = all_places.collect();
    let (kinds, times, wires, fan_out, stand_ins) = Default::default();
    let (holds, is_ordinary, instances, controls, fixed_outputs) = Default::default();
    let fixtures = Fixtures::of(&Mapped::of(original)?);
    let ordinary =
        |nodes: Vec<u32>| nodes.iter().filter(|&&it| fixtures.is_ordinary[it as usize]).count();
    let terminals =
        [original.nodes_of(Node::Input).collect(), original.outputs.clone()].map(ordinary);
    let mut whole = Whole {
        kinds,
        times,
        wires,
        fan_out,
        holds,
        is_ordinary,
        instances,
        controls,
        fixed_outputs,
        stand_ins,
        terminals,
        rent,
        rng: seed.rng(),
    };
    let mut outputs = whole.group(tiles).outputs;
    outputs.append(&mut whole.fixed_outputs);

    let (mut numbers, mut kinds) = (Vec::with_capacity(whole.kinds.len()), Vec::new());
    for (node, &stand_in) in whole.stand_ins.iter().enumerate() {
        numbers.push(numbers.get(stand_in as usize).copied().unwrap_or(kinds.len() as u32));
        kinds.extend((stand_in as usize == node).then_some(whole.kinds[node]));
    }
    let number = |node: u32| numbers[node as usize];
    let fan_in =
        CompressedRows::group(kinds.len(), whole.wires.iter().map(|wire| wire.map(number)));
    let outputs = outputs.into_iter().map(number).collect();
    let own = (0..).zip(&whole.stand_ins).filter(|&(node, &stand_in)| node == stand_in);
    let places = own.map(|(node, _)| all_places[node as usize]).collect();
    let system =
        unnamed(&original.library, kinds, fan_in, outputs, whole.instances.renumbered(number))?;
    Ok(PlacedSystem { system, places })
}

impl Whole {
    fn add(&mut self, tile: Tile) -> Group {
        let (first, first_pin) = (self.kinds.len(), self.wires.len());
        let moved = |node: u32| node + first as u32;
        self.kinds.extend(tile.kinds);
        self.times.extend(tile.levels);
        self.wires.extend(tile.fan_in.pairs().map(|wire| wire.map(moved)));
        let (nodes, pins) = (first..self.kinds.len(), first_pin..self.wires.len());
        self.stand_ins.extend(first as u32..nodes.end as u32);
        self.fan_out.resize(nodes.end, 0);
        tile.fan_in.items().iter().for_each(|&source| self.fan_out[moved(source) as usize] += 1);
        for (node, name) in tile.fixtures.control_names() {
            self.stand_ins[moved(node) as usize] =
                *self.controls.entry(name).or_insert(moved(node));
        }
        self.holds.extend(tile.fixtures.pins);
        self.is_ordinary.extend(tile.fixtures.is_ordinary);
        self.instances.append(tile.instances.renumbered(moved));
        let inputs =
            nodes.clone().filter(|&node| self.kinds[node] == Node::Input && self.is_ordinary[node]);
        let inputs = inputs.map(|node| node as u32).collect();
        let (outputs, mut fixed) =
            tile.outputs.into_iter().map(moved).partition(|&node| self.is_ordinary[node as usize]);
        self.fixed_outputs.append(&mut fixed);
        Group { nodes, pins, inputs, outputs, scale: tile.share }
    }

    fn group(&mut self, mut tiles: Vec<Tile>) -> Group {
        if tiles.len() == 1 {
            return self.add(tiles.remove(0));
        }
        let later = tiles.split_off(tiles.len() / 2);
        let (mut first, mut second) = (self.group(tiles), self.group(later));
        let scale = first.scale + second.scale;
        let [inputs, outputs] = self.terminals.map(|count| terminals(count, scale, self.rent));

        let surplus = (first.outputs.len() + second.outputs.len()).saturating_sub(outputs);
        let delay = self.close_outputs(&mut first, &second, surplus);
        self.times[second.nodes.clone()].iter_mut().for_each(|time| *time += delay);
        let surplus = (first.inputs.len() + second.inputs.len()).saturating_sub(inputs);
        self.close_inputs(&mut first, &mut second, surplus);

        first.inputs.append(&mut second.inputs);
        first.outputs.append(&mut second.outputs);
        let (nodes, pins) =
            (first.nodes.start..second.nodes.end, first.pins.start..second.pins.end);
        Group { nodes, pins, scale, ..first }
    }

    /// The earliest outputs of `first` take over the latest pins of `second` that can be spared,
    /// which keeps the circuit shallow. Gives the time by which `second` must wait for them.
    fn close_outputs(&mut self, first: &mut Group, second: &Group, count: usize) -> u32 {
        first.outputs.sort_by_key(|&output| !self.times[output as usize]);
        let closed = first.outputs.split_off(first.outputs.len().saturating_sub(count));
        let due = |whole: &Whole, pin: usize| match whole.wires[pin][0] as usize {
            node if whole.kinds[node] == Node::FlipFlop => u32::MAX,
            node => whole.times[node],
        };
        let is_spare = |whole: &Whole, pin: usize| {
            whole.holds[pin] == Hold::Free && whole.fan_out[whole.wires[pin][1] as usize] > 1
        };
        let spare = second.pins.clone().filter(|&pin| is_spare(self, pin));
        let spare = spare.map(|pin| (due(self, pin), (pin as u32).reverse_bits(), pin));
        let (mut pins, mut delay) = (spare.collect::<std::collections::BinaryHeap<_>>(), 0);
        for output in closed {
            let mut latest = std::iter::from_fn(|| pins.pop());
            let Some((due, _, pin)) = latest.find(|&(_, _, pin)| is_spare(self, pin)) else {
                first.outputs.push(output);
                continue;
            };
            let former = std::mem::replace(&mut self.wires[pin][1], output);
            self.fan_out[former as usize] -= 1;
            self.fan_out[output as usize] += 1;
            delay = delay.max((self.times[output as usize] + 1).saturating_sub(due));
        }
        delay
    }

    /// Random inputs of `second` are fed by nodes of `first` that are ready in time, or else share
    /// one of its inputs.
    fn close_inputs(&mut self, first: &mut Group, second: &mut Group, count: usize) {
        first.inputs.shuffle(&mut self.rng);
        second.inputs.shuffle(&mut self.rng);
        let closed = second.inputs.split_off(second.inputs.len().saturating_sub(count));
        for (input, &shared) in closed.into_iter().zip(first.inputs.iter().cycle()) {
            let due = self.times[input as usize];
            let probes = std::iter::repeat_with(|| self.rng.random_range(first.nodes.clone()));
            let is_ready = |&node: &usize| {
                self.kinds[node] != Node::Input && self.is_ordinary[node] && self.times[node] <= due
            };
            let ready = probes.take(PROBES).find(is_ready);
            let stand_in = ready.map_or(shared, |node| node as u32);
            self.stand_ins[input as usize] = stand_in;
            self.times[stand_in as usize] = self.times[stand_in as usize].min(due);
        }
    }
}
