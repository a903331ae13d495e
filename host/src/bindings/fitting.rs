//! Fitting generators to an original, and making twins of it.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use cosym_core::bayes::Refusal;
use cosym_core::{Document, Options, Seed, Source, progress};
use cosym_studies::fit::{Family, Fit, Original, Point, Profile, Target};
use cosym_studies::metrics;
use rhai::Dynamic;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Call, Data, script_functions};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    options: Options,
    samples: Option<usize>,
    metrics: Map<String, Value>,
    targets: Map<String, Value>,
    also: Vec<String>,
}

#[derive(Serialize)]
struct About {
    generator: String,
    options: Options,
    needs_fit: bool,
    original: Original,
}

#[derive(Serialize)]
struct Likeness {
    degree_distance: f64,
    shared_wires: Option<f64>,
}

impl Settings {
    /// By default the paper's number of twins a point, up to a size at which that takes about a
    /// second; then fewer. A generator that studies its original takes longer over each.
    fn family<'a>(&self, call: &Call<'a>, profile: Profile) -> Result<Family<'a>> {
        let nodes = profile.options.0.get("nodes").and_then(Value::as_f64).unwrap_or(500.0);
        let most = if profile.has_traits() { 10.0 } else { 300.0 };
        let samples =
            self.samples.unwrap_or((most * (500.0 / nodes).powf(1.5)).clamp(5.0, most) as usize);
        ensure!(samples >= 2, "a sweep needs at least 2 samples a point");
        Ok(Family { registry: &call.job.registry, profile, samples })
    }

    fn family_of<'a>(
        &self,
        call: &Call<'a>,
        original: &Document,
        generator: &str,
        seed: Seed,
    ) -> Result<Family<'a>> {
        let options = self.options.clone();
        self.family(call, Profile::of(&call.job.registry, generator, original, options, seed)?)
    }

    fn targets(&self, call: &Call<'_>, original: Option<&Document>) -> Result<Vec<Target>> {
        let mut weights = self.metrics.clone();
        for metric in self.targets.keys() {
            weights.entry(metric).or_insert(1.into());
        }
        let mut values = Map::new();
        if let Some(original) = original {
            if weights.is_empty() {
                let usual = if original.system().is_ok() { "complexity" } else { "mean_path" };
                weights.insert(usual.to_owned(), 1.into());
            }
            values =
                call.job.registry.metrics.measure(original, &weights.keys().collect::<Vec<_>>())?;
        }
        values.extend(self.targets.clone());
        let target = |(metric, weight): (String, Value)| {
            let value = values.get(&metric).and_then(Value::as_f64);
            let weight = weight.as_f64().filter(|&weight| weight >= 0.0);
            Ok(Target {
                value: value.with_context(|| format!("the original has no `{metric}` to fit"))?,
                weight: weight
                    .with_context(|| format!("the weight of `{metric}` must be 0 or more"))?,
                metric,
            })
        };
        weights.into_iter().map(target).collect()
    }
}

/// Studying an original draws on a stream of its own, whatever the sweep's tasks are numbered.
const STUDY: u64 = u64::MAX;

