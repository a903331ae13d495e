//! Random cases, and diagnoses by brute force, for the tests of backends.

use cosym_core::diagnosis::{Case, Diagnosis, Failure, Observation, log10_prior};
use cosym_core::system::FaultModel;
use cosym_core::{Seed, System};
use cosym_logic::{explains, observable, simulate};
use itertools::Itertools;
use rand::RngExt;

/// One to four observations of a system with random faults. Some wires are missing, some inner ones
/// are seen, and now and then a value is changed, after which nothing may explain them.
pub fn random_case(system: &System, seed: Seed) -> Case {
    let rng = &mut seed.rng();
    let all = system.components().flat_map(|node| Failure::all(system, node));
    let faults =
        all.filter(|_| rng.random_bool(0.25)).dedup_by(|a, b| a.node == b.node).collect_vec();
    let (visible, count) = (observable(system), rng.random_range(0..5).max(1));
    let observe = |index| {
        let mut wires = simulate(system, &Observation::default(), &faults, seed.child(index));
        if rng.random_bool(0.1) {
            wires[rng.random_range(0..system.nodes.len())] = 0;
        }
        let is_seen =
            |(node, _): &(u32, _)| rng.random_bool(if visible.contains(node) { 0.9 } else { 0.1 });
        Observation((0..).zip(wires).filter(is_seen).collect())
    };
    Case { observations: (0..count).map(observe).collect(), ..Observation::default().into() }
}

/// What diagnoses are ranked by, the least first.
pub fn rank(system: &System, diagnosis: &Diagnosis) -> f64 {
    match system.faults {
        FaultModel::Weak => diagnosis.len() as f64,
        _ => -log10_prior(system, diagnosis),
    }
}

/// Every diagnosis of a case, the best first, found by trying every mode of every component.
pub fn all_diagnoses(system: &System, case: &Case) -> Vec<Diagnosis> {
    let modes = |node| Failure::all(system, node).map(Some).chain([None]).collect_vec();
    let candidates = system.components().map(modes).multi_cartesian_product();
    candidates
        .map(|modes| modes.into_iter().flatten().collect())
        .filter(|faults: &Diagnosis| {
            case.observations.iter().all(|seen| explains(system, faults, seen))
        })
        .sorted_by(|a, b| rank(system, a).total_cmp(&rank(system, b)))
        .collect()
}
