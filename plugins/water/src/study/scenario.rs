//! Scenarios: which faults there are, where and when.

use anyhow::{Context, Result, ensure};
use cosym_core::library::Defect;
use cosym_core::solver::Site;
use cosym_core::{Rng, Seed};
use itertools::Itertools;
use rand::RngExt;
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use super::{HOUR, Study};

/// One scenario in this many has no fault.
const HEALTHY_EVERY: usize = 10;

/// The parameters of the bundled faults that have limits, with the greatest size and its meaning.
const SIZE_LIMITS: [(&str, f64, &str); 3] = [
    ("hole", 5.0, "the diameter of a hole in metres"),
    ("blocked", 1.0, "a share of the cross-section"),
    ("wear", 1.0, "a share of the head"),
];

/// The faults of one run. There may be none.
pub type Scenario = Vec<Fault>;

/// A fault, as users write it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fault {
    /// Its name in the library.
    pub fault: String,
    /// The junction or link that has it, or the junction whose sensor has it.
    pub at: String,
    /// The value of its first parameter; by default, a draw.
    #[serde(default)]
    pub size: Option<f64>,
    /// The hour at which it starts.
    #[serde(default)]
    pub start: f64,
    /// The hour at which it is repaired, if it is.
    #[serde(default)]
    pub end: Option<f64>,
}

/// Something that can fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Target {
    Site(Site),
    /// The sensor with this number.
    Sensor(usize),
}

/// A fault, with everything about it decided. Times are in seconds.
#[derive(Clone, Debug)]
pub(super) struct Incident {
    pub defect: u16,
    pub target: Target,
    pub values: Vec<f64>,
    pub start: f64,
    pub end: Option<f64>,
}

impl Fault {
    /// Whether it is there at this hour.
    pub fn is_on(&self, hour: f64) -> bool {
        self.start <= hour && self.end.is_none_or(|end| hour < end)
    }
}

impl Study {
    pub(super) fn defect(&self, defect: u16) -> &Defect {
        &self.plant.catalogue().defects[usize::from(defect)]
    }

    /// Everything that can have a defect.
    pub(super) fn targets(&self, defect: u16) -> Vec<Target> {
        let can_fail = |part: u16| self.plant.catalogue().part(part).defects.contains(&defect);
        let sites = self.plant.sites().filter(|&site| can_fail(self.plant.instance(site).part));
        let sensors = self.instruments.iter().positions(|instrument| can_fail(instrument.part));
        sites.map(Target::Site).chain(sensors.map(Target::Sensor)).collect()
    }

    /// The kinds of fault in this study, each with its weight and where it can happen.
    pub(super) fn kinds(&self) -> Result<Vec<(u16, f64, Vec<Target>)>> {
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

    pub(super) fn name(&self, target: Target) -> String {
        match target {
            Target::Site(site) => self.plant.name(site).into_owned(),
            Target::Sensor(sensor) => self.plant.topology.name(self.sensors[sensor]).into_owned(),
        }
    }

    /// The node at a target, or the one at which its link starts.
    pub(super) fn node(&self, target: Target) -> u32 {
        match target {
            Target::Site(Site::Node(node)) => node,
            Target::Site(Site::Edge(edge)) => self.plant.topology.edges[edge as usize][0],
            Target::Sensor(sensor) => self.sensors[sensor],
        }
    }

    /// A fault of random size, which starts at one of the readings in the first half of a scenario.
    pub(super) fn draw_incident(
        &self,
        defect: u16,
        target: Target,
        rng: &mut Rng,
    ) -> Result<Incident> {
        let start = self.times[rng.random_range(0..=self.window_start())];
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
    pub(super) fn find(&self, fault: &str, at: &str) -> Result<(u16, Target)> {
        let (plant, defect) = (&self.plant, self.plant.catalogue().require_defect(fault)?);
        let node = plant.topology.names.as_ref().and_then(|names| names.find(at));
        let edge = plant.edge_names.as_ref().and_then(|names| names.find(at));
        let sensor = self.sensors.iter().position(|&sensor| Some(sensor) == node);
        let sites = node.map(Site::Node).into_iter().chain(edge.map(Site::Edge));
        let sites = sites.map(|site| (Target::Site(site), plant.instance(site)));
        let mut named =
            sites.chain(sensor.map(|sensor| (Target::Sensor(sensor), &self.instruments[sensor])));
        let found = named
            .find(|(_, instance)| plant.catalogue().part(instance.part).defects.contains(&defect));
        Ok((
            defect,
            found.with_context(|| format!("nothing called `{at}` can have the fault `{fault}`"))?.0,
        ))
    }

    pub(super) fn decide(&self, fault: &Fault, rng: &mut Rng) -> Result<Incident> {
        let (defect, target) = self.find(&fault.fault, &fault.at)?;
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
        let size = self.defect(defect).parameters.first().map(|size| &*size.name).zip(fault.size);
        ensure!(size.is_some() || fault.size.is_none(), "the fault `{}` has no size", fault.fault);
        if let Some((parameter, size)) = size
            && let Some((_, most, meaning)) = SIZE_LIMITS.iter().find(|limit| limit.0 == parameter)
        {
            ensure!(
                (0.0..=*most).contains(&size),
                "the size is {meaning}, from 0 to {most}, not {size}"
            );
        }
        let values = self.defect(defect).draw(size.as_slice(), rng)?;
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
