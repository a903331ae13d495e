//! Better solutions, from above, for when there is no time to prove the best.
//!
//! It keeps all but a few faults of a solution, and asks a solver of its own to explain the rest
//! with fewer, or else with others.

use std::time::{Duration, Instant};

use cosym_core::{Rng, Seed};
use itertools::Itertools;
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::encode::{Encoding, Solution};
use crate::formula::{FALSE, Literal};
use crate::sat::{Sat, Verdict};
use crate::totalizer::Totalizer;

const CONFLICTS_PER_MOVE: u64 = 500;

/// Counting further than this would take too many clauses.
const MOST_COUNTED: usize = 128;

/// How long past the deadline it may work on the solution that is shown.
const GRACE: Duration = Duration::from_millis(250);

pub struct Improver<'a> {
    encoding: &'a Encoding<'a>,
    deadline: Instant,
    rng: Rng,
    /// Clauses that the solver has yet to get.
    forbidden: Vec<Vec<Literal>>,
    /// Made on first use, which most searches never come to.
    solver: Option<(Sat, Totalizer)>,
}

impl<'a> Improver<'a> {
    pub fn new(encoding: &'a Encoding, deadline: Instant, seed: Seed) -> Improver<'a> {
        Improver { encoding, deadline, rng: seed.rng(), forbidden: Vec::new(), solver: None }
    }

    /// The literals that it has propagated.
    pub fn work(&self) -> u64 {
        self.solver.as_ref().map_or(0, |(sat, _)| sat.propagations())
    }

    pub fn forbid(&mut self, clause: Vec<Literal>) {
        self.forbidden.push(clause);
    }

    /// Moves on from `best` until its solver has done `work` propagations in all.
    pub fn improve(&mut self, best: Option<Solution>, work: u64) -> Option<Solution> {
        let mut best = best.or_else(|| self.first())?;
        while self.solver().0.propagations() < work && Instant::now() < self.deadline {
            let mut paid = self.paid(&best);
            if !(1..=MOST_COUNTED).contains(&paid.len()) {
                break;
            }
            paid.shuffle(&mut self.rng);
            let freed = self.rng.random_range(1..=paid.len().min(4));
            // One fault can only be swapped for another, which opens new ways to merge.
            let most = if freed > 1 { paid.len() - 1 } else { paid.len() };
            let (sat, totalizer) = self.solver();
            let bound = totalizer.more_than(most, sat).map(|literal| -literal);
            let assumed = bound.into_iter().chain([-paid[0]]).chain(paid[freed..].iter().copied());
            if let Ok(found) = self.solve(assumed) {
                best = if found.cost <= best.cost { found } else { best };
            }
        }
        Some(best)
    }

    /// The last word when time is up: `best`, or any solution, less the faults that it can spare.
    pub fn polish(&mut self, best: Option<Solution>) -> Option<Solution> {
        let mut best = best.or_else(|| self.first())?;
        for spare in self.paid(&best) {
            let kept =
                self.paid(&best).into_iter().filter(|&literal| literal != spare).collect_vec();
            let all = self.encoding.suspects.iter().map(|suspect| suspect.soft_literal());
            if Instant::now() > self.deadline + GRACE {
                break;
            } else if let Ok(found) = self.solve(all.filter(|l| !kept.contains(l)).map(|l| -l)) {
                best = found;
            }
        }
        Some(best)
    }

    /// Any solution. Blaming the components whose outputs are seen is often enough, and otherwise
    /// it frees those of each core until the rest can work.
    fn first(&mut self) -> Option<Solution> {
        let hidden = self.encoding.suspects.iter().filter(|suspect| !suspect.is_seen);
        let mut unpaid = hidden.map(|suspect| -suspect.soft_literal()).collect_vec();
        loop {
            let count = unpaid.len();
            match self.solve(unpaid.iter().copied()) {
                Ok(found) => return Some(found),
                Err(_) if count == 0 => return None,
                Err(Verdict::Unsatisfiable) => unpaid.retain(|&l| !self.solver().0.is_in_core(l)),
                Err(_) => {}
            }
            if unpaid.len() == count || Instant::now() > self.deadline + GRACE {
                unpaid.clear();
            }
        }
    }

    fn paid(&self, solution: &Solution) -> Vec<Literal> {
        let suspects = self.encoding.suspects.iter().zip(&solution.modes);
        let paid = suspects
            .filter(|(suspect, mode)| (**mode == 0) == (suspect.soft_literal() == suspect.mode[0]));
        paid.map(|(suspect, _)| suspect.soft_literal()).collect()
    }

    fn solve(&mut self, assumed: impl Iterator<Item = Literal>) -> Result<Solution, Verdict> {
        let encoding = self.encoding;
        let (sat, _) = self.solver();
        match sat.solve(assumed, CONFLICTS_PER_MOVE) {
            Verdict::Satisfiable => Ok(encoding.solution(|literal| sat.is_true(literal))),
            verdict => Err(verdict),
        }
    }

    fn solver(&mut self) -> &mut (Sat, Totalizer) {
        let solver = self.solver.get_or_insert_with(|| {
            let soft = self.encoding.suspects.iter().map(|suspect| suspect.soft_literal());
            let totalizer = Totalizer::new(&soft.chain([FALSE]).collect_vec());
            (Sat::new(&self.encoding.formula, None), totalizer)
        });
        self.forbidden.drain(..).for_each(|clause| solver.0.add(&clause));
        solver
    }
}
