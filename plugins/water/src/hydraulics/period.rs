//! An extended period: solves at successive times, with tanks filling and controls acting between.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use cosym_core::solver::{Experiment, Outcome, Run, Site};
use cosym_core::{Rng, Seed, suggest};
use itertools::Itertools;
use rand::RngExt;
use rand_distr::StandardNormal;

use super::network::Network;
use super::newton::Workspace;
use super::state::State;
use super::supply::Trouble;
use crate::extras::status::{CLOSED, OPEN};
use crate::extras::{Control, Trigger};

const DAY: u64 = 86_400;

/// The longest run, in seconds: ten years.
const LONGEST: f64 = 3650.0 * DAY as f64;

#[derive(Clone, Copy)]
enum Gauge {
    Head(usize),
    Pressure(usize),
    Outflow(usize),
    Flow(usize),
}

/// What all the runs of an experiment share.
pub(super) struct Simulation<'a> {
    network: &'a Network<'a>,
    times: Vec<u64>,
    gauges: Vec<Gauge>,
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
}

impl<'a> Simulation<'a> {
    pub fn new(network: &'a Network<'a>, experiment: &Experiment) -> Result<Simulation<'a>> {
        experiment
            .runs
            .iter()
            .flat_map(|run| &run.changes)
            .try_for_each(|c| State::check(network, c))?;
        ensure!(
            experiment.times.iter().all(|&time| time <= LONGEST),
            "a run lasts at most ten years"
        );
        let mut gauges = Vec::with_capacity(experiment.width());
        for probe in &experiment.probes {
            for &site in &probe.sites {
                gauges.push(match (&*probe.quantity, site) {
                    ("head", Site::Node(node)) => Gauge::Head(network.row(node)),
                    ("pressure", Site::Node(node)) => Gauge::Pressure(network.row(node)),
                    ("outflow", Site::Node(node)) => Gauge::Outflow(network.row(node)),
                    ("flow", Site::Edge(edge)) => {
                        Gauge::Flow(network.links[edge as usize] as usize)
                    }
                    (other, Site::Edge(_)) => {
                        bail!(suggest::unknown("quantity of a link", other, ["flow"]))
                    }
                    (other, Site::Node(_)) => {
                        bail!(suggest::unknown(
                            "quantity of a node",
                            other,
                            ["head", "pressure", "outflow"]
                        ))
                    }
                });
            }
        }
        let times = experiment.times.iter().map(|time| time.round() as u64);
        Ok(Simulation { network, times: times.pad_using(1, |_| 0).collect(), gauges })
    }

    /// The unchanged network, solved at time 0. Every run starts from it.
    pub fn start(&self) -> Result<State<'a>, Trouble> {
        let mut state = State::new(self.network);
        state.follow_patterns(0, None);
        state.follow_controls(0, &vec![0.0; self.network.tanks.len()]);
        match state.solve(&mut Workspace::new(self.network))? {
            lost if lost.is_empty() => Ok(state),
            lost => Err(Trouble::CutOff(lost.into_iter().map(|(row, _)| row).collect())),
        }
    }

    pub fn run(&self, start: &State<'a>, run: &Run) -> Outcome {
        let (network, mut state, mut work) =
            (self.network, start.clone(), Workspace::new(self.network));
        let mut noise = run.seed.map(|seed| Noise::new(network, seed));
        let (mut changes, mut times) =
            (run.changes.iter().peekable(), self.times.iter().peekable());
        let (mut time, mut inflows) = (0, vec![0.0; network.tanks.len()]);
        let (mut values, mut tally) =
            (Vec::with_capacity(self.times.len() * self.gauges.len()), Tally::default());
        loop {
            let due = changes.peeking_take_while(|change| change.from <= time as f64);
            let has_changed = due.map(|change| state.apply(change)).count() > 0;
            if time > 0 || noise.is_some() || !state.added_demands.is_empty() {
                state.follow_patterns(time, noise.as_ref().map(|noise| &noise.factors[..]));
                state.follow_controls(time, &inflows);
            }
            let is_as_at_start = time == 0 && !has_changed && noise.is_none();
            let lost = match if is_as_at_start { Ok(Vec::new()) } else { state.solve(&mut work) } {
                Ok(lost) if lost.is_empty() || !run.changes.is_empty() => lost,
                Ok(lost) => {
                    let trouble = Trouble::CutOff(lost.into_iter().map(|(row, _)| row).collect());
                    return Outcome::failed(trouble.describe(network, time));
                }
                Err(trouble) => return Outcome::failed(trouble.describe(network, time)),
            };
            tally.unserved.extend(lost.iter().map(|&(row, _)| network.nodes[row]));
            while times.next_if_eq(&&time).is_some() {
                self.measure(&state, &lost, &mut values, &mut tally);
                noise.iter_mut().for_each(Noise::redraw);
            }
            let Some(&&next_measure) = times.peek() else {
                return tally.outcome(values, self.times.len());
            };
            let next_change = changes.peek().map_or(u64::MAX, |change| change.from.ceil() as u64);
            inflows = network.tanks.iter().map(|tank| state.inflow(tank.row)).collect();
            let step = state.next_step(time, &inflows).min(next_measure.min(next_change) - time);
            state.fill_tanks(step, &inflows);
            state.restart_idle_pumps();
            time += step;
        }
    }

    fn measure(
        &self,
        state: &State<'_>,
        lost: &[(usize, f64)],
        values: &mut Vec<f64>,
        tally: &mut Tally,
    ) {
        let elevations = &self.network.elevations;
        // Where supply is lost the pipes run dry, whatever head the equations leave there.
        let dry = state.cut_off.as_deref().filter(|_| !lost.is_empty()).unwrap_or_default();
        let head =
            |row| if dry.binary_search(&row).is_ok() { elevations[row] } else { state.heads[row] };
        values.extend(self.gauges.iter().map(|&gauge| match gauge {
            Gauge::Head(row) => head(row),
            Gauge::Pressure(row) => head(row) - elevations[row],
            Gauge::Outflow(row) => state.inflow(row),
            Gauge::Flow(link) if state.statuses[link].is_closed() => 0.0,
            Gauge::Flow(link) => state.flows[link],
        }));
        tally.lost += lost.iter().map(|&(_, demand)| demand).sum::<f64>();
        tally.emitted += state.emissions().map(|(_, flow)| flow).sum::<f64>();
        let mut lowest = tally.lowest_pressure.unwrap_or(f64::MAX);
        for (&demand, head, elevation) in itertools::izip!(&state.demands, &state.heads, elevations)
        {
            if (head - elevation < lowest) & (demand > 0.0) {
                lowest = head - elevation;
            }
        }
        tally.lowest_pressure = (lowest < f64::MAX).then_some(lowest);
    }
}

