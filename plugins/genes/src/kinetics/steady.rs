//! Steady states.
//!
//! Only genes from which a feedback loop can be reached need following through time, since which of
//! several steady states a loop ends in depends on the way there. Every other gene has the one
//! level that its regulators dictate, and is solved for directly, layer by layer.

use std::f64::consts::TAU;

use anyhow::{Result, ensure};
use cosym_core::solver::Change;
use itertools::{Itertools, izip};

use super::evolve::{Step, TOLERANCE};
use super::model::{Ask, Levels, Model};
use super::system::System;

/// At rest, no level would move by more than this within the longest lifetime.
const REST: f64 = 1e-7;

/// Motion is watched in windows of this many of the longest lifetimes. It counts as an oscillation
/// once a window keeps more than `UNDAMPED` of the speed in the one before, or after the last window.
const WINDOW: f64 = 60.0;
const MOST_WINDOWS: usize = 200;
const UNDAMPED: f64 = 0.9;

/// The bounds of the cap on a step, in shortest lifetimes. Longer steps would be stable only just,
/// and would keep the levels trembling.
const FIRST_STEP_CAP: f64 = 1.5;
const LEAST_STEP_CAP: f64 = 0.05;

/// A step below this share of the cap is too short to show that the levels rest.
const SHORT_STEP: f64 = 0.1;

/// Motion within this many of the integrator's tolerances may be its own error.
const NUMERICAL_NOISE: f64 = 1000.0;

/// A mean over time needs no more than this tolerance, and this cap on a step in shortest lifetimes.
const MEAN_TOLERANCE: f64 = 1e-3;
const MEAN_STEP_CAP: f64 = 2.5;

/// An oscillation plainly goes on if the levels travel this far in the second half of the time over
/// which their mean is taken, and at least this share as far as in the first.
const PLAIN_TRAVEL: f64 = 1.0;
const SUSTAINED: f64 = 0.85;

/// A gene oscillates if it moves at least this share as far as the gene that moves most.
const LEAST_TRAVEL: f64 = 0.01;

/// Newton's method: the relative change at which it ends, the level that counts as 0, and its limit.
const NEWTON_TOLERANCE: f64 = 1e-12;
const NEGLIGIBLE: f64 = 1e-15;
const MOST_NEWTON_ROUNDS: usize = 200;

/// Levels are kept this far above 0 while solving, where a power has no slope.
const LEAST: f64 = 1e-100;

pub(super) struct Settler<'a> {
    core: System<'a>,
    layers: Vec<System<'a>>,
    /// The shortest and the longest lifetime of any molecule.
    pub lifetimes: [f64; 2],
}

#[derive(Clone)]
pub(super) struct Settled {
    /// For genes that never rest, their mean over time.
    pub levels: Levels,
    pub oscillating: Vec<u32>,
    /// If some never rest, the levels at one moment.
    moment: Option<Levels>,
}

impl Settled {
    /// Levels that the network really passes through, to go on from.
    pub fn state(&self) -> &Levels {
        self.moment.as_ref().unwrap_or(&self.levels)
    }
}

