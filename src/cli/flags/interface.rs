//! Turns a script's declared parameters into flags and help, and the command line into their values.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use cosym_core::parameters::ParameterKind;
use cosym_core::{Options, Parameter, PluginInfo, Registry};
use cosym_host::Pipeline;
use cosym_host::script::{Declared, Script};
use itertools::Itertools;
use serde_json::Value;

use super::common::{Common, Placement};
use super::reading;

/// What the command line says.
pub struct Parsed {
    pub common: Common,
    pub placement: Placement,
    /// A value for every declared parameter: null if it was left out and has no default.
    pub arguments: Options,
    /// The files that were named as outputs.
    pub output_files: Vec<PathBuf>,
}

/// A script's command line.
pub struct Interface<'a> {
    pub script: &'a Script,
    pub declared: &'a [Declared],
    pub registry: &'a Registry,
}

impl Interface<'_> {
    /// A plugin's parameters are flags too. So a first, lenient pass finds out which plugins are
    /// chosen, and the second knows just their flags.
    pub fn parse(&self, words: &[String]) -> Result<Parsed> {
        let has_plugins = self.declared.iter().any(|declared| declared.plugin.is_some());
        let lenient = || {
            self.command(None)
                .map(|command| command.ignore_errors(true).try_get_matches_from(words))
        };
        let choices = has_plugins.then(lenient).transpose()?.transpose()?.unwrap_or_default();
        let matches = self.command(Some(&choices))?.try_get_matches_from(words);
        let matches = matches.map_err(|error| self.with_advice(error))?;

        let mut common = Common::from_arg_matches(&matches)?;
        let (mut arguments, mut output_files) = (Options::default(), Vec::new());
        for declared in self.declared {
            let name = &declared.parameter.name;
            let value = match name.as_str() {
                "out" => common.out.take().map(|path| path.display().to_string()).into(),
                _ if declared.list.is_some() => {
                    matches.get_many::<Value>(name).into_iter().flatten().cloned().collect()
                }
                _ => given(&matches, &declared.parameter)
                    .or(declared.parameter.default.clone())
                    .into(),
            };
            output_files
                .extend(Value::as_str(&value).filter(|_| declared.is_output).map(PathBuf::from));
            arguments = arguments.with(name, value);
            if declared.plugin.is_some() {
                let parameters = self
                    .candidates(declared, Some(&choices))
                    .into_iter()
                    .flat_map(|info| &info.parameters);
                let options = parameters
                    .filter(|p| !self.is_taken(p))
                    .filter_map(|p| Some((p.name.clone(), given(&matches, p)?)));
                arguments = arguments.with(&format!("{name}_options"), options.collect::<Value>());
            }
        }
        common.reading = reading::values(&self.reading_parameters(Some(&choices)), &matches);
        if !common.reading.0.is_empty() {
            arguments = arguments.with("read_options", common.reading.0.clone());
        }
        Ok(Parsed {
            common,
            placement: Placement::from_arg_matches(&matches)?,
            arguments,
            output_files,
        })
    }

    /// The command with the flags of the plugins in `choices`. Without any, it is the lenient one.
    fn command(&self, choices: Option<&ArgMatches>) -> Result<Command> {
        let name = self.script.name();
        let mut command =
            Command::new(name.clone()).bin_name(format!("cosym {name}")).no_binary_name(true);
        command = command.args_override_self(true).disable_help_flag(choices.is_none());
        self.validate()?;
        for declared in self.declared.iter().filter(|declared| declared.parameter.name != "out") {
            command = command.arg(self.own_flag(declared));
        }
        for declared in self.declared {
            let candidates = self.candidates(declared, choices);
            let is_chosen = candidates.len() == 1 && choices.is_some();
            for (info, parameter) in
                candidates.iter().flat_map(|info| info.parameters.iter().map(move |p| (info, p)))
            {
                if !self.is_taken(parameter)
                    && command.get_arguments().all(|flag| flag.get_id() != &parameter.name)
                {
                    let flag = flag(parameter, choices.is_some())
                        .help_heading(format!("Options of {}", info.name));
                    let is_hidden = !is_chosen && declared.is_positional;
                    command = command.arg(
                        flag.required(
                            is_chosen && parameter.is_required() && parameter.fit.is_none(),
                        )
                        .hide(is_hidden),
                    );
                }
            }
        }
        command = command.args(reading::flags(&self.reading_parameters(choices)));
        command =
            Placement::augment_args(Common::augment_args(command)).about(self.script.description());
        if let Some(out) = self.declared.iter().find(|declared| declared.parameter.name == "out") {
            command =
                command.mut_arg("out", |flag| flag.help(&out.parameter.help).value_name("FILE"));
        }
        Ok(command)
    }

    /// Replaces clap's tip where the mistake is about a plugin.
    fn with_advice(&self, mut error: clap::Error) -> clap::Error {
        let culprit =
            error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
        let advice = |declared: &Declared| {
            let (kind, own) = (declared.plugin.as_ref()?, self.own_flag(declared));
            let chooser = own.get_long().map_or(String::new(), |long| format!("--{long} "));
            let name = culprit.trim_start_matches("--").replace('-', "_");
            let has_it = |info: &&PluginInfo| info.parameters.iter().any(|it| it.name == name);
            match error.kind() {
                ErrorKind::InvalidValue
                    if culprit.contains(&declared.parameter.name.to_uppercase()) =>
                {
                    Some(format!("a {kind} of your own is loaded by `--plugin FILE`"))
                }
                ErrorKind::UnknownArgument => {
                    let owner = self.candidates(declared, None).into_iter().find(has_it)?;
                    Some(format!("`{culprit}` goes with `{chooser}{}`", owner.name))
                }
                _ => None,
            }
        };
        if let Some(advice) = self.declared.iter().find_map(advice) {
            error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![advice.into()]));
        }
        error
    }

    /// Refuses the declarations that clap would panic on.
    fn validate(&self) -> Result<()> {
        let script = self.script.source.name();
        let names = self.declared.iter().map(|declared| &declared.parameter.name);
        let is_common = |name: &&String| *name != "out" && Common::has(name);
        if let Some(name) = names.clone().duplicates().chain(names.filter(is_common)).next() {
            anyhow::bail!("{script}: there is already a parameter called `{name}`");
        }
        let positional = self.declared.iter().filter(|declared| declared.is_positional);
        let is_in_order = |(a, b): (&Declared, &Declared)| {
            a.list.is_none() && (a.parameter.is_required() || !b.parameter.is_required())
        };
        ensure!(
            positional.tuple_windows().all(is_in_order),
            "{script}: required arguments must come first, and a list last"
        );
        Ok(())
    }

    fn is_taken(&self, parameter: &Parameter) -> bool {
        Common::has(&parameter.name)
            || self.declared.iter().any(|own| own.parameter.name == parameter.name)
    }

    /// The parameters of formats, but for those whose names the script or a chosen plugin has.
    fn reading_parameters(&self, choices: Option<&ArgMatches>) -> Vec<Parameter> {
        let plugins = self.declared.iter().flat_map(|declared| self.candidates(declared, choices));
        let taken = plugins.flat_map(|info| &info.parameters).map(|it| &it.name).collect_vec();
        let mut parameters = self.registry.reading_parameters();
        parameters.retain(|it| !self.is_taken(it) && !taken.contains(&&it.name));
        parameters
    }

    /// The plugins that `declared` may stand for: the chosen one, or else all of its kind.
    fn candidates(&self, declared: &Declared, choices: Option<&ArgMatches>) -> Vec<&PluginInfo> {
        let Some(kind) = &declared.plugin else { return Vec::new() };
        let all = self
            .registry
            .listings()
            .filter(|listing| listing.kind == kind)
            .map(|listing| listing.info);
        let choice = choices.and_then(|choices| {
            given(choices, &declared.parameter).or(declared.parameter.default.clone())
        });
        let chosen =
            all.clone().find(|info| choice.as_ref().is_some_and(|name| *name == *info.name));
        chosen.map_or_else(|| all.collect(), |info| vec![info])
    }

    fn own_flag(&self, declared: &Declared) -> Arg {
        let parameter = &declared.parameter;
        let mut flag = flag(parameter, true).required(parameter.is_required());
        if declared.plugin.is_some() {
            let plugins = self
                .candidates(declared, None)
                .into_iter()
                .map(|info| PossibleValue::new(&info.name).help(&info.about));
            let default = parameter
                .default
                .as_ref()
                .and_then(Value::as_str)
                .map(|name| PossibleValue::new(name.to_owned()));
            let values = plugins.chain(default).unique_by(|value| value.get_name().to_owned());
            flag = flag.value_parser(PossibleValuesParser::new(values).map(Value::from));
        }
        if let Some(default) = &declared.list {
            // A text may have commas of its own.
            let comma = (parameter.kind != ParameterKind::Text).then_some(',');
            flag = flag.action(ArgAction::Append).value_delimiter(comma);
            flag = flag.default_values(default.iter().map(as_typed));
        }
        if declared.is_positional {
            flag.long(None).value_name(parameter.name.to_uppercase())
        } else {
            flag
        }
    }
}

