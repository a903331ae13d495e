//! How probable a scenario's residuals are, under each fault.
//!
//! They stray from the fault's signature by a multivariate Student's t, whose shape is learnt from
//! noisy runs.

use anyhow::{Context, Result};
use cosym_core::{Registry, Seed};
use itertools::Itertools;
use nalgebra::{DMatrix, DVector};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::signatures::{FaultDictionary, Signatures, size_of};
use crate::study::{Residuals, Study, Target};

/// Noisy runs, for each sensor, from which the errors of the signatures are learnt: the least and
/// the most. In between there is one for each candidate, so that a large network stays affordable.
const CALIBRATIONS_PER_SENSOR: [usize; 2] = [4, 24];
const FEWEST_CALIBRATIONS: usize = 200;

/// Few, as some errors are far out.
const DEGREES_OF_FREEDOM: f64 = 7.0;

/// Sizes come in steps, so the length of a signature is off by about this share.
const RELATIVE_ERROR: f64 = 0.04;

/// The share of the instruments' variance that is added to a learnt covariance: at least the first,
/// and the second for each residual that there is per run.
const LEAST_SHRINKAGE: f64 = 0.1;
const SHRINKAGE_PER_ENTRY: f64 = 2.0;

#[derive(Serialize, Deserialize)]
pub(super) struct Likelihood {
    /// Turns residuals so that their errors are independent and equally large.
    #[serde(with = "crate::stored_matrix")]
    whitening: DMatrix<f64>,
    dictionary: FaultDictionary,
    /// How many runs it was learnt from.
    pub runs: usize,
}

impl Likelihood {
    pub fn learn(
        study: &Study,
        registry: &Registry,
        signatures: &Signatures,
        seed: Seed,
    ) -> Result<Likelihood> {
        let errors = calibrate(study, registry, signatures, seed)?;
        let whitening = whitening(study, &errors)?;
        let dictionary =
            FaultDictionary::new(signatures, &whitening * signatures.matrix(|r| &r.by_window));
        Ok(Likelihood { whitening, dictionary, runs: errors.len() })
    }

    /// The logarithm of the likelihood without a fault, and those of each candidate at each size.
    pub fn of(&self, residuals: &Residuals) -> (f64, Vec<f64>) {
        let seen = &self.whitening * &residuals.by_window;
        let (seen_square, exponent) =
            (seen.norm_squared(), (DEGREES_OF_FREEDOM + seen.len() as f64) / 2.0);
        let density = |[product, square]: [f64; 2]| {
            let stretch = 1.0 + RELATIVE_ERROR.powi(2) * square;
            let excused = (RELATIVE_ERROR * (product - square)).powi(2) / stretch;
            let distance = (seen_square - 2.0 * product + square - excused).max(0.0);
            -0.5 * stretch.ln() - exponent * (1.0 + distance / DEGREES_OF_FREEDOM).ln()
        };
        (density([0.0; 2]), self.dictionary.compare(&seen).into_iter().map(density).collect())
    }
}

/// Simulates noisy faults anywhere, and gives how each differs from the nearest candidate's signature.
fn calibrate(
    study: &Study,
    registry: &Registry,
    signatures: &Signatures,
    seed: Seed,
) -> Result<Vec<DVector<f64>>> {
    let (defect, rng) = (signatures.kinds[signatures.main].defect, &mut seed.rng());
    let (targets, mut forest) = (study.targets(defect), study.layout.forest());
    let own = signatures.of_kind(signatures.main).map(|i| &signatures.candidates[i]).collect_vec();
    own.iter().for_each(|candidate| forest.add_root(study.vertex(candidate.target)));
    let nearest = |target: Target| {
        let root = forest.root_of(study.vertex(target));
        (own.iter().find(|c| c.target == target))
            .or_else(|| own.iter().find(|c| study.vertex(c.target) == root))
    };
    let [least, most] = CALIBRATIONS_PER_SENSOR.map(|runs| runs * study.sensors.len());
    let mut cases = Vec::new();
    for number in 0..own.len().clamp(least, most).max(FEWEST_CALIBRATIONS) {
        let incident =
            study.draw_incident(defect, targets[rng.random_range(0..targets.len())], rng)?;
        cases.push((vec![incident], Some(seed.child(number as u64))));
    }
    let outcomes = study.observe(registry, &cases)?;
    let solved = outcomes.iter().zip(&cases).filter(|(outcome, _)| outcome.failure.is_none());
    let errors = solved.filter_map(|(outcome, (incidents, _))| {
        let expected = nearest(incidents[0].target)?.by_window(size_of(&incidents[0].values));
        Some(study.residuals(&outcome.values).by_window - expected)
    });
    Ok(errors.collect())
}

/// The inverse of the Cholesky factor of the errors' covariance. A few runs underestimate it in some
/// directions, so the instruments' own variance is added in all: the fewer the runs, the more.
fn whitening(study: &Study, errors: &[DVector<f64>]) -> Result<DMatrix<f64>> {
    let (variances, runs) = (study.instrument_variances(), errors.len().max(1) as f64);
    let size = variances.len();
    let share = LEAST_SHRINKAGE + SHRINKAGE_PER_ENTRY * size as f64 / runs;
    let mut covariance = DMatrix::from_diagonal(&(variances * share));
    errors.iter().for_each(|error| covariance.syger(1.0 / runs, error, error, 1.0));
    let invert =
        |factor: DMatrix<f64>| factor.solve_lower_triangular(&DMatrix::identity(size, size));
    let inverse = covariance.cholesky().and_then(|factor| invert(factor.l()));
    inverse.context("the sensors' errors are too large to learn from; try less noise")
}
