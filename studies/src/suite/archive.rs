//! What the manifest of a suite of twins keeps, so that any later version can build it again.
//!
//! A twin and a reference diagnosis are results of searches, which change from version to version.
//! Each is kept as a text of JSON, which costs nothing until it is needed.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use cosym_core::System;
use cosym_core::diagnosis::{Diagnosis, Failure, Finding, Observation};
use cosym_logic::Scenario;
use serde::{Deserialize, Serialize};

use super::Instance;

/// The circuits and cases of a suite of twins.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Archive {
    /// By their seeds.
    circuits: BTreeMap<String, String>,
    /// By the names of their instances, once those are built.
    cases: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ArchivedCase {
    injected: Diagnosis,
    observations: Vec<Observation>,
    reference: Option<Diagnosis>,
    optimal: bool,
}

impl ArchivedCase {
    fn validate(&self, system: &System, observations: usize) -> Result<()> {
        let exists = |failure: &Failure| {
            (failure.node as usize) < system.nodes.len()
                && failure.fault.is_none_or(|it| usize::from(it) < system.library.faults.len())
        };
        let mut failures = self.injected.iter().chain(self.reference.iter().flatten());
        ensure!(failures.all(exists), "one has a fault that does not exist");
        ensure!(self.observations.len() == observations, "each needs {observations} observations");
        self.observations.iter().try_for_each(|it| it.validate(system))
    }
}

impl Archive {
    /// Keeps the text of the twin that was made from `seed`.
    pub(super) fn keep_circuit(&mut self, seed: u64, text: String) {
        self.circuits.insert(seed.to_string(), text);
    }

    /// Keeps the text that [`Archive::text_of`] has given for the cases of `instance`.
    pub(super) fn keep_cases(&mut self, instance: &Instance, text: String) {
        self.cases.insert(instance.name.clone(), text);
    }

    /// Drops the circuits that none of the `instances` has.
    pub(super) fn retain(&mut self, instances: &[Instance]) {
        self.circuits.retain(|seed, _| instances.iter().any(|it| it.seed.to_string() == *seed));
    }

    pub(super) fn text_of(cases: &[(Scenario, Finding)]) -> Result<String> {
        let archived = |(scenario, finding): &(Scenario, Finding)| ArchivedCase {
            injected: scenario.injected.clone(),
            observations: scenario.observations.clone(),
            reference: finding.diagnoses.first().cloned(),
            optimal: finding.optimal,
        };
        Ok(serde_json::to_string(&cases.iter().map(archived).collect::<Vec<_>>())?)
    }

    pub(super) fn circuit(&self, instance: &Instance) -> Result<System> {
        let name = &instance.name;
        let text = self.circuits.get(&instance.seed.to_string());
        let text = text.with_context(|| format!("the manifest has no circuit for `{name}`"))?;
        serde_json::from_str(text).with_context(|| format!("the circuit of `{name}` is damaged"))
    }

    /// Those of `instance`, whose circuit is `system`, if it has been built before.
    pub(super) fn cases(
        &self,
        instance: &Instance,
        system: &System,
    ) -> Result<Option<Vec<(Scenario, Finding)>>> {
        let restore = |case: ArchivedCase| {
            case.validate(system, instance.observations())?;
            let ArchivedCase { injected, observations, reference, optimal } = case;
            let finding =
                Finding { diagnoses: Vec::from_iter(reference), optimal, ..Finding::default() };
            Ok((Scenario { injected, observations }, finding))
        };
        let read = |text: &String| -> Result<_> {
            serde_json::from_str::<Vec<ArchivedCase>>(text)?.into_iter().map(restore).collect()
        };
        let cases = self.cases.get(&instance.name).map(read).transpose();
        cases.with_context(|| format!("the cases of `{}` are damaged", instance.name))
    }
}
