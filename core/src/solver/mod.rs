//! The numeric behaviour of a system: plants, experiments on them, and the trait of solvers.

mod experiment;
mod plant;
pub mod wiring;

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

pub use experiment::{Change, Experiment, Outcome, Probe, Run, Warning};
pub use plant::{Instance, Plant, Site};

use crate::bayes::Refusal;
use crate::registry::{Registered, Shelf};
use crate::{Library, Options, Plugin, Seed, Topology, progress};

/// Works out what a [`Plant`] does, from the laws of its parts. It gets options that have been
/// checked against its parameters.
pub trait Solver: Plugin {
    /// Gives an outcome for each run. Runs come together so that they can share the work of setting
    /// up, but an outcome must not depend on the other runs.
    ///
    /// # Errors
    /// The plant is beyond this solver. A run that has no answer is an [`Outcome::failure`].
    fn solve(
        &self,
        plant: &Plant,
        experiment: &Experiment,
        options: &Options,
    ) -> Result<Vec<Outcome>>;

    /// Makes a plant that works from a bare topology: picks parts, and sizes or draws them. If the
    /// plant is to be a twin, `like` is the original.
    fn equip(
        &self,
        _topology: &Topology,
        _library: &Arc<Library>,
        _like: Option<&Plant>,
        _options: &Options,
        _seed: Seed,
    ) -> Result<Plant> {
        Err(Refusal::unsupported("make a plant from a topology"))
    }

    /// What it measures in this plant, and what is usual in the plant's field.
    fn conventions(&self, _plant: &Plant) -> Result<Conventions> {
        Ok(Conventions::default())
    }
}

/// What a solver says of a plant, so that users need not. An empty field says nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Conventions {
    /// The quantities that it measures at nodes.
    pub at_nodes: Vec<String>,
    /// The quantities that it measures at edges.
    pub at_edges: Vec<String>,
    /// Defaults for the settings of a study of faults, which `docs/plants.md` lists.
    pub study: Options,
}

impl Registered<dyn Solver> {
    /// Checks the experiment and the options, solves, and checks the outcomes.
    ///
    /// The warnings of a plain run are also told to the user. Those of other runs, which can be
    /// thousands, are for the caller to sum up.
    pub fn solve(
        &self,
        plant: &Plant,
        experiment: &Experiment,
        options: &Options,
    ) -> Result<Vec<Outcome>> {
        let solve = || {
            experiment.validate(plant)?;
            let options = options.checked(&self.info.parameters)?;
            let outcomes = self.plugin.solve(plant, experiment, &options)?;
            ensure!(outcomes.len() == experiment.runs.len(), "it gave too many or few outcomes");
            outcomes.iter().try_for_each(|outcome| outcome.validate(experiment))?;
            for (run, outcome) in experiment.runs.iter().zip(&outcomes) {
                if *run == Run::PLAIN {
                    outcome.warnings.iter().for_each(|warning| progress::note(&warning.message));
                }
            }
            Ok(outcomes)
        };
        solve().with_context(|| format!("solver `{}`", self.info.name))
    }

    /// Checks the options, equips, and checks the plant.
    pub fn equip(
        &self,
        topology: &Topology,
        library: &Arc<Library>,
        like: Option<&Plant>,
        options: &Options,
        seed: Seed,
    ) -> Result<Plant> {
        (options.checked(&self.info.parameters))
            .and_then(|options| self.plugin.equip(topology, library, like, &options, seed))
            .and_then(|plant| plant.validate().map(|()| plant))
            .with_context(|| format!("solver `{}`", self.info.name))
    }
}

impl Shelf<dyn Solver> {
    /// The solver called `name`, or else the one that the library names.
    pub fn choose(&self, name: Option<&str>, library: &Library) -> Result<&Registered<dyn Solver>> {
        let unnamed = || format!("the library `{}` names no `solver`", library.name);
        self.get(name.or(library.catalogue.solver.as_deref()).with_context(unnamed)?)
    }

    /// Makes a plant of a library's parts: by the library's solver if it has one, and otherwise by
    /// wiring up their discrete ports.
    pub fn equip(
        &self,
        topology: &Topology,
        library: &Arc<Library>,
        like: Option<&Plant>,
        options: &Options,
        seed: Seed,
    ) -> Result<Plant> {
        match library.catalogue.solver {
            Some(_) => self.choose(None, library)?.equip(topology, library, like, options, seed),
            None => Plant::wire(topology, library, seed),
        }
    }
}
