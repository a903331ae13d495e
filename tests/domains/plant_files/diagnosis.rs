//! Diagnosis of plants with discrete ports, against an enumeration of all their states.

use std::collections::BTreeMap;
use std::sync::Arc;

use cosym_core::{BayesNet, ComponentLibrary, Document, Options, Seed, Source, Topology};
use cosym_studies::diagnosis::{Diagnosable, Observations, Settings, with_faults};
use cosym_yaml_library::YamlLibrary;
use rand::RngExt;
use rand::seq::IteratorRandom;
use serde_json::{Value, json};

use super::{ADDER, ADDERS, HEATING};
use crate::common::{Folder, number};

type Modes = BTreeMap<String, String>;

/// The sum and the largest of the probabilities of all states that have each set of faults and agree
/// with `seen`, and the prior of those faults.
fn enumerate(network: &BayesNet, seen: &Value) -> BTreeMap<Modes, [f64; 3]> {
    let mut partial = vec![(Vec::<usize>::new(), 1.0)];
    for (name, variable) in network.names().iter().zip(network.variables()) {
        let given = seen["inputs"][name].as_u64().or(seen["outputs"][name].as_u64());
        let mut longer = Vec::new();
        for (states, p) in partial {
            let parents = variable.parents.iter();
            let row = parents.fold(0, |row, &it| row * network.states(it) + states[it as usize]);
            for state in 0..variable.states.len() {
                let p = p * variable.table[row * variable.states.len() + state];
                if p > 0.0 && given.is_none_or(|given| given == state as u64) {
                    longer.push(([&states[..], &[state]].concat(), p));
                }
            }
        }
        partial = longer;
    }
    let mut all = BTreeMap::new();
    for (states, p) in partial {
        let (mut modes, mut prior) = (Modes::new(), 1.0);
        for ((name, variable), state) in network.names().iter().zip(network.variables()).zip(states)
        {
            let Some(component) = name.strip_suffix("_mode") else { continue };
            prior *= variable.table[state];
            if state > 0 {
                modes.insert(component.to_owned(), variable.states[state as u32].to_owned());
            }
        }
        let [sum, largest, _] = all.entry(modes).or_insert([0.0, 0.0, prior]);
        (*sum, *largest) = (*sum + p, p.max(*largest));
    }
    all
}

/// The same for several observations of the same faults.
fn enumerate_together(network: &BayesNet, seen: &[Value]) -> BTreeMap<Modes, [f64; 3]> {
    let mut all = enumerate(network, &seen[0]);
    for more in seen[1..].iter().map(|seen| enumerate(network, seen)) {
        all.retain(|modes, _| more.contains_key(modes));
        for (modes, [sum, largest, prior]) in &mut all {
            *sum *= more[modes][0] / *prior;
            *largest *= more[modes][1] / *prior;
        }
    }
    all
}

fn random_topology(most_inputs: usize, nodes: u32, seed: Seed) -> Topology {
    let (mut rng, mut edges) = (seed.rng(), Vec::new());
    for node in 2..nodes {
        let inputs = rng.random_range(1..=most_inputs);
        edges.extend((0..node).sample(&mut rng, inputs).into_iter().map(|source| [source, node]));
    }
    Topology::new(nodes as usize, edges)
}

