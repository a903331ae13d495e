//! Invariants, stop conditions and interventions.

use std::collections::VecDeque;

use anyhow::Result;
use cosym_core::rewriting::Ending;

use super::Engine;
use super::run::LoopState;
use crate::plan::InterventionPlan;

/// What has just happened.
#[derive(Clone, Copy)]
pub enum Happening {
    Start,
    Rule(usize),
    Intervention(usize),
    Leap,
}

/// An intervention also happens this share of a period after its last time, as 3 × 0.1 is over 0.3.
const ROUNDING: f64 = 1e-9;

/// The times of an intervention that repeats.
#[derive(Clone, Copy)]
pub struct Repetition {
    first: f64,
    period: f64,
    last: f64,
    /// How often it has happened.
    count: f64,
}

impl Repetition {
    fn next(&self) -> Option<f64> {
        Some(self.first + self.count * self.period)
            .filter(|&time| time <= self.last + ROUNDING * self.period)
    }
}

impl LoopState {
    /// When the next timed intervention is due.
    #[inline(always)]
    pub(super) fn next_intervention(&self) -> f64 {
        self.schedule.last().map_or(f64::INFINITY, |next| next.0)
    }

    /// Puts an intervention that is about to happen on the schedule again, if it repeats.
    fn schedule_again(&mut self, number: usize) {
        let Some(repetition) = &mut self.repetitions[number] else { return };
        repetition.count += 1.0;
        if let Some(time) = repetition.next() {
            let place = self.schedule.partition_point(|&later| later > (time, number));
            self.schedule.insert(place, (time, number));
        }
    }
}

impl Engine<'_> {
    fn repetition(&self, intervention: &InterventionPlan) -> Result<Option<Repetition>> {
        let Some((period, last)) = &intervention.repeats else { return Ok(None) };
        let value = |formula| self.world.eval(formula, &[]).as_float();
        let (period, last) = (value(period), last.as_ref().map_or(f64::INFINITY, value));
        if !(period > 0.0 && period.is_finite()) {
            return Err(self.error(
                intervention.owner,
                format!("`every` must be a positive time, not {period}"),
            ));
        }
        Ok(Some(Repetition { first: value(&intervention.times[0]), period, last, count: 0.0 }))
    }

    pub(super) fn repetitions(&self) -> Result<Vec<Option<Repetition>>> {
        self.plan.interventions.iter().map(|intervention| self.repetition(intervention)).collect()
    }

    /// The timed interventions, the first one last.
    pub(super) fn schedule(&self) -> Result<Vec<(f64, usize)>> {
        let mut schedule = Vec::new();
        for (number, intervention) in self.plan.interventions.iter().enumerate() {
            let is_over = self.repetition(intervention)?.is_some_and(|it| it.next().is_none());
            for formula in intervention.times.iter().filter(|_| !is_over) {
                let time = self.world.eval(formula, &[]).as_float();
                if time < 0.0 || time.is_nan() {
                    return Err(
                        self.error(formula.owner, format!("it cannot happen at time {time}"))
                    );
                }
                schedule.push((time.abs(), number));
            }
        }
        schedule.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
        Ok(schedule)
    }

    /// Makes the next timed intervention, which is due now.
    #[inline(never)]
    pub(super) fn intervene_on_schedule(
        &mut self,
        loop_state: &mut LoopState,
    ) -> Result<Option<Ending>> {
        let (_, intervention) = loop_state.schedule.pop().expect("one is due");
        loop_state.schedule_again(intervention);
        self.intervene(loop_state, intervention)?;
        self.review(loop_state, Happening::Intervention(intervention))
    }

    fn intervene(&mut self, loop_state: &mut LoopState, number: usize) -> Result<()> {
        let intervention = &self.plan.interventions[number];
        self.count_instant(loop_state, intervention.owner);
        self.integrate(self.now);
        self.cause = None;
        loop_state.nodes.clear();
        self.trace(loop_state, &self.plan.model.interventions[number].name);
        if self.counts.is_some() {
            self.publish();
            self.set_parameters(&intervention.settings);
            self.intervene_on_counts(number)?;
        } else {
            self.set_parameters(&intervention.settings);
            self.perform(&intervention.steps)?;
        }
        self.settle();
        self.check_error()
    }

    /// Looks at the invariants, the stop conditions and the interventions' conditions, in that order.
    pub(super) fn review(
        &mut self,
        loop_state: &mut LoopState,
        mut last: Happening,
    ) -> Result<Option<Ending>> {
        let (plan, model) = (self.plan, &self.plan.model);
        let mut due = VecDeque::new();
        loop {
            self.read_watched();
            if let Some(broken) = plan.invariants.iter().position(|count| self.count(count) > 0.0) {
                let invariant = model.invariants[broken].name.clone();
                return Ok(Some(Ending::Broken {
                    invariant,
                    event: self.describe(loop_state, last),
                }));
            }
            let stop = plan.stops.iter().position(|stop| self.world.eval(stop, &[]).as_bool());
            for (number, (intervention, held)) in
                plan.interventions.iter().zip(&mut loop_state.held).enumerate()
            {
                let holds = intervention
                    .condition
                    .as_ref()
                    .is_some_and(|c| self.world.eval(c, &[]).as_bool());
                due.extend((!std::mem::replace(held, holds) && holds).then_some(number));
            }
            self.check_error()?;
            let (None, Some(next)) = (stop, due.pop_front()) else {
                return Ok(stop.map(|stop| Ending::Stop(model.stop[stop].name.clone())));
            };
            self.intervene(loop_state, next)?;
            last = Happening::Intervention(next);
        }
    }

    #[cold]
    fn describe(&self, loop_state: &LoopState, happening: Happening) -> String {
        let (model, now) = (&self.plan.model, self.now);
        let nodes: Vec<_> = loop_state.nodes.iter().map(|&node| self.name(node)).collect();
        match happening {
            Happening::Start => "the start graph".to_owned(),
            Happening::Leap => format!("a leap, at time {now}"),
            Happening::Rule(rule) => {
                // A counted run has no names for its nodes.
                let place = if nodes.is_empty() {
                    String::new()
                } else {
                    format!(" at ({})", nodes.join(", "))
                };
                format!(
                    "event {}, rule `{}`{place}, at time {now}",
                    self.events, model.rules[rule].name
                )
            }
            Happening::Intervention(number) => {
                format!("intervention `{}`, at time {now}", model.interventions[number].name)
            }
        }
    }
}
