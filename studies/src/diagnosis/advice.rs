//! What the observations of a netlist leave open, and what to do next, by name.

use cosym_core::diagnosis::{Case, Diagnosis, Failure, Finding, Observation, log10_prior};
use cosym_logic::diagnosis::{Observed, Probe, Test, best_probe, best_test, groups};
use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::netlist::Inquiry;
use crate::observations::{self, Record, Wires};

/// No case is simulated that has more values of wires than this.
const MOST_SIMULATED: usize = 1 << 26;

/// For several faults, so many diagnoses are sought within so many seconds, as rivals of the best.
const RIVALS: usize = 20;
const SECONDS_FOR_RIVALS: f64 = 5.0;

/// A rival that the user has not asked for counts if it has this share of the best's probability.
const LEAST_SHARE: f64 = 0.1;

/// The most diagnoses that are simulated to choose a probe, and to choose a test.
const MOST_PROBED: usize = 500;
const MOST_TESTED: usize = 64;

/// The fields `groups` and `advice` of a result, as far as they are wanted and can be had.
pub(super) fn show(
    inquiry: Inquiry,
    case: &Case,
    finding: &Finding,
    (wires, records): (&dyn Wires, &[Record]),
) -> Map<String, Value> {
    let (Inquiry { system, settings, seed, .. }, mut shown) = (inquiry, Map::new());
    let observed =
        Observed { system, observations: &case.observations, is_sequence: settings.sequence };
    let is_wanted = (settings.groups || settings.advise) && observed.slots() <= MOST_SIMULATED;
    let is_own = |failure: &Failure| Failure::all(system, failure.node).contains(failure);
    let best = finding.diagnoses.first().filter(|best| is_wanted && best.iter().all(is_own));
    let Some(best) = best else { return shown };
    let groups = groups(observed, best);
    if let Some(groups) = groups.as_ref().filter(|_| settings.groups) {
        let names = |group: &Vec<Failure>| -> Value {
            group
                .iter()
                .map(|failure| failure.node)
                .dedup()
                .map(|node| &system.names[node])
                .collect()
        };
        shown.insert("groups".to_owned(), groups.iter().map(names).collect());
    }
    if settings.advise {
        let leading = leading(inquiry, case, finding, &groups.unwrap_or_default());
        let sample = |most: usize| {
            leading.iter().step_by(leading.len().div_ceil(most)).cloned().collect_vec()
        };
        let probe = best_probe(observed, &sample(MOST_PROBED), wires.names().len());
        let test = (leading.len() > 1).then(|| best_test(observed, &sample(MOST_TESTED), seed));
        let advice = json!({
            "diagnoses": leading.len(),
            "probe": probe.map(|probe| show_probe(&probe, wires, records)),
            "test": test.flatten().map(|test| show_test(&test, wires, settings.sequence)),
        });
        shown.insert("advice".to_owned(), advice);
    }
    shown
}

/// The diagnoses that are to be told apart, each with its probability relative to the best's: those
/// of the `finding`, the best with any one fault swapped within its group, and others about as good.
fn leading(
    inquiry: Inquiry,
    case: &Case,
    finding: &Finding,
    groups: &[Vec<Failure>],
) -> Vec<(Diagnosis, f64)> {
    let best = &finding.diagnoses[0];
    let swapped = groups.iter().enumerate().flat_map(|(member, group)| {
        group.iter().map(move |&other| {
            let mut diagnosis = best.clone();
            diagnosis[member] = other;
            diagnosis.sort_unstable();
            diagnosis
        })
    });
    let log10_best = log10_prior(inquiry.system, best);
    let weight = |faults: &Diagnosis| 10_f64.powf(log10_prior(inquiry.system, faults) - log10_best);
    let mut rivals = Vec::new();
    if best.len() > 1 && finding.optimal && case.best < RIVALS && !inquiry.settings.sequence {
        let case = Case { best: RIVALS, probabilities: false, ..case.clone() };
        // A backend that cannot list diagnoses leaves the advice to the groups.
        let found = inquiry.ask(&[case], |limit| limit.min(SECONDS_FOR_RIVALS)).unwrap_or_default();
        rivals.extend(found.into_iter().flat_map(|(_, finding)| finding.diagnoses));
        rivals.retain(|rival| weight(rival) >= LEAST_SHARE);
    }
    let all = finding.diagnoses.iter().cloned().chain(swapped).chain(rivals).unique();
    all.map(|faults| (weight(&faults), faults)).map(|(weight, faults)| (faults, weight)).collect()
}

fn show_probe(probe: &Probe, wires: &dyn Wires, records: &[Record]) -> Value {
    let outcomes: Value =
        wires.values(probe.node).iter().zip(probe.outcomes.iter().copied()).collect();
    let (wire, line) = (&wires.names()[probe.node], records[probe.moment].number);
    json!({ "wire": wire, "line": line, "outcomes": outcomes, "bits": probe.bits })
}

fn show_test(test: &Test, wires: &dyn Wires, is_sequence: bool) -> Value {
    let named = |inputs: &Observation| observations::to_fields(inputs, wires)["inputs"].take();
    match is_sequence {
        true => json!({ "ticks": test.inputs.iter().map(named).collect_vec(), "bits": test.bits }),
        false => json!({ "inputs": named(&test.inputs[0]), "bits": test.bits }),
    }
}
