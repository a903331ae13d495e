//! Expressions over real numbers, which may draw from distributions.

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use rand::RngExt;
use rand_distr::{Distribution, Gamma, LogNormal, Normal, Weibull};
use serde::{Deserialize, Serialize};

use crate::expression::{self, Binding, Expr, ExprKind, ExpressionError, Program, Scope, Type};
use crate::rewriting::Family;
use crate::{Rng, suggest};

/// The parameters of the distribution `name`, if there is one. Most are families of delays too.
fn parameters(name: &str) -> Option<&'static [&'static str]> {
    match name {
        "loguniform" => Some(Family::Uniform.parameters()),
        "bounded_normal" => Some(&["mean", "sd", "low", "high"]),
        "choice" => Some(&["a", "b", "..."]),
        "fixed" => None,
        _ => Family::ALL.into_iter().find(|it| it.name() == name).map(Family::parameters),
    }
}

/// How often a bounded normal is redrawn before its bounds count as out of reach.
const MOST_REDRAWS: usize = 10_000;

/// An expression whose value is a number. It is serialised as its text.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Formula(pub Expr);

/// A formula with a name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    /// What other formulas call it.
    pub name: String,
    /// How it is worked out.
    pub formula: Formula,
}

impl PartialEq for Formula {
    fn eq(&self, other: &Formula) -> bool {
        self.0.to_string() == other.0.to_string()
    }
}

impl TryFrom<String> for Formula {
    type Error = ExpressionError;

    fn try_from(text: String) -> Result<Formula, ExpressionError> {
        expression::parse(&text).map(Formula)
    }
}

impl From<Formula> for String {
    fn from(formula: Formula) -> String {
        formula.0.to_string()
    }
}

struct Numbers<F>(F);

impl<F: Fn(&str) -> Result<Binding, String>> Scope for Numbers<F> {
    fn variable(&mut self, name: &str, field: Option<&str>) -> Result<Binding, String> {
        if field.is_some() { Err("a number has no attributes".to_owned()) } else { self.0(name) }
    }
}

/// A copy of `expr` in which each draw, the innermost first, is the number that `draw` gives.
fn without_draws<E>(
    expr: &Expr,
    draw: &mut impl FnMut(&Expr, &str, &[Expr]) -> Result<f64, E>,
) -> Result<Expr, E> {
    let mut copy = expr.clone();
    for child in copy.children_mut() {
        *child = without_draws(child, draw)?;
    }
    if let ExprKind::Call(name, arguments) = &copy.kind
        && parameters(name).is_some()
    {
        copy.kind = ExprKind::Float(draw(expr, name, arguments)?);
    }
    Ok(copy)
}

/// Not the sampler of delays: a parameter may be negative, and a seed must keep its draws.
fn sample(name: &str, arguments: &[f64], rng: &mut Rng) -> Option<f64> {
    let mut between = |low: f64, high: f64| low + (high - low) * rng.random::<f64>();
    match (name, arguments) {
        ("uniform", &[low, high]) if low <= high => Some(between(low, high)),
        ("loguniform", &[low, high]) if 0.0 < low && low <= high => {
            Some(between(low.ln(), high.ln()).exp())
        }
        ("normal", &[mean, sd]) if sd >= 0.0 => Some(Normal::new(mean, sd).ok()?.sample(rng)),
        ("bounded_normal", &[mean, sd, low, high]) if sd >= 0.0 => {
            let draws = Normal::new(mean, sd).ok()?.sample_iter(rng);
            draws.take(MOST_REDRAWS).find(|x| (low..=high).contains(x))
        }
        ("lognormal", &[mean, sd]) => {
            Some(LogNormal::from_mean_cv(mean, sd / mean).ok()?.sample(rng))
        }
        ("exponential", &[rate]) => Some(Gamma::new(1.0, 1.0 / rate).ok()?.sample(rng)),
        ("gamma", &[shape, scale]) => Some(Gamma::new(shape, scale).ok()?.sample(rng)),
        ("weibull", &[shape, scale]) => Some(Weibull::new(scale, shape).ok()?.sample(rng)),
        ("choice", [_, ..]) => Some(arguments[rng.random_range(0..arguments.len())]),
        _ => None,
    }
}

