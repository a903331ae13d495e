//! The search for the fastest abstract model that holds.
//!
//! Candidates are tried in the order of their events: first with every hidden count averaged out, then
//! with levels of the counts that matter, then with ever more counts kept. Only counted events and runs
//! decide, never a clock.

use std::sync::Arc;

use anyhow::Result;
use cosym_core::Seed;
use cosym_core::rewriting::Model;
use itertools::Itertools;

use super::comparison::Verdict;
use super::learning::{Detail, Learner, Learnt, Level, with_levels};
use super::precision::FEWEST_RUNS;
use super::ranges::model_at;
use super::reference::{Point, Reference};
use super::{
    AbstractionPlan, Analysis, Choices, Figure, Inference, Precision, Projection, RefinementStep,
    Training, TrainingPlan, Validation,
};
use crate::simulation::{Experiment, Statistics};

/// The concrete events that an effort of 1 stands for, and the most runs.
pub(super) const EVENTS: f64 = 8e7;
const MOST_RUNS: f64 = 60_000.0;
/// A candidate first gets this share of them, but at most so many runs.
const FIRST_SHARE: f64 = 0.125;
const MOST_FIRST_RUNS: usize = 1500;
/// While the verdict is open, the runs grow by this factor.
const GROWTH: usize = 3;
/// No further runs are made once every interval is within this share of the tolerance.
const COMFORTABLE: f64 = 0.7;
/// Shares of the tolerance. With an error above these that chance does not explain, a model is trained,
/// a finer one is tried, it is given up unless it holds, and it is not trained after all.
const TRAINED_ABOVE: f64 = 0.25;
const REFINED_ABOVE: f64 = 0.4;
const REJECTED_ABOVE: f64 = 0.8;
const HOPELESS_ABOVE: f64 = 8.0;
/// An event costs about so many times as much if rates read counts of neighbours or totals.
const COST_OF_COUNTING: f64 = 2.0;
/// A projection is passed over if a finer one has no more than this factor of its events.
const NEGLIGIBLE_COST: f64 = 1.1;
/// Levels are tried, in these numbers, where the next count would multiply the events by so much.
const LEVELS: [usize; 2] = [4, 10];
const ROOM_FOR_LEVELS: f64 = 3.0;
/// An abstract model makes up to so many runs for each concrete one, within this share of their events.
const MOST_RUNS_PER_CONCRETE: f64 = 5.0;
const CHECKING_SHARE: f64 = 0.2;
/// One training takes at most one in so many of the budget's runs.
const TRAINING_DIVISOR: usize = 3;
/// It also takes at most this share of the effort's events, as learned rates make events dearer.
const TRAINING_SHARE: f64 = 0.05;
/// A model is run no further if its first runs have so many times the events of concrete ones.
const RUNAWAY_FACTOR: f64 = 3.0;

/// The state of a search.
pub(super) struct Search<'a> {
    pub plan: &'a AbstractionPlan,
    pub precision: Precision,
    pub inference: Inference<'a>,
    pub seeds: &'a mut dyn FnMut() -> Seed,
    pub reference: Reference,
    /// Whether the rules of an exact model that project alike are made one.
    pub merges: bool,
    /// The abstract runs spent on training.
    pub spent: usize,
}

/// An abstract model, and its own runs at each point.
struct Candidate {
    step: RefinementStep,
    runs: Vec<Statistics>,
}

impl Candidate {
    fn proven_error(&self) -> f64 {
        self.step.check.conclusion.proven_error
    }

    /// Such a model gains nothing, and has been judged on very few runs.
    fn runs_away(&self) -> bool {
        let [concrete, own] = self.step.check.events;
        own > RUNAWAY_FACTOR * concrete.max(1.0)
    }

    fn events(&self) -> f64 {
        self.step.check.events[1]
    }

    fn holds(&self) -> bool {
        self.step.check.conclusion.verdict == Verdict::Holds
    }
}

