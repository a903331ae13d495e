//! The cheapest solution, from below: the core-guided OLL algorithm.
//!
//! A *core* is a set of soft literals that cannot all be false. One of them must be paid for, which
//! raises the lower bound. They are then replaced by the soft literal "more than one is true".

use std::time::Instant;

use cosym_core::Seed;
use itertools::Itertools;

use crate::encode::{Encoding, Solution};
use crate::formula::Literal;
use crate::improve::Improver;
use crate::sat::{Limits, Sat, Verdict};
use crate::totalizer::Totalizer;

/// The solver comes up for air after this many conflicts.
const CONFLICTS_PER_CALL: u64 = 500;

/// A search that has propagated fewer literals than this may well end without help from above.
const SHORT_SEARCH: u64 = 1_000_000;

/// The share of the work that goes into better upper bounds, in case time runs out.
const IMPROVING_SHARE: f64 = 0.25;

pub enum Outcome {
    Best(Solution),
    NoMore,
    OutOfPatience,
    OutOfTime { best: Option<Solution>, least_cost: u64 },
}

/// A literal that costs its price if it is true.
struct SoftLiteral {
    literal: Literal,
    /// What is left of its price.
    price: u64,
    /// If it is "more than `count` of a totalizer's inputs": the totalizer and the count.
    counts: Option<(usize, usize)>,
}

pub struct Search<'a> {
    encoding: &'a Encoding<'a>,
    sat: Sat,
    limits: Limits,
    soft: Vec<SoftLiteral>,
    /// Each with the price of every further true input.
    totalizers: Vec<(Totalizer, u64)>,
    /// Counts to be made soft once the cores that share no literal have run out.
    postponed: Vec<(usize, usize)>,
    least_cost: u64,
    best: Option<Solution>,
    improver: Improver<'a>,
}

impl<'a> Search<'a> {
    pub fn new(encoding: &'a Encoding, limits: Limits, seed: Seed) -> Search<'a> {
        let soft = encoding.suspects.iter().map(|s| SoftLiteral {
            literal: s.soft_literal(),
            price: s.price(),
            counts: None,
        });
        Search {
            encoding,
            sat: Sat::new(&encoding.formula, Some(limits.deadline)),
            limits,
            soft: soft.collect(),
            totalizers: Vec::new(),
            postponed: Vec::new(),
            least_cost: 0,
            best: None,
            improver: Improver::new(encoding, limits.deadline, seed),
        }
    }

    /// The literals that it has propagated, from below and from above.
    pub fn work(&self) -> u64 {
        self.sat.propagations() + self.improver.work()
    }

    /// Rules out `solution`, and every other that has all its faults.
    pub fn forbid(&mut self, solution: &Solution) {
        let faulty =
            self.encoding.suspects.iter().zip(&solution.modes).filter(|(_, mode)| **mode > 0);
        let clause = faulty.map(|(suspect, &mode)| -suspect.mode[mode]).collect_vec();
        self.sat.add(&clause);
        self.improver.forbid(clause);
    }

    pub fn next_best(&mut self) -> Outcome {
        // Dear literals go first: their cores raise the bound most.
        let mut threshold = self.next_threshold(u64::MAX).unwrap_or(1);
        loop {
            if let Some(best) = self.best.take_if(|best| best.cost <= self.least_cost) {
                return Outcome::Best(best);
            } else if Instant::now() > self.limits.deadline {
                let best = self.improver.polish(self.best.take());
                return Outcome::OutOfTime { best, least_cost: self.least_cost };
            } else if self.limits.propagations.is_some_and(|most| self.sat.propagations() > most) {
                return Outcome::OutOfPatience;
            }
            let active = self.soft.iter().positions(|soft| soft.price >= threshold).collect_vec();
            match self.solve(&active) {
                Verdict::Satisfiable if self.postponed.is_empty() => {
                    threshold = self.next_threshold(threshold).unwrap_or(1);
                }
                Verdict::Satisfiable => self.price_postponed(),
                Verdict::Unsatisfiable => match self.core(active) {
                    core if core.is_empty() => return Outcome::NoMore,
                    core => self.pay_for(&core),
                },
                Verdict::Unknown if self.sat.propagations() > SHORT_SEARCH => {
                    let work = (self.sat.propagations() as f64 * IMPROVING_SHARE) as u64;
                    self.best = self.improver.improve(self.best.take(), work);
                }
                Verdict::Unknown => {}
            }
        }
    }

    /// A threshold that lets in the dearest literal below `above`, and those of a like price.
    fn next_threshold(&self, above: u64) -> Option<u64> {
        let dearest = self.soft.iter().map(|soft| soft.price).filter(|&price| price < above).max();
        dearest.map(|price| (price / 2).max(1))
    }

    /// Solves with these soft literals false, and keeps any better solution.
    fn solve(&mut self, unpaid: &[usize]) -> Verdict {
        let verdict =
            self.sat.solve(unpaid.iter().map(|&at| -self.soft[at].literal), CONFLICTS_PER_CALL);
        if verdict == Verdict::Satisfiable {
            let solution = self.encoding.solution(|literal| self.sat.is_true(literal));
            if self.best.as_ref().is_none_or(|best| solution.cost < best.cost) {
                self.best = Some(solution);
            }
        }
        verdict
    }

    /// Those of `assumed` that the last proof needed. Shrinking them further costs more than it gains.
    fn core(&self, mut assumed: Vec<usize>) -> Vec<usize> {
        assumed.retain(|&at| self.sat.is_in_core(-self.soft[at].literal));
        assumed
    }

    fn pay_for(&mut self, core: &[usize]) {
        let price = core.iter().map(|&at| self.soft[at].price).min().unwrap_or(0);
        self.least_cost += price;
        for &at in core {
            let soft = &mut self.soft[at];
            soft.price -= price;
            self.postponed
                .extend(soft.counts.take().map(|(totalizer, count)| (totalizer, count + 1)));
        }
        let literals = core.iter().map(|&at| self.soft[at].literal).collect_vec();
        self.sat.add(&literals);
        self.postponed.push((self.totalizers.len(), 1));
        self.totalizers.push((Totalizer::new(&literals), price));
    }

    fn price_postponed(&mut self) {
        for (number, count) in self.postponed.drain(..) {
            let (totalizer, price) = &mut self.totalizers[number];
            if let Some(literal) = totalizer.more_than(count, &mut self.sat) {
                self.soft.push(SoftLiteral {
                    literal,
                    price: *price,
                    counts: Some((number, count)),
                });
            }
        }
    }
}
