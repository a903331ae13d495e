//! Moves levels forward in time, with or without molecular noise.

use std::cell::RefCell;

use anyhow::{Result, anyhow, ensure};
use cosym_core::Rng;
use itertools::{Itertools, izip};
use ivp::dense::StepInterpolant;
use ivp::methods::DOPRI5;
use ivp::prelude::FirstOrderSystem;
use ivp::solout::{ControlFlag, SolOut};
use ivp::status::Status;
use rand::RngExt;
use rand_distr::StandardNormal;

use super::model::{Ask, Levels};
use super::system::System;

/// The tolerance of each step, both relative and absolute.
pub(super) const TOLERANCE: f64 = 1e-6;

/// The most steps of one stretch of time.
const MOST_STEPS: usize = 2_000_000;

/// A system, with the protein levels of the whole network.
struct Equations<'s, 'a>(RefCell<(&'s mut System<'a>, &'s mut [f64])>);

impl FirstOrderSystem for Equations<'_, '_> {
    fn derivative(&self, _: f64, state: &[f64], rates: &mut [f64]) {
        let (system, proteins) = &mut *self.0.borrow_mut();
        let (mrna, protein) = state.split_at(state.len() / 2);
        system.scatter(protein, proteins);
        system.regulate(proteins);
        let (of_mrna, of_protein) = rates.split_at_mut(mrna.len());
        system.ask(Ask::Rates, [mrna, protein], [of_mrna, of_protein]);
    }
}

/// One step of the method.
pub(super) struct Step<'a> {
    pub end: f64,
    pub length: f64,
    /// The states at its ends, as from [`System::gather`].
    pub from: &'a [f64],
    pub to: &'a [f64],
    between: &'a StepInterpolant<'a>,
}

/// Keeps the last state, and shows each step to a function that says whether to go on.
struct Watcher<F>(Vec<f64>, F);

impl<F: FnMut(Step<'_>) -> bool> SolOut for Watcher<F> {
    fn solout(
        &mut self,
        start: f64,
        &mut end: &mut f64,
        to: &mut [f64],
        between: Option<&StepInterpolant<'_>>,
    ) -> ControlFlag {
        let step = |between| Step { end, length: end - start, from: &self.0, to, between };
        let goes_on = between.map(step).is_none_or(&mut self.1);
        self.0.copy_from_slice(to);
        if goes_on { ControlFlag::Continue } else { ControlFlag::Interrupt }
    }
}

impl System<'_> {
    /// Solves its genes' equations up to the last of some rising times, and gives the levels at each.
    pub fn trace(&mut self, levels: &mut Levels, times: &[f64]) -> Result<Vec<Levels>> {
        let (duration, mut states) = (times.last().copied().unwrap_or(0.0), Vec::new());
        self.follow(levels, [duration; 2], TOLERANCE, |step| {
            for &time in times[states.len()..].iter().take_while(|&&time| time < step.end) {
                let mut state = step.to.to_vec();
                step.between.interpolate(time, &mut state);
                states.push(state);
            }
            true
        })?;
        let mut traced = vec![levels.clone(); times.len()];
        states.iter().zip(&mut traced).try_for_each(|(state, levels)| self.store(state, levels))?;
        Ok(traced)
    }

    /// Solves them by Dormand and Prince's method, while all other genes keep their levels. `watch`
    /// gets each step, and can end the run.
    pub(super) fn follow(
        &mut self,
        levels: &mut Levels,
        [duration, longest_step]: [f64; 2],
        tolerance: f64,
        watch: impl FnMut(Step<'_>) -> bool,
    ) -> Result<()> {
        if duration <= 0.0 || self.genes().is_empty() {
            return Ok(());
        }
        let start = self.gather(levels);
        let mut watcher = Watcher(start.clone(), watch);
        let method = DOPRI5 {
            max_step: Some(longest_step),
            max_steps: MOST_STEPS,
            stiff_test: usize::MAX,
            ..DOPRI5::default()
        };
        let equations = Equations(RefCell::new((self, &mut levels[1])));
        let result = method.solve(
            &equations,
            0.0,
            &start,
            duration,
            tolerance.into(),
            tolerance.into(),
            Some(&mut watcher),
        );
        let status =
            result.map_err(|error| anyhow!("the equations cannot be solved: {error}"))?.status;
        let has_ended = matches!(status, Status::Success | Status::UserInterrupt);
        ensure!(
            has_ended,
            "the equations cannot be solved: a law gives no number, or rates are too far apart"
        );
        self.store(&watcher.0, levels)
    }

    /// Puts back a list from [`System::gather`], which must hold finite numbers.
    pub fn store(&self, state: &[f64], levels: &mut Levels) -> Result<()> {
        let genes = self.genes().iter().cycle().zip(state);
        let wild = genes
            .filter(|(_, level)| !level.is_finite())
            .map(|(&gene, _)| gene)
            .unique()
            .collect_vec();
        ensure!(
            wild.is_empty(),
            "the laws give no finite level for {}",
            self.model.plant.list(&wild)
        );
        state
            .chunks(self.genes().len().max(1))
            .zip(levels)
            .for_each(|(own, all)| self.scatter(own, all));
        Ok(())
    }

    /// Follows the chemical Langevin equation by Euler and Maruyama's method, with each molecule's own
    /// decay taken by the trapezoidal rule. That keeps its variance right at any step (Cao et al.,
    /// J. Chem. Phys. 121, 2004). No level falls below 0.
    pub fn diffuse(
        &mut self,
        levels: &mut Levels,
        duration: f64,
        step: f64,
        noise: f64,
        rng: &mut Rng,
    ) -> Result<()> {
        let steps = (duration / step).ceil();
        ensure!(
            steps <= MOST_STEPS as f64,
            "a noisy run would take {steps} steps, and the limit is {MOST_STEPS}"
        );
        if steps == 0.0 {
            return Ok(());
        }
        let (step, genes, mut state) = (duration / steps, self.genes().len(), self.gather(levels));
        let (mut rates, mut traffic, mut draws) = (state.clone(), state.clone(), state.clone());
        let damping = |slope: f64| 1.0 / (1.0 + (-slope).max(0.0) * step / 2.0);
        let dampings = self.slopes_at_one().into_iter().map(damping).collect_vec();
        for _ in 0..steps as usize {
            let (mrna, protein) = state.split_at(genes);
            self.scatter(protein, &mut levels[1]);
            self.regulate(&levels[1]);
            let ((a, b), (c, d)) = (rates.split_at_mut(genes), traffic.split_at_mut(genes));
            self.ask(Ask::Traffic, [mrna, protein], [a, b, c, d]);
            draws.fill_with(|| rng.sample(StandardNormal));
            for (level, rate, traffic, draw, damping) in
                izip!(&mut state, &rates, &traffic, &draws, &dampings)
            {
                let next =
                    *level + damping * (rate * step + noise * (traffic.abs() * step).sqrt() * draw);
                *level = if next < 0.0 { 0.0 } else { next };
            }
        }
        self.store(&state, levels)
    }
}
