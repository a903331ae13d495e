//! The simulator as its users see it: a model in, runs or a message out.

mod cliffs;
mod counting;
mod further;
mod language;
mod leaps;
mod meaning;
mod mistakes;
mod references;

use anyhow::Result;
use cosym_core::rewriting::{Model, Request, Run, find};
use cosym_core::{Seed, Source};
use cosym_sgts::{Method, Sgts};
use cosym_studies::simulation::{Experiment, Results, Statistics};

fn parse(text: &str) -> Result<Model> {
    Model::parse(Source::new("model.yaml", text))
}

fn perform_by(
    method: Method,
    model: &Model,
    request: &Request,
    runs: usize,
    kept: usize,
) -> Result<Results> {
    Experiment { kept, ..Experiment::new(model, request, runs, Seed(1)) }
        .perform(&Sgts::of(method), "")
}

/// On the graph, whose short cuts most of these small models are written to reach.
fn perform(model: &Model, request: &Request, runs: usize, kept: usize) -> Result<Results> {
    perform_by(Method::Graph, model, request, runs, kept)
}

fn perform_by_default(
    model: &Model,
    request: &Request,
    runs: usize,
    kept: usize,
) -> Result<Results> {
    perform_by(Method::default(), model, request, runs, kept)
}

fn statistics_by_default(text: &str, until: f64, runs: usize) -> Statistics {
    perform_by_default(&parse(text).unwrap(), &Request::until(until), runs, 0).unwrap().statistics
}

/// One run, with its trace.
fn run(text: &str, until: f64) -> Run {
    let request = Request { trace: 1000, ..Request::until(until) };
    perform(&parse(text).unwrap(), &request, 1, 1).unwrap().runs.remove(0)
}

/// The observables at the end of one run.
fn observed(text: &str, until: f64) -> Vec<f64> {
    run(text, until).observables.into_iter().flatten().collect()
}

fn statistics(text: &str, until: f64, runs: usize) -> Statistics {
    perform(&parse(text).unwrap(), &Request::until(until), runs, 0).unwrap().statistics
}

/// The mean firings of a rule must be within four standard errors of `expected`.
#[track_caller]
fn assert_fires(statistics: &Statistics, rule: &str, expected: f64) {
    let estimate = find(&statistics.firings, rule).unwrap().estimate();
    assert!(
        (estimate.value - expected).abs() <= 4.0 * estimate.error,
        "{estimate:?} for {expected}"
    );
}

/// The same for the means of the observables, in order.
#[track_caller]
fn assert_observes(statistics: &Statistics, expected: &[f64]) {
    assert_eq!(statistics.observables.len(), expected.len());
    for (observable, expected) in statistics.observables.iter().zip(expected) {
        let estimate = observable.value.estimate();
        assert!(
            (estimate.value - expected).abs() <= 4.0 * estimate.error + 1e-7,
            "{}: {estimate:?} for {expected}",
            observable.name
        );
    }
}
