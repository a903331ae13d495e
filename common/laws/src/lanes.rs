//! Operations on whole columns of floats, written so that the compiler vectorises them.
//!
//! None fuses a multiplication with an addition, so every processor gives the same bits.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

use cosym_core::expression::program::{Binary, Unary};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Operation {
    Unary(Unary),
    Binary(Binary),
    /// The second operand where the first holds, and else the third.
    Select,
    /// 1 with the sign of the operand.
    Sign,
}

impl Operation {
    /// Fills `out`. The operands are at least as long.
    #[inline(always)]
    pub fn run(self, out: &mut [f64], [a, b, c]: [&[f64]; 3]) {
        // A loop is vectorised only if its operation is a constant, so the common ones get a loop each.
        macro_rules! with_loops_for {
            ($($unary:ident)*, $($binary:ident)*) => {
                match self {
                    $(Operation::Unary(Unary::$unary) => {
                        each(out, a, a, |a, _| Unary::$unary.on_real(a))
                    })*
                    $(Operation::Binary(Binary::$binary) => {
                        each(out, a, b, |a, b| Binary::$binary.on_reals(a, b))
                    })*
                    Operation::Binary(Binary::Power) => power(out, a, b),
                    Operation::Unary(other) => each(out, a, a, |a, _| other.on_real(a)),
                    Operation::Binary(other) => each(out, a, b, |a, b| other.on_reals(a, b)),
                    Operation::Sign => each(out, a, a, |a, _| 1_f64.copysign(a)),
                    Operation::Select => {
                        for (((out, &a), &b), &c) in out.iter_mut().zip(a).zip(b).zip(c) {
                            *out = if a == 0.0 { c } else { b };
                        }
                    }
                }
            };
        }
        with_loops_for!(
            NegateFloat AbsFloat Sqrt,
            Add Subtract Multiply Divide Min Max Equal Less LessOrEqual
        )
    }
}

#[inline(always)]
fn each(out: &mut [f64], a: &[f64], b: &[f64], operation: impl Fn(f64, f64) -> f64) {
    for ((out, &a), &b) in out.iter_mut().zip(a).zip(b) {
        *out = operation(a, b);
    }
}

/// Powers are most of the work of pipe and Hill laws, and `powf` does not vectorise. So ordinary
/// ones go through [`ln`] and [`exp`], to about 13 digits, and only the rest through `powf`.
#[inline(always)]
fn power(out: &mut [f64], bases: &[f64], exponents: &[f64]) {
    each(out, bases, exponents, |base, exponent| {
        let log = ln(base) * exponent;
        let is_ordinary = (f64::MIN_POSITIVE..=f64::MAX).contains(&base) & (log.abs() < 700.0);
        if is_ordinary { log } else { f64::NAN }
    });
    let mut has_others = false;
    for value in out.iter_mut() {
        has_others |= value.is_nan();
        *value = exp(*value);
    }
    if has_others {
        for ((out, base), &exponent) in out.iter_mut().zip(bases).zip(exponents) {
            if out.is_nan() {
                // A level or a flow of 0 is too common to pay for a call.
                *out = if *base == 0.0 && exponent > 0.0 { 0.0 } else { base.powf(exponent) };
            }
        }
    }
}

/// ln 2 in two parts, of which the first times a small integer is exact.
const LN_2_HIGH: f64 = 0.693_147_180_369_123_8;
const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;

/// Adding this to a small float leaves it, rounded, in the low bits.
const ROUNDER: f64 = (3_u64 << 51) as f64;

/// For positive, normal `x`: splits off a power of 2, and sums the series of 2 atanh.
#[inline(always)]
fn ln(x: f64) -> f64 {
    let biased = x.to_bits().wrapping_add(1_f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let twos = f64::from_bits(ROUNDER.to_bits() | biased >> 52) - (ROUNDER + 1023.0);
    let near_one = f64::from_bits((biased & ((1 << 52) - 1)) + FRAC_1_SQRT_2.to_bits());
    let s = (near_one - 1.0) / (near_one + 1.0);
    let (s2, term) = (s * s, |k: f64| 2.0 / k);
    let s4 = s2 * s2;
    let pair = |k: f64| term(k) + s2 * term(k + 2.0);
    let series = (pair(3.0) + s4 * pair(7.0)) + s4 * s4 * (pair(11.0) + s4 * pair(15.0));
    twos * LN_2_HIGH + (2.0 * s + (s * s2 * series + twos * LN_2_LOW))
}

/// For `x` within ±700, or NaN: splits off a power of 2, and sums Taylor's series.
#[inline(always)]
fn exp(x: f64) -> f64 {
    let rounded = x * LOG2_E + ROUNDER;
    let twos = rounded - ROUNDER;
    let r = x - twos * LN_2_HIGH - twos * LN_2_LOW;
    let r2 = r * r;
    let r4 = r2 * r2;
    let pair = |factorial: f64, next: f64| 1.0 / factorial + r * (1.0 / (factorial * next));
    let low = pair(1.0, 1.0) + r2 * pair(2.0, 3.0);
    let middle = pair(24.0, 5.0) + r2 * pair(720.0, 7.0);
    let high = pair(40_320.0, 9.0) + r2 * pair(3_628_800.0, 11.0);
    (low + r4 * (middle + r4 * high)) * f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52)
}
