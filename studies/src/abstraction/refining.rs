//! The whole of abstraction: project, learn or train, validate, and search until the figures hold.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use cosym_core::rewriting::{Literal, Model, find};
use cosym_core::{Registry, Seed, suggest};
use cpu_time::ProcessTime;
use itertools::Itertools;
use serde::Deserialize;

use super::ranges::{self, Range, model_at, record_validated, smaller_population};
use super::reference::Reference;
use super::search::{EVENTS, Search};
use super::{
    Analysis, Choices, Figure, Inference, Laboratory, Precision, Projection, Sensitivity, Training,
    TrainingPlan, Validation, Verdict,
};
use crate::simulation::SimulationSettings;

/// What an abstraction aims at, and what it may spend.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AbstractionPlan {
    /// The relative error of the throughputs that is aimed at.
    pub goal: f64,
    /// The fastest model is searched for whose figures are this close. With none, and nothing to
    /// vary, the projection with the model's own counts is trained.
    pub tolerance: Option<f64>,
    /// The parameters over whose ranges the model is to hold.
    pub vary: Vec<Range>,
    /// The observables and stop outcomes that the tolerance is about; by default all.
    pub judged: Vec<String>,
    /// How many concrete runs a search may make. At 1 they have about 80 million events.
    pub effort: f64,
    /// How the Bayesian network trains. The steps share its budget.
    #[serde(rename = "plan")]
    pub training: TrainingPlan,
    /// A budget for the plain projection alone, which then takes none of the shared one.
    pub first_budget: Option<usize>,
    /// The concrete runs that each model is checked with; by default as many as are needed.
    pub validation_runs: Option<usize>,
    /// The rule whose delay is swept in both models; by default the busiest that is not exact.
    pub rule: Option<String>,
    /// What its rate or mean delay is multiplied by.
    pub factors: Vec<f64>,
}

impl Default for AbstractionPlan {
    fn default() -> AbstractionPlan {
        AbstractionPlan {
            goal: Precision::default().goal,
            tolerance: None,
            vary: Vec::new(),
            judged: Vec::new(),
            effort: 1.0,
            training: TrainingPlan::default(),
            first_budget: None,
            validation_runs: None,
            rule: None,
            factors: vec![0.25, 0.5, 1.0, 2.0, 4.0],
        }
    }
}

/// One abstract model, trained and checked.
#[derive(Clone)]
pub struct RefinementStep {
    /// The projection, and what concrete runs say about it.
    pub analysis: Arc<Analysis>,
    /// The abstract model, and how it was trained.
    pub training: Training,
    /// What it keeps of the hidden state, in words.
    pub added: String,
    /// How well it holds.
    pub check: Validation,
    /// For the plain projection and the last step, if there are runs to spare for it.
    pub sensitivity: Option<Sensitivity>,
    /// What a reader of its model should know, as sentences.
    pub notes: Vec<String>,
}

/// The result of [`abstract_rules`].
#[derive(Clone)]
pub struct Abstraction {
    /// The models that were tried, with the best one last. There is at least one.
    pub steps: Vec<RefinementStep>,
    /// The abstract runs spent on training.
    pub runs: usize,
    /// How far off a figure may be before it counts as wrong.
    pub tolerance: f64,
    /// The processor time that all this took, in seconds.
    pub seconds: f64,
}

impl Abstraction {
    /// The last step, whose model is the result.
    pub fn finest(&self) -> &RefinementStep {
        self.steps.last().expect("there is at least one step")
    }

    /// After how many runs the result has saved the processor time that it took, if it is faster.
    pub fn break_even(&self) -> Option<u64> {
        let [concrete, abstracted] = self.finest().check.seconds;
        (abstracted < concrete).then(|| (self.seconds / (concrete - abstracted)).ceil() as u64)
    }
}

/// Hides node types of `model`, and makes what is left behave like it under these `settings`.
///
/// With a tolerance or a range, it searches for the fastest model that holds. Otherwise, and first if
/// the plain projection is chosen, it trains the projection's delays as the paper does.
pub fn abstract_rules(
    registry: &Registry,
    model: &Model,
    choices: &Choices,
    settings: &SimulationSettings,
    plan: &AbstractionPlan,
    mut seeds: impl FnMut() -> Seed,
) -> Result<Abstraction> {
    let tolerance = plan.tolerance.unwrap_or(Precision::default().tolerance);
    ensure!(
        plan.goal > 0.0 && tolerance > 0.0 && plan.effort > 0.0,
        "the goal, the tolerance and the effort must be above 0"
    );
    let known = Figure::all(model).into_iter().map(|figure| figure.name).collect_vec();
    if let Some(name) = plan.judged.iter().find(|name| !known.contains(name)) {
        bail!(suggest::unknown("observable or stop condition", name, &known));
    }
    let (began, backend) = (ProcessTime::now(), plan.training.backend.as_deref());
    let mut study = Study {
        laboratory: Laboratory::new(registry, settings)?,
        precision: Precision { goal: plan.goal, tolerance },
        inference: Inference { backends: &registry.backends, backend },
        seeds: &mut seeds,
        spent: 0,
        plan,
    };
    let (searches, mut steps) = (plan.tolerance.is_some() || !plan.vary.is_empty(), Vec::new());
    if choices.plain || !searches {
        steps.push(study.trained(model, choices)?);
    }
    let holds = steps.iter().any(|step| step.check.conclusion.verdict == Verdict::Holds);
    if searches && !(holds && plan.vary.is_empty()) {
        steps.extend(study.searched(model, choices)?);
    }
    Ok(Abstraction { steps, runs: study.spent, tolerance, seconds: began.elapsed().as_secs_f64() })
}

