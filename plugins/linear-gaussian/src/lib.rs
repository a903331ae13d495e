//! Exact inference in linear Gaussian networks, for cosym.
//!
//! ```
//! use cosym_core::bayes::gaussian::{GaussianNet, GaussianVariable};
//! use cosym_core::{InferenceBackend, Options};
//! use cosym_linear_gaussian::LinearGaussian;
//!
//! // A temperature around 20, and a reading of it whose noise is as large as its spread.
//! let truth = GaussianVariable { intercept: 20.0, variance: 4.0, ..Default::default() };
//! let reading =
//!     GaussianVariable { parents: vec![0], weights: vec![1.0], intercept: 0.0, variance: 4.0 };
//! let names = ["truth", "reading"].into_iter().collect();
//! let network = GaussianNet { names, variables: vec![truth, reading] };
//!
//! let posterior = LinearGaussian.condition(&network, &[(1, 24.0)], &Options::default())?;
//! assert!((posterior.means[0] - 22.0).abs() < 1e-12);
//! assert!((posterior.variances[0] - 2.0).abs() < 1e-12);
//! # anyhow::Ok(())
//! ```

use std::sync::Arc;

use anyhow::{Result, ensure};
use cosym_core::bayes::gaussian::{GaussianNet, GaussianPosterior};
use cosym_core::bayes::{Abilities, Refusal};
use cosym_core::{InferenceBackend, Options, Plugin, PluginInfo, Registry};
use nalgebra::{DMatrix, DVector};

/// The matrix of a larger network would take over 200 MB.
const MOST_VARIABLES: usize = 5000;

/// A variance that evidence has cut to less than this share of itself counts as zero.
const NEGLIGIBLE: f64 = 1e-24;

/// Adds this crate's plugins to `registry`.
pub fn register(registry: &mut Registry) -> Result<()> {
    registry.backends.add(Arc::new(LinearGaussian))
}

/// Exact inference in linear Gaussian networks.
///
/// Each variable is held as its mean plus a weighted sum of independent standard noises. Observing
/// one fixes a direction among the noises, which is projected out of all the others. No covariance
/// is formed or inverted, so variances stay positive and variables may be deterministic. Time is
/// O(n²) for each observation, and memory O(n²).
pub struct LinearGaussian;

impl Plugin for LinearGaussian {
    fn info(&self) -> PluginInfo {
        PluginInfo::new("linear-gaussian", "exact, for networks of continuous variables")
    }
}

/// The means, and a column of the weights of the noises for each variable.
fn prior(network: &GaussianNet) -> Result<(DVector<f64>, DMatrix<f64>)> {
    let count = network.variables.len();
    let (mut means, mut noises) = (DVector::zeros(count), DMatrix::zeros(count, count));
    for number in network.order()?.into_iter().map(|number| number as usize) {
        let variable = &network.variables[number];
        means[number] = variable.intercept;
        for (&parent, &weight) in variable.parents.iter().zip(&variable.weights) {
            means[number] += weight * means[parent as usize];
            let (mut own, parent) = noises.columns_range_pair_mut(number, parent as usize);
            own.axpy(weight, &parent, 1.0);
        }
        noises[(number, number)] = variable.variance.sqrt();
    }
    Ok((means, noises))
}

impl InferenceBackend for LinearGaussian {
    fn abilities(&self) -> Abilities {
        Abilities { exact: true, gaussian: true, ..Abilities::default() }
    }

    fn condition(
        &self,
        network: &GaussianNet,
        observed: &[(u32, f64)],
        _: &Options,
    ) -> Result<GaussianPosterior> {
        let count = network.variables.len();
        ensure!(
            count <= MOST_VARIABLES,
            Refusal::TooWide(format!(
                "{count} continuous variables are more than {MOST_VARIABLES}"
            ))
        );
        let (mut means, mut noises) = prior(network)?;
        let before: Vec<_> = noises.column_iter().map(|column| column.norm_squared()).collect();
        for (variable, value) in
            observed.iter().map(|&(variable, value)| (variable as usize, value))
        {
            let direction = noises.column(variable).into_owned();
            let (variance, surprise) = (direction.norm_squared(), value - means[variable]);
            if variance > NEGLIGIBLE * before[variable] {
                let gains = noises.tr_mul(&direction) / variance;
                means.axpy(surprise, &gains, 1.0);
                noises.ger(-1.0, &direction, &gains, 1.0);
            } else {
                let slack = 1e-9 * (value.abs() + before[variable].sqrt());
                ensure!(surprise.abs() <= slack, Refusal::Impossible { query: 0 });
            }
            means[variable] = value;
            noises.column_mut(variable).fill(0.0);
        }
        let variances = noises.column_iter().map(|column| column.norm_squared()).collect();
        Ok(GaussianPosterior { means: means.iter().copied().collect(), variances })
    }
}