fn evaluate(expr: &Expr, value_of: &dyn Fn(&str) -> Option<f64>) -> Result<f64> {
    let value = match expr.kind {
        ExprKind::Float(value) => value,
        ExprKind::Int(value) => value as f64,
        _ => {
            let scope = &mut Numbers(|name: &str| match value_of(name) {
                Some(value) => Ok(Binding::Constant(value.into(), Type::Float)),
                None => Err(format!("`{name}` has no value here")),
            });
            Program::compile(expr, scope, Type::Float)?.eval(&|_| 0.0.into())?.as_float()
        }
    };
    ensure!(value.is_finite(), "`{expr}` gives {value}");
    Ok(value)
}

impl Formula {
    /// Checks that it is a number, uses only the names that are `known`, and draws only if allowed.
    pub fn check(&self, known: &[&str], may_draw: bool) -> Result<(), ExpressionError> {
        let check = |expr: &Expr| {
            let scope = &mut Numbers(|name: &str| match known.contains(&name) {
                true => Ok(Binding::Slot(0, Type::Float)),
                false => Err(suggest::unknown("name", name, known)),
            });
            Program::compile(expr, scope, Type::Float).map(drop)
        };
        check(&without_draws(&self.0, &mut |call, name, arguments| {
            let refuse = |message: String| Err(ExpressionError::new(call.span.clone(), message));
            let wanted = parameters(name).unwrap_or_default();
            let counts =
                if name == "choice" { 1..=usize::MAX } else { wanted.len()..=wanted.len() };
            if !may_draw {
                return refuse("only a parameter can be drawn from a distribution".to_owned());
            } else if !counts.contains(&arguments.len()) {
                return refuse(format!("write `{name}({})`", wanted.join(", ")));
            }
            arguments.iter().try_for_each(check).map(|()| 1.0)
        })?)
    }

    /// Compiles it, with each name as a float in the slot that `slot_of` gives. It cannot draw.
    pub fn compile(&self, slot_of: impl Fn(&str) -> u32) -> Result<Program> {
        let scope = &mut Numbers(|name: &str| Ok(Binding::Slot(slot_of(name), Type::Float)));
        Ok(Program::compile(&self.0, scope, Type::Float)?)
    }

    /// Its value, which must be finite. It cannot draw.
    pub fn value(&self, value_of: &dyn Fn(&str) -> Option<f64>) -> Result<f64> {
        evaluate(&self.0, value_of)
    }

    /// Its value, with a fresh draw for each distribution in it.
    pub fn draw(&self, value_of: &dyn Fn(&str) -> Option<f64>, rng: &mut Rng) -> Result<f64> {
        let drawn = without_draws(&self.0, &mut |_, name, arguments| {
            let values: Vec<f64> = arguments.iter().map(|x| evaluate(x, value_of)).try_collect()?;
            let why = || format!("nothing can be drawn from {name}({})", values.iter().join(", "));
            sample(name, &values, rng).with_context(why)
        })?;
        evaluate(&drawn, value_of)
    }
}

impl Definition {
    /// A value for each definition in turn: the one that is `given`, or else a draw.
    pub(super) fn draw_all(
        all: &[Definition],
        given: &[(&str, f64)],
        rng: &mut Rng,
    ) -> Result<Vec<f64>> {
        let mut values = Vec::with_capacity(all.len());
        for Definition { name, formula } in all {
            let earlier =
                |name: &str| all.iter().zip(&values).find(|(d, _)| d.name == name).map(|(_, &x)| x);
            let value = match given.iter().find(|(known, _)| known == name) {
                Some(&(_, value)) => value,
                None => formula.draw(&earlier, rng).with_context(|| format!("`{name}`"))?,
            };
            values.push(value);
        }
        Ok(values)
    }
}
