//! Writes BLIF, with one cover for each gate or LUT.

use std::io::Write;

use anyhow::Result;
use cosym_cells::{
    Cell, Dialect, Direction, Mapped, Origin, Register, STATE, TruthTable, bits_of_number,
};
use cosym_core::system::Start;
use cosym_core::{Names, System, progress};
use foldhash::HashMap;

use crate::cover::Cover;
use crate::gate::{Gate, Operator};
use crate::listing::{Listing, Logic, OWN_HEADER, Placed, Statement};
use crate::scaffolding::split_wide;

/// A parity's cover doubles with each input, and Yosys reads no cover of more than 12.
pub(crate) fn widest(operator: Operator) -> usize {
    if operator == Operator::Xor { 6 } else { 12 }
}

const NAMES_PER_LINE: usize = 10;

fn is_forbidden(character: char) -> bool {
    character.is_whitespace() || matches!(character, '#' | '=')
}

struct Writer<'w> {
    out: &'w mut dyn Write,
    nets: Names,
    /// Whether it is for ABC, which reads no covers among cells.
    has_gate_lines: bool,
    covers: HashMap<TruthTable, Cover<Vec<u8>>>,
    has_lost_starts: bool,
}

pub(super) fn write(system: &System, out: &mut dyn Write) -> Result<()> {
    let system = split_wide(system, widest)?;
    let mapped = Mapped::of(&system)?;
    let design = &mapped.design;
    // A backslash at the end of a line continues it.
    let ends_badly = system.nets().iter().any(|name| name.ends_with('\\'));
    let is_forbidden_here =
        if ends_badly { |it| is_forbidden(it) || it == '\\' } else { is_forbidden };
    let mut listing = Listing::of(&mapped, is_forbidden_here, false)?;
    if design.dialect.has_wires() {
        writeln!(out, "# {OWN_HEADER}")?;
    }
    let name = design.module.as_ref().unwrap_or(&system.name);
    writeln!(out, ".model {}", name.replace(|it| is_forbidden(it) || it == '\\', "_"))?;
    let undriven = design.inouts.iter().filter(|inout| listing.inputs.binary_search(inout).is_ok());
    listing.outputs.extend(undriven.copied().collect::<Vec<_>>());
    for (command, nets) in [(".inputs", &listing.inputs), (".outputs", &listing.outputs)] {
        write_ports(command, &nets.iter().map(|&net| &listing.nets[net]).collect::<Vec<_>>(), out)?;
    }
    let (nets, has_gate_lines) =
        (std::mem::take(&mut listing.nets), design.dialect == Dialect::AbcGates);
    let mut writer =
        Writer { out, nets, has_gate_lines, covers: HashMap::default(), has_lost_starts: false };
    listing.statements.iter().try_for_each(|statement| writer.statement(statement))?;
    if writer.has_lost_starts {
        progress::note("BLIF has no place for the start of a flip-flop with an asynchronous reset");
    }
    writeln!(out, ".end")?;
    listing.declared_cells().into_iter().try_for_each(|cell| declare(cell, out))
}

fn write_ports(command: &str, names: &[&str], out: &mut dyn Write) -> Result<()> {
    let mut lines = names.chunks(NAMES_PER_LINE);
    Ok(lines.try_for_each(|line| writeln!(out, "{command} {}", line.join(" ")))?)
}

fn declare(cell: &Cell, out: &mut dyn Write) -> Result<()> {
    writeln!(out, "\n.model {}", cell.name)?;
    for (command, excluded) in [(".inputs", Direction::Output), (".outputs", Direction::Input)] {
        let pins = cell.pins.iter().filter(|pin| pin.direction != excluded);
        let names: Vec<String> = pins.map(|pin| pin.full_name()).collect();
        write_ports(command, &names.iter().map(String::as_str).collect::<Vec<_>>(), out)?;
    }
    Ok(writeln!(out, ".blackbox\n.end")?)
}

