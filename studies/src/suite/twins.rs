//! Plans a suite of a real circuit's twins, over sizes and levels of hardness.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use cosym_core::function::Caller;
use cosym_core::{Document, Options, Registry, Seed, Source, System, limits, tasks};
use itertools::{Itertools, iproduct};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::hardness::{CasePlan, CaseSearch, LEVELS};
use super::{Archive, Instance, Manifest, Recipe, SuiteSettings, portable_seed};
use crate::fit::Profile;
use crate::summary::rounded;

/// Unless scales are given, they start at 1 and grow by this factor, up to twins of so many nodes.
const SCALE_STEP: f64 = 4.0;
const MOST_NODES: usize = 50_000;

/// There is a second scale even if the first has every level, up to twins of so many nodes.
const MOST_SPARE_NODES: usize = 15_000;

/// The complexity of a larger twin takes too long to measure.
const MOST_MEASURED_NODES: usize = 50_000;

/// The digits of a scale in an instance's name.
pub(super) const NAME_DIGITS: usize = 4;

/// The instances that a suite of twins is to have: one for each combination that can be had.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TwinGrid {
    /// What the names of the instances start with.
    pub name: String,
    /// The sizes, as multiples of the original's. With none, they grow until every level is reached.
    pub scales: Vec<f64>,
    /// The levels of hardness, from 1 to 5.
    pub hardness: Vec<usize>,
    /// The numbers of observations in a case.
    pub observations: Vec<usize>,
    /// The twins of each size.
    pub instances: usize,
    /// The backend whose work is the hardness; by default the first that diagnoses systems.
    pub backend: Option<String>,
}

impl Default for TwinGrid {
    fn default() -> TwinGrid {
        TwinGrid {
            name: "twin".to_owned(),
            scales: Vec::new(),
            hardness: vec![1, 2, 3],
            observations: vec![1, 4],
            instances: 1,
            backend: None,
        }
    }
}

/// What an instance of a suite of twins has, beside what any has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TwinPlan {
    /// Its size, as a multiple of the original's.
    pub scale: f64,
    /// Its level.
    pub hardness: usize,
    /// The observations in each case.
    pub observations: usize,
    /// Its cases.
    pub cases: Vec<CasePlan>,
}

/// The result of [`plan_twins`].
#[derive(Clone, Debug, Serialize)]
pub struct TwinSuite {
    /// It has no checksums yet.
    pub manifest: Manifest,
    /// The names of the instances that are left out, as their twins have no cases of their levels.
    pub unreached: Vec<String>,
}

/// The instances of one twin.
#[derive(Serialize, Deserialize)]
struct Planned {
    nodes: usize,
    instances: Vec<Instance>,
    unreached: Vec<String>,
}

/// Makes twins from `profile`, and draws cases until each level of the `grid` has enough. It writes
/// nothing. The manifest holds the twins, and neither the profile nor the original.
///
/// # Errors
/// If no twin has cases of any of the levels, or the backend does not count its work.
pub fn plan_twins(
    job: &dyn Caller,
    profile: &Profile,
    grid: &TwinGrid,
    recipe: Recipe,
    seed: Seed,
) -> Result<TwinSuite> {
    let is_level = |level: &usize| (1..=LEVELS.len()).contains(level);
    ensure!(grid.hardness.iter().all(is_level), "the levels of hardness are 1 to {}", LEVELS.len());
    ensure!(!grid.observations.contains(&0), "a case needs at least one observation");
    limits::TASKS.check(recipe.cases, "cases")?;
    let (registry, mut archive) = (job.registry()?, Archive::default());
    let diagnosing = registry.backends.iter().find(|backend| backend.plugin.abilities().systems);
    let backend = grid.backend.clone().or(diagnosing.map(|backend| backend.info.name.clone()));
    let settings = SuiteSettings {
        generator: profile.generator.clone(),
        recipe,
        backend: Some(backend.context("no backend diagnoses systems")?),
        archive: None,
    };
    let mut plan_at = |scales: &[f64]| -> Result<Vec<Planned>> {
        let all =
            tasks::map("choosing cases", scales.len().saturating_mul(grid.instances), |task| {
                let (scale, number) = (scales[task / grid.instances], task % grid.instances + 1);
                let seed = portable_seed(seed.child(scale.to_bits()).child(number as u64));
                let twin =
                    as_filed(&registry, profile.twin(&registry, scale, Seed(seed))?, &settings)?;
                let text = serde_json::to_string(&twin)?;
                Ok((
                    plan_twin(&registry, &settings, grid, twin, (scale, number), seed)?,
                    seed,
                    text,
                ))
            })?;
        let keep = |(planned, seed, text)| {
            archive.keep_circuit(seed, text);
            planned
        };
        Ok(all.into_iter().map(keep).collect())
    };

    let scales = grid.scales.iter().copied().sorted_by(f64::total_cmp).dedup().collect_vec();
    let mut all = plan_at(if scales.is_empty() { &[1.0] } else { &scales })?;
    let mut scale = 1.0;
    while scales.is_empty() && !settings.recipe.sequence && needs_larger(&all, grid) {
        scale *= SCALE_STEP;
        all.extend(plan_at(&[scale])?);
    }
    let unreached = all.iter().flat_map(|twin| twin.unreached.clone()).collect();
    let instances = all.into_iter().flat_map(|twin| twin.instances).collect_vec();
    ensure!(
        !instances.is_empty(),
        "these twins have no cases of hardness {}: larger twins reach higher levels, and smaller ones lower",
        grid.hardness.iter().join(" or ")
    );
    archive.retain(&instances);
    let settings = SuiteSettings { archive: Some(archive), ..settings };
    Ok(TwinSuite { manifest: Manifest::new(settings, instances), unreached })
}

