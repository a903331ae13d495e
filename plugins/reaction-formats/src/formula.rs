//! Builds expressions of the rule language.
//!
//! The numbers of a model are all floats, so that `10 ** 23` does not overflow.

use std::f64::consts::{LN_2, LN_10};

use cosym_core::expression::Operator::{self, *};
use cosym_core::expression::{Expr, ExprKind};
use itertools::Itertools;
use serde_json::Value;

/// A chain longer than this is grouped, as each operator counts as a level of nesting.
const LONGEST_CHAIN: usize = 48;

pub fn number(value: f64) -> Expr {
    ExprKind::Float(value).into()
}

pub fn truth(value: bool) -> Expr {
    ExprKind::Bool(value).into()
}

pub fn text(value: &str) -> Expr {
    ExprKind::Text(value.to_owned()).into()
}

pub fn call(name: &str, arguments: impl Into<Vec<Expr>>) -> Expr {
    ExprKind::Call(name.to_owned(), arguments.into()).into()
}

pub fn binary(left: Expr, operator: Operator, right: Expr) -> Expr {
    Expr::binary(operator, left, right)
}

pub fn choose(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
    ExprKind::If([condition, then, otherwise].into()).into()
}

pub fn not(condition: Expr) -> Expr {
    ExprKind::Not(condition.into()).into()
}

pub fn negated(value: Expr) -> Expr {
    literal(&value).map_or_else(|| ExprKind::Negate(value.into()).into(), |value| number(-value))
}

/// The number that `expr` is written as.
pub fn literal(expr: &Expr) -> Option<f64> {
    match expr.kind {
        ExprKind::Int(value) => Some(value as f64),
        ExprKind::Float(value) => Some(value),
        _ => None,
    }
}

fn chain(operator: Operator, mut operands: Vec<Expr>) -> Option<Expr> {
    while operands.len() > LONGEST_CHAIN {
        let groups = operands.into_iter().chunks(LONGEST_CHAIN / 2);
        operands = groups.into_iter().filter_map(|group| Expr::chain(operator, group)).collect();
    }
    Expr::chain(operator, operands)
}

pub fn all(terms: impl IntoIterator<Item = Expr>) -> Expr {
    let terms = terms.into_iter().filter(|term| term.kind != ExprKind::Bool(true));
    chain(And, terms.collect()).unwrap_or(truth(true))
}

pub fn any(terms: impl IntoIterator<Item = Expr>) -> Expr {
    chain(Or, terms.into_iter().collect()).unwrap_or(truth(false))
}

pub fn sum(terms: impl IntoIterator<Item = Expr>) -> Expr {
    chain(Add, terms.into_iter().collect()).unwrap_or(Expr::int(0))
}

pub fn product(factors: impl IntoIterator<Item = Expr>) -> Expr {
    let factors = factors.into_iter().filter(|factor| literal(factor) != Some(1.0));
    chain(Multiply, factors.collect()).unwrap_or(Expr::int(1))
}

pub fn quotient(above: Expr, below: Expr) -> Expr {
    if literal(&below) == Some(1.0) { above } else { binary(above, Divide, below) }
}

/// A count that may be divided by: where it is 0, nothing matches anyway.
pub fn at_least_one(count: Expr) -> Expr {
    call("max", [count, Expr::int(1)])
}

/// `value` plus a whole number.
pub fn shifted(value: Expr, by: i64) -> Expr {
    match (&value.kind, by) {
        (_, 0) => value,
        (ExprKind::Int(own), _) => Expr::int(own + by),
        (_, ..0) => binary(value, Subtract, Expr::int(-by)),
        _ => binary(value, Add, Expr::int(by)),
    }
}

fn is_condition(expr: &Expr) -> bool {
    match expr.kind {
        ExprKind::Bool(_) | ExprKind::Not(_) => true,
        ExprKind::Binary(operator, _) => {
            !matches!(operator, Add | Subtract | Multiply | Divide | Power | Remainder)
        }
        _ => false,
    }
}

