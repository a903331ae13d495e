//! The weights of the score, and the feedback that steers them by the errors of a twin's logic.

use std::ops::RangeInclusive;

use super::LogicErrors;
use crate::controls::{capped, clamp};

/// What each part of the score is worth.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Weights {
    /// The detections of a fault by any pattern.
    pub test: f32,
    /// Its detections by random patterns.
    pub detection: f32,
    /// A fault that resists random patterns, if that is its role.
    pub resistance: f32,
    /// Multiplies the rarity that is wanted of such a fault. The search finds the faults whose rarity
    /// is overestimated, so it has to aim higher.
    pub stretch: f32,
    /// A gate that is observed on every random pattern, in units of `observability_unit`.
    pub observability: f32,
    pub observability_unit: f32,
    /// A gate that switches.
    pub switching: f32,
    /// An output that switches.
    pub output: f32,
    /// A flip-flop that changes in the states that are reached, unless its role is to be idle.
    pub active: f32,
    /// One that does not, if that is its role.
    pub idle: f32,
    /// A node of the and-inverter graph that repeats another.
    pub duplicate: f32,
}

/// How a weight is steered: by the `gain` for each unit of error, within a `range`.
struct Feedback {
    gain: f64,
    range: RangeInclusive<f64>,
}

const TEST: Feedback = Feedback { gain: 0.3, range: 1.0..=10.0 };
const DETECTION: Feedback = Feedback { gain: 0.15, range: 0.0..=3.0 };
const RESISTANCE: Feedback = Feedback { gain: 2.0, range: 0.0..=40.0 };
const STRETCH: Feedback = Feedback { gain: 0.06, range: 0.5..=2.2 };
const OBSERVABILITY: Feedback = Feedback { gain: 1.4, range: -16.0..=40.0 };
const SWITCHING: Feedback = Feedback { gain: 0.5, range: 0.0..=12.0 };
const OUTPUT: Feedback = Feedback { gain: 3.0, range: 0.0..=60.0 };
const ACTIVE: Feedback = Feedback { gain: 1.2, range: 0.0..=24.0 };
const IDLE: Feedback = Feedback { gain: 1.5, range: -8.0..=40.0 };
const DUPLICATE: Feedback = Feedback { gain: 1.5, range: -3.0..=40.0 };

/// The errors that are aimed at, where one of 0 would cost the other measures too much.
const AIMED_UNDETECTED: f64 = 0.5;
const AIMED_DEAD: f64 = 0.4;
const AIMED_COVERAGE: f64 = 0.2;

/// Faults are made harder to detect only while the error in those without a test is below the first.
/// Above the second they are made easier, whatever the coverage.
const MOST_UNDETECTED_TO_HARDEN: f64 = 3.0;
const LEAST_UNDETECTED_TO_SOFTEN: f64 = 6.0;

/// Repeated logic is often redundant, so above this error it is prized less, but only slowly.
const MOST_UNDETECTED_TO_REPEAT: f64 = 1.4;
const MOST_RETREAT: f64 = 0.5;

/// An original with more coverage than this has next to no resistant faults.
const FULL_COVERAGE: f64 = 0.98;

/// Below this observability, down to the least, its unit grows so that a share of it keeps its worth.
const USUAL_OBSERVABILITY: f64 = 0.4;
const LEAST_OBSERVABILITY: f64 = 0.02;

/// The weights to start with. `observability` and `duplicate` are for each unit of the original's
/// share of such patterns and nodes.
const FIRST: Weights = Weights {
    test: 1.5,
    detection: 0.5,
    resistance: 14.0,
    stretch: 1.0,
    observability: 16.0,
    observability_unit: 1.0,
    switching: 0.0,
    output: 4.0,
    active: 4.0,
    idle: 6.0,
    duplicate: 36.0,
};

impl Feedback {
    fn raise(&self, weight: &mut f32, lack: f64) {
        *weight = clamp(f64::from(*weight) + self.gain * capped(lack), self.range.clone()) as f32;
    }
}

impl Weights {
    /// Under these a simulation keeps up the rarities.
    pub const OF_RARITIES: Weights = Weights { duplicate: 0.0, ..FIRST };

    /// What the original has much of is prized from the start. `repeated` is the share of its nodes
    /// that synthesis would remove.
    pub fn first(coverage: f64, observability: f64, repeated: f64) -> Weights {
        let unit = (USUAL_OBSERVABILITY / observability.max(LEAST_OBSERVABILITY)).max(1.0);
        let is_covered = coverage > FULL_COVERAGE;
        Weights {
            detection: if is_covered { FIRST.detection } else { 0.0 },
            resistance: if is_covered { 0.0 } else { FIRST.resistance },
            observability: FIRST.observability * (observability / unit) as f32,
            observability_unit: unit as f32,
            duplicate: FIRST.duplicate * repeated as f32,
            ..FIRST
        }
    }

    /// Changes the weights so as to lessen the `errors`.
    pub fn steer(&mut self, errors: &LogicErrors) {
        let room = (MOST_UNDETECTED_TO_HARDEN - errors.undetected).max(0.0);
        let hardening =
            errors.coverage.min(room).min(LEAST_UNDETECTED_TO_SOFTEN - errors.undetected);
        let redundant = errors.undetected - AIMED_UNDETECTED;
        let spare_tests = (MOST_UNDETECTED_TO_REPEAT - errors.undetected).max(-MOST_RETREAT);
        TEST.raise(&mut self.test, redundant);
        DETECTION.raise(&mut self.detection, -errors.coverage);
        RESISTANCE.raise(&mut self.resistance, hardening - AIMED_COVERAGE);
        STRETCH.raise(&mut self.stretch, hardening);
        OBSERVABILITY.raise(&mut self.observability, -errors.observability.min(room));
        SWITCHING.raise(&mut self.switching, errors.dead_share - AIMED_DEAD);
        OUTPUT.raise(&mut self.output, errors.constant_outputs);
        ACTIVE.raise(&mut self.active, -errors.active_flip_flops);
        IDLE.raise(&mut self.idle, errors.active_flip_flops);
        DUPLICATE.raise(&mut self.duplicate, errors.aig_nodes.min(spare_tests));
    }
}
