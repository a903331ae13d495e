//! What the surroundings of a cell do to its regulators.

use std::cmp::Reverse;

use cosym_core::solver::{Change, Site};
use cosym_core::{Plant, Rng};
use itertools::{Itertools, izip};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::trajectory::{Blend, Landscape};
use crate::study::held_at;

/// The levels that a type aims a regulator at. They lie just beyond off and on, so that types stay apart
/// however their cells vary. These and the pull were tuned with `benches/cell_quality.py`.
const LOW: f64 = -0.1;
const HIGH: f64 = 1.1;

/// A gene that has regulators is moved only this share of the way there, so that they still count.
const PULL: f64 = 0.6;

pub(super) struct Signals {
    /// The genes that receive signals: those that regulate others, and those that nothing regulates.
    genes: Vec<u32>,
    /// For each of them, its `shift` in each cell type.
    shifts: Vec<Vec<f64>>,
}

impl Signals {
    pub fn new(plant: &Plant, landscape: &Landscape, rng: &mut Rng) -> Signals {
        let (mut targets, mut is_regulated) =
            (vec![0; plant.nodes.len()], vec![false; plant.nodes.len()]);
        for &[from, to] in plant.topology.edges.iter().filter(|[from, to]| from != to) {
            targets[from as usize] += 1;
            is_regulated[to as usize] = true;
        }
        let genes = (0..plant.nodes.len() as u32)
            .filter(|&gene| targets[gene as usize] > 0 || !is_regulated[gene as usize])
            .filter(|&gene| held_at(plant, gene).is_none())
            .sorted_by_key(|&gene| Reverse(targets[gene as usize]))
            .collect_vec();
        let shifts = |(rank, &gene): (usize, &u32)| {
            let value = |name| plant.value(Site::Node(gene), name).unwrap_or(0.0);
            let (usual, wild_type) = (value("shift"), value("initial_mrna").min(1.0));
            if landscape.types == 1 {
                return vec![usual];
            }
            let pull = if is_regulated[gene as usize] { PULL } else { 1.0 };
            let shift = |is_high| usual + pull * (if is_high { HIGH } else { LOW } - wild_type);
            landscape.pattern(rank, rng).into_iter().map(shift).collect()
        };
        Signals { shifts: genes.iter().enumerate().map(shifts).collect(), genes }
    }

    pub fn len(&self) -> usize {
        self.genes.len()
    }

    /// How far one cell's shifts are from those of its place.
    pub fn departure(&self, spread: f64, rng: &mut Rng) -> Vec<f64> {
        self.genes.iter().map(|_| spread * rng.sample::<f64, _>(StandardNormal)).collect()
    }

    /// What puts a cell with this `departure` in a state, from the time `from`.
    pub fn changes(
        &self,
        state: Blend,
        departure: &[f64],
        from: f64,
    ) -> impl Iterator<Item = Change> {
        izip!(&self.genes, &self.shifts, departure).map(move |(&gene, shifts, own)| {
            let (start, end) = (shifts[state.from], shifts[state.to]);
            let value = start + state.along * (end - start) + own;
            Change { site: Site::Node(gene), parameter: "shift".to_owned(), value, from }
        })
    }
}
