//! Solutions from above: a first one, a minimal one, and better ones for when there is no time to
//! prove the best.

use cosym_core::{Rng, Seed};
use itertools::Itertools;
use rand::RngExt;

use crate::budget::Budget;
use crate::cores::{CONFLICTS_PER_STEP, Care, Cores, Step};
use crate::encode::{Encoding, Solution};
use crate::formula::Literal;
use crate::sat::{Effort, Sat, Verdict};

/// A move explains anew what up to so many faults do, within so many conflicts.
const MOST_MOVED: usize = 8;
const CONFLICTS_PER_MOVE: u64 = 300;

/// If blaming the observed components is enough, it takes hardly any conflicts.
const CONFLICTS_FOR_BLAME: u64 = 10;

/// A solution with the `assumed` literals true, if one is found with this effort.
fn solve(
    sat: &mut Sat,
    encoding: &Encoding,
    assumed: &[Literal],
    effort: Effort,
) -> Option<Solution> {
    let is_found = sat.solve(assumed, effort) == Verdict::Satisfiable;
    is_found.then(|| encoding.solution(|literal| sat.is_true(literal)))
}

/// The suspects that `solution` pays for.
fn paid(encoding: &Encoding, solution: &Solution) -> Vec<usize> {
    let suspects = encoding.suspects.iter().zip(&solution.modes);
    suspects.positions(|(it, &mode)| (mode == 0) == (it.soft_literal() == it.mode[0])).collect()
}

/// A solution in which only components fail whose outputs are seen. Often none is cheaper.
pub fn blame_seen(sat: &mut Sat, encoding: &Encoding) -> Option<Solution> {
    let hidden = encoding.suspects.iter().filter(|suspect| !suspect.is_seen);
    let unpaid = hidden.map(|suspect| -suspect.soft_literal()).collect_vec();
    solve(sat, encoding, &unpaid, Effort::conflicts(CONFLICTS_FOR_BLAME))
}

/// A solution that pays for some of what `solution` does, and for nothing that it can spare.
pub fn minimal(sat: &mut Sat, encoding: &Encoding, solution: &Solution) -> Option<Solution> {
    let paid = paid(encoding, solution);
    let unpaid = encoding.suspects.iter().map(|suspect| -suspect.soft_literal()).enumerate();
    let (preferred, assumed): (Vec<_>, Vec<_>) = unpaid.partition_map(|(at, literal)| {
        if paid.binary_search(&at).is_ok() {
            itertools::Either::Left(literal)
        } else {
            itertools::Either::Right(literal)
        }
    });
    let effort = Effort { preferred: &preferred, ..Effort::conflicts(CONFLICTS_PER_STEP) };
    solve(sat, encoding, &assumed, effort)
}

/// The last word when time is up: `best`, or any solution, less the faults that it can spare.
pub fn last_resort(
    encoding: &Encoding,
    best: Option<Solution>,
    budget: Budget,
) -> Option<Solution> {
    let sat = &mut Sat::new(&encoding.formula, budget);
    let best = best.or_else(|| solve(sat, encoding, &[], Effort::conflicts(CONFLICTS_PER_STEP)))?;
    minimal(sat, encoding, &best).or(Some(best))
}

/// Large neighbourhood search: all but a few faults of a solution are free of charge, and the rest
/// is solved anew.
pub struct Improver<'a> {
    encoding: &'a Encoding<'a>,
    /// Each move starts from a copy of this.
    sat: Sat<'a>,
    budget: Budget<'a>,
    work: u64,
    rng: Rng,
}

impl<'a> Improver<'a> {
    pub fn new(encoding: &'a Encoding, sat: Sat<'a>, budget: Budget<'a>, seed: Seed) -> Self {
        Improver { encoding, sat, budget, work: 0, rng: seed.rng() }
    }

    /// Moves on from `best` until it has done so much `work` in all.
    pub fn improve(&mut self, mut best: Solution, work: u64) -> Solution {
        while self.work < work && best.cost > 0 && !self.budget.is_spent() {
            let before = self.budget.work();
            best = self.neighbour(&best).filter(|it| it.cost <= best.cost).unwrap_or(best);
            self.budget.spend(self.sat.variables() as u64);
            self.work += self.budget.work() - before;
        }
        best
    }

    fn neighbour(&mut self, solution: &Solution) -> Option<Solution> {
        // Suspects that are near in the list are near in the system.
        let mut paid = paid(self.encoding, solution);
        let count = paid.len();
        paid.rotate_left(self.rng.random_range(0..count));
        let moved = self.rng.random_range(1..=count.min(MOST_MOVED));
        let mut cores = Cores::new(self.encoding, self.sat.clone(), Care::Hasty, self.budget);
        let price = |&at: &usize| self.encoding.suspects[at].price();
        let free: u64 = paid[moved..].iter().map(price).sum();
        paid[moved..].iter().for_each(|&at| cores.exempt(at));
        // Without this fault it must find another way, which may open new ways to merge faults.
        cores.sat.add(&[-self.encoding.suspects[paid[0]].soft_literal()]);
        while cores.sat.conflicts() < CONFLICTS_PER_MOVE && free + cores.least_cost <= solution.cost
        {
            match cores.step() {
                Step::Found(found) if found.cost <= free + cores.least_cost => return Some(found),
                Step::Exhausted => break,
                _ => {}
            }
        }
        None
    }
}