#[cfg(test)]
mod tests {
    use cosym_core::Names;
    use cosym_core::bayes::gaussian::GaussianVariable;
    use cosym_testing::shared;
    use serde_json::Value;

    use super::*;

    fn read(file: &Value) -> GaussianNet {
        let texts = |list: &Value| -> Vec<String> { serde_json::from_value(list.clone()).unwrap() };
        let names: Names = texts(&file["nodes"]).into_iter().collect();
        let variable = |name: &str| {
            let (table, parents) = (&file["cpds"][name], texts(&file["cpds"][name]["parents"]));
            let coefficient = |key: &str| table["coefficients"][key][0].as_f64().unwrap();
            GaussianVariable {
                weights: parents.iter().map(|parent| coefficient(parent)).collect(),
                parents: parents.iter().map(|parent| names.find(parent).unwrap()).collect(),
                intercept: coefficient("(Intercept)"),
                variance: table["variance"][0].as_f64().unwrap(),
            }
        };
        GaussianNet { variables: names.iter().map(variable).collect(), names }
    }

    /// The textbook's way: the whole covariance, and its Schur complement.
    fn dense(
        network: &GaussianNet,
        seen: &[usize],
        values: &DVector<f64>,
    ) -> (DVector<f64>, DVector<f64>) {
        let (count, variables) = (network.variables.len(), &network.variables);
        let mut arcs = DMatrix::<f64>::identity(count, count);
        for (child, variable) in variables.iter().enumerate() {
            variable
                .parents
                .iter()
                .zip(&variable.weights)
                .for_each(|(&parent, weight)| arcs[(child, parent as usize)] -= weight);
        }
        let (total, column) = (arcs.try_inverse().unwrap(), |of: fn(&GaussianVariable) -> f64| {
            DVector::from_iterator(count, variables.iter().map(of))
        });
        let means = &total * column(|variable| variable.intercept);
        let covariance = &total
            * DMatrix::from_diagonal(&column(|variable| variable.variance))
            * total.transpose();
        let gain = covariance.select_columns(seen)
            * covariance.select_rows(seen).select_columns(seen).try_inverse().unwrap();
        (
            &means + &gain * (values - means.select_rows(seen)),
            (&covariance - &gain * covariance.select_rows(seen)).diagonal(),
        )
    }

    #[test]
    fn it_agrees_with_dense_conditioning_on_ecoli70() {
        let Some(path) = shared("data/bayes/gaussian/ecoli70.json") else { return };
        let network = read(&std::fs::read_to_string(path).unwrap().parse().unwrap());
        for gap in [1, 2, 3, 7, 46] {
            let seen: Vec<_> = (0..network.variables.len()).rev().step_by(gap).collect();
            let values = DVector::from_fn(seen.len(), |row, _| 2.0 * (row as f64).sin());
            let observed: Vec<_> = seen
                .iter()
                .zip(&values)
                .map(|(&variable, &value)| (variable as u32, value))
                .collect();
            let ours = LinearGaussian.condition(&network, &observed, &Options::default()).unwrap();
            let (means, variances) = dense(&network, &seen, &values);
            assert!((means - DVector::from(ours.means)).amax() < 1e-9);
            assert!((variances - DVector::from(ours.variances)).amax() < 1e-9);
        }
    }

    #[test]
    fn evidence_that_contradicts_a_deterministic_variable_is_impossible() {
        let copy = GaussianVariable { parents: vec![0], weights: vec![0.3], ..Default::default() };
        let variables = vec![GaussianVariable { variance: 2.0, ..Default::default() }, copy];
        let network = GaussianNet { names: ["a", "b"].into_iter().collect(), variables };
        let condition =
            |b| LinearGaussian.condition(&network, &[(1, b), (0, 10.0)], &Options::default());
        assert_eq!(condition(3.0).unwrap().variances, [0.0, 0.0]);
        assert!(condition(3.1).unwrap_err().to_string().contains("impossible"));
    }
}
