//! Holds the critical path of a design whose cells have delays.
//!
//! One longest path stays as it is, so the twin is no faster. To keep it from being slower, each
//! node gets a time at which it is *ready*, and an earlier one at which its inputs are *due*. The
//! slack of each path is shared out among these times, so that many wires can change at once without
//! timing the circuit again. A wire pays for coming from a node that is ready after it is due.

use std::sync::Arc;

use cosym_cells::{Mapped, Timer, Timing};
use cosym_core::system::Node;

use crate::fixtures::Fixtures;
use crate::wiring::Wiring;

/// How much longer or shorter a critical path may be for a twin to pass for its original.
const TOLERANCE: f32 = 0.15;

/// Wires are free on paths that are this much longer than the original's.
const ALLOWANCE: f32 = 0.02;

/// What a wire pays for being late by the whole of the critical path.
const LATENESS_PRICE: f32 = 150.0;

/// A slow transition delays the next gate by about this share of it.
const TRANSITION_SHARE: f32 = 0.2;

/// A gate that takes more than this share of the critical path keeps its kind.
const SLOW_GATE: f32 = 0.1;

#[derive(Clone)]
pub(crate) struct Deadlines {
    timer: Arc<Timer>,
    /// The critical path at the start.
    wanted: f32,
    /// For each node: when it is ready, and when its inputs are due.
    times: Arc<Vec<[f32; 2]>>,
}

/// When a node has its effect on the next.
fn effect(timing: &Timing, node: u32) -> f32 {
    timing.arrival(node) + TRANSITION_SHARE * timing.transition(node)
}

fn latest(timing: &Timing, nodes: &[u32]) -> Option<u32> {
    nodes.iter().copied().max_by(|&a, &b| effect(timing, a).total_cmp(&effect(timing, b)))
}

/// What a node with these `parents` adds to a path.
fn step(timing: &Timing, node: u32, parents: &[u32]) -> f32 {
    effect(timing, node) - latest(timing, parents).map_or(0.0, |parent| effect(timing, parent))
}

fn parents<'w>(wiring: &'w Wiring<'_>, node: u32) -> &'w [u32] {
    &wiring.sources[wiring.own_pins(node)]
}

/// The outputs and the inputs of flip-flops.
fn ends(wiring: &Wiring<'_>) -> impl Iterator<Item = u32> {
    let stored = wiring.start.nodes_of(Node::FlipFlop).map(|node| wiring.inputs(node)[0]);
    stored.chain(wiring.start.outputs.iter().copied())
}

impl Deadlines {
    /// `None` unless the design has delays. It adds its longest path and its slow gates to `fixtures`.
    pub fn of(mapped: &Mapped<'_>, fixtures: &mut Fixtures) -> Option<Deadlines> {
        let (system, timer) = (mapped.system, Timer::new(mapped)?);
        let wanted = Some(timer.critical_path(mapped)).filter(|&delay| delay > 0.0)?;
        let timing = timer.time(&system.nodes, |node| &system.fan_in[node], system.order());
        for gate in system.components() {
            fixtures.has_fixed_kind[gate as usize] |=
                step(&timing, gate, system.parents(gate)) > SLOW_GATE * wanted;
        }
        let is_last = |node: u32| timing.arrival(node) == wanted;
        let flip_flop =
            system.nodes_of(Node::FlipFlop).find(|&node| is_last(system.fan_in[node][0]));
        let mut next =
            flip_flop.or_else(|| system.outputs.iter().copied().find(|&node| is_last(node)));
        let mut inputs = next.map_or(&[][..], |node| &system.fan_in[node]);
        while let Some(node) = next {
            fixtures.has_fixed_kind[node as usize] = true;
            next = latest(&timing, inputs);
            if let Some(place) = inputs.iter().position(|&input| Some(input) == next) {
                fixtures.keep_source(node, place as u32);
                inputs = system.parents(inputs[place]);
            }
        }
        Some(Deadlines { timer: timer.into(), wanted, times: Arc::default() })
    }

    fn time(&self, wiring: &Wiring<'_>) -> Timing {
        self.timer.time(&wiring.kinds, |node| wiring.inputs(node), &wiring.by_level)
    }

    /// How far the critical path of `wiring` is off, in units of what still passes for alike.
    pub fn error(&self, wiring: &Wiring<'_>) -> f64 {
        let timing = self.time(wiring);
        let found = ends(wiring).map(|node| timing.arrival(node)).fold(0.0, f32::max);
        f64::from((found / self.wanted - 1.0) / TOLERANCE)
    }

    /// The deadlines of `wiring` as it is now, in which this `share` of each node's slack comes before it.
    pub fn renewed(&self, wiring: &Wiring<'_>, share: f32) -> Deadlines {
        let (timing, limit) = (self.time(wiring), self.wanted * (1.0 + ALLOWANCE));
        // A node that leads to no end is held to the limit as well.
        let mut slacks: Vec<f32> =
            (0..wiring.kinds.len() as u32).map(|node| limit - timing.arrival(node)).collect();
        let mut times = vec![[0.0; 2]; slacks.len()];
        for &node in wiring.by_level.iter().rev() {
            let (parents, slack) = (parents(wiring, node), slacks[node as usize]);
            let start = effect(&timing, node) - step(&timing, node, parents);
            for &parent in parents {
                let own = &mut slacks[parent as usize];
                *own = own.min(slack + start - effect(&timing, parent));
            }
            // On a path that is too long, a node is as late as it is, and is due as early as it should be.
            let ready = effect(&timing, node) + share * slack.max(0.0);
            let due = start + slack.min(share * slack);
            times[node as usize] =
                if parents.is_empty() { [effect(&timing, node), limit] } else { [ready, due] };
        }
        Deadlines { times: times.into(), ..self.clone() }
    }

    /// What a wire from `source` to `node` pays.
    #[inline]
    pub fn price(&self, source: u32, node: u32) -> f32 {
        let (Some([ready, _]), Some([_, due])) =
            (self.times.get(source as usize), self.times.get(node as usize))
        else {
            return 0.0;
        };
        LATENESS_PRICE * (ready - due).max(0.0) / self.wanted
    }
}
