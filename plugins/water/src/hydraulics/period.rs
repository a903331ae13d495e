//! An extended period: solves at successive times, with tanks filling and controls acting between.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use cosym_core::solver::{Experiment, Outcome, Run, Site, Warning};
use cosym_core::{Rng, Seed, suggest};
use itertools::Itertools;
use rand::RngExt;
use rand_distr::StandardNormal;

use super::clock::DAY;
use super::network::Network;
use super::newton::{Tangent, Workspace};
use super::state::State;
use super::supply::Failure;
use super::warnings::Watch;

/// The longest run, in seconds: ten years.
pub(crate) const LONGEST_RUN: f64 = 3650.0 * DAY as f64;

/// A quantity, with the row or the link that it is measured at.
#[derive(Clone, Copy)]
pub(crate) enum Reading {
    Head(usize),
    Pressure(usize),
    Outflow(usize),
    Demand(usize),
    Flow(usize),
}

impl Reading {
    pub fn new(network: &Network<'_>, quantity: &str, site: Site) -> Result<Reading> {
        Ok(match (quantity, site) {
            ("head", Site::Node(node)) => Reading::Head(network.row(node)),
            ("pressure", Site::Node(node)) => Reading::Pressure(network.row(node)),
            ("outflow", Site::Node(node)) => Reading::Outflow(network.row(node)),
            ("demand", Site::Node(node)) => Reading::Demand(network.row(node)),
            ("flow", Site::Edge(edge)) => Reading::Flow(network.links[edge as usize] as usize),
            (other, Site::Edge(_)) => {
                bail!(suggest::unknown("quantity of a link", other, ["flow"]))
            }
            (other, Site::Node(_)) => {
                let known = ["head", "pressure", "outflow", "demand"];
                bail!(suggest::unknown("quantity of a node", other, known))
            }
        })
    }

    /// The rows that are `dry`, in order, have no pressure, whatever head the equations leave there.
    pub(super) fn of(self, state: &State<'_>, dry: &[usize]) -> f64 {
        let is_dry = |row| dry.binary_search(&row).is_ok();
        match self {
            Reading::Head(row) if is_dry(row) => state.network.elevations[row],
            Reading::Head(row) => state.heads[row],
            Reading::Pressure(row) if is_dry(row) => 0.0,
            Reading::Pressure(row) => state.pressure(row),
            Reading::Outflow(row) => state.inflow(row),
            Reading::Demand(row) => state.demands[row] - state.shortfall_at(row),
            Reading::Flow(link) => state.flow(link),
        }
    }
}

/// A solved state, and the demands that it has lost.
type Start<'a> = (State<'a>, Vec<(usize, f64)>);

/// What all the runs of an experiment share.
pub(super) struct Simulation<'a> {
    network: &'a Network<'a>,
    times: Vec<u64>,
    readings: Vec<Reading>,
}

/// A factor on each demand. Half of its variance lasts the whole run, and half is drawn anew at
/// each time of measurement.
struct Noise {
    rng: Rng,
    spread: f64,
    lasting: Vec<f64>,
    factors: Vec<f64>,
}

impl Noise {
    fn new(network: &Network<'_>, seed: Seed) -> Noise {
        let (spread, lasting) =
            (network.demand_noise / 2_f64.sqrt(), vec![1.0; network.demands.len()]);
        let mut noise = Noise { rng: seed.rng(), spread, lasting, factors: Vec::new() };
        noise.redraw();
        noise.lasting = noise.factors.clone();
        noise.redraw();
        noise
    }

    fn redraw(&mut self) {
        let vary =
            |mean: &f64| (mean + self.spread * self.rng.sample::<f64, _>(StandardNormal)).max(0.0);
        self.factors = self.lasting.iter().map(vary).collect();
    }
}

/// Sums over the times of measurement.
#[derive(Default)]
struct Tally {
    lost: f64,
    emitted: f64,
    lowest_pressure: Option<f64>,
    unserved: BTreeSet<u32>,
    meaningless: Vec<usize>,
}

