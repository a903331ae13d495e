//! Writes down a run: its trace, its samples and snapshots, and its end.

use anyhow::Result;
use cosym_core::rewriting::{Ending, Event, Run};

use super::Engine;
use super::run::LoopState;

pub const PROGRESS_STEPS: usize = 1000;

impl Engine<'_> {
    pub(super) fn trace(&self, loop_state: &mut LoopState, name: &str) {
        if loop_state.record.trace.len() < self.request.trace {
            let nodes = loop_state.nodes.iter().map(|&node| self.name(node)).collect();
            loop_state.record.trace.push(Event { time: self.now, rule: name.to_owned(), nodes });
        }
    }

    /// Records the samples and snapshots before `time`. Averages go no further than `end`.
    #[cold]
    pub(super) fn record_before(
        &mut self,
        loop_state: &mut LoopState,
        time: f64,
        end: f64,
    ) -> Result<()> {
        let request = self.request;
        let next_survey = self.survey_before(loop_state, time, end);
        while let Some(&due) =
            request.samples.get(loop_state.record.series.len()).filter(|&&due| due < time)
        {
            loop_state.record.series.push(self.read_all(due.min(end)));
            if time <= request.until {
                self.await_sample(loop_state, due);
            }
        }
        let snapshots = &mut loop_state.record.snapshots;
        let taken = request.snapshots.partition_point(|&due| due < time);
        if taken > snapshots.len() {
            snapshots.resize(taken, self.present_graph()?.into());
        }
        let mut upcoming =
            [request.samples.get(loop_state.record.series.len()), request.snapshots.get(taken)]
                .map(|t| t.copied());
        if let Some((progress, shown)) = &mut loop_state.progress {
            let step = request.until / PROGRESS_STEPS as f64;
            let reached = ((time / step) as usize).clamp(*shown, PROGRESS_STEPS);
            progress.advance(reached - std::mem::replace(shown, reached));
            upcoming[0] = Some(upcoming[0].map_or(time + step, |sample| sample.min(time + step)));
        }
        loop_state.next_record = upcoming.into_iter().flatten().fold(next_survey, f64::min);
        self.check_error()
    }

    pub(super) fn await_sample(&mut self, loop_state: &LoopState, from: f64) {
        // For the end alone, counting once is always the cheaper.
        let next =
            self.request.samples.get(loop_state.record.series.len()).unwrap_or(&f64::INFINITY);
        let past_rate =
            if from > 0.0 { self.events as f64 / from } else { self.clocks.len() as f64 };
        self.prepare_sample((next - from) * past_rate.max(self.rates.total()));
    }

    pub(super) fn finish(&mut self, mut loop_state: LoopState, ending: Ending) -> Result<Run> {
        let (last_event, until) = (self.observer.since, self.request.until);
        let time = if ending == Ending::Time { until } else { last_event };
        // After a deadlock the graph still stands for the rest of the time; after a stop it does not.
        let end = if ending == Ending::Deadlock { until } else { time };
        if loop_state.record.series.len() + 2 < self.request.samples.len() {
            self.prepare_sample(0.0);
        }
        self.record_before(&mut loop_state, f64::INFINITY, end)?;
        let observables = self.read_all(end);
        self.check_error()?;
        self.integrate(end);
        for (probe, tracker) in self.plan.probes.iter().zip(&mut self.trackers) {
            let table = &mut self.listed[probe.listing].table;
            table.slots().into_iter().for_each(|slot| tracker.stop(*table.note(slot), end, false));
        }
        let probes = self.trackers.drain(..).map(|tracker| tracker.record).collect();
        Ok(Run {
            ending,
            time,
            firings: std::mem::take(&mut self.firings),
            observables,
            probes,
            warnings: self.met_cliffs(),
            ..loop_state.record
        })
    }
}
