//! The values of a wire, and expressions over them.

use anyhow::Result;
use cosym_core::expression::{Binding, Expr, ExpressionError, Program, Scope, Type, Word};
use cosym_core::library::{Signal, SignalType};
use cosym_core::yaml::Node;
use cosym_core::{limits, suggest};
use itertools::Itertools;

/// A component's table may take this fraction of all the entries that are allowed.
const SHARE_OF_ENTRIES: usize = 64;

/// The inputs of a component, with their names and types, and one of its outputs.
pub(crate) struct Ports<'a> {
    pub inputs: Vec<(&'a str, &'a SignalType)>,
    pub output: &'a SignalType,
}

/// A list of names, none of them twice.
pub(crate) fn distinct_names(list: &Node<'_>) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for item in list.items() {
        let name = item.text()?;
        if names.contains(&name) {
            return Err(item.error(format!("`{name}` is listed twice")));
        }
        names.push(name);
    }
    Ok(names)
}

pub(crate) fn read(name: &str, node: &Node<'_>) -> Result<SignalType> {
    if !(2..=usize::from(Signal::MAX) + 1).contains(&node.items().len()) {
        return Err(node.error("a signal is a list of 2 to 256 values, such as `[low, high]`"));
    }
    Ok(SignalType { name: name.to_owned(), values: distinct_names(node)? })
}

/// How many combinations of values some wires have. An error points at `node`.
pub(crate) fn rows<'a>(
    mut inputs: impl ExactSizeIterator<Item = &'a SignalType>,
    node: &Node<'_>,
) -> Result<usize> {
    let (count, most) = (inputs.len(), limits::TABLE_ENTRIES.get() / SHARE_OF_ENTRIES);
    let multiply = |rows: usize, input: &SignalType| {
        Some(rows * input.values.len()).filter(|&rows| rows <= most)
    };
    inputs.try_fold(1, multiply).ok_or_else(|| {
        node.error(format!("{count} inputs have more than {most} combinations; use a `fold`, or raise `--limit table-entries`"))
    })
}

impl<'a> Ports<'a> {
    /// Inputs and an output that all have one type.
    pub fn alike(signal: &'a SignalType, inputs: &'a [impl AsRef<str>]) -> Ports<'a> {
        Ports {
            inputs: inputs.iter().map(|name| (name.as_ref(), signal)).collect(),
            output: signal,
        }
    }

    /// The value of the expression in `node` for each combination of inputs, the last running fastest.
    pub fn tabulate(&self, node: &Node<'_>) -> Result<Vec<Signal>> {
        rows(self.inputs.iter().map(|input| input.1), node)?;
        self.outputs(&node.expression()?).map_err(|error| node.expression_error(error))
    }

    /// As [`Ports::tabulate`], for few inputs and an expression from elsewhere.
    pub fn outputs(&self, expr: &Expr) -> Result<Vec<Signal>, ExpressionError> {
        let (program, count) = (self.compile(expr)?, self.output.values.len());
        let sizes: Vec<usize> = self.inputs.iter().map(|input| input.1.values.len()).collect();
        let strides: Vec<usize> = (1..=sizes.len()).map(|i| sizes[i..].iter().product()).collect();
        let output = |row: usize| {
            let input = |slot: usize| row / strides[slot] % sizes[slot];
            let outcome = program.eval(&|slot| Word::from(input(slot as usize) as i64));
            let problem = match outcome.map(Word::as_int) {
                Ok(value) if (0..count as i64).contains(&value) => return Ok(value as Signal),
                Ok(value) => {
                    format!("this gives {value}, outside the signal's range 0..{}", count - 1)
                }
                Err(error) => error.to_string(),
            };
            let case = self.inputs.iter().enumerate().map(|(slot, (name, signal))| {
                let joint = if slot == 0 { ", for" } else { " and" };
                format!("{joint} {name} = {}", signal.values[input(slot)])
            });
            Err(ExpressionError::new(expr.span.clone(), problem + &case.collect::<String>()))
        };
        (0..sizes.iter().product()).map(output).collect()
    }

    fn compile(&self, expr: &Expr) -> Result<Program, ExpressionError> {
        match Program::infer(expr, &mut &*self) {
            // With two values, false and true can only mean the first and the second.
            Ok(program) if program.result_type() == Type::Bool && self.output.values.len() == 2 => {
                Ok(program)
            }
            _ => Program::compile(expr, &mut &*self, Type::Int),
        }
    }

    /// The name and number of each value of each port's type.
    fn values(&self) -> impl Iterator<Item = (&str, i64)> {
        let signals = self.inputs.iter().map(|input| input.1).chain([self.output]);
        let values = signals.flat_map(|signal| signal.values.iter().map(String::as_str).zip(0..));
        values.unique()
    }
}

/// The inputs of a component, and then the values of its ports' types.
impl Scope for &Ports<'_> {
    fn variable(&mut self, name: &str, field: Option<&str>) -> Result<Binding, String> {
        if field.is_some() {
            return Err("a wire has no attributes".to_owned());
        }
        if let Some(slot) = self.inputs.iter().position(|input| input.0 == name) {
            return Ok(Binding::Slot(slot as u32, Type::Int));
        }
        if self.values().all(|value| value.0 != name) {
            let known = self.inputs.iter().map(|input| input.0).chain(self.values().map(|v| v.0));
            return Err(suggest::unknown("name", name, known));
        }
        self.text(name)
    }

    fn text(&mut self, literal: &str) -> Result<Binding, String> {
        match self.values().filter(|value| value.0 == literal).at_most_one() {
            Ok(Some((_, number))) => Ok(Binding::Constant(Word::from(number), Type::Int)),
            Ok(None) => {
                Err(suggest::unknown("value of the signal", literal, self.values().map(|v| v.0)))
            }
            Err(_) => {
                Err(format!("`{literal}` has another number in each signal; write the number"))
            }
        }
    }
}
