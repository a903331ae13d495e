//! A SAT solver for many short calls under thousands of assumptions.
//!
//! It is a conflict-driven solver after MiniSat and Glucose, in which all assumptions share one
//! decision level (Hickey and Bacchus, 2019). So a restart keeps what they imply, and they do not
//! count towards a clause's glue. A solver can be cloned, and its work is counted.

mod clauses;
mod elimination;
mod learning;
mod order;

use crate::budget::Budget;
use crate::formula::{Formula, Literal};
use clauses::{ClauseRef, Clauses, Lit, Watch};
use order::Order;

/// The decision level of the assumptions.
const ASSUMED: u32 = 1;

const CONFLICTS_PER_CLOCK_READING: u64 = 128;

/// The search restarts when the recent glue is this far above the long-run mean.
const RESTART_MARGIN: f64 = 1.1;
const RECENT_CONFLICTS: f64 = 32.0;
const LONG_RUN_CONFLICTS: f64 = 4096.0;

const FEWEST_CONFLICTS_PER_RESTART: u64 = 20;

/// Learnt clauses are thinned after so many conflicts, and each time after a few more.
const FIRST_REDUCTION: u64 = 2000;
const REDUCTION_GROWTH: u64 = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Satisfiable,
    Unsatisfiable,
    Unknown,
}

/// Why and when a variable got its value.
#[derive(Clone, Copy)]
struct Origin {
    level: u32,
    reason: ClauseRef,
}

/// When a call gives up, and what it tries first.
#[derive(Clone, Copy)]
pub struct Effort<'a> {
    pub conflicts: u64,
    /// So many decisions in a row without a conflict end a call that is only after a refutation.
    pub calm_decisions: u64,
    /// These are decided before all else. So no solution has more of them true, beside those that
    /// are true in the one that is found.
    pub preferred: &'a [Literal],
}

impl Effort<'_> {
    pub const fn conflicts(conflicts: u64) -> Self {
        Effort { conflicts, calm_decisions: u64::MAX, preferred: &[] }
    }
}

#[derive(Clone)]
pub struct Sat<'a> {
    clauses: Clauses,
    /// For each literal: 1 if it is true, -1 if it is false, and else 0.
    values: Vec<i8>,
    origins: Vec<Origin>,
    /// The literal of each variable that is tried first: the one that was true last.
    phases: Vec<Lit>,
    order: Order,
    trail: Vec<Lit>,
    /// Where each decision level starts in the trail.
    level_starts: Vec<usize>,
    /// How much of the trail has been propagated.
    propagated: usize,
    is_refuted: bool,
    analysis: learning::Analysis,
    core: Vec<Literal>,
    conflicts: u64,
    reductions: u64,
    next_reduction: u64,
    recent_glue: f64,
    mean_glue: f64,
    /// Each literal that is propagated is one unit of work.
    budget: Budget<'a>,
}

