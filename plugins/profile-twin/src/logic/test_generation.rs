//! Changes patterns until they detect given faults, 256 patterns at a time.
//!
//! Each pattern has its own faults to detect. A round simulates the circuit, finds what keeps each
//! fault from being detected, and traces that back to inputs, which it flips. This is the backtrace of
//! PODEM (Goel, 1981) within a random walk, so it has no stack of decisions and proves nothing.

use cosym_core::Rng;
use cosym_logic::{Bits, GateFunction, vectorised};
use rand::RngExt;

use super::patterns::RANDOM;
use super::simulation::Simulation;
use crate::wiring::Wiring;

const ROUNDS: usize = 12;

/// A wire's values on the patterns that are being changed, or a set of those.
pub(super) type Trials = Bits<{ RANDOM.end }>;

/// A `pattern` is to give a `pin` this `value`, and to observe it.
#[derive(Clone, Copy)]
pub(super) struct Objective {
    pub pin: usize,
    pub value: bool,
    pub pattern: usize,
}

struct Generator<'a, 'b> {
    wiring: &'a Wiring<'b>,
    simulation: &'a Simulation,
    /// For each node.
    values: &'a mut [Trials],
    observed: Vec<Trials>,
    /// Where its value is to change, and where an objective relies on it.
    flips: Vec<Trials>,
    held: Vec<Trials>,
    /// The pin by which it is to be observed, unless another lacks less. An output needs none.
    exits: Vec<Option<u32>>,
    /// For each pin, where it decides its gate's output, and where it has to.
    sensitive: Vec<Trials>,
    needed: Vec<Trials>,
}

/// Changes the `values` of the inputs and flip-flops, so as to meet many of the `objectives`.
pub(super) fn generate_tests(
    wiring: &Wiring<'_>,
    simulation: &Simulation,
    objectives: &[Objective],
    values: &mut [Trials],
    rng: &mut Rng,
) {
    let exit = |node: u32| {
        let ease = |pin: u32| simulation.pin_observed(pin as usize).count() as u32 + 1;
        let ranked =
            wiring.driven(node).iter().map(|&pin| (ease(pin) * rng.random_range(1..8), pin));
        ranked.max().map(|(_, pin)| pin).filter(|_| !simulation.is_end(wiring, node))
    };
    let (nodes, pins) = (values.len(), wiring.sources.len());
    let exits = (0..nodes as u32).map(exit).collect();
    let [observed, flips, held, sensitive, needed] =
        [nodes, nodes, nodes, pins, pins].map(|count| vec![Trials::ZEROS; count]);
    let mut generator =
        Generator { wiring, simulation, values, observed, flips, held, exits, sensitive, needed };
    vectorised(
        #[inline(always)]
        || {
            for _ in 0..ROUNDS {
                generator.simulate();
                generator.activate(objectives);
                generator.propagate(rng);
                if !generator.backtrace(rng) {
                    break;
                }
            }
        },
    );
}

/// The patterns on which an input with these `values` may be what fixes a gate's output.
#[inline(always)]
fn blocking(function: &GateFunction, values: Trials, rng: &mut Rng) -> Trials {
    match *function {
        GateFunction::Conjunction { controlling, .. } => values.inverted_if(!controlling),
        _ => Trials::random(rng),
    }
}

#[inline(always)]
fn add(to: &mut Trials, more: Trials) {
    *to = *to | more;
}

impl Generator<'_, '_> {
    #[inline(always)]
    fn simulate(&mut self) {
        let Generator { wiring, simulation, .. } = *self;
        for &node in &wiring.by_level {
            if let Some(function) = simulation.function(wiring, node) {
                self.values[node as usize] = function.output(wiring.inputs(node), self.values);
            }
            self.observed[node as usize] =
                Trials::ZEROS.inverted_if(self.exits[node as usize].is_none());
        }
        for &gate in wiring.by_level.iter().rev() {
            let Some(function) = simulation.function(wiring, gate) else { continue };
            let (inputs, first) = (wiring.inputs(gate), wiring.pins(gate).start);
            let observed = self.observed[gate as usize];
            function.sensitivities(
                inputs,
                self.values,
                Trials::ONES,
                #[inline(always)]
                |pin, sensitive| {
                    self.sensitive[first + pin] = sensitive;
                    add(&mut self.observed[inputs[pin] as usize], sensitive & observed);
                },
            );
        }
    }

