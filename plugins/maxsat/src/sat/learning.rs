//! What the solver draws from a conflict: a new clause, or the assumptions that are to blame.

use super::clauses::{ClauseRef, Lit};
use super::{ASSUMED, LONG_RUN_CONFLICTS, RECENT_CONFLICTS, Sat};

/// How far back it looks for a proof that a literal of a learnt clause follows from the others.
const MOST_DEPTH: usize = 100;

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Unseen,
    /// It is in the clause, or follows from those that are.
    Implied,
    NotImplied,
}

/// Room to work in, which is kept between conflicts.
#[derive(Clone, Default)]
pub struct Analysis {
    marks: Vec<Mark>,
    marked: Vec<usize>,
    /// For each decision level, the last conflict whose clause had it.
    level_stamps: Vec<u64>,
    pub learnt: Vec<Lit>,
}

impl Analysis {
    pub fn add_variable(&mut self) {
        self.marks.push(Mark::Unseen);
    }

    #[inline]
    fn mark(&mut self, variable: usize, mark: Mark) {
        self.marks[variable] = mark;
        self.marked.push(variable);
    }

    fn clear(&mut self) {
        self.marked.drain(..).for_each(|variable| self.marks[variable] = Mark::Unseen);
    }
}

impl Sat<'_> {
    /// Learns the clause of the first unique implication point, and jumps back to where it applies.
    pub(super) fn learn(&mut self, conflict: ClauseRef) {
        self.conflicts += 1;
        let mut learnt = std::mem::take(&mut self.analysis.learnt);
        let asserted = self.resolve(conflict, &mut learnt);
        self.order.bump(&self.analysis.marked);

        let glue = self.glue(&learnt);
        learnt.retain(|lit| !self.follows(lit.variable(), 0));
        self.analysis.clear();
        let conflicts = self.conflicts as f64;
        self.recent_glue += (f64::from(glue) - self.recent_glue) / conflicts.min(RECENT_CONFLICTS);
        self.mean_glue += (f64::from(glue) - self.mean_glue) / conflicts.min(LONG_RUN_CONFLICTS);

        // Literals that are false under the assumptions go last, where a search for a watch ends.
        learnt.sort_unstable_by_key(|lit| std::cmp::Reverse(self.origins[lit.variable()].level));
        self.backtrack(learnt.first().map_or(0, |lit| self.origins[lit.variable()].level));
        learnt.insert(0, asserted);
        let reason =
            if learnt.len() > 1 { self.clauses.add(&learnt, Some(glue)) } else { ClauseRef::NONE };
        self.assign(asserted, reason);
        self.analysis.learnt = learnt;
    }

    /// Stamps the levels of these literals, which are below the present one, and counts them with it.
    fn glue(&mut self, earlier: &[Lit]) -> u32 {
        let stamps = &mut self.analysis.level_stamps;
        stamps.resize(stamps.len().max(self.level_starts.len()), 0);
        let is_new = |lit: &&Lit| {
            let stamp = &mut stamps[self.origins[lit.variable()].level as usize];
            std::mem::replace(stamp, self.conflicts) != self.conflicts
        };
        1 + earlier.iter().filter(is_new).count() as u32
    }

    /// Resolves until one literal of the present level is left. It gives that, and the others in `earlier`.
    fn resolve(&mut self, mut clause: ClauseRef, earlier: &mut Vec<Lit>) -> Lit {
        earlier.clear();
        let (level, mut at, mut open) = (self.level(), self.trail.len(), 0);
        loop {
            self.clauses.mark_used(clause);
            for &lit in self.clauses.literals(clause) {
                let own_level = self.origins[lit.variable()].level;
                if own_level > 0 && self.analysis.marks[lit.variable()] == Mark::Unseen {
                    self.analysis.mark(lit.variable(), Mark::Implied);
                    if own_level == level { open += 1 } else { earlier.push(lit) }
                }
            }
            at -= 1;
            while self.analysis.marks[self.trail[at].variable()] == Mark::Unseen {
                at -= 1;
            }
            open -= 1;
            if open == 0 {
                return !self.trail[at];
            }
            clause = self.origins[self.trail[at].variable()].reason;
        }
    }

    /// Whether the value of `variable` follows from those of the clause that is being learnt.
    fn follows(&mut self, variable: usize, depth: usize) -> bool {
        let super::Origin { level, reason } = self.origins[variable];
        let mark = self.analysis.marks[variable];
        if level == 0 || depth > 0 && mark != Mark::Unseen {
            return level == 0 || mark == Mark::Implied;
        } else if reason == ClauseRef::NONE
            || depth > MOST_DEPTH
            || self.analysis.level_stamps[level as usize] != self.conflicts
        {
            return false;
        }
        let follows = (0..self.clauses.literals(reason).len()).all(|at| {
            let other = self.clauses.literals(reason)[at].variable();
            other == variable || self.follows(other, depth + 1)
        });
        if depth > 0 {
            self.analysis.mark(variable, if follows { Mark::Implied } else { Mark::NotImplied });
        }
        follows
    }

    /// Traces a `conflict` among the assumptions, or one that is `denied`, back to those that cause it.
    pub(super) fn find_core(&mut self, conflict: ClauseRef, denied: Option<Lit>) {
        self.core.extend(denied.map(Lit::literal));
        let mut waiting = std::mem::take(&mut self.analysis.learnt);
        waiting.clear();
        match denied {
            Some(lit) => waiting.push(lit),
            None => waiting.extend(self.clauses.literals(conflict)),
        }
        while let Some(lit) = waiting.pop() {
            let origin = self.origins[lit.variable()];
            if origin.level == ASSUMED && self.analysis.marks[lit.variable()] == Mark::Unseen {
                self.analysis.mark(lit.variable(), Mark::Implied);
                match origin.reason {
                    ClauseRef::NONE => self.core.push((!lit).literal()),
                    reason => waiting.extend(self.clauses.literals(reason)),
                }
            }
        }
        self.analysis.clear();
        self.analysis.learnt = waiting;
    }
}
