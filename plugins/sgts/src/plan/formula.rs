//! Expressions, compiled to read the rows of a match's nodes.

use anyhow::{Context, Result};
use cosym_core::expression::{Binding, Callee, Expr, Program, Scope, Type};
use cosym_core::rewriting::{Function, PI};

use super::Plan;
use super::values::Changes;
use crate::store::layout::{Field, RelationId, Trigger, TypeId};

/// A place in a frame, which holds the ids of the nodes and edges of a match.
pub type Var = u8;

/// What a [`Var`] stands for.
#[derive(Clone, Debug, PartialEq)]
pub enum Bound {
    Node(String, TypeId),
    Edge(String, RelationId),
    /// Keeps the key of a pattern that binds nothing from being empty.
    Filler,
}

/// The place and type of the node called `name`.
pub fn find_node(vars: &[Bound], name: &str) -> Option<(Var, TypeId)> {
    vars.iter().enumerate().find_map(|(var, bound)| match bound {
        Bound::Node(known, node_type) if known == name => Some((var as Var, *node_type)),
        _ => None,
    })
}

/// The place and relation of the edge called `name`.
pub fn find_edge(vars: &[Bound], name: &str) -> Option<(Var, RelationId)> {
    vars.iter().enumerate().find_map(|(var, bound)| match bound {
        Bound::Edge(known, relation) if known == name => Some((var as Var, *relation)),
        _ => None,
    })
}

/// What a slot of a program reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    /// One of [`Plan::values`].
    Value(usize),
    Field(Var, Field),
    /// An attribute of an edge, by its place among those of its kind.
    Edge(Var, usize),
}

impl Operand {
    const VALUE: u32 = 1 << 31;
    const EDGE: u32 = 3 << 30;

    fn slot(self) -> u32 {
        match self {
            Operand::Value(index) => Operand::VALUE | index as u32,
            Operand::Edge(var, place) => Operand::EDGE | (place as u32) << 8 | u32::from(var),
            Operand::Field(var, Field { word, shift, bits }) => {
                u32::from(var) << 24
                    | u32::from(word) << 12
                    | u32::from(shift) << 6
                    | u32::from(bits - 1)
            }
        }
    }

    #[inline(always)]
    pub fn of_slot(slot: u32) -> Operand {
        if slot >= Operand::VALUE {
            return match slot.checked_sub(Operand::EDGE) {
                None => Operand::Value((slot ^ Operand::VALUE) as usize),
                Some(rest) => Operand::Edge(rest as Var, (rest >> 8) as usize),
            };
        }
        let (word, shift, bits) = (slot >> 12 & 0xfff, slot >> 6 & 63, (slot & 63) + 1);
        Operand::Field(
            (slot >> 24) as Var,
            Field { word: word as u16, shift: shift as u8, bits: bits as u8 },
        )
    }
}

#[derive(Clone, Debug)]
pub struct Formula {
    pub program: Program,
    /// The triggers after which it may have another value.
    pub reads: Vec<(Var, Trigger)>,
    pub inputs: Inputs,
    /// Whom to blame if it fails, in [`Plan::owners`].
    pub owner: u32,
}

/// What a formula's value depends on, beside constants.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Inputs {
    /// The attributes of nodes and edges.
    pub attributes: Vec<(Operand, Type)>,
    /// The values that events change.
    pub varying: Vec<usize>,
    pub time: bool,
    /// A draw, or a value that lasts for one application of a rule.
    pub fleeting: bool,
}

impl Formula {
    /// Whether it has one value for a whole run.
    pub fn is_constant(&self) -> bool {
        self.inputs == Inputs::default()
    }
}

impl PartialEq for Formula {
    fn eq(&self, other: &Formula) -> bool {
        self.program == other.program
    }
}

struct Resolver<'a> {
    plan: &'a mut Plan,
    vars: &'a [Bound],
    reads: Vec<(Var, Trigger)>,
    inputs: Inputs,
}

