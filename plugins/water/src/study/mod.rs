//! Studies of faults: sensors on a network, scenarios, what the sensors read in each, and where the
//! faults are. All hydraulics and all inference go through the registry.

mod ageing;
mod likelihood;
mod locator;
mod recording;
mod residuals;
mod scenario;
mod scenario_file;
mod score;
mod signatures;

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use cosym_core::solver::{Experiment, Instance, Outcome, Probe, Run, Site, Warning};
use cosym_core::{Options, Plant, Registry, Seed};
use itertools::{Itertools, izip};
use serde::{Deserialize, Serialize};

pub use ageing::ageing_graph;
pub use locator::{Locator, Verdict};
pub use recording::Recording;
pub use scenario::{Fault, Scenario};
pub use score::{Score, Scores};

use crate::extras::Extras;
use crate::reach::Reach;
use crate::units::Units;

const HOUR: f64 = 3600.0;

/// An outflow below this is the rounding of a solve, and no demand.
const TRICKLE: f64 = 1e-7;

/// How a study is made.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// How many pressure sensors to place; by default, the square root of the number of junctions.
    pub sensors: Option<usize>,
    /// The junctions that have the sensors, if they are not to be placed.
    pub sensors_at: Vec<String>,
    /// How long a scenario lasts. Faults start in its first half, and are located from its second.
    pub hours: f64,
    /// The seconds between readings, and between solves.
    pub step: u32,
    /// The standard deviation of each demand, as a share of it.
    pub demand_noise: f64,
    /// The standard deviation of a pressure reading, in metres.
    pub sensor_noise: f64,
    /// The kinds of fault; by default, all that the library gives a weight.
    pub faults: Vec<String>,
    /// The solver, if not the library's.
    pub solver: Option<String>,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            sensors: None,
            sensors_at: Vec::new(),
            hours: 24.0,
            step: 3600,
            demand_noise: 0.1,
            sensor_noise: 0.05,
            faults: Vec::new(),
            solver: None,
        }
    }
}

/// A network with sensors.
#[derive(Debug)]
pub struct Study {
    /// The network.
    pub plant: Arc<Plant>,
    /// The units of its file.
    pub units: Units,
    /// The junctions that have a pressure sensor.
    pub sensors: Vec<u32>,
    /// The links that have a flow meter: those of the reservoirs.
    pub meters: Vec<u32>,
    /// The seconds at which they are read.
    pub times: Vec<f64>,
    /// Where a demand is met only at negative pressure, even without a fault.
    pub suction: Option<Suction>,
    /// What the solver warns of, even without a fault.
    pub warnings: Vec<Warning>,
    settings: Settings,
    /// What each pressure sensor is.
    instruments: Vec<Instance>,
    /// What is measured without faults and without noise.
    healthy: Vec<f64>,
}

/// The lowest pressure at a junction that has demand.
#[derive(Clone, Debug, Serialize)]
pub struct Suction {
    /// The junction.
    pub at: String,
    /// When.
    pub hour: f64,
    /// In metres.
    pub pressure: f64,
}

impl Study {
    /// The most sensors of a study, as a locator's work grows with their square.
    const MOST_SENSORS: usize = 500;

