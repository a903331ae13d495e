//! Reads the best value of a parameter off the points of a sweep.

use itertools::Itertools;

use super::{CurvePoint, Target};
use crate::summary::{Summary, Z_95};

/// A curve counts as straight where no metric changes by more than this many spreads.
const STRAIGHT_RISE: f64 = 5.0;

/// A target counts as met within this many spreads.
const CLOSE_ENOUGH: f64 = 0.5;

/// The points of one stretch of a curve, as errors in units of the spread among twins.
pub(super) struct Goal {
    values: Vec<f64>,
    errors: Vec<Errors>,
}

/// One target's error at each point.
struct Errors {
    weight: f64,
    at: Vec<f64>,
    /// The standard error of each of `at`.
    noise: f64,
}

/// The solution within a stretch.
pub(super) struct Stretch {
    pub value: f64,
    pub interval: [f64; 2],
    pub solved: bool,
}

/// An error as a straight line in the distance from the middle of the stretch.
#[derive(Clone, Copy)]
struct Line {
    weight: f64,
    middle: f64,
    slope: f64,
}

/// Where the weighted sum of squares of `lines` is least.
fn least(lines: impl Iterator<Item = Line> + Clone) -> f64 {
    let curvature: f64 = lines.clone().map(|line| line.weight * line.slope * line.slope).sum();
    let pull: f64 = lines.map(|line| line.weight * line.slope * line.middle).sum();
    if curvature > 0.0 { -pull / curvature } else { 0.0 }
}

fn points_within(curve: &[CurvePoint], [low, high]: [f64; 2]) -> impl Iterator<Item = &CurvePoint> {
    curve.iter().filter(move |point| (low..=high).contains(&point.value))
}

fn is_defined(point: &CurvePoint, targets: &[Target]) -> bool {
    targets.iter().all(|target| point.metrics[&target.metric].count > 0)
}

/// The first two neighbouring points `within` of which just one has all the targets' metrics.
pub(super) fn step_into_the_undefined(
    curve: &[CurvePoint],
    within: [f64; 2],
    targets: &[Target],
) -> Option<[f64; 2]> {
    let mut steps = points_within(curve, within).tuple_windows();
    let (low, high) = steps.find(|(a, b)| is_defined(a, targets) != is_defined(b, targets))?;
    Some([low.value, high.value])
}

impl Goal {
    /// `None` unless two of the points `within` have all the targets' metrics.
    pub fn new(curve: &[CurvePoint], within: [f64; 2], targets: &[Target]) -> Option<Goal> {
        let points = points_within(curve, within).filter(|point| is_defined(point, targets));
        let points: Vec<&CurvePoint> = points.collect();
        let errors = |target: &Target| {
            let summaries = points.iter().map(|point| point.metrics[&target.metric]);
            let typical = |of: fn(Summary) -> f64| {
                Summary::of(summaries.clone().map(|s| of(s).powi(2))).mean.sqrt()
            };
            // A metric that does not vary among twins is measured in hundredths of its target.
            let spread = typical(|s| s.sd).max(target.value.abs() / 100.0).max(1e-9);
            let at =
                summaries.clone().map(|summary| (summary.mean - target.value) / spread).collect();
            Errors { weight: target.weight, at, noise: typical(|s| s.standard_error()) / spread }
        };
        let errors = targets.iter().filter(|target| target.weight > 0.0).map(errors).collect();
        (points.len() >= 2)
            .then(|| Goal { values: points.iter().map(|point| point.value).collect(), errors })
    }

    /// The two neighbouring points between which the loss gets least; the first, if several are equal.
    pub fn closest_step(&self) -> [f64; 2] {
        let loss = |step: usize| {
            let lines = self.errors.iter().map(|Errors { weight, at, .. }| Line {
                weight: *weight,
                middle: at[step].midpoint(at[step + 1]),
                slope: at[step + 1] - at[step],
            });
            let best = least(lines.clone()).clamp(-0.5, 0.5);
            lines
                .map(|line| line.weight * (line.middle + line.slope * best).powi(2))
                .sum::<f64>()
                .max(1e-12)
        };
        let step =
            (0..self.values.len() - 1).min_by(|&a, &b| loss(a).total_cmp(&loss(b))).unwrap_or(0);
        [self.values[step], self.values[step + 1]]
    }

    pub fn is_nearly_straight(&self) -> bool {
        self.errors
            .iter()
            .all(|Errors { at, .. }| (at[at.len() - 1] - at[0]).abs() <= STRAIGHT_RISE)
    }

    /// Fits a line to each error. The estimate stays by the stretch, and its interval in `range`.
    pub fn solve(&self, range: [f64; 2]) -> Stretch {
        let count = self.values.len() as f64;
        let centre = self.values.iter().sum::<f64>() / count;
        let offsets = self.values.iter().map(|value| value - centre);
        let squares: f64 = offsets.clone().map(|offset| offset * offset).sum();
        let line = |Errors { weight, at, .. }: &Errors| Line {
            weight: *weight,
            middle: at.iter().sum::<f64>() / count,
            slope: offsets.clone().zip(at).map(|(offset, error)| offset * error).sum::<f64>()
                / squares,
        };
        let lines: Vec<Line> = self.errors.iter().map(line).collect();
        let (first, last) = (self.values[0], self.values[self.values.len() - 1]);
        let slack = (last - first) / 4.0;
        let value = (centre + least(lines.iter().copied()))
            .clamp(range[0].max(first - slack), range[1].min(last + slack));

        let offset = value - centre;
        let leverage = (1.0 / count + offset * offset / squares).sqrt();
        let pulls = lines
            .iter()
            .zip(&self.errors)
            .map(|(l, e)| (l.weight * l.slope * e.noise * leverage).powi(2));
        let curvature: f64 = lines.iter().map(|line| line.weight * line.slope * line.slope).sum();
        let reach = if curvature > 0.0 {
            Z_95 * pulls.sum::<f64>().sqrt() / curvature
        } else {
            f64::INFINITY
        };
        Stretch {
            value,
            interval: [range[0].max(value - reach), range[1].min(value + reach)],
            solved: lines
                .iter()
                .all(|line| (line.middle + line.slope * offset).abs() <= CLOSE_ENOUGH),
        }
    }
}
