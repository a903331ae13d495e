//! Who may depend on whom, and who may name whom.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::common::{contents, repository};

/// The only file of the program that may name a plugin's crate.
const BUILT_IN_LIST: &str = "src/built_in.rs";

struct Crate {
    name: String,
    /// From the repository's root.
    folder: PathBuf,
    /// Without those of its tests.
    dependencies: Vec<String>,
}

impl Crate {
    /// The top-level folder that it is in; empty for the command.
    fn layer(&self) -> &str {
        self.folder.iter().next().map_or("", |layer| layer.to_str().unwrap())
    }

    /// Each source file without its comments and its tests.
    fn code(&self) -> Vec<(PathBuf, String)> {
        let source = self.folder.join("src");
        let is_code = |name: &Path| {
            let is_test = name.iter().any(|part| part == "tests" || part == "tests.rs");
            name.extension().is_some_and(|extension| extension == "rs") && !is_test
        };
        let code = |(name, bytes): (PathBuf, Vec<u8>)| {
            let text = String::from_utf8(bytes).unwrap();
            let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
            (source.join(name), lines.filter(|line| !line.trim_start().starts_with("//")).collect())
        };
        let files = contents(&repository("").join(&source)).into_iter();
        files.filter(|(name, _)| is_code(name)).map(code).collect()
    }
}

fn cargo(line: &str) -> String {
    let mut cargo = Command::new(env!("CARGO"));
    let output = cargo.args(line.split(' ')).current_dir(repository("")).output().unwrap();
    String::from_utf8(output.stdout).unwrap()
}

fn crates() -> Vec<Crate> {
    let metadata: Value =
        serde_json::from_str(&cargo("metadata --format-version=1 --no-deps --offline")).unwrap();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let read = |package: &Value| {
        let manifest = PathBuf::from(text(&package["manifest_path"]));
        let folder = manifest.parent().unwrap().strip_prefix(text(&metadata["workspace_root"]));
        let all = package["dependencies"].as_array().unwrap().iter();
        Crate {
            name: text(&package["name"]),
            folder: folder.unwrap().to_owned(),
            dependencies: all
                .filter(|it| it["kind"] != "dev")
                .map(|it| text(&it["name"]))
                .collect(),
        }
    };
    metadata["packages"].as_array().unwrap().iter().map(read).collect()
}

#[test]
fn each_layer_depends_only_on_those_below_it() {
    let crates = crates();
    for own in &crates {
        let allowed: &[&str] = match own.layer() {
            "core" => &[],
            "loader" => &["core"],
            "common" | "studies" | "plugins" => &["core", "common"],
            "host" => &["core", "common", "studies", "loader"],
            // The two front ends.
            "" | "python" => continue,
            other => panic!("{other} is no known layer"),
        };
        for other in crates.iter().filter(|other| own.dependencies.contains(&other.name)) {
            assert!(allowed.contains(&other.layer()), "{} depends on {}", own.name, other.name);
        }
        let knows_rhai = own.dependencies.iter().any(|name| name == "rhai");
        assert_eq!(knows_rhai, own.layer() == "host", "{}", own.name);
    }
}

#[test]
fn only_the_list_of_built_ins_names_a_plugin() {
    let crates = crates();
    let (plugins, others): (Vec<_>, Vec<_>) = crates.iter().partition(|it| it.layer() == "plugins");
    let registry = cosym::built_in().unwrap();
    // A format's name is also its files' extension. A library is data, and has a default.
    let chosen_by_name = ["generator", "backend", "simulator", "solver"];
    let listed = registry.listings().filter(|listing| chosen_by_name.contains(&listing.kind));
    let lookups = listed.flat_map(|listing| {
        let name = &listing.info.name;
        ["(", "== ", "!= "].map(|before| format!("{before}\"{name}\""))
    });
    let paths = plugins.iter().map(|plugin| plugin.name.replace('-', "_"));
    let names: BTreeSet<String> = lookups.chain(paths).collect();
    for (file, code) in others.iter().flat_map(|it| it.code()) {
        let named: Vec<_> = names.iter().filter(|&name| code.contains(name)).collect();
        assert!(
            named.is_empty() || file == Path::new(BUILT_IN_LIST),
            "{} has {named:?}",
            file.display()
        );
    }
}

#[test]
fn core_stays_small() {
    let files = contents(&repository("core/src"));
    let sources = files.iter().filter(|(name, _)| name.extension().is_some_and(|it| it == "rs"));
    let lines: usize =
        sources.map(|(_, bytes)| bytes.iter().filter(|&&byte| byte == b'\n').count()).sum();
    assert!(lines < 11_000, "core has {lines} lines, and every plugin's author builds them");
}

#[test]
fn the_library_is_built_without_rhai() {
    let tree = cargo("tree --offline --package=cosym --no-default-features --edges=normal");
    assert!(
        tree.contains("cosym-sgts") && tree.contains("cosym-loader") && !tree.contains("rhai"),
        "{tree}"
    );
}
