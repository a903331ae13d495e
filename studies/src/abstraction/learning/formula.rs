//! Writes a learned rate as an expression, with its tables.

use cosym_core::expression::{Expr, Type, parse};
use cosym_core::rewriting::{Model, Named, Table, find};
use itertools::Itertools;

use super::factor::{Curve, Factor, Variable};
use super::features::{Feature, Kind};
use super::law::Law;
use crate::abstraction::projection::unused;

/// Where a number has to be positive, it counts as at least this share of the least that was met.
const FLOOR_SHARE: f64 = 0.01;

/// An expression that was put together here.
pub fn formula(text: &str) -> Expr {
    parse(text).unwrap_or_else(|error| panic!("`{text}` is no expression: {error}"))
}

/// A learned number without the digits that say nothing.
pub fn four_digits(value: f64) -> f64 {
    format!("{value:.3e}").parse().expect("a float reads back")
}

/// Adds a table under a name like `wanted`, and gives that name.
pub fn add_table(model: &mut Model, wanted: &str, shape: Vec<usize>, values: Vec<f64>) -> String {
    let wanted = wanted.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
    let lead = if wanted.starts_with(|it: char| it.is_ascii_digit()) { "_" } else { "" };
    let name = unused(&format!("{lead}{wanted}"), |name| {
        find(&model.tables, name).is_some() || find(&model.parameters, name).is_some()
    });
    let values = values.into_iter().map(four_digits).collect_vec();
    let is_whole = values.iter().all(|value| value.fract() == 0.0);
    let value_type = if is_whole { Type::Int } else { Type::Float };
    model.tables.push(Named::new(&name, Table { shape, values, value_type }));
    name
}

/// Writes the law of one rule or observable.
pub struct Writer<'a> {
    pub model: &'a mut Model,
    pub name: &'a str,
    pub features: &'a [Feature],
    pub until: f64,
}

impl Writer<'_> {
    /// `known` times the law. Its constant goes into its first table, so that this shows a quantity.
    pub fn product(&mut self, known: Option<&Expr>, law: &Law) -> Expr {
        let first = law.factors.iter().position(|factor| !factor.form.axes.is_empty());
        let flat = law.factors.iter().filter(|factor| factor.form.axes.is_empty());
        let constant = flat.fold(law.constant, |product, it| product * it.cells[0].multiplier);
        let mut text = known.iter().map(|it| format!("({it})")).collect_vec();
        text.extend(first.is_none().then(|| format!("{:?}", four_digits(constant))));
        for (number, factor) in law.factors.iter().enumerate() {
            if !factor.form.axes.is_empty() {
                let scale = if first == Some(number) { constant } else { 1.0 };
                text.push(self.by_cell(factor, "", |cell| scale * factor.cells[cell].multiplier));
            }
        }
        let mut text = text.join(" * ");
        for factor in law.factors.iter().filter(|factor| factor.form.slopes() > 0) {
            text += &self.curve(factor);
        }
        formula(&text)
    }

    /// A number for each cell of a factor: a look-up in a new table, or the number if there is only one.
    fn by_cell(&mut self, factor: &Factor, suffix: &str, value: impl Fn(usize) -> f64) -> String {
        let axes = &factor.form.axes;
        if axes.is_empty() {
            return format!("{:?}", four_digits(value(0)));
        }
        let labels = axes.iter().map(|axis| self.features[axis.feature].label()).join("_");
        let table = add_table(
            self.model,
            &format!("{}_by_{labels}{suffix}", self.name),
            axes.iter().map(|axis| axis.size).collect(),
            (0..factor.cells.len()).map(value).collect(),
        );
        let mut indices =
            axes.iter().map(|it| self.features[it.feature].index(it.size, self.until));
        format!("{table}[{}]", indices.join("]["))
    }

    /// The curve of a factor, with the sign that joins it to a product.
    fn curve(&mut self, factor: &Factor) -> String {
        let variables = &factor.form.variables;
        match &factor.form.curve {
            Curve::Linear(power) => {
                let mut terms = variables.iter().zip(&factor.cells[0].slopes).map(|(it, slope)| {
                    format!("{:?} * {}", four_digits(slope.exp() / it.range[1]), self.value(it))
                });
                format!(" {} (1 + {})", if *power < 0 { "/" } else { "*" }, terms.join(" + "))
            }
            Curve::Polynomial(terms) => {
                let mut sum = Vec::new();
                for (number, powers) in terms.iter().enumerate() {
                    // A power law goes on past the values that were met. All else stays as it is there.
                    let goes_on = powers.iter().sum::<i32>() == 1 && factor.form.axes.is_empty();
                    let suffix = format!("_slope_{}", number + 1);
                    let slope =
                        self.by_cell(factor, &suffix, |cell| factor.cells[cell].slopes[number]);
                    let powers = variables.iter().zip(powers).filter(|(_, power)| **power > 0);
                    let powers = powers.map(|(variable, &power)| match power {
                        1 => self.standard(variable, goes_on),
                        _ => format!("({}) ** {power}", self.standard(variable, false)),
                    });
                    sum.push([slope].into_iter().chain(powers).join(" * "));
                }
                format!(" * exp({})", sum.join(" + ").replace("+ -", "- "))
            }
        }
    }

    /// A variable that was never negative, and is kept from being so.
    fn value(&self, variable: &Variable) -> String {
        let Feature { read, kind, .. } = &self.features[variable.feature];
        match kind {
            Kind::Number => {
                format!("max({read}, {:?})", four_digits(FLOOR_SHARE * variable.range[0]))
            }
            _ => read.to_string(),
        }
    }

    /// A variable from -1 to 1 over the range that was met.
    fn standard(&self, variable: &Variable, goes_on: bool) -> String {
        let (read, [centre, radius]) =
            (&self.features[variable.feature].read, variable.centre_and_radius());
        let [low, high] = variable.range.map(four_digits);
        let value = match variable.shift {
            Some(_) if goes_on => self.value(variable),
            _ => format!("min(max({read}, {low:?}), {high:?})"),
        };
        let [middle, centre, radius] = [centre.exp(), centre, radius].map(four_digits);
        match variable.shift {
            None => format!("(({value} - {centre:?}) / {radius:?})"),
            Some(0.0) => format!("ln({value} / {middle:?}) / {radius:?}"),
            Some(shift) => format!("ln(({value} + {shift:?}) / {middle:?}) / {radius:?}"),
        }
    }
}
