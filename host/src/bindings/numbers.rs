//! Random numbers and simple statistics.

use anyhow::{Context, ensure};
use cosym_studies::summary::Summary;
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use rhai::Dynamic;

use super::{Data, script_functions};
use crate::report;

script_functions!(
    /// A random number from 0 up to 1.
    fn random(call: &Call) -> Result<f64> {
        Ok(call.seed().rng().random())
    }

    /// A random integer from 0 up to, but not including, `end`.
    fn random_below(call: &Call, end: i64) -> Result<i64> {
        ensure!(end > 0, "there is no integer from 0 below {end}");
        Ok(call.seed().rng().random_range(0..end))
    }

    /// One of `items`, at random.
    fn choose(call: &Call, items: Vec<Dynamic>) -> Result<Dynamic> {
        items.choose(&mut call.seed().rng()).cloned().context("there is nothing to choose from")
    }

    /// `items` in a random order.
    fn shuffled(call: &Call, items: Vec<Dynamic>) -> Result<Vec<Dynamic>> {
        let mut items = items;
        items.shuffle(&mut call.seed().rng());
        Ok(items)
    }

    /// `count` evenly spaced numbers from `first` to `last`.
    fn spaced(_: &Call, first: f64, last: f64, count: usize) -> Result<Vec<f64>> {
        ensure!(count >= 2, "`count` must be at least 2");
        cosym_core::limits::TASKS.check(count, "numbers")?;
        Ok((0..count)
            .map(|step| first + (last - first) * step as f64 / (count - 1) as f64)
            .collect())
    }

    /// The `count`, `mean` and `sd` of an array of numbers. Any `()` is left out.
    fn summary(_: &Call, values: Vec<Option<f64>>) -> Result<Data<Summary>> {
        Ok(Data(Summary::of(values.iter().flatten().copied())))
    }

    /// A number as text for people, with `digits` significant digits: by default 4.
    fn rounded(_: &Call, number: f64, digits: Option<usize>) -> Result<String> {
        Ok(report::rounded(number, digits.unwrap_or(report::DIGITS)))
    }
);
