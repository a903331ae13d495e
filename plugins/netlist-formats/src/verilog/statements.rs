//! Writes the body of a Verilog module. Its primitives have no instance names, which ABC cannot read.

use std::io::Write;

use anyhow::Result;
use cosym_cells::{Design, Dialect, Direction, Origin, Register, THREE_STATE_BUFFER, TruthTable};
use cosym_core::Names;
use cosym_core::system::Start;
use foldhash::HashMap;

use super::write::Escaper;
use crate::cover::{Cover, literals};
use crate::gate::Gate;
use crate::listing::{Listing, Logic, Placed, Statement};

/// How a net must be declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Usage {
    /// It lies within a cell, or is a constant that only pins are tied to.
    None,
    Wire,
    Register,
}

pub(super) struct Body {
    dialect: Dialect,
    /// The port for the flip-flops that name no clock.
    pub clock: Option<u32>,
    pub usages: Vec<Usage>,
    /// Those of Yosys's flip-flops, if they are written as instances.
    pub starts: HashMap<u32, Start>,
    /// Nets that only copy another.
    copies: Vec<[u32; 2]>,
    /// The `reg` that stands in for a net which cannot be one.
    stand_ins: HashMap<u32, u32>,
    constants: HashMap<u32, bool>,
}

/// What an instance is written as.
enum Form {
    Instance,
    Always(Register),
    ThreeState,
}

impl Body {
    pub fn new(listing: &mut Listing<'_>, design: &Design, copies: Vec<[u32; 2]>) -> Body {
        let needs_clock = listing.statements.iter().any(|it| matches!(it, Statement::FlipFlop(..)));
        let clock = needs_clock
            .then(|| listing.nets.add_unique(design.clock.as_deref().unwrap_or("clock")));
        let (usages, (starts, stand_ins, constants)) =
            (vec![Usage::None; listing.nets.len()], Default::default());
        let mut body =
            Body { dialect: design.dialect, clock, usages, starts, copies, stand_ins, constants };
        for statement in &listing.statements {
            if let Statement::Constant(net, value) = *statement {
                body.constants.insert(net, value);
            }
        }
        listing.statements.iter().for_each(|statement| body.note_usage(statement));
        let copied = body.copies.concat();
        copied.iter().chain(&listing.outputs).for_each(|&net| body.mark(net, Usage::Wire));
        body
    }

    fn mark(&mut self, net: u32, usage: Usage) {
        if self.usages[net as usize] != Usage::Register {
            self.usages[net as usize] = usage;
        }
    }

    fn note_usage(&mut self, statement: &Statement<'_>) {
        match *statement {
            Statement::Logic(net, _, inputs) => {
                inputs.iter().chain([&net]).for_each(|&it| self.mark(it, Usage::Wire))
            }
            Statement::Wire(net, source) => {
                self.mark(net, Usage::Wire);
                if !self.constants.contains_key(&source) {
                    self.mark(source, Usage::Wire);
                }
            }
            Statement::Constant(..) => {}
            Statement::FlipFlop(net, input, _) => {
                self.mark(net, Usage::Register);
                self.mark(input, Usage::Wire);
            }
            Statement::Instance(ref placed) => {
                let form = self.form(placed);
                for &net in placed.nets.iter().flatten() {
                    if !matches!(form, Form::Instance) || !self.constants.contains_key(&net) {
                        self.mark(net, Usage::Wire);
                    }
                }
                let has_start = placed.cell.origin == Origin::Yosys
                    && placed.cell.storage.is_some()
                    && placed.start != Start::Unknown;
                match (form, placed.nets.first()) {
                    (Form::Always(_), Some(&Some(output))) => self.mark(output, Usage::Register),
                    (_, Some(&Some(output))) if has_start => {
                        _ = self.starts.insert(output, placed.start)
                    }
                    _ => {}
                }
            }
        }
    }

    fn form(&self, placed: &Placed<'_>) -> Form {
        let is_whole = placed.nets.iter().all(Option::is_some);
        match &*placed.cell.name {
            _ if placed.cell.origin != Origin::Yosys
                || self.dialect == Dialect::YosysCells
                || !is_whole =>
            {
                Form::Instance
            }
            THREE_STATE_BUFFER => Form::ThreeState,
            name => Register::parse(name).map_or(Form::Instance, Form::Always),
        }
    }

