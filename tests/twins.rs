//! Twins, fits and the metrics that judge them, end to end.

mod cells;
mod disclosure;
mod logic;

use std::collections::BTreeMap;

use cosym_testing::shared;
use serde_json::Value;

use crate::common::{Folder, contents, number};

const ALU: &str = "example:circuits/alu.bench";

/// How many gates a netlist has of each kind and fan-in.
fn gate_mix(bench: &str) -> BTreeMap<(String, usize), usize> {
    let mut mix = BTreeMap::new();
    for (kind, inputs) in bench.lines().filter_map(|line| line.split_once(" = ")?.1.split_once('('))
    {
        *mix.entry((kind.to_owned(), inputs.split(',').count())).or_default() += 1;
    }
    mix
}

#[track_caller]
fn assert_alike(result: &Value, most_shared: Option<f64>) {
    let both = |metric: &str| [&result["original"], &result["mean"]].map(|of| number(&of[metric]));
    for metric in ["inputs", "outputs", "gates", "flip_flops", "depth", "wires", "max_fan_out"] {
        assert_eq!(both(metric)[0], both(metric)[1], "{metric}: {result}");
    }
    let limits = [
        ("complexity", (0.05 * both("complexity")[0]).max(0.5)),
        ("mean_path", 0.1 * both("mean_path")[0]),
        ("clustering", 0.05),
    ];
    for (metric, limit) in limits {
        assert!((both(metric)[0] - both(metric)[1]).abs() <= limit, "{metric}: {result}");
    }
    assert!(both("dead_share")[1] <= both("dead_share")[0] + 0.02, "{result}");
    if let Some(most) = most_shared {
        assert!(number(&result["mean"]["degree_distance"]) <= 0.02, "{result}");
        assert!(number(&result["mean"]["shared_wires"]) <= most, "{result}");
    }
}

#[test]
fn twins_of_real_circuits_pass_for_them() {
    let Some(data) = shared("data/circuits") else { return };
    let folder = Folder::new();
    for file in ["iscas85/c432", "iscas85/c1355", "iscas89/s1196", "itc99/b12"] {
        let file = folder.bring(data.join(format!("{file}.bench")));
        let result = folder.json(&format!("twin {file} --count 3"));
        assert_alike(&result, Some(0.25));
        logic::assert_as_testable(&result, 0.03);
        let twin = folder.read(result["files"][0].as_str().unwrap());
        assert_eq!(gate_mix(&twin), gate_mix(&folder.read(&file)), "{file}");
    }
}

#[test]
fn twins_are_the_same_on_any_number_of_threads() {
    let folder = Folder::new();
    for scale in [1.0, 3.5] {
        folder.ok(&format!("twin {ALU} --count 2 --scale {scale} --jobs 1 --out one"));
        folder.ok(&format!("twin {ALU} --count 2 --scale {scale} --jobs 3 --out three"));
        assert!(contents(&folder.path("one")) == contents(&folder.path("three")));
    }
}

#[test]
fn a_saved_profile_makes_twins_but_does_not_hold_the_original() {
    let folder = Folder::new();
    folder.ok(&format!("convert {ALU} secret.blif"));
    folder.ok("twin secret.blif --count 0 --save-profile a.profile");
    std::fs::remove_file(folder.path("secret.blif")).unwrap();
    let text = folder.read("a.profile");
    let mut template: Value = serde_json::from_str(&text).unwrap();
    assert!(template["profile"]["traits"].get("private").is_none() && !text.contains("negate"));

    let result = folder.json("twin a.profile --count 3");
    assert_alike(&result, None);
    logic::assert_as_testable(&result, 0.03);
    assert_eq!(result["files"][0], "twin-out/secret_profile_1.blif");
    assert!(folder.error("twin a.profile --draw-original").contains("need the original"));

    template["profile"]["traits"]["template"]["places"] = Value::Array(Vec::new());
    assert!(
        folder.write("b.profile", template.to_string()).error("twin b.profile").contains("damaged")
    );
    folder.write("b.profile", text.replace("\"version\":1", "\"version\":2"));
    assert!(folder.error("twin b.profile").contains("version 2"));
    folder.write("b.profile", text.replace("\"options\":{", "\"options\":{\"a\":1,\"a\":2"));
    assert!(folder.error("twin b.profile").contains("given twice"));
    assert!(folder.write("b.profile", &text[..99]).error("twin b.profile").contains("b.profile"));
}

