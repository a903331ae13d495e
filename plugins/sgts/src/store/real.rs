//! Formulas over an array of numbers, in which every value is a float and truth is 1.

use cosym_core::expression::Word;
use cosym_core::expression::program::{Binary, Code, Unary};

use super::interval::Interval;

#[derive(Clone, Debug, PartialEq)]
pub enum Real {
    Constant(f64),
    /// A place in the array.
    Slot(u32),
    Time,
    Unary(Unary, Box<Real>),
    Binary(Binary, Box<[Real; 2]>),
    If(Box<[Real; 3]>),
}

impl Real {
    pub fn of_word(word: Word, is_float: bool) -> Real {
        Real::Constant(if is_float { word.as_float() } else { word.as_int() as f64 })
    }

    /// The same as `code`, which calls no function, with its constants worked out. `variable` is
    /// given a slot of the code, and whether that is a float.
    pub fn new(code: &Code, is_float: bool, variable: &impl Fn(u32, bool) -> Real) -> Real {
        match code {
            Code::Constant(word) => Real::of_word(*word, is_float),
            Code::Slot(slot) => variable(*slot, is_float),
            Code::Unary(operation, inner) => {
                match Real::new(inner, Interval::takes_float(*operation), variable) {
                    inner if *operation == Unary::ToFloat => inner,
                    Real::Constant(value) => Real::Constant(operation.on_real(value)),
                    inner => Real::Unary(*operation, inner.into()),
                }
            }
            Code::Ints(operation, pair) | Code::Floats(operation, pair) => {
                let are_floats = matches!(code, Code::Floats(..));
                match pair.each_ref().map(|operand| Real::new(operand, are_floats, variable)) {
                    [Real::Constant(a), Real::Constant(b)] => {
                        Real::Constant(operation.on_reals(a, b))
                    }
                    [Real::Constant(1.0), other] if *operation == Binary::Multiply => other,
                    pair => Real::Binary(*operation, pair.into()),
                }
            }
            Code::If(parts) => {
                let branch = |at: usize| Real::new(&parts[at], is_float, variable);
                match Real::new(&parts[0], false, variable) {
                    Real::Constant(truth) => branch(if truth != 0.0 { 1 } else { 2 }),
                    condition => Real::If([condition, branch(1), branch(2)].into()),
                }
            }
            Code::Call(..) => unreachable!("formulas that call functions are not counted"),
        }
    }

    /// Leaves are the commonest formulas, so they cost no call.
    #[inline(always)]
    pub fn eval(&self, values: &[f64], time: f64) -> f64 {
        match *self {
            Real::Constant(value) => value,
            Real::Slot(slot) => values[slot as usize],
            _ => self.eval_operation(values, time),
        }
    }

    fn eval_operation(&self, values: &[f64], time: f64) -> f64 {
        match self {
            Real::Constant(_) | Real::Slot(_) => self.eval(values, time),
            Real::Time => time,
            Real::Unary(operation, inner) => operation.on_real(inner.eval(values, time)),
            Real::Binary(operation, pair) => {
                operation.on_reals(pair[0].eval(values, time), pair[1].eval(values, time))
            }
            Real::If(parts) => {
                parts[if parts[0].eval(values, time) != 0.0 { 1 } else { 2 }].eval(values, time)
            }
        }
    }

    /// Bounds on its value over a span of time.
    pub fn bounds(&self, values: &[f64], time: Interval) -> Interval {
        let of = |part: &Real| part.bounds(values, time);
        match self {
            Real::Constant(_) | Real::Slot(_) => Interval::point(self.eval(values, 0.0)),
            Real::Time => time,
            Real::Unary(operation, inner) => of(inner).unary(*operation),
            Real::Binary(operation, pair) => of(&pair[0]).binary(*operation, of(&pair[1])),
            Real::If(parts) => of(&parts[0]).choose(|branch| of(&parts[1 + branch])),
        }
    }
}

