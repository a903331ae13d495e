//! The functions that scripts can call. Each module declares its own with `script_functions`,
//! and Rhai, Python, the error messages and the reference all read that one table.

mod abstraction;
mod convert;
mod declaring;
mod direct;
mod files;
mod fitting;
mod function;
mod graphs;
mod inference;
mod numbers;
mod parallel;
mod plugged_in;
mod portable;
mod reporting;
mod rewriting;
mod suites;

use std::sync::Arc;

use anyhow::{Result, bail};
use cosym_core::Registry;
use cosym_core::function::Signature;
use itertools::Itertools;
use rhai::Engine;

pub(crate) use convert::script_types;
pub(crate) use convert::{FromScript, IntoScript, to_script};
pub(crate) use cosym_core::function::Data;
pub use direct::DirectCalls;
use function::Runnable;
pub(crate) use function::script_functions;
pub(crate) use function::{Body, Call};
pub use portable::Portable;
pub use reporting::rows_of;

/// The host's own functions, by topic.
const TOPICS: &[(&str, &[(Signature, Body)])] = &[
    ("Parameters", declaring::FUNCTIONS),
    ("Files", files::FUNCTIONS),
    ("Topologies and systems", graphs::FUNCTIONS),
    ("Fitting and twins", fitting::FUNCTIONS),
    ("Inference and diagnosis", inference::FUNCTIONS),
    ("Benchmark suites", suites::FUNCTIONS),
    ("Graph rewriting", rewriting::FUNCTIONS),
    ("Abstraction and training", abstraction::FUNCTIONS),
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
    reporting::register_types,
    plugged_in::register_types,
];

/// Every function that scripts can call with these plugins, under its heading.
pub fn topics(registry: &Registry) -> Vec<(String, Vec<Signature>)> {
    let own = TOPICS.iter().map(|(heading, functions)| {
        (heading.to_string(), functions.iter().map(|(signature, _)| signature.clone()).collect())
    });
    let sets = registry.functions.iter();
    own.chain(sets.map(|set| (set.info.about.clone(), set.plugin.signatures().into_owned())))
        .collect()
}

/// The same, without the headings.
pub fn functions(registry: &Registry) -> Vec<Signature> {
    topics(registry).into_iter().flat_map(|(_, functions)| functions).collect()
}

/// Checks that no two functions have one name, as one of them could never be called.
pub(crate) fn check_names(registry: &Registry) -> Result<()> {
    match functions(registry).iter().map(|function| &function.name).duplicates().next() {
        Some(name) => bail!("there is already a script function called `{name}`"),
        None => Ok(()),
    }
}

/// Every function that scripts can call with these plugins, with the way to run it.
fn table(registry: &Registry) -> impl Iterator<Item = (Signature, Runnable)> {
    let own = TOPICS.iter().flat_map(|(_, functions)| *functions);
    own.map(|(signature, body)| (signature.clone(), Arc::new(*body) as Runnable))
        .chain(registry.functions.iter().flat_map(|set| plugged_in::functions(&set.plugin)))
}

pub(crate) fn register(engine: &mut Engine, registry: &Registry) {
    TYPES.iter().for_each(|register| register(engine));
    table(registry).for_each(|(signature, body)| function::register(engine, &signature, body));
}
