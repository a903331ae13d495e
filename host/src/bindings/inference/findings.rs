//! Observations on their way in from a script, and diagnoses on their way back.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Error, Result, anyhow, ensure};
use cosym_core::bayes::{Abilities, Refusal};
use cosym_core::diagnosis::{Case, Diagnosis, Failure, Finding, Observation, log10_prior};
use cosym_core::system::FaultModel;
use cosym_core::{System, suggest};
use cosym_studies::observations::Record;
use itertools::Itertools;
use rhai::Dynamic;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::DiagnoseSettings;
use crate::bindings::{Call, Data, FromScript};

/// Observations, with the system whose wires they are numbered by.
#[derive(Clone)]
pub struct Observations {
    pub system: Arc<System>,
    pub file: Option<String>,
    pub records: Arc<[Record]>,
}

#[derive(Serialize)]
pub struct Diagnosed {
    backend: String,
    results: Vec<Map<String, Value>>,
}

#[derive(Serialize)]
pub struct Problem {
    line: usize,
    extension: String,
    text: String,
}

impl Observations {
    /// Takes observations in any of the forms that scripts may give.
    pub fn of(system: Arc<System>, value: Dynamic) -> Result<Observations> {
        if let Some(read) = value.clone().try_cast::<Observations>() {
            let is_same = read.system.names == system.names
                && read.system.library.signal == system.library.signal;
            ensure!(
                is_same,
                "these observations were read for another system, `{}`",
                read.system.name
            );
            return Ok(Observations { system, ..read });
        }
        let listed: Vec<Data<Map<String, Value>>> = if value.is_array() {
            Vec::from_script(value)?
        } else {
            vec![Data::from_script(value)?]
        };
        let record = |(line, Data(fields))| {
            let observation = cosym_studies::observations::from_fields(&system, &fields);
            Ok(Record {
                line,
                number: line,
                observation: observation.with_context(|| format!("observation {line}"))?,
                fields,
            })
        };
        let records = (1..).zip(listed).map(record).collect::<Result<_>>()?;
        Ok(Observations { system, file: None, records })
    }

    /// The records of each case.
    fn groups(&self, settings: &DiagnoseSettings) -> std::slice::Chunks<'_, Record> {
        self.records.chunks(if settings.together { usize::MAX } else { 1 })
    }

    pub(super) fn diagnose(&self, call: &Call, settings: &DiagnoseSettings) -> Result<Diagnosed> {
        let cases = self.groups(settings).map(|records| case(records, settings)).collect_vec();
        let (backends, name) = (&call.job.registry.backends, settings.backend.as_deref());
        let findings =
            (backends.diagnose(name, &self.system, &cases, &settings.options, call.seed()))
                .map_err(|error| self.name_the_line(error, settings))?;
        let show = |(records, (backend, finding)): (&[Record], &(&str, Finding))| {
            let mut shown = show_finding(&self.system, finding, settings);
            shown.insert("backend".to_owned(), json!(backend));
            shown.insert("line".to_owned(), json!(records[0].number));
            shown.extend(
                records[0].fields.get_key_value("injected").map(|(k, v)| (k.clone(), v.clone())),
            );
            shown
        };
        Ok(Diagnosed {
            backend: findings.iter().map(|(backend, _)| backend).unique().join(", "),
            results: self.groups(settings).zip(&findings).map(show).collect(),
        })
    }

    pub(super) fn problems(
        &self,
        call: &Call,
        settings: &DiagnoseSettings,
    ) -> Result<Vec<Problem>> {
        let (name, options) = (settings.backend.as_deref(), &settings.options);
        let problem = |records: &[Record]| {
            let (case, rank) = (case(records, settings), |can: Abilities| can.systems.then_some(0));
            let (_, problem) =
                call.job.registry.backends.attempt(name, options, rank, |backend| {
                    backend.with_options(options, |it, options| {
                        it.problem(&self.system, &case, options)
                    })
                })?;
            Ok(Problem {
                line: records[0].number,
                extension: problem.extension,
                text: problem.text,
            })
        };
        self.groups(settings).map(problem).collect()
    }

    fn name_the_line(&self, error: Error, settings: &DiagnoseSettings) -> Error {
        let Some(&Refusal::Impossible { query }) = error.downcast_ref() else { return error };
        let (line, number) = self.records.get(query).map_or((0, 0), |it| (it.line, it.number));
        let what = match &self.file {
            _ if settings.together => "these observations together".to_owned(),
            Some(file) if number == line => format!("line {line} of {file}"),
            Some(file) => format!("observation {number}, on line {line} of {file}"),
            None => format!("observation {line}"),
        };
        let advice = match self.system.faults {
            FaultModel::Weak => "",
            _ => "; with `--faults weak` a faulty component can output anything",
        };
        anyhow!(
            "no faults that `{}` can have explain {what}: the probability is zero{advice}",
            self.system.name
        )
    }
}

fn case(records: &[Record], settings: &DiagnoseSettings) -> Case {
    Case {
        observations: records.iter().map(|record| record.observation.clone()).collect(),
        best: settings.best.unwrap_or(1),
        probabilities: settings.probabilities,
        patience: None,
    }
}

fn components(system: &System, diagnosis: &[Failure]) -> Value {
    diagnosis.iter().map(|failure| &system.names[failure.node]).collect()
}

fn modes(system: &System, diagnosis: &[Failure]) -> Value {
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

fn show_finding(
    system: &System,
    finding: &Finding,
    settings: &DiagnoseSettings,
) -> Map<String, Value> {
    let Finding { diagnoses, optimal, lower_bound, probabilities } = finding;
    let mut shown = show_diagnosis(system, diagnoses.first());
    let mut add = |key: &str, value: Value| shown.insert(key.to_owned(), value);
    add("optimal", json!(optimal));
    if system.faults == FaultModel::Weak {
        let size = diagnoses.first().map(Vec::len);
        add("minimum_cardinality", json!(size.filter(|_| *optimal || size == *lower_bound)));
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
            system.components().map(|node| (&system.names[node], probabilities[node as usize]));
        add("probabilities", named.collect());
    }
    shown
}

/// An observation as a line of an observation file, with its ground truth.
pub fn show_observation(system: &System, observation: &Observation, faults: &[Failure]) -> Value {
    let mut shown = Value::Object(cosym_studies::observations::to_fields(observation, system));
    shown["circuit"] = json!(system.name);
    shown["injected"] = components(system, faults);
    shown["modes"] = modes(system, faults);
    shown
}

/// Reads a map from components to the names of their faults.
pub fn failures(system: &System, modes: &BTreeMap<String, String>) -> Result<Diagnosis> {
    let failure = |(name, mode): (&String, &String)| {
        let node = system
            .names
            .find(name)
            .with_context(|| suggest::unknown("wire", name, system.names.iter()))?;
        let names = Failure::all(system, node).map(|failure| failure.mode(system));
        let found = Failure::all(system, node).find(|failure| failure.mode(system) == mode);
        found.with_context(|| suggest::unknown(&format!("`{name}` fault"), mode, names))
    };
    modes.iter().map(failure).process_results(|failures| failures.sorted().collect())
}
