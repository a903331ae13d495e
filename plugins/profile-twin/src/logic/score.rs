//! What the logic of one node is worth.

use std::array::from_fn;
use std::ops::{Range, RangeInclusive};

use super::Weights;
use super::patterns::{CHOSEN, Patterns, RANDOM, RANDOM_PATTERNS, REACHED, count};
use crate::roles::Role;

/// More patterns than this add nothing to a score.
const PLENTY: usize = 255;

/// ln((count + floor) / (count + knee)), for each count of patterns. It starts steeply, the more so
/// the lower the floor, and levels off at 0 beyond the knee.
struct Saturating {
    floor: f64,
    knee: f64,
}

const DETECTED: Saturating = Saturating { floor: 0.15, knee: 2.5 };
const DETECTED_AT_RANDOM: Saturating = Saturating { floor: 0.7, knee: 12.0 };
const SWITCHES: Saturating = Saturating { floor: 0.5, knee: 4.0 };

/// The worth of a fault's resistance grows over these rarities. 16,384 patterns find most up to 14.
const RESISTANT: RangeInclusive<f32> = 3.0..=30.0;

/// Resistance is prized in a fault whose role has at least this rarity.
const LEAST_WANTED_RARITY: f32 = 11.0;

/// The share of its worth that a resistant fault has without a test. Tests are lost and found all the
/// time, and a cone that was exposed meanwhile does not hide again.
const UNPROVEN_SHARE: f32 = 0.5;

type Table = [f32; PLENTY + 1];

impl Saturating {
    fn table(&self) -> Table {
        from_fn(|count| ((count as f64 + self.floor) / (count as f64 + self.knee)).ln() as f32)
    }
}

pub(super) struct Scorer {
    pub weights: Weights,
    detected: Table,
    detected_at_random: Table,
    switches: Table,
}

impl Scorer {
    pub fn new(weights: Weights) -> Scorer {
        let [detected, detected_at_random, switches] =
            [DETECTED, DETECTED_AT_RANDOM, SWITCHES].map(|it| it.table());
        Scorer { weights, detected, detected_at_random, switches }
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
    fn switching(&self, values: &Patterns, words: Range<usize>) -> f32 {
        let ones = count(values, words.clone());
        self.switches[ones.min(64 * words.len() - ones).min(PLENTY)]
    }

    /// For so many random patterns on which a gate is observed.
    #[inline(always)]
    pub fn observations(&self, patterns: f32) -> f32 {
        self.weights.observability * self.weights.observability_unit * patterns
            / RANDOM_PATTERNS as f32
    }

    /// For the output of a gate.
    #[inline(always)]
    pub fn gate(&self, values: &Patterns, observed: &Patterns, is_output: bool) -> f32 {
        let Weights { switching, output, .. } = self.weights;
        let switching = if is_output { switching + output } else { switching };
        self.observations(count(observed, RANDOM) as f32)
            + if switching > 0.0 { switching * self.switching(values, RANDOM) } else { 0.0 }
    }

    /// For a fault of this `rarity`, which the patterns `detecting` detect. It gains nothing beyond
    /// the rarity that is `wanted` of it.
    #[inline(always)]
    pub fn resistance(&self, detecting: &Patterns, rarity: f32, wanted: f32) -> f32 {
        let wanted = wanted * self.weights.stretch;
        if wanted < LEAST_WANTED_RARITY {
            return 0.0;
        }
        let share =
            (rarity.min(wanted) - RESISTANT.start()) / (RESISTANT.end() - RESISTANT.start());
        let unproven = if detecting.any() { 1.0 } else { UNPROVEN_SHARE };
        self.weights.resistance * unproven * share.clamp(0.0, 1.0)
    }

    /// For a flip-flop with this `role`, which holds these `values` and has this `input`.
    pub fn flip_flop(&self, values: &Patterns, input: &Patterns, role: &Role) -> f32 {
        let Weights { output, active, idle, .. } = self.weights;
        let toggles = self.switches[count(&(*values ^ *input), REACHED).min(PLENTY)];
        output * self.switching(input, RANDOM) + if role.is_idle { -idle } else { active } * toggles
    }
}
