//! What a water network has besides its components: the shape of [`Plant::extras`].

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use cosym_core::Plant;
use cosym_core::library::Place;
use cosym_core::solver::Site;
use serde::{Deserialize, Serialize};

use crate::rules::Rule;
use crate::units::Units;

/// The values of a link's `status` parameter.
pub(crate) mod status {
    pub const CLOSED: f64 = 0.0;
    pub const OPEN: f64 = 1.0;
    pub const REGULATING: f64 = 2.0;
}

/// The value of a `pattern` or `curve` parameter that refers to none.
pub(crate) const NONE: f64 = -1.0;

/// The pattern or curve that a parameter refers to.
pub(crate) fn reference(value: f64) -> Option<usize> {
    (value >= 0.0).then_some(value as usize)
}

/// Everything is in metres and seconds, but for the points of curves.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Extras {
    /// The units of the network's file, and of its curves.
    pub units: Units,
    /// The clock of an extended period.
    pub times: Times,
    /// How the equations are solved.
    pub options: Settings,
    /// Multipliers over time. A `pattern` parameter is an index into these.
    pub patterns: Vec<Series<f64>>,
    /// Points in the file's units. A `curve` parameter is an index into these.
    pub curves: Vec<Series<[f64; 2]>>,
    /// A junction that has any of these has them in place of its own `demand`.
    pub demands: Vec<Demand>,
    /// Simple controls.
    pub controls: Vec<Control>,
    /// Rule-based controls. A writer keeps their text, and does not look at these.
    pub rules: Vec<Rule>,
    /// The pipes that leak all along their length.
    pub leakage: Vec<Leakage>,
    /// The features of the file that bear on its hydraulics, but that are not described here.
    pub unsupported: Vec<String>,
    /// Where the file may not have been read as its author meant. Each solve warns of these.
    pub doubts: Vec<String>,
    /// Only a writer needs these, and they can be long. So [`Extras::of`] leaves them to [`Remarks::of`].
    #[serde(skip_deserializing)]
    pub remarks: Remarks,
}

/// The parts of a file that have no bearing on hydraulics.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Remarks {
    /// For each section, the lines that are kept as they are.
    pub kept: BTreeMap<String, String>,
    /// The comments on components' rows.
    pub comments: Vec<(Site, String)>,
}

/// Values with a name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Series<T> {
    /// What the file calls it.
    pub name: String,
    /// The values.
    pub values: Vec<T>,
    /// The comment above it in the file.
    #[serde(default)]
    pub comment: String,
}

/// One category of demand: a junction, a flow, a pattern and the category's name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Demand(pub u32, pub f64, pub Option<usize>, pub String);

/// The cracks in each metre of a pipe.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Leakage {
    /// The pipe.
    pub pipe: u32,
    /// Their area without pressure.
    pub area: f64,
    /// What each metre of pressure adds to that.
    pub expansion: f64,
}

/// How a demand falls with the pressure, by Wagner's law.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PressureDriven {
    /// At this pressure none of it is met.
    pub minimum: f64,
    /// At this pressure all of it is.
    pub required: f64,
    /// In between, it grows with this power.
    pub exponent: f64,
}

/// Durations in seconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Times {
    /// How long the file's own simulation is.
    pub duration: u64,
    /// The longest time between two solves.
    pub hydraulic_step: u64,
    /// How long each multiplier of a pattern holds.
    pub pattern_step: u64,
    /// How far into their patterns the demands start.
    pub pattern_start: u64,
    /// The time between reports, at each of which there is a solve.
    pub report_step: u64,
    /// The time of day at the start.
    pub start_clock: u64,
    /// The time between two looks at the rules; 0 stands for a tenth of a step.
    pub rule_step: u64,
}

impl Default for Times {
    fn default() -> Times {
        let (hydraulic_step, pattern_step, report_step) = (3600, 3600, 3600);
        Times {
            duration: 0,
            hydraulic_step,
            pattern_step,
            pattern_start: 0,
            report_step,
            start_clock: 0,
            rule_step: 0,
        }
    }
}

/// EPANET's options, with its defaults.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// The most iterations of one solve.
    pub trials: u32,
    /// Iterations end when the flows change by less than this share of their sum.
    pub accuracy: f64,
    /// If above 0, iterations go on until no flow changes by more.
    pub flow_change: f64,
    /// If above 0, iterations go on until no link's law is missed by more.
    pub head_error: f64,
    /// How many iterations pass between looks at pumps and check valves.
    pub check_every: u32,
    /// After this iteration they are looked at only on convergence.
    pub check_until: u32,
    /// If above 0, the change of flows below which steps are damped and valves are looked at.
    pub damp_limit: f64,
    /// The name of the pattern of the demands that name none.
    pub default_pattern: String,
    /// A factor on every demand.
    pub demand_multiplier: f64,
    /// How demands depend on the pressure, if they do.
    pub pressure_driven: Option<PressureDriven>,
    /// Whether an emitter draws water in at negative pressure.
    pub backflow: bool,
    /// Whether a solve goes on when its `trials` are spent. A writer keeps the file's own line.
    pub continues: bool,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            trials: 200,
            accuracy: 0.001,
            flow_change: 0.0,
            head_error: 0.0,
            check_every: 2,
            check_until: 10,
            damp_limit: 0.0,
            default_pattern: "1".to_owned(),
            demand_multiplier: 1.0,
            pressure_driven: None,
            backflow: true,
            continues: false,
        }
    }
}

