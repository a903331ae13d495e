//! The functions of a cell's pins, and Liberty's notation for them.

use serde::{Deserialize, Serialize};

use crate::TruthTable;

/// Among the pins of a [`Function`]: what the cell stores.
pub const STATE: u32 = u32::MAX;

/// A cell with a function of more pins is a black box.
pub(crate) const WIDEST_FUNCTION: usize = 12;

const DEEPEST: usize = 100;

type Operator = fn(u64, u64) -> u64;

/// The binary operators, from the loosest to the tightest. A space is an AND too.
const OPERATORS: [(&[char], Operator); 3] =
    [(&['+', '|'], |a, b| a | b), (&['&', '*'], |a, b| a & b), (&['^'], |a, b| a ^ b)];
const AND_LEVEL: usize = 1;

/// A function of some of a cell's pins.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Function {
    /// The table's inputs, in rising order: numbers of pins, or [`STATE`].
    pub pins: Vec<u32>,
    /// What it computes.
    pub table: TruthTable,
}

/// The pin that a name stands for, and whether for its inverse.
pub(crate) type Resolver<'r> = &'r dyn Fn(&str) -> Option<(u32, bool)>;

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '[' | ']' | '.' | '$')
}

impl Function {
    /// Reads an expression such as `!(A B) + C'`. It is `None` if a name is unknown, or if there
    /// are too many. An error says what was expected.
    pub(crate) fn parse(text: &str, resolve: Resolver<'_>) -> Result<Option<Function>, String> {
        let names = text.split(|c| !is_in_name(c)).filter(|it| !matches!(*it, "" | "0" | "1"));
        let pins: Option<Vec<u32>> = names.map(|name| Some(resolve(name)?.0)).collect();
        let Some(mut pins) = pins else { return Ok(None) };
        pins.sort_unstable();
        pins.dedup();
        if pins.len() > WIDEST_FUNCTION {
            return Ok(None);
        }
        let mut parser = Parser { rest: text, pins: &pins, resolve };
        let table = parser.binary(0, 0)?;
        match parser.peek() {
            None => Ok(Some(Function { pins, table })),
            Some(other) => Err(format!("expected an operator, not `{other}`")),
        }
    }

    /// If it is just one pin or its inverse: that pin, and whether it is inverted.
    pub fn as_literal(&self) -> Option<(u32, bool)> {
        let [pin] = self.pins[..] else { return None };
        (self.table.get(0) != self.table.get(1)).then_some((pin, self.table.get(0)))
    }

    /// Its value when each pin has the one that `value` gives.
    pub fn at(&self, value: impl Fn(u32) -> bool) -> bool {
        self.table
            .get(self.pins.iter().rev().fold(0, |row, &pin| row << 1 | usize::from(value(pin))))
    }
}

struct Parser<'t> {
    rest: &'t str,
    pins: &'t [u32],
    resolve: Resolver<'t>,
}

impl Parser<'_> {
    fn peek(&mut self) -> Option<char> {
        // A backslash continues a line, or stands before the quotes around an odd name.
        self.rest = self.rest.trim_start_matches(|c: char| c.is_whitespace() || "\\\"".contains(c));
        self.rest.chars().next()
    }

    fn accept(&mut self, symbols: &[char]) -> bool {
        let is_next = self.peek().is_some_and(|next| symbols.contains(&next));
        self.rest = &self.rest[usize::from(is_next)..];
        is_next
    }

    fn binary(&mut self, level: usize, depth: usize) -> Result<TruthTable, String> {
        let Some(&(symbols, operator)) = OPERATORS.get(level) else { return self.unary(depth) };
        let mut table = self.binary(level + 1, depth)?;
        let starts_operand = |next: char| is_in_name(next) || matches!(next, '(' | '!');
        while self.accept(symbols) || level == AND_LEVEL && self.peek().is_some_and(starts_operand)
        {
            // `&&` and `||` are not Liberty's, but are met with.
            self.accept(symbols);
            table = table.combined(&self.binary(level + 1, depth)?, operator);
        }
        Ok(table)
    }

    fn unary(&mut self, depth: usize) -> Result<TruthTable, String> {
        if depth > DEEPEST {
            return Err(format!("expected at most {DEEPEST} levels of brackets"));
        }
        let mut table = if self.accept(&['!']) {
            self.unary(depth + 1)?.inverted_if(true)
        } else if self.accept(&['(']) {
            let inner = self.binary(0, depth + 1)?;
            self.accept(&[')']).then_some(inner).ok_or("expected `)`")?
        } else {
            self.operand()?
        };
        while self.accept(&['\'']) {
            table = table.inverted_if(true);
        }
        Ok(table)
    }

    fn operand(&mut self) -> Result<TruthTable, String> {
        let name;
        (name, self.rest) =
            self.rest.split_at(self.rest.find(|c| !is_in_name(c)).unwrap_or(self.rest.len()));
        if matches!(name, "0" | "1") {
            return Ok(TruthTable::zeros(self.pins.len()).inverted_if(name == "1"));
        }
        let known = (self.resolve)(name).filter(|_| !name.is_empty());
        let (pin, is_inverted) = known.ok_or("expected the name of a pin")?;
        let input = self.pins.partition_point(|&other| other < pin);
        Ok(TruthTable::variable(self.pins.len(), input).inverted_if(is_inverted))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Option<String>, String> {
        let resolve =
            |name: &str| Some((["A", "B", "C"].iter().position(|it| *it == name)? as u32, false));
        Ok(Function::parse(text, &resolve)?.map(|function| function.table.hexadecimal()))
    }

    #[test]
    fn operators_bind_as_liberty_says() {
        for (text, table) in [
            ("A B + C", "f8"),
            ("A&B|C", "f8"),
            ("A * B ^ C", "28"),
            ("(A+B)'C", "10"),
            ("!A B'(C)", "10"),
            ("A \\\n + 0", "2"),
            ("1", "1"),
        ] {
            assert_eq!(parse(text), Ok(Some(table.to_owned())), "{text}");
        }
        assert_eq!(parse("A + IQ"), Ok(None));
        for text in ["A +", "(A", "A)", "", "A % B", &"(".repeat(1000)] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
