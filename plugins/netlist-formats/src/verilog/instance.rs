//! Reads instances of gate primitives and of modules.

use anyhow::Result;

use super::module::Parser;
use super::tokens::Token;
use crate::design::{Cell, Connection, Instance, Literal};
use crate::gate::Gate;

impl<'a> Parser<'a> {
    /// `name (output, inputs..)`; `buf` and `not` have several outputs and one input.
    pub fn gate(&mut self, gate: Gate, keyword: Token<'a>) -> Result<()> {
        if self.tokens.next.is_name() {
            self.tokens.take();
        }
        self.tokens.expect("(")?;
        let mut pins = Vec::new();
        self.list(")", |parser| parser.pin().map(|pin| pins.push(pin)))?;
        let outputs = if matches!(keyword.text, "buf" | "not") { pins.len() - 1 } else { 1 };
        let (outputs, inputs) = pins.split_at(outputs);
        if outputs.is_empty()
            || inputs.is_empty()
            || outputs.iter().any(|o| o.name().is_empty() || o.is_inverted)
        {
            return Err(self
                .tokens
                .error(keyword, "a gate needs a net as its output, and then its inputs"));
        }
        outputs.iter().for_each(|output| {
            self.module.add(Cell::Gate(gate), output.clone(), inputs.iter().cloned())
        });
        Ok(())
    }

    /// An expression of one bit. Nearly all are a bare name, which needs no parsing.
    fn pin(&mut self) -> Result<Literal<'a>> {
        let at = self.tokens.next;
        if at.is_name() && self.tokens.ends_argument() && !self.vectors.contains_key(at.text) {
            return self.tokens.name().map(|name| Literal::named(name.text, name.offset));
        }
        let mut nets = self.nets()?;
        self.same_width(1, nets.len(), at).map(|()| nets.remove(0))
    }

    pub fn instance(&mut self, module: Token<'a>) -> Result<()> {
        let name = match self.tokens.next.is_name() {
            true => self.tokens.take().text.into(),
            false => format!("{}{}", module.text, self.module.instances.len() + 1).into(),
        };
        self.tokens.expect("(")?;
        let mut connections = Vec::new();
        if !self.tokens.accept(")") {
            self.list(")", |parser| parser.connection().map(|made| connections.push(made)))?;
        }
        self.module.instances.push(Instance {
            module: module.text,
            name,
            connections,
            offset: module.offset,
        });
        Ok(())
    }

    /// `.port(nets)` or just `nets`, which may be missing.
    fn connection(&mut self) -> Result<Connection<'a>> {
        let offset = self.tokens.next.offset;
        let port =
            self.tokens.accept(".").then(|| self.tokens.name()).transpose()?.map(|port| port.text);
        if port.is_some() {
            self.tokens.expect("(")?;
        }
        let nets =
            if matches!(self.tokens.next.plain(), "," | ")") { Vec::new() } else { self.nets()? };
        if port.is_some() {
            self.tokens.expect(")")?;
        }
        Ok(Connection { port, nets, offset })
    }
}
