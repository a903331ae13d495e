//! Bounded variable elimination (Eén and Biere, 2005): a variable gives way to its resolvents, if
//! those are no more than its clauses. That takes out most wires inside a region without fan-out.

use super::Sat;
use super::clauses::{ClauseRef, Lit};
use crate::formula::Literal;

const ROUNDS: usize = 3;
const LONGEST_RESOLVENT: usize = 16;

/// A variable with more pairs of clauses than this is not tried.
const MOST_PAIRS: usize = 200;

/// Each clause takes about as long as so many propagations.
const WORK_PER_CLAUSE: u64 = 10;

/// Sorted clauses, with those that have each literal. One that is gone is empty.
struct Occurrences {
    clauses: Vec<Vec<Lit>>,
    of: Vec<Vec<usize>>,
}

impl Sat<'_> {
    /// Eliminates those of the `variables` that it pays to. Their values then mean nothing, and no
    /// later clause or assumption may have them.
    pub fn eliminate(&mut self, variables: impl Iterator<Item = Literal>) {
        self.backtrack(0);
        self.is_refuted = self.is_refuted || self.propagate().is_some();
        if self.is_refuted {
            return;
        }
        self.clauses.reduce(&self.values);
        let (learnt, given): (Vec<_>, Vec<_>) =
            self.clauses.take_all().into_iter().partition(|(_, glue)| glue.is_some());
        self.budget.spend(WORK_PER_CLAUSE * given.len() as u64);
        let mut formula =
            Occurrences { clauses: Vec::new(), of: vec![Vec::new(); self.values.len()] };
        given.into_iter().for_each(|(clause, _)| formula.add(clause));
        let mut left: Vec<Lit> =
            variables.map(Lit::new).filter(|&lit| self.value(lit) == 0).collect();
        for _ in 0..ROUNDS {
            left.sort_by_key(|&lit| formula.pairs(lit));
            left.retain(|&lit| {
                let is_gone = formula.eliminate(lit);
                if is_gone {
                    // With a value for good, it is never decided.
                    self.assign(lit, ClauseRef::NONE);
                }
                !is_gone
            });
        }
        for (clause, glue) in learnt {
            if clause.iter().all(|&lit| self.value(lit) == 0) {
                self.clauses.add(&clause, glue);
            }
        }
        for clause in formula.clauses.iter().filter(|clause| !clause.is_empty()) {
            self.add(&clause.iter().map(|lit| lit.literal()).collect::<Vec<_>>());
        }
    }
}

impl Occurrences {
    fn add(&mut self, mut clause: Vec<Lit>) {
        clause.sort_unstable();
        clause.iter().for_each(|lit| self.of[lit.index()].push(self.clauses.len()));
        self.clauses.push(clause);
    }

    fn pairs(&self, lit: Lit) -> usize {
        self.of[lit.index()].len() * self.of[(!lit).index()].len()
    }

    /// Says whether it has eliminated the variable of `pivot`.
    fn eliminate(&mut self, pivot: Lit) -> bool {
        for lit in [pivot, !pivot] {
            self.of[lit.index()].retain(|&clause| !self.clauses[clause].is_empty());
        }
        let Some(resolvents) = self.resolvents(pivot) else { return false };
        for lit in [pivot, !pivot] {
            self.of[lit.index()].drain(..).for_each(|clause| self.clauses[clause] = Vec::new());
        }
        resolvents.into_iter().for_each(|clause| self.add(clause));
        true
    }

    /// `None` if they are too many or too long, or if one is empty.
    fn resolvents(&self, pivot: Lit) -> Option<Vec<Vec<Lit>>> {
        if self.pairs(pivot) > MOST_PAIRS {
            return None;
        }
        let (with, against) = (&self.of[pivot.index()], &self.of[(!pivot).index()]);
        let (mut resolvents, mut merged) = (Vec::<Vec<Lit>>::new(), Vec::new());
        let is_subset = |small: &[Lit], large: &[Lit]| small.iter().all(|lit| large.contains(lit));
        for (&first, &second) in itertools::iproduct!(with, against) {
            merged.clear();
            merged.extend(itertools::merge(&self.clauses[first], &self.clauses[second]));
            merged.retain(|lit: &Lit| lit.variable() != pivot.variable());
            merged.dedup();
            if merged.windows(2).any(|pair| pair[0] == !pair[1])
                || resolvents.iter().any(|other| is_subset(other, &merged))
            {
                continue;
            }
            resolvents.retain(|other| !is_subset(&merged, other));
            resolvents.push(merged.clone());
            if resolvents.len() > with.len() + against.len()
                || !(1..=LONGEST_RESOLVENT).contains(&merged.len())
            {
                return None;
            }
        }
        Some(resolvents)
    }
}
