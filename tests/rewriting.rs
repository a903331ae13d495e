//! `cosym simulate`, and simulation from scripts.

use cosym_core::Source;
use cosym_core::rewriting::Model;
use cosym_core::yaml::Yaml;
use cosym_testing::{checker, shared};
use serde_json::json;

use crate::common::{Folder, number, repository};

const DECAY: &str = "
parameters: { N: 100, rate: 1 }
nodes: { Atom: {} }
start: [{ times: N, create: (:Atom) }]
rules: { decay: { when: '(a:Atom)', delete: a, delay: exponential(rate) } }
observe: { left: (:Atom) }
";

#[test]
fn runs_count_against_the_limit_on_tasks() {
    let error = Folder::new()
        .error("simulate example:rules/sir.yaml --time 1 --runs 500 --limit tasks=200");
    assert!(error.contains("500 runs is past the limit of 200"), "{error}");
}

#[test]
fn the_result_has_the_promised_fields_and_nothing_is_written() {
    let folder = Folder::new();
    folder.write("decay.yaml", DECAY);
    let result = folder.json("simulate decay.yaml --time 2 --runs 400 --set N=1e3,rate=0.5");
    let left = number(&result["observables"]["left"]["mean"]);
    assert!((left - 1000.0 / std::f64::consts::E).abs() < 3.0, "{left}");
    assert_eq!(
        number(&result["events"]),
        (400.0 * number(&result["firings"]["decay"]["mean"])).round()
    );
    assert!(number(&result["seconds"]["setup"]) > 0.0 && number(&result["seconds"]["solve"]) > 0.0);
    assert!(!folder.path("simulate-out").exists());
    insta::assert_snapshot!(folder.ok("simulate decay.yaml --time 100 --runs 3"));
}

#[test]
fn the_files_are_the_same_for_any_number_of_threads() {
    let folder = Folder::new();
    for jobs in [1, 3] {
        folder.ok(&format!("simulate example:rules/immune.yaml --time 9 --runs 300 --trace 50 --snapshot 2 --jobs {jobs} --out {jobs}"));
    }
    for file in [
        "result.json",
        "series.csv",
        "all_series.csv",
        "runs.csv",
        "trace.csv",
        "snapshot_2.graphml",
        "report.html",
    ] {
        assert_eq!(folder.read(&format!("1/{file}")), folder.read(&format!("3/{file}")), "{file}");
    }
    assert_eq!(folder.read("1/runs.csv").lines().count(), 301);
    assert!(folder.read("1/report.html").matches("<svg").count() >= 12 + 3);
}

#[test]
fn a_generated_graph_is_a_start_and_the_final_graph_has_stats() {
    let folder = Folder::new();
    folder.ok("generate ws --nodes 200 --degree 4 --p 0.1 --out ring.graphml");
    folder.ok("simulate example:rules/sir.yaml --time 5 --start ring.graphml --graph end.graphml --snapshot 1 --snapshot-format dot --out out");
    let stats = folder.json("stats end.graphml");
    assert_eq!((number(&stats["nodes"]), number(&stats["edges"])), (200.0, 400.0));
    assert!(folder.read("out/snapshot_1.dot").contains("Person_199"));
}

#[test]
fn the_epidemic_starts_from_a_list_of_contacts() {
    let Some(contacts) = shared("data/rewriting/peers/contacts-1000.csv") else { return };
    let folder = Folder::new();
    let result = folder.json(&format!(
        "simulate example:rules/sir.yaml --time 0 --start {}",
        folder.bring(contacts)
    ));
    assert_eq!(["S", "I"].map(|name| number(&result["observables"][name]["mean"])), [990.0, 10.0]);
}

