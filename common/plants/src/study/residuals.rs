//! How far a scenario's readings are from the healthy ones, in the half in which faults are located.

use std::ops::Range;

use itertools::Itertools;
use nalgebra::DVector;
use serde::{Deserialize, Serialize};

use super::Study;

/// The half is cut into this many windows, since a fault shows differently as the plant's state changes.
const WINDOWS: usize = 3;

/// At most so many meters are looked at, as a locator's work grows with the square of its gauges.
const MOST_METERS: usize = 100;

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

    /// The readings and the column of each entry of [`Residuals::by_window`].
    fn windows(&self) -> impl Iterator<Item = (Range<usize>, usize)> {
        let (first, readings) = (self.second_half(), self.times.len() - self.second_half());
        let count = WINDOWS.min(readings);
        let bounds = (0..=count).map(move |window| first + window * readings / count);
        let columns = 0..self.width().min(self.sensors.len() + MOST_METERS);
        bounds.tuple_windows().map(|(start, end)| start..end).cartesian_product(columns)
    }

    pub(crate) fn residuals(&self, values: &[f64]) -> Residuals {
        let gaps = |readings: Range<usize>, column: usize| {
            let places = readings.map(move |reading| reading * self.width() + column);
            places.map(|place| values[place] - self.healthy.values[place])
        };
        let mean = |(readings, column): (Range<usize>, usize)| {
            gaps(readings.clone(), column).sum::<f64>() / readings.len() as f64
        };
        let typical = |sensor: usize| {
            let mut gaps = gaps(self.second_half()..self.times.len(), sensor).collect_vec();
            gaps.sort_unstable_by(f64::total_cmp);
            let middle = &gaps[gaps.len() / 4..gaps.len() - gaps.len() / 4];
            middle.iter().sum::<f64>() / middle.len() as f64
        };
        Residuals {
            by_window: self.windows().map(mean).collect_vec().into(),
            typical: (0..self.sensors.len()).map(typical).collect_vec().into(),
        }
    }

    fn resolutions(&self) -> Vec<f64> {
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
        self.windows().map(variance).collect_vec().into()
    }
}
