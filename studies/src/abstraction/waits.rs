//! Fits distributions to how long matches waited.
//!
//! A match that was disabled before it fired says only that its delay was longer than its wait. The
//! likelihood counts it so; leaving such matches out would make every delay look too short.

use std::f64::consts::{SQRT_2, TAU};

use cosym_core::expression::{Expr, ExprKind};
use cosym_core::rewriting::{Delay, Family, Wait};
use itertools::Itertools;
use serde::Serialize;
use statrs::function::erf::erfc;
use statrs::function::gamma::{checked_gamma_ur, ln_gamma};

/// The waits are sorted into at most so many groups, each of which counts as its mean.
const GROUPS: usize = 200;
/// With fewer firings, only the exponential distribution is fitted.
const FEWEST_FOR_A_SHAPE: usize = 20;

/// A distribution of delays, fitted by maximum likelihood.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct DelayFit {
    /// Its kind.
    pub family: Family,
    /// Its parameters, as a model has them.
    pub parameters: Vec<f64>,
    /// The Bayesian information criterion. Less is better.
    pub score: f64,
}

/// The mean and the size of each group.
fn grouped(durations: impl Iterator<Item = f64>) -> Vec<(f64, f64)> {
    let sorted = durations.sorted_by(f64::total_cmp).collect_vec();
    let group =
        |group: &[f64]| (group.iter().sum::<f64>() / group.len() as f64, group.len() as f64);
    sorted.chunks(sorted.len().div_ceil(GROUPS).max(1)).map(group).collect()
}

/// The logarithms of the density at `time`, and of the chance of a longer delay.
fn ln_density_and_tail(family: Family, parameters: &[f64], time: f64) -> [f64; 2] {
    let (a, b) = (parameters[0], parameters[parameters.len() - 1]);
    let ln_bell = |z: f64, sd: f64| -(z * z + TAU.ln()) / 2.0 - sd.ln();
    let ln_normal_tail = |z: f64| (erfc(z / SQRT_2) / 2.0).ln();
    match family {
        Family::Exponential => [a.ln() - a * time, -a * time],
        Family::Fixed => [0.0, if time < a { 0.0 } else { f64::NEG_INFINITY }],
        Family::Uniform => [-(b - a).ln(), ((b - time) / (b - a)).clamp(0.0, 1.0).ln()],
        Family::Gamma => [
            (a - 1.0) * (time / b).ln() - time / b - ln_gamma(a) - b.ln(),
            checked_gamma_ur(a, time / b).map_or(0.0, f64::ln),
        ],
        Family::Weibull => {
            let hazard = (time / b).powf(a);
            [(a / b).ln() + (a - 1.0) * (time / b).ln() - hazard, -hazard]
        }
        Family::Lognormal => {
            let variance = (b / a).powi(2).ln_1p();
            let z = ((time / a).ln() + variance / 2.0) / variance.sqrt();
            [ln_bell(z, variance.sqrt() * time), ln_normal_tail(z)]
        }
        Family::Normal => {
            let z = (time - a) / b;
            [ln_bell(z, b), ln_normal_tail(z)].map(|value| value - ln_normal_tail(-a / b))
        }
    }
}

/// A family's parameters from a size and a relative spread, which the likelihood treats nearly apart.
fn parameters(family: Family, [size, spread]: [f64; 2]) -> Vec<f64> {
    match family {
        Family::Gamma => vec![spread.powi(-2), size * spread * spread],
        Family::Weibull => vec![spread.recip(), size],
        _ => vec![size, size * spread],
    }
}

/// Climbs by steps of a factor along each axis, and shortens them when none helps.
fn climb(mut at: [f64; 2], height: impl Fn([f64; 2]) -> f64) -> [f64; 2] {
    let (mut factor, mut best) = (2.0_f64, height(at));
    for _ in 0..200 {
        let moves = [[factor, 1.0], [factor.recip(), 1.0], [1.0, factor], [1.0, factor.recip()]];
        let neighbours = moves.into_iter().map(|[a, b]| [at[0] * a, (at[1] * b).clamp(0.01, 10.0)]);
        match neighbours.map(|next| (height(next), next)).find(|(height, _)| *height > best) {
            Some(higher) => (best, at) = higher,
            None if factor < 1.002 => break,
            None => factor = factor.sqrt(),
        }
    }
    at
}

