//! Graphviz's DOT language, written.

use std::collections::BTreeMap;
use std::fmt;
use std::io::Write;

use anyhow::Result;
use cosym_core::topology::Column;
use cosym_core::{Document, DocumentKind, FileFormat, Plugin, PluginInfo};

/// `dot`: a graph with its attributes. A node's label shows its `component` or `type`.
#[derive(Clone, Copy, Debug)]
pub struct Dot;

impl Plugin for Dot {
    fn info(&self) -> PluginInfo {
        PluginInfo::new("dot", "Graphviz drawing (written only)")
    }
}

/// Text between quotes. Backslashes are doubled, as a label would read `\N` or `\l` as an order.
struct Quoted<'a>(&'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("\"")?;
        let mut rest = self.0;
        while let Some(at) = rest.find(['"', '\\', '\n']) {
            let escaped = if rest.as_bytes()[at] == b'\n' { "n" } else { &rest[at..=at] };
            write!(out, "{}\\{escaped}", &rest[..at])?;
            rest = &rest[at + 1..];
        }
        write!(out, "{rest}\"")
    }
}

/// Ends a statement with the values of `row`, after those that only serve the drawing.
fn write_attributes(
    drawing: &[(&str, Option<String>)],
    columns: &BTreeMap<String, Column>,
    row: usize,
    out: &mut dyn Write,
) -> Result<()> {
    let drawing = drawing.iter().filter(|(name, _)| !columns.contains_key(*name));
    let drawing = drawing.filter_map(|(name, value)| Some((*name, value.as_deref()?.into())));
    let own = columns.iter().map(|(name, column)| (name.as_str(), column.text(row)));
    let mut is_first = true;
    for (name, value) in drawing.chain(own).filter(|(_, value)| !value.is_empty()) {
        write!(out, "{}{}={}", if is_first { " [" } else { ", " }, Quoted(name), Quoted(&value))?;
        is_first = false;
    }
    Ok(writeln!(out, "{};", if is_first { "" } else { "]" })?)
}

impl FileFormat for Dot {
    fn extensions(&self) -> Vec<String> {
        vec!["dot".to_owned(), "gv".to_owned()]
    }

    fn holds(&self) -> DocumentKind {
        DocumentKind::Topology
    }

    fn write(&self, document: &Document, out: &mut dyn Write) -> Result<()> {
        let topology = document.topology();
        let (of_nodes, of_edges) = (&topology.node_attributes, &topology.edge_attributes);
        let kinds = of_nodes.get("component").or(of_nodes.get("type"));
        let (kind, link) = if topology.is_undirected { ("graph", "--") } else { ("digraph", "->") };
        writeln!(out, "{kind} {{")?;
        for node in 0..topology.nodes {
            let name = topology.name(node as u32);
            let label = kinds.map(|kinds| format!("{name}\n{}", kinds.text(node)));
            write!(out, "  {}", Quoted(&name))?;
            write_attributes(&[("label", label)], of_nodes, node, out)?;
        }
        for (edge, ends) in topology.edges.iter().enumerate() {
            let [source, target] = ends.map(|node| topology.name(node));
            let represses = of_edges.get("sign").is_some_and(|signs| signs.text(edge) == "-");
            write!(out, "  {} {link} {}", Quoted(&source), Quoted(&target))?;
            write_attributes(
                &[("arrowhead", represses.then(|| "tee".into()))],
                of_edges,
                edge,
                out,
            )?;
        }
        Ok(writeln!(out, "}}")?)
    }
}
