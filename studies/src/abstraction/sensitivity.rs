//! How both models respond to a change of one rule's delay.

use anyhow::{Context, Result};
use cosym_core::expression::Expr;
use cosym_core::rewriting::{Literal, Model, Named, Request};
use cosym_core::{Seed, suggest};
use cosym_rules::scaled;
use itertools::Itertools;
use serde::Serialize;

use super::comparison::Pair;
use super::precision::{FEWEST_RUNS, affordable};
use super::{Analysis, Comparison, Figure};
use crate::simulation::Experiment;

/// The share of one measurement's effort that each point of a curve may take.
const CURVE_SHARE: f64 = 0.08;
/// A curve that was not asked for has at most one run for so many of the reference.
const PASSING_DIVISOR: usize = 8;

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

impl Analysis {
    /// The rule that fires most, of those that `is_wanted` by their numbers.
    fn busiest(&self, is_wanted: impl Fn(&usize) -> bool) -> Option<&str> {
        let throughput = |rule| self.concrete_throughput(&self.reference, rule).value;
        let rules = (0..self.projection.origins.len()).filter(is_wanted);
        let busiest = rules.min_by(|&a, &b| throughput(b).total_cmp(&throughput(a)))?;
        Some(&self.model.rules[busiest].name)
    }

    fn runs_of_curve(&self) -> usize {
        affordable(&self.reference, CURVE_SHARE).min(self.reference.runs() as usize)
    }

    /// Curves for the busiest inexact rule, or else for the busiest, if they cost little beside the
    /// reference runs. A delay that is drawn from a table is no multiple of the concrete one.
    pub(super) fn sensitivity_in_passing(
        &self,
        others: &[(&Analysis, &Model)],
        factors: &[f64],
        seed: Seed,
    ) -> Result<Vec<Sensitivity>> {
        let spare = self.reference.runs() as usize / PASSING_DIVISOR / factors.len().max(1);
        let is_scalable = |&rule: &usize| !self.delays[rule].is_drawn;
        let inexact =
            self.busiest(|rule| is_scalable(rule) && !self.projection.origins[*rule].is_exact);
        match inexact.or(self.busiest(is_scalable)).filter(|_| spare >= FEWEST_RUNS) {
            Some(rule) => self.curves(others, rule, factors, spare.min(self.runs_of_curve()), seed),
            None => Ok(Vec::new()),
        }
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
        let curves = |rule| self.curves(others, rule, factors, self.runs_of_curve(), seed);
        rule.or(self.busiest(|_| true)).map_or(Ok(Vec::new()), curves)
    }

    fn curves(
        &self,
        others: &[(&Analysis, &Model)],
        name: &str,
        factors: &[f64],
        runs: usize,
        seed: Seed,
    ) -> Result<Vec<Sensitivity>> {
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
        let mut own = self.model.rules[..self.projection.origins.len()].iter().map(|it| &it.name);
        let known = own.clone();
        let number = own.position(|own| own == name);
        let number = number.with_context(|| suggest::unknown("abstract rule", name, known))?;
        let (original, members) =
            (&self.projection.original, &self.projection.origins[number].members);
        let names =
            members.iter().map(|&member| original.rules[member].name.as_str()).collect_vec();
        let bounded = Request { events: self.request.events, ..self.laboratory.request.clone() };
        let concrete = curve(0, original, &bounded, &names)?;
        let of_model = |(stream, &(analysis, model)): (u64, &(&Analysis, &Model))| {
            let points = concrete.iter().zip(curve(stream, model, &analysis.request, &names)?);
            let tolerance = analysis.precision.tolerance;
            let points = points.map(|(a, b)| {
                let (concrete, abstracted) = (&a.statistics, &b.statistics);
                Pair { concrete, abstracted, tolerance }.figures(&analysis.model)
            });
            let points = points.collect_vec();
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
