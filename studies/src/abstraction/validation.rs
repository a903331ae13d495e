//! How well an abstract model holds, on fresh seeds: the last step of abstraction.

use anyhow::{Context, Result};
use cosym_core::expression::Expr;
use cosym_core::rewriting::{Literal, Model, Named, Request, Rule, Seconds};
use cosym_core::{Seed, suggest};
use cosym_rules::scaled;
use itertools::Itertools;
use serde::Serialize;

use super::precision::{affordable, root_mean_square};
use super::{Analysis, Figure};
use crate::simulation::{Experiment, Statistics};
use crate::summary::{Estimate, Z_95};

/// A difference of fewer standard errors is put down to chance. Many figures are compared at once.
const SIGNIFICANT: f64 = 3.0;
/// The share of one measurement's effort that each point of a sensitivity curve may take.
const CURVE_SHARE: f64 = 0.08;

/// One throughput or figure in both models.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Comparison {
    /// The rule, observable or stop condition.
    pub name: String,
    /// Whether it is the share of runs that a stop condition ends.
    pub is_outcome: bool,
    /// In the concrete model.
    pub concrete: Estimate,
    /// In the abstract model.
    pub abstracted: Estimate,
    /// Abstract minus concrete: for an outcome as it is, and otherwise relative to the concrete value.
    pub error: f64,
    /// The 95% interval of the error.
    pub interval: [f64; 2],
    /// Whether the error is beyond the tolerance, and beyond chance.
    pub is_wrong: bool,
}

/// How an abstract model compares with the concrete one.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Validation {
    /// One for each abstract rule.
    pub throughputs: Vec<Comparison>,
    /// The mean size of their errors, over the rules that fire in the concrete model.
    pub mean_error: f64,
    /// The root mean square of the same.
    pub rms_error: f64,
    /// The largest of the same.
    pub worst_error: f64,
    /// The paper's distance M: the product of the signed errors, which one lucky rule sends to zero.
    pub m: f64,
    /// The stop outcomes and the observables.
    pub figures: Vec<Comparison>,
    /// The size of the largest error among those, less what chance explains.
    pub figure_error: f64,
    /// How many runs each model made, the concrete first.
    pub runs: [u64; 2],
    /// The events in a run of each model.
    pub events: [f64; 2],
    /// The seconds of a run of each model. They alone depend on the machine.
    pub seconds: [f64; 2],
}

/// How both models respond when one rule's rate, or mean delay, is multiplied by some factors.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Sensitivity {
    /// The rule.
    pub rule: String,
    /// The factors.
    pub factors: Vec<f64>,
    /// For each stop outcome and observable, its comparison at each factor.
    pub curves: Vec<Named<Vec<Comparison>>>,
}

impl Comparison {
    fn new(figure: Figure, concrete: Estimate, abstracted: Estimate, tolerance: f64) -> Comparison {
        let unit = figure.unit(concrete.value);
        let (error, noise) = (
            (abstracted.value - concrete.value) / unit,
            concrete.error.hypot(abstracted.error) / unit,
        );
        let Figure { name, is_outcome } = figure;
        let (interval, is_wrong) = (
            [error - Z_95 * noise, error + Z_95 * noise],
            error.abs() > tolerance.max(SIGNIFICANT * noise),
        );
        Comparison { name, is_outcome, concrete, abstracted, error, interval, is_wrong }
    }

    /// The size of the error that is nearest to zero within its interval.
    fn least_error(&self) -> f64 {
        self.interval[0].max(-self.interval[1]).max(0.0)
    }
}

impl Analysis {
    fn figures(&self, concrete: &Statistics, abstracted: &Statistics) -> Vec<Comparison> {
        let compare = |figure: Figure| {
            Comparison::new(
                figure.clone(),
                figure.of(concrete),
                figure.of(abstracted),
                self.precision.tolerance,
            )
        };
        Figure::all(&self.model).into_iter().map(compare).collect()
    }

    fn judge(&self, concrete: &Statistics, abstracted: &Statistics) -> Validation {
        let of_rule = |(number, rule): (usize, &Rule)| {
            let figure = Figure { name: rule.name.clone(), is_outcome: false };
            Comparison::new(
                figure,
                self.concrete_throughput(concrete, number),
                abstracted.throughput(number),
                self.precision.tolerance,
            )
        };
        let (throughputs, figures) = (
            self.model.rules.iter().enumerate().map(of_rule).collect_vec(),
            self.figures(concrete, abstracted),
        );
        let errors = throughputs
            .iter()
            .filter(|rule| rule.concrete.value > 0.0)
            .map(|rule| rule.error)
            .collect_vec();
        let both = [concrete, abstracted];
        let seconds = |Seconds { setup, solve }: Seconds| setup + solve;
        Validation {
            mean_error: errors.iter().map(|error| error.abs()).sum::<f64>()
                / errors.len().max(1) as f64,
            rms_error: root_mean_square(&errors),
            worst_error: errors.iter().map(|error| error.abs()).fold(0.0, f64::max),
            m: errors.iter().map(|error| -error).product(),
            figure_error: figures.iter().map(Comparison::least_error).fold(0.0, f64::max),
            runs: both.map(Statistics::runs),
            events: both.map(|runs| runs.events as f64 / runs.runs() as f64),
            seconds: both.map(|runs| seconds(runs.seconds) / runs.runs() as f64),
            throughputs,
            figures,
        }
    }

