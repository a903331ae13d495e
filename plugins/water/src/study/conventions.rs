//! What is usual in a study of a water network.

use anyhow::Result;
use cosym_core::Plant;
use cosym_core::solver::{Conventions, Site};
use itertools::Itertools;
use serde_json::json;

use crate::extras::Extras;

/// Six decimals are finer than any solve, and keep the files short.
pub(crate) const DECIMALS: Option<u8> = Some(6);

/// The standard deviation of each demand, as a share of it.
pub(crate) const DEMAND_NOISE: f64 = 0.1;

/// Pressure sensors at junctions and a flow meter on each link of a reservoir, read for a day.
pub(crate) fn conventions(plant: &Plant) -> Result<Conventions> {
    let units = Extras::of(plant)?.units;
    let is_reservoir = |&node: &u32| plant.part(Site::Node(node)).is("reservoir");
    let names = cosym_plants::edge_names(plant);
    let metered = plant.topology.edges.iter().positions(|ends| ends.iter().any(is_reservoir));
    let metered = metered.map(|edge| &names[edge as u32]).collect_vec();
    let share = |meaning| json!({ "min": 0, "max": 1, "meaning": meaning });
    let study = json!({
        "quantity": "pressure",
        "on": "nodes",
        "sensor_role": "junction",
        "sensor_noise": 0.05,
        "resolution": 1e-4,
        "meters": [{
            "quantity": "flow", "on": "edges", "at": metered,
            "relative_noise": 0.005, "resolution": 1e-6,
        }],
        "hours": 24,
        "step_option": "step",
        // A file's own accuracy can be too coarse to show a small leak.
        "options": { "accuracy": 1e-4, "demand_noise": DEMAND_NOISE, "demand_model": "pressure" },
        "length": "length",
        // How near to a leak a crew must be sent, in metres of pipe.
        "nearby": 300,
        "score_names": { "cases": "leaks", "nearby": "within_300_m" },
        "size_limits": {
            "hole": { "min": 0, "max": 5, "meaning": "the diameter of a hole in metres" },
            "blocked": share("a share of the cross-section"),
            "wear": share("a share of the head"),
        },
        "fatal_warnings": ["impossible_pressure"],
        "totals": ["emitted", "lost_supply", "lowest_pressure"],
        "decimals": DECIMALS,
        "units": {
            "head": units.length(),
            "pressure": units.pressure(),
            "lowest_pressure": units.pressure(),
            "flow": units.flow(),
            "outflow": units.flow(),
            "emitted": units.flow(),
            "lost_supply": units.flow(),
        },
    });
    Ok(Conventions {
        at_nodes: ["head", "pressure", "outflow"].map(String::from).into(),
        at_edges: vec!["flow".to_owned()],
        study: serde_json::from_value(study)?,
    })
}
