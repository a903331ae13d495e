//! Levels of mRNA and protein, from the library's laws.

mod drawing;
mod evolve;
mod model;
mod steady;
mod system;

use std::sync::Arc;

use anyhow::{Result, bail};
use cosym_core::memory::Footprint;
use cosym_core::solver::{Change, Conventions, Experiment, Outcome, Run, Site};
use cosym_core::{
    Library, Options, Parameter, Plant, Plugin, PluginInfo, Rng, Seed, Solver, Topology, suggest,
    tasks,
};
use itertools::Itertools;

pub(crate) use drawing::{boolean_plant, distinct_edges};
pub(crate) use model::{Levels, Model};
use steady::{Settled, Settler};
pub(crate) use system::System;

const QUANTITIES: [&str; 2] = ["mrna", "protein"];

/// A noisy run towards a steady state lasts this many of the slowest lifetimes.
const NOISY_LIFETIMES: f64 = 3.0;

/// `kinetic`: steady states and time series of a gene network.
///
/// It measures `mrna` and `protein` at genes. Every run starts at the wild type: the steady state that
/// the network reaches from its initial levels, or a point of its cycle if it oscillates. A run with a
/// seed has molecular noise.
#[derive(Clone, Copy, Debug)]
pub struct Kinetic;

impl Plugin for Kinetic {
    fn info(&self) -> PluginInfo {
        let noise =
            Parameter::number("molecular_noise", "the coefficient of the noise in a noisy run");
        let step = Parameter::number(
            "noise_step",
            "the time step of a noisy run [default: 1; 20 for single cells]",
        );
        let redraws = Parameter::integer(
            "redraws",
            "how often new kinetics are drawn to find a stable wild type",
        );
        PluginInfo::new("kinetic", "mRNA and protein levels of a gene network")
            .with(noise.min(0).max(1).default(0.05))
            .with(step.min(0.001).max(20).optional())
            .with(redraws.min(1).default(100))
            .with(Parameter::switch(
                "boolean",
                "give a new network Boolean rules, in place of drawn modules",
            ))
    }
}

/// What all the runs of an experiment share.
struct Simulation<'a> {
    settler: Settler<'a>,
    whole: System<'a>,
    wild_type: Settled,
    times: &'a [f64],
    /// For each value measured: whether it is the protein, and the gene.
    gauges: Vec<(bool, usize)>,
    noise: f64,
    noise_step: f64,
}

impl Solver for Kinetic {
    fn solve(
        &self,
        plant: &Plant,
        experiment: &Experiment,
        options: &Options,
    ) -> Result<Vec<Outcome>> {
        let mut gauges = Vec::new();
        for (probe, &site) in experiment
            .probes
            .iter()
            .flat_map(|probe| probe.sites.iter().map(move |site| (probe, site)))
        {
            gauges.push(match (&*probe.quantity, site) {
                (_, Site::Edge(_)) => bail!("only genes can be measured"),
                (quantity @ ("mrna" | "protein"), Site::Node(gene)) => {
                    (quantity == "protein", gene as usize)
                }
                (other, _) => bail!(suggest::unknown("quantity", other, QUANTITIES)),
            });
        }
        let model = Model::new(plant)?;
        let (whole, settler) =
            (System::new(&model, 0..plant.nodes.len() as u32), Settler::new(&model));
        let (wild_type, noise) = (settler.wild_type()?, options.get("molecular_noise")?);
        // GeneNetWeaver's step is 1. Any step is shortened if some molecule is too short-lived for that.
        let noise_step = options.get::<Option<f64>>("noise_step")?.unwrap_or(1.0)
            * (0.2 * settler.lifetimes[0]).min(1.0);
        let simulation = Simulation {
            settler,
            whole,
            wild_type,
            times: &experiment.times,
            gauges,
            noise,
            noise_step,
        };
        let runs = &experiment.runs;
        tasks::map("gene expression", runs.len(), |run| {
            Ok(simulation
                .run(&runs[run])
                .unwrap_or_else(|error| Outcome::failed(format!("{error:#}"))))
        })
    }

