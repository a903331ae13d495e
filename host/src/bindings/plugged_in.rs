//! The script functions of plugins, which know nothing of Rhai.

use std::sync::Arc;

use anyhow::{Result, bail};
use cosym_core::function::{self, Object, ScriptValue, Signature};
use cosym_core::{Document, FunctionSet};
use rhai::Dynamic;

use super::{Call, FromScript, Runnable, script_types, to_script};
use crate::report::Block;
use crate::script::stream;

script_types!(Object => "Object": |object| object.about.clone());

pub fn functions(set: &Arc<dyn FunctionSet>) -> Vec<(Signature, Runnable)> {
    let function = |signature: Signature| {
        let (set, name) = (set.clone(), signature.name.clone());
        let body = move |call: &Call<'_>, values: Vec<Dynamic>| {
            let arguments = values.into_iter().map(for_plugin).collect::<Result<_>>()?;
            let call = function::Call { job: call.job, seeds: &stream::next };
            from_plugin(set.call(&name, arguments, &call)?)
        };
        (signature, Arc::new(body) as Runnable)
    };
    set.signatures().iter().cloned().map(function).collect()
}

fn is_data(value: &Dynamic) -> bool {
    let in_array = value.as_array_ref().map(|items| items.iter().all(is_data));
    let in_map = || value.as_map_ref().map(|map| map.values().all(is_data));
    in_array.or_else(|_| in_map()).unwrap_or(!value.is_variant())
}

fn for_plugin(value: Dynamic) -> Result<ScriptValue> {
    let value = value.flatten();
    if is_data(&value) {
        return Ok(ScriptValue::Data(serde_json::to_value(value)?));
    }
    if value.is_map() {
        let entry = |(key, value): (rhai::Identifier, _)| Ok((key.to_string(), for_plugin(value)?));
        return rhai::Map::from_script(value)?
            .into_iter()
            .map(entry)
            .collect::<Result<_>>()
            .map(ScriptValue::Map);
    }
    if value.is::<Document>() {
        return Ok(ScriptValue::Model(value.cast()));
    }
    if value.is::<Object>() {
        return Ok(ScriptValue::Object(value.cast()));
    }
    if let Some(Block::Table(table)) = value.read_lock::<Block>().as_deref() {
        return Ok(ScriptValue::Table(table.clone().into()));
    }
    let is_sequence = value.is_array() || value.type_name().contains("Range");
    if !is_sequence {
        bail!("a plugin's function takes data, models, tables and the objects of plugins");
    }
    Vec::from_script(value)?
        .into_iter()
        .map(for_plugin)
        .collect::<Result<_>>()
        .map(ScriptValue::Array)
}

fn from_plugin(value: ScriptValue) -> Result<Dynamic> {
    Ok(match value {
        ScriptValue::Data(json) => to_script(&json)?,
        ScriptValue::Model(model) => Dynamic::from(model),
        ScriptValue::Table(table) => Dynamic::from(Block::Table(table.into())),
        ScriptValue::Object(object) => Dynamic::from(object),
        ScriptValue::Array(items) => {
            Dynamic::from_array(items.into_iter().map(from_plugin).collect::<Result<_>>()?)
        }
        ScriptValue::Map(map) => {
            let entry = |(key, value): (String, _)| Ok((key.into(), from_plugin(value)?));
            Dynamic::from_map(map.into_iter().map(entry).collect::<Result<_>>()?)
        }
    })
}
