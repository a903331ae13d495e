//! The Berkeley Logic Interchange Format.

mod read;
mod write;

use std::io::Write;

use anyhow::Result;
use cosym_core::{
    Document, DocumentKind, FileFormat, Libraries, Plugin, PluginInfo, Source, System,
};

/// `blif`: covers, latches, cells and subcircuits.
#[derive(Clone, Copy, Debug)]
pub struct Blif;

impl Plugin for Blif {
    fn info(&self) -> PluginInfo {
        PluginInfo::new("blif", "Berkeley Logic Interchange Format")
    }
}

impl FileFormat for Blif {
    fn extensions(&self) -> Vec<String> {
        vec!["blif".to_owned()]
    }

    fn holds(&self) -> DocumentKind {
        DocumentKind::System
    }

    fn read(&self, source: &Source, libraries: &dyn Libraries) -> Result<Document> {
        Ok(read::read(source, libraries)?.into())
    }

    fn write(&self, document: &Document, out: &mut dyn Write) -> Result<()> {
        write::write(&*document.system()?, out)
    }

    fn as_written(&self, system: &System) -> Result<System> {
        Ok(crate::scaffolding::split_wide(system, write::widest)?.into_owned())
    }
}
