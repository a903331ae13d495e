//! Finds circuits of the sizes and complexities that are asked for.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use cosym_core::function::Caller;
use cosym_core::library::DEFAULT_LIBRARY;
use cosym_core::{Library, Options, Registry, Seed, limits, tasks};
use itertools::Itertools;
use serde::Deserialize;

use super::{Instance, Manifest, Recipe, SuiteSettings};
use crate::fit::FitSettings;
use crate::seed_stream;
use crate::summary::{Summary, rounded};

/// The metric that is aimed at. It is a logarithm, and so are the distances below.
const COMPLEXITY: &str = "complexity";
/// An instance that is further than this from its target has missed it.
pub const MOST_MISS: f64 = 0.5;

/// A generator is fitted up to so often, until the mean of its circuits is this near the target.
const MOST_FITS: usize = 4;
const NEAR_MEAN: f64 = 0.3;
const LOWEST_AIM: f64 = 0.1;

/// Up to so many circuits are drawn for an instance, until one is this near the target.
const MOST_DRAWS: usize = 40;
const NEAR_INSTANCE: f64 = 0.16;

/// The digits of a target in an instance's name.
const NAME_DIGITS: usize = 6;

/// The circuits that a suite is to have.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Grid {
    /// The generator, which is fitted to each complexity.
    pub generator: String,
    /// Those of its options that are held fixed.
    #[serde(default)]
    pub options: Options,
    /// The numbers of nodes.
    pub sizes: Vec<usize>,
    /// The targets: log10 of the junction tree's largest table.
    pub complexities: Vec<f64>,
    /// The circuits for each size and complexity.
    pub instances: usize,
    /// The circuits that are measured at each point of a fit.
    pub samples: usize,
}

/// The top 48 bits of a seed, which any reader of JSON keeps exactly.
pub fn portable_seed(seed: Seed) -> u64 {
    seed.0 >> 16
}

impl Instance {
    /// Whether its complexity is further than [`MOST_MISS`] from its target. A twin has no such target.
    pub fn has_missed(&self) -> bool {
        self.twin.is_none() && miss(self.complexity, self.target) > MOST_MISS
    }
}

fn miss(complexity: Option<f64>, target: f64) -> f64 {
    complexity.map_or(f64::INFINITY, |complexity| (complexity - target).abs())
}

/// Fits the generator to each point of the `grid`, and chooses the circuits. It writes nothing, so
/// the manifest has no checksums yet.
pub fn plan(
    job: &dyn Caller,
    grid: &Grid,
    recipe: Recipe,
    mut seeds: impl FnMut() -> Seed,
) -> Result<Manifest> {
    let calibrator = Calibrator {
        registry: job.registry()?,
        library: job.library(DEFAULT_LIBRARY)?,
        settings: SuiteSettings {
            generator: grid.generator.clone(),
            recipe,
            backend: None,
            archive: None,
        },
        grid,
    };
    let targets = grid.complexities.iter().copied().sorted_by(f64::total_cmp).dedup().collect_vec();
    let sizes = grid.sizes.iter().copied().sorted().dedup();
    let mut points = Vec::new();
    for (nodes, target) in sizes.cartesian_product(targets) {
        points.push((nodes, target, calibrator.aim(nodes, target, &mut seeds)?));
    }
    let (count, seed) = (points.len().saturating_mul(grid.instances), seeds());
    limits::TASKS.check(count, "instances")?;
    let instances = tasks::map("choosing circuits", count, |task| {
        let (nodes, target, options) = points[task / grid.instances].clone();
        let (seed, complexity) = calibrator.select(&options, target, seed.child(task as u64))?;
        let number = task % grid.instances + 1;
        let name = format!("n{nodes}_c{}_{number}", rounded(target, NAME_DIGITS));
        Ok(Instance {
            name,
            nodes,
            target,
            complexity,
            options,
            seed,
            twin: None,
            sha256: BTreeMap::new(),
        })
    })?;
    Ok(Manifest::new(calibrator.settings, instances))
}

struct Calibrator<'a> {
    registry: Arc<Registry>,
    library: Arc<Library>,
    settings: SuiteSettings,
    grid: &'a Grid,
}

impl Calibrator<'_> {
    fn complexity(&self, options: &Options, seed: u64) -> Result<Option<f64>> {
        let circuit = self.settings.circuit(&self.registry, self.library.clone(), options, seed)?;
        Ok(self.registry.metrics.measure(&circuit.into(), &[COMPLEXITY])?[COMPLEXITY].as_f64())
    }

    /// The generator's options for a target. A fit sees only raw circuits, so its aim is corrected
    /// by what the finished ones measure.
    fn aim(&self, nodes: usize, target: f64, seeds: &mut impl FnMut() -> Seed) -> Result<Options> {
        let Grid { generator, samples, .. } = self.grid;
        let (mut aimed, mut options) = (target, Options::default());
        for _ in 0..MOST_FITS {
            let wanted = FitSettings {
                options: self.grid.options.clone().with("nodes", nodes),
                targets: [(COMPLEXITY.to_owned(), aimed)].into(),
                samples: Some(*samples),
                ..FitSettings::default()
            };
            let library = Some(self.library.clone());
            options = wanted.fit_targets(&self.registry, generator, library, seeds())?.options;
            let found = (0..*samples).map(|_| self.complexity(&options, portable_seed(seeds())));
            let found = found.process_results(|found| Summary::of(found.flatten()))?;
            let excess = found.mean - target;
            if found.count == 0 || excess.abs() < NEAR_MEAN {
                break;
            }
            aimed = (aimed - excess).max(LOWEST_AIM);
        }
        Ok(options)
    }

    /// The seed and the complexity of the circuit that comes nearest to the target.
    fn select(&self, options: &Options, target: f64, seed: Seed) -> Result<(u64, Option<f64>)> {
        let mut seeds = seed_stream(seed);
        let mut draw = || {
            let seed = portable_seed(seeds());
            self.complexity(options, seed).map(|complexity| (seed, complexity))
        };
        let mut best = draw()?;
        for _ in 1..MOST_DRAWS {
            if miss(best.1, target) < NEAR_INSTANCE {
                break;
            }
            let drawn = draw()?;
            if miss(drawn.1, target) < miss(best.1, target) {
                best = drawn;
            }
        }
        Ok(best)
    }
}
