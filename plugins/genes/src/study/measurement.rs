//! The noise of microarrays and of single-cell sequencing.

use anyhow::{Result, ensure};
use cosym_core::Seed;
use itertools::{Itertools, izip};
use rand::RngExt;
use rand_distr::{LogNormal, Poisson, StandardNormal};
use rayon::prelude::*;
use serde::Deserialize;

use super::Expression;

/// The level that sequencing finds of a gene that is off, from leaky transcription and stray RNA.
pub(crate) const AMBIENT: f64 = 0.01;

/// The percentile of dropout is that of about this many values.
const SAMPLE_VALUES: usize = 1 << 20;

/// The standard deviation of the logarithm of a microarray's reading, after Tu et al., PNAS 99 (2002).
pub(super) fn microarray_spread(level: f64) -> f64 {
    (0.001 + 0.689 / (1.0 + level / 0.01)).sqrt()
}

/// How single cells are sequenced, after Dibaeinia and Sinha, Cell Systems 11 (2020).
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sequencing {
    /// The share of the genes that are outliers.
    pub outliers: f64,
    /// The mean and the standard deviation of the logarithm of an outlier's factor.
    pub outlier_factor: [f64; 2],
    /// The median number of molecules in a cell, for each gene.
    pub depth: f64,
    /// The standard deviation of the logarithm of a cell's number of molecules.
    pub depth_spread: f64,
    /// The percentile of the values at which half of them drop out; 0 for no dropout.
    pub dropout: f64,
    /// How sharply dropout sets in below that.
    pub dropout_shape: f64,
}

impl Default for Sequencing {
    fn default() -> Sequencing {
        Sequencing {
            outliers: 0.01,
            outlier_factor: [0.8, 1.0],
            depth: 20.0,
            depth_spread: 0.3,
            dropout: 0.0,
            dropout_shape: 6.5,
        }
    }
}

impl Expression {
    /// The same data as a microarray would read them.
    pub fn with_microarray_noise(&self, seed: Seed) -> Expression {
        let mut noisy = self.clone();
        noisy.runs.par_iter_mut().enumerate().for_each(|(number, run)| {
            let mut rng = seed.child(number as u64).rng();
            run.iter_mut().for_each(|level| {
                *level *= (microarray_spread(*level) * rng.sample::<f64, _>(StandardNormal)).exp()
            });
        });
        noisy
    }

    /// Counts of molecules, where each row is a cell.
    pub fn sequenced(&self, sequencing: &Sequencing, seed: Seed) -> Result<Expression> {
        self.clone().into_counts(sequencing, seed)
    }

    /// As [`Expression::sequenced`], without a second matrix in memory.
    pub fn into_counts(mut self, sequencing: &Sequencing, seed: Seed) -> Result<Expression> {
        let Sequencing {
            outliers,
            outlier_factor: [mean, spread],
            depth,
            depth_spread,
            dropout,
            dropout_shape,
        } = *sequencing;
        let is_sound =
            (0.0..=1.0).contains(&outliers) && (0.0..=100.0).contains(&dropout) && depth > 0.0;
        ensure!(is_sound, "`outliers` is a share, `dropout` a percentile, and `depth` above 0");
        let (genes, mut rng) = (self.topology.nodes.max(1), seed.rng());
        let (outlier, total) = (
            LogNormal::new(mean, spread)?,
            LogNormal::new((depth * genes as f64).ln(), depth_spread)?,
        );
        let factors = (0..genes)
            .map(|_| if rng.random_bool(outliers) { rng.sample(outlier) } else { 1.0 })
            .collect_vec();
        let mut cells = self.runs.iter_mut().flat_map(|run| run.chunks_mut(genes)).collect_vec();
        ensure!(!cells.is_empty(), "there are no cells to sequence");
        for cell in &mut cells {
            izip!(&mut **cell, &factors)
                .for_each(|(level, factor)| *level = (*level + AMBIENT) * factor);
            let scale = rng.sample(total) / cell.iter().sum::<f64>().max(1e-12);
            cell.iter_mut().for_each(|level| *level *= scale);
        }
        let middle = (dropout > 0.0).then(|| percentile(&cells, dropout).ln_1p());
        cells.into_par_iter().enumerate().try_for_each(|(number, cell)| {
            let rng = &mut seed.child(number as u64).rng();
            for level in cell {
                let is_kept = middle.is_none_or(|middle| {
                    let odds_against = (-dropout_shape * (level.ln_1p() - middle)).exp();
                    rng.random::<f64>() < 1.0 / (1.0 + odds_against)
                });
                *level =
                    if is_kept && *level > 0.0 { rng.sample(Poisson::new(*level)?) } else { 0.0 };
            }
            anyhow::Ok(())
        })?;
        Ok(Expression { are_counts: true, ..self })
    }
}

fn percentile(cells: &[&mut [f64]], percent: f64) -> f64 {
    let stride = (cells.len() * cells[0].len()).div_ceil(SAMPLE_VALUES);
    let mut values =
        cells.iter().step_by(stride).flat_map(|cell| cell.iter().copied()).collect_vec();
    let place = ((values.len() - 1) as f64 * percent / 100.0).round() as usize;
    *values.select_nth_unstable_by(place, f64::total_cmp).1
}
