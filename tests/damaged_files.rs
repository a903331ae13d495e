//! Every reader, on files that are cut, spliced and mutated: an answer or an error, and never a panic.
//!
//! `COSYM_FUZZ_CASES=100000 cargo test --test whole damaged_files` fuzzes for longer.

use std::sync::Arc;

use crate::common::{Folder, repository};
use cosym_cells::Liberty;
use cosym_core::rewriting::Model;
use cosym_core::{ComponentLibrary, Libraries, Registry, Rng, Seed, Source};
use cosym_yaml_library::YamlLibrary;
use rand::RngExt;
use rand::seq::IndexedRandom;

const NOISE: [&str; 16] = [
    "0",
    "-1",
    "4294967296",
    "99999999999999999999",
    "1e999",
    "nan",
    "\n",
    " ",
    "\"",
    "(",
    ")",
    "{",
    "<",
    "\\",
    "é",
    "\0",
];

fn damaged(original: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..rng.random_range(1..4) {
        let at = rng.random_range(0..=bytes.len());
        let end = bytes.len().min(at + rng.random_range(0..12));
        let from = rng.random_range(0..original.len());
        let insert = match rng.random_range(0..9) {
            0 => return bytes[..at].to_vec(),
            1 | 2 => Vec::new(),
            3 => vec![rng.random()],
            4 | 5 => original[from..original.len().min(from + rng.random_range(0..40))].to_vec(),
            _ => NOISE.choose(rng).unwrap().as_bytes().to_vec(),
        };
        bytes.splice(at..end, insert);
    }
    bytes
}

fn survives(name: &str, original: &[u8], read: impl Fn(Source) -> anyhow::Result<()>) {
    read(Source::new(name, original)).unwrap();
    let cases = std::env::var("COSYM_FUZZ_CASES").map_or(300, |cases| cases.parse().unwrap());
    for case in 0..cases {
        let source = Source::new(name, damaged(original, &mut Seed(case).rng()));
        let outcome =
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| read(source.clone())));
        assert!(outcome.is_ok(), "{name}, case {case}:\n{}", source.text());
    }
}

fn registry() -> Registry {
    let mut registry = Registry::default();
    for register in [
        cosym_netlist_formats::register,
        cosym_graph_formats::register,
        cosym_bayes_formats::register,
        cosym_water::register,
        cosym_genes::register,
    ] {
        register(&mut registry).unwrap();
    }
    for file in repository("component-libraries").read_dir().unwrap() {
        let source = cosym_core::files::load(&file.unwrap().path()).unwrap();
        registry.libraries.add(Arc::new(YamlLibrary(source))).unwrap();
    }
    registry
}

#[test]
fn file_formats_survive() {
    let (folder, registry) = (Folder::new(), registry());
    folder.ok("generate ws --nodes 7 --degree 3 --out sample.bench");
    let mut files = vec![folder.bring(repository("examples/water/valves.inp"))];
    for extension in
        ["bench", "blif", "v", "aag", "aig", "csv", "graphml", "bif", "xmlbif", "net", "uai"]
    {
        files.push(format!("file.{extension}"));
        folder.ok(&format!("convert sample.bench file.{extension}"));
    }
    folder.ok("biology --genes 3 --experiments knockouts --hidden 0 --out genes");
    folder
        .write("file.sif", "a\t1\tb\nb\t-1\tc\n")
        .write("file.bnet", "targets, factors\na, !b & (a | c)\nb, a\nc, 1\n");
    files.extend(["genes/model.xml", "file.sif", "file.bnet"].map(String::from));
    for file in files {
        let format = &registry.format_of(file.as_ref()).unwrap().plugin;
        let original = std::fs::read(folder.path(&file)).unwrap();
        survives(&file, &original, |source| {
            format.read(&source, &registry).map(|document| document.validate().unwrap())
        });
    }
}

#[test]
fn reaction_models_and_synthesised_designs_survive() {
    let text = |path: &str| std::fs::read(repository(path)).unwrap();
    let (mut registry, cells) = (registry(), "tests/netlist_formats/small.lib");
    let gates = registry.library("gates").unwrap();
    survives(cells, &text(cells), |source| Liberty(vec![source]).extend(&gates).map(drop));

    registry.libraries.add(Arc::new(Liberty(vec![Source::new(cells, text(cells))]))).unwrap();
    cosym_reaction_formats::register(&mut registry).unwrap();
    for (format, path) in [
        ("bngl", "examples/rules/dimers.bngl"),
        ("kappa", "examples/rules/kinase.ka"),
        ("sbml-reactions", "tests/reactions/decay.xml"),
        ("verilog", "tests/netlist_formats/adder.v"),
        ("verilog", "tests/netlist_formats/registers.v"),
    ] {
        let format = &registry.formats.get(format).unwrap().plugin;
        survives(path, &text(path), |source| format.read(&source, &registry).map(drop));
    }
}

#[test]
fn libraries_and_rule_models_survive() {
    let text = |path: &str| std::fs::read(repository(path)).unwrap();
    for path in ["templates/library.yaml", "component-libraries/fluid.yaml"] {
        survives(path, &text(path), |source| YamlLibrary(source).library().map(drop));
    }
    for path in ["examples/rules/immune.yaml", "examples/rules/voip.yaml"] {
        survives(path, &text(path), |source| Model::parse(source).map(drop));
    }
}
