//! Many runs of a rule model, and their statistics.

mod experiment;
mod settings;
mod statistics;
mod warnings;

pub use experiment::{Experiment, Results};
pub use settings::{Samples, SimulationSettings};
pub use statistics::{EndedRuns, Statistics};
pub(crate) use warnings::drop_unused_parameters;
pub use warnings::warnings;
