//! All that decides a suite's files, and the file that holds it.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use cosym_core::function::Data;
use cosym_core::yaml::Yaml;
use cosym_core::{Library, Options, Registry, Seed, Source, System};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Archive, TwinPlan, benchmark_circuit};

pub(super) const COSYM_VERSION: &str = env!("CARGO_PKG_VERSION");

/// The files in an instance's folder, beside its netlist and its network.
pub(super) const OBSERVATIONS: &str = "observations.jsonl";
pub(super) const DIAGNOSES: &str = "diagnoses.jsonl";

/// The faults that a component can have.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Faults {
    /// One of its library's, drawn at random.
    One,
    /// All of its library's.
    All,
    /// Any output.
    Weak,
}

impl Faults {
    /// The system under this fault model. A `seed` is drawn only to choose one fault each.
    pub(super) fn given_to(self, system: System, seed: impl FnOnce() -> Seed) -> System {
        match self {
            Faults::One => system.with_one_fault_each(seed()),
            Faults::All => system.with_all_faults(),
            Faults::Weak => system.with_weak_faults(),
        }
    }
}

/// How a generator's graph becomes a benchmark.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recipe {
    /// The observations of each circuit.
    pub cases: usize,
    /// The cases have 1, 2 and so on up to this many faults, in turn.
    pub inject: usize,
    /// The fault model.
    pub faults: Faults,
    /// The exponent of Rent's rule, which sets the numbers of inputs and outputs.
    pub rent: f64,
    /// Takes the graphs as they come, without [`benchmark_circuit`].
    pub raw: bool,
    /// The extension of the netlists.
    pub format: String,
    /// What the job's library is called, if it is not the usual one. It is only a record.
    pub library: Option<String>,
    /// In a suite of twins, the observations of a case are consecutive clock ticks from reset.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub sequence: bool,
}

impl Default for Recipe {
    fn default() -> Recipe {
        Recipe {
            cases: 6,
            inject: 3,
            faults: Faults::All,
            rent: 0.6,
            raw: false,
            format: "bench".to_owned(),
            library: None,
            sequence: false,
        }
    }
}

/// What all instances of a suite share.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SuiteSettings {
    /// The generator of the graphs.
    #[serde(rename = "model")]
    pub generator: String,
    /// What is made of them.
    #[serde(flatten)]
    pub recipe: Recipe,
    /// In a suite of twins, the backend whose work is the hardness.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub backend: Option<String>,
    /// In a suite of twins, the circuits and cases themselves.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub archive: Option<Archive>,
}

/// One circuit of a suite.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Instance {
    /// The name of its folder, and the stem of its netlist.
    pub name: String,
    /// Its size.
    pub nodes: usize,
    /// The complexity that was aimed at; for a twin, log10 of the work.
    pub target: f64,
    /// The complexity that it has, unless that is out of reach.
    pub complexity: Option<f64>,
    /// The generator's options.
    pub options: Options,
    /// Its circuit is drawn from this seed, and its observations from the next number.
    pub seed: u64,
    /// What it has in a suite of twins, where the cases have seeds of their own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub twin: Option<TwinPlan>,
    /// The checksum of each of its files, once they are built.
    #[serde(default)]
    pub sha256: BTreeMap<String, String>,
}

/// A suite, from which its files can be built.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    format: String,
    format_version: u64,
    /// The version of cosym that made it.
    pub version: String,
    /// What the instances share.
    pub settings: SuiteSettings,
    /// The circuits.
    pub instances: Vec<Instance>,
}

impl SuiteSettings {
    /// The circuit that the generator's `options` and an instance's `seed` give.
    pub fn circuit(
        &self,
        registry: &Registry,
        library: Arc<Library>,
        options: &Options,
        seed: u64,
    ) -> Result<System> {
        let [graph_seed, gate_seed] = [0, 1].map(|stream| Seed(seed).child(stream));
        let graph = registry.generators.get(&self.generator)?.generate(options, graph_seed)?;
        if self.recipe.raw {
            cosym_logic::assign("generated", &graph, library, gate_seed)
        } else {
            benchmark_circuit(graph, library, self.recipe.rent, gate_seed)
        }
    }

    /// The circuit of `instance`, in a suite of either sort.
    pub fn circuit_of(
        &self,
        registry: &Registry,
        library: Arc<Library>,
        instance: &Instance,
    ) -> Result<System> {
        match &instance.twin {
            Some(_) => {
                self.archive.as_ref().context("the suite has no `archive`")?.circuit(instance)
            }
            None => self.circuit(registry, library, &instance.options, instance.seed),
        }
    }

    pub(super) fn netlist_name(&self, instance: &Instance) -> String {
        format!("{}.{}", instance.name, self.recipe.format)
    }
}

impl Instance {
    /// The observations in each of its cases.
    pub fn observations(&self) -> usize {
        self.twin.as_ref().map_or(1, |twin| twin.observations)
    }
}

impl Manifest {
    /// Its name in a suite's folder.
    pub const FILE_NAME: &str = "manifest.json";
    /// What its file calls its format.
    pub const FORMAT: &str = "cosym-suite";
    /// The latest version of that format. A suite without twins needs only version 1, and says so.
    pub const FORMAT_VERSION: u64 = 2;

    pub(super) fn new(settings: SuiteSettings, instances: Vec<Instance>) -> Manifest {
        let (format, version) = (Manifest::FORMAT.to_owned(), COSYM_VERSION.to_owned());
        let format_version = if settings.archive.is_some() { Manifest::FORMAT_VERSION } else { 1 };
        Manifest { format, format_version, version, settings, instances }
    }

    /// Reads what [`super::build`] wrote.
    pub fn read(source: &Source) -> Result<Manifest> {
        let (file, value) = (source.name(), Yaml::parse(source.clone())?.root().value().clone());
        ensure!(value["format"] == Manifest::FORMAT, "{file} is not the manifest of a suite");
        ensure!(
            (1..=Manifest::FORMAT_VERSION).any(|version| value["format_version"] == version),
            "{file} has format version {}, but this cosym reads up to version {}",
            value["format_version"],
            Manifest::FORMAT_VERSION
        );
        let checked = |Data(manifest): Data<Manifest>| {
            manifest.validate()?;
            for Instance { name, sha256, .. } in &manifest.instances {
                ensure!(!sha256.is_empty(), "`{name}` has no `sha256`");
            }
            Ok(manifest)
        };
        Data::from_json(value).and_then(checked).with_context(|| format!("{file} is damaged"))
    }

    pub(super) fn validate(&self) -> Result<()> {
        let Recipe { cases, inject, .. } = self.settings.recipe;
        ensure!(cases > 0 && inject > 0, "`cases` and `inject` must be at least 1");
        cosym_core::limits::TASKS.check(cases, "cases")?;
        ensure!(!self.instances.is_empty(), "a suite needs at least one instance");
        // A manifest may come from anyone, and must lead to no file outside the suite's folder.
        for instance in &self.instances {
            let is_whole = |twin: &TwinPlan| twin.cases.len() == cases && twin.observations > 0;
            ensure!(
                instance.twin.iter().all(is_whole),
                "`{}` needs {cases} cases with observations",
                instance.name
            );
            cosym_core::limits::TASKS.check(instance.observations(), "observations")?;
            for name in [&instance.name, &self.settings.netlist_name(instance)] {
                let is_plain = Path::new(name).file_name() == Some(name.as_ref());
                ensure!(is_plain, "`{name}` cannot be the name of a file in the suite");
            }
        }
        Ok(())
    }
}

pub(super) fn checksum(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}
