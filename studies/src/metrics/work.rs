//! Hardness as the cost of a given algorithm: the steps that a backend counts while it diagnoses.

use anyhow::{Context, Result, ensure};
use cosym_core::diagnosis::{Case, Finding};
use cosym_core::progress::Progress;
use cosym_core::{
    Document, DocumentKind, Metric, MetricSet, Options, Plugin, PluginInfo, Registry, Seed, System,
    context,
};
use serde_json::Value;

/// The metric is a mean over so many cases, each with so many faults.
const CASES: usize = 16;
const FAULTS: usize = 16;

/// A case is given up after work that takes about this many seconds, and counts with that work.
const PATIENCE: f64 = 2.0;

/// Only counted work may end a diagnosis, so a backend's clock is set beyond reach.
const NO_TIME_LIMIT: f64 = 1e8;

/// `work`: the metric `work_of_NAME`, for each backend of the running job that diagnoses systems.
#[derive(Clone, Copy, Debug)]
pub struct Work;

/// The steps that `backend` takes over `case`, and what it finds. No clock ends its search.
///
/// # Errors
/// If the backend cannot diagnose the system, or does not count its work.
pub fn diagnose_counting(
    registry: &Registry,
    backend: &str,
    system: &System,
    case: Case,
    seed: Seed,
) -> Result<(u64, Finding)> {
    let parameters = &registry.backends.get(backend)?.info.parameters;
    let options = Options::default().with("time_limit", NO_TIME_LIMIT).declared_in(parameters);
    let mut found = registry.backends.diagnose(Some(backend), system, &[case], &options, seed)?;
    let (_, finding) = found.remove(0);
    let work = finding.work.with_context(|| format!("`{backend}` does not count its work"))?;
    Ok((work.max(1), finding))
}

/// The mean of log10 of the steps, for smallest diagnoses of seeded observations.
fn mean_work(registry: &Registry, backend: &str, system: &System) -> Result<f64> {
    let system = system.clone().with_weak_faults();
    let faults = FAULTS.min(system.components().count());
    ensure!(faults > 0, "`{}` has no gates", system.name);
    let (progress, mut sum) = (Progress::start("diagnosing", CASES), 0.0);
    for seed in (0..CASES as u64).map(Seed) {
        let observations = cosym_logic::inject(&system, faults, 1, seed)?.observations;
        let case = Case { observations, best: 1, probabilities: false, patience: Some(PATIENCE) };
        sum += (diagnose_counting(registry, backend, &system, case, seed)?.0 as f64).log10();
        progress.advance(1);
    }
    Ok(sum / CASES as f64)
}

impl Plugin for Work {
    fn info(&self) -> PluginInfo {
        PluginInfo::new("work", "how hard a circuit is for a backend to diagnose")
    }
}

impl MetricSet for Work {
    fn measures(&self) -> Vec<DocumentKind> {
        vec![DocumentKind::System]
    }

    fn list(&self, _: &Document) -> Result<Vec<Metric>> {
        // Outside a job there are no backends.
        let Ok(registry) = context::registry() else { return Ok(Vec::new()) };
        let diagnosing = registry.backends.iter().filter(|it| it.plugin.abilities().systems);
        let metric = |name: &String| Metric {
            name: format!("{}{name}", Metric::WORK_PREFIX).into(),
            about: format!("log10 of the steps that {name} takes to diagnose {FAULTS} faults")
                .into(),
        };
        Ok(diagnosing.map(|backend| metric(&backend.info.name)).collect())
    }

    fn measure(&self, document: &Document, names: &[String]) -> Result<Vec<Value>> {
        let (registry, system) = (context::registry()?, document.system()?);
        let backends = names.iter().map(|name| name.trim_start_matches(Metric::WORK_PREFIX));
        backends.map(|backend| Ok(mean_work(&registry, backend, &system)?.into())).collect()
    }
}
