//! Writes a suite's files. Released manifests hold their checksums, which fixes the order in which
//! seeds are drawn, and every byte.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail};
use cosym_core::diagnosis::{Case, Failure, Finding};
use cosym_core::function::Caller;
use cosym_core::library::DEFAULT_LIBRARY;
use cosym_core::{Document, Options, Registry, Seed, System, tasks};
use cosym_logic::{Scenario, inject};
use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::archive::Archive;
use super::manifest::{COSYM_VERSION, DIAGNOSES, OBSERVATIONS, checksum};
use super::trivial::wrong_outputs;
use super::{CasePlan, Instance, Manifest, Recipe, SuiteSettings, TwinPlan, sequences};
use crate::metrics::diagnose_counting;
use crate::{observations, seed_stream};

/// All the reference diagnoses, in the form of a solver's answers.
const REFERENCE: &str = "reference.jsonl";
/// The answers of the solver that blames the wrong outputs.
const TRIVIAL: &str = "trivial.jsonl";
const NETWORK_FORMAT: &str = "bif";
const SHAPE_METRICS: [&str; 5] = ["inputs", "outputs", "depth", "dead_share", "fault_coverage"];

/// What [`build`] made.
#[derive(Clone, Debug, Serialize)]
pub struct Built {
    /// The manifest as it was written, with the checksums.
    pub manifest: Manifest,
    /// For each instance, the metrics `inputs`, `outputs`, `depth`, `dead_share` and `fault_coverage`.
    pub shapes: Vec<Map<String, Value>>,
    /// The instances that have missed their targets.
    pub missed: Vec<String>,
    /// How many reference diagnoses are not proven to be the best.
    pub unproven: usize,
    /// The instances whose reference diagnoses are others than the manifest had, and as good.
    pub diagnosed_anew: Vec<String>,
}

/// The result of one task.
#[derive(Serialize, Deserialize)]
struct BuiltInstance {
    sha256: BTreeMap<String, String>,
    references: Vec<Value>,
    trivial: Vec<Value>,
    shape: Map<String, Value>,
    /// A twin's cases, for the archive.
    cases: Option<String>,
}

/// Writes the suite into `folder`, with one task for each circuit.
///
/// # Errors
/// If an instance has checksums already, and a file comes out with another.
pub fn build(job: &dyn Caller, manifest: Manifest, folder: &Path) -> Result<Built> {
    build_again(job, manifest, None, folder)
}

/// The same, with the `earlier` folder of the manifest. Which of several equally good diagnoses a
/// solver gives changes between versions, so the reference diagnoses that are there are kept.
pub fn build_again(
    job: &dyn Caller,
    mut manifest: Manifest,
    earlier: Option<&Path>,
    folder: &Path,
) -> Result<Built> {
    manifest.validate()?;
    let Manifest { settings, instances, .. } = &manifest;
    let circuit = |it: &Instance| it.twin.as_ref().map(|twin| (twin.scale, it.seed));
    let groups =
        instances.chunk_by(|a, b| a.twin.is_some() && circuit(a) == circuit(b)).collect_vec();
    let all = tasks::map("building instances", groups.len(), |task| {
        let (registry, library) = (job.registry()?, job.library(DEFAULT_LIBRARY)?);
        let circuit = settings.circuit_of(&registry, library, &groups[task][0])?;
        let build = |it: &Instance| {
            build_instance(job, settings, it, circuit.clone(), earlier, &folder.join(&it.name))
        };
        groups[task].iter().map(build).collect::<Result<Vec<_>>>()
    })?;
    let (mut references, mut trivial, mut shapes) = (Vec::new(), Vec::new(), Vec::new());
    let mut diagnosed_anew = Vec::new();
    for (instance, built) in manifest.instances.iter_mut().zip(all.into_iter().flatten()) {
        let has_changed = |file: &&String| {
            !instance.sha256.is_empty() && instance.sha256.get(*file) != built.sha256.get(*file)
        };
        for file in built.sha256.keys().filter(has_changed) {
            if file == DIAGNOSES && manifest.settings.archive.is_none() {
                diagnosed_anew.push(instance.name.clone());
                continue;
            }
            bail!(
                "{}/{file} is not as the manifest has it: that is from cosym {}, and this is {COSYM_VERSION}",
                instance.name,
                manifest.version
            );
        }
        instance.sha256 = built.sha256;
        if let Some((archive, cases)) = manifest.settings.archive.as_mut().zip(built.cases) {
            archive.keep_cases(instance, cases);
        }
        references.extend(built.references);
        trivial.extend(built.trivial);
        shapes.push(built.shape);
    }
    save(job, &folder.join(REFERENCE), &json_lines(&references))?;
    save(job, &folder.join(TRIVIAL), &json_lines(&trivial))?;
    let text = serde_json::to_vec_pretty(&with_sorted_keys(json!(manifest)))?;
    save(job, &folder.join(Manifest::FILE_NAME), &text)?;
    let missed = manifest.instances.iter().filter(|instance| instance.has_missed());
    Ok(Built {
        missed: missed.map(|instance| instance.name.clone()).collect(),
        unproven: references.iter().filter(|reference| reference["optimal"] == false).count(),
        manifest,
        shapes,
        diagnosed_anew,
    })
}

