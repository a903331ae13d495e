//! What a pattern asks of one node by itself.

use anyhow::Result;
use cosym_core::expression::{Expr, ExprKind, Operator, Type};

use super::formula::Bound;
use super::{Formula, Plan};
use crate::store::layout::{Field, Port, Trigger, TypeId, Variable};

/// Whether some bits of a word lie in a range, which may wrap around.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Test {
    pub word: u16,
    mask: u64,
    low: u64,
    span: u64,
}

impl Test {
    /// From `low` up to `high`, or all but what lies between them if `high` is less.
    fn new(field: Field, low: i64, high: i64) -> Test {
        let placed = |value: u64| value << field.shift;
        let (low, high) = (placed(low as u64), placed(high as u64));
        Test { word: field.word, mask: placed(field.largest()), low, span: high.wrapping_sub(low) }
    }

    #[inline(always)]
    pub fn passes(&self, word: u64) -> bool {
        (word & self.mask).wrapping_sub(self.low) <= self.span
    }

    /// Whether both ask for one value of some bits, and differ about it.
    fn contradicts(&self, other: &Test) -> bool {
        self.word == other.word
            && self.span | other.span == 0
            && (self.low ^ other.low) & self.mask & other.mask != 0
    }

    pub fn reads(&self, field: Field) -> bool {
        self.word == field.word && self.mask & field.largest() << field.shift != 0
    }

    pub fn needs_zero(&self, field: Field) -> bool {
        let bits = field.largest() << field.shift;
        self.word == field.word && self.span == 0 && self.mask & !self.low & bits == bits
    }

    /// Takes in another test, if both ask for one value of different bits of one word.
    fn absorb(&mut self, other: Test) -> bool {
        let fits = self.word == other.word && self.span | other.span | self.mask & other.mask == 0;
        if fits {
            (self.mask, self.low) = (self.mask | other.mask, self.low | other.low);
        }
        fits
    }
}

/// What cannot be put as a [`Test`].
#[derive(Clone, Debug, PartialEq)]
pub enum Check {
    /// Reads the node as variable 0.
    Formula(Formula),
    /// At most so many different nodes are at the other ends of these edges.
    FewNeighbours(Port, usize),
}

/// The nodes of a type that pass some tests.
#[derive(Clone, Debug, PartialEq)]
pub struct Class {
    pub node_type: TypeId,
    pub first: Test,
    pub tests: Vec<Test>,
    pub checks: Vec<Check>,
    /// The fields that it depends on.
    pub reads: Vec<Trigger>,
}

impl Class {
    /// The nodes that have the bit `flag`.
    pub fn flagged(node_type: TypeId, flag: Variable) -> Class {
        let (first, reads) = (Test::new(flag.field, 1, 1), vec![flag.trigger]);
        Class { node_type, first, tests: Vec::new(), checks: Vec::new(), reads }
    }

    pub fn all_tests(&self) -> impl Iterator<Item = &Test> {
        std::iter::once(&self.first).chain(&self.tests)
    }

    /// Whether the tests show that no node is in both.
    pub fn excludes(&self, other: &Class) -> bool {
        self.all_tests().any(|own| other.all_tests().any(|test| own.contradicts(test)))
    }

    /// Whether it asks only for its flag.
    pub fn is_trivial(&self) -> bool {
        self.reads.len() == 1 && self.checks.is_empty()
    }

    /// Asks for a value from `low` to `high`, as in [`Test::new`].
    pub fn require(&mut self, variable: Variable, low: i64, high: i64) {
        let test = Test::new(variable.field, low, high);
        if !std::iter::once(&mut self.first).chain(&mut self.tests).any(|known| known.absorb(test))
        {
            self.tests.push(test);
        }
        self.reads.push(variable.trigger);
    }

    pub fn require_few_neighbours(&mut self, port: Port, most: usize) {
        self.checks.push(Check::FewNeighbours(port, most));
        self.reads.push(port.trigger);
    }
}

impl Plan {
    /// The nodes of a type for which all `terms` hold. They call the node `name`.
    pub(super) fn class(
        &mut self,
        name: &str,
        node_type: TypeId,
        terms: &[&Expr],
    ) -> Result<Class> {
        let mut class = Class::flagged(node_type, self.layout.types[node_type].alive);
        for term in terms {
            if let Some((variable, low, high)) = self.as_range(node_type, term) {
                class.require(variable, low, high);
                continue;
            }
            let formula =
                self.formula(term, &[Bound::Node(name.to_owned(), node_type)], Type::Bool)?;
            class.reads.extend(formula.reads.iter().map(|&(_, trigger)| trigger));
            class.checks.push(Check::Formula(formula));
        }
        Ok(class)
    }

    /// The range that `term` allows, if it compares an attribute with a literal.
    pub(super) fn as_range(
        &mut self,
        node_type: TypeId,
        term: &Expr,
    ) -> Option<(Variable, i64, i64)> {
        let (read, operator, value) = match &term.kind {
            ExprKind::Variable(..) => (term, Operator::Equal, 1),
            ExprKind::Not(inner) => (&**inner, Operator::Equal, 0),
            ExprKind::Binary(operator, pair) => match &pair[1].kind {
                ExprKind::Bool(value) => (&pair[0], *operator, i64::from(*value)),
                ExprKind::Int(value) => (&pair[0], *operator, *value),
                ExprKind::Text(text) => {
                    (&pair[0], *operator, self.layout.texts.intern(text).into())
                }
                _ => return None,
            },
            _ => return None,
        };
        let ExprKind::Variable(_, Some(name)) = &read.kind else { return None };
        let attribute = self.layout.types[node_type].attribute(name)?;
        let (least, most) = match attribute.variable.field {
            _ if attribute.value_type == Type::Float => return None,
            Field { bits: 64, .. } => (i64::MIN, i64::MAX),
            field => (0, field.largest() as i64),
        };
        let (below, above) = (value.checked_sub(1)?, value.checked_add(1)?);
        let (low, high) = match operator {
            _ if !(least..=most).contains(&value) => return None,
            Operator::Equal => (value, value),
            Operator::LessOrEqual => (least, value),
            Operator::GreaterOrEqual => (value, most),
            Operator::Less | Operator::NotEqual if value == most => (least, below),
            Operator::Greater | Operator::NotEqual if value == least => (above, most),
            Operator::Less if value > least => (least, below),
            Operator::Greater if value < most => (above, most),
            Operator::NotEqual => (above, below),
            _ => return None,
        };
        Some((attribute.variable, low, high))
    }
}
