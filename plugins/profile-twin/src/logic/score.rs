//! What the logic of one node is worth, and the feedback that steers that by a twin's errors.

use std::array::from_fn;

use super::patterns::{CHOSEN, Patterns, RANDOM, REACHED, count};
use super::{LogicErrors, knob};

/// More patterns than this add nothing to a score.
const PLENTY: usize = 255;

/// What steering changes. The unit is about half of what the first detection of a fault earns.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Weights {
    /// For the detections of a fault by any pattern.
    pub test: f32,
    /// For the detections of a fault by random patterns.
    pub detection: f32,
    /// For a fault that has a test, but resists random patterns.
    pub resistance: f32,
    /// For a gate that is observed on every random pattern.
    pub observability: f32,
    /// For a gate that switches.
    pub switching: f32,
    /// For an output that switches.
    pub output: f32,
    /// For a flip-flop that switches in the states that are reached.
    pub flip_flop: f32,
    /// For each node of the and-inverter graph that repeats another.
    pub duplicate: f32,
}

impl Weights {
    /// A twin is most pliable while its logic is still poor, so what the original has much of is
    /// prized from the start. `repeated` is the share of its nodes that synthesis would remove.
    pub fn first(coverage: f64, observability: f64, repeated: f64) -> Weights {
        Weights {
            test: knob("FT", 1.3) as f32,
            detection: if coverage > 0.97 { knob("FD", 0.5) as f32 } else { 0.0 },
            resistance: (knob("FH", 20.0) * (1.0 - coverage - 0.03)).clamp(0.0, 6.0) as f32,
            observability: (knob("FO", 10.0) * observability) as f32,
            switching: 0.0,
            output: 2.0,
            flip_flop: 0.0,
            duplicate: (knob("FA", 14.0) * repeated) as f32,
        }
    }

    /// Changes the weights so as to lessen the `errors`.
    pub fn steer(&mut self, errors: &LogicErrors) {
        let steer = |weight: &mut f32, error: f64, gain: f64, least: f64, most: f64| {
            *weight = (f64::from(*weight) - gain * error.clamp(-2.0, 2.0)).clamp(least, most) as f32;
        };
        steer(&mut self.test, knob("UA", 0.7) - errors.undetected, knob("GU", 0.2), 1.0, knob("MT", 5.0));
        // Untestable faults lower the coverage too, but they are on their way out.
        let easy = errors.coverage.min(knob("UE", 3.0) - errors.undetected);
        steer(&mut self.resistance, 0.5 - easy, knob("GH", 1.2), 0.0, knob("MH", 24.0));
        steer(&mut self.detection, errors.coverage, knob("GC", 0.15), knob("LC", 0.0), 3.0);
        steer(&mut self.observability, errors.observability, knob("GO", 1.0), -8.0, knob("MO", 20.0));
        steer(&mut self.switching, 0.4 - errors.dead_share, 0.5, 0.0, 12.0);
        steer(&mut self.output, -errors.constant_outputs, 3.0, 0.0, 60.0);
        steer(&mut self.flip_flop, errors.active_flip_flops, knob("GF", 1.2), -24.0, 24.0);
        steer(&mut self.duplicate, -errors.aig_nodes, knob("GA", 1.5), -3.0, knob("MA", 24.0));
    }
}

/// ln((count + `floor`) / (count + `knee`)), for each count. It starts steeply and levels off at 0.
fn saturating(floor: f64, knee: f64) -> [f32; PLENTY + 1] {
    from_fn(|count| ((count as f64 + floor) / (count as f64 + knee)).ln() as f32)
}

pub(super) struct Scorer {
    pub weights: Weights,
    least: f32, most: f32,
    detected: [f32; PLENTY + 1],
    detected_at_random: [f32; PLENTY + 1],
    switches: [f32; PLENTY + 1],
}

impl Scorer {
    pub fn new(weights: Weights) -> Scorer {
        Scorer {
            weights,
 least: knob("HL", 3.0) as f32, most: knob("HM", 18.0) as f32,
            detected: saturating(knob("FL", 0.15), knob("KN", 2.5)),
            detected_at_random: saturating(knob("FR", 0.7), knob("KR", 12.0)),
            switches: saturating(0.5, 4.0),
        }
    }

    /// For both faults of a pin that has these `values`, and is `observed` on those patterns.
    #[inline(always)]
    pub fn pin(&self, values: Patterns, observed: Patterns) -> f32 {
        self.fault(observed & values) + self.fault(observed & !values)
    }

    #[inline(always)]
    fn fault(&self, detecting: Patterns) -> f32 {
        let (random, chosen) = (count(&detecting, RANDOM), count(&detecting, CHOSEN));
        self.weights.test * self.detected[(random + chosen).min(PLENTY)]
            + self.weights.detection * self.detected_at_random[random.min(PLENTY)]
    }

    #[inline(always)]
    fn switching(&self, values: &Patterns, words: std::ops::Range<usize>) -> f32 {
        let ones = count(values, words.clone());
        self.switches[ones.min(64 * words.len() - ones).min(PLENTY)]
    }

    /// For the output of a gate.
    #[inline(always)]
    pub fn gate(&self, values: &Patterns, observed: &Patterns, is_output: bool) -> f32 {
        let Weights { observability, switching, output, .. } = self.weights;
        let switching = if is_output { switching + output } else { switching };
        let seen = count(observed, RANDOM) as f32 / (64 * RANDOM.len()) as f32;
        observability * seen
            + if switching > 0.0 { switching * self.switching(values, RANDOM) } else { 0.0 }
    }

    /// For a fault of this `rarity` that the patterns `detecting` detect.
    #[inline(always)]
    pub fn resistance(&self, detecting: &Patterns, rarity: f32) -> f32 {
        let share = ((rarity - self.least) / (self.most - self.least)).clamp(0.0, 1.0);
        if detecting.any() { self.weights.resistance * share } else { 0.0 }
    }

    /// For a flip-flop whose input has these values.
    pub fn flip_flop(&self, input: &Patterns) -> f32 {
        self.weights.output * self.switching(input, RANDOM)
            + self.weights.flip_flop * self.switching(input, REACHED)
    }
}
