//! The checks of a simulator of rule models.

use anyhow::{Result, ensure};
use cosym_core::bayes::Refusal;
use cosym_core::registry::Registered;
use cosym_core::rewriting::{Model, Request, Run};
use cosym_core::{Registry, RuleSystem, Seed, Source};
use cosym_studies::summary::Summary;

use super::{Outcomes, built_in, repeats};

const RUNS: u64 = 1000;

/// A right simulator is this many standard errors off about once in 100,000 comparisons.
const MOST_ERRORS: f64 = 4.5;

const POPULATIONS: &str = "
nodes: { A: {}, B: {} }
start: [{ times: 8, create: '(:A)' }]
rules:
  arrive: { create: '(:A)', delay: exponential(2) }
  pair: { when: '(a:A), (b:A)', delete: [a, b], create: '(:B)', delay: exponential(0.05) }
  leave: { when: '(b:B)', delete: b, delay: exponential(0.3) }
observe: { a: '(:A)', b: '(:B)' }";

const GRAPHS: &str = "
nodes: { P: { ties: 0 } }
edges: { knows: P -- P }
start: [{ times: 5, create: '(:P)' }]
rules:
  meet:
    when: (a:P), (b:P)
    unless: (a)-[:knows]-(b)
    create: (a)-[:knows]-(b)
    set: { a.ties: a.ties + 1 }
    delay: exponential(0.1 / (1 + a.ties))
  part: { when: '(:P)-[e:knows]-(:P)', delete: e, delay: 'uniform(1, 3)' }
observe: { ties: '(:P)-[:knows]-(:P)' }";

pub fn check(simulator: &Registered<dyn RuleSystem>, registry: &Registry) -> Outcomes {
    let simulator = &*simulator.plugin;
    let one_run = |seed| Ok(figures(&runs(simulator, POPULATIONS, &[seed])?[0]));
    vec![
        ("same seed, same result", repeats(one_run)),
        ("populations match the built-in simulator's", compare(simulator, POPULATIONS, registry)),
        ("graphs match the built-in simulator's", compare(simulator, GRAPHS, registry)),
    ]
}

fn runs(simulator: &dyn RuleSystem, model: &str, seeds: &[Seed]) -> Result<Vec<Run>> {
    let model = Model::parse(Source::new("the sample model", model))?;
    simulator
        .check(&model)
        .map_err(|error| Refusal::unsupported(&format!("run the sample: {error:#}")))?;
    let runs = simulator.run(&model, &Request::until(5.0), seeds)?;
    let fits = |run: &Run| {
        run.firings.len() == model.rules.len() && run.observables.len() == model.observe.len()
    };
    ensure!(
        runs.len() == seeds.len() && runs.iter().all(fits),
        "its runs do not fit the seeds and the model"
    );
    Ok(runs)
}

/// The firings of each rule, and then the observables.
fn figures(run: &Run) -> Vec<f64> {
    run.firings
        .iter()
        .map(|&count| count as f64)
        .chain(run.observables.iter().map(|value| value.unwrap_or(0.0)))
        .collect()
}

fn compare(simulator: &dyn RuleSystem, model: &str, registry: &Registry) -> Result<()> {
    let seeds: Vec<Seed> = (0..RUNS).map(|run| Seed(1).child(run)).collect();
    let reference = &*built_in(&registry.rule_systems, |_| true)?.plugin;
    let table = |simulator| Ok(runs(simulator, model, &seeds)?.iter().map(figures).collect());
    let [got, expected]: [Result<Vec<Vec<f64>>>; 2] = [simulator, reference].map(table);
    let (got, expected) = (got?, expected?);
    for column in 0..expected[0].len() {
        let [a, b] = [&got, &expected].map(|rows| Summary::of(rows.iter().map(|row| row[column])));
        let is_close =
            (a.mean - b.mean).abs() <= MOST_ERRORS * a.standard_error().hypot(b.standard_error());
        ensure!(is_close, "a mean of {RUNS} runs is {}, but should be about {}", a.mean, b.mean);
    }
    Ok(())
}
