//! Files that the first release wrote still open whole. Each test is a row of their README.

use std::collections::{BTreeMap, BTreeSet};

use cosym_testing::shared;

use crate::common::{Folder, contents, number, rows};

/// A working folder with the released files under `released/`.
fn released() -> Option<Folder> {
    let folder = Folder::new();
    for (path, bytes) in contents(&shared("data/released")?) {
        folder.write(&format!("released/{}", path.display()), bytes);
    }
    Some(folder)
}

fn shape(folder: &Folder, netlist: &str) -> [f64; 3] {
    let measured = folder.json(&format!("stats {netlist} --metrics inputs,outputs,gates"));
    ["inputs", "outputs", "gates"].map(|metric| number(&measured[metric]))
}

const ALU: [f64; 3] = [15.0, 9.0, 148.0];

/// The pairs with a 1 in the third column.
fn edges(table: &str) -> BTreeSet<&str> {
    table.lines().filter_map(|line| line.strip_suffix("\t1")).collect()
}

#[test]
fn a_profile_gives_twins_of_its_original() {
    let Some(folder) = released() else { return };
    folder.ok("twin released/alu.profile --count 2 --out twins");
    let written = contents(&folder.path("twins")).into_keys();
    let twins: Vec<_> = written.filter(|path| path.extension() == Some("bench".as_ref())).collect();
    assert_eq!(twins.len(), 2);
    for twin in twins {
        assert_eq!(shape(&folder, &format!("twins/{}", twin.display())), ALU);
    }
}

#[test]
fn graphml_gives_its_system() {
    let Some(folder) = released() else { return };
    folder.ok("convert released/alu.graphml stored.bench");
    folder.ok("convert example:circuits/alu.bench original.bench");
    assert_eq!(folder.read("stored.bench"), folder.read("original.bench"));
    assert_eq!(shape(&folder, "stored.bench"), ALU);
}

#[test]
fn edge_lists_keep_their_isolated_nodes() {
    let Some(folder) = released() else { return };
    for file in ["loose.csv", "loose.tsv"] {
        let measured = folder.json(&format!("stats released/{file}"));
        assert_eq!([&measured["nodes"], &measured["edges"]], [8, 4], "{file}");
        assert_eq!(measured["self_loops"], 0, "{file}");
    }
}

#[test]
fn a_suite_is_scored_and_built_again() {
    let Some(folder) = released() else { return };
    folder.ok("suite --manifest released/suite/manifest.json --out again");
    for file in ["n60_c4_1.bench", "n60_c4_1.bif", "observations.jsonl", "diagnoses.jsonl"] {
        let [old, new] =
            ["released/suite", "again"].map(|at| folder.read(&format!("{at}/n60_c4_1/{file}")));
        assert_eq!(new, old, "{file}");
    }
    folder.write("manifest.json", folder.read("released/suite/manifest.json"));
    folder.ok("suite --manifest manifest.json --out alone");
    for answers in ["released/suite", "again", "alone"] {
        let marks = folder.json(&format!("score released/suite {answers}/reference.jsonl"));
        assert_eq!([&marks["consistent"], &marks["smallest"]], [1.0; 2], "{answers}");
    }
}

#[test]
fn an_abstract_model_runs() {
    let Some(folder) = released() else { return };
    let result = folder.json("simulate released/abstract.yaml --time 10 --runs 20");
    let fired = |rule: &str| number(&result["firings"][rule]["mean"]);
    assert!(fired("seize") > fired("mend") && fired("mend") > 0.0, "{result}");
    assert_eq!(fired("seize"), number(&result["observables"]["stops"]["mean"]));
}

#[test]
fn a_gene_model_gives_its_wild_type_and_its_edges() {
    let Some(folder) = released() else { return };
    let gold = folder.read("released/goldstandard.tsv");
    for file in ["goldstandard.tsv", "model.xml"] {
        folder.ok(&format!("biology released/{file} --experiments knockouts --hidden 0 --out it"));
        assert_eq!(edges(&folder.read("it/goldstandard.tsv")), edges(&gold), "{file}");
    }
    assert_eq!(edges(&gold).len(), 16);
    let [old, new] =
        ["released", "it"].map(|at| folder.read(&format!("{at}/wildtype_noise_free.tsv")));
    let [old, new] = [&old, &new].map(|text| text.split_once('\n').unwrap());
    assert_eq!(new.0, old.0);
    let levels =
        |row: &str| -> Vec<f64> { row.split_whitespace().map(|x| x.parse().unwrap()).collect() };
    assert_eq!(levels(new.1).len(), levels(old.1).len());
    for (new, old) in levels(new.1).into_iter().zip(levels(old.1)) {
        assert!((new - old).abs() < 1e-6, "{new} for {old}");
    }
}

#[test]
fn a_water_network_gives_its_heads() {
    let Some(folder) = released() else { return };
    folder.ok("fluid released/network.inp --scenarios 0 --out it");
    let heads = |at: &str| -> BTreeMap<String, f64> {
        let rows = rows(&folder.path(format!("{at}/heads.csv")));
        rows.iter().map(|row| (row["node"].clone(), row["head"].parse().unwrap())).collect()
    };
    let (old, new) = (heads("released"), heads("it"));
    assert!(new.keys().eq(old.keys()));
    for (node, head) in old {
        assert!((new[&node] - head).abs() < 1e-5, "{node}: {} for {head}", new[&node]);
    }
}