script_functions!(
    /// Fits a generator, so that its twins of `original` have the same mean metrics. Returns
    /// `options` for `twin`, and `estimates`: for each fitted parameter its `value`, a 95% `interval`,
    /// whether it is `solved` in range, and the `curve` of points as from `sweep`.
    ///
    /// `settings` may have `metrics` (a map of weights; by default `complexity` for a system and
    /// `mean_path` for a topology), `targets` (values in place of the original's), `options` (to hold
    /// fixed), `samples` (twins a point; by default 300, and fewer above 500 nodes) and `also`
    /// (further metrics to record).
    fn fit(
        call: &Call,
        original: Document,
        generator: String,
        settings: Option<Data<Settings>>,
    ) -> Result<Data<Fit>> {
        let (Data(settings), seed) = (settings.unwrap_or_default(), call.seed());
        let targets = settings.targets(call, Some(&original))?;
        let family = settings.family_of(call, &original, &generator, seed.child(STUDY))?;
        Ok(Data(cosym_studies::fit::fit(&family, &targets, &settings.also, seed)?))
    }

    /// As `fit`, with no original: `settings` must have `targets`, and gives the size among its
    /// `options`. With a `library` the models are systems of it; `""` is the usual one.
    fn fit_targets(
        call: &Call,
        generator: String,
        settings: Data<Settings>,
        library: Option<String>,
    ) -> Result<Data<Fit>> {
        let Data(settings) = settings;
        let find =
            |name: String| call.job.library_or_default(Some(&*name).filter(|n| !n.is_empty()));
        let profile =
            Profile::new(&generator, settings.options.clone(), library.map(find).transpose()?);
        let (family, targets) = (settings.family(call, profile)?, settings.targets(call, None)?);
        Ok(Data(cosym_studies::fit::fit(&family, &targets, &settings.also, call.seed())?))
    }

    /// Measures twins of `original` at each of the `values` of a generator's `parameter`. Returns
    /// for each its `value` and `metrics`, each with `mean`, `sd` and `count`. `settings` are those of
    /// `fit`, whose metrics are the ones measured.
    fn sweep(
        call: &Call,
        original: Document,
        generator: String,
        parameter: String,
        values: Vec<f64>,
        settings: Option<Data<Settings>>,
    ) -> Result<Data<Vec<Point>>> {
        let (Data(settings), seed) = (settings.unwrap_or_default(), call.seed());
        let fitted =
            settings.targets(call, Some(&original))?.into_iter().map(|target| target.metric);
        let names: Vec<String> = fitted.chain(settings.also.clone()).collect();
        let family = settings.family_of(call, &original, &generator, seed.child(STUDY))?;
        Ok(Data(family.sweep(&parameter, &values, &names, seed)?))
    }

    /// A look-alike of `original`, from `generator` or else the one that suits it best. It has the
    /// original's size, mean degree and library, unless `options` say otherwise. For many, make a
    /// `profile` once and call `twin_of`.
    fn twin(
        call: &Call,
        original: Document,
        generator: Option<String>,
        options: Option<Options>,
    ) -> Result<Document> {
        twin_of(call, profile(call, original, generator, options)?, None)
    }

    /// What `generator`, or else the one that suits `original` best, needs to make twins of it.
    fn profile(
        call: &Call,
        original: Document,
        generator: Option<String>,
        options: Option<Options>,
    ) -> Result<Profile> {
        let registry = &call.job.registry;
        let best = || anyhow::Ok(registry.generators.best_for(&original)?.info.name.clone());
        let generator = generator.map_or_else(best, Ok)?;
        Profile::of(registry, &generator, &original, options.unwrap_or_default(), call.seed())
    }

    /// A twin from a profile, `scale` times the size of its original.
    fn twin_of(call: &Call, profile: Profile, scale: Option<f64>) -> Result<Document> {
        profile.twin(&call.job.registry, scale.unwrap_or(1.0), call.seed())
    }

    /// As `twin_of`, but gives a map of the `model` and `shared_wires`: the share of its wires that it
    /// has kept from the original, if the generator knows that.
    fn traced_twin(call: &Call, profile: Profile, scale: Option<f64>) -> Result<Dynamic> {
        let twin = profile.traced_twin(&call.job.registry, scale.unwrap_or(1.0), call.seed())?;
        let shared_wires = twin.shared_wires.map_or(Dynamic::UNIT, Dynamic::from);
        let fields =
            [("model".into(), Dynamic::from(twin.model)), ("shared_wires".into(), shared_wires)];
        Ok(rhai::Map::from(fields).into())
    }

    /// The model as it would read back from the file `path`, which is not written. Some formats
    /// change a model: AIGER has only AND gates and inverters. A format that cosym cannot read gives
    /// the model itself.
    fn read_back(call: &Call, model: Document, path: String) -> Result<Document> {
        let (format, mut bytes) = (&call.job.registry.format_of(path.as_ref())?.plugin, Vec::new());
        format.write(&model, &mut bytes)?;
        let source = Source::new(path, bytes);
        // The library of a twin from a saved profile need not be installed.
        let read = match &model {
            Document::System(system) => format.read(&source, &system.library),
            Document::Plant(plant) => format.read(&source, &plant.library),
            _ => format.read(&source, call.job),
        };
        Ok(read.unwrap_or_else(|error| {
            if !matches!(error.downcast_ref(), Some(Refusal::Unsupported(_))) {
                progress::note(format!("{} does not read back, so its figures are those from before it was written: {error:#}", source.name()));
            }
            model
        }))
    }

    /// A profile's `generator` and `options`; `needs_fit`, which is true unless the generator has
    /// studied the original; and `original`, as given to `write_profile`.
    fn about_profile(_: &Call, profile: Profile) -> Result<Data<About>> {
        let needs_fit = !profile.has_traits();
        let Profile { generator, options, original, .. } = profile;
        Ok(Data(About { generator, options, needs_fit, original }))
    }

    /// The same profile with further `options`, such as those of a `fit`.
    fn with_options(_: &Call, profile: Profile, options: Options) -> Result<Profile> {
        Ok(options.0.into_iter().fold(profile, |profile, (name, value)| profile.with(&name, value)))
    }

    /// Saves a profile, as `write` would, and returns the path. `original` may have the `name`,
    /// `extension` and `metrics` of the original.
    fn write_profile(
        call: &Call,
        profile: Profile,
        path: String,
        original: Option<Data<Original>>,
    ) -> Result<String> {
        let mut profile = profile;
        profile.original = original.map_or(profile.original, |Data(original)| original);
        call.job.output.save(Path::new(&path), |out| profile.write(out))?;
        Ok(path)
    }

    /// Reads a saved profile.
    fn read_profile(call: &Call, path: String) -> Result<Profile> {
        Profile::read(&call.job.load(&path)?)
    }

    /// How alike two models are: `degree_distance`, the Kolmogorov-Smirnov distance of their degrees;
    /// and for systems of one size `shared_wires`, the share of the twin's wires that join the same
    /// two nodes, by position, in the original. Twins list their nodes in a random order, so for them
    /// that is a matter of chance; `traced_twin` tells how many wires they have kept.
    fn likeness(_: &Call, original: Document, twin: Document) -> Result<Data<Likeness>> {
        let systems = original.system().ok().zip(twin.system().ok());
        let graphs = [&original, &twin].map(cosym_graphs::simple_graph);
        Ok(Data(Likeness {
            degree_distance: metrics::degree_distance(&graphs[0], &graphs[1]),
            shared_wires: systems.and_then(|(a, b)| metrics::shared_wires(&a, &b)),
        }))
    }
);
