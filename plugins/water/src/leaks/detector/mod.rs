//! Detects, times and locates leaks in readings, against a model that is known to be imperfect.
//!
//! 1. [`tracking`] runs the model beside the readings, and gives their residuals.
//! 2. [`regimes`] simulates what leaks and errors of the model would do to those, and [`noise`] learns
//!    how they scatter. [`residuals`] holds both.
//! 3. [`changes`] finds the moments at which they change, by the test in [`window`].
//! 4. [`history`] tells from the changes which leaks start, grow and end.

mod changes;
mod history;
mod noise;
mod regimes;
mod residuals;
mod tracking;
mod window;

use anyhow::{Result, ensure};
use cosym_core::solver::Site;
use cosym_core::{Options, Plant, Seed, Source, progress};
use cosym_plants::HOUR;
use cosym_tables::Dialect;
use itertools::Itertools;
use nalgebra::DVector;
use serde::Serialize;

use super::distances::{along_pipes, spread_junctions};
use super::gauges::{Gauge, Quantity};
use super::{NEARBY, TimeSeries, Timestamp};
use crate::hydraulics::{Network, Reading, Tank};
use history::{History, Trace};
use regimes::Regimes;
use residuals::Residuals;

/// A file's own accuracy can be too coarse to show a small leak.
const ACCURACY: f64 = 1e-3;

/// The candidates times the nodes of the network, and the least number of candidates.
const EFFORT: usize = 2_000_000;
const FEWEST_CANDIDATES: usize = 200;

/// The work grows with the cube of the gauges.
const MOST_GAUGES: usize = 500;

/// Noise cannot be told from change in fewer periods.
const FEWEST_PERIODS: usize = 4;

/// The scale of a pressure or a level in metres, and that of a flow as a share of the greatest.
const HEAD_SCALE: f64 = 0.05;
const FLOW_SCALE: f64 = 0.02;

/// A gauge whose mean residual is this many times its scale has the wrong unit, place or datum.
const FAR_OFF: f64 = 100.0;

/// How many junctions a finding lists, and of how many it picks the one to search from.
const SUSPECTS: usize = 5;
const CENTRES: usize = 100;

/// The most points in [`Findings::trend`].
const TREND_POINTS: usize = 400;

/// A leak that the readings show.
#[derive(Clone, Debug, Serialize)]
pub struct Found {
    /// The junction that has the most probability around it.
    pub at: String,
    /// The hour of the first reading that shows it.
    pub start_hour: f64,
    /// That of the first that no longer does.
    pub end_hour: Option<f64>,
    /// The same as timestamps, if the readings have any.
    pub start: Option<String>,
    /// See `start`.
    pub end: Option<String>,
    /// Its greatest flow, in the network's units.
    pub flow: f64,
    /// By how many standard deviations it stands out.
    pub evidence: f64,
    /// The probability that it is within [`NEARBY`] of `at`, if the model's errors are as assumed.
    pub probability: f64,
    /// The likeliest junctions.
    pub suspects: Vec<String>,
}

/// What some readings show.
#[derive(Clone, Debug, Serialize)]
pub struct Findings {
    /// The surest first.
    pub leaks: Vec<Found>,
    /// The nodes that have a sensor.
    pub sensors: Vec<String>,
    /// From the first reading to the last.
    pub hours: f64,
    /// What is amiss with the readings.
    pub warnings: Vec<String>,
    /// Hours, each with the metres by which the pressures and levels are on average above the model's.
    pub trend: Vec<[f64; 2]>,
}

/// The columns of the readings, in metres and seconds.
struct Gauges {
    all: Vec<Gauge>,
    /// One for each of `all`, and after tracking one for the flow into each tank whose level they show.
    readings: Vec<Reading>,
    values: Vec<Vec<f64>>,
    /// For each, a difference that is worth noticing.
    scales: DVector<f64>,
    /// Metered demands, which are put into the model and not compared with it.
    demands: Vec<(u32, Vec<f64>)>,
}

/// The flow of a leak that is worth finding, in a network with this demand: 8% of it, within limits.
pub(super) fn typical_leak(demand: f64) -> f64 {
    (0.08 * demand).clamp(1e-4, 5e-3)
}

pub(super) fn precise_network(plant: &Plant) -> Result<Network<'_>> {
    Network::new(plant, &Options::default().with("accuracy", ACCURACY))
}

