//! Statistics that other simulators, or exact solutions, give.

use std::fs;
use std::path::Path;

use cosym_core::rewriting::{Model, Request, find};
use cosym_core::{Topology, files};
use cosym_studies::summary::Moments;
use cosym_testing::shared;
use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::{perform, perform_by_default};

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap()
}

fn entries(value: &Value) -> &Map<String, Value> {
    value.as_object().unwrap()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

/// Two sample means must be within four standard errors of their difference.
#[track_caller]
fn assert_agrees(name: &str, ours: &Moments, mean: &Value, sd: &Value, runs: &Value) {
    let error = ours.estimate().error.hypot(number(sd) / number(runs).sqrt());
    assert!((ours.mean() - number(mean)).abs() < 4.0 * error, "{name}: {} for {mean}", ours.mean());
}

#[test]
fn the_examples_agree_with_a_brute_force_simulator() {
    let Some(folder) = shared("data/rule-examples") else { return };
    for name in ["hive", "friends"] {
        let model =
            Model::parse(files::load(&folder.join(format!("{name}.yaml"))).unwrap()).unwrap();
        let expected: Value = read(&folder.join(format!("{name}.expected.json"))).parse().unwrap();
        let ours = perform(&model, &Request::until(number(&expected["until"])), 20_000, 0)
            .unwrap()
            .statistics;
        for (key, ours) in [("observables", &ours.observables), ("firings", &ours.firings)] {
            for (name, theirs) in entries(&expected[key]) {
                let ours = find(ours, name).unwrap();
                assert_agrees(name, ours, &theirs["mean"], &theirs["sd"], &expected["runs"]);
                assert!((ours.sd() / number(&theirs["sd"]) - 1.0).abs() < 0.15, "{name}");
            }
        }
    }
}

#[test]
fn the_benchmark_models_agree_with_nfsim_kasim_rebop_and_eon() {
    let Some(folder) = shared("data/rewriting/peers") else { return };
    let contacts = read(&folder.join("contacts-1000.csv"));
    let edges = contacts
        .lines()
        .skip(1)
        .map(|line| line.split(',').map(|end| end.parse().unwrap()).collect_array().unwrap());
    let contacts = Topology::new(1000, edges.collect());
    let oracle = read(&folder.join("oracle.jsonl"));
    let lines = oracle.lines().map(|line| line.parse::<Value>().unwrap()).collect_vec();
    for lines in lines.chunk_by(|a, b| a["model"] == b["model"]) {
        let name = lines[0]["model"].as_str().unwrap();
        let path =
            Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../examples/rules/{name}.yaml"));
        let model = Model::parse(files::load(&path).unwrap()).unwrap();
        let start = name.starts_with("sir").then(|| contacts.clone().into());
        let ours = perform(
            &model,
            &Request { start, ..Request::until(number(&lines[0]["time"])) },
            1500,
            0,
        )
        .unwrap();
        for line in lines {
            for (observable, mean) in entries(&line["mean"]) {
                let ours = find(&ours.statistics.observables, observable).unwrap();
                assert_agrees(observable, ours, mean, &line["sd"][observable], &line["runs"]);
            }
        }
    }
}

/// A case of the suite, with a lone node for each molecule.
fn reaction_model(case: &Value) -> Model {
    let molecules = |counts: &Value| -> Vec<String> {
        entries(counts)
            .iter()
            .flat_map(|(species, count)| vec![species.clone(); number(count) as usize])
            .collect()
    };
    let create = |species: &String, count: &Value| json!({ "times": count, "create": format!("(:{species})") });
    let rule = |reaction: &Value| {
        let reactants = molecules(&reaction["reactants"]);
        let when = reactants
            .iter()
            .enumerate()
            .map(|(i, species)| format!("(m{i}:{species})"))
            .reduce(|a, b| a + ", " + &b);
        json!({
            "when": when,
            "delete": (0..reactants.len()).map(|i| format!("m{i}")).collect_vec(),
            "create": molecules(&reaction["products"]).iter().map(|species| format!("(:{species})")).collect_vec(),
            "delay": format!("exponential({})", reaction["rate_per_injective_match"]),
        })
    };
    let intervention = |event: &Value| {
        let reset = |(species, count)| {
            [json!({ "when": format!("(m:{species})"), "delete": "m" }), create(species, count)]
        };
        let (steps, when) =
            (entries(&event["set"]).iter().flat_map(reset).collect_vec(), &event["when"]);
        match when["species"].as_str() {
            Some(species) => {
                json!({ "whenever": format!("{species} > {}", when["greater_than"]), "do": steps })
            }
            None => json!({ "at": event["at_time"], "do": steps }),
        }
    };
    let (species, list) =
        (entries(&case["species"]), |key: &str| case[key].as_array().unwrap().iter());
    Model::from_value(json!({
        "nodes": species.keys().map(|name| (name, json!({}))).collect::<Value>(),
        "start": species.iter().map(|(name, count)| create(name, count)).collect_vec(),
        "rules": list("reactions").map(|reaction| (reaction["name"].as_str().unwrap(), rule(reaction))).collect::<Value>(),
        "observe": species.keys().map(|name| (name, format!("(:{name})"))).collect::<Value>(),
        "interventions": list("events").map(|event| ("reset", intervention(event))).collect::<Value>(),
    }))
    .unwrap()
}

fn column(path: &Path, name: &str) -> Vec<f64> {
    let text = read(path);
    let place =
        text.lines().next().unwrap().split(',').position(|heading| heading.trim() == name).unwrap();
    text.lines()
        .skip(1)
        .filter_map(|line| line.split(',').nth(place)?.trim().parse().ok())
        .collect()
}

#[test]
fn the_discrete_stochastic_model_test_suite_passes() {
    let Some(folder) = shared("data/rewriting/dsmts") else { return };
    let suite: Value = read(&folder.join("cases.json")).parse().unwrap();
    for case in suite["cases"].as_array().unwrap() {
        let id = case["id"].as_str().unwrap();
        // These have tens of thousands of events in a run.
        let runs =
            if ["001-05", "002-04"].iter().any(|long| id.ends_with(long)) { 1000 } else { 10_000 };
        let request =
            Request { samples: (0..=50).map(f64::from).collect(), ..Request::until(50.0) };
        let (ours, n) = (
            perform_by_default(&reaction_model(case), &request, runs, 0).unwrap().statistics,
            runs as f64,
        );
        for (place, species) in entries(&case["species"]).keys().enumerate() {
            let [means, sds] = ["mean", "sd"]
                .map(|key| column(&folder.join(case[key].as_str().unwrap()), species));
            for (time, (row, (mu, sigma))) in
                ours.series.iter().zip_eq(means.into_iter().zip(sds)).enumerate()
            {
                let (offset, variance) =
                    (row[place].mean() - mu, row[place].sd().powi(2) * (n - 1.0) / n);
                let z = n.sqrt() * offset / sigma;
                let y = (n / 2.0).sqrt() * ((variance + offset * offset) / (sigma * sigma) - 1.0);
                let passes = if sigma == 0.0 {
                    offset == 0.0 && variance == 0.0
                } else {
                    z.abs() < 4.5 && (y.abs() < 6.0 || id.ends_with("001-03"))
                };
                assert!(passes, "{id}, {species} at {time}: Z = {z}, Y = {y}");
            }
        }
    }
}
