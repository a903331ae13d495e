//! The generator of grids and of their twins. It leaves the graph to another plugin.

use std::sync::Arc;

use cosym_core::serde_json::{self, Value};
use cosym_core::{
    Document, Library, Options, Parameter, Plugin, PluginInfo, Result, Seed, Topology,
    TopologyGenerator, anyhow, context,
};
use serde::{Deserialize, Serialize};

use crate::design::{Likeness, design};
use crate::grid::grid_in;

/// The built-in generator of planar graphs. Power lines seldom cross.
const LAYOUT: &str = "mesh";
/// The claim of a generator that was made for an original.
const MADE_FOR_IT: u32 = 10;

pub struct Grids;

/// All that a twin is made from. It has none of the original's names, and nothing of its order.
#[derive(Serialize, Deserialize)]
struct Profile {
    /// What the layout generator keeps of the graph.
    layout: Value,
    likeness: Likeness,
    library: Arc<Library>,
}

impl Plugin for Grids {
    fn info(&self) -> PluginInfo {
        let dead_ends = Parameter::number("dead_ends", "share of the buses that have one line");
        PluginInfo::new("transmission", "meshed power grid, and twins of a real one")
            .with(Parameter::integer("nodes", "number of buses").min(3).max(1e6).default(60))
            .with(Parameter::number("degree", "mean lines at a bus").min(2).max(4).default(2.7))
            .with(dead_ends.min(0).max(1).default(0.08))
    }
}

impl TopologyGenerator for Grids {
    fn generate(&self, options: &Options, seed: Seed) -> Result<Topology> {
        context::registry()?.generators.get(LAYOUT)?.generate(options, seed)
    }

    fn suitability(&self, original: &Document) -> u32 {
        if grid_in(original).is_some() { MADE_FOR_IT } else { 0 }
    }

    fn profile(&self, original: &Document, _: &Options, seed: Seed) -> Result<Option<Value>> {
        let Some(grid) = grid_in(original) else { return Ok(None) };
        let (registry, graph) = (context::registry()?, Document::Topology(original.topology()));
        let layout = registry.generators.get(LAYOUT)?.profile(&graph, &Options::default(), seed)?;
        let layout = layout.ok_or_else(|| anyhow!("`{LAYOUT}` makes no profiles"))?;
        let (likeness, library) = (Likeness::of(grid)?, grid.library.clone());
        Ok(Some(serde_json::to_value(Profile { layout, likeness, library })?))
    }

    fn twin(&self, profile: &Value, scale: f64, _: &Options, seed: Seed) -> Result<Document> {
        let Profile { layout, likeness, library } = Profile::deserialize(profile)?;
        library.validate()?;
        let (registry, options) = (context::registry()?, Options::default());
        let graph =
            registry.generators.get(LAYOUT)?.twin(&layout, scale, &options, seed.child(0))?;
        Ok(design(&graph.topology(), &library, Some(&likeness), seed.child(1))?.into())
    }
}
