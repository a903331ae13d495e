//! Diagnoses a list of observations, and gives the findings by name.

use std::sync::Arc;

use anyhow::{Context, Error, Result, anyhow, ensure};
use cosym_core::bayes::{Abilities, Refusal};
use cosym_core::diagnosis::{Case, Diagnosis, Failure, Finding, log10_prior};
use cosym_core::{Options, Registry, Seed, Source, System};
use cosym_logic::diagnosis::with_fallible_flip_flops;
use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::netlist::{Inquiry, SEQUENCE};
use super::{Diagnosable, advice};
use crate::observations::{self, Record};

const MOST_DIAGNOSES: usize = 1_000_000;

/// Observations, with the model whose wires they are numbered by.
#[derive(Clone)]
pub struct Observations {
    model: Diagnosable,
    file: Option<String>,
    records: Arc<[Record]>,
}

/// What to find, and how.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// How many diagnoses; by default 1.
    pub best: Option<usize>,
    /// Whether each component's probability of being faulty is wanted.
    pub probabilities: bool,
    /// Whether all observations are of the same faults.
    pub together: bool,
    /// Whether they are consecutive clock ticks from reset, and so also of the same faults.
    pub sequence: bool,
    /// Whether the components that could take the place of each faulty one are wanted.
    pub groups: bool,
    /// Whether the wire to probe next and the inputs to apply next are wanted.
    pub advise: bool,
    /// By default, whichever exact one suits.
    pub backend: Option<String>,
    /// The backend's.
    pub options: Options,
}

/// The result of `cosym diagnose`.
#[derive(Serialize)]
pub struct Diagnosed {
    /// The backends that were used.
    pub backend: String,
    /// One for each case, with the fields that `docs/diagnosis.md` lists.
    pub results: Vec<Map<String, Value>>,
}

/// A case, written for other programs to solve.
#[derive(Serialize)]
pub struct Problem {
    /// The number of its first observation.
    pub line: usize,
    /// The extension of its format.
    pub extension: String,
    /// The contents of the file.
    pub text: String,
}

impl Settings {
    fn is_one_case(&self) -> bool {
        self.together || self.sequence
    }
}

impl Observations {
    /// Reads JSON lines.
    pub fn read(model: Diagnosable, source: &Source) -> Result<Observations> {
        let records = observations::read_observations(source, model.wires())?.into();
        Ok(Observations { model, file: Some(source.name().to_owned()), records })
    }

    /// From objects that each have `inputs` and `outputs`.
    pub fn listed(model: Diagnosable, objects: Vec<Map<String, Value>>) -> Result<Observations> {
        let record = |(line, fields)| {
            let observation = observations::from_fields(model.wires(), &fields)
                .with_context(|| format!("observation {line}"))?;
            Ok(Record { line, number: line, observation, fields })
        };
        let records = (1..).zip(objects).map(record).collect::<Result<_>>()?;
        Ok(Observations { model, file: None, records })
    }

    /// What each of them holds.
    pub fn records(&self) -> &[Record] {
        &self.records
    }

    /// The name of the system that they are of.
    pub fn circuit(&self) -> Option<&str> {
        self.model.wires().circuit()
    }

    /// The same, of a model with the same wires. Its fault model may differ.
    pub fn of_model(self, model: Diagnosable) -> Result<Observations> {
        let (before, after) = (self.model.wires(), model.wires());
        let other = || {
            format!(
                "these observations were read for another system, `{}`",
                self.model.system().name
            )
        };
        if let Diagnosable::Netlist(system) = &model {
            let signal = &self.model.system().library.signal;
            ensure!(before.names() == system.nets() && *signal == system.library.signal, other());
            return Ok(Observations { model, ..self });
        }
        // A fault model can give a component a mode, and so the wires after it other numbers.
        let renumber = |record: &Record| {
            let observation =
                observations::from_fields(after, &record.fields).with_context(other)?;
            Ok(Record { observation, ..record.clone() })
        };
        let records = self.records.iter().map(renumber).collect::<Result<_>>()?;
        Ok(Observations { model, records, file: self.file })
    }

