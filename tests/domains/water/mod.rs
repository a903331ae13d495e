//! Water networks, and what their tests share.

mod design;
mod files;
mod hydraulics;
mod leaks;
mod operation;
mod studies;
mod versions;
mod warnings;

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use cosym_testing::{checker, shared};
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

/// A head that is not given is NaN.
fn heads(text: &str) -> Heads {
    let rows = csv::Reader::from_reader(text.as_bytes()).into_deserialize();
    let fill = |(node, series): (String, Vec<Option<f64>>)| {
        (node, series.into_iter().map(|head| head.unwrap_or(f64::NAN)).collect())
    };
    rows.map(Result::unwrap).map(fill).collect()
}

/// The heads at time 0 of the network in `text`, and the warnings in the result, as `kind: message`.
fn solve(folder: &Folder, text: &str) -> (HashMap<String, f64>, Vec<String>) {
    let result = folder.write("a.inp", text).json("fluid a.inp --scenarios 0");
    let show = |it: &serde_json::Value| {
        ["kind", "message"].map(|key| it[key].as_str().unwrap()).join(": ")
    };
    let heads = heads(&folder.read("fluid-out/heads.csv"));
    let warnings = result["warnings"].as_array().unwrap().iter().map(show).collect();
    (heads.into_iter().map(|(node, series)| (node, series[0])).collect(), warnings)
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
    // A head that we do not give is no agreement.
    gaps.max_by(f64::total_cmp).unwrap()
}

fn town() -> String {
    fs::read_to_string(repository("examples/water/valves.inp")).unwrap()
}
