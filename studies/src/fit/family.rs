//! A generator with most of its options fixed, measured along another.

use std::collections::BTreeMap;
use std::ops::Range;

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
        let (mut rows, hopeful) = match values.len() {
            points @ 2.. if self.samples <= FEWEST_SAMPLES => scout(points, measure)?,
            points => (Vec::new(), 0..points),
        };
        let is_wanted = |draw: &usize| {
            hopeful.contains(&(draw % values.len())) && rows.iter().all(|(done, _)| done != draw)
        };
        let rest = (0..values.len() * self.samples).filter(is_wanted).collect_vec();
        rows.extend(measure(&rest)?);
        let point = |(index, &value): (usize, &f64)| {
            let rows = rows.iter().filter(move |(point, _)| *point == index);
            let summary =
                |column: usize| Summary::of(rows.clone().filter_map(move |(_, row)| row[column]));
            CurvePoint { value, metrics: names.iter().cloned().zip((0..).map(summary)).collect() }
        };
        Ok(values.iter().enumerate().map(point).collect())
    }
}

/// A point's place in its sweep, and the metrics of one of its models.
type Row = (usize, Vec<Option<f64>>);

/// Finds the stretch of a sweep in which models have the first metric, as one that is too complex
/// to measure takes the longest of all. If just one end has it, this walks from there until it is lost.
///
/// `measure` takes the first model of each point. Its rows are given back, with the stretch.
fn scout(
    points: usize,
    measure: impl Fn(&[usize]) -> Result<Vec<Row>>,
) -> Result<(Vec<Row>, Range<usize>)> {
    let is_defined = |(_, metrics): &Row| metrics.first() != Some(&None);
    let mut rows = measure(&[0, points - 1])?;
    let ends = [is_defined(&rows[0]), is_defined(&rows[1])];
    let mut reach = 1;
    while ends[0] != ends[1] && reach < points - 1 {
        rows.extend(measure(&[if ends[0] { reach } else { points - 1 - reach }])?);
        if !rows.last().is_some_and(is_defined) {
            break;
        }
        reach += 1;
    }
    let stretch = match ends {
        [true, false] => 0..reach,
        [false, true] => points - reach..points,
        _ => 0..points,
    };
    Ok((rows, stretch))
}
