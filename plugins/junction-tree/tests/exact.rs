//! The junction tree against brute force, closed forms and itself.

use anyhow::Result;
use cosym_core::bayes::{Answer, Query, Refusal};
use cosym_core::{BayesNet, Options, Registry, Seed};
use cosym_testing::bayes::{distance, enumerate, network, random_network, random_query};
use itertools::Itertools;

fn infer_all(network: &BayesNet, queries: &[Query], options: Options) -> Result<Vec<Answer>> {
    let mut registry = Registry::default();
    cosym_junction_tree::register(&mut registry)?;
    Ok(registry.backends.infer(None, network, queries, &options, Seed(1))?.1)
}

fn infer(network: &BayesNet, query: &Query) -> Result<Answer> {
    Ok(infer_all(network, std::slice::from_ref(query), Options::default())?.remove(0))
}

fn everything(network: &BayesNet, evidence: Vec<[u32; 2]>) -> Query {
    Query { mpe: true, ..Query::all_marginals(network, evidence) }
}

/// Each cell depends on those to its left and above it, so the width is that of the grid.
fn grid(side: u32, sizes: &[usize]) -> BayesNet {
    let size = |cell: u32| sizes[cell as usize % sizes.len()];
    network((0..side * side).map(|cell| {
        let parents = [(cell % side > 0).then(|| cell - 1), cell.checked_sub(side)];
        let parents = parents.into_iter().flatten().collect_vec();
        let rows: usize = parents.iter().map(|&parent| size(parent)).product();
        let row = |row: usize| {
            let odds = (0..size(cell))
                .map(move |state| (1 + (row + 2) * (state + cell as usize) % 7) as f64);
            let sum: f64 = odds.clone().sum();
            odds.map(move |odds| odds / sum)
        };
        (parents, (0..rows).flat_map(row).collect())
    }))
}

#[test]
fn equals_enumeration_on_random_networks() {
    let mut impossible = 0;
    for seed in 0..1500 {
        let network = random_network(1 + seed as usize % 11, 4, Seed(seed));
        let query = random_query(&network, Seed(seed).child(0));
        match (infer(&network, &query), enumerate(&network, &query)) {
            (Ok(found), Some(right)) => assert!(distance(&found, &right) < 1e-12, "seed {seed}"),
            (Err(error), None) => {
                assert_eq!(error.downcast_ref(), Some(&Refusal::Impossible { query: 0 }));
                impossible += 1;
            }
            (found, right) => panic!("seed {seed}: {found:?} against {right:?}"),
        }
    }
    assert!((100..700).contains(&impossible), "{impossible}");
}

#[test]
fn queries_that_share_a_compilation_get_their_own_answers() {
    for seed in 0..40 {
        let network = random_network(10, 3, Seed(seed));
        let queries = (0..12).map(|query| random_query(&network, Seed(seed).child(query)));
        let (queries, right): (Vec<_>, Vec<_>) =
            queries.filter_map(|query| Some((query.clone(), enumerate(&network, &query)?))).unzip();
        let found = infer_all(&network, &queries, Options::default()).unwrap();
        assert!(found.iter().zip_eq(&right).all(|(a, b)| distance(a, b) < 1e-12), "seed {seed}");
    }
}

#[test]
fn large_cliques_give_the_same_answer_by_any_order_and_the_same_bytes_on_any_threads() {
    let network = grid(10, &[3, 2, 4, 5, 2, 3, 3]);
    let query = [everything(&network, vec![[99, 1], [45, 0]])];
    let run = |threads, search| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| infer_all(&network, &query, Options::default().with("search", search)))
            .unwrap()
    };
    let (serial, greedy) = (run(1, "auto"), run(2, "quick"));
    assert_eq!(serial, run(3, "auto"));
    assert!(serial[0].details[0].1 < greedy[0].details[0].1 && greedy[0].details[1].1 > 5e5);
    assert!(distance(&serial[0], &greedy[0]) < 1e-12);

    // P(x | e) = P(x, e) / P(e), where P(x, e) takes no message down.
    let joint = Query { evidence: vec![[99, 1], [45, 0], [33, 1]], ..Query::default() };
    let ratio = infer(&network, &joint).unwrap().log10_probability_of_evidence
        - serial[0].log10_probability_of_evidence;
    assert!((serial[0].marginals[33].probabilities[1] - 10_f64.powf(ratio)).abs() < 1e-12);
}

#[test]
fn hundreds_of_observed_children_do_not_underflow() {
    // The first half leaves one state 10^-600 behind, and the second half brings it back.
    let children = (0..400).map(|_| (vec![0], vec![0.999, 0.001, 0.001, 0.999]));
    let network = network([(vec![], vec![0.3, 0.7])].into_iter().chain(children));
    let evidence = (1..=400).map(|child| [child, u32::from(child > 200)]).collect();
    let answer = infer(&network, &everything(&network, evidence)).unwrap();
    let likelihood = 200.0 * (0.999_f64 * 0.001).log10();
    assert!((answer.marginals[0].probabilities[0] - 0.3).abs() < 1e-10);
    assert!((answer.log10_probability_of_evidence - likelihood).abs() < 1e-10);
    assert!((answer.mpe.unwrap().log10_joint - likelihood - 0.7_f64.log10()).abs() < 1e-10);
}

#[test]
fn a_chain_or_a_star_of_100_000_variables_is_no_trouble() {
    for is_chain in [true, false] {
        let links =
            (0..99_999).map(|v| (vec![if is_chain { v } else { 0 }], vec![0.9, 0.1, 0.3, 0.7]));
        let network = network([(vec![], vec![0.75, 0.25])].into_iter().chain(links));
        let answer = infer(&network, &everything(&network, vec![[99_999, 0]])).unwrap();
        // The prior is the stationary distribution.
        assert!((answer.log10_probability_of_evidence - 0.75_f64.log10()).abs() < 1e-9);
        let expected = if is_chain { 0.75 } else { 0.9 * 0.9 + 0.1 * 0.3 };
        assert!((answer.marginals[50_000].probabilities[0] - expected).abs() < 1e-9);
    }
}

#[test]
fn tables_that_would_not_fit_are_refused_with_their_size() {
    let refusal = |network: &BayesNet, options: Options| {
        let error = infer_all(network, &[everything(network, vec![])], options).unwrap_err();
        assert!(Refusal::is_too_wide(&error));
        format!("{error:#}")
    };
    let quick = || Options::default().with("search", "quick");
    insta::assert_snapshot!(
        [refusal(&grid(12, &[2]), quick().with("memory", 1e-4)), refusal(&grid(70, &[2]), quick())]
            .join("\n")
    );
}

#[test]
fn variables_that_bear_on_nothing_asked_cost_nothing() {
    let network = grid(70, &[2]);
    let query = Query { evidence: vec![[71, 0]], targets: vec![0], ..Query::default() };
    assert!(infer(&network, &query).unwrap().details[0].1 < 100.0);
}
