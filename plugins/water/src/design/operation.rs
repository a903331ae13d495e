//! How a network runs: what a twin imitates, and what the two are compared by.

use std::f64::consts::FRAC_PI_4;

use anyhow::{Result, ensure};
use cosym_core::solver::{Site, Warning};
use cosym_core::{Options, Plant};
use cosym_plants::{HOUR, ShortestPathForest};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::town::rounded;
use crate::extras::Extras;
use crate::hydraulics::{DAY, Network, Reading, Simulator};

/// At most so many groups of values stand for a distribution. No group is smaller than
/// [`SMALLEST_GROUP`], so that no single value of a real network is given away.
const GROUPS: usize = 50;
const SMALLEST_GROUP: usize = 3;

/// Slower water stands still, and its velocity is the rounding of a solve. In metres a second.
const STANDING: f64 = 1e-5;

/// A pump is an intake if the pipes before it reach a reservoir, and at most this share of the nodes.
const INTAKE_ZONE: f64 = 0.1;

/// The longest pattern that is imitated.
const WEEK: u64 = 7 * DAY;

pub(super) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

pub(super) fn sorted(values: impl Iterator<Item = f64>) -> Vec<f64> {
    values.sorted_unstable_by(f64::total_cmp).collect()
}

fn groups(sorted: &[f64]) -> impl Iterator<Item = &[f64]> {
    let count = (sorted.len() / SMALLEST_GROUP).clamp(1, GROUPS).min(sorted.len());
    (0..count)
        .map(move |group| &sorted[group * sorted.len() / count..(group + 1) * sorted.len() / count])
}

pub(super) fn group_means(sorted: &[f64]) -> Vec<f64> {
    groups(sorted).map(mean).collect()
}

/// For sizes that come from a catalogue, which a mean would not.
fn group_medians(sorted: &[f64]) -> Vec<f64> {
    groups(sorted).map(|group| group[group.len() / 2]).collect()
}

/// The Kolmogorov-Smirnov distance of two sorted samples.
pub(super) fn distance(a: &[f64], b: &[f64]) -> f64 {
    /// Sizes that went through another unit are the same.
    const ROUNDING: f64 = 1e-9;
    let share = |all: &[f64], value: f64| {
        all.partition_point(|&it| it <= value + ROUNDING * value.abs()) as f64
            / all.len().max(1) as f64
    };
    // The greatest gap is at, or just before, a value of the shorter.
    let shorter = if a.len() < b.len() { a } else { b };
    let points = shorter.iter().flat_map(|&it| [it, (it - 2.0 * ROUNDING * it.abs()).next_down()]);
    points.map(|point| (share(a, point) - share(b, point)).abs()).fold(0.0, f64::max)
}

pub(super) fn velocity(flow: f64, diameter: f64) -> f64 {
    (flow.abs() / (FRAC_PI_4 * diameter * diameter)).max(STANDING)
}

fn two_digits(value: f64) -> f64 {
    rounded(value, 1 - value.abs().max(STANDING).log10().floor() as i32)
}

/// The heads and flows of a network at each whole hour.
pub(super) struct Hours {
    pub heads: Vec<Vec<f64>>,
    pub flows: Vec<Vec<f64>>,
    pub warnings: Vec<Warning>,
}

impl Hours {
    pub fn simulate(plant: &Plant, seconds: u64) -> Result<Hours> {
        let network = Network::new(plant, &Options::default())?;
        let reading = |site| {
            Reading::new(
                &network,
                if matches!(site, Site::Node(_)) { "head" } else { "flow" },
                site,
            )
        };
        let readings: Vec<Reading> = plant.sites().map(reading).try_collect()?;
        let (at_nodes, at_links) = readings.split_at(plant.nodes.len());
        let (mut simulator, mut heads, mut flows) =
            (Simulator::new(&network), Vec::new(), Vec::new());
        for time in (0..=seconds).step_by(HOUR as usize) {
            simulator.run_until(time)?;
            heads.push(simulator.read(at_nodes).collect());
            flows.push(simulator.read(at_links).collect());
        }
        Ok(Hours { heads, flows, warnings: simulator.warnings() })
    }

