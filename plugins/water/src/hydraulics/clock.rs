//! What the passing of time does: patterns move on, controls act and tanks fill.

use itertools::Itertools;

use super::state::State;
use crate::extras::status::{CLOSED, OPEN};
use crate::extras::{Control, Trigger};

/// In seconds.
pub(crate) const DAY: u64 = 86_400;

/// A time since the start, for a message.
pub(super) fn hours_and_minutes(time: u64) -> String {
    format!("{}:{:02}", time / 3600, time / 60 % 60)
}

impl State<'_> {
    pub fn follow_patterns(&mut self, time: u64, noise: Option<&[f64]>) {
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
    pub fn follow_controls(&mut self, time: u64, inflows: &[f64]) {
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
    pub fn next_step(&self, time: u64, inflows: &[f64]) -> u64 {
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

    pub fn fill_tanks(&mut self, seconds: u64, inflows: &[f64]) {
        for (tank, volume, inflow) in
            itertools::izip!(&self.network.tanks, &mut self.volumes, inflows)
        {
            let [empty, full] = tank.levels.map(|level| tank.volumes[0].at(level));
            *volume += inflow * seconds as f64;
            // EPANET leaves a tank that is within a second of empty as it is, and may then draw a whole
            // step from it.
            if *volume + inflow >= full {
                *volume = full;
            } else if *volume + inflow <= empty {
                *volume = empty;
            }
            self.heads[tank.row] = self.network.elevations[tank.row] + tank.volumes[1].at(*volume);
        }
    }
}
