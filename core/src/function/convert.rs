//! Rust's types as the arguments and results of script functions.

use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Object, ObjectType, ScriptValue, Table};
use crate::{BayesNet, Document, Options, Plant, System, Topology};

/// An argument of a script function.
pub trait FromScript: Sized {
    /// What the reference calls the type.
    const TYPE: &'static str;
    /// Whether a script may leave it out.
    const IS_OPTIONAL: bool = false;

    /// Converts, or says what was expected.
    fn from_script(value: ScriptValue) -> Result<Self>;
}

/// A result of a script function.
pub trait IntoScript {
    /// What the reference calls the type.
    const TYPE: &'static str;

    /// Converts.
    fn into_script(self) -> Result<ScriptValue>;
}

/// Plain data, which scripts see as maps, arrays, numbers and strings. It crosses by serde.
#[derive(Default)]
pub struct Data<T>(pub T);

impl<T: DeserializeOwned> Data<T> {
    /// Reads it from JSON. An error names the field.
    pub fn from_json(json: Value) -> Result<Data<T>> {
        Ok(Data(serde_path_to_error::deserialize(json)?))
    }
}

/// Implements both traits from a pair of conversions.
macro_rules! converted {
    ($([$($generics:tt)*] $type:ty => $name:expr, $from:expr, $into:expr;)*) => {$(
        impl<$($generics)*> FromScript for $type {
            const TYPE: &'static str = $name;

            fn from_script(value: ScriptValue) -> Result<Self> {
                $from(value)
            }
        }

        impl<$($generics)*> IntoScript for $type {
            const TYPE: &'static str = $name;

            fn into_script(self) -> Result<ScriptValue> {
                Ok($into(self))
            }
        }
    )*};
}

fn plain<T: DeserializeOwned>(value: ScriptValue, wanted: &str) -> Result<T> {
    let converted =
        if let ScriptValue::Data(json) = &value { T::deserialize(json).ok() } else { None };
    converted.ok_or_else(|| value.mismatch(wanted))
}

fn data(json: impl Into<Value>) -> ScriptValue {
    ScriptValue::Data(json.into())
}

fn model(value: ScriptValue) -> Result<Document> {
    if let ScriptValue::Model(model) = value { Ok(model) } else { Err(value.mismatch("Model")) }
}

fn table(value: ScriptValue) -> Result<Table> {
    if let ScriptValue::Table(table) = value { Ok(table) } else { Err(value.mismatch("a table")) }
}

fn object<T: ObjectType>(value: ScriptValue) -> Result<Arc<T>> {
    if let ScriptValue::Object(object) = value {
        object.open()
    } else {
        Err(value.mismatch(T::NAME))
    }
}

converted! {
    [] ScriptValue => "any", Ok, std::convert::identity;
    [] () => "()", |it| plain(it, "()"), data;
    [] bool => "bool", |it| plain(it, "bool"), data;
    [] i64 => "int", |it| plain(it, "int"), data;
    [] usize => "int", |it| plain(it, "an int of 0 or more"), data;
    [] f64 => "float", |it| plain(it, "a number"), data;
    [] String => "string", |it| plain(it, "string"), data;
    [] Options => "map", |it| plain(it, "map"), |it: Options| data(it.0);
    [] Table => "Block", table, ScriptValue::Table;
    [] Document => "Model", model, ScriptValue::Model;
    [] Arc<Topology> => "Model", |it| Ok(model(it)?.topology()), |it| ScriptValue::Model(Document::Topology(it));
    [] Arc<System> => "Model", |it| model(it)?.system(), |it| ScriptValue::Model(Document::System(it));
    [] Arc<BayesNet> => "Model", |it| model(it)?.network(), |it| ScriptValue::Model(Document::Network(it));
    [] Arc<Plant> => "Model", |it| model(it)?.plant(), |it| ScriptValue::Model(Document::Plant(it));
    [T: ObjectType] Arc<T> => T::NAME, object, |it| ScriptValue::Object(Object::new(it));
}

impl<T: DeserializeOwned> FromScript for Data<T> {
    const TYPE: &'static str = "data";

    fn from_script(value: ScriptValue) -> Result<Self> {
        let ScriptValue::Data(json) = value else { return Err(value.mismatch("plain data")) };
        Data::from_json(json)
    }
}

impl<T: Serialize> IntoScript for Data<T> {
    const TYPE: &'static str = "data";

    fn into_script(self) -> Result<ScriptValue> {
        Ok(data(serde_json::to_value(self.0)?))
    }
}

impl<T: FromScript> FromScript for Option<T> {
    const TYPE: &'static str = T::TYPE;
    const IS_OPTIONAL: bool = true;

    fn from_script(value: ScriptValue) -> Result<Self> {
        (!matches!(value, ScriptValue::Data(Value::Null))).then(|| value.convert()).transpose()
    }
}

impl<T: IntoScript> IntoScript for Option<T> {
    const TYPE: &'static str = T::TYPE;

    fn into_script(self) -> Result<ScriptValue> {
        self.map_or(Ok(ScriptValue::default()), T::into_script)
    }
}

impl<T: FromScript> FromScript for Vec<T> {
    const TYPE: &'static str = "array";

    fn from_script(value: ScriptValue) -> Result<Self> {
        match value {
            ScriptValue::Array(items) => items.into_iter().map(T::from_script).collect(),
            ScriptValue::Data(Value::Array(items)) => {
                items.into_iter().map(|item| data(item).convert()).collect()
            }
            other => Err(other.mismatch("an array")),
        }
    }
}

impl<T: IntoScript> IntoScript for Vec<T> {
    const TYPE: &'static str = "array";

    fn into_script(self) -> Result<ScriptValue> {
        Ok(ScriptValue::Array(self.into_iter().map(T::into_script).collect::<Result<_>>()?))
    }
}
