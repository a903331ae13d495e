//! Makes a smaller circuit of one region of a larger one.

use anyhow::Result;
use cosym_cells::{Design, Instance, Mapped};
use cosym_core::system::Node;
use cosym_core::{Rng, Seed};
use rand::RngExt;

use crate::anneal::near;
use crate::fixtures::{Fixtures, Hold};
use crate::placed::{Instances, PlacedSystem, unnamed};
use crate::tiling::terminals;
use crate::wiring::WIDE;

/// How many nodes are looked at for a loose end: first near it, and then anywhere.
const PROBES: usize = 48;

/// If those do not suit, so many of the earliest nodes are looked at, or of the latest.
const LAST_RESORTS: usize = 512;

/// The nodes of the region in the order of their places, with the wires among them.
struct Region {
    kinds: Vec<Node>,
    levels: Vec<u32>,
    fan_in: Vec<Vec<u32>>,
    fan_out: Vec<u32>,
    /// See [`Fixtures`].
    holds: Vec<Vec<Hold>>,
    is_ordinary: Vec<bool>,
    /// The nodes of the lowest levels.
    earliest: Vec<u32>,
    /// The nodes that may still have a pin to spare, the latest last.
    sinks: Vec<u32>,
    rng: Rng,
}

/// Takes `share` of the gates and flip-flops, and as many inputs and outputs as Rent's rule gives.
pub(crate) fn cut(whole: &PlacedSystem, share: f64, rent: f64, seed: Seed) -> Result<PlacedSystem> {
    let (system, mut rng) = (&whole.system, seed.rng());
    let centre: u32 = rng.random();
    let nearest = |mut nodes: Vec<u32>, exponent: f64| {
        nodes.sort_by_key(|&node| whole.places[node as usize] ^ centre);
        nodes.truncate(terminals(nodes.len(), share, exponent));
        nodes
    };
    let mapped = Mapped::of(system)?;
    let fixtures = Fixtures::of(&mapped);
    let is_whole = |&node: &u32| {
        !mapped.is_wire(node) && mapped.owner(node).is_none_or(|it| it.nodes[0] == node)
    };
    let mut chosen = nearest(system.nodes_of(Node::Input).filter(is_whole).collect(), rent);
    chosen.extend(nearest(system.nodes_of(Node::FlipFlop).collect(), 1.0));
    chosen.extend(nearest(system.components().filter(is_whole).collect(), 1.0));
    let mut chosen = with_fixtures(&mapped, &fixtures, chosen);
    chosen.sort_by_key(|&node| whole.places[node as usize]);

    let mut numbers = vec![None; system.nodes.len()];
    (0..).zip(&chosen).for_each(|(number, &node)| numbers[node as usize] = Some(number));
    let inside =
        |nodes: &[u32]| nodes.iter().filter_map(|&n| numbers[n as usize]).collect::<Vec<_>>();
    let levels = system.levels();
    let mut earliest: Vec<u32> = (0..chosen.len() as u32).collect();
    earliest.sort_by_key(|&node| levels[chosen[node as usize] as usize]);
    let mut sinks = earliest.clone();
    sinks.sort_by_key(|&node| system.nodes[chosen[node as usize] as usize] == Node::FlipFlop);
    let is_ordinary: Vec<bool> =
        chosen.iter().map(|&node| fixtures.is_ordinary[node as usize]).collect();
    earliest.retain(|&node| is_ordinary[node as usize]);
    earliest.truncate(LAST_RESORTS);
    let holds = |&node: &u32| fixtures.of_node(node, system.fan_in[node].len()).to_vec();
    let mut region = Region {
        earliest,
        sinks,
        kinds: chosen.iter().map(|&node| system.nodes[node as usize]).collect(),
        levels: chosen.iter().map(|&node| levels[node as usize]).collect(),
        fan_in: chosen.iter().map(|&node| inside(&system.fan_in[node])).collect(),
        fan_out: vec![0; chosen.len()],
        holds: chosen.iter().map(holds).collect(),
        is_ordinary,
        rng,
    };
    region.fan_in.iter().flatten().for_each(|&source| region.fan_out[source as usize] += 1);
    for (node, &old) in (0..).zip(&chosen) {
        // A wide gate shrinks with the circuit, if its kind allows that.
        let needed = system.component(old).map_or(0, |component| component.min_inputs);
        let pins = system.fan_in[old].len().min(WIDE).max(needed);
        let kept = region.fan_in[node as usize].len();
        (kept..pins).for_each(|_| region.feed(node));
        if pins == system.fan_in[old].len() && system.library.cells.is_some() {
            // The pins of a cell differ, so the new inputs go where the lost ones were.
            let mut new = region.fan_in[node as usize].split_off(kept).into_iter();
            let sources = system.fan_in[old]
                .iter()
                .filter_map(|&it| numbers[it as usize].or_else(|| new.next()));
            region.fan_in[node as usize] = sources.collect();
        }
    }
    let instances = instances_among(&mapped, &numbers)?;
    let mut fixed_outputs = inside(&system.outputs);
    fixed_outputs.retain(|&node| !region.is_ordinary[node as usize]);
    let wanted = terminals(mapped.output_ports().len(), share, rent);
    let ports = fixed_outputs.len().saturating_sub(instances.design.terminals.len());
    let outputs = [region.outputs(wanted.saturating_sub(ports)), fixed_outputs].concat();
    let fan_in = region.fan_in.into_iter().collect();
    Ok(PlacedSystem {
        system: unnamed(&system.library, region.kinds, fan_in, outputs, instances)?,
        places: chosen.iter().map(|&node| whole.places[node as usize]).collect(),
    })
}

