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
    /// A fault that has a test, but resists random patterns.
    pub resistance: f32,
    /// A gate that is observed on every random pattern.
    pub observability: f32,
    /// A gate that switches.
    pub switching: f32,
    /// An output that switches.
    pub output: f32,
    /// A flip-flop that switches in the states that are reached.
    pub flip_flop: f32,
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
const RESISTANCE: Feedback = Feedback { gain: 1.2, range: 0.0..=24.0 };
const OBSERVABILITY: Feedback = Feedback { gain: 1.4, range: -8.0..=26.0 };
const SWITCHING: Feedback = Feedback { gain: 0.5, range: 0.0..=12.0 };
const OUTPUT: Feedback = Feedback { gain: 3.0, range: 0.0..=60.0 };
const FLIP_FLOP: Feedback = Feedback { gain: 1.2, range: -24.0..=24.0 };
const DUPLICATE: Feedback = Feedback { gain: 1.5, range: -3.0..=22.0 };

/// The errors that are aimed at, where one of 0 would cost the other measures too much.
const AIMED_UNDETECTED: f64 = 0.6;
const AIMED_DEAD: f64 = 0.4;
const AIMED_COVERAGE: f64 = 0.5;

/// Faults are made harder to detect only while the error in those without a test is below this.
const MOST_UNDETECTED_TO_HARDEN: f64 = 3.0;

/// Logic that is made testable no longer falls away: each unit of error in the faults without a test
/// hides about so much error in the nodes after synthesis.
const NODES_OF_UNDETECTED: f64 = 0.2;

/// An original with more coverage than this has next to no resistant faults.
const FULL_COVERAGE: f64 = 0.97;

/// The weights to start with. `resistance`, `observability` and `duplicate` are for each unit of the
/// original's share of such faults, patterns and nodes.
const FIRST: Weights = Weights {
    test: 1.3,
    detection: 0.5,
    resistance: 40.0,
    observability: 16.0,
    switching: 0.0,
    output: 4.0,
    flip_flop: 0.0,
    duplicate: 26.0,
};

impl Feedback {
    fn raise(&self, weight: &mut f32, lack: f64) {
        *weight = clamp(f64::from(*weight) + self.gain * capped(lack), self.range.clone()) as f32;
    }
}

impl Weights {
    /// A twin is most pliable while its logic is still poor, so what the original has much of is
    /// prized from the start. `repeated` is the share of its nodes that synthesis would remove.
    pub fn first(coverage: f64, observability: f64, repeated: f64) -> Weights {
        Weights {
            detection: if coverage > FULL_COVERAGE { FIRST.detection } else { 0.0 },
            resistance: FIRST.resistance * (FULL_COVERAGE - coverage).max(0.0) as f32,
            observability: FIRST.observability * observability as f32,
            duplicate: FIRST.duplicate * repeated as f32,
            ..FIRST
        }
    }

    /// Changes the weights so as to lessen the `errors`.
    pub fn steer(&mut self, errors: &LogicErrors) {
        let room = MOST_UNDETECTED_TO_HARDEN - errors.undetected;
        let redundant = errors.undetected - AIMED_UNDETECTED;
        TEST.raise(&mut self.test, redundant);
        DETECTION.raise(&mut self.detection, -errors.coverage);
        RESISTANCE.raise(&mut self.resistance, errors.coverage.min(room) - AIMED_COVERAGE);
        OBSERVABILITY.raise(&mut self.observability, -errors.observability.min(room.max(0.0)));
        SWITCHING.raise(&mut self.switching, errors.dead_share - AIMED_DEAD);
        OUTPUT.raise(&mut self.output, errors.constant_outputs);
        // Flip-flops drag each other along, so a push that has gone too far must stop at once.
        if f64::from(self.flip_flop) * errors.active_flip_flops > 0.0 {
            self.flip_flop = 0.0;
        }
        FLIP_FLOP.raise(&mut self.flip_flop, -errors.active_flip_flops);
        DUPLICATE.raise(&mut self.duplicate, errors.aig_nodes + NODES_OF_UNDETECTED * redundant);
    }
}