    /// Places the sensors, and checks that the network as it is serves every demand throughout.
    pub fn new(
        registry: &Registry,
        plant: Arc<Plant>,
        settings: Settings,
        seed: Seed,
    ) -> Result<Study> {
        let steps = settings.hours * HOUR / f64::from(settings.step);
        ensure!((2.0..=1e6).contains(&steps), "a scenario needs 2 to a million steps, not {steps}");
        ensure!(settings.sensor_noise >= 0.0, "`sensor_noise` cannot be negative");
        let sensors = place_sensors(&plant, &settings)?;
        ensure!(
            (1..=Study::MOST_SENSORS).contains(&sensors.len()),
            "a study needs 1 to {} sensors",
            Study::MOST_SENSORS
        );
        let (catalogue, rng) = (plant.catalogue(), &mut seed.rng());
        let instrument =
            |_| Instance::draw(catalogue, catalogue.pick_role("sensor", rng)?, &[], rng);
        let is_metered =
            |ends: &[u32; 2]| ends.iter().any(|&node| plant.part(Site::Node(node)).is("reservoir"));
        let mut study = Study {
            units: Extras::of(&plant)?.units,
            instruments: sensors.iter().map(instrument).try_collect()?,
            sensors,
            meters: plant
                .topology
                .edges
                .iter()
                .positions(is_metered)
                .map(|edge| edge as u32)
                .collect(),
            times: (0..=steps as u32)
                .map(|step| f64::from(step) * f64::from(settings.step))
                .collect(),
            plant,
            settings,
            suction: None,
            warnings: Vec::new(),
            healthy: Vec::new(),
        };
        let healthy = study.solve(registry, study.probes(), vec![Run::PLAIN])?.remove(0);
        if let Some(warning) = healthy.warnings.iter().find(|it| it.kind == "impossible_pressure") {
            bail!("no fault can be studied in this network: {}", warning.message);
        }
        study.warnings.clone_from(&healthy.warnings);
        if healthy.totals.get("lowest_pressure").is_some_and(|&pressure| pressure < 0.0) {
            study.suction = study.lowest_pressure(registry)?;
        }
        let advice = "even without faults, the network does not last a scenario; try fewer `hours`";
        study.healthy = healthy.into_values().context(advice)?;
        Ok(study)
    }

    fn lowest_pressure(&self, registry: &Registry) -> Result<Option<Suction>> {
        let junctions = self.plant.sites_of("junction").collect_vec();
        let probe = |quantity| {
            let probes = vec![Probe::new(quantity, junctions.clone())];
            self.solve(registry, probes, vec![Run::PLAIN])?.remove(0).into_values()
        };
        let places = self.times.iter().cartesian_product(&junctions);
        let served =
            izip!(places, probe("pressure")?, probe("outflow")?).filter(|it| it.2 > TRICKLE);
        Ok(served.min_by(|a, b| a.1.total_cmp(&b.1)).map(|((time, &site), pressure, _)| Suction {
            at: self.plant.name(site).into_owned(),
            hour: time / HOUR,
            pressure,
        }))
    }

    /// How many values are read at one time: the pressures, and then the flows.
    pub fn width(&self) -> usize {
        self.sensors.len() + self.meters.len()
    }

    fn probes(&self) -> Vec<Probe> {
        vec![
            Probe::new("pressure", self.sensors.iter().map(|&node| Site::Node(node))),
            Probe::new("flow", self.meters.iter().map(|&edge| Site::Edge(edge))),
        ]
    }

    fn solve(
        &self,
        registry: &Registry,
        probes: Vec<Probe>,
        runs: Vec<Run>,
    ) -> Result<Vec<Outcome>> {
        let Settings { step, demand_noise, solver, .. } = &self.settings;
        let solver = registry.solvers.choose(solver.as_deref(), &self.plant.library)?;
        // A file's own accuracy can be too coarse to show a small leak.
        let options = Options::default()
            .with("accuracy", 1e-4)
            .with("step", *step)
            .with("demand_noise", *demand_noise);
        let experiment = Experiment { times: self.times.clone(), probes, runs };
        solver.solve(&self.plant, &experiment, &options.declared_in(&solver.info.parameters))
    }
}

/// Each sensor goes to the junction that is farthest, along the pipes, from all sources and sensors.
fn place_sensors(plant: &Plant, settings: &Settings) -> Result<Vec<u32>> {
    let is_junction = |&node: &u32| plant.part(Site::Node(node)).is("junction");
    let (junctions, sources): (Vec<u32>, Vec<u32>) =
        (0..plant.nodes.len() as u32).partition(is_junction);
    if !settings.sensors_at.is_empty() {
        return settings.sensors_at.iter().unique().map(|name| plant.node(name)).collect();
    }
    let count = settings.sensors.unwrap_or(junctions.len().isqrt().min(40));
    ensure!(
        count <= junctions.len(),
        "{count} sensors are more than the {} junctions",
        junctions.len()
    );
    let mut reach = Reach::along_pipes(plant);
    sources.into_iter().for_each(|source| reach.add_root(source));
    let fed = junctions
        .into_iter()
        .filter(|&node| reach.distances[node as usize].is_finite())
        .collect_vec();
    Ok((0..count).filter_map(|_| reach.add_farthest(&fed)).sorted_unstable().collect())
}