/// The events in a run of a projection, as far as the concrete runs tell.
pub(super) fn events_of(projection: &Projection, runs: &Statistics) -> f64 {
    let rules = projection.origins.iter().flat_map(|origin| &origin.members);
    rules.map(|&rule| runs.total_firings(rule)).sum::<f64>() / runs.runs() as f64
}

impl Search<'_> {
    /// The models that were tried. The last is the fastest that holds or, failing that, the best.
    pub fn run(&mut self, coarsest: Projection) -> Result<Vec<RefinementStep>> {
        let pilot = self.plan.validation_runs.unwrap_or(FEWEST_RUNS).min(FEWEST_RUNS);
        self.reference.extend(
            pilot.div_ceil(self.reference.points.len()).max(2),
            None,
            (self.seeds)(),
        )?;
        let (mut tried, mut next) = (Vec::new(), Some(coarsest));
        while let Some(projection) = next {
            let events =
                |projection: &Projection| events_of(projection, self.reference.own()).max(1.0);
            let exact =
                |it: &Projection| it.origins.iter().filter(|origin| origin.is_exact).count();
            let (own, own_exact) = (events(&projection), exact(&projection));
            // A count that no further rule changes, and that makes none exact, tells nothing.
            let mut finer = projection.refinements();
            finer.retain(|it| it.idle.len() < projection.idle.len() || exact(it) > own_exact);
            next = finer.into_iter().min_by(|a, b| events(a).total_cmp(&events(b)));
            let room = next.as_ref().map_or(f64::INFINITY, |next| events(next) / own);
            if room > NEGLIGIBLE_COST && self.try_projection(projection, room, &mut tried)? {
                return Ok(tried.into_iter().map(|candidate| candidate.step).collect());
            }
        }
        for Candidate { step, runs } in &mut tried {
            step.check = self.judge(&step.analysis, runs);
        }
        let size =
            |it: &Candidate| (it.runs_away(), it.proven_error(), it.step.check.conclusion.bound);
        let best = tried
            .iter()
            .position_min_by(|a, b| size(a).partial_cmp(&size(b)).expect("both are numbers"));
        let best = tried.remove(best.expect("the finest projection has been tried"));
        Ok(tried.into_iter().chain([best]).map(|candidate| candidate.step).collect())
    }

    /// Tries a projection, and then levels if there is `room` for their events. It says whether the
    /// last that was tried will do.
    fn try_projection(
        &mut self,
        projection: Projection,
        room: f64,
        tried: &mut Vec<Candidate>,
    ) -> Result<bool> {
        let (laboratory, own) = (self.reference.laboratory.clone(), self.reference.own().clone());
        let analysis =
            Analysis::of_runs(projection.into(), laboratory, self.precision, own, (self.seeds)())?;
        let sizes = LEVELS.into_iter().filter(|_| room >= ROOM_FOR_LEVELS).map(Some);
        for size in [None].into_iter().chain(sizes) {
            let (projection, laboratory) = (&analysis.projection, &analysis.laboratory);
            let staged = match size {
                None => Some((Projection::clone(projection), Vec::new())),
                Some(size) => with_levels(projection, size, laboratory, (self.seeds)())?,
            };
            let Some((staged, levels)) = staged else { break };
            let candidate = self.try_learning(&analysis, &staged, levels)?;
            let will_do = !self.is_rejected(&candidate);
            tried.push(candidate);
            if will_do {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn is_rejected(&self, candidate: &Candidate) -> bool {
        let is_off = candidate.proven_error() > REJECTED_ABOVE * self.precision.tolerance;
        !candidate.holds() && (is_off || candidate.runs_away())
    }

    /// The runs at each point that the effort pays for.
    fn affordable_runs(&self) -> usize {
        let most =
            (EVENTS / self.reference.cost()).min(MOST_RUNS / self.reference.points.len() as f64);
        self.plan.validation_runs.unwrap_or(((self.plan.effort * most) as usize).max(FEWEST_RUNS))
    }

    /// Learns from ever more concrete runs, until the verdict is clear or the effort is spent.
    fn try_learning(
        &mut self,
        analysis: &Analysis,
        projection: &Projection,
        levels: Vec<Level>,
    ) -> Result<Candidate> {
        let varied =
            self.reference.points[0].setting.iter().map(|it| it.name.clone()).collect_vec();
        let until = analysis.request.until;
        let mut learner = Learner::new(projection, levels, &varied, self.reference.own(), until)?;
        let share = (FIRST_SHARE * self.affordable_runs() as f64) as usize;
        let first = share.min(MOST_FIRST_RUNS / self.reference.points.len()).max(FEWEST_RUNS);
        let (mut runs, mut taught) = (self.plan.validation_runs.unwrap_or(first), 0);
        loop {
            self.reference.extend(runs, Some(&mut learner), (self.seeds)())?;
            taught += runs;
            let candidate = self.best_of(analysis, &learner)?;
            let bound = candidate.step.check.conclusion.bound;
            let is_clear = candidate.holds() && bound <= COMFORTABLE * self.precision.tolerance;
            let left = self.affordable_runs().saturating_sub(self.reference.runs());
            // The last of the effort is not left for a look of its own.
            runs = if left < GROWTH * taught { left } else { (GROWTH - 1) * taught };
            if is_clear || self.is_rejected(&candidate) || runs < first {
                return Ok(candidate);
            }
        }
    }

    /// The learner's lean model if that holds and is the faster, and otherwise its usual one or, if that
    /// is off, a finer one. Training costs the model no speed, so it is tried even on one that holds.
    fn best_of(&mut self, analysis: &Analysis, learner: &Learner) -> Result<Candidate> {
        let tolerance = self.precision.tolerance;
        let is_off = |it: &Candidate, share: f64| it.proven_error() > share * tolerance;
        let better = |old: Candidate, new: Candidate| {
            let is_nearer = !new.runs_away() && new.proven_error() < old.proven_error();
            let wins = if new.holds() == old.holds() { is_nearer } else { new.holds() };
            if wins { new } else { old }
        };
        let usual = learner.learnt(Detail::Usual)?;
        let mut best = self.untrained(analysis, &usual, learner.is_idle())?;
        if usual.model.aggregates.len() > analysis.model.aggregates.len() {
            let lean = self.untrained(analysis, &learner.learnt(Detail::Lean)?, false)?;
            let is_dearer = best.holds() && lean.events() > COST_OF_COUNTING * best.events();
            if lean.holds() && !is_dearer {
                best = lean;
            }
        }
        if !best.holds() && is_off(&best, REFINED_ABOVE) {
            let fine = learner.learnt(Detail::Fine)?;
            if fine.model != usual.model {
                best = better(best, self.untrained(analysis, &fine, false)?);
            }
        }
        let is_asked = !self.plan.training.matched.is_empty() && !learner.is_idle();
        if is_asked || is_off(&best, TRAINED_ABOVE) && !is_off(&best, HOPELESS_ABOVE) {
            best = match self.trained(&best.step)? {
                Some(trained) if is_asked && trained.holds() => trained,
                Some(trained) => better(best, trained),
                None => best,
            };
        }
        Ok(best)
    }

    fn untrained(
        &mut self,
        analysis: &Analysis,
        learnt: &Learnt,
        is_exact: bool,
    ) -> Result<Candidate> {
        let mut analysis = Analysis { reference: self.reference.own().clone(), ..analysis.clone() };
        analysis.runs += self.reference.runs() * self.reference.points.len();
        analysis.adopt(learnt);
        let choices = Choices { merge: true, ..analysis.projection.choices.clone() };
        if is_exact && self.merges && self.reference.points.len() == 1 {
            let merged = analysis.projection.chosen_anew(&choices)?;
            analysis = analysis.of_another(merged.into(), (self.seeds)())?;
        }
        let counts = analysis.projection.counts.iter().map(String::as_str);
        let added = counts.chain(learnt.parts.iter().copied()).join(", ");
        let training = Training::none(&analysis.model, if is_exact { "exact" } else { "learned" });
        let (runs, check) = self.check(&analysis, &training.model)?;
        let step = RefinementStep {
            added: if added.is_empty() { "the projection".to_owned() } else { added },
            analysis: Arc::new(analysis),
            sensitivity: None,
            notes: learnt.notes.clone(),
            training,
            check,
        };
        Ok(Candidate { step, runs })
    }

    /// The same model with the scales that the Bayesian network infers from the throughputs and figures.
    fn trained(&mut self, step: &RefinementStep) -> Result<Option<Candidate>> {
        let AbstractionPlan { training: plan, judged, .. } = self.plan;
        let figures = Figure::all(&step.analysis.model).into_iter().map(|figure| figure.name);
        let figures = figures.filter(|name| judged.is_empty() || judged.contains(name));
        let affordable = TRAINING_SHARE * EVENTS * self.plan.effort / step.check.events[1].max(1.0);
        let left = plan.budget.saturating_sub(self.spent).min(affordable as usize);
        let plan = TrainingPlan {
            budget: (plan.budget / TRAINING_DIVISOR).min(left),
            matched: if plan.matched.is_empty() { figures.collect() } else { plan.matched.clone() },
            from: None,
            ..plan.clone()
        };
        let training = step.analysis.train(&plan, self.inference, (self.seeds)())?;
        self.spent += training.runs;
        if training.model == step.training.model {
            return Ok(None);
        }
        let (runs, check) = self.check(&step.analysis, &training.model)?;
        Ok(Some(Candidate { step: RefinementStep { training, check, ..step.clone() }, runs }))
    }

    /// Runs a model at each point, on seeds that nothing has been fitted to.
    fn check(
        &mut self,
        analysis: &Analysis,
        model: &Model,
    ) -> Result<(Vec<Statistics>, Validation)> {
        let per_run = |runs: &Statistics| (runs.events as f64 / runs.runs() as f64).max(1.0);
        let mut runs = self.runs_at_points(analysis, model, 2)?;
        let saving = per_run(self.reference.own()) / per_run(&runs[0]);
        let factor = (CHECKING_SHARE * saving).clamp(1.0, MOST_RUNS_PER_CONCRETE);
        if saving * RUNAWAY_FACTOR > 1.0 || analysis.is_exact() {
            let count = (factor * self.reference.runs() as f64) as usize;
            runs = self.runs_at_points(analysis, model, count)?;
        }
        let check = self.judge(analysis, &runs);
        Ok((runs, check))
    }

    fn runs_at_points(
        &mut self,
        analysis: &Analysis,
        model: &Model,
        runs: usize,
    ) -> Result<Vec<Statistics>> {
        let seed = (self.seeds)();
        let experiment = |(stream, point): (u64, &Point)| {
            let model = model_at(model, &point.setting)?;
            anyhow::Ok(Experiment::new(&model, &analysis.request, runs, seed.child(stream)))
        };
        let experiments: Vec<_> =
            (0..).zip(&self.reference.points).map(experiment).try_collect()?;
        let all =
            Experiment::perform_all(&experiments, &*analysis.laboratory.system, "abstract runs")?;
        Ok(all.into_iter().map(|results| results.statistics).collect())
    }

    fn judge(&self, analysis: &Analysis, runs: &[Statistics]) -> Validation {
        let points = self.reference.points.iter().zip(runs);
        let points = points.map(|(point, runs)| (&point.setting, [&point.statistics, runs]));
        analysis.judge_over(&points.collect_vec(), &self.plan.judged)
    }
}
