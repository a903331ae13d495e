//! MaxSAT against a trial of every mode of every component.

use anyhow::Result;
use cosym_core::bayes::Refusal;
use cosym_core::diagnosis::{Case, Diagnosis, Finding};
use cosym_core::library::Behaviour;
use cosym_core::system::{Netlist, Node};
use cosym_core::{InferenceBackend, Library, Options, Seed, System};
use cosym_logic::explains;
use cosym_maxsat::MaxSat;
use cosym_testing::bayes::{random_library, random_system};
use cosym_testing::diagnosis::{all_diagnoses, random_case, rank};

fn diagnose(system: &System, case: &Case, time_limit: f64) -> Result<Finding> {
    let options = Options::default().with("time_limit", time_limit);
    Ok(MaxSat.diagnose(system, std::slice::from_ref(case), &options, Seed(1))?.remove(0))
}

fn problem(components: usize, seed: u64) -> (System, Case) {
    let system =
        random_system(random_library(false, Seed(seed)).into(), components, Seed(seed).child(0));
    let case = random_case(&system, Seed(seed).child(1));
    (system, case)
}

#[test]
fn finds_a_best_diagnosis_or_says_that_there_is_none() {
    for seed in 0..2000 {
        let (system, case) = problem(1 + seed as usize % 6, seed);
        let all = all_diagnoses(&system, &case);
        match diagnose(&system, &case, 60.0) {
            Ok(Finding { diagnoses, optimal, .. }) => {
                assert!(optimal && all.contains(&diagnoses[0]), "seed {seed}");
                assert!(
                    rank(&system, &diagnoses[0]) < rank(&system, &all[0]) + 1e-7,
                    "seed {seed}"
                );
            }
            Err(error) => {
                assert!(all.is_empty(), "seed {seed}");
                assert_eq!(error.downcast_ref(), Some(&Refusal::Impossible { query: 0 }));
            }
        }
    }
}

#[test]
fn the_k_best_are_the_best_of_those_that_contain_no_other() {
    let contains = |large: &Diagnosis, small: &Diagnosis| small.iter().all(|f| large.contains(f));
    let mut with_several = 0;
    for seed in 0..1500 {
        let (system, case) = problem(6, seed);
        if system.library.healthy < 0.5 {
            continue;
        }
        let mut minimal: Vec<Diagnosis> = Vec::new();
        for diagnosis in all_diagnoses(&system, &case) {
            if !minimal.iter().any(|better| contains(&diagnosis, better)) {
                minimal.push(diagnosis);
            }
        }
        let found =
            diagnose(&system, &Case { best: 5, ..case }, 60.0).unwrap_or_default().diagnoses;
        assert_eq!(found.len(), minimal.len().min(5), "seed {seed}");
        for (place, (diagnosis, right)) in found.iter().zip(&minimal).enumerate() {
            assert!(
                minimal.contains(diagnosis) && !found[..place].contains(diagnosis),
                "seed {seed}"
            );
            assert!((rank(&system, diagnosis) - rank(&system, right)).abs() < 1e-7, "seed {seed}");
        }
        with_several += usize::from(found.len() > 2);
    }
    assert!(with_several > 50, "{with_several}");
}

#[test]
fn a_table_of_probabilities_is_taken_only_if_it_leaves_nothing_to_chance() {
    let (system, case) = (0..)
        .map(|seed| problem(8, seed))
        .find(|(system, case)| {
            system.nodes.contains(&Node::Component(0)) && diagnose(system, case, 60.0).is_ok()
        })
        .unwrap();
    let with_table = |noise: f64| {
        let mut library = Library::clone(&system.library);
        let (values, Behaviour::Function(outputs)) =
            (library.signal.len(), &library.components[0].behaviour)
        else {
            unreachable!()
        };
        let entry = |output: u8, value| {
            noise / values as f64 + (1.0 - noise) * f64::from(usize::from(output) == value)
        };
        let rows =
            outputs.iter().flat_map(|&output| (0..values).map(move |value| entry(output, value)));
        library.components[0].behaviour = Behaviour::Stochastic(rows.collect());
        diagnose(
            &Netlist { library: library.into(), ..system.clone().into() }.try_into().unwrap(),
            &case,
            60.0,
        )
    };
    assert_eq!(with_table(0.0).unwrap(), diagnose(&system, &case, 60.0).unwrap());
    assert!(matches!(with_table(0.1).unwrap_err().downcast_ref(), Some(Refusal::Unsupported(_))));
}

#[test]
fn with_no_time_it_gives_some_diagnosis_and_a_lower_bound() {
    for seed in 0..100 {
        let (system, case) = problem(14, seed);
        let Ok(best) = diagnose(&system, &case, 60.0) else { continue };
        let hurried = diagnose(&system, &case, 0.0).unwrap();
        match hurried.lower_bound {
            Some(bound) => assert!(!hurried.optimal && bound <= best.diagnoses[0].len()),
            None => assert!(hurried.optimal && hurried.diagnoses[0].is_empty()),
        }
        assert!(case.observations.iter().all(|seen| explains(
            &system,
            &hurried.diagnoses[0],
            seen
        )));
    }
}
