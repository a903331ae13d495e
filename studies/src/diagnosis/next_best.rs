//! Further diagnoses of a lowered plant, from backends that find only the best.
//!
//! There a mode is a wire. So a diagnosis can be ruled out by gates that recognise it, whose output
//! is observed to be 0.

use anyhow::Result;
use cosym_core::System;
use cosym_core::bayes::Refusal;
use cosym_core::diagnosis::{Case, Failure, Finding};
use cosym_core::library::{Behaviour, Component, Signal};
use cosym_core::system::{Netlist, Node};
use itertools::Itertools;

/// Adds diagnoses to a `finding` of the best, until it has as many as `case` asks for or there are no
/// more. `best_of` diagnoses a case.
pub fn complete(
    finding: &mut Finding,
    system: &System,
    case: &Case,
    best_of: impl Fn(&System, Case) -> Result<Finding>,
) -> Result<()> {
    let mut guarded = Netlist::from(system.clone());
    let mut observations = case.observations.clone();
    while finding.diagnoses.len() < case.best {
        // Every diagnosis contains that without faults.
        let Some(alarm) = finding.diagnoses.last().and_then(|last| recognise(last, &mut guarded))
        else {
            break;
        };
        observations[0].0.push((alarm, 0));
        let case = Case {
            observations: observations.clone(),
            best: 1,
            probabilities: false,
            patience: None,
        };
        match best_of(&guarded.clone().try_into()?, case) {
            Err(error) if matches!(error.downcast_ref(), Some(Refusal::Impossible { .. })) => break,
            outcome => {
                let next = outcome?;
                finding.optimal &= next.optimal;
                let Some(diagnosis) = next.diagnoses.into_iter().next() else { break };
                finding.diagnoses.push(diagnosis);
            }
        }
    }
    Ok(())
}

/// Adds a wire that is 1 if all these faults are present, and otherwise 0.
fn recognise(diagnosis: &[Failure], netlist: &mut Netlist) -> Option<u32> {
    let library = std::sync::Arc::make_mut(&mut netlist.library);
    let values = || (0..library.signal.len()).map(|value| value as Signal);
    let mut so_far = None;
    for failure in diagnosis {
        let mode = library.faults[usize::from(failure.fault?)].output[0];
        let inputs = so_far.into_iter().chain([failure.node]).collect_vec();
        let table = match so_far {
            None => values().map(|own| Signal::from(own == mode)).collect(),
            Some(_) => values()
                .cartesian_product(values())
                .map(|it| Signal::from(it == (1, mode)))
                .collect(),
        };
        let gate = Component {
            name: "RECOGNISE".to_owned(),
            min_inputs: inputs.len(),
            max_inputs: Some(inputs.len()),
            behaviour: Behaviour::Function(table),
            weight: 0.0,
            faults: Vec::new(),
        };
        netlist
            .nodes
            .push(Node::Component(super::fault_model::place_of(gate, &mut library.components)));
        netlist.fan_in.push(inputs);
        so_far = Some(netlist.names.add_unique(&format!("(wire {})", netlist.names.len())));
    }
    so_far
}
