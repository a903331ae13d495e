//! The format `.plant`.

use std::sync::Arc;

use cosym_core::topology::Column;
use cosym_core::{ComponentLibrary, Document, Options, Seed, Source, Topology};
use cosym_yaml_library::YamlLibrary;
use serde_json::json;

use super::{ADDER, ADDERS, HEATING};
use crate::common::Folder;

fn assert_round_trip(document: Document) {
    let (registry, plant) = (cosym::built_in().unwrap(), document.plant().unwrap());
    let (format, mut bytes) = (&registry.formats.get("plant").unwrap().plugin, Vec::new());
    format.write(&document, &mut bytes).unwrap();
    let read = format.read(&Source::new("a.plant", bytes), &plant.library).unwrap();
    assert!(read == document, "a `{}` plant has changed", plant.library.name);
}

#[test]
fn water_and_gene_networks_come_back_unchanged() {
    let (registry, folder) = (cosym::built_in().unwrap(), Folder::new());
    for (line, extension) in [("ws --library fluid", "inp"), ("regulatory --library genes", "xml")]
    {
        let made = folder.json(&format!("generate {line} --nodes 30 --out a.{extension}"));
        assert_round_trip(registry.read(&folder.path(made["file"].as_str().unwrap())).unwrap());
        let usual = folder.json(&format!("generate {line} --nodes 30"));
        assert!(usual["file"].as_str().unwrap().ends_with(extension), "{usual}");
    }
}

#[test]
fn any_names_attributes_and_extras_come_back_unchanged() {
    let names = ["1.10", "null", "a: [b], #c", "\"é\\\u{85}\n"];
    let mut topology = Topology::new(4, vec![[0, 1], [0, 2], [1, 3], [2, 3]]);
    topology.names = Some(names.iter().collect());
    topology.node_attributes.insert("x".into(), Column::Numbers(vec![0.1, -1e-300, 3.0, 1e22]));
    topology.edge_attributes.insert("note".into(), Column::labels(["7", "", "true", "7"]));
    let library = Arc::new(YamlLibrary(Source::new("h.yaml", HEATING)).library().unwrap());
    let solvers = cosym::built_in().unwrap().solvers;
    let mut plant = solvers.equip(&topology, &library, None, &Options::default(), Seed(1)).unwrap();
    plant.edge_names = Some(names.iter().collect());
    plant.extras = json!({ "1": [{ "a": null }, [], {}], "b": { "c": [1, 2.0, "3"] } });
    assert_round_trip(plant.into());
}

#[test]
fn a_parameter_that_is_left_out_has_its_default() {
    let library = "components: { ROD: { parameters: { length: 2, mass: 3 * length } } }";
    let text = "version: 1\nlibrary: rods\nnodes: [{ kind: ROD }, { kind: rod, parameters: { length: 5 } }]";
    let library = Arc::new(YamlLibrary(Source::new("rods.yaml", library)).library().unwrap());
    let registry = cosym::built_in().unwrap();
    let read =
        registry.formats.get("plant").unwrap().plugin.read(&Source::new("a", text), &library);
    let plant = read.unwrap().plant().unwrap();
    assert_eq!([&plant.nodes[0].values, &plant.nodes[1].values], [&[2.0, 6.0], &[5.0, 15.0]]);
}

#[test]
fn each_mistake_is_named_with_its_line() {
    let folder = Folder::new();
    folder.write("component-libraries/adders.yaml", ADDERS);
    for (right, wrong, line, cause) in [
        ("version: 1", "version: 2", 1, "reads version 1"),
        ("version: 1\n", "", 1, "needs the line `version: 1`"),
        ("adders", "absent", 2, "--library FILE"),
        ("adders", "gates", 2, "are netlists"),
        ("name: b", "name: a", 5, "already a node"),
        ("name: b, ", "", 5, "has no `name`"),
        ("name: b", "name: 1.10", 5, "put quotes"),
        ("name: a", "name: a, x: 1", 5, "has no `x`"),
        ("HALF", "HALV", 6, "HALF"),
        (", kind: HALF", "", 6, "`kind` is missing"),
        ("HALF", "HALF, parameters: { size: 1 }", 6, "size"),
        ("  - { from: b, to: h }\n", "", 6, "HALF takes 2"),
        ("from: b,", "from: s, port: copy,", 6, "form a loop"),
        ("from: b", "from: c", 10, "node `c`"),
        ("port: carry, ", "", 11, "sum or carry"),
        ("port: carry", "port: cary", 11, "carry"),
        ("SPLIT", "METER", 11, "takes `level`"),
    ] {
        let error = folder.write("a.plant", ADDER.replace(right, wrong)).error("stats a.plant");
        assert!(error.contains(&format!("a.plant:{line}:")) && error.contains(cause), "{error}");
    }
}
