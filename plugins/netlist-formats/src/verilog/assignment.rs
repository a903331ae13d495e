//! Reads continuous assignments, and the `always` and `initial` blocks of flip-flops.

use anyhow::Result;
use cosym_core::system::Start;

use super::expression::Bit;
use super::module::Parser;
use super::tokens::{Class, Token};
use crate::design::{Cell, Literal, Net};
use crate::gate::Gate;

impl<'a> Parser<'a> {
    /// What is driven: a selection, or several in braces.
    pub fn targets(&mut self) -> Result<Vec<Literal<'a>>> {
        if !self.tokens.accept("{") {
            return self.selection();
        }
        let mut parts = Vec::new();
        self.list("}", |parser| parser.selection().map(|part| parts.push(part)))?;
        Ok(parts.into_iter().rev().flatten().collect())
    }

    /// Takes the `=` or `<=`, and reads what follows. Only a number is widened or cut to fit.
    pub fn value(&mut self, width: usize) -> Result<Vec<Bit<'a>>> {
        let at = self.tokens.next;
        if !self.tokens.accept("<=") {
            self.tokens.expect("=")?;
        }
        self.delay()?;
        let mut bits = self.expression(0)?;
        let is_digit = |bit: &Bit<'_>| {
            bit.gate == Gate::BUFFER
                && matches!(bit.inputs[..], [Literal { net: Net::Constant(_), .. }])
        };
        if bits.iter().all(is_digit) {
            bits.resize_with(width, || Literal::new(Net::Constant(false), at.offset).into());
        }
        if !matches!(self.tokens.next.plain(), "," | ";" | ")") {
            return Err(self.tokens.unexpected("`;`"));
        }
        self.same_width(width, bits.len(), at).map(|()| bits)
    }

    pub fn assign(&mut self, targets: Vec<Literal<'a>>) -> Result<()> {
        for (bit, target) in self.value(targets.len())?.into_iter().zip(targets) {
            if bit.gate == Gate::BUFFER && bit.inputs.len() == 1 {
                self.aliases.push(self.module.cells.len());
            }
            self.module.add(Cell::Gate(bit.gate), target, bit.inputs);
        }
        Ok(())
    }

    pub fn set_starts(&mut self, targets: Vec<Literal<'a>>, bits: Vec<Bit<'a>>) -> Result<()> {
        for (target, bit) in targets.iter().zip(bits) {
            let [Literal { net: Net::Constant(value), is_inverted, .. }] = bit.inputs[..] else {
                let at = Token { class: Class::Word, text: target.name(), offset: target.offset };
                return Err(self.tokens.behavioural(at, "a start that is no constant"));
            };
            let start =
                if value ^ is_inverted ^ bit.gate.inverts { Start::One } else { Start::Zero };
            self.starts.insert(target.name().to_owned(), start);
        }
        Ok(())
    }

    /// Only `always @(posedge clock) q <= d;`, or several such assignments in one block.
    pub fn always(&mut self) -> Result<()> {
        let first = self.tokens.take();
        let has_edge = ["@", "(", "posedge"].iter().all(|text| self.tokens.accept(text));
        let clock = if has_edge { self.selection()? } else { Vec::new() };
        if clock.len() != 1 || !self.tokens.accept(")") {
            return Err(self.tokens.behavioural(
                first,
                "an `always` block other than `always @(posedge clock) q <= d;`",
            ));
        }
        self.block(first, |parser, targets, bits| {
            for (target, input) in targets.into_iter().zip(parser.literals(bits, first)) {
                parser.module.add(
                    Cell::FlipFlop(Start::Unknown),
                    target,
                    [input, clock[0].clone()],
                );
            }
            Ok(())
        })
    }

    /// One assignment, or several between `begin` and `end`.
    pub fn block(
        &mut self,
        first: Token<'a>,
        mut each: impl FnMut(&mut Self, Vec<Literal<'a>>, Vec<Bit<'a>>) -> Result<()>,
    ) -> Result<()> {
        let is_long = self.tokens.accept("begin");
        while !(is_long && self.tokens.accept("end")) {
            let next = self.tokens.next;
            if matches!(
                next.plain(),
                "if" | "case" | "casez" | "casex" | "for" | "while" | "begin" | "#"
            ) || next.plain().starts_with('$')
            {
                return Err(self
                    .tokens
                    .behavioural(next, &format!("`{}` in an `{}` block", next.text, first.text)));
            }
            let targets = self.targets()?;
            // What follows a blocking assignment would see its new value.
            if is_long && first.text != "initial" && self.tokens.next.plain() == "=" {
                return Err(self.tokens.behavioural(self.tokens.next, "a blocking assignment"));
            }
            let bits = self.value(targets.len())?;
            each(self, targets, bits)?;
            self.tokens.expect(";")?;
            if !is_long {
                break;
            }
        }
        Ok(())
    }
}
