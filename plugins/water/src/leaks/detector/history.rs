//! Goes through the changes in order, and tells from them which leaks start, grow and end.

use std::ops::Range;

use anyhow::Result;
use itertools::Itertools;
use nalgebra::{DMatrix, DVector};

use super::changes::{Explanation, SIGNIFICANT, SPANS, is_large_enough, window};
use super::regimes::Regimes;
use super::residuals::Residuals;
use super::window::Window;
use crate::hydraulics::DAY;

/// So many candidates are simulated again, at the flow that the leak seems to have.
const SHORTLIST: usize = 64;

/// The share by which a signature is off, at each gauge, since the model is.
const SIGNATURE_ERROR: f64 = 0.03;

/// The standard deviation of the logarithm of a leak's flow, about the typical one.
const SPREAD_OF_FLOWS: f64 = 1.2;

/// A change is of two leaks only if the smaller has this share of the larger's flow.
const SECOND_LEAK: f64 = 0.3;

/// A leak's end must explain this share of what the best junction does, and take this share of its flow.
const FITS_AN_END: f64 = 0.6;
const REPAIRED: f64 = 0.6;

/// More flow is a running leak's growth, if one leak for both loses less log likelihood than this.
const SAME_LEAK: f64 = 5.0;

/// The significance at which a leak is taken to have been there from the start: by itself, and if its
/// end is seen.
const FROM_THE_START: [f64; 2] = [20.0, 4.0];

/// A gauge that changes by itself is reported if that is by so many times its scale. Less is drift.
const LARGE_JUMP: f64 = 4.0;

/// A change of more than this flow, and than the whole demand, is a pump or a valve and no leak.
const GREATEST_LEAK: f64 = 0.05;

/// A change of the flow from one leak.
struct Step {
    /// For each candidate: the change of flow there, what that gains, and the log likelihood.
    flows: Vec<f64>,
    gains: Vec<f64>,
    likelihoods: Vec<f64>,
    significance: f64,
}

pub(super) struct Trace {
    /// Periods.
    pub start: usize,
    pub end: Option<usize>,
    /// For each candidate, the log likelihood of its being the place.
    pub likelihoods: Vec<f64>,
    pub significance: f64,
    /// Its flow now, and at its greatest.
    flow: f64,
    pub greatest_flow: f64,
}

fn likeliest(likelihoods: &[f64]) -> usize {
    likelihoods.iter().position_max_by(|a, b| a.total_cmp(b)).unwrap_or(0)
}

impl Step {
    /// From each candidate's flow and gain.
    fn new(residuals: &Residuals, fits: &[(f64, f64)], dispersion: f64) -> Step {
        let (flows, gains): (Vec<f64>, Vec<f64>) =
            fits[..residuals.candidates.len()].iter().copied().unzip();
        let sign = flows[likeliest(&gains)].signum();
        let gains = flows
            .iter()
            .zip(gains)
            .map(|(flow, gain)| gain * f64::from(flow * sign > 0.0) / dispersion);
        let gains = gains.collect_vec();
        let likelihood = |(flow, gain): (&f64, &f64)| {
            let unusual =
                (flow.abs().max(f64::MIN_POSITIVE) / residuals.typical_leak).ln() / SPREAD_OF_FLOWS;
            (gain - unusual * unusual) / 2.0
        };
        let likelihoods = flows.iter().zip(&gains).map(likelihood).collect_vec();
        Step { significance: gains[likeliest(&likelihoods)], flows, gains, likelihoods }
    }

    fn flow(&self) -> f64 {
        self.flows[likeliest(&self.likelihoods)]
    }

    fn single(residuals: &Residuals, explanation: &Explanation<'_>) -> Step {
        let matches = &explanation.matches;
        let fits = (0..residuals.candidates.len()).map(|it| (matches.size(it), matches.gain(it)));
        let dispersion = explanation.dispersion(matches.gain(explanation.best));
        Step::new(residuals, &fits.collect_vec(), dispersion)
    }