/// The `chosen` nodes, with the rest of their instances and all that their fixed pins are joined to.
fn with_fixtures(mapped: &Mapped<'_>, fixtures: &Fixtures, mut chosen: Vec<u32>) -> Vec<u32> {
    let (system, mut next) = (mapped.system, 0);
    let mut is_chosen = vec![false; system.nodes.len()];
    chosen.iter().for_each(|&node| is_chosen[node as usize] = true);
    while let Some(&node) = chosen.get(next) {
        let (inputs, owner) = (&system.fan_in[node], mapped.owner(node));
        let held = inputs
            .iter()
            .zip(fixtures.of_node(node, inputs.len()))
            .filter(|it| *it.1 != Hold::Free);
        let members = owner.into_iter().flat_map(Instance::mentioned);
        let needed = held.map(|it| *it.0).chain(members);
        chosen.extend(needed.filter(|&it| !std::mem::replace(&mut is_chosen[it as usize], true)));
        next += 1;
    }
    chosen
}

/// The instances whose nodes all have new `numbers`.
fn instances_among(mapped: &Mapped<'_>, numbers: &[Option<u32>]) -> Result<Instances> {
    let Instances { mut design, mut starts } = Instances::of(mapped.system)?;
    let is_inside = |node: &u32| numbers[*node as usize].is_some();
    let Design { instances, inouts, terminals, .. } = &mut design;
    instances.retain(|instance| instance.mentioned().all(|node| is_inside(&node)));
    inouts.retain(is_inside);
    terminals.retain(is_inside);
    starts.retain(|node, _| is_inside(node));
    Ok(Instances { design, starts }.renumbered(|node| numbers[node as usize].unwrap_or_default()))
}

impl Region {
    fn probes(&mut self, node: u32) -> Vec<u32> {
        let count = self.kinds.len();
        let probe = |turn| match turn < PROBES / 2 {
            true => near(node as usize, count, &mut self.rng) as u32,
            false => self.rng.random_range(0..count as u32),
        };
        (0..PROBES).map(probe).collect()
    }

    fn may_drive(&self, source: u32, node: u32) -> bool {
        let is_earlier = self.levels[source as usize] < self.levels[node as usize];
        (is_earlier || self.kinds[node as usize] == Node::FlipFlop && source != node)
            && self.is_ordinary[source as usize]
            && !self.fan_in[node as usize].contains(&source)
    }

    /// Gives `node` an input in place of one that came from outside the region.
    fn feed(&mut self, node: u32) {
        let probed = self.probes(node).into_iter().filter(|&source| self.may_drive(source, node));
        let idlest = probed.take(8).min_by_key(|&source| self.fan_out[source as usize]);
        let source = idlest.unwrap_or_else(|| {
            let rank = |&source: &u32| {
                let is_free = self.levels[source as usize] == 0;
                (!self.may_drive(source, node), !is_free, self.fan_out[source as usize])
            };
            self.earliest.iter().copied().min_by_key(rank).unwrap_or(0)
        });
        self.fan_in[node as usize].push(source);
        self.fan_out[source as usize] += 1;
    }

    /// A pin of `sink` whose source has others. Wide gates are not searched.
    fn spare_pin(&self, sink: u32) -> Option<usize> {
        let pins = Some(&self.fan_in[sink as usize]).filter(|pins| pins.len() <= WIDE)?;
        let mut held = pins.iter().zip(&self.holds[sink as usize]);
        held.position(|(&source, &hold)| hold == Hold::Free && self.fan_out[source as usize] > 1)
    }

    /// Lets `node` drive a spare pin.
    fn employ(&mut self, node: u32) -> bool {
        while self.sinks.last().is_some_and(|&sink| self.spare_pin(sink).is_none()) {
            self.sinks.pop();
        }
        let probes = self.probes(node);
        let spare = (probes.iter().chain(self.sinks.iter().rev().take(LAST_RESORTS)))
            .filter_map(|&sink| Some((sink, self.spare_pin(sink)?)))
            .find(|&(sink, _)| self.may_drive(node, sink));
        let Some((sink, pin)) = spare else { return false };
        let former = std::mem::replace(&mut self.fan_in[sink as usize][pin], node);
        self.fan_out[former as usize] -= 1;
        self.fan_out[node as usize] += 1;
        true
    }

    /// The latest nodes that drive nothing become outputs, and the others are put to use. If there
    /// are too few, the latest of the rest make up the number.
    fn outputs(&mut self, wanted: usize) -> Vec<u32> {
        let mut nodes: Vec<u32> = (0..self.kinds.len() as u32).collect();
        nodes.retain(|&node| self.is_ordinary[node as usize]);
        nodes.sort_by_key(|&node| {
            let node = node as usize;
            (self.kinds[node] == Node::Input, self.fan_out[node] > 0, !self.levels[node])
        });
        let rest = nodes.split_off(wanted.min(nodes.len()));
        nodes.extend(
            rest.into_iter().filter(|&node| self.fan_out[node as usize] == 0 && !self.employ(node)),
        );
        nodes
    }
}
