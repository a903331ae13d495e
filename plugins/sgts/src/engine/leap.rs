//! Tau-leaping: many events in one step, where all the numbers that they change are large.
//!
//! A counted run leaps in its species and counters. A run on the graph leaps in the rules that only add
//! constants to integer attributes. A leap ends at the first event of any other kind, and where none is
//! worth its cost the run goes on exactly.
//!
//! Each leap has two halves. The second draws at twice the rates of the middle, less those of the start.
//! That makes means and variances right to the second order in its length (the trapezoidal method of Hu,
//! Li and Min, 2011), and every state on the way is one of whole numbers.

use anyhow::Result;
use cosym_core::rewriting::Ending;

use super::Engine;
use super::counting::Candidate;
use super::delay::exponential;
use super::increments::Matches;
use super::review::Happening;
use super::run::LoopState;
use crate::store::fraction;
use crate::store::interval::Interval;
use crate::store::leap::Leap;
use crate::store::sum_tree::locate;

/// A leap costs about as much as so many exact events, and so many more for each reaction.
const COST: f64 = 20.0;
const COST_PER_REACTION: f64 = 4.0;

/// When no leap is worth it, exact steps are taken for so many times its cost. That doubles each time, up
/// to the second.
const PAUSES: [f64; 2] = [4.0, 256.0];

/// A rate may change by this share in a leap, or by so much that it changes the expected firings by this.
const DRIFT: f64 = 0.1;
const NEGLIGIBLE_FIRINGS: f64 = 0.02;

/// The last so many events before `--events` is reached are exact.
const EVENTS_MARGIN: f64 = 200.0;

/// How far a number is from the nearest of its `own` thresholds.
pub fn room(value: f64, own: &[usize], thresholds: &[f64]) -> f64 {
    own.iter().map(|&it| (value - thresholds[it]).abs()).fold(f64::INFINITY, f64::min)
}

pub enum Stride {
    Leapt(Option<Ending>),
    /// So many exact steps are to follow.
    Exact(u32),
}

/// What is kept from one leap to the next.
#[derive(Default)]
pub struct Leaper {
    leap: Leap,
    /// One for each of its reactions, if the run counts.
    candidates: Vec<Candidate>,
    /// The same on the graph.
    matches: Matches,
    /// The values of the plan's thresholds.
    thresholds: Vec<f64>,
    rates: Vec<f64>,
    pause: f64,
    /// How often leaps are halved, because rates have changed faster than the numbers that they read.
    halvings: f64,
}

impl Leaper {
    fn cost(&self) -> f64 {
        COST + COST_PER_REACTION * self.leap.reactions.len() as f64
    }

    fn pause(&mut self) -> Stride {
        self.pause = (2.0 * self.pause).clamp(PAUSES[0], PAUSES[1]);
        Stride::Exact((self.pause * self.cost()) as u32)
    }
}

