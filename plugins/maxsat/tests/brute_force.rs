//! MaxSAT against a trial of every mode of every component.

use anyhow::Result;
use cosym_core::bayes::Refusal;
use cosym_core::diagnosis::{Case, Diagnosis, Failure, Finding, Observation};
use cosym_core::library::Behaviour;
use cosym_core::system::{FaultModel, Netlist, Node, Start};
use cosym_core::{InferenceBackend, Library, Options, Seed, System};
use cosym_logic::diagnosis::{
    Observed, groups, inject_sequence, start_value, with_fallible_flip_flops,
};
use cosym_logic::{explains, inject};
use cosym_maxsat::MaxSat;
use cosym_testing::bayes::{random_library, random_system};
use cosym_testing::diagnosis::{all_diagnoses, random_case, rank};
use itertools::Itertools;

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

/// Those of `all`, which come the best first, that contain no better one.
fn minimal(all: impl Iterator<Item = Diagnosis>) -> Vec<Diagnosis> {
    let mut minimal: Vec<Diagnosis> = Vec::new();
    for diagnosis in all {
        if !minimal.iter().any(|better| better.iter().all(|it| diagnosis.contains(it))) {
            minimal.push(diagnosis);
        }
    }
    minimal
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
    let mut with_several = 0;
    for seed in 0..1500 {
        let (system, case) = problem(6, seed);
        if system.library.healthy < 0.5 {
            continue;
        }
        let minimal = minimal(all_diagnoses(&system, &case).into_iter());
        let best = [2, 5, 10_000][seed as usize % 3];
        let found = diagnose(&system, &Case { best, ..case }, 60.0).unwrap_or_default().diagnoses;
        assert_eq!(found.len(), minimal.len().min(best), "seed {seed}");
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
            None => {
                assert!(hurried.optimal && hurried.diagnoses[0].len() == best.diagnoses[0].len())
            }
        }
        assert!(case.observations.iter().all(|seen| explains(
            &system,
            &hurried.diagnoses[0],
            seen
        )));
    }
}

/// Whether some start, unseen inputs and outputs of weak faults give these ticks. It follows every
/// value that the one flip-flop of a random system can hold.
fn explains_ticks(system: &System, faults: &[Failure], ticks: &[Observation]) -> bool {
    let flip_flop = system.nodes_of(Node::FlipFlop).next().unwrap();
    let (input, values) = (system.fan_in[flip_flop][0], 0..system.library.signal.len() as u8);
    let start = start_value(system, flip_flop);
    let mut held = values.clone().filter(|&value| start.is_none_or(|it| it == value)).collect_vec();
    for Observation(seen) in ticks {
        let leads_to = |from: u8, to: u8| {
            let both = seen.iter().copied().chain([(flip_flop, from), (input, to)]);
            let both = Observation(both.sorted().dedup().collect());
            both.validate(system).is_ok() && explains(system, faults, &both)
        };
        held = values.clone().filter(|&to| held.iter().any(|&from| leads_to(from, to))).collect();
    }
    !held.is_empty()
}

#[test]
fn the_best_diagnoses_of_a_sequence_are_those_of_brute_force() {
    let options = Options::default().with("time_limit", 60).with("sequence", true);
    let (mut of_flip_flops, mut of_several) = (0, 0);
    for seed in 0..400 {
        let mut netlist = Netlist::from(problem(4, seed).0);
        netlist.starts.insert(2, [Start::Zero, Start::One, Start::Unknown][seed as usize % 3]);
        let plain = System::try_from(netlist).unwrap();
        let Ok(scenario) = inject_sequence(&plain, 1 + seed as usize % 2, 6, Seed(seed)) else {
            continue;
        };
        let (system, observations) =
            (with_fallible_flip_flops(&plain).unwrap(), scenario.observations);
        assert!(explains_ticks(&system, &scenario.injected, &observations), "seed {seed}");

        let modes = |node| Failure::all(&system, node).map(Some).chain([None]).collect_vec();
        let candidates = system.components().map(modes).multi_cartesian_product();
        let all = candidates.map(|modes| modes.into_iter().flatten().collect_vec());
        let all = all.filter(|faults| explains_ticks(&system, faults, &observations));
        let minimal = minimal(all.sorted_by(|a, b| rank(&system, a).total_cmp(&rank(&system, b))));
        let best = if system.library.healthy > 0.5 && seed % 4 > 1 { 6 } else { 1 };
        let case = Case { observations, best, probabilities: false, patience: None };
        let found = MaxSat.diagnose(&system, &[case], &options, Seed(1)).unwrap().remove(0);
        assert!(found.optimal && found.diagnoses.len() == minimal.len().min(best), "seed {seed}");
        for (diagnosis, right) in found.diagnoses.iter().zip(&minimal) {
            assert!(best == 1 || minimal.contains(diagnosis), "seed {seed}");
            assert!((rank(&system, diagnosis) - rank(&system, right)).abs() < 1e-7, "seed {seed}");
        }
        of_flip_flops += usize::from(found.diagnoses[0].iter().any(|failure| failure.node == 2));
        of_several += usize::from(found.diagnoses[0].len() > 1);
    }
    assert!(of_flip_flops > 20 && of_several > 20, "{of_flip_flops} {of_several}");
}

#[test]
fn a_group_has_the_faults_that_can_stand_in_for_one() {
    let mut with_others = 0;
    for seed in 0..600 {
        let system = problem(12, seed).0;
        let Ok(scenario) = inject(&system, 2, 1 + seed as usize % 3, Seed(seed)) else { continue };
        let (observations, probabilities, patience) = (scenario.observations, false, None);
        let case = Case { observations, best: 1, probabilities, patience };
        if system.library.healthy < 0.5 {
            continue;
        }
        let best = diagnose(&system, &case, 60.0).unwrap().diagnoses.remove(0);
        let observed =
            Observed { system: &system, observations: &case.observations, is_sequence: false };
        for (member, group) in groups(observed, &best).unwrap().into_iter().enumerate() {
            let stands_in = |other: &Failure| {
                let mut swapped = best.clone();
                swapped[member] = *other;
                swapped.iter().map(|failure| failure.node).all_unique()
                    && case.observations.iter().all(|seen| explains(&system, &swapped, seen))
            };
            let all = system.components().flat_map(|node| Failure::all(&system, node));
            if system.faults != FaultModel::Weak || best.len() == 1 {
                assert_eq!(group, all.filter(stands_in).collect_vec(), "seed {seed}");
            }
            assert!(group.iter().all(stands_in), "seed {seed}");
            with_others += usize::from(group.len() > 1);
        }
    }
    assert!(with_others > 50, "{with_others}");
}
