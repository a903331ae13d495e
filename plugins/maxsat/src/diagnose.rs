//! Diagnoses one case.
//!
//! Each observation adds a copy of the system to the formula, yet a few usually decide the matter.
//! So observations are taken in only as they refute the diagnoses of those taken so far.

use cosym_core::Seed;
use cosym_core::diagnosis::{Diagnosis, Finding, Observation};
use cosym_core::system::FaultModel;
use cosym_logic::Waveform;
use cosym_logic::diagnosis::Observed;

use crate::budget::Budget;
use crate::encode::Encoding;
use crate::local_search::LocalSearch;
use crate::modes::Modes;
use crate::referee::Referee;
use crate::structure::Structure;
use crate::{conflict_search, listing, search};

/// The shares of what is left that go to a bound from the weak model, and to a first simulation.
const WEAK_BOUND_SHARE: f64 = 0.25;
const SIMULATION_SHARE: f64 = 0.5;

/// The solver's share while simulation has found no diagnosis, and may yet.
const SOLVER_SHARE: f64 = 0.4;

/// No formula is made of more values of wires than this, which take some GiB.
const MOST_ENCODED: usize = 10_000_000;

/// What is known of a case.
#[derive(Default)]
pub struct Bounds {
    /// Diagnoses of all its observations, the cheapest first. None contains a cheaper one.
    pub diagnoses: Vec<Diagnosis>,
    /// Every other costs at least this, or contains one of them. It is `u64::MAX` if there is none.
    pub least_cost: u64,
}

#[derive(Clone, Copy)]
pub struct Diagnoser<'a> {
    observed: Observed<'a>,
    budget: Budget<'a>,
    seed: Seed,
}

impl Bounds {
    pub fn offer(&mut self, diagnosis: Diagnosis, modes: &Modes) {
        let contains =
            |large: &Diagnosis, small: &Diagnosis| small.iter().all(|it| large.contains(it));
        let cost = modes.cost(&diagnosis);
        let mut dearer =
            self.diagnoses.split_off(self.diagnoses.partition_point(|it| modes.cost(it) <= cost));
        if !self.diagnoses.iter().any(|better| contains(&diagnosis, better)) {
            dearer.retain(|worse| !contains(worse, &diagnosis));
            self.diagnoses.push(diagnosis);
        }
        self.diagnoses.append(&mut dearer);
    }

    /// Whether the first so many are proven to be the best.
    pub fn has_best(&self, wanted: usize, modes: &Modes) -> bool {
        self.diagnoses.get(wanted - 1).is_some_and(|last| modes.cost(last) <= self.least_cost)
    }

    fn best_cost(&self, modes: &Modes) -> u64 {
        self.diagnoses.first().map_or(u64::MAX, |best| modes.cost(best))
    }

    /// Whether the best is known, or that there is none.
    fn is_settled(&self, modes: &Modes) -> bool {
        self.best_cost(modes) <= self.least_cost
    }
}

