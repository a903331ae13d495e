//! Fits a generator's parameters so that its graphs measure like an original.
//!
//! A coarse sweep over a parameter's range finds the stretch in which the metrics come closest to
//! their targets. That stretch is swept more finely until the metrics change little along it. A
//! straight line through its points then gives the estimate and its interval.
//! [`FitSettings`] has the defaults, and is where most callers start.

mod estimate;
mod family;
mod profile;
mod settings;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

pub use family::{CurvePoint, Family};
pub use profile::{Original, Profile};
pub use settings::FitSettings;

use cosym_core::parameters::ParameterKind;
use cosym_core::{Options, Parameter, Seed};
use estimate::{Goal, Stretch, step_into_the_undefined};

const COARSE_STEPS: usize = 10;
const FINE_STEPS: usize = 4;
const MOST_REFINEMENTS: usize = 3;

/// With several parameters, how often each is fitted in turn while the others are held.
const PASSES: usize = 2;

/// A metric, and the mean that it should have.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Target {
    /// The metric's name.
    pub metric: String,
    /// The wanted mean.
    pub value: f64,
    /// Its share in the loss, which sums weight * (error / spread among twins)^2.
    pub weight: f64,
}

/// The fit of one parameter.
#[derive(Clone, Debug, Serialize)]
pub struct ParameterEstimate {
    /// The parameter's name.
    pub parameter: String,
    /// The best value in its range.
    pub value: f64,
    /// A 95% interval for that value, from the sampling error of the means.
    pub interval: [f64; 2],
    /// Whether every target is met there, to within half the spread among twins.
    pub solved: bool,
    /// Every point that was measured, in order of the parameter.
    pub curve: Vec<CurvePoint>,
}

/// The outcome of [`fit`].
#[derive(Clone, Debug, Serialize)]
pub struct Fit {
    /// The family's options with the fitted values added.
    pub options: Options,
    /// One for each fitted parameter.
    pub estimates: Vec<ParameterEstimate>,
}

/// Fits every parameter that the generator marks for it and the family's options leave open. The
/// metrics in `also` are recorded along the curves without being fitted.
pub fn fit(family: &Family<'_>, targets: &[Target], also: &[String], seed: Seed) -> Result<Fit> {
    ensure!(
        targets.iter().any(|target| target.weight > 0.0),
        "a fit needs a metric with a weight above 0"
    );
    let generator = family.registry.generators.get(&family.profile.generator)?;
    let is_open = |parameter: &&Parameter| !family.profile.options.0.contains_key(&parameter.name);
    let parameters = generator.info.parameters.iter().filter(is_open);
    let open: Vec<_> =
        parameters.filter_map(|parameter| Some((parameter, parameter.fit?))).collect();
    let metrics =
        targets.iter().map(|target| &target.metric).chain(also).cloned().collect::<Vec<_>>();

    let mut family = family.clone();
    for &(parameter, [low, high]) in open.iter().filter(|(parameter, _)| parameter.is_required()) {
        family.profile = family.profile.with(&parameter.name, snap(parameter, low.midpoint(high)));
    }
    let mut estimates = Vec::new();
    for pass in 0..if open.len() > 1 { PASSES } else { 1 } {
        estimates.clear();
        for (index, &(parameter, range)) in open.iter().enumerate() {
            let seed = seed.child((pass * open.len() + index) as u64);
            let estimate = fit_one(&family, parameter, range, targets, &metrics, seed)?;
            family.profile = family.profile.with(&parameter.name, estimate.value);
            estimates.push(estimate);
        }
    }
    Ok(Fit { options: family.profile.options, estimates })
}

fn snap(parameter: &Parameter, value: f64) -> f64 {
    if parameter.kind == ParameterKind::Integer { value.round() } else { value }
}

