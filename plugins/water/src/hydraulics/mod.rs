//! Heads and flows, by Todini and Pilati's global gradient algorithm.
//!
//! Every head loss comes from the library's laws. What a solver must know beyond them (when a valve
//! opens, a pump stalls or a tank is full) goes by the parts' roles, and follows EPANET.

mod clock;
mod elimination;
mod network;
mod newton;
mod outflows;
mod period;
mod rules;
mod simulator;
mod state;
mod supply;
mod switching;
mod warnings;
mod zones;

use std::sync::Arc;

use anyhow::{Result, anyhow};
use cosym_core::solver::{Conventions, Experiment, Outcome};
use cosym_core::{
    Library, Options, Parameter, Plant, Plugin, PluginInfo, Seed, Solver, Topology, tasks,
};

use crate::{design, study};
pub(crate) use clock::DAY;
pub(crate) use network::Network;
use newton::Tangent;
pub(crate) use period::{LONGEST_RUN, Reading};
use period::{Simulation, only_junction_changed};
pub(crate) use simulator::{Simulator, Snapshot, Tank};

/// `hydraulic`: steady states and extended periods of a water network.
///
/// Times are in seconds, and the steady state is that at time 0. It measures `head`, `pressure`,
/// `outflow` and the `demand` that is met at nodes and `flow` at links, in metres and cubic metres a second. A run's totals are
/// `lowest_pressure` where there is demand, and the means of `lost_supply` and `emitted` flow.
/// It warns of `negative_pressure`, `impossible_pressure`, `undetermined_head`, `cut_off`, `short_supply`, `unbalanced`, `runaway_pressure`,
/// `pump_stalled`, `pump_idle`, `pump_beyond_curve`, `valve_short_of_flow`,
/// `valve_short_of_pressure` and a doubtful `file`.
#[derive(Clone, Copy, Debug)]
pub struct Hydraulic;

impl Hydraulic {
    pub(crate) fn parameters() -> Vec<Parameter> {
        Hydraulic.info().parameters
    }
}

impl Plugin for Hydraulic {
    fn info(&self) -> PluginInfo {
        let accuracy = "share by which flows may still change; by default, the network's own";
        let step = "seconds between solves, which then skip the patterns' finer steps";
        let noise = "standard deviation of each demand in a noisy run, as a share of it";
        let model = "whether demands are always met, or fall with the pressure [default: the file's for a solve, and `pressure` for scenarios]";
        let required =
            "metres of pressure at which a demand is met in full [default: the file's, or 10]";
        let info = PluginInfo::new("hydraulic", "heads and flows of a water network")
            .with(Parameter::number("accuracy", accuracy).min(1e-12).max(0.1).optional())
            .with(Parameter::text("demand_model", model).choices(&["fixed", "pressure"]).optional())
            .with(Parameter::number("required_pressure", required).min(0.01).optional())
            .with(Parameter::integer("step", step).min(1).optional())
            .with(
                Parameter::number("demand_noise", noise).min(0).max(1).default(study::DEMAND_NOISE),
            );
        design::parameters().into_iter().fold(info, PluginInfo::with)
    }
}

impl Solver for Hydraulic {
    fn solve(
        &self,
        plant: &Plant,
        experiment: &Experiment,
        options: &Options,
    ) -> Result<Vec<Outcome>> {
        let network = Network::new(plant, options)?;
        let simulation = Simulation::new(&network, experiment)?;
        let start = simulation.start().map_err(|failure| anyhow!(failure.describe(&network, 0)))?;
        // A run must take the same way alone as among others, or its last digits would differ.
        let is_wanted = experiment.runs.iter().any(|run| only_junction_changed(run).is_some());
        let tangent = (is_wanted && start.1.is_empty()).then(|| Tangent::new(&start.0)).flatten();
        match &experiment.runs[..] {
            // To hand a lone run to another thread can take longer than to solve it.
            [run] => Ok(vec![simulation.run(start, tangent.as_ref(), run)]),
            runs => tasks::map("hydraulic runs", runs.len(), |run| {
                Ok(simulation.run(start.clone(), tangent.as_ref(), &runs[run]))
            }),
        }
    }

    fn equip(
        &self,
        topology: &Topology,
        library: &Arc<Library>,
        like: Option<&Plant>,
        options: &Options,
        seed: Seed,
    ) -> Result<Plant> {
        let like = like.map(design::Likeness::of).transpose()?;
        design::design(topology, library, like.as_ref(), options, seed)
    }

    fn conventions(&self, plant: &Plant) -> Result<Conventions> {
        study::conventions(plant)
    }
}
