//! `infer`, `sample` and the network formats, against reference answers and other programs.

use std::path::PathBuf;

use cosym_testing::{checker, shared};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::common::{Folder, number, repository};

const PUMP: &str = "example:networks/pump.bif";

/// The largest difference between the marginals in `expected` and those in `found`.
fn largest_error(found: &Value, expected: &Value) -> f64 {
    let entries = |map: &Value| map.as_object().unwrap().clone();
    let errors = entries(&expected["marginals"]).into_iter().flat_map(|(variable, states)| {
        let error = move |(state, p): (String, Value)| {
            number(&found["marginals"][&variable][state]) - number(&p)
        };
        entries(&states).into_iter().map(error)
    });
    errors.map(f64::abs).max_by(f64::total_cmp).unwrap()
}

/// Brings a reference network and its answers, and gives the network's file and the answers.
fn reference(folder: &Folder, name: &str) -> Option<(String, Value)> {
    let data = shared("data/bayes")?;
    let files = [format!("{name}.bif"), format!("{name}.bif.gz")].map(|file| data.join(file));
    let answers = folder.read(&folder.bring(data.join(format!("expected/{name}.json"))));
    Some((
        folder.bring(files.iter().find(|file| file.exists())?),
        serde_json::from_str(&answers).unwrap(),
    ))
}

#[test]
fn every_reference_network_gets_its_expected_answers() {
    let (folder, Some(answers)) = (Folder::new(), shared("data/bayes/expected")) else { return };
    let paths: Vec<PathBuf> =
        answers.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(paths.len(), 19);
    for name in paths.iter().map(|path| cosym_core::files::stem(path)) {
        let (file, expected) = reference(&folder, name).unwrap();
        let found = folder.json(&format!("infer {file} --evidence {name}.json --mpe"));
        assert!(largest_error(&found, &expected) < 1e-10, "{name}");
        for key in ["log10_probability_of_evidence", "log10_mpe_joint"] {
            assert!((number(&found[key]) - number(&expected[key])).abs() < 1e-10, "{name} {key}");
        }
        let count = |map: &Value| map.as_object().unwrap().len();
        assert_eq!(
            count(&found["marginals"]) + count(&expected["evidence"]),
            expected["variables"]
        );
    }
}

#[test]
fn the_search_finds_the_least_tables_known() {
    let folder = Folder::new();
    for (name, optimal) in [("barley", 17_140_796.0), ("mildew", 3_400_464.0)] {
        let Some((file, _)) = reference(&folder, name) else { return };
        let total =
            number(&folder.json(&format!("infer {file} --cost --search full"))["total_table"]);
        assert!((1.0..1.05).contains(&(total / optimal)), "{name}: {total}");
    }
}

#[test]
fn every_dialect_is_read_as_its_source_says() {
    let (folder, Some(dialects)) = (Folder::new(), shared("data/bayes/dialects")) else { return };
    dialects.read_dir().unwrap().for_each(|entry| drop(folder.bring(entry.unwrap().path())));
    for (file, variables, arcs) in [
        ("alarm.net", 37, Some(46)),
        ("child.net", 20, Some(25)),
        ("hugin-small.net", 4, Some(4)),
        ("hugin-medium.net", 19, Some(18)),
        ("test3.net", 19, Some(36)),
        ("powerplant.net", 46, None),
        ("alarm.bifxml", 37, Some(46)),
        ("water-original.bif", 32, Some(66)),
    ] {
        let counts = folder.script(&format!(
            "let net = read({file:?}); [infer(net).marginals.len(), net.edge_count()]"
        ));
        assert_eq!(counts["result"][0], variables, "{file}");
        assert!(arcs.is_none_or(|arcs| counts["result"][1] == arcs), "{file}");
    }
    for (arguments, place, expected) in [
        ("dog.bifxml", "/marginals/dog-out/true", 0.39583),
        ("dog.uai", "/marginals/2/0", 0.40563),
        (
            "ChestClinic.uai --evidence ChestClinic.uai.evid",
            "/log10_probability_of_evidence",
            -0.957463705768,
        ),
        (
            "pedigree1.uai --evidence pedigree1.uai.evid",
            "/log10_probability_of_evidence",
            -17.932052575513,
        ),
    ] {
        let found = folder.json(&format!("infer {arguments}"));
        assert!((number(found.pointer(place).unwrap()) - expected).abs() < 1e-10, "{arguments}");
    }
    for (file, name, tolerance) in
        [("alarm.net", "alarm", 1e-10), ("water-original.bif", "water", 1e-5)]
    {
        let (_, expected) = reference(&folder, name).unwrap();
        let found = folder.json(&format!("infer {file} --evidence {name}.json"));
        assert!(largest_error(&found, &expected) < tolerance, "{file}");
    }
    assert!(folder.error("infer carpo.bif").contains("noisy MAX"));
    assert_eq!(folder.json("infer grid4x4.uai")["marginals"].as_object().unwrap().len(), 16);
}