    pub fn least_head(&self, node: usize) -> f64 {
        self.heads.iter().map(|hour| hour[node]).fold(f64::MAX, f64::min)
    }

    /// How far the heads fall below those at time 0, on average.
    pub fn mean_fall(&self) -> f64 {
        mean(
            &self.heads[0]
                .iter()
                .enumerate()
                .map(|(node, head)| head - self.least_head(node))
                .collect_vec(),
        )
    }

    /// The sorted pressures at the junctions, and velocities in the pipes, of the first `hours`.
    pub fn distributions(&self, plant: &Plant, hours: usize) -> [Vec<f64>; 2] {
        let each = |role, parameter, all: &[Vec<f64>], of: fn(f64, f64) -> f64| {
            let sites = plant.sites_of(role).map(|site| {
                let (Site::Node(place) | Site::Edge(place)) = site;
                (place as usize, plant.value(site, parameter).unwrap_or(0.0))
            });
            let pairs = all.iter().take(hours).cartesian_product(sites.collect_vec());
            sorted(pairs.map(|(hour, (place, value))| of(hour[place], value)))
        };
        [
            each("junction", "elevation", &self.heads, |head, ground| head - ground),
            each("pipe", "diameter", &self.flows, velocity),
        ]
    }
}

/// What a twin learns of how its original runs. Counts are for each node.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Operation {
    /// The means of groups of the pressures and of the velocities: at time 0, and over a day.
    pub at_start: [Vec<f64>; 2],
    pub over_a_day: [Vec<f64>; 2],
    pub diameters: Vec<f64>,
    pub roughnesses: Vec<f64>,
    /// The flow into each tank at time 0, and the mean of their volumes, to two digits.
    pub tank_inflows: Vec<f64>,
    pub tank_volume: f64,
    /// The whole demand in each hour, as a share of its mean.
    pub pattern: Vec<f64>,
    pub duration: u64,
    pub intake_pumps: f64,
    pub booster_pumps: f64,
    pub reducing_valves: f64,
    pub other_valves: f64,
    pub controls: f64,
}

fn sizes(plant: &Plant, parameter: &str) -> Vec<f64> {
    sorted(plant.sites_of("pipe").filter_map(|site| plant.value(site, parameter)))
}

/// The whole demand in each hour of so many seconds.
fn hourly_demands(plant: &Plant, extras: &Extras, seconds: u64) -> Vec<f64> {
    let demands =
        extras.all_demands(plant).into_iter().map(|(_, flow, pattern)| (pattern, flow.max(0.0)));
    let totals =
        demands.into_grouping_map().sum().into_iter().sorted_by_key(|it| it.0).collect_vec();
    let at = |time| totals.iter().map(|&(it, flow)| flow * extras.factor(it, time)).sum::<f64>();
    let (hour, step) = (HOUR as u64, extras.times.pattern_step as usize);
    let of_hour = |start: u64| mean(&(start..start + hour).step_by(step).map(at).collect_vec());
    (0..seconds).step_by(hour as usize).map(of_hour).collect()
}

fn intake_pumps(plant: &Plant) -> usize {
    let edges = (0..plant.edges.len() as u32).map(Site::Edge);
    let lengths = edges.map(|site| if plant.part(site).is("pump") { f64::INFINITY } else { 1.0 });
    let mut forest = ShortestPathForest::new(&plant.topology, lengths.collect());
    let number = |(Site::Node(place) | Site::Edge(place)): Site| place;
    plant.sites_of("reservoir").for_each(|site| forest.add_root(number(site)));
    let reached = forest.distances.iter().filter(|it| it.is_finite()).count();
    let suction = |pump: Site| plant.topology.edges[number(pump) as usize][0] as usize;
    let is_fed = |&pump: &Site| match forest.distances[suction(pump)] {
        0.0 => true,
        way => way.is_finite() && reached as f64 <= INTAKE_ZONE * plant.nodes.len() as f64,
    };
    plant.sites_of("pump").filter(is_fed).count()
}

