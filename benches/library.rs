//! Times a few jobs through the library, to compare with the same jobs in `functions.rhai`.

use std::hint::black_box;
use std::sync::Arc;
use std::time::Instant;

use cosym::abstraction::{AbstractionPlan, Choices, abstract_rules};
use cosym::fit::Profile;
use cosym::function::{Call, ScriptValue};
use cosym::rewriting::{Experiment, Model, Request, SimulationSettings};
use cosym::serde_json::{Value, from_value, json};
use cosym::{
    DirectJob, Document, Libraries, Options, Registry, Result, Seed, bundled, seed_stream,
};

/// Prints the least time of `work`, which is repeated for as long as `functions.rhai` repeats it.
fn time<T>(name: &str, size: usize, work: impl Fn(Seed) -> Result<T>) -> Result<()> {
    let (whole, mut least) = (Instant::now(), f64::INFINITY);
    for seed in (0..).take_while(|&seed| seed == 0 || whole.elapsed().as_secs_f64() < 0.1) {
        let clock = Instant::now();
        black_box(work(Seed(seed))?);
        least = least.min(clock.elapsed().as_secs_f64());
    }
    println!("{}", json!({ "name": name, "size": size, "seconds": least }));
    Ok(())
}

fn main() -> Result<()> {
    let job = DirectJob::new(Arc::new(cosym::built_in()?));
    graphs_and_rules(&job.registry)?;
    twins(&job.registry)?;
    abstraction(&job.registry)?;
    leaks_and_cells(&job)
}

fn graphs_and_rules(registry: &Registry) -> Result<()> {
    let (ws, gates) = (registry.generators.get("ws")?, registry.library("gates")?);
    let simulator = &*registry.rule_systems.get("sgts")?.plugin;
    let mut epidemic = Model::parse(bundled::load("example:rules/sir_general.yaml")?)?;
    for size in [1000, 100_000] {
        let options = Options::default().with("nodes", size);
        time("generate ws", size, |seed| ws.generate(&options, seed))?;
        let graph = ws.generate(&options, Seed(1))?;
        time("assign", size, |seed| cosym_logic::assign("", &graph, gates.clone(), seed))?;
        epidemic.set_from_text(&format!("N={size}"))?;
        let runs = |seed| Experiment::new(&epidemic, &Request::until(20.0), 1, seed);
        time("simulate", size, |seed| runs(seed).perform(simulator, ""))?;
    }
    Ok(())
}

fn twins(registry: &Registry) -> Result<()> {
    let source = bundled::load("example:circuits/alu.bench")?;
    let alu = registry.formats.get("bench")?.plugin.read(&source, registry)?;
    let twin = |original: &Document, scale: f64, seed: Seed| {
        let profile = Profile::of_best(registry, None, original, Options::default(), seed)?;
        profile.twin(registry, scale, seed)
    };
    for size in [100, 1000] {
        let circuit = twin(&alu, size as f64 / alu.topology().nodes as f64, Seed(1))?;
        time("twin of a circuit", size, |seed| twin(&circuit, 1.0, seed))?;
    }
    Ok(())
}

fn abstraction(registry: &Registry) -> Result<()> {
    let choices: Choices = from_value(json!({ "hide": ["Bearing", "Spare"] }))?;
    let plan: AbstractionPlan =
        from_value(json!({ "goal": 0.1, "plan": { "budget": 500 }, "validation_runs": 100 }))?;
    let settings = SimulationSettings::until(30.0);
    let mut workshop = Model::parse(bundled::load("example:rules/workshop.yaml")?)?.to_value();
    workshop["stop"] = json!({});
    for size in [4, 400] {
        workshop["start"][0]["times"] = json!(size);
        workshop["parameters"]["delivery"] = json!(0.9 * size as f64 / 4.0);
        let model = Model::from_value(workshop.clone())?;
        time("abstract_rules", size, |seed| {
            abstract_rules(registry, &model, &choices, &settings, &plan, seed_stream(seed))
        })?;
    }
    Ok(())
}

/// Calls the script function of a plugin, with a model and then data.
fn call(job: &DirectJob, name: &str, first: &ScriptValue, rest: &[Value]) -> Result<ScriptValue> {
    let mut sets = job.registry.functions.iter().map(|it| &it.plugin);
    let set = sets.find(|set| set.signatures().iter().any(|it| it.name == name)).expect(name);
    let arguments = [first.clone()].into_iter().chain(rest.iter().cloned().map(ScriptValue::Data));
    Call::seeded(job, Seed(1), |call| set.call(name, arguments.collect(), call))
}

fn leaks_and_cells(job: &DirectJob) -> Result<()> {
    let town = call(job, "water_network", &ScriptValue::Data(json!(50)), &[])?;
    let folder = tempfile::tempdir()?;
    for days in [8, 300] {
        let data = [json!(folder.path()), json!({ "days": days, "leaks": 3 })];
        time("write_leak_data", days, |_| call(job, "write_leak_data", &town, &data))?;
        let readings = [json!(folder.path().join("readings.csv"))];
        time("find_leaks", days, |_| call(job, "find_leaks", &town, &readings))?;
    }
    let options = Options::default().with("nodes", 100);
    let wiring = job.registry.generators.get("regulatory")?.generate(&options, Seed(1))?;
    let genes = call(job, "gene_network", &ScriptValue::Model(wiring.into()), &[])?;
    for cells in [30, 3000] {
        let settings = [json!({ "cells": cells })];
        time("single_cells", cells, |_| call(job, "single_cells", &genes, &settings))?;
    }
    Ok(())
}