    /// The records of each case.
    fn by_case(&self, settings: &Settings) -> std::slice::Chunks<'_, Record> {
        self.records.chunks(if settings.is_one_case() { usize::MAX } else { 1 })
    }

    /// Diagnoses each observation, or all together.
    pub fn diagnose(
        &self,
        registry: &Registry,
        settings: &Settings,
        seed: Seed,
    ) -> Result<Diagnosed> {
        ensure!(
            settings.best.is_none_or(|best| best <= MOST_DIAGNOSES),
            "`best` must be at most 1,000,000"
        );
        let cases = self.by_case(settings).map(|records| case(records, settings)).collect_vec();
        let model = &self.model_for(settings)?;
        let (backends, name) = (&registry.backends, settings.backend.as_deref());
        let inquiry = Inquiry { registry, system: model.system(), settings, seed };
        let findings = match model {
            Diagnosable::Netlist(_) => inquiry.diagnose(&cases),
            Diagnosable::Plant(plant) => {
                plant.diagnose(backends, name, &cases, &settings.options, seed)
            }
        };
        let findings = findings.map_err(|error| self.name_the_line(error, settings))?;
        let records = self.by_case(settings).collect_vec();
        let show =
            |((records, case), (backend, finding)): ((&&[Record], &Case), &(&str, Finding))| {
                let mut shown = show_finding(model, finding, settings);
                if let Diagnosable::Netlist(_) = model {
                    shown.extend(advice::show(
                        inquiry,
                        case,
                        finding,
                        (self.model.wires(), records),
                    ));
                }
                shown.insert("backend".to_owned(), json!(backend));
                shown.insert("line".to_owned(), json!(records[0].number));
                shown.extend(
                    records[0]
                        .fields
                        .get_key_value("injected")
                        .map(|(k, v)| (k.clone(), v.clone())),
                );
                shown
            };
        Ok(Diagnosed {
            backend: findings.iter().map(|(backend, _)| backend).unique().join(", "),
            results: records.par_iter().zip(&cases).zip(&findings).map(show).collect(),
        })
    }

    /// The model whose components fail, if it can be diagnosed with these `settings`.
    fn model_for(&self, settings: &Settings) -> Result<Diagnosable> {
        if settings.advise {
            self.model.netlist("advice")?;
        }
        if !settings.sequence {
            return Ok(self.model.clone());
        }
        ensure!(!settings.probabilities, "fault probabilities cannot be had for a sequence");
        Ok(Diagnosable::Netlist(
            with_fallible_flip_flops(self.model.netlist("a sequence")?)?.into(),
        ))
    }

    /// The problems that [`Observations::diagnose`] would solve.
    pub fn problems(&self, registry: &Registry, settings: &Settings) -> Result<Vec<Problem>> {
        let (name, mut options) = (settings.backend.as_deref(), settings.options.clone());
        if settings.sequence {
            options = options.with(SEQUENCE, true);
        }
        let cases = self.by_case(settings).map(|records| case(records, settings)).collect_vec();
        let (system, cases) = match &self.model_for(settings)? {
            Diagnosable::Netlist(system) => (system.clone(), cases),
            Diagnosable::Plant(plant) => {
                let (system, cases) = plant.problem(&cases)?;
                (system.into(), cases)
            }
        };
        let problem = |(records, case): (&[Record], &Case)| {
            let rank = |can: Abilities| can.systems.then_some(0);
            let (_, problem) = registry.backends.attempt(name, &options, rank, |backend| {
                backend.with_options(&options, |it, options| it.problem(&system, case, options))
            })?;
            Ok(Problem {
                line: records[0].number,
                extension: problem.extension,
                text: problem.text,
            })
        };
        self.by_case(settings).zip(&cases).map(problem).collect()
    }

    fn name_the_line(&self, error: Error, settings: &Settings) -> Error {
        let Some(&Refusal::Impossible { query }) = error.downcast_ref() else { return error };
        let (line, number) = self.records.get(query).map_or((0, 0), |it| (it.line, it.number));
        let what = match &self.file {
            _ if settings.is_one_case() => "these observations together".to_owned(),
            Some(file) if number == line => format!("line {line} of {file}"),
            Some(file) => format!("observation {number}, on line {line} of {file}"),
            None => format!("observation {line}"),
        };
        let advice = match self.model.is_weak() {
            true => "",
            false => "; with `--faults weak` a faulty component can output anything",
        };
        anyhow!(
            "no faults that `{}` can have explain {what}: the probability is zero{advice}",
            self.model.system().name
        )
    }
}

fn case(records: &[Record], settings: &Settings) -> Case {
    Case {
        observations: records.iter().map(|record| record.observation.clone()).collect(),
        best: settings.best.unwrap_or(1),
        probabilities: settings.probabilities,
        patience: None,
    }
}

pub(super) fn components(system: &System, diagnosis: &[Failure]) -> Value {
    diagnosis.iter().map(|failure| &system.names[failure.node]).collect()
}

pub(super) fn modes(system: &System, diagnosis: &[Failure]) -> Value {
    diagnosis.iter().map(|failure| (&system.names[failure.node], failure.mode(system))).collect()
}

/// All null if there is no diagnosis.
fn show_diagnosis(system: &System, diagnosis: Option<&Diagnosis>) -> Map<String, Value> {
    let fields = [
        ("diagnosis", diagnosis.map(|faults| components(system, faults))),
        ("modes", diagnosis.map(|faults| modes(system, faults))),
        ("log10_prior", diagnosis.map(|faults| log10_prior(system, faults).into())),
    ];
    fields.into_iter().map(|(key, value)| (key.to_owned(), value.into())).collect()
}

fn show_finding(model: &Diagnosable, finding: &Finding, settings: &Settings) -> Map<String, Value> {
    let Finding { diagnoses, optimal, lower_bound, probabilities, .. } = finding;
    let system = model.system();
    let mut shown = show_diagnosis(system, diagnoses.first());
    let mut add = |key: &str, value: Value| shown.insert(key.to_owned(), value);
    add("optimal", json!(optimal));
    if model.is_weak() {
        let size = diagnoses.first().map(Vec::len);
        add("minimum_cardinality", json!(size.filter(|_| *optimal || size == *lower_bound)));
    }
    if !model.is_weak() && diagnoses.iter().flatten().any(|failure| failure.fault.is_none()) {
        add("faults", json!("weak"));
        add("log10_prior", Value::Null);
    }
    if let Some(lower_bound) = lower_bound {
        add("lower_bound", json!(lower_bound));
    }
    if settings.best.is_some_and(|best| best > 1) {
        add(
            "diagnoses",
            diagnoses.iter().map(|faults| show_diagnosis(system, Some(faults))).collect(),
        );
    }
    if let Some(probabilities) = probabilities {
        let named =
            model.suspects().map(|node| (&system.names[node], probabilities[node as usize]));
        add("probabilities", named.collect());
    }
    shown
}
