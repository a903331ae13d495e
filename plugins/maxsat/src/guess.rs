//! A good diagnosis of several observations under a library's faults, by local search.
//!
//! A solver can take longer to find any such diagnosis than there is time. Simulation does better:
//! it adds the fault that puts most wires right until all are, and then starts again from all but a
//! few of the best faults so far.

use std::time::Instant;

use cosym_core::diagnosis::{Diagnosis, Failure, Observation};
use cosym_core::{Rng, Seed, System};
use itertools::Itertools;
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::modes::Modes;
use crate::rig::{Outcomes, Rig};

/// It ends after this many rounds without gain: with a diagnosis in hand, and without.
const IDLE_ROUNDS: [usize; 2] = [12, 100];

/// A round takes back at most this many faults, or half of them if that is more.
const MOST_DROPPED: usize = 3;

pub struct Guesser<'a> {
    system: &'a System,
    modes: &'a Modes,
    rig: Rig<'a>,
    rng: Rng,
    deadline: Instant,
    most_work: u64,
}

/// How far a simulation is from what was seen. The first wrong wire of an observation counts most,
/// as one fault can upset many.
fn misfit(wrong: &[u32]) -> u64 {
    wrong.iter().map(|&wrong| u64::from((256.0 * (wrong as f32).sqrt()) as u32)).sum()
}

impl<'a> Guesser<'a> {
    /// It stops at the `deadline`, or when it has evaluated `most_work` components.
    pub fn new(
        system: &'a System,
        modes: &'a Modes,
        observations: &[Observation],
        (deadline, most_work): (Instant, u64),
        seed: Seed,
    ) -> Guesser<'a> {
        let rig = Rig::new(system, observations);
        Guesser { system, modes, rig, rng: seed.rng(), deadline, most_work }
    }

    /// The cheapest diagnosis that it finds, if any. One that costs `enough` ends the search.
    pub fn guess(mut self, enough: u64) -> Option<Diagnosis> {
        let (mut best, mut score) = (Diagnosis::new(), (misfit(&self.rig.wrong), 0));
        let mut idle = 0;
        while score > (0, enough)
            && idle < IDLE_ROUNDS[usize::from(score.0 > 0)]
            && !self.is_spent()
        {
            let count = self.rng.random_range(1..=MOST_DROPPED.max(best.len() / 2));
            let dropped = best.sample(&mut self.rng, count).map(|it| it.node).collect_vec();
            dropped.iter().for_each(|&node| self.rig.set(node, None));
            // At first without them, or it would only put them back.
            while self.improve(&dropped) {}
            while self.improve(&[]) {}
            let found = self.needed_faults();
            let new_score = (misfit(&self.rig.wrong), self.modes.cost(&found));
            idle = if new_score < score { 0 } else { idle + 1 };
            if new_score <= score {
                (best, score) = (found, new_score);
            } else {
                found.iter().for_each(|failure| self.rig.set(failure.node, None));
                best.iter().for_each(|failure| self.rig.set(failure.node, failure.fault));
            }
        }
        (score.0 == 0).then_some(best)
    }

    fn is_spent(&self) -> bool {
        self.rig.work > self.most_work || Instant::now() > self.deadline
    }

    /// Sets the fault that leaves the least misfit, and says whether one leaves less than now.
    fn improve(&mut self, barred: &[u32]) -> bool {
        let (system, now) = (self.system, misfit(&self.rig.wrong));
        let mut feeds_wrong = vec![false; system.nodes.len()];
        let mut outcomes = vec![Outcomes::new(); system.nodes.len()];
        let mut best = None;
        for &node in system.order().iter().rev().filter(|&&node| system.component(node).is_some()) {
            if !(feeds_wrong[node as usize] || self.rig.is_wrong(node)) || self.is_spent() {
                continue;
            }
            system.parents(node).iter().for_each(|&input| feeds_wrong[input as usize] = true);
            outcomes[node as usize] = self.rig.outcomes(node, &outcomes);
            let failures = self.modes.of(node).filter(|_| !barred.contains(&node));
            for &fault in failures.map_or(&[][..], |failures| &failures.faults) {
                let wrong = self.rig.wrong_with(node, fault, &outcomes[node as usize]);
                let choice = (misfit(&wrong), self.rng.random::<u32>(), node, fault);
                best = Some(best.map_or(choice, |best| choice.min(best)));
            }
        }
        let best = best.filter(|&(left, ..)| left < now);
        best.map(|(_, _, node, fault)| self.rig.set(node, fault)).is_some()
    }

    /// Takes back the faults that put nothing right, and gives the others.
    fn needed_faults(&mut self) -> Diagnosis {
        let mut needed = Diagnosis::new();
        for node in self.system.components() {
            let Some(fault) = self.rig.fault(node) else { continue };
            let with_it = misfit(&self.rig.wrong);
            self.rig.set(node, None);
            if misfit(&self.rig.wrong) > with_it {
                self.rig.set(node, Some(fault));
                needed.push(Failure { node, fault: Some(fault) });
            }
        }
        needed
    }
}
