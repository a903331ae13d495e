//! The benchmark of growth leaves out no command or function, and its cases run.

use std::fs;

use crate::common::{Folder, repository};
use serde_json::Value;

fn time(folder: &Folder, words: &[&str]) -> Value {
    let mut command = folder.command("--json");
    let output = command
        .arg(repository("benches/functions.rhai"))
        .args(words)
        .arg("--seconds=0")
        .output()
        .unwrap();
    assert!(output.status.success(), "{words:?}: {}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn names(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().unwrap().iter().map(|it| it.get("name").unwrap_or(it).as_str().unwrap())
}

#[test]
fn every_function_is_timed_or_trivial() {
    let folder = Folder::new();
    let (listed, reference) = (time(&folder, &[]), folder.ok("reference"));
    let covered = names(&listed["cases"]).chain(names(&listed["trivial"]));
    let mut covered: Vec<_> = covered.flat_map(|name| name.split(' ').next()).collect();
    let mut all: Vec<_> = reference.lines().filter_map(|line| line.strip_prefix("### ")).collect();
    for list in [&mut covered, &mut all] {
        list.sort_unstable();
        list.dedup();
    }
    assert_eq!(covered, all);
}

#[test]
fn every_case_runs() {
    let folder = Folder::new();
    for name in names(&time(&folder, &[])["cases"]) {
        assert!(time(&folder, &[name, "30"])["seconds"]["solve"].is_f64(), "{name}");
    }
}

#[test]
fn every_command_is_timed() {
    let table = fs::read_to_string(repository("benches/growth.py")).unwrap();
    let scripts = fs::read_dir(repository("scripts")).unwrap().map(|entry| entry.unwrap().path());
    for script in scripts.filter(|path| path.is_file() && !path.ends_with("plugins.rhai")) {
        let name = script.file_stem().unwrap().display();
        assert!(table.contains(&format!(", \"{name} ")), "{name}");
    }
}
