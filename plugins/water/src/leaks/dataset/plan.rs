//! What a data set is to be like, and the sensors and leaks that follow from that.

use std::f64::consts::FRAC_PI_4;

use anyhow::{Context, Result, ensure};
use cosym_core::solver::Site;
use cosym_core::{Plant, Rng};
use itertools::Itertools;
use rand::RngExt;
use rand::seq::IndexedRandom;
use serde::Deserialize;

use crate::extras::Extras;
use crate::hydraulics::{DAY, LONGEST_RUN};
use crate::leaks::Leak;
use crate::leaks::distances::spread_junctions;
use crate::leaks::gauges::{Gauge, Quantity};
use crate::study::DEMAND_NOISE;
use crate::units::GRAVITY;

const MOST_SENSORS_BY_DEFAULT: usize = 40;
const DAYS_PER_LEAK: f64 = 10.0;
const MOST_LEAKS: usize = 10_000;

/// The shares of a data set's length at whose start and end no leak opens, but at most so many seconds.
const QUIET_SHARE: f64 = 0.15;
const LONGEST_QUIET: f64 = 2.0 * DAY as f64;

/// The days for which a leak grows, and for which it then runs until it is repaired.
const GROWTH_DAYS: [f64; 2] = [3.0, 30.0];
const RUNNING_DAYS: [f64; 2] = [2.0, 20.0];

/// The discharge coefficient of a hole.
const DISCHARGE: f64 = 0.75;

/// The flow from a hole of this diameter, at a metre of pressure.
pub(super) fn flow_coefficient(hole: f64) -> f64 {
    DISCHARGE * FRAC_PI_4 * hole * hole * (2.0 * GRAVITY).sqrt()
}

/// How a data set is made. `docs/leaks.md` describes each setting.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Plan {
    /// Its length.
    pub days: f64,
    /// The seconds between readings; by default, the network's hydraulic step.
    pub step: Option<u64>,
    /// The timestamp of time 0; by default, on the first day of 2024, a Monday.
    pub start: Option<String>,
    /// How many leaks are drawn; by default, one in ten days.
    pub leaks: Option<usize>,
    /// The least and greatest flow of those, in the network's units; by default, the library's holes.
    pub leak_flow: Vec<f64>,
    /// The share of them that grow slowly.
    pub growing: f64,
    /// The share of them that are repaired.
    pub repaired: f64,
    /// The greatest share by which the real roughness of a pipe differs from the model's.
    pub roughness_error: f64,
    /// The same for its diameter.
    pub diameter_error: f64,
    /// The same for each demand.
    pub demand_error: f64,
    /// How many pipes are closed that the model has open.
    pub closed_pipes: usize,
    /// The share by which demand rises in summer, and falls in winter.
    pub seasons: f64,
    /// The factor on demand on Saturdays and Sundays.
    pub weekend: f64,
    /// The standard deviation of each demand, as a share of it.
    pub demand_noise: f64,
    /// How many pressure sensors are spread over the network.
    pub sensors: Option<usize>,
    /// The nodes that have them, if they are not to be spread.
    pub sensors_at: Vec<String>,
    /// The links that have a flow meter; by default, the pumps and the links of reservoirs.
    pub flows_at: Option<Vec<String>>,
    /// The tanks whose level is read; by default, all.
    pub levels_at: Option<Vec<String>>,
    /// The junctions whose demand is metered.
    pub demands_at: Vec<String>,
    /// The standard deviation of a pressure or a level, in metres.
    pub sensor_noise: f64,
    /// That of their drift over 30 days.
    pub drift: f64,
    /// The share of the time for which each sensor reads nothing.
    pub gaps: f64,
}

impl Default for Plan {
    fn default() -> Plan {
        Plan {
            days: 30.0,
            step: None,
            start: None,
            leaks: None,
            leak_flow: Vec::new(),
            growing: 0.3,
            repaired: 0.7,
            roughness_error: 0.1,
            diameter_error: 0.05,
            demand_error: 0.1,
            closed_pipes: 0,
            seasons: 0.1,
            weekend: 0.95,
            demand_noise: DEMAND_NOISE,
            sensors: None,
            sensors_at: Vec::new(),
            flows_at: None,
            levels_at: None,
            demands_at: Vec::new(),
            sensor_noise: 0.05,
            drift: 0.01,
            gaps: 0.01,
        }
    }
}

