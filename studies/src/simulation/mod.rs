//! Many runs of a rule model, and their statistics.

mod experiment;
mod statistics;
mod warnings;

pub use experiment::{Experiment, Results};
pub use statistics::{Outcome, Statistics};
pub(crate) use warnings::drop_unused_parameters;
pub use warnings::warnings;