#[test]
fn diagnoses_and_probabilities_are_those_of_brute_force() {
    const BEST: usize = 4;
    let registry = cosym::built_in().unwrap();
    let mut checked = 0;
    for (round, seed) in (0..144).map(|round| (round, Seed(round))) {
        let (text, most_inputs, nodes) = [(ADDERS, 4, 6), (HEATING, 2, 4)][round as usize % 2];
        let library = Arc::new(YamlLibrary(Source::new("l.yaml", text)).library().unwrap());
        let topology = random_topology(most_inputs, nodes, seed);
        let plant = registry.solvers.equip(&topology, &library, None, &Options::default(), seed);
        let Ok(plant) = plant else { continue };
        let faults = ["all", "one", "weak"][round as usize % 3];
        let plant = with_faults(Document::from(plant), faults, || seed).unwrap();
        let model = Diagnosable::of(&plant, None).unwrap();
        let Ok(first) = model.inject(1 + round as usize / 6 % 2, seed) else { continue };
        let injected: Modes = serde_json::from_value(first["modes"].clone()).unwrap();
        let mut seen = vec![first];
        for more in 0..round / 12 % 3 {
            seen.push(model.observe(Default::default(), &injected, seed.child(more)).unwrap());
        }
        if round / 36 % 2 == 1 {
            seen[0]["inputs"] = json!({});
        }

        let mut truth = enumerate_together(&plant.network().unwrap(), &seen);
        assert!(truth.contains_key(&injected), "round {round}");
        let objects = seen.iter().map(|it| it.as_object().unwrap().clone()).collect();
        let settings = Settings {
            best: Some(BEST),
            probabilities: true,
            together: true,
            ..Settings::default()
        };
        let found =
            Observations::listed(model, objects).unwrap().diagnose(&registry, &settings, seed);
        let result = &found.unwrap_or_else(|error| panic!("round {round}: {error:#}")).results[0];

        let total: f64 = truth.values().map(|it| it[0]).sum();
        for (component, p) in result["probabilities"].as_object().unwrap() {
            let faulty = truth.iter().filter(|(modes, _)| modes.contains_key(component));
            let expected = faulty.map(|(_, it)| it[0]).sum::<f64>() / total;
            assert!((number(p) - expected).abs() < 1e-9, "round {round}, {component}");
        }
        let merit = |modes: &Modes, weights: &[f64; 3]| match faults {
            "weak" => -(modes.len() as f64),
            _ => weights[1].ln(),
        };
        let diagnoses = result["diagnoses"].as_array().unwrap();
        for diagnosis in diagnoses {
            let modes: Modes = serde_json::from_value(diagnosis["modes"].clone()).unwrap();
            let best = truth.iter().map(|(modes, it)| merit(modes, it)).fold(f64::MIN, f64::max);
            assert!((merit(&modes, &truth[&modes]) - best).abs() < 1e-6, "round {round}");
            assert!((number(&diagnosis["log10_prior"]) - truth[&modes][2].log10()).abs() < 1e-9);
            truth.retain(|other, _| modes.iter().any(|(name, mode)| other.get(name) != Some(mode)));
        }
        assert!(diagnoses.len() == BEST || truth.is_empty(), "round {round}");
        checked += 1;
    }
    assert!(checked >= 100, "{checked}");
}

#[test]
fn one_fault_explains_both_outputs_of_its_component() {
    let folder = Folder::new();
    let seen = json!({ "inputs": { "a": "hi", "b": "lo" }, "outputs": { "h_sum": "lo", "s_count": "two" } });
    folder.write("component-libraries/adders.yaml", ADDERS).write("a.plant", ADDER);
    folder.write("seen.jsonl", seen.to_string());
    let weak = folder.json("diagnose a.plant --observations seen.jsonl --faults weak");
    assert_eq!(weak["results"][0]["diagnosis"], json!(["h"]));
    assert_eq!(weak["results"][0]["minimum_cardinality"], 1);
    let error = folder.error("diagnose a.plant --observations seen.jsonl");
    assert!(error.contains("line 1 of seen.jsonl") && error.contains("--faults weak"), "{error}");
}

#[test]
fn the_commands_take_a_generated_plant() {
    let folder = Folder::new();
    folder.write("component-libraries/heating.yaml", HEATING);
    let made = folder.json("generate ws --nodes 12 --degree 2 --p 0 --library heating");
    let file = made["file"].as_str().unwrap();
    assert!(file.ends_with("ws.plant"), "{file}");
    folder.ok(&format!("inject {file} --cases 3 --count 2 --together --out seen"));
    let found = folder.json(&format!(
        "diagnose {file} --observations seen/observations.jsonl --together --best 2 --probabilities --out found"
    ));
    assert_eq!(found["results"][0]["optimal"], true);
    assert_ne!(found["results"][0]["diagnosis"], json!([]));
    assert!(folder.read("found/report.html").contains("The likeliest suspects"));
}