    /// A vector is a `reg` in all its bits or in none. So where `bits` are mixed, each flip-flop gets
    /// a `reg` of its own.
    pub fn separate_registers(&mut self, bits: &[u32], nets: &mut Names) {
        let registers: Vec<u32> = bits
            .iter()
            .copied()
            .filter(|&bit| self.usages[bit as usize] == Usage::Register)
            .collect();
        for &bit in registers.iter().filter(|_| registers.len() < bits.len()) {
            let own = nets.add_unique(&format!("{}__reg", &nets[bit]));
            self.usages[bit as usize] = Usage::Wire;
            self.usages.push(Usage::Register);
            self.stand_ins.insert(bit, own);
            self.copies.push([bit, own]);
        }
    }

    /// `texts` says how each net is referred to.
    pub fn write(
        &self,
        listing: &Listing<'_>,
        texts: &[String],
        escaper: &Escaper,
        out: &mut dyn Write,
    ) -> Result<()> {
        // Instances and nets share one set of names.
        let mut taken = listing.nets.clone();
        listing
            .nets
            .iter()
            .filter_map(|net| net.rsplit_once('['))
            .for_each(|it| _ = taken.intern(it.0));
        let mut writer =
            Writer { body: self, texts, escaper, taken, covers: HashMap::default(), out };
        listing
            .statements
            .iter()
            .try_for_each(|statement| writer.statement(statement, &listing.nets))?;
        self.copies.iter().try_for_each(|&[net, source]| match self.dialect.has_wires() {
            true => writer.assign(net, &texts[source as usize]),
            false => writer.gate(net, Gate::BUFFER, &[source]),
        })
    }
}

struct Writer<'w> {
    body: &'w Body,
    texts: &'w [String],
    escaper: &'w Escaper,
    taken: Names,
    covers: HashMap<TruthTable, Cover<Vec<u8>>>,
    out: &'w mut dyn Write,
}

fn digit(value: bool) -> &'static str {
    if value { "1'b1" } else { "1'b0" }
}

