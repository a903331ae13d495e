//! The host's own commands. Every command that does a job is a script instead.

mod check;
mod conformance;
mod new;
mod reference;
mod repl;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use clap::{Command, Subcommand};
use clap_complete::Shell;
use cosym_core::{Registry, Source, limits};
use cosym_host::{Host, Table, plugins};
use itertools::Itertools;
use serde_json::json;

use crate::bundled::{self, Bundle};
use crate::cli::flags::{Common, Reading};

#[derive(Subcommand)]
pub enum HostCommand {
    /// Make a working script, library, rule model or plugin to start from
    New {
        kind: new::Kind,
        /// What to call it
        name: String,
        /// For a script: the bundled command to copy
        #[arg(long, value_name = "COMMAND")]
        from: Option<String>,
        #[command(flatten)]
        common: Common,
    },
    /// Check a script, library, rule model, plugin, netlist or network without running a job
    Check {
        /// What it is follows from its extension and contents
        file: PathBuf,
        #[command(flatten)]
        reading: Reading,
        #[command(flatten)]
        common: Common,
    },
    /// Try script functions at a prompt
    Repl {
        #[command(flatten)]
        common: Common,
    },
    /// Print the reference of the script functions, the C header or a JSON Schema
    Reference {
        #[arg(default_value = "functions")]
        topic: reference::Topic,
        /// Include the functions of this plugin
        #[arg(long, value_name = "FILE")]
        plugin: Vec<PathBuf>,
    },
    /// List the bundled examples, libraries and scripts, or print one
    Examples {
        /// Such as example:rules/sir.yaml
        file: Option<String>,
    },
    /// List the limits on the size of inputs and jobs
    Limits,
    /// Print a shell's completions for the commands and plugins that are available now
    Completions { shell: Shell },
}

impl HostCommand {
    /// `in_full` gives the whole command line of the program, for completions.
    pub fn run(self, host: &Host, in_full: fn(&Host, Arc<Registry>) -> Command) -> Result<()> {
        match self {
            HostCommand::New { kind, name, from, common } => {
                new::run(host, kind, &name, from.as_deref(), &common)?
            }
            HostCommand::Check { file, reading, mut common } => {
                common.reading = reading.0;
                check::run(host, &file, &common)?
            }
            HostCommand::Repl { common } => repl::run(host, &common)?,
            HostCommand::Reference { topic, plugin } => {
                host.front_end.print(topic.text(&plugins::registry(host, &plugin)?).trim_end())
            }
            HostCommand::Examples { file: Some(name) } => {
                let name = if name.contains(':') {
                    name
                } else {
                    format!("{}{name}", bundled::EXAMPLES.prefix)
                };
                host.front_end.print(bundled::load(&name)?.text().trim_end());
            }
            HostCommand::Examples { file: None } => {
                let all = bundled::ALL.into_iter().flat_map(Bundle::all_files);
                let rows: Vec<_> =
                    all.map(|file| json!([file.name(), first_comment(&file)])).collect();
                let titles = ["name, which can stand for a file", "about"].map(String::from);
                host.front_end.print(&Table::new(json!(rows), Some(titles.into()))?.to_string());
            }
            HostCommand::Limits => {
                let rows = limits::ALL
                    .map(|limit| json!([limit.name, limit.get(), limit.ceiling, limit.about]));
                let titles = ["limit", "default", "at most", "counts"].map(String::from);
                host.front_end.print(&Table::new(json!(rows), Some(titles.into()))?.to_string());
            }
            HostCommand::Completions { shell } => {
                let (mut command, mut script) =
                    (in_full(host, plugins::registry(host, &[])?.into()), Vec::new());
                clap_complete::generate(shell, &mut command, "cosym", &mut script);
                host.front_end.print(&String::from_utf8(script)?);
            }
        }
        Ok(())
    }
}

/// The first sentence of the comment that a file starts with.
fn first_comment(file: &Source) -> String {
    const MARKS: [char; 4] = ['#', '/', '!', ';'];
    let text = file.text();
    let comment = text.lines().take_while(|line| line.starts_with(MARKS));
    let words =
        comment.flat_map(|line| line.trim_start_matches(MARKS).split_whitespace()).join(" ");
    let ends = [". ", ": "].iter().filter_map(|end| words.find(end));
    words[..ends.min().unwrap_or(words.len())].trim_end_matches('.').to_owned()
}
