//! Estimates against enumeration: they must be as far off as they say, and no further.

use anyhow::Result;
use cosym_core::bayes::{Answer, Query};
use cosym_core::{BayesNet, Options, Registry, Seed};
use cosym_testing::bayes::{enumerate, network, random_network, random_query};

fn registry() -> Registry {
    let mut registry = Registry::default();
    cosym_sampling::register(&mut registry).unwrap();
    registry
}

fn estimate(network: &BayesNet, query: &Query, seed: u64) -> Result<Answer> {
    let (options, queries) =
        (Options::default().with("samples", 5000), std::slice::from_ref(query));
    Ok(registry()
        .backends
        .infer(Some("sampling"), network, queries, &options, Seed(seed))?
        .1
        .remove(0))
}

#[test]
fn errors_are_the_size_of_the_standard_errors() {
    let (mut of_marginals, mut of_evidence) = (Vec::new(), Vec::new());
    for seed in 0..400 {
        let network = random_network(9, 3, Seed(seed));
        let query = random_query(&network, Seed(seed).child(0));
        let (found, right) = (estimate(&network, &query, seed), enumerate(&network, &query));
        assert_eq!(found.is_ok(), right.is_some(), "seed {seed}");
        let (Ok(found), Some(right)) = (found, right) else { continue };
        for (found, right) in found.marginals.iter().zip(&right.marginals) {
            let (p, error) =
                (right.probabilities[0], found.probabilities[0] - right.probabilities[0]);
            assert!(error.abs() < 6.0 * found.standard_errors[0], "seed {seed}");
            of_marginals
                .extend((0.02..0.98).contains(&p).then(|| error / found.standard_errors[0]));
        }
        let error = found.log10_probability_of_evidence - right.log10_probability_of_evidence;
        of_evidence.extend(
            found.log10_standard_error.filter(|&stated| stated > 1e-6).map(|stated| error / stated),
        );
    }
    for scores in [of_marginals, of_evidence] {
        let spread = (scores.iter().map(|z| z * z).sum::<f64>() / scores.len() as f64).sqrt();
        assert!(
            scores.len() > 100 && (0.85..1.15).contains(&spread),
            "{spread} over {}",
            scores.len()
        );
    }
}

#[test]
fn evidence_that_plain_sampling_would_never_meet_is_found() {
    let copies = (0..30).map(|parent| (vec![parent], vec![1.0, 0.0, 0.0, 1.0]));
    let network = network([(vec![], vec![1.0 - 1e-7, 1e-7])].into_iter().chain(copies));
    let answer = estimate(&network, &Query::all_marginals(&network, vec![[30, 1]]), 1).unwrap();
    assert!((answer.log10_probability_of_evidence + 7.0).abs() < 1e-9);
}

#[test]
fn it_is_used_only_when_named() {
    let network = random_network(3, 1, Seed(1));
    assert!(
        registry()
            .backends
            .infer(None, &network, &[Query::default()], &Options::default(), Seed(1))
            .is_err()
    );
}

#[test]
fn samples_have_the_joint_distribution() {
    let network =
        network([(vec![], vec![0.2, 0.8]), (vec![0], vec![0.5, 0.0, 0.5, 0.1, 0.9, 0.0])]);
    let mut counts = [0.0; 6];
    for sample in registry().backends.sample(None, &network, 100_000, Seed(1)).unwrap().chunks(2) {
        counts[(sample[0] * 3 + sample[1]) as usize] += 1.0;
    }
    for (count, p) in counts.into_iter().zip([0.1, 0.0, 0.1, 0.08, 0.72, 0.0_f64]) {
        assert!((count - 1e5 * p).abs() <= 4.0 * (1e5 * p * (1.0 - p)).sqrt(), "{counts:?}");
    }
}
