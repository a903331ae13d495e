//! Water and gene networks as users meet them, against reference files and against other programs.

mod genes;
mod plant_files;
mod plants;
mod water;

use std::fs;
use std::sync::Arc;

use cosym_core::{Registry, Source};
use cosym_yaml_library::YamlLibrary;

use crate::common::{Folder, repository};

fn registry() -> Registry {
    let mut registry = Registry::default();
    for register in [cosym_water::register, cosym_genes::register] {
        register(&mut registry).unwrap();
    }
    for name in ["fluid.yaml", "genes.yaml"] {
        let text = fs::read(repository("component-libraries").join(name)).unwrap();
        registry.libraries.add(Arc::new(YamlLibrary(Source::new(name, text)))).unwrap();
    }
    registry
}

/// Makes a twin of a file in `folder`, and gives its name.
fn twin(folder: &Folder, file: &str, seed: u64) -> String {
    let made = folder.json(&format!(
        "twin {file} --count 1 --seed {seed} --out twin{seed}_{}",
        file.replace('.', "_")
    ));
    made["files"][0].as_str().unwrap().to_owned()
}
