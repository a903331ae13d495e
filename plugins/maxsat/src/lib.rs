//! Diagnosis by MaxSAT, for cosym.
//!
//! `modes` says how each component can fail and at what cost, `structure` finds the components that
//! can be taken to work, and `encode` writes the rest as clauses. `search` finds the cheapest way to
//! satisfy them, from the `cores` that `sat` gives, and `listing` finds the next best. Simulation
//! goes first where it is quicker: `local_search` for several observations, and `conflict_search`
//! for a sequence. `diagnose` puts these together.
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

mod budget;
mod conflict_search;
mod cores;
mod diagnose;
mod encode;
mod fault_simulator;
mod formula;
mod improve;
mod listing;
mod local_search;
mod modes;
mod referee;
mod sat;
mod search;
mod structure;
mod totalizer;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use cosym_core::bayes::{Abilities, Refusal};
use cosym_core::diagnosis::{Case, Finding, Problem};
use cosym_core::{
    InferenceBackend, Options, Parameter, Plugin, PluginInfo, Registry, Seed, System, memory, tasks,
};
use cosym_logic::diagnosis::{Observed, Replay};

use budget::Meter;
use diagnose::Diagnoser;
use encode::Encoding;
use modes::Modes;
use structure::Structure;

/// About how many literals are propagated in a second, or components simulated.
const WORK_PER_SECOND: f64 = 2e7;

/// However easy a case is, it takes up to so many passes over the system for each diagnosis.
const PASSES: usize = 50;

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
        let sequence = "a case's observations are consecutive clock ticks from reset";
        let form = "the form of WCNF files: as since 2022, or the classic one with a `p` line";
        PluginInfo::new(
            "maxsat",
            "Exact diagnosis of systems of deterministic components, of any width",
        )
        .with(Parameter::number("time_limit", help).min(0).max(1e8).default(60))
        .with(Parameter::switch("sequence", sequence))
        .with(Parameter::text("wcnf_form", form).choices(&["2022", "classic"]).default("2022"))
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
        let is_sequence = is_sequence(options);
        tasks::map("diagnoses", cases.len(), |number| {
            let Case { observations, best, patience, .. } = &cases[number];
            let observed = Observed { system, observations, is_sequence };
            let _memory = is_sequence
                .then(|| {
                    memory::claim(
                        Replay::bytes(observed),
                        format_args!("a sequence of {} ticks", observations.len()),
                    )
                })
                .transpose()?;
            let passes = (PASSES * observed.slots()) as f64 * *best as f64;
            let most_work = patience.map_or(f64::INFINITY, |it| passes + it * WORK_PER_SECOND);
            let meter = Meter::new();
            let budget = meter.budget(time_limit, most_work as u64);
            let finding = Diagnoser::new(observed, budget, seed).diagnose(*best);
            let finding = finding.ok_or(Refusal::Impossible { query: number })?;
            Ok(Finding { work: Some(budget.work()), ..finding })
        })
    }

    fn problem(&self, system: &System, case: &Case, options: &Options) -> Result<Problem> {
        let system = &*modes::deterministic(system)?;
        let observed = Observed {
            system,
            observations: &case.observations,
            is_sequence: is_sequence(options),
        };
        let modes = Modes::new(system, false);
        let encoding = Encoding::new(system, &modes, &Structure::whole(observed));
        let has_p_line = options.get::<String>("wcnf_form").is_ok_and(|form| form == "classic");
        Ok(Problem { extension: "wcnf".to_owned(), text: encoding.to_wcnf(system, has_p_line) })
    }
}

fn is_sequence(options: &Options) -> bool {
    options.get("sequence").unwrap_or(false)
}
