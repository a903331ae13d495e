//! The functions that scripts can call. Each module declares its own with [`script_functions`],
//! and Rhai, the error messages and the reference all read that one table.

mod abstraction;
mod biology;
mod convert;
mod declaring;
mod files;
mod fitting;
mod fluid;
mod function;
mod graphs;
mod inference;
mod numbers;
mod parallel;
mod portable;
mod reporting;
mod rewriting;
mod suites;

use rhai::Engine;

pub(crate) use convert::script_types;
pub use convert::{Data, FromScript, IntoScript, to_script};
pub(crate) use function::script_functions;
pub use function::{Argument, Call, Function};
pub use reporting::rows_of;

/// The functions by topic.
pub const TOPICS: &[(&str, &[Function])] = &[
    ("Parameters", declaring::FUNCTIONS),
    ("Files", files::FUNCTIONS),
    ("Topologies and systems", graphs::FUNCTIONS),
    ("Fitting and twins", fitting::FUNCTIONS),
    ("Inference and diagnosis", inference::FUNCTIONS),
    ("Benchmark suites", suites::FUNCTIONS),
    ("Graph rewriting", rewriting::FUNCTIONS),
    ("Abstraction and training", abstraction::FUNCTIONS),
    ("Water networks", fluid::FUNCTIONS),
    ("Gene networks", biology::FUNCTIONS),
    ("Parallel work", parallel::FUNCTIONS),
    ("Numbers", numbers::FUNCTIONS),
    ("Tables, plots and reports", reporting::FUNCTIONS),
];

/// What each module with types of its own declares through [`script_types`].
const TYPES: &[fn(&mut Engine)] = &[
    declaring::register_types,
    graphs::register_types,
    inference::register_types,
    rewriting::register_types,
    fluid::register_types,
    biology::register_types,
    reporting::register_types,
];

pub fn functions() -> impl Iterator<Item = &'static Function> + Clone {
    TOPICS.iter().flat_map(|(_, functions)| *functions)
}

pub fn register(engine: &mut Engine) {
    TYPES.iter().for_each(|register| register(engine));
    functions().for_each(|function| function.register(engine));
}
