//! Bayesian networks, and the trait of the backends that answer questions about them.

mod backend;
mod compose;
pub mod gaussian;
mod network;
mod query;

pub use backend::{Abilities, Details, InferenceBackend, Refusal};
pub use compose::{Composition, Purpose, WEAK_FAULT_MODE, compose};
pub use network::{BayesNet, Variable, VariableError};
pub use query::{Answer, Explanation, Marginal, Query};
