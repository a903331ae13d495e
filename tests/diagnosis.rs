//! `diagnose` and `inject`, against reference answers, brute force and another solver.

use cosym_core::bayes::{Purpose, Refusal, compose};
use cosym_core::diagnosis::{Case, Failure, log10_prior};
use cosym_core::system::FaultModel;
use cosym_core::{Options, Registry, Seed, files};
use cosym_logic::{explains, inject};
use cosym_studies::observations::read_observations;
use cosym_testing::bayes::{distance, enumerate, random_library, random_query, random_system};
use cosym_testing::diagnosis::{all_diagnoses, random_case, rank};
use cosym_testing::{checker, shared};
use cosym_yaml_library::YamlLibrary;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::common::{Folder, number};

/// Two outputs that share the gate `shared`.
const FORK: &str = "INPUT(a)\nINPUT(b)\nOUTPUT(x)\nOUTPUT(y)\nshared = AND(a, b)\nx = NOT(shared)\ny = BUF(shared)\n";

fn registry() -> Registry {
    let mut registry = Registry::default();
    cosym_junction_tree::register(&mut registry).unwrap();
    cosym_maxsat::register(&mut registry).unwrap();
    cosym_netlist_formats::register(&mut registry).unwrap();
    let gates = files::load(&crate::common::repository("component-libraries/gates.yaml")).unwrap();
    registry.libraries.add(std::sync::Arc::new(YamlLibrary(gates))).unwrap();
    registry
}

fn results(found: &Value) -> &[Value] {
    found["results"].as_array().unwrap()
}

#[test]
fn inference_on_random_systems_equals_enumeration_of_the_unsplit_network() {
    let registry = registry();
    for seed in (0..300).map(Seed) {
        let system = random_system(random_library(true, seed).into(), 3, seed.child(0));
        let [whole, split] = [Purpose::Export, Purpose::Inference]
            .map(|to| compose(&system, to, 1).unwrap().network);
        let query = random_query(&whole, seed.child(1));
        let found = registry.backends.infer(
            None,
            &split,
            std::slice::from_ref(&query),
            &Options::default(),
            seed,
        );
        match (found, enumerate(&whole, &query)) {
            (Ok((_, found)), Some(right)) => {
                assert!(distance(&found[0], &right) < 1e-12, "{seed:?}")
            }
            (found, right) => assert!(found.is_err() && right.is_none(), "{seed:?}"),
        }
    }
}

#[test]
fn the_exact_backends_agree_on_random_systems() {
    let registry = registry();
    for seed in (0..1000).map(Seed) {
        let system = random_system(
            random_library(false, seed).into(),
            1 + seed.0 as usize % 16,
            seed.child(0),
        );
        let case = [random_case(&system, seed.child(1))];
        let [first, second] = ["junction-tree", "maxsat"].map(|name| {
            let found =
                registry.backends.diagnose(Some(name), &system, &case, &Options::default(), seed);
            found
                .map(|mut found| found.remove(0).1.diagnoses.remove(0))
                .map_err(|e| e.downcast::<Refusal>().unwrap())
        });
        assert_eq!(first.as_ref().err(), second.as_ref().err(), "{seed:?}");
        if let (Ok(first), Ok(second)) = (first, second) {
            assert!((rank(&system, &first) - rank(&system, &second)).abs() < 1e-7, "{seed:?}");
            let explains_all =
                |faults| case[0].observations.iter().all(|seen| explains(&system, faults, seen));
            assert!(explains_all(&first) && explains_all(&second), "{seed:?}");
        }
    }
}

