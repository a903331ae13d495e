//! The residuals and all that could explain them, in units of the noise.

use std::ops::Range;

use anyhow::Result;
use cosym_core::Seed;
use itertools::{Itertools, izip};
use nalgebra::{DMatrix, DVector};

use super::noise::{Noise, fill_gaps};
use super::regimes::Regimes;
use super::tracking::Period;
use super::window::side_by_side;
use super::{Gauges, typical_leak};
use crate::hydraulics::Network;

/// So many leaks with unlike signatures stand for all.
const REPRESENTATIVES: usize = 32;

/// The share of the model's error at a gauge that no member of the ensemble may have.
const UNSAMPLED_ERROR: f64 = 0.3;

pub(super) struct Observed {
    pub time: u64,
    pub regime: usize,
    pub weight: f64,
    pub residual: DVector<f64>,
    pub whitened: DVector<f64>,
    /// The gauges that read nothing.
    pub gaps: Vec<usize>,
}

/// Whitened effects in one regime, a column for each.
pub(super) struct Effects {
    pub errors: DMatrix<f64>,
    pub demand: DMatrix<f64>,
    /// Those of the representative leaks.
    pub earlier_leaks: DMatrix<f64>,
}

pub(super) struct Residuals {
    pub periods: Vec<Observed>,
    pub regimes: Vec<Effects>,
    pub whitening: DMatrix<f64>,
    pub scales: DVector<f64>,
    /// The standard deviation of the model's error at each gauge.
    pub model_error: DVector<f64>,
    /// The junctions at which leaks are looked for, and the flow of the leaks that were simulated there.
    pub candidates: Vec<u32>,
    pub typical_leak: f64,
    /// For each regime, a column for each candidate and then for a jump of each gauge.
    pub signatures: Vec<DMatrix<f64>>,
    /// For each candidate, its mean signature in the gauges' own units.
    pub mean_signatures: DMatrix<f64>,
    /// Rows of length 1 along which a change is looked for.
    pub directions: DMatrix<f64>,
    pub representatives: Vec<usize>,
}

/// Columns that point in unlike directions, either way. All have length 1 or 0.
fn unlike(directions: &DMatrix<f64>) -> Vec<usize> {
    let mut likeness = directions.column_iter().map(|it| 1.0 - it.norm()).collect_vec();
    let next = |_| {
        let column = likeness.iter().position_min_by(|a, b| a.total_cmp(b))?;
        let cosines = directions.tr_mul(&directions.column(column));
        likeness.iter_mut().zip(&cosines).for_each(|(it, cosine)| *it = it.max(cosine.abs()));
        Some(column)
    };
    (0..REPRESENTATIVES).filter_map(next).unique().collect()
}

impl Residuals {
    pub fn new(
        network: &Network<'_>,
        gauges: &Gauges,
        mut periods: Vec<Period>,
        regimes: &Regimes<'_>,
        candidates: Vec<u32>,
        seed: Seed,
    ) -> Result<Residuals> {
        let gaps = fill_gaps(&mut periods);
        let Noise { whitening, weights } =
            Noise::learn(&periods, &gauges.scales, &regimes.level_effects())?;
        let typical_leak = typical_leak(regimes.mean_demand());
        let leaks = regimes.signatures(&candidates, typical_leak, &[])?;
        let (errors, demands) = (regimes.model_errors(network, seed)?, regimes.demand_effects());
        let count = leaks.len() as f64;
        let mean_signatures = leaks.iter().sum::<DMatrix<f64>>() / count;

        // A change of all demands is no sign of a leak.
        let demand = &whitening * demands.iter().sum::<DVector<f64>>();
        let demand = demand.try_normalize(0.0).unwrap_or(demand);
        let mut directions = side_by_side(&[&(&whitening * &mean_signatures), &whitening]);
        directions -= &demand * demand.tr_mul(&directions);
        directions.column_iter_mut().for_each(|mut it| _ = it.try_normalize_mut(0.0));
        let representatives = unlike(&directions.columns(0, candidates.len()).into_owned());
        let watched = representatives.iter().copied().chain(candidates.len()..directions.ncols());

        let spread = |errors: &DMatrix<f64>| errors.map(|it| it * it).column_sum().map(f64::sqrt);
        let effects = |(errors, demand, leaks): (&DMatrix<f64>, &DVector<f64>, &DMatrix<f64>)| {
            let unsampled = DMatrix::from_diagonal(&spread(errors)) * UNSAMPLED_ERROR;
            Effects {
                errors: &whitening * side_by_side(&[errors, &unsampled]),
                demand: DMatrix::from_columns(&[&whitening * demand]),
                earlier_leaks: &whitening * leaks.select_columns(&representatives) * typical_leak,
            }
        };
        let observed =
            |(period, &regime, weight, gaps): (Period, &usize, f64, Vec<usize>)| Observed {
                time: period.time,
                regime,
                weight,
                whitened: &whitening * &period.residual,
                residual: period.residual,
                gaps,
            };
        Ok(Residuals {
            periods: izip!(periods, &regimes.of_period, weights, gaps).map(observed).collect(),
            regimes: izip!(&errors, &demands, &leaks).map(effects).collect(),
            scales: gauges.scales.clone(),
            model_error: errors.iter().map(spread).sum::<DVector<f64>>() / count,
            signatures: leaks
                .iter()
                .map(|it| side_by_side(&[&(&whitening * it), &whitening]))
                .collect(),
            directions: directions.select_columns(&watched.collect_vec()).transpose(),
            whitening,
            candidates,
            typical_leak,
            mean_signatures,
            representatives,
        })
    }

    /// The mean residual of some periods, in the gauges' own units.
    pub fn mean(&self, periods: Range<usize>) -> DVector<f64> {
        let (mut sum, mut weight) = (DVector::zeros(self.scales.len()), f64::MIN_POSITIVE);
        for period in &self.periods[periods] {
            sum.axpy(period.weight, &period.residual, 1.0);
            weight += period.weight;
        }
        sum / weight
    }

    /// Those of the periods `within` that lie up to so many seconds before a moment, and after it.
    pub fn around(
        &self,
        moment: usize,
        [before, after]: [u64; 2],
        within: &Range<usize>,
    ) -> Range<usize> {
        let time = self.periods[moment].time;
        let first_from = |time: u64| self.periods.partition_point(|period| period.time < time);
        let start = first_from(time.saturating_sub(before)).min(moment.saturating_sub(1));
        start.max(within.start)..first_from(time + after).min(within.end)
    }
}