impl Engine<'_> {
    pub(super) fn leap(
        &mut self,
        loop_state: &mut LoopState,
        leaper: &mut Leaper,
    ) -> Result<Stride> {
        let Some(others) = self.gather(leaper)? else { return Ok(leaper.pause()) };
        let pace = leaper.leap.pace();
        let critical = pace.critical + others;
        let events_left = self
            .request
            .events
            .map_or(f64::INFINITY, |most| most.saturating_sub(self.events) as f64);
        let length = (pace.length * (-leaper.halvings).exp2())
            .min((events_left - EVENTS_MARGIN) / 2.0 / pace.leaping);
        let cost = leaper.cost();
        let is_worth_it = |length: f64| pace.leaping * length.min(critical.recip()) >= cost;
        if !is_worth_it(length) {
            return Ok(leaper.pause());
        }
        self.stop_leaping_clocks();
        let mut end = self.horizon(loop_state, self.now + length);
        while is_worth_it(end - self.now) && self.drifts(leaper, [self.now, end]) {
            end = self.now.midpoint(end);
        }
        if !is_worth_it(end - self.now) {
            self.start_leaping_clocks();
            return Ok(leaper.pause());
        }
        leaper.pause = 0.0;
        let due = self.now + exponential(&mut self.rng) / critical;
        let middle = self.leap_to(loop_state, leaper, end.min(due))?;
        let other = if due < end { self.fire_critical(leaper)? } else { None };
        self.start_leaping_clocks();
        if self.counts.is_some() {
            self.end_counted_leap()?;
        }
        self.average_over_leap(middle);
        self.check_error()?;
        loop_state.nodes.clear();
        if let Some(rule) = other.and_then(|rule| self.draw_match(rule, &mut loop_state.frame))
            && let Some(ending) = self.fire_seldom(loop_state, rule)?
        {
            return Ok(Stride::Leapt(Some(ending)));
        }
        self.review(loop_state, Happening::Leap).map(Stride::Leapt)
    }

    /// Lists the reactions that may leap, and gives the summed rate of all other draws.
    fn gather(&mut self, leaper: &mut Leaper) -> Result<Option<f64>> {
        let Leaper { leap, candidates, matches, thresholds, .. } = leaper;
        leap.clear();
        candidates.clear();
        thresholds.clear();
        thresholds
            .extend(self.plan.thresholds.iter().map(|it| self.world.eval_or_nan(&it.value, &[])));
        let others = if self.counts.is_some() && self.prepare_counted_leap()? {
            let counts = self.counts.as_mut().expect("it is counting");
            counts.gather(self.now, thresholds, leap, candidates).map(|()| 0.0)
        } else {
            self.total_rate()?;
            let gathered = self.gather_matches(thresholds, leap, matches);
            gathered.map(|()| self.other_rates().sum())
        };
        let are_valid = leap.reactions.iter().all(|it| (0.0..f64::INFINITY).contains(&it.rate));
        Ok(others.filter(|_| are_valid))
    }

    /// The first time up to `end` at which anything is due or is to be recorded.
    fn horizon(&mut self, loop_state: &LoopState, end: f64) -> f64 {
        let (request, now) = (self.request, self.now);
        let upcoming =
            |times: &[f64]| times.get(times.partition_point(|&time| time <= now)).copied();
        let recorded = upcoming(&request.samples).into_iter().chain(upcoming(&request.snapshots));
        let mut end =
            recorded.fold(end, f64::min).min(request.until).min(loop_state.next_intervention());
        if self.counts.is_none() {
            let (clocks, is_live) = self.clocks();
            end = end.min(clocks.earliest_live(is_live)).min(self.next_turn());
            if self.drawn_instant_rules().any(|rule| self.candidates(rule) > 0.0) {
                return now;
            }
        }
        self.first_turn(end).unwrap_or(end)
    }

    /// Whether the passing of time changes a rate too much in a span.
    fn drifts(&mut self, leaper: &Leaper, span: [f64; 2]) -> bool {
        (0..leaper.leap.reactions.len()).any(|reaction| {
            let bounds = match &self.counts {
                Some(counts) => counts.bounds(&leaper.candidates[reaction], span),
                None => self.bounds_of_match(&leaper.matches, reaction, span),
            };
            bounds.is_some_and(|Interval { low, high }| {
                let tolerated = (DRIFT * low).max(NEGLIGIBLE_FIRINGS / (span[1] - span[0]));
                !(0.0..=tolerated).contains(&(high - low))
            })
        })
    }

    /// Reads the rates of all reactions at `time`. One that has turned invalid is left to exact steps to report.
    fn read_rates(&mut self, leaper: &mut Leaper, time: f64) {
        self.world.set_time(time);
        leaper.rates.clear();
        for reaction in 0..leaper.leap.reactions.len() {
            let rate = match &self.counts {
                Some(counts) => counts.rate(&leaper.candidates[reaction], time),
                None => self.rate_of_match(&leaper.matches, reaction),
            };
            leaper.rates.push(if (0.0..f64::INFINITY).contains(&rate) { rate } else { 0.0 });
        }
        self.world.set_time(self.now);
    }

    fn fire_times(&mut self, leaper: &Leaper, reaction: usize, times: f64) {
        self.events += times as u64;
        match &mut self.counts {
            _ if times == 0.0 => {}
            Some(counts) => counts.fire(&leaper.candidates[reaction], times),
            None => self.fire_match(&leaper.matches, reaction, times as u64),
        }
    }

    fn settle_leap(&mut self) {
        match &mut self.counts {
            Some(counts) => counts.recount(),
            None => self.settle(),
        }
    }

    /// Takes both halves, and gives the time between them. To clocks, all happens at the `end`.
    fn leap_to(
        &mut self,
        loop_state: &mut LoopState,
        leaper: &mut Leaper,
        end: f64,
    ) -> Result<f64> {
        let (middle, half) = (self.now.midpoint(end), (end - self.now) / 2.0);
        self.advance(loop_state, end)?;
        self.integrate(middle);
        let mut has_swerved = false;
        for is_second in [false, true] {
            for number in 0..leaper.leap.reactions.len() {
                let reaction = &leaper.leap.reactions[number];
                let change = if is_second { leaper.rates[number] - reaction.rate } else { 0.0 };
                has_swerved |= change.abs() > (DRIFT * reaction.rate).max(1.0 / half);
                if !reaction.is_critical {
                    let mean = (reaction.rate + 2.0 * change) * half;
                    let times = leaper.leap.firings(number, mean, &mut self.rng);
                    self.fire_times(leaper, number, times);
                }
            }
            self.settle_leap();
            if !is_second {
                self.read_rates(leaper, middle);
            }
        }
        leaper.halvings =
            if has_swerved { leaper.halvings + 1.0 } else { (leaper.halvings - 0.125).max(0.0) };
        Ok(middle)
    }

    /// Fires a critical reaction, unless the draw falls on one of the other rules, which it then gives.
    fn fire_critical(&mut self, leaper: &mut Leaper) -> Result<Option<usize>> {
        self.read_rates(leaper, self.now);
        for (rate, reaction) in leaper.rates.iter_mut().zip(&leaper.leap.reactions) {
            *rate = if reaction.is_critical { *rate } else { 0.0 };
        }
        if self.counts.is_none() {
            self.total_rate()?;
            leaper.rates.extend(self.other_rates());
        }
        let total: f64 = leaper.rates.iter().sum();
        if total == 0.0 {
            return Ok(None);
        }
        let chosen = locate(&leaper.rates, &mut (fraction(&mut self.rng) * total));
        let other = chosen.checked_sub(leaper.leap.reactions.len());
        if other.is_none() {
            self.fire_times(leaper, chosen, 1.0);
            self.settle_leap();
        }
        Ok(other)
    }

    /// To averages, the state changes in the `middle` of a leap.
    fn average_over_leap(&mut self, middle: f64) {
        if !self.plan.averages.is_empty() {
            let end = std::mem::replace(&mut self.now, middle);
            self.read_watched();
            self.now = end;
        }
        self.integrate(self.now);
    }
}
