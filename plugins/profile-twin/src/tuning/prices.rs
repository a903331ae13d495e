//! What a change of the wiring costs while the logic is tuned, in units of the logic's score, and the
//! feedback that steers that by the errors of the structure.

use std::ops::RangeInclusive;

use crate::controls::{Controls, capped, clamp, pin_prices};
use crate::measures::Errors;
use crate::wiring::Prices;

/// What a net pays to enter one of the smallest blocks, and how much more for one of the largest. The
/// toll rises as a parabola: redundancy comes of branches that meet again soon, so wires must be free
/// to leave small blocks.
const SMALL_BLOCK_TOLL: f64 = 0.04;
const LARGE_BLOCK_TOLL: f64 = 1.4;

/// Without bags to hold complexity, the tolls are so many times higher.
const TIGHTNESS_WITHOUT_BAGS: f64 = 2.0;

const FIRST_BAG_PRICE: f64 = 10.0;
const FIRST_SHORTCUT_PRICE: f64 = 6.0;
const MISMATCH_PRICE: f32 = 0.3;

/// What a unit of the price of triangles in melting is worth.
const TRIANGLE_UNIT: f64 = 0.4;

/// Logic gains by short paths, so they may use up this much of their tolerance on the way.
const PATH_SLACK: f64 = 0.6;

/// Paths that are too long by more than this turn the price of shortcuts into a reward.
const LONG_PATH_ERROR: f64 = 0.35;

/// The share of the excess complexity that the tolls answer for, beside the bags.
const TOLLED_COMPLEXITY: f64 = 0.5;

/// For each unit of error, the change in the logarithm of a price; for the last two, in the price.
const TIGHTNESS_GAIN: f64 = 0.25;
const SHORTCUT_GAIN: f64 = 0.8;
const BAG_GAIN: f64 = 0.3;
const TRIANGLE_GAIN: f64 = 1.5;
const CRITICAL_GAIN: f64 = 2.5;

const TIGHTNESSES: RangeInclusive<f64> = 0.1..=6.0;
const SHORTCUT_PRICES: RangeInclusive<f64> = -6.0..=80.0;
const BAG_PRICES: RangeInclusive<f64> = 0.2..=200.0;
const TRIANGLE_PRICES: RangeInclusive<f64> = -40.0..=4.0;
const CRITICAL_PRICES: RangeInclusive<f64> = -20.0..=20.0;

/// Complexity often dips at first and then soars, so bags get cheaper than this only under strain.
const LEAST_EASY_BAG_PRICE: f64 = 5.0;

/// If it is still this low once most of the way has been gone, the price turns into a reward.
const LOW_COMPLEXITY_ERROR: f64 = -0.7;
const MOSTLY_GONE: f64 = 0.6;
const HIGHEST_BAG_REWARD: f64 = 12.0;

/// The factors of [`TuningPrices::relax`] and [`TuningPrices::raise_shortcuts`].
const RELAXED: f64 = 0.45;
const RAISED: f64 = 2.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct TuningPrices {
    /// Multiplies the tolls of blocks.
    tightness: f64,
    shortcut: f64,
    triangle: f64,
    critical: f64,
    /// For adding a net to a bag that has the wanted width.
    pub bag: f64,
}

impl TuningPrices {
    /// The prices to start with. Unless the structure `is_held`, there are no bags and no landmarks.
    pub fn first(controls: &Controls, is_held: bool) -> TuningPrices {
        TuningPrices {
            tightness: if is_held { 1.0 } else { TIGHTNESS_WITHOUT_BAGS },
            shortcut: if is_held { FIRST_SHORTCUT_PRICE } else { 0.0 },
            triangle: clamp(TRIANGLE_UNIT * controls.triangle, TRIANGLE_PRICES),
            critical: 0.0,
            bag: FIRST_BAG_PRICE,
        }
    }

    /// For a wiring of so many `nodes`. The search sets the price of old wires itself.
    pub fn prices(&self, nodes: usize) -> Prices {
        let toll = |size: f64| self.tightness * (SMALL_BLOCK_TOLL + LARGE_BLOCK_TOLL * size * size);
        Prices {
            pin: pin_prices(nodes, toll),
            shortcut: self.shortcut as f32,
            triangle: self.triangle as f32,
            kept: 0.0,
            mismatch: MISMATCH_PRICE,
            critical: self.critical as f32,
        }
    }

    /// Changes the prices so as to lessen the `errors`, once this share of the way has been `gone`.
    /// The search `is_strained` if it has trouble being rid of old wires.
    pub fn steer(&mut self, errors: &Errors, gone: f64, is_strained: bool) {
        let (complexity, path) = (capped(errors.complexity), capped(errors.mean_path));
        let pull = (-path - PATH_SLACK * gone).max(complexity.min(0.0));
        let toll_pull = pull.max(TOLLED_COMPLEXITY * complexity);
        self.tightness = clamp(self.tightness * (TIGHTNESS_GAIN * toll_pull).exp(), TIGHTNESSES);
        let shortcut = match path > LONG_PATH_ERROR {
            true => self.shortcut.min(1.0) - path,
            false => self.shortcut.max(1.0) * (SHORTCUT_GAIN * pull).exp(),
        };
        self.shortcut = clamp(shortcut, SHORTCUT_PRICES);
        let least = if is_strained { 0.0 } else { self.bag.min(LEAST_EASY_BAG_PRICE) };
        self.bag = match complexity < LOW_COMPLEXITY_ERROR && gone > MOSTLY_GONE {
            true => (self.bag.min(0.0) + complexity).max(-HIGHEST_BAG_REWARD),
            false if self.bag < 0.0 => least.max(1.0),
            false => clamp(self.bag * (BAG_GAIN * complexity).exp(), BAG_PRICES).max(least),
        };
        self.triangle =
            clamp(self.triangle + TRIANGLE_GAIN * capped(errors.clustering), TRIANGLE_PRICES);
    }

    /// Changes the price of critical wires so as to lessen this `error` in the depth after synthesis.
    pub fn steer_depth(&mut self, error: f64) {
        self.critical = clamp(self.critical + CRITICAL_GAIN * capped(error), CRITICAL_PRICES);
    }

    /// After a round that should have been rid of the old wires, and is not. That comes first.
    pub fn relax(&mut self, errors: &Errors, is_stuck: bool) {
        self.bag *= RELAXED;
        if is_stuck || errors.mean_path > -PATH_SLACK {
            self.tightness *= RELAXED;
            self.shortcut *= RELAXED;
        }
    }

    pub fn has_dearest_shortcuts(&self) -> bool {
        self.shortcut >= *SHORTCUT_PRICES.end()
    }

    /// After a round that has cut paths too short.
    pub fn raise_shortcuts(&mut self) {
        self.shortcut = clamp(RAISED * self.shortcut.max(1.0), SHORTCUT_PRICES);
    }
}
