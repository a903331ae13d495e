//! The solver: it answers cosym's experiments with power flows.

use std::sync::Arc;

use cosym_core::rand::RngExt;
use cosym_core::solver::{Conventions, Experiment, Outcome, Run, Site, Warning};
use cosym_core::{
    Library, Options, Parameter, Plant, Plugin, PluginInfo, Result, Seed, Solver, Topology, bail,
};

use crate::design::{Likeness, design};
use crate::flow::Network;

/// Gives the `angle` of a bus in degrees, and the `flow` in a branch in MW.
pub struct DcFlow;

impl Plugin for DcFlow {
    fn info(&self) -> PluginInfo {
        let noise =
            Parameter::number("load_noise", "the most that a load varies, as a share of it");
        PluginInfo::new("dc-flow", "angles and flows of a power grid, by the DC approximation")
            .with(noise.min(0).max(1).default(0.05))
    }
}

impl Solver for DcFlow {
    fn solve(
        &self,
        plant: &Plant,
        experiment: &Experiment,
        options: &Options,
    ) -> Result<Vec<Outcome>> {
        let (network, noise) = (Network::of(plant)?, options.get("load_noise")?);
        for probe in &experiment.probes {
            for site in &probe.sites {
                match (probe.quantity.as_str(), site) {
                    ("angle", Site::Node(_)) | ("flow", Site::Edge(_)) => {}
                    (quantity, _) => bail!(
                        "{} has no `{quantity}`: a bus has an `angle`, and a branch a `flow`",
                        plant.name(*site)
                    ),
                }
            }
        }
        let intact = network.solve().map(|flow| flow.angles).unwrap_or_default();
        let study = Study { plant, experiment, network, intact, noise };
        let failed = |error| Outcome::failed(format!("{error:#}"));
        Ok(experiment.runs.iter().map(|run| study.run(run).unwrap_or_else(failed)).collect())
    }

    fn equip(
        &self,
        topology: &Topology,
        library: &Arc<Library>,
        like: Option<&Plant>,
        _: &Options,
        seed: Seed,
    ) -> Result<Plant> {
        design(topology, library, like.map(Likeness::of).transpose()?.as_ref(), seed)
    }

    fn conventions(&self, _: &Plant) -> Result<Conventions> {
        const METER_NOISE_MW: f64 = 0.5;
        Ok(Conventions {
            at_nodes: vec!["angle".into()],
            at_edges: vec!["flow".into()],
            study: Options::default().with("quantity", "flow").with("sensor_noise", METER_NOISE_MW),
        })
    }
}

/// What the runs of an experiment share.
struct Study<'a> {
    plant: &'a Plant,
    experiment: &'a Experiment,
    network: Network,
    /// The angles without any change.
    intact: Vec<Option<f64>>,
    noise: f64,
}

impl Study<'_> {
    fn run(&self, run: &Run) -> Result<Outcome> {
        let (mut plant, mut network) = (self.plant.clone(), self.network.clone());
        let (mut changes, mut rng) = (run.changes.iter().peekable(), run.seed.map(Seed::rng));
        let mut outcome = Outcome::default();
        // A grid has no memory, so each time is a steady state of its own.
        let times = &self.experiment.times;
        for &time in if times.is_empty() { &[f64::INFINITY] } else { &times[..] } {
            while let Some(change) = changes.next_if(|change| change.from <= time) {
                plant.set(change.site, &change.parameter, change.value)?;
                network.update(&plant, change.site)?;
            }
            let mut now = network.clone();
            if let Some(rng) = &mut rng {
                for bus in &mut now.buses {
                    bus.injection -= bus.load * self.noise * rng.random_range(-1.0..1.0);
                }
            }
            self.measure(&now, &mut outcome)?;
        }
        outcome.unserved.sort_unstable();
        outcome.unserved.dedup();
        Ok(outcome)
    }

    /// Adds the values of one time to `outcome`.
    fn measure(&self, network: &Network, outcome: &mut Outcome) -> Result<()> {
        let flow = network.solve()?;
        for site in self.experiment.probes.iter().flat_map(|probe| &probe.sites) {
            let value = match *site {
                Site::Node(bus) => flow.angles[bus as usize].map(f64::to_degrees),
                Site::Edge(branch) => Some(flow.flows[branch as usize]),
            };
            if value.is_none() {
                outcome.meaningless.push(outcome.values.len());
            }
            outcome.values.push(value.unwrap_or(0.0));
        }

        let buses = 0..network.buses.len() as u32;
        let dark: Vec<u32> = buses.filter(|&bus| flow.angles[bus as usize].is_none()).collect();
        let was_supplied = |bus: &&u32| matches!(self.intact.get(**bus as usize), Some(Some(_)));
        outcome.unserved.extend(dark.iter().filter(was_supplied));
        let mut warn = |kind: &str, message| {
            if outcome.warnings.iter().all(|warning| warning.kind != kind) {
                outcome.warnings.push(Warning { kind: kind.into(), message });
            }
        };
        if !dark.is_empty() {
            warn("unsupplied", format!("no generator supplies bus {}", self.plant.list(&dark)));
        }
        if flow.islands > 1 {
            warn("islands", format!("the grid is in {} islands, each with a slack", flow.islands));
        }
        Ok(())
    }
}
