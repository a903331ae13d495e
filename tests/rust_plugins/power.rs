//! The power grids of `plugin-examples/power`: a domain that the binary knows nothing of.

use std::path::PathBuf;
use std::sync::OnceLock;

use cosym_testing::checker;
use serde::Deserialize;
use serde_json::json;

use crate::common::plugins::build_crate;
use crate::common::{Folder, number, repository};

const EXAMPLE: &str = "plugin-examples/power";

/// Solves a case as it is and without each branch, and gives the results as `power.py` does.
const SOLVE_OUTAGES: &str = r#"
fn parameters() { [argument("file", "a case")] }
fn in_order(values, names) { let all = []; for name in names { all.push(values[name]) } all }
fn flow(grid, buses, branches) {
    let solved = solve(grid, #{ nodes: ["angle"], edges: ["flow"] });
    #{ flows: in_order(solved.edges.flow, branches), angles: in_order(solved.nodes.angle, buses) }
}
let grid = read(args.file);
let buses = node_names(grid);
let branches = sites(grid).filter(|site| site.on == "edges").map(|site| site.name);
let outages = [];
for branch in branches {
    outages.push(flow(with_fault(grid, #{ fault: "outage", at: branch }), buses, branches));
}
#{ intact: flow(grid, buses, branches), outages: outages }
"#;

/// Three buses in a ring of equal lines. Bus 1 sends 90 MW to bus 3, two thirds of it directly.
const RING: &str = "function mpc = ring
mpc.baseMVA = 100;
mpc.bus = [
  1 3 0 0 0 0 1 1 0 110 1 1.1 0.9;
  2 1 0 0 0 0 1 1 0 110 1 1.1 0.9;
  3 1 90 0 0 0 1 1 0 110 1 1.1 0.9;
];
mpc.gen = [1 90 0 Inf -Inf 1 100 1 200 0];
mpc.branch = [
  1 2 0 0.1 0 100 0 0 0 0 1;
  2 3 0 0.1 0 100 0 0 0 0 1;
  1 3 0 0.1 0 100 0 0 0 0 1;
];
";

#[derive(Deserialize)]
struct Flow {
    flows: Vec<f64>,
    angles: Vec<Option<f64>>,
}

#[derive(Deserialize)]
struct Flows {
    intact: Flow,
    outages: Vec<Flow>,
}

fn plugin() -> &'static PathBuf {
    static BUILT: OnceLock<PathBuf> = OnceLock::new();
    BUILT.get_or_init(|| build_crate(EXAMPLE, "power"))
}

/// A folder whose user has installed the domain.
fn with_power() -> Folder {
    let folder = Folder::new();
    let name = plugin().file_name().unwrap().display();
    folder.write(&format!("data/cosym/plugins/{name}"), std::fs::read(plugin()).unwrap());
    for file in ["component-libraries/power.yaml", "scripts/outages.rhai", "cases/valley.m"] {
        folder.write(file, std::fs::read(repository(EXAMPLE).join(file)).unwrap());
    }
    folder
}

/// The largest differences in a flow and in an angle. The same buses must be without supply.
fn differences(ours: &Flows, theirs: &Flows) -> [f64; 2] {
    assert_eq!(ours.outages.len(), theirs.outages.len());
    let [mut in_flow, mut in_angle] = [0.0_f64; 2];
    let outages = ours.outages.iter().zip(&theirs.outages);
    for (ours, theirs) in outages.chain([(&ours.intact, &theirs.intact)]) {
        for (ours, theirs) in itertools::zip_eq(&ours.flows, &theirs.flows) {
            in_flow = in_flow.max((ours - theirs).abs());
        }
        for (ours, theirs) in itertools::zip_eq(&ours.angles, &theirs.angles) {
            assert_eq!(ours.is_some(), theirs.is_some());
            in_angle = in_angle.max((ours.unwrap_or(0.0) - theirs.unwrap_or(0.0)).abs());
        }
    }
    [in_flow, in_angle]
}

#[test]
fn flows_match_pypower_with_every_branch_out_in_turn() {
    let folder = with_power();
    folder.write("flows.rhai", SOLVE_OUTAGES);
    for case in ["case14", "case118", "case300", "case14 varied", "case118 varied"] {
        let Some(mut python) = checker("python3", &["-c", "import pypower, scipy"]) else { return };
        python.arg(repository("tests/checkers/power.py")).arg(folder.path("grid.m"));
        let output = python.args(case.split(' ')).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let theirs: Flows = serde_json::from_slice(&output.stdout).unwrap();
        let ours = Flows::deserialize(folder.json("flows.rhai grid.m")).unwrap();
        let [in_flow, in_angle] = differences(&ours, &theirs);
        println!("{case}: {in_flow:e} MW, {in_angle:e} degrees");
        assert!(in_flow < 1e-6 && in_angle < 1e-6, "{case}: {in_flow} MW, {in_angle} degrees");
    }
}

#[test]
fn a_case_reads_alike_however_it_is_written() {
    let folder = with_power();
    let solved = |text: &str| {
        let script = r#"solve(read("ring.m"), #{ nodes: ["angle"], edges: ["flow"] })"#;
        let solved = folder.write("ring.m", text).script(script);
        [&solved["edges"]["flow"]["1-3"], &solved["nodes"]["angle"]["3"]].map(number)
    };
    let in_kilowatts_and_ohms = RING.replace("3 1 90", "3 1 9e+4").replace(" 0.1 ", " 12.1 ")
        + "[PQ, PV, REF, NONE, BUS_I, BUS_TYPE, ...\n  PD, QD] = idx_bus;\n\
           volts = mpc.bus(1, BASE_KV) * 1e3;\n\
           mpc.branch(:, [BR_R BR_X]) = mpc.branch(:, [BR_R BR_X]) / (volts^2 / (mpc.baseMVA * 1e6));\n\
           mpc.bus(:, [PD, QD]) = mpc.bus(:, [PD, QD]) / 1e3;\nend\n";
    let variants = [
        RING.to_owned(),
        format!("\u{feff}{}", RING.replace('\n', " % it's a [note];\r\n")),
        RING.replace(";\n", "\n\n").replace(" 0 ", ",\t0,"),
        RING.replace("mpc", "grid").replace("1 3 0 0.1", "1 3 ... the tie\n 0 .1"),
        RING.replace("mpc.", "").replace("mpc", "[baseMVA, bus, gen, branch]"),
        RING.replace("3 1 90", "3 1 100 - 10").replace("= 100", "= sqrt(9e4)/3"),
        format!("{RING}%{{\nmpc.baseMVA = 1;\n%}}\nmpc.bus_name = {{'a%'; 'b}}'; 'it''s'}};"),
        in_kilowatts_and_ohms,
    ];
    for text in variants {
        let [flow, angle] = solved(&text);
        assert!((flow - 60.0).abs() + (angle.to_radians() + 0.06).abs() < 1e-9, "{text}");
    }
}

#[test]
fn a_written_case_keeps_what_the_flows_do_not_need_and_follows_changes() {
    let folder = with_power();
    let more = "mpc.gencost = [2 0 0 2 14.5 0];\nmpc.bus_name = {'it''s'; 'b'; 'c'};";
    folder.write("ring.m", format!("{RING}{more}")).ok("convert ring.m once.m");
    folder.ok("convert once.m twice.m");
    let written = folder.read("once.m");
    assert_eq!(written, folder.read("twice.m"));
    assert!(["14.5", "'it''s'", "\tInf\t-Inf\t"].iter().all(|kept| written.contains(kept)));

    let generation = folder.script(
        r#"let grid = read("ring.m").with_values("has_generator", #{ "2": 1 });
        let grid = grid.with_values("generation", #{ "1": 50, "2": 40 });
        parameter_values(read(write(grid, out_path("changed.m"))), "generation")"#,
    );
    assert_eq!(generation, json!({ "1": 50.0, "2": 40.0, "3": 0.0 }));
}

#[test]
fn a_bad_case_is_refused_at_its_line() {
    let folder = with_power();
    let mistakes = [
        (RING.replace("2 3 0 0.1", "2 7 0 0.1"), 11, "there is no bus 7"),
        (RING.replace("2 3 0 0.1", "2 3 0 0"), 11, "needs a reactance"),
        (RING.replace("2 3 0 0.1", "2 3 0 0,1"), 11, "has 12 values, but the first has 11"),
        (RING.replace("3 1 90", "2 1 90"), 6, "already a bus 2"),
        (RING.replace("3 1 90", "3 5 90"), 6, "type is 1, 2, 3 or 4"),
        (RING.replace("3 1 90", "3 1 NaN"), 6, "expected a number"),
        (RING.replace(" 200 0]", "]"), 8, "needs 10 values"),
        (RING.trim_end_matches("];\n").to_owned(), 9, "ends before its `]`"),
        (format!("{RING}mpc = scale_load(2, mpc);"), 14, "expected a number"),
        (format!("{RING}if 1\nmpc.baseMVA = 1;\nend"), 14, "`savecase`"),
        (format!("{RING}mpc.bus(4, PD) = 1;"), 14, "has the rows 1 to 3"),
        (format!("{RING}x = {}1;", "(".repeat(100_000)), 14, "nested too deeply"),
    ];
    for (text, line, cause) in mistakes {
        let error = folder.write("bad.m", text).error("stats bad.m");
        assert!(error.contains(&format!("bad.m:{line}:")) && error.contains(cause), "{error}");
    }
    assert!(folder.write("bad.m", "").error("stats bad.m").contains("`mpc.bus`"));
}

#[test]
fn a_twin_has_the_load_of_its_original_but_not_its_names_or_order() {
    let folder = with_power();
    let text = folder.read("cases/valley.m");
    let mut lines: Vec<&str> = text.lines().collect();
    let first_bus = lines.iter().position(|line| line.starts_with("mpc.bus")).unwrap() + 1;
    lines[first_bus..first_bus + 16].reverse();
    folder.write("reversed.m", lines.join("\n"));

    let twins = ["cases/valley.m", "reversed.m"].map(|file| {
        let made = folder.json(&format!("twin {file} --count 1 --seed 4"));
        assert_eq!(made["model"], "transmission");
        assert!((number(&made["mean"]["total_load"]) - 378.0).abs() < 1e-9);
        let script = format!(
            "let twin = read({}); #{{ names: node_names(twin), edges: edges(twin) }}",
            made["files"][0]
        );
        folder.script(&script)
    });
    assert_eq!(twins[0], twins[1]);
    assert_eq!(twins[0]["names"], json!((1..=16).map(|bus| bus.to_string()).collect::<Vec<_>>()));
}

#[test]
fn contingencies_find_the_lost_load_and_the_overload() {
    let folder = with_power();
    let script = r#"#{ rows: rows(contingencies(read("grid.m"))) }"#;
    let ring = folder.write("grid.m", RING).script(script);
    assert!(
        (0..3).all(|row| (number(&ring["rows"][row]["max_loading"]) - 0.9).abs() < 1e-9),
        "{ring}"
    );
    let chain =
        folder.write("grid.m", format!("{RING}mpc.branch(3, BR_STATUS) = 0;")).script(script);
    assert_eq!([0, 1, 2].map(|row| number(&chain["rows"][row]["lost_load"])), [90.0, 90.0, 0.0]);
}

#[test]
fn outages_are_located_in_real_and_synthetic_grids() {
    let folder = with_power();
    let result = folder.json("outages cases/valley.m --count 1 --seed 1");
    let grids = result["grids"].as_array().unwrap();
    assert_eq!(grids.len(), 3);
    for grid in grids {
        assert!(number(&grid["exact"]) > 5.0 * number(&grid["chance"]), "{grid}");
    }
    assert!(folder.read("outages-out/report.html").contains("207-208"));
}

#[test]
fn every_part_conforms() {
    let folder = with_power();
    let verdict = folder.json(&format!("check {}", folder.bring(plugin())));
    let checks = verdict["checks"].as_array().unwrap();
    assert!(checks.iter().all(|check| check["outcome"] == "passed"), "{verdict}");
}
