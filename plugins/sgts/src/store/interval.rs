//! Interval arithmetic: bounds on a formula's value, from bounds on what it reads.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use cosym_core::expression::Word;
use cosym_core::expression::program::{Binary, Code, MOST_ARGUMENTS, Unary};

/// All numbers from `low` to `high`. Truth is 1 and falsehood 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

/// Bounds on what a formula reads.
pub trait Inputs {
    fn slot(&self, slot: u32, is_float: bool) -> Interval;
    fn call(&self, function: u32, arguments: &[Interval]) -> Interval;
}

impl Interval {
    pub const EMPTY: Interval = Interval { low: f64::INFINITY, high: f64::NEG_INFINITY };
    /// It also stands for NaN.
    pub const WHOLE: Interval = Interval { low: f64::NEG_INFINITY, high: f64::INFINITY };

    pub fn point(value: f64) -> Interval {
        if value.is_nan() { Interval::WHOLE } else { Interval { low: value, high: value } }
    }

    pub fn of_word(word: Word, is_float: bool) -> Interval {
        Interval::point(if is_float { word.as_float() } else { word.as_int() as f64 })
    }

    pub fn around(values: impl IntoIterator<Item = f64>) -> Interval {
        values.into_iter().map(Interval::point).fold(Interval::EMPTY, Interval::hull)
    }

