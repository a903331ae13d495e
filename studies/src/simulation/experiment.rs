//! Many independent runs, as tasks.

use std::ops::Range;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use cosym_core::rewriting::{Model, Request, RuleSystem, Run, Seconds};
use cosym_core::{Seed, limits, tasks};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Histogram, Statistics, Tally};

/// Runs of one model. Run `i` has the seed `seed.child(i)`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Experiment {
    /// What is simulated.
    pub model: Model,
    /// What is asked. Only run 0 records a trace and snapshots.
    pub request: Request,
    /// How many runs are made.
    pub runs: usize,
    /// How many of them, from the first, are kept.
    pub kept: usize,
    /// How many of those keep their series.
    pub with_series: usize,
    /// What is counted in the final graph of each run.
    pub histograms: Vec<Histogram>,
    /// Where their seeds come from.
    pub seed: Seed,
}

/// What an experiment gave.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Results {
    /// Over all runs.
    pub statistics: Statistics,
    /// The runs that are kept.
    pub runs: Vec<Run>,
    /// One for each histogram, over all runs.
    pub tallies: Vec<Tally>,
}

impl Experiment {
    /// About how many tasks some experiments are cut into. It does not depend on the number of
    /// threads, as the last digits of the statistics depend on it.
    pub const TASKS: usize = 128;

    /// An experiment that keeps only statistics.
    pub fn new(model: &Model, request: &Request, runs: usize, seed: Seed) -> Experiment {
        let (model, request) = (model.clone(), request.clone());
        Experiment { model, request, runs, kept: 0, with_series: 1, histograms: Vec::new(), seed }
    }

    /// Makes the runs, in parallel.
    pub fn perform(&self, system: &dyn RuleSystem, label: &str) -> Result<Results> {
        Ok(Experiment::perform_all(std::slice::from_ref(self), system, label)?.remove(0))
    }

    /// Makes the runs of all experiments, in parallel, and shows their progress under `label`.
    pub fn perform_all(
        all: &[Experiment],
        system: &dyn RuleSystem,
        label: &str,
    ) -> Result<Vec<Results>> {
        all.iter().try_for_each(Experiment::validate)?;
        let runs = all.iter().map(|experiment| experiment.runs).fold(0, usize::saturating_add);
        limits::TASKS.check(runs, "runs")?;
        let batch = runs.div_ceil(Experiment::TASKS);
        let batches = |(number, experiment): (usize, &Experiment)| {
            let runs = experiment.runs;
            (0..runs).step_by(batch).map(move |first| (number, first..runs.min(first + batch)))
        };
        let (batches, began) =
            (all.iter().enumerate().flat_map(batches).collect_vec(), Instant::now());
        let parts = tasks::map(label, batches.len(), |task| {
            all[batches[task].0].batch(system, batches[task].1.clone())
        })?;
        // Threads overlap, so the runs' own times only say how the wall clock's is shared out.
        let spent: f64 =
            parts.iter().map(|part| part.statistics.seconds).map(|s| s.setup + s.solve).sum();
        let scale = (began.elapsed().as_secs_f64() / spent).min(1.0);
        let mut results = all.iter().map(Experiment::no_results).collect_vec();
        for ((number, _), mut part) in batches.iter().zip(parts) {
            let Seconds { setup, solve } = part.statistics.seconds;
            part.statistics.seconds = Seconds { setup: setup * scale, solve: solve * scale };
            results[*number].statistics.merge(part.statistics);
            results[*number].runs.extend(part.runs);
            results[*number]
                .tallies
                .iter_mut()
                .zip(part.tallies)
                .for_each(|(own, more)| own.merge(more));
        }
        Ok(results)
    }

    fn validate(&self) -> Result<()> {
        let Request { until, samples, snapshots, .. } = &self.request;
        ensure!(self.runs > 0, "at least one run is needed");
        ensure!(until.is_finite() && *until >= 0.0, "the time must be 0 or more, not {until}");
        let fit =
            |times: &[f64]| times.is_sorted() && times.iter().all(|t| (0.0..=*until).contains(t));
        ensure!(fit(samples) && fit(snapshots), "the times to record must rise, from 0 to {until}");
        Ok(())
    }

    fn no_results(&self) -> Results {
        Results {
            statistics: Statistics::new(&self.model, &self.request),
            runs: Vec::new(),
            tallies: vec![Tally::default(); self.histograms.len()],
        }
    }

    fn batch(&self, system: &dyn RuleSystem, mut numbers: Range<usize>) -> Result<Results> {
        /// How many runs are held at once, and how many with their graphs.
        const AT_ONCE: usize = 1000;
        const GRAPHS_AT_ONCE: usize = 4;
        let end = (!self.histograms.is_empty()).then_some(self.request.until);
        let at_once = if end.is_some() { GRAPHS_AT_ONCE } else { AT_ONCE };
        let plain = Request { trace: 0, snapshots: Vec::from_iter(end), ..self.request.clone() };
        let mut first = self.request.clone();
        first.snapshots.extend(end);
        let records = self.request.trace > 0 || !self.request.snapshots.is_empty();
        let mut results = self.no_results();
        while !numbers.is_empty() {
            let (request, count) =
                if records && numbers.start == 0 { (&first, 1) } else { (&plain, at_once) };
            let chosen = numbers.by_ref().take(count).collect_vec();
            let seeds = chosen.iter().map(|&number| self.seed.child(number as u64)).collect_vec();
            let runs = system.run(&self.model, request, &seeds)?;
            ensure!(
                runs.len() == seeds.len(),
                "the simulator made {} runs of {}",
                runs.len(),
                seeds.len()
            );
            for (number, mut run) in chosen.into_iter().zip(runs) {
                results.statistics.add(&run)?;
                if end.is_some() {
                    let graph = run.snapshots.pop().context("the simulator gave no final graph")?;
                    let tallies = results.tallies.iter_mut().zip(&self.histograms);
                    tallies.for_each(|(tally, histogram)| tally.merge(histogram.tally(&graph)));
                }
                let series = if number < self.with_series { run.series } else { Vec::new() };
                results.runs.extend((number < self.kept).then_some(Run { series, ..run }));
            }
        }
        Ok(results)
    }
}