impl DelayFit {
    /// Every family that can be fitted, the best first. There is none if no match fired.
    pub fn all(waits: &[Wait]) -> Vec<DelayFit> {
        let durations = |fired: bool| {
            waits.iter().filter(move |wait| wait.fired == fired).map(|wait| wait.duration)
        };
        let Some((shortest, longest)) = durations(true).minmax().into_option() else {
            return Vec::new();
        };
        let (firings, groups) =
            (durations(true).count(), [true, false].map(|fired| grouped(durations(fired))));
        let likelihood = |family: Family, parameters: &[f64]| -> f64 {
            let sum = |side: usize| {
                groups[side].iter().map(move |&(time, size)| {
                    size * ln_density_and_tail(family, parameters, time)[side]
                })
            };
            sum(0).chain(sum(1)).sum()
        };
        let fit = |family: Family, parameters: Vec<f64>| {
            let score = parameters.len() as f64 * (firings as f64).ln()
                - 2.0 * likelihood(family, &parameters);
            DelayFit { family, parameters, score }
        };
        let all = || waits.iter().map(|wait| wait.duration);
        let (mean, last) = (all().sum::<f64>() / firings as f64, all().fold(0.0, f64::max));
        if firings > 1 && last - shortest <= 1e-9 * last {
            return vec![DelayFit { family: Family::Fixed, parameters: vec![longest], score: 0.0 }];
        }
        let mut fits = vec![fit(Family::Exponential, vec![mean.recip()])];
        if firings >= FEWEST_FOR_A_SHAPE {
            fits.push(fit(
                Family::Uniform,
                vec![shortest, last * (1.0 + (firings as f64).recip())],
            ));
            for family in [Family::Gamma, Family::Weibull, Family::Lognormal, Family::Normal] {
                let best =
                    climb([mean, 0.7], |point| likelihood(family, &parameters(family, point)));
                fits.push(fit(family, parameters(family, best)));
            }
        }
        fits.retain(|fit| fit.score.is_finite());
        fits.sort_by(|a, b| a.score.total_cmp(&b.score));
        fits
    }

    /// The chance that a delay is longer than `time`.
    pub fn survival(&self, time: f64) -> f64 {
        ln_density_and_tail(self.family, &self.parameters, time.max(f64::MIN_POSITIVE))[1].exp()
    }

    /// Whether delays cluster around a typical length, as those of a sequence of hidden steps do.
    pub fn is_peaked(&self) -> bool {
        let (a, b) = (self.parameters[0], self.parameters[self.parameters.len() - 1]);
        match self.family {
            Family::Exponential => false,
            Family::Fixed | Family::Uniform => true,
            Family::Gamma => a > 1.5,
            Family::Weibull => a > 1.25,
            Family::Lognormal | Family::Normal => b < 0.8 * a,
        }
    }

    /// The delay of a rule.
    pub fn delay(&self) -> Delay {
        let arguments =
            self.parameters.iter().map(|&value| Expr::from(ExprKind::Float(six_digits(value))));
        Delay { family: self.family, arguments: arguments.collect() }
    }
}

/// A measured number without the digits that say nothing.
pub fn six_digits(value: f64) -> f64 {
    format!("{value:.5e}").parse().expect("a float reads back")
}

/// Kaplan and Meier's estimate of the chance that a delay is longer than a time, at up to `points`
/// of the times at which a match fired.
pub fn survival_curve(waits: &[Wait], points: usize) -> Vec<[f64; 2]> {
    let sorted = waits
        .iter()
        .sorted_by(|a, b| a.duration.total_cmp(&b.duration).then(b.fired.cmp(&a.fired)));
    let firings = sorted.zip((1..=waits.len()).rev()).filter(|(wait, _)| wait.fired);
    let curve = firings.scan(1.0, |share, (wait, waiting)| {
        *share *= 1.0 - (waiting as f64).recip();
        Some([wait.duration, *share])
    });
    let curve = curve.collect_vec();
    [[0.0, 1.0]]
        .into_iter()
        .chain(curve.iter().copied().step_by(curve.len().div_ceil(points).max(1)))
        .collect()
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand_distr::{Exp, Gamma, LogNormal, Uniform, Weibull};

    use super::*;
    use cosym_core::{Rng, Seed};

    #[test]
    fn the_family_and_its_parameters_are_found_although_half_the_matches_are_disabled() {
        let lognormal_mean = 0.125_f64.exp();
        type Draw = fn(&mut Rng) -> f64;
        let cases: [(Family, &[f64], Draw); 6] = [
            (Family::Exponential, &[0.8], |rng| rng.sample(Exp::new(0.8).unwrap())),
            (Family::Fixed, &[1.5], |_| 1.5),
            (Family::Uniform, &[0.5, 2.0], |rng| rng.sample(Uniform::new(0.5, 2.0).unwrap())),
            (Family::Gamma, &[4.0, 0.3], |rng| rng.sample(Gamma::new(4.0, 0.3).unwrap())),
            (Family::Weibull, &[2.0, 1.5], |rng| rng.sample(Weibull::new(1.5, 2.0).unwrap())),
            (Family::Lognormal, &[lognormal_mean, 0.6039], |rng| {
                rng.sample(LogNormal::new(0.0, 0.5).unwrap())
            }),
        ];
        for (family, expected, draw) in cases {
            let rng = &mut Seed(1).rng();
            let wait = |_| {
                let (delay, disabled) = (draw(rng), rng.sample(Exp::new(0.6).unwrap()));
                Wait { duration: delay.min(disabled), fired: delay < disabled }
            };
            let waits = (0..8000).map(wait).collect_vec();
            let best = DelayFit::all(&waits).remove(0);
            assert_eq!(best.family, family);
            assert!(
                best.parameters.iter().zip(expected).all(|(a, b)| (a / b - 1.0).abs() < 0.06),
                "{best:?}"
            );
            let [time, share] = survival_curve(&waits, 10)[5];
            assert!(family == Family::Fixed || (best.survival(time) - share).abs() < 0.03);
        }
    }
}
