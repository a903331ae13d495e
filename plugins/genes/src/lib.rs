//! Gene networks: their files, generators and kinetics, the experiments of the DREAM challenges, single
//! cells, and the scoring of inferred networks. `docs/biology.md` describes them.
//!
//! This makes a network, and grades a prediction that has found half of its edges:
//!
//! ```
//! use cosym_core::{Options, Registry, Seed};
//! use cosym_genes::study::{Rank, score_edges};
//!
//! let mut registry = Registry::default();
//! cosym_genes::register(&mut registry)?;
//! let options = Options::default().with("nodes", 50);
//! let truth = registry.generators.get("regulatory")?.generate(&options, Seed(1))?;
//!
//! let mut prediction = cosym_core::Topology::new(50, truth.edges[..50].to_vec());
//! prediction.names = truth.names.clone();
//! let ranking = score_edges(&truth, &prediction, Rank::Order)?;
//! assert_eq!((ranking.edges, (100.0 * ranking.auroc).round()), (100, 75.0));
//! # Ok::<(), anyhow::Error>(())
//! ```
//!
//! [`Kinetic`] and [`study::Expression`] also need the library `genes`, which the crate `cosym` bundles.

mod boolean;
pub mod cells;
pub mod counts;
mod degrees;
mod equations;
mod formats;
mod functions;
mod generators;
mod kinetics;
pub mod regulation;
pub mod study;

use std::sync::Arc;

use anyhow::Result;
use cosym_core::function::Functions;
use cosym_core::{CompressedRows, Names, Registry, Topology};

pub use degrees::DirectedDegrees;
pub use equations::molecular_model;
pub use formats::{BoolNet, LIBRARY, Sbml, Sif, write_gold_standard};
pub use generators::{Regulatory, Subnetwork};
pub use kinetics::Kinetic;

/// Adds this crate's plugins to `registry`.
pub fn register(registry: &mut Registry) -> Result<()> {
    registry.generators.add(Arc::new(Regulatory))?;
    registry.generators.add(Arc::new(Subnetwork))?;
    registry.formats.add(Arc::new(Sif))?;
    registry.formats.add(Arc::new(BoolNet))?;
    registry.formats.add(Arc::new(Sbml))?;
    let functions = Functions::new("genes", "Gene networks", functions::FUNCTIONS)
        .and(functions::cells::FUNCTIONS);
    registry.functions.add(Arc::new(functions))?;
    registry.solvers.add(Arc::new(Kinetic))
}

/// For each gene, the genes that regulate it.
fn regulators(topology: &Topology) -> CompressedRows {
    CompressedRows::group(topology.nodes, topology.edges.iter().map(|&[from, to]| [to, from]))
}

fn gene_names(count: usize) -> Names {
    (1..=count).map(|number| format!("G{number}")).collect()
}
