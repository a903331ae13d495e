//! Values on their way between scripts and Rust.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use cosym_core::function::{Data, Object};
use cosym_core::{BayesNet, Document, Options, Plant, System, Topology};
use rhai::{Dynamic, FnPtr};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// An argument of a script function.
pub trait FromScript: Sized {
    /// What the reference calls the type.
    const TYPE: &'static str;
    const IS_OPTIONAL: bool = false;

    fn from_script(value: Dynamic) -> Result<Self>;
}

/// A result of a script function.
pub trait IntoScript {
    /// What the reference calls the type.
    const TYPE: &'static str;

    fn into_script(self) -> Result<Dynamic>;
}

pub fn to_script(data: &impl Serialize) -> Result<Dynamic> {
    Ok(rhai::serde::to_dynamic(data)?)
}

/// The value as a `T`, which messages call `wanted`.
pub fn cast<T: Clone + 'static>(value: Dynamic, wanted: &str) -> Result<T> {
    value.try_cast_result().map_err(|value| {
        let object = value.read_lock::<Object>().map(|object| object.type_name.clone());
        let found = match object.as_deref().unwrap_or(value.type_name()) {
            "i64" => "int",
            "f64" => "float",
            "cosym_core::document::Document" => "Model",
            path => path.trim_end_matches('>').rsplit("::").next().unwrap_or(path),
        };
        anyhow!("expected {wanted}, not {found}")
    })
}

/// Lets values of these types cross as they are, under the given names.
macro_rules! opaque {
    ($($type:ty => $name:literal),* $(,)?) => {$(
        impl $crate::bindings::FromScript for $type {
            const TYPE: &'static str = $name;

            fn from_script(value: rhai::Dynamic) -> anyhow::Result<Self> {
                $crate::bindings::convert::cast(value, $name)
            }
        }

        impl $crate::bindings::IntoScript for $type {
            const TYPE: &'static str = $name;

            fn into_script(self) -> anyhow::Result<rhai::Dynamic> {
                Ok(rhai::Dynamic::from(self))
            }
        }
    )*};
}
pub(crate) use opaque;

/// Declares types that scripts hold without looking inside, and a function `register_types` for
/// [`super::TYPES`]. Each is `Type => "Name": how it prints`, and must be cheap to clone.
macro_rules! script_types {
    ($($type:ty => $name:literal: $show:expr),* $(,)?) => {
        $crate::bindings::convert::opaque!($($type => $name),*);

        pub fn register_types(engine: &mut rhai::Engine) {$(
            engine.register_type_with_name::<$type>($name);
            let show: fn(&$type) -> String = $show;
            for function in ["to_string", "to_debug", "print", "debug"] {
                engine.register_fn(function, move |value: &mut $type| show(value));
            }
        )*}
    };
}
pub(crate) use script_types;

opaque!(() => "()", bool => "bool", i64 => "int", String => "string", FnPtr => "function", rhai::Map => "map");

/// Implements both traits from a pair of conversions.
macro_rules! converted {
    ($type:ty => $name:literal, $from:expr, $into:expr) => {
        impl FromScript for $type {
            const TYPE: &'static str = $name;

            fn from_script(value: Dynamic) -> Result<Self> {
                $from(value)
            }
        }

        impl IntoScript for $type {
            const TYPE: &'static str = $name;

            fn into_script(self) -> Result<Dynamic> {
                $into(self)
            }
        }
    };
}

converted!(Dynamic => "any", Ok, Ok);
converted!(
    f64 => "float",
    |value: Dynamic| value.as_int().map_or_else(|_| cast(value, "a number"), |int| Ok(int as f64)),
    |number| Ok(Dynamic::from_float(number))
);
converted!(
    usize => "int",
    |value| i64::from_script(value).and_then(|int| int.try_into().map_err(|_| anyhow!("expected 0 or more, not {int}"))),
    |count| Ok(Dynamic::from_int(count as i64))
);
converted!(
    Options => "map",
    |value| Data::from_script(value).map(|Data(options)| options),
    |options| to_script(&options)
);
converted!(
    Arc<Topology> => "Model",
    |value| Document::from_script(value).map(|document| document.topology()),
    |topology| Document::Topology(topology).into_script()
);
converted!(
    Arc<System> => "Model",
    |value| Document::from_script(value)?.system(),
    |system| Document::System(system).into_script()
);
converted!(
    Arc<BayesNet> => "Model",
    |value| Document::from_script(value)?.network(),
    |network| Document::Network(network).into_script()
);
converted!(
    Arc<Plant> => "Model",
    |value| Document::from_script(value)?.plant(),
    |plant| Document::Plant(plant).into_script()
);

impl<T: DeserializeOwned> FromScript for Data<T> {
    const TYPE: &'static str = "data";

    /// By way of JSON, whose numbers convert freely: Rhai's own would refuse `3` for a float.
    fn from_script(value: Dynamic) -> Result<Self> {
        Data::from_json(serde_json::to_value(value)?)
    }
}

impl<T: Serialize> IntoScript for Data<T> {
    const TYPE: &'static str = "data";

    fn into_script(self) -> Result<Dynamic> {
        to_script(&self.0)
    }
}

impl<T: FromScript> FromScript for Option<T> {
    const TYPE: &'static str = T::TYPE;
    const IS_OPTIONAL: bool = true;

    fn from_script(value: Dynamic) -> Result<Self> {
        (!value.is_unit()).then(|| T::from_script(value)).transpose()
    }
}

impl<T: IntoScript> IntoScript for Option<T> {
    const TYPE: &'static str = T::TYPE;

    fn into_script(self) -> Result<Dynamic> {
        self.map_or(Ok(Dynamic::UNIT), T::into_script)
    }
}

/// A range counts as the array of its numbers.
impl<T: FromScript> FromScript for Vec<T> {
    const TYPE: &'static str = "array";

    fn from_script(value: Dynamic) -> Result<Self> {
        let inclusive = value
            .read_lock::<std::ops::RangeInclusive<i64>>()
            .map(|r| *r.start()..r.end().saturating_add(1));
        let range = inclusive.or_else(|| Some(value.read_lock::<std::ops::Range<i64>>()?.clone()));
        let items: rhai::Array = match range {
            Some(range) => {
                cosym_core::limits::TASKS.check(range.size_hint().0, "numbers in a range")?;
                range.map(Dynamic::from_int).collect()
            }
            None => cast(value, "an array")?,
        };
        items.into_iter().map(|item| T::from_script(item.flatten())).collect()
    }
}

impl<T: IntoScript> IntoScript for Vec<T> {
    const TYPE: &'static str = "array";

    fn into_script(self) -> Result<Dynamic> {
        Ok(Dynamic::from_array(self.into_iter().map(T::into_script).collect::<Result<_>>()?))
    }
}