impl<'a> Diagnoser<'a> {
    pub fn new(observed: Observed<'a>, budget: Budget<'a>, seed: Seed) -> Diagnoser<'a> {
        Diagnoser { observed, budget, seed }
    }

    /// The `wanted` best diagnoses, or `None` if nothing explains the observations.
    pub fn diagnose(self, wanted: usize) -> Option<Finding> {
        let modes = &Modes::new(self.observed.system, false);
        let mut known = self.best(modes, wanted);
        let is_settled = known.is_settled(modes);
        if is_settled && known.diagnoses.is_empty() {
            return None;
        }
        let least_cost = known.least_cost.min(known.best_cost(modes));
        let is_listed = |known: &mut Bounds| {
            let fits = !self.observed.is_sequence || self.observed.slots() <= MOST_ENCODED;
            fits && listing::list(self.observed, modes, known, wanted, self.budget)
        };
        let optimal = is_settled && (known.has_best(wanted, modes) || is_listed(&mut known));
        if !optimal && self.budget.is_spent() && !self.budget.is_late() {
            // Out of patience: it is another backend's turn.
            return Some(Finding::default());
        }
        known.diagnoses.truncate(if is_settled { wanted } else { 1 });
        let lower_bound = (!optimal).then(|| modes.fewest_faults(least_cost));
        Some(Finding { diagnoses: known.diagnoses, optimal, lower_bound, ..Finding::default() })
    }

    fn with_share(self, share: f64) -> Self {
        Diagnoser { budget: self.budget.share(share), ..self }
    }

    /// Bounds on the best diagnosis. If it is settled, all the diagnoses in them are minimal.
    fn best(self, modes: &Modes, wanted: usize) -> Bounds {
        let Observed { system, observations, is_sequence } = self.observed;
        let mut suspects = modes.fallible();
        let mut known = Bounds::default();
        if is_sequence && modes.are_unlikely() {
            let budget = self.budget.share(SIMULATION_SHARE);
            let could_be_alone;
            (known, could_be_alone) = conflict_search::search(self.observed, modes, wanted, budget);
            if known.best_cost(modes) <= modes.least_cost(2) {
                suspects = could_be_alone;
            }
        } else if observations.len() > 1
            && system.faults != FaultModel::Weak
            && modes.are_unlikely()
        {
            return self.between_bounds(modes);
        }
        self.gradually(modes, &suspects, &mut known);
        known
    }

    /// Dominators are of no use for several observations under a library's faults. But each such
    /// diagnosis is also one in the weak model, where they are. So the smallest weak diagnosis
    /// gives a lower bound, and a guess that meets it needs no further proof.
    fn between_bounds(self, modes: &Modes) -> Bounds {
        let system = &self.observed.system.clone().with_weak_faults();
        let observed = Observed { system, ..self.observed };
        let weak = Diagnoser { observed, ..self.with_share(WEAK_BOUND_SHARE) };
        let least_cost = match weak.best(&Modes::new(system, false), 1).least_cost {
            u64::MAX => u64::MAX,
            fewest => modes.least_cost(fewest as usize),
        };
        let mut known = Bounds { diagnoses: Vec::new(), least_cost };
        self.with_share(SIMULATION_SHARE).guess(modes, &mut known, 0);
        if known.diagnoses.is_empty() {
            self.with_share(SOLVER_SHARE).gradually(modes, &modes.fallible(), &mut known);
        }
        for attempt in 1.. {
            if !known.diagnoses.is_empty() || known.is_settled(modes) || self.budget.is_spent() {
                break;
            }
            self.guess(modes, &mut known, attempt);
        }
        self.gradually(modes, &modes.fallible(), &mut known);
        known
    }

    /// Looks for a diagnosis by local search.
    fn guess(self, modes: &Modes, known: &mut Bounds, attempt: u64) {
        if known.is_settled(modes) {
            return;
        }
        let Observed { system, observations, .. } = self.observed;
        let simulated = &observations[..observations.len().min(Waveform::VECTORS)];
        let mut search =
            LocalSearch::new(system, modes, simulated, self.budget, self.seed.child(attempt));
        let is_sound = |guess: &Diagnosis| {
            simulated.len() == observations.len()
                || Referee::new(self.observed, modes, self.budget)
                    .refuting(guess, |at| at < simulated.len())
                    .is_none()
        };
        if let Some(guess) = search.guess(known.least_cost).filter(is_sound) {
            known.offer(guess, modes);
        }
    }

    /// Settles the best diagnosis if it can, taking in observations as they are needed. One that is
    /// better than those `known` has only `suspects`.
    fn gradually(self, modes: &Modes, suspects: &[bool], known: &mut Bounds) {
        let Observed { observations, is_sequence, .. } = self.observed;
        let mut referee = None;
        let mut taken = vec![0];
        while !known.is_settled(modes) {
            let part: Vec<Observation> = taken.iter().map(|&at| observations[at].clone()).collect();
            let observed = Observed { observations: &part, ..self.observed };
            if is_sequence && observed.slots() > MOST_ENCODED {
                return;
            }
            let best = Diagnoser { observed, ..self }.at_once(modes, suspects, known);
            let Some(best) = best.filter(|best| modes.cost(best) < known.best_cost(modes)) else {
                return;
            };
            let refuting = (taken.len() < observations.len()).then(|| {
                let referee =
                    referee.get_or_insert_with(|| Referee::new(self.observed, modes, self.budget));
                referee.refuting(&best, |at| taken.contains(&at))
            });
            match refuting.flatten() {
                None => {
                    // What was known before may not be minimal.
                    known.diagnoses = vec![best];
                    return;
                }
                // Time is up, and what is shown must explain every observation.
                Some(_) if self.budget.is_late() && known.diagnoses.is_empty() => {
                    taken = (0..observations.len()).collect();
                }
                Some(_) if self.budget.is_spent() => return,
                Some(at) if is_sequence => {
                    taken = (0..observations.len().min((at + 1).max(2 * taken.len()))).collect();
                }
                Some(at) => taken.push(at),
            }
        }
    }

    /// Encodes all the observations, raises the `known` lower bound, and gives their best diagnosis.
    fn at_once(self, modes: &Modes, suspects: &[bool], known: &mut Bounds) -> Option<Diagnosis> {
        let Observed { system, observations, .. } = self.observed;
        let fewer = (observations.len() == 1 && system.faults != FaultModel::Weak)
            .then(|| Modes::new(system, true));
        let own_modes = fewer.as_ref().unwrap_or(modes);
        let structure = Structure::for_best(self.observed, own_modes, suspects.to_vec());
        let encoding = Encoding::new(system, own_modes, &structure);
        let ceiling = known.best_cost(modes);
        let outcome = search::cheapest(&encoding, ceiling, self.budget, self.seed);
        known.least_cost = known.least_cost.max(outcome.least_cost.min(ceiling));
        outcome.best.map(|solution| encoding.diagnosis(&solution))
    }
}
