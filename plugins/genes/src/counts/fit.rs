//! Technical noise that gives simulated cells the depths, means, dispersions and zeros of real ones.
//!
//! Each gene is paired with a real gene, and each cell with a real cell.
//! A gene's levels are raised to a power, and multiplied by gamma noise if that is not enough, so that
//! it has as many zeros as its partner. The matrix is then scaled to the depths and the means by
//! iterative proportional fitting, while each cell is made more or less even until it shows as many
//! genes as its partner. At last each gene's molecules are dealt out to the cells by those weights.

use anyhow::Result;
use cosym_core::Seed;
use itertools::{Itertools, izip};
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_distr::{Binomial, Gamma};
use rayon::prelude::*;

use super::margins::Margins;
use super::{CountMatrix, evenly};
use crate::study::{AMBIENT, Expression};

/// The bounds of the power. The lower keeps some biology in a gene whose partner shows none.
const POWERS: [f64; 2] = [0.2, 3.0];

/// The largest variance of the gamma noise.
const MOST_DISPERSION: f64 = 200.0;

/// A gene with a smaller share of zeros is fitted to its variance instead.
const FEWEST_ZEROS: f64 = 0.02;

const SAMPLE_CELLS: usize = 400;
const BISECTIONS: usize = 14;
const SCALING_ROUNDS: usize = 6;

/// How often the cells are moved towards their numbers of genes, and the largest change of power each time.
const EVENING_ROUNDS: usize = 3;
const LARGEST_EVENING: f64 = 0.2;

/// About this share of the variance in whether a gene is seen comes from counting, and the rest from the cell.
const CHANCE_IN_DETECTION: f64 = 0.7;

/// No weight is 0, so that each cell and each gene can be scaled.
const LEAST_WEIGHT: f64 = 1e-12;

/// How far a gene's counts spread.
#[derive(Clone, Copy)]
struct Spread {
    power: f64,
    dispersion: f64,
}

impl Spread {
    /// From 0 to 1 the power rises, and from 1 to 2 the dispersion.
    fn at(strength: f64) -> Spread {
        let [least, most] = POWERS;
        Spread {
            power: least + strength.min(1.0) * (most - least),
            dispersion: (1.0 + MOST_DISPERSION).powf((strength - 1.0).max(0.0)) - 1.0,
        }
    }

    /// The expected share of zeros, and the variance, in cells with these levels and depths.
    fn outcome(self, cells: &[[f64; 2]], mean: f64) -> [f64; 2] {
        let weights =
            cells.iter().map(|[level, depth]| level.powf(self.power) * depth).collect_vec();
        let scale = mean * cells.len() as f64 / weights.iter().sum::<f64>().max(LEAST_WEIGHT);
        let (mut zeros, mut squares) = (0.0, 0.0);
        for expected in weights.into_iter().map(|weight| weight * scale) {
            let dispersion = self.dispersion.max(LEAST_WEIGHT);
            zeros += (-(dispersion * expected).ln_1p() / dispersion).exp();
            squares += expected + (1.0 + dispersion) * expected * expected;
        }
        [zeros / cells.len() as f64, squares / cells.len() as f64 - mean * mean]
    }

    fn fit(cells: &[[f64; 2]], real: &Margins, partner: usize) -> Spread {
        let wanted = [real.gene_zeros[partner], real.variances[partner]];
        let figure = usize::from(wanted[0] < FEWEST_ZEROS);
        let (mut low, mut high) = (0.0_f64, 2.0);
        for _ in 0..BISECTIONS {
            let middle = low.midpoint(high);
            if Spread::at(middle).outcome(cells, real.means[partner])[figure] < wanted[figure] {
                low = middle;
            } else {
                high = middle;
            }
        }
        Spread::at(low)
    }
}

impl CountMatrix {
    /// Turns mRNA levels, with a run for each cell, into counts like its own.
    pub fn imitate(&self, mut data: Expression, seed: Seed) -> Result<Expression> {
        let genes = data.topology.nodes;
        let (real, rows) =
            (Margins::of_real(&self.sample(data.runs.len(), genes)), &mut data.runs[..]);
        anyhow::ensure!(rows.iter().all(|row| row.len() == genes), "time series cannot be fitted");
        let rng = &mut seed.named("margins").rng();
        let mut aims = Aim::for_cells(&real, rows.len());
        aims.shuffle(rng);
        let partners = partners(rows, &real);
        let fit = |gene: usize| {
            let sample = evenly(rows.len(), rows.len().min(SAMPLE_CELLS));
            let cells =
                sample.map(|cell| [rows[cell][gene] + AMBIENT, aims[cell].depth]).collect_vec();
            Spread::fit(&cells, &real, partners[gene])
        };
        let spreads: Vec<Spread> = (0..genes).into_par_iter().map(fit).collect();
        disperse(rows, &spreads, seed.named("dispersion"));
        let total =
            |&partner: &usize| real.means[partner] * rows.len() as f64 + rng.random::<f64>();
        let totals = partners.iter().map(total).map(f64::floor).collect_vec();
        for _ in 0..EVENING_ROUNDS {
            scale_to(rows, &aims, &totals);
            rows.par_iter_mut().zip(&aims).for_each(|(row, aim)| aim.even_out(row));
        }
        scale_to(rows, &aims, &totals);
        deal(rows, &totals, seed.named("counts"))?;
        Ok(Expression { are_counts: true, ..data })
    }
}

/// The counts that a cell is expected to have, and the number of genes that they fall on.
struct Aim {
    depth: f64,
    detected: f64,
}

