//! A generator with most of its options fixed, measured along another.

use std::collections::BTreeMap;

use anyhow::Result;
use cosym_core::{Registry, Seed, tasks};
use itertools::Itertools;
use serde::Serialize;

use super::Profile;
use crate::summary::Summary;

/// However large the models, a sweep has so many at each point by default.
pub(super) const FEWEST_SAMPLES: usize = 5;

/// The models that come of a profile, as one of its options varies.
#[derive(Clone)]
pub struct Family<'a> {
    /// Where its generator is found.
    pub registry: &'a Registry,
    /// The generator, and the options that stay fixed.
    pub profile: Profile,
    /// How many models are measured at each point of a sweep.
    pub samples: usize,
}

/// The metrics at one value of a parameter.
#[derive(Clone, Debug, Serialize)]
pub struct CurvePoint {
    /// The parameter's value.
    pub value: f64,
    /// Each metric, over the models for which it is defined.
    pub metrics: BTreeMap<String, Summary>,
}

impl Family<'_> {
    /// Measures `samples` fresh models at each of the `values` of `parameter`.
    pub fn sweep(
        &self,
        parameter: &str,
        values: &[f64],
        names: &[String],
        seed: Seed,
    ) -> Result<Vec<CurvePoint>> {
        let at = |&value: &f64| self.profile.clone().with(parameter, value);
        let profiles: Vec<_> = values.iter().map(at).collect();
        let label = format!("{}: sweeping {parameter}", self.profile.generator);
        // Draws take the points in turn, as the cost of a model can differ a hundredfold among them.
        let measure = |draws: &[usize]| {
            tasks::map(&label, draws.len(), |task| {
                let (point, seed) = (draws[task] % values.len(), seed.child(draws[task] as u64));
                let model = profiles[point].twin(self.registry, 1.0, seed)?;
                let measured = self.registry.metrics.measure(&model, names)?;
                Ok((point, names.iter().map(|name| measured[name].as_f64()).collect_vec()))
            })
        };
        let all = values.len() * self.samples;
        let first = if self.samples <= FEWEST_SAMPLES { values.len() } else { all };
        let mut rows = measure(&(0..first).collect_vec())?;
        // Where models are dear, a point gets no more if its first lacks the first metric: one that
        // is too complex to measure takes the longest of all.
        let is_hopeful = |draw: &usize| rows[draw % values.len()].1.first() != Some(&None);
        let rest = (first..all).filter(is_hopeful).collect_vec();
        if !rest.is_empty() {
            rows.extend(measure(&rest)?);
        }
        let point = |(index, &value): (usize, &f64)| {
            let rows = rows.iter().filter(move |(point, _)| *point == index);
            let summary =
                |column: usize| Summary::of(rows.clone().filter_map(move |(_, row)| row[column]));
            CurvePoint { value, metrics: names.iter().cloned().zip((0..).map(summary)).collect() }
        };
        Ok(values.iter().enumerate().map(point).collect())
    }
}
