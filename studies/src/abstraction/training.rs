//! Training: sweeps, learning and inference, round by round.

use anyhow::Result;
use cosym_core::Seed;
use cosym_core::progress::Progress;
use cosym_core::rewriting::Model;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::precision::{affordable_runs, root_mean_square};
use super::search::events_of;
use super::{Analysis, Inference, Measurement, Network, Sweep};

/// The most that one round moves the logarithm of a parameter.
const LONGEST_STEP: f64 = 0.8;
const MOST_ROUNDS: usize = 24;
/// Training ends after so many rounds that came no closer.
const PATIENCE: usize = 5;
const FEWEST_RUNS: usize = 4;

/// Training takes at most the effort of so many measurements, but may always make so many runs.
const MOST_EFFORT: f64 = 3.0;
const ALWAYS_AFFORDABLE: usize = 400;
/// One point takes at most one in so many of the runs that are left.
const POINT_DIVISOR: usize = 5;
/// No round starts with less than one in so many of the budget's runs.
const RESERVE_DIVISOR: usize = 8;

/// The noise at a point is to be so many times smaller than its error, or else than the goal.
const ERROR_OVER_NOISE: f64 = 4.0;
const GOAL_OVER_NOISE: f64 = 3.0;
/// With no more noise than this share of the goal, an error within the noise ends training.
const QUIET_SHARE: f64 = 0.6;
/// The error that is expected of the first estimates, and what a round is expected to divide it by.
const FIRST_ERROR: f64 = 0.2;
const EXPECTED_GAIN: f64 = 1.3;
/// A round has come closer if its error is below this share of the least so far.
const CLOSER: f64 = 0.9;
/// What a step's length is multiplied by after a round that was no setback.
const STEP_GROWTH: f64 = 1.5;

/// A sweep has so many points for each rule, and so many more.
const POINTS_PER_RULE: usize = 4;
const EXTRA_POINTS: usize = 8;
/// A sweep has, in all, the runs that one point needs to see an error in this range.
const FINEST_SWEEP: f64 = 0.09;
const COARSEST_SWEEP: f64 = 0.13;

/// What training may spend, and what it aims at beside the throughputs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TrainingPlan {
    /// The most abstract runs.
    pub budget: usize,
    /// Observables and stop outcomes to match too.
    pub matched: Vec<String>,
    /// Keeps to the edges of Definition 1.
    pub narrow: bool,
    /// The logarithms of the parameters to start from, if not from the first estimates.
    pub from: Option<Vec<f64>>,
    /// The inference backend, if it is not to be chosen by its abilities.
    pub backend: Option<String>,
}

impl Default for TrainingPlan {
    fn default() -> TrainingPlan {
        TrainingPlan {
            budget: 38_000,
            matched: Vec::new(),
            narrow: false,
            from: None,
            backend: None,
        }
    }
}

/// One visited value of the parameters.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Round {
    /// What was measured there.
    pub point: Measurement,
    /// The root mean square of its deviations.
    pub error: f64,
    /// What that would be from sampling noise alone.
    pub noise: f64,
    /// The abstract runs spent up to here.
    pub runs: usize,
}

/// The course and the result of training.
#[derive(Clone, Debug, Serialize)]
pub struct Training {
    /// The abstract model with the best parameters.
    #[serde(skip)]
    pub model: Model,
    /// The network that was learnt and conditioned.
    pub network: Network,
    /// The visited points.
    pub rounds: Vec<Round>,
    /// The number of the round that is kept.
    pub best: usize,
    /// The abstract runs spent.
    pub runs: usize,
    /// Why it ended: `noise`, `stalled`, `budget`, or `effort` if further runs would have had too many
    /// events. A model that needed none is `exact` or `learned`.
    pub ending: &'static str,
}

impl Training {
    pub(super) fn none(model: &Model, ending: &'static str) -> Training {
        let (model, network) = (model.clone(), Network::default());
        Training { model, network, rounds: Vec::new(), best: 0, runs: 0, ending }
    }
}

impl Analysis {
    /// Sweeps, learns and infers, until the error is within sampling noise or the budget is spent.
    pub fn train(
        &self,
        plan: &TrainingPlan,
        inference: Inference<'_>,
        seed: Seed,
    ) -> Result<Training> {
        let network = self.network(plan)?;
        let mut training = Training { network, ..Training::none(&self.model, "exact") };
        if !training.network.rules.is_empty() {
            let from =
                plan.from.clone().map_or_else(|| self.first_estimates(&training.network), Ok)?;
            training.ending =
                Trainer::new(self, plan, &mut training)?.run(from.clone(), inference, seed)?;
            let best =
                training.rounds.get(training.best).map_or(&from, |best| &best.point.parameters);
            training.model = self.model_at(&training.network, best)?;
        }
        Ok(training)
    }
}

