//! Statistics over many runs, which can be gathered in parts and merged.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use cosym_core::rewriting::{Ending, Model, Named, ProbeRecord, Request, Run, Seconds};
use serde::{Deserialize, Serialize};

use crate::summary::{Estimate, Moments};

/// Once a probe has so many waits, further runs add none.
const ENOUGH_WAITS: usize = 5000;

/// The shares of the runs that lie below each of the [`quantiles`].
pub const QUANTILES: [f64; 5] = [0.05, 0.25, 0.5, 0.75, 0.95];

/// The [`QUANTILES`] of the values that there are, interpolated as R and NumPy do by default.
pub fn quantiles(values: impl Iterator<Item = Option<f64>>) -> [Option<f64>; 5] {
    let mut sorted: Vec<f64> = values.flatten().collect();
    sorted.sort_unstable_by(f64::total_cmp);
    QUANTILES.map(|share| {
        let place = share * sorted.len().checked_sub(1)? as f64;
        let [below, above] = [place.floor(), place.ceil()].map(|at| sorted[at as usize]);
        Some(below + (above - below) * place.fract())
    })
}

/// The runs that ended for one reason.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EndedRuns {
    /// The ending of the first of them.
    pub ending: Ending,
    /// When they ended.
    pub time: Moments,
}

/// Statistics over runs of one model. Their last digits depend on the order of the runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Statistics {
    /// [`Request::until`].
    until: f64,
    /// How long the runs lasted. After a deadlock the graph still stands for the rest of the time.
    pub time: Moments,
    /// The firings of all rules in all runs.
    pub events: u64,
    /// The firings of each rule in a run.
    pub firings: Vec<Named<Moments>>,
    /// For each rule, the sum of products of the deviations of its firings and of the run's time.
    firings_by_time: Vec<f64>,
    /// The observables at the end.
    pub observables: Vec<Named<Moments>>,
    /// The observables at each sample time.
    pub series: Vec<Vec<Moments>>,
    /// Why the runs ended, in order of first occurrence.
    pub outcomes: Vec<EndedRuns>,
    /// The probes' records, added up.
    pub probes: Vec<ProbeRecord>,
    /// What the simulator says has made any of them slow, and where the model was not validated.
    #[serde(default)]
    pub warnings: Vec<String>,
    /// How many runs each [`Run::method`] made.
    #[serde(default)]
    pub methods: BTreeMap<String, u64>,
    /// What the runs cost.
    pub seconds: Seconds,
}

impl Statistics {
    /// The statistics of no runs.
    pub fn new(model: &Model, request: &Request) -> Statistics {
        let empty = |name: &String| Named::new(name, Moments::default());
        let zeros = vec![0; model.rules.len()];
        let probe =
            ProbeRecord { enabled: zeros.clone(), disabled: zeros, ..ProbeRecord::default() };
        Statistics {
            until: request.until,
            firings: model.rules.iter().map(|rule| empty(&rule.name)).collect(),
            firings_by_time: vec![0.0; model.rules.len()],
            observables: model.observe.iter().map(|observable| empty(&observable.name)).collect(),
            series: vec![vec![Moments::default(); model.observe.len()]; request.samples.len()],
            probes: vec![probe; request.probes.as_ref().map_or(0, |probes| probes.rules.len())],
            ..Statistics::default()
        }
    }

    /// Takes in one more run. It fails if the run is not of the shape that was asked for.
    pub fn add(&mut self, run: &Run) -> Result<()> {
        let fits = run.firings.len() == self.firings.len()
            && run.series.len() == self.series.len()
            && run
                .series
                .iter()
                .chain([&run.observables])
                .all(|row| row.len() == self.observables.len());
        ensure!(fits, "the simulator did not report every rule, observable and sample");
        ensure!(run.probes.len() == self.probes.len(), "the simulator cannot follow probes");
        let time = Moments::of(if run.ending == Ending::Deadlock { self.until } else { run.time });
        self.merge_firings(time, run.firings.iter().map(|&fired| (Moments::of(fired as f64), 0.0)));
        let values = run.observables.iter().chain(run.series.iter().flatten());
        self.merge_values(values.map(|value| value.map(Moments::of).unwrap_or_default()));
        self.merge_outcome(&run.ending, Moments::of(run.time));
        self.merge_totals(run.firings.iter().sum(), &run.probes, run.seconds);
        self.merge_warnings(&run.warnings);
        self.merge_methods(run.method.clone().map(|method| (method, 1)));
        Ok(())
    }

