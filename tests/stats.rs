//! `stats` against reference values and closed forms.

use cosym_testing::shared;

use crate::common::{Folder, number, rows};

fn matches_reference(data: &str, is_tested: impl Fn(&str) -> bool) {
    let Some(data) = shared(data) else { return };
    let folder = Folder::new();
    let mut expected = rows(&data.join("expected.csv"));
    expected.retain(|row| is_tested(&row["file"]));
    assert!(!expected.is_empty());
    for mut row in expected {
        let file = folder.bring(data.join(row.remove("file").unwrap()));
        let measured = folder.json(&format!("stats {file}"));
        for (metric, value) in row {
            let is_equal = match value.parse::<f64>() {
                Ok(value) => (number(&measured[&metric]) - value).abs() < 1e-6,
                Err(_) => measured.get(&metric).unwrap().is_null(),
            };
            assert!(is_equal, "{metric} of {file} is {}, not {value}", measured[&metric]);
        }
    }
}

#[test]
fn netlists_have_their_reference_metrics() {
    matches_reference("data/circuits", |_| true);
}

#[test]
fn edge_lists_have_their_reference_metrics() {
    matches_reference("data/genes", |file| file.ends_with(".tsv"));
}

#[test]
fn complexity_is_within_a_wire_or_two_of_an_outside_min_fill() {
    let Some(data) = shared("data") else { return };
    let folder = Folder::new();
    for row in rows(&data.join("diagnosis/widths.csv")) {
        let file = folder.bring(data.join(format!("circuits/iscas85/{}.bench", row["circuit"])));
        let complexity =
            number(&folder.json(&format!("stats {file} --metrics complexity"))["complexity"]);
        let (wires, expected) =
            (complexity / 2_f64.log10(), row["min_fill"].parse::<f64>().unwrap() + 1.0);
        // Tie-breaks differ, and in c17 the largest table is a gate's own, with its mode.
        assert!(
            (wires - expected).abs() <= (0.1 * expected).max(1.01),
            "{file}: {wires} and {expected}"
        );
    }
}

#[test]
fn a_ring_lattice_has_its_closed_form() {
    let folder = Folder::new();
    folder.ok("generate ws --nodes 1001 --degree 4 --p 0 --out ring.csv.gz");
    let measured = folder.json("stats ring.csv.gz");
    assert_eq!(number(&measured["clustering"]), 0.5);
    // Four nodes lie at each distance from 1 to 250.
    assert_eq!(number(&measured["mean_path"]), 125.5);
    assert!(measured["assortativity"].is_null());
}

#[test]
fn paths_in_a_huge_graph_are_estimated_and_said_to_be() {
    let folder = Folder::new();
    let star: String = (1..=150_000).map(|leaf| format!("0,{leaf}\n")).collect();
    let outcome = folder.write("star.csv", star).run("stats star.csv --json");
    let measured: serde_json::Value = serde_json::from_str(&outcome.stdout).unwrap();
    assert!(
        (number(&measured["mean_path"]) - 2.0).abs() < 0.01 && outcome.stderr.contains("estimated")
    );
}

#[test]
fn parallel_edges_are_counted_apart() {
    let folder = Folder::new();
    folder.write("roads.csv", "source,target,lane\nx,y,0\nx,y,1\nx,y,2\ny,x,0\ny,z,0\n");
    let measured = folder.json("stats roads.csv");
    let counts = ["edges", "directed_edges", "repeated_edges"].map(|name| &measured[name]);
    assert_eq!(counts, [2, 3, 2]);
}