struct Trainer<'a> {
    analysis: &'a Analysis,
    training: &'a mut Training,
    budget: usize,
    /// What has set the budget.
    limit: &'static str,
    /// The root mean square of the deviations' noise in the reference runs.
    reference_noise: f64,
    sweeps: Vec<Sweep>,
    /// In runs of the budget.
    progress: Progress,
}

impl<'a> Trainer<'a> {
    fn new(
        analysis: &'a Analysis,
        plan: &TrainingPlan,
        training: &'a mut Training,
    ) -> Result<Trainer<'a>> {
        let noises = analysis
            .deviations(&training.network, None)?
            .iter()
            .map(|noise| noise.error)
            .collect_vec();
        let events = events_of(&analysis.projection, &analysis.reference);
        let affordable = affordable_runs(events, MOST_EFFORT).max(ALWAYS_AFFORDABLE);
        let budget = plan.budget.min(affordable);
        Ok(Trainer {
            analysis,
            training,
            budget,
            limit: if budget < plan.budget { "effort" } else { "budget" },
            reference_noise: root_mean_square(&noises),
            sweeps: Vec::new(),
            progress: Progress::start("training", budget),
        })
    }

    fn left(&self) -> usize {
        self.budget.saturating_sub(self.training.runs)
    }

    /// The runs at a point that make its noise small beside `error`, or else beside the goal.
    fn runs_to_see(&self, error: f64) -> usize {
        let noise = (error / ERROR_OVER_NOISE).max(self.analysis.precision.goal / GOAL_OVER_NOISE);
        let runs = (self.reference_noise / noise).powi(2) * self.analysis.reference.runs() as f64;
        (runs as usize).min(self.left() / POINT_DIVISOR).max(FEWEST_RUNS)
    }

    fn visit(&mut self, place: Vec<f64>, runs: usize, seed: Seed) -> Result<Round> {
        let training = &mut *self.training;
        let point = self.analysis.measure(&training.network, vec![place], runs, seed)?.remove(0);
        training.runs += runs;
        self.progress.advance(runs);
        let (error, noise) = (root_mean_square(&point.deviations), root_mean_square(&point.errors));
        let round =
            Round { point, error, noise: noise.hypot(self.reference_noise), runs: training.runs };
        // An earlier point may only look better by luck, and a later one has more data behind it.
        if training.rounds.get(training.best).is_none_or(|best| error < best.error + best.noise) {
            training.best = training.rounds.len();
        }
        training.rounds.push(round.clone());
        Ok(round)
    }

    fn run(
        mut self,
        mut place: Vec<f64>,
        inference: Inference<'_>,
        seed: Seed,
    ) -> Result<&'static str> {
        let (analysis, network) = (self.analysis, self.training.network.clone());
        let (points, errors) = (
            POINTS_PER_RULE * network.rules.len() + EXTRA_POINTS,
            analysis.target_errors(&network)?,
        );
        let (mut runs, mut step) = (self.runs_to_see(FIRST_ERROR), LONGEST_STEP);
        let (mut least_error, mut last_gain) = (f64::INFINITY, 0);
        for number in 0..if runs <= self.budget { MOST_ROUNDS } else { 0 } {
            let latest = self.visit(place, runs, seed.child(2 * number as u64))?;
            let best = self.training.rounds[self.training.best].clone();
            if latest.error < CLOSER * least_error {
                (least_error, last_gain) = (latest.error, number);
            }
            if latest.error <= latest.noise
                && (latest.noise <= QUIET_SHARE * analysis.precision.goal
                    || runs >= self.runs_to_see(0.0))
            {
                self.training.best = number;
                return Ok("noise");
            } else if number >= last_gain + PATIENCE {
                return Ok("stalled");
            }
            let is_setback = latest.error > best.error + 2.0 * latest.noise;
            let centre = if is_setback { best } else { latest };
            step = if is_setback { step / 2.0 } else { LONGEST_STEP.min(step * STEP_GROWTH) };
            runs = self.runs_to_see(if centre.error <= centre.noise {
                0.0
            } else {
                centre.error / EXPECTED_GAIN
            });
            let each =
                self.runs_to_see(centre.error.clamp(FINEST_SWEEP, COARSEST_SWEEP)).div_ceil(points);
            if points * each + runs > self.left() || self.left() < self.budget / RESERVE_DIVISOR {
                break;
            }
            self.sweeps.push(analysis.sweep(
                &network,
                &centre.point.parameters,
                points,
                each,
                seed.child(2 * number as u64 + 1),
            )?);
            self.training.runs += points * each;
            self.progress.advance(points * each);
            place = inference.parameters(
                &network.learn(&self.sweeps, &centre.point)?,
                &errors,
                step,
            )?;
        }
        Ok(self.limit)
    }
}
