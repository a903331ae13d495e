//! Gillespie's direct method on counts: the innermost loop.

use cosym_core::Rng;

use super::catalogue::Cataloguer;
use super::cost;
use super::network::{NO_REACTION, Network, Term, Terms};
use crate::engine::delay::exponential;
use crate::engine::thinning::MISSES_PER_WINDOW;
use crate::plan::species::Slot;
use crate::store::fraction;
use crate::store::propensities::Propensities;

/// How many choices of matches are tried, at the end of a run, to learn whether any can fire.
const DEADLOCK_ALLOWANCE: usize = 10_000;

/// Draws that follow each other with nothing else between them.
#[derive(Clone)]
pub struct Sprint {
    /// No draw is made at this time or later.
    horizon: f64,
    pub draws_left: u32,
    pub events: u64,
    /// The time of the last draw.
    pub now: f64,
    /// The time and the reaction of the last event, if there was one.
    pub last: (f64, u32),
    /// The time of the next draw, if that has been drawn.
    pub next: Option<f64>,
}

impl Sprint {
    /// One whose first draw is `now`.
    pub fn new(now: f64, horizon: f64, draws: u32) -> Sprint {
        Sprint { horizon, draws_left: draws, events: 0, now, last: (now, NO_REACTION), next: None }
    }

    #[inline(always)]
    pub fn note_event(&mut self, reaction: u32) {
        self.events += 1;
        self.last = (self.now, reaction);
    }

    /// After a draw: moves on to the next at this `rate`, unless the sprint is over.
    #[inline(always)]
    pub fn goes_on(&mut self, rate: f64, rng: &mut Rng) -> bool {
        self.draws_left -= 1;
        if self.draws_left == 0 || !(rate > 0.0 && rate < f64::INFINITY) {
            return false;
        }
        let next = self.now + exponential(rng) / rate;
        if next >= self.horizon {
            self.next = Some(next);
            return false;
        }
        self.now = next;
        true
    }
}

impl Network<'_> {
    /// Makes the draws of a sprint, up to one that needs attention.
    pub fn sprint(&mut self, sprint: &mut Sprint, rng: &mut Rng, cataloguer: &mut Cataloguer) {
        self.needs_attention = false;
        if sprint.draws_left > 1 && self.sprint_densely(sprint, rng) {
            return;
        }
        loop {
            if let Some(reaction) = self.draw(sprint.now, rng, cataloguer) {
                self.fire(reaction);
                sprint.note_event(reaction);
            }
            if self.needs_attention {
                sprint.draws_left -= 1;
                return;
            } else if !sprint.goes_on(self.propensities.total(), rng) {
                return;
            }
        }
    }

    #[inline(always)]
    fn draw(&mut self, now: f64, rng: &mut Rng, cataloguer: &mut Cataloguer) -> Option<u32> {
        let channel = self.propensities.find(fraction(rng))?;
        if let Some(flat) = &self.flat {
            return Some(flat.reactions[channel]);
        }
        let only = self.only_reactions[channel];
        if only != NO_REACTION {
            return Some(only);
        }
        let is_kept =
            !self.laws[channel].is_timed || self.survives_thinning(channel, now, fraction(rng));
        let terms = if is_kept { self.draw_terms(channel, rng) } else { None };
        let reaction = terms.and_then(|terms| self.reaction(channel, &terms, cataloguer));
        self.cost += if reaction.is_none() { cost::OF_REJECTION } else { 0 };
        reaction
    }

    /// Matches in different components. Where the rate leaves out the others, it draws until it has such.
    #[inline(always)]
    fn draw_terms(&mut self, channel: usize, rng: &mut Rng) -> Option<Terms> {
        let law = &self.laws[channel];
        let (tallies, reactants, is_exact) = (law.tallies, law.reactants, law.overlap.is_some());
        'afresh: loop {
            let mut terms = [Term::ABSENT; _];
            for at in 0..reactants {
                let term = self.draw_term(tallies[at], fraction(rng))?;
                let taken =
                    terms[..at].iter().filter(|it: &&Term| it.species == term.species).count();
                if taken > 0 && fraction(rng) * self.values[term.species as usize] < taken as f64 {
                    is_exact.then_some(())?;
                    self.cost += cost::OF_REJECTION;
                    continue 'afresh;
                }
                terms[at] = term;
            }
            return Some(terms);
        }
    }

    /// Only rounding can leave none.
    #[inline(always)]
    fn draw_term(&mut self, tally: Slot, fraction: f64) -> Option<Term> {
        let (terms, mut rest) =
            (&self.terms[tally as usize], fraction * self.values[tally as usize]);
        let place = terms.iter().position(|term| {
            rest -= self.values[term.species as usize] * term.weight;
            rest < 0.0
        })?;
        self.cost += place as u64;
        Some(terms[place])
    }

    #[inline(never)]
    fn survives_thinning(&mut self, channel: usize, now: f64, fraction: f64) -> bool {
        let law = &self.laws[channel];
        let rate = law.rate.eval(&self.values, now);
        let is_kept = fraction * law.propensity(&self.values) < rate * law.candidates(&self.values);
        self.window.misses = if is_kept { 0 } else { self.window.misses + 1 };
        // A window that opens here shows a rate that has turned invalid.
        if self.window.misses >= MISSES_PER_WINDOW || !(0.0..f64::INFINITY).contains(&rate) {
            self.window.span[1] = now;
            self.needs_attention = true;
        }
        is_kept
    }

    #[inline(always)]
    fn fire(&mut self, number: u32) {
        let reaction = &mut self.reactions[number as usize];
        let (stale, only_adds) = (reaction.stale, reaction.only_adds);
        reaction.fire(&mut self.values, 1.0);
        if !only_adds {
            self.finish_firing(number);
        }
        let stale = if self.flat.is_some() { Propensities::ALL } else { stale };
        self.propensities.update(stale, &self.values);
    }

    #[inline(never)]
    fn finish_firing(&mut self, number: u32) {
        let reaction = &self.reactions[number as usize];
        for &tally in &reaction.tallies {
            self.values[tally as usize] = self.sum(tally);
            // What observables cost must not change the run.
            let is_drawn_from = !self.plan.slots[tally as usize].channels.is_empty();
            self.cost += if is_drawn_from { self.terms[tally as usize].len() as u64 } else { 0 };
        }
        for &channel in &reaction.laws {
            Network::update_law(&self.laws[channel as usize], self.window.span, &mut self.values);
        }
        self.needs_attention |= reaction.is_watched;
        if reaction.trouble.is_some() {
            self.trouble = reaction.trouble.clone();
            (self.needs_attention, self.has_news) = (true, true);
        }
    }

    /// Whether any reaction may fire from `time` on. A channel may have a rate, and yet reject all its draws.
    pub fn may_fire(&mut self, time: f64, cataloguer: &mut Cataloguer) -> bool {
        let mut combinations = Vec::new();
        self.laws.clone().iter().enumerate().any(|(channel, law)| {
            let is_present = |term: &Term| self.values[term.species as usize] > 0.0;
            law.candidates(&self.values) > 0.0
                && law.rate.bounds(&self.values, [time, f64::INFINITY]).high > 0.0
                && (self
                    .combinations(channel, DEADLOCK_ALLOWANCE, is_present, &mut combinations)
                    .is_none()
                    || combinations.iter().any(|terms| {
                        law.ways(terms, &self.values) > 0.0
                            && (self.reaction(channel, terms, cataloguer).is_some()
                                || self.failure.is_some())
                    }))
        })
    }
}