/// A condition counts as 1 or 0.
pub fn as_number(expr: Expr) -> Expr {
    if is_condition(&expr) { choose(expr, number(1.0), number(0.0)) } else { expr }
}

/// A number is true unless it is 0.
pub fn as_condition(expr: Expr) -> Expr {
    if is_condition(&expr) { expr } else { binary(expr, NotEqual, number(0.0)) }
}

/// `expr` with other operands, each made the number or the condition that is wanted there.
pub fn with_operands(expr: &Expr, operands: Vec<Expr>) -> Expr {
    let mut copy = expr.clone();
    for (at, (place, operand)) in copy.children_mut().iter_mut().zip(operands).enumerate() {
        *place = match (&expr.kind, at) {
            (ExprKind::Not(_) | ExprKind::Binary(And | Or, _), _) | (ExprKind::If(_), 0) => {
                as_condition(operand)
            }
            _ => as_number(operand),
        };
    }
    copy
}

/// A function of mathematics by its usual name, if the rule language can spell it.
pub fn mathematical(name: &str, arguments: Vec<Expr>) -> Option<Expr> {
    let arguments = arguments.into_iter().map(as_number).collect_vec();
    let of = |name: &str, x: &Expr| call(name, [x.clone()]);
    let half = |x: Expr| quotient(x, number(2.0));
    let with_inverse =
        |operator, x: &Expr| half(binary(of("exp", x), operator, of("exp", &negated(x.clone()))));
    Some(match (name, &arguments[..]) {
        ("exp" | "ln" | "sqrt" | "sin" | "cos" | "abs" | "floor" | "ceil", [x]) => of(name, x),
        ("min" | "max", [x]) => x.clone(),
        ("min" | "max", [_, _, ..]) => call(name, arguments),
        ("log10", [x]) => quotient(of("ln", x), number(LN_10)),
        ("log2", [x]) => quotient(of("ln", x), number(LN_2)),
        ("tan", [x]) => quotient(of("sin", x), of("cos", x)),
        // Rule models have no inverse functions, but `2*asin(1)` is a usual way to write π.
        ("asin", [x]) => of_literal(f64::asin, x)?,
        ("acos", [x]) => of_literal(f64::acos, x)?,
        ("atan", [x]) => of_literal(f64::atan, x)?,
        ("sinh", [x]) => with_inverse(Subtract, x),
        ("cosh", [x]) => with_inverse(Add, x),
        // In this form it does not overflow to ∞ / ∞.
        ("tanh", [x]) => {
            let below = sum([of("exp", &product([number(2.0), x.clone()])), number(1.0)]);
            binary(number(1.0), Subtract, quotient(number(2.0), below))
        }
        ("rint", [x]) => of("floor", &sum([x.clone(), number(0.5)])),
        ("trunc", [x]) => {
            choose(binary(x.clone(), Less, number(0.0)), of("ceil", x), of("floor", x))
        }
        ("sum", [_, ..]) => sum(arguments),
        ("avg", [_, ..]) => quotient(sum(arguments.clone()), number(arguments.len() as f64)),
        _ => return None,
    })
}

fn of_literal(function: fn(f64) -> f64, x: &Expr) -> Option<Expr> {
    Some(function(x.to_string().parse().ok()?)).filter(|value| value.is_finite()).map(number)
}

/// The remainder with the sign of `a`, which is not that of `%`.
pub fn remainder(a: Expr, b: Expr) -> Expr {
    let size = binary(call("abs", [a.clone()]), Remainder, call("abs", [b]));
    choose(binary(a, Less, number(0.0)), negated(size.clone()), size)
}

/// An expression as a model's file holds it.
pub fn written(expr: &Expr) -> Value {
    match expr.kind {
        ExprKind::Bool(value) => value.into(),
        ExprKind::Int(value) => value.into(),
        ExprKind::Float(value) => value.into(),
        _ => expr.to_string().into(),
    }
}
