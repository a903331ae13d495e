//! The Bayesian network of a rule model, and its learning from sweeps: steps three and four.

use anyhow::{Context, Result, ensure};
use cosym_core::bayes::gaussian::{GaussianNet, GaussianVariable};
use itertools::Itertools;
use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

/// How much a sweep counts beside the one after it, which was made closer to the answer.
const MEMORY: f64 = 0.6;
/// The sd of a weight before any data. It keeps a regression on few points solvable.
const WEIGHT_SD: f64 = 3.0;

/// The structure of Definition 1: a parameter and a throughput for each rule, an edge from the one to
/// the other, and an edge between the throughputs of rules that enable or disable each other.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Network {
    /// The rules that are trained.
    pub rules: Vec<String>,
    /// The edges between throughputs, each from the earlier rule to the later.
    pub links: Vec<[usize; 2]>,
    /// The observables and stop outcomes that are matched too. Each depends on all parameters.
    pub matched: Vec<String>,
    /// Whether every parameter also has an edge to every other rule's throughput. Without those, no
    /// parameter can move the throughput of an earlier rule.
    pub is_widened: bool,
}

/// Runs of the abstract model at one value of its parameters.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Measurement {
    /// The logarithm of each rule's parameter.
    pub parameters: Vec<f64>,
    /// For each rule, the logarithm of its throughput over the concrete one; then for each matched
    /// figure, its difference from the concrete one.
    pub deviations: Vec<f64>,
    /// The standard error of each deviation, from the abstract runs.
    pub errors: Vec<f64>,
    /// How many runs were made.
    pub runs: usize,
}

/// Points that are scattered around one.
pub type Sweep = Vec<Measurement>;

impl Measurement {
    fn value(&self, variable: usize) -> f64 {
        self.parameters
            .get(variable)
            .copied()
            .unwrap_or_else(|| self.deviations[variable - self.parameters.len()])
    }
}

impl Network {
    /// The names of the variables: the parameters, the throughputs, and what else is matched.
    pub fn variables(&self) -> Vec<String> {
        let of_rules = ["parameter", "throughput"].into_iter().cartesian_product(&self.rules);
        let of_rules = of_rules.map(|(what, rule)| format!("{what} of {rule}"));
        of_rules.chain(self.matched.iter().map(|name| format!("mean of {name}"))).collect()
    }

    /// The parents of a variable.
    pub fn parents(&self, variable: usize) -> Vec<usize> {
        let count = self.rules.len();
        let Some(rule) = variable.checked_sub(count) else { return Vec::new() };
        let parameters =
            (0..count).filter(|&other| other == rule || self.is_widened || rule >= count);
        parameters
            .chain(self.links.iter().filter(|link| link[1] == rule).map(|link| count + link[0]))
            .collect()
    }

    /// A linear Gaussian network around `centre`. Its slopes come from the sweeps, of which the last
    /// counts most, and its means and noise are those of the centre's own runs. Each parameter has
    /// its value at the centre as its mean, and variance 1.
    pub fn learn(&self, sweeps: &[Sweep], centre: &Measurement) -> Result<GaussianNet> {
        let (names, count) = (self.variables(), self.rules.len());
        let fits = |point: &Measurement| {
            point.parameters.len() == count && count + point.deviations.len() == names.len()
        };
        ensure!(
            sweeps.iter().flatten().chain([centre]).all(fits),
            "the points are not of this network"
        );
        ensure!(
            self.links.iter().all(|&[from, to]| from < to && to < count),
            "a link must lead to a later rule"
        );
        ensure!(sweeps.iter().any(|sweep| sweep.len() > 1), "there is no sweep to learn from");
        let rows = sweeps.iter().rev().zip(0..).flat_map(|(sweep, age)| {
            let mean = |variable| {
                sweep.iter().map(|point| point.value(variable)).sum::<f64>() / sweep.len() as f64
            };
            let (means, decay) = ((0..names.len()).map(mean).collect_vec(), MEMORY.powi(age));
            let row = |point: &Measurement| {
                let weight = (decay * point.runs as f64 / centre.runs as f64).sqrt();
                (
                    decay,
                    means
                        .iter()
                        .enumerate()
                        .map(|(v, mean)| weight * (point.value(v) - mean))
                        .collect_vec(),
                )
            };
            sweep.iter().map(row).collect_vec()
        });
        let (decays, rows): (Vec<f64>, Vec<_>) = rows.unzip();
        let data = DMatrix::from_fn(rows.len(), names.len(), |row, variable| rows[row][variable]);
        let (products, points) = (data.tr_mul(&data), decays.iter().sum());
        let variables = (0..names.len())
            .map(|variable| self.regress(variable, &products, points, centre))
            .try_collect()?;
        Ok(GaussianNet { names: names.iter().collect(), variables })
    }

    /// Least squares of one variable on its parents, from the sums of products over `points` points.
    fn regress(
        &self,
        variable: usize,
        products: &DMatrix<f64>,
        points: f64,
        centre: &Measurement,
    ) -> Result<GaussianVariable> {
        let parents = self.parents(variable);
        if parents.is_empty() {
            return Ok(GaussianVariable {
                intercept: centre.value(variable),
                variance: 1.0,
                ..Default::default()
            });
        }
        let own = products[(variable, variable)];
        let noise =
            centre.errors.get(variable - self.rules.len()).map_or(0.0, |error| error * error);
        let ridge = DMatrix::identity(parents.len(), parents.len())
            * (noise / WEIGHT_SD.powi(2) + 1e-9 * own + 1e-30);
        let among = products.select_rows(&parents).select_columns(&parents) + ridge;
        let with = DVector::from_iterator(
            parents.len(),
            parents.iter().map(|&parent| products[(parent, variable)]),
        );
        let weights = among.lu().solve(&with).context("the sweeps do not vary the parameters")?;
        let explained: f64 = parents
            .iter()
            .zip(&weights)
            .map(|(&parent, weight)| weight * centre.value(parent))
            .sum();
        Ok(GaussianVariable {
            variance: (own - weights.dot(&with)).max(0.0)
                / (points - parents.len() as f64).max(1.0),
            intercept: centre.value(variable) - explained,
            weights: weights.iter().copied().collect(),
            parents: parents.into_iter().map(|parent| parent as u32).collect(),
        })
    }
}