/// Gives a link a status and a setting when something happens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Control {
    /// The link.
    pub link: u32,
    /// Its new status.
    pub status: f64,
    /// Its new setting, if it gets one.
    pub setting: Option<f64>,
    /// When.
    pub trigger: Trigger,
}

/// What sets off a control.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    /// A node's head is at least this far above its elevation.
    Above(u32, f64),
    /// A node's head is at most this far above its elevation.
    Below(u32, f64),
    /// So many seconds have passed.
    Time(u64),
    /// It is this second of the day.
    Clock(u64),
}

impl Remarks {
    /// The remarks of a water network.
    pub fn of(plant: &Plant) -> Result<Remarks> {
        Ok(Option::deserialize(&plant.extras["remarks"])?.unwrap_or_default())
    }
}

impl Extras {
    /// Adds a line to those that are kept for a section.
    pub(crate) fn keep(&mut self, section: &str, line: &str) {
        self.remarks.kept.entry(section.to_owned()).or_default().extend([line, "\n"]);
    }

    /// The pattern of the demands that name none.
    pub(crate) fn default_pattern(&self) -> Option<usize> {
        self.patterns.iter().position(|pattern| pattern.name == self.options.default_pattern)
    }

    /// The multiplier of a pattern, or of none, at some time.
    pub(crate) fn factor(&self, pattern: Option<usize>, time: u64) -> f64 {
        let period = ((time + self.times.pattern_start) / self.times.pattern_step) as usize;
        let values = pattern.map_or(&[][..], |pattern| &self.patterns[pattern].values);
        period.checked_rem(values.len()).map_or(1.0, |place| values[place])
    }

    /// Every demand of the network, as a node, a flow and the pattern that multiplies it.
    pub(crate) fn all_demands(&self, plant: &Plant) -> Vec<(u32, f64, Option<usize>)> {
        let (Extras { options, demands: listed, .. }, default) = (self, self.default_pattern());
        let mut own = plant.column(Place::Node, "demand", 0.0);
        listed.iter().for_each(|demand| own[demand.0 as usize] = 0.0);
        let own_patterns = plant.column(Place::Node, "pattern", NONE).into_iter().map(reference);
        let all =
            itertools::izip!(0.., own, own_patterns).chain(listed.iter().map(|d| (d.0, d.1, d.2)));
        let complete = |(node, flow, pattern): (u32, f64, Option<usize>)| {
            (node, flow * options.demand_multiplier, pattern.or(default))
        };
        all.filter(|demand| demand.1 != 0.0).map(complete).collect()
    }

    /// The extras of a water network, checked against it.
    pub fn of(plant: &Plant) -> Result<Extras> {
        let is_water = plant.edges.len() == plant.topology.edges.len()
            && plant.catalogue().parts.iter().any(|part| part.is("junction"));
        ensure!(is_water, "a `{}` system is no water network", plant.library.name);
        let extras =
            Option::<Extras>::deserialize(&plant.extras).context("the network's extras")?;
        let extras = extras.unwrap_or_default();
        let Extras { times, patterns, demands, controls, .. } = &extras;
        let is_node = |node: u32| (node as usize) < plant.nodes.len();
        let is_sound =
            [times.hydraulic_step, times.pattern_step, times.report_step].iter().all(|&s| s > 0)
                && demands.iter().all(|d| is_node(d.0) && d.2.is_none_or(|p| p < patterns.len()))
                && extras.rules.iter().all(|rule| rule.fits(plant))
                && extras.leakage.iter().all(|it| (it.pipe as usize) < plant.edges.len())
                && controls.iter().all(|control| match control.trigger {
                    _ if control.link as usize >= plant.edges.len() => false,
                    Trigger::Above(node, _) | Trigger::Below(node, _) => is_node(node),
                    Trigger::Time(_) | Trigger::Clock(_) => true,
                });
        ensure!(is_sound, "a time step is zero, or a demand or control refers to nothing");
        for (parameter, count) in [("pattern", patterns.len()), ("curve", extras.curves.len())] {
            for place in [Place::Node, Place::Edge] {
                let exist = plant.column(place, parameter, NONE).iter().all(|&i| i < count as f64);
                ensure!(exist, "a component's `{parameter}` refers to none of the network's");
            }
        }
        Ok(extras)
    }
}
