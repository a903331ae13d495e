//! A solver of a plant's numeric behaviour.

use cosym_core::bayes::Refusal;
use cosym_core::solver::{Experiment, Outcome};
use cosym_core::{Options, Plant, Plugin, PluginInfo, Result, Solver, anyhow, ensure};

/// Water at rest: every node has the head of the highest reservoir, the most that gravity can give.
pub struct Still;

impl Plugin for Still {
    fn info(&self) -> PluginInfo {
        PluginInfo::new("still", "heads in a water network in which nothing flows")
    }
}

impl Solver for Still {
    fn solve(&self, plant: &Plant, experiment: &Experiment, _: &Options) -> Result<Vec<Outcome>> {
        let Experiment { probes, runs, .. } = experiment;
        ensure!(probes.iter().all(|probe| probe.quantity == "head"), "it gives only heads");
        if runs.iter().any(|run| !run.changes.is_empty()) {
            return Err(Refusal::unsupported("take changes"));
        }
        let levels = plant.sites_of("reservoir").filter_map(|site| plant.value(site, "elevation"));
        let head = levels.reduce(f64::max).ok_or_else(|| anyhow!("there is no reservoir"))?;
        let values = vec![head; experiment.values_per_run()];
        Ok(vec![Outcome { values, ..Outcome::default() }; runs.len()])
    }
}
