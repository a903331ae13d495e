//! A leak at each junction in turn.

use anyhow::{Result, ensure};
use cosym_core::solver::{Change, Outcome, Run, Warning};
use cosym_core::{Plant, progress};
use itertools::Itertools;

use crate::extras::Extras;

/// A run for each junction, in which `size`, in the file's units, is added to its `parameter`:
/// `emitter` or `demand`.
pub fn leak_runs(plant: &Plant, parameter: &str, size: f64) -> Result<Vec<Run>> {
    ensure!(["emitter", "demand"].contains(&parameter), "a leak is an `emitter` or a `demand`");
    let units = Extras::of(plant)?.units;
    let leak = |site| {
        let [own, exponent] =
            [parameter, "emitter_exponent"].map(|name| plant.value(site, name).unwrap_or(0.0));
        let unit = if parameter == "demand" { units.flow() } else { units.emitter(exponent) };
        let (parameter, value) = (parameter.to_owned(), own + size * unit);
        Run { changes: vec![Change { site, parameter, value, from: 0.0 }], seed: None }
    };
    Ok(plant.sites_of("junction").map(leak).collect())
}

/// Tells the user of each kind of warning in the outcomes of [`leak_runs`] once, with its first case.
pub(crate) fn sum_up_warnings(plant: &Plant, outcomes: &[Outcome]) {
    let leaks = plant.sites_of("junction").zip(outcomes);
    let all = leaks.flat_map(|(site, it)| it.warnings.iter().map(move |warning| (site, warning)));
    let by_kind = all.into_group_map_by(|(_, warning)| &warning.kind);
    for (_, cases) in by_kind.into_iter().sorted_by_key(|(kind, _)| *kind) {
        let (site, Warning { message, .. }) = cases[0];
        let (count, total, name) = (cases.len(), outcomes.len(), plant.name(site));
        progress::note(format!(
            "{count} of {total} leaks have a warning like that of the leak at {name}: {message}"
        ));
    }
}
