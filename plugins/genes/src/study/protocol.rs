//! Which genes are perturbed in each run of an experiment, and how.

use anyhow::Result;
use cosym_core::solver::{Change, Site};
use cosym_core::{Plant, Rng, Seed, limits};
use itertools::Itertools;
use rand::seq::{IndexedRandom, IteratorRandom};
use serde::{Deserialize, Serialize};

/// A gene with less mRNA than this is off.
pub(crate) const FAINTEST: f64 = 0.01;

/// An experiment, as users ask for it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Plan {
    /// The library's fault that the genes get. Without one, every run is of the wild type.
    pub fault: Option<String>,
    /// Which genes get it.
    pub genes: Genes,
    /// How many runs, unless `genes` decides that; by default 1.
    pub runs: Option<usize>,
    /// When a time series is measured. Without times, each run is measured at its steady state.
    pub times: Vec<f64>,
    /// How long the fault lasts, if it is taken away again.
    pub lasts: Option<f64>,
}

/// The genes that are perturbed.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Genes {
    /// One in each run, in their order.
    #[default]
    Each,
    /// One in each run, at random and none twice, of those that are on at their initial levels.
    Expressed,
    /// Two in each run, which have a target in common if any have.
    Pairs,
    /// A random third in each run.
    Third,
    /// All of them in each run.
    All,
    /// For each run, their names.
    #[serde(untagged)]
    Named(Vec<Vec<String>>),
}

/// An experiment, with everything about it decided.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Protocol {
    /// For each run: each gene that is perturbed, and the size of its fault, which is 1 if it has none.
    pub runs: Vec<Vec<(u32, f64)>>,
    pub(super) changes: Vec<Vec<Change>>,
    pub(super) times: Vec<f64>,
}

fn pairs(plant: &Plant, count: usize, rng: &mut Rng) -> Vec<Vec<u32>> {
    const TRIES_PER_PAIR: usize = 20;
    let genes = plant.nodes.len() as u32;
    let regulators = crate::regulators(&plant.topology);
    let shared = regulators.iter().filter(|own| own.len() > 1).collect_vec();
    let draw =
        |attempt: usize| match shared.choose(rng).filter(|_| attempt < TRIES_PER_PAIR * count) {
            Some(own) => own.sample(rng, 2).copied().sorted().collect_vec(),
            None => rand::seq::index::sample(rng, genes as usize, 2.min(genes as usize))
                .iter()
                .map(|g| g as u32)
                .sorted()
                .collect(),
        };
    (0..2 * TRIES_PER_PAIR * count).map(draw).unique().take(count).collect()
}

impl Protocol {
    /// Draws the genes, and the sizes of their faults.
    pub fn new(plant: &Plant, plan: &Plan, seed: Seed) -> Result<Protocol> {
        let (count, genes, rng) =
            (plan.runs.unwrap_or(1), 0..plant.nodes.len() as u32, &mut seed.rng());
        // A change takes as much room as some sixteen values.
        limits::VALUES.check(count.saturating_mul(16 * genes.len()), "values")?;
        let Some(fault) = &plan.fault else {
            return Ok(Protocol {
                runs: vec![Vec::new(); count],
                changes: vec![Vec::new(); count],
                times: plan.times.clone(),
            });
        };
        let chosen: Vec<Vec<u32>> = match &plan.genes {
            Genes::Each => genes.map(|gene| vec![gene]).collect(),
            Genes::Expressed => {
                let is_on =
                    |&gene: &u32| plant.value(Site::Node(gene), "initial_mrna") > Some(FAINTEST);
                genes
                    .filter(is_on)
                    .sample(rng, count)
                    .into_iter()
                    .sorted()
                    .map(|gene| vec![gene])
                    .collect()
            }
            Genes::Pairs => pairs(plant, count, rng),
            Genes::Third => {
                (0..count).map(|_| genes.clone().sample(rng, genes.len().div_ceil(3))).collect()
            }
            Genes::All => vec![genes.collect(); count],
            Genes::Named(runs) => runs
                .iter()
                .map(|run| run.iter().map(|name| plant.node(name)).collect())
                .try_collect()?,
        };
        let defect = plant.catalogue().require_defect(fault)?;
        let mut protocol =
            Protocol { runs: Vec::new(), changes: Vec::new(), times: plan.times.clone() };
        for genes in chosen {
            let (mut run, mut changes) = (Vec::new(), Vec::new());
            for gene in genes {
                let values = plant.catalogue().defects[usize::from(defect)].draw(&[], rng)?;
                changes.extend(plant.apply_fault(
                    Site::Node(gene),
                    defect,
                    &values,
                    (0.0, plan.lasts),
                )?);
                run.push((gene, values.first().copied().unwrap_or(1.0)));
            }
            changes.sort_by(|a, b| a.from.total_cmp(&b.from));
            protocol.runs.push(run);
            protocol.changes.push(changes);
        }
        Ok(protocol)
    }
}
