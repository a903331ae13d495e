//! Reads one module: its ports, its declarations, and which kind of item comes next.

use anyhow::Result;
use cosym_cells::{Register, WIDEST_VECTOR, bits_of_number};
use cosym_core::system::Start;
use foldhash::HashMap;

use super::tokens::{Class, Token, Tokens};
use crate::gate::{Gate, Operator};
use crate::merge::merge_expressions;
use crate::module::{Item, Literal, Module};

/// The most bits that the vectors of one module may stand for, counting each mention.
const MOST_BITS: usize = 20_000_000;

/// Transistors.
const SWITCHES: [&str; 7] = ["nmos", "pmos", "cmos", "tran", "tranif0", "tranif1", "trireg"];

pub(super) struct Parser<'a> {
    pub tokens: Tokens<'a>,
    pub module: Module<'a>,
    /// The parameters that `defparam` gives each instance.
    pub overrides: HashMap<&'a str, Vec<(String, String)>>,
    bits: usize,
}

/// What the names of one declaration share.
#[derive(Clone, Copy)]
struct Declaration<'a> {
    kind: &'a str,
    range: Option<[i64; 2]>,
    /// The attribute in which Yosys gives the start of a flip-flop that is an instance.
    init: Option<&'a str>,
}

/// The bits of a number, of which an `x` is unknown.
fn starts_of(number: &str) -> Vec<Start> {
    let ones = number.replace('x', if number.contains("'h") { "f" } else { "1" });
    let [low, high] = [number, &ones].map(|text| bits_of_number(text).unwrap_or_default());
    let start = |bits| match bits {
        (false, false) => Start::Zero,
        (true, true) => Start::One,
        _ => Start::Unknown,
    };
    low.into_iter().zip(high).map(start).collect()
}

fn primitive(keyword: &str) -> Option<Gate> {
    Gate::all().find(|gate| gate.keyword(2) == keyword || gate.keyword(1) == keyword)
}

