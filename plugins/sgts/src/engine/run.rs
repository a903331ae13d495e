//! The event loop.

use std::time::Instant;

use anyhow::Result;
use cosym_core::progress::Progress;
use cosym_core::rewriting::{Ending, Run, Seconds};

use super::Engine;
use super::delay::exponential;
use super::leap::{Leaper, Stride};
use super::record::PROGRESS_STEPS;
use super::review::{Happening, Repetition};
use super::topology::Identity;
use super::turns::Turn;
use super::world::Frame;

/// A run reports its progress at least this often, so that it can be stopped.
const STEPS_PER_SIGN_OF_LIFE: u32 = 1 << 14;

/// Events count as simultaneous while they are within this share of the run's length.
const INSTANT: f64 = 1e-13;

/// For that purpose, a run counts as ending at most this long from now.
const HORIZON: f64 = 1e3;

/// An instant may have so many further events for each node, edge and clock.
const INSTANT_EVENTS_PER_ELEMENT: u64 = 10;

/// How many nodes and edges are tried, at the end of a run, to learn whether any rule can fire.
const DEADLOCK_ALLOWANCE: i64 = 100_000_000;

/// What the loop keeps beside the engine.
pub struct LoopState {
    pub(super) record: Run,
    pub(super) frame: Frame,
    /// The timed interventions to come, the next one last.
    pub(super) schedule: Vec<(f64, usize)>,
    /// One for each intervention.
    pub(super) repetitions: Vec<Option<Repetition>>,
    /// Whether each intervention's condition held when it was last read.
    pub(super) held: Vec<bool>,
    /// Nothing need be recorded before this time.
    pub(super) next_record: f64,
    /// How many of the surveys have been taken.
    pub(super) surveys: usize,
    /// When the present instant ends, and how many more events it may have.
    instant: (f64, u64),
    /// The nodes of the last match, if anything may ask for them.
    pub(super) nodes: Vec<Identity>,
    /// Whether the state before every event is needed.
    looks_back: bool,
    pub(super) progress: Option<(Progress, usize)>,
}

#[cfg(test)]
impl LoopState {
    pub fn events(&self) -> &[cosym_core::rewriting::Event] {
        &self.record.trace
    }
}

