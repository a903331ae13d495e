//! The prices of a wiring, and the feedback that steers them by a twin's errors.
//!
//! [`scramble`](crate::scramble) says what the constants were judged on.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::measures::{Errors, Measures};
use crate::wiring::{DEPTHS, Prices};

/// The price of a second wire between the same two nodes: in effect, a ban.
const REPEAT_PRICE: f32 = 1e4;

/// What a net pays to enter one of the smallest blocks, and one of the largest. The small ones are
/// cheap, as that is where wires can change at little harm.
const SMALL_BLOCK_TOLL: f64 = 1.0;
const LARGE_BLOCK_TOLL: f64 = 11.0;

/// A smaller circuit is priced as one of so many nodes, which has two sizes of block.
const FEWEST_PRICED_NODES: usize = 8;

/// The prices other than tolls follow the tightness, but only down to this.
const LEAST_PRICE_UNIT: f64 = 0.5;

/// The price of a triangle starts at 1, less this much for each unit of the wanted clustering.
const FIRST_TRIANGLE_REWARD: f64 = 10.0;
const FIRST_SHORTCUT_PRICE: f64 = 3.0;
const FIRST_KEPT_PRICE: f64 = 3.0;

/// Steering takes a larger error to be this large.
const LARGEST_STEERING_ERROR: f64 = 2.0;

/// Paths that are too short by more than this tighten the tolls, as too much complexity does.
const PATH_SLACK: f64 = 1.5;

/// The share by which each unit of error changes the tightness. Long wires are easy to make and
/// hard to be rid of, so it tightens fast and loosens slowly.
const TIGHTENING_GAIN: f64 = 0.15;
const LOOSENING_GAIN: f64 = 0.05;
const TIGHTNESSES: RangeInclusive<f64> = 0.15..=3.0;

/// By how much each unit of error changes the prices of shortcuts and of triangles.
const PRICE_GAIN: f64 = 2.0;
const SHORTCUT_PRICES: RangeInclusive<f64> = 0.0..=40.0;
const TRIANGLE_PRICES: RangeInclusive<f64> = -30.0..=5.0;

/// The share by which the price of old wires changes for each unit of their excess share. Wires that
/// are forced out in haste leave a circuit harder, so one that is too hard melts slowly (c6288).
const KEPT_GAIN: f64 = 1.5;
const KEPT_GAIN_WHEN_TOO_HARD: f64 = 0.4;
const LARGEST_KEPT_EXCESS: f64 = 0.2;

/// Steering aims this far below the allowed share of old wires, so that it gets there.
const KEPT_MARGIN: f64 = 0.03;

const HIGHEST_KEPT_PRICE: f64 = 100.0;

pub(crate) fn clamp(value: f64, range: RangeInclusive<f64>) -> f64 {
    value.clamp(*range.start(), *range.end())
}

/// An error, as steering takes it.
pub(crate) fn capped(error: f64) -> f64 {
    error.clamp(-LARGEST_STEERING_ERROR, LARGEST_STEERING_ERROR)
}

/// See [`Prices::pin`]. `toll` is for entering a block, by its size from 0 for the smallest to 1.
pub(crate) fn pin_prices(nodes: usize, toll: impl Fn(f64) -> f64) -> [f32; DEPTHS] {
    let depths = nodes.max(FEWEST_PRICED_NODES).ilog2() as usize - 1;
    let toll = |depth: usize| toll(1.0 - depth as f64 / (depths - 1) as f64);
    let net = |depth: usize| (depth..depths).map(toll).sum::<f64>() as f32;
    std::array::from_fn(|depth| if depth == DEPTHS - 1 { REPEAT_PRICE } else { net(depth) })
}

/// What steering changes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Controls {
    /// Multiplies the tolls of blocks, which hold complexity down.
    pub tightness: f64,
    /// The price of shortening paths.
    shortcut: f64,
    pub triangle: f64,
    kept: f64,
}

impl Controls {
    /// Triangles are easier to keep than to make, so they are prized from the start.
    pub fn first(wanted: &Measures) -> Controls {
        let triangle = 1.0 - FIRST_TRIANGLE_REWARD * wanted.clustering;
        Controls {
            tightness: 1.0,
            shortcut: FIRST_SHORTCUT_PRICE,
            triangle,
            kept: FIRST_KEPT_PRICE,
        }
    }

    /// The same, but with old wires as good as any.
    pub fn drifting(self) -> Controls {
        Controls { kept: 0.0, ..self }
    }

    pub fn is_drifting(&self) -> bool {
        self.kept == 0.0
    }

    /// Whether old wires cost the most that they can.
    pub fn is_exhausted(&self) -> bool {
        self.kept == HIGHEST_KEPT_PRICE
    }

    pub fn prices(&self, nodes: usize, coldness: f64) -> Prices {
        let toll = |size: f64| {
            coldness
                * self.tightness
                * (SMALL_BLOCK_TOLL + (LARGE_BLOCK_TOLL - SMALL_BLOCK_TOLL) * size)
        };
        let unit = self.tightness.max(LEAST_PRICE_UNIT);
        Prices {
            pin: pin_prices(nodes, toll),
            shortcut: (unit * self.shortcut) as f32,
            triangle: (unit * self.triangle) as f32,
            kept: (unit * self.kept) as f32,
            ..Prices::default()
        }
    }

    /// Changes the prices so as to lessen the `errors`, and the excess share of old wires.
    pub fn steer(&mut self, errors: &Errors, excess_kept: f64) {
        let [complexity, path, clustering] =
            [errors.complexity, errors.mean_path, errors.clustering].map(capped);
        let pull = complexity.max(-path - PATH_SLACK);
        let gain = if pull > 0.0 { TIGHTENING_GAIN } else { LOOSENING_GAIN };
        self.tightness = clamp(self.tightness * (1.0 + pull * gain), TIGHTNESSES);
        self.shortcut = clamp(self.shortcut - PRICE_GAIN * path, SHORTCUT_PRICES);
        self.triangle = clamp(self.triangle + PRICE_GAIN * clustering, TRIANGLE_PRICES);
        let gain = if complexity > 1.0 { KEPT_GAIN_WHEN_TOO_HARD } else { KEPT_GAIN };
        let excess = (excess_kept + KEPT_MARGIN).clamp(-LARGEST_KEPT_EXCESS, LARGEST_KEPT_EXCESS);
        self.kept = (self.kept * (1.0 + gain * excess)).min(HIGHEST_KEPT_PRICE);
    }
}
