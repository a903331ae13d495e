//! The list of built-in plugins. Nothing else in the program names one.

use std::sync::Arc;

use cosym_core::{Registry, Result};
use cosym_yaml_library::YamlLibrary;
pub use {cosym_genes as genes, cosym_water as water};

use crate::bundled;

const BUILT_IN: &[fn(&mut Registry) -> Result<()>] = &[
    cosym_studies::register,
    cosym_random_graphs::register,
    cosym_profile_twin::register,
    cosym_junction_tree::register,
    cosym_maxsat::register,
    cosym_sampling::register,
    cosym_linear_gaussian::register,
    cosym_sgts::register,
    cosym_netlist_formats::register,
    cosym_graph_formats::register,
    cosym_bayes_formats::register,
    cosym_plants::register,
    cosym_plant_format::register,
    cosym_water::register,
    cosym_genes::register,
    cosym_reaction_formats::register,
];

/// A registry with every built-in plugin and component library.
pub fn built_in() -> Result<Registry> {
    let mut registry = Registry::default();
    BUILT_IN.iter().try_for_each(|register| register(&mut registry))?;
    for source in bundled::LIBRARIES.files() {
        registry.libraries.add(Arc::new(YamlLibrary(source)))?;
    }
    Ok(registry)
}
