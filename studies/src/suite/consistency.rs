//! Whether a diagnosis explains an observation.

use anyhow::{Context, Result};
use cosym_core::bayes::Refusal;
use cosym_core::diagnosis::{Case, Failure, Observation};
use cosym_core::system::{FaultModel, Netlist};
use cosym_core::{Options, Registry, Seed, System, suggest};

/// Up to this many suspects, every combination of their outputs is simulated.
const MOST_SIMULATED: usize = 10;

/// Whether `system` can show `seen` if the components called `suspects` output anything and the
/// others work. It is `None` if there are too many suspects to tell. A seed is drawn only if a
/// backend has to be asked.
pub fn explains(
    registry: &Registry,
    system: &System,
    seen: Observation,
    suspects: &[String],
    seed: impl FnOnce() -> Seed,
) -> Result<Option<bool>> {
    let failure = |name: &String| {
        let known = || system.components().map(|node| &system.names[node]);
        let node = system.names.find(name).filter(|&node| system.component(node).is_some());
        let node = node.with_context(|| suggest::unknown("component", name, known()))?;
        Ok(Failure { node, fault: None })
    };
    let suspects = suspects.iter().map(failure).collect::<Result<Vec<_>>>()?;
    if suspects.len() <= MOST_SIMULATED {
        return Ok(Some(cosym_logic::explains(system, &suspects, &seen)));
    }
    // On wires of two values, all that a faulty component can do is to invert its output.
    let Some(inverts) = system.library.faults.iter().position(|fault| fault.output == [1, 0])
    else {
        return Ok(None);
    };
    let mut faults = vec![None; system.nodes.len()];
    suspects.iter().for_each(|suspect| faults[suspect.node as usize] = Some(inverts as u16));
    let system =
        Netlist { faults: FaultModel::One(faults), ..Netlist::clone(system) }.try_into()?;
    let cases = [Case::from(seen)];
    match registry.backends.diagnose(None, &system, &cases, &Options::default(), seed()) {
        Ok(findings) => Ok((!findings[0].1.diagnoses.is_empty()).then_some(true)),
        Err(error) if matches!(error.downcast_ref(), Some(Refusal::Impossible { .. })) => {
            Ok(Some(false))
        }
        Err(error) => Err(error),
    }
}
