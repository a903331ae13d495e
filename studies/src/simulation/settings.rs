//! What a user asks of a simulation, and the defaults for all that is left out.

use std::sync::Arc;

use anyhow::{Context, Result};
use cosym_core::limits::{TASKS, VALUES};
use cosym_core::rewriting::{Limits, Model, Request};
use cosym_core::{Registry, RuleSystem, Seed, Topology};
use itertools::Itertools;
use serde::Deserialize;

use super::{Experiment, Histogram, Results, outside_validation};

/// The numbers in a [`crate::summary::Moments`].
const NUMBERS_PER_MOMENTS: usize = 3;

/// A value of a series takes the room of about so many numbers once it is a row of a table.
const NUMBERS_PER_ROW: usize = 32;

/// When the observables are recorded.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged)]
pub enum Samples {
    /// At the ends of so many equal intervals.
    Intervals(usize),
    /// At these rising times.
    Times(Vec<f64>),
}

/// How a model is run, and what is recorded. Only `time` is needed.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SimulationSettings {
    /// How long to simulate.
    pub time: Option<f64>,
    /// How many runs to make; by default one.
    pub runs: Option<usize>,
    /// The most events in a run.
    pub events: Option<u64>,
    /// A graph to start from.
    #[serde(skip)]
    pub start: Option<Arc<Topology>>,
    /// When to record the observables.
    pub samples: Option<Samples>,
    /// When to record the first run's graph.
    pub snapshots: Vec<f64>,
    /// Records its final graph too, as the last snapshot.
    pub graph: bool,
    /// How many of its events to record.
    pub trace: usize,
    /// Keeps every run, and not only the first.
    pub each_run: bool,
    /// Keeps the series of so many runs, and not only of the first.
    pub each_series: usize,
    /// What to count in the final graphs, as [`Histogram::named`] reads it.
    pub histograms: Vec<String>,
    /// Takes many events in one step where numbers are large, which is approximate.
    pub leap: bool,
    /// The simulator; by default the registry's first.
    pub simulator: Option<String>,
    /// In place of the usual [`Limits::size`].
    pub max_size: Option<u64>,
    /// In place of the usual [`Limits::matches`].
    pub max_matches: Option<u64>,
    /// In place of the usual [`Limits::instant`].
    pub max_instant: Option<u64>,
}

impl SimulationSettings {
    /// One run of this length.
    pub fn until(time: f64) -> SimulationSettings {
        SimulationSettings { time: Some(time), ..SimulationSettings::default() }
    }

    /// Runs all `models` in parallel, each with the same seeds.
    pub fn simulate(
        &self,
        registry: &Registry,
        models: &[&Model],
        seed: Seed,
    ) -> Result<Vec<Results>> {
        let experiment = |model: &&Model| self.experiment(model, seed, models.len() == 1);
        let experiments: Vec<_> = models.iter().map(experiment).try_collect()?;
        let mut all =
            Experiment::perform_all(&experiments, &*self.system(registry)?, "simulating")?;
        for (results, Experiment { model, request, .. }) in all.iter_mut().zip(&experiments) {
            results.statistics.warnings.extend(outside_validation(model, request.until));
        }
        Ok(all)
    }

    /// The simulator that is named, or else the first.
    pub fn system(&self, registry: &Registry) -> Result<Arc<dyn RuleSystem>> {
        let shelf = &registry.rule_systems;
        let entry = match &self.simulator {
            Some(name) => shelf.get(name)?,
            None => shelf.iter().next().context("there is no simulator")?,
        };
        Ok(entry.plugin.clone())
    }

    /// What the simulator is asked for each run.
    pub fn request(&self) -> Result<Request> {
        let until = self.time.context("the settings need `time`: how long to simulate")?;
        let samples = match self.samples.clone() {
            None | Some(Samples::Intervals(0)) => Vec::new(),
            Some(Samples::Times(times)) => times,
            Some(Samples::Intervals(count)) => {
                TASKS.check(count, "samples")?;
                (0..count).map(|step| until * step as f64 / count as f64).chain([until]).collect()
            }
        };
        let usual = Limits::default();
        Ok(Request {
            until,
            events: self.events,
            start: self.start.clone(),
            samples,
            snapshots: self.snapshots.iter().copied().chain(self.graph.then_some(until)).collect(),
            trace: self.trace,
            leap: self.leap,
            limits: Limits {
                size: self.max_size.unwrap_or(usual.size),
                matches: self.max_matches.unwrap_or(usual.matches),
                instant: self.max_instant.unwrap_or(usual.instant),
            },
            ..Request::default()
        })
    }

    /// A single run that `is_alone` shows its own progress.
    fn experiment(&self, model: &Model, seed: Seed, is_alone: bool) -> Result<Experiment> {
        let runs = self.runs.unwrap_or(1);
        let request = Request { progress: is_alone && runs == 1, ..self.request()? };
        let with_series = self.each_series.clamp(1, runs.max(1));
        let kept = if self.each_run { runs } else { with_series };
        let histograms =
            self.histograms.iter().map(|name| Histogram::named(model, name)).try_collect()?;
        // Each task has statistics of its own.
        let per_sample = NUMBERS_PER_MOMENTS * runs.min(Experiment::TASKS) + 2;
        let per_sample = NUMBERS_PER_ROW.saturating_mul(with_series - 1).saturating_add(per_sample);
        let rows = request.samples.len().saturating_mul(per_sample).saturating_add(kept);
        VALUES.check(rows.saturating_mul(model.observe.len() + 1), "recorded numbers")?;
        Ok(Experiment {
            kept,
            with_series,
            histograms,
            ..Experiment::new(model, &request, runs, seed)
        })
    }
}
