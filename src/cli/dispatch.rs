//! Finds the command that is meant, and runs it.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use clap::{Command, FromArgMatches, Subcommand};
use cosym_core::Registry;
use cosym_host::script::Script;
use cosym_host::tasks::slurm::Element;
use cosym_host::{Host, Pipeline, plugins};
use itertools::Itertools;

use super::commands::HostCommand;
use super::{flags, run_script};

/// Runs a command for a program that reads its answer: with `--json`, if it has that flag. Gives
/// whether what it has printed is JSON. Help is printed too, where [`run`] gives it as an error.
pub fn run_for_answer(host: &Host, name: &str, words: Vec<String>) -> Result<bool> {
    let has_json = !name.starts_with('-')
        && overview(std::iter::empty())
            .find_subcommand(name)
            .is_none_or(|own| own.get_arguments().any(|flag| flag.get_id() == "json"));
    let start = [name].into_iter().chain(has_json.then_some("--json")).map(str::to_owned);
    let Err(error) = run(host, start.chain(words).collect()) else { return Ok(has_json) };
    let usage: clap::Error = error.downcast()?;
    let text = usage.render().to_string();
    ensure!(!usage.use_stderr(), "{}", text.trim_start_matches("error: ").trim_end());
    host.front_end.print(&text);
    Ok(false)
}

/// Runs a command line, given without the program's name.
///
/// # Errors
/// A `clap::Error` for bad usage, and for help that was asked for.
pub fn run(host: &Host, words: Vec<String>) -> Result<()> {
    let element = Element::from_words(&words)?;
    let words = element.as_ref().map_or(words, |element| element.words.clone());
    let words = match words.split_first() {
        Some((first, rest)) if first == "help" => [rest, &["--help".to_owned()]].concat(),
        _ => words,
    };
    let (name, rest) = flags::split_command(&words);
    let registry = || plugins::registry(host, &flags::plugins_in(&rest));
    let Some(name) = name else {
        // Without a command, there is only help to give, or the version.
        if rest.iter().any(|word| word == "-V" || word == "--version") {
            return Ok(overview(std::iter::empty())
                .try_get_matches_from(["--version"])
                .map(drop)?);
        }
        let asked = rest.iter().filter(|word| ["-h", "--help"].contains(&word.as_str()));
        let command = overview(summaries(host)).after_help(epilogue(&registry()?));
        return Ok(command.try_get_matches_from(asked).map(drop)?);
    };
    match Script::find(host, name)?.filter(|_| !HostCommand::has_subcommand(name)) {
        Some(script) => {
            let registry = registry()?;
            plugins::load_those_named(&registry, &rest)?;
            run_script::run(host, name, script, registry.into(), &rest, element)
        }
        None if !HostCommand::has_subcommand(name)
            && Path::new(&format!("{name}.rhai")).is_file() =>
        {
            let message = format!(
                "there is no command `{name}`; to run the script here, type `cosym {name}.rhai`\n"
            );
            Err(clap::Error::raw(clap::error::ErrorKind::InvalidSubcommand, message).into())
        }
        None => {
            let words = [name].into_iter().chain(rest.iter().map(String::as_str));
            HostCommand::from_arg_matches(&overview(summaries(host)).try_get_matches_from(words)?)?
                .run(host, in_full)
        }
    }
}

/// The scripts by name and summary, which needs no compiling.
fn summaries(host: &Host) -> impl Iterator<Item = Command> {
    Script::commands(host).map(|script| summary(&script))
}

fn summary(script: &Script) -> Command {
    Command::new(script.name()).about(script.summary())
}

/// The program with every flag of its own commands. To find a user's flags, the script would have to run.
fn in_full(host: &Host, registry: Arc<Registry>) -> Command {
    overview(Script::commands(host).filter_map(|script| {
        match script.is_bundled() {
            true => Pipeline::new(host, script, registry.clone())
                .and_then(|pipeline| flags::command_of(&pipeline, &registry))
                .ok(),
            false => Some(summary(&script)),
        }
    }))
}

fn overview(scripts: impl Iterator<Item = Command>) -> Command {
    let scripts = scripts.filter(|script| !HostCommand::has_subcommand(script.get_name()));
    HostCommand::augment_subcommands(Command::new("cosym").subcommands(scripts))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .version(env!("CARGO_PKG_VERSION"))
        .bin_name("cosym")
        .no_binary_name(true)
        .override_usage("cosym COMMAND [OPTIONS]\n       cosym path/to/script.rhai [OPTIONS]")
        .subcommand_required(true)
        .arg_required_else_help(true)
        .disable_help_subcommand(true)
}

fn epilogue(registry: &Registry) -> String {
    let by_kind = registry.listings().chunk_by(|listing| listing.kind);
    let lines = by_kind
        .into_iter()
        .map(|(kind, all)| format!("  {kind:12} {}", all.map(|one| &one.info.name).join(", ")));
    format!(
        "Plugins:\n{}\n\n`cosym COMMAND --help` lists a command's options. To begin, try `cosym circuits`.",
        lines.format("\n")
    )
}
