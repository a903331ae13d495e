//! A parameter as a script declares it.

use anyhow::{Result, bail, ensure};
use cosym_core::Parameter;
use cosym_core::parameters::ParameterKind;
use serde::Deserialize;
use serde_json::Value;

/// The variable that holds the values of the parameters.
pub const ARGS: &str = "args";

/// A [`Parameter`], and how it appears on the command line.
#[derive(Clone, Debug)]
pub struct Declared {
    /// Its name, type and range.
    pub parameter: Parameter,
    /// It is an argument, and no flag.
    pub is_positional: bool,
    /// If it may be given many times, and its value is an array: the default.
    pub list: Option<Vec<Value>>,
    /// It names a file that the script may write.
    pub is_output: bool,
    /// It names a plugin of this kind, whose own parameters become flags.
    pub plugin: Option<String>,
}

/// The options of `flag` and `argument`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Details {
    kind: Option<ParameterKind>,
    min: Option<f64>,
    max: Option<f64>,
    choices: Vec<String>,
    fit: Option<[f64; 2]>,
    required: Option<bool>,
    list: bool,
    output: bool,
    plugin: Option<String>,
}

impl Declared {
    /// `default` gives the type, and is null for a parameter without one.
    pub(crate) fn new(
        name: &str,
        default: Value,
        help: &str,
        is_positional: bool,
        details: Details,
    ) -> Result<Declared> {
        let is_list = details.list || default.is_array();
        let defaults = match default {
            Value::Array(items) => items,
            Value::Null => Vec::new(),
            one => vec![one],
        };
        let kind = match defaults
            .iter()
            .find(|it| it.is_f64())
            .or(defaults.first())
            .unwrap_or(&Value::Null)
        {
            Value::Bool(_) => ParameterKind::Bool,
            Value::Number(number) if number.is_i64() => ParameterKind::Integer,
            Value::Number(_) => ParameterKind::Number,
            Value::String(_) | Value::Null => ParameterKind::Text,
            _ => bail!("a default must be a bool, a number, a string, an array of those, or ()"),
        };
        let Details { min, max, choices, fit, plugin, .. } = details;
        let optional = !details.required.unwrap_or(is_positional);
        let mut parameter = Parameter {
            min,
            max,
            choices,
            fit,
            optional,
            ..Parameter::new(name, details.kind.unwrap_or(kind), help)
        };
        let mut defaults: Vec<_> =
            defaults.iter().map(|it| parameter.check(it)).collect::<Result<_>>()?;
        parameter.default = defaults.pop_if(|_| !is_list);
        parameter.validate()?;
        ensure!(
            name != "out" || details.output,
            "`out` can only be declared as a file, with `output: true`"
        );
        Ok(Declared {
            parameter,
            is_positional,
            list: is_list.then_some(defaults),
            is_output: details.output,
            plugin,
        })
    }
}
