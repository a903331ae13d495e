//! Studies of faults: sensors on a plant, scenarios, and what the sensors read in each.

mod layout;
mod recording;
mod residuals;
mod scenario;
mod scenario_file;
mod settings;

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use cosym_core::library::{Part, Place};
use cosym_core::solver::{Experiment, Instance, Outcome, Probe, Run, Site};
use cosym_core::{Plant, Registry, Seed};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub use recording::Recording;
pub(crate) use residuals::Residuals;
pub use scenario::Scenario;
pub(crate) use scenario::{Incident, Target};
pub use settings::{Meters, Settings};

use crate::{HOUR, On, find_site, with_edge_names};
use layout::Layout;

/// The most sensors of a study, as a locator's work grows with their square.
const MOST_SENSORS: usize = 500;

const MOST_STEPS: f64 = 1e6;

/// A plant with sensors.
#[derive(Debug, Serialize, Deserialize)]
pub struct Study {
    /// The plant, with names for its edges.
    pub plant: Arc<Plant>,
    /// How the study was made.
    pub settings: Settings,
    /// The sites that have a sensor.
    pub sensors: Vec<Site>,
    /// All that is read at one time: the sensors, and then the meters.
    pub gauges: Vec<Gauge>,
    /// The seconds at which they are read. A steady state has only 0.
    pub times: Vec<f64>,
    /// What comes of a run without faults and without noise.
    pub healthy: Outcome,
    pub(crate) layout: Layout,
    /// What each sensor is; empty if the library has no component for sensors.
    instruments: Vec<Instance>,
}

/// A sensor or a meter.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Gauge {
    /// What it reads.
    pub quantity: String,
    /// Where.
    pub site: Site,
    noise: f64,
    relative_noise: f64,
    resolution: Option<f64>,
}

impl Gauge {
    /// The standard deviation of a reading, where the truth is `value`.
    pub fn noise(&self, value: f64) -> f64 {
        self.noise + self.relative_noise * value.abs()
    }
}

impl Study {
    /// Places the sensors, and checks that the plant as it is has a solution throughout.
    pub fn new(
        registry: &Registry,
        plant: Arc<Plant>,
        settings: Settings,
        seed: Seed,
    ) -> Result<Study> {
        let (plant, times) = (with_edge_names(plant), reading_times(&settings)?);
        let is_unit = |unit: &f64| *unit > 0.0;
        ensure!(settings.units.values().all(is_unit), "each of the `units` must be above 0");
        let layout = Layout::new(&plant, &settings)?;
        let sensors = layout.place_sensors(&plant, &settings)?;
        check_sensor_count(sensors.len())?;
        let mut study = Study {
            gauges: gauges(&plant, &settings, &sensors)?,
            instruments: instruments(&plant, sensors.len(), seed)?,
            healthy: Outcome::default(),
            plant,
            settings,
            sensors,
            times,
            layout,
        };
        let healthy = study.solve(registry, study.probes(), vec![Run::PLAIN])?.remove(0);
        let fatal = &study.settings.fatal_warnings;
        if let Some(warning) = healthy.warnings.iter().find(|it| fatal.contains(&it.kind)) {
            bail!("no fault can be studied in this network: {}", warning.message);
        }
        if let Some(cause) = healthy.failure {
            return Err(anyhow::Error::msg(cause).context(match study.is_steady() {
                true => "even without faults, the network has no solution",
                false => {
                    "even without faults, the network does not last a scenario; try fewer `hours`"
                }
            }));
        }
        study.healthy = healthy;
        Ok(study)
    }

    /// Whether a scenario is one steady state, without a time axis.
    pub fn is_steady(&self) -> bool {
        self.settings.hours.is_none()
    }

    /// How many values are read at one time.
    pub fn width(&self) -> usize {
        self.gauges.len()
    }

    fn probes(&self) -> Vec<Probe> {
        let is_alike =
            |a: &Gauge, b: &Gauge| a.quantity == b.quantity && On::of(a.site) == On::of(b.site);
        let probe =
            |alike: &[Gauge]| Probe::new(&alike[0].quantity, alike.iter().map(|it| it.site));
        self.gauges.chunk_by(is_alike).map(probe).collect()
    }

    /// Measures anything in runs of the plant, with this study's solver, options and times.
    pub fn solve(
        &self,
        registry: &Registry,
        probes: Vec<Probe>,
        runs: Vec<Run>,
    ) -> Result<Vec<Outcome>> {
        let Settings { step, step_option, solver, options, .. } = &self.settings;
        let solver = registry.solvers.choose(solver.as_deref(), &self.plant.library)?;
        let mut options = options.clone();
        if let Some(name) = step_option
            && solver.info.parameters.iter().any(|parameter| parameter.name == *name)
        {
            options.0.entry(name).or_insert((*step).into());
        }
        let times = if self.is_steady() { Vec::new() } else { self.times.clone() };
        solver.solve(&self.plant, &Experiment { times, probes, runs }, &options)
    }
}

fn check_sensor_count(count: usize) -> Result<()> {
    ensure!((1..=MOST_SENSORS).contains(&count), "a study needs 1 to {MOST_SENSORS} sensors");
    Ok(())
}

fn reading_times(settings: &Settings) -> Result<Vec<f64>> {
    let Some(hours) = settings.hours else { return Ok(vec![0.0]) };
    let step = f64::from(settings.step);
    let steps = hours * HOUR / step;
    ensure!(
        (2.0..=MOST_STEPS).contains(&steps),
        "a scenario needs 2 to a million steps, not {steps}"
    );
    Ok((0..=steps as u32).map(|number| f64::from(number) * step).collect())
}

fn gauges(plant: &Plant, settings: &Settings, sensors: &[Site]) -> Result<Vec<Gauge>> {
    let quantity = settings
        .quantity
        .as_ref()
        .context("the study needs a `quantity`: what its sensors read")?;
    let noise = (settings.sensor_noise)
        .context("the study needs a `sensor_noise`: the standard deviation of a reading")?;
    ensure!(noise >= 0.0, "`sensor_noise` cannot be negative");
    let sensor = |&site: &Site| Gauge {
        quantity: quantity.clone(),
        site,
        noise,
        relative_noise: 0.0,
        resolution: settings.resolution,
    };
    let mut gauges = sensors.iter().map(sensor).collect_vec();
    for meters in &settings.meters {
        let &Meters { ref quantity, on, ref at, noise, relative_noise, resolution } = meters;
        ensure!(noise >= 0.0 && relative_noise >= 0.0, "the noise of `meters` cannot be negative");
        for name in at {
            let site = find_site(plant, on.unwrap_or(On::Nodes), name)?;
            gauges.push(Gauge {
                quantity: quantity.clone(),
                site,
                noise,
                relative_noise,
                resolution,
            });
        }
    }
    let is_sound = |gauge: &Gauge| gauge.resolution.is_none_or(|resolution| resolution > 0.0);
    ensure!(gauges.iter().all(is_sound), "a `resolution` must be above 0");
    Ok(gauges)
}

fn instruments(plant: &Plant, count: usize, seed: Seed) -> Result<Vec<Instance>> {
    let (catalogue, rng) = (plant.catalogue(), &mut seed.rng());
    let is_sensor = |part: &Part| {
        part.is("sensor") && (part.place == Place::Aside || part.law("reading").is_some())
    };
    let draw = |_| {
        let part = catalogue.pick(is_sensor, rng)?;
        Some(Instance::draw(catalogue, part, &[], rng))
    };
    (0..count).map_while(draw).collect()
}
