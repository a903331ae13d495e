//! A solver's diagnoses, as users hand them in.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use cosym_core::{Source, files};
use itertools::Itertools;
use serde_json::{Map, Value};

use super::Manifest;
use crate::json;

/// The answer to one observation.
pub(super) struct Answer {
    /// Its line in the file of answers.
    pub file_line: usize,
    /// The components that it blames, each once, unless the solver gave up.
    pub diagnosis: Option<Vec<String>>,
}

/// The answers to one instance.
#[derive(Default)]
pub(super) struct Answers {
    /// By the line of their observation.
    pub by_line: HashMap<usize, Answer>,
    /// An answer without a line follows the one before.
    latest: usize,
}

/// The answers to each of the manifest's instances, by its name.
pub(super) fn read<'a>(
    source: &Source,
    manifest: &'a Manifest,
) -> Result<HashMap<&'a str, Answers>> {
    let names = manifest.instances.iter().map(|instance| instance.name.as_str());
    let mut all: HashMap<_, _> = names.map(|name| (name, Answers::default())).collect();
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
    let line = match fields.get("line") {
        None | Some(Value::Null) => Some(answers.latest + 1),
        Some(line) => whole_number(line),
    };
    let line = line.filter(|line| (1..=cases).contains(line));
    let line = line.with_context(|| format!("\"line\" must be from 1 to {cases}"))?;
    ensure!(
        !answers.by_line.contains_key(&line),
        "line {line} of {circuit} has been answered already"
    );
    let diagnosis = match fields.get("diagnosis") {
        Some(Value::Null) => None,
        Some(Value::Array(names)) => Some(names.iter().map(text).sorted().dedup().collect()),
        _ => bail!("\"diagnosis\" must be a list of components, or null for no answer"),
    };
    answers.latest = line;
    answers.by_line.insert(line, Answer { file_line, diagnosis });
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