impl Writer<'_> {
    fn statement(&mut self, statement: &Statement<'_>) -> Result<()> {
        match *statement {
            Statement::Wire(net, source) if self.has_gate_lines => {
                Ok(writeln!(self.out, ".barbuf {} {}", &self.nets[source], &self.nets[net])?)
            }
            Statement::Constant(net, value) if self.has_gate_lines => {
                Ok(writeln!(self.out, ".gate _const{}_ z={}", u8::from(value), &self.nets[net])?)
            }
            Statement::Wire(net, source) => self.cover(net, &Logic::Gate(Gate::BUFFER), &[source]),
            Statement::Constant(net, value) => {
                self.cover(net, &Logic::Gate(Operator::Or.gate(value)), &[])
            }
            Statement::Logic(net, ref logic, inputs) => self.cover(net, logic, inputs),
            Statement::FlipFlop(net, input, start) => self.latch([input, net], None, start),
            Statement::Instance(ref placed) => self.instance(placed),
        }
    }

    fn cover(&mut self, net: u32, logic: &Logic, inputs: &[u32]) -> Result<()> {
        let out = &mut *self.out;
        out.write_all(b".names")?;
        inputs.iter().chain([&net]).try_for_each(|&net| write!(out, " {}", &self.nets[net]))?;
        writeln!(out)?;
        match logic {
            Logic::Gate(gate) => write_rows(*gate, inputs.len(), out)?,
            Logic::Table(table) => {
                let cover = self.covers.entry(table.clone()).or_insert_with_key(Cover::of);
                for row in &cover.rows {
                    out.write_all(row)?;
                    writeln!(out, " {}", u8::from(cover.value))?;
                }
            }
        }
        Ok(())
    }

    fn latch(
        &mut self,
        [input, output]: [u32; 2],
        control: Option<(&str, u32)>,
        start: Start,
    ) -> Result<()> {
        write!(self.out, ".latch {} {}", &self.nets[input], &self.nets[output])?;
        if let Some((kind, clock)) = control {
            write!(self.out, " {kind} {}", &self.nets[clock])?;
        }
        let start = match start {
            Start::Zero => 0,
            Start::One => 1,
            Start::Unknown => 2,
        };
        Ok(writeln!(self.out, " {start}")?)
    }

    /// Writes one of Yosys's registers as a `.latch`, if it is no more or if only so its start is kept.
    fn try_latch(&mut self, Placed { cell, nets, start, .. }: &Placed<'_>) -> Option<Result<()>> {
        let (storage, output) = (cell.storage.as_ref()?, nets[0]?);
        Register::parse(&cell.name).filter(|_| cell.origin == Origin::Yosys)?;
        let is_asynchronous = !storage.clear.pins.is_empty() || !storage.preset.pins.is_empty();
        self.has_lost_starts |= is_asynchronous && *start != Start::Unknown;
        let is_plain = storage.next.pins.len() == 1;
        (!is_asynchronous && (is_plain || *start != Start::Unknown)).then_some(())?;

        let (pin, is_inverted) = storage.clock.as_literal()?;
        let kind =
            [["re", "fe"], ["ah", "al"]][usize::from(storage.is_latch)][usize::from(is_inverted)];
        let net = |&pin: &u32| if pin == STATE { Some(output) } else { nets[pin as usize] };
        let (clock, inputs) =
            (net(&pin)?, storage.next.pins.iter().map(net).collect::<Option<Vec<_>>>()?);
        let mut next = inputs[0];
        if !is_plain {
            next = self.nets.add_unique(&format!("{}__taken", &self.nets[output]));
            if let Err(error) = self.cover(next, &Logic::Table(storage.next.table.clone()), &inputs)
            {
                return Some(Err(error));
            }
        }
        Some(self.latch([next, output], Some((kind, clock)), *start))
    }

    fn instance(&mut self, placed: &Placed<'_>) -> Result<()> {
        if let Some(written) = self.try_latch(placed) {
            return written;
        }
        let (out, cell) = (&mut *self.out, placed.cell);
        write!(out, "{} {}", if self.has_gate_lines { ".gate" } else { ".subckt" }, cell.name)?;
        for (pin, net) in cell.pins.iter().zip(&placed.nets) {
            net.iter()
                .try_for_each(|&net| write!(out, " {}={}", pin.full_name(), &self.nets[net]))?;
        }
        writeln!(out)?;
        if let Some(name) = placed.name {
            writeln!(out, ".cname {}", name.replace(|it| is_forbidden(it) || it == '\\', "_"))?;
        }
        for (name, value) in &cell.parameters {
            writeln!(out, ".param {name} {}", in_bits(value).as_ref().unwrap_or(value))?;
        }
        Ok(())
    }
}

/// A Verilog number as Yosys gives it in a `.param`.
fn in_bits(number: &str) -> Option<String> {
    const UNSIZED_WIDTH: usize = 32;
    let mut bits = bits_of_number(number)?;
    if !number.contains('\'') {
        bits.resize(UNSIZED_WIDTH.max(bits.len()), false);
    }
    Some(bits.iter().rev().map(|&bit| if bit { '1' } else { '0' }).collect())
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