impl Operation {
    pub fn of(plant: &Plant) -> Result<Operation> {
        let extras = Extras::of(plant)?;
        let hours = Hours::simulate(plant, DAY).or_else(|_| Hours::simulate(plant, 0))?;
        let [at_start, over_a_day] = [1, usize::MAX]
            .map(|count| hours.distributions(plant, count).map(|it| group_means(&it)));
        ensure!(at_start.iter().all(|it| !it.is_empty()), "it has no junctions, or no pipes");
        let mut inflows = vec![0.0; plant.nodes.len()];
        for (&[from, to], flow) in plant.topology.edges.iter().zip(&hours.flows[0]) {
            inflows[from as usize] -= flow;
            inflows[to as usize] += flow;
        }
        let inflows = plant.sites().zip(inflows).filter(|it| plant.part(it.0).is("tank"));
        let volume = |tank| {
            let [diameter, least, most] = ["diameter", "min_level", "max_level"]
                .map(|it| plant.value(tank, it).unwrap_or(0.0));
            FRAC_PI_4 * diameter * diameter * (most - least)
        };
        let longest = extras.patterns.iter().map(|it| it.values.len()).max().unwrap_or(0);
        let cycle = (longest as u64).saturating_mul(extras.times.pattern_step).clamp(DAY, WEEK);
        let demands = hourly_demands(plant, &extras, cycle);
        let usual = mean(&demands);
        let share = |count: usize| count as f64 / plant.nodes.len() as f64;
        let (count, intakes) = (|role| plant.sites_of(role).count(), intake_pumps(plant));
        Ok(Operation {
            at_start,
            over_a_day,
            diameters: group_medians(&sizes(plant, "diameter")),
            roughnesses: group_medians(&sizes(plant, "roughness")),
            tank_inflows: sorted(inflows.map(|(_, inflow)| two_digits(inflow))),
            tank_volume: two_digits(mean(&plant.sites_of("tank").map(volume).collect_vec())),
            pattern: demands
                .iter()
                .map(|it| if usual > 0.0 { rounded(it / usual, 2) } else { 1.0 })
                .collect(),
            duration: extras.times.duration,
            intake_pumps: share(intakes),
            booster_pumps: share(count("pump") - intakes),
            reducing_valves: share(count("pressure_reducing")),
            other_valves: share(count("valve") - count("pressure_reducing")),
            controls: share(extras.controls.len() + extras.rules.len()),
        })
    }
}

/// One side of a [`Comparison`].
#[derive(Serialize)]
struct Figures {
    pressure: Vec<f64>,
    velocity: Vec<f64>,
    diameter: Vec<f64>,
    demand: Vec<f64>,
    pumps: usize,
    valves: usize,
    controls: usize,
}

#[derive(Serialize)]
struct Distances {
    pressure: f64,
    velocity: f64,
    diameter: f64,
}

#[derive(Serialize)]
pub(crate) struct Comparison {
    distances: Distances,
    original: Figures,
    twin: Figures,
}

pub(crate) fn compare(original: &Plant, twin: &Plant) -> Result<Comparison> {
    let seconds = Extras::of(original)?.times.duration.min(DAY);
    let measure = |plant: &Plant| {
        let [pressures, velocities] =
            Hours::simulate(plant, seconds)?.distributions(plant, usize::MAX);
        let (diameters, extras) = (sizes(plant, "diameter"), Extras::of(plant)?);
        let figures = Figures {
            pressure: group_means(&pressures),
            velocity: group_means(&velocities),
            diameter: group_medians(&diameters),
            demand: hourly_demands(plant, &extras, DAY).into_iter().map(two_digits).collect(),
            pumps: plant.sites_of("pump").count(),
            valves: plant.sites_of("valve").count(),
            controls: extras.controls.len() + extras.rules.len(),
        };
        anyhow::Ok(([pressures, velocities, diameters], figures))
    };
    let ((theirs, original), (ours, twin)) = (measure(original)?, measure(twin)?);
    let [pressure, velocity, diameter] = [0, 1, 2].map(|it| distance(&theirs[it], &ours[it]));
    Ok(Comparison { distances: Distances { pressure, velocity, diameter }, original, twin })
}
