//! Observations of a system as users write them: JSON, with wires and values by name.

use anyhow::{Context, Result, ensure};
use cosym_core::diagnosis::Observation;
use cosym_core::library::Signal;
use cosym_core::{Library, Source, System, files, suggest};
use itertools::Itertools;
use serde_json::{Map, Value};

use crate::json;

/// One object of an observation file.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// The line on which it starts, from 1.
    pub line: usize,
    /// What tells it from the others: its line or, if the file has several on one line, its place.
    pub number: usize,
    /// All that it holds: `inputs`, `outputs`, and anything else, such as `injected`.
    pub fields: Map<String, Value>,
    /// What it says was seen.
    pub observation: Observation,
}

/// Reads the maps `inputs` and `outputs`, from wire names to values. Either may name any wire.
///
/// A value is the name of one of the signal's values or its number; `null` is a wire not seen.
pub fn from_fields(system: &System, fields: &Map<String, Value>) -> Result<Observation> {
    let mut seen = Vec::new();
    for key in ["inputs", "outputs"] {
        let wires = fields.get(key).and_then(Value::as_object).with_context(|| {
            format!("an observation needs `{key}`, a map from wires to their values")
        })?;
        for (name, value) in wires.iter().filter(|(_, value)| !value.is_null()) {
            let node = system.names.find(name);
            let node = node.with_context(|| suggest::unknown("wire", name, system.names.iter()))?;
            let value = signal(&system.library, value).with_context(|| {
                let (names, last) = (&system.library.signal, system.library.signal.len() - 1);
                let names = names.iter().map(|name| format!("\"{name}\"")).join(", ");
                format!("wire `{name}` cannot be {value}: its values are {names}, or 0 to {last}")
            })?;
            seen.push((node, value));
        }
    }
    seen.sort_unstable();
    seen.dedup();
    let observation = Observation(seen);
    observation.validate(system)?;
    Ok(observation)
}

/// The maps `inputs` and `outputs`, with values as numbers.
pub fn to_fields(observation: &Observation, system: &System) -> Map<String, Value> {
    let side = |of_components: bool| {
        let seen =
            observation.0.iter().filter(|(n, _)| system.component(*n).is_some() == of_components);
        Value::Object(seen.map(|&(n, value)| (system.names[n].to_owned(), value.into())).collect())
    };
    Map::from_iter([("inputs".to_owned(), side(false)), ("outputs".to_owned(), side(true))])
}

/// A JSON number always counts from 0, as in a library's expressions, whatever the values' names.
fn signal(library: &Library, value: &Value) -> Option<Signal> {
    let names = &library.signal;
    let index = match value {
        Value::String(text) => (names.iter().position(|name| name == text))
            .or_else(|| names.iter().position(|name| name.eq_ignore_ascii_case(text)))
            .or_else(|| text.parse().ok()),
        Value::Bool(value) => (names.iter().position(|name| *name == value.to_string()))
            .or((names.len() == 2).then_some(usize::from(*value))),
        number => number.as_f64().filter(|x| x.fract() == 0.0 && *x >= 0.0).map(|x| x as usize),
    };
    index.filter(|&index| index < names.len()).map(|index| index as Signal)
}

/// Reads observations of `system` from JSON lines. Lines whose `circuit` names another are skipped.
pub fn read_observations(source: &Source, system: &System) -> Result<Vec<Record>> {
    let (mut records, mut others) = (Vec::new(), Vec::new());
    let objects = json::objects(source)?;
    let share_lines = objects.iter().tuple_windows().any(|(a, b)| a.0 == b.0);
    for (place, (line, fields)) in (1..).zip(objects) {
        let number = if share_lines { place } else { line };
        match fields.get("circuit").and_then(Value::as_str) {
            Some(circuit) if !is_called(system, circuit) => others.push(circuit.to_owned()),
            _ => {
                let observation = from_fields(system, &fields)
                    .map_err(|error| source.error_on_line(line, error.to_string()))?;
                records.push(Record { line, number, fields, observation });
            }
        }
    }
    let file = source.name();
    ensure!(!records.is_empty() || !others.is_empty(), "{file} holds no observations");
    ensure!(
        !records.is_empty(),
        "{file} has no observation of `{}`: its lines have the `circuit` {}",
        system.name,
        others.iter().unique().take(20).join(", ")
    );
    Ok(records)
}

/// Whether `circuit` is the system's name, or the path of a file with that name.
fn is_called(system: &System, circuit: &str) -> bool {
    // In `s420.1` the dot starts no extension.
    let has_extension = files::extension(circuit.as_ref()).starts_with(char::is_alphabetic);
    circuit.eq_ignore_ascii_case(&system.name)
        || has_extension && files::stem(circuit.as_ref()).eq_ignore_ascii_case(&system.name)
}