impl Aim {
    /// Those of real cells, evenly spread over the depths.
    fn for_cells(real: &Margins, cells: usize) -> Vec<Aim> {
        let genes = real.means.len() as f64;
        let detected = real.cell_zeros.iter().map(|zeros| genes * (1.0 - zeros)).collect_vec();
        let chances = real.gene_zeros.iter().map(|zeros| zeros * (1.0 - zeros));
        let detected = without_noise(&detected, CHANCE_IN_DETECTION * chances.sum::<f64>());
        let depths = without_noise(&real.depths, real.means.iter().sum());
        let ranked = izip!(depths, detected).sorted_by(|a, b| a.0.total_cmp(&b.0)).collect_vec();
        let aim = |(depth, detected): (f64, f64)| Aim { depth: depth.max(LEAST_WEIGHT), detected };
        evenly(ranked.len(), cells).map(|place| aim(ranked[place])).collect()
    }

    /// One step of Newton's method towards the power at which a cell's expected counts, at the same
    /// sum, fall on the right number of genes.
    fn even_out(&self, row: &mut [f64]) {
        let logs = row.iter().map(|expected| expected.ln()).collect_vec();
        let centre =
            izip!(&*row, &logs).map(|(expected, log)| expected * log).sum::<f64>() / self.depth;
        let (mut detected, mut slope) = (0.0, -LEAST_WEIGHT);
        for (expected, log) in izip!(&*row, &logs) {
            let missed = (-expected).exp();
            detected += 1.0 - missed;
            slope += missed * expected * (log - centre);
        }
        let change = (self.detected - detected) / slope.min(-LEAST_WEIGHT);
        let power = 1.0 + change.clamp(-LARGEST_EVENING, LARGEST_EVENING);
        izip!(row, logs)
            .for_each(|(expected, log)| *expected = (centre + power * (log - centre)).exp());
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn variance(values: &[f64]) -> f64 {
    let mean = mean(values);
    values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / values.len() as f64
}

/// Values drawn together by as much as noise of this variance will spread them again.
fn without_noise(values: &[f64], noise: f64) -> Vec<f64> {
    let (mean, kept) = (mean(values), (1.0 - noise / variance(values)).max(0.0).sqrt());
    values.iter().map(|value| mean + kept * (value - mean)).collect()
}

fn column_sums(rows: &[Vec<f64>], genes: usize) -> Vec<f64> {
    let mut sums = vec![0.0; genes];
    rows.iter().for_each(|row| izip!(&mut sums, row).for_each(|(sum, value)| *sum += value));
    sums
}

/// For each gene, a real one. Those that vary most go together, so that biology can account for
/// as much of the real dispersion as it has room for.
fn partners(rows: &[Vec<f64>], real: &Margins) -> Vec<usize> {
    let genes = real.means.len();
    let sample = evenly(rows.len(), rows.len().min(SAMPLE_CELLS));
    let own =
        (0..genes).map(|gene| variance(&sample.clone().map(|cell| rows[cell][gene]).collect_vec()));
    let dispersions = izip!(&real.variances, &real.means)
        .map(|(variance, mean)| variance / mean.max(LEAST_WEIGHT));
    let ranked =
        |values: Vec<f64>| (0..genes).sorted_by(move |&a, &b| values[a].total_cmp(&values[b]));
    izip!(ranked(own.collect()), ranked(dispersions.collect()))
        .sorted()
        .map(|pair| pair.1)
        .collect()
}

fn disperse(rows: &mut [Vec<f64>], spreads: &[Spread], seed: Seed) {
    let noise = |it: &Spread| {
        (it.dispersion > 0.0).then(|| Gamma::new(1.0 / it.dispersion, it.dispersion).ok())?
    };
    let noises = spreads.iter().map(noise).collect_vec();
    rows.par_iter_mut().enumerate().for_each(|(cell, row)| {
        let rng = &mut seed.child(cell as u64).rng();
        for (level, spread, noise) in izip!(row, spreads, &noises) {
            let factor = noise.map_or(1.0, |noise| rng.sample(noise));
            *level = (*level + AMBIENT).powf(spread.power) * factor + LEAST_WEIGHT;
        }
    });
}

/// Scales the rows and the columns in turn towards their sums.
fn scale_to(rows: &mut [Vec<f64>], aims: &[Aim], totals: &[f64]) {
    for _ in 0..SCALING_ROUNDS {
        let sums = column_sums(rows, totals.len());
        let factors =
            izip!(totals, sums).map(|(total, sum)| total.max(LEAST_WEIGHT) / sum).collect_vec();
        rows.par_iter_mut().zip(aims).for_each(|(row, Aim { depth, .. })| {
            let scale =
                depth / izip!(&*row, &factors).map(|(weight, factor)| weight * factor).sum::<f64>();
            izip!(row, &factors).for_each(|(weight, factor)| *weight *= factor * scale);
        });
    }
}

/// Replaces each column of weights by a multinomial draw of its total.
fn deal(rows: &mut [Vec<f64>], totals: &[f64], seed: Seed) -> Result<()> {
    let (mut weights_left, rng) = (column_sums(rows, totals.len()), &mut seed.rng());
    let mut molecules_left = totals.iter().map(|&total| total as u64).collect_vec();
    for row in rows {
        for (value, weight_left, left) in izip!(row, &mut weights_left, &mut molecules_left) {
            let chance = if *value < *weight_left { *value / *weight_left } else { 1.0 };
            let count = rng.sample(Binomial::new(*left, chance)?);
            (*weight_left, *left, *value) = (*weight_left - *value, *left - count, count as f64);
        }
    }
    Ok(())
}
