//! Diagnosis as inference on a system's Bayesian network.

use anyhow::{Context, Result};

use super::{Case, Diagnosis, Failure, Finding};
use crate::bayes::{Answer, Composition, Purpose, Query, Refusal, compose};
use crate::system::FaultModel;
use crate::{InferenceBackend, Options, Seed, System};

/// Diagnoses through [`InferenceBackend::infer`]: a diagnosis is the modes of the most probable
/// explanation, and the probabilities are the modes' marginals.
pub fn by_inference(
    backend: &(impl InferenceBackend + ?Sized),
    system: &System,
    cases: &[Case],
    options: &Options,
    seed: Seed,
) -> Result<Vec<Finding>> {
    if cases.iter().any(|case| case.best > 1) {
        return Err(Refusal::unsupported("find more than the best diagnosis"));
    }
    let copies = cases.iter().map(|case| case.observations.len()).max().unwrap_or(1);
    let ask = |purpose, mpe, marginals| -> Result<(Composition, Vec<Answer>)> {
        let composition = compose(system, purpose, copies)?;
        let query = |case: &Case| {
            let wanted =
                composition.modes.iter().flatten().filter(|_| marginals && case.probabilities);
            Query {
                evidence: evidence(system, case),
                targets: wanted.copied().collect(),
                mpe,
                patience: case.patience,
            }
        };
        let queries: Vec<Query> = cases.iter().map(query).collect();
        let answers = backend.infer(&composition.network, &queries, options, seed)?;
        Answer::validate_all(&answers, &composition.network, &queries)?;
        Ok((composition, answers))
    };

    let is_weak = system.faults == FaultModel::Weak;
    let purpose = if is_weak { Purpose::FewestFaults } else { Purpose::Inference };
    let (composition, explained) = ask(purpose, true, !is_weak)?;
    let needs_priors = is_weak && cases.iter().any(|case| case.probabilities);
    let weighed = needs_priors.then(|| ask(Purpose::Inference, false, true)).transpose()?;
    let weighed = weighed.as_ref().map_or(&explained, |(_, answers)| answers);

    let finding = |(case, explained, weighed): (&Case, &Answer, &Answer)| {
        let states = &explained.mpe.as_ref().context("it gave no explanation")?.states;
        Ok(Finding {
            diagnoses: vec![diagnosis(system, &composition, states)],
            optimal: backend.abilities().exact,
            probabilities: case.probabilities.then(|| probabilities(&composition, weighed)),
            ..Finding::default()
        })
    };
    itertools::izip!(cases, &explained, weighed).map(finding).collect()
}

fn evidence(system: &System, case: &Case) -> Vec<[u32; 2]> {
    let wires = system.nodes.len() as u32;
    let copies = (0..).zip(&case.observations);
    let seen = copies.flat_map(|(copy, observation)| {
        observation.0.iter().map(move |&(node, value)| [copy * wires + node, value.into()])
    });
    seen.collect()
}

fn diagnosis(system: &System, composition: &Composition, states: &[u32]) -> Diagnosis {
    let failure = |(node, mode): (u32, &Option<u32>)| {
        let fault = states[(*mode)? as usize].checked_sub(1)? as usize;
        let fault = (system.faults != FaultModel::Weak).then(|| system.faults_of(node)[fault]);
        Some(Failure { node, fault })
    };
    (0..).zip(&composition.modes).filter_map(failure).collect()
}

fn probabilities(composition: &Composition, answer: &Answer) -> Vec<f64> {
    let mut faulty = answer.marginals.iter().map(|mode| mode.probabilities[1..].iter().sum());
    composition.modes.iter().map(|mode| mode.and_then(|_| faulty.next()).unwrap_or(0.0)).collect()
}
