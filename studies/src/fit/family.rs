//! A generator with most of its options fixed, measured along another.

use std::collections::BTreeMap;

use anyhow::Result;
use cosym_core::{Registry, Seed, tasks};
use serde::Serialize;

use super::Profile;
use crate::summary::Summary;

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
        // Tasks take the points in turn, as the cost of a model can differ a hundredfold among them.
        let rows = tasks::map(&label, values.len() * self.samples, |task| {
            let model =
                profiles[task % values.len()].twin(self.registry, 1.0, seed.child(task as u64))?;
            let measured = self.registry.metrics.measure(&model, names)?;
            Ok(names.iter().map(|name| measured[name].as_f64()).collect::<Vec<_>>())
        })?;
        let point = |(index, &value): (usize, &f64)| {
            let rows = rows.iter().skip(index).step_by(values.len());
            let summary =
                |column: usize| Summary::of(rows.clone().filter_map(move |row| row[column]));
            CurvePoint { value, metrics: names.iter().cloned().zip((0..).map(summary)).collect() }
        };
        Ok(values.iter().enumerate().map(point).collect())
    }
}
