//! What a reader finds in a file: modules of gates, flip-flops, and instances of cells and of other
//! modules.

use std::borrow::Cow;
use std::ops::Range;

use cosym_cells::{Register, TruthTable};
use cosym_core::system::Start;
use foldhash::HashMap;

use crate::gate::Gate;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Net<'a> {
    Named(Cow<'a, str>),
    /// A part of an expression, numbered within its module.
    Helper(usize),
    Constant(bool),
    /// Verilog's `z`.
    Floating,
}

/// A net or its inverse, where the file mentions it.
#[derive(Clone, Debug)]
pub(crate) struct Literal<'a> {
    pub net: Net<'a>,
    pub is_inverted: bool,
    pub offset: usize,
}

impl<'a> Literal<'a> {
    pub fn new(net: Net<'a>, offset: usize) -> Literal<'a> {
        Literal { net, is_inverted: false, offset }
    }

    pub fn named(name: impl Into<Cow<'a, str>>, offset: usize) -> Literal<'a> {
        Literal::new(Net::Named(name.into()), offset)
    }

    pub fn constant(value: bool, offset: usize) -> Literal<'a> {
        Literal::new(Net::Constant(value), offset)
    }

    pub fn inverted_if(self, inverts: bool) -> Literal<'a> {
        Literal { is_inverted: self.is_inverted != inverts, ..self }
    }

    /// The name of its net; empty if it has none.
    pub fn name(&self) -> &str {
        if let Net::Named(name) = &self.net { name } else { "" }
    }

    /// Its value, if it is a constant.
    pub fn value(&self) -> Option<bool> {
        if let Net::Constant(value) = self.net { Some(value != self.is_inverted) } else { None }
    }
}

/// What drives a net. Its literals are that net and then its inputs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Item {
    Gate(Gate),
    /// The same as another net or a constant. Whether that is a gate depends on the file's dialect.
    Assignment,
    /// The module's table with this number.
    Table(usize),
    /// A flip-flop whose clock the file does not name.
    FlipFlop(Start),
    /// Its inputs are those of [`Register::inputs`].
    Register(Register, Start),
    /// Its inputs are its value and its enable.
    ThreeState,
}

/// The nets at one port of an instance, lowest bit first.
pub(crate) struct Connection<'a> {
    /// Without a name, it is the port in this position.
    pub port: Option<&'a str>,
    pub nets: Vec<Literal<'a>>,
    pub offset: usize,
}

pub(crate) struct Instance<'a> {
    /// The name of its module or cell.
    pub module: &'a str,
    pub name: Cow<'a, str>,
    /// Whether the file gives it that name.
    pub is_named: bool,
    /// Their values are as Verilog writes them.
    pub parameters: Vec<(String, String)>,
    pub connections: Vec<Connection<'a>>,
    pub offset: usize,
}

#[derive(Default)]
pub(crate) struct Module<'a> {
    pub name: &'a str,
    pub offset: usize,
    /// Whether only its ports are known.
    pub is_black_box: bool,
    /// Each port's name and nets, in the order in which an instance lists them.
    pub ports: Vec<(&'a str, Vec<Literal<'a>>)>,
    pub inputs: Vec<Literal<'a>>,
    pub outputs: Vec<Literal<'a>>,
    pub inouts: Vec<Literal<'a>>,
    /// The bounds of each vector, as declared: `[highest, lowest]`.
    pub vectors: HashMap<&'a str, [i64; 2]>,
    /// What the flip-flops that drive these nets hold at first.
    pub starts: HashMap<String, Start>,
    pub items: Vec<(Item, Range<usize>)>,
    pub literals: Vec<Literal<'a>>,
    pub tables: Vec<TruthTable>,
    pub instances: Vec<Instance<'a>>,
    pub helpers: usize,
}

impl<'a> Module<'a> {
    pub fn add(
        &mut self,
        item: Item,
        output: Literal<'a>,
        inputs: impl IntoIterator<Item = Literal<'a>>,
    ) {
        let first = self.literals.len();
        self.literals.push(output);
        self.literals.extend(inputs);
        self.items.push((item, first..self.literals.len()));
    }

    /// Adds a gate, or an assignment if it only passes on a net or a constant.
    pub fn add_gate(&mut self, gate: Gate, output: Literal<'a>, mut inputs: Vec<Literal<'a>>) {
        if inputs.is_empty() {
            let constant = Literal::constant(gate.output(0, 0), output.offset);
            return self.add(Item::Assignment, output, [constant]);
        }
        if let [only] = &mut inputs[..]
            && (only.is_inverted == gate.inverts || only.value().is_some())
        {
            only.is_inverted ^= gate.inverts;
            return self.add(Item::Assignment, output, inputs);
        }
        self.add(Item::Gate(gate), output, inputs);
    }

    /// Drops the assignments to nets that nothing uses. Yosys leaves many behind, some from nets that
    /// it has optimised away.
    pub fn drop_unused_assignments(&mut self) {
        let nets = |item: usize| &self.literals[self.items[item].1.clone()];
        let assignments =
            (0..self.items.len()).filter(|&item| self.items[item].0 == Item::Assignment);
        let mut by_name: HashMap<&str, (usize, usize)> =
            assignments.map(|item| (nets(item)[0].name(), (item, 0))).collect();
        by_name.remove("");
        if by_name.is_empty() {
            return;
        }
        let connected =
            self.instances.iter().flat_map(|it| &it.connections).flat_map(|it| &it.nets);
        let ports = self.outputs.iter().chain(&self.inputs).chain(&self.inouts);
        for net in (0..self.items.len()).flat_map(nets).chain(ports).chain(connected) {
            by_name.entry(net.name()).and_modify(|(_, mentions)| *mentions += 1);
        }
        // One mention is the assignment itself.
        let mut unused: Vec<usize> =
            by_name.values().filter(|it| it.1 == 1).map(|it| it.0).collect();
        let mut is_kept = vec![true; self.items.len()];
        while let Some(item) = unused.pop() {
            is_kept[item] = false;
            if let Some((source, mentions)) = by_name.get_mut(nets(item)[1].name()) {
                *mentions -= 1;
                unused.extend((*mentions == 1).then_some(*source));
            }
        }
        let mut is_kept = is_kept.into_iter();
        self.items.retain(|_| is_kept.next() == Some(true));
    }

    /// A net that the file does not name.
    pub fn new_net(&mut self, offset: usize) -> Literal<'a> {
        self.helpers += 1;
        Literal::new(Net::Helper(self.helpers), offset)
    }

    /// Adds a gate whose output the file does not name.
    pub fn helper(
        &mut self,
        gate: Gate,
        mut inputs: Vec<Literal<'a>>,
        offset: usize,
    ) -> Literal<'a> {
        if inputs.len() == 1 {
            return inputs.remove(0).inverted_if(gate.inverts);
        }
        let output = self.new_net(offset);
        self.add(Item::Gate(gate), output.clone(), inputs);
        output
    }
}
