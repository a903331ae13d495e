//! The figures of each cell and each gene, by which two count matrices are compared.

use itertools::{Itertools, izip};
use serde::Serialize;

use super::{CountMatrix, Embedding, evenly};
use crate::study::Expression;

/// How many points of each distribution are kept for a plot.
const QUANTILES: usize = 100;

pub(super) struct Margins {
    pub depths: Vec<f64>,
    pub cell_zeros: Vec<f64>,
    pub means: Vec<f64>,
    pub variances: Vec<f64>,
    pub gene_zeros: Vec<f64>,
}

/// One figure's distribution in real and in simulated counts.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// The Kolmogorov-Smirnov distance between the two.
    pub distance: f64,
    /// Evenly spaced quantiles of the real values.
    pub real: Vec<f64>,
    /// The same of the simulated ones.
    pub simulated: Vec<f64>,
}

/// How alike real and simulated counts are.
#[derive(Clone, Debug, Serialize)]
pub struct Likeness {
    /// Each cell's sum of counts.
    pub depths: Comparison,
    /// Each cell's share of zeros.
    pub cell_zeros: Comparison,
    /// Each gene's mean.
    pub gene_means: Comparison,
    /// Each gene's share of zeros.
    pub gene_zeros: Comparison,
    /// Each expressed gene's variance over its mean.
    pub dispersions: Comparison,
    /// The real cells in two dimensions.
    pub real_cells: Embedding,
}

impl Margins {
    /// From the cell, the gene and the value of each count above 0.
    fn new(
        cells: usize,
        genes: usize,
        counts: impl Iterator<Item = (usize, usize, f64)>,
    ) -> Margins {
        let (mut depths, mut cell_zeros) = (vec![0.0; cells], vec![genes as f64; cells]);
        let [mut means, mut variances, mut gene_zeros] =
            [0, 0, cells].map(|it| vec![it as f64; genes]);
        counts.for_each(|(cell, gene, count)| {
            depths[cell] += count;
            cell_zeros[cell] -= 1.0;
            means[gene] += count;
            variances[gene] += count * count;
            gene_zeros[gene] -= 1.0;
        });
        cell_zeros.iter_mut().for_each(|zeros| *zeros /= genes as f64);
        for (mean, variance, zeros) in izip!(&mut means, &mut variances, &mut gene_zeros) {
            (*mean, *zeros) = (*mean / cells as f64, *zeros / cells as f64);
            *variance = *variance / cells as f64 - *mean * *mean;
        }
        Margins { depths, cell_zeros, means, variances, gene_zeros }
    }

    pub fn of_real(real: &CountMatrix) -> Margins {
        let counts =
            real.entries.iter().map(|it| (it.cell as usize, it.gene as usize, it.count.into()));
        Margins::new(real.cells, real.genes, counts)
    }

    fn of_simulated(counts: &Expression) -> Margins {
        let all = counts.rows().enumerate().flat_map(|(cell, row)| {
            row.iter().enumerate().map(move |(gene, &count)| (cell, gene, count))
        });
        Margins::new(counts.rows().count(), counts.topology.nodes, all.filter(|it| it.2 > 0.0))
    }

    fn dispersions(&self) -> Vec<f64> {
        let expressed = izip!(&self.means, &self.variances).filter(|&(&mean, _)| mean > 0.0);
        expressed.map(|(mean, variance)| variance / mean).collect()
    }
}

impl Comparison {
    fn new(real: &[f64], simulated: &[f64]) -> Comparison {
        let both =
            [real, simulated].map(|it| it.iter().copied().sorted_by(f64::total_cmp).collect_vec());
        let gap = |value: &f64| {
            let share = |all: &Vec<f64>| {
                all.partition_point(|it| it <= value) as f64 / all.len().max(1) as f64
            };
            (share(&both[0]) - share(&both[1])).abs()
        };
        let distance = both.iter().flatten().map(gap).fold(0.0, f64::max);
        let [real, simulated] = both.map(|all| {
            evenly(all.len(), QUANTILES).filter_map(|at| all.get(at).copied()).collect()
        });
        Comparison { distance, real, simulated }
    }
}

impl CountMatrix {
    /// Compares simulated counts with a [`CountMatrix::sample`] of their size.
    pub fn likeness(&self, counts: &Expression) -> Likeness {
        let matrix = self.sample(counts.rows().count(), counts.topology.nodes);
        let (real, simulated) = (Margins::of_real(&matrix), Margins::of_simulated(counts));
        Likeness {
            depths: Comparison::new(&real.depths, &simulated.depths),
            cell_zeros: Comparison::new(&real.cell_zeros, &simulated.cell_zeros),
            gene_means: Comparison::new(&real.means, &simulated.means),
            gene_zeros: Comparison::new(&real.gene_zeros, &simulated.gene_zeros),
            dispersions: Comparison::new(&real.dispersions(), &simulated.dispersions()),
            real_cells: Embedding::new(matrix.cells, |cell| matrix.row(cell)),
        }
    }
}