#[test]
fn a_sweep_tries_every_combination() {
    let folder = Folder::new();
    folder.write("decay.yaml", DECAY);
    let result = folder.json(
        "simulate decay.yaml --time 1 --runs 200 --sweep N=50,100 --sweep rate=0:1:3 --out out",
    );
    for point in result["sweep"].as_array().unwrap() {
        let expected =
            number(&point["parameters"]["N"]) * (-number(&point["parameters"]["rate"])).exp();
        assert!((number(&point["observables"]["left"]["mean"]) - expected).abs() < 1.5, "{point}");
    }
    assert_eq!(folder.read("out/sweep.csv").lines().count(), 7);
}

#[test]
fn a_script_builds_a_model_and_its_start_graph() {
    let result = Folder::new().script(
        r#"
        let model = rules(#{
            nodes: #{ Site: #{} },
            edges: #{ road: "Site -- Site" },
            rules: #{ fail: #{ when: "(:Site)-[e:road]-(:Site)", delete: "e", delay: "fixed(1)" } },
            observe: #{ a_share: "parts / 3", parts: #{ components: "Site" } },
        });
        let result = simulate(model, #{ time: 2, start: topology(3, [[0, 1], [1, 2]]), graph: true, samples: [0.5, 1] });
        #{ edges: result.graph.edge_count(), share: result.series.observables.a_share.mean, end: result.outcomes[0].reason }
        "#,
    );
    assert_eq!(result, json!({ "edges": 0, "share": [1.0 / 3.0, 1.0], "end": "deadlock" }));
}

#[test]
fn failures_say_what_to_do() {
    let folder = Folder::new();
    folder
        .write("decay.yaml", DECAY)
        .write("broken.yaml", format!("{DECAY}invariants: {{ some: {{ unless: (:Atom) }} }}"));
    folder.write("zeno.yaml", "rules: { spin: { delay: fixed(0) } }");
    let lines = [
        "decay.yaml --set n=3",
        "decay.yaml --set N=many",
        "decay.yaml --set N=1e12",
        "decay.yaml --sweep rate",
        "zeno.yaml",
        "broken.yaml --set N=1 --json",
    ];
    insta::assert_snapshot!(
        lines.map(|line| folder.error(&format!("simulate --time 100 {line}"))).join("\n")
    );
}

#[test]
fn names_stay_text_in_reports_and_tables() {
    let folder = Folder::new();
    folder.write("odd.yaml", DECAY.replace("decay:", "'<script>':").replace("left:", "'=1+1':"));
    folder.ok("simulate odd.yaml --time 1 --out out");
    assert!(!folder.read("out/report.html").contains("<script>"));
    assert!(!folder.read("out/series.csv").contains(",=1+1"));
}

#[test]
fn a_parameter_that_nothing_reads_is_pointed_out() {
    let folder = Folder::new();
    folder.write("decay.yaml", DECAY.replace("rate: 1", "rate: 1, decay: 2"));
    let notes = folder.run("simulate decay.yaml --time 1 --sweep decay=1,2").stderr;
    assert_eq!(
        notes.trim(),
        "note: nothing reads the parameter `decay`, so its value has no effect"
    );
}

#[test]
fn the_schema_takes_every_bundled_model_and_refuses_mistakes() {
    let Some(mut python) = checker("python3", &["-c", "import jsonschema"]) else { return };
    let parse = |text: &[u8]| Yaml::parse(Source::new("model.yaml", text)).unwrap();
    let mut files = crate::common::contents(&repository("examples"));
    files.extend(crate::common::contents(&repository("templates")));
    let mut good = Vec::new();
    for text in files.values().filter(|text| String::from_utf8_lossy(text).contains("\nrules:")) {
        let yaml = parse(text);
        good.extend([yaml.root().value().clone(), Model::read(&yaml).unwrap().to_value()]);
    }
    assert!(good.len() >= 2 * 13);
    let mistakes =
        [("delay: exponential", "delay: poisson"), ("delete", "remove"), ("observe", "see")];
    let bad =
        mistakes.map(|(old, new)| parse(DECAY.replace(old, new).as_bytes()).root().value().clone());
    let folder = Folder::new();
    folder.write("models.json", json!({ "good": good, "bad": bad }).to_string());
    let check = "
import json, jsonschema, sys
schema, models = (json.load(open(path, encoding='utf-8')) for path in sys.argv[1:])
for model in models['good']: jsonschema.validate(model, schema)
assert not any(map(jsonschema.Draft202012Validator(schema).is_valid, models['bad']))";
    let paths = [repository("docs/schemas/rules.schema.json"), folder.path("models.json")];
    assert!(python.args(["-c", check]).args(paths).status().unwrap().success());
}

