//! Graph file formats: edge lists, GraphML and DOT.
//!
//! ```
//! use cosym_core::{FileFormat, Registry, Source};
//! use cosym_graph_formats::{Dot, EdgeList};
//!
//! let source = Source::new("genes.csv", "regulator;target;sign\nlacI;lacZ;-\n");
//! let graph = EdgeList::Csv.read(&source, &Registry::default())?;
//! let mut drawing = Vec::new();
//! Dot.write(&graph, &mut drawing)?;
//! assert!(String::from_utf8(drawing)?.contains(r#""lacI" -> "lacZ" ["arrowhead"="tee""#));
//! # Ok::<(), anyhow::Error>(())
//! ```

mod dot;
mod edge_list;
mod graphml;

use std::sync::Arc;

use anyhow::Result;
use cosym_core::Registry;

pub use dot::Dot;
pub use edge_list::EdgeList;
pub use graphml::GraphMl;

/// Adds this crate's plugins to `registry`.
pub fn register(registry: &mut Registry) -> Result<()> {
    registry.formats.add(Arc::new(EdgeList::Csv))?;
    registry.formats.add(Arc::new(EdgeList::Tsv))?;
    registry.formats.add(Arc::new(GraphMl))?;
    registry.formats.add(Arc::new(Dot))
}
