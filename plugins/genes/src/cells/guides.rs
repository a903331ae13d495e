//! Perturb-seq: each cell carries one guide, which silences its target in part or not at all.

use std::cmp::Reverse;

use anyhow::{Result, ensure};
use cosym_core::solver::{Change, Site};
use cosym_core::{Plant, Seed};
use itertools::Itertools;
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_distr::Beta;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::study::FAINTEST;

/// The target of a control guide, as Cell Ranger calls it in lower case.
const NON_TARGETING: &str = "non-targeting";

/// The sum of the two parameters of the beta distribution of the guides' efficiencies.
const CONCENTRATION: f64 = 20.0;

/// A pooled screen with CRISPR interference.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Screen {
    /// The genes that are knocked down.
    pub targets: Targets,
    /// The number of guides for each target, and of control guides.
    pub guides: usize,
    /// The share of the cells that get a control guide.
    pub controls: f64,
    /// The mean share of its target's transcription that a guide takes away; 1 is a knockout.
    pub knockdown: f64,
    /// The share of a guide's cells in which it has no effect.
    pub escape: f64,
}

impl Default for Screen {
    fn default() -> Screen {
        Screen {
            targets: Targets::Hubs(10),
            guides: 2,
            controls: 0.2,
            knockdown: 0.85,
            escape: 0.1,
        }
    }
}

/// The genes that a screen knocks down.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged)]
pub enum Targets {
    /// So many of those with the most targets, of which those that are on in the wild type come first.
    Hubs(usize),
    /// These.
    Named(Vec<String>),
}

/// A guide, and what it does in one cell.
#[derive(Clone, Copy)]
pub(super) struct Dose {
    target: Option<u32>,
    /// Its number among the guides of that target.
    guide: usize,
    knockdown: f64,
}

impl Targets {
    fn genes(&self, plant: &Plant) -> Result<Vec<u32>> {
        let count = match self {
            Targets::Hubs(count) => *count,
            Targets::Named(names) => {
                return names.iter().unique().map(|it| plant.node(it)).collect();
            }
        };
        let genes = plant.nodes.len();
        ensure!(count <= genes, "{count} genes cannot be knocked down in a network of {genes}");
        let mut targets = vec![0; genes];
        plant.topology.edges.iter().for_each(|&[from, _]| targets[from as usize] += 1);
        let worth = |&gene: &u32| {
            let is_on = plant.value(Site::Node(gene), "initial_mrna") > Some(FAINTEST);
            Reverse((is_on, targets[gene as usize]))
        };
        Ok((0..genes as u32).sorted_by_key(worth).take(count).collect())
    }
}

impl Screen {
    /// A dose for each cell, in random order. The guides have equally many cells.
    pub(super) fn doses(&self, plant: &Plant, cells: usize, seed: Seed) -> Result<Vec<Dose>> {
        let Screen { guides, controls, knockdown, escape, .. } = *self;
        let are_shares = [controls, knockdown, escape].iter().all(|it| (0.0..=1.0).contains(it));
        ensure!(are_shares, "`controls`, `knockdown` and `escape` are shares from 0 to 1");
        let (targets, rng) = (self.targets.genes(plant)?, &mut seed.rng());
        ensure!(guides > 0 && !targets.is_empty(), "a screen needs a target and a guide");
        let controls = (controls * cells as f64).round() as usize;
        let needed = guides.saturating_mul(targets.len());
        ensure!(
            needed <= cells - controls,
            "{needed} guides need a cell each, and there are {} cells besides the controls",
            cells - controls
        );
        // A mean of 0 or 1 leaves no room to vary.
        let efficiency =
            Beta::new(CONCENTRATION * knockdown, CONCENTRATION * (1.0 - knockdown)).ok();
        let library = (0..guides).cartesian_product(targets).map(|(guide, target)| {
            let knockdown = efficiency.map_or(knockdown, |it| (rng.sample(it) * 1e3).round() / 1e3);
            Dose { target: Some(target), guide, knockdown }
        });
        let mut doses =
            library.collect_vec().into_iter().cycle().take(cells - controls).collect_vec();
        for dose in doses.iter_mut().filter(|_| rng.random_bool(escape)) {
            dose.knockdown = 0.0;
        }
        doses.extend((0..controls).map(|at| Dose {
            target: None,
            guide: at % guides,
            knockdown: 0.0,
        }));
        doses.shuffle(rng);
        Ok(doses)
    }
}

impl Dose {
    /// A share of the way to what the library's `knockout` sets.
    pub fn changes(&self, plant: &Plant) -> Result<Vec<Change>> {
        let Some(site) = self.target.map(Site::Node) else { return Ok(Vec::new()) };
        let knockout = plant.catalogue().require_defect("knockout")?;
        let drawn =
            plant.catalogue().defects[usize::from(knockout)].draw(&[], &mut Seed(0).rng())?;
        let mut changes = plant.apply_fault(site, knockout, &drawn, (0.0, None))?;
        for change in &mut changes {
            let usual = plant.value(site, &change.parameter).unwrap_or(change.value);
            change.value = usual + self.knockdown * (change.value - usual);
        }
        Ok(changes)
    }

    /// The guide, its target and the knockdown.
    pub fn labels(&self, plant: &Plant) -> [Value; 3] {
        let target = self.target.map_or(NON_TARGETING.into(), |gene| plant.topology.name(gene));
        [json!(format!("{target}_{}", self.guide + 1)), json!(target), json!(self.knockdown)]
    }
}
