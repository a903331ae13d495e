//! Fitting generators to an original, and making twins of it.

use std::path::Path;

use cosym_core::bayes::Refusal;
use cosym_core::{Document, Options, Source, progress};
use cosym_studies::fit::{CurvePoint, Fit, FitSettings, Original, Profile};
use cosym_studies::metrics;
use rhai::Dynamic;
use serde::Serialize;

use super::{Data, FromScript, script_functions, to_script};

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

script_functions!(
    /// Fits a generator, so that its twins of `original` have the same mean metrics. Returns
    /// `options` for `twin`, and `estimates`: for each fitted `parameter` its `value`, a 95% `interval`,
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
        settings: Option<Data<FitSettings>>,
    ) -> Result<Data<Fit>> {
        let Data(settings) = settings.unwrap_or_default();
        Ok(Data(settings.fit(&call.job.registry, &original, &generator, call.seed())?))
    }

    /// As `fit`, with no original: `settings` must have `targets`, and gives the size among its
    /// `options`. With a `library` the models are systems of it; `""` is the usual one.
    fn fit_targets(
        call: &Call,
        generator: String,
        settings: Data<FitSettings>,
        library: Option<String>,
    ) -> Result<Data<Fit>> {
        let Data(settings) = settings;
        let find =
            |name: String| call.job.library_or_default(Some(&*name).filter(|n| !n.is_empty()));
        let library = library.map(find).transpose()?;
        Ok(Data(settings.fit_targets(&call.job.registry, &generator, library, call.seed())?))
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
        settings: Option<Data<FitSettings>>,
    ) -> Result<Data<Vec<CurvePoint>>> {
        let (Data(settings), registry) = (settings.unwrap_or_default(), &call.job.registry);
        Ok(Data(settings.sweep(
            registry,
            &original,
            &generator,
            &parameter,
            &values,
            call.seed(),
        )?))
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
        let (registry, options) = (&call.job.registry, options.unwrap_or_default());
        Profile::of_best(registry, generator.as_deref(), &original, options, call.seed())
    }

    /// As `profile`, and fitted if the generator needs that or any metric is asked for. `settings` are
    /// those of `fit`, and may name the `generator`. With `transient: true` the profile is made sooner,
    /// but can neither be saved nor scaled. The result has the `profile`, and `estimates` as from `fit`.
    fn fitted_profile(
        call: &Call,
        original: Document,
        settings: Option<rhai::Map>,
    ) -> Result<rhai::Map> {
        let mut settings = settings.unwrap_or_default();
        let generator = Option::<String>::from_script(
            settings.remove("generator").unwrap_or_default().flatten(),
        )?;
        let Data::<FitSettings>(settings) = Data::from_script(settings.into())?;
        let (profile, estimates) =
            settings.fitted_profile(&call.job.registry, &original, generator.as_deref(), || {
                call.seed()
            })?;
        let keys = ["profile", "estimates"].map(Into::into);
        Ok(keys.into_iter().zip([Dynamic::from(profile), to_script(&estimates)?]).collect())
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
