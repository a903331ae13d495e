//! Who may depend on whom.

mod common;

use std::process::Command;

use common::repository;
use serde_json::Value;

#[test]
fn plugins_depend_on_core_and_common_crates_alone_and_only_the_host_knows_rhai() {
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["metadata", "--format-version=1", "--no-deps", "--offline"])
        .current_dir(repository(""));
    let metadata: Value = serde_json::from_slice(&cargo.output().unwrap().stdout).unwrap();
    let packages = metadata["packages"].as_array().unwrap();
    let crates_in = |folder: &str| -> Vec<String> {
        let entries = repository(folder).read_dir().unwrap();
        entries.map(|entry| format!("cosym-{}", entry.unwrap().file_name().display())).collect()
    };
    let (common, plugins) = (crates_in("common"), crates_in("plugins"));
    assert_eq!(packages.len(), 2 + common.len() + plugins.len());
    for package in packages.iter().filter(|package| package["name"] != "cosym") {
        let names =
            package["dependencies"].as_array().unwrap().iter().map(|d| d["name"].as_str().unwrap());
        let mut inward: Vec<&str> =
            names.filter(|name| name.starts_with("cosym") || *name == "rhai").collect();
        if plugins.iter().any(|plugin| package["name"] == **plugin) {
            inward.retain(|name| !common.iter().any(|shared| shared == name));
        }
        inward.dedup();
        let allowed = if package["name"] == "cosym-core" { &[][..] } else { &["cosym-core"] };
        assert_eq!(inward, allowed, "{}", package["name"]);
    }
}

#[test]
fn the_library_is_built_without_rhai() {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["tree", "--offline", "--package=cosym", "--no-default-features", "--edges=normal"]);
    let tree =
        String::from_utf8(cargo.current_dir(repository("")).output().unwrap().stdout).unwrap();
    assert!(tree.contains("cosym-sgts") && !tree.contains("rhai"), "{tree}");
}