impl Gauges {
    fn new(network: &Network<'_>, columns: Vec<(Gauge, Vec<f64>)>) -> Result<Gauges> {
        let (mut all, mut values, mut demands) = (Vec::new(), Vec::<Vec<f64>>::new(), Vec::new());
        for (gauge, mut column) in
            columns.into_iter().filter(|it| it.1.iter().any(|it| !it.is_nan()))
        {
            let (unit, _) = gauge.quantity.unit(&network.extras.units);
            column.iter_mut().for_each(|value| *value *= unit);
            if let Gauge { quantity: Quantity::Demand, site: Site::Node(node) } = gauge {
                demands.push((node, column));
            } else {
                all.push(gauge);
                values.push(column);
            }
        }
        let mean_size = |column: &Vec<f64>| {
            let known = column.iter().filter(|it| !it.is_nan());
            known.clone().map(|it| it.abs()).sum::<f64>() / known.count() as f64
        };
        let flows = all.iter().zip(&values).filter(|it| it.0.quantity.is_flow());
        let greatest = flows.map(|it| mean_size(it.1)).fold(typical_leak(0.0), f64::max);
        let scale =
            |it: &Gauge| if it.quantity.is_flow() { FLOW_SCALE * greatest } else { HEAD_SCALE };
        Ok(Gauges {
            readings: all.iter().map(|gauge| gauge.reading(network)).try_collect()?,
            scales: all.iter().map(scale).collect_vec().into(),
            all,
            values,
            demands,
        })
    }

    fn add_balances(&mut self, network: &Network<'_>, tanks: &[Tank]) -> Result<()> {
        for &Tank { node, area } in tanks {
            self.readings.push(Reading::new(network, "outflow", Site::Node(node))?);
            self.scales.extend([HEAD_SCALE * area / HOUR]);
        }
        Ok(())
    }
}

fn read(
    network: &Network<'_>,
    source: &Source,
    dialect: &Dialect,
    origin: Option<Timestamp>,
) -> Result<TimeSeries<Gauge>> {
    let clock = network.extras.times.start_clock;
    let mut seen = foldhash::HashSet::default();
    let gauge = |title: &str| {
        let Some((quantity, name)) = Quantity::in_title(title) else {
            // To pass over a sensor would look like a network without leaks.
            let fitting = Quantity::ALL.iter().flat_map(|&it| Gauge::new(network.plant, it, title));
            let titles = fitting.map(|it| format!("`{}`", it.title(network.plant))).join(" or ");
            ensure!(
                titles.is_empty(),
                "it says where, but not what was measured; call it {titles}"
            );
            return Ok(None);
        };
        let gauge = Gauge::new(network.plant, quantity, name)?;
        ensure!(seen.insert(gauge), "it is there twice");
        Ok(Some(gauge))
    };
    TimeSeries::read(source, dialect, |first| origin.unwrap_or(first.back_to(clock)), gauge)
}

/// Finds the leaks in a table of readings. If it has only timestamps, the network's time 0 is at
/// `origin`, or else when the clock last showed the network's start before the first of them.
pub fn find_leaks(
    plant: &Plant,
    source: &Source,
    dialect: &Dialect,
    origin: Option<Timestamp>,
    seed: Seed,
) -> Result<Findings> {
    let network = precise_network(plant)?;
    let TimeSeries { origin, times, columns, notes } = read(&network, source, dialect, origin)?;
    notes.iter().for_each(progress::note);
    let (mut gauges, name) = (Gauges::new(&network, columns)?, source.name());
    let count = gauges.all.len();
    ensure!(count > 0, "{name} has no readings in a column such as `pressure_NODE` or `flow_LINK`");
    ensure!(
        count <= MOST_GAUGES,
        "{name} has {count} sensors, but at most {MOST_GAUGES} can be used"
    );
    let candidates = spread_junctions(plant, (EFFORT / plant.nodes.len()).max(FEWEST_CANDIDATES));
    ensure!(!candidates.is_empty(), "the network has no junctions");
    let (periods, balances) = tracking::track(&network, &gauges, &times)?;
    gauges.add_balances(&network, &balances)?;
    ensure!(
        periods.len() >= FEWEST_PERIODS,
        "{name} needs readings in {FEWEST_PERIODS} or more different hours"
    );
    let regimes = Regimes::new(&network, &gauges.readings, &periods)?;
    let residuals = Residuals::new(&network, &gauges, periods, &regimes, candidates, seed)?;
    let history = History::new(&residuals, &regimes, &changes::find_changes(&residuals)?)?;
    let surest = history.leaks.iter().sorted_by(|a, b| b.significance.total_cmp(&a.significance));
    let at_nodes = gauges.all.iter().filter(|gauge| matches!(gauge.site, Site::Node(_)));
    Ok(Findings {
        leaks: surest.map(|leak| describe(&network, &residuals, leak, origin)).collect(),
        sensors: at_nodes.map(|gauge| plant.name(gauge.site).into_owned()).unique().collect(),
        hours: (times[times.len() - 1] - times[0]) as f64 / HOUR,
        warnings: warnings(&network, &gauges, &residuals, &history),
        trend: trend(&gauges, &residuals),
    })
}

