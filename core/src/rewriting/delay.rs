//! The distributions of delays.

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::expression::Expr;

/// How long a match waits before it fires.
#[derive(Clone, Debug, PartialEq)]
pub struct Delay {
    /// The kind of distribution.
    pub family: Family,
    /// One for each of [`Family::parameters`].
    pub arguments: Vec<Expr>,
}

/// A kind of distribution.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Family {
    /// Without memory. Its rate follows the attributes that it reads.
    Exponential,
    /// Always the same.
    Fixed,
    /// Even between two bounds.
    Uniform,
    /// By shape and scale.
    Gamma,
    /// By shape and scale.
    Weibull,
    /// By the mean and sd of the delay itself.
    Lognormal,
    /// Redrawn until positive.
    Normal,
}

impl Family {
    /// Every family.
    pub const ALL: [Family; 7] = [
        Family::Exponential,
        Family::Fixed,
        Family::Uniform,
        Family::Gamma,
        Family::Weibull,
        Family::Lognormal,
        Family::Normal,
    ];

    /// What models call it.
    pub fn name(self) -> &'static str {
        ["exponential", "fixed", "uniform", "gamma", "weibull", "lognormal", "normal"]
            [self as usize]
    }

    /// The names of its parameters.
    pub fn parameters(self) -> &'static [&'static str] {
        match self {
            Family::Exponential => &["rate"],
            Family::Fixed => &["delay"],
            Family::Uniform => &["low", "high"],
            Family::Gamma | Family::Weibull => &["shape", "scale"],
            Family::Lognormal | Family::Normal => &["mean", "sd"],
        }
    }

    /// Checks the values of its parameters. The error says what they must be.
    #[inline]
    pub fn check(self, values: &[f64]) -> Result<(), String> {
        let (first, last) = (values[0], values[values.len() - 1]);
        let (holds, needs) = match self {
            Family::Exponential => (first >= 0.0, "a finite rate that is not negative"),
            Family::Fixed => (first >= 0.0, "a finite delay that is not negative"),
            Family::Uniform => (0.0 <= first && first <= last, "finite bounds, 0 <= low <= high"),
            Family::Gamma | Family::Weibull => {
                (first > 0.0 && last > 0.0, "a finite, positive shape and scale")
            }
            Family::Lognormal => {
                (first > 0.0 && last >= 0.0, "finite values, mean > 0 and sd >= 0")
            }
            Family::Normal => (
                last > 0.0 || (last == 0.0 && first > 0.0),
                "finite values, and sd > 0 or else sd = 0 and mean > 0",
            ),
        };
        if holds && first.is_finite() && last.is_finite() {
            return Ok(());
        }
        Err(format!("{}({}) is no delay: it needs {needs}", self.name(), values.iter().join(", ")))
    }
}

impl Delay {
    /// An exponential delay.
    pub fn exponential(rate: Expr) -> Delay {
        Delay { family: Family::Exponential, arguments: vec![rate] }
    }

    /// The rate, if the delay is exponential.
    pub fn rate(&self) -> Option<&Expr> {
        self.arguments.first().filter(|_| self.family == Family::Exponential)
    }
}

impl fmt::Display for Delay {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}({})", self.family.name(), self.arguments.iter().join(", "))
    }
}
