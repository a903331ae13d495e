//! A file format.

use std::io::Write;

use cosym_core::source::span_of;
use cosym_core::{
    CompressedRows, Document, DocumentKind, FileFormat, Libraries, Names, Plugin, PluginInfo,
    Result, Source, Topology,
};

/// A line for each node: `name: target target`.
pub struct Adjacency;

impl Plugin for Adjacency {
    fn info(&self) -> PluginInfo {
        PluginInfo::new("adjacency", "a line for each node, with its targets")
    }
}

impl FileFormat for Adjacency {
    fn extensions(&self) -> Vec<String> {
        vec!["adj".into()]
    }

    fn holds(&self) -> DocumentKind {
        DocumentKind::Topology
    }

    fn read(&self, source: &Source, _: &dyn Libraries) -> Result<Document> {
        let (text, mut names, mut edges) = (source.text(), Names::default(), Vec::new());
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            let malformed = || source.error(span_of(&text, line), "expected `name: target target`");
            let (name, targets) = line.split_once(':').ok_or_else(malformed)?;
            let node = names.intern(name.trim());
            edges.extend(targets.split_whitespace().map(|target| [node, names.intern(target)]));
        }
        let unnamed = Topology::new(names.len(), edges);
        Ok(Topology { names: Some(names), ..unnamed }.into())
    }

    fn write(&self, document: &Document, out: &mut dyn Write) -> Result<()> {
        let topology = document.topology();
        let names: Names = (0..topology.nodes as u32).map(|node| topology.name(node)).collect();
        let names = names.without(|character| character == ':' || character.is_whitespace());
        for (name, targets) in names
            .iter()
            .zip(CompressedRows::group(topology.nodes, topology.edges.iter().copied()).iter())
        {
            let targets: Vec<&str> = targets.iter().map(|&target| &names[target]).collect();
            writeln!(out, "{name}: {}", targets.join(" "))?;
        }
        Ok(())
    }
}