impl Plan {
    pub(super) fn validate(&self) -> Result<()> {
        ensure!(
            self.days > 0.0 && self.seconds() <= LONGEST_RUN,
            "a data set lasts from above 0 to 3650 `days`"
        );
        ensure!(self.step != Some(0), "a `step` is a second or more");
        ensure!(self.leaks <= Some(MOST_LEAKS), "a data set has at most {MOST_LEAKS} `leaks`");
        let is_range = match self.leak_flow[..] {
            [] => true,
            [flow] => flow > 0.0,
            [least, most] => 0.0 < least && least <= most,
            _ => false,
        };
        ensure!(
            is_range,
            "`leak_flow` is a flow above 0, or the least and the greatest, as in 10,20"
        );
        for (name, value, most) in [
            ("growing", self.growing, 1.0),
            ("repaired", self.repaired, 1.0),
            ("roughness_error", self.roughness_error, 0.9),
            ("diameter_error", self.diameter_error, 0.9),
            ("demand_error", self.demand_error, 1.0),
            ("seasons", self.seasons, 1.0),
            ("weekend", self.weekend, 10.0),
            ("demand_noise", self.demand_noise, 1.0),
            ("sensor_noise", self.sensor_noise, 100.0),
            ("drift", self.drift, 100.0),
            ("gaps", self.gaps, 0.9),
        ] {
            ensure!((0.0..=most).contains(&value), "`{name}` is from 0 to {most}, not {value}");
        }
        Ok(())
    }

    pub(super) fn seconds(&self) -> f64 {
        self.days * DAY as f64
    }

    pub(super) fn gauges(&self, plant: &Plant) -> Result<Vec<Gauge>> {
        let junctions = plant.sites_of("junction").count();
        let count = self.sensors.unwrap_or(junctions.isqrt().min(MOST_SENSORS_BY_DEFAULT));
        ensure!(count <= junctions, "{count} sensors are more than the {junctions} junctions");
        let spread = || spread_junctions(plant, count).into_iter().map(Site::Node).collect();
        let is_reservoir = |&node: &u32| plant.part(Site::Node(node)).is("reservoir");
        let inlets = plant.topology.edges.iter().positions(|ends| ends.iter().any(is_reservoir));
        let inlets = inlets.map(|edge| Site::Edge(edge as u32)).chain(plant.sites_of("pump"));
        let is_spread = self.sensors_at.is_empty();
        let kinds = [
            (
                Quantity::Pressure,
                (!is_spread).then_some(&self.sensors_at),
                if is_spread { spread() } else { Vec::new() },
            ),
            (Quantity::Flow, self.flows_at.as_ref(), inlets.collect()),
            (Quantity::Level, self.levels_at.as_ref(), plant.sites_of("tank").collect()),
            (Quantity::Demand, Some(&self.demands_at), Vec::new()),
        ];
        let mut gauges = Vec::new();
        for (quantity, named, usual) in kinds {
            match named {
                Some(names) => {
                    for name in names {
                        gauges.push(Gauge::new(plant, quantity, name.trim())?);
                    }
                }
                None => gauges.extend(usual.into_iter().map(|site| Gauge { quantity, site })),
            }
        }
        Ok(gauges.into_iter().unique().collect())
    }

    /// Leaks on pipes, in order of their starts, which are at readings. They have no size yet.
    pub(super) fn draw_leaks(&self, plant: &Plant, step: u64, rng: &mut Rng) -> Result<Vec<Leak>> {
        let pipes = plant.sites_of("pipe").collect_vec();
        let quiet = (QUIET_SHARE * self.seconds()).min(LONGEST_QUIET);
        let at_reading = |time: f64| (time / step as f64).ceil() * step as f64;
        let days = |[least, most]: [f64; 2], rng: &mut Rng| {
            at_reading(rng.random_range(least..most) * DAY as f64)
        };
        let draw = |_| {
            let site = *pipes.choose(rng).context("the network has no pipe that could leak")?;
            let start = at_reading(rng.random_range(quiet..=self.seconds() - quiet));
            let peak = start + days(GROWTH_DAYS, rng) * f64::from(rng.random_bool(self.growing));
            let (end, is_repaired) =
                (peak + days(RUNNING_DAYS, rng), rng.random_bool(self.repaired));
            let end = (is_repaired && end < self.seconds()).then_some(end);
            Ok(Leak { site, start, peak, end, hole: None })
        };
        let count = self.leaks.unwrap_or((self.days / DAYS_PER_LEAK).ceil() as usize);
        let leaks: Result<Vec<Leak>> = (0..count).map(draw).collect();
        Ok(leaks?.into_iter().sorted_by(|a, b| a.start.total_cmp(&b.start)).collect())
    }

    /// The diameter of a hole at a place that has this pressure without it.
    pub(super) fn draw_hole(
        &self,
        plant: &Plant,
        extras: &Extras,
        pressure: f64,
        rng: &mut Rng,
    ) -> Result<f64> {
        /// Keeps a hole small where there is next to no pressure.
        const LEAST_PRESSURE: f64 = 5.0;
        if let (Some(&least), Some(&most)) = (self.leak_flow.first(), self.leak_flow.last()) {
            let flow = rng.random_range(least..=most) * extras.units.flow();
            return Ok((flow / flow_coefficient(1.0) / pressure.max(LEAST_PRESSURE).sqrt()).sqrt());
        }
        let catalogue = plant.catalogue();
        let values =
            catalogue.defects[usize::from(catalogue.require_defect("leak")?)].draw(&[], rng)?;
        values.first().copied().context("the library's `leak` has no size")
    }
}
