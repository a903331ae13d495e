//! The values that script functions take and give.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use super::FromScript;
use crate::Document;

/// An argument or a result.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ScriptValue {
    /// Maps, arrays, numbers, strings and bools; `()` is null.
    Data(Value),
    /// A topology, a system, a Bayesian network or a plant.
    Model(Document),
    /// A table, to print, write or put in a report.
    Table(Table),
    /// Something that scripts hold without looking inside.
    Object(Object),
    /// An array that holds more than data.
    Array(Vec<ScriptValue>),
    /// A map that holds more than data.
    Map(BTreeMap<String, ScriptValue>),
}

/// Rows of cells under the titles of their columns.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Table {
    /// The titles.
    pub columns: Vec<String>,
    /// Each has a cell for each column.
    pub rows: Vec<Vec<Value>>,
}

/// A type that scripts can hold, as an `Arc` of it. It is serialised only when it leaves its plugin's
/// shared library or its process.
pub trait ObjectType: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// What the reference calls it. No other type may have this name.
    const NAME: &'static str;

    /// What `print` shows.
    fn describe(&self) -> String;
}

/// A value of some [`ObjectType`].
#[derive(Clone, Serialize, Deserialize)]
pub struct Object {
    /// Its [`ObjectType::NAME`].
    #[serde(rename = "type")]
    pub type_name: String,
    /// What `print` shows.
    pub about: String,
    contents: Contents,
}

#[derive(Clone, Deserialize)]
#[serde(from = "Value")]
struct Contents {
    value: Arc<dyn Any + Send + Sync>,
    to_json: fn(&dyn Any) -> Option<serde_json::Result<Value>>,
}

impl Contents {
    fn new<T: Serialize + Send + Sync + 'static>(value: Arc<T>) -> Contents {
        Contents { value, to_json: |value| value.downcast_ref::<T>().map(serde_json::to_value) }
    }
}

impl From<Value> for Contents {
    fn from(json: Value) -> Contents {
        Contents::new(Arc::new(json))
    }
}

impl Serialize for Contents {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let json = (self.to_json)(&*self.value).transpose();
        json.map_err(serde::ser::Error::custom)?.serialize(serializer)
    }
}

impl Object {
    /// Wraps a value.
    pub fn new<T: ObjectType>(value: Arc<T>) -> Object {
        let (type_name, about) = (T::NAME.to_owned(), value.describe());
        Object { type_name, about, contents: Contents::new(value) }
    }

    /// The value that it wraps.
    pub fn open<T: ObjectType>(self) -> Result<Arc<T>> {
        ensure!(self.type_name == T::NAME, "expected {}, not {}", T::NAME, self.type_name);
        self.contents.value.downcast().or_else(|value| {
            let json = value.downcast_ref::<Value>().context("two types have this name")?;
            Ok(Arc::new(T::deserialize(json)?))
        })
    }
}

impl Default for ScriptValue {
    fn default() -> ScriptValue {
        ScriptValue::Data(Value::Null)
    }
}

impl ScriptValue {
    /// It as a `T`.
    pub fn convert<T: FromScript>(self) -> Result<T> {
        T::from_script(self)
    }

    /// Checks what its type does not guarantee, for a value that comes from outside.
    pub fn validate(&self) -> Result<()> {
        match self {
            ScriptValue::Model(model) => model.validate(),
            ScriptValue::Table(Table { columns, rows }) => {
                ensure!(
                    rows.iter().all(|row| row.len() == columns.len()),
                    "a row of its table does not fit the columns"
                );
                Ok(())
            }
            ScriptValue::Array(items) => items.iter().try_for_each(ScriptValue::validate),
            ScriptValue::Map(map) => map.values().try_for_each(ScriptValue::validate),
            ScriptValue::Data(_) | ScriptValue::Object(_) => Ok(()),
        }
    }

    /// The error for a value that is not the `wanted` type.
    pub fn mismatch(&self, wanted: &str) -> anyhow::Error {
        let found = match self {
            ScriptValue::Data(Value::Null) => "()",
            ScriptValue::Data(Value::Bool(_)) => "bool",
            ScriptValue::Data(Value::Number(number)) if number.is_f64() => "float",
            ScriptValue::Data(Value::Number(_)) => "int",
            ScriptValue::Data(Value::String(_)) => "string",
            ScriptValue::Data(Value::Array(_)) | ScriptValue::Array(_) => "array",
            ScriptValue::Data(Value::Object(_)) | ScriptValue::Map(_) => "map",
            ScriptValue::Model(_) => "Model",
            ScriptValue::Table(_) => "Block",
            ScriptValue::Object(object) => &object.type_name,
        };
        anyhow::anyhow!("expected {wanted}, not {found}")
    }
}
