//! The noise in the residuals, learnt from how they change from one period to the next, and from how
//! their means wander.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use itertools::Itertools;
use nalgebra::{DMatrix, DVector};

use super::tracking::Period;
use crate::hydraulics::DAY;

/// Noise that lasts is looked for in the means of so many parts of a day.
const BLOCKS_A_DAY: u64 = 3;

/// The median of the square of a standard normal variable.
const MEDIAN_SQUARE: f64 = 0.455;

/// Blocks show only a part of the noise that lasts for some hours. The whole is about this many times that.
const UNSEEN_WANDER: f64 = 2.5;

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

/// The changes between the means of blocks that are `lag` apart, scaled to be of size 1 for white noise.
fn block_changes(blocks: &BTreeMap<u64, (f64, DVector<f64>)>, lag: u64) -> Vec<DVector<f64>> {
    let change = |(block, (weight, sum)): (&u64, &(f64, DVector<f64>))| {
        let (later_weight, later_sum) = blocks.get(&(block + lag))?;
        Some(
            (later_sum / *later_weight - sum / *weight)
                / (weight.recip() + later_weight.recip()).sqrt(),
        )
    };
    blocks.iter().filter_map(change).collect()
}

/// Demands stay off for hours, so in some directions a mean is less sure than the changes from one period
/// to the next suggest. This shrinks those directions of a `whitening`.
fn allow_for_wander(whitening: DMatrix<f64>, periods: &[Period], weights: &[f64]) -> DMatrix<f64> {
    let (gauges, mut blocks) = (whitening.nrows(), BTreeMap::new());
    for (period, &weight) in periods.iter().zip(weights) {
        let block = blocks
            .entry(period.time * BLOCKS_A_DAY / DAY)
            .or_insert_with(|| (0.0, DVector::zeros(gauges)));
        block.0 += weight;
        block.1.gemv(weight, &whitening, &period.residual, 1.0);
    }
    // A leak's start spoils few of the first kind, and a daily error of the model none of the second.
    let changes = [1, BLOCKS_A_DAY].map(|lag| block_changes(&blocks, lag));
    if changes.iter().any(|it| it.len() < 2 * BLOCKS_A_DAY as usize) {
        return whitening;
    }
    let mut scatter = DMatrix::zeros(gauges, gauges);
    changes[0].iter().for_each(|it| scatter.ger(it.norm_squared().max(1.0).recip(), it, it, 1.0));
    let mut directions = scatter.symmetric_eigen().eigenvectors;
    // The greatest variance that white noise shows in so few samples, by Marchenko and Pastur.
    let by_chance = (1.0 + (gauges as f64 / changes[1].len() as f64).sqrt()).powi(2);
    for mut direction in directions.column_iter_mut() {
        let variance = |all: &Vec<DVector<f64>>| {
            median(&all.iter().map(|it| direction.dot(it).powi(2)).collect_vec()) / MEDIAN_SQUARE
        };
        let excess = changes.iter().map(variance).fold(f64::MAX, f64::min) / by_chance - 1.0;
        direction /= (1.0 + UNSEEN_WANDER * excess.max(0.0)).sqrt();
    }
    directions.tr_mul(&whitening)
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
        let weights = periods.iter().enumerate().map(weight).collect_vec();
        Ok(Noise {
            whitening: allow_for_wander(whitening(covariance)?, periods, &weights),
            weights,
        })
    }
}
