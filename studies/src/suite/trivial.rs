//! The trivial solver, whose marks are the floor of a suite.

use cosym_core::diagnosis::Observation;
use cosym_core::{Seed, System};
use itertools::Itertools;

/// The components that are seen to output something else than they do in a working system.
pub(super) fn wrong_outputs(system: &System, observations: &[Observation]) -> Vec<u32> {
    let wrong_in = |seen: &Observation| {
        let working = cosym_logic::simulate(system, seen, &[], Seed(0));
        let wrong = seen.0.iter().filter(|&&(node, value)| working[node as usize] != value);
        wrong.map(|&(node, _)| node).collect_vec()
    };
    observations.iter().flat_map(wrong_in).sorted_unstable().dedup().collect()
}
