//! Injecting and diagnosing faults, in netlists and in plants with discrete ports.
//!
//! Backends diagnose a [`System`], in which a component is a single node. So `lowering` turns a
//! plant into a system in which only one node of each component can fail, `plant` puts its questions
//! to that system, and `findings` gives the answers by name. Only a `netlist` is diagnosed over a
//! sequence of ticks, and gets `advice` on what to observe next.

mod advice;
mod fault_model;
mod findings;
mod lowering;
mod netlist;
mod next_best;
mod plant;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use cosym_core::diagnosis::{Diagnosis, Failure, Observation};
use cosym_core::system::FaultModel;
use cosym_core::{Document, Seed, System, suggest};
use itertools::Itertools;
use serde_json::{Map, Value, json};

pub use fault_model::with_faults;
pub use findings::{Diagnosed, Observations, Problem, Settings};
pub(crate) use netlist::SEQUENCE;
pub use plant::{DiscretePlant, component_names};

use crate::observations::{self, Wires};

/// A model whose components can be diagnosed. Cloning one is cheap.
#[derive(Clone)]
pub enum Diagnosable {
    /// Components with one output, on one signal.
    Netlist(Arc<System>),
    /// Components with typed ports.
    Plant(Arc<DiscretePlant>),
}

impl Diagnosable {
    /// `circuit` is what observations call a plant, which has no name of its own.
    pub fn of(model: &Document, circuit: Option<String>) -> Result<Diagnosable> {
        Ok(match model {
            Document::Plant(plant) => {
                Diagnosable::Plant(DiscretePlant::new(plant.clone(), circuit)?.into())
            }
            other => Diagnosable::Netlist(other.system()?),
        })
    }

    /// The system whose nodes a [`Failure`] refers to. Those that can fail have their components' names.
    pub fn system(&self) -> &System {
        match self {
            Diagnosable::Netlist(system) => system,
            Diagnosable::Plant(plant) => plant.system(),
        }
    }

    /// The wires that an [`Observation`] refers to.
    pub fn wires(&self) -> &dyn Wires {
        match self {
            Diagnosable::Netlist(system) => system,
            Diagnosable::Plant(plant) => plant,
        }
    }

    /// Whether a faulty component can output anything.
    pub fn is_weak(&self) -> bool {
        match self {
            Diagnosable::Netlist(system) => system.faults == FaultModel::Weak,
            Diagnosable::Plant(plant) => plant.is_weak(),
        }
    }

    /// Draws `count` faults and random inputs until the faults show, and gives a line of an
    /// observation file.
    pub fn inject(&self, count: usize, seed: Seed) -> Result<Value> {
        let scenario = match self {
            Diagnosable::Netlist(system) => cosym_logic::inject(system, count, 1, seed)?,
            Diagnosable::Plant(plant) => plant.inject(count, seed)?,
        };
        Ok(self.show_observation(&scenario.observations[0], &scenario.injected))
    }

    /// The same over so many clock `ticks` from reset, with a line for each. Flip-flops can be faulty,
    /// and are not observed.
    pub fn inject_sequence(&self, count: usize, ticks: usize, seed: Seed) -> Result<Vec<Value>> {
        let system = self.netlist("a sequence")?;
        cosym_core::limits::TASKS.check(ticks, "ticks")?;
        let scenario = cosym_logic::diagnosis::inject_sequence(system, count, ticks, seed)?;
        let show = |seen| self.show_observation(seen, &scenario.injected);
        Ok(scenario.observations.iter().map(show).collect())
    }

    /// The system, unless it is a plant. `what` is what needs it.
    fn netlist(&self, what: &str) -> Result<&Arc<System>> {
        match self {
            Diagnosable::Netlist(system) => Ok(system),
            Diagnosable::Plant(_) => bail!("{what} needs a netlist, and this is a plant"),
        }
    }

    /// Simulates with some `inputs` and the faults in `modes`, and gives a line of an observation
    /// file. An input that is left out is random.
    pub fn observe(
        &self,
        inputs: Map<String, Value>,
        modes: &BTreeMap<String, String>,
        seed: Seed,
    ) -> Result<Value> {
        let fields = [("inputs", inputs), ("outputs", Map::new())];
        let fields =
            fields.into_iter().map(|(key, wires)| (key.to_owned(), wires.into())).collect();
        let given = observations::from_fields(self.wires(), &fields)?;
        if let Some(&(wire, _)) = given.0.iter().find(|(wire, _)| !self.wires().is_input(*wire)) {
            bail!("`{}` is no input", &self.wires().names()[wire]);
        }
        let faults = self.failures(modes)?;
        let seen = match self {
            Diagnosable::Netlist(system) => visible(system, &given, &faults, seed),
            Diagnosable::Plant(plant) => plant.observe(&given, &faults, seed)?,
        };
        Ok(self.show_observation(&seen, &faults))
    }

    /// Reads a map from components to the names of their faults.
    pub fn failures(&self, modes: &BTreeMap<String, String>) -> Result<Diagnosis> {
        let system = self.system();
        let failure = |(name, mode): (&String, &String)| {
            let node = match self {
                Diagnosable::Netlist(system) => {
                    system.names.find(name).map_or_else(|| system.find(name), Ok)?
                }
                Diagnosable::Plant(_) => system.names.find(name).with_context(|| {
                    let known = self.suspects().map(|node| &system.names[node]).collect_vec();
                    suggest::unknown("component that can fail", name, known)
                })?,
            };
            let names = Failure::all(system, node).map(|failure| failure.mode(system));
            let found = Failure::all(system, node).find(|failure| failure.mode(system) == mode);
            found.with_context(|| suggest::unknown(&format!("`{name}` fault"), mode, names))
        };
        modes.iter().map(failure).process_results(|failures| failures.sorted().collect())
    }

    /// The nodes of [`Diagnosable::system`] that get a probability of being faulty.
    fn suspects(&self) -> impl Iterator<Item = u32> {
        let (system, is_netlist) = (self.system(), matches!(self, Diagnosable::Netlist(_)));
        let is_listed = move |node| is_netlist && !system.is_auxiliary(node);
        system
            .components()
            .filter(move |&node| is_listed(node) || !system.faults_of(node).is_empty())
    }

    fn show_observation(&self, observation: &Observation, faults: &[Failure]) -> Value {
        let mut shown = Value::Object(observations::to_fields(observation, self.wires()));
        if let Some(circuit) = self.wires().circuit() {
            shown["circuit"] = json!(circuit);
        }
        shown["injected"] = findings::components(self.system(), faults);
        shown["modes"] = findings::modes(self.system(), faults);
        shown
    }
}

/// What a simulation shows from outside.
fn visible(system: &System, given: &Observation, faults: &[Failure], seed: Seed) -> Observation {
    let wires = cosym_logic::simulate(system, given, faults, seed);
    let seen = cosym_logic::observable(system).into_iter();
    Observation(seen.map(|node| (node, wires[node as usize])).collect())
}
