//! Compares the residuals before and after a moment, in a linear model with Gaussian errors.
//!
//! Throughout a window they are the model's error, an offset of each gauge, and noise. After the moment
//! they may also have a change of all demands, a small drift of each gauge, and the signature of a leak.
//! All but the leak is integrated out, which gives a generalised likelihood ratio for each junction.

use std::ops::Range;

use anyhow::Result;
use itertools::Itertools;
use nalgebra::{DMatrix, DVector};

use super::noise::{RESOLUTION, whitening};
use super::residuals::Residuals;

/// The standard deviation of a change of all demands, as with the weather or the weekend.
const DEMAND_CHANGE: f64 = 0.08;

/// That of a gauge's offset, as a share of its scale, unless the readings show it to be larger.
const OFFSET: f64 = 0.2;

/// They do so by a mean residual of this many standard deviations of the model's error.
const BEYOND_THE_MODEL: f64 = 3.0;

/// A gauge that lacks this share of one side of a window may change by this many times its scale.
const MOSTLY_GAPS: f64 = 0.3;
const ANY_CHANGE: f64 = 100.0;

/// Periods, and the first of them that is after the moment.
#[derive(Clone, Debug)]
pub(super) struct Window {
    pub periods: Range<usize>,
    pub moment: usize,
    /// Whether leaks may be running before the moment.
    pub has_history: bool,
}

/// The periods of one regime on one side of the moment, taken together.
struct Cell {
    regime: usize,
    is_after: bool,
    root_weight: f64,
    mean: DVector<f64>,
}

/// A window with all but a leak fitted.
pub(super) struct Fit<'a> {
    residuals: &'a Residuals,
    pub window: Window,
    cells: Vec<Cell>,
    /// The effects that do not depend on the regime: offsets, and drifts.
    offsets: DMatrix<f64>,
    drifts: DMatrix<f64>,
    /// The inverse of the Cholesky factor of the precision of all amounts.
    root: DMatrix<f64>,
    /// `root` times the transposed effects after the moment, and times all their products with the data.
    after: DMatrix<f64>,
    explained: DVector<f64>,
}

/// How well each of some signatures explains a change. The last are those of a jump of each gauge.
pub(super) struct Matches {
    stacked: DMatrix<f64>,
    absorbed: DMatrix<f64>,
    /// The product of each with the data, and with itself, beyond what else can explain them.
    pub products: DVector<f64>,
    pub squares: DVector<f64>,
}

fn stack(blocks: &[DMatrix<f64>], columns: usize) -> DMatrix<f64> {
    let height = blocks.first().map_or(0, DMatrix::nrows);
    let mut all = DMatrix::zeros(height * blocks.len(), columns);
    for (place, block) in blocks.iter().enumerate() {
        all.rows_mut(place * height, height).copy_from(block);
    }
    all
}

pub(super) fn side_by_side(blocks: &[&DMatrix<f64>]) -> DMatrix<f64> {
    let entries = blocks.iter().map(|block| block.as_slice()).collect_vec().concat();
    DMatrix::from_vec(blocks[0].nrows(), entries.len() / blocks[0].nrows(), entries)
}

