//! Diagnoses one case.
//!
//! Each observation adds a copy of the system to the formula, yet a few usually decide the matter.
//! So observations are taken in only as they refute the diagnoses of those taken so far.

use std::cell::Cell;
use std::time::Instant;

use cosym_core::diagnosis::{Case, Diagnosis, Finding, Observation};
use cosym_core::system::FaultModel;
use cosym_core::{Seed, System};
use cosym_logic::Waveform;

use crate::encode::Encoding;
use crate::local_search::LocalSearch;
use crate::modes::Modes;
use crate::sat::{Limits, Sat, Verdict};
use crate::search::{Outcome, Search};
use crate::structure::Structure;

/// About how many literals the solver propagates in a second.
const PROPAGATIONS_PER_SECOND: f64 = 2e7;

/// About how many components are simulated in a second.
const EVALUATIONS_PER_SECOND: f64 = 2e7;

/// Its methods give `None` if nothing explains the observations.
#[derive(Clone, Copy)]
pub struct Diagnoser<'a> {
    pub system: &'a System,
    pub deadline: Instant,
    pub seed: Seed,
    /// The literals that have been propagated so far, and the components that have been simulated.
    pub work: &'a Cell<u64>,
}

impl Diagnoser<'_> {
    pub fn diagnose(self, case: &Case) -> Option<Finding> {
        if case.observations.len() == 1 {
            return self.at_once(case);
        }
        let modes = Modes::new(self.system, false);
        if self.system.faults == FaultModel::Weak || !modes.are_unlikely() {
            return self.gradually(case, &modes, None);
        }
        let best = self.between_bounds(&Case { best: 1, ..case.clone() }, &modes)?;
        if case.best == 1 || !best.optimal {
            return Some(best);
        }
        match self.gradually(case, &modes, None)? {
            late if late.diagnoses.is_empty() && late.lower_bound.is_some() => {
                Some(Finding { diagnoses: best.diagnoses, ..late })
            }
            finding => Some(finding),
        }
    }

    fn count(self, work: u64) {
        self.work.set(self.work.get() + work);
    }

    /// The same, with half of the time that is left.
    fn hurried(self) -> Self {
        let now = Instant::now();
        Diagnoser { deadline: now + self.deadline.saturating_duration_since(now) / 2, ..self }
    }

    /// Dominators are of no use for several observations under a library's faults. But each such
    /// diagnosis is also one in the weak model, where they are. So the smallest weak diagnosis
    /// gives a lower bound, and a guess that meets it needs no further proof.
    fn between_bounds(self, case: &Case, modes: &Modes) -> Option<Finding> {
        let system = &self.system.clone().with_weak_faults();
        let weak = Diagnoser { system, ..self.hurried() }.diagnose(case)?;
        let Some(fewest) = weak.lower_bound.or(weak.diagnoses.first().map(Vec::len)) else {
            return Some(weak);
        };
        let guess = self.hurried().guess(case, modes, modes.least_cost(fewest));
        if guess.as_ref().is_some_and(|guess| modes.cost(guess) <= modes.least_cost(fewest)) {
            let diagnoses = Vec::from_iter(guess);
            return Some(Finding { diagnoses, optimal: true, ..Finding::default() });
        }
        let finding = self.gradually(case, modes, guess)?;
        Some(Finding { lower_bound: finding.lower_bound.map(|bound| bound.max(fewest)), ..finding })
    }

    /// A diagnosis by local search, which ends early at one that costs `enough`.
    fn guess(self, case: &Case, modes: &Modes, enough: u64) -> Option<Diagnosis> {
        let (simulated, rest) =
            case.observations.split_at(case.observations.len().min(Waveform::VECTORS));
        let work =
            case.patience.map_or(u64::MAX, |seconds| (seconds * EVALUATIONS_PER_SECOND) as u64);
        let mut search =
            LocalSearch::new(self.system, modes, simulated, (self.deadline, work), self.seed);
        let guess = search.guess(enough);
        self.count(search.work());
        guess.filter(|guess| rest.iter().all(|seen| self.explains(modes, guess, seen)))
    }

    /// Takes in observations as they are needed. `guess` is a diagnosis of them all.
    fn gradually(self, case: &Case, modes: &Modes, guess: Option<Diagnosis>) -> Option<Finding> {
        let mut waiting = case.observations.clone();
        let mut taken = Case { observations: vec![waiting.remove(0)], ..*case };
        loop {
            let finding = self.at_once(&taken)?;
            let is_beaten = |guess: &Diagnosis| {
                finding.diagnoses.iter().any(|d| modes.cost(d) < modes.cost(guess))
            };
            if guess.as_ref().is_some_and(|guess| finding.optimal && !is_beaten(guess)) {
                return Some(Finding { diagnoses: Vec::from_iter(guess), ..finding });
            }
            let refutes =
                |seen| finding.diagnoses.iter().any(|faults| !self.explains(modes, faults, seen));
            let refuting = waiting.iter().position(refutes);
            match (refuting, finding.lower_bound) {
                (None, None) => return Some(finding),
                (Some(refuting), None) => taken.observations.push(waiting.remove(refuting)),
                // Time is up, and what is shown must explain every observation.
                (_, lower_bound) => {
                    let is_sound = refuting.is_none() && guess.as_ref().is_none_or(is_beaten);
                    let diagnoses = match guess {
                        _ if is_sound && !finding.diagnoses.is_empty() => finding.diagnoses,
                        Some(guess) => vec![guess],
                        None => self.at_once(case)?.diagnoses,
                    };
                    return Some(Finding { diagnoses, lower_bound, ..Finding::default() });
                }
            }
        }
    }

    /// Whether the faults are shown in time to explain the observation.
    fn explains(self, modes: &Modes, faults: &Diagnosis, observation: &Observation) -> bool {
        let structure = Structure::of_diagnosis(self.system, &observation.clone().into(), faults);
        let encoding = Encoding::new(self.system, modes, &structure);
        let mut sat = Sat::new(&encoding.formula, Some(self.deadline));
        let verdict = sat.solve(encoding.literals(faults), u64::MAX);
        self.count(sat.propagations());
        verdict == Verdict::Satisfiable
    }

    /// Encodes all the observations of `case`.
    fn at_once(self, case: &Case) -> Option<Finding> {
        let Diagnoser { system, deadline, seed, .. } = self;
        // However easy a case is, it takes some passes over the system.
        let passes = 50 * (system.nodes.len() * case.observations.len() * case.best) as u64;
        let propagations =
            case.patience.map(|seconds| passes + (seconds * PROPAGATIONS_PER_SECOND) as u64);
        let modes = Modes::new(system, case.best == 1 && case.observations.len() == 1);
        let encoding = Encoding::new(system, &modes, &Structure::new(system, case, &modes));
        let mut search = Search::new(&encoding, Limits { deadline, propagations }, seed);
        let mut finding = Finding { optimal: true, ..Finding::default() };
        while finding.diagnoses.len() < case.best {
            let before = search.work();
            let outcome = search.next_best();
            self.count(search.work() - before);
            match outcome {
                Outcome::Best(solution) => {
                    finding.diagnoses.push(encoding.diagnosis(&solution));
                    search.forbid(&solution);
                }
                Outcome::NoMore if finding.diagnoses.is_empty() => return None,
                Outcome::NoMore => break,
                Outcome::OutOfPatience => return Some(Finding::default()),
                Outcome::OutOfTime { best, least_cost } => {
                    let least_cost =
                        finding.diagnoses.first().map_or(least_cost, |first| modes.cost(first));
                    finding.lower_bound = Some(modes.fewest_faults(least_cost));
                    finding.diagnoses.extend(best.map(|solution| encoding.diagnosis(&solution)));
                    finding.optimal = false;
                    break;
                }
            }
        }
        Some(finding)
    }
}