impl<'a> Simulation<'a> {
    pub fn new(network: &'a Network<'a>, experiment: &Experiment) -> Result<Simulation<'a>> {
        experiment
            .runs
            .iter()
            .flat_map(|run| &run.changes)
            .try_for_each(|c| State::check(network, c))?;
        ensure!(
            experiment.times.iter().all(|&time| time <= LONGEST_RUN),
            "a run lasts at most ten years"
        );
        let mut readings = Vec::with_capacity(experiment.width());
        for probe in &experiment.probes {
            for &site in &probe.sites {
                readings.push(Reading::new(network, &probe.quantity, site)?);
            }
        }
        let times = experiment.times.iter().map(|time| time.round() as u64);
        Ok(Simulation { network, times: times.pad_using(1, |_| 0).collect(), readings })
    }

    /// The unchanged network, solved at time 0. Every run starts from it.
    pub fn start(&self) -> Result<Start<'a>, Failure> {
        let mut state = State::new(self.network);
        state.follow_patterns(0, None);
        state.follow_controls(0, &vec![0.0; self.network.tanks.len()]);
        match state.solve(&mut Workspace::default())? {
            lost if lost.is_empty() || self.network.pressure_driven.is_some() => Ok((state, lost)),
            lost => Err(Failure::CutOff(lost.into_iter().map(|(row, _)| row).collect())),
        }
    }

    /// `tangent` is that of the start.
    pub fn run(
        &self,
        (mut state, mut lost): Start<'a>,
        tangent: Option<&Tangent>,
        run: &Run,
    ) -> Outcome {
        let (network, mut work) = (self.network, Workspace::default());
        let mut noise = run.seed.map(|seed| Noise::new(network, seed));
        let (mut changes, mut times) =
            (run.changes.iter().peekable(), self.times.iter().peekable());
        let (mut time, mut inflows) = (0, vec![0.0; network.tanks.len()]);
        let (mut values, mut tally) =
            (Vec::with_capacity(self.times.len() * self.readings.len()), Tally::default());
        let mut watch = Watch::new(network);
        loop {
            let due = changes.peeking_take_while(|change| change.from <= time as f64);
            let has_changed = due.map(|change| state.apply(change)).count() > 0;
            if time > 0 || noise.is_some() || !lost.is_empty() {
                state.follow_patterns(time, noise.as_ref().map(|noise| &noise.factors[..]));
                state.follow_controls(time, &inflows);
            } else {
                let added = state.add_demands(time);
                if let (Some(tangent), Some(node)) = (tangent, only_junction_changed(run)) {
                    state.start_from(tangent, network.row(node), added, &mut work);
                }
            }
            let is_as_at_start = time == 0 && !has_changed && noise.is_none();
            if !(is_as_at_start && lost.is_empty()) {
                lost = match state.solve(&mut work) {
                    Ok(lost) => lost,
                    Err(failure) => return Outcome::failed(failure.describe(network, time)),
                };
            }
            tally.unserved.extend(lost.iter().map(|&(row, _)| network.nodes[row]));
            let pressures = watch.inspect(&state, time, &lost);
            while times.next_if_eq(&&time).is_some() {
                // Where supply is lost the pipes run dry, whatever head the equations leave there.
                let dry = state.cut_off.as_deref().filter(|_| !lost.is_empty()).unwrap_or_default();
                let meaningless = watch.meaningless(&state, time, &pressures, dry);
                tally.meaningless.extend(self.gauges_at(&meaningless).map(|i| values.len() + i));
                values.extend(self.readings.iter().map(|reading| reading.of(&state, dry)));
                tally.add(&state, &lost, pressures.lowest);
                noise.iter_mut().for_each(Noise::redraw);
            }
            let Some(&&next_measure) = times.peek() else {
                let warnings = self.doubts(run).chain(watch.warnings()).collect();
                return Outcome { warnings, ..tally.outcome(values, self.times.len()) };
            };
            let next_change = changes.peek().map_or(u64::MAX, |change| change.from.ceil() as u64);
            time += state.pass_time(time, next_measure.min(next_change) - time, &mut inflows);
        }
    }

    /// What was doubtful about the file. It is the same in each run, so only a plain one says it.
    fn doubts(&self, run: &Run) -> impl Iterator<Item = Warning> {
        let doubts = if *run == Run::PLAIN { &self.network.extras.doubts[..] } else { &[] };
        doubts.iter().map(|doubt| Warning { kind: "file".to_owned(), message: doubt.clone() })
    }

    /// The readings of the head of one of `rows`, which are in order.
    fn gauges_at(&self, rows: &[usize]) -> impl Iterator<Item = usize> {
        let readings = if rows.is_empty() { &[] } else { &self.readings[..] };
        readings.iter().positions(|reading| match reading {
            Reading::Head(row) | Reading::Pressure(row) => rows.binary_search(row).is_ok(),
            Reading::Outflow(_) | Reading::Demand(_) | Reading::Flow(_) => false,
        })
    }
}

/// The node that a run changes at time 0, if it changes just one and nothing else.
pub(super) fn only_junction_changed(run: &Run) -> Option<u32> {
    let at_once = run.changes.iter().filter(|change| change.from == 0.0);
    match at_once.map(|change| change.site).all_equal_value() {
        Ok(Site::Node(node)) => Some(node),
        _ => None,
    }
}

impl Tally {
    fn add(&mut self, state: &State<'_>, lost: &[(usize, f64)], lowest_pressure: Option<f64>) {
        self.lost += lost.iter().map(|&(_, demand)| demand).sum::<f64>();
        self.lost += state.short_demands.iter().map(|it| it.shortfall()).sum::<f64>();
        self.emitted += state.emissions().map(|(_, flow)| flow).sum::<f64>();
        self.lowest_pressure =
            self.lowest_pressure.into_iter().chain(lowest_pressure).reduce(f64::min);
    }

    fn outcome(self, values: Vec<f64>, times: usize) -> Outcome {
        let means = [("lost_supply", self.lost), ("emitted", self.emitted)];
        let totals = means.map(|(name, sum)| (name, sum / times as f64 + 0.0)).into_iter();
        let totals = totals.chain(self.lowest_pressure.map(|lowest| ("lowest_pressure", lowest)));
        let totals = totals.map(|(name, total)| (name.to_owned(), total)).collect();
        Outcome {
            values,
            unserved: self.unserved.into_iter().collect(),
            totals,
            meaningless: self.meaningless,
            ..Outcome::default()
        }
    }
}
