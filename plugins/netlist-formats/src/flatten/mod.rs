//! Makes one system of a file's modules. A net within an instance is called `instance.net`.

mod hierarchy;
mod instances;
mod kinds;
mod terminals;

use std::collections::VecDeque;

use anyhow::{Error, Result};
use cosym_cells::{Design, Dialect, THREE_STATE_BUFFER, TruthTable};
use cosym_core::system::{Node, Start};
use cosym_core::{Libraries, Source, System};
use foldhash::{HashMap, HashSet};

use crate::builder::{SystemBuilder, Wire};
use crate::gate::{Gate, Operator};
use crate::module::{Instance, Item, Literal, Module, Net};
use hierarchy::Hierarchy;
pub(crate) use hierarchy::top;
use instances::Placement;
use kinds::Kinds;
use terminals::Tie;

/// What a reader knows of a file, beyond its modules.
#[derive(Clone, Copy, Default)]
pub(crate) struct Conventions<'c> {
    pub dialect: Dialect,
    /// In Verilog a clock must be a port, and a plain design's clock is no input of the system.
    /// Elsewhere it needs no declaration, and one that is listed as an input stays one, as in ABC.
    pub is_verilog: bool,
    /// Inputs that are left out if they feed nothing.
    pub supplies: &'c [&'c str],
}

/// One instance of a module.
struct Scope<'m, 'a> {
    module: &'m Module<'a>,
    prefix: String,
    /// The outer wires of the nets that are ports.
    ports: HashMap<&'m str, Wire>,
}

struct Flattener<'m, 'a> {
    source: &'m Source,
    conventions: Conventions<'m>,
    hierarchy: Hierarchy<'m, 'a>,
    kinds: Kinds<'m>,
    builder: SystemBuilder<'m>,
    design: Design,
    /// The wires of the outputs and bidirectional ports, which keep their names.
    ports: HashSet<u32>,
    /// The pins that are outside the logic. They are linked once every net has its driver.
    ties: Vec<Tie>,
}

/// Unfolds `top`.
pub(crate) fn flatten<'a>(
    source: &Source,
    libraries: &dyn Libraries,
    modules: &[Module<'a>],
    top: &Module<'a>,
    conventions: Conventions<'_>,
) -> Result<System> {
    let kinds = Kinds::new(libraries)?;
    let hierarchy =
        Hierarchy::new(source, modules, |name| name != top.name && kinds.is_chosen(name))?;
    let (_claim, is_synthesised) = hierarchy.survey(top)?;
    let dialect = match conventions.dialect {
        Dialect::Gates if is_synthesised => Dialect::Synthesised,
        given => given,
    };
    let mut flattener = Flattener {
        source,
        conventions,
        hierarchy,
        kinds,
        builder: SystemBuilder::new(source),
        design: Design { dialect, ..Design::default() },
        ports: HashSet::default(),
        ties: Vec::new(),
    };
    let inouts = flattener.unfold(top)?;
    flattener.finish(top, &inouts)
}

impl<'m, 'a> Flattener<'m, 'a> {
    fn error(&self, offset: usize, message: impl AsRef<str>) -> Error {
        self.source.error(offset..offset + 1, message)
    }

    /// Gives the wires of the bidirectional ports.
    fn unfold(&mut self, top: &'m Module<'a>) -> Result<Vec<Wire>> {
        let scope = Scope { module: top, prefix: String::new(), ports: HashMap::default() };
        for input in &top.inputs {
            let wire = self.wire(&scope, input)?;
            self.builder.define(wire, Node::Input, &[])?;
        }
        for output in &top.outputs {
            let wire = self.wire(&scope, output)?;
            self.builder.output(wire);
            self.ports.insert(wire.number());
        }
        let inouts: Vec<Wire> =
            top.inouts.iter().map(|it| self.wire(&scope, it)).collect::<Result<_>>()?;
        self.ports.extend(inouts.iter().map(|wire| wire.number()));
        let (mut scopes, mut inputs) = (VecDeque::from([scope]), Vec::new());
        while let Some(scope) = scopes.pop_front() {
            for (item, literals) in &scope.module.items {
                self.item(&scope, *item, &scope.module.literals[literals.clone()], &mut inputs)?;
            }
            for instance in &scope.module.instances {
                match self.hierarchy.module_of(instance) {
                    Some(module) => scopes.push_back(self.enter(&scope, instance, module)?),
                    None => self.instantiate(&scope, instance)?,
                }
            }
        }
        Ok(inouts)
    }

