//! Declared parameters, and the checked values that a plugin or script gets for them.

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::suggest;

/// The kind of value that a parameter takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ParameterKind {
    /// True or false.
    Bool,
    /// A whole number.
    Integer,
    /// A finite number.
    Number,
    /// Any text, or one of [`Parameter::choices`].
    Text,
}

/// One parameter of a plugin or script. Flags, help and validation all come from this.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Parameter {
    /// In `snake_case`; the flag has hyphens instead.
    pub name: String,
    /// The kind of value.
    #[serde(rename = "type")]
    pub kind: ParameterKind,
    /// One line for `--help`.
    #[serde(default)]
    pub help: String,
    /// The value when none is given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default: Option<Value>,
    /// Whether it may be left out although it has no default.
    #[serde(default)]
    pub optional: bool,
    /// The least value allowed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min: Option<f64>,
    /// The greatest value allowed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max: Option<f64>,
    /// The texts allowed; any, if empty.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
    /// Marks a generator's parameter as one to fit, and gives the range to search.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fit: Option<[f64; 2]>,
}

impl Parameter {
    /// A required parameter.
    pub fn new(name: &str, kind: ParameterKind, help: &str) -> Parameter {
        Parameter {
            name: name.to_owned(),
            kind,
            help: help.to_owned(),
            default: None,
            optional: false,
            min: None,
            max: None,
            choices: Vec::new(),
            fit: None,
        }
    }

    /// A switch that is off by default.
    pub fn switch(name: &str, help: &str) -> Parameter {
        Parameter::new(name, ParameterKind::Bool, help).default(false)
    }

    /// A required whole number.
    pub fn integer(name: &str, help: &str) -> Parameter {
        Parameter::new(name, ParameterKind::Integer, help)
    }

    /// A required finite number.
    pub fn number(name: &str, help: &str) -> Parameter {
        Parameter::new(name, ParameterKind::Number, help)
    }

    /// A required text.
    pub fn text(name: &str, help: &str) -> Parameter {
        Parameter::new(name, ParameterKind::Text, help)
    }

    /// Gives it a default.
    pub fn default(self, value: impl Into<Value>) -> Parameter {
        Parameter { default: Some(value.into()), ..self }
    }

    /// Lets it be left out, with no default.
    pub fn optional(self) -> Parameter {
        Parameter { optional: true, ..self }
    }

    /// Sets the least value allowed.
    pub fn min(self, min: impl Into<f64>) -> Parameter {
        Parameter { min: Some(min.into()), ..self }
    }

    /// Sets the greatest value allowed.
    pub fn max(self, max: impl Into<f64>) -> Parameter {
        Parameter { max: Some(max.into()), ..self }
    }

    /// Allows only these texts.
    pub fn choices(self, choices: &[&str]) -> Parameter {
        Parameter { choices: choices.iter().map(|&choice| choice.to_owned()).collect(), ..self }
    }

    /// Marks it as a parameter to fit, between `low` and `high`.
    pub fn fit(self, low: f64, high: f64) -> Parameter {
        Parameter { fit: Some([low, high]), ..self }
    }

    /// Checks that its name can be a flag, and that it allows its own default and range to fit.
    pub fn validate(&self) -> Result<()> {
        let name = &self.name;
        let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        ensure!(is_word, "a parameter's name has letters, digits and `_`, which `{name}` does not");
        ensure!(
            self.fit.is_none_or(|[low, high]| low < high),
            "the range to fit `{name}` in must rise"
        );
        let ends = self.fit.into_iter().flatten().map(Value::from);
        self.default.iter().cloned().chain(ends).try_for_each(|value| self.check(&value).map(drop))
    }

    /// Whether a value must be given.
    pub fn is_required(&self) -> bool {
        self.default.is_none() && !self.optional
    }

