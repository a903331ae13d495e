//! The trait of file formats.

use std::io::Write;

use anyhow::Result;
use itertools::Itertools;

use crate::bayes::Refusal;
use crate::{Document, DocumentKind, Libraries, Options, Plugin, Source, System, progress};

/// In [`FileFormat::holds_plants_of`]: every library.
pub const ANY_LIBRARY: &str = "*";

/// Reads and writes one format. The host opens the files and handles `.gz`.
pub trait FileFormat: Plugin {
    /// The extensions that select it, in lower case and without the dot.
    fn extensions(&self) -> Vec<String>;

    /// What its files hold. To write one, take [`Document::topology`], [`Document::system`] or
    /// [`Document::network`] accordingly: they convert where that is possible.
    fn holds(&self) -> DocumentKind;

    /// The solvers or libraries, by name, whose plants are written in it unless users name a format.
    fn holds_plants_of(&self) -> Vec<String> {
        Vec::new()
    }

    /// Whether its files hold a graph without the attributes of its nodes.
    fn drops_node_attributes(&self) -> bool {
        false
    }

    /// Reads a file. Errors should come from [`Source::error`], which shows the line.
    fn read(&self, source: &Source, _libraries: &dyn Libraries) -> Result<Document> {
        let (file, format) = (source.name(), self.info().name);
        Err(Refusal::unsupported("be read").context(format!("{file} is in the format `{format}`")))
    }

    /// As [`FileFormat::read`], for a format that declares parameters. They become flags of every
    /// command and options of the script function `read`, and any may be left out.
    fn read_with(
        &self,
        source: &Source,
        libraries: &dyn Libraries,
        _options: &Options,
    ) -> Result<Document> {
        self.read(source, libraries)
    }

    /// Writes a file. `out` is buffered.
    fn write(&self, _document: &Document, _out: &mut dyn Write) -> Result<()> {
        Err(Refusal::unsupported("be written")
            .context(format!("the format `{}`", self.info().name)))
    }

    /// A system as other tools see it here: with any components that writing adds and reading removes.
    fn as_written(&self, system: &System) -> Result<System> {
        Ok(system.clone())
    }
}

/// Tells the user which `attributes`, if any, a writer has no place for in `format`.
pub fn note_left_out<'a>(format: &str, attributes: impl Iterator<Item = &'a String>) {
    let names = attributes.map(|name| format!("`{name}`")).join(", ");
    if !names.is_empty() {
        progress::note(format!("{format} has no place for {names}; .graphml keeps all attributes"));
    }
}
