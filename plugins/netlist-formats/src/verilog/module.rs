//! Reads one module: its ports, its declarations, and which kind of item comes next.

use anyhow::Result;
use cosym_core::system::Start;
use foldhash::HashMap;

use super::expression::WIDEST;
use super::tokens::{Class, Token, Tokens};
use crate::design::{Cell, Literal, Module};
use crate::gate::{Gate, Operator};

/// The most bits that the vectors of one module may stand for, counting each mention.
const MOST_BITS: usize = 20_000_000;

/// Transistors and three-state parts.
const SWITCHES: [&str; 11] = [
    "nmos", "pmos", "cmos", "tran", "tranif0", "tranif1", "trireg", "bufif0", "bufif1", "notif0",
    "notif1",
];

pub(super) struct Parser<'a> {
    pub tokens: Tokens<'a>,
    pub module: Module<'a>,
    /// The bounds of each vector, as declared: `[highest, lowest]`.
    pub vectors: HashMap<&'a str, [i64; 2]>,
    pub starts: HashMap<String, Start>,
    /// The cells that only give a net a second name.
    pub aliases: Vec<usize>,
    bits: usize,
}

fn primitive(keyword: &str) -> Option<Gate> {
    Gate::all().find(|gate| gate.keyword(2) == keyword || gate.keyword(1) == keyword)
}

