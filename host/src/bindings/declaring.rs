//! How a script declares its parameters, and finds out about plugins.

use cosym_core::Parameter;
use serde::Serialize;
use serde_json::Value;

use super::{Data, script_functions, script_types};
use crate::script::{Declared, Details};

script_types!(Declared => "Parameter": |declared| declared.parameter.name.clone());

#[derive(Serialize)]
struct Listed {
    kind: &'static str,
    name: String,
    about: String,
    origin: String,
    parameters: Vec<Parameter>,
    #[serde(skip_serializing_if = "Option::is_none")]
    extensions: Option<Vec<String>>,
}

script_functions!(
    /// Declares the flag `--name`, for the array that a script's `parameters()` returns. Its type is
    /// that of `initial`, its default; with `()` it is text and may be left out. With an array it is a
    /// list: it may be repeated, and numbers may be separated by commas.
    ///
    /// `details` may have `min`, `max`, `choices`, `required`, `kind` (`"bool"`, `"integer"`,
    /// `"number"` or `"text"`), `list` (a list that is empty by default), `output` (it names a file that the
    /// script may write) and `plugin` (it names a plugin of this kind, whose parameters become flags
    /// and arrive as `args.NAME_options`). In a generator, `fit: [low, high]` marks it for fitting.
    fn flag(
        _: &Call,
        name: String,
        initial: Data<Value>,
        help: String,
        details: Option<Data<Details>>,
    ) -> Result<Declared> {
        Declared::new(&name, initial.0, &help, false, details.unwrap_or_default().0)
    }

    /// Declares a positional argument, with the same `details` as `flag`. It is required unless they
    /// say `required: false`.
    fn argument(
        _: &Call,
        name: String,
        help: String,
        details: Option<Data<Details>>,
    ) -> Result<Declared> {
        Declared::new(&name, Value::Null, &help, true, details.unwrap_or_default().0)
    }

    /// Every plugin, as maps with `kind`, `name`, `about`, `origin`, `parameters`, and for a format `extensions`.
    /// A parameter has `name`, `type` and `help`, and may have `default`, `min`, `max`, `choices` and `fit`.
    fn plugins(call: &Call) -> Result<Data<Vec<Listed>>> {
        let listed = call.job.registry.listings().map(|listing| Listed {
            kind: listing.kind,
            name: listing.info.name.clone(),
            about: listing.info.about.clone(),
            origin: listing.origin.to_string(),
            parameters: listing.info.parameters.clone(),
            extensions: (call.job.registry.formats.find(&listing.info.name))
                .filter(|_| listing.kind == "format")
                .map(|format| format.plugin.extensions()),
        });
        Ok(Data(listed.collect()))
    }
);
