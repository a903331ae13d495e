//! The SAT solver, behind the few calls that the searches make.

use std::cell::Cell;
use std::time::Instant;

use batsat::{Callbacks, Lit, Solver, SolverInterface, SolverOpts, Var, lbool};
use cosym_core::progress::Progress;

use crate::formula::{Formula, Literal};

/// When a search must stop.
#[derive(Clone, Copy)]
pub struct Limits {
    pub deadline: Instant,
    /// A limit on work, which unlike one on time gives the same result on every machine.
    pub propagations: Option<u64>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Satisfiable,
    Unsatisfiable,
    Unknown,
}

/// The solver asks at every decision whether to stop, which is too often for the clock.
const POLLS_PER_CLOCK_READING: u32 = 4096;

struct Interrupter {
    deadline: Option<Instant>,
    conflicts_left: u64,
    polls: Cell<u32>,
    /// How long a search takes is unknown, so this only says that it goes on.
    progress: Progress,
}

impl Callbacks for Interrupter {
    fn on_new_clause(&mut self, _: &[Lit], _: batsat::ClauseKind) {
        self.conflicts_left = self.conflicts_left.saturating_sub(1);
    }

    fn stop(&self) -> bool {
        let is_due = self.polls.get() > POLLS_PER_CLOCK_READING;
        if is_due {
            self.progress.advance(0);
        }
        let is_late = is_due && self.deadline.is_some_and(|deadline| Instant::now() > deadline);
        self.polls.set(if is_due && !is_late { 0 } else { self.polls.get() + 1 });
        self.conflicts_left == 0 || is_late
    }
}

pub struct Sat {
    solver: Solver<Interrupter>,
    buffer: Vec<Lit>,
}

fn to_solver(literal: Literal) -> Lit {
    Lit::new(Var::unsafe_from_idx(literal.unsigned_abs() - 1), literal > 0)
}

impl Sat {
    pub fn new(formula: &Formula, deadline: Option<Instant>) -> Sat {
        let progress = Progress::start("searching", 1);
        let watch = Interrupter { deadline, conflicts_left: 0, polls: Cell::new(0), progress };
        let options = SolverOpts { min_learnts_lim: 2000, ..SolverOpts::default() };
        let mut sat = Sat { solver: Solver::new(options, watch), buffer: Vec::new() };
        sat.solver.var_of_int(formula.variables as u32 - 1);
        formula.clauses().for_each(|clause| sat.add(clause));
        sat
    }

    pub fn variable(&mut self) -> Literal {
        self.solver.new_var_default().idx() as Literal + 1
    }

    pub fn add(&mut self, clause: &[Literal]) {
        self.buffer.clear();
        self.buffer.extend(clause.iter().copied().map(to_solver));
        self.solver.add_clause_reuse(&mut self.buffer);
    }

    /// Solves with the `assumed` literals true, for at most `conflicts` conflicts.
    pub fn solve(&mut self, assumed: impl IntoIterator<Item = Literal>, conflicts: u64) -> Verdict {
        self.buffer.clear();
        self.buffer.extend(assumed.into_iter().map(to_solver));
        self.solver.cb_mut().conflicts_left = conflicts;
        match self.solver.solve_limited(&self.buffer) {
            verdict if verdict == lbool::TRUE => Verdict::Satisfiable,
            verdict if verdict == lbool::FALSE => Verdict::Unsatisfiable,
            _ => Verdict::Unknown,
        }
    }

    /// After [`Verdict::Satisfiable`].
    pub fn is_true(&self, literal: Literal) -> bool {
        self.solver.value_lit(to_solver(literal)) == lbool::TRUE
    }

    /// After [`Verdict::Unsatisfiable`]: whether the proof needed to assume `literal`.
    pub fn is_in_core(&self, literal: Literal) -> bool {
        self.solver.unsat_core_contains_lit(to_solver(-literal))
    }

    pub fn propagations(&self) -> u64 {
        self.solver.num_propagations()
    }
}
