//! Suites of diagnosis benchmarks.
//!
//! [`plan`] fits a generator to each point of a [`Grid`] and chooses circuits, which gives a
//! [`Manifest`]; [`plan_twins`] gives one of twins, with cases at levels of hardness.
//! [`build`] writes the files of a manifest, and [`grade`] marks a solver's answers.

mod answers;
mod archive;
mod building;
mod calibration;
mod circuit;
mod consistency;
mod grading;
mod hardness;
mod manifest;
mod sequences;
mod trivial;
mod twins;

pub use archive::Archive;
pub use building::{Built, build, build_again};
pub use calibration::{Grid, MOST_MISS, plan, portable_seed};
pub use circuit::benchmark_circuit;
pub use consistency::explains;
pub use grading::{Grades, InstanceMarks, Marks, grade};
pub use hardness::{CasePlan, LEVELS};
pub use manifest::{Faults, Instance, Manifest, Recipe, SuiteSettings};
pub use twins::{TwinGrid, TwinPlan, TwinSuite, plan_twins};
