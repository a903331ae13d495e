//! How far a scenario's readings are from the healthy ones, in the half in which faults are located.

use std::ops::Range;

use itertools::Itertools;
use nalgebra::DVector;
use serde::{Deserialize, Serialize};

use super::Study;

/// The half is cut into this many windows, since a fault shows differently as the plant's state changes.
const WINDOWS: usize = 3;

/// A locator's work grows with the square of its gauges. So of more meters than this, it looks at an
/// even sample.
const MOST_METERS: usize = 500;

/// Unless the settings say otherwise, no solve is taken to be finer than this share of the largest
/// healthy value of a quantity.
const RELATIVE_RESOLUTION: f64 = 1e-6;

#[derive(Serialize, Deserialize)]
pub(crate) struct Residuals {
    /// The mean of each sensor and meter in each window.
    #[serde(with = "crate::stored_matrix")]
    pub by_window: DVector<f64>,
    /// For each sensor, the mean of the middle half of its values, which a brief disturbance leaves
    /// alone.
    #[serde(with = "crate::stored_matrix")]
    pub typical: DVector<f64>,
}

impl Study {
    /// The number of the first reading from which faults are located.
    pub(crate) fn second_half(&self) -> usize {
        self.times.len() / 2
    }

    /// The readings of each window.
    pub(crate) fn windows(&self) -> impl Iterator<Item = Range<usize>> {
        let (first, readings) = (self.second_half(), self.times.len() - self.second_half());
        let count = WINDOWS.min(readings);
        let bounds = (0..=count).map(move |window| first + window * readings / count);
        bounds.tuple_windows().map(|(start, end)| start..end)
    }

    /// The columns of the gauges that are looked at.
    fn columns(&self) -> impl Iterator<Item = usize> + Clone {
        let meters = self.sensors.len()..self.width();
        let stride = meters.len().div_ceil(MOST_METERS).max(1);
        (0..meters.start).chain(meters.step_by(stride))
    }

    pub(crate) fn residuals(&self, values: &[f64]) -> Residuals {
        self.residuals_in(values, self.windows(), self.second_half()..self.times.len())
    }

    /// The residuals that a fault would have left, had it lasted as it was during some readings.
    pub(crate) fn residuals_during(&self, values: &[f64], readings: Range<usize>) -> Residuals {
        self.residuals_in(values, self.windows().map(|_| readings.clone()), readings.clone())
    }

    fn residuals_in(
        &self,
        values: &[f64],
        windows: impl Iterator<Item = Range<usize>>,
        all: Range<usize>,
    ) -> Residuals {
        let gaps = |readings: Range<usize>, column: usize| {
            let places = readings.map(move |reading| reading * self.width() + column);
            places.map(|place| values[place] - self.healthy.values[place])
        };
        let mean = |(readings, column): (Range<usize>, usize)| {
            gaps(readings.clone(), column).sum::<f64>() / readings.len() as f64
        };
        let typical = |sensor: usize| {
            let mut gaps = gaps(all.clone(), sensor).collect_vec();
            gaps.sort_unstable_by(f64::total_cmp);
            let middle = &gaps[gaps.len() / 4..gaps.len() - gaps.len() / 4];
            middle.iter().sum::<f64>() / middle.len() as f64
        };
        Residuals {
            by_window: windows.cartesian_product(self.columns()).map(mean).collect_vec().into(),
            typical: (0..self.sensors.len()).map(typical).collect_vec().into(),
        }
    }

    pub(crate) fn resolutions(&self) -> Vec<f64> {
        let read = self.gauges.iter().cycle().zip(&self.healthy.values);
        let sizes = read.map(|(gauge, value)| (&gauge.quantity, value.abs()));
        let largest = sizes.into_grouping_map().max_by(|_, a, b| a.total_cmp(b));
        let usual = |quantity| match largest[quantity] {
            0.0 => RELATIVE_RESOLUTION,
            largest => RELATIVE_RESOLUTION * largest,
        };
        self.gauges.iter().map(|it| it.resolution.unwrap_or_else(|| usual(&it.quantity))).collect()
    }

    /// The variance that the instruments alone give each entry of [`Residuals::by_window`].
    pub(crate) fn instrument_variances(&self) -> DVector<f64> {
        let resolutions = self.resolutions();
        let variance = |(readings, column): (Range<usize>, usize)| {
            let count = readings.len() as f64;
            let noise = |reading| {
                self.gauges[column].noise(self.healthy.values[reading * self.width() + column])
            };
            readings.map(|reading| (noise(reading) / count).powi(2)).sum::<f64>()
                + resolutions[column].powi(2)
        };
        self.windows().cartesian_product(self.columns()).map(variance).collect_vec().into()
    }
}
