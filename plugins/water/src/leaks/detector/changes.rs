//! Finds the moments at which the residuals change, by binary segmentation.
//!
//! Moving means propose moments, at several spans of time: short ones for leaks that are soon
//! repaired, and long ones for leaks that are small or grow slowly. A [`Fit`] then tests each.

use std::ops::Range;

use anyhow::Result;
use itertools::Itertools;
use nalgebra::{DMatrix, DVector};

use super::residuals::Residuals;
use super::window::{Fit, Matches, Window};
use crate::hydraulics::DAY;

/// In the order in which they are searched.
pub(super) const SPANS: [u64; 4] = [DAY, DAY / 6, 4 * DAY, 16 * DAY];

/// The square of the standard scores at which a moment is tested, and at which a change is real.
const PROPOSED: f64 = 14.0;
pub(super) const SIGNIFICANT: f64 = 30.0;

/// The search of a stretch ends when this many of its best proposals have failed, and one more for each
/// so many periods.
const FAILURES: usize = 2;
const PERIODS_PER_FAILURE: usize = 200;

/// How often a moment is moved to where its change fits best.
const RETIMINGS: usize = 3;

/// No leak is reported that has less than this share of the typical flow.
const LEAST_LEAK: f64 = 0.15;

/// What best explains the change in a window.
pub(super) struct Explanation<'a> {
    pub fit: Fit<'a>,
    pub matches: Matches,
    /// The column of the best signature.
    pub best: usize,
    /// How much any change of the gauges would gain.
    whole_gain: f64,
    gauges: usize,
}

impl<'a> Explanation<'a> {
    pub fn new(
        residuals: &'a Residuals,
        window: Window,
        signatures: &[DMatrix<f64>],
        slack: &DVector<f64>,
    ) -> Result<Explanation<'a>> {
        let (fit, gauges) = (Fit::new(residuals, window, slack)?, residuals.scales.len());
        let matches = fit.compare(signatures);
        let gains = (0..matches.products.len()).map(|column| matches.gain(column));
        let best = gains.position_max_by(f64::total_cmp).unwrap_or(0);
        Ok(Explanation {
            whole_gain: matches.gain_of_any_change(gauges),
            fit,
            matches,
            best,
            gauges,
        })
    }

    pub fn plain(residuals: &'a Residuals, window: Window) -> Result<Explanation<'a>> {
        let slack = DVector::zeros(residuals.scales.len());
        Explanation::new(residuals, window, &residuals.signatures, &slack)
    }

    /// How many times larger the errors are than was thought, going by what a `gain` leaves unexplained.
    pub fn dispersion(&self, gain: f64) -> f64 {
        ((self.whole_gain - gain) / (self.gauges - 1).max(1) as f64).max(1.0)
    }

    /// The square of the standard score of the best signature.
    pub fn significance(&self) -> f64 {
        let gain = self.matches.gain(self.best);
        gain / self.dispersion(gain)
    }

    /// Whether something has changed. A very large leak may fit its signature only by half, which among
    /// few gauges is not significant.
    pub fn is_change(&self) -> bool {
        const UNDENIABLE: f64 = 4.0 * SIGNIFICANT;
        self.significance() >= SIGNIFICANT
            || self.matches.gain(self.best) >= UNDENIABLE.max(self.whole_gain / 2.0)
    }

    fn is_real(&self, residuals: &Residuals) -> bool {
        let is_leak = self.best < residuals.candidates.len();
        self.is_change() && (!is_leak || is_large_enough(residuals, self.matches.size(self.best)))
    }

    /// The first period with the change: the likeliest, and one that is unlikely to be too early.
    pub fn moments(&self, signatures: &[DMatrix<f64>]) -> [usize; 2] {
        const NOT_TOO_EARLY: f64 = 0.9;
        let timing = &self.fit.timing(signatures, &self.matches, self.best)[1..];
        let likeliest = timing.iter().position_max_by(|a, b| a.total_cmp(b)).unwrap_or(0);
        let dispersion = self.dispersion(self.matches.gain(self.best));
        let odds = timing.iter().map(|it| ((it - timing[likeliest]) / dispersion).exp());
        let mut left = NOT_TOO_EARLY * odds.clone().sum::<f64>();
        let late = odds.take_while(|odds| {
            left -= odds;
            left > 0.0
        });
        [likeliest, late.count()].map(|place| self.fit.window.periods.start + 1 + place)
    }
}