#[test]
fn fault_probabilities_are_shares_of_the_diagnoses_that_simulation_accepts() {
    let (registry, mut checked) = (registry(), 0);
    for seed in (0..200).map(Seed) {
        let system = random_system(random_library(false, seed).into(), 5, seed.child(0));
        let case = Case { probabilities: true, ..random_case(&system, seed.child(1)) };
        let inputs_are_seen =
            case.observations.iter().all(|seen| seen.0.get(2).is_some_and(|third| third.0 == 2));
        let all = all_diagnoses(&system, &case);
        if system.faults == FaultModel::Weak || !inputs_are_seen || all.is_empty() {
            continue;
        }
        let found =
            registry.backends.diagnose(None, &system, &[case], &Options::default(), seed).unwrap();
        let weight = |faults: &Vec<Failure>| 10_f64.powf(log10_prior(&system, faults));
        for (node, p) in (0..).zip(found[0].1.probabilities.as_ref().unwrap()) {
            let with_it =
                all.iter().filter(|faults| faults.iter().any(|failure| failure.node == node));
            let share = with_it.map(weight).sum::<f64>() / all.iter().map(weight).sum::<f64>();
            assert!((p - share).abs() < 1e-12, "{seed:?}");
        }
        checked += 1;
    }
    assert!(checked > 50, "{checked}");
}

#[test]
fn every_reference_cardinality_is_matched_by_a_diagnosis_that_simulation_accepts() {
    let (Some(circuits), Some(data)) = (shared("data/circuits/iscas85"), shared("data/diagnosis"))
    else {
        return;
    };
    let (folder, registry) = (Folder::new(), registry());
    let both = ["observations.jsonl", "observations-many-faults.jsonl"]
        .map(|file| folder.read(&folder.bring(data.join(file))));
    folder.write("all.jsonl", both.concat());
    let (mut matched, mut new) = (0, Vec::new());
    for path in circuits.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let found = folder.json(&format!(
            "diagnose {} --observations all.jsonl --faults weak",
            folder.bring(&path)
        ));
        let system = (*registry.read(&path).unwrap().system().unwrap()).clone().with_weak_faults();
        let records =
            read_observations(&files::load(&folder.path("all.jsonl")).unwrap(), &system).unwrap();
        for (result, record) in results(&found).iter().zip_eq(&records) {
            let failure = |name: &Value| Failure {
                node: system.names.find(name.as_str().unwrap()).unwrap(),
                fault: None,
            };
            let diagnosis =
                result["diagnosis"].as_array().unwrap().iter().map(failure).collect_vec();
            assert!(explains(&system, &diagnosis, &record.observation), "line {}", record.line);
            assert_eq!(result["minimum_cardinality"], diagnosis.len());
            match record.fields["minimum_cardinality"].as_u64() {
                Some(expected) => matched += usize::from(diagnosis.len() as u64 == expected),
                None => new.push(diagnosis.len()),
            }
        }
    }
    assert_eq!((matched, new), (86, vec![6, 9, 10, 9]));
}

#[test]
fn a_time_limit_gives_the_best_so_far_and_a_lower_bound() {
    let (Some(circuit), Some(hard)) = (
        shared("data/circuits/iscas85/c6288.bench"),
        shared("data/diagnosis/observations-many-faults.jsonl"),
    ) else {
        return;
    };
    let folder = Folder::new();
    let (circuit, hard) = (folder.bring(circuit), folder.bring(hard));
    let line = format!(
        "diagnose {circuit} --observations {hard} --faults weak --backend maxsat --time-limit 0.2"
    );
    for (result, least) in results(&folder.json(&line)).iter().zip_eq([9.0, 10.0, 9.0]) {
        assert_eq!(
            (&result["optimal"], &result["minimum_cardinality"]),
            (&json!(false), &Value::Null)
        );
        let size = result["diagnosis"].as_array().unwrap().len() as f64;
        assert!(
            (1.0..least).contains(&number(&result["lower_bound"])) && size >= least,
            "{result}"
        );
    }
}

#[test]
fn several_observations_get_a_diagnosis_where_no_proof_is_in_reach() {
    let Some(path) = shared("data/circuits/iscas85/c1908.bench") else { return };
    let registry = registry();
    let system = registry.read(&path).unwrap().system().unwrap();
    let observations = inject(&system, 5, 30, Seed(1)).unwrap().observations;
    let cases = [Case { observations, best: 1, probabilities: false, patience: None }];
    let options = Options::default().with("time_limit", 4);
    let found = registry.backends.diagnose(Some("maxsat"), &system, &cases, &options, Seed(1));
    let diagnosis = &found.unwrap()[0].1.diagnoses[0];
    assert!(cases[0].observations.iter().all(|seen| explains(&system, diagnosis, seen)));
}

