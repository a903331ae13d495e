//! What can be done with any [`Plant`](cosym_core::Plant), whatever its field: solve it, change it,
//! give it faults and sensors, and locate the faults. `docs/plants.md` describes it.
//!
//! All solving and all inference go through the registry. What is particular to a field comes from
//! its library, from its solver's [`Conventions`](cosym_core::solver::Conventions), or from the
//! [`Settings`].

mod fault;
mod forest;
mod functions;
mod locator;
mod sites;
mod solution;
mod stored_matrix;
mod study;

use std::sync::Arc;

use anyhow::Result;
use cosym_core::Registry;
use cosym_core::function::Functions;

pub use fault::{Fault, SizeLimit, with_fault};
pub use forest::ShortestPathForest;
pub use functions::cell;
pub use locator::{Locator, Score, Scores, Verdict};
pub use sites::{On, edge_names, find_site, parameter_values, with_edge_names, with_values};
pub use solution::{Measurement, Solution, SolveSettings, solve};
pub use study::{Gauge, Meters, Recording, Scenario, Settings, Study};

/// In seconds.
pub const HOUR: f64 = 3600.0;

/// Adds this crate's script functions to `registry`.
pub fn register(registry: &mut Registry) -> Result<()> {
    let functions =
        Functions::new("plants", "Plants and their faults", functions::plants::FUNCTIONS);
    registry.functions.add(Arc::new(functions.and(functions::studies::FUNCTIONS)))
}