impl<'w> Writer<'w> {
    fn text(&self, net: u32) -> &'w str {
        &self.texts[net as usize]
    }

    /// The same, but with a constant as a number.
    fn value(&self, net: u32) -> &'w str {
        self.body.constants.get(&net).map_or(self.text(net), |&value| digit(value))
    }

    fn statement(&mut self, statement: &Statement<'_>, nets: &Names) -> Result<()> {
        match *statement {
            Statement::Logic(net, Logic::Gate(gate), inputs) => self.gate(net, gate, inputs),
            Statement::Logic(net, Logic::Table(ref table), inputs) => {
                self.table(net, table, inputs)
            }
            Statement::Wire(net, source) => self.assign(net, self.value(source)),
            Statement::Constant(net, _) if self.body.usages[net as usize] == Usage::None => Ok(()),
            Statement::Constant(net, value) => self.assign(net, digit(value)),
            Statement::FlipFlop(net, input, start) => {
                let pins = [net, input].into_iter().chain(self.body.clock);
                self.always(Register::PLAIN, &pins.collect::<Vec<_>>(), start)
            }
            Statement::Instance(ref placed) => {
                let pins: Vec<u32> = placed.nets.iter().flatten().copied().collect();
                match self.body.form(placed) {
                    Form::Instance => self.instance(placed, nets),
                    Form::Always(register) => self.always(register, &pins, placed.start),
                    Form::ThreeState => self.assign(
                        pins[2],
                        &format!("{} ? {} : 1'bz", self.text(pins[1]), self.text(pins[0])),
                    ),
                }
            }
        }
    }

    fn assign(&mut self, net: u32, expression: &str) -> Result<()> {
        Ok(writeln!(self.out, "  assign {} = {expression};", self.text(net))?)
    }

    fn gate(&mut self, net: u32, gate: Gate, inputs: &[u32]) -> Result<()> {
        if inputs.is_empty() {
            return self.assign(net, digit(gate.output(0, 0)));
        }
        write!(self.out, "  {} ({}", gate.keyword(inputs.len()), self.text(net))?;
        inputs.iter().try_for_each(|&input| write!(self.out, ", {}", self.text(input)))?;
        Ok(writeln!(self.out, ");")?)
    }

    fn table(&mut self, net: u32, table: &TruthTable, inputs: &[u32]) -> Result<()> {
        let (texts, cover) =
            (self.texts, self.covers.entry(table.clone()).or_insert_with_key(Cover::of));
        let product = |row: &Vec<u8>| {
            let factor = |(&input, inverts): (&u32, bool)| {
                format!("{}{}", if inverts { "~" } else { "" }, texts[input as usize])
            };
            match &literals(row, inputs).map(factor).collect::<Vec<_>>()[..] {
                [] => digit(true).to_owned(),
                factors @ [_, _, ..] if cover.rows.len() > 1 => {
                    format!("({})", factors.join(" & "))
                }
                factors => factors.join(" & "),
            }
        };
        let sum = cover.rows.iter().map(product).collect::<Vec<_>>().join(" | ");
        let expression = if cover.value { sum } else { format!("~({sum})") };
        self.assign(net, &expression)
    }

    /// `pins` are the output, and then those of [`Register::inputs`].
    fn always(&mut self, register: Register, pins: &[u32], start: Start) -> Result<()> {
        let target = self.text(self.body.stand_ins.get(&pins[0]).copied().unwrap_or(pins[0]));
        let net = |letter: char| {
            register.inputs().position(|it| it == letter).map_or("", |at| self.text(pins[at + 1]))
        };
        let test = |letter: char| {
            Some(format!("if ({}{}) ", if register.level(letter)? { "" } else { "!" }, net(letter)))
        };
        let take = |value: &str| format!("{target} <= {value};");
        let overriding =
            [('R', digit(register.level('V') == Some(true))), ('S', digit(true)), ('L', net('A'))];
        let mut branches: Vec<String> = overriding
            .iter()
            .filter_map(|&(letter, value)| Some(test(letter)? + &take(value)))
            .collect();
        let enable = test('E').unwrap_or_default();
        let body = match register.family() {
            _ if register == Register::PLAIN => format!("begin {} end", take(net('D'))),
            "SR" => branches.join(" else "),
            "SDFFCE" => format!("{enable}begin {} else {} end", branches[0], take(net('D'))),
            _ => {
                branches.push(enable + &take(net('D')));
                branches.join(" else ")
            }
        };
        let edge = |letter: char| {
            Some(format!(
                "{} {}",
                if register.level(letter)? { "posedge" } else { "negedge" },
                net(letter)
            ))
        };
        let letters = if register.is_synchronous() { "C" } else { "CRSL" };
        let sensitivities = match register.level('C') {
            Some(_) => {
                format!("({})", letters.chars().filter_map(edge).collect::<Vec<_>>().join(" or "))
            }
            None => "*".to_owned(),
        };
        writeln!(self.out, "  always @{sensitivities} {body}")?;
        if start != Start::Unknown {
            writeln!(self.out, "  initial begin {} end", take(digit(start == Start::One)))?;
        }
        Ok(())
    }

    fn instance(
        &mut self,
        Placed { cell, name, nets, .. }: &Placed<'_>,
        net_names: &Names,
    ) -> Result<()> {
        let output = cell.pins_of(Direction::Output).find_map(|pin| nets[pin as usize]);
        let name = match (name, output) {
            (Some(name), _) if self.taken.find(name).is_none() => name.to_string(),
            (_, Some(output)) => format!("{}_cell", &net_names[output]),
            (name, None) => name.unwrap_or("cell").to_owned(),
        };
        let (name, escaper) = (self.taken.add_unique(&name), self.escaper);
        write!(self.out, "  {} ", escaper.escape(&cell.name))?;
        if !cell.parameters.is_empty() {
            let parameters = cell
                .parameters
                .iter()
                .map(|(name, value)| format!(".{}({value})", escaper.escape(name)));
            write!(self.out, "#({}) ", parameters.collect::<Vec<_>>().join(", "))?;
        }
        write!(self.out, "{} (", escaper.escape(&self.taken[name]))?;
        let (mut rest, mut separator) = (&nets[..], "");
        for port in cell.pins.chunk_by(|a, b| a.name == b.name) {
            let own;
            (own, rest) = rest.split_at(port.len());
            if own.iter().any(Option::is_some) {
                let bits = own
                    .iter()
                    .rev()
                    .map(|&net| self.pin(net, port[0].direction))
                    .collect::<Vec<_>>();
                let [open, close] = if bits.len() > 1 { ["{", "}"] } else { ["", ""] };
                write!(
                    self.out,
                    "{separator}.{}({open}{}{close})",
                    escaper.escape(&port[0].name),
                    bits.join(", ")
                )?;
                separator = ", ";
            }
        }
        Ok(writeln!(self.out, ");")?)
    }

    /// What one bit of a port that is in use is joined to. Verilog cannot leave a single bit open, so
    /// an output gets a net that nothing else mentions, and that needs no declaration.
    fn pin(&mut self, net: Option<u32>, direction: Direction) -> String {
        match net {
            Some(net) => self.value(net).to_owned(),
            None if direction == Direction::Input => "1'bx".to_owned(),
            None => {
                let spare = self.taken.add_unique(&format!("open_{}", self.taken.len()));
                self.taken[spare].to_owned()
            }
        }
    }
}