#[test]
fn a_markov_network_gives_its_partition_function_and_is_written_back() {
    // A triangle with a large factor, a constant one, and a variable of three states that is in none.
    const TRIANGLE: &str = "MARKOV 4  2 2 2 3  4  2 0 1  2 1 2  2 2 0  0
        4 1 2 3 4  4 5e200 6e200 7e200 0  4 1e200 2e200 3e200 1e200  1 0.5";
    let weight = |[a, b, c]: [usize; 3]| {
        [1.0, 2.0, 3.0, 4.0][2 * a + b]
            * [5.0, 6.0, 7.0, 0.0][2 * b + c]
            * [1.0, 2.0, 3.0, 1.0][2 * c + a]
    };
    let states = || (0..8).map(|bits| [bits / 4, bits / 2 % 2, bits % 2]);
    let total = |kept: fn(&[usize; 3]) -> bool| states().filter(kept).map(weight).sum::<f64>();
    let folder = Folder::new();
    folder.write("a.uai", TRIANGLE).ok("convert a.uai b.uai");
    assert!(folder.read("b.uai").starts_with("MARKOV\n4\n"));
    for file in ["a.uai", "b.uai"] {
        let found = folder.json(&format!("infer {file} --evidence 1=0 --mpe"));
        let log10_total = 400.0 + (0.5 * 3.0 * total(|it| it[1] == 0)).log10();
        assert!((number(&found["log10_probability_of_evidence"]) - log10_total).abs() < 1e-10);
        let share = total(|it| it[..2] == [1, 0]) / total(|it| it[1] == 0);
        assert!((number(&found["marginals"]["0"]["1"]) - share).abs() < 1e-12);
        assert!(found["marginals"].as_object().unwrap().keys().eq(["0", "2", "3"]));
        assert_eq!([&found["mpe"]["0"], &found["mpe"]["2"]], ["1", "0"]);
    }
    assert!(folder.error("convert a.uai a.bif").contains("is a Markov network"));
}

#[test]
fn pyagrum_reads_what_is_written_and_agrees() {
    const MARGINALS: &str = "import json, sys, pyagrum as gum
net = gum.loadBN(sys.argv[1]); engine = gum.LazyPropagation(net); engine.makeInference()
print(json.dumps({'marginals': {name: dict(zip(net[name].labels(), engine.posterior(name).tolist())) for name in net.names()}}))";
    let folder = Folder::new();
    let Some((hailfinder, _)) = reference(&folder, "hailfinder") else { return };
    folder.ok("generate ws --nodes 20 --degree 3 --p 0.2 --out system.bench");
    for (source, extension) in
        [&hailfinder, "system.bench"].into_iter().cartesian_product(["bif", "bifxml", "net"])
    {
        let Some(mut python) = checker("python3", &["-c", "import pyagrum"]) else { return };
        let copy = format!("{source}.{extension}");
        folder.ok(&format!("convert {source} {copy}"));
        let output = python.args(["-c", MARGINALS]).arg(folder.path(&copy)).output().unwrap();
        assert!(output.status.success(), "{copy}: {}", String::from_utf8_lossy(&output.stderr));
        let theirs = serde_json::from_slice(&output.stdout).unwrap();
        assert!(largest_error(&folder.json(&format!("infer {copy}")), &theirs) < 1e-6, "{copy}");
    }
}

