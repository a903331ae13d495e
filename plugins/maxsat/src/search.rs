//! The cheapest solution. The search starts in haste, and starts again with more care if that fails.

use cosym_core::Seed;

use crate::budget::Budget;
use crate::cores::{Care, Cores, Step};
use crate::encode::{Encoding, Solution};
use crate::improve::{Improver, blame_seen, last_resort};
use crate::sat::Sat;

/// The conflicts after which a search with so little care is given up: in all, and for each core.
const HASTY_CONFLICTS: (u64, u64) = (500, 10);
const SHRINKING_CONFLICTS: (u64, u64) = (2000, 80);

/// The share of a long search that goes into better upper bounds, in case time runs out.
const IMPROVING_SHARE: f64 = 0.08;

/// How far a search has come.
pub struct Outcome {
    pub best: Option<Solution>,
    /// No solution is cheaper.
    pub least_cost: u64,
}

struct Search<'a> {
    encoding: &'a Encoding<'a>,
    budget: Budget<'a>,
    /// Only solutions that cost less are of interest.
    ceiling: u64,
    outcome: Outcome,
}

/// Searches until the cheapest solution is known, or that none is below `ceiling`, or until the
/// budget is spent. If there is no solution at all, the least cost is the ceiling.
pub fn cheapest(encoding: &Encoding, ceiling: u64, budget: Budget, seed: Seed) -> Outcome {
    let mut sat = Sat::new(&encoding.formula, budget);
    let outcome = Outcome { best: blame_seen(&mut sat, encoding), least_cost: 0 };
    let mut search = Search { encoding, budget, ceiling, outcome };
    search.run(sat, Care::Hasty, None);
    if !search.is_over() {
        let mut sat = Sat::new(&encoding.formula, budget);
        sat.eliminate(encoding.last_mode_variable + 1..=encoding.formula.variables);
        search.run(sat.clone(), Care::Shrinking, None);
        search.run(sat.clone(), Care::Choosy, Some(Improver::new(encoding, sat, budget, seed)));
    }
    if !search.is_proven() && budget.is_late() {
        search.outcome.best = last_resort(encoding, search.outcome.best, budget);
    }
    search.outcome
}

impl<'a> Search<'a> {
    fn upper_bound(&self) -> u64 {
        self.outcome.best.as_ref().map_or(self.ceiling, |best| best.cost.min(self.ceiling))
    }

    fn is_proven(&self) -> bool {
        self.outcome.least_cost >= self.upper_bound()
    }

    fn is_over(&self) -> bool {
        self.is_proven() || self.budget.is_spent()
    }

    fn offer(&mut self, solution: Solution) {
        if self.outcome.best.as_ref().is_none_or(|best| solution.cost <= best.cost) {
            self.outcome.best = Some(solution);
        }
    }

    /// Raises a lower bound from zero, for as long as that much `care` is worth it.
    fn run(&mut self, sat: Sat<'a>, care: Care, mut improver: Option<Improver>) {
        let (conflicts, per_core) = match care {
            Care::Hasty => HASTY_CONFLICTS,
            Care::Shrinking => SHRINKING_CONFLICTS,
            Care::Choosy => (u64::MAX, 0),
        };
        let mut cores = Cores::new(self.encoding, sat, care, self.budget);
        let mut is_hardened = false;
        while !self.is_over() && cores.sat.conflicts() < conflicts + per_core * cores.count() {
            is_hardened = is_hardened || care == Care::Choosy && cores.harden(self.upper_bound());
            match cores.step() {
                Step::Found(solution) => self.offer(solution),
                Step::Exhausted => cores.least_cost = self.upper_bound(),
                Step::Going => {}
            }
            self.outcome.least_cost = self.outcome.least_cost.max(cores.least_cost);
            let allowed = (self.budget.work() as f64 * IMPROVING_SHARE) as u64;
            if let Some(improver) = improver.as_mut().filter(|_| !is_hardened && !self.is_over())
                && let Some(best) = self.outcome.best.take()
            {
                self.outcome.best = Some(improver.improve(best, allowed));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use cosym_logic::diagnosis::Observed;
    use cosym_testing::bayes::{random_library, random_system};
    use cosym_testing::diagnosis::random_case;

    use super::*;
    use crate::budget::Meter;
    use crate::modes::Modes;
    use crate::structure::Structure;

    /// Cases that brute force can check are all settled in haste, so this holds the rest to that.
    #[test]
    fn elimination_and_every_care_give_the_same_least_cost() {
        for seed in (0..150).map(Seed) {
            let system = &random_system(random_library(false, seed).into(), 30, seed.child(0));
            let observations = &random_case(system, seed.child(1)).observations;
            let structure = Structure::whole(Observed { system, observations, is_sequence: false });
            let (modes, meter) = (Modes::new(system, false), Meter::new());
            let encoding = &Encoding::new(system, &modes, &structure);
            let budget = meter.budget(Duration::from_secs(60), u64::MAX);
            let right = cheapest(encoding, u64::MAX, budget, seed).least_cost;
            let mut sat = Sat::new(&encoding.formula, budget);
            sat.eliminate(encoding.last_mode_variable + 1..=encoding.formula.variables);
            for care in [Care::Shrinking, Care::Choosy] {
                let outcome = Outcome { best: None, least_cost: 0 };
                let mut search = Search { encoding, budget, ceiling: u64::MAX, outcome };
                search.run(
                    sat.clone(),
                    care,
                    Some(Improver::new(encoding, sat.clone(), budget, seed)),
                );
                assert_eq!(
                    [search.outcome.least_cost, search.upper_bound()],
                    [right; 2],
                    "{seed:?}"
                );
            }
        }
    }
}
