//! All that is needed to make twins, and the file that holds it.

use std::io::Write;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use cosym_core::generator::Twin;
use cosym_core::{Document, Library, Options, Plant, Registry, Seed, Source};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::metrics;

const FORMAT: &str = "cosym-profile";
const VERSION: u64 = 1;

/// A generator, with what it has learnt or been told about an original. Cloning one is cheap.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    /// The generator's name.
    pub generator: String,
    /// Its options.
    pub options: Options,
    /// What is shown about the original.
    pub original: Original,
    /// With a library the twins have components, and without one they are bare topologies.
    library: Option<Arc<Library>>,
    /// From [`cosym_core::TopologyGenerator::profile`].
    traits: Option<Arc<Value>>,
    /// The original, if it is a plant and at hand: twins are equipped like it.
    #[serde(skip)]
    like: Option<Arc<Plant>>,
    /// Whether there is no original, so that models are as `generate` gives them.
    #[serde(skip)]
    is_generic: bool,
}

/// What a saved profile says about its original, for people.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Original {
    /// The stem of its file.
    pub name: String,
    /// The extension of its format.
    pub extension: String,
    /// Its metrics.
    pub metrics: Map<String, Value>,
}

#[derive(Serialize, Deserialize)]
struct Saved<P> {
    format: String,
    version: u64,
    profile: P,
}

impl Profile {
    /// The models of a generator, with no original.
    pub fn new(generator: &str, options: Options, library: Option<Arc<Library>>) -> Profile {
        let (generator, original) = (generator.to_owned(), Original::default());
        Profile {
            generator,
            options,
            original,
            library,
            traits: None,
            like: None,
            is_generic: true,
        }
    }

    /// Lets the generator study `original`. One that does not is given its size and mean degree,
    /// unless `options` differ, and is then still to be fitted.
    pub fn of(
        registry: &Registry,
        generator: &str,
        original: &Document,
        options: Options,
        seed: Seed,
    ) -> Result<Profile> {
        let plugin = registry.generators.get(generator)?;
        let like = original.plant().ok();
        let library = original.system().ok().map(|system| system.library.clone());
        let library = library.or(like.as_ref().map(|plant| plant.library.clone()));
        let traits = plugin.profile(original, &options, seed)?.map(Arc::new);
        let mut matched = Options::default();
        if traits.is_none() {
            let size = metrics::measure(original, &["nodes", "mean_degree"])?;
            matched = matched.with("nodes", size["nodes"].clone());
            matched = matched.with("degree", size["mean_degree"].clone());
        }
        matched = matched.declared_in(&plugin.info.parameters);
        matched.0.extend(options.0);
        Ok(Profile { traits, like, is_generic: false, ..Profile::new(generator, matched, library) })
    }

    /// As [`Profile::of`]. Unless a `generator` is named, it is the one that suits `original` best.
    pub fn of_best(
        registry: &Registry,
        generator: Option<&str>,
        original: &Document,
        options: Options,
        seed: Seed,
    ) -> Result<Profile> {
        let generator = match generator {
            Some(name) => name,
            None => &registry.generators.best_for(original)?.info.name,
        };
        Profile::of(registry, generator, original, options, seed)
    }

    /// Whether the generator has studied the original, and so needs no fit.
    pub fn has_traits(&self) -> bool {
        self.traits.is_some()
    }

    /// Adds or replaces an option.
    pub fn with(self, name: &str, value: impl Into<Value>) -> Profile {
        Profile { options: self.options.with(name, value), ..self }
    }

    /// Makes one model, `scale` times the size of the original.
    pub fn twin(&self, registry: &Registry, scale: f64, seed: Seed) -> Result<Document> {
        Ok(self.traced_twin(registry, scale, seed)?.model)
    }

    /// As [`Profile::twin`], with what the generator knows about it.
    pub fn traced_twin(&self, registry: &Registry, scale: f64, seed: Seed) -> Result<Twin> {
        let generator = registry.generators.get(&self.generator)?;
        let twin = match &self.traits {
            Some(traits) => generator.traced_twin(traits, scale, &self.options, seed.child(0))?,
            None => {
                let graph = generator.generate(&self.scaled_options(scale)?, seed.child(0))?;
                Document::from(if self.is_generic {
                    graph
                } else {
                    cosym_graphs::shuffled(&graph, seed.child(2))
                })
                .into()
            }
        };
        Ok(Twin { model: self.equip(twin.model, registry, seed)?, ..twin })
    }

    /// Gives a bare topology the components of the library, if there is one.
    fn equip(&self, made: Document, registry: &Registry, seed: Seed) -> Result<Document> {
        let (Document::Topology(topology), Some(library)) = (&made, &self.library) else {
            return Ok(made);
        };
        if library.catalogue.parts.is_empty() {
            return Ok(cosym_logic::assign(
                &self.generator,
                topology,
                library.clone(),
                seed.child(1),
            )?
            .into());
        }
        let (like, options) = (self.like.as_deref(), Options::default());
        Ok(registry.solvers.equip(topology, library, like, &options, seed.child(1))?.into())
    }

    fn scaled_options(&self, scale: f64) -> Result<Options> {
        if scale == 1.0 {
            return Ok(self.options.clone());
        }
        let nodes = self.options.get::<Option<f64>>("nodes")?;
        let nodes =
            nodes.with_context(|| format!("`{}` has no `nodes` to scale", self.generator))?;
        Ok(self.options.clone().with("nodes", (nodes * scale).round()))
    }

    /// Writes it as JSON, without what the generator keeps private.
    pub fn write(&self, out: &mut dyn Write) -> Result<()> {
        let mut profile = self.clone();
        if let Some(Value::Object(traits)) = profile.traits.as_mut().map(Arc::make_mut) {
            traits.shift_remove("private");
        }
        Ok(serde_json::to_writer(out, &Saved { format: FORMAT.into(), version: VERSION, profile })?)
    }

    /// Reads what [`Profile::write`] wrote.
    pub fn read(source: &Source) -> Result<Profile> {
        let text = source.text();
        let damaged = || format!("{} is no profile, or is damaged", source.name());
        let Saved::<serde::de::IgnoredAny> { format, version, .. } =
            serde_json::from_str(&text).with_context(damaged)?;
        ensure!(format == FORMAT, damaged());
        ensure!(
            version == VERSION,
            "{} is a profile of version {version}, but this cosym reads version {VERSION}",
            source.name()
        );
        // Within a map, serde would keep the last value of a key that is given twice.
        crate::json::value(source)?;
        let Saved::<Profile> { profile, .. } = serde_json::from_str(&text).with_context(damaged)?;
        profile.library.iter().try_for_each(|library| library.validate()).with_context(damaged)?;
        Ok(profile)
    }
}
