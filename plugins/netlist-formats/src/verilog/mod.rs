//! Structural Verilog.

mod always;
mod assignment;
mod expression;
mod instance;
mod parser;
mod read;
mod statements;
mod tokens;
mod write;

use std::io::Write;

use anyhow::Result;
use cosym_core::{Document, DocumentKind, FileFormat, Libraries, Plugin, PluginInfo, Source};

/// `verilog`: gate primitives, bitwise assignments, flip-flops, and instances of cells and modules.
#[derive(Clone, Copy, Debug)]
pub struct Verilog;

impl Plugin for Verilog {
    fn info(&self) -> PluginInfo {
        PluginInfo::new("verilog", "structural Verilog")
    }
}

impl FileFormat for Verilog {
    fn extensions(&self) -> Vec<String> {
        vec!["v".to_owned()]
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
}
