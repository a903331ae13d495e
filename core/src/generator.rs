//! The trait of topology generators, which also make twins.

use anyhow::{Context, Result, bail};
use serde_json::Value;

use crate::registry::{Registered, Shelf};
use crate::{Document, Options, Plugin, Seed, Topology};

/// A look-alike, with what only its generator can know.
#[derive(Clone, Debug)]
pub struct Twin {
    /// The look-alike itself.
    pub model: Document,
    /// If each of its nodes stands for one of the original, the share of its wires that join the
    /// same two nodes there.
    pub shared_wires: Option<f64>,
}

impl From<Document> for Twin {
    fn from(model: Document) -> Twin {
        Twin { model, shared_wires: None }
    }
}

/// Makes random topologies, and look-alikes of real systems.
///
/// There are two ways to make twins. A generator that has only [`generate`](Self::generate) is
/// fitted: it takes `nodes` (and `degree`, the mean degree, if it can match one) and marks another
/// parameter with [`crate::Parameter::fit`]. One that also has [`profile`](Self::profile) and
/// [`twin`](Self::twin) studies the original itself.
pub trait TopologyGenerator: Plugin {
    /// Makes one topology. The same options and seed must give the same one.
    fn generate(&self, options: &Options, seed: Seed) -> Result<Topology>;

    /// Its claim to be the default for twins of `original`; the highest wins. 0 is no claim, 1 is
    /// a last resort, and 10 is for a generator that was made for such originals.
    fn suitability(&self, _original: &Document) -> u32 {
        0
    }

    /// All that [`twin`](Self::twin) needs to know about `original`, or `None` if this generator
    /// is fitted instead. Users save a profile, and make twins from it without the original. If it
    /// is a map, what it has under the key `private` is left out of the saved file.
    fn profile(&self, _original: &Document, _: &Options, _: Seed) -> Result<Option<Value>> {
        Ok(None)
    }

    /// Makes one look-alike, `scale` times the size of the original. The profile may come from a
    /// user's file, so it must be checked. Twins are published together with their seed, so neither
    /// their names nor their order may follow the original's, even through a shuffle by that seed.
    fn twin(&self, _profile: &Value, _scale: f64, _: &Options, _: Seed) -> Result<Document> {
        bail!("it makes no twins from a profile")
    }

    /// As [`twin`](Self::twin), for a built-in generator that rewires the original itself.
    fn traced_twin(
        &self,
        profile: &Value,
        scale: f64,
        options: &Options,
        seed: Seed,
    ) -> Result<Twin> {
        Ok(self.twin(profile, scale, options, seed)?.into())
    }
}

impl Registered<dyn TopologyGenerator> {
    /// Checks the options, generates, and checks what the plugin made.
    pub fn generate(&self, options: &Options, seed: Seed) -> Result<Topology> {
        self.with_checked(options, |options| {
            let topology = self.plugin.generate(options, seed)?;
            topology.validate()?;
            Ok(topology)
        })
    }

    /// Checks the options that are given, and profiles. Those that a fit would supply may be absent.
    pub fn profile(
        &self,
        original: &Document,
        options: &Options,
        seed: Seed,
    ) -> Result<Option<Value>> {
        let lenient: Vec<_> = self.info.parameters.iter().map(|p| p.clone().optional()).collect();
        let run = || self.plugin.profile(original, &options.checked(&lenient)?, seed);
        run().with_context(|| format!("generator `{}`", self.info.name))
    }

    /// Checks the options, makes a twin, and checks what the plugin made.
    pub fn twin(
        &self,
        profile: &Value,
        scale: f64,
        options: &Options,
        seed: Seed,
    ) -> Result<Document> {
        Ok(self.traced_twin(profile, scale, options, seed)?.model)
    }

    /// As [`twin`](Self::twin), with what the generator knows about it.
    pub fn traced_twin(
        &self,
        profile: &Value,
        scale: f64,
        options: &Options,
        seed: Seed,
    ) -> Result<Twin> {
        self.with_checked(options, |options| {
            let twin = self.plugin.traced_twin(profile, scale, options, seed)?;
            twin.model.validate()?;
            Ok(twin)
        })
    }

    fn with_checked<T>(&self, options: &Options, run: impl Fn(&Options) -> Result<T>) -> Result<T> {
        (options.checked(&self.info.parameters).and_then(|options| run(&options)))
            .with_context(|| format!("generator `{}`", self.info.name))
    }
}

impl Shelf<dyn TopologyGenerator> {
    /// The generator with the highest claim to make twins of `original`: the first, if several tie.
    pub fn best_for(&self, original: &Document) -> Result<&Registered<dyn TopologyGenerator>> {
        let claims = self.iter().map(|entry| (entry.plugin.suitability(original), entry));
        let best = claims.filter(|&(claim, _)| claim > 0).min_by_key(|&(claim, _)| !claim);
        best.map(|(_, entry)| entry).with_context(|| {
            format!("no generator is the default for {}: choose one with --model", original.kind())
        })
    }
}