    fn enter(
        &mut self,
        outer: &Scope<'m, 'a>,
        instance: &Instance<'a>,
        module: &'m Module<'a>,
    ) -> Result<Scope<'m, 'a>> {
        let mut ports = HashMap::default();
        for (position, connection) in instance.connections.iter().enumerate() {
            let (name, nets) = match connection.port {
                Some(name) => module.ports.iter().find(|port| port.0 == name),
                None => module.ports.get(position),
            }
            .ok_or_else(|| {
                self.error(connection.offset, format!("`{}` has no such port", module.name))
            })?;
            for (inner, net) in nets.iter().zip(self.fitted(connection, name, nets.len())?.iter()) {
                if ports.insert(inner.name(), self.literal(outer, net)?).is_some() {
                    return Err(
                        self.error(connection.offset, format!("port `{name}` is connected twice"))
                    );
                }
            }
        }
        Ok(Scope { module, prefix: format!("{}{}.", outer.prefix, instance.name), ports })
    }

    /// The wire of a literal's net, inverted or not.
    fn wire(&mut self, scope: &Scope<'m, 'a>, literal: &Literal<'a>) -> Result<Wire> {
        let (prefix, offset) = (&scope.prefix, literal.offset);
        Ok(match &literal.net {
            Net::Named(name) if prefix.is_empty() => self.builder.wire(name, offset),
            Net::Named(name) => match scope.ports.get(&**name) {
                Some(&wire) => wire,
                None => self.builder.helper(&format!("{prefix}{name}"), offset),
            },
            Net::Helper(number) => self.builder.helper(&format!("{prefix}term__{number}"), offset),
            Net::Constant(value) => self.constant(*value, offset)?,
            Net::Floating => {
                return Err(self.error(offset, "`z` is read only as in `enable ? a : 1'bz`"));
            }
        })
    }

    fn constant(&mut self, value: bool, offset: usize) -> Result<Wire> {
        let gate = Operator::Or.gate(value);
        let wire = self.builder.helper(gate.keyword(0), offset);
        match self.builder.node(wire) {
            Some(_) => {}
            None if self.design.dialect.has_wires() => {
                let table = TruthTable::zeros(0).inverted_if(value);
                self.define_auxiliary(wire, &format!("CONSTANT_{}", u8::from(value)), &table, &[])?;
            }
            None => self.define_gate(wire, gate, &[])?,
        }
        Ok(wire)
    }

    fn literal(&mut self, scope: &Scope<'m, 'a>, literal: &Literal<'a>) -> Result<Wire> {
        if let Some(value) = literal.value() {
            return self.constant(value, literal.offset);
        }
        let wire = self.wire(scope, literal)?;
        if !literal.is_inverted {
            return Ok(wire);
        }
        // A helper and a net of the file can have one name, but must not share an inverter.
        let is_own = self.builder.is_named(wire);
        let name = format!("{}{}", self.builder.name(wire), if is_own { "__not" } else { "__inv" });
        let inverse = self.builder.helper(&name, literal.offset);
        if self.builder.node(inverse).is_none() {
            self.define_gate(inverse, Gate::BUFFER.inverted(), &[wire])?;
        }
        Ok(inverse)
    }

    fn define(&mut self, wire: Wire, kind: Result<u16>, inputs: &[Wire]) -> Result<u32> {
        let kind = kind.map_err(|cause| self.error(wire.offset(), format!("{cause:#}")))?;
        self.builder.define(wire, Node::Component(kind), inputs)
    }