    fn equip(
        &self,
        topology: &Topology,
        library: &Arc<Library>,
        _: Option<&Plant>,
        options: &Options,
        seed: Seed,
    ) -> Result<Plant> {
        const FOOTPRINT: Footprint = Footprint { node: 6000.0, edge: 3000.0 };
        let _memory =
            FOOTPRINT.claim("the kinetics of a network", topology.nodes, topology.edges.len())?;
        let (topology, redraws) = (Arc::new(distinct_edges(topology)?), options.get("redraws")?);
        let draw = if options.get("boolean")? { drawing::draw_boolean } else { drawing::draw };
        let mut trouble = String::new();
        for attempt in 0..redraws {
            let plant = draw(&topology, library, &mut seed.child(attempt).rng())?;
            let model = Model::new(&plant)?;
            match Settler::new(&model).wild_type() {
                Ok(Settled { oscillating, .. }) if oscillating.is_empty() => return Ok(plant),
                Ok(Settled { oscillating, .. }) => {
                    trouble = format!(
                        "the network has no steady state: the levels of {} oscillate",
                        plant.list(&oscillating)
                    );
                }
                Err(error) => trouble = error.to_string(),
            }
        }
        bail!("with each of {redraws} draws of its kinetics (`--redraws`), {trouble}")
    }

    fn conventions(&self, _: &Plant) -> Result<Conventions> {
        Ok(Conventions { at_nodes: QUANTITIES.map(String::from).into(), ..Conventions::default() })
    }
}

/// The levels of the wild type; for genes that oscillate, their mean over time.
pub(crate) fn wild_type(model: &Model<'_>) -> Result<Levels> {
    Ok(Settler::new(model).wild_type()?.levels)
}

impl Simulation<'_> {
    fn measure(&self, levels: &Levels) -> impl Iterator<Item = f64> {
        self.gauges.iter().map(|&(is_protein, gene)| levels[usize::from(is_protein)][gene].max(0.0))
    }

    fn run(&self, Run { changes, seed }: &Run) -> Result<Outcome> {
        let rng = seed.filter(|_| self.noise > 0.0).map(Seed::rng);
        if self.times.is_empty() {
            self.steady_state(changes, rng)
        } else {
            self.series(changes, rng)
        }
    }

    fn steady_state(&self, changes: &[Change], rng: Option<Rng>) -> Result<Outcome> {
        let Settled { mut levels, oscillating, .. } =
            self.settler.perturbed(&self.wild_type, changes)?;
        if let Some(mut rng) = rng {
            let duration = NOISY_LIFETIMES * self.settler.lifetimes[1];
            let mut system = self.whole.changed(changes);
            system.diffuse(&mut levels, duration, self.noise_step, self.noise, &mut rng)?;
        }
        Ok(Outcome { values: self.measure(&levels).collect(), oscillating, ..Outcome::default() })
    }

    /// Goes from one change to the next, and measures on the way.
    fn series(&self, changes: &[Change], mut rng: Option<Rng>) -> Result<Outcome> {
        let (mut system, mut levels) = (self.whole.clone(), self.wild_type.state().clone());
        let (mut changes, mut times) = (changes.iter().peekable(), self.times);
        let (mut now, mut values) = (0.0, Vec::new());
        while let Some(&last) = times.last() {
            changes.peeking_take_while(|change| change.from <= now).for_each(|c| system.apply(c));
            let stop = changes.peek().map_or(last, |change| change.from.min(last));
            let due;
            (due, times) = times.split_at(times.partition_point(|&time| time <= stop));
            let ahead = due.iter().chain([&stop]).map(|time| time - now).collect_vec();
            let passed = match &mut rng {
                None => system.trace(&mut levels, &ahead)?,
                Some(rng) => {
                    let advance = |(from, to): (&f64, &f64)| {
                        let moved = system.diffuse(
                            &mut levels,
                            to - from,
                            self.noise_step,
                            self.noise,
                            rng,
                        );
                        moved.map(|()| levels.clone())
                    };
                    [0.0].iter().chain(&ahead).tuple_windows().map(advance).try_collect()?
                }
            };
            values.extend(passed[..due.len()].iter().flat_map(|levels| self.measure(levels)));
            now = stop;
        }
        Ok(Outcome { values, ..Outcome::default() })
    }
}
