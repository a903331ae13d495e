//! Diagnosis by simulation: checking diagnoses, finding those that are as good, and choosing what to
//! observe next.
//!
//! A *moment* is the time of one observation. A [`Replay`] holds the value of every wire at every
//! moment under some faults, and can try many further faults side by side in *lanes*.

mod groups;
mod lanes;
mod next_step;
mod replay;
mod sequence;
mod settled;
mod tracing;

use std::ops::Range;

use cosym_core::System;
use cosym_core::diagnosis::Observation;
use cosym_core::library::Signal;

pub use groups::groups;
pub use lanes::Override;
pub use next_step::{Probe, Test, best_probe, best_test};
pub use replay::Replay;
pub use sequence::{inject_sequence, start_value, with_fallible_flip_flops};
pub use settled::settled_output;

/// A system, and what was seen of it while it had the same faults.
#[derive(Clone, Copy)]
pub struct Observed<'a> {
    /// The system.
    pub system: &'a System,
    /// One for each moment.
    pub observations: &'a [Observation],
    /// Whether the moments are consecutive clock ticks from reset. If not, a flip-flop is an input.
    pub is_sequence: bool,
}

impl<'a> Observed<'a> {
    /// The same, at only these moments. Those of a sequence must start at 0.
    pub fn part(self, moments: Range<usize>) -> Observed<'a> {
        Observed { observations: &self.observations[moments], ..self }
    }

    /// How many values the wires have over all the moments.
    pub fn slots(self) -> usize {
        self.system.nodes.len() * self.observations.len()
    }
}

/// The simplest ways to fail on wires of so many `values`, as the output for each healthy output:
/// to be stuck at each value and, last, to be always wrong.
pub fn lasting_faults(values: usize) -> Vec<Vec<Signal>> {
    let stuck = (0..values).map(|value| vec![value as Signal; values]);
    stuck.chain([raised(values, 1)]).collect()
}

/// Each of so many `values` raised by `step`, going round.
fn raised(values: usize, step: Signal) -> Vec<Signal> {
    (0..values).map(|value| ((value + usize::from(step)) % values) as Signal).collect()
}
