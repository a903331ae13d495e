//! The file formats of netlists, for cosym: `.bench`, BLIF, structural Verilog and AIGER.
//!
//! ```
//! use std::sync::Arc;
//!
//! use cosym_core::library::{Behaviour, Component};
//! use cosym_core::{FileFormat, Libraries, Library, Source};
//! use cosym_netlist_formats::{Bench, Verilog};
//!
//! // A reader takes its components from a `Registry`, or from any other `Libraries`.
//! struct Only(Arc<Library>);
//! impl Libraries for Only {
//!     fn library(&self, _: &str) -> anyhow::Result<Arc<Library>> {
//!         Ok(self.0.clone())
//!     }
//!     fn names(&self) -> Vec<String> {
//!         Vec::new()
//!     }
//! }
//! let (name, behaviour) = ("NOT".to_owned(), Behaviour::Function(vec![1, 0]));
//! let gate = Component { name, min_inputs: 1, max_inputs: Some(1), behaviour, weight: 1.0, faults: vec![] };
//! let signal = vec!["0".to_owned(), "1".to_owned()];
//! let library = Library { signal, healthy: 0.99, components: vec![gate], ..Library::default() };
//!
//! let source = Source::new("inverter.bench", "INPUT(a)\nOUTPUT(y)\ny = NOT(a)");
//! let mut verilog = Vec::new();
//! Verilog.write(&Bench.read(&source, &Only(library.into()))?, &mut verilog)?;
//! assert!(String::from_utf8(verilog)?.contains("not (y, a);"));
//! # Ok::<(), anyhow::Error>(())
//! ```

mod aiger;
mod bench;
mod blif;
mod builder;
mod cover;
mod flatten;
mod gate;
mod listing;
mod merge;
mod module;
mod plain;
mod scaffolding;
mod verilog;

use std::sync::Arc;

use anyhow::Result;
use cosym_core::Registry;

pub use aiger::Aiger;
pub use bench::Bench;
pub use blif::Blif;
pub use verilog::Verilog;

/// Adds this crate's plugins to `registry`.
pub fn register(registry: &mut Registry) -> Result<()> {
    registry.formats.add(Arc::new(Bench))?;
    registry.formats.add(Arc::new(Blif))?;
    registry.formats.add(Arc::new(Verilog))?;
    registry.formats.add(Arc::new(Aiger::Binary))?;
    registry.formats.add(Arc::new(Aiger::Ascii))
}
