//! Random draws and look-ups in tables, as formulas call them.

use cosym_core::Rng;
use cosym_core::expression::{Type, Word};
use cosym_core::rewriting::{Family, Function, Named, Table};
use itertools::Itertools;
use rand::RngExt;
use rand_distr::{Binomial, Poisson, StandardNormal};

use super::delay::Sampler;
use crate::plan::{Plan, Routine};
use crate::store::fraction;
use crate::store::interval::Interval;

fn word(value_type: Type, value: f64) -> Word {
    if value_type == Type::Int { (value as i64).into() } else { value.into() }
}

/// The value of a call, or why it has none.
pub fn call(plan: &Plan, number: u32, arguments: &[Word], rng: &mut Rng) -> Result<Word, String> {
    let Routine { function, result, outcomes } = &plan.routines[number as usize];
    match *function {
        Function::LookUp(table) => look_up(&plan.model.tables[table], arguments),
        Function::Empirical(_) => {
            let target = fraction(rng) * outcomes[outcomes.len() - 1].1;
            let place = outcomes.partition_point(|&(_, reached)| reached <= target);
            Ok(word(*result, outcomes[place.min(outcomes.len() - 1)].0))
        }
        Function::Coin => Ok((fraction(rng) < arguments[0].as_float()).into()),
        Function::Poisson => match arguments[0].as_float() {
            0.0 => Ok(0.into()),
            mean => match Poisson::new(mean) {
                Ok(poisson) => Ok((rng.sample::<f64, _>(poisson) as i64).into()),
                Err(_) => Err(format!("poisson({mean}) needs a finite mean that is not negative")),
            },
        },
        Function::Binomial => {
            let (n, p) = (arguments[0].as_int(), arguments[1].as_float());
            let binomial = n.try_into().ok().and_then(|n| Binomial::new(n, p).ok());
            let drawn = binomial.map(|binomial| (rng.sample(binomial) as i64).into());
            drawn.ok_or_else(|| format!("binomial({n}, {p}) needs n >= 0 and 0 <= p <= 1"))
        }
        Function::Draw(family) => {
            let values = [arguments[0], arguments[arguments.len() - 1]].map(Word::as_float);
            draw(family, &values[..arguments.len()], rng).map(Word::from)
        }
    }
}

/// Unlike a delay, a draw may be negative.
fn draw(family: Family, values: &[f64], rng: &mut Rng) -> Result<f64, String> {
    let (drawn, needs) = match (family, values) {
        (Family::Uniform, &[low, high]) => {
            ((low <= high).then(|| low + (high - low) * fraction(rng)), "low <= high")
        }
        (Family::Normal, &[mean, sd]) => {
            ((sd >= 0.0).then(|| mean + sd * rng.sample::<f64, _>(StandardNormal)), "sd >= 0")
        }
        _ => {
            (Sampler::new(family, values).ok().map(|sampler| sampler.draw(rng)), "positive values")
        }
    };
    let fault = || {
        format!(
            "{}({}) needs {needs}, and nothing infinite",
            family.name(),
            values.iter().join(", ")
        )
    };
    drawn.filter(|value| value.is_finite()).ok_or_else(fault)
}

fn look_up(Named { name, value: table }: &Named<Table>, indices: &[Word]) -> Result<Word, String> {
    let mut place = 0;
    for (index, &width) in indices.iter().map(|index| index.as_int()).zip(&table.shape) {
        if !(0..width as i64).contains(&index) {
            return Err(format!(
                "the table `{name}` has no index {index}; it has 0 to {}",
                width - 1
            ));
        }
        place = place * width + index as usize;
    }
    Ok(word(table.value_type, table.values[place]))
}

/// Bounds on the value of a call, from bounds on its arguments.
pub fn bounds(plan: &Plan, number: u32, indices: &[Interval]) -> Interval {
    let Function::LookUp(table) = plan.routines[number as usize].function else {
        return Interval::WHOLE;
    };
    let Table { shape, values, .. } = &plan.model.tables[table].value;
    let found = within(values, shape, indices);
    if found == Interval::EMPTY { Interval::WHOLE } else { found }
}

fn within(values: &[f64], shape: &[usize], indices: &[Interval]) -> Interval {
    let Some((index, rest)) = indices.split_first() else { return Interval::point(values[0]) };
    let rows = values
        .chunks(values.len() / shape[0])
        .take((index.high + 1.0) as usize)
        .skip(index.low as usize);
    rows.map(|row| within(row, &shape[1..], rest)).fold(Interval::EMPTY, Interval::hull)
}
