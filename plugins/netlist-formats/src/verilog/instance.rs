//! Reads instances of gate primitives, of cells and of modules.

use anyhow::Result;

use super::parser::Parser;
use super::tokens::Token;
use crate::gate::Gate;
use crate::module::{Connection, Instance, Item, Literal, Net};

impl<'a> Parser<'a> {
    /// `name (output, inputs..)`; `buf` and `not` have several outputs and one input.
    pub fn gate(&mut self, gate: Gate, keyword: Token<'a>) -> Result<()> {
        let pins = self.pins()?;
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
            self.module.add(Item::Gate(gate), output.clone(), inputs.iter().cloned())
        });
        Ok(())
    }

    /// `name (output, input, enable)`, after a `keyword` such as `bufif1`.
    pub fn three_state_gate(&mut self, keyword: Token<'a>) -> Result<()> {
        match <[Literal<'a>; 3]>::try_from(self.pins()?) {
            Ok([output, input, enable]) if !output.name().is_empty() && !output.is_inverted => {
                let input = input.inverted_if(keyword.text.starts_with("not"));
                let enable = enable.inverted_if(keyword.text.ends_with('0'));
                self.module.add(Item::ThreeState, output, [input, enable]);
                Ok(())
            }
            _ => Err(self
                .tokens
                .error(keyword, "expected a net as the output, an input and an enable")),
        }
    }

    /// The pins of a primitive, after any name.
    fn pins(&mut self) -> Result<Vec<Literal<'a>>> {
        if self.tokens.next.is_name() {
            self.tokens.take();
        }
        self.tokens.expect("(")?;
        let mut pins = Vec::new();
        self.list(")", |parser| parser.pin().map(|pin| pins.push(pin)))?;
        Ok(pins)
    }

    /// Takes an argument that is a bare name of one bit. Nearly all are, and need no parsing.
    fn bare_net(&mut self) -> Option<Literal<'a>> {
        let at = self.tokens.next;
        let is_bare = at.is_name()
            && self.tokens.ends_argument()
            && !self.module.vectors.contains_key(at.text);
        is_bare
            .then(|| self.tokens.name().ok())
            .flatten()
            .map(|name| Literal::named(name.text, name.offset))
    }

    /// An expression of one bit.
    fn pin(&mut self) -> Result<Literal<'a>> {
        let at = self.tokens.next;
        if let Some(net) = self.bare_net() {
            return Ok(net);
        }
        let mut nets = self.nets()?;
        self.same_width(1, nets.len(), at).map(|()| nets.remove(0))
    }

    /// `#(.INIT(4'h8))`, if it comes next. Values without names are a delay, and are passed over.
    pub fn parameters(&mut self) -> Result<Vec<(String, String)>> {
        let mut parameters = Vec::new();
        if !self.tokens.accept("#") {
            return Ok(parameters);
        }
        let is_listed = self.tokens.accept("(");
        if !is_listed || self.tokens.next.plain() != "." {
            self.skip_value(is_listed.into());
            return Ok(parameters);
        }
        self.list(")", |parser| {
            parser.tokens.expect(".")?;
            let name = parser.tokens.name()?;
            parser.tokens.expect("(")?;
            parameters.push((name.text.to_owned(), parser.tokens.raw().to_owned()));
            parser.tokens.expect(")")
        })?;
        Ok(parameters)
    }

    /// `instance.parameter = value`.
    pub fn defparam(&mut self) -> Result<()> {
        let instance = self.tokens.name()?;
        self.tokens.expect(".")?;
        let name = self.tokens.name()?;
        self.tokens.expect("=")?;
        let parameter = (name.text.to_owned(), self.tokens.raw().to_owned());
        self.overrides.entry(instance.text).or_default().push(parameter);
        Ok(())
    }

    pub fn instance(&mut self, module: Token<'a>, parameters: Vec<(String, String)>) -> Result<()> {
        let is_named = self.tokens.next.is_name();
        let name = match is_named {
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
            is_named,
            parameters,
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
        let mut nets = match self.bare_net() {
            Some(net) => vec![net],
            None if matches!(self.tokens.next.plain(), "," | ")") => Vec::new(),
            None => self.nets()?,
        };
        if nets.iter().all(|net| net.net == Net::Floating) {
            nets.clear();
        }
        if port.is_some() {
            self.tokens.expect(")")?;
        }
        Ok(Connection { port, nets, offset })
    }
}
