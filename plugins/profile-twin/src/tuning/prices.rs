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
const FIRST_SHORTCUT_PRICE: f64 = 3.0;
const FIRST_KEPT_PRICE: f64 = 2.0;

/// What a unit of the price of triangles in melting is worth.
const TRIANGLE_UNIT: f64 = 0.4;

/// Logic gains by short paths, so they may use up this much of their tolerance.
const PATH_SLACK: f64 = 0.7;

/// For each unit of error, the change in the logarithm of a price; for triangles, in the price.
const TIGHTNESS_GAIN: f64 = 0.25;
const SHORTCUT_GAIN: f64 = 0.4;
const BAG_GAIN: f64 = 0.2;
const TRIANGLE_GAIN: f64 = 1.5;

/// The same for each unit of the excess share of old wires, which is aimed this far below the most.
const KEPT_GAIN: f64 = 5.0;
const KEPT_MARGIN: f64 = 0.02;

const TIGHTNESSES: RangeInclusive<f64> = 0.1..=6.0;
const SHORTCUT_PRICES: RangeInclusive<f64> = 0.1..=25.0;
const BAG_PRICES: RangeInclusive<f64> = 0.2..=200.0;
const TRIANGLE_PRICES: RangeInclusive<f64> = -40.0..=4.0;
const HIGHEST_KEPT_PRICE: f64 = 20.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct TuningPrices {
    /// Multiplies the tolls of blocks.
    tightness: f64,
    shortcut: f64,
    triangle: f64,
    kept: f64,
    /// For adding a net to a bag that has the wanted width.
    pub bag: f64,
}

impl TuningPrices {
    /// The prices to start with, if melting has ended with `controls`. Unless the structure `is_held`,
    /// there are no bags and no landmarks.
    pub fn after(controls: &Controls, is_held: bool) -> TuningPrices {
        TuningPrices {
            tightness: if is_held { 1.0 } else { TIGHTNESS_WITHOUT_BAGS },
            shortcut: if is_held { FIRST_SHORTCUT_PRICE } else { 0.0 },
            triangle: clamp(TRIANGLE_UNIT * controls.triangle, TRIANGLE_PRICES),
            kept: if controls.is_drifting() { 0.0 } else { FIRST_KEPT_PRICE },
            bag: FIRST_BAG_PRICE,
        }
    }

    /// For a wiring of so many `nodes`.
    pub fn prices(&self, nodes: usize) -> Prices {
        let toll = |size: f64| self.tightness * (SMALL_BLOCK_TOLL + LARGE_BLOCK_TOLL * size * size);
        Prices {
            pin: pin_prices(nodes, toll),
            shortcut: self.shortcut as f32,
            triangle: self.triangle as f32,
            kept: self.kept as f32,
        }
    }

    /// Changes the prices so as to lessen the `errors`, and the excess share of old wires.
    pub fn steer(&mut self, errors: &Errors, excess_kept: f64) {
        let complexity = capped(errors.complexity);
        // Bags answer for too much complexity, and the tolls for too little and for short paths.
        let pull = (-capped(errors.mean_path) - PATH_SLACK).max(complexity.min(0.0));
        self.tightness = clamp(self.tightness * (TIGHTNESS_GAIN * pull).exp(), TIGHTNESSES);
        self.shortcut = clamp(self.shortcut * (SHORTCUT_GAIN * pull).exp(), SHORTCUT_PRICES);
        self.bag = clamp(self.bag * (BAG_GAIN * complexity).exp(), BAG_PRICES);
        self.triangle =
            clamp(self.triangle + TRIANGLE_GAIN * capped(errors.clustering), TRIANGLE_PRICES);
        self.kept =
            (self.kept * (KEPT_GAIN * (excess_kept + KEPT_MARGIN)).exp()).min(HIGHEST_KEPT_PRICE);
    }
}
