//! The flags that say how files are read. They are the parameters that formats declare.

use clap::{Arg, ArgMatches, Args, Command, FromArgMatches};
use cosym_core::{Options, Parameter};

use super::interface::{flag, given};

pub(super) fn flags<'a>(
    parameters: impl IntoIterator<Item = &'a Parameter>,
) -> impl Iterator<Item = Arg> {
    parameters.into_iter().map(|it| flag(it, true).help_heading("Options for reading files"))
}

pub(super) fn values<'a>(
    parameters: impl IntoIterator<Item = &'a Parameter>,
    matches: &ArgMatches,
) -> Options {
    let value = |it: &Parameter| Some((it.name.clone(), given(matches, it)?));
    Options(parameters.into_iter().filter_map(value).collect())
}

/// Those of the built-in formats, for a command whose flags are parsed before plugins are loaded.
pub struct Reading(pub Options);

fn built_in() -> Vec<Parameter> {
    crate::built_in().map(|registry| registry.reading_parameters()).unwrap_or_default()
}

impl FromArgMatches for Reading {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Reading, clap::Error> {
        Ok(Reading(values(&built_in(), matches)))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Reading::from_arg_matches(matches).map(|reading| *self = reading)
    }
}

impl Args for Reading {
    fn augment_args(command: Command) -> Command {
        command.args(flags(&built_in()))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Reading::augment_args(command)
    }
}