#[test]
fn another_solver_finds_the_same_optimum_in_the_wcnf() {
    const COST: &str =
        "import sys; from pysat.examples.rc2 import RC2; from pysat.formula import WCNF
for path in sys.argv[1:]:
    solver = RC2(WCNF(from_file=path)); solver.compute(); print(solver.cost)";
    let Some(mut python) = checker("python3", &["-c", "import pysat"]) else { return };
    let folder = Folder::new();
    folder.ok(
        "inject example:circuits/alu.bench --count 12 --cases 4 --faults weak --file seen.jsonl",
    );
    let found = folder.json("diagnose example:circuits/alu.bench --observations seen.jsonl --faults weak --wcnf --out it");
    folder.ok("diagnose example:circuits/alu.bench --observations seen.jsonl --faults weak --wcnf --wcnf-form classic --out old");
    let files = [(1, "it"), (2, "it"), (3, "old"), (4, "old")];
    let files = files.map(|(line, form)| folder.path(format!("{form}/alu-{line}.wcnf")));
    let starts = |file: &str| {
        let text = folder.read(file);
        ["\nh ", "\np wcnf "].map(|start| text.contains(start))
    };
    assert_eq!([starts("it/alu-1.wcnf"), starts("old/alu-1.wcnf")], [[true, false], [false, true]]);
    let costs =
        String::from_utf8(python.args(["-c", COST]).args(files).output().unwrap().stdout).unwrap();
    assert_eq!(
        costs.lines().collect_vec(),
        results(&found).iter().map(|r| r["minimum_cardinality"].to_string()).collect_vec()
    );
}

#[test]
fn observations_that_share_a_line_are_numbered_in_order() {
    let folder = Folder::new();
    folder.ok("inject example:circuits/alu.bench --cases 3 --file lines.jsonl");
    folder.write("list.json", format!("[{}]", folder.read("lines.jsonl").lines().join(", ")));
    let [lines, list] = ["lines.jsonl", "list.json"].map(|file| {
        let line = format!(
            "diagnose example:circuits/alu.bench --observations {file} --wcnf --out of-{file}"
        );
        let found = folder.json(&line)["results"].take();
        (found, [1, 2, 3].map(|number| folder.read(&format!("of-{file}/alu-{number}.wcnf"))))
    });
    assert_eq!(list, lines);
}