#[test]
fn a_released_profile_still_gives_twins() {
    let Some(profile) = shared("data/released/alu.profile") else { return };
    let folder = Folder::new();
    let result = folder.json(&format!("twin {} --count 1", folder.bring(profile)));
    let counts = ["inputs", "outputs", "gates"].map(|metric| number(&result["mean"][metric]));
    assert_eq!(counts, [15.0, 9.0, 148.0]);
    assert!(number(&result["mean"]["fault_coverage"]) > 0.97, "{result}");
}

#[test]
fn the_figures_are_those_of_the_file_in_any_format() {
    let folder = Folder::new();
    for format in ["aig", "aag", "blif", "v", "bench", "bif", "csv", "graphml"] {
        let result = folder.json(&format!("twin {ALU} --count 1 --format {format} --out {format}"));
        let measured = folder.json(&format!("stats {}", result["files"][0].as_str().unwrap()));
        for (metric, value) in measured.as_object().unwrap().iter().filter(|it| it.1.is_number()) {
            assert!(
                (number(&result["mean"][metric]) - number(value)).abs() < 1e-9,
                "{metric} of {format}"
            );
        }
        assert!(!folder.read(&format!("{format}/run.json")).contains(&format!("{format}/alu")));
    }
    folder.ok(&format!("twin {ALU} --count 1 --format dot"));
}

#[test]
fn a_gate_with_thousands_of_inputs_gets_twins_at_any_scale() {
    let each = |line: fn(usize) -> String| (0..2100).map(line).collect::<String>();
    let (inputs, gates) =
        (each(|n| format!("INPUT(a{n})\n")), each(|n| format!("b{n} = NOT(a{n})\n")));
    let widest = each(|n| format!(", b{n}"));
    let folder = Folder::new();
    folder.write("wide.bench", format!("INPUT(r)\n{inputs}OUTPUT(y)\n{gates}y = OR(r{widest})\n"));
    for (scale, gates) in [(1.0, 2101.0), (0.4, 840.0), (2.0, 4202.0)] {
        let twin = &folder.json(&format!("twin wide.bench --count 1 --scale {scale}"))["mean"];
        assert_eq!(number(&twin["gates"]), gates);
    }
}

#[test]
fn a_net_with_hundreds_of_pins_feeds_no_gate_twice() {
    let row = |n: usize| format!("INPUT(a{n})\nOUTPUT(y{n})\ny{n} = AND(r, a{n})\n");
    let folder = Folder::new();
    folder.write("net.bench", format!("INPUT(r)\n{}", (0..400).map(row).collect::<String>()));
    assert_eq!(number(&folder.json("twin net.bench --count 1")["mean"]["edges"]), 800.0);
}

#[test]
fn a_gene_with_thousands_of_regulators_keeps_them_and_its_loops() {
    let spokes = (0..1500).map(|gene| format!("g{gene},hub\n"));
    let others =
        (0..1500).map(|gene| format!("g{gene},{}{}\n", ["g", "t"][gene % 2], (gene + 7) % 1500));
    let folder = Folder::new();
    folder.write(
        "star.csv",
        "source,target\n".to_owned() + spokes.chain(others).collect::<String>().as_str(),
    );
    let result = folder.json("twin star.csv --count 1");
    for metric in ["max_in_degree", "directed_edges", "feed_forward_loops"] {
        let [real, twin] = ["original", "mean"].map(|of| number(&result[of][metric]));
        assert!((twin / real - 1.0).abs() < 0.02, "{metric}: {result}");
    }
}

#[test]
fn at_other_scales_the_terminals_follow_rents_rule() {
    let Some(data) = shared("data/circuits") else { return };
    let folder = Folder::new();
    for file in ["iscas85/c880.bench", "iscas89/s1196.bench"] {
        let file = folder.bring(data.join(file));
        for scale in [0.1, 0.5, 2.5, 20.0_f64] {
            let result = folder.json(&format!("twin {file} --count 1 --scale {scale} --rent 0.6"));
            let (real, twin) = (&result["original"], &result["mean"]);
            for (metric, exponent) in
                [("gates", 1.0), ("flip_flops", 1.0), ("inputs", 0.6), ("outputs", 0.6)]
            {
                let wanted = number(&real[metric]) * scale.powf(exponent);
                assert!(
                    (number(&twin[metric]) - wanted).abs() <= 1.0,
                    "{metric} x {scale}: {result}"
                );
            }
            assert!(number(&twin["depth"]) <= 2.0 * number(&real["depth"]), "{result}");
            assert!(number(&twin["dead_share"]) <= 0.05, "{result}");
            assert!(number(&twin["fault_coverage"]) >= 0.94, "{result}");
        }
    }
}

