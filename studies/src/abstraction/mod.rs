//! Abstraction of a rule model, and the training of its delays, after Bapodra and Heckel,
//! "Abstraction and Training of Stochastic Graph Transformation Systems" (FASE 2013).
//!
//! A [`Projection`] hides node types. An [`Analysis`] of concrete runs gives the targets, the
//! dependencies and first estimates. [`Analysis::train`] sweeps the parameters, learns a [`Network`]
//! and conditions it, round by round, and [`Analysis::validate`] says how well the result holds.

mod analysis;
mod delays;
mod dependencies;
mod laboratory;
mod network;
mod projection;
mod study;
mod sweeps;
mod training;
mod validation;
mod waits;

pub use analysis::Analysis;
pub use delays::DelayStudy;
pub use dependencies::{Dependency, Incidence};
pub use laboratory::Laboratory;
pub use network::{Network, Point, Sweep};
pub use projection::{Choices, Origin, Projection};
pub use study::{Figure, Study};
pub use sweeps::Inference;
pub use training::{Round, Training, TrainingPlan};
pub use validation::{Comparison, Sensitivity, Validation};
pub use waits::Fit;
