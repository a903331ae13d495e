//! How long the matches of one rule waited in each situation, and how often they fired there.

use cosym_core::rewriting::ProbeRecord;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

/// Values are rounded by so many bits, so that situations which are nearly alike share a row. Whole
/// numbers up to 1,024 stay as they are.
const DROPPED_BITS: u32 = 14;

/// A row for each combination of the features' values that was met.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sample {
    width: usize,
    /// Row by row.
    values: Vec<f32>,
    /// The integral over time of the known part of the matches' rates.
    pub exposure: Vec<f64>,
    pub firings: Vec<f64>,
    /// The integral over time of the number of matches, over all rows.
    pub duration: f64,
    #[serde(skip)]
    places: HashMap<Box<[u32]>, usize>,
}

fn coarse_bits(value: f64) -> u32 {
    let bits = if value.is_finite() { (value as f32 + 0.0).to_bits() } else { 0 };
    (bits + (1 << (DROPPED_BITS - 1))) >> DROPPED_BITS << DROPPED_BITS
}

impl Sample {
    pub fn new(features: usize) -> Sample {
        Sample { width: features, ..Sample::default() }
    }

    pub fn rows(&self) -> std::ops::Range<usize> {
        0..self.exposure.len()
    }

    pub fn value(&self, row: usize, feature: usize) -> f64 {
        self.values[row * self.width + feature].into()
    }

    pub fn total_firings(&self) -> f64 {
        self.firings.iter().sum()
    }

    pub fn total_exposure(&self) -> f64 {
        self.exposure.iter().sum()
    }

    /// The firings and the exposure in each of `size` classes of rows.
    pub fn by_class(&self, size: usize, class: impl Fn(usize) -> usize) -> Vec<[f64; 2]> {
        let mut sums = vec![[0.0; 2]; size];
        for row in self.rows() {
            let [firings, exposure] = &mut sums[class(row)];
            *firings += self.firings[row];
            *exposure += self.exposure[row];
        }
        sums
    }

    fn add(&mut self, key: &[u32], exposure: f64, firings: f64) {
        let row = self.places.get(key).copied().unwrap_or_else(|| {
            self.values.extend(key.iter().map(|&bits| f32::from_bits(bits)));
            self.exposure.push(0.0);
            self.firings.push(0.0);
            self.places.insert(key.into(), self.places.len());
            self.places.len() - 1
        });
        self.exposure[row] += exposure;
        self.firings[row] += firings;
    }

    /// Takes in a run whose probe recorded the known rate, and then the features. Its surveys were
    /// `spacing` apart, and a firing counts for `weight`.
    pub fn add_run(&mut self, record: &ProbeRecord, spacing: f64, weight: f64) {
        let mut key = Vec::with_capacity(self.width);
        let mut add = |sample: &mut Sample, features: &[f64], exposure, firings| {
            key.clear();
            key.extend(features.iter().map(|&value| coarse_bits(value)));
            sample.add(&key, exposure, firings);
        };
        for row in record.surveyed.chunks_exact(self.width + 2) {
            let (span, rate) = (row[0] * spacing, row[1]);
            if rate.is_finite() {
                self.duration += span;
                add(self, &row[2..], span * rate, 0.0);
            }
        }
        for row in record.at_firings.chunks_exact(self.width + 1) {
            add(self, &row[1..], 0.0, weight);
        }
    }

    /// Takes in the rows of `other` that `keeps` passes, with each feature's value as `recode` gives it.
    pub fn add_recoded(
        &mut self,
        other: &Sample,
        keeps: impl Fn(usize) -> bool,
        recode: impl Fn(usize, f64) -> f64,
    ) {
        let mut key = Vec::with_capacity(self.width);
        for row in other.rows().filter(|&row| keeps(row)) {
            key.clear();
            key.extend((0..self.width).map(|at| coarse_bits(recode(at, other.value(row, at)))));
            self.add(&key, other.exposure[row], other.firings[row]);
        }
        self.duration += other.duration;
    }

    pub fn merge(&mut self, other: &Sample) {
        self.add_recoded(other, |_| true, |_, value| value);
    }

    /// A copy with only some rows, and with other values.
    pub fn recoded(
        &self,
        keeps: impl Fn(usize) -> bool,
        recode: impl Fn(usize, f64) -> f64,
    ) -> Sample {
        let mut copy = Sample::new(self.width);
        copy.add_recoded(self, keeps, recode);
        copy
    }

    /// About so many `rows` that stand for all, each drawn by its firings and its exposure, and weighted
    /// as Horvitz and Thompson do. The firings are scaled to no more than so few rows can show.
    pub fn thinned(&self, rows: usize) -> Sample {
        let (firings, exposure, half) =
            (self.total_firings(), self.total_exposure(), rows as f64 / 2.0);
        let scale = (half / 2.0 / firings).min(1.0);
        let (mut copy, mut due) = (Sample::new(self.width), 0.5);
        for row in self.rows() {
            let share = self.firings[row] / firings.max(1.0) + self.exposure[row] / exposure;
            let chance = (half * share).min(1.0);
            due += chance;
            if due >= 1.0 {
                due -= 1.0;
                copy.values.extend(&self.values[row * self.width..][..self.width]);
                copy.exposure.push(scale * self.exposure[row] / chance);
                copy.firings.push(scale * self.firings[row] / chance);
            }
        }
        copy
    }

    /// Frees what only further rows would need.
    pub fn closed(self) -> Sample {
        Sample { places: HashMap::default(), ..self }
    }
}