    fn define_gate(&mut self, wire: Wire, gate: Gate, inputs: &[Wire]) -> Result<()> {
        let kind = self.kinds.gate(gate, inputs.len());
        self.define(wire, kind, inputs).map(drop)
    }

    fn define_auxiliary(
        &mut self,
        wire: Wire,
        name: &str,
        table: &TruthTable,
        inputs: &[Wire],
    ) -> Result<u32> {
        let kind = self.kinds.library.auxiliary(name, table);
        self.define(wire, kind, inputs)
    }

    fn define_wire(&mut self, wire: Wire, source: Wire) -> Result<u32> {
        self.define_auxiliary(wire, "WIRE", &TruthTable::variable(1, 0), &[source])
    }

    fn item(
        &mut self,
        scope: &Scope<'m, 'a>,
        item: Item,
        literals: &[Literal<'a>],
        inputs: &mut Vec<Wire>,
    ) -> Result<()> {
        let (output, operands) = (self.wire(scope, &literals[0])?, &literals[1..]);
        inputs.clear();
        match item {
            Item::Gate(gate) => return self.gate(scope, gate, output, operands, inputs),
            Item::Assignment if !self.design.dialect.has_wires() => {
                return self.gate(scope, Gate::BUFFER, output, operands, inputs);
            }
            _ => {}
        }
        for operand in operands {
            inputs.push(self.literal(scope, operand)?);
        }
        let start =
            |own: Start| scope.module.starts.get(literals[0].name()).copied().unwrap_or(own);
        let (cell, wires, start) = match item {
            Item::Table(number) => {
                let kind = self.kinds.table(&scope.module.tables[number]);
                return self.define(output, kind, inputs).map(drop);
            }
            Item::FlipFlop(own) => {
                self.builder.define(output, Node::FlipFlop, inputs)?;
                self.builder.start(output, start(own));
                return Ok(());
            }
            Item::Register(register, own) => {
                (self.kinds.register(register)?, [&[output], &inputs[..]].concat(), start(own))
            }
            Item::ThreeState => {
                let cell = self.kinds.cell(THREE_STATE_BUFFER, &[], None)?.expect("it is built in");
                (cell, [&inputs[..], &[output]].concat(), Start::Unknown)
            }
            _ if self.ports.contains(&output.number()) => {
                return self.define_wire(output, inputs[0]).map(drop);
            }
            _ => return self.builder.alias(output, inputs[0]),
        };
        let (name, wires) =
            (self.builder.name(output).to_owned(), wires.into_iter().map(Some).collect());
        self.place(
            &cell,
            Placement { name, is_named: false, wires, start, offset: output.offset() },
        )
    }

    fn gate(
        &mut self,
        scope: &Scope<'m, 'a>,
        gate: Gate,
        output: Wire,
        operands: &[Literal<'a>],
        inputs: &mut Vec<Wire>,
    ) -> Result<()> {
        if let [only] = operands
            && let Some(value) = only.value()
        {
            return self.define_gate(output, Operator::Or.gate(value ^ gate.inverts), &[]);
        }
        let absorbed = absorb_inversions(gate, operands);
        for operand in operands {
            inputs.push(match absorbed {
                Some(_) => self.wire(scope, operand)?,
                None => self.literal(scope, operand)?,
            });
        }
        self.define_gate(output, absorbed.unwrap_or(gate), inputs)
    }
}

/// The gate that does the same on the plain nets, by De Morgan's laws, if there is one.
fn absorb_inversions(gate: Gate, operands: &[Literal<'_>]) -> Option<Gate> {
    let inverted = operands.iter().filter(|operand| operand.is_inverted).count();
    match gate.operator {
        Operator::Xor => Some(Operator::Xor.gate(gate.inverts ^ (inverted % 2 == 1))),
        _ if inverted < operands.len() => None,
        Operator::And => Some(Operator::Or.gate(!gate.inverts)),
        Operator::Or => Some(Operator::And.gate(!gate.inverts)),
    }
}
