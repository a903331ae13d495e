//! What is measured of a model, how precisely, and how many runs that takes.

use cosym_core::rewriting::{Model, find};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::simulation::Statistics;
use crate::summary::Estimate;

/// The runs that first show what a run costs and how much runs differ.
pub(super) const PILOT_RUNS: usize = 32;
/// A measurement stops short of the precision that is aimed at when it has this many events.
const MOST_EVENTS: f64 = 1.2e7;
const MOST_RUNS: usize = 20_000;
pub(super) const FEWEST_RUNS: usize = 8;
/// The goal and the tolerance are to be so many standard errors of a full measurement.
const STANDARD_ERRORS: f64 = 7.0;

/// How precisely a model is studied.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Precision {
    /// The relative error of the throughputs that is aimed at.
    pub goal: f64,
    /// How far off an observable may be, relative to its mean; and the share of a stop outcome.
    pub tolerance: f64,
}

impl Default for Precision {
    fn default() -> Precision {
        Precision { goal: 0.02, tolerance: 0.05 }
    }
}

/// A global property of runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Figure {
    /// The name of an observable or of a stop condition.
    pub name: String,
    /// Whether it is the share of runs that a stop condition ends.
    pub is_outcome: bool,
}

impl Figure {
    /// The stop outcomes of a model, and then its observables.
    pub fn all(model: &Model) -> Vec<Figure> {
        let outcomes =
            model.stop.iter().map(|stop| Figure { name: stop.name.clone(), is_outcome: true });
        outcomes
            .chain(model.observe.iter().map(|o| Figure { name: o.name.clone(), is_outcome: false }))
            .collect()
    }

    /// Its mean over some runs. An observable that never had a value counts as 0.
    pub fn of(&self, statistics: &Statistics) -> Estimate {
        match find(&statistics.observables, &self.name) {
            _ if self.is_outcome => statistics.share(&self.name),
            moments => moments
                .filter(|moments| moments.count > 0)
                .map(|moments| moments.estimate())
                .unwrap_or_default(),
        }
    }

    /// What a difference from the concrete `value` is measured against.
    pub fn unit(&self, value: f64) -> f64 {
        if self.is_outcome || value == 0.0 { 1.0 } else { value.abs() }
    }
}

/// How many runs fit in `share` of the effort of one measurement.
pub(super) fn affordable(statistics: &Statistics, share: f64) -> usize {
    affordable_runs(statistics.events as f64 / statistics.runs() as f64, share).max(FEWEST_RUNS)
}

/// How many runs of so many `events` do, which may be none.
pub(super) fn affordable_runs(events: f64, share: f64) -> usize {
    (share * (MOST_EVENTS / events).min(MOST_RUNS as f64)) as usize
}

/// The root mean square of the relative sd of the throughputs, for one run.
fn noise_per_run(throughputs: impl Iterator<Item = Estimate>, runs: u64) -> f64 {
    let noises = throughputs
        .filter(|estimate| estimate.value > 0.0)
        .map(|estimate| estimate.error / estimate.value);
    root_mean_square(&noises.collect_vec()) * (runs as f64).sqrt()
}

pub(super) fn root_mean_square(values: &[f64]) -> f64 {
    (values.iter().map(|value| value * value).sum::<f64>() / values.len().max(1) as f64).sqrt()
}

impl Precision {
    /// How many runs like these make the noise small beside the goal and the tolerance, if affordable.
    pub(super) fn runs_for(&self, model: &Model, statistics: &Statistics, share: f64) -> usize {
        let throughputs = (0..statistics.firings.len()).map(|rule| statistics.throughput(rule));
        let of_figure = |figure: Figure| {
            let Estimate { value, error } = figure.of(statistics);
            error / figure.unit(value) * (statistics.runs() as f64).sqrt() / self.tolerance
        };
        let noises = Figure::all(model).into_iter().map(of_figure);
        let worst =
            noises.fold(noise_per_run(throughputs, statistics.runs()) / self.goal, f64::max);
        ((share * (STANDARD_ERRORS * worst).powi(2)) as usize)
            .max(PILOT_RUNS)
            .min(affordable(statistics, share))
    }
}
