//! One factor of a learned rate, and its fit by maximum likelihood while the others stay as they are.
//!
//! Firings are Poisson counts whose mean is the exposure times the factors. So a match that was
//! disabled, or outlasted its run, counts for just as long as it waited.

use foldhash::HashMap;
use itertools::Itertools;
use nalgebra::{DMatrix, DVector};

use super::sample::Sample;

/// Rows whose numbers fall in the same of so many steps are fitted as one: for a single curve in one
/// variable, and for any other form.
const STEPS: [f64; 2] = [127.0, 23.0];
/// With fewer firings, the value of a cell leans on that of the cell before it.
const FEWEST_FIRINGS: f64 = 3.0;
/// How many expected firings that lean counts for.
const LEAN: f64 = 0.5;
/// No cell's value is more than this, however seldom a survey met it.
const MOST_MULTIPLIER: f64 = 1e6;
/// An ordered cell that no survey met is taken to be too narrow to measure, unless it has this share of
/// the firings: then its matches fire at once.
const INSTANT_SHARE: f64 = 0.02;
/// A cell has slopes only with so many firings for each.
const FIRINGS_PER_SLOPE: f64 = 10.0;
/// The inverse of the prior variance of a slope, and of any other coefficient.
const SLOPE_PRECISION: f64 = 0.25;
const WEAK_PRECISION: f64 = 0.005;
const MOST_ITERATIONS: usize = 40;
const LONGEST_STEP: f64 = 2.0;
/// The fit ends when the logarithm of the likelihood rises by less.
const LEAST_RISE: f64 = 1e-3;

/// A feature that indexes a table. Values past the end count as the last.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axis {
    pub feature: usize,
    pub size: usize,
    /// Whether neighbouring cells are likely to be alike.
    pub is_ordered: bool,
}

/// A feature that a rate follows smoothly.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Variable {
    pub feature: usize,
    /// If its logarithm is taken: what is added first.
    pub shift: Option<f64>,
    /// The least and the most that were met.
    pub range: [f64; 2],
    /// How many different values were met.
    pub distinct: usize,
}

impl Variable {
    fn scaled(&self, value: f64) -> f64 {
        self.shift.map_or(value, |shift| (value + shift).ln())
    }

    /// The middle of its range and half the width, after any logarithm.
    pub fn centre_and_radius(&self) -> [f64; 2] {
        let [low, high] = self.range.map(|end| self.scaled(end));
        [low.midpoint(high), (high - low) / 2.0]
    }

    /// From -1 to 1 over its range.
    fn standard(&self, value: f64) -> f64 {
        let [centre, radius] = self.centre_and_radius();
        (self.scaled(value) - centre) / radius
    }
}

/// How a factor follows its variables.
#[derive(Clone, Debug, PartialEq)]
pub enum Curve {
    /// The exponential of a polynomial in the standard values. Each term has a power for each variable.
    Polynomial(Vec<Vec<i32>>),
    /// `(1 + a x + b y + …)` to this power. With -1 it is Michaelis and Menten's law.
    Linear(i32),
}

impl Curve {
    pub const FLAT: Curve = Curve::Polynomial(Vec::new());

    /// All terms up to `degree` that the values which were met can tell apart.
    pub fn polynomial(variables: &[Variable], degree: i32) -> Curve {
        let powers = variables.iter().map(|it| 0..=degree.min(it.distinct as i32 - 1));
        let terms = powers.multi_cartesian_product();
        Curve::Polynomial(terms.filter(|term| (1..=degree).contains(&term.iter().sum())).collect())
    }
}

/// A table of curves.
#[derive(Clone, Debug, PartialEq)]
pub struct Form {
    pub axes: Vec<Axis>,
    pub variables: Vec<Variable>,
    pub curve: Curve,
}

impl Form {
    pub fn table(axes: Vec<Axis>) -> Form {
        Form { axes, variables: Vec::new(), curve: Curve::FLAT }
    }

    pub fn cells(&self) -> usize {
        self.axes.iter().map(|axis| axis.size).product()
    }

    pub fn cell(&self, value: impl Fn(usize) -> f64) -> usize {
        let index = |axis: &Axis| (value(axis.feature) as usize).min(axis.size - 1);
        self.axes.iter().fold(0, |cell, axis| cell * axis.size + index(axis))
    }

    pub fn features(&self) -> impl Iterator<Item = usize> {
        let of_axes = self.axes.iter().map(|axis| axis.feature);
        of_axes.chain(self.variables.iter().map(|variable| variable.feature))
    }