impl Tally {
    fn outcome(self, values: Vec<f64>, times: usize) -> Outcome {
        let means = [("lost_supply", self.lost), ("emitted", self.emitted)];
        let totals = means.map(|(name, sum)| (name, sum / times as f64 + 0.0)).into_iter();
        let totals = totals.chain(self.lowest_pressure.map(|lowest| ("lowest_pressure", lowest)));
        let totals = totals.map(|(name, total)| (name.to_owned(), total)).collect();
        Outcome {
            values,
            unserved: self.unserved.into_iter().collect(),
            totals,
            ..Outcome::default()
        }
    }
}

impl State<'_> {
    fn follow_patterns(&mut self, time: u64, noise: Option<&[f64]>) {
        let (network, times) = (self.network, self.network.extras.times);
        let period = ((time + times.pattern_start) / times.pattern_step) as usize;
        let patterns = network.extras.patterns.iter().map(|pattern| &pattern.values);
        let factors =
            patterns.map(|p| period.checked_rem(p.len()).map_or(1.0, |i| p[i])).collect_vec();
        let factor = |pattern: Option<usize>| pattern.map_or(1.0, |pattern| factors[pattern]);
        self.demands.fill(0.0);
        for (index, &(row, flow, pattern)) in network.demands.iter().enumerate() {
            self.demands[row as usize] +=
                flow * factor(pattern) * noise.map_or(1.0, |noise| noise[index]);
        }
        for &(row, flow, pattern) in &self.added_demands {
            self.demands[row as usize] += flow * factor(pattern);
        }
        for &(row, head, pattern) in &network.reservoirs {
            self.heads[row as usize] = head * factor(pattern);
        }
        for &(link, pattern) in &network.schedules {
            let speed = Some(factors[pattern]).filter(|&speed| speed > 0.0);
            self.command(link, if speed.is_some() { OPEN } else { CLOSED }, speed);
        }
    }

    /// For a control that watches a tank: the tank, and how much water is missing until its level.
    fn shortfall(&self, node: u32, level: f64) -> Option<(usize, f64)> {
        let (tanks, row) = (&self.network.tanks, self.network.row(node));
        let index = tanks.iter().position(|tank| tank.row == row)?;
        Some((index, tanks[index].volumes[0].at(level) - self.volumes[index]))
    }

    /// Carries out the controls that watch the clock or a tank. Steps are whole seconds, so a level
    /// counts as reached if it is within a second's flow.
    fn follow_controls(&mut self, time: u64, inflows: &[f64]) {
        let network = self.network;
        for &Control { link, status, setting, trigger } in &network.extras.controls {
            let is_past = |node, level, sign: f64| {
                self.shortfall(node, level)
                    .is_some_and(|(tank, gap)| sign * gap <= inflows[tank].abs() + 1e-9)
            };
            let is_due = match trigger {
                Trigger::Above(node, level) => is_past(node, level, 1.0),
                Trigger::Below(node, level) => is_past(node, level, -1.0),
                Trigger::Time(due) => due == time,
                Trigger::Clock(due) => due == (time + network.extras.times.start_clock) % DAY,
            };
            if is_due {
                self.command(network.links[link as usize] as usize, status, setting);
            }
        }
    }

    /// The seconds until a pattern moves on, a tank is full or empty, or a control acts.
    fn next_step(&self, time: u64, inflows: &[f64]) -> u64 {
        let (network, times) = (self.network, self.network.extras.times);
        let until = |period: u64, offset: u64| period - (time + offset) % period;
        let regular = match network.step {
            Some(step) => until(step, 0),
            None => {
                let pattern = until(times.pattern_step, times.pattern_start);
                times.hydraulic_step.min(pattern).min(until(times.report_step, 0))
            }
        };
        // A time in the past becomes 0, which is passed over.
        let seconds = |volume: f64, tank: usize| (volume / inflows[tank]).round() as u64;
        let tanks = network.tanks.iter().enumerate().map(|(index, tank)| {
            let limit = tank.levels[usize::from(inflows[index] > 0.0)];
            seconds(tank.volumes[0].at(limit) - self.volumes[index], index)
        });
        let acts = |c: &&Control| {
            self.would_change(network.links[c.link as usize] as usize, c.status, c.setting)
        };
        let reaches = |node, level, sign: f64| {
            let (tank, gap) = self.shortfall(node, level).filter(|&(_, gap)| sign * gap > 0.0)?;
            Some(seconds(gap, tank))
        };
        let controls = network.extras.controls.iter().filter(acts).filter_map(|control| {
            match control.trigger {
                Trigger::Above(node, level) => reaches(node, level, 1.0),
                Trigger::Below(node, level) => reaches(node, level, -1.0),
                Trigger::Time(due) => due.checked_sub(time),
                Trigger::Clock(due) => Some(until(DAY, times.start_clock + DAY - due % DAY)),
            }
        });
        tanks.chain(controls).filter(|&step| step > 0).fold(regular, u64::min)
    }

    fn fill_tanks(&mut self, seconds: u64, inflows: &[f64]) {
        for (tank, volume, inflow) in
            itertools::izip!(&self.network.tanks, &mut self.volumes, inflows)
        {
            let [empty, full] = tank.levels.map(|level| tank.volumes[0].at(level));
            *volume += inflow * seconds as f64;
            if *volume + inflow >= full {
                *volume = full;
            } else if *volume + inflow <= empty {
                *volume = empty;
            }
            self.heads[tank.row] = self.network.elevations[tank.row] + tank.volumes[1].at(*volume);
        }
    }
}
