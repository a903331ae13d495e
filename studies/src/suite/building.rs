//! Writes a suite's files. Released manifests hold their checksums, which fixes the order in which
//! seeds are drawn, and every byte.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, bail};
use cosym_core::diagnosis::{Case, Failure};
use cosym_core::function::Caller;
use cosym_core::library::DEFAULT_LIBRARY;
use cosym_core::{Document, Options, Seed, System, tasks};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::manifest::{COSYM_VERSION, DIAGNOSES, OBSERVATIONS, checksum};
use super::{Faults, Instance, Manifest, SuiteSettings};
use crate::{observations, seed_stream};

/// All the reference diagnoses, in the form of a solver's answers.
const REFERENCE: &str = "reference.jsonl";
const NETWORK_FORMAT: &str = "bif";
const SHAPE_METRICS: [&str; 4] = ["inputs", "outputs", "depth", "dead_share"];

/// What [`build`] made.
#[derive(Clone, Debug, Serialize)]
pub struct Built {
    /// The manifest as it was written, with the checksums.
    pub manifest: Manifest,
    /// For each instance, the metrics `inputs`, `outputs`, `depth` and `dead_share`.
    pub shapes: Vec<Map<String, Value>>,
    /// The instances that have missed their targets.
    pub missed: Vec<String>,
    /// How many reference diagnoses are not proven to be the best.
    pub unproven: usize,
}

/// The result of one task.
#[derive(Serialize, Deserialize)]
struct BuiltInstance {
    sha256: BTreeMap<String, String>,
    references: Vec<Value>,
    shape: Map<String, Value>,
}

/// Writes the suite into `folder`, with one task for each instance.
///
/// # Errors
/// If an instance has checksums already, and a file comes out with another.
pub fn build(job: &dyn Caller, mut manifest: Manifest, folder: &Path) -> Result<Built> {
    manifest.validate()?;
    let all = tasks::map("building instances", manifest.instances.len(), |task| {
        let instance = &manifest.instances[task];
        build_instance(job, &manifest.settings, instance, &folder.join(&instance.name))
    })?;
    let (mut references, mut shapes) = (Vec::new(), Vec::new());
    for (instance, built) in manifest.instances.iter_mut().zip(all) {
        let changed =
            built.sha256.iter().find(|&(file, sum)| instance.sha256.get(file) != Some(sum));
        if let Some((file, _)) = changed.filter(|_| !instance.sha256.is_empty()) {
            bail!(
                "{}/{file} is not as the manifest has it: that is from cosym {}, and this is {COSYM_VERSION}",
                instance.name,
                manifest.version
            );
        }
        instance.sha256 = built.sha256;
        references.extend(built.references);
        shapes.push(built.shape);
    }
    save(job, &folder.join(REFERENCE), &json_lines(&references))?;
    let text = serde_json::to_vec_pretty(&with_sorted_keys(json!(manifest)))?;
    save(job, &folder.join(Manifest::FILE_NAME), &text)?;
    let missed = manifest.instances.iter().filter(|instance| instance.has_missed());
    Ok(Built {
        missed: missed.map(|instance| instance.name.clone()).collect(),
        unproven: references.iter().filter(|reference| reference["optimal"] == false).count(),
        manifest,
        shapes,
    })
}

fn build_instance(
    job: &dyn Caller,
    settings: &SuiteSettings,
    instance: &Instance,
    folder: &Path,
) -> Result<BuiltInstance> {
    let (registry, library) = (job.registry()?, job.library(DEFAULT_LIBRARY)?);
    let mut seeds = seed_stream(Seed(instance.seed.wrapping_add(1)));
    let circuit = settings.circuit(&registry, library, &instance.options, instance.seed)?;
    let document = Document::from(match settings.recipe.faults {
        Faults::One => circuit.with_one_fault_each(seeds()),
        Faults::All => circuit.with_all_faults(),
        Faults::Weak => circuit.with_weak_faults(),
    });
    let system = document.system()?;

    let (mut cases, mut seen, gates) = (Vec::new(), Vec::new(), system.components().count());
    for number in 0..settings.recipe.cases {
        let faults = (number % settings.recipe.inject + 1).min(gates);
        let mut scenario = cosym_logic::inject(&system, faults, 1, seeds())?;
        let observation = scenario.observations.remove(0);
        let (injected, modes) = named(&system, &scenario.injected);
        let mut line = json!({ "circuit": instance.name, "line": number + 1, "injected": injected, "modes": modes });
        for (side, wires) in observations::to_fields(&observation, &system) {
            line[side] = wires;
        }
        seen.push(line);
        cases.push(Case::from(observation));
    }
    let findings =
        registry.backends.diagnose(None, &system, &cases, &Options::default(), seeds())?;
    let references: Vec<Value> = (1..).zip(findings).map(|(line, (_, finding)): (usize, _)| {
        let (diagnosis, modes) = finding.diagnoses.first().map(|best| named(&system, best)).unzip();
        json!({ "circuit": instance.name, "line": line, "diagnosis": diagnosis, "modes": modes, "optimal": finding.optimal })
    }).collect();

    let mut sha256 = BTreeMap::new();
    let mut write = |name: String, bytes: Vec<u8>| {
        save(job, &folder.join(&name), &bytes).map(|()| sha256.insert(name, checksum(&bytes)))
    };
    for name in [settings.netlist_name(instance), format!("{}.{NETWORK_FORMAT}", instance.name)] {
        let mut bytes = Vec::new();
        registry.format_of(name.as_ref())?.plugin.write(&document, &mut bytes)?;
        write(name, bytes)?;
    }
    write(OBSERVATIONS.to_owned(), json_lines(&seen))?;
    write(DIAGNOSES.to_owned(), json_lines(&references))?;
    let shape = registry.metrics.measure(&document, &SHAPE_METRICS)?;
    Ok(BuiltInstance { sha256, references, shape })
}

/// The names of the faulty components, and a map from them to their faults.
fn named(system: &System, faults: &[Failure]) -> (Value, Value) {
    let modes = faults.iter().map(|failure| (&system.names[failure.node], failure.mode(system)));
    (modes.clone().map(|(name, _)| name).collect(), modes.collect())
}

fn with_sorted_keys(mut value: Value) -> Value {
    value.sort_all_objects();
    value
}

fn json_lines(lines: &[Value]) -> Vec<u8> {
    lines
        .iter()
        .map(|line| with_sorted_keys(line.clone()).to_string() + "\n")
        .collect::<String>()
        .into()
}

fn save(job: &dyn Caller, path: &Path, bytes: &[u8]) -> Result<()> {
    job.save(&path.to_string_lossy(), &mut |out| Ok(out.write_all(bytes)?))
}
