//! Writes BLIF, with one cover for each gate.

use std::io::Write;

use anyhow::Result;
use cosym_core::System;
use cosym_core::system::Start;

use crate::gate::{Gate, Operator};
use crate::plain::{Kind, Plain};
use crate::scaffolding::split_wide;

/// A parity's cover doubles with each input, and Yosys reads no cover of more than 12.
pub(crate) fn widest(operator: Operator) -> usize {
    if operator == Operator::Xor { 6 } else { 12 }
}

const NAMES_PER_LINE: usize = 10;

fn is_forbidden(character: char) -> bool {
    character.is_whitespace() || matches!(character, '#' | '\\' | '=')
}

pub(super) fn write(system: &System, out: &mut dyn Write) -> Result<()> {
    let system = split_wide(system, widest)?;
    let plain = Plain::of(&system, is_forbidden)?;
    let name = |node: u32| &plain.names[node];
    writeln!(out, ".model {}", system.name.replace(is_forbidden, "_"))?;
    for (command, nodes) in [(".inputs", &plain.inputs().collect()), (".outputs", &system.outputs)]
    {
        for line in nodes.chunks(NAMES_PER_LINE) {
            writeln!(
                out,
                "{command} {}",
                line.iter().map(|&node| name(node)).collect::<Vec<_>>().join(" ")
            )?;
        }
    }
    for (node, kind) in plain.nodes() {
        let inputs = &plain.fan_in[node];
        match kind {
            Kind::Input => {}
            Kind::FlipFlop(start) => {
                let start = match start {
                    Start::Zero => 0,
                    Start::One => 1,
                    Start::Unknown => 2,
                };
                writeln!(out, ".latch {} {} {start}", name(inputs[0]), name(node))?;
            }
            Kind::Gate(gate) => {
                out.write_all(b".names")?;
                inputs.iter().chain([&node]).try_for_each(|&net| write!(out, " {}", name(net)))?;
                writeln!(out)?;
                write_rows(gate, inputs.len(), out)?;
            }
        }
    }
    Ok(writeln!(out, ".end")?)
}

fn write_rows(gate: Gate, inputs: usize, out: &mut dyn Write) -> std::io::Result<()> {
    let value = |ones: usize| u8::from(gate.output(ones, inputs));
    match gate.operator {
        _ if inputs == 0 => out.write_all(if value(0) == 1 { b"1\n" } else { b"" }),
        _ if inputs == 1 => writeln!(out, "{} 1", value(1)),
        Operator::And => writeln!(out, "{} {}", "1".repeat(inputs), value(inputs)),
        Operator::Or => writeln!(out, "{} {}", "0".repeat(inputs), value(0)),
        Operator::Xor => (0..1_usize << inputs)
            .filter(|row| value(row.count_ones() as usize) == 1)
            .try_for_each(|row| writeln!(out, "{row:0inputs$b} 1")),
    }
}
