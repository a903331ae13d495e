//! A learned rate: a product of the factors that the data call for.
//!
//! Factors are added one by one, while one raises the likelihood by more than its numbers cost under
//! the Bayesian information criterion. A table may then gain an axis or a slope, as the terms of
//! Friedman's adaptive regression splines gain a variable.

use itertools::Itertools;

use super::factor::{Axis, Curve, Factor, Form, Variable};
use super::sample::Sample;

const MOST_STEPS: usize = 7;
/// Factors are chosen on about so many rows, and then fitted to all.
const CHOOSING_ROWS: usize = 16_000;
/// So many of the forms that were worth most are tried again after one has been added.
const RUNNERS_UP: usize = 12;
/// So many of the variables that say most alone are also tried together.
const MOST_JOINED: usize = 4;
/// A factor costs time in every event. So it must add this much to the logarithm of the likelihood for
/// each firing, as one does that moves the rate by 2%.
const LEAST_GAIN: f64 = 0.0002;
const MOST_AXES: usize = 3;
const MOST_CELLS: usize = 2000;
/// The highest degree of a polynomial in one variable, in two, and in each cell of a table.
const DEGREES: [i32; 3] = [4, 3, 2];
const MOST_LINEAR_VARIABLES: usize = 3;
/// The criterion takes no more firings than this into account.
const MOST_PRICED_FIRINGS: f64 = 3000.0;
/// How often all factors are fitted again after one is added.
const REFITS: usize = 3;

/// What a rate may depend on.
#[derive(Clone, Debug, Default)]
pub struct Offer {
    /// Sets of axes that may be a table's.
    pub tables: Vec<Vec<Axis>>,
    /// Axes that may be a table's only alone.
    pub lone_axes: Vec<Axis>,
    pub variables: Vec<Variable>,
}

/// The curves that some variables can have together.
fn curves_of(variables: Vec<Variable>) -> Vec<Form> {
    let is_positive = variables.iter().all(|variable| variable.range[0] >= 0.0);
    let linear = [-1, 1].into_iter().filter(|_| is_positive).map(Curve::Linear);
    let degrees = 1..=DEGREES[..2].get(variables.len() - 1).copied().unwrap_or(0);
    let curves = linear.chain(degrees.map(|degree| Curve::polynomial(&variables, degree)));
    let form = |curve| Form { axes: Vec::new(), variables: variables.clone(), curve };
    curves.dedup().map(form).collect()
}

impl Offer {
    fn first_forms(&self) -> Vec<Form> {
        let tables = self.tables.iter().cloned().chain(self.lone_axes.iter().map(|&it| vec![it]));
        let curves = self.variables.iter().flat_map(|&variable| curves_of(vec![variable]));
        tables.map(Form::table).chain(curves).collect()
    }

    /// The forms that have all that a table has, and more.
    fn wider_forms(&self, form: &Form) -> Vec<Form> {
        if form.axes.is_empty() || form.axes.iter().any(|axis| self.lone_axes.contains(axis)) {
            return Vec::new();
        }
        let with_axes = self.tables.iter().map(|more| {
            let axes = form.axes.iter().chain(more).copied().unique_by(|axis| axis.feature);
            Form { axes: axes.sorted_by_key(|axis| axis.is_ordered).collect(), ..form.clone() }
        });
        let unused = self.variables.iter().filter(|it| !form.features().contains(&it.feature));
        let with_slopes = unused.cartesian_product(1..=DEGREES[2]).map(|(&more, degree)| {
            let variables = [&form.variables[..], &[more]].concat();
            Form { curve: Curve::polynomial(&variables, degree), variables, ..form.clone() }
        });
        let fits = |wider: &Form| {
            wider.axes.len() <= MOST_AXES
                && wider.variables.len() <= 2
                && wider.cells() <= MOST_CELLS
                && wider.features().count() > form.features().count()
        };
        with_axes.chain(with_slopes).filter(fits).collect()
    }
}

/// Whether `wider` can take the place of `form`.
fn covers(wider: &Form, form: &Form) -> bool {
    let has_curve = match (&wider.curve, &form.curve) {
        _ if form.variables.is_empty() => true,
        (Curve::Polynomial(ours), Curve::Polynomial(theirs)) => {
            wider.variables == form.variables && theirs.iter().all(|term| ours.contains(term))
        }
        _ => wider == form,
    };
    has_curve && form.axes.iter().all(|axis| wider.axes.contains(axis))
}

/// The rate of a match, over the part of it that is known.
#[derive(Clone, Debug)]
pub struct Law {
    pub constant: f64,
    pub factors: Vec<Factor>,
}

impl Law {
    pub fn fit(sample: &Sample, offer: &Offer) -> Law {
        if sample.rows().len() <= CHOOSING_ROWS {
            return Law::choose(sample, offer);
        }
        let chosen = Law::choose(&sample.thinned(CHOOSING_ROWS), offer).factors.into_iter();
        let factors = chosen.map(|factor| Factor::new(factor.form, sample)).collect();
        let mut law = Law { constant: 1.0, factors };
        law.normalise(sample);
        law.refit(sample);
        law
    }

