//! Lower bounds by the core-guided OLL algorithm (Morgado, Dodaro and Marques-Silva, 2014).
//!
//! A *core* is a set of soft literals that cannot all be false. One of them must be paid for, which
//! raises the lower bound. They are then replaced by a *sum*: the soft literal "more than one is true".

mod choice;

use cosym_core::{Rng, Seed};
use itertools::Itertools;

use crate::budget::Budget;
use crate::encode::{Encoding, Solution};
use crate::formula::Literal;
use crate::sat::{Effort, Sat, Verdict};
use crate::totalizer::Totalizer;

/// The solver comes up for air after this many conflicts.
pub const CONFLICTS_PER_STEP: u64 = 700;

/// How much work goes into each core. Each core that has a sum in it makes the next about three
/// times as hard to find, and the smaller the early ones are, the later that sets in.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Care {
    /// It is taken as the solver gives it.
    Hasty,
    /// It is shrunk.
    Shrinking,
    /// It is the best of several that have been shrunk.
    Choosy,
}

pub enum Step {
    /// A solution, which is the cheapest if it costs [`Cores::least_cost`].
    Found(Solution),
    /// There is no solution.
    Exhausted,
    Going,
}

/// A literal that costs its price if it is true.
#[derive(Clone, Copy)]
struct SoftLiteral {
    literal: Literal,
    /// What is left of its price.
    price: u64,
    /// If it is "more than `count` of a totalizer's inputs": the totalizer and the count.
    counts: Option<(usize, usize)>,
    /// The suspects and the sums beneath it, each as often as it occurs.
    suspects: f64,
    sums: f64,
}

pub struct Cores<'a> {
    pub sat: Sat<'a>,
    pub care: Care,
    /// No solution is cheaper.
    pub least_cost: u64,
    encoding: &'a Encoding<'a>,
    budget: Budget<'a>,
    /// The suspects' own, and then the sums.
    soft: Vec<SoftLiteral>,
    /// Each with what its sums are like.
    totalizers: Vec<(Totalizer, SoftLiteral)>,
    /// Counts to be made soft once the cores that share no literal have run out.
    postponed: Vec<(usize, usize)>,
    /// Cheaper literals wait, as the cores of dear ones raise the bound most.
    threshold: u64,
    /// Cores that have been found but not chosen.
    pool: Vec<Vec<usize>>,
    /// The solver's conflicts when it began to look for the next core.
    conflicts_at_start: u64,
    rng: Rng,
}

