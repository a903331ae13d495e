//! The part of the residuals that changes from one period to the next, learnt from the readings.

use anyhow::{Context, Result};
use itertools::Itertools;
use nalgebra::{DMatrix, DVector};

use super::tracking::Period;

/// No gauge is taken to be finer than this share of its scale.
pub(super) const RESOLUTION: f64 = 0.04;

/// A change whose square is this many times the median one is no noise.
const OUTLYING: f64 = 4.0;

/// Tracking has moved the tanks' levels to fit, so what looks like so many metres of level says nothing.
const FREE_LEVEL: f64 = 3.0;

/// A gap is filled with the mean of this many periods before it.
const FILLING: usize = 24;

/// Fills the gaps in the residuals. Gives, for each period, the gauges that had one.
pub(super) fn fill_gaps(periods: &mut [Period]) -> Vec<Vec<usize>> {
    let mut gaps = vec![Vec::new(); periods.len()];
    for gauge in 0..periods[0].residual.len() {
        let known =
            periods.iter().map(|it| it.residual[gauge]).filter(|it| !it.is_nan()).collect_vec();
        let mut seen = 0_usize;
        for (period, gaps) in periods.iter_mut().zip(&mut gaps) {
            if period.residual[gauge].is_nan() {
                let recent =
                    &known[seen.saturating_sub(FILLING)..seen.max(FILLING).min(known.len())];
                period.residual[gauge] = recent.iter().sum::<f64>() / recent.len().max(1) as f64;
                gaps.push(gauge);
            } else {
                seen += 1;
            }
        }
    }
    gaps
}

fn median(values: &[f64]) -> f64 {
    values.iter().copied().sorted_by(f64::total_cmp).nth(values.len() / 2).unwrap_or(0.0)
}

/// The covariance of the columns, with its correlations shrunk as by Schäfer and Strimmer (2005).
fn shrunk_covariance(samples: &DMatrix<f64>, floor: &DVector<f64>) -> DMatrix<f64> {
    let (gauges, count) = (samples.nrows(), samples.ncols().max(1) as f64);
    let covariance = samples * samples.transpose() / count + DMatrix::from_diagonal(floor);
    let variances = covariance.diagonal();
    let pairs = (0..gauges).tuple_combinations();
    let squares = pairs.map(|(a, b)| covariance[(a, b)].powi(2) / (variances[a] * variances[b]));
    let by_chance = squares.clone().count() as f64 / count;
    let share = (by_chance / squares.sum::<f64>()).max(gauges as f64 / count / 4.0).min(1.0);
    covariance * (1.0 - share) + DMatrix::from_diagonal(&variances) * share
}

/// The inverse of a covariance's Cholesky factor, which makes such noise independent and of size 1.
pub(super) fn whitening(covariance: DMatrix<f64>) -> Result<DMatrix<f64>> {
    let identity = DMatrix::identity(covariance.nrows(), covariance.nrows());
    let inverse = covariance.cholesky().and_then(|it| it.l().solve_lower_triangular(&identity));
    inverse.context("the readings are too far from the model to compare; check their units")
}

pub(super) struct Noise {
    pub whitening: DMatrix<f64>,
    /// For each period, how much it counts: less if it has few readings, or is a spike.
    pub weights: Vec<f64>,
}

impl Noise {
    pub fn learn(
        periods: &[Period],
        scales: &DVector<f64>,
        level_effects: &[DVector<f64>],
    ) -> Result<Noise> {
        let change = |(a, b): (&Period, &Period)| (&b.residual - &a.residual) / 2_f64.sqrt();
        let changes =
            DMatrix::from_columns(&periods.iter().tuple_windows().map(change).collect_vec());
        let floor = scales.map(|scale| (RESOLUTION * scale).powi(2));
        // Medians first, as one wild reading would make its gauge seem useless.
        let typical =
            |gauge: usize, _| median(&changes.row(gauge).iter().map(|it| it * it).collect_vec());
        let mut covariance =
            DMatrix::from_diagonal(&(DVector::from_fn(floor.len(), typical) + &floor));
        let mut excesses = Vec::new();
        for _ in 0..3 {
            let whitened = whitening(covariance)? * &changes;
            let squares = whitened.column_iter().map(|it| it.norm_squared()).collect_vec();
            let limit = OUTLYING * median(&squares).max(1.0);
            excesses = squares.iter().map(|square| (square / limit).max(1.0)).collect();
            let mut tamed = changes.clone();
            tamed.column_iter_mut().zip(&excesses).for_each(|(mut it, excess)| it /= excess.sqrt());
            covariance = shrunk_covariance(&tamed, &floor);
        }
        level_effects.iter().for_each(|it| covariance.ger(FREE_LEVEL.powi(2), it, it, 1.0));
        let usual = median(&periods.iter().map(|it| it.readings as f64).collect_vec());
        let weight = |(place, period): (usize, &Period)| {
            let beside = &excesses[place.saturating_sub(1)..excesses.len().min(place + 1)];
            (period.readings as f64 / usual).min(1.0)
                / beside.iter().copied().fold(f64::MAX, f64::min)
        };
        let weights = periods.iter().enumerate().map(weight).collect();
        Ok(Noise { whitening: whitening(covariance)?, weights })
    }
}