    /// Asks for the value that each objective needs.
    #[inline(always)]
    fn activate(&mut self, objectives: &[Objective]) {
        for rows in [&mut self.flips, &mut self.held, &mut self.needed] {
            rows.fill(Trials::ZEROS);
        }
        for &Objective { pin, value, pattern } in objectives {
            let source = self.wiring.sources[pin] as usize;
            let is_right = self.values[source].get(pattern) == value;
            (if is_right { &mut self.held } else { &mut self.flips })[source].set(pattern, true);
            self.needed[pin].set(pattern, true);
        }
    }

    /// Follows each objective forwards until it is observed, and asks for what blocks it to change.
    #[inline(always)]
    fn propagate(&mut self, rng: &mut Rng) {
        let Generator { wiring, simulation, .. } = *self;
        for &gate in &wiring.by_level {
            let (mut needed, mut blocked) = (Trials::ZEROS, Trials::ZEROS);
            for pin in wiring.pins(gate) {
                add(&mut needed, self.needed[pin]);
                add(&mut blocked, self.needed[pin] & !self.sensitive[pin]);
            }
            let Some(function) = simulation.function(wiring, gate).filter(|_| needed.any()) else {
                continue;
            };
            if !matches!(function, GateFunction::Parity { .. }) {
                for pin in wiring.pins(gate) {
                    let (source, aside) =
                        (wiring.sources[pin] as usize, needed & !self.needed[pin]);
                    let blamed = aside & blocked & blocking(function, self.values[source], rng);
                    add(&mut self.flips[source], blamed);
                    add(&mut self.held[source], aside & !blamed);
                }
            }
            let Some(exit) = self.exits[gate as usize] else {
                continue;
            };
            // A path that is open is followed too, so that it is held open.
            for must_be_open in [true, false] {
                for &pin in wiring.driven(gate) {
                    let (pin, sink) = (pin as usize, wiring.owners[pin as usize] as usize);
                    let open = if must_be_open { self.sensitive[pin] } else { Trials::ONES };
                    let taken = needed & open & self.observed[sink];
                    add(&mut self.needed[pin], taken);
                    needed = needed & !taken;
                }
            }
            add(&mut self.needed[exit as usize], needed);
        }
    }

    /// Flips the inputs and flip-flops that the wanted changes lead back to. Says if there are any.
    #[inline(always)]
    fn backtrace(&mut self, rng: &mut Rng) -> bool {
        let Generator { wiring, simulation, .. } = *self;
        for &gate in wiring.by_level.iter().rev() {
            let held = self.held[gate as usize];
            for pin in wiring.own_pins(gate) {
                add(&mut self.held[wiring.sources[pin] as usize], held & self.sensitive[pin]);
            }
        }
        let mut has_flipped = false;
        for &node in wiring.by_level.iter().rev() {
            let mut left = self.flips[node as usize];
            if !left.any() {
                continue;
            }
            let Some(function) = simulation.function(wiring, node) else {
                self.values[node as usize] = self.values[node as usize] ^ left;
                has_flipped = true;
                continue;
            };
            // One pin will do where any decides the output, and best one that nothing relies on.
            let pins = wiring.pins(node);
            let first = pins.start + rng.random_range(0..pins.len().max(1));
            for spares_held in [true, false] {
                for pin in (first..pins.end).chain(pins.start..first) {
                    let source = wiring.sources[pin] as usize;
                    let spared = if spares_held { self.held[source] } else { Trials::ZEROS };
                    let taken = left & self.sensitive[pin] & !spared;
                    add(&mut self.flips[source], taken);
                    left = left & !taken;
                }
            }
            for &source in wiring.inputs(node) {
                let blamed = left & blocking(function, self.values[source as usize], rng);
                add(&mut self.flips[source as usize], blamed);
            }
        }
        has_flipped
    }
}
