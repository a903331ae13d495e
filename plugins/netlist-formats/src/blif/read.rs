//! Reads BLIF. The circuit is the model that no other uses.

use anyhow::{Error, Result};
use cosym_cells::{Dialect, Register};
use cosym_core::source::span_of;
use cosym_core::system::Start;
use cosym_core::{Libraries, Source, System};

use crate::cover::Cover;
use crate::flatten::{self, Conventions, flatten};
use crate::listing::{YOSYS_HEADER, has_header, is_synthesised};
use crate::module::{Connection, Instance, Item, Literal, Module};

/// Commands on timing, area and origin, which say nothing about the logic.
const IGNORED: [&str; 21] = [
    ".area",
    ".attr",
    ".attrib",
    ".clock",
    ".clock_event",
    ".cname",
    ".cycle",
    ".default_input_arrival",
    ".default_input_drive",
    ".default_max_input_load",
    ".default_output_load",
    ".default_output_required",
    ".delay",
    ".input_arrival",
    ".input_drive",
    ".max_input_load",
    ".output_load",
    ".output_required",
    ".param",
    ".wire",
    ".wire_load_slope",
];

struct Parser<'a> {
    source: &'a Source,
    text: &'a str,
    lines: std::str::Split<'a, [char; 2]>,
    /// The words of the current line, with those of its continuations. None are left at the end.
    words: Vec<&'a str>,
    nets: Vec<Literal<'a>>,
    rows: Vec<&'a [u8]>,
    /// Whether the last command that made something was for an instance, which others may describe.
    is_after_instance: bool,
    has_gate_lines: bool,
    has_yosys_constants: bool,
}

/// The value of a net that Yosys takes for a constant. `$undef` may have any.
fn yosys_constant(name: &str) -> Option<bool> {
    match name {
        "$false" | "$undef" => Some(false),
        "$true" => Some(true),
        _ => None,
    }
}

pub(super) fn read(source: &Source, libraries: &dyn Libraries) -> Result<System> {
    let text = &*source.text();
    let (words, nets, rows, is_after_instance, has_gate_lines, has_yosys_constants) =
        Default::default();
    let lines = text.split(['\n', '\r']);
    let mut parser = Parser {
        source,
        text,
        lines,
        words,
        nets,
        rows,
        is_after_instance,
        has_gate_lines,
        has_yosys_constants,
    };
    parser.advance();
    let mut models = Vec::new();
    while !parser.words.is_empty() {
        models.push(parser.model()?);
    }
    let top = flatten::top(source, &models, |roots| choose_top(roots, source.stem()))?;
    let dialect = match parser.has_gate_lines {
        _ if parser.has_yosys_constants || has_header(text, YOSYS_HEADER) => Dialect::Synthesised,
        true => Dialect::AbcGates,
        false if is_synthesised(text) => Dialect::Synthesised,
        false => Dialect::Gates,
    };
    flatten(source, libraries, &models, top, Conventions { dialect, ..Conventions::default() })
}

/// Among several unused models ABC takes the first, and Yosys the one with the deepest hierarchy.
/// So a flat model before one with subcircuits may be the circuit or a spare cell.
fn choose_top<'m, 'a>(roots: &[&'m Module<'a>], file: &str) -> Option<&'m Module<'a>> {
    let is_flat = |model: &&Module<'_>| model.instances.is_empty();
    let first = roots.first().filter(|first| !is_flat(first) || roots.iter().all(is_flat));
    roots.iter().find(|model| model.name == file).or(first).copied()
}

impl<'a> Parser<'a> {
    fn advance(&mut self) {
        self.words.clear();
        let mut is_continued = false;
        for line in self.lines.by_ref().filter(|line| !line.is_empty()) {
            let code = line.split('#').next().unwrap_or_default().trim_ascii_end();
            is_continued = code.ends_with('\\') || is_continued && code.is_empty();
            self.words.extend(code.trim_end_matches('\\').split_ascii_whitespace());
            if !is_continued && !self.words.is_empty() {
                return;
            }
        }
    }

