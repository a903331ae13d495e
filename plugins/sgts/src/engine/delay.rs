//! Draws delays.

use std::iter::repeat_with;

use cosym_core::Rng;
use cosym_core::rewriting::Family;
use rand::RngExt;
use rand_distr::{Exp1, Gamma, StandardNormal};

use super::world::World;
use crate::plan::{Formula, RulePlan};
use crate::store::fraction;

/// A distribution, with whatever can be worked out before a draw.
#[derive(Clone, Debug)]
pub enum Sampler {
    Exponential { rate: f64 },
    Fixed(f64),
    Uniform { low: f64, width: f64 },
    Gamma(Gamma<f64>),
    Weibull { power: f64, scale: f64 },
    Lognormal { log_mean: f64, log_sd: f64 },
    Normal { mean: f64, sd: f64 },
}

impl Sampler {
    pub fn new(family: Family, values: &[f64]) -> Result<Sampler, String> {
        family.check(values)?;
        let (first, second) = (values[0], values[values.len() - 1]);
        Ok(match family {
            Family::Exponential => Sampler::Exponential { rate: first.abs() },
            Family::Fixed => Sampler::Fixed(first),
            Family::Lognormal | Family::Normal if second == 0.0 => Sampler::Fixed(first),
            Family::Uniform => Sampler::Uniform { low: first, width: second - first },
            Family::Gamma => {
                Sampler::Gamma(Gamma::new(first, second).map_err(|error| error.to_string())?)
            }
            Family::Weibull => Sampler::Weibull { power: first.recip(), scale: second },
            Family::Lognormal => {
                let log_variance = (second / first).powi(2).ln_1p();
                Sampler::Lognormal {
                    log_mean: first.ln() - log_variance / 2.0,
                    log_sd: log_variance.sqrt(),
                }
            }
            Family::Normal => Sampler::Normal { mean: first, sd: second },
        })
    }

    fn of_rule(rule: &RulePlan, value: impl Fn(usize) -> f64) -> Result<Sampler, String> {
        let count = rule.arguments.len();
        Sampler::new(rule.family, &[value(0), value(count - 1)][..count])
    }

    /// The delay of a rule, if it is valid and the same for every match.
    pub fn constant(rule: &RulePlan, world: &World) -> Option<Sampler> {
        if rule.is_ripened {
            return Some(Sampler::Fixed(0.0));
        }
        let is_constant = rule.arguments.iter().all(Formula::is_constant);
        is_constant.then(|| {
            Sampler::of_rule(rule, |index| world.eval_or_nan(&rule.arguments[index], &[])).ok()
        })?
    }

    /// The delay of the match `key`.
    #[inline(never)]
    pub fn draw_at(rule: &RulePlan, world: &World, key: &[u32], rng: &mut Rng) -> f64 {
        let sampler =
            Sampler::of_rule(rule, |index| world.eval(&rule.arguments[index], key).as_float());
        sampler
            .inspect_err(|message| world.fail(rule.owner, message))
            .map_or(f64::INFINITY, |s| s.draw(rng))
    }

    /// A delay, which is infinite or NaN for a rate of zero.
    #[inline(always)]
    pub fn draw(&self, rng: &mut Rng) -> f64 {
        match *self {
            Sampler::Exponential { rate } => exponential(rng) / rate,
            Sampler::Fixed(delay) => delay,
            Sampler::Uniform { low, width } => low + width * fraction(rng),
            Sampler::Gamma(gamma) => rng.sample(gamma),
            Sampler::Weibull { power, scale } => scale * (power * exponential(rng).ln()).exp(),
            Sampler::Lognormal { log_mean, log_sd } => (log_mean + log_sd * normal(rng)).exp(),
            Sampler::Normal { mean, sd } => sd * excess_of_normal(-mean / sd, rng),
        }
    }
}

#[inline]
pub fn exponential(rng: &mut Rng) -> f64 {
    rng.sample(Exp1)
}

#[inline]
fn normal(rng: &mut Rng) -> f64 {
    rng.sample(StandardNormal)
}

/// By how much a standard normal number exceeds `bound`, given that it does. Far out, plain
/// redrawing would never end, so this proposes from an exponential tail (Robert, 1995).
fn excess_of_normal(bound: f64, rng: &mut Rng) -> f64 {
    if bound <= 0.0 {
        return repeat_with(|| normal(rng) - bound).find(|&excess| excess > 0.0).unwrap_or(0.0);
    }
    let rate = (bound + bound.hypot(2.0)) / 2.0;
    loop {
        let excess = exponential(rng) / rate;
        if fraction(rng) <= (-(excess - rate.recip()).powi(2) / 2.0).exp() {
            return excess;
        }
    }
}