    fn choose(sample: &Sample, offer: &Offer) -> Law {
        let mut law = Law { constant: 1.0, factors: Vec::new() };
        law.normalise(sample);
        let new =
            |forms: Vec<Form>| forms.into_iter().map(|it| Factor::new(it, sample)).collect_vec();
        let mut open = law.ranked(new(offer.first_forms()), sample);
        let telling = open.iter().flat_map(|(_, factor)| factor.form.variables.iter().copied());
        let telling = telling.unique_by(|it| it.feature).take(MOST_JOINED).collect_vec();
        let sets =
            (2..=MOST_LINEAR_VARIABLES).flat_map(|size| telling.iter().copied().combinations(size));
        let mut fresh = sets.flat_map(curves_of).collect_vec();
        for _ in 0..MOST_STEPS {
            let earlier = open.into_iter().map(|(_, factor)| factor);
            open = law.ranked(earlier.chain(new(fresh)).collect(), sample);
            if open.first().is_none_or(|(worth, _)| *worth <= 0.0) {
                break;
            }
            let (_, factor) = open.remove(0);
            // The forms of one strong feature must not crowd out a weaker feature.
            let mut kinds = Vec::new();
            let is_kept = |(place, (_, it)): &(usize, (f64, Factor))| {
                let kind = it.form.features().collect_vec();
                let is_first = kind.len() == 1 && !kinds.contains(&kind);
                kinds.push(kind);
                *place < RUNNERS_UP || is_first
            };
            open = open.into_iter().enumerate().filter(is_kept).map(|(_, it)| it).collect();
            fresh = offer.wider_forms(&factor.form);
            law.factors.retain(|own| !covers(&factor.form, &own.form));
            law.factors.insert(0, factor);
            law.refit(sample);
        }
        law
    }

    /// Those `factors` that it lacks, each with what it would be worth to add, the most first.
    fn ranked(&self, mut factors: Vec<Factor>, sample: &Sample) -> Vec<(f64, Factor)> {
        let (expected, firings) = (self.expected(sample, None), sample.total_firings());
        let price = firings.clamp(1.0, MOST_PRICED_FIRINGS).ln().max(2.0) / 2.0;
        factors.retain(|factor| !self.factors.iter().any(|own| covers(&own.form, &factor.form)));
        let with_worth = factors.into_iter().map(|mut factor| {
            factor.fit(&expected);
            let replaced = self.factors.iter().filter(|own| covers(&factor.form, &own.form));
            let freed: usize = replaced.map(|own| own.size.saturating_sub(1)).sum();
            let numbers = factor.size.saturating_sub(freed + 1).max(1) as f64;
            (factor.gain - price * numbers - LEAST_GAIN * firings, factor)
        });
        let sound = with_worth.filter(|(worth, _)| worth.is_finite());
        sound.sorted_by(|a, b| b.0.total_cmp(&a.0)).collect()
    }

    fn refit(&mut self, sample: &Sample) {
        for number in (0..self.factors.len()).cycle().take(REFITS * self.factors.len()) {
            let expected = self.expected(sample, Some(number));
            self.factors[number].fit(&expected);
        }
        self.normalise(sample);
    }

    /// The firings that it predicts for each row, without one of the factors.
    fn expected(&self, sample: &Sample, without: Option<usize>) -> Vec<f64> {
        let mut expected = sample.exposure.iter().map(|it| it * self.constant).collect_vec();
        for (_, factor) in self.factors.iter().enumerate().filter(|(it, _)| Some(*it) != without) {
            expected.iter_mut().enumerate().for_each(|(row, it)| *it *= factor.value_at(row));
        }
        expected
    }

    /// Has it predict as many firings as there were.
    fn normalise(&mut self, sample: &Sample) {
        let ratio = sample.total_firings() / self.expected(sample, None).iter().sum::<f64>();
        self.constant *= if ratio.is_finite() { ratio } else { 0.0 };
    }

    pub fn features(&self) -> impl Iterator<Item = usize> {
        self.factors.iter().flat_map(|factor| factor.form.features())
    }

    /// Its value where the features have these values, if it is made of flat tables.
    pub fn tabled(&self, value: impl Fn(usize) -> f64) -> f64 {
        let cells = self.factors.iter().map(|it| it.cells[it.form.cell(&value)].multiplier);
        self.constant * cells.product::<f64>()
    }
}

#[cfg(test)]
mod tests {
    use cosym_core::Seed;
    use cosym_core::rewriting::ProbeRecord;
    use rand::RngExt;
    use rand_distr::Poisson;

    use super::*;

    #[test]
    fn a_saturating_rate_and_a_state_that_never_fires_are_found_among_idle_features() {
        let (rng, mut record) = (&mut Seed(1).rng(), ProbeRecord::default());
        let rate = |kind: f64, load: f64| [0.0, 3.0, 9.0][kind as usize] / (1.0 + load / 20.0);
        for _ in 0..20_000 {
            let [kind, load, noise] = [3, 200, 50].map(|end| f64::from(rng.random_range(0..end)));
            record.surveyed.extend([1.0, 1.0, kind, load, noise]);
            let firings = Poisson::new(rate(kind, load)).map_or(0.0, |it| rng.sample(it));
            (0..firings as usize).for_each(|_| record.at_firings.extend([1.0, kind, load, noise]));
        }
        let mut sample = Sample::new(3);
        sample.add_run(&record, 1.0, 1.0);
        let variable = |feature, most| Variable {
            feature,
            shift: Some(1.0),
            range: [0.0, most],
            distinct: 50,
        };
        let offer = Offer {
            tables: vec![vec![Axis { feature: 0, size: 3, is_ordered: false }]],
            variables: vec![variable(1, 199.0), variable(2, 49.0)],
            ..Offer::default()
        };

        let law = Law::fit(&sample, &offer);

        assert_eq!(law.features().sorted().collect_vec(), [0, 1]);
        assert!(law.factors.iter().any(|factor| factor.form.curve == Curve::Linear(-1)));
        for (row, expected) in law.expected(&sample, None).into_iter().enumerate() {
            let truth = sample.exposure[row] * rate(sample.value(row, 0), sample.value(row, 1));
            assert!((expected - truth).abs() <= 0.06 * truth, "{expected} for {truth}");
        }
    }
}