    fn error(&self, word: &str, message: impl AsRef<str>) -> Error {
        self.source.error(span_of(self.text, word), message)
    }

    fn net(&self, word: &'a str) -> Literal<'a> {
        let offset = span_of(self.text, word).start;
        yosys_constant(word)
            .map_or(Literal::named(word, offset), |it| Literal::constant(it, offset))
    }

    fn model(&mut self) -> Result<Module<'a>> {
        let mut model = Module::default();
        self.is_after_instance = false;
        if self.words[0].eq_ignore_ascii_case(".model") {
            model.name = self.words.get(1).unwrap_or(&self.words[0]);
            model.offset = span_of(self.text, model.name).start;
            self.advance();
        }
        let mut is_spare = false;
        while let Some(&word) = self.words.first() {
            let lower =
                word.contains(|c: char| c.is_ascii_uppercase()).then(|| word.to_lowercase());
            match lower.as_deref().unwrap_or(word) {
                ".model" => break,
                ".end" => {
                    self.advance();
                    break;
                }
                // What follows are freedoms for an optimiser, and no part of the circuit.
                ".exdc" => is_spare = true,
                _ if is_spare => {}
                ".names" => {
                    self.is_after_instance = false;
                    self.names(&mut model)?;
                    continue;
                }
                command => self.command(command, &mut model)?,
            }
            self.advance();
        }
        Ok(model)
    }

    fn command(&mut self, command: &str, model: &mut Module<'a>) -> Result<()> {
        match (command, &self.words[1..]) {
            (".inputs" | ".input" | ".outputs" | ".output", names) => {
                let side =
                    if command.starts_with(".i") { &mut model.inputs } else { &mut model.outputs };
                let port = |name: &'a str| Literal::named(name, span_of(self.text, name).start);
                side.extend(names.iter().map(|&name| port(name)));
                model.ports.extend(names.iter().map(|&name| (name, vec![port(name)])));
            }
            (".latch", _) => self.latch(model)?,
            (".blackbox", _) => model.is_black_box = true,
            (".cname" | ".param", &[name, ref value @ ..]) if self.is_after_instance => {
                let instance = model.instances.last_mut().expect("one has just been read");
                match (command, value) {
                    (".param", &[first, ..]) => {
                        let end = span_of(self.text, value[value.len() - 1]).end;
                        let value = &self.text[span_of(self.text, first).start..end];
                        instance.parameters.push((name.to_owned(), in_verilog(value)));
                    }
                    (".param", []) => return Err(self.error(name, "expected `.param name value`")),
                    _ => (instance.name, instance.is_named) = (name.into(), true),
                }
            }
            (".conn" | ".barbuf", &[from, to]) => {
                model.add(Item::Assignment, self.net(to), [self.net(from)])
            }
            (".subckt" | ".gate" | ".mlatch", &[module, ref pins @ ..]) => {
                let connections =
                    pins.iter().map(|pin| self.connection(pin)).collect::<Result<_>>()?;
                let name = format!("{module}{}", model.instances.len() + 1).into();
                let offset = span_of(self.text, module).start;
                let (is_named, parameters) = Default::default();
                model.instances.push(Instance {
                    module,
                    name,
                    is_named,
                    parameters,
                    connections,
                    offset,
                });
                self.is_after_instance = true;
                self.has_gate_lines |= command == ".gate";
            }
            _ if IGNORED.contains(&command) => {}
            _ if command.starts_with('.') => {
                return Err(self.error(
                    self.words[0],
                    format!(
                        "`{command}` is not read: only .names, .latch and .subckt describe logic"
                    ),
                ));
            }
            _ => return Err(self.error(self.words[0], "expected a command, such as `.names`")),
        }
        Ok(())
    }

