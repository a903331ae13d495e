//! What a script asks of a simulation.

use std::sync::Arc;

use anyhow::{Context, Result};
use cosym_core::limits::{TASKS, VALUES};
use cosym_core::rewriting::{Limits, Model, Request};
use cosym_core::{RuleSystem, Seed, Topology};
use cosym_studies::simulation::Experiment;
use serde::Deserialize;

use crate::bindings::Call;

#[derive(Clone, Deserialize)]
#[serde(untagged)]
pub enum Samples {
    Intervals(usize),
    Times(Vec<f64>),
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub time: Option<f64>,
    pub runs: Option<usize>,
    pub events: Option<u64>,
    #[serde(skip)]
    pub start: Option<Arc<Topology>>,
    pub samples: Option<Samples>,
    pub snapshots: Vec<f64>,
    pub graph: bool,
    pub trace: usize,
    pub each_run: bool,
    pub simulator: Option<String>,
    pub max_size: Option<u64>,
    pub max_matches: Option<u64>,
    pub max_instant: Option<u64>,
}

impl Settings {
    /// The simulator that is named, or else the first.
    pub fn system(&self, call: &Call<'_>) -> Result<Arc<dyn RuleSystem>> {
        let shelf = &call.job.registry.rule_systems;
        let entry = match &self.simulator {
            Some(name) => shelf.get(name)?,
            None => shelf.iter().next().context("there is no simulator")?,
        };
        Ok(entry.plugin.clone())
    }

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
            limits: Limits {
                size: self.max_size.unwrap_or(usual.size),
                matches: self.max_matches.unwrap_or(usual.matches),
                instant: self.max_instant.unwrap_or(usual.instant),
            },
            ..Request::default()
        })
    }

    /// A single run that `is_alone` shows its own progress.
    pub fn experiment(&self, model: &Model, seed: Seed, is_alone: bool) -> Result<Experiment> {
        let runs = self.runs.unwrap_or(1);
        let request = Request { progress: is_alone && runs == 1, ..self.request()? };
        // Each task has statistics of its own.
        let kept = if self.each_run { runs } else { 1 };
        let rows = request
            .samples
            .len()
            .saturating_mul(3 * runs.min(Experiment::TASKS) + 2)
            .saturating_add(kept);
        VALUES.check(rows.saturating_mul(model.observe.len() + 1), "recorded numbers")?;
        Ok(Experiment { kept, ..Experiment::new(model, &request, runs, seed) })
    }
}