    /// The values allowed, in words: "a number from 0 to 1".
    pub fn allowed(&self) -> String {
        let kind = match self.kind {
            ParameterKind::Bool => "true or false",
            ParameterKind::Integer => "a whole number",
            ParameterKind::Number => "a number",
            ParameterKind::Text if self.choices.is_empty() => "text",
            ParameterKind::Text => return format!("one of {}", self.choices.join(", ")),
        };
        match (self.min, self.max) {
            (Some(min), Some(max)) => format!("{kind} from {min} to {max}"),
            (Some(min), None) => format!("{kind}, at least {min}"),
            (None, Some(max)) => format!("{kind}, at most {max}"),
            (None, None) => kind.to_owned(),
        }
    }

    /// Checks a value and gives it the declared type: 3 becomes 3.0 for a number, and 1e6 becomes
    /// 1000000 for a whole number.
    pub fn check(&self, value: &Value) -> Result<Value> {
        const LARGEST_EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
        let in_range =
            |x: &f64| self.min.is_none_or(|min| *x >= min) && self.max.is_none_or(|max| *x <= max);
        let number = value.as_f64().filter(in_range);
        let checked = match self.kind {
            ParameterKind::Bool => value.as_bool().map(Value::from),
            ParameterKind::Number => number.map(Value::from),
            ParameterKind::Integer if value.is_i64() => number.map(|_| value.clone()),
            ParameterKind::Integer => number
                .filter(|x| x.fract() == 0.0 && x.abs() <= LARGEST_EXACT)
                .map(|x| Value::from(x as i64)),
            ParameterKind::Text => value
                .as_str()
                .filter(|text| self.choices.is_empty() || self.choices.iter().any(|c| c == text))
                .map(Value::from),
        };
        checked.ok_or_else(|| anyhow!("`{}` must be {}, not {value}", self.name, self.allowed()))
    }

    /// Reads and checks a value as typed on a command line.
    pub fn parse(&self, text: &str) -> Result<Value> {
        let typed = match self.kind {
            ParameterKind::Text => None,
            ParameterKind::Bool => text.parse::<bool>().ok().map(Value::from),
            ParameterKind::Integer | ParameterKind::Number => {
                let number = text.parse::<f64>().ok().filter(|x| x.is_finite());
                text.parse::<i64>().ok().map(Value::from).or(number.map(Value::from))
            }
        };
        self.check(&typed.unwrap_or_else(|| text.into()))
    }
}

/// Values for parameters, by name. What a plugin gets has been through [`Options::checked`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Options(pub Map<String, Value>);

impl Options {
    /// Adds or replaces a value.
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Options {
        self.0.insert(name.to_owned(), value.into());
        self
    }

    /// These values checked against `parameters`, with the defaults filled in.
    pub fn checked(&self, parameters: &[Parameter]) -> Result<Options> {
        let declared = || parameters.iter().map(|parameter| &parameter.name);
        if let Some(name) = self.0.keys().find(|name| !declared().any(|known| known == *name)) {
            bail!(suggest::unknown("parameter", name, declared()));
        }
        let mut checked = Map::new();
        for parameter in parameters {
            let Parameter { name, help, default, optional, .. } = parameter;
            match self.0.get(name).or(default.as_ref()) {
                Some(value) => drop(checked.insert(name.clone(), parameter.check(value)?)),
                None => ensure!(*optional, "`{name}` is required: {help}"),
            }
        }
        Ok(Options(checked))
    }

    /// Only the values that `parameters` declares, for options meant for any of several plugins.
    pub fn declared_in(&self, parameters: &[Parameter]) -> Options {
        let value = |p: &Parameter| Some((p.name.clone(), self.0.get(&p.name)?.clone()));
        Options(parameters.iter().filter_map(value).collect())
    }

    /// The value of `name`. For an optional parameter, ask for an `Option`.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        T::deserialize(self.0.get(name).unwrap_or(&Value::Null))
            .with_context(|| format!("parameter `{name}`"))
    }
}
