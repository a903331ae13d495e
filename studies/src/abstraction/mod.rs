//! Abstraction of a rule model, and the training of its delays, after Bapodra and Heckel,
//! "Abstraction and Training of Stochastic Graph Transformation Systems" (FASE 2013).
//!
//! A [`Projection`] hides node types. An [`Analysis`] of concrete runs gives the targets, the
//! dependencies and first estimates. [`Analysis::train`] sweeps the parameters, learns a [`Network`]
//! and conditions it, round by round, and [`Analysis::validate`] says how well the result holds.
//! [`abstract_rules`] takes all these steps.
//!
//! With a tolerance it searches instead: `learning` makes models that keep only stages of the hidden
//! state, `search` takes the fastest that holds, and `comparison` gives the [`Verdict`].

mod advice;
mod analysis;
mod comparison;
mod delays;
mod dependencies;
mod laboratory;
mod learning;
mod network;
mod precision;
mod projection;
mod ranges;
mod reference;
mod refining;
mod search;
mod sensitivity;
mod sweeps;
mod training;
mod validation;
mod verdict;
mod waits;

pub use advice::{Advice, RuleEvents, Suggestion, suggest_hiding};
pub use analysis::Analysis;
pub use comparison::{Comparison, Conclusion, Course, Finding, Verdict};
pub use delays::MeasuredDelays;
pub use dependencies::{Dependency, Incidence};
pub use laboratory::Laboratory;
pub use network::{Measurement, Network, Sweep};
pub use precision::{Figure, Precision};
pub use projection::{Choices, Origin, Projection};
pub use ranges::{Range, Setting};
pub use refining::{Abstraction, AbstractionPlan, RefinementStep, abstract_rules};
pub use sensitivity::Sensitivity;
pub use sweeps::Inference;
pub use training::{Round, Training, TrainingPlan};
pub use validation::{ValidatedSetting, Validation};
pub use waits::DelayFit;
