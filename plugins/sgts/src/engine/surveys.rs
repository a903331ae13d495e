//! Records the values of the probes' `let`: at their matches now and then, and at each firing.

use super::Engine;
use super::run::LoopState;
use super::world::Frame;

/// A survey takes at most about so many matches of a probe, evenly spaced.
const MOST_SURVEYED: usize = 48;

impl Engine<'_> {
    /// Takes the surveys before `time`, unless the run has ended at `end`. It gives the time of the
    /// next one, or else the end of the run.
    pub(super) fn survey_before(&mut self, loop_state: &mut LoopState, time: f64, end: f64) -> f64 {
        while let Some(&due) = self.request.surveys.get(loop_state.surveys) {
            if due >= time || due > end {
                return due.min(self.request.until);
            }
            self.world.set_time(due);
            for number in 0..self.plan.probes.len() {
                self.survey_matches(number, due);
            }
            loop_state.surveys += 1;
        }
        self.request.until
    }

    fn survey_matches(&mut self, number: usize, time: f64) {
        let probe = &self.plan.probes[number];
        let (table, record) =
            (&self.listed[probe.listing].table, &mut self.trackers[number].record);
        let stride = table.len().div_ceil(MOST_SURVEYED).max(1);
        // The run's own generator must not be drawn from, so the time's last digits choose.
        let first = (time.to_bits() >> 8) as usize % stride;
        for slot in table.slots().into_iter().skip(first).step_by(stride) {
            let value = |formula| self.world.eval_or_nan(formula, table.key(slot));
            record.surveyed.push(stride as f64);
            record.surveyed.extend(probe.recorded.iter().map(value));
        }
    }

    /// The rule that a probe stands for is about to fire at `frame`.
    pub(super) fn survey_firing(&mut self, number: usize, frame: &Frame) {
        if self.request.surveys.is_empty() {
            return;
        }
        let probe = &self.plan.probes[number];
        let key: Vec<_> =
            probe.key.iter().map(|var| var.map_or(0, |var| frame[usize::from(var)])).collect();
        let values = probe.recorded.iter().map(|formula| self.world.eval_or_nan(formula, &key));
        self.trackers[number].record.at_firings.extend(values);
    }
}