/// The format decides what cells become and are called, and the cases must be those of the file.
fn as_filed(registry: &Registry, made: Document, settings: &SuiteSettings) -> Result<System> {
    let mut twin = made.system().context("a suite needs twins of a netlist")?;
    if twin.library.cells.is_some() {
        let (name, mut bytes) = (format!("{}.{}", twin.name, settings.recipe.format), Vec::new());
        let format = &registry.format_of(name.as_ref())?.plugin;
        format.write(&made, &mut bytes)?;
        twin = format.read(&Source::new(name, bytes), &twin.library)?.system()?;
    }
    drop(made);
    Ok(Arc::unwrap_or_clone(twin))
}

/// Whether twins of the next scale are wanted, and are not too large.
fn needs_larger(all: &[Planned], grid: &TwinGrid) -> bool {
    let Some(latest) = all.last() else { return false };
    let nodes = (latest.nodes as f64 * SCALE_STEP) as usize;
    let plans = || all.iter().flat_map(|twin| &twin.instances).filter_map(|it| it.twin.as_ref());
    let reaches_top = |&observations: &usize| {
        plans().any(|it| {
            it.observations == observations && Some(&it.hardness) == grid.hardness.iter().max()
        })
    };
    match grid.observations.iter().all(reaches_top) {
        true => all.len() == grid.instances && nodes <= MOST_SPARE_NODES,
        false => nodes <= MOST_NODES,
    }
}

fn plan_twin(
    registry: &Registry,
    settings: &SuiteSettings,
    grid: &TwinGrid,
    twin: System,
    (scale, number): (f64, usize),
    seed: u64,
) -> Result<Planned> {
    let system = &settings.recipe.faults.given_to(twin, || Seed(seed));
    let (nodes, backend) = (system.nodes.len(), settings.backend.as_deref().unwrap_or_default());
    let complexity =
        (nodes <= MOST_MEASURED_NODES).then(|| cosym_logic::complexity(system)).flatten();
    let mut planned = Planned { nodes, instances: Vec::new(), unreached: Vec::new() };
    if settings.recipe.sequence {
        let twin = super::sequences::Twin { registry, settings, system };
        let instances = twin.plan(grid, (scale, number), complexity, seed)?;
        return Ok(Planned { instances, ..planned });
    }
    let distinct = |list: &[usize]| list.iter().copied().sorted().dedup().collect_vec();
    let points = iproduct!(distinct(&grid.observations), distinct(&grid.hardness)).collect_vec();
    let find = |&(observations, level): &(usize, usize)| {
        let draws = Seed(seed).child(level as u64).child(observations as u64);
        CaseSearch { registry, backend, system, level, observations }
            .find(settings.recipe.cases, draws)
    };
    let found: Vec<_> = points.par_iter().map(find).collect::<Result<_>>()?;
    for ((observations, level), cases) in points.into_iter().zip(found) {
        let name = format!(
            "{}_x{}_h{level}_o{observations}_{number}",
            grid.name,
            rounded(scale, NAME_DIGITS)
        );
        let Some(cases) = cases else {
            planned.unreached.push(name);
            continue;
        };
        planned.instances.push(Instance {
            name,
            nodes,
            target: LEVELS[level - 1],
            complexity,
            options: Options::default(),
            seed,
            twin: Some(TwinPlan { scale, hardness: level, observations, cases }),
            sha256: BTreeMap::new(),
        });
    }
    Ok(planned)
}
