//! What a component outputs when only some of its inputs are known.

use cosym_core::library::{Behaviour, Signal};
use itertools::Itertools;

/// The output, if it is the same whatever the unknown inputs are. It may miss that it is.
pub fn settled_output(
    behaviour: &Behaviour,
    values: usize,
    inputs: impl Iterator<Item = Option<Signal>> + Clone,
) -> Option<Signal> {
    inputs.clone().flatten().next()?;
    match behaviour {
        Behaviour::Function(outputs) => common_entry(outputs, values, inputs),
        Behaviour::Fold { step, then } => {
            let combined = inputs.reduce(|a, b| common_entry(step, values, [a, b].into_iter()))?;
            Some(then[usize::from(combined?)])
        }
        Behaviour::Stochastic(_) => None,
    }
}

/// The one value that `table` has wherever its inputs are as given, if it has only one.
fn common_entry(
    mut table: &[Signal],
    values: usize,
    mut inputs: impl Iterator<Item = Option<Signal>> + Clone,
) -> Option<Signal> {
    while let Some(input) = inputs.next() {
        let part = table.len() / values;
        let Some(value) = input else {
            let entries = table.chunks(part).map(|part| common_entry(part, values, inputs.clone()));
            return { entries }.all_equal_value().ok()?;
        };
        table = &table[usize::from(value) * part..][..part];
    }
    Some(table[0])
}