/// A rate and the conditions for it, taken apart so that mass action needs no interpreter.
#[derive(Clone, Debug)]
pub struct RateLaw {
    /// Each of these slots must have at least the value beside it.
    floors: Vec<(u32, f64)>,
    /// The other conditions.
    gates: Vec<Real>,
    constant: f64,
    /// Factors that are a slot less a constant.
    linear: Vec<(u32, f64)>,
    others: Vec<Real>,
}

impl RateLaw {
    pub fn new(rate: Real, conditions: impl Iterator<Item = Real>) -> RateLaw {
        let (floors, gates, linear, others) = Default::default();
        let mut law = RateLaw { floors, gates, constant: 1.0, linear, others };
        for condition in conditions {
            match condition {
                Real::Binary(order @ (Binary::Less | Binary::LessOrEqual), ref pair)
                    if let [Real::Constant(least), Real::Slot(slot)] = **pair =>
                {
                    let least = if order == Binary::Less { least.next_up() } else { least };
                    law.floors.push((slot, least));
                }
                _ => law.gates.push(condition),
            }
        }
        law.multiply(rate);
        law
    }

    fn multiply(&mut self, factor: Real) {
        match factor {
            Real::Constant(value) => self.constant *= value,
            Real::Slot(slot) => self.linear.push((slot, 0.0)),
            Real::Binary(Binary::Multiply, pair) => {
                (*pair).into_iter().for_each(|factor| self.multiply(factor))
            }
            Real::Binary(Binary::Divide, ref pair) if let Real::Constant(divisor) = pair[1] => {
                self.constant /= divisor;
                self.multiply(pair[0].clone());
            }
            Real::Binary(Binary::Subtract, ref pair)
                if let [Real::Slot(slot), Real::Constant(less)] = **pair =>
            {
                self.linear.push((slot, less))
            }
            _ => self.others.push(factor),
        }
    }

    /// The least whole value, from 0, that its conditions allow a slot.
    pub fn floor(&self, slot: u32) -> f64 {
        self.floors.iter().filter(|it| it.0 == slot).fold(0.0, |floor, it| it.1.ceil().max(floor))
    }

    /// Its constant and its linear factors, if there is no more to it. So its slots must be natural
    /// numbers, and a factor must vanish wherever a condition fails.
    pub fn as_product(&self, is_natural: impl Fn(u32) -> bool) -> Option<(f64, &[(u32, f64)])> {
        let is_implied = |&(slot, least): &(u32, f64)| {
            (0..least.ceil() as u32).all(|root| self.linear.contains(&(slot, root.into())))
        };
        let is_product = self.gates.len() + self.others.len() == 0
            && (0.0..f64::INFINITY).contains(&self.constant)
            && self.floors.iter().chain(&self.linear).all(|&(slot, _)| is_natural(slot))
            && self.floors.iter().all(is_implied);
        is_product.then_some((self.constant.abs(), &self.linear))
    }

    /// The product of the constant and the linear factors, if the conditions hold.
    #[inline(always)]
    fn mass_action(&self, values: &[f64]) -> Option<f64> {
        let is_open = self.floors.iter().all(|&(slot, least)| values[slot as usize] >= least)
            && self.gates.iter().all(|gate| gate.eval(values, 0.0) != 0.0);
        let linear = self.linear.iter().map(|&(slot, less)| values[slot as usize] - less);
        is_open.then(|| linear.fold(self.constant, |product, factor| product * factor))
    }

    #[inline(always)]
    pub fn eval(&self, values: &[f64], time: f64) -> f64 {
        let Some(start) = self.mass_action(values) else { return 0.0 };
        self.others.iter().fold(start, |product, factor| product * factor.eval(values, time))
    }

    pub fn bounds(&self, values: &[f64], [low, high]: [f64; 2]) -> Interval {
        let Some(start) = self.mass_action(values) else { return Interval::point(0.0) };
        self.others.iter().fold(Interval::point(start), |product, factor| {
            product.binary(Binary::Multiply, factor.bounds(values, Interval { low, high }))
        })
    }
}