pub(super) fn flag(parameter: &Parameter, is_checked: bool) -> Arg {
    let Parameter { name, kind, default, min, max, choices, .. } = parameter;
    let is_limited = min.is_some() || max.is_some() || !choices.is_empty();
    let allowed = is_limited.then(|| format!("[{}]", parameter.allowed()));
    let default = default.as_ref().filter(|value| **value != false && **value != "");
    let default = default.map(|value| format!("[default: {}]", as_typed(value)));
    let help = [parameter.help.clone()].into_iter().chain(allowed).chain(default).join(" ");

    let parameter = parameter.clone();
    let parse = move |text: &str| if is_checked { parameter.parse(text) } else { Ok(text.into()) };
    let flag = Arg::new(name).long(name.replace('_', "-")).help(help).value_parser(parse);
    match kind {
        ParameterKind::Bool => flag
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true")
            .value_name("BOOL"),
        ParameterKind::Integer => flag.value_name("N").allow_negative_numbers(true),
        ParameterKind::Number => flag.value_name("X").allow_negative_numbers(true),
        ParameterKind::Text => flag.value_name(name.to_uppercase()),
    }
}

fn as_typed(value: &Value) -> String {
    value.as_str().map_or(value.to_string(), str::to_owned)
}

pub(super) fn given(matches: &ArgMatches, parameter: &Parameter) -> Option<Value> {
    let value = matches.try_get_one::<Value>(&parameter.name).ok()??;
    (matches.value_source(&parameter.name) == Some(ValueSource::CommandLine)).then(|| value.clone())
}

/// A script's command line, with the flags of every plugin that it can be given.
pub fn command_of(
    Pipeline { script, declared, .. }: &Pipeline,
    registry: &Registry,
) -> Result<Command> {
    Interface { script, declared, registry }
        .command(None)
        .map(|command| command.disable_help_flag(false))
}
