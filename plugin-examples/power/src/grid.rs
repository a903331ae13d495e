//! What the parts of this plugin agree on about a grid.

use std::collections::{BTreeMap, HashMap};

use cosym_core::{Document, Names, Plant, Result, Topology, ensure};
use serde::{Deserialize, Serialize};

use crate::matpower::Value;

pub const LIBRARY: &str = "power";

/// The values of a bus's `kind`, as MATPOWER numbers them.
pub const LOAD_BUS: f64 = 1.0;
pub const GENERATOR_BUS: f64 = 2.0;
pub const REFERENCE_BUS: f64 = 3.0;
pub const ISOLATED_BUS: f64 = 4.0;

/// What a grid keeps in [`Plant::extras`].
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct Extras {
    /// The power that is 1 per unit.
    pub base_mva: f64,
    /// The rows of the case's `gen`, so that it can be written again. Flows depend only on the sums
    /// that the buses have.
    pub generators: Vec<Vec<f64>>,
    /// The case's other fields, such as `gencost`.
    pub fields: BTreeMap<String, Value>,
}

impl Default for Extras {
    fn default() -> Extras {
        Extras { base_mva: 100.0, generators: Vec::new(), fields: BTreeMap::new() }
    }
}

impl Extras {
    /// The extras of a plant, which must be a grid.
    pub fn of(plant: &Plant) -> Result<Extras> {
        ensure!(is_grid(plant), "this needs a power grid, not a `{}` network", plant.library.name);
        Ok(Option::deserialize(&plant.extras)?.unwrap_or_default())
    }
}

/// Roles decide this, so that a library that extends `power` makes grids too.
fn is_grid(plant: &Plant) -> bool {
    plant.sites_of("bus").count() == plant.nodes.len()
        && plant.edges.len() == plant.topology.edges.len()
}

/// The grid that a document holds, if it is one.
pub fn grid_in(document: &Document) -> Option<&Plant> {
    match document {
        Document::Plant(plant) if is_grid(plant) => Some(plant),
        _ => None,
    }
}

/// Calls a branch `4-7` after its buses, and a second one between them `4-7/2`.
pub fn branch_names(topology: &Topology) -> Names {
    let (mut names, mut circuits) = (Names::default(), HashMap::new());
    for ends in &topology.edges {
        let [from, to] = ends.map(|bus| topology.name(bus));
        match circuits.entry(ends).and_modify(|count| *count += 1).or_insert(1) {
            1 => names.add_unique(&format!("{from}-{to}")),
            circuit => names.add_unique(&format!("{from}-{to}/{circuit}")),
        };
    }
    names
}