    /// Takes in the runs that follow these.
    pub fn merge(&mut self, other: Statistics) {
        self.merge_firings(
            other.time,
            other.firings.iter().map(|f| f.value).zip(other.firings_by_time),
        );
        self.merge_values(
            other.observables.iter().map(|o| o.value).chain(other.series.into_iter().flatten()),
        );
        other.outcomes.iter().for_each(|outcome| self.merge_outcome(&outcome.ending, outcome.time));
        self.merge_totals(other.events, &other.probes, other.seconds);
        self.merge_warnings(&other.warnings);
        self.merge_methods(other.methods);
    }

    fn merge_methods(&mut self, methods: impl IntoIterator<Item = (String, u64)>) {
        for (method, runs) in methods {
            *self.methods.entry(method).or_default() += runs;
        }
    }

    fn merge_warnings(&mut self, warnings: &[String]) {
        for warning in warnings {
            if !self.warnings.contains(warning) {
                self.warnings.push(warning.clone());
            }
        }
    }

    fn merge_firings(&mut self, time: Moments, firings: impl Iterator<Item = (Moments, f64)>) {
        let time_gap = (time.centre() - self.time.centre()) * self.time.weight_of_gap(&time);
        for ((own, products), (fired, more)) in
            self.firings.iter_mut().zip(&mut self.firings_by_time).zip(firings)
        {
            *products += more + time_gap * (fired.centre() - own.value.centre());
            own.value.merge(fired);
        }
        self.time.merge(time);
    }

    fn merge_values(&mut self, values: impl Iterator<Item = Moments>) {
        let ends = self.observables.iter_mut().map(|observable| &mut observable.value);
        ends.chain(self.series.iter_mut().flatten())
            .zip(values)
            .for_each(|(own, more)| own.merge(more));
    }

    fn merge_outcome(&mut self, ending: &Ending, time: Moments) {
        let is_same = |known: &&mut EndedRuns| {
            known.ending.reason() == ending.reason()
                && std::mem::discriminant(&known.ending) == std::mem::discriminant(ending)
        };
        match self.outcomes.iter_mut().find(is_same) {
            Some(outcome) => outcome.time.merge(time),
            None => self.outcomes.push(EndedRuns { ending: ending.clone(), time }),
        }
    }

    fn merge_totals(&mut self, events: u64, probes: &[ProbeRecord], seconds: Seconds) {
        self.events += events;
        self.seconds.setup += seconds.setup;
        self.seconds.solve += seconds.solve;
        for (own, more) in self.probes.iter_mut().zip(probes) {
            let counts = own.enabled.iter_mut().chain(&mut own.disabled);
            counts
                .zip(more.enabled.iter().chain(&more.disabled))
                .for_each(|(own, more)| *own += more);
            own.exposure += more.exposure;
            if own.waits.len() < ENOUGH_WAITS {
                own.waits.extend(&more.waits);
            }
        }
    }

    /// How many runs there are.
    pub fn runs(&self) -> u64 {
        self.time.count
    }

    /// How often a rule fired in all runs together.
    pub fn total_firings(&self, rule: usize) -> f64 {
        self.firings[rule].value.sum
    }

    /// A rule's firings in all runs over the time of all runs.
    pub fn throughput(&self, rule: usize) -> Estimate {
        let (firings, time, runs) = (self.firings[rule].value, self.time, self.runs() as f64);
        if time.centre() == 0.0 {
            return Estimate::default();
        }
        let value = firings.centre() / time.centre();
        let residual = firings.squares - 2.0 * value * self.firings_by_time[rule]
            + value * value * time.squares;
        Estimate {
            value,
            error: (residual.max(0.0) / (runs * (runs - 1.0).max(1.0))).sqrt() / time.centre(),
        }
    }

    /// The share of the runs that ended for `reason`.
    pub fn share(&self, reason: &str) -> Estimate {
        let outcomes = self.outcomes.iter().filter(|outcome| outcome.ending.reason() == reason);
        let value =
            outcomes.map(|outcome| outcome.time.count).sum::<u64>() as f64 / self.runs() as f64;
        Estimate { value, error: (value * (1.0 - value) / self.runs() as f64).sqrt() }
    }
}
