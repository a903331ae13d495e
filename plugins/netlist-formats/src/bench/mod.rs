//! The ISCAS `.bench` format.

mod lut;
mod read;
mod statement;
mod write;

use std::io::Write;

use anyhow::Result;
use cosym_core::{
    Document, DocumentKind, FileFormat, Libraries, Plugin, PluginInfo, Source, System,
};

/// Starts the comment that names a library other than the default.
const LIBRARY_COMMENT: &str = "# library:";

/// `bench`: lines such as `INPUT(a)`, `OUTPUT(y)`, `y = NAND(a, b)` and `q = DFF(d)`.
///
/// A keyword is the name of a component in any letter case, so the format holds systems of any
/// library.
#[derive(Clone, Copy, Debug)]
pub struct Bench;

impl Plugin for Bench {
    fn info(&self) -> PluginInfo {
        PluginInfo::new("bench", "ISCAS netlist, with the components of any library")
    }
}

impl FileFormat for Bench {
    fn extensions(&self) -> Vec<String> {
        vec!["bench".to_owned()]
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
        write::as_written(system)
    }
}

/// Whether a character ends a name.
fn is_punctuation(character: char) -> bool {
    character.is_whitespace() || matches!(character, '(' | ')' | ',' | '=' | '#')
}