impl<'a> Parser<'a> {
    pub fn new(tokens: Tokens<'a>) -> Parser<'a> {
        let (module, vectors, starts) = Default::default();
        Parser { tokens, module, vectors, starts, aliases: Vec::new(), bits: 0 }
    }

    /// Reads from `module` to `endmodule`. Also says whether it is a flip-flop made of transistors.
    pub fn module(&mut self) -> Result<(Module<'a>, bool)> {
        self.tokens.expect("module")?;
        let name = self.tokens.name()?;
        (self.module.name, self.module.offset) = (name.text, name.offset);
        let ports = self.header()?;
        let mut has_switches = false;
        while !has_switches && !self.tokens.accept("endmodule") {
            has_switches = SWITCHES.contains(&self.tokens.next.plain());
            if has_switches { self.conventional_flip_flop(&ports) } else { self.item() }?;
        }
        for port in ports {
            let nets = self.bits_of(port, self.vectors.get(port.text).copied())?;
            self.module.ports.push((port.text, nets));
        }
        for (cell, literals) in &mut self.module.cells {
            if let Cell::FlipFlop(start) = cell {
                *start = self
                    .starts
                    .get(self.module.literals[literals.start].name())
                    .copied()
                    .unwrap_or(*start);
            }
        }
        if !self.aliases.is_empty() && !has_switches {
            self.module.drop_unused(&self.aliases);
        }
        (self.aliases, self.vectors, self.starts, self.bits) = Default::default();
        Ok((std::mem::take(&mut self.module), has_switches))
    }

    /// The ISCAS-89 files define `dff (CK, Q, D)` by its transistors.
    fn conventional_flip_flop(&mut self, ports: &[Token<'a>]) -> Result<()> {
        let port = |name: &str| {
            ports.iter().find(|port| port.text == name).map(|p| Literal::named(p.text, p.offset))
        };
        let (true, [Some(clock), Some(q), Some(d)]) =
            (self.module.name == "dff" && ports.len() == 3, ["CK", "Q", "D"].map(port))
        else {
            let switch = self.tokens.next;
            return Err(self.tokens.error(
                switch,
                format!(
                    "`{}` is a switch or a three-state part: only logic gates are read",
                    switch.text
                ),
            ));
        };
        self.module.cells.clear();
        self.module.add(Cell::FlipFlop(Start::Unknown), q, [d, clock]);
        self.tokens.skip_through("endmodule")
    }

    /// The ports, which may be declared on the spot.
    fn header(&mut self) -> Result<Vec<Token<'a>>> {
        if self.tokens.next.plain() == "#" {
            return Err(self.tokens.behavioural(self.tokens.next, "a parameter"));
        }
        let (mut ports, mut declaration) = (Vec::new(), None);
        if self.tokens.accept("(") && !self.tokens.accept(")") {
            self.list(")", |parser| {
                if matches!(parser.tokens.next.plain(), "input" | "output" | "inout") {
                    declaration = Some(parser.declaration()?);
                }
                ports.push(parser.tokens.next);
                match declaration {
                    Some((kind, range)) => parser.declare(kind, range),
                    None => parser.tokens.name().map(drop),
                }
            })?;
        }
        self.tokens.expect(";").map(|()| ports)
    }

    /// One or more of `entry` with commas between, and then `end`.
    pub fn list(
        &mut self,
        end: &str,
        mut entry: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        entry(self)?;
        while self.tokens.accept(",") {
            entry(self)?;
        }
        self.tokens.expect(end)
    }

    fn item(&mut self) -> Result<()> {
        let first = self.tokens.next;
        match first.plain() {
            "input" | "output" | "inout" | "wire" | "reg" | "logic" | "tri" | "supply0"
            | "supply1" => {
                let (kind, range) = self.declaration()?;
                self.list(";", |parser| parser.declare(kind, range))
            }
            "assign" => {
                self.tokens.take();
                self.delay()?;
                self.list(";", |parser| {
                    let targets = parser.targets()?;
                    parser.assign(targets)
                })
            }
            "always" | "always_ff" => self.always(),
            "initial" => {
                self.tokens.take();
                self.block(first, |parser, targets, bits| parser.set_starts(targets, bits))
            }
            "specify" => self.tokens.skip_through("endspecify"),
            word @ ("always_comb" | "always_latch" | "function" | "task" | "generate"
            | "genvar" | "for" | "integer" | "parameter" | "localparam" | "defparam") => {
                Err(self.tokens.behavioural(first, &format!("`{word}`")))
            }
            _ if first.class == Class::End || first.plain() == "module" => {
                Err(self.tokens.unexpected("`endmodule`"))
            }
            _ => {
                self.tokens.name()?;
                let gate = primitive(first.plain());
                self.delay()?;
                self.list(";", |parser| match gate {
                    Some(gate) => parser.gate(gate, first),
                    None => parser.instance(first),
                })
            }
        }
    }

    /// Passes over `#1.5` or `#(1, 2)`.
    pub fn delay(&mut self) -> Result<()> {
        if !self.tokens.accept("#") {
            return Ok(());
        }
        let mut open = 0;
        loop {
            let token = self.tokens.take();
            open += i32::from(token.plain() == "(") - i32::from(token.plain() == ")");
            if token.class == Class::End || open <= 0 && !self.tokens.accept(".") {
                return Ok(());
            }
        }
    }

    fn declaration(&mut self) -> Result<(&'a str, Option<[i64; 2]>)> {
        let kind = self.tokens.take();
        if kind.text == "inout" {
            return Err(self
                .tokens
                .error(kind, "an `inout` port is not read: a net has one driver"));
        }
        while ["wire", "reg", "logic", "signed"].iter().any(|word| self.tokens.accept(word)) {}
        Ok((kind.text, self.range()?))
    }

    fn declare(&mut self, kind: &str, range: Option<[i64; 2]>) -> Result<()> {
        let name = self.tokens.name()?;
        self.vectors.extend(range.map(|range| (name.text, range)));
        match (kind, self.tokens.next.plain()) {
            (_, "[") => return Err(self.tokens.behavioural(name, "a memory")),
            ("wire" | "reg" | "logic" | "tri", "," | ";") => return Ok(()),
            _ => {}
        }
        let nets = self.bits_of(name, range)?;
        match kind {
            "input" => self.module.inputs.extend(nets.clone()),
            "output" => self.module.outputs.extend(nets.clone()),
            "supply0" | "supply1" => {
                let constant = Cell::Gate(Operator::Or.gate(kind == "supply1"));
                nets.iter().for_each(|net| self.module.add(constant, net.clone(), []));
            }
            _ => {}
        }
        match (kind, self.tokens.next.plain()) {
            ("wire" | "tri", "=") => self.assign(nets),
            (_, "=") => {
                let bits = self.value(nets.len())?;
                self.set_starts(nets, bits)
            }
            _ => Ok(()),
        }
    }

    /// `[3:0]` or `[2]`, if it comes next.
    pub fn range(&mut self) -> Result<Option<[i64; 2]>> {
        if !self.tokens.accept("[") {
            return Ok(None);
        }
        let index = |tokens: &mut Tokens<'a>| {
            let index = tokens
                .next
                .plain()
                .parse::<u32>()
                .map_err(|_| tokens.unexpected("a plain number"))?;
            tokens.take();
            anyhow::Ok(i64::from(index))
        };
        let first = index(&mut self.tokens)?;
        let second = if self.tokens.accept(":") { index(&mut self.tokens)? } else { first };
        self.tokens.expect("]").map(|()| Some([first, second]))
    }

    pub fn bits_of(
        &mut self,
        name: Token<'a>,
        range: Option<[i64; 2]>,
    ) -> Result<Vec<Literal<'a>>> {
        let Some([high, low]) = range else {
            return Ok(vec![Literal::named(name.text, name.offset)]);
        };
        let width = high.abs_diff(low) as usize + 1;
        self.bits += width - 1;
        if width > WIDEST || self.bits > MOST_BITS {
            let message =
                format!("a vector may have {WIDEST} bits, and all those in a module {MOST_BITS}");
            return Err(self.tokens.error(name, message));
        }
        let bits = (0..width as i64).map(|step| low + step * (high - low).signum());
        Ok(bits.map(|bit| Literal::named(format!("{}[{bit}]", name.text), name.offset)).collect())
    }
}
