//! Graphs in tables, as file formats. [`cosym_tables::edges`] does the work.

use std::io::Write;

use anyhow::Result;
use cosym_core::format::note_left_out;
use cosym_core::{
    Document, DocumentKind, FileFormat, Libraries, Options, Plugin, PluginInfo, Source, progress,
};
use cosym_tables::edges::{self, Settings, Style};

/// The two kinds of edge list. They are read alike, whatever their separator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EdgeList {
    /// Written with commas and a header.
    Csv,
    /// Written with tabs, and without a header where none is needed, as gene networks are.
    Tsv,
}

impl Plugin for EdgeList {
    fn info(&self) -> PluginInfo {
        let info = match self {
            EdgeList::Csv => PluginInfo::new("csv", "edge list, with commas and a header"),
            EdgeList::Tsv => PluginInfo::new("tsv", "edge list, with tabs and no header"),
        };
        PluginInfo { parameters: Settings::parameters(), ..info }
    }
}

impl FileFormat for EdgeList {
    fn extensions(&self) -> Vec<String> {
        let extensions: &[&str] = match self {
            EdgeList::Csv => &["csv"],
            EdgeList::Tsv => &["tsv", "edges", "edgelist", "txt"],
        };
        extensions.iter().map(|&extension| extension.to_owned()).collect()
    }

    fn holds(&self) -> DocumentKind {
        DocumentKind::Topology
    }

    fn drops_node_attributes(&self) -> bool {
        true
    }

    fn read(&self, source: &Source, libraries: &dyn Libraries) -> Result<Document> {
        self.read_with(source, libraries, &Options::default())
    }

    fn read_with(&self, source: &Source, _: &dyn Libraries, options: &Options) -> Result<Document> {
        let reading = edges::read(source, &Settings::from_options(options)?)?;
        reading.notes.iter().for_each(progress::note);
        Ok(reading.topology.into())
    }

    fn write(&self, document: &Document, out: &mut dyn Write) -> Result<()> {
        let topology = document.topology();
        note_left_out("an edge list", topology.node_attributes.keys());
        edges::write(&topology, if *self == EdgeList::Csv { Style::Csv } else { Style::Tsv }, out)
    }
}
