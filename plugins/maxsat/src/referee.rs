//! Tells whether a diagnosis of some observations explains the others.

use cosym_core::diagnosis::Failure;
use cosym_logic::diagnosis::{Observed, Replay};

use crate::budget::Budget;
use crate::encode::Encoding;
use crate::modes::Modes;
use crate::sat::{Effort, Sat, Verdict};
use crate::structure::Structure;

/// Independent observations are simulated up to so many values of wires, and the rest left to a solver.
const MOST_SIMULATED: usize = 1 << 24;

pub struct Referee<'a> {
    observed: Observed<'a>,
    modes: &'a Modes,
    budget: Budget<'a>,
    replay: Replay<'a>,
}

impl<'a> Referee<'a> {
    pub fn new(observed: Observed<'a>, modes: &'a Modes, budget: Budget<'a>) -> Referee<'a> {
        let count = observed.observations.len();
        let simulated = match observed.is_sequence {
            true => count,
            false => count.min(MOST_SIMULATED / observed.system.nodes.len().max(1)),
        };
        Referee { observed, modes, budget, replay: Replay::new(observed.part(0..simulated)) }
    }

    /// An observation that `faults` are not shown in time to explain, if there is one. Those that
    /// `is_taken` they are known to explain. In a sequence, the failure may be at a later tick.
    pub fn refuting(
        &mut self,
        faults: &[Failure],
        is_taken: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        let (observed, mark) = (self.observed, self.replay.mark());
        faults.iter().for_each(|failure| self.replay.set_fault(failure.node, Some(*failure)));
        let (count, simulated) = (observed.observations.len(), self.replay.moments());
        // Where nothing is left to choose, the simulation has the last word.
        let is_open = self.replay.has_choices();
        let refuting = if observed.is_sequence {
            let failed = (0..count).find(|&tick| !self.replay.explain(tick));
            failed.filter(|_| !(is_open && self.is_solved(observed, faults)))
        } else {
            (0..count).filter(|&at| !is_taken(at)).find(|&at| {
                let is_shown = at < simulated && self.replay.explain(at);
                let may_hold = is_open || at >= simulated;
                !(is_shown || may_hold && self.is_solved(observed.part(at..at + 1), faults))
            })
        };
        self.replay.undo(mark);
        self.budget.spend(self.replay.take_work());
        refuting
    }

    fn is_solved(&self, observed: Observed, faults: &[Failure]) -> bool {
        let mut is_suspect = vec![false; observed.system.nodes.len()];
        faults.iter().for_each(|failure| is_suspect[failure.node as usize] = true);
        let structure = Structure::with_suspects(observed, is_suspect);
        let encoding = Encoding::new(observed.system, self.modes, &structure);
        let mut sat = Sat::new(&encoding.formula, self.budget);
        self.budget.spend(observed.slots() as u64);
        sat.solve(&encoding.literals(faults), Effort::conflicts(u64::MAX)) == Verdict::Satisfiable
    }
}
