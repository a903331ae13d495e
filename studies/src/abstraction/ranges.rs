//! The values of parameters at which an abstraction is trained and validated.

use std::str::FromStr;

use anyhow::{Context, Error, Result, ensure};
use cosym_core::rewriting::{Ending, Literal, Model, Named, Request, Step, TIME, find};
use cosym_core::{Seed, suggest};
use itertools::Itertools;
use serde::Deserialize;

use super::Laboratory;
use super::waits::six_digits;
use crate::summary::{DIGITS, rounded};

/// Each further parameter more than doubles the points that share the runs.
const MOST_VARIED: usize = 4;
/// A population is too large if fewer runs than the first are affordable. It is then divided, until
/// as many as the second are.
const AFFORDABLE_RUNS: [f64; 2] = [16.0, 160.0];
const SHRINKING: i64 = 4;
const LEAST_POPULATION: i64 = 8;

/// The values that a parameter is varied over. Its text is `name=low:high`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Range {
    /// The parameter.
    pub name: String,
    /// Its least and its most.
    pub ends: [f64; 2],
}

impl FromStr for Range {
    type Err = Error;

    fn from_str(text: &str) -> Result<Range> {
        let read = || {
            let (name, (low, high)) = text
                .split_once('=')
                .and_then(|(name, ends)| Some((name, ends.split_once(':')?)))?;
            let [low, high] =
                [low, high].map(|end| end.trim().parse().ok().filter(|it: &f64| it.is_finite()));
            Some(Range { name: name.trim().to_owned(), ends: [low?, high?] })
        };
        let range =
            read().with_context(|| format!("expected name=low:high to vary, not `{text}`"))?;
        ensure!(
            range.ends[0] < range.ends[1],
            "in `{text}`, the low end must be below the high one"
        );
        Ok(range)
    }
}

impl TryFrom<String> for Range {
    type Error = Error;

    fn try_from(text: String) -> Result<Range> {
        text.parse()
    }
}

impl Range {
    /// The value at `place`, from -1 to 1. Places are even in the logarithm, if there is one.
    fn at(&self, place: f64, model: &Model) -> f64 {
        let ([low, high], share) = (self.ends, (place + 1.0) / 2.0);
        let value =
            if low > 0.0 { low * (high / low).powf(share) } else { low + (high - low) * share };
        let is_whole = matches!(find(&model.parameters, &self.name), Some(Literal::Int(_)))
            && self.ends.iter().all(|end| end.fract() == 0.0);
        match place {
            -1.0 => low,
            1.0 => high,
            _ if is_whole => value.round(),
            _ => six_digits(value),
        }
    }
}

/// A value for each parameter that is varied.
pub type Setting = Vec<Named<f64>>;

/// The model with these values.
pub(super) fn model_at(model: &Model, setting: &Setting) -> Result<Model> {
    let mut model = model.clone();
    setting.iter().try_for_each(|it| model.set(&it.name, Literal::Float(it.value)))?;
    Ok(model)
}

/// Such as `beta = 0.1, N = 40`.
pub(super) fn in_words(setting: &Setting) -> String {
    setting.iter().map(|it| format!("{} = {}", it.name, rounded(it.value, DIGITS))).join(", ")
}

/// The model's own values, as far as they are in range; the corners, and those of a box of half the
/// size; the middle of each face, and the centre. For one parameter, that is five even steps.
pub(super) fn settings(model: &Model, ranges: &[Range]) -> Result<Vec<Setting>> {
    ensure!(ranges.len() <= MOST_VARIED, "at most {MOST_VARIED} parameters can be varied");
    ensure!(ranges.iter().map(|it| &it.name).all_unique(), "a parameter is varied twice");
    let own = |range: &Range| {
        let (name, known) = (&range.name, model.parameters.iter().map(|it| &it.name));
        let value = find(&model.parameters, name)
            .with_context(|| suggest::unknown("parameter", name, known))?;
        let value = value
            .number()
            .with_context(|| format!("`{name}` is no number, so it cannot be varied"))?;
        Ok(Named::new(name, value.clamp(range.ends[0], range.ends[1])))
    };
    let own: Setting = ranges.iter().map(own).collect::<Result<_>>()?;
    let places = ranges.iter().map(|_| [-1.0, -0.5, 0.0, 0.5, 1.0_f64]).multi_cartesian_product();
    let is_chosen = |place: &Vec<f64>| {
        let mut sizes = place.iter().map(|it| it.abs());
        sizes.clone().all_equal() || sizes.clone().sum::<f64>() == 1.0 && sizes.contains(&1.0)
    };
    let setting = |place: Vec<f64>| {
        ranges
            .iter()
            .zip(place)
            .map(|(range, at)| Named::new(&range.name, range.at(at, model)))
            .collect()
    };
    let all = [own].into_iter().chain(places.filter(is_chosen).map(setting));
    Ok(all.unique_by(in_words).collect())
}

/// Records in an abstract model the time, and the range of each parameter of these concrete ones.
pub(super) fn record_validated(model: &mut Model, concrete: &[&Model], until: f64) {
    let range = |parameter: &Named<Literal>| {
        let values =
            concrete.iter().filter_map(|it| find(&it.parameters, &parameter.name)?.number());
        Some(Named::new(&parameter.name, values.minmax().into_option()?.into()))
    };
    model.validated = model.parameters.iter().filter_map(range).collect();
    if find(&model.parameters, TIME).is_none() {
        model.validated.push(Named::new(TIME, [0.0, until]));
    }
}

/// The largest whole-number parameter that says how many kept nodes the start makes.
fn population(model: &Model, hidden: &[String]) -> Option<Named<i64>> {
    let times = model.steps().filter_map(|step| match step {
        Step::Rewrite { rewrite, times, .. } => times
            .as_ref()
            .filter(|_| rewrite.create.nodes.iter().any(|it| !hidden.contains(&it.node_type))),
        Step::Import(_) => None,
    });
    let read = super::learning::parameters_in(model, times).into_iter();
    let whole = read.filter_map(|name| match find(&model.parameters, &name)? {
        &Literal::Int(size) if find(&model.derived, &name).is_none() => {
            Some(Named::new(name, size))
        }
        _ => None,
    });
    whole.max_by_key(|it| it.value)
}

/// If a few runs would take more than `events`: the smaller populations to train on, from one that is
/// affordable down to half of it.
pub(super) fn smaller_population(
    laboratory: &Laboratory,
    model: &Model,
    hidden: &[String],
    events: f64,
    seed: Seed,
) -> Result<Option<Range>> {
    let Some(Named { name, value: full }) = population(model, hidden) else { return Ok(None) };
    let affords = |size: i64, runs: f64| {
        let request =
            Request { events: Some((events / runs) as u64 + 1), ..laboratory.request.clone() };
        let model = model_at(model, &vec![Named::new(&name, size as f64)])?;
        let run = laboratory.measure(&model, &request, 1, seed, "a first run")?;
        anyhow::Ok(run.outcomes.iter().all(|outcome| outcome.ending != Ending::Events))
    };
    let mut size = full;
    while size / SHRINKING >= LEAST_POPULATION
        && laboratory.request.start.is_none()
        && !affords(size, AFFORDABLE_RUNS[usize::from(size < full)])?
    {
        size /= SHRINKING;
    }
    Ok((size < full).then(|| Range { name, ends: [size / 2, size].map(|end| end as f64) }))
}
