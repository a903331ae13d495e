//! Reads bitwise expressions, and turns them into gates as it goes.

use anyhow::Result;
use cosym_cells::{TruthTable, WIDEST_VECTOR, bits_of_number};
use cosym_core::limits::NESTING;

use super::parser::Parser;
use super::tokens::{Class, Token};
use crate::cover::add_table;
use crate::gate::{Gate, Operator};
use crate::module::{Item, Literal, Net};

/// The most inputs of a table that is written as a shift.
const WIDEST_SHIFT: usize = 16;

/// The binary operators, from the loosest to the tightest.
const PRECEDENCE: [(&[&str], Operator); 5] = [
    (&["||"], Operator::Or),
    (&["&&"], Operator::And),
    (&["|"], Operator::Or),
    (&["^", "~^", "^~"], Operator::Xor),
    (&["&"], Operator::And),
];

/// One bit: a gate that is not yet added, so that an assignment can name its output.
pub(super) struct Bit<'a> {
    pub gate: Gate,
    pub inputs: Vec<Literal<'a>>,
}

/// The lowest first.
pub(super) type Bits<'a> = Vec<Bit<'a>>;

impl<'a> From<Literal<'a>> for Bit<'a> {
    fn from(literal: Literal<'a>) -> Bit<'a> {
        Bit { gate: Gate::BUFFER, inputs: vec![literal] }
    }
}

impl Bit<'_> {
    /// Whether it is a digit of a number.
    pub fn is_digit(&self) -> bool {
        self.gate == Gate::BUFFER
            && matches!(self.inputs[..], [Literal { net: Net::Constant(_) | Net::Floating, .. }])
    }
}