impl<'a> Parser<'a> {
    pub fn new(tokens: Tokens<'a>) -> Parser<'a> {
        Parser { tokens, module: Module::default(), overrides: HashMap::default(), bits: 0 }
    }

    /// Reads from `module` to `endmodule`. Also says whether it is a flip-flop made of transistors.
    pub fn module(&mut self) -> Result<(Module<'a>, bool)> {
        let is_marked = self.tokens.has_flag("blackbox");
        self.tokens.expect("module")?;
        let name = self.tokens.name()?;
        (self.module.name, self.module.offset) = (name.text, name.offset);
        let ports = self.header()?;
        let mut has_switches = false;
        while !has_switches && !self.tokens.accept("endmodule") {
            let next = self.tokens.next;
            if is_marked
                && next.class != Class::End
                && !matches!(next.plain(), "input" | "output" | "inout")
            {
                self.tokens.take();
                continue;
            }
            has_switches = SWITCHES.contains(&next.plain());
            if has_switches { self.conventional_flip_flop(&ports) } else { self.item() }?;
        }
        for port in ports {
            let nets = self.bits_of(port, self.module.vectors.get(port.text).copied())?;
            self.module.ports.push((port.text, nets));
        }
        let mut module = std::mem::take(&mut self.module);
        let drives_ports = !module.outputs.is_empty() || !module.inouts.is_empty();
        module.is_black_box =
            is_marked || drives_ports && module.items.is_empty() && module.instances.is_empty();
        for instance in &mut module.instances {
            instance.parameters.extend(self.overrides.remove(&*instance.name).unwrap_or_default());
        }
        merge_expressions(&mut module);
        module.drop_unused_assignments();
        (self.overrides, self.bits) = Default::default();
        Ok((module, has_switches))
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
                format!("`{}` is a switch: only logic gates are read", switch.text),
            ));
        };
        self.module.items.clear();
        self.module.add(Item::Register(Register::PLAIN, Start::Unknown), q, [d, clock]);
        self.tokens.skip_through("endmodule")
    }

    /// The ports, which may be declared on the spot.
    fn header(&mut self) -> Result<Vec<Token<'a>>> {
        self.delay();
        let (mut ports, mut declaration) = (Vec::new(), None);
        if self.tokens.accept("(") && !self.tokens.accept(")") {
            self.list(")", |parser| {
                if matches!(parser.tokens.next.plain(), "input" | "output" | "inout") {
                    declaration = Some(parser.declaration()?);
                }
                ports.push(parser.tokens.next);
                match declaration {
                    Some(declaration) => parser.declare(declaration),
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
                let declaration = self.declaration()?;
                self.list(";", |parser| parser.declare(declaration))
            }
            "assign" => {
                self.tokens.take();
                self.delay();
                self.list(";", |parser| {
                    let targets = parser.targets()?;
                    parser.assign(targets)
                })
            }
            "always" | "always_ff" | "always_latch" | "always_comb" => self.always(),
            "initial" => self.initial(),
            "specify" => self.tokens.skip_through("endspecify"),
            // A black box declares them. Anything that uses one is refused where it does.
            "parameter" | "localparam" => self.tokens.skip_through(";"),
            "defparam" => {
                self.tokens.take();
                self.list(";", Parser::defparam)
            }
            "bufif0" | "bufif1" | "notif0" | "notif1" => {
                self.tokens.take();
                self.delay();
                self.list(";", |parser| parser.three_state_gate(first))
            }
            word @ ("function" | "task" | "generate" | "genvar" | "for" | "integer") => {
                Err(self.tokens.behavioural(first, &format!("`{word}`")))
            }
            _ if first.class == Class::End || first.plain() == "module" => {
                Err(self.tokens.unexpected("`endmodule`"))
            }
            _ => {
                self.tokens.name()?;
                if let Some(gate) = primitive(first.plain()) {
                    self.delay();
                    return self.list(";", |parser| parser.gate(gate, first));
                }
                let parameters = self.parameters()?;
                self.list(";", |parser| parser.instance(first, parameters.clone()))
            }
        }
    }

    /// Passes over `#1.5` or `#(1, 2)`, and so over the parameters in a module's header.
    pub fn delay(&mut self) {
        if self.tokens.accept("#") {
            self.skip_value(0);
        }
    }

    /// Passes over a number, or over all that is in brackets, of which some are `open` already.
    pub fn skip_value(&mut self, mut open: i32) {
        loop {
            let token = self.tokens.take();
            open += i32::from(token.plain() == "(") - i32::from(token.plain() == ")");
            if token.class == Class::End || open <= 0 && !self.tokens.accept(".") {
                return;
            }
        }
    }

    fn declaration(&mut self) -> Result<Declaration<'a>> {
        let (init, kind) = (self.tokens.attribute("init"), self.tokens.take().text);
        while ["wire", "reg", "logic", "signed"].iter().any(|word| self.tokens.accept(word)) {}
        Ok(Declaration { kind, range: self.range()?, init })
    }

    fn declare(&mut self, Declaration { kind, range, init }: Declaration<'a>) -> Result<()> {
        let name = self.tokens.name()?;
        self.module.vectors.extend(range.map(|range| (name.text, range)));
        match (kind, self.tokens.next.plain()) {
            (_, "[") => return Err(self.tokens.behavioural(name, "a memory")),
            ("wire" | "reg" | "logic" | "tri", "," | ";") if init.is_none() => return Ok(()),
            _ => {}
        }
        let nets = self.bits_of(name, range)?;
        let starts = nets.iter().zip(init.map(starts_of).unwrap_or_default());
        self.module.starts.extend(starts.map(|(net, start)| (net.name().to_owned(), start)));
        match kind {
            "input" => self.module.inputs.extend(nets.clone()),
            "output" => self.module.outputs.extend(nets.clone()),
            "inout" => self.module.inouts.extend(nets.clone()),
            "supply0" | "supply1" => {
                let constant = Operator::Or.gate(kind == "supply1");
                nets.iter().for_each(|net| self.module.add_gate(constant, net.clone(), Vec::new()));
            }
            _ => {}
        }
        match (kind, self.tokens.next.plain()) {
            ("wire" | "tri", "=") => self.assign(nets),
            (_, "=") => self.set_starts(nets),
            _ => Ok(()),
        }
    }

    /// `[3:0]` or `[2]`, if it comes next.
    pub fn range(&mut self) -> Result<Option<[i64; 2]>> {
        if !self.tokens.accept("[") {
            return Ok(None);
        }
        let index = |tokens: &mut Tokens<'a>| {
            let sign = if tokens.accept("-") { -1 } else { 1 };
            let index = tokens
                .next
                .plain()
                .parse::<u32>()
                .map_err(|_| tokens.unexpected("a plain number"))?;
            tokens.take();
            anyhow::Ok(sign * i64::from(index))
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
        if width > WIDEST_VECTOR || self.bits > MOST_BITS {
            let message = format!(
                "a vector may have {WIDEST_VECTOR} bits, and all those in a module {MOST_BITS}"
            );
            return Err(self.tokens.error(name, message));
        }
        let bits = (0..width as i64).map(|step| low + step * (high - low).signum());
        Ok(bits.map(|bit| Literal::named(format!("{}[{bit}]", name.text), name.offset)).collect())
    }
}