    fn connection(&self, pin: &'a str) -> Result<Connection<'a>> {
        let (port, net) = pin
            .split_once('=')
            .filter(|(_, net)| !net.is_empty())
            .ok_or_else(|| self.error(pin, "expected `port=net`"))?;
        Ok(Connection {
            port: Some(port),
            nets: vec![self.net(net)],
            offset: span_of(self.text, pin).start,
        })
    }

    fn latch(&mut self, model: &mut Module<'a>) -> Result<()> {
        let (input, output, control, start) = match self.words[1..] {
            [input, output] => (input, output, None, "3"),
            [input, output, start] => (input, output, None, start),
            [input, output, kind, clock] => (input, output, Some((kind, clock)), "3"),
            [input, output, kind, clock, start] => (input, output, Some((kind, clock)), start),
            _ => {
                return Err(self
                    .error(self.words[0], "expected `.latch input output [type clock] [start]`"));
            }
        };
        self.is_after_instance = false;
        let register = |kind: &'a str| {
            let (family, pin, level) = match &*kind.to_ascii_lowercase() {
                "re" => ("DFF", 'C', true),
                "fe" => ("DFF", 'C', false),
                "ah" => ("DLATCH", 'E', true),
                "al" => ("DLATCH", 'E', false),
                _ => {
                    return Err(self.error(kind, "a latch is of the type `re`, `fe`, `ah` or `al`"));
                }
            };
            Ok(Register::new(family, &[(pin, level)]).expect("Yosys has these"))
        };
        let control =
            control.map(|(kind, clock)| register(kind).map(|it| (it, clock))).transpose()?;
        let control = control.filter(|&(_, clock)| clock != "NIL");
        let start = match start {
            "0" => Start::Zero,
            "1" => Start::One,
            "2" | "3" => Start::Unknown,
            other => {
                return Err(self.error(other, "a latch starts at 0, 1, 2 (any) or 3 (unknown)"));
            }
        };
        let pins = [input].into_iter().chain(control.map(|it| it.1)).map(|name| self.net(name));
        let item = control.map_or(Item::FlipFlop(start), |it| Item::Register(it.0, start));
        model.add(item, self.net(output), pins);
        Ok(())
    }

    /// Reads a `.names` and its rows, and stops at the line after them.
    fn names(&mut self, model: &mut Module<'a>) -> Result<()> {
        let mut inputs = std::mem::take(&mut self.nets);
        inputs.clear();
        inputs.extend(self.words[1..].iter().map(|name| self.net(name)));
        let output =
            inputs.pop().ok_or_else(|| self.error(self.words[0], "`.names` needs an output"))?;
        let mut value = None;
        self.rows.clear();
        self.advance();
        while let Some(&first) = self.words.first().filter(|word| !word.starts_with('.')) {
            let is_row = |row: &str| {
                row.len() == inputs.len() && row.bytes().all(|bit| b"01-".contains(&bit))
            };
            let (row, own) = match self.words[..] {
                [own @ ("0" | "1")] if inputs.is_empty() => ("", own),
                [row, own @ ("0" | "1")] if is_row(row) => (row, own),
                _ => {
                    return Err(self.error(
                        first,
                        format!(
                            "expected {} of 0, 1 and -, and then the output's 0 or 1",
                            inputs.len()
                        ),
                    ));
                }
            };
            if *value.get_or_insert(own) != own {
                return Err(self.error(own, "the rows of a cover must all have the same output"));
            }
            self.rows.push(row.as_bytes());
            self.advance();
        }
        let cover = Cover { rows: std::mem::take(&mut self.rows), value: value != Some("0") };
        match output.value() {
            Some(_) => self.has_yosys_constants = true,
            None => cover.add_to(model, output, &inputs),
        }
        self.rows = cover.rows;
        self.nets = inputs;
        Ok(())
    }
}

/// The value of a `.param` as Verilog writes it. Yosys gives a number as its bits.
fn in_verilog(value: &str) -> String {
    match value.bytes().all(|digit| b"01xz".contains(&digit)) {
        true => format!("{}'b{value}", value.len()),
        false => value.to_owned(),
    }
}