#[test]
fn every_runs_series_and_its_quantiles_are_written() {
    let folder = Folder::new();
    folder.write("decay.yaml", DECAY);
    let result = folder.json("simulate decay.yaml --time 1 --runs 101 --samples 2 --out out");
    let tidy = folder.read("out/all_series.csv");
    assert!(tidy.starts_with("run,time,observable,value\n1,0.0,left,100.0\n"), "{tidy}");
    let last = tidy.lines().filter_map(|line| line.split_once(",1.0,left,"));
    let mut ends: Vec<f64> = last.map(|(_, value)| value.parse().unwrap()).collect();
    ends.sort_by(f64::total_cmp);
    for (which, rank) in [5, 25, 50, 75, 95].into_iter().enumerate() {
        assert_eq!(
            number(&result["series"]["observables"]["left"]["quantiles"][which][2]),
            ends[rank]
        );
        assert_eq!(number(&result["observables"]["left"]["quantiles"][which]), ends[rank]);
    }
}

#[test]
fn histograms_count_attributes_and_the_sizes_of_components() {
    let folder = Folder::new();
    folder.write(
        "pairs.yaml",
        "nodes: { A: { x: 0.0, tag: a }, B: {} }
edges: { e: A -> B }
start: [{ times: 3, create: '(a:A)-[:e]->(:B), (:B)', set: { a.x: 'if index > 0 { 0.3 } else { 4.9 }' } }]",
    );
    let result = folder.json("simulate pairs.yaml --time 0 --runs 2 --histogram A.x --histogram A.tag --histogram components --out out");
    let filled = |name: &str| -> Vec<_> {
        let bins =
            result["histograms"][name].as_array().unwrap().iter().filter(|bin| bin["count"] != 0);
        bins.map(|bin| format!("{}: {}", bin["label"].as_str().unwrap(), bin["count"])).collect()
    };
    assert_eq!(filled("A.x"), ["0.3 to 0.4: 4", "4.9 to 5: 2"]);
    assert_eq!(filled("A.tag"), ["a: 6"]);
    assert_eq!(filled("components"), ["1: 6", "2: 6"]);
    assert!(folder.read("out/histogram_3.csv").starts_with("components,from,below,count"));
    assert!(folder.error("simulate pairs.yaml --time 0 --histogram A.y").contains("A.x"));
}

#[test]
fn check_and_simulate_name_a_rule_that_will_be_slow() {
    let folder = Folder::new();
    folder.write(
        "slow.yaml",
        DECAY
            .replace("N: 100", "N: 300")
            .replace("(a:Atom)", "(a:Atom), (:Atom)")
            .replace("exponential(rate)", "'gamma(2, rate)'"),
    );
    for line in ["check slow.yaml", "simulate slow.yaml --time 0"] {
        assert!(
            folder
                .run(line)
                .stderr
                .contains("rule `decay` is slow on a large graph: each combination")
        );
    }
}

#[test]
fn the_seasons_the_cells_and_the_rings_run_without_a_note() {
    let folder = Folder::new();
    for (name, time, observable) in
        [("seasons", 100, "peak"), ("cells", 3, "protein"), ("rings", 5, "rings")]
    {
        let line = format!("simulate example:rules/{name}.yaml --time {time}");
        assert_eq!(folder.run(&line).stderr, "");
        assert!(number(&folder.json(&line)["observables"][observable]["mean"]) > 5.0);
    }
}