    /// Compares `runs` runs of an abstract model with the reference runs, which training has seen.
    pub fn compare(&self, model: &Model, runs: usize, seed: Seed) -> Result<Validation> {
        Ok(self.judge(
            &self.reference,
            &self.laboratory.measure(model, &self.request, runs, seed, "abstract runs")?,
        ))
    }

    /// Compares abstract models with the concrete one, all on fresh seeds. By default they make enough
    /// runs for the noise to be small beside the goal and the tolerance.
    pub fn validate(
        &self,
        others: &[(&Analysis, &Model)],
        runs: Option<usize>,
        seed: Seed,
    ) -> Result<Vec<Validation>> {
        let (laboratory, runs) = (
            &self.laboratory,
            runs.unwrap_or(self.precision.runs_for(&self.model, &self.reference, 1.0)),
        );
        let concrete = laboratory.measure(
            &self.projection.original,
            &laboratory.request,
            runs,
            seed.child(0),
            "validating",
        )?;
        let validate = |(stream, &(analysis, model)): (u64, &(&Analysis, &Model))| {
            Ok(analysis.judge(
                &concrete,
                &laboratory.measure(
                    model,
                    &analysis.request,
                    runs,
                    seed.child(stream),
                    "validating",
                )?,
            ))
        };
        (1..).zip(others).map(validate).collect()
    }

    /// Scales one rule of the concrete model and of abstract models alike. By default it is the rule
    /// that fires most.
    pub fn sensitivity(
        &self,
        others: &[(&Analysis, &Model)],
        rule: Option<&str>,
        factors: &[f64],
        seed: Seed,
    ) -> Result<Vec<Sensitivity>> {
        let rules = self.model.rules.iter().enumerate();
        let busiest = rules.max_by(|a, b| {
            self.concrete_throughput(&self.reference, a.0)
                .value
                .total_cmp(&self.concrete_throughput(&self.reference, b.0).value)
        });
        let Some(name) = rule.or(busiest.map(|(_, rule)| rule.name.as_str())) else {
            return Ok(Vec::new());
        };
        let runs = affordable(&self.reference, CURVE_SHARE).min(self.reference.runs() as usize);
        let curve = |stream: u64, model: &Model, request: &Request, names: &[&str]| {
            let experiment = |&factor: &f64| {
                let mut model = model.clone();
                for rule in
                    model.rules.iter_mut().filter(|rule| names.contains(&rule.name.as_str()))
                {
                    rule.delay = scaled(&rule.delay, &Expr::name("sensitivity_factor"));
                }
                model.parameters.push(Named::new("sensitivity_factor", Literal::Float(factor)));
                Experiment::new(&model, request, runs, seed.child(stream))
            };
            Experiment::perform_all(
                &factors.iter().map(experiment).collect_vec(),
                &*self.laboratory.system,
                "sensitivity",
            )
        };
        let known = || {
            suggest::unknown("abstract rule", name, self.model.rules.iter().map(|rule| &rule.name))
        };
        let number =
            self.model.rules.iter().position(|rule| rule.name == name).with_context(known)?;
        let (original, members) =
            (&self.projection.original, &self.projection.origins[number].members);
        let names =
            members.iter().map(|&member| original.rules[member].name.as_str()).collect_vec();
        let bounded = Request { events: self.request.events, ..self.laboratory.request.clone() };
        let concrete = curve(0, original, &bounded, &names)?;
        let of_model = |(stream, &(analysis, model)): (u64, &(&Analysis, &Model))| {
            let points = concrete.iter().zip(curve(stream, model, &analysis.request, &names)?);
            let points =
                points.map(|(a, b)| analysis.figures(&a.statistics, &b.statistics)).collect_vec();
            let curves = Figure::all(&analysis.model).into_iter().enumerate();
            let curves = curves.map(|(place, figure)| {
                Named::new(figure.name, points.iter().map(|point| point[place].clone()).collect())
            });
            Ok(Sensitivity {
                rule: name.to_owned(),
                factors: factors.to_vec(),
                curves: curves.collect(),
            })
        };
        (1..).zip(others).map(of_model).collect()
    }
}
