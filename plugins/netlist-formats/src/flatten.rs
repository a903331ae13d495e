//! Makes one system of a file's modules. A net within an instance is called `instance.net`.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::Result;
use cosym_core::library::DEFAULT_LIBRARY;
use cosym_core::system::Node;
use cosym_core::{Libraries, Library, Source, System};
use foldhash::HashMap;

use crate::builder::{SystemBuilder, Wire};
use crate::clocks::{Clocking, Clocks};
use crate::design::{Cell, Instance, Literal, Module, Net};
use crate::gate::{Gate, Operator};
use crate::hierarchy::Hierarchy;
use crate::scaffolding;

/// One instance of a module.
struct Scope<'m, 'a> {
    module: &'m Module<'a>,
    prefix: String,
    /// The outer wires of the nets that are ports.
    ports: HashMap<&'m str, Wire>,
}

struct Flattener<'m, 'a> {
    source: &'m Source,
    library: Arc<Library>,
    hierarchy: Hierarchy<'m, 'a>,
    builder: SystemBuilder<'m>,
    kinds: HashMap<(Gate, usize), Option<u16>>,
    /// The clock of each flip-flop that names one, and where it does.
    clocks: Vec<(Wire, usize)>,
}

/// Unfolds `top`. Inputs that feed nothing are left out if they are one of `supplies`.
pub(crate) fn flatten<'a>(
    source: &Source,
    libraries: &dyn Libraries,
    modules: &[Module<'a>],
    top: &Module<'a>,
    clocking: Clocking,
    supplies: &[&str],
) -> Result<System> {
    let hierarchy = Hierarchy::new(source, modules)?;
    // A flat file is no larger in memory than the limit on its bytes allows.
    let _claim = (!top.instances.is_empty()).then(|| hierarchy.claim_memory(top)).transpose()?;
    let library = libraries.library(DEFAULT_LIBRARY)?;
    let mut flattener = Flattener {
        source,
        builder: SystemBuilder::new(source, library.clone()),
        library,
        hierarchy,
        kinds: HashMap::default(),
        clocks: Vec::new(),
    };
    flattener.unfold(top)?;

    let Flattener { mut builder, clocks, .. } = flattener;
    let clocks = Clocks::new(&mut builder, &clocks, clocking)?;
    let system = builder.finish()?;
    let mut idle = clocks.check(source, &system)?;
    idle.extend(supplies.iter().filter_map(|name| system.names.find(name)));
    scaffolding::remove(system, &idle)
}

impl<'m, 'a> Flattener<'m, 'a> {
    fn unfold(&mut self, top: &'m Module<'a>) -> Result<()> {
        let scope = Scope { module: top, prefix: String::new(), ports: HashMap::default() };
        for input in &top.inputs {
            let wire = self.wire(&scope, input)?;
            self.builder.define(wire, Node::Input, &[])?;
        }
        for output in &top.outputs {
            let wire = self.wire(&scope, output)?;
            self.builder.output(wire);
        }
        let (mut scopes, mut inputs) = (VecDeque::from([scope]), Vec::new());
        while let Some(scope) = scopes.pop_front() {
            for (cell, literals) in &scope.module.cells {
                self.cell(&scope, *cell, &scope.module.literals[literals.clone()], &mut inputs)?;
            }
            for instance in &scope.module.instances {
                scopes.push_back(self.enter(&scope, instance)?);
            }
        }
        Ok(())
    }

    fn enter(&mut self, outer: &Scope<'m, 'a>, instance: &Instance<'a>) -> Result<Scope<'m, 'a>> {
        let (source, module) = (self.source, self.hierarchy.module_of(instance)?);
        let mut ports = HashMap::default();
        for (position, connection) in instance.connections.iter().enumerate() {
            let error =
                |message: String| source.error(connection.offset..connection.offset + 1, message);
            let (name, nets) = match connection.port {
                Some(name) => module.ports.iter().find(|port| port.0 == name),
                None => module.ports.get(position),
            }
            .ok_or_else(|| error(format!("`{}` has no such port", module.name)))?;
            let (wanted, given) = (nets.len(), connection.nets.len());
            if given != 0 && given != wanted {
                return Err(error(format!("port `{name}` has {wanted} bit(s), not {given}")));
            }
            for (inner, net) in nets.iter().zip(&connection.nets) {
                if ports.insert(inner.name(), self.literal(outer, net)?).is_some() {
                    return Err(error(format!("port `{name}` is connected twice")));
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
            Net::Constant(value) => {
                let gate = Operator::Or.gate(*value);
                self.shared(gate.keyword(0), gate, &[], offset)?
            }
        })
    }

    fn literal(&mut self, scope: &Scope<'m, 'a>, literal: &Literal<'a>) -> Result<Wire> {
        let wire = self.wire(scope, literal)?;
        if !literal.is_inverted {
            return Ok(wire);
        }
        // A helper and a net of the file can have one name, but must not share an inverter.
        let is_own = self.builder.is_named(wire);
        let name = format!("{}{}", self.builder.name(wire), if is_own { "__not" } else { "__inv" });
        self.shared(&name, Gate::BUFFER.inverted(), &[wire], literal.offset)
    }

    /// A helper that is made when it is first needed.
    fn shared(&mut self, name: &str, gate: Gate, inputs: &[Wire], offset: usize) -> Result<Wire> {
        let wire = self.builder.helper(name, offset);
        if self.builder.node(wire).is_none() {
            self.define(wire, gate, inputs, offset)?;
        }
        Ok(wire)
    }

    fn define(&mut self, wire: Wire, gate: Gate, inputs: &[Wire], offset: usize) -> Result<()> {
        let (library, count) = (&self.library, inputs.len());
        let kind = *self.kinds.entry((gate, count)).or_insert_with(|| gate.find(library, count));
        let kind = kind.ok_or_else(|| {
            let (name, keyword) = (&library.name, gate.keyword(count));
            let message = format!("library `{name}` has no `{keyword}` of {count} input(s)");
            self.source.error(offset..offset + 1, message)
        })?;
        self.builder.define(wire, Node::Component(kind), inputs)
    }

    fn cell(
        &mut self,
        scope: &Scope<'m, 'a>,
        cell: Cell,
        literals: &[Literal<'a>],
        inputs: &mut Vec<Wire>,
    ) -> Result<()> {
        let (output, operands) = (self.wire(scope, &literals[0])?, &literals[1..]);
        let gate = match cell {
            Cell::Gate(gate) => gate,
            Cell::FlipFlop(start) => {
                let input = self.literal(scope, &operands[0])?;
                self.builder.define(output, Node::FlipFlop, &[input])?;
                self.builder.start(output, start);
                if let Some(literal) = operands.get(1) {
                    let clock = self.literal(scope, literal)?;
                    self.clocks.push((clock, literal.offset));
                }
                return Ok(());
            }
        };
        inputs.clear();
        if let [Literal { net: Net::Constant(value), is_inverted, .. }] = operands {
            let constant = Operator::Or.gate(value ^ is_inverted ^ gate.inverts);
            return self.define(output, constant, &[], literals[0].offset);
        }
        let absorbed = absorb_inversions(gate, operands);
        for operand in operands {
            inputs.push(match absorbed {
                Some(_) => self.wire(scope, operand)?,
                None => self.literal(scope, operand)?,
            });
        }
        self.define(output, absorbed.unwrap_or(gate), inputs, literals[0].offset)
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
