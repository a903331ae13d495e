//! Water networks: EPANET's files, hydraulics, the design of new networks, and studies of faults.
//! `docs/fluid.md` describes them.
//!
//! Every law comes from a library. The crate `cosym` bundles the full one, `fluid`; this example
//! brings its own, in which a pipe loses a metre of head for each litre a second.
//!
//! ```
//! use std::sync::Arc;
//! use cosym_core::serde_json::{from_value, json};
//! use cosym_core::solver::{Experiment, Probe, Run};
//! use cosym_core::{FileFormat, Library, Options, Registry, Source};
//!
//! let zero = |name| json!({ "name": name, "formula": "0" });
//! let catalogue = from_value(json!({ "parts": [
//!     { "name": "junction", "roles": ["junction"], "parameters": [zero("demand")] },
//!     { "name": "reservoir", "roles": ["reservoir"], "parameters": [zero("elevation")] },
//!     { "name": "hazen_williams_pipe", "roles": ["pipe"], "place": "edge",
//!       "laws": [{ "name": "head_loss", "formula": "1000 * flow" }] },
//! ] }))?;
//! let library = Arc::new(Library { catalogue, ..Library::default() });
//!
//! let text = "[JUNCTIONS]\nJ 0 2\n[RESERVOIRS]\nR 40\n[PIPES]\nP R J 1 1 1\n[OPTIONS]\nUnits LPS";
//! let plant = cosym_water::Epanet.read(&Source::new("line.inp", text), &library)?.plant()?;
//!
//! let mut registry = Registry::default();
//! cosym_water::register(&mut registry)?;
//! let probes = vec![Probe::at_nodes("head", &plant)];
//! let experiment = Experiment { times: vec![0.0], probes, runs: vec![Run::PLAIN] };
//! let outcomes = registry.solvers.get("hydraulic")?.solve(&plant, &experiment, &Options::default())?;
//! assert!((outcomes[0].values[0] - 38.0).abs() < 1e-3);
//! # Ok::<(), anyhow::Error>(())
//! ```

mod curves;
mod design;
pub mod extras;
mod functions;
mod hydraulics;
mod inp;
pub mod leaks;
mod mesh;
pub mod rules;
pub mod study;
pub mod units;

use std::sync::Arc;

use anyhow::Result;
use cosym_core::Registry;
use cosym_core::function::Functions;

pub use design::usual_sources;
pub use hydraulics::Hydraulic;
pub use inp::{Epanet, LIBRARY};
pub use mesh::PlanarMesh;

/// Adds this crate's plugins to `registry`.
pub fn register(registry: &mut Registry) -> Result<()> {
    registry.generators.add(Arc::new(PlanarMesh))?;
    registry.formats.add(Arc::new(Epanet))?;
    let functions = Functions::new("water", "Water networks", functions::FUNCTIONS);
    registry.functions.add(Arc::new(functions.and(functions::leaks::FUNCTIONS)))?;
    registry.solvers.add(Arc::new(Hydraulic))
}
