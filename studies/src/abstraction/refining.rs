//! The whole of abstraction: project, analyse, train, and refine until the figures hold.

use std::sync::Arc;

use anyhow::Result;
use cosym_core::rewriting::Model;
use cosym_core::{Registry, Seed};
use itertools::Itertools;
use serde::Deserialize;

use super::{
    Analysis, Choices, Inference, Laboratory, Precision, Projection, Sensitivity, Training,
    TrainingPlan, Validation,
};
use crate::simulation::SimulationSettings;

/// A first check of a step makes one run for so many of the concrete model.
const QUICK_CHECK_DIVISOR: usize = 4;
/// A step that this check finds more than so many tolerances off is checked no further.
const FAR_OFF: f64 = 2.0;
/// A step holds within this share of the tolerance. The rest is a margin for the fresh seeds, on
/// which the errors will differ by chance.
const HOLDING_SHARE: f64 = 0.25;
/// Choosing among finer projections takes at most one in so many of the runs that are left.
const CHOOSING_DIVISOR: usize = 8;

/// What an abstraction aims at, and what it may spend.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AbstractionPlan {
    /// The relative error of the throughputs that is aimed at.
    pub goal: f64,
    /// The projection is refined until its figures are this close. With none it is not refined.
    pub tolerance: Option<f64>,
    /// How each step is trained. The steps share its budget.
    #[serde(rename = "plan")]
    pub training: TrainingPlan,
    /// A budget for the first step alone, which then takes none of the shared one.
    pub first_budget: Option<usize>,
    /// The fresh runs of each model; by default, enough for the goal.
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
            training: TrainingPlan::default(),
            first_budget: None,
            validation_runs: None,
            rule: None,
            factors: vec![0.25, 0.5, 1.0, 2.0, 4.0],
        }
    }
}

/// One projection, trained and checked.
#[derive(Clone)]
pub struct RefinementStep {
    /// The projection, and what concrete runs say about it.
    pub analysis: Arc<Analysis>,
    /// The abstract model, and how it was trained.
    pub training: Training,
    /// What it has that the step before lacks, in words.
    pub added: String,
    /// How well it holds. For the first step and the last, that is on fresh seeds.
    pub check: Validation,
    /// For the first step and the last, if the model has a rule.
    pub sensitivity: Option<Sensitivity>,
}

/// The result of [`abstract_rules`].
#[derive(Clone)]
pub struct Abstraction {
    /// From the coarsest projection to the finest. There is at least one.
    pub steps: Vec<RefinementStep>,
    /// The abstract runs spent on training, and on choosing among projections.
    pub runs: usize,
    /// How far off a figure may be before it counts as wrong.
    pub tolerance: f64,
}

impl Abstraction {
    /// The last step, whose model is the result.
    pub fn finest(&self) -> &RefinementStep {
        self.steps.last().expect("there is at least one step")
    }
}

/// Hides node types of `model`, and trains what is left to behave like it under these `settings`.
///
/// With a tolerance, each further step adds the count of hidden nodes that brings the figures
/// closest, and trains again. That ends when the figures hold, or when no count is left.
pub fn abstract_rules(
    registry: &Registry,
    model: &Model,
    choices: &Choices,
    settings: &SimulationSettings,
    plan: &AbstractionPlan,
    mut seeds: impl FnMut() -> Seed,
) -> Result<Abstraction> {
    let projection = Projection::new(model, choices)?.into();
    let tolerance = plan.tolerance.unwrap_or(Precision::default().tolerance);
    let precision = Precision { goal: plan.goal, tolerance };
    let laboratory = Laboratory::new(registry, settings)?;
    let analysis = Analysis::new(projection, laboratory, precision, seeds())?;
    let mut refiner = Refiner {
        plan,
        inference: Inference {
            backends: &registry.backends,
            backend: plan.training.backend.as_deref(),
        },
        seeds: &mut seeds,
        reference_runs: analysis.reference.runs() as usize,
        left: plan.training.budget,
        spent: 0,
    };
    let drafts = refiner.refine(analysis)?;
    let steps = refiner.validate(drafts)?;
    Ok(Abstraction { steps, runs: refiner.spent, tolerance })
}

/// A step before validation. It has been checked only if there was a finer one to go on to.
struct Draft {
    analysis: Analysis,
    training: Training,
    added: String,
    check: Option<Validation>,
}

struct Refiner<'a> {
    plan: &'a AbstractionPlan,
    inference: Inference<'a>,
    seeds: &'a mut dyn FnMut() -> Seed,
    reference_runs: usize,
    /// The runs that remain of the shared budget.
    left: usize,
    spent: usize,
}

