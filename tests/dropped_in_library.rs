//! A library that the program has never seen generates and diagnoses.

use crate::common::{Folder, number};
use serde_json::json;

const TRAFFIC: &str = "\
name: traffic
signal: [free, slow, jammed]
healthy: 0.95
components:
  ROAD:   { inputs: [a], output: a }
  MERGE:  { inputs: 2.., fold: 'max(a, b)' }
  BYPASS: { inputs: 2..3, fold: 'min(a, b)', weight: 3 }
faults:
  shut: { output: jammed }
";

const JUNCTION: &str = "INPUT(a)\nINPUT(b)\nOUTPUT(r)\nOUTPUT(y)\nr = ROAD(a)\ny = BYPASS(r, b)\n";

#[test]
fn it_is_found_by_path_in_the_current_folder_and_in_the_users_own() {
    let places = [
        ("elsewhere/t.yaml", "--library elsewhere/t.yaml"),
        ("component-libraries/t.yaml", ""),
        ("data/cosym/component-libraries/t.yml", ""),
    ];
    for (place, flag) in places {
        let folder = Folder::new();
        let seen =
            json!({ "inputs": { "a": "free", "b": 1 }, "outputs": { "r": "jammed", "y": "slow" } });
        folder
            .write(place, TRAFFIC)
            .write("j.bench", JUNCTION)
            .write("seen.jsonl", seen.to_string());
        let found = folder.json(&format!("diagnose j.bench --observations seen.jsonl {flag}"));
        assert_eq!(found["results"][0]["diagnosis"], json!(["r"]), "{place}");
    }
}

#[test]
fn its_network_has_the_probabilities_that_it_declares() {
    let folder = Folder::new();
    folder
        .write("component-libraries/t.yaml", TRAFFIC)
        .write("j.bench", JUNCTION)
        .ok("convert j.bench j.bif");
    let marginals = &folder.json("infer j.bif --evidence r=jammed")["marginals"];
    let expected = 0.05 / (0.05 + 0.95 / 3.0);
    assert!((number(&marginals["r_mode"]["shut"]) - expected).abs() < 1e-12, "{marginals}");
}

#[test]
fn a_generated_system_remembers_it_and_explains_its_own_faults() {
    let folder = Folder::new();
    folder.write("component-libraries/t.yaml", TRAFFIC);
    folder.ok("generate sba --nodes 25 --degree 2.6 --library traffic --out net.bench");
    let found = folder.script(
        r#"
        let system = read("net.bench");
        let seen = inject(system, #{ count: 1 });
        let modes = diagnose(system, seen, #{}).results[0].modes;
        #{ faults: modes.len(), seen: seen.outputs, explained: observe(system, #{ modes: modes, inputs: seen.inputs }).outputs }
        "#,
    );
    assert_eq!((&found["faults"], &found["seen"]), (&json!(1), &found["explained"]));
}

#[test]
fn what_does_not_fit_is_explained() {
    let folder = Folder::new();
    folder
        .write("t.yaml", TRAFFIC.replace("2..,", "2..3,"))
        .write("j.bench", format!("# library: traffic\n{JUNCTION}"));
    let errors = ["generate ws --nodes 20 --degree 8 --p 0 --library t.yaml", "stats j.bench"];
    let errors = errors.map(|line| folder.error(line)).join("\n");
    insta::with_settings!({ filters => vec![("; the choices are .*", "")] }, { insta::assert_snapshot!(errors) });
}

#[test]
fn a_copy_hides_a_library_only_if_its_file_has_that_name() {
    let gates = include_str!("../component-libraries/gates.yaml");
    let frail = gates.replace("healthy: 0.99", "healthy: 0.5");
    let healthy = |folder: &Folder, flags: &str| {
        folder.write("n.bench", "INPUT(a)\nOUTPUT(y)\ny = NOT(a)\n");
        let outcome = folder.run(&format!("infer n.bench --json {flags}"));
        let result: serde_json::Value = serde_json::from_str(&outcome.stdout).unwrap();
        let is_said = outcome.stderr.contains("in place of the bundled `gates`");
        (format!("{:.2}", number(&result["marginals"]["y_mode"]["ok"])), is_said)
    };
    let folder = Folder::new();
    folder.write("component-libraries/frail.yaml", &frail);
    assert_eq!(healthy(&folder, ""), ("0.99".into(), false));
    assert_eq!(healthy(&folder, "--library frail"), ("0.50".into(), false));
    folder.write("component-libraries/gates.yaml", gates);
    assert_eq!(healthy(&folder, ""), ("0.99".into(), false));
    folder.write("component-libraries/gates.yaml", &frail);
    assert_eq!(healthy(&folder, ""), ("0.50".into(), true));
}
