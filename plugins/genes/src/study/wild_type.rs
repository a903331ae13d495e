//! The state from which every experiment starts, and what decides it.

use std::sync::Arc;

use anyhow::Result;
use cosym_core::registry::Registered;
use cosym_core::solver::{Experiment, Probe, Run, Site};
use cosym_core::{Options, Plant, Solver};
use itertools::Itertools;

use crate::regulation::Regulation;

/// The parameters that hold the levels from which a gene starts.
const INITIAL_LEVELS: [&str; 2] = ["initial_mrna", "initial_protein"];

/// The same network, in which the genes called `on` start fully expressed.
pub fn with_genes_on(mut plant: Arc<Plant>, on: &[String]) -> Result<Arc<Plant>> {
    Regulation::of(&plant)?;
    for (name, level) in on.iter().cartesian_product(INITIAL_LEVELS) {
        let site = Site::Node(plant.node(name)?);
        Arc::make_mut(&mut plant).set(site, level, 1.0)?;
    }
    Ok(plant)
}

/// The genes that no other gene regulates.
pub fn inputs(plant: &Plant) -> Vec<u32> {
    let regulators = crate::regulators(&plant.topology);
    (0..plant.nodes.len() as u32)
        .filter(|&gene| regulators[gene].iter().all(|&it| it == gene))
        .collect()
}

/// The same network, in which these genes stay on or off whatever their regulators do.
pub fn with_genes_held(mut plant: Arc<Plant>, held: &[(u32, bool)]) -> Result<Arc<Plant>> {
    for &(gene, is_on) in held {
        let (plant, site) = (Arc::make_mut(&mut plant), Site::Node(gene));
        plant.set(site, "shift", if is_on { 1.0 } else { -1.0 })?;
        INITIAL_LEVELS.iter().try_for_each(|level| plant.set(site, level, is_on.into()))?;
    }
    Ok(plant)
}

/// Whether a gene is on, if its `shift` leaves its regulators no say.
pub(crate) fn held_at(plant: &Plant, gene: u32) -> Option<bool> {
    plant
        .value(Site::Node(gene), "shift")
        .filter(|shift| shift.abs() >= 1.0)
        .map(|shift| shift > 0.0)
}

/// The same network, with its wild type as its initial levels. If that oscillates, they are a point
/// of its cycle.
pub fn at_wild_type(
    plant: &Plant,
    solver: &Registered<dyn Solver>,
    options: &Options,
) -> Result<Plant> {
    let measure = |times| {
        let probes = ["mrna", "protein"].map(|quantity| Probe::at_nodes(quantity, plant)).to_vec();
        let experiment = Experiment { times, probes, runs: vec![Run::PLAIN] };
        anyhow::Ok(solver.solve(plant, &experiment, options)?.remove(0))
    };
    let mut outcome = measure(Vec::new())?;
    if !outcome.oscillating.is_empty() {
        outcome = measure(vec![0.0])?;
    }
    let mut settled = plant.clone();
    let places = INITIAL_LEVELS.into_iter().cartesian_product(0..plant.nodes.len() as u32);
    places.zip(outcome.into_values()?).try_for_each(|((parameter, gene), level)| {
        settled.set(Site::Node(gene), parameter, level)
    })?;
    Ok(settled)
}
