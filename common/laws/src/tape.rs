//! Formulas as a list of operations on floats, in which nothing is worked out twice.

use cosym_core::expression::program::Binary::{self, *};
use cosym_core::expression::program::{Code, Unary};
use foldhash::HashMap;

use crate::lanes::Operation;

/// The place of a step on its tape.
pub(super) type Slot = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Step {
    /// The column with this number: the parameters come first, then the variables.
    Input(usize),
    /// The bits of a float.
    Constant(u64),
    /// An operation that needs fewer than three operands repeats its first.
    Apply(Operation, [Slot; 3]),
}

/// Every step comes after its operands. Truth is 1 and falsehood 0.
#[derive(Default)]
pub(super) struct Tape {
    pub steps: Vec<Step>,
    slots: HashMap<Step, Slot>,
}

impl Tape {
    pub fn push(&mut self, step: Step) -> Slot {
        *self.slots.entry(step).or_insert_with(|| {
            self.steps.push(step);
            self.steps.len() - 1
        })
    }

    fn constant(&mut self, value: f64) -> Slot {
        self.push(Step::Constant(value.to_bits()))
    }

    fn known(&self, slot: Slot) -> Option<f64> {
        if let Step::Constant(bits) = self.steps[slot] { Some(f64::from_bits(bits)) } else { None }
    }

    fn unary(&mut self, operation: Unary, a: Slot) -> Slot {
        self.apply(Operation::Unary(operation), [a; 3])
    }

    fn binary(&mut self, operation: Binary, a: Slot, b: Slot) -> Slot {
        match (operation, self.known(a), self.known(b)) {
            (Add, Some(0.0), _) | (Multiply, Some(1.0), _) | (Multiply, _, Some(0.0)) => b,
            (Add | Subtract, _, Some(0.0))
            | (Multiply | Divide | Power, _, Some(1.0))
            | (Multiply | Divide, Some(0.0), _) => a,
            (Power, _, Some(2.0)) => self.binary(Multiply, a, a),
            _ => self.apply(Operation::Binary(operation), [a, b, a]),
        }
    }

    fn select(&mut self, condition: Slot, then: Slot, otherwise: Slot) -> Slot {
        match self.known(condition) {
            Some(0.0) => otherwise,
            None if then != otherwise => {
                self.apply(Operation::Select, [condition, then, otherwise])
            }
            _ => then,
        }
    }

    fn apply(&mut self, operation: Operation, operands: [Slot; 3]) -> Slot {
        let [Some(a), Some(b), Some(c)] = operands.map(|slot| self.known(slot)) else {
            return self.push(Step::Apply(operation, operands));
        };
        let mut value = [0.0];
        operation.run(&mut value, [&[a], &[b], &[c]]);
        self.constant(value[0])
    }

    /// Adds code whose slots are those of this tape. Its value is a float, or else an integer or a truth.
    pub fn add(&mut self, code: &Code, is_float: bool) -> Slot {
        match code {
            Code::Constant(word) if is_float => self.constant(word.as_float()),
            Code::Constant(word) => self.constant(word.as_int() as f64),
            Code::Slot(slot) => *slot as Slot,
            Code::Unary(Unary::ToFloat, inner) => self.add(inner, false),
            Code::Unary(operation, inner) => {
                let is_whole = matches!(operation, Unary::Not | Unary::NegateInt | Unary::AbsInt);
                let inner = self.add(inner, !is_whole);
                self.unary(*operation, inner)
            }
            Code::Ints(operation, pair) | Code::Floats(operation, pair) => {
                let [a, b] = pair.each_ref().map(|x| self.add(x, matches!(code, Code::Floats(..))));
                self.binary(*operation, a, b)
            }
            Code::Call(..) => unreachable!("the scope of a law has no functions"),
            Code::If(parts) => {
                let [condition, then, otherwise] =
                    [0, 1, 2].map(|part| self.add(&parts[part], is_float && part > 0));
                self.select(condition, then, otherwise)
            }
        }
    }

    /// Adds the derivative of `slot` by the step `by`.
    pub fn derivative(&mut self, slot: Slot, by: Slot) -> Slot {
        let (zero, one) = (self.constant(0.0), self.constant(1.0));
        let mut slopes = Vec::with_capacity(slot + 1);
        for own in 0..=slot {
            slopes.push(match self.steps[own] {
                _ if own == by => one,
                Step::Apply(operation, operands) if operands.iter().any(|&a| slopes[a] != zero) => {
                    self.chain_rule(own, operation, operands, operands.map(|a| slopes[a]))
                }
                _ => zero,
            });
        }
        slopes[slot]
    }

    fn chain_rule(
        &mut self,
        own: Slot,
        operation: Operation,
        [a, b, _]: [Slot; 3],
        [da, db, dc]: [Slot; 3],
    ) -> Slot {
        let operation = match operation {
            Operation::Binary(operation) => operation,
            Operation::Unary(operation) => return self.unary_rule(own, operation, a, da),
            Operation::Select => return self.select(a, db, dc),
            Operation::Sign => return self.constant(0.0),
        };
        let mut of = |operation, a, b| self.binary(operation, a, b);
        let (operation, left, right) = match operation {
            Add | Subtract => (operation, da, db),
            Multiply => (Add, of(Multiply, da, b), of(Multiply, a, db)),
            Divide => {
                let shift = of(Multiply, own, db);
                (Divide, of(Subtract, da, shift), b)
            }
            Power => {
                let (relative, log) = (of(Divide, da, a), self.unary(Unary::Ln, a));
                let by_base = self.binary(Multiply, b, relative);
                let by_exponent = self.binary(Multiply, log, db);
                (Multiply, own, self.binary(Add, by_base, by_exponent))
            }
            Remainder => return da,
            Min | Max => {
                let is_first = of(Equal, own, a);
                return self.select(is_first, da, db);
            }
            Equal | NotEqual | Less | LessOrEqual => return self.constant(0.0),
        };
        self.binary(operation, left, right)
    }

    fn unary_rule(&mut self, own: Slot, operation: Unary, a: Slot, da: Slot) -> Slot {
        let (operation, left, right) = match operation {
            Unary::Exp => (Multiply, own, da),
            Unary::Sin => (Multiply, self.unary(Unary::Cos, a), da),
            Unary::Cos => (Multiply, self.unary(Unary::Sin, a), self.unary(Unary::NegateFloat, da)),
            Unary::Ln => (Divide, da, a),
            Unary::Sqrt => (Divide, da, self.binary(Add, own, own)),
            Unary::AbsInt | Unary::AbsFloat => (Multiply, self.apply(Operation::Sign, [a; 3]), da),
            Unary::ToFloat | Unary::NegateInt | Unary::NegateFloat => {
                return self.unary(operation, da);
            }
            Unary::Not | Unary::Floor | Unary::Ceil => return self.constant(0.0),
        };
        self.binary(operation, left, right)
    }
}