pub(super) fn is_large_enough(residuals: &Residuals, flow: f64) -> bool {
    flow.abs() >= LEAST_LEAK * residuals.typical_leak
}

/// A window of some `span` around a moment, within a `stretch` that has no other change.
pub(super) fn window(
    residuals: &Residuals,
    moment: usize,
    span: u64,
    stretch: &Range<usize>,
) -> Window {
    let periods = residuals.around(moment, [2 * span.max(DAY), span], stretch);
    Window { periods, moment, has_history: stretch.start > 0 }
}

/// The moments of a stretch at which the mean of the next `span` differs most from that before.
fn proposals(residuals: &Residuals, stretch: &Range<usize>, span: u64) -> Result<Vec<usize>> {
    let whole = Window { periods: stretch.clone(), moment: stretch.end, has_history: true };
    let expected = Fit::new(residuals, whole, &DVector::zeros(residuals.scales.len()))?.expected();
    let mut sums = vec![(0.0, DVector::zeros(residuals.directions.nrows()))];
    for period in &residuals.periods[stretch.clone()] {
        let along = &residuals.directions * (&period.whitened - &expected[period.regime]);
        let (weight, sum) = &sums[sums.len() - 1];
        sums.push((weight + period.weight, sum + along * period.weight));
    }
    let score = |moment: usize| {
        let near = residuals.around(moment, [span.max(DAY), span], stretch);
        let [first, middle, last] =
            [near.start, moment, near.end].map(|it| &sums[it - stretch.start]);
        let (before, after) = (middle.0 - first.0, last.0 - middle.0);
        let change = (&last.1 - &middle.1) / after - (&middle.1 - &first.1) / before;
        (moment, change.amax().powi(2) * before * after / (before + after))
    };
    let scores = (stretch.start + 1..stretch.end).map(score).filter(|it| it.1 >= PROPOSED);
    let (mut peaks, time) = (Vec::new(), |period: usize| residuals.periods[period].time);
    for (moment, _) in scores.sorted_by(|a, b| b.1.total_cmp(&a.1)) {
        let is_apart = peaks.iter().all(|&peak| time(peak).abs_diff(time(moment)) > span / 2);
        if is_apart && peaks.len() < FAILURES + stretch.len() / PERIODS_PER_FAILURE {
            peaks.push(moment);
        }
    }
    Ok(peaks)
}

/// The moment of a real change at or near this one, if there is one.
fn confirm(
    residuals: &Residuals,
    mut moment: usize,
    span: u64,
    stretch: &Range<usize>,
) -> Result<Option<usize>> {
    let mut best = None;
    for _ in 0..RETIMINGS {
        let explanation = Explanation::plain(residuals, window(residuals, moment, span, stretch))?;
        let significance = explanation.significance();
        if explanation.is_real(residuals) && best.is_none_or(|(_, most)| significance > most) {
            best = Some((moment, significance));
        }
        let [likeliest, _] = explanation.moments(&residuals.signatures);
        if likeliest == moment || significance < PROPOSED {
            break;
        }
        moment = likeliest;
    }
    Ok(best.map(|(moment, _)| moment))
}

/// The first period after each change, in order.
pub(super) fn find_changes(residuals: &Residuals) -> Result<Vec<usize>> {
    let mut bounds = vec![0, residuals.periods.len()];
    for span in SPANS {
        let mut stretches =
            bounds.iter().tuple_windows().map(|(&start, &end)| start..end).collect_vec();
        while let Some(stretch) = stretches.pop() {
            let [first, last] =
                [stretch.start, stretch.end - 1].map(|it| residuals.periods[it].time);
            if stretch.len() < 2 || (span > DAY && last - first < span) {
                continue;
            }
            for proposal in proposals(residuals, &stretch, span)? {
                if let Some(moment) = confirm(residuals, proposal, span, &stretch)? {
                    bounds.push(moment);
                    stretches.extend([stretch.start..moment, moment..stretch.end]);
                    break;
                }
            }
        }
        bounds.sort_unstable();
    }
    Ok(bounds[1..bounds.len() - 1].to_vec())
}