impl Refiner<'_> {
    fn refine(&mut self, mut analysis: Analysis) -> Result<Vec<Draft>> {
        let is_plain = analysis.projection.choices.plain;
        let mut added = if is_plain { "the plain projection" } else { "the projection" }.to_owned();
        let (mut drafts, mut own_budget) = (Vec::new(), self.plan.first_budget);
        let tolerance = analysis.precision.tolerance;
        loop {
            let finer = match self.plan.tolerance {
                Some(_) => analysis.projection.refinements(),
                None => Vec::new(),
            };
            let budget = own_budget.unwrap_or(self.left / (finer.len() + 1));
            let mut training = self.train(&analysis, budget, self.plan.training.from.clone())?;
            if own_budget.take().is_none() {
                self.left = self.left.saturating_sub(training.runs);
            }
            if finer.is_empty() {
                drafts.push(Draft { analysis, training, added, check: None });
                return Ok(drafts);
            }
            let check = self.check(&analysis, &training.model)?;
            if check.figure_error <= HOLDING_SHARE * tolerance {
                self.polish(&analysis, &mut training)?;
                drafts.push(Draft { analysis, training, added, check: Some(check) });
                return Ok(drafts);
            }
            let next = self.most_useful(&analysis, finer)?;
            let gained = gain(&analysis.projection, &next.projection);
            drafts.push(Draft { analysis, training, added, check: Some(check) });
            (analysis, added) = (next, gained);
        }
    }

    fn train(
        &mut self,
        analysis: &Analysis,
        budget: usize,
        from: Option<Vec<f64>>,
    ) -> Result<Training> {
        let plan = TrainingPlan { budget, from, ..self.plan.training.clone() };
        let training = analysis.train(&plan, self.inference, (self.seeds)())?;
        self.spent += training.runs;
        Ok(training)
    }

    /// A few runs are enough to see that a step is far off.
    fn check(&mut self, analysis: &Analysis, model: &Model) -> Result<Validation> {
        let few = (self.reference_runs / QUICK_CHECK_DIVISOR).max(2);
        let quick = analysis.compare(model, few, (self.seeds)())?;
        if quick.figure_error <= FAR_OFF * analysis.precision.tolerance {
            return analysis.compare(model, self.reference_runs, (self.seeds)());
        }
        Ok(quick)
    }

    /// A step that holds gets the runs that were set aside for finer ones.
    fn polish(&mut self, analysis: &Analysis, training: &mut Training) -> Result<()> {
        if let Some(best) = training.rounds.get(training.best).filter(|_| self.left > training.runs)
        {
            let polished = self.train(analysis, self.left, Some(best.point.parameters.clone()))?;
            *training = Training { runs: training.runs + polished.runs, ..polished };
        }
        Ok(())
    }

    /// Of the `finer` projections, the one whose figures come closest with the first estimates alone.
    fn most_useful(&mut self, analysis: &Analysis, finer: Vec<Projection>) -> Result<Analysis> {
        let count = finer.len();
        let runs = (self.reference_runs.min(self.left / count) / CHOOSING_DIVISOR).max(1);
        let mut best: Option<(f64, Analysis)> = None;
        for projection in finer {
            let own = analysis.of_another(projection.into(), (self.seeds)())?;
            if count == 1 {
                return Ok(own);
            }
            let figures = own.compare(&own.model, runs, (self.seeds)())?.figures;
            let error = figures.iter().map(|figure| figure.error.abs()).sum();
            if best.as_ref().is_none_or(|(least, _)| error < *least) {
                best = Some((error, own));
            }
        }
        self.spent += runs * count;
        self.left = self.left.saturating_sub(runs * count);
        Ok(best.expect("there is a finer projection").1)
    }

    /// Checks the first step and the last on fresh seeds, and sweeps a rule in them.
    fn validate(&mut self, drafts: Vec<Draft>) -> Result<Vec<RefinementStep>> {
        let ends = [0, drafts.len() - 1].into_iter().dedup().collect_vec();
        let models = ends
            .iter()
            .map(|&end| (&drafts[end].analysis, &drafts[end].training.model))
            .collect_vec();
        let first = &drafts[0].analysis;
        let checks = first.validate(&models, self.plan.validation_runs, (self.seeds)())?;
        let rule = self.plan.rule.as_deref().or_else(|| busiest_inexact(first));
        let curves = first.sensitivity(&models, rule, &self.plan.factors, (self.seeds)())?;
        let (mut checks, mut curves) = (checks.into_iter(), curves.into_iter());
        let step = |(number, Draft { analysis, training, added, check })| {
            let (check, sensitivity) =
                if ends.contains(&number) { (checks.next(), curves.next()) } else { (check, None) };
            let check = check.expect("a step that was refined has been checked");
            RefinementStep { analysis: Arc::new(analysis), training, added, check, sensitivity }
        };
        Ok(drafts.into_iter().enumerate().map(step).collect())
    }
}

/// What a finer projection has that a coarser one lacks, in words.
fn gain(coarse: &Projection, fine: &Projection) -> String {
    let counts = fine.counts.iter().filter(|count| !coarse.counts.contains(count)).join(", ");
    if counts.is_empty() { "hidden matches as factors".to_owned() } else { counts }
}

/// The first of the rules that fire most among those that are not exact.
fn busiest_inexact(analysis: &Analysis) -> Option<&str> {
    let throughput = |rule| analysis.concrete_throughput(&analysis.reference, rule).value;
    let inexact = analysis.projection.origins.iter().positions(|origin| !origin.is_exact);
    let busiest = inexact.min_by(|&a, &b| throughput(b).total_cmp(&throughput(a)))?;
    Some(&analysis.model.rules[busiest].name)
}
