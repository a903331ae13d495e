//! Reads BLIF. The circuit is the model that no other uses.

use anyhow::{Error, Result};
use cosym_core::source::span_of;
use cosym_core::system::Start;
use cosym_core::{Libraries, Source, System};

use crate::clocks::Clocking;
use crate::cover::Cover;
use crate::design::{Cell, Connection, Instance, Literal, Module};
use crate::flatten::flatten;
use crate::gate::Gate;
use crate::hierarchy;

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
}

pub(super) fn read(source: &Source, libraries: &dyn Libraries) -> Result<System> {
    let text = &*source.text();
    let (words, nets, rows) = Default::default();
    let lines = text.split(['\n', '\r']);
    let mut parser = Parser { source, text, lines, words, nets, rows };
    parser.advance();
    let mut models = Vec::new();
    while !parser.words.is_empty() {
        models.push(parser.model()?);
    }
    let top = hierarchy::top(source, &models, |roots| choose_top(roots, source.stem()))?;
    flatten(source, libraries, &models, top, Clocking::Implied, &[])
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
        Literal::named(word, span_of(self.text, word).start)
    }

    fn model(&mut self) -> Result<Module<'a>> {
        let mut model = Module::default();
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
                side.extend(names.iter().map(|name| self.net(name)));
                model.ports.extend(names.iter().map(|&name| (name, vec![self.net(name)])));
            }
            (".latch", _) => self.latch(model)?,
            (".conn" | ".barbuf", &[from, to]) => {
                model.add(Cell::Gate(Gate::BUFFER), self.net(to), [self.net(from)])
            }
            (".subckt" | ".gate" | ".mlatch", &[module, ref pins @ ..]) => {
                let connections =
                    pins.iter().map(|pin| self.connection(pin)).collect::<Result<_>>()?;
                let name = format!("{module}{}", model.instances.len() + 1).into();
                let offset = span_of(self.text, module).start;
                model.instances.push(Instance { module, name, connections, offset });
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
        if let Some((kind, _)) = control.filter(|(kind, _)| !kind.eq_ignore_ascii_case("re")) {
            let message = format!(
                "a latch of type `{kind}` is not read: only `re`, a flip-flop on the rising edge"
            );
            return Err(self.error(kind, message));
        }
        let clock = control.map(|(_, clock)| clock).filter(|&clock| clock != "NIL");
        let start = match start {
            "0" => Start::Zero,
            "1" => Start::One,
            "2" | "3" => Start::Unknown,
            other => {
                return Err(self.error(other, "a latch starts at 0, 1, 2 (any) or 3 (unknown)"));
            }
        };
        let pins = [input].into_iter().chain(clock).map(|name| self.net(name));
        model.add(Cell::FlipFlop(start), self.net(output), pins);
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
        Cover { inputs: &inputs, rows: &self.rows, value: value != Some("0") }
            .add_to(model, output);
        self.nets = inputs;
        Ok(())
    }
}