#[test]
fn people_get_the_k_best_with_probabilities_and_a_report() {
    let folder = Folder::new();
    folder
        .write("fork.bench", FORK)
        .write("seen.jsonl", r#"{"inputs": {"a": 1, "b": "1"}, "outputs": {"x": true, "y": 0}}"#);
    insta::assert_snapshot!(folder.ok("diagnose fork.bench --observations seen.jsonl --best 3 --faults weak --probabilities --out it"));
    assert!(folder.read("it/report.html").contains("<svg"));
}

#[test]
fn observations_taken_together_tell_faults_apart() {
    let folder = Folder::new();
    let seen = |a, x, y| json!({"inputs": {"a": a, "b": 1}, "outputs": {"x": x, "y": y}});
    for (second, mode) in [(seen(0, 1, 0), "stuck_at_0"), (seen(0, 0, 1), "invert")] {
        folder
            .write("fork.bench", FORK)
            .write("seen.jsonl", format!("{}\r\n\r\n{second}", seen(1, 1, 0)));
        for backend in ["maxsat", "junction-tree", "sampling"] {
            let found = folder.json(&format!(
                "diagnose fork.bench --observations seen.jsonl --together --backend {backend}"
            ));
            assert_eq!(
                results(&found).iter().map(|result| &result["modes"]).collect_vec(),
                [&json!({"shared": mode})]
            );
            assert_eq!(
                (&found["backend"], &found["results"][0]["optimal"]),
                (&json!(backend), &json!(backend != "sampling"))
            );
        }
    }
}

#[test]
fn a_flip_flop_is_an_input_on_one_side_and_an_output_on_the_other() {
    let folder = Folder::new();
    folder
        .write("toggle.bench", "q = DFF(d)\nd = NOT(q)\n")
        .ok("inject toggle.bench --file seen.jsonl");
    let seen: Value = serde_json::from_str(&folder.read("seen.jsonl")).unwrap();
    assert!(
        seen["inputs"]["q"].is_number() && seen["inputs"]["q"] == seen["outputs"]["d"],
        "{seen}"
    );
    assert_eq!(
        folder.json("diagnose toggle.bench --observations seen.jsonl")["results"][0]["diagnosis"],
        json!(["d"])
    );
}

#[test]
fn a_sequence_shows_a_stuck_flip_flop_that_is_never_seen() {
    let folder = Folder::new();
    // With `q1` stuck at 1, the counter goes 2, 3, 6, 7, 10, 11, and takes the last for 9.
    let tick = |at| json!({"inputs": {"run": 1, "clear": 0}, "outputs": {"nine": at % 6 == 5, "odd": at % 2}});
    folder.write("seen.jsonl", (0..14).map(tick).join("\n"));
    let line = "diagnose example:circuits/counter.bench --observations seen.jsonl --sequence";
    let found = folder.json(&format!("{line} --best 3 --advise"));
    let [result] = results(&found) else { panic!("{found}") };
    let listed = result["diagnoses"].as_array().unwrap().iter().map(|it| &it["modes"]);
    assert!({ listed }.contains(&json!({"q1": "stuck_at_1"})), "{result}");
    assert!(result["optimal"] == true && result["advice"]["probe"]["line"].is_number(), "{result}");
    assert!(
        folder.error(&format!("{line} --backend sampling")).contains("cannot diagnose a sequence")
    );
}

#[test]
fn a_suite_of_sequences_is_built_diagnosed_and_scored() {
    let folder = Folder::new();
    let made = folder
        .json("suite example:circuits/counter.bench --sequence --ticks 30 --cases 4 --scales 2");
    let name = made["instances"][0]["name"].as_str().unwrap();
    let answer = |case| {
        let files = format!(
            "suite-out/{name}/{name}.bench --observations suite-out/{name}/case_{case}.jsonl"
        );
        let result = folder.json(&format!("diagnose {files} --sequence"))["results"][0].take();
        json!({"circuit": name, "case": case, "diagnosis": result["diagnosis"]})
    };
    folder.write("mine.jsonl", (1..=4).map(answer).join("\n"));
    folder.write("none.jsonl", json!({"circuit": name, "case": 1, "diagnosis": []}).to_string());
    let [mine, none] =
        ["mine", "none"].map(|it| folder.json(&format!("score suite-out {it}.jsonl")));
    assert_eq!([&mine["smallest"], &none["answered"], &none["consistent"]], [1.0, 0.25, 0.0]);
    assert_eq!(
        folder.json("suite --manifest suite-out/manifest.json --out again")["verified"],
        true
    );
}

#[test]
fn advised_probes_halve_a_chain_and_an_advised_input_tells_its_faults_apart() {
    let folder = Folder::new();
    let gates = (1..=16).map(|gate| format!("w{gate} = BUF(w{})\n", gate - 1)).join("");
    folder.write("chain.bench", format!("INPUT(w0)\nOUTPUT(w16)\n{gates}"));
    // The eleventh is stuck at 0.
    let mut seen = json!({"inputs": {"w0": 1}, "outputs": {"w16": 0}});
    let advise = |seen: &Value| {
        folder.write("seen.jsonl", seen.to_string());
        folder.json("diagnose chain.bench --observations seen.jsonl --advise")["results"][0].take()
    };
    for left in [16, 8, 4, 2] {
        let result = advise(&seen);
        assert_eq!(result["groups"][0].as_array().unwrap().len(), left);
        assert_eq!(result["advice"]["probe"]["bits"], 1.0);
        let wire = result["advice"]["probe"]["wire"].as_str().unwrap();
        seen["outputs"][wire] = json!(wire[1..].parse::<u32>().unwrap() < 11);
    }
    let result = advise(&seen);
    assert_eq!([&result["groups"], &result["advice"]["probe"]], [&json!([["w11"]]), &Value::Null]);
    assert_eq!(result["advice"]["test"], json!({"inputs": {"w0": 0}, "bits": 1.0}));
}

#[test]
fn several_observations_get_a_weak_diagnosis_if_there_is_no_time_for_another() {
    let folder = Folder::new();
    folder.ok("inject example:circuits/multiplier.bench --count 30 --cases 20 --together --file seen.jsonl");
    let found = folder.json("diagnose example:circuits/multiplier.bench --observations seen.jsonl --together --time-limit 0");
    let result = &results(&found)[0];
    assert_eq!([&result["faults"], &result["optimal"]], [&json!("weak"), &json!(false)]);
    assert!(result["modes"].as_object().unwrap().values().dedup().eq(["faulty"]), "{result}");
}

#[test]
fn a_fault_that_shows_is_found_where_nearly_all_are_hidden() {
    let folder = Folder::new();
    let dead = (0..20_000).map(|gate| format!("dead{gate} = NOT(a)\n")).join("");
    folder.write("deaf.bench", format!("INPUT(a)\nOUTPUT(y)\ny = BUF(a)\n{dead}"));
    folder.ok("inject deaf.bench --count 2 --file seen.jsonl");
    assert_eq!(
        folder.json("diagnose deaf.bench --observations seen.jsonl")["results"][0]["diagnosis"],
        json!(["y"])
    );
}

#[test]
fn a_new_library_with_three_values_and_a_noisy_part_is_diagnosed() {
    let folder = Folder::new();
    folder.write(
        "tanks.yaml",
        "name: tanks\nsignal: [dry, half, full]\nhealthy: 0.99\nfaults: { burst: { output: dry } }\ncomponents:
  LEAST: { inputs: 2.., fold: \"min(a, b)\" }
  GAUGE: { inputs: [a], table: [[1, 0, 0], [0, 0.9, 0.1], [0, 0.1, 0.9]], faults: [] }\n",
    );
    folder.write("plant.bench", "INPUT(a)\nINPUT(b)\nOUTPUT(g)\nm = LEAST(a, b)\ng = GAUGE(m)\n");
    let seen = |g: Value| json!({"inputs": {"a": "full", "b": 2}, "outputs": {"g": g}});
    folder.write("seen.jsonl", format!("{}\n{}\n", seen(json!("DRY")), seen(json!(1))));
    let found = folder.json("diagnose plant.bench --observations seen.jsonl --library tanks.yaml");
    assert_eq!(found["backend"], "junction-tree");
    assert_eq!(
        results(&found).iter().map(|result| &result["modes"]).collect_vec(),
        [&json!({"m": "burst"}), &json!({})]
    );
}

#[test]
fn bad_observations_are_errors_that_name_the_line() {
    let folder = Folder::new();
    folder.write("fork.bench", FORK);
    let good = r#"{"inputs": {"a": 1}, "outputs": {"x": 1}}"#;
    let bad = [
        r#"{"inputs": {"a": 2}, "outputs": {}}"#,
        r#"{"inputs": {"a": 1}, "outputs": {"sahred": 1}}"#,
        r#"{"inputs": {"a": 1}, "outputs": {"a": 0}}"#,
        r#"{"inputs": {"a": 1}, "ouputs": {"x": 0}}"#,
        r#"{"inputs": {"a": 1}"#,
    ];
    let error = |text: String, flags| {
        folder
            .write("seen.jsonl", text)
            .error(&format!("diagnose fork.bench --observations seen.jsonl {flags}"))
    };
    let mut errors = bad.map(|line| error(format!("{good}\n{line}"), "")).to_vec();
    errors.push(error(json!({"circuit": "c17", "inputs": {}}).to_string(), ""));
    let gates =
        std::fs::read_to_string(crate::common::repository("component-libraries/gates.yaml"))
            .unwrap();
    folder.write("perfect.yaml", gates.replace("0.99", "1"));
    errors.push(error(
        format!("{good}\n{}", json!({"inputs": {}, "outputs": {"x": 1, "y": 1}})),
        "--library perfect.yaml",
    ));
    insta::assert_snapshot!(errors.concat());
}