struct Study<'a> {
    plan: &'a AbstractionPlan,
    laboratory: Laboratory,
    precision: Precision,
    inference: Inference<'a>,
    seeds: &'a mut dyn FnMut() -> Seed,
    spent: usize,
}

impl Study<'_> {
    /// The paper's six steps, on the projection with the model's own counts.
    fn trained(&mut self, model: &Model, choices: &Choices) -> Result<RefinementStep> {
        let (plan, projection) = (self.plan, Projection::new(model, choices)?.into());
        let analysis =
            Analysis::new(projection, self.laboratory.clone(), self.precision, (self.seeds)())?;
        let budget = plan.first_budget.unwrap_or(plan.training.budget);
        let own = TrainingPlan { budget, ..plan.training.clone() };
        let training = analysis.train(&own, self.inference, (self.seeds)())?;
        self.spent += training.runs;
        let both = [(&analysis, &training.model)];
        let check = analysis
            .validate_on(&both, plan.validation_runs, &plan.judged, (self.seeds)())?
            .remove(0);
        let added =
            if choices.plain { "the plain projection" } else { "the projection" }.to_owned();
        let (analysis, notes) = (Arc::new(analysis), Vec::new());
        let mut step =
            RefinementStep { analysis, training, added, check, sensitivity: None, notes };
        self.finish(std::slice::from_mut(&mut step), &[model])?;
        Ok(step)
    }

    fn searched(&mut self, model: &Model, choices: &Choices) -> Result<Vec<RefinementStep>> {
        let (plan, merges) = (self.plan, choices.merge);
        let choices = Choices { plain: false, merge: false, averaged: true, ..choices.clone() };
        // What is wrong with the choices is said before any run.
        Projection::new(model, &choices)?;
        let own = model_at(model, &ranges::settings(model, &plan.vary)?[0])?;
        let events = EVENTS * plan.effort.max(1.0);
        let smaller =
            smaller_population(&self.laboratory, &own, &choices.hide, events, (self.seeds)())?;
        let smaller = smaller.filter(|range| plan.vary.iter().all(|it| it.name != range.name));
        let settings =
            ranges::settings(model, &plan.vary.iter().chain(&smaller).cloned().collect_vec())?;
        let reference = Reference::new(self.laboratory.sampling(), model, settings)?;
        let coarsest = Projection::new(&reference.points[0].model, &choices)?;
        let (precision, inference, seeds) = (self.precision, self.inference, &mut *self.seeds);
        let mut search = Search { plan, precision, inference, seeds, reference, merges, spent: 0 };
        let mut steps = search.run(coarsest)?;
        let Search { reference, spent, .. } = search;
        self.spent += spent;
        self.finish(&mut steps, &reference.points.iter().map(|point| &point.model).collect_vec())?;
        if let Some(range) = smaller {
            let size = find(&model.parameters, &range.name).expect("it was made smaller");
            steps.iter_mut().try_for_each(|step| step.enlarge(&range, size))?;
        }
        Ok(steps)
    }

    /// Records where the steps were validated, times them, and sweeps a rule of the last.
    fn finish(&mut self, steps: &mut [RefinementStep], validated: &[&Model]) -> Result<()> {
        let (laboratory, seed) = (&self.laboratory, (self.seeds)());
        let events = steps[0].check.events[0];
        let concrete =
            laboratory.seconds_of_run(validated[0], &laboratory.request, events, seed)?;
        for RefinementStep { analysis, training, check, .. } in steps.iter_mut() {
            let request = &analysis.request;
            let own = laboratory.seconds_of_run(&training.model, request, check.events[1], seed)?;
            check.seconds = [concrete * check.events[0].max(1.0) / events.max(1.0), own];
            training.model.validated.clear();
            if !analysis.is_exact() || validated.len() > 1 {
                record_validated(&mut training.model, validated, request.until);
            }
        }
        let last = steps.last_mut().expect("there is at least one step");
        let (analysis, AbstractionPlan { rule, factors, .. }) = (&*last.analysis, self.plan);
        let both = [(analysis, &last.training.model)];
        let curves = match rule {
            Some(rule) => analysis.sensitivity(&both, Some(rule), factors, (self.seeds)())?,
            None => analysis.sensitivity_in_passing(&both, factors, (self.seeds)())?,
        };
        last.sensitivity = curves.into_iter().next();
        Ok(())
    }
}

impl RefinementStep {
    /// Gives a model that was trained on smaller populations the `size` that was asked for.
    fn enlarge(&mut self, Range { name, ends: [low, high] }: &Range, size: &Literal) -> Result<()> {
        self.training.model.set(name, size.clone())?;
        let conclusion = &mut self.check.conclusion;
        if conclusion.verdict == Verdict::Holds && conclusion.weakest.is_some() {
            conclusion.verdict = Verdict::Undetermined;
        }
        self.check.smaller_population = Some(format!(
            "Concrete runs at {name} = {} would take too long, so it was trained, checked and timed with {name} from {low} to {high}.",
            serde_json::json!(size)
        ));
        Ok(())
    }
}