    /// How many coefficients a cell has beside its multiplier.
    pub fn slopes(&self) -> usize {
        match &self.curve {
            Curve::Polynomial(terms) => terms.len(),
            Curve::Linear(_) => self.variables.len(),
        }
    }

    /// What the slopes multiply, for these values of the variables.
    fn inputs(&self, values: &[f64]) -> Vec<f64> {
        let each = || self.variables.iter().zip(values);
        let term = |powers: &Vec<i32>| {
            each()
                .zip(powers)
                .map(|((it, &value), &power)| it.standard(value).powi(power))
                .product()
        };
        match &self.curve {
            Curve::Polynomial(terms) => terms.iter().map(term).collect(),
            Curve::Linear(_) => each().map(|(it, value)| value / it.range[1]).collect(),
        }
    }

    /// The logarithm of the curve. Its derivative by each slope goes to `gradient`.
    fn logarithm(&self, slopes: &[f64], inputs: &[f64], gradient: &mut [f64]) -> f64 {
        let Curve::Linear(power) = self.curve else {
            gradient.copy_from_slice(inputs);
            return slopes.iter().zip(inputs).map(|(slope, input)| slope * input).sum();
        };
        for ((part, slope), input) in gradient.iter_mut().zip(slopes).zip(inputs) {
            *part = slope.exp() * input;
        }
        let sum = 1.0 + gradient.iter().sum::<f64>();
        gradient.iter_mut().for_each(|part| *part *= f64::from(power) / sum);
        f64::from(power) * sum.ln()
    }
}

/// The values of one cell of a factor.
#[derive(Clone, Debug, Default)]
pub struct Cell {
    pub multiplier: f64,
    /// For a linear curve, the logarithm of each term at the most that was met.
    pub slopes: Vec<f64>,
}

/// Rows that a factor cannot tell apart.
#[derive(Clone, Debug, Default)]
struct Group {
    inputs: Vec<f64>,
    firings: f64,
    /// The firings that the other factors predict.
    expected: f64,
    /// The factor's value.
    value: f64,
}

/// A form with its values.
#[derive(Clone, Debug)]
pub struct Factor {
    pub form: Form,
    pub cells: Vec<Cell>,
    /// What it adds to the logarithm of the likelihood.
    pub gain: f64,
    /// How many of its numbers the data decide.
    pub size: usize,
    /// By cell.
    groups: Vec<Vec<Group>>,
    /// For each row of the sample, its cell and its group there.
    places: Vec<[u32; 2]>,
}

impl Factor {
    /// The factor before any fit.
    pub fn new(form: Form, sample: &Sample) -> Factor {
        let (mut groups, mut known) = (vec![Vec::new(); form.cells()], HashMap::default());
        let steps = STEPS[usize::from(form.features().count() > 1)];
        let scales = form.variables.iter().map(|it| (it, it.centre_and_radius())).collect_vec();
        let mut place = |row: usize| {
            let value = |feature| sample.value(row, feature);
            let step = |(it, [centre, radius]): &(&Variable, [f64; 2])| {
                (((it.scaled(value(it.feature)) - centre) / radius + 1.0) * steps / 2.0) as u8
            };
            let cell = form.cell(value);
            let key = scales.iter().fold(cell as u64, |key, it| key << 8 | u64::from(step(it)));
            let own: &mut Vec<Group> = &mut groups[cell];
            let place = *known.entry(key).or_insert(own.len());
            if place == own.len() {
                own.push(Group { inputs: vec![0.0; form.variables.len()], ..Group::default() });
            }
            // For now, the inputs are the weighted sums of the values, and `expected` the weight.
            let (group, weight) = (&mut own[place], sample.exposure[row].max(f64::EPSILON));
            for (sum, variable) in group.inputs.iter_mut().zip(&form.variables) {
                *sum += weight * value(variable.feature);
            }
            group.expected += weight;
            group.firings += sample.firings[row];
            [cell as u32, place as u32]
        };
        let places = sample.rows().map(&mut place).collect();
        for group in groups.iter_mut().flatten() {
            let means = group.inputs.iter().map(|sum| sum / group.expected).collect_vec();
            (group.inputs, group.value) = (form.inputs(&means), 1.0);
        }
        Factor { form, cells: Vec::new(), gain: 0.0, size: 0, groups, places }
    }

    pub fn value_at(&self, row: usize) -> f64 {
        let [cell, group] = self.places[row];
        self.groups[cell as usize][group as usize].value
    }

