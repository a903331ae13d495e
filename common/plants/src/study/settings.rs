//! How a study is made: what the user asks for, on top of what the solver declares.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use cosym_core::function::Data;
use cosym_core::solver::Conventions;
use cosym_core::{Options, Plant, Registry};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{HOUR, On, SizeLimit};

/// How a study is made. [`Settings::usual`] gives those of a plant's field.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// What the sensors read. A study needs it.
    pub quantity: Option<String>,
    /// Where they are; by default, on nodes.
    pub on: Option<On>,
    /// The standard deviation of a reading. A study needs it.
    pub sensor_noise: Option<f64>,
    /// How many sensors to place; by default, the square root of the number of possible sites.
    pub sensors: Option<usize>,
    /// The sites that have the sensors, if they are not to be placed.
    pub sensors_at: Vec<String>,
    /// The role of the components on which they are placed, if not on any.
    pub sensor_role: Option<String>,
    /// The least difference in `quantity` that a solve can show; by default, a share of the readings.
    pub resolution: Option<f64>,
    /// What is read besides.
    pub meters: Vec<Meters>,
    /// How long a scenario lasts, unless it is a steady state. Faults start in its first half, and
    /// are located from its second.
    pub hours: Option<f64>,
    /// The seconds between readings.
    pub step: u32,
    /// The kinds of fault; by default, all that the library gives a weight.
    pub faults: Vec<String>,
    /// The solver, if not the library's.
    pub solver: Option<String>,
    /// The solver's options.
    pub options: Options,
    /// The option that is set to `step`, if the solver has it.
    pub step_option: Option<String>,
    /// The parameter that is an edge's length. An edge without it has length 1.
    pub length: Option<String>,
    /// The distance within which a fault counts as found.
    pub nearby: f64,
    /// The limits of faults' sizes, by the name of the parameter.
    pub size_limits: BTreeMap<String, SizeLimit>,
    /// The kinds of warning that rule out a study, if the healthy plant has them.
    pub fatal_warnings: Vec<String>,
    /// For quantities and totals, the size of the unit in which they are shown.
    pub units: BTreeMap<String, f64>,
    /// How many decimals are shown, if not all.
    pub decimals: Option<u8>,
    /// The totals that are shown even if a run lacks them.
    pub totals: Vec<String>,
    /// The field's own names for the scores `cases` and `nearby`.
    pub score_names: BTreeMap<String, String>,
}

/// Readings of one quantity at fixed sites. Unlike sensors, they have no law and no faults.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Meters {
    /// What they read.
    pub quantity: String,
    /// Where they are; by default, on nodes.
    pub on: Option<On>,
    /// The names of their sites.
    pub at: Vec<String>,
    /// The standard deviation of a reading.
    #[serde(default)]
    pub noise: f64,
    /// What is added to that, as a share of the value.
    #[serde(default)]
    pub relative_noise: f64,
    /// As [`Settings::resolution`].
    pub resolution: Option<f64>,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            quantity: None,
            on: None,
            sensor_noise: None,
            sensors: None,
            sensors_at: Vec::new(),
            sensor_role: None,
            resolution: None,
            meters: Vec::new(),
            hours: None,
            step: HOUR as u32,
            faults: Vec::new(),
            solver: None,
            options: Options::default(),
            step_option: None,
            length: None,
            nearby: 1.0,
            size_limits: BTreeMap::new(),
            fatal_warnings: Vec::new(),
            units: BTreeMap::new(),
            decimals: None,
            totals: Vec::new(),
            score_names: BTreeMap::new(),
        }
    }
}

/// The settings that describe the sensors of one quantity, and say nothing of another's.
const OF_THE_QUANTITY: [&str; 4] = ["on", "sensor_noise", "sensor_role", "resolution"];

impl Settings {
    /// The settings that the library's solver declares for a plant.
    pub fn usual(registry: &Registry, plant: &Plant) -> Result<Settings> {
        Settings::resolve(registry, plant, Options::default())
    }

    /// The settings that are `given`, as a script gives them, and the declared ones for the rest.
    pub fn resolve(registry: &Registry, plant: &Plant, mut given: Options) -> Result<Settings> {
        given.0.retain(|_, value| !value.is_null());
        let chosen: Option<String> = given.get("solver")?;
        let solver = registry.solvers.choose(chosen.as_deref(), &plant.library)?;
        let mut conventions = solver.plugin.conventions(plant)?;
        let lender = given.get::<Option<String>>("conventions")?;
        given.0.remove("conventions");
        if let Some(lender) = lender {
            conventions.study = registry.solvers.get(&lender)?.plugin.conventions(plant)?.study;
        } else if conventions.study.0.is_empty()
            && let Ok(usual) = registry.solvers.choose(None, &plant.library)
            && usual.info.name != solver.info.name
        {
            conventions.study = usual.plugin.conventions(plant)?.study;
        }

        let mut all = std::mem::take(&mut conventions.study);
        let mut options: Options = all.get::<Option<_>>("options")?.unwrap_or_default();
        for (name, value) in &mut options.0 {
            if let Some(own) = given.0.remove(name) {
                *value = own;
            }
        }
        let mut options = options.declared_in(&solver.info.parameters);
        options.0.extend(given.get::<Option<Options>>("options")?.unwrap_or_default().0);
        if given.0.get("quantity").is_some_and(|own| Some(own) != all.0.get("quantity")) {
            all.0.retain(|name, _| !OF_THE_QUANTITY.contains(&name.as_str()));
        }
        let has_own_meters = given.0.contains_key("meters");
        all.0.extend(given.0);

        let json = Value::Object(all.with("options", options.0).0);
        let Data::<Settings>(mut settings) =
            Data::from_json(json).context("the study's settings")?;
        settings.on = settings.on.or(declared_place(&conventions, settings.quantity.as_deref()));
        for meters in &mut settings.meters {
            meters.on = meters.on.or(declared_place(&conventions, Some(&meters.quantity)));
            if settings.sensor_noise == Some(0.0) && !has_own_meters {
                (meters.noise, meters.relative_noise) = (0.0, 0.0);
            }
        }
        Ok(settings)
    }

    /// The size of the unit in which a quantity or a total is shown.
    pub fn unit(&self, name: &str) -> f64 {
        self.units.get(name).copied().unwrap_or(1.0)
    }
}

fn declared_place(conventions: &Conventions, quantity: Option<&str>) -> Option<On> {
    let places = [(On::Nodes, &conventions.at_nodes), (On::Edges, &conventions.at_edges)];
    let has_it = |known: &[String]| known.iter().any(|it| Some(it.as_str()) == quantity);
    places.into_iter().find(|(_, known)| has_it(known)).map(|(on, _)| on)
}
