//! How well an abstract model holds, on fresh seeds: the last step of abstraction.

use anyhow::Result;
use cosym_core::Seed;
use cosym_core::rewriting::{Model, Request, Seconds};
use itertools::Itertools;
use serde::Serialize;

use super::comparison::{Pair, findings};
use super::precision::root_mean_square;
use super::ranges::{Setting, in_words};
use super::{Analysis, Comparison, Conclusion, Course, Figure, Verdict};
use crate::simulation::Statistics;

/// How an abstract model compares with the concrete one.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Validation {
    /// Over the end values and the courses, at all settings of the parameters that are varied.
    #[serde(flatten)]
    pub conclusion: Conclusion,
    /// If parameters are varied, one for each setting. All that follows is of the first.
    pub points: Vec<ValidatedSetting>,
    /// If the runs had a smaller population than the model has, a sentence that says so.
    pub smaller_population: Option<String>,
    /// One for each abstract rule that stands for concrete ones.
    pub throughputs: Vec<Comparison>,
    /// The mean size of their errors, over the rules that fire in the concrete model.
    pub mean_error: f64,
    /// The root mean square of the same.
    pub rms_error: f64,
    /// The largest of the same.
    pub worst_error: f64,
    /// The paper's distance M: the product of the signed errors, which one lucky rule sends to zero.
    pub m: f64,
    /// The stop outcomes, and the observables at the end.
    pub figures: Vec<Comparison>,
    /// The size of the largest error among those, less what chance explains.
    pub figure_error: f64,
    /// The observables over time.
    pub courses: Vec<Course>,
    /// How many runs each model made, the concrete first.
    pub runs: [u64; 2],
    /// The events in a run of each model.
    pub events: [f64; 2],
    /// The seconds of a run of each model. They alone depend on the machine.
    pub seconds: [f64; 2],
}

/// How an abstract model compares at one setting of the parameters that are varied.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ValidatedSetting {
    /// The parameters and their values.
    pub setting: Setting,
    /// The stop outcomes, and the observables at the end.
    pub figures: Vec<Comparison>,
    /// Over those and the courses.
    #[serde(flatten)]
    pub conclusion: Conclusion,
}

impl Analysis {
    /// Judges runs of the concrete and the abstract model at each of some settings, by the figures
    /// called `judged` or else by all.
    pub(super) fn judge_over(
        &self,
        all: &[(&Setting, [&Statistics; 2])],
        judged: &[String],
    ) -> Validation {
        let (tolerance, times) =
            (self.precision.tolerance, self.laboratory.sampling().request.samples);
        let pair = |[concrete, abstracted]: [_; 2]| Pair { concrete, abstracted, tolerance };
        let (mut found, mut points) = (Vec::new(), Vec::new());
        for &(setting, both) in all {
            let (figures, courses) =
                (pair(both).figures(&self.model), pair(both).courses(&self.model, &times));
            let place = if setting.is_empty() {
                String::new()
            } else {
                format!(" with {}", in_words(setting))
            };
            let own = findings(&figures, &courses, judged, &place);
            let conclusion = Conclusion::new(&own, tolerance);
            points.push(ValidatedSetting { setting: setting.clone(), figures, conclusion });
            found.extend(own);
        }
        let (both, figures) = (all[0].1, points[0].figures.clone());
        let throughputs = self.throughputs(pair(both));
        let firing = throughputs.iter().filter(|rule| rule.concrete.value > 0.0);
        let errors = firing.map(|rule| rule.error).collect_vec();
        let seconds = |Seconds { setup, solve }: Seconds| setup + solve;
        let mut conclusion = Conclusion::new(&found, tolerance);
        if self.is_exact() {
            points.iter_mut().for_each(|point| point.conclusion = Conclusion::EXACT);
            conclusion = Conclusion::EXACT;
        } else if found.is_empty() {
            conclusion.verdict = Verdict::Undetermined;
        }
        points.retain(|point| !point.setting.is_empty());
        Validation {
            mean_error: errors.iter().map(|error| error.abs()).sum::<f64>()
                / errors.len().max(1) as f64,
            rms_error: root_mean_square(&errors),
            worst_error: errors.iter().map(|error| error.abs()).fold(0.0, f64::max),
            m: errors.iter().map(|error| -error).product(),
            figure_error: figures.iter().map(Comparison::least_error).fold(0.0, f64::max),
            courses: pair(both).courses(&self.model, &times),
            runs: both.map(Statistics::runs),
            events: both.map(|runs| runs.events as f64 / runs.runs() as f64),
            seconds: both.map(|runs| seconds(runs.seconds) / runs.runs() as f64),
            smaller_population: None,
            conclusion,
            points,
            throughputs,
            figures,
        }
    }

    fn throughputs(&self, pair: Pair) -> Vec<Comparison> {
        let of_rule = |number: usize| {
            let figure = Figure { name: self.model.rules[number].name.clone(), is_outcome: false };
            let both = [
                self.concrete_throughput(pair.concrete, number),
                pair.abstracted.throughput(number),
            ];
            let unit = figure.unit(both[0].value);
            pair.compare(figure, both, unit)
        };
        (0..self.projection.origins.len()).map(of_rule).collect()
    }

    /// Compares `runs` runs of an abstract model with the reference runs, which training has seen.
    pub fn compare(&self, model: &Model, runs: usize, seed: Seed) -> Result<Validation> {
        let own = self.laboratory.measure(model, &self.request, runs, seed, "abstract runs")?;
        Ok(self.judge_over(&[(&Vec::new(), [&self.reference, &own])], &[]))
    }

    /// Compares abstract models with the concrete one, all on fresh seeds. By default they make enough
    /// runs for the noise to be small beside the goal and the tolerance.
    pub fn validate(
        &self,
        others: &[(&Analysis, &Model)],
        runs: Option<usize>,
        seed: Seed,
    ) -> Result<Vec<Validation>> {
        self.validate_on(others, runs, &[], seed)
    }

    /// The same, with a verdict on the figures called `judged`.
    pub(super) fn validate_on(
        &self,
        others: &[(&Analysis, &Model)],
        runs: Option<usize>,
        judged: &[String],
        seed: Seed,
    ) -> Result<Vec<Validation>> {
        let laboratory = self.laboratory.sampling();
        let runs = runs.unwrap_or(self.precision.runs_for(&self.model, &self.reference, 1.0));
        let measure = |model: &Model, request: &Request, stream: u64| {
            let request =
                Request { samples: laboratory.request.samples.clone(), ..request.clone() };
            laboratory.measure(model, &request, runs, seed.child(stream), "validating")
        };
        let concrete = measure(&self.projection.original, &laboratory.request, 0)?;
        let validate = |(stream, &(analysis, model)): (u64, &(&Analysis, &Model))| {
            let own = measure(model, &analysis.request, stream)?;
            Ok(analysis.judge_over(&[(&Vec::new(), [&concrete, &own])], judged))
        };
        (1..).zip(others).map(validate).collect()
    }
}
