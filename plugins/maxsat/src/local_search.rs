//! A good diagnosis of several observations under a library's faults, by local search.
//!
//! A solver can take longer to find any such diagnosis than there is time. Simulation does better:
//! it adds the fault that puts most wires right until all are, and then starts again from all but a
//! few of the best faults so far.

use cosym_core::diagnosis::{Diagnosis, Failure, Observation};
use cosym_core::{Rng, Seed, System};
use itertools::Itertools;
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::budget::Budget;
use crate::fault_simulator::{FaultSimulator, Outcomes};
use crate::modes::Modes;

/// It ends after this many rounds without gain: with a diagnosis in hand, and without.
const IDLE_ROUNDS_WITH_DIAGNOSIS: usize = 12;
const IDLE_ROUNDS_WITHOUT: usize = 100;

/// A round takes back at most this many faults, or half of them if that is more.
const MOST_DROPPED: usize = 3;

/// The misfit of an observation with one wrong wire. Misfits are whole numbers.
const MISFIT_UNIT: f32 = 256.0;

pub struct LocalSearch<'a> {
    system: &'a System,
    modes: &'a Modes,
    simulator: FaultSimulator<'a>,
    rng: Rng,
    budget: Budget<'a>,
}

/// How far a simulation is from what was seen. The first wrong wire of an observation counts most,
/// as one fault can upset many.
fn misfit(wrong: &[u32]) -> u64 {
    wrong.iter().map(|&wrong| u64::from((MISFIT_UNIT * (wrong as f32).sqrt()) as u32)).sum()
}

impl<'a> LocalSearch<'a> {
    pub fn new(
        system: &'a System,
        modes: &'a Modes,
        observations: &[Observation],
        budget: Budget<'a>,
        seed: Seed,
    ) -> LocalSearch<'a> {
        let simulator = FaultSimulator::new(system, observations);
        LocalSearch { system, modes, simulator, rng: seed.rng(), budget }
    }

    /// The cheapest diagnosis that it finds, if any. One that costs `enough` ends the search.
    pub fn guess(&mut self, enough: u64) -> Option<Diagnosis> {
        let (mut best, mut score) = (Diagnosis::new(), (misfit(self.simulator.wrong()), 0));
        let mut idle = 0;
        while score > (0, enough) && !self.is_spent() {
            let patience =
                if score.0 == 0 { IDLE_ROUNDS_WITH_DIAGNOSIS } else { IDLE_ROUNDS_WITHOUT };
            if idle >= patience {
                break;
            }
            let count = self.rng.random_range(1..=MOST_DROPPED.max(best.len() / 2));
            let dropped = best.sample(&mut self.rng, count).map(|it| it.node).collect_vec();
            dropped.iter().for_each(|&node| self.simulator.set(node, None));
            // At first without them, or it would only put them back.
            while self.improve(&dropped) {}
            while self.improve(&[]) {}
            let found = self.needed_faults();
            let new_score = (misfit(self.simulator.wrong()), self.modes.cost(&found));
            idle = if new_score < score { 0 } else { idle + 1 };
            if new_score <= score {
                (best, score) = (found, new_score);
            } else {
                found.iter().for_each(|failure| self.simulator.set(failure.node, None));
                best.iter().for_each(|failure| self.simulator.set(failure.node, failure.fault));
            }
        }
        (score.0 == 0).then_some(best)
    }

    fn is_spent(&mut self) -> bool {
        self.budget.spend(self.simulator.take_work());
        self.budget.is_spent()
    }

    /// Sets the fault that leaves the least misfit, and says whether one leaves less than now.
    fn improve(&mut self, barred: &[u32]) -> bool {
        let (system, now) = (self.system, misfit(self.simulator.wrong()));
        let mut feeds_wrong = vec![false; system.nodes.len()];
        let mut outcomes = vec![Outcomes::new(); system.nodes.len()];
        let mut best = None;
        for &node in system.order().iter().rev().filter(|&&node| system.component(node).is_some()) {
            if !(feeds_wrong[node as usize] || self.simulator.is_wrong(node)) || self.is_spent() {
                continue;
            }
            system.parents(node).iter().for_each(|&input| feeds_wrong[input as usize] = true);
            outcomes[node as usize] = self.simulator.outcomes(node, &outcomes);
            let failures = self.modes.of(node).filter(|_| !barred.contains(&node));
            for &fault in failures.map_or(&[][..], |failures| &failures.faults) {
                let wrong = self.simulator.wrong_with(node, fault, &outcomes[node as usize]);
                let choice = (misfit(&wrong), self.rng.random::<u32>(), node, fault);
                best = Some(best.map_or(choice, |best| choice.min(best)));
            }
        }
        let Some((_, _, node, fault)) = best.filter(|&(left, ..)| left < now) else { return false };
        self.simulator.set(node, fault);
        true
    }

    /// Takes back the faults that put nothing right, and gives the others.
    fn needed_faults(&mut self) -> Diagnosis {
        let mut needed = Diagnosis::new();
        for node in self.system.components() {
            let Some(fault) = self.simulator.fault(node) else { continue };
            let with_it = misfit(self.simulator.wrong());
            self.simulator.set(node, None);
            if misfit(self.simulator.wrong()) > with_it {
                self.simulator.set(node, Some(fault));
                needed.push(Failure { node, fault: Some(fault) });
            }
        }
        needed
    }
}