/// An instance's system, and its cases with their reference diagnoses.
type Diagnosed = (System, Vec<(Scenario, Finding)>);

fn case_of(scenario: &Scenario) -> Case {
    Case {
        observations: scenario.observations.clone(),
        best: 1,
        probabilities: false,
        patience: None,
    }
}

/// The cases of a generator's circuit have 1, 2 and more faults in turn.
fn cases_in_turn(
    registry: &Registry,
    recipe: &Recipe,
    circuit: System,
    seed: u64,
) -> Result<Diagnosed> {
    let mut seeds = seed_stream(Seed(seed.wrapping_add(1)));
    let system = recipe.faults.given_to(circuit, &mut seeds);
    let gates = system.components().count();
    let inject =
        |number: usize| inject(&system, (number % recipe.inject + 1).min(gates), 1, seeds());
    let scenarios: Vec<_> = (0..recipe.cases).map(inject).try_collect()?;
    let cases = scenarios.iter().map(case_of).collect_vec();
    let findings =
        registry.backends.diagnose(None, &system, &cases, &Options::default(), seeds())?;
    Ok((system, scenarios.into_iter().zip(findings.into_iter().map(|(_, it)| it)).collect()))
}

/// The cases of a twin are those that were planned. No clock ends their diagnoses.
fn planned_cases(
    registry: &Registry,
    settings: &SuiteSettings,
    plan: &TwinPlan,
    twin: System,
    seed: u64,
) -> Result<Diagnosed> {
    let system = settings.recipe.faults.given_to(twin, || Seed(seed));
    let backend = settings.backend.as_deref().context("the suite has no `backend`")?;
    let diagnose = |case: &CasePlan| {
        if settings.recipe.sequence {
            let twin = sequences::Twin { registry, settings, system: &system };
            return twin.case(case.faults, plan.observations, case.seed);
        }
        let scenario = inject(&system, case.faults, plan.observations, Seed(case.seed))?;
        let (_, finding) =
            diagnose_counting(registry, backend, &system, case_of(&scenario), Seed(case.seed))?;
        Ok((scenario, finding))
    };
    let cases = plan.cases.par_iter().map(diagnose).collect::<Result<_>>()?;
    Ok((system, cases))
}

