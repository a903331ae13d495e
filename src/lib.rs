#![doc = include_str!("../docs/rust.md")]

mod built_in;
pub mod bundled;
#[cfg(feature = "cli")]
pub mod cli;

pub use built_in::{built_in, genes, water};
pub use cosym_cells::{self as cells, Liberty};
pub use cosym_core::*;
#[cfg(feature = "cli")]
pub use cosym_host as host;
pub use cosym_studies::{
    DirectJob, abstraction, evidence, fit, metrics, observations, seed_stream, suite, summary,
};
pub use cosym_yaml_library::YamlLibrary;
pub use {
    cosym_graphs as graphs, cosym_loader as loader, cosym_logic as logic, cosym_plants as plants,
};

/// Rule models, and experiments on them.
pub mod rewriting {
    pub use cosym_core::rewriting::*;
    pub use cosym_rules::*;
    pub use cosym_studies::simulation::*;
}

/// Discrete systems, and how they are made from topologies.
pub mod system {
    pub use cosym_core::system::*;
    pub use cosym_logic::{Terminals, assign, with_terminals};
}

/// Observations and diagnoses, and how faults are injected.
pub mod diagnosis {
    pub use cosym_core::diagnosis::*;
    pub use cosym_logic::{Scenario, explains, inject, observable, simulate};
}
