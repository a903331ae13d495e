//! Finds the backend that suits each case.
//!
//! Backends made for diagnosis are quick at any width while the faults are few or far apart.
//! Inference on the network takes the same time however many there are, if the network is narrow.
//! Neither can tell in advance, so they take turns with growing patience.

use anyhow::{Error, Result, ensure};
use itertools::Itertools;

use super::{Case, Finding};
use crate::bayes::{Abilities, Refusal};
use crate::registry::Shelf;
use crate::{InferenceBackend, Options, Seed, System, progress};

/// Which backends have a turn.
#[derive(Clone, Copy, PartialEq)]
enum Side<'a> {
    Named(&'a str),
    Diagnosis,
    Inference,
}

const FIRST_PATIENCE: f64 = 0.02;

const LATER_TURNS: [(Side, Option<f64>); 3] =
    [(Side::Inference, Some(0.1)), (Side::Diagnosis, Some(0.5)), (Side::Inference, None)];

struct Contest<'a, 'b> {
    backends: &'a Shelf<dyn InferenceBackend>,
    system: &'b System,
    cases: &'b [Case],
    options: &'b Options,
    seed: Seed,
    findings: Vec<(&'a str, Finding)>,
}

impl Shelf<dyn InferenceBackend> {
    /// Diagnoses each case, with the backend called `name` or else with whichever exact one suits
    /// it. Each finding comes with the name of its backend.
    ///
    /// Without a name, probabilities are left out if no backend can give them. If no backend can
    /// diagnose a case at all, the error is a [`Refusal`].
    pub fn diagnose(
        &self,
        name: Option<&str>,
        system: &System,
        cases: &[Case],
        options: &Options,
        seed: Seed,
    ) -> Result<Vec<(&str, Finding)>> {
        cases.iter().try_for_each(|case| case.validate(system))?;
        let findings = vec![("", Finding::default()); cases.len()];
        let mut contest = Contest { backends: self, system, cases, options, seed, findings };
        match name {
            Some(name) => contest.turn(Side::Named(name), &contest.open(), Case::clone)?,
            None => contest.hold()?,
        }
        Ok(contest.findings)
    }
}

impl Contest<'_, '_> {
    fn hold(&mut self) -> Result<()> {
        self.find_probabilities()?;
        let within =
            |patience| move |case: &Case| Case { patience, probabilities: false, ..case.clone() };
        if let Some(refusal) =
            passing(self.turn(Side::Diagnosis, &self.open(), within(Some(FIRST_PATIENCE))))?
        {
            let outcome = self.turn(Side::Inference, &self.open(), within(None));
            return outcome.map_err(|error| match Refusal::is_passing(&error) {
                true => error.context(format!("no backend suits ({refusal:#})")),
                false => error,
            });
        }
        // Each turn starts afresh, so a case that inference can never do goes straight to the last.
        let mut contested = vec![true; self.cases.len()];
        for (side, patience) in LATER_TURNS {
            let open = self.open().into_iter().filter(|&number| contested[number]).collect_vec();
            if side == Side::Diagnosis {
                self.turn(side, &open, within(patience))?;
                continue;
            }
            // One at a time, as each observation has a width of its own.
            for number in open {
                let refusal = passing(self.turn(side, &[number], within(patience)))?;
                contested[number] = refusal.is_none_or(|it| Refusal::is_too_wide(&it));
            }
        }
        self.turn(Side::Diagnosis, &self.open(), within(None))
    }

    /// Gives the cases that ask for probabilities to inference. Its diagnoses are dropped, so that
    /// asking does not change which of several equally good ones is given.
    fn find_probabilities(&mut self) -> Result<()> {
        let asking = self.cases.iter().positions(|case| case.probabilities).collect_vec();
        let outcome = self.turn(Side::Inference, &asking, |case| Case { best: 1, ..case.clone() });
        if passing(outcome)?.is_some() {
            progress::note(format!(
                "`{}` is too wide for exact fault probabilities",
                self.system.name
            ));
        }
        self.findings.iter_mut().for_each(|(_, finding)| finding.diagnoses.clear());
        Ok(())
    }

    fn open(&self) -> Vec<usize> {
        self.findings.iter().positions(|(_, finding)| finding.has_given_up()).collect()
    }

    /// Gives one side the cases with these `numbers`, as `adapt` changes them.
    fn turn(&mut self, side: Side, numbers: &[usize], adapt: impl Fn(&Case) -> Case) -> Result<()> {
        if numbers.is_empty() {
            return Ok(());
        }
        let Contest { backends, system, options, seed, .. } = *self;
        let cases = numbers.iter().map(|&number| adapt(&self.cases[number])).collect_vec();
        let name = if let Side::Named(name) = side { Some(name) } else { None };
        let rank = |can: Abilities| {
            (if side == Side::Diagnosis { can.systems } else { can.networks }).then_some(0)
        };
        let outcome = backends.attempt(name, options, rank, |backend| {
            backend.with_options(options, |backend, options| {
                let findings = backend.diagnose(system, &cases, options, seed)?;
                ensure!(findings.len() == cases.len(), "it gave too many or too few findings");
                let are_sound = findings.iter().all(|finding| finding.is_sound(system));
                ensure!(are_sound, "it named a fault that the system cannot have");
                Ok(findings)
            })
        });
        let (name, findings) = outcome.map_err(|mut error| {
            if let Some(Refusal::Impossible { query }) = error.downcast_mut() {
                *query = numbers.get(*query).copied().unwrap_or_default();
            }
            error
        })?;
        for (&number, mut finding) in numbers.iter().zip(findings) {
            finding.probabilities =
                finding.probabilities.or(self.findings[number].1.probabilities.take());
            self.findings[number] = (name, finding);
        }
        Ok(())
    }
}

/// Separates a refusal that leaves the job to others from a true failure.
fn passing(outcome: Result<()>) -> Result<Option<Error>> {
    match outcome {
        Err(error) if Refusal::is_passing(&error) => Ok(Some(error)),
        outcome => outcome.map(|()| None),
    }
}
