//! Sweeps, and the inference of parameters from the concrete throughputs: steps four and five.

use anyhow::{Context, Result, ensure};
use cosym_core::bayes::gaussian::{GaussianNet, GaussianVariable};
use cosym_core::registry::Shelf;
use cosym_core::rewriting::{Literal, Model, find};
use cosym_core::{InferenceBackend, Options, Seed, suggest};
use itertools::Itertools;
use rand::RngExt;

use super::waits::six_digits;
use super::{Analysis, Figure, Measurement, Network, Sweep, TrainingPlan};
use crate::simulation::{Experiment, Results, Statistics};
use crate::summary::Estimate;

/// How far a sweep moves the logarithm of each parameter, up or down.
const SPREAD: f64 = 0.25;
/// What the prior's sd is multiplied by while a step is too long.
const TIGHTENING: f64 = 0.8;

/// The backends that can condition a network, and the one that is asked for.
#[derive(Clone, Copy)]
pub struct Inference<'a> {
    /// The registry's backends.
    pub backends: &'a Shelf<dyn InferenceBackend>,
    /// The name of one.
    pub backend: Option<&'a str>,
}

impl Inference<'_> {
    /// The most likely parameters given that every deviation is zero, to within `errors`, and that no
    /// parameter is more than `step` from its mean.
    pub fn parameters(&self, learnt: &GaussianNet, errors: &[f64], step: f64) -> Result<Vec<f64>> {
        ensure!(step > 0.0, "the step must be above 0");
        let count = learnt
            .variables
            .len()
            .checked_sub(errors.len())
            .context("the network is of another model")?;
        let (mut network, mut observed) = (learnt.clone(), Vec::new());
        for (variable, error) in (count as u32..).zip(errors) {
            observed.push((
                network.names.add_unique(&format!("concrete {}", &learnt.names[variable])),
                0.0,
            ));
            network.variables.push(GaussianVariable {
                parents: vec![variable],
                weights: vec![1.0],
                intercept: 0.0,
                variance: error * error,
            });
        }
        // A tighter prior shortens the step most in the directions that the data say least about.
        let mut prior_sd = step;
        loop {
            network.variables[..count]
                .iter_mut()
                .for_each(|parameter| parameter.variance = prior_sd * prior_sd);
            let (_, mut posterior) =
                self.backends.condition(self.backend, &network, &observed, &Options::default())?;
            posterior.means.truncate(count);
            if posterior
                .means
                .iter()
                .zip(&network.variables)
                .all(|(new, old)| (new - old.intercept).abs() <= step)
            {
                return Ok(posterior.means);
            }
            prior_sd *= TIGHTENING;
        }
    }
}

impl Analysis {
    /// The network of the rules that fire and have a parameter.
    pub fn network(&self, plan: &TrainingPlan) -> Result<Network> {
        plan.matched.iter().try_for_each(|name| self.figure(name).map(drop))?;
        let is_trained =
            |&rule: &usize| self.delays[rule].parameter.is_some() && self.target(rule).value > 0.0;
        let trained = (0..self.delays.len()).filter(is_trained).collect_vec();
        let place = |name: &String| {
            let concrete =
                self.projection.concrete.rules.iter().position(|rule| rule.name == *name)?;
            trained
                .iter()
                .position(|&rule| self.projection.origins[rule].members.contains(&concrete))
        };
        let pairs = self
            .incidence
            .dependencies()
            .into_iter()
            .filter_map(|d| place(&d.cause).zip(place(&d.affected)));
        Ok(Network {
            links: pairs
                .filter(|(a, b)| a != b)
                .map(|(a, b)| [a.min(b), a.max(b)])
                .sorted()
                .dedup()
                .collect(),
            rules: trained.iter().map(|&rule| self.delays[rule].rule.clone()).collect(),
            matched: plan.matched.clone(),
            is_widened: !plan.narrow,
        })
    }

    fn target(&self, rule: usize) -> Estimate {
        self.concrete_throughput(&self.reference, rule)
    }

    fn figure(&self, name: &str) -> Result<Figure> {
        let all = Figure::all(&self.model);
        let unknown = || {
            suggest::unknown(
                "observable or stop condition of the abstract model",
                name,
                all.iter().map(|f| &f.name),
            )
        };
        all.iter().find(|figure| figure.name == name).cloned().with_context(unknown)
    }

