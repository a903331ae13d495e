//! Writes a plant, with a line for each node and edge.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::{Context, Result};
use cosym_core::Plant;
use cosym_core::solver::Site;
use cosym_core::solver::wiring::PORT;
use cosym_core::topology::Column;
use itertools::Itertools;
use serde_json::{Map, Value, json};

use crate::{POSITION, VERSION, wires};

pub fn write(plant: &Plant, out: &mut dyn Write) -> Result<()> {
    let topology = &plant.topology;
    writeln!(out, "version: {VERSION}\nlibrary: {}", scalar(&plant.library.name))?;
    if topology.is_undirected {
        writeln!(out, "undirected: true")?;
    }
    writeln!(out, "nodes:")?;
    for node in 0..topology.nodes as u32 {
        writeln!(out, "  - {}", inline(&node_entry(plant, node).into()))?;
    }
    writeln!(out, "edges:")?;
    for edge in 0..topology.edges.len() as u32 {
        writeln!(out, "  - {}", inline(&edge_entry(plant, edge)?.into()))?;
    }
    if !plant.extras.is_null() {
        write_block("extras", &plant.extras, "", out)?;
    }
    Ok(())
}

fn node_entry(plant: &Plant, node: u32) -> Map<String, Value> {
    let mut entry = Map::new();
    if let Some(names) = &plant.topology.names {
        entry.insert("name".to_owned(), json!(names[node]));
    }
    add_component(plant, Site::Node(node), &mut entry);
    let mut attributes = row_of(&plant.topology.node_attributes, node);
    for axis in POSITION {
        if attributes.get(axis).is_some_and(Value::is_number) {
            entry.extend(attributes.shift_remove_entry(axis));
        }
    }
    add_map("attributes", attributes, &mut entry);
    entry
}

fn edge_entry(plant: &Plant, edge: u32) -> Result<Map<String, Value>> {
    let (topology, mut entry) = (&plant.topology, Map::new());
    let [from, to] = topology.edges[edge as usize];
    if let Some(names) = &plant.edge_names {
        entry.insert("name".to_owned(), json!(names[edge]));
    }
    entry.insert("from".to_owned(), json!(topology.name(from)));
    let mut attributes = row_of(&topology.edge_attributes, edge);
    let outputs = &plant.part(Site::Node(from)).outputs;
    if let Some(port) = attributes.get(PORT).and_then(Value::as_f64).filter(|_| !outputs.is_empty())
    {
        attributes.shift_remove(PORT);
        let output = outputs.get(port as usize).context("an edge leaves by a missing port")?;
        if outputs.len() > 1 || !wires::are_implied(plant) {
            entry.insert(PORT.to_owned(), json!(output.name));
        }
    }
    entry.insert("to".to_owned(), json!(topology.name(to)));
    if !plant.edges.is_empty() {
        add_component(plant, Site::Edge(edge), &mut entry);
    }
    add_map("attributes", attributes, &mut entry);
    Ok(entry)
}

/// Every parameter is written, so that a change of the library's defaults changes no stored plant.
fn add_component(plant: &Plant, site: Site, entry: &mut Map<String, Value>) {
    let part = plant.part(site);
    entry.insert("kind".to_owned(), json!(part.name));
    let values = part.parameters.iter().zip(&plant.instance(site).values);
    add_map("parameters", values.map(|(it, x)| (it.name.clone(), json!(x))).collect(), entry);
}

fn add_map(key: &str, map: Map<String, Value>, entry: &mut Map<String, Value>) {
    if !map.is_empty() {
        entry.insert(key.to_owned(), map.into());
    }
}

fn row_of(columns: &BTreeMap<String, Column>, row: u32) -> Map<String, Value> {
    let cell = |column: &Column| match column {
        Column::Numbers(numbers) => json!(numbers[row as usize]),
        labels => json!(labels.text(row as usize)),
    };
    columns.iter().map(|(name, column)| (name.clone(), cell(column))).collect()
}

/// A map gets a line for each key, and a list of maps or lists a line for each item.
fn write_block(key: &str, value: &Value, indent: &str, out: &mut dyn Write) -> Result<()> {
    let key = scalar(key);
    match value {
        Value::Object(map) if !map.is_empty() => {
            writeln!(out, "{indent}{key}:")?;
            let deeper = format!("{indent}  ");
            map.iter().try_for_each(|(key, value)| write_block(key, value, &deeper, out))?;
        }
        Value::Array(items) if items.iter().any(|it| it.is_object() || it.is_array()) => {
            writeln!(out, "{indent}{key}:")?;
            items.iter().try_for_each(|item| writeln!(out, "{indent}  - {}", inline(item)))?;
        }
        _ => writeln!(out, "{indent}{key}: {}", inline(value))?,
    }
    Ok(())
}

/// YAML on one line. The YAML library cannot write that style.
fn inline(value: &Value) -> String {
    match value {
        Value::String(text) => scalar(text),
        Value::Array(items) => format!("[{}]", items.iter().map(inline).join(", ")),
        Value::Object(map) => {
            let mut entries =
                map.iter().map(|(key, it)| format!("{}: {}", scalar(key), inline(it)));
            format!("{{ {} }}", entries.join(", "))
        }
        other => other.to_string(),
    }
}

/// A text, in quotes unless it is a word that YAML reads as nothing else.
fn scalar(text: &str) -> String {
    const RESERVED: [&str; 7] = ["true", "false", "null", "yes", "no", "on", "off"];
    let is_word = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'))
        && !RESERVED.iter().any(|word| text.eq_ignore_ascii_case(word));
    if is_word {
        return text.to_owned();
    }
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            ' '..='~' => quoted.push(c),
            _ if c.is_alphanumeric() => quoted.push(c),
            _ => quoted += &format!("\\U{:08X}", u32::from(c)),
        }
    }
    quoted + "\""
}