    /// Two leaks that change at once, if they explain far more than one does.
    fn pair(residuals: &Residuals, explanation: &Explanation<'_>) -> Option<[Step; 2]> {
        let (matches, count) = (&explanation.matches, residuals.candidates.len());
        let partner = |first: usize| {
            let gains = matches.beside(first)[..count].iter().map(|it| it.1).collect_vec();
            let second = likeliest(&gains);
            (second, matches.gain(first) + gains[second])
        };
        let starts = residuals.representatives.iter().copied().chain([explanation.best]);
        let (second, _) = starts.map(partner).max_by(|a, b| a.1.total_cmp(&b.1))?;
        let first = partner(partner(partner(second).0).0).0;
        let (second, gain) = partner(first);
        let dispersion = explanation.dispersion(gain);
        let steps =
            [second, first].map(|other| Step::new(residuals, &matches.beside(other), dispersion));
        let [a, b] = steps.each_ref().map(|step| step.flow().abs());
        let is_better = (gain - matches.gain(explanation.best)) / dispersion >= SIGNIFICANT;
        // Opposite changes side by side are how a signature's error looks.
        let is_alike =
            steps[0].flow() * steps[1].flow() > 0.0 && a.min(b) >= SECOND_LEAK * a.max(b);
        (is_better && is_alike).then_some(steps)
    }
}

impl Trace {
    fn new(step: Step, start: usize, end: Option<usize>) -> Trace {
        let (flow, Step { likelihoods, significance, .. }) = (step.flow().abs(), step);
        Trace { start, end, likelihoods, significance, flow, greatest_flow: flow }
    }

    fn place(&self) -> usize {
        likeliest(&self.likelihoods)
    }

    fn joined(&self, step: &Step) -> Vec<f64> {
        self.likelihoods.iter().zip(&step.likelihoods).map(|(a, b)| a + b).collect()
    }

    /// The log likelihood that is lost if this step is of the same leak.
    fn disagreement(&self, step: &Step) -> f64 {
        let most = |all: &[f64]| all[likeliest(all)];
        most(&self.likelihoods) + most(&step.likelihoods) - most(&self.joined(step))
    }

    fn follow(&mut self, step: &Step, moment: usize) {
        self.likelihoods = self.joined(step);
        self.significance += step.significance;
        self.flow += step.flows[self.place()];
        self.greatest_flow = self.greatest_flow.max(self.flow);
        if self.flow < (1.0 - REPAIRED) * self.greatest_flow {
            self.end = Some(moment);
        }
    }
}

pub(super) struct History<'a> {
    residuals: &'a Residuals,
    regimes: &'a Regimes<'a>,
    pub leaks: Vec<Trace>,
    /// The gauges that jumped by themselves, each with the period.
    pub jumps: Vec<(usize, usize)>,
    /// The periods at which the network began to be run otherwise than its model.
    pub upsets: Vec<usize>,
    /// What the first stretch says of a leak that was there all along.
    at_start: Step,
}

impl<'a> History<'a> {
    pub fn new(
        residuals: &'a Residuals,
        regimes: &'a Regimes<'a>,
        changes: &[usize],
    ) -> Result<Self> {
        let bounds = [&[0], changes, &[residuals.periods.len()]].concat();
        let periods = residuals.around(0, [0, 7 * DAY], &(0..bounds[1]));
        let first =
            Explanation::plain(residuals, Window { periods, moment: 0, has_history: false })?;
        let at_start = Step::single(residuals, &first);
        let mut history = History {
            residuals,
            regimes,
            leaks: Vec::new(),
            jumps: Vec::new(),
            upsets: Vec::new(),
            at_start,
        };
        let step = Step::single(residuals, &first);
        let is_leak = first.best < residuals.candidates.len() && step.flow() > 0.0;
        if is_leak
            && step.significance >= FROM_THE_START[0]
            && is_large_enough(residuals, step.flow())
        {
            history.leaks.push(Trace::new(step, 0, None));
        }
        for (&start, &moment, &end) in bounds.iter().tuple_windows() {
            history.explain(moment, &(start..end))?;
        }
        Ok(history)
    }

    fn running(&self) -> impl Iterator<Item = (usize, &Trace)> {
        self.leaks.iter().enumerate().filter(|(_, leak)| leak.end.is_none())
    }