#[test]
fn tiny_circuits_and_other_libraries_get_twins() {
    let folder = Folder::new();
    folder.write("one.bench", "INPUT(a)\nOUTPUT(y)\ny = NOT(a)\n");
    folder.write("loop.bench", "OUTPUT(q)\nq = DFF(n)\nn = NAND(q, k)\nk = vdd\n");
    let levels =
        "name: levels\nsignal: [low, mid, high]\nhealthy: 0.9\nfaults: { dead: { output: low } }
components:\n  FLIP: { inputs: [a], output: 2 - a }\n  LEAST: { inputs: 2.., fold: \"min(a, b)\" }";
    folder.write("component-libraries/levels.yaml", levels);
    folder.ok("generate ws --nodes 60 --degree 3 --p 0.3 --library levels --out levels.bench");
    for file in ["one", "loop", "levels"] {
        for scale in [0.1, 1.0, 2.5] {
            let result = folder.json(&format!("twin {file}.bench --count 1 --scale {scale}"));
            folder.ok(&format!("stats {}", result["files"][0].as_str().unwrap()));
        }
    }
}

#[test]
fn a_fit_follows_the_weights_of_its_metrics() {
    let folder = Folder::new();
    let fit = |metrics: &str| {
        let result = folder
            .json(&format!("twin {ALU} --model ws --samples 20 --count 1 --metrics {metrics}"));
        let [low, high] = [0, 1].map(|end| number(&result["estimates"][0]["interval"][end]));
        assert!((low..=high).contains(&number(&result["parameter"])), "{result}");
        number(&result["parameter"])
    };
    let (path, clustering) = (fit("mean_path"), fit("clustering"));
    let both = fit("mean_path=1,clustering=1");
    assert!(path < both && both < clustering, "{path} {both} {clustering}");

    folder.ok("generate ws --nodes 2000 --degree 4 --targets clustering=0.25 --out a.csv");
    assert!((number(&folder.json("stats a.csv")["clustering"]) - 0.25).abs() < 0.03);
}

#[test]
fn generate_sets_the_inputs_and_outputs() {
    let folder = Folder::new();
    for model in ["ws --p 0.1", "sba --alpha 3"] {
        let made = |flags: &str| {
            folder.ok(&format!("generate {model} --nodes 1000 --degree 4 {flags} --out a.bench"));
            let measured = folder.json("stats a.bench --metrics inputs,outputs,gates,edges");
            assert_eq!(measured["edges"], 2000);
            ["inputs", "outputs", "gates"].map(|metric| number(&measured[metric]))
        };
        assert_eq!(made("--inputs 3 --outputs 70"), [3.0, 70.0, 997.0]);
        for rent in [0.3, 0.7] {
            let [inputs, outputs, gates] = made(&format!("--rent {rent}"));
            assert!((inputs + outputs - (2000.0 / gates + 1.0) * gates.powf(rent)).abs() <= 1.0);
        }
    }
    assert!(
        folder.error("generate ws --p 0 --nodes 10 --inputs 10").contains("cannot have 10 inputs")
    );
}

#[test]
fn a_mesh_has_the_rent_exponent_one_half() {
    let name = |x: i32, y: i32| format!("n{x}_{y}");
    let cell = |at: i32| match (at / 64, at % 64) {
        (x @ 0, y) | (x, y @ 0) => format!("INPUT({})\n", name(x, y)),
        (x, y) => format!("{} = XOR({}, {})\n", name(x, y), name(x - 1, y), name(x, y - 1)),
    };
    let folder = Folder::new();
    folder.write("mesh.bench", (0..64 * 64).map(cell).collect::<String>());
    let measured = folder.json("stats mesh.bench");
    assert!((number(&measured["rent_exponent"]) - 0.5).abs() < 0.06, "{measured}");
    assert_eq!(
        (&measured["reconvergence"], &measured["diamonds"]),
        (&1.0.into(), &(62 * 62).into())
    );
}

#[test]
fn dead_gates_and_reconvergence_are_as_counted_by_hand() {
    // `a` meets itself in `never`. The branches of `b` end at a flip-flop and in `y`.
    let text = "INPUT(a)\nINPUT(b)\nOUTPUT(y)\nn = NOT(a)\nnever = AND(a, n)\nalso = BUFF(never)
m = NOT(b)\nq = DFF(m)\ny = OR(also, b, q)\n";
    let measured = Folder::new().write("a.bench", text).json("stats a.bench");
    assert_eq!(["dead_gates", "reconvergence"].map(|metric| number(&measured[metric])), [2.0, 0.5]);
}
