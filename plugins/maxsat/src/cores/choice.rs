//! Which core to pay for. The constants were tuned on b14 and b15 with 30 to 50 wrong outputs.

use itertools::Itertools;
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::{Care, Cores};
use crate::sat::{Effort, Verdict};

/// The conflicts that are spent to drop a suspect from a core, and to drop a sum.
const CONFLICTS_PER_SUSPECT: u64 = 5;
const CONFLICTS_PER_SUM: u64 = 100;

/// After so many decisions without a conflict, the rest of a core is probably satisfiable.
const CALM_DECISIONS: u64 = 100;

/// The work after which a core stays as it is, and after which no other is sought.
const MOST_SHRINKING_WORK: u64 = 3_000_000;
const MOST_CHOOSING_WORK: u64 = 300_000;

const MOST_ALTERNATIVES: usize = 20;

/// An alternative may take this many conflicts, and twice those of the first core.
const CONFLICTS_PER_ALTERNATIVE: u64 = 50;

/// A core that is no more of a burden than this is not worth bettering.
const SLIGHT_BURDEN: f64 = 3.0;

/// A sum is as much of a burden as so many suspects.
const SUM_BURDEN: f64 = 10.0;

/// A literal that is in every known core is as much of a burden as so many more.
const SHARING_BURDEN: f64 = 3.0;

impl Cores<'_> {
    /// A core among `active`, which the solver has just refuted, having begun at this `work`.
    pub(super) fn good_core(&mut self, active: &[usize], work: u64) -> Vec<usize> {
        let conflicts = self.sat.conflicts() - self.conflicts_at_start;
        let core = self.core(active);
        if self.care == Care::Hasty {
            return core;
        }
        let core = self.shrink(core);
        if self.care == Care::Shrinking || core.is_empty() {
            return core;
        }
        self.pool.retain(|core| core.iter().all(|&at| self.soft[at].price >= self.threshold));
        self.pool.push(core);
        let effort = Effort::conflicts(CONFLICTS_PER_ALTERNATIVE + 2 * conflicts);
        for _ in 0..MOST_ALTERNATIVES {
            let best = self.best_of_pool();
            let is_slight = best.iter().map(|&at| self.burden(at)).sum::<f64>() <= SLIGHT_BURDEN;
            if is_slight || self.budget.work() - work > MOST_CHOOSING_WORK {
                break;
            }
            self.seek_alternative(active, &best, effort);
        }
        self.best_of_pool()
    }

    /// Drops the literals that the solver can quickly do without, the last first.
    fn shrink(&mut self, mut core: Vec<usize>) -> Vec<usize> {
        let last_work = self.budget.work() + MOST_SHRINKING_WORK;
        let mut untried = core.len();
        while untried > 0 && core.len() > 1 {
            if self.budget.work() > last_work || self.budget.is_spent() {
                break;
            }
            untried -= 1;
            let mut rest = core.clone();
            let is_sum = self.soft[rest.remove(untried)].sums > 0.0;
            let conflicts = if is_sum { CONFLICTS_PER_SUM } else { CONFLICTS_PER_SUSPECT };
            let effort = Effort { calm_decisions: CALM_DECISIONS, ..Effort::conflicts(conflicts) };
            if self.solve(&rest, effort) == Verdict::Unsatisfiable {
                core = self.core(&rest);
                untried = self.core(&rest[..untried]).len();
            }
        }
        core
    }

    /// Adds a core that lacks some literal of `best` to the pool, if one is found.
    fn seek_alternative(&mut self, active: &[usize], best: &[usize], effort: Effort) {
        let avoided = best.choose(&mut self.rng);
        let others = active.iter().copied().filter(|at| Some(at) != avoided).collect_vec();
        let mut shuffled = others.clone();
        let suspects = &mut shuffled[..others.partition_point(|&at| self.soft[at].sums == 0.0)];
        suspects.rotate_left(self.rng.random_range(0..=suspects.len()));
        if self.rng.random() {
            suspects.reverse();
        }
        if self.solve(&shuffled, effort) == Verdict::Unsatisfiable {
            let core = self.shrink(self.core(&others));
            if !self.pool.contains(&core) {
                self.pool.push(core);
            }
        }
    }

    fn burden(&self, at: usize) -> f64 {
        (SUM_BURDEN * self.soft[at].sums).max(1.0)
    }

    /// The core that leaves most room for others: a small one, with few sums and shared literals.
    fn best_of_pool(&self) -> Vec<usize> {
        let occurrences = self.pool.iter().flatten().counts();
        let sharing = |at| SHARING_BURDEN * occurrences[at] as f64 / self.pool.len() as f64;
        let burdens = self
            .pool
            .iter()
            .map(|core| core.iter().map(|at| self.burden(*at) * (1.0 + sharing(at))).sum::<f64>());
        burdens.position_min_by(f64::total_cmp).map_or(Vec::new(), |at| self.pool[at].clone())
    }
}
