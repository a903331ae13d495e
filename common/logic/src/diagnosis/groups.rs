//! The components that the observations cannot tell from those of a diagnosis.

use cosym_core::diagnosis::Failure;
use cosym_core::library::Signal;
use cosym_core::system::FaultModel;
use itertools::Itertools;

use super::{Observed, Override, Replay, lasting_faults, raised};
use crate::Waveform;

/// How many wrong values are traced to narrow down what is simulated.
const TRACES: usize = 4;

/// For each fault of a `diagnosis`, in order, the faults that explain the observations in its place,
/// itself among them. It is `None` if simulation does not show that the diagnosis explains them.
///
/// Under a library's faults, with every input given, the groups are complete. Otherwise a fault is
/// missed if it needs other values of the open inputs or of the other weak faults, and in a sequence
/// if it is weak and neither stuck nor always wrong.
pub fn groups(observed: Observed, diagnosis: &[Failure]) -> Option<Vec<Vec<Failure>>> {
    let mut replay = Replay::new(observed);
    if !replay.explain_by(diagnosis) {
        return None;
    }
    let mut trials = Vec::new();
    for (member, failure) in diagnosis.iter().enumerate() {
        let mark = replay.mark();
        replay.set_fault(failure.node, None);
        let others = replay.remedies(TRACES).into_iter().filter(|other| other != failure);
        trials.extend(others.map(|other| (member, other)));
        replay.undo(mark);
    }
    let mut groups = diagnosis.iter().map(|&failure| vec![failure]).collect_vec();
    let behaviours = weak_behaviours(observed);
    for trials in trials.chunks(Waveform::VECTORS / behaviours.len().max(1)) {
        let passes = try_swaps(&mut replay, diagnosis, trials, &behaviours);
        let passed = trials.iter().zip(passes).filter(|(_, passes)| *passes);
        passed.for_each(|(&(member, other), _)| groups[member].push(other));
    }
    groups.iter_mut().for_each(|group| group.sort_unstable());
    Some(groups)
}

/// What a weak fault is tried as, each in a lane of its own. There are none under a library's faults.
fn weak_behaviours(Observed { system, observations, is_sequence }: Observed) -> Vec<Vec<Signal>> {
    let values = system.library.signal.len();
    match system.faults {
        FaultModel::Weak if values == 2 && observations.len() == 1 => vec![raised(values, 1)],
        FaultModel::Weak => {
            lasting_faults(values).into_iter().take(values + usize::from(is_sequence)).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether each fault of the `trials` explains the observations in place of that member of the diagnosis.
fn try_swaps(
    replay: &mut Replay,
    diagnosis: &[Failure],
    trials: &[(usize, Failure)],
    weak_behaviours: &[Vec<Signal>],
) -> Vec<bool> {
    let Observed { system, is_sequence, .. } = replay.observed;
    let (working, lanes) = (raised(system.library.signal.len(), 0), weak_behaviours.len().max(1));
    let mut overrides = Vec::new();
    for (lane, (&(member, other), way)) in trials.iter().cartesian_product(0..lanes).enumerate() {
        let output = match other.fault {
            Some(fault) => &system.library.faults[usize::from(fault)].output,
            None => &weak_behaviours[way],
        };
        // The later of two for one node holds.
        overrides.push(Override { node: diagnosis[member].node, lane, output: &working });
        overrides.push(Override { node: other.node, lane, output });
    }
    let (mut passes, mut fits) = (vec![true; trials.len()], vec![true; lanes * trials.len()]);
    replay.run_lanes(overrides, |_, wrong| {
        // Between independent moments, a weak fault can change from one lane to another.
        fits.iter_mut()
            .zip(wrong)
            .for_each(|(fits, &wrong)| *fits = wrong == 0 && (*fits || !is_sequence));
        passes
            .iter_mut()
            .zip(fits.chunks(lanes))
            .for_each(|(passes, fits)| *passes &= fits.contains(&true));
        passes.contains(&true)
    });
    passes
}
