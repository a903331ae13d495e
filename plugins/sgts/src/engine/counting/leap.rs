//! The reactions of a counted run, as leaps see them.

use anyhow::{Result, ensure};

use super::network::{Term, Terms};
use super::{Counts, LARGEST_COUNT};
use crate::engine::Engine;
use crate::engine::leap::room;
use crate::store::interval::Interval;
use crate::store::leap::Leap;

/// With more choices of matches than this in a channel, no leap is taken.
const MOST_COMBINATIONS: usize = 100_000;

/// A reaction, with what its rate is worked out from.
#[derive(Clone, Debug)]
pub struct Candidate {
    channel: usize,
    terms: Terms,
    reaction: usize,
}

impl Counts<'_> {
    pub fn rate(&self, candidate: &Candidate, time: f64) -> f64 {
        let (law, values) = (&self.network.laws[candidate.channel], &self.network.values);
        law.ways(&candidate.terms, values) * law.rate.eval(values, time)
    }

    /// Bounds on the rate over a span, if it reads the time.
    pub fn bounds(&self, candidate: &Candidate, span: [f64; 2]) -> Option<Interval> {
        let (law, values) = (&self.network.laws[candidate.channel], &self.network.values);
        law.is_timed.then(|| {
            let (Interval { low, high }, ways) =
                (law.rate.bounds(values, span), law.ways(&candidate.terms, values));
            Interval { low: ways * low, high: ways * high }
        })
    }

    /// The rates are then out of date, until [`Counts::recount`].
    pub fn fire(&mut self, candidate: &Candidate, times: f64) {
        let network = &mut self.network;
        let reaction = &mut network.reactions[candidate.reaction];
        reaction.fire(&mut network.values, times);
        self.events += times as u64;
        network.trouble = network.trouble.take().or_else(|| reaction.trouble.clone());
    }

    pub fn recount(&mut self) {
        self.network.recount();
    }

    /// Lists the reactions that can fire now, unless they are too many or one fails.
    pub fn gather(
        &mut self,
        now: f64,
        thresholds: &[f64],
        leap: &mut Leap,
        candidates: &mut Vec<Candidate>,
    ) -> Option<()> {
        let mut combinations = Vec::new();
        for (channel, law) in self.network.laws.clone().iter().enumerate() {
            let network = &self.network;
            if !law.is_timed && law.propensity(&network.values) == 0.0 {
                continue;
            }
            let is_present = |term: &Term| network.values[term.species as usize] > 0.0;
            network.combinations(channel, MOST_COMBINATIONS, is_present, &mut combinations)?;
            for &terms in &combinations {
                if law.ways(&terms, &self.network.values) == 0.0 {
                    continue;
                }
                let Some(reaction) = self.network.reaction(channel, &terms, &mut self.cataloguer)
                else {
                    // It is an error only if the reaction is ever drawn.
                    self.network.failure.take().is_none().then_some(())?;
                    continue;
                };
                let candidate = Candidate { channel, terms, reaction: reaction as usize };
                leap.add(
                    self.rate(&candidate, now),
                    self.network.reactions[candidate.reaction].changes(),
                );
                candidates.push(candidate);
            }
        }
        let (plan, values) = (self.network.plan, &self.network.values);
        leap.room.extend(plan.slots.iter().zip(values).map(|(own, &value)| {
            if own.thresholds.is_empty() {
                f64::INFINITY
            } else {
                room(value, &own.thresholds, thresholds)
            }
        }));
        for counter in &plan.counters {
            let slot = counter.slot as usize;
            leap.room[slot] = leap.room[slot].min(values[slot].abs());
        }
        leap.room.extend(&values[plan.slots.len()..]);
        Some(())
    }
}

#[cfg(test)]
impl Counts<'_> {
    /// For each of so many rules, the summed rates of its reactions.
    pub fn rates_of_rules(&mut self, rules: usize, now: f64) -> Vec<f64> {
        let (mut candidates, mut rates) = (Vec::new(), vec![0.0; rules]);
        let thresholds = vec![0.0; 1000];
        self.gather(now, &thresholds, &mut Leap::default(), &mut candidates).unwrap();
        for candidate in &candidates {
            rates[self.network.reactions[candidate.reaction].rule] += self.rate(candidate, now);
        }
        rates
    }
}

impl Engine<'_> {
    /// Whether the rates are valid, and the run still counts.
    pub(in crate::engine) fn prepare_counted_leap(&mut self) -> Result<bool> {
        self.take_stock()?;
        Ok(self.counts.is_some() && self.counted_rate()?.is_some())
    }

    pub(in crate::engine) fn end_counted_leap(&mut self) -> Result<()> {
        let (now, network) = (self.now, &mut self.counts().network);
        network.open_window(now);
        let largest = network.values[network.plan.slots.len()..].iter();
        let counters = network.plan.counters.iter().map(|it| &network.values[it.slot as usize]);
        ensure!(
            largest.chain(counters).all(|&count| count <= LARGEST_COUNT),
            "at time {now}, a number grows past {LARGEST_COUNT}, the most that can be counted"
        );
        self.take_stock()
    }
}