    pub fn hull(self, other: Interval) -> Interval {
        Interval { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn is_point(self) -> bool {
        self.low == self.high
    }

    fn holds(self, value: f64) -> bool {
        self.low <= value && value <= self.high
    }

    fn truth(is_sure: bool, is_possible: bool) -> Interval {
        Interval { low: is_sure.into(), high: is_possible.into() }
    }

    /// Bounds on the value of `code`, which is a float or else an integer or a truth.
    pub fn of(code: &Code, is_float: bool, inputs: &impl Inputs) -> Interval {
        match code {
            Code::Constant(word) => Interval::of_word(*word, is_float),
            Code::Slot(slot) => inputs.slot(*slot, is_float),
            Code::Unary(operation, inner) => {
                Interval::of(inner, Interval::takes_float(*operation), inputs).unary(*operation)
            }
            Code::Ints(operation, pair) | Code::Floats(operation, pair) => {
                let [a, b] = pair
                    .each_ref()
                    .map(|x| Interval::of(x, matches!(code, Code::Floats(..)), inputs));
                a.binary(*operation, b)
            }
            Code::If(parts) => Interval::of(&parts[0], false, inputs)
                .choose(|branch| Interval::of(&parts[1 + branch], is_float, inputs)),
            Code::Call(function, arguments) => {
                let mut bounds = [Interval::WHOLE; MOST_ARGUMENTS];
                for (bound, argument) in bounds.iter_mut().zip(arguments) {
                    *bound = Interval::of(argument, false, inputs);
                }
                inputs.call(*function, &bounds[..arguments.len()])
            }
        }
    }

    pub fn takes_float(operation: Unary) -> bool {
        !matches!(operation, Unary::Not | Unary::ToFloat | Unary::NegateInt | Unary::AbsInt)
    }

    /// Bounds on an `if` whose condition this is. Its branch 0 is taken where that is true.
    pub fn choose(self, branch: impl Fn(usize) -> Interval) -> Interval {
        let taken = [self.high > 0.0, self.low <= 0.0];
        (0..2).filter(|&it| taken[it]).map(branch).fold(Interval::EMPTY, Interval::hull)
    }

    pub fn unary(self, operation: Unary) -> Interval {
        if self.is_point() {
            return Interval::point(operation.on_real(self.low));
        }
        let ends = || Interval::around([self.low, self.high].map(|end| operation.on_real(end)));
        match operation {
            Unary::AbsInt | Unary::AbsFloat if self.holds(0.0) => Interval { low: 0.0, ..ends() },
            Unary::Sin | Unary::Cos => {
                let crest = if operation == Unary::Sin { FRAC_PI_2 } else { 0.0 };
                let reaches =
                    |phase: f64| ((self.low - phase) / TAU).ceil() * TAU + phase <= self.high;
                match (reaches(crest + PI), reaches(crest)) {
                    (true, true) => Interval { low: -1.0, high: 1.0 },
                    (true, false) => Interval { low: -1.0, ..ends() },
                    (false, true) => Interval { high: 1.0, ..ends() },
                    (false, false) => ends(),
                }
            }
            Unary::Not => Interval::truth(false, true),
            // An argument's bounds may be wider than its values, of which none need be negative.
            Unary::Sqrt | Unary::Ln if self.holds(0.0) => {
                Interval { low: 0.0, ..self }.map(operation)
            }
            _ => ends(),
        }
    }

    fn map(self, rising: Unary) -> Interval {
        Interval { low: rising.on_real(self.low), high: rising.on_real(self.high) }
    }

    pub fn binary(self, operation: Binary, other: Interval) -> Interval {
        if self.is_point() && other.is_point() {
            return Interval::point(operation.on_reals(self.low, other.low));
        }
        let pairs = [
            (self.low, other.low),
            (self.low, other.high),
            (self.high, other.low),
            (self.high, other.high),
        ];
        let corners = || Interval::around(pairs.map(|(a, b)| operation.on_reals(a, b)));
        let meet = self.low <= other.high && other.low <= self.high;
        match operation {
            Binary::Add | Binary::Subtract | Binary::Min | Binary::Max => corners(),
            // An infinite end is only approached, so it gives 0 with 0.
            Binary::Multiply => {
                Interval::around(pairs.map(|(a, b)| if a == 0.0 || b == 0.0 { 0.0 } else { a * b }))
            }
            Binary::Divide if other.holds(0.0) => Interval::WHOLE,
            Binary::Divide => corners(),
            Binary::Power if self.low >= 0.0 => corners(),
            Binary::Power if other.is_point() && other.low.fract() == 0.0 => {
                match self.holds(0.0) {
                    true if other.low < 0.0 => Interval::WHOLE,
                    true => corners().hull(Interval::point(0.0)),
                    false => corners(),
                }
            }
            Binary::Power => Interval::WHOLE,
            Binary::Remainder => {
                let ends = corners();
                let is_one_lap = other.is_point()
                    && self.high - self.low < other.low.abs()
                    && self.low.rem_euclid(other.low) <= self.high.rem_euclid(other.low);
                if is_one_lap {
                    ends
                } else {
                    Interval { low: 0.0, high: other.low.abs().max(other.high.abs()) }
                }
            }
            Binary::Equal => Interval::truth(false, meet),
            Binary::NotEqual => Interval::truth(!meet, true),
            Binary::Less => Interval::truth(self.high < other.low, self.low < other.high),
            Binary::LessOrEqual => Interval::truth(self.high <= other.low, self.low <= other.high),
        }
    }
}

#[cfg(test)]
mod tests {
    use cosym_core::Seed;
    use cosym_core::expression::{Binding, Program, Scope, Type, parse};

    use super::*;
    use crate::store::fraction;

    struct Pair([Interval; 2]);

    impl Scope for Pair {
        fn variable(&mut self, name: &str, _: Option<&str>) -> Result<Binding, String> {
            Ok(Binding::Slot((name == "y").into(), Type::Float))
        }
    }

    impl Inputs for Pair {
        fn slot(&self, slot: u32, _: bool) -> Interval {
            self.0[slot as usize]
        }

        fn call(&self, _: u32, _: &[Interval]) -> Interval {
            Interval::WHOLE
        }
    }

    #[test]
    fn every_value_lies_within_the_bounds() {
        let texts = [
            "sin(x) * cos(2 * y) - x / y",
            "(x - y) ** 2 + x ** 3 + y ** -2 + abs(x) ** y",
            "x % 2.5 - y % x + floor(x) % 3 * ceil(y)",
            "sqrt(x) + ln(y) * exp(-abs(x))",
            "if x < y && !(x >= 1) || floor(x) == floor(y) { min(x, y) } else { max(x, 2) }",
        ];
        let mut rng = Seed(1).rng();
        for text in texts.iter().cycle().take(20_000) {
            let mut draw = |scale: f64| scale * fraction(&mut rng).powi(2);
            let points = [draw(16.0) - 6.0, draw(16.0) - 6.0];
            let mut pair =
                Pair(points.map(|at| Interval { low: at - draw(3.0), high: at + draw(3.0) }));
            let program = Program::compile(&parse(text).unwrap(), &mut pair, Type::Float).unwrap();
            let value = program.eval(&|slot| points[slot as usize].into()).unwrap().as_float();
            let bounds = Interval::of(&program.code, true, &pair);
            assert!(value.is_nan() || bounds.holds(value), "{text} at {points:?}: {bounds:?}");
        }
    }
}
