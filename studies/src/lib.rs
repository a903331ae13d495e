//! What cosym works out through the traits of its plugins. It names none of them, and knows nothing
//! of Rhai.

pub mod abstraction;
pub mod degrees;
pub mod diagnosis;
pub mod evidence;
pub mod fit;
mod job;
pub mod json;
pub mod metrics;
pub mod observations;
pub mod plant_formats;
pub mod samples;
pub mod simulation;
pub mod suite;
pub mod summary;

use std::sync::Arc;

use anyhow::Result;
use cosym_core::Registry;

pub use job::{DirectJob, seed_stream};

/// Adds the metrics that hold in any domain to `registry`.
pub fn register(registry: &mut Registry) -> Result<()> {
    registry.metrics.add(Arc::new(metrics::Structure))?;
    registry.metrics.add(Arc::new(metrics::Work))
}
