//! Marks a solver's diagnoses against a suite's ground truth.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use cosym_core::function::Caller;
use cosym_core::progress::Progress;
use cosym_core::{CompressedRows, Libraries, Options, Seed, Source, System};
use itertools::izip;
use serde::Serialize;
use serde_json::{Map, Value};

use super::answers::{self, Answers};
use super::manifest::{DIAGNOSES, OBSERVATIONS, checksum};
use super::{Instance, Manifest, explains, sequences};
use crate::summary::Summary;
use crate::{json, observations};

/// Means over some cases, each from 0 to 1. A case without an answer has 0 in all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Marks {
    /// How many cases there are.
    pub cases: usize,
    /// A diagnosis is given.
    pub answered: f64,
    /// It explains the observations, if the components that it names may output anything.
    pub consistent: f64,
    /// It is consistent, and no larger than the reference.
    pub smallest: f64,
    /// It names just the injected faults.
    pub exact: f64,
    /// The share of its components that are faulty.
    pub precision: f64,
    /// The share of the faulty components that it names.
    pub recall: f64,
}

/// The marks for one circuit.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct InstanceMarks {
    /// The instance.
    pub name: String,
    /// Over its cases.
    #[serde(flatten)]
    pub marks: Marks,
}

/// The result of [`grade`].
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Grades {
    /// Over all cases.
    #[serde(flatten)]
    pub total: Marks,
    /// In the manifest's order.
    pub instances: Vec<InstanceMarks>,
}

impl Marks {
    fn mean(cases: &[Marks]) -> Marks {
        let mean = |mark: fn(&Marks) -> f64| Summary::of(cases.iter().map(mark)).mean;
        Marks {
            cases: cases.len(),
            answered: mean(|case| case.answered),
            consistent: mean(|case| case.consistent),
            smallest: mean(|case| case.smallest),
            exact: mean(|case| case.exact),
            precision: mean(|case| case.precision),
            recall: mean(|case| case.recall),
        }
    }
}

/// Grades the JSON lines in the file `answers` against the suite whose manifest is the file
/// `manifest`. Its netlists are read with `libraries`.
///
/// # Errors
/// If a file of the suite has changed, or if an answer is to no case or names no component of it.
pub fn grade(
    job: &dyn Caller,
    libraries: &dyn Libraries,
    manifest: &Path,
    answers: &Path,
    seed: Seed,
) -> Result<Grades> {
    let folder = manifest.parent().unwrap_or(Path::new(""));
    let manifest = &Manifest::read(&job.load(&manifest.to_string_lossy())?)?;
    let source = job.load(&answers.to_string_lossy())?;
    let sorted = answers::read(&source, manifest)?;
    let grader = Grader { job, libraries, manifest, folder, answers_name: source.name(), seed };
    let (mut all, mut instances) = (Vec::new(), Vec::new());
    let progress = Progress::start("grading", manifest.instances.len());
    for instance in &manifest.instances {
        let cases = grader.mark_instance(instance, &sorted[instance.name.as_str()])?;
        instances.push(InstanceMarks { name: instance.name.clone(), marks: Marks::mean(&cases) });
        all.extend(cases);
        progress.advance(1);
    }
    Ok(Grades { total: Marks::mean(&all), instances })
}

struct Grader<'a> {
    job: &'a dyn Caller,
    libraries: &'a dyn Libraries,
    manifest: &'a Manifest,
    folder: &'a Path,
    answers_name: &'a str,
    seed: Seed,
}

impl Grader<'_> {
    fn load(&self, instance: &Instance, file: &str) -> Result<Source> {
        let path = self.folder.join(&instance.name).join(file).display().to_string();
        let advice = || {
            format!(
                "{path} is missing or has been changed; \"cosym suite --manifest\" makes it again"
            )
        };
        let source = self.job.load(&path).with_context(advice)?;
        ensure!(instance.sha256.get(file) == Some(&checksum(source.bytes())), advice());
        Ok(source)
    }

    fn mark_instance(&self, instance: &Instance, answers: &Answers) -> Result<Vec<Marks>> {
        let (registry, netlist) =
            (self.job.registry()?, self.manifest.settings.netlist_name(instance));
        let format = registry.format_of(netlist.as_ref())?;
        let source = self.load(instance, &netlist)?;
        let system = format.read(&source, self.libraries, &Options::default())?.system()?;
        let written = format.plugin.as_written(&system)?;
        let sinks = written.fan_in.reversed();
        let seen = json::objects(&self.load(instance, OBSERVATIONS)?)?;
        let references = json::objects(&self.load(instance, DIAGNOSES)?)?;

        let mut cases = Vec::new();
        for (case, seen, (_, reference)) in
            izip!(1.., seen.chunks(instance.observations()), &references)
        {
            let answer = answers.by_case.get(&case);
            let Some((answer, named)) = answer.and_then(|it| Some((it, it.diagnosis.as_ref()?)))
            else {
                cases.push(Marks::default());
                continue;
            };
            let (mut is_consistent, settings) = (true, &self.manifest.settings);
            if settings.recipe.sequence {
                let twin = sequences::Twin { registry: &registry, settings, system: &written };
                is_consistent = (twin.is_explained(seen, named))
                    .with_context(|| format!("{}:{}", self.answers_name, answer.file_line))?;
            }
            for (_, fields) in seen.iter().filter(|_| !settings.recipe.sequence) {
                let observation = observations::from_fields(&written, fields)?;
                is_consistent = is_consistent
                    && explains(&registry, &written, observation, named, || self.seed)
                        .with_context(|| format!("{}:{}", self.answers_name, answer.file_line))?
                        .unwrap_or(false);
            }
            let injected = names_in(&seen[0].1, "injected").unwrap_or_default();
            let best = names_in(reference, "diagnosis").map_or(injected.len(), |best| best.len());
            let blamed: HashSet<_> =
                named.iter().map(|name| whole_gate(&system, &written, &sinks, name)).collect();
            let hits = blamed.intersection(&injected).count() as f64;
            cases.push(Marks {
                cases: 1,
                answered: 1.0,
                consistent: is_consistent.into(),
                smallest: (is_consistent && named.len() <= best).into(),
                exact: (blamed == injected).into(),
                precision: hits / blamed.len().max(1) as f64,
                recall: hits / injected.len().max(1) as f64,
            });
        }
        Ok(cases)
    }
}

fn names_in<'a>(fields: &'a Map<String, Value>, key: &str) -> Option<HashSet<&'a str>> {
    Some(fields.get(key)?.as_array()?.iter().filter_map(Value::as_str).collect())
}

/// A gate that only the file has, such as a link in the chain that stands for a wide gate, is a
/// part of the gate that it leads to.
fn whole_gate<'a>(
    system: &System,
    written: &'a System,
    sinks: &CompressedRows,
    mut name: &'a str,
) -> &'a str {
    while system.names.find(name).is_none()
        && let Some(&[next]) = written.names.find(name).map(|node| &sinks[node])
    {
        name = &written.names[next];
    }
    name
}
