//! How far a scenario's readings are from the healthy ones, in the half in which faults are located.

use std::ops::Range;

use itertools::Itertools;
use nalgebra::DVector;

use super::Study;

/// The half is cut into this many spells, since a fault shows differently as demands and tanks change.
const SPELLS: usize = 3;

/// At most so many flow meters are looked at, as a locator's work grows with the square of its gauges.
const MOST_METERS: usize = 100;

/// No solve is taken to be finer than this, in pressure and in flow.
const RESOLUTION: [f64; 2] = [1e-4, 1e-6];

pub(super) struct Residuals {
    /// The mean of each sensor and meter in each spell.
    pub by_spell: DVector<f64>,
    /// The usual pressure signature: for each sensor the mean of the middle half of its values, which
    /// a pump that switches early leaves alone.
    pub typical: DVector<f64>,
}

impl Study {
    /// The number of the first reading from which faults are located.
    pub(super) fn window_start(&self) -> usize {
        self.times.len() / 2
    }

    /// The readings and the column of each entry of [`Residuals::by_spell`].
    fn spells(&self) -> impl Iterator<Item = (Range<usize>, usize)> {
        let (first, readings) = (self.window_start(), self.times.len() - self.window_start());
        let count = SPELLS.min(readings);
        let bounds = (0..=count).map(move |spell| first + spell * readings / count);
        let columns = 0..self.width().min(self.sensors.len() + MOST_METERS);
        bounds.tuple_windows().map(|(start, end)| start..end).cartesian_product(columns)
    }

    pub(super) fn residuals(&self, values: &[f64]) -> Residuals {
        let gaps = |readings: Range<usize>, column: usize| {
            let places = readings.map(move |reading| reading * self.width() + column);
            places.map(|place| values[place] - self.healthy[place])
        };
        let mean = |(readings, column): (Range<usize>, usize)| {
            gaps(readings.clone(), column).sum::<f64>() / readings.len() as f64
        };
        let typical = |sensor: usize| {
            let mut gaps = gaps(self.window_start()..self.times.len(), sensor).collect_vec();
            gaps.sort_unstable_by(f64::total_cmp);
            let middle = &gaps[gaps.len() / 4..gaps.len() - gaps.len() / 4];
            middle.iter().sum::<f64>() / middle.len() as f64
        };
        Residuals {
            by_spell: self.spells().map(mean).collect_vec().into(),
            typical: (0..self.sensors.len()).map(typical).collect_vec().into(),
        }
    }

    /// The variance that the instruments alone give each entry of [`Residuals::by_spell`].
    pub(super) fn instrument_variances(&self) -> DVector<f64> {
        let variance = |(readings, column): (Range<usize>, usize)| {
            let count = readings.len() as f64;
            let noise = |reading| self.noise(column, self.healthy[reading * self.width() + column]);
            readings.map(|reading| (noise(reading) / count).powi(2)).sum::<f64>()
                + RESOLUTION[usize::from(column >= self.sensors.len())].powi(2)
        };
        self.spells().map(variance).collect_vec().into()
    }
}