/// The manual warns of this, and should stop if pyAgrum changes.
#[test]
fn pyagrum_takes_the_parents_of_a_uai_table_in_the_opposite_order() {
    const ROW: &str = "import sys, pyagrum; net = pyagrum.loadBN(sys.argv[1])
print(net.cpt(2)[{'0': 0, '1': 1}][0])";
    let folder = Folder::new();
    folder.write("a.uai", "BAYES\n3\n2 2 2\n3\n1 0\n1 1\n3 0 1 2\n2 0.5 0.5\n2 0.5 0.5\n8 1.0 0.0 0.75 0.25 0.25 0.75 0.0 1.0\n");
    assert_eq!(folder.json("infer a.uai --evidence 0=0,1=1")["marginals"]["2"]["0"], 0.75);
    let Some(mut python) = checker("python3", &["-c", "import pyagrum"]) else { return };
    let output = python.args(["-c", ROW]).arg(folder.path("a.uai")).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), "0.25");
}

#[test]
fn wires_that_are_numbers_keep_their_names_and_pyagrum_reads_them_as_xml() {
    const NAMES: &str = "import sys, pyagrum; print(*sorted(pyagrum.loadBN(sys.argv[1]).names()))";
    let folder = Folder::new();
    folder.write("a.bench", "INPUT(1)\nOUTPUT(22)\n22 = NOT(1)\n").ok("convert a.bench a.bif");
    assert!(folder.read("a.bif").contains("variable 22 {"));
    let Some(mut python) = checker("python3", &["-c", "import pyagrum"]) else { return };
    folder.ok("convert a.bench a.bifxml");
    let output = python.args(["-c", NAMES]).arg(folder.path("a.bifxml")).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), "1 22 22_mode");
}

#[test]
fn toulbar2_reads_the_uai_that_is_written_and_agrees() {
    const BEST: &str = "import json, sys, pytoulbar2
problem = pytoulbar2.CFN(resolution=9); problem.Read(sys.argv[1]); print(json.dumps(problem.Solve()[0]))";
    let folder = Folder::new();
    let Some((file, expected)) = reference(&folder, "alarm") else { return };
    let Some(mut python) = checker("python3", &["-c", "import pytoulbar2"]) else { return };
    folder.ok(&format!("infer {file} --evidence alarm.json --uai --out uai"));
    // toulbar2 finds the evidence beside the network. Its best states go back in as evidence.
    let output = python.args(["-c", BEST]).arg(folder.path("uai/alarm.uai")).output().unwrap();
    let states: Vec<u32> =
        serde_json::from_str(String::from_utf8_lossy(&output.stdout).lines().last().unwrap())
            .unwrap();
    let states =
        states.iter().enumerate().map(|(variable, state)| format!("{variable}={state}")).join(",");
    let joint = &folder.json(&format!("infer uai/alarm.uai --evidence {states}"))["log10_probability_of_evidence"];
    assert!((number(joint) - number(&expected["log10_mpe_joint"])).abs() < 1e-9);
}

#[test]
fn people_get_a_table_and_a_report() {
    let folder = Folder::new();
    insta::assert_snapshot!(
        folder.ok(&format!(
            "infer {PUMP} --evidence pressure=low --evidence floor=wet --mpe --out why"
        ))
    );
    assert!(folder.read("why/report.html").contains("<svg"));
    assert!(
        folder.read("why/marginals.csv").starts_with("variable,state,probability\npower,on,1.0\n")
    );
}

#[test]
fn bad_evidence_is_an_error_that_says_why() {
    let folder = Folder::new();
    folder.write("cases.jsonl", "{\"hum\": \"even\"}\n{\"power\": \"off\", \"hum\": \"even\"}\n");
    let evidence =
        ["power=off,hum=rough", "cases.jsonl", "hum=even,hum=rough", "presure=low", "hum=loud"];
    insta::assert_snapshot!(
        evidence.map(|it| folder.error(&format!("infer {PUMP} --evidence {it}"))).join("")
    );
}

#[test]
fn a_file_of_cases_gets_the_answers_of_each_alone() {
    let folder = Folder::new();
    folder.write(
        "cases.json",
        json!([{"hum": "rough"}, {"floor": "wet", "hum": "even"}]).to_string(),
    );
    let together = folder.json(&format!("infer {PUMP} --evidence cases.json --out all"));
    for (case, evidence) in ["hum=rough", "floor=wet,hum=even"].into_iter().enumerate() {
        let alone = folder.json(&format!("infer {PUMP} --evidence {evidence}"));
        assert!(largest_error(&together["results"][case], &alone) < 1e-14);
    }
}

