//! Collects a system from a file in which wires may be used before they are defined.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use cosym_core::source::{Span, line_number, span_of};
use cosym_core::system::{FaultModel, Netlist, Node, NodeError, Start, System};
use cosym_core::{CompressedRows, Library, Names, Source};

const UNDEFINED: u32 = u32::MAX;

/// Starts the name of a helper until all the file's own names are known. None of those has it.
const HELPER: char = '\n';

/// Builds a [`System`] for a reader, and reports each fault of the netlist at its line. Nodes are
/// numbered in the order of their definitions.
pub(crate) struct SystemBuilder<'a> {
    source: &'a Source,
    library: Arc<Library>,
    /// Wires are numbered by first mention until `finish`.
    wires: Names,
    first_mentions: Vec<u32>,
    node_of_wire: Vec<u32>,
    definitions: Vec<Definition>,
    fan_in: CompressedRows,
    outputs: Vec<u32>,
    starts: BTreeMap<u32, Start>,
}

struct Definition {
    wire: u32,
    node: Node,
    offset: u32,
}

/// A wire that a [`SystemBuilder`] has heard of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Wire {
    number: u32,
    offset: u32,
}

impl<'a> SystemBuilder<'a> {
    /// Starts an empty system, named after the file.
    pub fn new(source: &'a Source, library: Arc<Library>) -> SystemBuilder<'a> {
        SystemBuilder {
            source,
            library,
            wires: Names::default(),
            first_mentions: Vec::new(),
            node_of_wire: Vec::new(),
            definitions: Vec::new(),
            fan_in: CompressedRows::default(),
            outputs: Vec::new(),
            starts: BTreeMap::new(),
        }
    }

    /// A mention of the wire `name` at byte `offset` of the file's text.
    pub fn wire(&mut self, name: &str, offset: usize) -> Wire {
        let (number, offset) = (self.wires.intern(name), offset as u32);
        if number as usize == self.first_mentions.len() {
            self.first_mentions.push(offset);
            self.node_of_wire.push(UNDEFINED);
        }
        Wire { number, offset }
    }

    /// A mention of a wire whose `name` is a slice of the file's `text`.
    pub fn wire_in(&mut self, text: &str, name: &str) -> Wire {
        self.wire(name, span_of(text, name).start)
    }

    /// A wire that the file does not name, such as an inverter's. Helpers with the same `hint` are
    /// the same wire. It is called `hint`, with underscores added if the file has that name.
    pub fn helper(&mut self, hint: &str, offset: usize) -> Wire {
        self.wire(&format!("{HELPER}{hint}"), offset)
    }

    /// What a wire is called so far.
    pub fn name(&self, wire: Wire) -> &str {
        self.wires[wire.number].trim_start_matches(HELPER)
    }

    /// Whether the file names a wire, which is then no helper.
    pub fn is_named(&self, wire: Wire) -> bool {
        !self.wires[wire.number].starts_with(HELPER)
    }

    /// The node that drives a wire, if that has been said.
    pub fn node(&self, wire: Wire) -> Option<u32> {
        Some(self.node_of_wire[wire.number as usize]).filter(|&node| node != UNDEFINED)
    }

    /// Says what the flip-flop that already drives `wire` holds at first.
    pub fn start(&mut self, wire: Wire, start: Start) {
        self.starts.extend(self.node(wire).filter(|_| start != Start::Zero).map(|n| (n, start)));
    }

    /// Says what drives `wire`.
    pub fn define(&mut self, wire: Wire, node: Node, inputs: &[Wire]) -> Result<()> {
        let Wire { number, offset } = wire;
        if let Some(earlier) = self.definitions.get(self.node_of_wire[number as usize] as usize) {
            let line = line_number(&self.source.text(), earlier.offset as usize);
            let message =
                format!("net `{}` is driven twice: here and on line {line}", &self.wires[number]);
            return Err(self.source.error(span(offset, &self.wires[number]), message));
        }
        self.node_of_wire[number as usize] = self.definitions.len() as u32;
        self.definitions.push(Definition { wire: number, node, offset });
        self.fan_in.push(inputs.iter().map(|input| input.number));
        Ok(())
    }

    /// Marks `wire` as the next output.
    pub fn output(&mut self, wire: Wire) {
        self.outputs.push(wire.number);
    }

    /// Checks the whole and makes the system.
    pub fn finish(self) -> Result<System> {
        let SystemBuilder { source, library, wires, node_of_wire, definitions, .. } = self;
        source.check_names(&wires)?;
        if let Some(wire) = node_of_wire.iter().position(|&node| node == UNDEFINED) {
            let name = &wires[wire as u32];
            let message = format!("net `{name}` is used, but nothing drives it");
            return Err(source.error(span(self.first_mentions[wire], name), message));
        }
        let node = |&wire: &u32| node_of_wire[wire as usize];
        let mut names = Names::with_capacity(definitions.len());
        for name in definitions.iter().map(|definition| &wires[definition.wire]) {
            let Some(mut hint) = name.strip_prefix(HELPER).map(str::to_owned) else {
                names.intern(name);
                continue;
            };
            while wires.find(&hint).or(names.find(&hint)).is_some() {
                hint.push('_');
            }
            names.intern(&hint);
        }
        let netlist = Netlist {
            name: source.stem().to_owned(),
            library,
            names,
            nodes: definitions.iter().map(|definition| definition.node).collect(),
            fan_in: self.fan_in.iter().map(|inputs| inputs.iter().map(node)).collect(),
            outputs: self.outputs.iter().map(node).collect(),
            faults: FaultModel::All,
            starts: self.starts,
        };
        System::try_from(netlist).map_err(|error| match error.downcast_ref() {
            Some(NodeError { node, message }) => {
                let definition = &definitions[*node as usize];
                source.error(span(definition.offset, &wires[definition.wire]), message)
            }
            None => error,
        })
    }
}

fn span(offset: u32, name: &str) -> Span {
    offset as usize..offset as usize + name.len()
}