impl<'a> Fit<'a> {
    /// `slack` is how far each gauge may be from a leak's signature.
    pub fn new(residuals: &'a Residuals, window: Window, slack: &DVector<f64>) -> Result<Fit<'a>> {
        let sides = [window.periods.start..window.moment, window.moment..window.periods.end];
        let scaled = |sizes: DVector<f64>| &residuals.whitening * DMatrix::from_diagonal(&sizes);
        let shown =
            residuals.mean(sides[0].clone()).abs() - &residuals.model_error * BEYOND_THE_MODEL;
        let mut drifts = slack + &residuals.scales * RESOLUTION;
        for side in &sides {
            let gaps = residuals.periods[side.clone()].iter().flat_map(|it| &it.gaps).counts();
            for (&gauge, _) in
                gaps.into_iter().filter(|it| it.1 as f64 > MOSTLY_GAPS * side.len() as f64)
            {
                drifts[gauge] = ANY_CHANGE * residuals.scales[gauge];
            }
        }
        let mut fit = Fit {
            residuals,
            window,
            cells: sides
                .into_iter()
                .zip([false, true])
                .flat_map(|it| cells(residuals, it))
                .collect(),
            offsets: scaled(shown.sup(&(&residuals.scales * OFFSET))),
            drifts: scaled(drifts),
            root: DMatrix::zeros(0, 0),
            after: DMatrix::zeros(0, 0),
            explained: DVector::zeros(0),
        };
        let weighted = |cell: &Cell| fit.effects(cell.regime, cell.is_after) * cell.root_weight;
        let blocks = fit.cells.iter().map(weighted).collect_vec();
        let effects = stack(&blocks, blocks[0].ncols());
        let (count, transposed) = (effects.ncols(), effects.transpose());
        fit.root = whitening(&transposed * effects + DMatrix::identity(count, count))?;
        fit.explained = &fit.root * (&transposed * data(fit.cells.iter()));
        let rows = fit.cells_after().count() * residuals.scales.len();
        fit.after = &fit.root * transposed.columns(transposed.ncols() - rows, rows);
        Ok(fit)
    }

    fn cells_after(&self) -> impl Iterator<Item = &Cell> {
        self.cells.iter().filter(|cell| cell.is_after)
    }

    /// A column for each thing that is integrated out, at one standard deviation.
    fn effects(&self, regime: usize, is_after: bool) -> DMatrix<f64> {
        let (regime, on) = (&self.residuals.regimes[regime], f64::from(is_after));
        let changes = [&regime.demand * (on * DEMAND_CHANGE), &self.drifts * on];
        let mut blocks = vec![&regime.errors, &self.offsets, &changes[0], &changes[1]];
        blocks.extend(self.window.has_history.then_some(&regime.earlier_leaks));
        side_by_side(&blocks)
    }

    /// `signatures` has a matrix for each regime.
    pub fn compare(&self, signatures: &[DMatrix<f64>]) -> Matches {
        let weighted = |cell: &Cell| &signatures[cell.regime] * cell.root_weight;
        let stacked = stack(&self.cells_after().map(weighted).collect_vec(), signatures[0].ncols());
        let absorbed = &self.after * &stacked;
        let square = |column: usize, _| {
            let whole = stacked.column(column).norm_squared();
            (whole - absorbed.column(column).norm_squared()).max(whole * f64::EPSILON.sqrt())
        };
        Matches {
            products: stacked.tr_mul(&data(self.cells_after())) - absorbed.tr_mul(&self.explained),
            squares: DVector::from_fn(stacked.ncols(), square).add_scalar(f64::MIN_POSITIVE),
            stacked,
            absorbed,
        }
    }

    /// For each regime, the whitened residual that is expected without a leak.
    pub fn expected(&self) -> Vec<DVector<f64>> {
        let amounts = self.root.tr_mul(&self.explained);
        (0..self.residuals.regimes.len()).map(|it| self.effects(it, false) * &amounts).collect()
    }

    /// For each period of the window, the log likelihood of its being the first with this change.
    pub fn timing(
        &self,
        signatures: &[DMatrix<f64>],
        matches: &Matches,
        column: usize,
    ) -> Vec<f64> {
        let size = matches.size(column);
        let amounts = self.root.tr_mul(&(&self.explained - matches.absorbed.column(column) * size));
        let expected = |regime: usize| {
            let [before, after] = [false, true].map(|it| self.effects(regime, it) * &amounts);
            [before, after + signatures[regime].column(column) * size]
        };
        let expected = (0..signatures.len()).map(expected).collect_vec();
        let periods = self.residuals.periods[self.window.periods.clone()].iter();
        let running = periods.scan(0.0, |sum, period| {
            let [before, after] =
                expected[period.regime].each_ref().map(|it| it.metric_distance(&period.whitened));
            let until_now = *sum;
            *sum += period.weight * (after * after - before * before) / 2.0;
            Some(until_now)
        });
        running.collect()
    }
}

fn cells(residuals: &Residuals, (periods, is_after): (Range<usize>, bool)) -> Vec<Cell> {
    let mut sums = vec![(0.0, DVector::zeros(residuals.scales.len())); residuals.regimes.len()];
    for period in &residuals.periods[periods] {
        sums[period.regime].0 += period.weight;
        sums[period.regime].1.axpy(period.weight, &period.whitened, 1.0);
    }
    let cell = |(regime, (weight, sum)): (usize, (f64, DVector<f64>))| {
        (weight > 0.0).then(|| Cell {
            regime,
            is_after,
            root_weight: weight.sqrt(),
            mean: sum / weight,
        })
    };
    sums.into_iter().enumerate().filter_map(cell).collect()
}

fn data<'a>(cells: impl Iterator<Item = &'a Cell>) -> DVector<f64> {
    cells
        .flat_map(|cell| cell.mean.iter().map(|value| value * cell.root_weight))
        .collect_vec()
        .into()
}

impl Matches {
    /// The amount of a signature that fits best.
    pub fn size(&self, column: usize) -> f64 {
        self.products[column] / self.squares[column]
    }

    /// By how much that lowers the sum of squares.
    pub fn gain(&self, column: usize) -> f64 {
        self.products[column] * self.size(column)
    }

    fn overlaps(&self, column: usize) -> DVector<f64> {
        self.stacked.tr_mul(&self.stacked.column(column))
            - self.absorbed.tr_mul(&self.absorbed.column(column))
    }

    /// The size and the gain of each signature, if any amount of the one in `column` is there too.
    pub fn beside(&self, column: usize) -> Vec<(f64, f64)> {
        /// Signatures that differ by less than this share are one.
        const DISTINCT: f64 = 1e-6;
        let overlaps = self.overlaps(column);
        let beside = |other: usize| {
            let product = self.products[other] - overlaps[other] * self.size(column);
            let square = self.squares[other] - overlaps[other].powi(2) / self.squares[column];
            match square > DISTINCT * self.squares[other] {
                true => (product / square, product * product / square),
                false => (0.0, 0.0),
            }
        };
        (0..overlaps.len()).map(beside).collect()
    }

    /// The gain if each of the last `gauges` signatures may have any amount.
    pub fn gain_of_any_change(&self, gauges: usize) -> f64 {
        let first = self.products.len() - gauges;
        let [stacked, absorbed] =
            [&self.stacked, &self.absorbed].map(|it| it.columns(first, gauges));
        let mut overlaps = stacked.tr_mul(&stacked) - absorbed.tr_mul(&absorbed);
        overlaps.set_diagonal(&self.squares.rows(first, gauges));
        let products = self.products.rows(first, gauges).into_owned();
        overlaps.cholesky().map_or(f64::INFINITY, |factor| factor.solve(&products).dot(&products))
    }
}
