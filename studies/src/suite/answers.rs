//! A solver's diagnoses, as users hand them in.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use cosym_core::{Source, files};
use itertools::Itertools;
use serde_json::{Map, Value};

use super::{Instance, Manifest};
use crate::json;

/// The answer to one case.
pub(super) struct Answer {
    /// Its line in the file of answers.
    pub file_line: usize,
    /// The components that it blames, each once, unless the solver gave up.
    pub diagnosis: Option<Vec<String>>,
}

/// The answers to one instance.
#[derive(Default)]
pub(super) struct Answers {
    /// By the number of their case, from 1.
    pub by_case: HashMap<usize, Answer>,
    /// An answer that names no case follows the one before.
    latest: usize,
    /// The lines of observations that each case has.
    observations: usize,
}

/// The answers to each of the manifest's instances, by its name.
pub(super) fn read<'a>(
    source: &Source,
    manifest: &'a Manifest,
) -> Result<HashMap<&'a str, Answers>> {
    let unanswered =
        |it: &Instance| Answers { observations: it.observations(), ..Answers::default() };
    let mut all: HashMap<_, _> =
        manifest.instances.iter().map(|it| (it.name.as_str(), unanswered(it))).collect();
    for (file_line, fields) in json::objects(source)? {
        add(&mut all, manifest, file_line, &fields)
            .with_context(|| format!("{}:{file_line}", source.name()))?;
    }
    Ok(all)
}

fn add(
    all: &mut HashMap<&str, Answers>,
    manifest: &Manifest,
    file_line: usize,
    fields: &Map<String, Value>,
) -> Result<()> {
    let given = fields.get("circuit").map(text).unwrap_or_default();
    let circuit = if all.contains_key(&*given) { &given } else { files::stem(given.as_ref()) };
    let answers = all.get_mut(circuit).with_context(|| {
        let example = &manifest.instances[0].name;
        format!("\"circuit\" must name an instance of the suite, such as {example}")
    })?;
    let cases = manifest.settings.recipe.cases;
    let given = |key: &str| fields.get(key).filter(|value| !value.is_null());
    let (key, each) =
        if given("case").is_some() { ("case", 1) } else { ("line", answers.observations) };
    let number = given(key).map_or(Some(answers.latest * each + 1), whole_number);
    let number = number.filter(|number| (1..=cases * each).contains(number));
    let number = number.with_context(|| format!("\"{key}\" must be from 1 to {}", cases * each))?;
    let case = number.div_ceil(each);
    ensure!(
        !answers.by_case.contains_key(&case),
        "{key} {number} of {circuit} has been answered already"
    );
    let diagnosis = match fields.get("diagnosis") {
        Some(Value::Null) => None,
        Some(Value::Array(names)) => Some(names.iter().map(text).sorted().dedup().collect()),
        _ => bail!("\"diagnosis\" must be a list of components, or null for no answer"),
    };
    answers.latest = case;
    answers.by_case.insert(case, Answer { file_line, diagnosis });
    Ok(())
}

/// A name may be written as a number.
fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// pandas writes 2 as 2.0, and answers made from a CSV file have "2".
fn whole_number(value: &Value) -> Option<usize> {
    let number: f64 = text(value).trim().parse().ok()?;
    (number.fract() == 0.0).then_some(number as usize)
}