impl<'a> Parser<'a> {
    pub fn literals(&mut self, bits: Bits<'a>, at: Token<'a>) -> Vec<Literal<'a>> {
        bits.into_iter().map(|bit| self.module.helper(bit.gate, bit.inputs, at.offset)).collect()
    }

    /// An expression as nets.
    pub fn nets(&mut self) -> Result<Vec<Literal<'a>>> {
        let at = self.tokens.next;
        let bits = self.expression(0)?;
        Ok(self.literals(bits, at))
    }

    pub fn expression(&mut self, depth: usize) -> Result<Bits<'a>> {
        let first = self.unary(depth)?;
        if matches!(self.tokens.next.plain(), "," | ")" | ";") {
            return Ok(first);
        }
        if depth == 0 && self.tokens.next.plain() == ">>" && first.iter().all(Bit::is_digit) {
            return self.shifted_table(first);
        }
        let condition = self.binary(first, 0, depth)?;
        let at = self.tokens.next;
        if !self.tokens.accept("?") {
            return Ok(condition);
        }
        let condition = self.truth(condition, at);
        let mut if_1 = self.expression(depth + 1)?;
        self.tokens.expect(":")?;
        let mut if_0 = self.expression(depth + 1)?;
        self.widen_numbers([&mut if_1, &mut if_0], at)?;
        let pairs = self.literals(if_1, at).into_iter().zip(self.literals(if_0, at));
        Ok(pairs.map(|(if_1, if_0)| self.choice(&condition, if_1, if_0)).collect())
    }

    /// Whether any of `bits` is 1.
    pub fn truth(&mut self, bits: Bits<'a>, at: Token<'a>) -> Literal<'a> {
        let any = self.reduce(Operator::Or.gate(false), bits, at);
        self.literals(any, at).remove(0)
    }

    /// `condition ? if_1 : if_0`.
    pub fn choice(
        &mut self,
        condition: &Literal<'a>,
        if_1: Literal<'a>,
        if_0: Literal<'a>,
    ) -> Bit<'a> {
        let (offset, otherwise) = (condition.offset, condition.clone().inverted_if(true));
        let mut sides = vec![[if_1, condition.clone()], [if_0, otherwise]];
        if let Some(floating) = sides.iter().position(|side| side[0].net == Net::Floating) {
            let output = self.module.new_net(offset);
            self.module.add(Item::ThreeState, output.clone(), sides.remove(1 - floating));
            return output.into();
        }
        let guarded = |[value, guard]: [Literal<'a>; 2]| {
            self.module.helper(Operator::And.gate(false), vec![guard, value], offset)
        };
        Bit { gate: Operator::Or.gate(false), inputs: sides.into_iter().map(guarded).collect() }
    }

    /// `table >> inputs`, as Yosys writes a LUT. Only its lowest bit is read.
    fn shifted_table(&mut self, table: Bits<'a>) -> Result<Bits<'a>> {
        let at = self.tokens.take();
        let inputs = self.primary(1)?;
        if inputs.len() > WIDEST_SHIFT {
            return Err(self.tokens.behavioural(at, "the operator `>>`"));
        }
        let is_one =
            |row: usize| table.get(row).is_some_and(|bit| bit.inputs[0].value() == Some(true));
        let (inputs, output) = (self.literals(inputs, at), self.module.new_net(at.offset));
        add_table(
            &mut self.module,
            output.clone(),
            &inputs,
            TruthTable::from_fn(inputs.len(), is_one),
        );
        Ok(vec![output.into()])
    }

    /// Makes two operands equally wide, if the narrower is a number.
    fn widen_numbers(&self, [left, right]: [&mut Bits<'a>; 2], at: Token<'a>) -> Result<()> {
        let width = left.len().max(right.len());
        for side in [&mut *left, &mut *right].into_iter().filter(|it| it.iter().all(Bit::is_digit))
        {
            side.resize_with(width, || Literal::constant(false, at.offset).into());
        }
        self.same_width(left.len(), right.len(), at)
    }

    /// Goes on from `left` with `==` or `!=`, if that comes next.
    fn comparison(&mut self, mut left: Bits<'a>, depth: usize) -> Result<Bits<'a>> {
        let at = self.tokens.next;
        if !self.tokens.accept("==") && !self.tokens.accept("!=") {
            return Ok(left);
        }
        let mut right = self.unary(depth)?;
        let is_zero = |bit: &mut Bit<'a>| bit.is_digit() && bit.inputs[0].value() == Some(false);
        while right.len() > left.len() && right.pop_if(is_zero).is_some() {}
        self.widen_numbers([&mut left, &mut right], at)?;
        let pairs = self.literals(left, at).into_iter().zip(self.literals(right, at));
        let differs = |(a, b): (Literal<'a>, Literal<'a>)| match b.value() {
            Some(value) => a.inverted_if(value).into(),
            None => Bit { gate: Operator::Xor.gate(false), inputs: vec![a, b] },
        };
        Ok(self.reduce(Operator::Or.gate(at.text == "=="), pairs.map(differs).collect(), at))
    }

    /// Goes on from `first` with the operators from `level` of [`PRECEDENCE`] up. A run of one
    /// operator becomes one gate.
    fn binary(&mut self, first: Bits<'a>, level: usize, depth: usize) -> Result<Bits<'a>> {
        let Some(&(symbols, operator)) = PRECEDENCE.get(level) else {
            return self.comparison(first, depth);
        };
        let first = self.binary(first, level + 1, depth)?;
        let (at, mut gate) = (self.tokens.next, operator.gate(false));
        if !symbols.contains(&at.plain()) {
            return Ok(first);
        }
        let mut operands = vec![first];
        while symbols.contains(&self.tokens.next.plain()) {
            gate.inverts ^= self.tokens.take().text.contains('~');
            let next = self.unary(depth)?;
            operands.push(self.binary(next, level + 1, depth)?);
        }
        if matches!(at.text, "||" | "&&") {
            operands = operands
                .into_iter()
                .map(|bits| self.reduce(Operator::Or.gate(false), bits, at))
                .collect();
        }
        self.combine(gate, operands, at)
    }

    fn combine(&mut self, gate: Gate, operands: Vec<Bits<'a>>, at: Token<'a>) -> Result<Bits<'a>> {
        let mut combined: Bits<'a> =
            operands[0].iter().map(|_| Bit { gate, inputs: Vec::new() }).collect();
        for operand in operands {
            self.same_width(combined.len(), operand.len(), at)?;
            combined
                .iter_mut()
                .zip(self.literals(operand, at))
                .for_each(|(bit, input)| bit.inputs.push(input));
        }
        Ok(combined)
    }

    pub fn same_width(&self, left: usize, right: usize, at: Token<'a>) -> Result<()> {
        let message =
            || format!("the two sides have {left} and {right} bits, but must have the same");
        if left == right { Ok(()) } else { Err(self.tokens.error(at, message())) }
    }

    fn reduce(&mut self, gate: Gate, mut bits: Bits<'a>, at: Token<'a>) -> Bits<'a> {
        if let [only] = &mut bits[..] {
            only.gate.inverts ^= gate.inverts;
            return bits;
        }
        vec![Bit { gate, inputs: self.literals(bits, at) }]
    }

    fn unary(&mut self, depth: usize) -> Result<Bits<'a>> {
        let at = self.tokens.next;
        if depth > NESTING.get() {
            return Err(self.tokens.error(at, NESTING.refusal("how deep this is nested")));
        }
        let operator = match at.plain() {
            "&" | "~&" => Operator::And,
            "|" | "~|" | "!" | "~" => Operator::Or,
            "^" | "~^" | "^~" => Operator::Xor,
            _ => return self.primary(depth),
        };
        self.tokens.take();
        let mut bits = self.unary(depth + 1)?;
        if at.text == "~" {
            bits.iter_mut().for_each(|bit| bit.gate = bit.gate.inverted());
            return Ok(bits);
        }
        Ok(self.reduce(operator.gate(at.text.contains(['~', '!'])), bits, at))
    }

    fn primary(&mut self, depth: usize) -> Result<Bits<'a>> {
        let at = self.tokens.next;
        if at.class == Class::Number {
            return self.number();
        }
        if self.tokens.accept("(") {
            let bits = self.expression(depth + 1)?;
            return self.tokens.expect(")").map(|()| bits);
        }
        if !self.tokens.accept("{") {
            return Ok(self.selection()?.into_iter().map(Bit::from).collect());
        }
        let mut parts = vec![self.expression(depth + 1)?];
        while self.tokens.accept(",") {
            parts.push(self.expression(depth + 1)?);
        }
        if self.tokens.next.plain() == "{" {
            return Err(self.tokens.error(at, "a replication is not read: list its bits"));
        }
        self.tokens.expect("}")?;
        Ok(parts.into_iter().rev().flatten().collect())
    }

    fn number(&mut self) -> Result<Bits<'a>> {
        let at = self.tokens.take();
        // As with `x`, one `z` stands for all the bits.
        let is_floating = at.text.ends_with(['z', 'Z'])
            && at.text.trim_end_matches(['z', 'Z']).ends_with(['b', 'h', 'B', 'H']);
        let bits = match is_floating {
            true => bits_of_number(&at.text.replace(['z', 'Z'], "0")),
            false => bits_of_number(at.text),
        };
        let expected =
            || format!("expected a number of up to {WIDEST_VECTOR} bits, all or none of them `z`");
        let bits = bits.ok_or_else(|| self.tokens.error(at, expected()))?;
        let net = |bit: bool| if is_floating { Net::Floating } else { Net::Constant(bit) };
        Ok(bits.into_iter().map(|bit| Literal::new(net(bit), at.offset).into()).collect())
    }

    /// A net, a vector, or some bits of one.
    pub fn selection(&mut self) -> Result<Vec<Literal<'a>>> {
        let name = self.tokens.name()?;
        let declared = self.module.vectors.get(name.text).copied();
        let Some(range) = self.range()? else { return self.bits_of(name, declared) };
        let is_inside =
            |[a, b]: [i64; 2]| range.iter().all(|bit| (a.min(b)..=a.max(b)).contains(bit));
        if !declared.is_some_and(is_inside) {
            return Err(self
                .tokens
                .error(name, format!("`{}` is not declared with such bits", name.text)));
        }
        self.bits_of(name, Some(range))
    }
}
