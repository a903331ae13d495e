//! Collects a system from a file in which wires may be used before they are defined.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use cosym_cells::Design;
use cosym_core::source::{Span, line_number, span_of};
use cosym_core::system::{FaultModel, Netlist, Node, NodeError, Start, System};
use cosym_core::{CompressedRows, Library, Names, Source};
use foldhash::HashMap;

const UNDEFINED: u32 = u32::MAX;

/// Starts the name of a helper until all the file's own names are known. None of those has it.
const HELPER: char = '\n';

/// Builds a [`System`] for a reader, and reports each fault of the netlist at its line. Nodes are
/// numbered in the order of their definitions.
pub(crate) struct SystemBuilder<'a> {
    source: &'a Source,
    /// Wires are numbered by first mention until `finish`.
    wires: Names,
    first_mentions: Vec<u32>,
    node_of_wire: Vec<u32>,
    definitions: Vec<Definition>,
    fan_in: CompressedRows,
    outputs: Vec<u32>,
    starts: BTreeMap<u32, Start>,
    /// The wires that are only other names for one, with where the file says so.
    aliases: HashMap<u32, (Wire, u32)>,
    /// The nodes that go by the names of their instances, in order.
    labels: Vec<(u32, String)>,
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

impl Wire {
    /// The same for each mention of it.
    pub fn number(self) -> u32 {
        self.number
    }

    /// Where this mention is.
    pub fn offset(self) -> usize {
        self.offset as usize
    }
}

