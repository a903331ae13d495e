//! Rates as products.

use cosym_core::expression::{Expr, ExprKind, Operator};
use cosym_core::rewriting::{Delay, Family};

/// An expression as a chain of `*` and `/`.
pub trait Factors: Sized {
    /// Its factors, each with whether it divides.
    fn factors(&self) -> Vec<(&Self, bool)>;

    /// The product of such factors, if there are any.
    fn product<'a>(factors: impl IntoIterator<Item = (&'a Expr, bool)>) -> Option<Self>;
}

impl Factors for Expr {
    fn factors(&self) -> Vec<(&Expr, bool)> {
        let ExprKind::Binary(operator @ (Operator::Multiply | Operator::Divide), pair) = &self.kind
        else {
            return vec![(self, false)];
        };
        let inverts = *operator == Operator::Divide;
        let right =
            pair[1].factors().into_iter().map(|(factor, divides)| (factor, divides ^ inverts));
        pair[0].factors().into_iter().chain(right).collect()
    }

    fn product<'a>(factors: impl IntoIterator<Item = (&'a Expr, bool)>) -> Option<Expr> {
        factors.into_iter().fold(None, |product, (factor, divides)| {
            Some(match (product, divides) {
                (None, false) => factor.clone(),
                (Some(product), false) => Expr::binary(Operator::Multiply, product, factor.clone()),
                (product, true) => {
                    Expr::binary(Operator::Divide, product.unwrap_or(Expr::int(1)), factor.clone())
                }
            })
        })
    }
}

/// The delay with its rate, or else its mean, multiplied by `factor`. The sd of a normal or
/// lognormal delay stays as it is.
pub fn scaled(delay: &Delay, factor: &Expr) -> Delay {
    let scales = match delay.family {
        Family::Uniform => [true, true],
        Family::Gamma | Family::Weibull => [false, true],
        _ => [true, false],
    };
    let scale = |(argument, scales): (&Expr, bool)| {
        let factors = [(factor, false)].into_iter().chain(argument.factors());
        Expr::product(factors).filter(|_| scales).unwrap_or_else(|| argument.clone())
    };
    Delay { arguments: delay.arguments.iter().zip(scales).map(scale).collect(), ..*delay }
}
