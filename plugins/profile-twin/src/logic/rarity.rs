//! Estimates how rare the events are that the random patterns no longer show.
//!
//! Many real circuits have faults that only one pattern in millions detects. A few hundred patterns
//! cannot lead a twin there. So below their reach, the inputs of a gate are taken to be independent,
//! as in the COP measure of Brglez (1984). A *rarity* is -log2 of a probability.

use std::array::from_fn;

use cosym_logic::GateFunction;

use super::patterns::{Patterns, RANDOM, RANDOM_PATTERNS, count};
use crate::wiring::Wiring;

/// An event that the random patterns show this often has the rarity that they give it.
const FEWEST_SIGHTINGS: usize = 2;

/// Any other is at least so rare.
const BEYOND_SIGHT: f32 = (RANDOM_PATTERNS / FEWEST_SIGHTINGS).ilog2() as f32;

const RAREST: f32 = 32.0;

pub(super) struct Rarities {
    /// For each node that of a 0, of a 1 and of being observed; then for each pin that of being observed.
    all: Vec<f32>,
    nodes: usize,
    by_count: [f32; RANDOM_PATTERNS + 1],
    old: Vec<(usize, f32)>,
}

impl Rarities {
    pub fn new(wiring: &Wiring<'_>) -> Rarities {
        let nodes = wiring.kinds.len();
        let mut all = vec![0.0; 3 * nodes + wiring.sources.len()];
        all[..3 * nodes].fill(1.0);
        let by_count = from_fn(|count| (RANDOM_PATTERNS as f64 / count as f64).log2() as f32);
        Rarities { all, nodes, by_count, old: Vec::new() }
    }

    #[inline(always)]
    fn of_value(&self, node: u32, value: bool) -> f32 {
        self.all[3 * node as usize + usize::from(value)]
    }

    /// Those of a 0, of a 1 and of being observed.
    pub fn of_node(&self, node: u32) -> [f32; 3] {
        from_fn(|index| self.all[3 * node as usize + index])
    }

    /// That of detecting that `gate` is stuck at the opposite of `value`.
    #[inline(always)]
    pub fn of_fault(&self, gate: u32, value: bool) -> f32 {
        self.of_value(gate, value) + self.all[3 * gate as usize + 2]
    }

    /// Says whether an `estimate` was needed, and has changed.
    #[inline(always)]
    fn set(&mut self, index: usize, sightings: usize, estimate: impl FnOnce(&Self) -> f32) -> bool {
        let new = match sightings {
            FEWEST_SIGHTINGS.. => self.by_count[sightings],
            _ => estimate(self).clamp(BEYOND_SIGHT, RAREST),
        };
        let old = std::mem::replace(&mut self.all[index], new);
        self.old.push((index, old));
        sightings < FEWEST_SIGHTINGS && old != new
    }

    /// Notes the `values` of `gate`, and says whether an estimate has changed.
    #[inline(always)]
    pub fn set_values(
        &mut self,
        wiring: &Wiring<'_>,
        gate: u32,
        function: &GateFunction,
        values: &Patterns,
    ) -> bool {
        let (ones, inputs) = (count(values, RANDOM), wiring.inputs(gate));
        let mut has_changed = false;
        for (value, sightings) in [(false, RANDOM_PATTERNS - ones), (true, ones)] {
            let estimate = |known: &Self| {
                let each = |value| inputs.iter().map(move |&input| known.of_value(input, value));
                match *function {
                    GateFunction::Conjunction { controlling, controlled }
                        if value == controlled =>
                    {
                        each(controlling).fold(RAREST, f32::min)
                    }
                    GateFunction::Conjunction { controlling, .. } => each(!controlling).sum(),
                    GateFunction::Parity { inverted } if inputs.len() == 1 => {
                        each(value ^ inverted).sum()
                    }
                    GateFunction::Table(ref table) => {
                        table.cost_of_output(value, |pin, high| known.of_value(inputs[pin], high))
                    }
                    _ => BEYOND_SIGHT,
                }
            };
            has_changed |= self.set(3 * gate as usize + usize::from(value), sightings, estimate);
        }
        has_changed
    }

    /// Notes where `gate` is `observed`.
    #[inline(always)]
    pub fn set_observed(&mut self, wiring: &Wiring<'_>, gate: u32, observed: &Patterns) {
        let estimate = |known: &Self| {
            let branches =
                wiring.driven(gate).iter().map(|&pin| known.all[3 * known.nodes + pin as usize]);
            branches.fold(RAREST, f32::min)
        };
        self.set(3 * gate as usize + 2, count(observed, RANDOM), estimate);
    }

    /// Notes where `pin` is `observed`, and says whether an estimate has changed.
    #[inline(always)]
    pub fn set_pin_observed(
        &mut self,
        wiring: &Wiring<'_>,
        pin: usize,
        function: &GateFunction,
        observed: &Patterns,
    ) -> bool {
        let gate = wiring.owners[pin];
        let estimate = |known: &Self| {
            // The other inputs pass the pin's value just when the output is not controlled, or it alone controls.
            let others = match *function {
                GateFunction::Conjunction { controlling, controlled } => {
                    known.of_value(gate, !controlled)
                        - known.of_value(wiring.sources[pin], !controlling)
                }
                GateFunction::Table(ref table) => {
                    let (inputs, own) = (wiring.inputs(gate), pin - wiring.pins(gate).start);
                    table.cost_of_sensitivity(own, |pin, high| known.of_value(inputs[pin], high))
                }
                _ => 0.0,
            };
            known.all[3 * gate as usize + 2] + others.max(0.0)
        };
        self.set(3 * self.nodes + pin, count(observed, RANDOM), estimate)
    }

    pub fn commit(&mut self) {
        self.old.clear();
    }

    pub fn undo(&mut self) {
        self.old.drain(..).for_each(|(index, old)| self.all[index] = old);
    }
}
