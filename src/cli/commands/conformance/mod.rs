//! The checks that every plugin should pass. Where it can be, an answer is compared with a built-in one's.

mod backend;
mod format;
mod functions;
mod generator;
mod metrics;
mod plants;
mod simulator;
mod solver;

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use cosym_core::bayes::Refusal;
use cosym_core::library::DEFAULT_LIBRARY;
use cosym_core::parameters::ParameterKind;
use cosym_core::registry::{Listing, Registered, Shelf};
use cosym_core::{
    Document, DocumentKind, Libraries, Options, Origin, Parameter, Plugin, Registry, Seed, System,
    Topology,
};
use serde::Serialize;
use serde_json::Value;

use crate::cli::flags::Common;

/// The outcome of one check of one part.
#[derive(Serialize)]
pub struct Check {
    part: String,
    check: &'static str,
    /// `passed`, `skipped` or `failed`.
    outcome: &'static str,
    detail: String,
}

/// The outcomes for one part, by what was checked.
type Outcomes = Vec<(&'static str, Result<()>)>;

impl Check {
    pub fn failure(&self) -> Option<String> {
        (self.outcome == "failed")
            .then(|| format!("{}, {}: {}", self.part, self.check, self.detail))
    }
}

/// Checks every part that came from `origin`.
pub fn run(registry: &Registry, origin: &Origin) -> Result<Vec<Check>> {
    let mut checks = Vec::new();
    for listing in registry.listings().filter(|listing| listing.origin == origin) {
        let name = listing.info.name.as_str();
        let own = match listing.kind {
            "generator" => generator::check(registry.generators.get(name)?),
            "library" => vec![("valid output", library(registry, name))],
            "backend" => backend::check(registry.backends.get(name)?, registry),
            "simulator" => simulator::check(registry.rule_systems.get(name)?, registry),
            "format" => format::check(registry.formats.get(name)?, registry),
            "solver" => solver::check(registry.solvers.get(name)?, registry),
            "metric_set" => metrics::check(registry.metrics.get(name)?, registry),
            "function_set" => functions::check(registry.functions.get(name)?),
            _ => Vec::new(),
        };
        for (check, outcome) in
            [("declared parameters", declarations(listing))].into_iter().chain(own)
        {
            let (outcome, detail) = match outcome {
                Ok(()) => ("passed", String::new()),
                Err(error) if matches!(error.downcast_ref(), Some(Refusal::Unsupported(_))) => {
                    ("skipped", format!("{error:#}"))
                }
                Err(error) => ("failed", format!("{error:#}")),
            };
            checks.push(Check { part: format!("{} {name}", listing.kind), check, outcome, detail });
        }
    }
    Ok(checks)
}

/// The registry has refused what is malformed. This finds what users could not use.
fn declarations(listing: Listing<'_>) -> Result<()> {
    ensure!(!listing.info.about.is_empty(), "it does not say what it is about");
    for Parameter { name, help, .. } in &listing.info.parameters {
        ensure!(!help.is_empty(), "`{name}` has no help");
        ensure!(
            !Common::has(name),
            "`{name}` is an option of every command, so its flag would never arrive"
        );
    }
    Ok(())
}

fn library(registry: &Registry, name: &str) -> Result<()> {
    let library = registry.library(name)?;
    ensure!(
        library.name == name,
        "the library calls itself `{}`, so netlists would not find it again",
        library.name
    );
    ensure!(library == registry.library(name)?, "it is different each time");
    Ok(())
}

/// A value that suits each parameter that has no default.
fn sample_options(parameters: &[Parameter]) -> Options {
    let sample = |parameter: &Parameter| -> Value {
        let (min, max) = (parameter.min.unwrap_or(f64::MIN), parameter.max.unwrap_or(f64::MAX));
        let usual = if parameter.name == "nodes" { 36.0 } else { 4.0_f64 };
        let number =
            parameter.fit.map_or(usual, |[low, high]| low.midpoint(high)).max(min).min(max);
        match parameter.kind {
            ParameterKind::Bool => false.into(),
            ParameterKind::Integer => number.ceil().into(),
            ParameterKind::Number => number.into(),
            ParameterKind::Text => parameter.choices.first().cloned().unwrap_or_default().into(),
        }
    };
    let required = parameters.iter().filter(|parameter| parameter.is_required());
    Options(required.map(|parameter| (parameter.name.clone(), sample(parameter))).collect())
}

/// A circuit of two inputs and four gates, with paths that part and meet again.
fn sample_system(registry: &Registry, seed: Seed) -> Result<Arc<System>> {
    let wires = vec![[0, 2], [1, 2], [1, 3], [2, 4], [3, 4], [0, 5], [2, 5], [3, 5]];
    let system = cosym_logic::assign(
        "sample",
        &Topology::new(6, wires),
        registry.library(DEFAULT_LIBRARY)?,
        seed,
    )?;
    Document::from(system.with_one_fault_each(seed.child(0))).system()
}

/// Small documents of one kind: the sample circuit in that form, or a plant of each library.
fn sample_documents(kind: DocumentKind, registry: &Registry) -> Result<Vec<Document>> {
    let system = Document::System(sample_system(registry, Seed(1))?);
    Ok(match kind {
        DocumentKind::Topology => vec![Document::Topology(system.topology())],
        DocumentKind::System => vec![system],
        DocumentKind::Network => vec![Document::Network(system.network()?)],
        DocumentKind::Plant => plants::all(registry).map(Document::from).collect(),
        DocumentKind::Rules => Vec::new(),
    })
}

/// The first built-in plugin on a shelf that `suits`, to compare with.
fn built_in<T: ?Sized + Plugin>(
    shelf: &Shelf<T>,
    suits: impl Fn(&T) -> bool,
) -> Result<&Registered<T>> {
    let found = shelf.iter().find(|entry| entry.origin == Origin::BuiltIn && suits(&entry.plugin));
    found.context("no built-in plugin does the same")
}

/// Fails unless `make` gives the same twice, the second time among other calls on other threads.
fn repeats<T: PartialEq + Send>(make: impl Fn(Seed) -> Result<T> + Sync) -> Result<()> {
    use rayon::prelude::*;

    let alone = (0..8).map(|seed| make(Seed(seed))).collect::<Result<Vec<_>>>()?;
    let together =
        (0..8_u64).into_par_iter().map(|seed| make(Seed(seed))).collect::<Result<Vec<_>>>()?;
    ensure!(alone == together, "it gave different results for one seed");
    Ok(())
}
