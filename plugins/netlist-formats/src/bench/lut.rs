//! Reads `.bench` as ABC writes it: with `y = LUT 0x8 ( a, b )` and `q = DFFRSE( d, gnd, gnd, gnd, gnd )`.

use anyhow::Result;
use cosym_core::source::span_of;
use cosym_core::system::Start;
use cosym_core::{Libraries, System};

use super::statement::{File, Statement};
use crate::clocks::Clocking;
use crate::cover::add_table;
use crate::design::{Cell, Literal, Module};
use crate::flatten::flatten;
use crate::gate::{Gate, Operator};

/// The most inputs of a `LUT`.
const WIDEST: usize = 16;

pub(super) fn is_from_abc(statement: &Statement<'_>) -> bool {
    statement.is("DFFRSE") || signature(statement).is_some()
}

/// What follows `LUT`.
fn signature<'a>(statement: &Statement<'a>) -> Option<&'a str> {
    let (keyword, signature) = statement.keyword.split_once(char::is_whitespace)?;
    keyword.eq_ignore_ascii_case("LUT").then(|| signature.trim())
}

pub(super) fn read(file: File<'_>, libraries: &dyn Libraries) -> Result<System> {
    let net = |name| file.name(name).map(|it| Literal::named(it, span_of(file.text, it).start));
    let mut module = Module::default();
    for statement in file.statements() {
        let statement = statement?;
        let nets: Vec<_> = statement.arguments().map(net).collect::<Result<_>>()?;
        match statement.target.map(net).transpose()? {
            Some(output) => define(file, &statement, output, nets, &mut module)?,
            None if statement.is("INPUT") => module.inputs.extend(nets),
            None => module.outputs.extend(nets),
        }
    }
    flatten(file.source, libraries, &[], &module, Clocking::Implied, &[])
}

fn define<'a>(
    file: File<'a>,
    statement: &Statement<'a>,
    output: Literal<'a>,
    mut inputs: Vec<Literal<'a>>,
    module: &mut Module<'a>,
) -> Result<()> {
    if let Some(signature) = signature(statement) {
        add_table(module, output, &inputs, &table(file, signature, inputs.len())?);
        return Ok(());
    }
    let error = |message: String| file.error(statement.keyword, message);
    let keyword = statement.keyword.to_ascii_lowercase();
    if keyword == "dffrse" {
        let is_tied_low = |pin: &Literal<'_>| pin.name().eq_ignore_ascii_case("gnd");
        if inputs.len() != 5 || !inputs[1..].iter().all(is_tied_low) {
            let message = "only a plain flip-flop is read: `DFFRSE(d, gnd, gnd, gnd, gnd)`";
            return Err(error(message.to_owned()));
        }
        inputs.truncate(1);
    }
    let cell = plain_cell(&keyword, inputs.len()).ok_or_else(|| {
        let (keyword, count) = (statement.keyword, inputs.len());
        error(format!("`{keyword}` of {count} input(s) is no `LUT`, gate or flip-flop"))
    })?;
    module.add(cell, output, inputs);
    Ok(())
}

fn plain_cell(keyword: &str, inputs: usize) -> Option<Cell> {
    Some(match (keyword, inputs) {
        ("dff" | "dff0" | "dffrse", 1) => Cell::FlipFlop(Start::Zero),
        ("dff1", 1) => Cell::FlipFlop(Start::One),
        ("gnd" | "vdd", 0) => Cell::Gate(Operator::Or.gate(keyword == "vdd")),
        ("buf" | "buff", 1) => Cell::Gate(Gate::BUFFER),
        ("not" | "inv", 1) => Cell::Gate(Gate::BUFFER.inverted()),
        (_, 0) => return None,
        _ => Cell::Gate(Gate::all().find(|gate| gate.keyword(2) == keyword)?),
    })
}

/// The bits of a hexadecimal number, lowest first. Leading zeros may be left out.
fn table(file: File<'_>, signature: &str, inputs: usize) -> Result<Vec<bool>> {
    if inputs > WIDEST {
        return Err(file.error(signature, format!("a `LUT` can have at most {WIDEST} inputs")));
    }
    let digits = signature.strip_prefix("0x").or(signature.strip_prefix("0X"));
    let digits: Option<Vec<u32>> = (digits.filter(|digits| !digits.is_empty()))
        .and_then(|digits| digits.chars().rev().map(|digit| digit.to_digit(16)).collect());
    let digits =
        digits.ok_or_else(|| file.error(signature, "expected a truth table such as `0x8`"))?;
    let mut bits: Vec<bool> =
        digits.iter().flat_map(|digit| (0..4).map(move |bit| digit >> bit & 1 == 1)).collect();
    let entries = 1 << inputs;
    if bits.iter().skip(entries).any(|&bit| bit) {
        let message = format!("the table of {inputs} input(s) has only {entries} bit(s)");
        return Err(file.error(signature, message));
    }
    bits.resize(entries, false);
    Ok(bits)
}
