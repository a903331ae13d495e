//! Finds the readings of a fault that was over before its scenario ended.

use std::ops::Range;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::study::Study;

/// A reading shows a fault if it is this many times as disturbed as any without one.
const MARGIN: f64 = 2.0;

/// How far noise alone moves the readings.
#[derive(Serialize, Deserialize)]
pub(super) struct Background {
    /// For each gauge, the mean square of its residuals.
    variances: Vec<f64>,
    /// The greatest disturbance of any reading.
    loudest: f64,
}

impl Background {
    /// From the values of noisy runs without a fault.
    pub fn learn(study: &Study, runs: &[&[f64]]) -> Background {
        let mut variances = study.resolutions().iter().map(|it| it * it).collect_vec();
        let count = (runs.len() * study.times.len()) as f64;
        for (place, (value, healthy)) in
            runs.iter().flat_map(|run| run.iter().zip(&study.healthy.values).enumerate())
        {
            variances[place % study.width()] += (value - healthy).powi(2) / count;
        }
        let background = Background { variances, loudest: 0.0 };
        let all = runs.iter().flat_map(|run| background.disturbances(study, run));
        Background { loudest: all.fold(1.0, f64::max), ..background }
    }

    /// For each reading, the mean of its squared standard scores.
    fn disturbances(&self, study: &Study, values: &[f64]) -> Vec<f64> {
        let disturbance = |(read, healthy): (&[f64], &[f64])| {
            let gauges = itertools::izip!(read, healthy, &self.variances);
            gauges.map(|(read, healthy, variance)| (read - healthy).powi(2) / variance).sum::<f64>()
                / read.len() as f64
        };
        values
            .chunks(study.width())
            .zip(study.healthy.values.chunks(study.width()))
            .map(disturbance)
            .collect()
    }

    /// If the last window shows no fault, the run of readings before it that shows one most.
    pub fn past_episode(&self, study: &Study, values: &[f64]) -> Option<Range<usize>> {
        let disturbances = self.disturbances(study, values);
        let is_loud = |reading: &usize| disturbances[*reading] > MARGIN * self.loudest;
        let last = study.windows().last()?;
        if last.clone().any(|reading| disturbances[reading] > self.loudest) {
            return None;
        }
        let loud = (0..last.start).filter(is_loud).map(|reading| reading..reading + 1);
        let runs =
            loud.coalesce(|a, b| if a.end == b.start { Ok(a.start..b.end) } else { Err((a, b)) });
        let total = |run: &Range<usize>| disturbances[run.clone()].iter().sum::<f64>();
        runs.max_by(|a, b| total(a).total_cmp(&total(b)))
    }
}
