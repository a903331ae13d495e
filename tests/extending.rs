//! The tools for people who extend cosym with scripts and files: `new`, `check`, `repl` and more.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::common::{Folder, number, repository};

const RING: &str = r#"//! A ring with chords.
fn parameters() {
    [flag("nodes", 30, "nodes", #{ min: 3 }), flag("chords", 0.2, "chords a node", #{ fit: [0, 1] })]
}
fn generator(options) {
    let edges = [];
    for node in 1..options.nodes {
        edges.push([node - 1, node]);
        if node > 1 && random() < options.chords { edges.push([random_below(node - 1), node]) }
    }
    topology(options.nodes, edges)
}
"#;

#[test]
fn what_new_makes_passes_check_and_runs() {
    let folder = Folder::new();
    for (line, file) in [
        ("new script study", "study.rhai"),
        ("new script mine --from circuits", "mine.rhai"),
        ("new library roads", "roads.yaml"),
        ("new rules rumour", "rumour.yaml"),
    ] {
        let advice = folder.ok(line);
        assert_eq!(folder.json(&format!("check {file}"))["warnings"], serde_json::json!([]));
        folder.ok(advice.trim_end().rsplit("cosym ").next().unwrap());
        assert!(folder.error(line).contains("exists already"));
    }
    assert_eq!(
        folder.json("mine.rhai --samples 5 --twins 1")["fit"],
        folder.json("circuits --samples 5 --twins 1")["fit"]
    );
}

#[test]
fn check_shows_the_line_and_runs_nothing() {
    let folder = Folder::new();
    folder.write("fine.rhai", "throw 1;").ok("check fine.rhai");
    let files = [
        ("a.rhai", "let a = 1;\nlet b = c;"),
        ("b.yaml", "signal: [a, b]\ncomponents: { X: { inputs: [i], output: i + 1 } }"),
        ("c.yaml", "nodes: { A: {} }\nrules: { r: { when: (a:B), delay: fixed(1) } }"),
        ("d.bench", "INPUT(a)\ny = NOT(b)"),
    ];
    for (file, text) in files {
        let error = folder.write(file, text).error(&format!("check {file}"));
        assert!(error.contains(&format!("{file}:2:")), "{error}");
    }
}

#[test]
fn check_finds_calls_imports_and_parameters_that_cannot_work() {
    let folder = Folder::new();
    folder.write("helper.rhai", "fn half(x) { x / 2 }");
    let scripts = [
        "if args.json { print(genrate(\"ws\")) }",
        "fn never_called() { generate() }",
        "import \"helpers\" as helper;",
        "import \"helper\" as helper; helper::half(1, 2)",
        "fn parameters() { [flag(\"trials\", 3, \"\")] } args.trails.abs()",
        "[1].psuh(2); #{ own: || 1 }.own();",
    ];
    let said = scripts.map(|text| folder.write("a.rhai", text).run("check a.rhai"));
    assert_eq!(said.each_ref().map(|it| it.status.unwrap()), [1, 1, 1, 1, 0, 0]);
    let here = folder.path("").canonicalize().unwrap().display().to_string();
    insta::assert_snapshot!(said.map(|it| it.stderr.replace(&here, ".")).join("\n"));
}

#[test]
fn slips_of_newcomers_get_a_next_step() {
    let folder = Folder::new();
    let scripts = [
        "generate(\"ws\", {nodes: 10})",
        "print('hello')",
        "# a comment",
        "plot(#{ x: [1, 2] })",
        "table([#{ a: 1 }])[0]",
    ];
    let of_scripts = scripts.map(|text| folder.write("mine.rhai", text).error("mine.rhai"));
    let lines = [
        "mine",
        "stats example:alu.bench",
        "stats example:rules/sir.yaml",
        "inject example:water/valves.inp",
        "generate ws --out a.inp",
        "generate ws --alpha 2",
        "twin example:circuits/alu.bench --p 0.3",
        "generate triangle",
    ];
    let of_lines = lines.map(|line| folder.run(line).stderr.replace("\n\n", "\n"));
    insta::assert_snapshot!([&of_scripts[..], &of_lines].concat().join("\n"));
    assert_eq!(folder.ok("help twin"), folder.ok("twin --help"));
}

#[test]
fn bundled_files_can_be_listed_and_copied_out() {
    let folder = Folder::new();
    assert!(folder.ok("examples").contains("example:rules/sir.yaml"));
    let original = std::fs::read_to_string(repository("examples/rules/sir.yaml")).unwrap();
    assert_eq!(folder.ok("examples rules/sir.yaml"), original);
}

#[test]
fn every_bundled_script_and_library_passes_check() {
    let folder = Folder::new();
    for files in ["scripts", "component-libraries"].map(|name| repository(name).read_dir().unwrap())
    {
        for path in files.map(|entry| entry.unwrap().path()).filter(|path| path.is_file()) {
            let name = folder.bring(path);
            assert_eq!(
                folder.json(&format!("check {name}"))["warnings"],
                serde_json::json!([]),
                "{name}"
            );
        }
    }
}

#[test]
fn a_generator_in_rhai_is_fitted_like_any_other() {
    let folder = Folder::new();
    folder.write("ring.rhai", RING).ok("check ring.rhai");
    folder.ok("generate ring --nodes 102 --chords 0.4 --plugin ring.rhai --out real.csv");
    let chords = number(&folder.json("stats real.csv")["edges"]) - 101.0;

    folder.write("scripts/ring.rhai", RING);
    let fitted = folder.script(
        "fit(read(\"real.csv\"), \"ring\", #{ metrics: #{ edges: 1 }, samples: 40 }).options",
    );
    assert!((number(&fitted["chords"]) - chords / 100.0).abs() < 0.02, "{fitted}");
    assert!(folder.json("twin real.csv --model ring --count 1 --samples 5")["parameter"].is_f64());
}

#[test]
fn a_broken_generator_in_the_current_folder_stops_no_other_command() {
    let folder = Folder::new();
    assert!(
        folder
            .write("scripts/bad.rhai", "fn generator(options) {")
            .ok("plugins")
            .contains("bad.rhai")
    );
    assert!(folder.error("generate bad").contains("bad.rhai:1"));
}

#[test]
fn the_repl_keeps_variables_and_functions_and_survives_errors() {
    let folder = Folder::new();
    let mut repl = folder
        .command("repl")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let entries = "let ring = generate(\"ws\", #{ nodes: 10, p: 0 });\nfn twice(x) {\n2 * x\n}\noops\ntwice(ring.edge_count())\nring\n";
    repl.stdin.take().unwrap().write_all(entries.as_bytes()).unwrap();
    let output = repl.wait_with_output().unwrap();
    let said =
        String::from_utf8(output.stdout).unwrap().replace("cosym> ", "").replace("  ...> ", "");
    assert_eq!(said.trim_end(), "40\na topology of 10 nodes");
    assert!(output.status.success() && String::from_utf8(output.stderr).unwrap().contains("oops"));
}

#[cfg(unix)]
#[test]
fn an_endless_loop_stops_on_ctrl_c() {
    let folder = Folder::new();
    folder.write("s.rhai", "print(\"running\"); loop { try { loop {} } catch {} }");
    let mut script =
        folder.command("s.rhai").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    BufReader::new(script.stdout.take().unwrap()).lines().next();
    crate::common::signal("INT", script.id());
    assert_eq!(script.wait().unwrap().code(), Some(130));
}

#[test]
fn completions_know_commands_flags_and_plugins() {
    let completions = Folder::new().write("scripts/ring.rhai", RING).ok("completions bash");
    assert!(["circuits", "--alpha", " ring"].iter().all(|word| completions.contains(word)));
}

#[test]
fn the_reference_in_the_docs_is_the_current_one() {
    let folder = Folder::new();
    let page = std::fs::read_to_string(repository("docs/functions.md")).unwrap();
    assert!(page == folder.ok("reference"), "run: cargo run -- reference > docs/functions.md");
    assert!(
        folder.ok("reference definitions").contains("fn stats(model: Model, names: Array) -> ?;")
    );
}

#[test]
fn a_generated_system_is_written_in_a_format_that_holds_it() {
    let file = |line| Folder::new().json(&format!("generate {line} --nodes 30"))["file"].clone();
    assert_eq!(file("mesh --library fluid"), "generate-out/mesh.inp");
    assert_eq!(file("regulatory --library genes"), "generate-out/regulatory.xml");
}
