//! The concrete runs of a search. They teach the abstract models, and all are judged by all of them.

use anyhow::{Result, ensure};
use cosym_core::rewriting::{Model, Request};
use cosym_core::{Seed, tasks};
use itertools::Itertools;
use rand::RngExt;

use super::Laboratory;
use super::learning::{Learner, Sample};
use super::ranges::{Setting, model_at};
use crate::simulation::Statistics;

/// About how many tasks a batch of runs is cut into.
const TASKS: usize = 64;
/// So many runs have their surveys at the same times.
const RUNS_AT_ONCE: usize = 8;
/// The surveys of each such group start so much of their spacing later than the last group's. From a
/// random shift, that covers all moments more evenly than chance would.
const GOLDEN_STEP: f64 = 0.618_033_988_749_895;
/// A run costs as much as so many events before it has any.
const EVENTS_TO_START: f64 = 200.0;

/// The runs at one setting of the parameters that are varied.
#[derive(Clone)]
pub(super) struct Point {
    pub setting: Setting,
    /// The concrete model with that setting.
    pub model: Model,
    pub statistics: Statistics,
}

#[derive(Clone)]
pub(super) struct Reference {
    pub laboratory: Laboratory,
    /// The first has the model's own values. All have equally many runs.
    pub points: Vec<Point>,
}

impl Reference {
    /// No runs yet.
    pub fn new(laboratory: Laboratory, model: &Model, settings: Vec<Setting>) -> Result<Reference> {
        let point = |setting: Setting| {
            let model = model_at(model, &setting)?;
            Ok(Point { statistics: Statistics::new(&model, &laboratory.request), model, setting })
        };
        Ok(Reference {
            points: settings.into_iter().map(point).collect::<Result<_>>()?,
            laboratory,
        })
    }

    /// Those at the model's own values.
    pub fn own(&self) -> &Statistics {
        &self.points[0].statistics
    }

    /// At each point.
    pub fn runs(&self) -> usize {
        self.own().runs() as usize
    }

    /// What one run at each point costs, in events.
    pub fn cost(&self) -> f64 {
        let each = self.points.iter().map(|it| it.statistics.events as f64 / self.runs() as f64);
        each.map(|events| events + EVENTS_TO_START).sum()
    }

    /// Makes so many further runs at each point, and has `learner` learn from them.
    pub fn extend(&mut self, runs: usize, learner: Option<&mut Learner>, seed: Seed) -> Result<()> {
        let mut learner = learner.filter(|learner| learner.wants_more());
        let follower = learner.as_deref();
        let model = |it: &Point| {
            follower.map_or(Ok(it.model.clone()), |own| model_at(&own.concrete, &it.setting))
        };
        let models: Vec<_> = self.points.iter().map(model).try_collect()?;
        let each = (runs * models.len()).div_ceil(TASKS).max(1);
        let batches = (0..models.len()).cartesian_product((0..runs).step_by(each)).collect_vec();
        let shift: f64 = seed.rng().random();
        let parts = tasks::map("concrete runs", batches.len(), |task| {
            let (point, first) = batches[task];
            let (seed, runs) = (seed.child(task as u64), each.min(runs - first));
            let models = [&self.points[point].model, &models[point]];
            let groups_before = first / each * each.div_ceil(RUNS_AT_ONCE);
            self.batch(models, follower, runs, seed, shift + groups_before as f64 * GOLDEN_STEP)
        })?;
        for (&(point, _), (statistics, samples)) in batches.iter().zip(parts) {
            self.points[point].statistics.merge(statistics);
            learner.iter_mut().for_each(|learner| learner.take_in(&samples));
        }
        Ok(())
    }

    /// Runs of `followed`, which is `model` with whatever the learner has added. The fraction of `shift`
    /// says when the first survey is.
    fn batch(
        &self,
        [model, followed]: [&Model; 2],
        learner: Option<&Learner>,
        runs: usize,
        seed: Seed,
        shift: f64,
    ) -> Result<(Statistics, Vec<Sample>)> {
        let Laboratory { system, request } = &self.laboratory;
        let mut statistics = Statistics::new(model, request);
        let mut samples = learner.map_or(Vec::new(), Learner::no_samples);
        let probes = learner.map(|learner| learner.probes.clone().into());
        let mut request = Request { probes, ..request.clone() };
        let seeds = (0..runs as u64).map(|run| seed.child(run)).collect_vec();
        for (group, seeds) in (0..).zip(seeds.chunks(RUNS_AT_ONCE)) {
            if let Some(&Learner { spacing, .. }) = learner {
                let first = (shift + f64::from(group) * GOLDEN_STEP).fract();
                let times = (0..).map(|survey| (f64::from(survey) + first) * spacing);
                request.surveys = times.take_while(|&time| time < request.until).collect();
            }
            for mut run in system.run(followed, &request, seeds)? {
                if let Some(learner) = learner {
                    ensure!(
                        run.probes.len() == samples.len(),
                        "the simulator cannot follow probes"
                    );
                    learner.record(&mut samples, &run);
                }
                run.probes.clear();
                run.firings.truncate(model.rules.len());
                statistics.add(&run)?;
            }
        }
        Ok((statistics, samples.into_iter().map(Sample::closed).collect()))
    }
}
