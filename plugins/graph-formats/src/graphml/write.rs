//! Writes GraphML.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Write;

use anyhow::Result;
use cosym_core::Topology;
use cosym_core::topology::Column;

use super::keys::is_inexact;

/// XML has no way to write these, not even as references.
fn is_forbidden(character: char) -> bool {
    matches!(character, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}')
}

/// A reader would turn plain line ends and tabs in an attribute into spaces.
fn escape(text: &str) -> Cow<'_, str> {
    let escaped = quick_xml::escape::escape(text);
    if !text.contains(|character| character < ' ' || is_forbidden(character)) {
        return escaped;
    }
    let legal = escaped.replace(is_forbidden, "_");
    legal.replace('\n', "&#10;").replace('\r', "&#13;").replace('\t', "&#9;").into()
}

/// Numbers with gaps, and whole ones that are too long for a float, can only be held as labels, and get their type back here.
fn type_of(column: &Column) -> &'static str {
    let is_whole = |x: f64| x.fract() == 0.0 && x.abs() < 1e15;
    let numbers = match column {
        Column::Numbers(numbers) => Cow::from(numbers),
        Column::Labels { labels, .. } => {
            let given = labels.iter().filter(|label| !label.is_empty());
            let number = |label: &str| label.parse().ok().filter(|x: &f64| x.to_string() == label);
            let is_long = |label: &str| label.parse().is_ok_and(|x: i64| x.to_string() == label);
            if given.clone().any(is_inexact) && given.clone().all(is_long) {
                return "long";
            }
            match given.clone().map(number).collect::<Option<Vec<_>>>() {
                Some(numbers) if labels.find("").is_some() => numbers.into(),
                _ if given.clone().all(|label| matches!(label, "true" | "false")) => {
                    return "boolean";
                }
                _ => return "string",
            }
        }
    };
    if numbers.iter().copied().all(is_whole) { "long" } else { "double" }
}

/// Ends the open tag of a node or an edge, with its values.
fn write_data(
    element: &str,
    columns: &BTreeMap<String, Column>,
    row: usize,
    out: &mut dyn Write,
) -> Result<()> {
    let mut is_empty = true;
    let texts = columns.values().map(|column| column.text(row)).enumerate();
    for (key, text) in texts.filter(|(_, text)| !text.is_empty()) {
        let start = if std::mem::take(&mut is_empty) { ">" } else { "" };
        write!(out, r#"{start}<data key="{element}{key}">{}</data>"#, escape(&text))?;
    }
    Ok(if is_empty { writeln!(out, "/>") } else { writeln!(out, "</{element}>") }?)
}

pub(super) fn write(topology: &Topology, out: &mut dyn Write) -> Result<()> {
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, r#"<graphml xmlns="http://graphml.graphdrawing.org/xmlns">"#)?;
    let (of_nodes, of_edges) = (&topology.node_attributes, &topology.edge_attributes);
    for (element, columns) in [("node", of_nodes), ("edge", of_edges)] {
        for (key, (name, column)) in columns.iter().enumerate() {
            let (name, kind) = (escape(name), type_of(column));
            writeln!(
                out,
                r#"  <key id="{element}{key}" for="{element}" attr.name="{name}" attr.type="{kind}"/>"#
            )?;
        }
    }
    let direction = if topology.is_undirected { "undirected" } else { "directed" };
    writeln!(out, r#"  <graph edgedefault="{direction}">"#)?;
    let names = topology.names.as_ref().map(|names| names.without(is_forbidden));
    let id =
        |node: u32| names.as_ref().map_or_else(|| node.to_string().into(), |n| escape(&n[node]));
    for node in 0..topology.nodes {
        write!(out, r#"    <node id="{}""#, id(node as u32))?;
        write_data("node", of_nodes, node, out)?;
    }
    for (edge, &[source, target]) in topology.edges.iter().enumerate() {
        write!(out, r#"    <edge source="{}" target="{}""#, id(source), id(target))?;
        write_data("edge", of_edges, edge, out)?;
    }
    Ok(writeln!(out, "  </graph>\n</graphml>")?)
}
