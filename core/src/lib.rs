//! What cosym and its plugins share: the types, the traits, the registry, the expression language
//! and the C interface. It is all that a plugin's author needs.
//!
//! The core names no plugin and knows nothing of Rhai.

pub mod abi;
pub mod bayes;
pub mod compressed_rows;
pub mod context;
pub mod diagnosis;
pub mod document;
pub mod expression;
pub mod files;
pub mod format;
pub mod function;
pub mod generator;
pub mod library;
pub mod limits;
pub mod memory;
pub mod metric;
pub mod names;
pub mod order;
pub mod parameters;
pub mod plugin;
pub mod progress;
pub mod random;
pub mod registry;
pub mod rewriting;
pub mod solver;
pub mod source;
#[doc(hidden)]
pub mod sources;
pub mod suggest;
pub mod system;
pub mod tasks;
pub mod topology;
pub mod yaml;

pub use anyhow::{Error, Result, anyhow, bail, ensure};
pub use {rand, serde_json};

pub use bayes::{BayesNet, InferenceBackend};
pub use compressed_rows::CompressedRows;
pub use context::Context;
pub use document::{Document, DocumentKind};
pub use format::FileFormat;
pub use function::FunctionSet;
pub use generator::TopologyGenerator;
pub use library::{ComponentLibrary, Libraries, Library};
pub use metric::{Metric, MetricSet};
pub use names::Names;
pub use parameters::{Options, Parameter};
pub use plugin::{Plugin, PluginInfo};
pub use random::{Rng, Seed};
pub use registry::{Origin, Registry};
pub use rewriting::RuleSystem;
pub use solver::{Plant, Solver};
pub use source::Source;
pub use system::System;
pub use topology::Topology;