fn build_instance(
    job: &dyn Caller,
    settings: &SuiteSettings,
    instance: &Instance,
    circuit: System,
    earlier: Option<&Path>,
    folder: &Path,
) -> Result<BuiltInstance> {
    let (registry, each) = (job.registry()?, instance.observations());
    let archived = settings.archive.as_ref().map(|it| it.cases(instance, &circuit)).transpose()?;
    let (system, cases) = match (&instance.twin, archived.flatten()) {
        (Some(_), Some(cases)) => {
            (settings.recipe.faults.given_to(circuit, || Seed(instance.seed)), cases)
        }
        (Some(plan), None) => planned_cases(&registry, settings, plan, circuit, instance.seed)?,
        (None, _) => cases_in_turn(&registry, &settings.recipe, circuit, instance.seed)?,
    };
    // A line of a file, about the observation of this index.
    let about = |index: usize, mut fields: Value| {
        (fields["circuit"], fields["line"]) = (json!(instance.name), json!(index + 1));
        if each > 1 {
            fields["case"] = json!(index / each + 1);
        }
        fields
    };
    let (mut seen, mut references, mut trivial) = (Vec::new(), Vec::new(), Vec::new());
    for (scenario, finding) in &cases {
        let (diagnosis, modes) = finding.diagnoses.first().map(|best| named(&system, best)).unzip();
        let reference =
            json!({ "diagnosis": diagnosis, "modes": modes, "optimal": finding.optimal });
        references.push(about(seen.len(), reference));
        let wrong = match settings.recipe.sequence {
            true => sequences::wrong_outputs(&system, &scenario.observations),
            false => wrong_outputs(&system, &scenario.observations),
        };
        let wrong: Value = wrong.into_iter().map(|node| &system.names[node]).collect();
        trivial.push(about(seen.len(), json!({ "diagnosis": wrong })));
        let (injected, modes) = named(&system, &scenario.injected);
        for observation in &scenario.observations {
            let mut line = Value::Object(observations::to_fields(observation, &system));
            (line["injected"], line["modes"]) = (injected.clone(), modes.clone());
            seen.push(about(seen.len(), line));
        }
    }

    let document = Document::from(system);
    let mut sha256 = BTreeMap::new();
    let mut write = |name: String, bytes: Vec<u8>| {
        save(job, &folder.join(&name), &bytes).map(|()| sha256.insert(name, checksum(&bytes)))
    };
    for name in [settings.netlist_name(instance), format!("{}.{NETWORK_FORMAT}", instance.name)] {
        let mut bytes = Vec::new();
        registry.format_of(name.as_ref())?.plugin.write(&document, &mut bytes)?;
        // cosym 0.1.0 began a .bench file without a comment, and its manifests have those checksums.
        let comment = bytes.windows(2).position(|it| it == b"\n\n").map_or(0, |end| end + 2);
        if instance.sha256.get(&name).is_some_and(|sum| *sum == checksum(&bytes[comment..])) {
            bytes.drain(..comment);
        }
        write(name, bytes)?;
    }
    write(OBSERVATIONS.to_owned(), json_lines(&seen))?;
    if each > 1 {
        for (case, lines) in (1..).zip(seen.chunks(each)) {
            write(format!("case_{case}.jsonl"), json_lines(lines))?;
        }
    }
    let references =
        earlier.and_then(|it| stored_references(job, instance, it)).unwrap_or(references);
    write(DIAGNOSES.to_owned(), json_lines(&references))?;
    let shape = registry.metrics.measure(&document, &SHAPE_METRICS)?;
    let cases = instance.twin.as_ref().map(|_| Archive::text_of(&cases)).transpose()?;
    Ok(BuiltInstance { sha256, references, trivial, shape, cases })
}

/// Those in the folder of a suite, if they have the checksum of the manifest.
fn stored_references(job: &dyn Caller, instance: &Instance, suite: &Path) -> Option<Vec<Value>> {
    let file = job.load(&suite.join(&instance.name).join(DIAGNOSES).to_string_lossy()).ok()?;
    let lines: Vec<_> = file.text().lines().map(serde_json::from_str).try_collect().ok()?;
    (*instance.sha256.get(DIAGNOSES)? == checksum(&json_lines(&lines))).then_some(lines)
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
