//! The format `.plant`: YAML that holds a plant of any library. `docs/formats.md` describes it.

mod attributes;
mod read;
mod wires;
mod write;

use std::io::Write;
use std::sync::Arc;

use anyhow::Result;
use cosym_core::format::ANY_LIBRARY;
use cosym_core::{
    Document, DocumentKind, FileFormat, Libraries, Plugin, PluginInfo, Registry, Source,
};

/// The version that is written, and the only one that is read.
const VERSION: u64 = 1;

/// The attributes of a node that have keys of their own.
const POSITION: [&str; 2] = ["x", "y"];

/// The format `plant`.
pub struct PlantFormat;

/// Adds this crate's plugins to `registry`.
pub fn register(registry: &mut Registry) -> Result<()> {
    registry.formats.add(Arc::new(PlantFormat))
}

impl Plugin for PlantFormat {
    fn info(&self) -> PluginInfo {
        PluginInfo::new("plant", "components with laws or typed ports, of any library")
    }
}

impl FileFormat for PlantFormat {
    fn extensions(&self) -> Vec<String> {
        vec!["plant".to_owned()]
    }

    fn holds(&self) -> DocumentKind {
        DocumentKind::Plant
    }

    fn holds_plants_of(&self) -> Vec<String> {
        vec![ANY_LIBRARY.to_owned()]
    }

    fn read(&self, source: &Source, libraries: &dyn Libraries) -> Result<Document> {
        Ok(read::read(source, libraries)?.into())
    }

    fn write(&self, document: &Document, out: &mut dyn Write) -> Result<()> {
        write::write(&*document.plant()?, out)
    }
}
