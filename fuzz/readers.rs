//! Gives any bytes to the reader that `READER` names: a format that `cosym plugins` lists, or one of
//! those in [`read`]. It may refuse them, but must not panic, hang or exhaust the memory.
//!
//!     READER=verilog cargo fuzz run --sanitizer none readers FOLDER_OF_SAMPLES -- -max_total_time=300

#![no_main]

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use cosym::genes::counts::CountMatrix;
use cosym::water::leaks;
use cosym::{
    ComponentLibrary, Document, Liberty, Libraries, Library, Registry, Result, Seed, Source,
    YamlLibrary, bundled, evidence, fit, observations, rewriting, suite,
};

/// With the cells of the tests' synthesised designs.
static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
    let mut registry = cosym::built_in().unwrap();
    let cells = Source::new("small.lib", include_bytes!("../tests/netlist_formats/small.lib"));
    registry.libraries.add(Arc::new(Liberty(vec![cells]))).unwrap();
    registry
});

/// The registry builds a library anew for each file, which takes longer than reading a short one.
struct BuiltLibraries(BTreeMap<String, Arc<Library>>);

impl Libraries for BuiltLibraries {
    fn library(&self, name: &str) -> Result<Arc<Library>> {
        self.0.get(name).cloned().map_or_else(|| REGISTRY.library(name), Ok)
    }

    fn names(&self) -> Vec<String> {
        REGISTRY.names()
    }
}

static LIBRARIES: LazyLock<BuiltLibraries> = LazyLock::new(|| {
    let build = |name: String| (name.clone(), REGISTRY.library(&name).unwrap());
    BuiltLibraries(REGISTRY.names().into_iter().map(build).collect())
});

static CIRCUIT: LazyLock<Document> = LazyLock::new(|| example("circuits/counter.bench"));
static NETWORK: LazyLock<Document> = LazyLock::new(|| example("networks/pump.bif"));
static WATER: LazyLock<Document> = LazyLock::new(|| example("water/valves.inp"));

fn example(path: &str) -> Document {
    let format = &REGISTRY.format_of(path.as_ref()).unwrap().plugin;
    format.read(&bundled::EXAMPLES.file(path).unwrap(), &*REGISTRY).unwrap()
}

fn read(reader: &str, source: Source) -> Result<()> {
    let dialect = Default::default();
    match reader {
        "liberty" => Liberty(vec![source]).extend(&*LIBRARIES.library("gates")?).map(drop),
        "library" => YamlLibrary(source).library().map(drop),
        "rules" => rewriting::Model::parse(source).map(drop),
        "profile" => fit::Profile::read(&source).map(drop),
        "manifest" => suite::Manifest::read(&source).map(drop),
        "observations" => observations::read_observations(&source, &CIRCUIT.system()?).map(drop),
        "evidence.json" | "evidence.csv" | "evidence.evid" => {
            evidence::read(&*NETWORK.network()?, &source).map(drop)
        }
        "counts.csv" | "counts.mtx" => {
            CountMatrix::read(reader.as_ref(), None, &|_| Ok(source.clone())).map(drop)
        }
        "leaks" => leaks::read_leaks(&*WATER.plant()?, &source, &dialect, None).map(drop),
        "readings" => {
            leaks::find_leaks(&*WATER.plant()?, &source, &dialect, None, Seed(1)).map(drop)
        }
        format => {
            let format = &REGISTRY.formats.get(format).unwrap().plugin;
            let document = format.read(&source, &*LIBRARIES)?;
            document.validate().unwrap();
            format.write(&document, &mut std::io::sink())
        }
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let reader = std::env::var("READER").expect("READER names what to fuzz");
    let _refusal = read(&reader, Source::new(&reader, bytes));
});