fn describe(
    network: &Network<'_>,
    residuals: &Residuals,
    leak: &Trace,
    origin: Option<Timestamp>,
) -> Found {
    let (plant, candidates) = (network.plant, &residuals.candidates);
    let greatest = leak.likelihoods.iter().copied().fold(f64::MIN, f64::max);
    let odds = leak.likelihoods.iter().map(|it| (it - greatest).exp()).collect_vec();
    let likeliest =
        (0..odds.len()).k_largest_by(CENTRES, |&a, &b| odds[a].total_cmp(&odds[b])).collect_vec();
    let forest = along_pipes(plant);
    // Of the junctions that have the same odds within reach, the one in their middle is best.
    let around = |&centre: &usize| {
        let near = forest.around(candidates[centre], NEARBY);
        let reached = candidates
            .iter()
            .zip(&odds)
            .filter_map(|(it, odds)| Some((odds, near.get(it)? / NEARBY)));
        let merit: f64 = reached.clone().map(|(odds, way)| odds * (1.0 - way * way / 2.0)).sum();
        (centre, merit, reached.map(|(odds, _)| odds).sum::<f64>())
    };
    let (centre, _, within) =
        likeliest.iter().map(around).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
    let name = |&candidate: &usize| plant.topology.name(candidates[candidate]).into_owned();
    let hour = |period: usize| residuals.periods[period].time as f64 / HOUR;
    let date = |period: usize| Some(origin?.after(residuals.periods[period].time).to_string());
    Found {
        at: name(&centre),
        start_hour: hour(leak.start),
        end_hour: leak.end.map(hour),
        start: date(leak.start),
        end: leak.end.and_then(date),
        flow: leak.greatest_flow / network.extras.units.flow(),
        evidence: leak.significance.sqrt(),
        probability: within / odds.iter().sum::<f64>(),
        suspects: likeliest.iter().take(SUSPECTS).map(name).collect(),
    }
}

fn warnings(
    network: &Network<'_>,
    gauges: &Gauges,
    residuals: &Residuals,
    history: &History<'_>,
) -> Vec<String> {
    let (title, mean) = (
        |gauge: usize| gauges.all[gauge].title(network.plant),
        residuals.mean(0..residuals.periods.len()),
    );
    let far_off = (0..gauges.all.len())
        .filter(|&it| mean[it].abs() > FAR_OFF * gauges.scales[it])
        .map(title)
        .join(", ");
    let far_off = (!far_off.is_empty()).then(|| {
        let units = &network.extras.units;
        format!(
            "these readings are far from the model: {far_off}; check that they are in {} and {}",
            units.pressure_name(),
            units.flow
        )
    });
    let jumps = (0..gauges.all.len()).filter_map(|gauge| {
        let periods = history.jumps.iter().filter(|it| it.0 == gauge).map(|it| it.1);
        let hours = periods.map(|it| (residuals.periods[it].time as f64 / HOUR).round()).join(", ");
        (!hours.is_empty()).then(|| {
            format!(
                "{} changes by itself at hour {hours}: the sensor is faulty, or the model is wrong there",
                title(gauge)
            )
        })
    });
    let upset = history.upsets.first().map(|&period| {
        let (count, hour) = (history.upsets.len(), residuals.periods[period].time as f64 / HOUR);
        format!("{count} change(s), the first at hour {hour:.0}, are of more than the whole demand, and are taken for pumps or valves that do not act as in the model")
    });
    far_off.into_iter().chain(upset).chain(jumps).collect()
}

fn trend(gauges: &Gauges, residuals: &Residuals) -> Vec<[f64; 2]> {
    let heads = gauges.all.iter().positions(|gauge| !gauge.quantity.is_flow()).collect_vec();
    let count = if heads.is_empty() { 0 } else { residuals.periods.len() };
    let width = count.div_ceil(TREND_POINTS).max(1);
    let point = |first: usize| {
        let mean = residuals.mean(first..count.min(first + width));
        let excess = heads.iter().map(|&gauge| mean[gauge]).sum::<f64>() / heads.len() as f64;
        [residuals.periods[first].time as f64 / HOUR, excess]
    };
    (0..count).step_by(width).map(point).collect()
}
