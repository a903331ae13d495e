//! Benchmark suites, their grading, and the circuit that wears out.

mod common;

use common::{Folder, number};
use serde_json::{Value, json};

const SUITE: &str = "suite --sizes 40,80 --complexities 3,4 --cases 3 --samples 8";

fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_suite_meets_its_targets_and_its_manifest_builds_it_again() {
    let folder = Folder::new();
    let made = folder.json(&format!("{SUITE} --seed 5 --jobs 1"));
    assert_eq!(made["instances"].as_array().unwrap().len(), 4);
    for instance in made["instances"].as_array().unwrap() {
        let name = instance["name"].as_str().unwrap();
        let measured = folder.json(&format!("stats suite-out/{name}/{name}.bench"));
        assert_eq!(measured["nodes"], instance["nodes"]);
        let [inputs, outputs, depth, dead] =
            ["inputs", "outputs", "depth", "dead_share"].map(|metric| number(&measured[metric]));
        assert!(inputs >= 10.0 && outputs >= 8.0 && depth <= 25.0 && dead <= 0.05, "{measured}");
        assert!((number(&measured["complexity"]) - number(&instance["target"])).abs() <= 0.5);
    }
    folder.ok("infer suite-out/n40_c3_1/n40_c3_1.bif");

    let manifest = folder.read("suite-out/manifest.json");
    folder.write("copy.json", &manifest).ok("suite --manifest copy.json --jobs 3 --out again");
    for file in
        ["manifest.json", "reference.jsonl", "n80_c4_1/n80_c4_1.bif", "n80_c4_1/observations.jsonl"]
    {
        assert_eq!(
            folder.read(&format!("again/{file}")),
            folder.read(&format!("suite-out/{file}"))
        );
    }
    folder.write("copy.json", manifest.replacen(&made["instances"][0]["seed"].to_string(), "1", 1));
    assert!(
        folder
            .error("suite --manifest copy.json --out third")
            .contains("not as the manifest has it")
    );
}

#[test]
fn answers_are_graded_by_what_they_explain() {
    let folder = Folder::new();
    folder.ok(SUITE);
    let reference = folder.json("score suite-out suite-out/reference.jsonl");
    assert_eq!(
        ["answered", "consistent", "smallest"].map(|mark| number(&reference[mark])),
        [1.0; 3]
    );

    let seen = lines(&folder.read("suite-out/n40_c3_1/observations.jsonl"));
    let bench = folder.read("suite-out/n40_c3_1/n40_c3_1.bench");
    let gates = bench.lines().filter_map(|line| Some(line.split_once(" = ")?.0));
    let gates: Vec<_> = gates.filter(|name| !name.contains("__part")).collect();
    let answers = [seen[0]["injected"].clone(), json!(gates), json!([])];
    let answers =
        answers.map(|names| json!({"circuit": "n40_c3_1.bench", "diagnosis": names}).to_string());
    let graded = folder
        .write("a.jsonl", answers.join("\r\n"))
        .json("score suite-out/manifest.json a.jsonl --out marks");
    let marks = ["answered", "consistent", "smallest", "exact", "recall"];
    assert_eq!(marks.map(|mark| (number(&graded[mark]) * 12.0).round()), [3.0, 2.0, 1.0, 1.0, 2.0]);

    for (answer, cause) in [
        (r#"{"circuit": "c17", "diagnosis": []}"#, "must name an instance"),
        (r#"{"circuit": "n40_c3_1", "line": 4, "diagnosis": []}"#, "from 1 to 3"),
        (r#"{"circuit": "n40_c3_1", "diagnosis": ["x"]}"#, "`x`"),
        ("{", "a JSON object"),
    ] {
        let error = folder.write("a.jsonl", format!("\n{answer}")).error("score suite-out a.jsonl");
        assert!(error.contains("a.jsonl:2") && error.contains(cause), "{error}");
    }
}

#[test]
fn a_worn_circuit_needs_no_more_suspects_than_it_has_faults() {
    let result = Folder::new().json("degrade --time 24 --inspections 4 --set breaking=0");
    let counts = |key: &str| -> Vec<usize> {
        let inspections = result["inspections"].as_array().unwrap();
        inspections.iter().map(|seen| seen[key].as_array().unwrap().len()).collect()
    };
    let (faulty, blamed) = (counts("faulty"), counts("diagnosis"));
    assert!(faulty[0] == 0 && faulty.is_sorted() && counts("right")[4] > 0, "{result}");
    assert!(blamed.iter().zip(&faulty).all(|(blamed, faulty)| blamed <= faulty), "{result}");
}
