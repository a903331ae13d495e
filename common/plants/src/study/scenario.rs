//! Scenarios: which faults there are, where and when.

use anyhow::{Context, Result, ensure};
use cosym_core::library::Defect;
use cosym_core::solver::Site;
use cosym_core::{Rng, Seed};
use itertools::Itertools;
use rand::RngExt;
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use super::Study;
use crate::fault::{cannot_have, faulty_site, faulty_site_name};
use crate::{Fault, HOUR, On};

/// One scenario in this many has no fault.
const HEALTHY_EVERY: usize = 10;

/// The faults of one run. There may be none.
pub type Scenario = Vec<Fault>;

/// Something that can fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Target {
    Site(Site),
    /// The sensor with this number.
    Sensor(usize),
}

/// A fault, with everything about it decided. Times are in seconds.
#[derive(Clone, Debug)]
pub(crate) struct Incident {
    pub defect: u16,
    pub target: Target,
    pub values: Vec<f64>,
    pub start: f64,
    pub end: Option<f64>,
}

impl Study {
    pub(crate) fn defect(&self, defect: u16) -> &Defect {
        &self.plant.catalogue().defects[usize::from(defect)]
    }

    /// Everything that can have a defect.
    pub(crate) fn targets(&self, defect: u16) -> Vec<Target> {
        let can_fail = |part: u16| self.plant.catalogue().part(part).defects.contains(&defect);
        let sites = self.plant.sites().filter(|&site| can_fail(self.plant.instance(site).part));
        let sensors = self.instruments.iter().positions(|instrument| can_fail(instrument.part));
        sites.map(Target::Site).chain(sensors.map(Target::Sensor)).collect()
    }

    /// The kinds of fault in this study, each with its weight and where it can happen.
    pub(crate) fn kinds(&self) -> Result<Vec<(u16, f64, Vec<Target>)>> {
        let catalogue = self.plant.catalogue();
        let named: Vec<u16> =
            self.settings.faults.iter().map(|name| catalogue.require_defect(name)).try_collect()?;
        let weight = |defect: u16| match (self.defect(defect).weight, named.contains(&defect)) {
            (0.0, true) => 1.0,
            (weight, is_named) => weight * f64::from(is_named || named.is_empty()),
        };
        let all = (0..catalogue.defects.len() as u16)
            .map(|defect| (defect, weight(defect), self.targets(defect)));
        let kinds =
            all.filter(|(_, weight, targets)| *weight > 0.0 && !targets.is_empty()).collect_vec();
        ensure!(!kinds.is_empty(), "nothing in this network can have these faults");
        Ok(kinds)
    }

    /// The site that a target is, or is at.
    fn site(&self, target: Target) -> Site {
        match target {
            Target::Site(site) => site,
            Target::Sensor(sensor) => self.sensors[sensor],
        }
    }

    pub(crate) fn name(&self, target: Target) -> String {
        match target {
            Target::Site(site) => faulty_site_name(&self.plant, site),
            Target::Sensor(sensor) => self.plant.name(self.sensors[sensor]).into_owned(),
        }
    }

    /// Where a target is in the layout.
    pub(crate) fn vertex(&self, target: Target) -> u32 {
        self.layout.vertex(self.site(target))
    }

    /// A fault of random size, which starts at one of the readings in the first half of a scenario.
    pub(crate) fn draw_incident(
        &self,
        defect: u16,
        target: Target,
        rng: &mut Rng,
    ) -> Result<Incident> {
        let start = self.times[rng.random_range(0..=self.second_half())];
        Ok(Incident {
            defect,
            target,
            values: self.defect(defect).draw(&[], rng)?,
            start,
            end: None,
        })
    }

    /// Scenarios with one fault each, of a kind picked by weight. Every tenth has none.
    pub fn draw_scenarios(&self, count: usize, seed: Seed) -> Result<Vec<Scenario>> {
        let kinds = self.kinds()?;
        let draw = |number: usize| {
            let rng = &mut seed.child(number as u64).rng();
            let (defect, _, targets) = kinds.choose_weighted(rng, |kind| kind.1)?;
            let target = targets[rng.random_range(0..targets.len())];
            let Incident { values, start, .. } = self.draw_incident(*defect, target, rng)?;
            let (fault, at) = (self.defect(*defect).name.clone(), self.name(target));
            let fault =
                Fault { fault, at, size: values.first().copied(), start: start / HOUR, end: None };
            Ok(if (number + 1).is_multiple_of(HEALTHY_EVERY) { Vec::new() } else { vec![fault] })
        };
        (0..count).map(draw).collect()
    }

    /// The defect that a fault is, and what has it.
    pub(crate) fn find(&self, fault: &str, at: &str) -> Result<(u16, Target)> {
        let (plant, defect) = (&self.plant, self.plant.catalogue().require_defect(fault)?);
        if let Some(site) = faulty_site(plant, defect, at) {
            return Ok((defect, Target::Site(site)));
        }
        let named = On::of(self.sensors[0]).find(plant, at);
        let sensor = self.sensors.iter().zip(&self.instruments).position(|(&site, instrument)| {
            Some(site) == named && plant.catalogue().part(instrument.part).defects.contains(&defect)
        });
        Ok((defect, Target::Sensor(sensor.with_context(|| cannot_have(fault, at))?)))
    }

    pub(crate) fn decide(&self, fault: &Fault, rng: &mut Rng) -> Result<Incident> {
        let (defect, target) = self.find(&fault.fault, &fault.at)?;
        ensure!(
            !(self.is_steady() && fault.has_times()),
            "in a steady state a fault has no `start` or `end`; give the study `hours`"
        );
        ensure!(
            fault.start >= 0.0 && fault.is_on(fault.start),
            "a fault must start at hour 0 or later, and end after that"
        );
        let last_hour = self.times[self.times.len() - 1] / HOUR;
        ensure!(
            fault.start <= last_hour,
            "this fault starts at hour {}, but a scenario ends at hour {last_hour}; start it sooner, or raise `hours`",
            fault.start
        );
        let values = fault.values(self.defect(defect), &self.settings.size_limits, rng)?;
        // Readings are at whole seconds, which a fraction of an hour may just miss.
        let seconds = |hour: f64| (hour * HOUR).round();
        Ok(Incident {
            defect,
            target,
            values,
            start: seconds(fault.start),
            end: fault.end.map(seconds),
        })
    }
}
