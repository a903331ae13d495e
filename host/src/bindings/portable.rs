//! A script's value in a form that can be stored, and read by another process.

use std::collections::BTreeMap;

use cosym_core::Document;
use cosym_core::function::Object;
use cosym_studies::fit::Profile;
use rhai::Dynamic;
use serde::ser::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::rewriting::Rules;
use crate::report::Block;

/// The result of a task, or any other value, as one that serialises.
pub struct Portable(pub Dynamic);

/// Rhai's own serialisation would turn a model into the name of its type.
#[derive(Serialize, Deserialize)]
enum Stored {
    Unit,
    Bool(bool),
    Int(i64),
    Float(f64),
    Char(char),
    Text(String),
    Array(Vec<Stored>),
    Map(BTreeMap<String, Stored>),
    Model(Document),
    Block(Block),
    Object(Object),
    Profile(Profile),
    Rules(Rules),
}

impl Stored {
    fn of(value: &Dynamic) -> Result<Stored, String> {
        if let Ok(items) = value.as_array_ref() {
            return items.iter().map(Stored::of).collect::<Result<_, _>>().map(Stored::Array);
        }
        if let Ok(map) = value.as_map_ref() {
            let entries = map.iter().map(|(key, value)| Ok((key.to_string(), Stored::of(value)?)));
            return entries.collect::<Result<_, _>>().map(Stored::Map);
        }
        (value.as_int().map(Stored::Int).or(value.as_float().map(Stored::Float)).ok())
            .or_else(|| {
                value.as_bool().map(Stored::Bool).or(value.as_char().map(Stored::Char)).ok()
            })
            .or_else(|| value.is_unit().then_some(Stored::Unit))
            .or_else(|| value.is_string().then(|| Stored::Text(value.to_string())))
            .or_else(|| Some(Stored::Model(value.read_lock::<Document>()?.clone())))
            .or_else(|| Some(Stored::Block(value.read_lock::<Block>()?.clone())))
            .or_else(|| Some(Stored::Object(value.read_lock::<Object>()?.clone())))
            .or_else(|| Some(Stored::Profile(value.read_lock::<Profile>()?.clone())))
            .or_else(|| Some(Stored::Rules(value.read_lock::<Rules>()?.clone())))
            .ok_or_else(|| {
                format!("it holds a {}; return data, models, tables or plots", value.type_name())
            })
    }

    fn into_value(self) -> Dynamic {
        match self {
            Stored::Unit => Dynamic::UNIT,
            Stored::Bool(value) => value.into(),
            Stored::Int(value) => value.into(),
            Stored::Float(value) => value.into(),
            Stored::Char(value) => value.into(),
            Stored::Text(value) => value.into(),
            Stored::Array(items) => {
                Dynamic::from_array(items.into_iter().map(Stored::into_value).collect())
            }
            Stored::Map(map) => Dynamic::from_map(
                map.into_iter().map(|(key, value)| (key.into(), value.into_value())).collect(),
            ),
            Stored::Model(model) => Dynamic::from(model),
            Stored::Object(object) => Dynamic::from(object),
            Stored::Block(block) => Dynamic::from(block),
            Stored::Profile(profile) => Dynamic::from(profile),
            Stored::Rules(rules) => Dynamic::from(rules),
        }
    }
}

impl Serialize for Portable {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Stored::of(&self.0).map_err(S::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Portable {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Portable, D::Error> {
        Ok(Portable(Stored::deserialize(deserializer)?.into_value()))
    }
}
