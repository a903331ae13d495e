//! Traces backwards on which patterns gates and pins are observed, and scores them.
//!
//! A pin is observed where its gate is and the other pins do not block it; a gate, where any pin that
//! it drives is. That takes one pass, but overlooks branches that cancel each other, and a search
//! soon makes use of those. So the flip of a *stem*, a gate that drives several pins, is also
//! simulated through the first few gates.

use cosym_core::system::Node;

use super::{Reach, Simulation, reach_at};
use crate::logic::patterns::{Patterns, RANDOM, count};
use crate::wiring::Wiring;

/// The flip of a stem is simulated through so many pins.
const FLIPPED_PINS: usize = 12;

/// The reach of a move, and what is left of it at a node. In a run there is none.
type Window = Option<(Reach, u8)>;

#[inline(always)]
fn at_random(patterns: &Patterns) -> f32 {
    count(patterns, RANDOM) as f32
}

impl Simulation {
    /// Works out where `node` and its pins are observed, and gives the gain in its score. In a
    /// `window`, the sources of the pins that have changed are due.
    #[inline(always)]
    pub(super) fn trace(&mut self, wiring: &Wiring<'_>, node: u32, window: Window) -> f32 {
        let (score, beyond) = match wiring.kinds[node as usize] {
            Node::Input => return 0.0,
            Node::FlipFlop => {
                let input = self.values(wiring.inputs(node)[0]);
                (self.scorer.flip_flop(&self.values(node), &input, &self.roles[node as usize]), 0.0)
            }
            Node::Component(_) => {
                let (observed, own) = self.trace_output(wiring, node, window);
                let (of_pins, beyond) = self.trace_pins(wiring, node, observed, window);
                (own + of_pins, beyond)
            }
        };
        let old = std::mem::replace(&mut self.scores[node as usize], score);
        self.old_scores.push((node, old));
        score - old + self.scorer.observations(beyond)
    }

    /// Where the output of `gate` is observed, and its score.
    #[inline(always)]
    fn trace_output(&mut self, wiring: &Wiring<'_>, gate: u32, window: Window) -> (Patterns, f32) {
        let (is_output, driven) = (self.is_output[gate as usize], wiring.driven(gate));
        let mut observed = Patterns::ZEROS.inverted_if(is_output);
        for &pin in driven {
            observed = observed | self.pin_observed(pin as usize);
        }
        self.work += 2 * wiring.pins(gate).len() + driven.len() / 4;
        if (2..=FLIPPED_PINS).contains(&driven.len()) && !is_output {
            let row = self.rows.cancelled(gate);
            let is_checked = match window {
                Some((Reach { gates, exact_gates: Some(exact) }, left)) => {
                    gates - left <= exact || self.rows.all[row].any()
                }
                Some(_) => false,
                None => true,
            };
            if is_checked {
                let cancelled = observed & !self.flip_is_seen(wiring, gate, observed);
                self.rows.set(row, cancelled);
            }
            observed = observed & !self.rows.all[row];
        }
        self.rows.set(self.rows.observed(gate), observed);

        let values = self.values(gate);
        let mut score = self.scorer.gate(&values, &observed, is_output);
        if self.scorer.weights.resistance > 0.0 {
            self.rarities.set_observed(wiring, gate, &observed);
            for value in [false, true] {
                let detecting = observed & values.inverted_if(!value);
                let wanted = self.roles[gate as usize].of_fault(value);
                score +=
                    self.scorer.resistance(&detecting, self.rarities.of_fault(gate, value), wanted);
            }
        }
        (observed, score)
    }

    /// The score of the pins of a `gate` that is `observed` on these patterns, and an estimate of how
    /// many more observations the gates beyond the `window` have now.
    #[inline(always)]
    fn trace_pins(
        &mut self,
        wiring: &Wiring<'_>,
        gate: u32,
        observed: Patterns,
        window: Window,
    ) -> (f32, f32) {
        let (inputs, mut score, mut beyond) = (wiring.inputs(gate), 0.0, 0.0);
        let Some(function) = self.functions.of(wiring, gate) else { return (score, beyond) };
        self.sensitive.clear();
        function.sensitivities(
            inputs,
            &self.rows.all,
            observed,
            #[inline(always)]
            |_, pin| self.sensitive.push(pin),
        );
        for ((pin, &source), observed) in wiring.pins(gate).zip(inputs).zip(&self.sensitive) {
            // The faults of a lone pin are those of the pins that its gate drives.
            if inputs.len() > 1 {
                score += self.scorer.pin(self.rows.all[source as usize], *observed);
            }
            let is_rarer = self.scorer.weights.resistance > 0.0
                && self.rarities.set_pin_observed(wiring, pin, function, observed);
            let has_changed = self.rows.set(self.rows.pin(pin), *observed);
            let Some((_, left)) = window else { continue };
            if !(has_changed || is_rarer) || wiring.levels[source as usize] == 0 {
                continue;
            }
            if let Some(left) = reach_at(wiring, source, left) {
                self.backward.push(wiring, source, left);
            } else if has_changed
                && !self.backward.contains(source)
                && let Some((_, old)) = self.rows.old.last()
            {
                beyond += (at_random(observed) - at_random(old)) * self.upstream[source as usize];
            }
        }
        (score, beyond)
    }

    /// On which of the `patterns` a flip of `stem` is observed.
    #[inline(always)]
    fn flip_is_seen(&mut self, wiring: &Wiring<'_>, stem: u32, patterns: Patterns) -> Patterns {
        let (mut node, mut flips, mut seen) = (stem, patterns, Patterns::ZEROS);
        let (changes, mut budget) = (self.rows.old.len(), FLIPPED_PINS);
        loop {
            let driven = wiring.driven(node);
            // Once all branches have met, the rest is known.
            let have_met = node != stem && self.forward.is_empty();
            if have_met || driven.len() > budget || self.is_output[node as usize] {
                seen = seen | flips & self.observed(node);
            } else if self.rows.set(node as usize, self.values(node) ^ flips) {
                let is_buffer = node != stem && wiring.pins(node).len() == 1;
                budget -= driven.len().saturating_sub(is_buffer.into());
                for &pin in driven {
                    match wiring.owners[pin as usize] {
                        flip_flop if wiring.levels[flip_flop as usize] == 0 => seen = seen | flips,
                        gate => self.forward.push(wiring, gate, 0),
                    }
                }
            }
            let Some((next, _)) = self.forward.pop::<true>() else { break };
            let Some(function) = self.functions.of(wiring, next) else {
                unreachable!("it has a level")
            };
            (node, flips) =
                (next, function.output(wiring.inputs(next), &self.rows.all) ^ self.values(next));
            self.work += 1;
        }
        self.rows.undo_to(changes);
        seen
    }

    /// Brings [`Simulation::upstream`] up to date. An output is observed whatever it drives.
    #[inline(always)]
    pub(super) fn weigh_upstream(&mut self, wiring: &Wiring<'_>) {
        for &gate in &wiring.by_level {
            if wiring.levels[gate as usize] == 0 || self.is_output[gate as usize] {
                continue;
            }
            // One pattern more than there are gives a gate that is never observed a weight.
            let own = at_random(&self.observed(gate));
            let (mut through, mut branches) = (own + 1.0, 0.0);
            for pin in wiring.pins(gate) {
                through += at_random(&self.pin_observed(pin))
                    * self.upstream[wiring.sources[pin] as usize];
            }
            for &pin in wiring.driven(gate) {
                branches += at_random(&self.pin_observed(pin as usize));
            }
            self.upstream[gate as usize] = through / (own.max(branches) + 1.0);
        }
    }
}