#[test]
fn a_system_is_exported_as_its_wires_and_modes_and_only_a_huge_table_is_split() {
    let folder = Folder::new();
    for (width, extra) in [(9, 0), (30, 28)] {
        let inputs = (0..width).map(|input| format!("i{input}")).collect_vec();
        let declared = inputs.iter().map(|input| format!("INPUT({input})\n")).join("");
        folder.write(
            "wide.bench",
            format!("{declared}y_mode = NOT(y)\ny = NAND({})\n", inputs.join(", ")),
        );
        folder.ok("convert wide.bench wide.bif --faults all");
        let [exported, direct] =
            ["bif", "bench"].map(|kind| folder.json(&format!("infer wide.{kind} --evidence y=0")));
        assert_eq!(direct["marginals"].as_object().unwrap().len(), width + 3);
        assert_eq!(exported["marginals"].as_object().unwrap().len(), width + 3 + extra);
        assert!(
            largest_error(&exported, &direct) < 1e-12
                && number(&direct["details"]["largest_table"]) <= 16.0
        );
        // Working, it is 0 only if every input is 1. The wire has taken the mode's usual name.
        let all_ones = 0.5_f64.powi(width as i32);
        let (works, fails) = (0.99 * all_ones, 0.01 / 3.0 * (2.0 - all_ones));
        assert!(
            (number(&direct["marginals"]["y_mode_"]["ok"]) - works / (works + fails)).abs() < 1e-12
        );
    }
}

#[test]
fn wide_gates_are_split_in_an_export_once_their_tables_together_are_huge() {
    let folder = Folder::new();
    let inputs = (0..14).map(|input| format!("i{input}")).collect_vec();
    let declared = inputs.iter().map(|input| format!("INPUT({input})\n")).join("");
    // Each table has 2^17 entries, and each split adds 12 variables.
    for (gates, extra) in [(2, 0), (20, 20 * 12)] {
        let lines =
            (0..gates).map(|gate| format!("y{gate} = OR({})\n", inputs.join(", "))).join("");
        folder.write("wide.bench", format!("{declared}{lines}"));
        folder.ok("convert wide.bench wide.bif --faults all");
        assert_eq!(folder.read("wide.bif").matches("variable ").count(), 14 + 2 * gates + extra);
    }
}

#[test]
fn a_network_that_is_too_wide_is_refused_and_can_be_estimated() {
    let folder = Folder::new();
    folder.ok("generate er --nodes 600 --degree 5 --out wide.bench");
    let refusal = folder.error("infer wide.bench");
    assert!(refusal.contains("GiB") && refusal.contains("--backend sampling"), "{refusal}");
    let estimate = folder.json("infer wide.bench --backend sampling --samples 4000");
    let exact = folder.json("infer wide.bench --targets n0_mode");
    assert_eq!(estimate["exact"], false);
    let error = number(&estimate["marginals"]["n0_mode"]["ok"])
        - number(&exact["marginals"]["n0_mode"]["ok"]);
    assert!(error.abs() < 4.0 * number(&estimate["standard_errors"]["n0_mode"]["ok"]));
}

#[test]
fn samples_follow_the_network_on_any_threads_and_names_stay_text() {
    let folder = Folder::new();
    let network = std::fs::read_to_string(repository("examples/networks/pump.bif")).unwrap();
    folder.write("pump.bif", network.replace("leaking", "=1+1").replace("power", "\"a,b\""));
    folder.ok("sample pump.bif --count 20000 --jobs 1 --out one");
    folder.ok("sample pump.bif --count 20000 --jobs 3 --file three.csv");
    let text = folder.read("one/samples.csv");
    assert!(text == folder.read("three.csv") && text.lines().count() == 20_001);
    assert!(text.starts_with("\"a,b\",motor,pipe,hum,pressure,floor\n"));
    let leaks = text.lines().filter(|row| row.contains(",'=1+1,") && row.ends_with("wet")).count();
    assert!((leaks as f64 - 20_000.0 * 0.05 * 0.8).abs() < 110.0, "{leaks}");
}
