//! The checks of an inference backend.

use anyhow::{Result, ensure};
use cosym_core::bayes::gaussian::{GaussianNet, GaussianVariable};
use cosym_core::bayes::{Answer, Query};
use cosym_core::diagnosis::{self, Case};
use cosym_core::registry::Registered;
use cosym_core::{Document, InferenceBackend, Options, Registry, Seed};

use super::{Outcomes, built_in, repeats, sample_options, sample_system};

type Backend = Registered<dyn InferenceBackend>;

const TRIALS: u64 = 10;

pub fn check(backend: &Backend, registry: &Registry) -> Outcomes {
    let abilities = backend.plugin.abilities();
    let trials = |trial: fn(&Backend, &Registry, Seed) -> Result<()>| {
        (0..TRIALS).try_for_each(|seed| trial(backend, registry, Seed(seed)))
    };
    let mut outcomes = Outcomes::new();
    if abilities.networks {
        outcomes.push((
            "same seed, same result",
            repeats(|seed| Ok(answer(backend, registry, seed)?.marginals)),
        ));
        outcomes.push(("marginals equal the built-in backend's", trials(compare_marginals)));
    }
    if abilities.exact && (abilities.networks || abilities.systems) {
        outcomes.push((
            "diagnoses are as probable as the built-in backend's",
            trials(compare_diagnoses),
        ));
    }
    if abilities.gaussian {
        outcomes.push(("a Gaussian posterior has its closed form", condition(backend)));
    }
    outcomes
}

fn options(backend: &Backend) -> Options {
    sample_options(&backend.info.parameters)
}

/// The posteriors in a sample circuit, given one input and the likelier value of one output.
fn answer(backend: &Backend, registry: &Registry, seed: Seed) -> Result<Answer> {
    let network = Document::System(sample_system(registry, seed)?).network()?;
    let reference =
        built_in(&registry.backends, |b| b.abilities().exact && b.abilities().networks)?;
    let (input, output) = ([network.require("n0")?, 1], network.require("n5")?);
    let prior = Query { evidence: vec![input], targets: vec![output], ..Query::default() };
    let prior = reference.infer(&network, &[prior], &Options::default(), seed)?.remove(0);
    let likelier = u32::from(prior.marginals[0].probabilities[1] > 0.5);
    let query = Query::all_marginals(&network, vec![input, [output, likelier]]);
    Ok(backend.infer(&network, &[query], &options(backend), seed)?.remove(0))
}

fn compare_marginals(backend: &Backend, registry: &Registry, seed: Seed) -> Result<()> {
    let reference =
        built_in(&registry.backends, |b| b.abilities().exact && b.abilities().networks)?;
    let tolerance = if backend.plugin.abilities().exact { 1e-9 } else { 0.05 };
    let figures = |answer: Answer| {
        let marginals = answer.marginals.into_iter().flat_map(|marginal| marginal.probabilities);
        marginals.chain([answer.log10_probability_of_evidence])
    };
    for (got, expected) in
        figures(answer(backend, registry, seed)?).zip(figures(answer(reference, registry, seed)?))
    {
        ensure!(
            (got - expected).abs() <= tolerance,
            "it gave {got} where the answer is {expected}"
        );
    }
    Ok(())
}

fn compare_diagnoses(backend: &Backend, registry: &Registry, seed: Seed) -> Result<()> {
    let system = (*sample_system(registry, seed)?).clone().with_all_faults();
    let scenario = cosym_logic::inject(&system, 1, 1, seed)?;
    let case = [Case::from(scenario.observations[0].clone())];
    let best = |name: &str, options: &Options| -> Result<_> {
        let (_, finding) =
            registry.backends.diagnose(Some(name), &system, &case, options, seed)?.remove(0);
        Ok(finding.diagnoses.into_iter().next().unwrap_or_default())
    };
    let reference =
        built_in(&registry.backends, |b| b.abilities().exact && b.abilities().networks)?;
    let (got, expected) = (
        best(&backend.info.name, &options(backend))?,
        best(&reference.info.name, &Options::default())?,
    );
    ensure!(
        cosym_logic::explains(&system, &got, &scenario.observations[0]),
        "a diagnosis does not explain its observation"
    );
    let gap = diagnosis::log10_prior(&system, &expected) - diagnosis::log10_prior(&system, &got);
    ensure!(gap.abs() < 1e-9, "it missed a more probable diagnosis");
    Ok(())
}

/// With x ~ N(1, 4) and y = 2x + N(0, 9), seeing y = 7 makes x ~ N(2.6, 1.44).
fn condition(backend: &Backend) -> Result<()> {
    let x = GaussianVariable { intercept: 1.0, variance: 4.0, ..GaussianVariable::default() };
    let y =
        GaussianVariable { parents: vec![0], weights: vec![2.0], intercept: 0.0, variance: 9.0 };
    let network = GaussianNet { names: ["x", "y"].into_iter().collect(), variables: vec![x, y] };
    let posterior = backend.with_options(&options(backend), |b, options| {
        b.condition(&network, &[(1, 7.0)], options)
    })?;
    let is_near = |values: &[f64], expected: f64| {
        values.first().is_some_and(|value| (value - expected).abs() < 1e-9)
    };
    ensure!(
        is_near(&posterior.means, 2.6) && is_near(&posterior.variances, 1.44),
        "it gave {posterior:?}"
    );
    Ok(())
}