impl<'a> Cores<'a> {
    /// `sat` has the clauses of `encoding`.
    pub fn new(encoding: &'a Encoding, sat: Sat<'a>, care: Care, budget: Budget<'a>) -> Cores<'a> {
        let soft = encoding.suspects.iter().map(|suspect| SoftLiteral {
            literal: suspect.soft_literal(),
            price: suspect.price(),
            counts: None,
            suspects: 1.0,
            sums: 0.0,
        });
        let mut cores = Cores {
            conflicts_at_start: sat.conflicts(),
            sat,
            care,
            least_cost: 0,
            encoding,
            budget,
            soft: soft.collect(),
            totalizers: Vec::new(),
            postponed: Vec::new(),
            threshold: u64::MAX,
            pool: Vec::new(),
            rng: Seed(0).rng(),
        };
        cores.lower_threshold();
        cores
    }

    /// Makes the fault of this suspect free of charge.
    pub fn exempt(&mut self, suspect: usize) {
        self.soft[suspect].price = 0;
    }

    /// How many cores have been paid for.
    pub fn count(&self) -> u64 {
        self.totalizers.len() as u64
    }

    /// Looks for the next core, for a short while.
    pub fn step(&mut self) -> Step {
        let mut active = self.soft.iter().positions(|it| it.price >= self.threshold).collect_vec();
        // Small sums come before large ones, and so are preferred in cores.
        let first_sum = active.partition_point(|&at| at < self.encoding.suspects.len());
        active[first_sum..]
            .sort_by(|&a, &b| self.soft[a].suspects.total_cmp(&self.soft[b].suspects));
        let work = self.budget.work();
        let step = match self.solve(&active, Effort::conflicts(CONFLICTS_PER_STEP)) {
            Verdict::Unknown => return Step::Going,
            Verdict::Satisfiable => {
                let solution = self.encoding.solution(|literal| self.sat.is_true(literal));
                if self.postponed.is_empty() {
                    self.lower_threshold()
                } else {
                    self.price_postponed()
                }
                Step::Found(solution)
            }
            Verdict::Unsatisfiable if self.sat.core().is_empty() => Step::Exhausted,
            Verdict::Unsatisfiable => {
                let core = self.good_core(&active, work);
                self.pay_for(&core);
                Step::Going
            }
        };
        self.conflicts_at_start = self.sat.conflicts();
        step
    }

    /// If no solution below `cost` can pay for any more, says so in clauses, which the solver can
    /// simplify as it cannot assumptions. Only such solutions are then left. Says whether it did.
    pub fn harden(&mut self, cost: u64) -> bool {
        let slack = cost.saturating_sub(self.least_cost);
        let waiting = self.postponed.iter().map(|&(number, _)| &self.totalizers[number].1);
        if self.soft.iter().chain(waiting).any(|soft| (1..slack).contains(&soft.price)) {
            return false;
        }
        self.price_postponed();
        for soft in self.soft.iter_mut().filter(|soft| soft.price > 0) {
            self.sat.add(&[-soft.literal]);
            soft.price = 0;
        }
        self.sat.eliminate(self.encoding.last_mode_variable + 1..=self.sat.variables());
        true
    }

    /// Lets in the dearest literal that is waiting, and those of a like price.
    fn lower_threshold(&mut self) {
        let waiting = self.soft.iter().map(|soft| soft.price).filter(|&it| it < self.threshold);
        self.threshold = (waiting.max().unwrap_or(0) / 2).max(1);
    }

    /// Solves with these soft literals false.
    fn solve(&mut self, unpaid: &[usize], effort: Effort) -> Verdict {
        self.sat.solve(&unpaid.iter().map(|&at| -self.soft[at].literal).collect_vec(), effort)
    }

    /// Those of `unpaid` that the last proof needed.
    fn core(&self, unpaid: &[usize]) -> Vec<usize> {
        let mut is_needed = vec![false; 1 + self.sat.variables() as usize];
        self.sat
            .core()
            .iter()
            .for_each(|literal| is_needed[literal.unsigned_abs() as usize] = true);
        let variable = |at: usize| self.soft[at].literal.unsigned_abs() as usize;
        unpaid.iter().copied().filter(|&at| is_needed[variable(at)]).collect()
    }

    fn pay_for(&mut self, core: &[usize]) {
        let price = core.iter().map(|&at| self.soft[at].price).min().unwrap_or(0);
        self.least_cost += price;
        let mut sum = SoftLiteral { literal: 0, price, counts: None, suspects: 0.0, sums: 1.0 };
        for &at in core {
            let soft = &mut self.soft[at];
            soft.price -= price;
            sum.suspects += soft.suspects;
            sum.sums += soft.sums;
            self.postponed.extend(soft.counts.take().map(|(number, count)| (number, count + 1)));
        }
        let literals = core.iter().map(|&at| self.soft[at].literal).collect_vec();
        self.sat.add(&literals);
        if !literals.is_empty() {
            self.postponed.push((self.totalizers.len(), 1));
            self.totalizers.push((Totalizer::new(&literals), sum));
        }
    }

    fn price_postponed(&mut self) {
        for (number, count) in self.postponed.drain(..) {
            let (totalizer, sum) = &mut self.totalizers[number];
            if let Some(literal) = totalizer.more_than(count, &mut self.sat) {
                self.soft.push(SoftLiteral { literal, counts: Some((number, count)), ..*sum });
            }
        }
    }
}
