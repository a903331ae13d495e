//! Writes a `.bench` file.

use std::borrow::Cow;
use std::io::Write;

use anyhow::{Result, ensure};
use cosym_cells::{Dialect, Mapped};
use cosym_core::System;
use cosym_core::library::DEFAULT_LIBRARY;
use cosym_core::system::{Node, Start};

use super::{LIBRARY_COMMENT, is_punctuation};
use crate::gate::Operator;
use crate::plain::{Plain, check_one_clock};
use crate::scaffolding::split_wide;

/// ABC aborts at an XOR of more than two inputs.
fn widest(operator: Operator) -> usize {
    if operator == Operator::Xor { 2 } else { usize::MAX }
}

/// Some test tools refuse a file that does not start with a comment.
const FIRST_LINE: &str = "# Written by cosym";

pub(super) fn as_written(system: &System) -> Result<System> {
    Ok(split_wide(&*without_cells(&Mapped::of(system)?)?, widest)?.into_owned())
}

/// Whether it has only flip-flops, plain gates and LUTs, and ABC has written those as they are.
fn has_lut_lines(mapped: &Mapped<'_>) -> bool {
    mapped.design.dialect == Dialect::AbcLuts
}

/// The same circuit in plain gates, if it has cells.
fn without_cells<'s>(mapped: &Mapped<'s>) -> Result<Cow<'s, System>> {
    let system = mapped.system;
    let is_cell = |node: u32| mapped.gate_cell(node).is_some() || system.is_auxiliary(node);
    let has_cells = !mapped.design.instances.is_empty() || system.components().any(is_cell);
    Ok(match has_cells && !has_lut_lines(mapped) {
        true => Cow::Owned(Plain::of(mapped, is_punctuation)?.into_system(system)?),
        false => Cow::Borrowed(system),
    })
}

pub(super) fn write(system: &System, out: &mut dyn Write) -> Result<()> {
    let mapped = Mapped::of(system)?;
    check_one_clock(&mapped, ".bench")?;
    let gates = without_cells(&mapped)?;
    let system = split_wide(&gates, widest)?;
    let library = &system.library;
    let is_default = library.name == DEFAULT_LIBRARY;
    match is_default {
        true => writeln!(out, "{FIRST_LINE}\n")?,
        false => writeln!(out, "{LIBRARY_COMMENT} {}\n", library.name.replace(['\n', '\r'], " "))?,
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
    for (node, &kind) in (0..).zip(&system.nodes).filter(|(_, kind)| **kind != Node::Input) {
        let lut = has_lut_lines(&mapped).then(|| mapped.cell_of_kind(kind)?.table()).flatten();
        let lut = lut.map(|table| format!("LUT 0x{} ", table.hexadecimal()));
        let keyword = match lut.as_deref().unwrap_or(system.kind_name(node)) {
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
