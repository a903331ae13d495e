//! Writes a `.bench` file.

use std::io::Write;

use anyhow::{Result, ensure};
use cosym_core::System;
use cosym_core::library::DEFAULT_LIBRARY;
use cosym_core::system::{Node, Start};

use super::{LIBRARY_COMMENT, is_punctuation};
use crate::gate::Operator;
use crate::scaffolding::split_wide;

/// ABC aborts at an XOR of more than two inputs.
pub(crate) fn widest(operator: Operator) -> usize {
    if operator == Operator::Xor { 2 } else { usize::MAX }
}

pub(super) fn write(system: &System, out: &mut dyn Write) -> Result<()> {
    let system = split_wide(system, widest)?;
    let library = &system.library;
    let is_default = library.name == DEFAULT_LIBRARY;
    if !is_default {
        writeln!(out, "{LIBRARY_COMMENT} {}\n", library.name.replace(['\n', '\r'], " "))?;
    }
    for name in library.components.iter().map(|component| &component.name) {
        ensure!(!name.contains(is_punctuation), "a .bench file cannot name the component `{name}`");
    }
    let names = system.names.without(is_punctuation);
    for input in system.nodes_of(Node::Input) {
        writeln!(out, "INPUT({})", &names[input])?;
    }
    writeln!(out)?;
    for &output in &system.outputs {
        writeln!(out, "OUTPUT({})", &names[output])?;
    }
    writeln!(out)?;
    let mut line = String::new();
    for (node, _) in (0..).zip(&system.nodes).filter(|(_, kind)| **kind != Node::Input) {
        let keyword = match system.kind_name(node) {
            "BUF" if is_default => "BUFF",
            "DFF" if system.start(node) == Start::One => "DFF1",
            constant @ ("GND" | "VDD") if system.fan_in[node].is_empty() => {
                writeln!(out, "{} = {}", &names[node], constant.to_lowercase())?;
                continue;
            }
            name => name,
        };
        line.clear();
        line.extend([&names[node], " = ", keyword, "("]);
        for (place, &input) in system.fan_in[node].iter().enumerate() {
            line.extend([if place == 0 { "" } else { ", " }, &names[input]]);
        }
        writeln!(out, "{line})")?;
    }
    Ok(())
}