impl<'a> Sat<'a> {
    pub fn new(formula: &Formula, budget: Budget<'a>) -> Sat<'a> {
        let mut sat = Sat {
            clauses: Clauses::default(),
            values: Vec::new(),
            origins: Vec::new(),
            phases: Vec::new(),
            order: Order::default(),
            trail: Vec::new(),
            level_starts: Vec::new(),
            propagated: 0,
            is_refuted: false,
            analysis: learning::Analysis::default(),
            core: Vec::new(),
            conflicts: 0,
            reductions: 0,
            next_reduction: FIRST_REDUCTION,
            recent_glue: 0.0,
            mean_glue: 0.0,
            budget,
        };
        sat.extend(formula);
        sat
    }

    /// Takes in the variables and clauses of `formula`.
    pub fn extend(&mut self, formula: &Formula) {
        while self.variables() < formula.variables {
            self.variable();
        }
        formula.clauses().for_each(|clause| self.add(clause));
    }

    pub fn variables(&self) -> Literal {
        self.origins.len() as Literal
    }

    /// A new variable, which is first tried as false.
    pub fn variable(&mut self) -> Literal {
        let variable = self.variables() + 1;
        self.values.extend([0, 0]);
        self.origins.push(Origin { level: 0, reason: ClauseRef::NONE });
        self.phases.push(Lit::new(-variable));
        self.clauses.add_variable();
        self.analysis.add_variable();
        self.order.add_variable();
        variable
    }

    pub fn add(&mut self, clause: &[Literal]) {
        self.backtrack(0);
        let mut open = std::mem::take(&mut self.analysis.learnt);
        open.clear();
        open.extend(clause.iter().map(|&it| Lit::new(it)).filter(|&lit| self.value(lit) >= 0));
        open.sort_unstable();
        open.dedup();
        let is_satisfied = open.iter().any(|&lit| self.value(lit) > 0)
            || open.windows(2).any(|pair| pair[0] == !pair[1]);
        match open[..] {
            _ if is_satisfied => {}
            [] => self.is_refuted = true,
            [unit] => self.assign(unit, ClauseRef::NONE),
            _ => _ = self.clauses.add(&open, None),
        }
        self.analysis.learnt = open;
    }

    /// Solves with the `assumed` literals true.
    pub fn solve(&mut self, assumed: &[Literal], effort: Effort) -> Verdict {
        self.backtrack(0);
        self.core.clear();
        let last_conflict = self.conflicts.saturating_add(effort.conflicts);
        let (mut last_restart, mut calm_decisions) = (self.conflicts, 0);
        while !self.is_refuted {
            if let Some(conflict) = self.propagate() {
                self.is_refuted = self.level() == 0;
                if self.level() <= ASSUMED {
                    self.find_core(conflict, None);
                    break;
                }
                self.learn(conflict);
                calm_decisions = 0;
                if self.conflicts.is_multiple_of(CONFLICTS_PER_CLOCK_READING)
                    && self.budget.is_late()
                {
                    return Verdict::Unknown;
                }
            } else if self.level() == 0 {
                if !self.assume(assumed) {
                    break;
                }
            } else if self.conflicts >= last_conflict || calm_decisions > effort.calm_decisions {
                return Verdict::Unknown;
            } else if self.conflicts > last_restart + FEWEST_CONFLICTS_PER_RESTART
                && self.recent_glue > RESTART_MARGIN * self.mean_glue
            {
                last_restart = self.conflicts;
                self.restart();
            } else if self.conflicts >= self.next_reduction {
                self.reduce();
            } else if let Some(decision) = self.next_decision(effort.preferred) {
                calm_decisions += 1;
                self.level_starts.push(self.trail.len());
                self.assign(decision, ClauseRef::NONE);
            } else {
                return Verdict::Satisfiable;
            }
        }
        Verdict::Unsatisfiable
    }

    /// After [`Verdict::Satisfiable`], and before any clause is added.
    pub fn is_true(&self, literal: Literal) -> bool {
        self.value(Lit::new(literal)) > 0
    }

    /// After [`Verdict::Unsatisfiable`]: the assumptions that the proof needed.
    pub fn core(&self) -> &[Literal] {
        &self.core
    }

    pub fn conflicts(&self) -> u64 {
        self.conflicts
    }

    #[inline]
    fn value(&self, lit: Lit) -> i8 {
        self.values[lit.index()]
    }

    fn level(&self) -> u32 {
        self.level_starts.len() as u32
    }

    #[inline]
    fn assign(&mut self, lit: Lit, reason: ClauseRef) {
        (self.values[lit.index()], self.values[(!lit).index()]) = (1, -1);
        self.origins[lit.variable()] = Origin { level: self.level(), reason };
        self.trail.push(lit);
    }

    fn next_decision(&mut self, preferred: &[Literal]) -> Option<Lit> {
        let first = preferred.iter().map(|&it| Lit::new(it)).find(|&lit| self.value(lit) == 0);
        first.or_else(|| self.next_variable().map(|variable| self.phases[variable]))
    }

    fn next_variable(&mut self) -> Option<usize> {
        // Emptying the heap to find that all have values would take as long as propagating them.
        if self.trail.len() == self.origins.len() {
            return None;
        }
        let values = &self.values;
        self.order.first(|variable| values[2 * variable] == 0)
    }

    /// Opens the level of the assumptions, and says whether they stand. Each is propagated before
    /// the next, so that a core has the earliest ones that it can.
    fn assume(&mut self, assumed: &[Literal]) -> bool {
        self.level_starts.push(self.trail.len());
        for lit in assumed.iter().map(|&literal| Lit::new(literal)) {
            if self.value(lit) < 0 {
                self.find_core(ClauseRef::NONE, Some(lit));
                return false;
            } else if self.value(lit) == 0 {
                self.assign(lit, ClauseRef::NONE);
                if let Some(conflict) = self.propagate() {
                    self.find_core(conflict, None);
                    return false;
                }
            }
        }
        true
    }

    /// Takes back the decisions, but for those that would be made again at once.
    fn restart(&mut self) {
        let Some(next) = self.next_variable() else { return };
        let decisions = self.level_starts[ASSUMED as usize..].iter().map(|&at| self.trail[at]);
        let kept = decisions.take_while(|lit| self.order.is_before(lit.variable(), next)).count();
        self.backtrack(ASSUMED + kept as u32);
    }

    fn backtrack(&mut self, level: u32) {
        let Some(&start) = self.level_starts.get(level as usize) else { return };
        for lit in self.trail.drain(start..) {
            (self.values[lit.index()], self.values[(!lit).index()]) = (0, 0);
            self.phases[lit.variable()] = lit;
            self.order.release(lit.variable());
        }
        self.level_starts.truncate(level as usize);
        self.propagated = start;
    }

    fn reduce(&mut self) {
        self.reductions += 1;
        self.next_reduction = self.conflicts + FIRST_REDUCTION + REDUCTION_GROWTH * self.reductions;
        self.backtrack(0);
        self.clauses.reduce(&self.values);
    }

    /// Draws all that follows from the trail, up to a clause that is false.
    fn propagate(&mut self) -> Option<ClauseRef> {
        let start = self.propagated;
        let mut conflict = None;
        while let Some(&lit) = self.trail.get(self.propagated).filter(|_| conflict.is_none()) {
            self.propagated += 1;
            if !self.clauses.watches[(!lit).index()].is_empty() {
                conflict = self.visit_watches(!lit);
            }
        }
        self.budget.spend((self.propagated - start) as u64);
        conflict
    }

    #[inline]
    fn visit_watches(&mut self, falsified: Lit) -> Option<ClauseRef> {
        let mut watches = std::mem::take(&mut self.clauses.watches[falsified.index()]);
        let (mut kept, mut next, mut conflict) = (0, 0, None);
        while let Some(&watch) = watches.get(next) {
            watches[kept] = watch;
            (kept, next) = (kept + 1, next + 1);
            let (mut other, clause) = (watch.blocker, watch.clause());
            if self.value(other) > 0 {
                continue;
            }
            if !watch.is_binary() {
                let literals = self.clauses.literals_mut(clause);
                other = Lit::other(literals[0], literals[1], falsified);
                watches[kept - 1].blocker = other;
                if self.values[other.index()] > 0 {
                    continue;
                }
                let is_open = |lit: &Lit| self.values[lit.index()] >= 0;
                if let Some(at) = literals[2..].iter().position(is_open) {
                    let open = std::mem::replace(&mut literals[2 + at], falsified);
                    (literals[0], literals[1]) = (other, open);
                    self.clauses.watches[open.index()].push(Watch::long(other, clause));
                    kept -= 1;
                    continue;
                }
            }
            if self.value(other) < 0 {
                conflict = Some(clause);
                break;
            }
            self.assign(other, clause);
        }
        watches.drain(kept..next);
        self.clauses.watches[falsified.index()] = watches;
        conflict
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use itertools::Itertools;

    use super::*;
    use crate::budget::Meter;
    use crate::formula::TRUE;

    /// Eight holes take thousands of conflicts, and so restarts and reductions.
    #[test]
    fn nine_pigeons_are_the_core_of_eight_holes_and_any_eight_fit() {
        const HOLES: i32 = 8;
        let mut formula = Formula::after(TRUE);
        let mut variables = |count| (0..count).map(|_| formula.wire(2)[1]).collect_vec();
        let present = variables(HOLES + 1);
        let sits = present.iter().map(|_| variables(HOLES)).collect_vec();
        present
            .iter()
            .zip(&sits)
            .for_each(|(is, holes)| formula.add(&[&[-is], &holes[..]].concat()));
        for (first, second) in sits.iter().tuple_combinations() {
            first.iter().zip(second).for_each(|(a, b)| formula.add(&[-a, -b]));
        }
        let (meter, effort) = (Meter::new(), Effort::conflicts(u64::MAX));
        let mut sat = Sat::new(&formula, meter.budget(Duration::from_secs(60), u64::MAX));
        assert_eq!(sat.solve(&present, effort), Verdict::Unsatisfiable);
        assert!(sat.core().iter().sorted().eq(&present) && sat.reductions > 0);
        assert_eq!(sat.solve(&[], Effort { preferred: &present, ..effort }), Verdict::Satisfiable);
        assert_eq!(present.iter().filter(|&&it| sat.is_true(it)).count(), HOLES as usize);
        assert!(formula.clauses().all(|clause| clause.iter().any(|&it| sat.is_true(it))));
    }
}
