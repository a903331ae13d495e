//! What a user asks of a fit, and the defaults for all that is left out.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use cosym_core::{Document, Library, Options, Registry, Seed};
use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::family::FEWEST_SAMPLES;
use super::{CurvePoint, Family, Fit, ParameterEstimate, Profile, Target, fit};

/// The paper's number of twins at each point of a sweep.
const USUAL_SAMPLES: f64 = 300.0;
/// A generator that studies its original takes longer over each twin.
const STUDIED_SAMPLES: f64 = 10.0;
/// Up to this size the usual samples take about a second. Larger models get fewer.
const USUAL_NODES: f64 = 500.0;
/// The time to make and measure a twin grows about as its size to this power.
const COST_EXPONENT: f64 = 1.5;

/// Studying an original draws on a stream of its own, whatever the sweep's tasks are numbered.
const PROFILE_STREAM: u64 = u64::MAX;

/// The parameter by which a generator asks for [`FitSettings::transient`].
const TRANSIENT: &str = "transient";

/// What is fitted, and how carefully. The default fits the usual metric of the original.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FitSettings {
    /// The generator's options that are held fixed.
    pub options: Options,
    /// The twins that are measured at each point; by default 300, and fewer above 500 nodes.
    pub samples: Option<usize>,
    /// The metrics to fit, with their weights. With none here or in `targets`, it is `complexity`
    /// for a system and otherwise `mean_path`.
    pub metrics: BTreeMap<String, f64>,
    /// Values to fit in place of the original's. Their weight is 1, unless `metrics` has another.
    pub targets: BTreeMap<String, f64>,
    /// Further metrics to record along the curves.
    pub also: Vec<String>,
    /// Promises that the profile will neither be saved nor give twins of another size, which spares
    /// some generators much work.
    pub transient: bool,
}

impl FitSettings {
    /// Fits `generator`, so that its twins of `original` have the same mean metrics.
    pub fn fit(
        &self,
        registry: &Registry,
        original: &Document,
        generator: &str,
        seed: Seed,
    ) -> Result<Fit> {
        let targets = self.resolve_targets(registry, Some(original))?;
        fit(&self.family_of(registry, original, generator, seed)?, &targets, &self.also, seed)
    }

    /// Fits `generator` to the `targets` alone. With a `library`, its models are systems of that.
    pub fn fit_targets(
        &self,
        registry: &Registry,
        generator: &str,
        library: Option<Arc<Library>>,
        seed: Seed,
    ) -> Result<Fit> {
        let family =
            self.family(registry, Profile::new(generator, self.options.clone(), library))?;
        fit(&family, &self.resolve_targets(registry, None)?, &self.also, seed)
    }

    /// Measures twins of `original` at each of the `values` of a generator's `parameter`.
    pub fn sweep(
        &self,
        registry: &Registry,
        original: &Document,
        generator: &str,
        parameter: &str,
        values: &[f64],
        seed: Seed,
    ) -> Result<Vec<CurvePoint>> {
        let fitted = self.resolve_targets(registry, Some(original))?.into_iter();
        let names = fitted.map(|target| target.metric).chain(self.also.clone()).collect_vec();
        self.family_of(registry, original, generator, seed)?.sweep(parameter, values, &names, seed)
    }

    /// A profile that is ready for twins, from `generator` or else the one that suits `original`
    /// best. It is fitted if the generator does not study originals, or if any metric is asked for.
    pub fn fitted_profile(
        &self,
        registry: &Registry,
        original: &Document,
        generator: Option<&str>,
        mut seeds: impl FnMut() -> Seed,
    ) -> Result<(Profile, Vec<ParameterEstimate>)> {
        let plugin = match generator {
            Some(name) => registry.generators.get(name)?,
            None => registry.generators.best_for(original)?,
        };
        let mut options = self.options.clone();
        let promise = Options::default().with(TRANSIENT, self.transient);
        options.0.extend(promise.declared_in(&plugin.info.parameters).0);
        let mut profile = Profile::of(registry, &plugin.info.name, original, options, seeds())?;
        profile.options.0.retain(|name, _| name != TRANSIENT);
        let has_metrics = !self.metrics.is_empty() || !self.targets.is_empty();
        if profile.has_traits() && !has_metrics {
            return Ok((profile, Vec::new()));
        }
        let Fit { options, estimates } =
            self.fit(registry, original, &profile.generator, seeds())?;
        ensure!(
            !has_metrics || !estimates.is_empty(),
            "{} has no parameter left to fit to the metrics or targets; these generators have some: {}",
            profile.generator,
            fittable(registry).filter(|&name| *name != profile.generator).join(", ")
        );
        profile.options.0.extend(options.0);
        Ok((profile, estimates))
    }

    fn family<'a>(&self, registry: &'a Registry, profile: Profile) -> Result<Family<'a>> {
        let nodes = profile.options.0.get("nodes").and_then(Value::as_f64).unwrap_or(USUAL_NODES);
        let most = if profile.has_traits() { STUDIED_SAMPLES } else { USUAL_SAMPLES };
        let affordable = most * (USUAL_NODES / nodes).powf(COST_EXPONENT);
        let samples =
            self.samples.unwrap_or(affordable.clamp(FEWEST_SAMPLES as f64, most) as usize);
        ensure!(samples >= 2, "a sweep needs at least 2 samples a point");
        Ok(Family { registry, profile, samples })
    }

    fn family_of<'a>(
        &self,
        registry: &'a Registry,
        original: &Document,
        generator: &str,
        seed: Seed,
    ) -> Result<Family<'a>> {
        let (options, seed) = (self.options.clone(), seed.child(PROFILE_STREAM));
        self.family(registry, Profile::of(registry, generator, original, options, seed)?)
    }

    fn resolve_targets(
        &self,
        registry: &Registry,
        original: Option<&Document>,
    ) -> Result<Vec<Target>> {
        let names = self.metrics.keys().chain(self.targets.keys()).map(String::as_str);
        let (mut names, mut measured) = (names.unique().collect_vec(), Map::new());
        if let Some(original) = original {
            if names.is_empty() {
                names.push(if original.system().is_ok() { "complexity" } else { "mean_path" });
            }
            measured = registry.metrics.measure(original, &names)?;
        }
        let target = |metric: &str| {
            let value =
                self.targets.get(metric).copied().or_else(|| measured.get(metric)?.as_f64());
            let value = value.with_context(|| format!("the original has no `{metric}` to fit"))?;
            let weight = self.metrics.get(metric).copied().unwrap_or(1.0);
            ensure!(weight >= 0.0, "the weight of `{metric}` must be 0 or more");
            Ok(Target { metric: metric.to_owned(), value, weight })
        };
        names.into_iter().map(target).collect()
    }
}

/// The generators that mark a parameter for fitting.
fn fittable(registry: &Registry) -> impl Iterator<Item = &String> {
    let all = registry.generators.iter().map(|generator| &generator.info);
    all.filter(|info| info.parameters.iter().any(|it| it.fit.is_some())).map(|info| &info.name)
}
