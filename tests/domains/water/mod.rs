//! Water networks, and what their tests share.

mod design;
mod files;
mod hydraulics;
mod studies;

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use cosym_core::testing::{checker, shared};
use itertools::Itertools;
use serde::Deserialize;

use crate::common::{Folder, number, repository};

type Heads = HashMap<String, Vec<f64>>;

#[derive(Deserialize)]
struct Epanet {
    heads: Heads,
    warnings: Vec<String>,
    lowest_pressure: f64,
}

const PERIOD: &str = r#"
    fn parameters() { [argument("file", "a network"), flag("hours", 24, "how long")] }
    let network = read(args.file);
    write(network, out_path("network.inp"));
    write(hydraulics(network, "head", #{ hours: spaced(0, args.hours, args.hours + 1) }), out_path("heads.csv"));
"#;

fn epanet(files: &[PathBuf]) -> Option<Vec<Epanet>> {
    epanet_for(24, files)
}

fn epanet_for(hours: u32, files: &[PathBuf]) -> Option<Vec<Epanet>> {
    let mut python = checker("python3", &["-c", "import wntr"])?;
    let output = python
        .arg(repository("tests/checkers/epanet.py"))
        .arg(hours.to_string())
        .args(files)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Some(
        serde_json::Deserializer::from_slice(&output.stdout)
            .into_iter()
            .map(Result::unwrap)
            .collect(),
    )
}

fn rows(text: &str) -> Vec<HashMap<String, String>> {
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

fn heads(text: &str) -> Heads {
    let rows = csv::Reader::from_reader(text.as_bytes()).into_deserialize::<(String, Vec<f64>)>();
    rows.map(Result::unwrap).collect()
}

/// Our heads over a day or `--hours`, and the file as we write it.
fn day(folder: &Folder, file: &str, flags: &str) -> (Heads, PathBuf) {
    folder.write("day.rhai", PERIOD).ok(&format!("day.rhai {file} --out {file}-day {flags}"));
    (
        heads(&folder.read(&format!("{file}-day/heads.csv"))),
        folder.path(format!("{file}-day/network.inp")),
    )
}

fn largest_gap(ours: &Heads, theirs: &Heads) -> f64 {
    assert_eq!(ours.len(), theirs.len());
    let gaps = ours
        .iter()
        .flat_map(|(node, series)| series.iter().zip(&theirs[node]).map(|(a, b)| (a - b).abs()));
    gaps.fold(0.0, f64::max)
}

fn town() -> String {
    fs::read_to_string(repository("examples/water/valves.inp")).unwrap()
}
