//! What a twin takes over from its original, besides the shape of its graph.

use anyhow::Result;
use cosym_core::Plant;
use cosym_core::library::Place;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::operation::{Operation, group_means, mean};
use crate::extras::{Extras, Series};
use crate::inp::FORMULAS;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Likeness {
    /// The shares of the nodes that are reservoirs, and that are tanks.
    pub sources: [f64; 2],
    pub is_pumped: bool,
    pub mean_length: f64,
    /// Equally likely demands of a junction.
    pub demands: Vec<f64>,
    pub units: String,
    pub headloss: String,
    /// How it runs, if it can be solved.
    #[serde(default)]
    pub operation: Option<Operation>,
}

impl Likeness {
    pub fn of(plant: &Plant) -> Result<Likeness> {
        let extras = Extras::of(plant)?;
        let means = extras.patterns.iter().map(|Series { values, .. }| mean(values)).collect_vec();
        let mut demands = vec![0.0; plant.nodes.len()];
        for (node, flow, pattern) in extras.all_demands(plant) {
            demands[node as usize] += flow.max(0.0) * pattern.map_or(1.0, |pattern| means[pattern]);
        }
        demands.sort_by(f64::total_cmp);
        let count = |role| plant.sites_of(role).count();
        let formula = FORMULAS.iter().find(|formula| count(formula[1]) > 0).unwrap_or(&FORMULAS[0]);
        Ok(Likeness {
            sources: ["reservoir", "tank"]
                .map(|role| count(role) as f64 / plant.nodes.len() as f64),
            is_pumped: count("pump") > 0,
            mean_length: mean(&plant.column(Place::Edge, "length", 0.0)),
            demands: group_means(&demands),
            operation: Operation::of(plant).ok(),
            units: extras.units.flow,
            headloss: formula[0].to_owned(),
        })
    }
}
