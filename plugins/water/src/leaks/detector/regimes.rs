//! What leaks and errors of the model do to the readings, in each way that the network is run.
//!
//! Periods with much the same flows form a regime, for which one snapshot stands. So the number of
//! solves does not grow with the length of the readings.

use anyhow::Result;
use cosym_core::{Seed, tasks};
use itertools::Itertools;
use nalgebra::{DMatrix, DVector};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::tracking::{Period, demand_effect, level_effects};
use crate::hydraulics::{Network, Reading, Simulator, Snapshot};

const MOST_REGIMES: usize = 16;
const CLUSTERING_ROUNDS: usize = 8;

/// How many networks with random errors stand for all that the real one might be.
const ENSEMBLE: usize = 96;

/// The standard deviations of the logarithms of each pipe's resistance and of each demand. The first
/// is that of a roughness that is 8% off.
const OWN_ERRORS: [f64; 2] = [0.15, 0.08];

/// The same for what all pipes have in common, and all demands.
const COMMON_ERRORS: [f64; 2] = [0.2, 0.1];

pub(super) struct Regimes<'a> {
    readings: &'a [Reading],
    /// Each regime's snapshot, solved.
    simulators: Vec<Simulator<'a>>,
    snapshots: Vec<Snapshot>,
    /// For each period, its regime.
    pub of_period: Vec<usize>,
}

/// Lloyd's k-means, from centres that lie far apart. Gives the period at the centre of each regime.
fn typical_periods(periods: &[Period]) -> Vec<&Period> {
    let mut centres = vec![periods[0].flows.clone()];
    let mut gaps = vec![f64::INFINITY; periods.len()];
    while centres.len() < MOST_REGIMES {
        for (gap, period) in gaps.iter_mut().zip(periods) {
            *gap = gap.min(period.flows.metric_distance(&centres[centres.len() - 1]));
        }
        let farthest = gaps.iter().position_max_by(|a, b| a.total_cmp(b));
        let Some(farthest) = farthest.filter(|&period| gaps[period] > 0.0) else { break };
        centres.push(periods[farthest].flows.clone());
    }
    for _ in 0..CLUSTERING_ROUNDS {
        let mut sums = vec![(DVector::zeros(centres[0].len()), 0.0); centres.len()];
        for Period { flows, .. } in periods {
            let (sum, count) = &mut sums[nearest(centres.iter(), flows)];
            *sum += flows;
            *count += 1.0;
        }
        centres =
            sums.into_iter().filter(|it| it.1 > 0.0).map(|(sum, count)| sum / count).collect();
    }
    let typical = centres.iter().map(|centre| nearest(periods.iter().map(|it| &it.flows), centre));
    typical.unique().map(|period| &periods[period]).collect()
}

fn nearest<'a>(all: impl Iterator<Item = &'a DVector<f64>>, point: &DVector<f64>) -> usize {
    all.map(|other| other.metric_distance(point)).position_min_by(f64::total_cmp).unwrap_or(0)
}

impl<'a> Regimes<'a> {
    pub fn new(
        network: &'a Network<'a>,
        readings: &'a [Reading],
        periods: &[Period],
    ) -> Result<Self> {
        let typical = typical_periods(periods);
        let solved = |period: &&Period| {
            let mut simulator = Simulator::new(network);
            simulator.restore(&period.snapshot)?;
            // Effects are small differences from this, so it gets one more iteration than it needs.
            simulator.settle().map(|_| simulator)
        };
        let regime = |period: &Period| nearest(typical.iter().map(|it| &it.flows), &period.flows);
        Ok(Regimes {
            readings,
            simulators: typical.iter().map(solved).try_collect()?,
            snapshots: typical.iter().map(|period| period.snapshot.clone()).collect(),
            of_period: periods.iter().map(regime).collect(),
        })
    }

    pub fn mean_demand(&self) -> f64 {
        let demands = self.simulators.iter().map(Simulator::total_demand).collect_vec();
        self.of_period.iter().map(|&regime| demands[regime]).sum::<f64>()
            / self.of_period.len() as f64
    }

    pub fn demand_effects(&self) -> Vec<DVector<f64>> {
        self.simulators.iter().map(|it| demand_effect(&mut it.clone(), self.readings)).collect()
    }

    /// For each tank, the mean effect of its level.
    pub fn level_effects(&self) -> Vec<DVector<f64>> {
        let all = self.simulators.iter().map(|it| level_effects(&mut it.clone(), self.readings));
        let (all, count) = (all.collect_vec(), self.simulators.len() as f64);
        let mean = |tank: usize| all.iter().map(|it| &it[tank]).sum::<DVector<f64>>() / count;
        (0..all[0].len()).map(mean).collect()
    }

    /// For each regime, a column for each junction: what a leak of `flow` there adds to the `running`
    /// ones, for each unit of its flow.
    pub fn signatures(
        &self,
        junctions: &[u32],
        flow: f64,
        running: &[(u32, f64)],
    ) -> Result<Vec<DMatrix<f64>>> {
        let all = tasks::map("simulating leaks", self.simulators.len(), |regime| {
            let mut simulator = self.simulators[regime].clone();
            running.iter().for_each(|&(node, flow)| simulator.draw_from(node, flow));
            if simulator.settle().is_err() {
                simulator = self.simulators[regime].clone();
            }
            let effect =
                |&node: &u32| simulator.effect_of(self.readings, |it| it.draw_from(node, flow));
            Ok(junctions.iter().flat_map(effect).collect_vec())
        })?;
        let matrix =
            |effects| DMatrix::from_vec(self.readings.len(), junctions.len(), effects) / flow;
        Ok(all.into_iter().map(matrix).collect())
    }

    /// For each regime, columns whose sum with standard normal weights is a likely error of the model.
    pub fn model_errors(&self, network: &Network<'_>, seed: Seed) -> Result<Vec<DMatrix<f64>>> {
        let members = tasks::map("simulating errors of the model", ENSEMBLE + 2, |member| {
            let rng = &mut seed.child(member as u64).rng();
            let mut factors = |kind: usize, count: usize| {
                let factor = |_| match member.checked_sub(ENSEMBLE) {
                    None => OWN_ERRORS[kind] * rng.sample::<f64, _>(StandardNormal),
                    Some(common) => COMMON_ERRORS[kind] * f64::from(common == kind),
                };
                (0..count).map(factor).map(f64::exp).collect_vec()
            };
            let mut simulator = self.simulators[0].clone();
            simulator.scale_resistances(&factors(0, network.edges.len()));
            simulator.demand_factors = factors(1, network.demands.len());
            let weight = if member < ENSEMBLE { (ENSEMBLE as f64).sqrt().recip() } else { 1.0 };
            let error = |(snapshot, model): (&Snapshot, &Simulator<'_>)| {
                let weight = weight * f64::from(simulator.restore(snapshot).is_ok());
                let pairs = simulator.read(self.readings).zip(model.read(self.readings));
                let error = |(real, modelled): (f64, f64)| weight * (real - modelled);
                pairs.map(error).map(|it| if it.is_finite() { it } else { 0.0 }).collect_vec()
            };
            Ok(self.snapshots.iter().zip(&self.simulators).map(error).collect_vec())
        })?;
        let of_regime = |regime: usize| {
            let error = |gauge: usize, member: usize| members[member][regime][gauge];
            DMatrix::from_fn(self.readings.len(), members.len(), error)
        };
        Ok((0..self.simulators.len()).map(of_regime).collect())
    }
}
