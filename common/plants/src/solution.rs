//! One run of any solver, measured at every site.

use anyhow::{Result, bail, ensure};
use cosym_core::solver::{Experiment, Outcome, Probe, Run};
use cosym_core::{Options, Plant, Registry, Seed};
use itertools::Itertools;
use serde::Deserialize;

use crate::On;

/// What to measure, and with which solver.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SolveSettings {
    /// The quantities at nodes. With none here and none in `edges`, all that the solver declares.
    pub nodes: Vec<String>,
    /// The quantities at edges.
    pub edges: Vec<String>,
    /// In the solver's unit of time. With none, the steady state is measured.
    pub times: Vec<f64>,
    /// Whether the solver may add noise of its own.
    pub noise: bool,
    /// The solver, if not the library's.
    pub solver: Option<String>,
    /// The solver's options.
    pub options: Options,
}

/// One quantity at every node, or at every edge.
#[derive(Clone, Debug)]
pub struct Measurement {
    /// The solver's name for it.
    pub quantity: String,
    /// Where.
    pub on: On,
    /// For each site, the value at each time, unless it means nothing.
    pub series: Vec<Vec<Option<f64>>>,
}

/// What a plant does.
#[derive(Clone, Debug)]
pub struct Solution {
    /// Those at nodes, and then those at edges.
    pub measurements: Vec<Measurement>,
    /// All that the solver said.
    pub outcome: Outcome,
}

/// Solves a plant. `seed` is the source of the noise, if the settings ask for any.
///
/// # Errors
/// The plant has no solution, or is beyond the solver.
pub fn solve(
    registry: &Registry,
    plant: &Plant,
    settings: SolveSettings,
    seed: Seed,
) -> Result<Solution> {
    let SolveSettings { mut nodes, mut edges, times, noise, solver, options } = settings;
    let solver = registry.solvers.choose(solver.as_deref(), &plant.library)?;
    if nodes.is_empty() && edges.is_empty() {
        let declared = solver.plugin.conventions(plant)?;
        (nodes, edges) = (declared.at_nodes, declared.at_edges);
        ensure!(
            !nodes.is_empty() || !edges.is_empty(),
            "the solver `{}` does not say what it measures; list quantities in `nodes` or `edges`",
            solver.info.name
        );
    }
    let at = |on: On, quantities: Vec<String>| quantities.into_iter().map(move |it| (it, on));
    let wanted = at(On::Nodes, nodes).chain(at(On::Edges, edges)).collect_vec();
    let probes = wanted.iter().map(|(quantity, on)| Probe::new(quantity, on.sites(plant)));
    let runs = vec![Run { changes: Vec::new(), seed: noise.then_some(seed) }];
    let experiment = Experiment { times, probes: probes.collect(), runs };
    let outcome = solver.solve(plant, &experiment, &options)?.remove(0);
    if let Some(cause) = outcome.failure {
        bail!(cause);
    }
    let (values, width) = (outcome.meaningful_values(), experiment.width());
    let mut columns =
        (0..width).map(|first| values[first..].iter().step_by(width).copied().collect());
    let measurement = |((quantity, on), probe): (_, &Probe)| Measurement {
        quantity,
        on,
        series: columns.by_ref().take(probe.sites.len()).collect(),
    };
    let measurements = wanted.into_iter().zip(&experiment.probes).map(measurement).collect();
    Ok(Solution { measurements, outcome })
}
