//! Makes a circuit of a random graph that is worth diagnosing.
//!
//! Taken as it comes, such a graph gives a long chain with one input and one output, in which most
//! gates never switch and nearly every fault looks the same.

use std::sync::Arc;

use anyhow::Result;
use cosym_core::system::{Netlist, Node};
use cosym_core::{Library, Rng, Seed, System, Topology};
use cosym_logic::{Terminals, Waveform, assign, with_terminals};
use itertools::Itertools;
use rand::seq::{IndexedRandom, SliceRandom};

/// A gate is sluggish if it leaves its commonest value on fewer vectors than this.
const LEAST_ACTIVITY: usize = Waveform::VECTORS / 16;

/// How many other components are drawn for a sluggish gate.
const REDRAWS: usize = 8;

const PASSES: usize = 12;

/// A system on the edges of `topology`. They follow a random order of the nodes, which keeps it
/// shallow. Its terminals follow Rent's rule with the exponent `rent`, if moving some edges can do
/// that. Components are drawn by weight, and drawn again where they would seldom switch.
pub fn benchmark_circuit(
    mut topology: Topology,
    library: Arc<Library>,
    rent: f64,
    seed: Seed,
) -> Result<System> {
    let mut rng = seed.rng();
    let mut ranks: Vec<usize> = (0..topology.nodes).collect();
    ranks.shuffle(&mut rng);
    topology.edges.iter_mut().for_each(|edge| edge.sort_by_key(|&node| ranks[node as usize]));
    let terminals = Terminals { rent: Some(rent), ..Terminals::default() };
    let topology = with_terminals(topology.clone(), &terminals, seed.child(0)).unwrap_or(topology);
    let system = assign("generated", &topology, library, seed.child(1))?;
    let values = system.library.signal.len();
    let waveforms = system.nodes.iter().map(|_| Waveform::random(values, &mut rng)).collect();
    let mut draft = Draft { system: &system, nodes: system.nodes.clone(), waveforms, rng };
    for pass in 0..PASSES {
        if pass > 0 {
            system.components().for_each(|node| draft.unblock(node));
        }
        system.order().iter().for_each(|&node| draft.activate(node));
    }
    Netlist { nodes: draft.nodes, ..Netlist::clone(&system) }.try_into()
}

/// Revives gates by drawing them again. A twin cannot do that, as it keeps its mix of gates.
struct Draft<'a> {
    system: &'a System,
    nodes: Vec<Node>,
    waveforms: Vec<Waveform>,
    rng: Rng,
}

impl Draft<'_> {
    /// Another component for `node`, by weight; `None` if it is no component.
    fn draw(&mut self, node: u32) -> Option<u16> {
        self.system.component(node)?;
        let inputs = self.system.fan_in[node].len();
        let components = (0..).zip(&self.system.library.components);
        let fitting = components.filter(|(_, component)| component.accepts(inputs)).collect_vec();
        Some(fitting.choose_weighted(&mut self.rng, |(_, component)| component.weight).ok()?.0)
    }

    fn response(&mut self, node: u32, kind: u16) -> Waveform {
        let inputs = &self.system.fan_in[node];
        Waveform::of_gate(&self.system.library, kind, inputs, &self.waveforms, &mut self.rng)
    }

    /// Brings the waveform of `node` up to date, with a more active component if it is sluggish.
    fn activate(&mut self, node: u32) {
        let Node::Component(kind) = self.nodes[node as usize] else { return };
        let mut best = self.response(node, kind);
        for _ in 0..REDRAWS {
            if best.activity() >= LEAST_ACTIVITY {
                break;
            }
            let Some(kind) = self.draw(node) else { break };
            let waveform = self.response(node, kind);
            if waveform.activity() > best.activity() {
                (best, self.nodes[node as usize]) = (waveform, Node::Component(kind));
            }
        }
        self.waveforms[node as usize] = best;
    }

    /// No gate of a signal and its inverse switches, so a dead one gets another gate before it.
    fn unblock(&mut self, node: u32) {
        if self.waveforms[node as usize].is_constant()
            && let Some(&input) = self.system.fan_in[node].choose(&mut self.rng)
            && let Some(kind) = self.draw(input)
        {
            self.nodes[input as usize] = Node::Component(kind);
        }
    }
}
