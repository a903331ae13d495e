//! Many runs of a rule model, and their statistics.

mod experiment;
mod histogram;
mod settings;
mod statistics;
mod warnings;

pub use experiment::{Experiment, Results};
pub use histogram::{Bin, Histogram, Tally};
pub use settings::{Samples, SimulationSettings};
pub use statistics::{EndedRuns, QUANTILES, Statistics, quantiles};
pub(crate) use warnings::drop_unused_parameters;
pub use warnings::{outside_validation, warnings};