    /// Longer windows have less noise, but more drift.
    fn clearest(&self, moment: usize, stretch: &Range<usize>) -> Result<Option<Explanation<'a>>> {
        let windows =
            SPANS.iter().sorted().map(|&span| window(self.residuals, moment, span, stretch));
        let windows = windows.dedup_by(|a, b| a.periods == b.periods);
        let all: Vec<_> = windows.map(|it| Explanation::plain(self.residuals, it)).try_collect()?;
        Ok(all
            .into_iter()
            .filter(Explanation::is_change)
            .max_by(|a, b| a.significance().total_cmp(&b.significance())))
    }

    /// The signatures, with the likeliest simulated again at this step's flow and beside the running leaks.
    fn signatures_for(&self, step: &Step) -> Result<Vec<DMatrix<f64>>> {
        let Residuals { candidates, whitening, signatures, .. } = self.residuals;
        let by_likelihood =
            |&a: &usize, &b: &usize| step.likelihoods[a].total_cmp(&step.likelihoods[b]);
        let shortlist = (0..candidates.len()).k_largest_by(SHORTLIST, by_likelihood).collect_vec();
        let junctions = shortlist.iter().map(|&it| candidates[it]).collect_vec();
        let running = self.running().map(|(_, leak)| (candidates[leak.place()], leak.flow));
        let others = running.filter(|it| step.flow() > 0.0 || !junctions.contains(&it.0));
        let simulated =
            self.regimes.signatures(&junctions, step.flow().abs(), &others.collect_vec())?;
        let mut signatures = signatures.clone();
        for (all, simulated) in signatures.iter_mut().zip(simulated) {
            for (&column, signature) in shortlist.iter().zip((whitening * simulated).column_iter())
            {
                all.set_column(column, &signature);
            }
        }
        Ok(signatures)
    }

    fn explain(&mut self, moment: usize, stretch: &Range<usize>) -> Result<()> {
        let residuals = self.residuals;
        let Some(rough) = self.clearest(moment, stretch)? else {
            return Ok(());
        };
        let step = Step::single(residuals, &rough);
        if let Some(gauge) = rough.best.checked_sub(residuals.candidates.len())
            && rough.significance() - step.significance > 2.0 * SAME_LEAK
        {
            if rough.matches.size(rough.best).abs() > LARGE_JUMP * residuals.scales[gauge] {
                self.jumps.push((gauge, moment));
            }
            return Ok(());
        }
        if !is_large_enough(residuals, step.flow()) {
            return Ok(());
        }
        let signatures = self.signatures_for(&step)?;
        let effect = residuals.mean_signatures.column(likeliest(&step.likelihoods)) * step.flow();
        let slack: DVector<f64> = effect.abs() * SIGNATURE_ERROR;
        let fine = Explanation::new(residuals, rough.fit.window.clone(), &signatures, &slack)?;
        let [_, moment] = fine.moments(&signatures);
        match Step::pair(residuals, &fine) {
            Some(steps) => steps.into_iter().for_each(|step| self.add(step, moment)),
            None if rough.significance().max(fine.significance()) < SIGNIFICANT => {}
            None => self.add(Step::single(residuals, &fine), moment),
        }
        Ok(())
    }

    fn add(&mut self, step: Step, moment: usize) {
        if step.flow().abs() > GREATEST_LEAK.max(self.regimes.mean_demand()) {
            self.upsets.push(moment);
            return;
        }
        let (place, is_rise) = (likeliest(&step.likelihoods), step.flow() > 0.0);
        let fits = |leak: &Trace| match is_rise {
            true => leak.disagreement(&step) < SAME_LEAK,
            false => step.gains[leak.place()] >= FITS_AN_END * step.significance,
        };
        let fitting = self.running().filter(|(_, leak)| fits(leak));
        let same =
            fitting.min_by(|a, b| a.1.disagreement(&step).total_cmp(&b.1.disagreement(&step)));
        let was_there =
            self.at_start.flows[place] > 0.0 && self.at_start.gains[place] >= FROM_THE_START[1];
        match same.map(|(number, _)| number) {
            Some(number) => self.leaks[number].follow(&step, moment),
            None if is_rise => self.leaks.push(Trace::new(step, moment, None)),
            None if was_there => self.leaks.push(Trace::new(step, 0, Some(moment))),
            None => {}
        }
    }
}