impl<'a> SystemBuilder<'a> {
    /// Starts an empty system, named after the file.
    pub fn new(source: &'a Source) -> SystemBuilder<'a> {
        SystemBuilder {
            source,
            wires: Names::default(),
            first_mentions: Vec::new(),
            node_of_wire: Vec::new(),
            definitions: Vec::new(),
            fan_in: CompressedRows::default(),
            outputs: Vec::new(),
            starts: BTreeMap::new(),
            aliases: HashMap::default(),
            labels: Vec::new(),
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

    /// Refuses a further driver of `wire`, if it has one.
    pub fn check_is_undriven(&self, Wire { number, offset }: Wire) -> Result<()> {
        let defined = self.definitions.get(self.node_of_wire[number as usize] as usize);
        let earlier = defined.map(|it| it.offset).or_else(|| Some(self.aliases.get(&number)?.1));
        let Some(earlier) = earlier else { return Ok(()) };
        let line = line_number(&self.source.text(), earlier as usize);
        Err(self.error(number, offset, &format!("is driven twice: here and on line {line}")))
    }

    fn error(&self, wire: u32, offset: u32, rest: &str) -> anyhow::Error {
        let name = self.wires[wire].trim_start_matches(HELPER);
        self.source.error(span(offset, name), format!("net `{name}` {rest}"))
    }

    /// Says what drives `wire`. Gives the number of that node.
    pub fn define(&mut self, wire: Wire, node: Node, inputs: &[Wire]) -> Result<u32> {
        self.check_is_undriven(wire)?;
        let number = self.definitions.len() as u32;
        self.node_of_wire[wire.number as usize] = number;
        self.definitions.push(Definition { wire: wire.number, node, offset: wire.offset });
        self.fan_in.push(inputs.iter().map(|input| input.number));
        Ok(number)
    }

    /// Calls the node that was defined last by the name of its instance.
    pub fn label(&mut self, name: String) {
        self.labels.push((self.definitions.len() as u32 - 1, name));
    }

    /// Says that `wire` is another name for `source`.
    pub fn alias(&mut self, wire: Wire, source: Wire) -> Result<()> {
        self.check_is_undriven(wire)?;
        self.aliases.insert(wire.number, (source, wire.offset));
        Ok(())
    }

    /// The wire that `wire` is a name for, through any number of aliases.
    pub fn root(&mut self, wire: Wire) -> Result<Wire> {
        let (mut root, mut passed) = (wire, Vec::new());
        while let Some(&(source, offset)) = self.aliases.get(&root.number) {
            passed.push(root.number);
            if passed.len() > self.aliases.len() {
                return Err(self.error(root.number, offset, "is assigned from itself"));
            }
            root = source;
        }
        passed.iter().for_each(|alias| _ = self.aliases.entry(*alias).and_modify(|it| it.0 = root));
        Ok(root)
    }

    /// The node that drives `wire`, or its [`SystemBuilder::root`]. There must be one by now.
    pub fn driver(&mut self, wire: Wire) -> Result<u32> {
        if let Some(node) = self.node(wire) {
            return Ok(node);
        }
        let root = self.root(wire)?;
        let offset = self.first_mentions[root.number as usize];
        self.node(root)
            .ok_or_else(|| self.error(root.number, offset, "is used, but nothing drives it"))
    }

    /// What a node is, and how many inputs it has.
    pub fn kind(&self, node: u32) -> (Node, usize) {
        (self.definitions[node as usize].node, self.fan_in[node].len())
    }

    /// Marks `wire` as the next output.
    pub fn output(&mut self, wire: Wire) {
        self.outputs.push(wire.number);
    }

    fn drivers(&mut self, wires: &[u32]) -> Result<Vec<u32>> {
        wires.iter().map(|&number| self.driver(Wire { number, offset: 0 })).collect()
    }

    /// Checks the whole and makes the system. The terminals of `design` become its last outputs,
    /// unless they are outputs already.
    pub fn finish(mut self, library: Arc<Library>, mut design: Design) -> Result<System> {
        self.source.check_names(&self.wires)?;
        let (outputs, fan_in) =
            (std::mem::take(&mut self.outputs), std::mem::take(&mut self.fan_in));
        let mut outputs = self.drivers(&outputs)?;
        let mut sources = self.drivers(fan_in.items())?.into_iter();
        let fan_in = fan_in.iter().fold(CompressedRows::default(), |mut all, row| {
            all.push(sources.by_ref().take(row.len()));
            all
        });
        if !design.terminals.is_empty() {
            let mut is_output = vec![false; self.definitions.len()];
            outputs.iter().for_each(|&node| is_output[node as usize] = true);
            design
                .terminals
                .retain(|&node| !std::mem::replace(&mut is_output[node as usize], true));
            outputs.extend(&design.terminals);
        }
        let nets = self.nets();
        let (names, nets) = match self.labels.is_empty() {
            true => (nets, None),
            false => (self.labelled(&nets), Some(nets)),
        };
        let SystemBuilder { source, wires, definitions, starts, .. } = self;
        let netlist = Netlist {
            name: source.stem().to_owned(),
            library,
            names,
            nodes: definitions.iter().map(|definition| definition.node).collect(),
            fan_in,
            outputs,
            faults: FaultModel::All,
            starts,
            mapping: design.into_mapping(nets)?,
        };
        System::try_from(netlist).map_err(|error| match error.downcast_ref() {
            Some(NodeError { node, message }) => {
                let definition = &definitions[*node as usize];
                source.error(span(definition.offset, &wires[definition.wire]), message)
            }
            None => error,
        })
    }

    /// The name of each node's wire.
    fn nets(&self) -> Names {
        let mut nets = Names::with_capacity(self.definitions.len());
        for name in self.definitions.iter().map(|definition| &self.wires[definition.wire]) {
            let Some(mut hint) = name.strip_prefix(HELPER).map(str::to_owned) else {
                nets.intern(name);
                continue;
            };
            while self.wires.find(&hint).or(nets.find(&hint)).is_some() {
                hint.push('_');
            }
            nets.intern(&hint);
        }
        nets
    }

    /// Each node's label, or else the name of its wire.
    fn labelled(&self, nets: &Names) -> Names {
        let (mut names, mut labels) =
            (Names::with_capacity(nets.len()), self.labels.iter().peekable());
        for (node, net) in (0..).zip(nets.iter()) {
            names.add_unique(labels.next_if(|it| it.0 == node).map_or(net, |it| &it.1));
        }
        names
    }
}

fn span(offset: u32, name: &str) -> Span {
    offset as usize..offset as usize + name.len()
}