    /// The number of each of the network's rules, and the name of its parameter.
    fn trained(&self, network: &Network) -> Result<Vec<(usize, &str)>> {
        let of_rule = |name: &String| {
            let found = self.delays.iter().enumerate().find(|(_, delays)| delays.rule == *name);
            found
                .and_then(|(rule, delays)| Some((rule, delays.parameter.as_deref()?)))
                .with_context(|| format!("`{name}` is not trained"))
        };
        network.rules.iter().map(of_rule).collect()
    }

    /// The logarithms of the first estimates.
    pub fn first_estimates(&self, network: &Network) -> Result<Vec<f64>> {
        let value = |(_, name): (usize, &str)| {
            find(&self.model.parameters, name).and_then(Literal::number).map_or(0.0, f64::ln)
        };
        Ok(self.trained(network)?.into_iter().map(value).collect())
    }

    /// The abstract model with these logarithms of its parameters.
    pub fn model_at(&self, network: &Network, parameters: &[f64]) -> Result<Model> {
        ensure!(
            parameters.len() == network.rules.len(),
            "each rule of the network needs one parameter"
        );
        let mut model = self.model.clone();
        for ((_, name), value) in self.trained(network)?.into_iter().zip(parameters) {
            model.set(name, Literal::Float(six_digits(value.exp())))?;
        }
        Ok(model)
    }

    /// The deviations of abstract runs from the reference. With none, their noise in the reference.
    pub(super) fn deviations(
        &self,
        network: &Network,
        runs: Option<&Statistics>,
    ) -> Result<Vec<Estimate>> {
        let of_rule = |(rule, _): (usize, &str)| {
            let target = self.target(rule);
            let Some(runs) = runs else {
                return Estimate { value: 0.0, error: target.error / target.value };
            };
            // A rule that did not fire counts as if it had half a time.
            let (own, least) = (
                runs.throughput(rule),
                0.5 / (runs.time.mean() * runs.runs() as f64).max(f64::MIN_POSITIVE),
            );
            Estimate {
                value: (own.value.max(least) / target.value).ln(),
                error: if own.value > 0.0 { own.error / own.value } else { 1.0 },
            }
        };
        let mut all = self.trained(network)?.into_iter().map(of_rule).collect_vec();
        for name in &network.matched {
            let figure = self.figure(name)?;
            let (target, own) =
                (figure.of(&self.reference), figure.of(runs.unwrap_or(&self.reference)));
            let unit =
                figure.unit(target.value) * self.precision.tolerance / self.precision.goal / 2.0;
            all.push(Estimate {
                value: (own.value - target.value) / unit,
                error: own.error / unit,
            });
        }
        Ok(all)
    }

    /// How exactly each deviation can be asked to be zero.
    pub fn target_errors(&self, network: &Network) -> Result<Vec<f64>> {
        Ok(self
            .deviations(network, None)?
            .iter()
            .map(|noise| noise.error.hypot(self.precision.goal / 2.0))
            .collect())
    }

    /// Makes `runs` runs at each of these logarithms of the parameters, in parallel.
    pub fn measure(
        &self,
        network: &Network,
        places: Vec<Vec<f64>>,
        runs: usize,
        seed: Seed,
    ) -> Result<Vec<Measurement>> {
        let experiment = |(number, place): (u64, &Vec<f64>)| {
            self.model_at(network, place)
                .map(|model| Experiment::new(&model, &self.request, runs, seed.child(number)))
        };
        let experiments: Vec<_> = (0..).zip(&places).map(experiment).try_collect()?;
        let results = Experiment::perform_all(&experiments, &*self.laboratory.system, "training")?;
        let point = |(parameters, results): (Vec<f64>, Results)| {
            let (deviations, errors) = self
                .deviations(network, Some(&results.statistics))?
                .iter()
                .map(|e| (e.value, e.error))
                .unzip();
            Ok(Measurement { parameters, deviations, errors, runs })
        };
        places.into_iter().zip(results).map(point).collect()
    }

    /// Measures about `points` points around `centre`. Each moves every parameter up or down, and they
    /// come in opposite pairs, so that curvature does not bend the slopes.
    pub fn sweep(
        &self,
        network: &Network,
        centre: &[f64],
        points: usize,
        runs: usize,
        seed: Seed,
    ) -> Result<Sweep> {
        let mut rng = seed.rng();
        let pair = |_| {
            let moves =
                centre.iter().map(|_| if rng.random() { SPREAD } else { -SPREAD }).collect_vec();
            [1.0, -1.0]
                .map(|sign| centre.iter().zip(&moves).map(|(at, by)| at + sign * by).collect_vec())
        };
        self.measure(network, (0..points.div_ceil(2)).flat_map(pair).collect(), runs, seed)
    }
}
