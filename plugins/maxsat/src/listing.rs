//! The best diagnoses that contain no better one.
//!
//! Cores give them in order of cost, but must climb through every cost in between, and beyond the
//! last. Shrinking any solution gives them in no order, at a like price for each. The two take turns
//! on one solver, so a short list ends as soon as it is complete, and a long one when enough are known.

use std::collections::BinaryHeap;

use cosym_core::diagnosis::Diagnosis;
use cosym_logic::diagnosis::Observed;
use itertools::Itertools;

use crate::budget::Budget;
use crate::cores::{CONFLICTS_PER_STEP, Care, Cores, Step};
use crate::diagnose::Bounds;
use crate::encode::{Encoding, Solution};
use crate::formula::Literal;
use crate::improve::minimal;
use crate::modes::Modes;
use crate::referee::Referee;
use crate::sat::{Effort, Sat, Verdict};
use crate::structure::Structure;

/// The work on any solutions for each unit on cores: while the list is too short, and after.
const UNORDERED_SHARES: [f64; 2] = [8.0, 0.25];

/// After so many conflicts, it pays to simplify the formula and to shrink cores.
const HASTY_CONFLICTS: u64 = 2000;

struct Listing<'a> {
    observed: Observed<'a>,
    modes: &'a Modes,
    encoding: &'a Encoding<'a>,
    cores: Cores<'a>,
    referee: Referee<'a>,
    /// Whether the solver has each observation.
    is_taken: Vec<bool>,
    /// The variables of wires that have not been up for elimination.
    wires: Vec<Literal>,
    found: Vec<Diagnosis>,
    wanted: usize,
    /// The costs of the `wanted` cheapest.
    costs: BinaryHeap<u64>,
}

/// Adds to the `known` diagnoses, which are minimal, until the `wanted` best are among them or the
/// budget is spent. Says whether they are.
pub fn list(
    observed: Observed,
    modes: &Modes,
    known: &mut Bounds,
    wanted: usize,
    budget: Budget,
) -> bool {
    let count = observed.observations.len();
    let taken = if observed.is_sequence { count } else { 1 };
    let structure = structure(observed.part(0..taken), modes);
    let encoding = &Encoding::new(observed.system, modes, &structure);
    let mut listing = Listing {
        observed,
        modes,
        encoding,
        cores: Cores::new(encoding, Sat::new(&encoding.formula, budget), Care::Hasty, budget),
        referee: Referee::new(observed, modes, budget),
        is_taken: (0..count).map(|at| at < taken).collect(),
        wires: (encoding.last_mode_variable + 1..=encoding.formula.variables).collect(),
        found: Vec::new(),
        wanted,
        costs: BinaryHeap::new(),
    };
    known.diagnoses.drain(..).for_each(|diagnosis| listing.record(diagnosis));
    let is_complete = listing.run(known.least_cost, budget);
    known.diagnoses = listing.found;
    known.diagnoses.sort_by_cached_key(|diagnosis| modes.cost(diagnosis));
    is_complete
}

/// No component is cleared by its dominator, as it is in the second-best diagnoses.
fn structure(observed: Observed, modes: &Modes) -> Structure {
    Structure::with_suspects(observed, modes.fallible())
}

impl Listing<'_> {
    /// No diagnosis that has not been found costs less than `least_cost`.
    fn run(&mut self, least_cost: u64, budget: Budget) -> bool {
        let (mut ordered_work, mut unordered_work) = (0, 0);
        loop {
            let is_full = self.costs.len() == self.wanted;
            if is_full && self.costs.peek() <= Some(&least_cost.max(self.cores.least_cost)) {
                return true;
            } else if budget.is_spent() {
                return false;
            } else if self.cores.sat.conflicts() > HASTY_CONFLICTS && !self.wires.is_empty() {
                self.cores.sat.eliminate(self.wires.drain(..));
                self.cores.care = Care::Shrinking;
            }
            // Where faults are likely, a diagnosis may contain a worse one.
            let is_unordered = self.modes.are_unlikely()
                && unordered_work as f64
                    <= UNORDERED_SHARES[usize::from(is_full)] * ordered_work as f64;
            let before = budget.work();
            match if is_unordered { self.any_minimal() } else { self.cores.step() } {
                Step::Exhausted => return true,
                Step::Found(it) if is_unordered || it.cost <= self.cores.least_cost => {
                    self.judge(&it)
                }
                _ => {}
            }
            *(if is_unordered { &mut unordered_work } else { &mut ordered_work }) +=
                1 + budget.work() - before;
        }
    }

    fn any_minimal(&mut self) -> Step {
        let sat = &mut self.cores.sat;
        match sat.solve(&[], Effort::conflicts(CONFLICTS_PER_STEP)) {
            Verdict::Satisfiable => {
                let solution = self.encoding.solution(|literal| sat.is_true(literal));
                minimal(sat, self.encoding, &solution).map_or(Step::Going, Step::Found)
            }
            Verdict::Unsatisfiable => Step::Exhausted,
            Verdict::Unknown => Step::Going,
        }
    }

    /// Records a solution, or else takes in an observation that refutes it.
    fn judge(&mut self, solution: &Solution) {
        let diagnosis = self.encoding.diagnosis(solution);
        let has_all = !self.is_taken.contains(&false);
        let refuting =
            (!has_all).then(|| self.referee.refuting(&diagnosis, |at| self.is_taken[at]));
        let Some(at) = refuting.flatten() else { return self.record(diagnosis) };
        let structure = structure(self.observed.part(at..at + 1), self.modes);
        let last_variable = self.cores.sat.variables();
        let formula = self.encoding.more(self.observed.system, &structure, last_variable);
        self.cores.sat.extend(&formula);
        self.wires.extend(last_variable + 1..=formula.variables);
        self.is_taken[at] = true;
    }

    /// Also rules out every other diagnosis that has all its faults.
    fn record(&mut self, diagnosis: Diagnosis) {
        let literals = self.encoding.literals(&diagnosis);
        self.cores.sat.add(&literals.into_iter().map(|literal| -literal).collect_vec());
        self.costs.push(self.modes.cost(&diagnosis));
        if self.costs.len() > self.wanted {
            self.costs.pop();
        }
        self.found.push(diagnosis);
    }
}
