//! Cells in two dimensions.

use cosym_core::Seed;
use itertools::{Itertools, izip};
use rand::RngExt;
use serde::Serialize;

use super::evenly;
use crate::study::Expression;

/// A plot shows no more cells than this, by the genes that vary most.
const MOST_CELLS: usize = 1000;
const MOST_GENES: usize = 300;

/// Rounds of the power method. Components that it has not told apart by then show about as much.
const ROUNDS: usize = 40;

/// The first two principal components of the logarithms of counts that are scaled to one depth.
#[derive(Clone, Debug, Serialize)]
pub struct Embedding {
    /// The cells that are shown, by their numbers from 0.
    pub cells: Vec<usize>,
    /// The first component of each.
    pub x: Vec<f64>,
    /// The second.
    pub y: Vec<f64>,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    izip!(a, b).map(|(a, b)| a * b).sum()
}

fn add_scaled(sum: &mut [f64], factor: f64, other: &[f64]) {
    izip!(sum, other).for_each(|(sum, other)| *sum += factor * other);
}

impl Embedding {
    /// Of data with a row for each cell.
    pub fn of(counts: &Expression) -> Embedding {
        let rows = counts.rows().collect_vec();
        Embedding::new(rows.len(), |cell| rows[cell].to_vec())
    }

    pub(super) fn new(count: usize, row: impl Fn(usize) -> Vec<f64>) -> Embedding {
        let cells = evenly(count, count.min(MOST_CELLS)).collect_vec();
        let mut columns = centred_logarithms(&cells.iter().map(|&cell| row(cell)).collect_vec());
        columns.sort_by_cached_key(|column| std::cmp::Reverse(dot(column, column).to_bits()));
        columns.truncate(MOST_GENES);
        let [x, y] = [(); 2].map(|()| take_component(&mut columns, cells.len()));
        Embedding { cells, x, y }
    }
}

/// A column for each gene.
fn centred_logarithms(rows: &[Vec<f64>]) -> Vec<Vec<f64>> {
    let depths = rows.iter().map(|row| row.iter().sum::<f64>().max(1.0)).collect_vec();
    let usual = depths.iter().sum::<f64>() / rows.len() as f64;
    let column = |gene: usize| {
        let mut logs = izip!(rows, &depths)
            .map(|(row, depth)| (row[gene] * usual / depth).ln_1p())
            .collect_vec();
        let mean = logs.iter().sum::<f64>() / logs.len() as f64;
        logs.iter_mut().for_each(|log| *log -= mean);
        logs
    };
    (0..rows.first().map_or(0, Vec::len)).map(column).collect()
}

/// The cells' scores on the first component, which is then taken out of the columns.
fn take_component(columns: &mut [Vec<f64>], cells: usize) -> Vec<f64> {
    let rng = &mut Seed(0).rng();
    let mut direction = (0..cells).map(|_| rng.random::<f64>() - 0.5).collect_vec();
    let mut eigenvalue = 0.0;
    for _ in 0..ROUNDS {
        let mut next = vec![0.0; cells];
        columns.iter().for_each(|column| add_scaled(&mut next, dot(column, &direction), column));
        eigenvalue = dot(&next, &next).sqrt().max(f64::MIN_POSITIVE);
        direction = next.into_iter().map(|it| it / eigenvalue).collect();
    }
    for column in columns {
        let loading = dot(column, &direction);
        add_scaled(column, -loading, &direction);
    }
    direction.into_iter().map(|it| it * eigenvalue.sqrt()).collect()
}