    /// Fits it to what is left, where the other factors predict `expected` firings in each row.
    pub fn fit(&mut self, expected: &[f64]) {
        self.groups.iter_mut().flatten().for_each(|group| group.expected = 0.0);
        for (&[cell, group], expected) in self.places.iter().zip(expected) {
            self.groups[cell as usize][group as usize].expected += expected;
        }
        let run = self.form.axes.last().filter(|axis| axis.is_ordered).map_or(1, |axis| axis.size);
        let all_firings: f64 = self.groups.iter().flatten().map(|group| group.firings).sum();
        (self.cells, self.gain, self.size) = (Vec::new(), 0.0, 0);
        for (number, groups) in self.groups.iter_mut().enumerate() {
            let firings: f64 = groups.iter().map(|group| group.firings).sum();
            let mut slopes = vec![0.0; self.form.slopes()];
            if !slopes.is_empty() && firings >= FIRINGS_PER_SLOPE * slopes.len() as f64 {
                slopes = fit_slopes(&self.form, groups, firings);
                self.size += slopes.len();
            }
            let mut gradient = slopes.clone();
            for group in groups.iter_mut() {
                group.value = self.form.logarithm(&slopes, &group.inputs, &mut gradient).exp();
            }
            let expected: f64 = groups.iter().map(|group| group.expected * group.value).sum();
            let before = if number % run == 0 { 1.0 } else { self.cells[number - 1].multiplier };
            let multiplier = match firings {
                _ if run > 1 && expected == 0.0 && firings < INSTANT_SHARE * all_firings => before,
                FEWEST_FIRINGS.. => (firings / expected).min(MOST_MULTIPLIER),
                0.0 if expected >= FEWEST_FIRINGS => 0.0,
                _ => (firings + LEAN * before) / (expected + LEAN),
            };
            for group in groups.iter_mut() {
                group.value *= multiplier;
                self.gain += group.expected * (1.0 - group.value);
                if group.firings > 0.0 {
                    self.gain += group.firings * group.value.ln();
                }
            }
            self.size += usize::from(firings + expected > LEAN);
            self.cells.push(Cell { multiplier, slopes });
        }
    }
}

/// The slopes of one cell, by Fisher's scoring. The multiplier is always the best for the slopes, so
/// what is left is the likelihood of where the firings fell.
fn fit_slopes(form: &Form, groups: &[Group], firings: f64) -> Vec<f64> {
    let count = form.slopes();
    let precision =
        if matches!(form.curve, Curve::Linear(_)) { WEAK_PRECISION } else { SLOPE_PRECISION };
    let assess = |slopes: &DVector<f64>| {
        let (mut gradient, mut height, mut total) = (DVector::zeros(count), 0.0, 0.0);
        let [mut seen, mut mean] = [gradient.clone(), gradient.clone()];
        let mut products = DMatrix::zeros(count, count);
        for group in groups.iter().filter(|group| group.expected > 0.0) {
            let logarithm =
                form.logarithm(slopes.as_slice(), &group.inputs, gradient.as_mut_slice());
            let expected = group.expected * logarithm.exp();
            (height, total) = (height + group.firings * logarithm, total + expected);
            seen.axpy(group.firings, &gradient, 1.0);
            mean.axpy(expected, &gradient, 1.0);
            products.ger(expected, &gradient, &gradient, 1.0);
        }
        let unseen = groups.iter().filter(|it| it.expected == 0.0).map(|it| it.firings);
        let firings = firings - unseen.sum::<f64>();
        mean /= total;
        let information = (products / total - &mean * mean.transpose()) * firings
            + DMatrix::identity(count, count) * precision;
        let step = information.lu().solve(&(seen - mean * firings - slopes * precision));
        (height - firings * total.ln() - precision * slopes.norm_squared() / 2.0, step)
    };
    let mut slopes = DVector::zeros(count);
    let (mut height, mut step) = assess(&slopes);
    for _ in 0..MOST_ITERATIONS {
        let Some(whole) = step.filter(|step| step.iter().all(|it| it.is_finite())) else { break };
        let taken = &whole / (whole.amax() / LONGEST_STEP).max(1.0);
        let (higher, next) = assess(&(&slopes + &taken));
        if (higher - height).abs() < LEAST_RISE {
            break;
        } else if higher > height {
            (slopes, height, step) = (slopes + taken, higher, next);
        } else {
            step = Some(taken / 2.0);
        }
    }
    slopes.as_slice().to_vec()
}
