//! Diagnosis by MaxSAT, for cosym.
//!
//! `modes` says how each component can fail and at what cost, `structure` finds the components that
//! can be taken to work, `encode` writes the rest as clauses, and `search` finds the cheapest way to
//! satisfy them. For several observations, `local_search` first looks for a diagnosis by simulation.
//!
//! ```
//! use cosym_core::diagnosis::{Case, Observation};
//! use cosym_core::library::{Behaviour, Component};
//! use cosym_core::{Library, Options, Registry, Seed, Topology, system};
//!
//! let (name, behaviour) = ("NOT".to_owned(), Behaviour::Function(vec![1, 0]));
//! let gate = Component { name, min_inputs: 1, max_inputs: Some(1), behaviour, weight: 1.0, faults: vec![] };
//! let signal = vec!["0".to_owned(), "1".to_owned()];
//! let library = Library { signal, healthy: 0.99, components: vec![gate], ..Library::default() };
//! // An input feeds an inverter, which feeds two more.
//! let fork = Topology::new(4, vec![[0, 1], [1, 2], [1, 3]]);
//! let system = cosym_logic::assign("fork", &fork, library.into(), Seed(1))?.with_weak_faults();
//!
//! let mut registry = Registry::default();
//! cosym_maxsat::register(&mut registry)?;
//! let cases = [Case::from(Observation(vec![(0, 1), (2, 0), (3, 0)]))];
//! let found = registry.backends.diagnose(None, &system, &cases, &Options::default(), Seed(1))?;
//! let (_, finding) = &found[0];
//! assert_eq!(finding.diagnoses[0].iter().map(|failure| failure.node).collect::<Vec<_>>(), [1]);
//! # Ok::<(), anyhow::Error>(())
//! ```

mod diagnose;
mod encode;
mod fault_simulator;
mod formula;
mod improve;
mod local_search;
mod modes;
mod sat;
mod search;
mod structure;
mod totalizer;

use std::cell::Cell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use cosym_core::bayes::{Abilities, Refusal};
use cosym_core::diagnosis::{Case, Finding, Problem};
use cosym_core::{
    InferenceBackend, Options, Parameter, Plugin, PluginInfo, Registry, Seed, System, tasks,
};

use diagnose::Diagnoser;
use encode::Encoding;
use modes::Modes;
use structure::Structure;

/// The backend `maxsat`.
pub struct MaxSat;

/// Adds this crate's plugins to `registry`.
pub fn register(registry: &mut Registry) -> Result<()> {
    registry.backends.add(Arc::new(MaxSat))
}

impl Plugin for MaxSat {
    fn info(&self) -> PluginInfo {
        let help =
            "seconds for each diagnosis, after which MaxSAT gives its best and a lower bound";
        PluginInfo::new(
            "maxsat",
            "Exact diagnosis of systems of deterministic components, of any width",
        )
        .with(Parameter::number("time_limit", help).min(0).max(1e8).default(60))
    }
}

impl InferenceBackend for MaxSat {
    fn abilities(&self) -> Abilities {
        Abilities { exact: true, systems: true, ..Abilities::default() }
    }

    fn diagnose(
        &self,
        system: &System,
        cases: &[Case],
        options: &Options,
        seed: Seed,
    ) -> Result<Vec<Finding>> {
        let system = &*modes::deterministic(system)?;
        let time_limit = Duration::from_secs_f64(options.get("time_limit")?);
        tasks::map("diagnoses", cases.len(), |number| {
            let deadline = Instant::now() + time_limit;
            let work = &Cell::new(0);
            let finding = Diagnoser { system, deadline, seed, work }.diagnose(&cases[number]);
            let finding = finding.ok_or(Refusal::Impossible { query: number })?;
            Ok(Finding { work: Some(work.get()), ..finding })
        })
    }

    fn problem(&self, system: &System, case: &Case, _: &Options) -> Result<Problem> {
        let system = &*modes::deterministic(system)?;
        let modes = Modes::new(system, false);
        let encoding = Encoding::new(system, &modes, &Structure::whole(system, case));
        Ok(Problem { extension: "wcnf".to_owned(), text: encoding.to_wcnf(system) })
    }
}
