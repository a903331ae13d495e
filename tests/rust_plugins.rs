//! Plugins in Rust, built outside the workspace.

mod power;

use crate::common::plugins::{build_crate, cargo_build, rust_examples};
use crate::common::{Folder, number};

/// A folder whose user has installed the example plugins.
fn with_examples() -> Folder {
    let (folder, library) = (Folder::new(), rust_examples());
    let name = library.file_name().unwrap().display();
    folder.write(&format!("data/cosym/plugins/{name}"), std::fs::read(library).unwrap());
    folder
}

fn line(check: &serde_json::Value) -> String {
    ["part", "check", "outcome"].map(|key| check[key].as_str().unwrap().to_owned()).join(": ")
}

#[test]
fn every_example_conforms() {
    let folder = Folder::new();
    let verdict = folder.json(&format!("check {}", folder.bring(rust_examples())));
    insta::assert_snapshot!(
        verdict["checks"].as_array().unwrap().iter().map(line).collect::<Vec<_>>().join("\n")
    );
}

#[test]
fn each_check_of_solvers_metrics_and_functions_can_fail() {
    let folder = Folder::new();
    let file = folder.bring(build_crate("tests/plugins/faulty", "faulty"));
    let outcome = folder.run(&format!("check {file} --json"));
    assert_eq!(outcome.status, Some(1), "{}", outcome.stderr);
    let verdict: serde_json::Value =
        serde_json::from_str(outcome.stdout.lines().next().unwrap()).unwrap();
    let faults =
        verdict["checks"].as_array().unwrap().iter().filter(|it| it["outcome"] != "passed");
    insta::assert_snapshot!(faults.map(line).collect::<Vec<_>>().join("\n"));
}

#[test]
fn a_generator_a_library_a_format_and_a_backend_work_together() {
    let folder = with_examples();
    folder.ok("generate layers --nodes 9 --width 3 --out net.adj");
    folder.ok("convert net.adj net.bench --library voting");
    assert_eq!(folder.json("stats net.bench")["depth"], 2);

    let [ours, theirs] = ["junction-tree", "enumeration"].map(|backend| {
        folder.json(&format!("infer net.bench --evidence 8=no --mpe --backend {backend}"))
    });
    for key in ["log10_probability_of_evidence", "log10_mpe_joint"] {
        assert!((number(&ours[key]) - number(&theirs[key])).abs() < 1e-10, "{key}");
    }
    assert!(
        folder
            .error("infer net.bench --backend enumeration --most-states 10")
            .contains("joint states")
    );
    assert!(folder.write("bad.adj", "a: b\nb c\n").error("stats bad.adj").contains("bad.adj:2"));
}

#[test]
fn a_simulator_runs_a_model_to_its_closed_form() {
    let folder = with_examples();
    folder.write(
        "decay.yaml",
        "nodes: { A: {} }\nstart: [{ times: 100, create: (:A) }]\nobserve: { left: (:A) }\n\
         rules: { decay: { when: (a:A), delete: a, delay: exponential(0.5) } }",
    );
    let left = &folder.json("simulate decay.yaml --time 2 --runs 400 --simulator counts")["observables"]
        ["left"];
    assert!((number(&left["mean"]) - 100.0 / 1_f64.exp()).abs() < 1.0, "{left}");
}

#[test]
fn a_new_plugin_builds_and_loads_and_its_panic_is_an_error() {
    let folder = Folder::new();
    folder.ok("new plugin my-chain");
    let build = || folder.bring(cargo_build(&folder.path("my-chain"), "my_chain"));
    let file = build();
    assert_eq!(folder.json(&format!("generate my-chain --nodes 50 --plugin {file}"))["edges"], 97);
    folder.ok(&format!("check {file}"));
    let twins = folder.json(&format!(
        "twin example:circuits/alu.bench --model my-chain --samples 10 --plugin {file}"
    ));
    assert!((0.0..1.0).contains(&number(&twins["parameter"])));

    let code = folder
        .read("my-chain/src/lib.rs")
        .replace("let mut rng", "assert!(nodes < 7, \"too many\"); let mut rng");
    folder.write("my-chain/src/lib.rs", code);
    let error = folder.error(&format!("generate my-chain --plugin {}", build()));
    assert!(
        error.contains(&file)
            && error.contains("a panic at src/lib.rs:")
            && error.contains("too many"),
        "{error}"
    );
}

#[test]
fn a_solver_takes_the_place_of_the_built_in_one() {
    let folder = with_examples();
    folder.script(
        r#"let heads = hydraulics(read("example:water/valves.inp"), "head", #{ solver: "still" });
        write(heads, out_path("heads.csv"));"#,
    );
    let heads = crate::common::rows(&folder.path("test-out/heads.csv"));
    assert!(
        heads.len() > 2 && heads.iter().all(|row| row["head"].parse() == Ok(60.0)),
        "{heads:?}"
    );
}

#[test]
fn a_metric_is_shown_and_fitted_like_a_built_in_one() {
    let folder = with_examples();
    assert_eq!(folder.write("star.csv", "a,b\na,c\na,d\n").json("stats star.csv")["leaves"], 3);
    // In G(n, m) with mean degree k, n k exp(-k) nodes are leaves.
    let fitted = folder.script(
        r#"sweep(generate("er", #{ nodes: 1000 }), "er", "degree", [2.0], #{ metrics: #{ leaves: 1 }, samples: 40 })[0]"#,
    );
    let leaves = number(&fitted["metrics"]["leaves"]["mean"]);
    assert!((leaves - 2000.0 * (-2_f64).exp()).abs() < 8.0, "{fitted}");
}

#[test]
fn a_function_uses_the_registry_the_job_and_objects_of_its_own() {
    let folder = with_examples();
    let result = folder.script(
        r#"let made = par_map([20, 30], |nodes| survey("ws", "edges", 2, #{ nodes: nodes, degree: 4 }));
        write_survey(made[0], out_path("edges.txt"));
        #{ shown: `${made[0]}`, table: survey_table(made[1]), own: survey_table(survey("layers", "leaves", 1)) }"#,
    );
    assert_eq!(result["shown"], "`edges` of 2 graphs");
    assert_eq!(result["table"], serde_json::json!([{ "edges": 60 }, { "edges": 60 }]));
    assert!(result["own"][0]["leaves"].is_u64());
    assert_eq!(folder.read("test-out/edges.txt"), "40\n40\n");
    assert!(folder.ok("reference").contains("survey_table(survey: Survey) -> Block"));

    let mistakes = [
        (r#"survey("wz", "edges", 1)"#, "did you mean `ws`"),
        (r#"survey("ws", "edges", 1, #{ p: 2 })"#, "from 0 to 1"),
        (r#"survey_table(5)"#, "expected Survey, not int"),
        (r#"write_survey(survey("ws", "edges", 1), "outside.txt")"#, "only in its output folder"),
    ];
    for (script, cause) in mistakes {
        let error = folder.write("s.rhai", script).error("s.rhai");
        assert!(error.contains(cause) && error.contains("s.rhai:1"), "{error}");
    }
}
