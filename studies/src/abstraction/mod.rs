//! Abstraction of a rule model, and the training of its delays, after Bapodra and Heckel,
//! "Abstraction and Training of Stochastic Graph Transformation Systems" (FASE 2013).
//!
//! A [`Projection`] hides node types. An [`Analysis`] of concrete runs gives the targets, the
//! dependencies and first estimates. [`Analysis::train`] sweeps the parameters, learns a [`Network`]
//! and conditions it, round by round, and [`Analysis::validate`] says how well the result holds.
//! [`abstract_rules`] takes all these steps, and refines the projection until the result holds.

mod analysis;
mod delays;
mod dependencies;
mod laboratory;
mod network;
mod precision;
mod projection;
mod refining;
mod sweeps;
mod training;
mod validation;
mod verdict;
mod waits;

pub use analysis::Analysis;
pub use delays::MeasuredDelays;
pub use dependencies::{Dependency, Incidence};
pub use laboratory::Laboratory;
pub use network::{Measurement, Network, Sweep};
pub use precision::{Figure, Precision};
pub use projection::{Choices, Origin, Projection};
pub use refining::{Abstraction, AbstractionPlan, RefinementStep, abstract_rules};
pub use sweeps::Inference;
pub use training::{Round, Training, TrainingPlan};
pub use validation::{Comparison, Sensitivity, Validation};
pub use waits::DelayFit;