impl Engine<'_> {
    pub fn run(&mut self, began: Instant) -> Result<Run> {
        let (mut loop_state, mut ending) = self.begin()?;
        let (ready, mut leaper) = (Instant::now(), self.request.leap.then(Leaper::default));
        self.consider_counting(&loop_state, 0)?;
        while ending.is_none() {
            let stride = match &mut leaper {
                Some(leaper) => self.leap(&mut loop_state, leaper)?,
                None => Stride::Exact(STEPS_PER_SIGN_OF_LIFE),
            };
            ending = match stride {
                Stride::Leapt(ending) => ending,
                Stride::Exact(draws) if self.counts.is_some() => {
                    self.count_on(&mut loop_state, draws)?
                }
                Stride::Exact(steps) => self.step_on(&mut loop_state, steps)?,
            };
            loop_state.progress.iter().for_each(|(progress, _)| progress.advance(0));
        }
        self.hand_in_firings();
        let mut run = self.finish(loop_state, ending.unwrap_or_default())?;
        run.seconds =
            Seconds { setup: (ready - began).as_secs_f64(), solve: ready.elapsed().as_secs_f64() };
        Ok(run)
    }

    /// Takes so many steps on the graph, unless the run ends first.
    #[inline(never)]
    fn step_on(&mut self, loop_state: &mut LoopState, steps: u32) -> Result<Option<Ending>> {
        for _ in 0..steps {
            if let ending @ Some(_) = self.step(loop_state)? {
                return Ok(ending);
            }
        }
        self.consider_counting(loop_state, steps).map(|()| None)
    }

    /// Sets the rules going on a graph that they have not been followed on.
    pub(super) fn start_rules(&mut self) {
        self.start_timers();
        self.observer.is_stale = true;
        self.settle();
        self.start_products();
        self.forget_work();
    }

    /// Sets the first clocks. The run may be over already.
    pub fn begin(&mut self) -> Result<(LoopState, Option<Ending>)> {
        let plan = self.plan;
        let mut loop_state = LoopState {
            record: Run::default(),
            frame: [0; _],
            schedule: self.schedule()?,
            repetitions: self.repetitions()?,
            held: vec![false; plan.interventions.len()],
            next_record: 0.0,
            surveys: 0,
            instant: (-1.0, 0),
            nodes: Vec::new(),
            looks_back: plan.averages.len() + plan.probes.len() + plan.invariants.len() > 0,
            progress: self
                .request
                .progress
                .then(|| (Progress::start("simulating", PROGRESS_STEPS), 0)),
        };
        if self.counts.is_none() {
            self.start_rules();
        }
        self.check_error()?;
        let ending = self.review(&mut loop_state, Happening::Start)?;
        self.total_rate()?;
        self.await_sample(&loop_state, 0.0);
        Ok((loop_state, ending))
    }

    /// Moves to the next draw, clock or intervention, and gives the ending if there is none.
    #[inline(always)]
    pub fn step(&mut self, loop_state: &mut LoopState) -> Result<Option<Ending>> {
        let rate = self.total_rate()?;
        let drawn =
            if rate > 0.0 { self.now + exponential(&mut self.rng) / rate } else { f64::INFINITY };
        let (clocks, is_live) = self.clocks();
        let ringing = clocks.earliest(is_live);
        let scheduled = loop_state.next_intervention();
        let fixed = if scheduled <= ringing { scheduled } else { ringing };
        let next = if drawn < fixed { drawn } else { fixed };
        if self.plan.has_turns
            && let Turn::Taken(ending) = self.take_turn(loop_state, next, ringing)?
        {
            return Ok(ending);
        }
        if next > loop_state.next_record {
            if next > self.request.until {
                return Ok(Some(if self.is_deadlocked(loop_state) {
                    Ending::Deadlock
                } else {
                    Ending::Time
                }));
            }
            self.record_before(loop_state, next, next)?;
        }
        self.now = next;
        self.world.set_time(next);
        let rule = if drawn < fixed {
            self.draw(&mut loop_state.frame)
        } else if scheduled == fixed {
            return self.intervene_on_schedule(loop_state);
        } else {
            self.ring(&mut loop_state.frame)
        };
        match rule {
            Some(rule) => self.fire(loop_state, rule),
            None => self.check_error().map(|()| None),
        }
    }

    /// As [`Engine::fire`], outside the event loop.
    #[inline(never)]
    pub(super) fn fire_seldom(
        &mut self,
        loop_state: &mut LoopState,
        number: usize,
    ) -> Result<Option<Ending>> {
        self.fire(loop_state, number)
    }

    #[inline(always)]
    fn fire(&mut self, loop_state: &mut LoopState, number: usize) -> Result<Option<Ending>> {
        let rule = &self.plan.rules[number];
        self.count_instant(loop_state, rule.owner);
        if loop_state.looks_back || loop_state.record.trace.len() < self.request.trace {
            self.before_firing(loop_state, number);
        }
        self.observer.since = self.now;
        self.apply(&rule.effect, &mut loop_state.frame, rule.owner);
        self.settle();
        self.firings[number] += 1;
        self.events += 1;
        self.check_error()?;
        let ending = if self.observer.is_stale {
            self.review(loop_state, Happening::Rule(number))?
        } else {
            None
        };
        if ending.is_none() && self.request.events.is_some_and(|most| self.events >= most) {
            return Ok(Some(Ending::Events));
        }
        Ok(ending)
    }

    #[inline(never)]
    fn before_firing(&mut self, loop_state: &mut LoopState, number: usize) {
        let rule = &self.plan.rules[number];
        self.integrate(self.now);
        self.cause = Some(number);
        if let Some(probe) = rule.probe {
            self.probe_fired(probe, &loop_state.frame);
            self.survey_firing(probe, &loop_state.frame);
        }
        if loop_state.record.trace.len() < self.request.trace || !self.plan.invariants.is_empty() {
            let nodes = rule.node_types().zip(&loop_state.frame);
            loop_state.nodes.clear();
            loop_state.nodes.extend(nodes.map(|(node_type, &node)| self.identity(node_type, node)));
            self.trace(loop_state, &self.plan.model.rules[number].name);
        }
    }

    /// When an instant that begins now ends, and how many events it may have with so many `elements`.
    #[inline(always)]
    pub(super) fn instant(&self, elements: u64) -> (f64, u64) {
        let allowed = self.request.limits.instant + INSTANT_EVENTS_PER_ELEMENT * elements;
        (self.now + INSTANT * self.request.until.min(self.now + HORIZON), allowed)
    }

    #[inline(always)]
    pub(super) fn count_instant(&mut self, loop_state: &mut LoopState, owner: u32) {
        if self.now > loop_state.instant.0 {
            loop_state.instant = self.instant(self.world.graph.size() + self.clocks.len() as u64);
        } else if loop_state.instant.1 == 0 {
            let most = self.request.limits.instant;
            self.world.fail(owner, format!("time stands still: over {most} events at one instant; `--max-instant` raises the limit"));
        } else {
            loop_state.instant.1 -= 1;
        }
    }

    /// Whether nothing can ever happen again. A rule may have a rate, and yet no true match.
    #[cold]
    fn is_deadlocked(&mut self, loop_state: &mut LoopState) -> bool {
        let (clocks, is_live) = self.clocks();
        if clocks.iter().any(is_live) || !loop_state.schedule.is_empty() {
            return false;
        }
        let rated = || {
            self.plan
                .rules
                .iter()
                .enumerate()
                .filter(|(number, rule)| self.rates.of_rule(*number) > 0.0 && !rule.is_timed)
        };
        if rated()
            .any(|(_, rule)| rule.clashes.is_empty() && rule.filter.is_empty() && !rule.is_thinned)
        {
            return false;
        }
        self.world.allowance.set(DEADLOCK_ALLOWANCE);
        let is_dead = rated().all(|(_, rule)| {
            let never_fires =
                &mut |frame: &Frame| self.world.eval_or_nan(&rule.arguments[0], frame) == 0.0;
            self.world.find(&rule.finder, &mut loop_state.frame, never_fires)
        });
        let is_dead = is_dead && !self.awaits_time(loop_state);
        self.world.allowance.replace(i64::MAX) >= 0 && is_dead
    }
}