impl Resolver<'_> {
    fn attribute(&mut self, name: &str, attribute: &str) -> Option<(Operand, Type)> {
        let layout = &self.plan.layout;
        if let Some((var, relation)) = find_edge(self.vars, name) {
            let (place, own) = layout.relations[relation].attribute(attribute)?;
            return Some((Operand::Edge(var, place), own.value_type));
        }
        let (var, node_type) = find_node(self.vars, name)?;
        let attribute = layout.types[node_type].attribute(attribute)?;
        self.reads.push((var, attribute.variable.trigger));
        Some((Operand::Field(var, attribute.variable.field), attribute.value_type))
    }

    /// To what is kept up to date, a change of a varying value is a change at every node.
    fn varying(&mut self, value: usize) {
        self.inputs.varying.push(value);
        if let Some((var, Bound::Node(_, node_type))) =
            (0..).zip(self.vars).find(|(_, bound)| matches!(bound, Bound::Node(..)))
        {
            self.reads.push((var, self.plan.trigger_of_value(value, *node_type)));
        }
    }
}

impl Scope for Resolver<'_> {
    fn variable(&mut self, name: &str, field: Option<&str>) -> Result<Binding, String> {
        let unknown = || format!("unknown name `{name}`");
        if let Some(attribute) = field {
            let (operand, value_type) = self.attribute(name, attribute).ok_or_else(unknown)?;
            self.inputs.attributes.push((operand, value_type));
            return Ok(Binding::Slot(operand.slot(), value_type));
        }
        let Some(value) = self.plan.value_named(name) else {
            let pi = Binding::Constant(std::f64::consts::PI.into(), Type::Float);
            return (name == PI).then_some(pi).ok_or_else(unknown);
        };
        match self.plan.values[value].changes {
            Changes::Never => {}
            Changes::AtInterventions | Changes::AtEvents => self.varying(value),
            Changes::Always => self.inputs.time = true,
            Changes::InEachUse => self.inputs.fleeting = true,
        }
        Ok(Binding::Slot(Operand::Value(value).slot(), self.plan.values[value].value_type))
    }

    fn text(&mut self, literal: &str) -> Result<Binding, String> {
        Ok(Binding::Constant(i64::from(self.plan.layout.texts.intern(literal)).into(), Type::Text))
    }

    fn function(&mut self, name: &str, arguments: &[Expr]) -> Result<Option<Callee>, String> {
        let Some((function, types, result)) = self.plan.model.function(name, arguments)? else {
            return Ok(None);
        };
        if !matches!(function, Function::LookUp(_)) {
            (self.inputs.fleeting, self.plan.has_draws) = (true, true);
        }
        Ok(Some((self.plan.routine(function, result)?, types, result)))
    }
}

impl Plan {
    /// A formula of the `wanted` type, or else of its own.
    pub(super) fn typed_formula(
        &mut self,
        expr: &Expr,
        vars: &[Bound],
        wanted: Option<Type>,
    ) -> Result<Formula> {
        let (owner, lowered) = (self.owner(), self.with_totals(expr, vars));
        let mut resolver =
            Resolver { plan: self, vars, reads: Vec::new(), inputs: Inputs::default() };
        let program = match wanted {
            Some(wanted) => Program::compile(&lowered, &mut resolver, wanted),
            None => Program::infer(&lowered, &mut resolver),
        };
        let Resolver { reads, inputs, .. } = resolver;
        let program =
            program.with_context(|| format!("{}: `{expr}`", self.owners[owner as usize]))?;
        Ok(Formula { program, reads, inputs, owner })
    }

    pub(super) fn formula(&mut self, expr: &Expr, vars: &[Bound], wanted: Type) -> Result<Formula> {
        self.typed_formula(expr, vars, Some(wanted))
    }

    pub(super) fn number(&mut self, expr: &Expr, vars: &[Bound]) -> Result<Formula> {
        self.formula(expr, vars, Type::Float)
    }

    /// A formula of a rule or a step, which may read observables.
    pub(super) fn running(&mut self, expr: &Expr, vars: &[Bound], wanted: Type) -> Result<Formula> {
        self.formula(&self.with_observables(expr)?, vars, wanted)
    }
}