impl<'a> Settler<'a> {
    pub fn new(model: &'a Model<'a>) -> Settler<'a> {
        let topology = &model.plant.topology;
        let regulators = crate::regulators(topology);
        let mut targets_left = regulators.reversed().iter().map(<[u32]>::len).collect_vec();
        let mut layer = (0..topology.nodes as u32)
            .filter(|&gene| targets_left[gene as usize] == 0)
            .collect_vec();
        let mut layers = Vec::new();
        while !layer.is_empty() {
            layers.push(System::new(model, layer.iter().copied()));
            let is_last_target = |&regulator: &u32| {
                targets_left[regulator as usize] -= 1;
                targets_left[regulator as usize] == 0
            };
            layer = layer
                .iter()
                .flat_map(|&gene| &regulators[gene])
                .copied()
                .filter(is_last_target)
                .collect();
        }
        layers.reverse();
        let mut core = System::new(
            model,
            (0..topology.nodes as u32).filter(|&gene| targets_left[gene as usize] > 0),
        );
        let slopes = layers.iter_mut().chain([&mut core]).flat_map(System::slopes_at_one);
        let lifetimes = slopes.filter(|&slope| slope < 0.0).map(|slope| -1.0 / slope).minmax();
        Settler { core, layers, lifetimes: lifetimes.into_option().unwrap_or((1.0, 1.0)).into() }
    }

    /// The steady state or the oscillation that the network reaches from its initial levels.
    pub fn wild_type(&self) -> Result<Settled> {
        self.settle(&self.core.model.initial_levels(), &[], true)
    }

    /// What becomes of the wild type after some changes.
    pub fn perturbed(&self, wild_type: &Settled, changes: &[Change]) -> Result<Settled> {
        let Some(moment) = &wild_type.moment else {
            return self.settle(&wild_type.levels, changes, false);
        };
        if changes.is_empty() {
            return Ok(wild_type.clone());
        }
        // Most changes leave the oscillation going, which is far quicker to see than that it ends.
        let (mean, goes_on) = self.average(moment.clone(), changes)?;
        if goes_on || !changes.iter().any(|change| self.core.has(change.site)) {
            Ok(mean)
        } else {
            self.settle(mean.state(), changes, true)
        }
    }

    /// The steady state after some changes. Unless `is_afresh`, `start` is that without them.
    fn settle(&self, start: &Levels, changes: &[Change], is_afresh: bool) -> Result<Settled> {
        let is_changed =
            |system: &System<'_>| is_afresh || changes.iter().any(|change| system.has(change.site));
        let mut settled = Settled { levels: start.clone(), oscillating: Vec::new(), moment: None };
        if is_changed(&self.core) {
            let mut core = self.core.changed(changes);
            if !self.relax(&mut core, &mut settled.levels)? {
                return Ok(self.average(settled.levels, changes)?.0);
            }
            core.balance(&mut settled.levels)?;
        }
        for layer in &self.layers {
            let has_moved =
                |&gene: &u32| settled.levels[1][gene as usize] != start[1][gene as usize];
            if is_changed(layer) || layer.regulators().iter().any(has_moved) {
                layer.changed(changes).balance(&mut settled.levels)?;
            }
        }
        Ok(settled)
    }

    /// Follows the core until it rests, and says whether it did.
    fn relax(&self, core: &mut System<'_>, levels: &mut Levels) -> Result<bool> {
        let [shortest, longest] = self.lifetimes;
        let (mut longest_step, mut before) = (FIRST_STEP_CAP * shortest, f64::INFINITY);
        for _ in 0..MOST_WINDOWS {
            let (mut speed, mut fastest) = (0.0, 0.0_f64);
            core.follow(
                levels,
                [WINDOW * longest, longest_step],
                TOLERANCE,
                |Step { length, from, to, .. }| {
                    speed = from.iter().zip(to).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
                        * longest
                        / length;
                    fastest = fastest.max(speed);
                    speed > REST || length < SHORT_STEP * longest_step
                },
            )?;
            if speed <= REST {
                return Ok(true);
            } else if fastest < NUMERICAL_NOISE * TOLERANCE * longest / shortest
                && fastest > UNDAMPED * before
            {
                longest_step = (longest_step / 2.0).max(LEAST_STEP_CAP * shortest);
            } else if fastest > UNDAMPED * before {
                break;
            }
            before = fastest;
        }
        Ok(false)
    }

    /// The mean levels of a network that does not rest and the genes that move, and whether they
    /// plainly go on moving.
    fn average(&self, mut levels: Levels, changes: &[Change]) -> Result<(Settled, bool)> {
        let model = self.core.model;
        let mut whole = System::new(model, 0..model.plant.nodes.len() as u32).changed(changes);
        let duration = WINDOW * self.lifetimes[1] / 2.0;
        let bounds = [duration, MEAN_STEP_CAP * self.lifetimes[0]];
        whole.follow(&mut levels, bounds, MEAN_TOLERANCE, |_| true)?;
        let mut means = vec![0.0; 2 * whole.genes().len()];
        let (mut travel, mut halves, mut weights) = (means.clone(), [0.0; 2], 0.0);
        whole.follow(
            &mut levels,
            bounds,
            MEAN_TOLERANCE,
            |Step { end, length, from, to, .. }| {
                // Hann's window keeps the parts of a period at either end from counting.
                let share = (end - length / 2.0) / duration;
                let weight = (1.0 - (TAU * share).cos()) * length;
                for (mean, travel, a, b) in izip!(&mut means, &mut travel, from, to) {
                    *mean += a.midpoint(*b) * weight;
                    *travel += (a - b).abs();
                    halves[usize::from(share > 0.5)] += (a - b).abs();
                }
                weights += weight;
                true
            },
        )?;
        means.iter_mut().for_each(|mean| *mean = (*mean / weights).max(0.0));
        let goes_on = halves[1] > PLAIN_TRAVEL.max(SUSTAINED * halves[0]);
        let moment = Some(levels.clone());
        whole.store(&means, &mut levels)?;
        let most = travel.iter().copied().fold(0.0, f64::max);
        let moving =
            whole.genes().iter().zip(travel).filter(|&(_, travel)| travel >= LEAST_TRAVEL * most);
        let mut oscillating = moving.map(|(&gene, _)| gene).sorted_unstable().collect_vec();
        if oscillating.is_empty() {
            oscillating.extend(self.core.genes().first());
        }
        Ok((Settled { levels, oscillating, moment }, goes_on))
    }
}

impl System<'_> {
    /// How each rate of change falls with its own level, when all levels are 1.
    pub fn slopes_at_one(&mut self) -> Vec<f64> {
        let ones = vec![1.0; self.genes().len()];
        let slopes = [Ask::Mrna, Ask::Protein].map(|ask| {
            let (mut rates, mut slopes) = (ones.clone(), ones.clone());
            self.ask(ask, [&ones, &ones], [&mut rates, &mut slopes]);
            slopes
        });
        slopes.concat()
    }

    /// Gives each gene the levels at which it would rest if its regulators did, by Newton's method.
    pub fn balance(&mut self, levels: &mut Levels) -> Result<()> {
        self.regulate(&levels[1]);
        let mut state = self.gather(levels);
        let (mrna, protein) = state.split_at_mut(self.genes().len());
        let (mut rates, mut slopes) = (mrna.to_vec(), mrna.to_vec());
        let mut improve = |system: &mut System<'_>, ask, own: &mut [f64], other: &[f64]| {
            own.iter_mut().for_each(|level| *level = level.max(LEAST));
            system.ask(ask, [own, other], [&mut rates, &mut slopes]);
            let mut has_moved = false;
            for (level, &rate, slope) in izip!(own, &rates, &slopes) {
                let next = if rate == 0.0 { *level } else { *level - rate / slope };
                let next = if next < NEGLIGIBLE { 0.0 } else { next };
                has_moved |= (next - *level).abs() > NEWTON_TOLERANCE * (1.0 + next);
                *level = next;
            }
            has_moved
        };
        let mut rounds = 0..MOST_NEWTON_ROUNDS;
        while improve(self, Ask::Mrna, mrna, protein) | improve(self, Ask::Protein, protein, mrna) {
            let genes = || self.model.plant.list(self.genes());
            ensure!(
                rounds.next().is_some(),
                "there is no steady state: some of {} grow without end",
                genes()
            );
        }
        self.store(&state, levels)
    }
}