fn fit_one(
    family: &Family<'_>,
    parameter: &Parameter,
    range: [f64; 2],
    targets: &[Target],
    metrics: &[String],
    seed: Seed,
) -> Result<ParameterEstimate> {
    let name = &parameter.name;
    let mut curve: Vec<CurvePoint> = Vec::new();
    let (mut within, mut steps, mut round) = (range, COARSE_STEPS, 0);
    loop {
        let [low, high] = within;
        let at = |step| {
            if step == steps { high } else { low + (high - low) * step as f64 / steps as f64 }
        };
        let mut values: Vec<f64> = (0..=steps).map(|step| snap(parameter, at(step))).collect();
        values.dedup();
        values.retain(|&value| curve.iter().all(|point| point.value != value));
        curve.extend(family.sweep(name, &values, metrics, seed.child(round as u64))?);
        curve.sort_by(|a, b| a.value.total_cmp(&b.value));

        let goal = Goal::new(&curve, within, targets);
        if goal.is_none()
            && round < MOST_REFINEMENTS
            && let Some(step) = step_into_the_undefined(&curve, within, targets)
        {
            (within, steps, round) = (step, FINE_STEPS, round + 1);
            continue;
        }
        let goal = goal.with_context(|| {
            format!("the metrics to fit are undefined or out of reach for nearly every `{name}`")
        })?;
        if round > 0 && (goal.is_nearly_straight() || round == MOST_REFINEMENTS) {
            let Stretch { value, interval, solved } = goal.solve(range);
            let value = snap(parameter, value);
            return Ok(ParameterEstimate {
                parameter: name.clone(),
                value,
                interval,
                solved,
                curve,
            });
        }
        (within, steps, round) = (goal.closest_step(), FINE_STEPS, round + 1);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use rand::RngExt;

    use super::*;
    use cosym_core::{
        Document, DocumentKind, Metric, MetricSet, Plugin, PluginInfo, Registry, Topology,
        TopologyGenerator,
    };

    /// Of 400 pairs of nodes, joins each with probability `q` squared: 400 q^2 edges on average.
    struct Pairs;

    impl Plugin for Pairs {
        fn info(&self) -> PluginInfo {
            PluginInfo::new("pairs", "").with(Parameter::number("q", "").fit(0.0, 0.9))
        }
    }

    impl TopologyGenerator for Pairs {
        fn generate(&self, options: &Options, seed: Seed) -> Result<Topology> {
            let (q, mut rng): (f64, _) = (options.get("q")?, seed.rng());
            let joined = (0..400).filter(|_| rng.random_bool(q * q));
            Ok(Topology::new(800, joined.map(|pair| [2 * pair, 2 * pair + 1]).collect()))
        }
    }

    /// The number of edges, unless there is any.
    struct FewEdges;

    impl Plugin for FewEdges {
        fn info(&self) -> PluginInfo {
            PluginInfo::new("few", "")
        }
    }

    impl MetricSet for FewEdges {
        fn measures(&self) -> Vec<DocumentKind> {
            vec![DocumentKind::Topology]
        }

        fn list(&self, _: &Document) -> Result<Vec<Metric>> {
            Ok(vec![Metric::new("few_edges", "")])
        }

        fn measure(&self, model: &Document, _: &[String]) -> Result<Vec<serde_json::Value>> {
            Ok(vec![Some(model.size().1).filter(|&edges| edges == 0).into()])
        }
    }

    fn estimate(targets: &[(&str, f64, f64)], seed: u64) -> ParameterEstimate {
        let mut registry = Registry::default();
        registry.generators.add(Arc::new(Pairs)).unwrap();
        crate::register(&mut registry).unwrap();
        let profile = Profile::new("pairs", Options::default(), None);
        let family = Family { registry: &registry, profile, samples: 30 };
        let target = |&(metric, value, weight): &(&str, _, _)| Target {
            metric: metric.into(),
            value,
            weight,
        };
        let targets: Vec<_> = targets.iter().map(target).collect();
        fit(&family, &targets, &[], Seed(seed)).unwrap().estimates.remove(0)
    }

    #[test]
    fn the_interval_covers_the_closed_form_about_as_often_as_it_says() {
        let truth = (50.0_f64 / 400.0).sqrt();
        let estimates: Vec<_> =
            (0..60).map(|seed| estimate(&[("edges", 50.0, 1.0)], seed)).collect();
        assert!(estimates.iter().all(|e| e.solved && (e.value - truth).abs() < 0.01));
        let covering = estimates.iter().filter(|e| (e.interval[0]..e.interval[1]).contains(&truth));
        assert!((51..=60).contains(&covering.count()));
    }

    #[test]
    fn a_metric_that_is_defined_only_near_one_end_is_fitted_there() {
        let mut registry = Registry::default();
        registry.generators.add(Arc::new(Pairs)).unwrap();
        registry.metrics.add(Arc::new(FewEdges)).unwrap();
        let profile = Profile::new("pairs", Options::default(), None);
        let family = Family { registry: &registry, profile, samples: 5 };
        let target = Target { metric: "few_edges".into(), value: 0.0, weight: 1.0 };
        let estimate = fit(&family, &[target], &[], Seed(1)).unwrap().estimates.remove(0);
        assert!(estimate.solved && estimate.value < 0.05, "{estimate:?}");
    }

    #[test]
    fn a_target_out_of_range_is_unsolved_at_the_nearest_end() {
        let ParameterEstimate { value, solved, .. } = estimate(&[("edges", 390.0, 1.0)], 1);
        assert_eq!((value, solved), (0.9, false));
    }

    #[test]
    fn targets_that_disagree_meet_by_their_weights() {
        // There are 800 - edges components, so these ask for 100 and for 200 edges.
        let ParameterEstimate { value, solved, .. } =
            estimate(&[("edges", 100.0, 3.0), ("components", 600.0, 1.0)], 1);
        assert!(!solved && (400.0 * value * value - 125.0).abs() < 4.0, "{value}");
    }
}
