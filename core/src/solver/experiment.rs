//! What is asked of a solver, and what it answers.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::{Plant, Site};
use crate::{Seed, limits};

/// Runs of one plant that are all measured alike.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Experiment {
    /// When to measure, in rising order from 0. With no times, the steady state is measured.
    pub times: Vec<f64>,
    /// What to measure.
    pub probes: Vec<Probe>,
    /// The runs.
    pub runs: Vec<Run>,
}

/// One quantity, measured at some sites.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Probe {
    /// The solver's name for it: `head`, `flow`, `mrna`.
    pub quantity: String,
    /// Where.
    pub sites: Vec<Site>,
}

/// The plant with some changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// The changes, in order of time.
    pub changes: Vec<Change>,
    /// The source of the run's noise. Without one, the run has none.
    pub seed: Option<Seed>,
}

/// A new value for one parameter of one component.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// The component.
    pub site: Site,
    /// The name of the parameter.
    pub parameter: String,
    /// Its new value.
    pub value: f64,
    /// The time from which it holds.
    pub from: f64,
}

/// What came of one run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    /// A row for each time, with a value for each site of each probe. Empty after a failure.
    pub values: Vec<f64>,
    /// Why the run has no answer.
    pub failure: Option<String>,
    /// The nodes that the run's changes left without what they need, at any time.
    pub unserved: Vec<u32>,
    /// The nodes that never came to rest, if a steady state was asked for. The values are then means
    /// over time.
    #[serde(rename = "restless")]
    pub oscillating: Vec<u32>,
    /// Figures for the whole run, by name.
    pub totals: BTreeMap<String, f64>,
    /// What a user must know before trusting the values.
    pub warnings: Vec<Warning>,
    /// The places among `values` of those that mean nothing. A warning says why.
    pub meaningless: Vec<usize>,
}

/// Something that is amiss in a run, which has an answer all the same.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Warning {
    /// The solver's name for what is amiss, such as `negative_pressure`.
    pub kind: String,
    /// A sentence that says what, where and when.
    pub message: String,
}

impl Run {
    /// The plant as it is, without noise.
    pub const PLAIN: Run = Run { changes: Vec::new(), seed: None };
}

impl Probe {
    /// A quantity at each of `sites`.
    pub fn new(quantity: &str, sites: impl IntoIterator<Item = Site>) -> Probe {
        Probe { quantity: quantity.to_owned(), sites: sites.into_iter().collect() }
    }

    /// A quantity at every node.
    pub fn at_nodes(quantity: &str, plant: &Plant) -> Probe {
        Probe::new(quantity, (0..plant.nodes.len() as u32).map(Site::Node))
    }
}

impl Experiment {
    /// How many values are measured at one time.
    pub fn width(&self) -> usize {
        self.probes.iter().map(|probe| probe.sites.len()).sum()
    }

    /// How many values each run gives.
    pub fn values_per_run(&self) -> usize {
        self.width().saturating_mul(self.times.len().max(1))
    }

    pub(super) fn validate(&self, plant: &Plant) -> Result<()> {
        let exists = |site: &Site| match *site {
            Site::Node(node) => (node as usize) < plant.nodes.len(),
            Site::Edge(edge) => (edge as usize) < plant.edges.len(),
        };
        let is_time = |time: &f64| (0.0..f64::INFINITY).contains(time);
        let rises = self.times.iter().all(is_time) && self.times.is_sorted_by(|a, b| a < b);
        ensure!(rises, "the times must be finite and rise from 0");
        ensure!(self.probes.iter().flat_map(|p| &p.sites).all(exists), "a probe is on nothing");
        limits::VALUES.check(self.values_per_run().saturating_mul(self.runs.len()), "values")?;
        for Run { changes, .. } in &self.runs {
            ensure!(changes.is_sorted_by_key(|c| c.from), "changes must be in order of time");
            for Change { site, parameter, value, from } in changes {
                ensure!(exists(site), "a change is made to nothing");
                ensure!(
                    value.is_finite() && is_time(from),
                    "a change needs a finite value and time"
                );
                plant.require_parameter(*site, parameter)?;
            }
        }
        Ok(())
    }
}

impl Outcome {
    /// An outcome without an answer.
    pub fn failed(cause: impl Into<String>) -> Outcome {
        Outcome { failure: Some(cause.into()), ..Outcome::default() }
    }

    /// Its values, or its failure as an error.
    pub fn into_values(self) -> Result<Vec<f64>> {
        match self.failure {
            Some(cause) => bail!(cause),
            None => Ok(self.values),
        }
    }

    /// Its values, with `None` for each that means nothing.
    pub fn meaningful_values(&self) -> Vec<Option<f64>> {
        let mut values: Vec<_> = self.values.iter().copied().map(Some).collect();
        self.meaningless.iter().for_each(|&place| values[place] = None);
        values
    }

    pub(super) fn validate(&self, experiment: &Experiment) -> Result<()> {
        let expected = if self.failure.is_some() { 0 } else { experiment.values_per_run() };
        ensure!(self.values.len() == expected, "it gave too many or too few values");
        ensure!(self.values.iter().all(|value| value.is_finite()), "it gave NaN or an infinity");
        ensure!(
            self.meaningless.iter().all(|&place| place < expected),
            "it marked a value that it did not give"
        );
        Ok(())
    }
}
