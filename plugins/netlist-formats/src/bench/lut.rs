//! Reads `.bench` as ABC writes it: with `y = LUT 0x8 ( a, b )` and `q = DFFRSE( d, gnd, gnd, gnd, gnd )`.
//! The LUTs that cosym has written as sums of products are read here too.

use anyhow::Result;
use cosym_cells::{Dialect, TruthTable};
use cosym_core::source::span_of;
use cosym_core::system::Start;
use cosym_core::{Libraries, System};
use foldhash::HashMap;

use super::statement::{File, Statement};
use crate::cover::add_table;
use crate::flatten::{Conventions, flatten};
use crate::gate::{Gate, Operator};
use crate::merge::merge_expressions;
use crate::module::{Item, Literal, Module, Net};
use crate::scaffolding::{TERM, is_marked};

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
    let mut module = Module::default();
    let terms = terms(file);
    module.helpers = terms.values().copied().max().unwrap_or(0);
    let net = |name| {
        let name = file.name(name)?;
        let net = terms.get(name).map_or(Net::Named(name.into()), |&number| Net::Helper(number));
        Ok(Literal::new(net, span_of(file.text, name).start))
    };
    let mut dialect = Dialect::Gates;
    for statement in file.statements() {
        let statement = statement?;
        let nets: Vec<_> = statement.arguments().map(net).collect::<Result<_>>()?;
        if signature(&statement).is_some() {
            dialect = Dialect::AbcLuts;
        }
        match statement.target.map(net).transpose()? {
            Some(output) => define(file, &statement, output, nets, &mut module)?,
            None if statement.is("INPUT") => module.inputs.extend(nets),
            None => module.outputs.extend(nets),
        }
    }
    if !terms.is_empty() {
        merge_expressions(&mut module);
    }
    flatten(file.source, libraries, &[], &module, Conventions { dialect, ..Conventions::default() })
}

/// A number from 1 on for each net that is a term, has one driver, and is no port.
fn terms<'a>(file: File<'a>) -> HashMap<&'a str, usize> {
    let (mut terms, mut others) = (HashMap::default(), Vec::new());
    for statement in file.statements().flatten() {
        match statement.target.map(str::trim) {
            Some(name) if is_marked(name, TERM) => {
                others.extend(terms.insert(name, terms.len() + 1).map(|_| name))
            }
            Some(_) => {}
            None => others.extend(statement.arguments().map(str::trim)),
        }
    }
    others.into_iter().for_each(|name| _ = terms.remove(name));
    terms
}

fn define<'a>(
    file: File<'a>,
    statement: &Statement<'a>,
    output: Literal<'a>,
    mut inputs: Vec<Literal<'a>>,
    module: &mut Module<'a>,
) -> Result<()> {
    if let Some(signature) = signature(statement) {
        add_table(module, output, &inputs, table(file, signature, inputs.len())?);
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
    let item = plain_item(&keyword, inputs.len()).ok_or_else(|| {
        let (keyword, count) = (statement.keyword, inputs.len());
        error(format!("`{keyword}` of {count} input(s) is no `LUT`, gate or flip-flop"))
    })?;
    module.add(item, output, inputs);
    Ok(())
}

fn plain_item(keyword: &str, inputs: usize) -> Option<Item> {
    Some(match (keyword, inputs) {
        ("dff" | "dff0" | "dffrse", 1) => Item::FlipFlop(Start::Zero),
        ("dff1", 1) => Item::FlipFlop(Start::One),
        ("gnd" | "vdd", 0) => Item::Gate(Operator::Or.gate(keyword == "vdd")),
        ("buf" | "buff", 1) => Item::Gate(Gate::BUFFER),
        ("not" | "inv", 1) => Item::Gate(Gate::BUFFER.inverted()),
        (_, 0) => return None,
        _ => Item::Gate(Gate::all().find(|gate| gate.keyword(2) == keyword)?),
    })
}

/// The bits of a hexadecimal number, lowest first. Leading zeros may be left out.
fn table(file: File<'_>, signature: &str, inputs: usize) -> Result<TruthTable> {
    if inputs > WIDEST {
        return Err(file.error(signature, format!("a `LUT` can have at most {WIDEST} inputs")));
    }
    let digits = signature.strip_prefix("0x").or(signature.strip_prefix("0X"));
    let digits: Option<Vec<u32>> = (digits.filter(|digits| !digits.is_empty()))
        .and_then(|digits| digits.chars().rev().map(|digit| digit.to_digit(16)).collect());
    let digits =
        digits.ok_or_else(|| file.error(signature, "expected a truth table such as `0x8`"))?;
    let bits: Vec<bool> =
        digits.iter().flat_map(|digit| (0..4).map(move |bit| digit >> bit & 1 == 1)).collect();
    let entries = 1 << inputs;
    if bits.iter().skip(entries).any(|&bit| bit) {
        let message = format!("the table of {inputs} input(s) has only {entries} bit(s)");
        return Err(file.error(signature, message));
    }
    Ok(TruthTable::from_fn(inputs, |row| bits.get(row) == Some(&true)))
}
