//! Observations of a system as users write them: JSON, with wires and values by name.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use cosym_core::diagnosis::Observation;
use cosym_core::library::Signal;
use cosym_core::{Names, Source, System, files, suggest};
use itertools::Itertools;
use serde_json::{Map, Value};

use crate::json;

/// The wires of a netlist or a plant, by their numbers in an [`Observation`].
pub trait Wires {
    /// What the `circuit` of an observation calls their system, if that has a name.
    fn circuit(&self) -> Option<&str>;

    /// The name at each number.
    fn names(&self) -> &Names;

    /// The names of a wire's values. A number that is no wire has none.
    fn values(&self, wire: u32) -> &[String];

    /// Whether a wire is listed under `inputs`.
    fn is_input(&self, wire: u32) -> bool;

    /// The wire called `name`, or an error that suggests another.
    fn find(&self, name: &str) -> Result<u32> {
        let wire = self.names().find(name).filter(|&wire| !self.values(wire).is_empty());
        wire.with_context(|| {
            let known = (0..).zip(self.names().iter()).filter(|it| !self.values(it.0).is_empty());
            suggest::unknown("wire", name, known.map(|(_, name)| name))
        })
    }
}

impl Wires for System {
    fn circuit(&self) -> Option<&str> {
        Some(&self.name)
    }

    fn names(&self) -> &Names {
        self.nets()
    }

    fn values(&self, _: u32) -> &[String] {
        &self.library.signal
    }

    fn is_input(&self, wire: u32) -> bool {
        self.component(wire).is_none()
    }
}

impl<T: Wires> Wires for Arc<T> {
    fn circuit(&self) -> Option<&str> {
        T::circuit(self)
    }

    fn names(&self) -> &Names {
        T::names(self)
    }

    fn values(&self, wire: u32) -> &[String] {
        T::values(self, wire)
    }

    fn is_input(&self, wire: u32) -> bool {
        T::is_input(self, wire)
    }
}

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
pub fn from_fields(system: &dyn Wires, fields: &Map<String, Value>) -> Result<Observation> {
    let mut seen = Vec::new();
    for key in ["inputs", "outputs"] {
        let wires = fields.get(key).and_then(Value::as_object).with_context(|| {
            format!("an observation needs `{key}`, a map from wires to their values")
        })?;
        for (name, value) in wires.iter().filter(|(_, value)| !value.is_null()) {
            let node = system.find(name)?;
            let value = signal(system.values(node), value).with_context(|| {
                let (names, last) = (system.values(node), system.values(node).len() - 1);
                let names = names.iter().map(|name| format!("\"{name}\"")).join(", ");
                format!("wire `{name}` cannot be {value}: its values are {names}, or 0 to {last}")
            })?;
            seen.push((node, value));
        }
    }
    seen.sort_unstable();
    seen.dedup();
    if let Some(((node, _), _)) = seen.iter().tuple_windows().find(|(a, b)| a.0 == b.0) {
        bail!("wire `{}` is given two values", &system.names()[*node]);
    }
    Ok(Observation(seen))
}

/// The maps `inputs` and `outputs`, with values as numbers.
pub fn to_fields(observation: &Observation, system: &dyn Wires) -> Map<String, Value> {
    let side = |of_inputs: bool| {
        let seen = observation.0.iter().filter(|(n, _)| system.is_input(*n) == of_inputs);
        Value::Object(
            seen.map(|&(n, value)| (system.names()[n].to_owned(), value.into())).collect(),
        )
    };
    Map::from_iter([("inputs".to_owned(), side(true)), ("outputs".to_owned(), side(false))])
}

/// A JSON number always counts from 0, as in a library's expressions, whatever the values' names.
fn signal(names: &[String], value: &Value) -> Option<Signal> {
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
pub fn read_observations(source: &Source, system: &dyn Wires) -> Result<Vec<Record>> {
    let (mut records, mut others) = (Vec::new(), Vec::new());
    let objects = json::objects(source)?;
    let share_lines = objects.iter().tuple_windows().any(|(a, b)| a.0 == b.0);
    let circuits = objects.iter().filter_map(|(_, fields)| fields.get("circuit")?.as_str());
    let own = match (system.circuit(), circuits.unique().at_most_one()) {
        (Some(own), _) => own.to_owned(),
        (None, Ok(only)) => only.unwrap_or_default().to_owned(),
        (None, Err(_)) => {
            bail!("{} is of several circuits; say which `circuit` this plant is", source.name())
        }
    };
    for (place, (line, fields)) in (1..).zip(objects) {
        let number = if share_lines { place } else { line };
        match fields.get("circuit").and_then(Value::as_str) {
            Some(circuit) if !is_called(&own, circuit) => others.push(circuit.to_owned()),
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
        "{file} has no observation of `{own}`: its lines have the `circuit` {}",
        others.iter().unique().take(20).join(", ")
    );
    Ok(records)
}

/// Whether `circuit` is the system's name, or the path of a file with that name.
fn is_called(name: &str, circuit: &str) -> bool {
    // In `s420.1` the dot starts no extension.
    let has_extension = files::extension(circuit.as_ref()).starts_with(char::is_alphabetic);
    circuit.eq_ignore_ascii_case(name)
        || has_extension && files::stem(circuit.as_ref()).eq_ignore_ascii_case(name)
}
