//! What happens between draws and clocks: a window ends, nodes become ripe, a condition on the time
//! turns, or one of many matches that are due at once is drawn.

use std::collections::VecDeque;

use anyhow::Result;
use cosym_core::rewriting::Ending;

use super::Engine;
use super::delay::Sampler;
use super::review::Happening;
use super::run::LoopState;
use super::thinning::At;
use crate::plan::Formula;
use crate::store::fraction;
use crate::store::graph::Node;

/// The search for the turn of a condition gives up after halving so many spans.
const MOST_HALVINGS: u32 = 100_000;

/// When nodes become ripe, in order, with the stamps that they must still have then.
pub type Ripening = VecDeque<(f64, Node, u64)>;

/// What the event loop is to do.
pub enum Turn {
    /// Something has happened, and it may have ended the run.
    Taken(Option<Ending>),
    GoOn,
}

impl Engine<'_> {
    /// Scales the products, and lists the rules whose products are not to be drawn from.
    pub(super) fn start_products(&mut self) {
        for (number, rule) in
            self.plan.rules.iter().enumerate().filter(|(_, it)| it.product.is_some())
        {
            self.survey(number);
            if !rule.has_rate() && !matches!(self.samplers[number], Some(Sampler::Fixed(0.0))) {
                self.list_for_good(number);
            } else if rule.prefers_listing {
                self.start_listing(number, Some(self.first_credit(number)));
            }
        }
    }

    /// Takes whatever comes before the `next` draw, clock or intervention.
    #[inline(never)]
    pub(super) fn take_turn(
        &mut self,
        loop_state: &mut LoopState,
        next: f64,
        ringing: f64,
    ) -> Result<Turn> {
        let (plan, until) = (self.plan, self.request.until);
        let turn = self.next_turn();
        let is_free =
            turn > self.now && loop_state.schedule.last().is_none_or(|due| due.0 > self.now);
        if is_free && let Some(rule) = self.choose_instant_rule(ringing) {
            return Ok(Turn::Taken(match self.draw_match(rule, &mut loop_state.frame) {
                Some(rule) => self.fire_seldom(loop_state, rule)?,
                None => self.check_error().map(|()| None)?,
            }));
        }
        let horizon = next.min(turn).min(until);
        if let Some(time) = self.first_turn(horizon) {
            return self.review_turn(loop_state, time).map(Turn::Taken);
        }
        if turn > horizon {
            return Ok(Turn::GoOn);
        }
        self.advance(loop_state, turn)?;
        self.ripen();
        for &rule in &plan.timed_rules {
            if self.windows[rule].end <= turn {
                self.open_window(rule);
            }
        }
        self.settle();
        self.check_error().map(|()| Turn::Taken(None))
    }

    /// When the next node ripens, or the next window ends.
    pub(super) fn next_turn(&self) -> f64 {
        let ripe = self.ripening.iter().filter_map(|queue| queue.front()).map(|first| first.0);
        let ends = self.plan.timed_rules.iter().map(|&rule| self.windows[rule].end);
        ripe.chain(ends.filter(|&end| end < self.request.until)).fold(f64::INFINITY, f64::min)
    }

    /// The first time after now, up to `end`, at which a condition on the time turns.
    pub(super) fn first_turn(&self, end: f64) -> Option<f64> {
        self.plan
            .timed_conditions
            .iter()
            .filter_map(|it| self.first_change(it, end))
            .reduce(f64::min)
    }

    pub(super) fn review_turn(
        &mut self,
        loop_state: &mut LoopState,
        time: f64,
    ) -> Result<Option<Ending>> {
        self.advance(loop_state, time)?;
        self.integrate(time);
        self.review(loop_state, Happening::Start)
    }

    /// Whether a condition on the time may turn after the run's end.
    pub(super) fn may_turn(&self) -> bool {
        let rest = [self.request.until, f64::INFINITY];
        self.plan
            .timed_conditions
            .iter()
            .any(|it| !self.bounds(it, At::Match(&[]), rest).is_point())
    }

    pub(super) fn drawn_instant_rules(&self) -> impl Iterator<Item = usize> {
        self.plan.instant_rules.iter().copied().filter(|&rule| !self.is_listed(rule))
    }

    pub(super) fn advance(&mut self, loop_state: &mut LoopState, time: f64) -> Result<()> {
        if time > loop_state.next_record {
            self.record_before(loop_state, time, time)?;
        }
        self.now = time;
        self.world.set_time(time);
        Ok(())
    }

    /// Chooses evenly among the candidates that are due now and the clocks that are. It gives nothing
    /// if there is no candidate, or if the choice falls on a clock.
    fn choose_instant_rule(&mut self, ringing: f64) -> Option<usize> {
        let total = Some(self.drawn_instant_rules().map(|rule| self.candidates(rule)).sum::<f64>())
            .filter(|&it| it > 0.0)?;
        let clocks = if ringing == self.now { self.clocks.count_due(ringing) } else { 0 };
        let mut target = fraction(&mut self.rng) * (total + clocks as f64);
        self.drawn_instant_rules().find(|&rule| {
            target -= self.candidates(rule);
            target < 0.0
        })
    }

    /// A node has joined a cohort that ripens.
    pub(super) fn start_ripening(&mut self, cohort: usize, rule: usize, node: Node, stamp: u64) {
        self.check_rate(rule, &[]);
        let delay = self.world.eval_or_nan(&self.plan.rules[rule].arguments[0], &[]);
        self.ripening[cohort].push_back((self.now + delay.max(0.0), node, stamp));
    }

    fn ripen(&mut self) {
        for (number, cohort) in self.plan.cohorts.iter().enumerate() {
            let Some((flag, _)) = cohort.ripe else { continue };
            while let Some((_, node, stamp)) =
                self.ripening[number].pop_front_if(|first| first.0 <= self.now)
            {
                if self.world.graph.get(node, cohort.since) == stamp {
                    self.write(node, flag, 1);
                }
            }
        }
    }

    /// The first time after now, up to `end`, at which a condition no longer has its present value.
    fn first_change(&self, condition: &Formula, end: f64) -> Option<f64> {
        let value = |span| self.bounds(condition, At::Match(&[]), span);
        let present = value([self.now; 2]);
        if end <= self.now || value([self.now, end]) == present {
            return None;
        }
        let (mut spans, mut halvings) = (vec![[self.now, end]], 0);
        while let Some(span @ [low, high]) = spans.pop() {
            let middle = low.midpoint(high);
            if value(span) == present {
                continue;
            } else if low < middle && middle < high && halvings < MOST_HALVINGS {
                spans.extend([[middle, high], [low, middle]]);
                halvings += 1;
            } else if value([high; 2]) != present {
                return Some(high);
            }
        }
        None
    }

    /// Whether the mere passing of time may still make something happen.
    pub(super) fn awaits_time(&mut self, loop_state: &mut LoopState) -> bool {
        let (plan, until) = (self.plan, self.request.until);
        let mut waiting = plan.rules.iter().enumerate().filter(|(number, rule)| {
            rule.is_ripened
                || rule.is_timed && !self.is_listed(*number) && self.candidates(*number) > 0.0
        });
        self.may_turn()
            || waiting.any(|(_, rule)| {
                !self.world.find(&rule.finder, &mut loop_state.frame, &mut |frame| {
                    rule.is_timed && self.is_zero_from(&rule.arguments[0], At::Match(frame), until)
                })
            })
    }
}
