//! What the passing of time does: patterns move on, controls act and tanks fill.

use itertools::Itertools;

use super::network::Network;
use super::state::State;
use crate::extras::status::{CLOSED, OPEN};
use crate::extras::{Control, Trigger};

/// In seconds.
pub(crate) const DAY: u64 = 86_400;

/// Unless a file says otherwise, the rules are looked at so often in a step.
const LOOKS_PER_STEP: u64 = 10;

/// Volumes that differ by less are equal but for rounding.
const VOLUME_ROUNDING: f64 = 1e-9;

/// A time since the start, for a message.
pub(super) fn hours_and_minutes(time: u64) -> String {
    format!("{}:{:02}", time / 3600, time / 60 % 60)
}

impl State<'_> {
    pub fn follow_patterns(&mut self, time: u64, noise: Option<&[f64]>) {
        let network = self.network;
        let patterns = (0..network.extras.patterns.len()).map(Some).chain([None]);
        let factors = patterns.map(|pattern| network.extras.factor(pattern, time)).collect_vec();
        let factor = |pattern: Option<usize>| factors[pattern.unwrap_or(factors.len() - 1)];
        let demands = &mut self.demands[..];
        demands.fill(0.0);
        let plain = network
            .demands
            .iter()
            .map(|&(row, flow, pattern)| (row as usize, flow * factor(pattern)));
        match noise {
            Some(noise) => {
                plain.zip(noise).for_each(|((row, flow), noise)| demands[row] += flow * noise)
            }
            None => plain.for_each(|(row, flow)| demands[row] += flow),
        }
        self.add_demands(time);
        for &(row, head, pattern) in &network.reservoirs {
            self.heads[row as usize] = head * factor(pattern);
        }
        for &(link, pattern) in &network.schedules {
            let speed = Some(factors[pattern]).filter(|&speed| speed > 0.0);
            self.command(link, if speed.is_some() { OPEN } else { CLOSED }, speed);
        }
    }

    /// Adds what changes have added to the junctions' own demands, and gives the sum of that.
    pub fn add_demands(&mut self, time: u64) -> f64 {
        let mut sum = 0.0;
        for &(row, flow, pattern) in &self.added_demands {
            let flow = flow * self.network.extras.factor(pattern, time);
            self.demands[row as usize] += flow;
            sum += flow;
        }
        sum
    }

    /// For a control that watches a tank: the tank, and how much water is missing until its level.
    fn shortfall(&self, node: u32, level: f64) -> Option<(usize, f64)> {
        let index = self.network.tank_at(self.network.row(node))?;
        Some((index, self.network.tanks[index].volumes[0].at(level) - self.volumes[index]))
    }

    /// Carries out the controls that watch the clock or a tank. Steps are whole seconds, so a level
    /// counts as reached if it is within a second's flow.
    pub fn follow_controls(&mut self, time: u64, inflows: &[f64]) {
        let network = self.network;
        for &Control { link, status, setting, trigger } in &network.extras.controls {
            let is_past = |node, level, sign: f64| {
                self.shortfall(node, level)
                    .is_some_and(|(tank, gap)| sign * gap <= inflows[tank].abs() + VOLUME_ROUNDING)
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
            seconds(tank.limits[usize::from(inflows[index] > 0.0)] - self.volumes[index], index)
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

    /// Lets at most `longest` seconds pass after a solve at `time`, until the next is due, and gives
    /// their number. It leaves the flow into each tank in `inflows`.
    pub fn pass_time(&mut self, time: u64, longest: u64, inflows: &mut [f64]) -> u64 {
        let Network { tanks, extras, .. } = self.network;
        inflows.iter_mut().set_from(tanks.iter().map(|tank| self.inflow(tank.row)));
        let end = time + self.next_step(time, inflows).min(longest);
        let times = extras.times;
        let step = times.hydraulic_step.min(times.pattern_step).min(times.report_step);
        let rule_step = match times.rule_step {
            0 => (step / LOOKS_PER_STEP).max(1),
            given => given.min(step),
        };
        let mut now = time;
        while now < end {
            let since = now;
            now = if extras.rules.is_empty() {
                end
            } else {
                end.min((now + 1).next_multiple_of(rule_step))
            };
            self.fill_tanks(now - since, inflows);
            if self.follow_rules(since, now) {
                break;
            }
        }
        self.restart_idle_pumps();
        now - time
    }

    fn fill_tanks(&mut self, seconds: u64, inflows: &[f64]) {
        for (index, (tank, inflow)) in self.network.tanks.iter().zip(inflows).enumerate() {
            let ([empty, full], volume) =
                (tank.limits, self.volumes[index] + inflow * seconds as f64);
            // EPANET leaves a tank that is within a second of empty as it is, and may then draw a whole
            // step from it.
            let volume = match volume + inflow {
                next if next >= full => full,
                next if next <= empty => empty,
                _ => volume,
            };
            self.set_volume(index, volume);
        }
    }

    pub fn set_volume(&mut self, index: usize, volume: f64) {
        let tank = &self.network.tanks[index];
        self.volumes[index] = volume;
        self.heads[tank.row] = self.network.elevations[tank.row] + tank.volumes[1].at(volume);
    }
}
